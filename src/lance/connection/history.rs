//! A table's versions, kept by its storage or, with managed versioning, by its namespace.

use super::pager::Pager;
use super::place::Place;
use super::{Connection, unless};
use crate::base::error::Kind;
use crate::base::io::{Io, PARALLEL, Retry, Store, Task, join_all};
use crate::lance::format::publish::{self, Created, Outcome};
use crate::lance::format::{
    self, Manifest, Naming, RowCounter, Series, Version, VersionFile, newest_versions, removal,
};
use crate::lance::namespace::Action;
use crate::lance::namespace::id::Id;
use crate::lance::namespace::reply::{TableVersion, VersionDescription, VersionPage, listed};
use crate::lance::namespace::request::{AboutVersion, CreateTableVersion, ListTableVersions, Request};
use crate::lance::routing::Address;
use crate::{Code, Result, error};
use serde_json::Value;

pub(super) struct History<'a> {
    pub connection: &'a Connection,
    pub io: &'a Io,
    pub place: &'a Place,
    pub address: Address,
    pub store: Store,
}

impl<'a> History<'a> {
    pub(super) async fn open(connection: &'a Connection, io: &'a Io, place: &'a mut Place) -> Result<Self> {
        connection.renew(io, place).await?;
        let address = Address::parse(&connection.context.absolute(&place.location))?;
        let store = address.open(io, &place.storage_options).await?;
        Ok(Self { connection, io, place, address, store })
    }

    /// [`Self::open`] for a change.
    pub(super) async fn open_to_write(
        connection: &'a Connection,
        io: &'a Io,
        place: &'a mut Place,
    ) -> Result<Self> {
        connection.check_writable()?;
        let history = Self::open(connection, io, place).await?;
        match history.address.has_commit_engine() {
            true => Err(error!(NotSupported, "cannot write: {}", Address::NEEDS_COMMIT_ENGINE)),
            false => Ok(history),
        }
    }

    /// `None` if nothing was ever committed.
    pub(super) async fn latest(&self) -> Result<Option<Box<Version>>> {
        let (mut retry, mut file) = (Retry::new(4, 0), self.latest_file().await?);
        while let Some(listed) = file {
            if let Some(version) = Version::read(self.io, &self.store, listed.clone()).await? {
                return Ok(Some(Box::new(version)));
            }
            // It was pruned or dropped since the listing.
            file = self.latest_file().await?;
            if file.as_ref() == Some(&listed) || retry.next_pause().is_none() {
                let (name, key) = (self.place.name(), listed.object.key);
                return Err(error!(InvalidTableState, "the latest version of {name}, {key}, is gone"));
            }
        }
        Ok(None)
    }

    async fn latest_file(&self) -> Result<Option<VersionFile>> {
        if !self.place.managed_versioning {
            return format::latest_version(self.io, &self.store).await;
        }
        let Some(page) = unless(Code::TableNotFound, self.page(Some(1), None).await)? else {
            return Ok(None);
        };
        listed("versions", page.versions)?.first().map(version_file).transpose()
    }

    /// The spec defines only the descending order.
    async fn page(&self, limit: Option<i64>, page_token: Option<String>) -> Result<VersionPage> {
        let request =
            ListTableVersions { id: self.id(), limit, page_token, descending: Some(true), branch: None };
        self.connection.send(self.io, Request::ListTableVersions(request)).await
    }

    pub(super) fn id(&self) -> Id {
        self.place.id[..].into()
    }

    /// The version with this number, or else the latest.
    pub(super) async fn require(&self, number: Option<u64>) -> Result<Box<Version>> {
        if let Some(number) = number {
            for naming in [Naming::V2, Naming::V1] {
                if let Some(version) = self.find(number, naming).await? {
                    return Ok(version);
                }
            }
        }
        match (self.latest().await?, number) {
            (None, _) => Err(self.place.not_found()),
            (Some(_), Some(number)) => {
                Err(error!(TableVersionNotFound, "{} has no version {number}", self.place.name()))
            }
            (Some(latest), None) => Ok(latest),
        }
    }

    /// Whether `base` is still the latest version. Create-if-absent alone would also succeed on a number that was
    /// pruned, or in a table that was dropped or made anew, while the rows were uploading.
    pub(super) async fn is_at(&self, base: Option<&Version>) -> Result<bool> {
        if self.place.managed_versioning {
            // A namespace compares numbers for itself, and may have moved the file since it was read.
            let Some(base) = base else { return Ok(true) };
            return Ok(base.is_stored(self.io, &self.store).await?
                || (self.find(base.file.version, base.file.naming).await?)
                    .is_some_and(|found| found.manifest.is_same_commit(&base.manifest)));
        }
        let mut newest =
            Retry::STORAGE.run(self.io, async || newest_versions(self.io, &self.store).await).await?;
        if newest.is_dropping {
            if !newest.is_dropped() || base.is_none() && !self.clear_remains().await? {
                return Err(removal::being_dropped(&self.place.name()));
            }
            return Ok(false);
        }
        match (base, newest.files.pop()) {
            (Some(base), Some(latest)) => base.is(self.io, &self.store, &latest.object).await,
            (base, latest) => Ok(base.is_none() && latest.is_none()),
        }
    }

    /// Frees a folder from what a drop left, where no catalog hands folders out. False elsewhere.
    async fn clear_remains(&self) -> Result<bool> {
        let Some((directory, root)) = self.connection.listed(super::split(&self.place.id).1) else {
            return Ok(false);
        };
        let Some(folder) = self.address.relative_to(root) else { return Ok(false) };
        directory.clear_remains(self.io, folder).await.map(|()| true)
    }

    /// `summarise` of the last `count` versions, oldest first, each with its rows unless they cannot be counted.
    pub(super) async fn last(
        &self,
        count: usize,
        summarise: fn(&Manifest, Option<u64>) -> Value,
    ) -> Result<Vec<Value>> {
        let (io, store) = (self.io, &self.store);
        let (mut counter, mut summaries) = (RowCounter::new(io, store), Vec::new());
        let mut series = Series::default();
        for files in self.files(count).await?.chunks(PARALLEL) {
            let keys = files.iter().map(|file| file.object.key.as_str()).collect();
            for (file, bytes) in files.iter().zip(Series::fetch(io, store, keys).await?) {
                // It was pruned since the listing.
                let Some(bytes) = bytes else { continue };
                let manifest =
                    series.decode(&bytes).map_err(|error| error.within(&store.full_key(&file.object.key)))?;
                let rows = match manifest.has_true_counts() {
                    true => Some(manifest.rows()),
                    false => unless(Code::InvalidTableState, counter.correct(manifest).await)?
                        .map(|counted| counted.rows()),
                };
                summaries.push(summarise(manifest, rows));
            }
        }
        Ok(summaries)
    }

    /// The last `count`, oldest first.
    pub(super) async fn files(&self, count: usize) -> Result<Vec<VersionFile>> {
        match count {
            _ if self.place.managed_versioning => {}
            usize::MAX => return format::list_versions(self.io, &self.store).await,
            _ => return format::last_versions(self.io, &self.store, count).await,
        }
        let (mut files, mut pager) = (Vec::new(), Pager::default());
        while files.len() < count {
            let wanted = (count < usize::MAX).then(|| (count - files.len()).min(i32::MAX as usize) as i64);
            let page = self.page(wanted, pager.token.clone()).await?;
            for version in listed("versions", page.versions)? {
                pager.size.add(&version.manifest_path)?;
                files.push(version_file(&version)?);
            }
            if !pager.advance(page.page_token)? {
                break;
            }
        }
        Ok(files.into_iter().take(count).rev().collect())
    }

    /// Fails if the table was dropped since it was located, after which its empty folder looks like a new one.
    pub(super) async fn confirm_place(&self) -> Result<()> {
        let located = self.connection.locate(self.io, Action::DescribeTable, &mut self.place.clone()).await;
        unless(Code::TableNotFound, located)?.ok_or_else(|| self.place.dropped())
    }

    /// The last steps before [`Self::publish`], side by side. False if `base` is no longer the latest version.
    pub(super) async fn prepare(&self, base: Option<&Version>, next: &Version) -> Result<bool> {
        let (io, store) = (self.io, &self.store);
        let removes_hint =
            self.address.has_version_hints() && base.is_some() && !self.place.managed_versioning;
        let inherited = publish::oldest_inherited_file(base, &next.manifest);
        let steps: Vec<Task<Result<bool>>> = vec![
            Box::pin(self.is_at(base)),
            Box::pin(async {
                let Some(key) = &inherited else { return Ok(true) };
                Ok(Retry::STORAGE.run(io, async || store.head(io, key).await).await?.is_some())
            }),
            Box::pin(async {
                if removes_hint { publish::remove_hint(io, store).await } else { Ok(()) }.map(|()| true)
            }),
        ];
        match (&join_all(steps).await.into_iter().collect::<Result<Vec<_>>>()?[..], inherited) {
            ([true, false, _], Some(key)) => Err(error!(
                InvalidTableState,
                "{} lacks its file {key}: it was just dropped, or is damaged; nothing was added",
                self.place.name()
            )),
            (passed, _) => Ok(!passed.contains(&false)),
        }
    }

    /// Makes `next` the version after `base`. After an error it may or may not be.
    pub(super) async fn publish(&self, base: Option<&Version>, next: &Version) -> Result<Outcome> {
        if self.place.managed_versioning {
            return self.publish_through_namespace(next).await;
        }
        match publish::create(self.io, &self.store, next.key(), &next.manifest.encode()).await? {
            Created::Ours => publish::confirm(self.io, &self.store, base, next).await,
            Created::Theirs => Ok(Outcome::Lost),
            Created::Refused(error) => Err(error),
        }
    }

    async fn publish_through_namespace(&self, next: &Version) -> Result<Outcome> {
        let (mut retry, mut is_first) = (Retry::STORAGE, true);
        loop {
            let Err(error) = self.offer(next).await else { return Ok(Outcome::Committed) };
            let is_conflict = error.code() == Code::ConcurrentModification;
            // Neither a failure nor a conflict proves that an offer of ours did not land: only the version does.
            match self.find(next.file.version, next.file.naming).await {
                Ok(Some(found)) if found.manifest.is_same_commit(&next.manifest) => {
                    return Ok(Outcome::Committed);
                }
                Ok(Some(_)) => return Ok(Outcome::Lost),
                // The winner's version has been pruned already, perhaps before ours took its number.
                Ok(None) if is_first && is_conflict => return Ok(Outcome::Withdrawn),
                _ if error.code() == Code::TableNotFound => return Ok(Outcome::Dropped),
                _ => is_first = false,
            }
            let denied = matches!(error.code(), Code::PermissionDenied | Code::Unauthenticated);
            if denied || error.code().kind() != Kind::Storage && !is_conflict {
                return Err(error);
            }
            if !retry.wait(self.io).await? {
                return Err(publish::unknown_outcome(&self.store, next.key(), error));
            }
        }
    }

    async fn offer(&self, next: &Version) -> Result<()> {
        let (staged, bytes) = (format!("{}-{}", next.key(), self.io.uuid()), next.manifest.encode());
        let request = CreateTableVersion {
            id: self.id(),
            version: Some(next.file.version),
            manifest_path: Some(self.address.join(&staged).key().into()),
            manifest_size: Some(bytes.len() as u64),
            naming_scheme: Some(if next.file.naming == Naming::V1 { "V1" } else { "V2" }.into()),
            ..Default::default()
        };
        self.store.put(self.io, &staged, bytes, false).await?;
        // A namespace does not look for a first version's files. A drop from here on takes the staged file too.
        let created = match next.file.version > 1 || publish::has_files(self.io, &self.store, next).await? {
            true => self.connection.send(self.io, Request::CreateTableVersion(request)).await,
            false => Err(self.place.dropped()),
        };
        if created.as_ref().is_err_and(|error| error.code().kind() == Kind::Refused) {
            self.store.delete(self.io, &[staged]).await.ok();
        }
        created.map(|VersionDescription { .. }| ())
    }

    pub(super) async fn find(&self, number: u64, naming: Naming) -> Result<Option<Box<Version>>> {
        let mut file = VersionFile::unlisted(naming.key(number), number);
        if self.place.managed_versioning {
            let request = AboutVersion { id: self.id(), version: Some(number), branch: None };
            let described = self.connection.send(self.io, Request::DescribeTableVersion(request)).await;
            let Some(VersionDescription { version }) = unless(Code::TableVersionNotFound, described)? else {
                return Ok(None);
            };
            file = version_file(&version)?;
        }
        Ok(Version::read(self.io, &self.store, file).await?.map(Box::new))
    }
}

/// The file, inside the table's folder, of a version that a namespace has described.
fn version_file(
    TableVersion { version, manifest_path, manifest_size, timestamp_millis, .. }: &TableVersion,
) -> Result<VersionFile> {
    match manifest_path.rsplit_once("_versions/") {
        Some((_, name)) if !name.contains(['/', '\\']) => {
            let mut file = VersionFile::unlisted(format!("_versions/{name}"), *version);
            file.object.size = manifest_size.unwrap_or(0);
            file.object.modified = *timestamp_millis;
            Ok(file)
        }
        _ => Err(error!(
            Storage,
            "the catalog gave the manifest path \"{manifest_path}\", which is not under _versions/"
        )),
    }
}
