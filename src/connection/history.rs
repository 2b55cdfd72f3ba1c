//! A table's versions, kept by its storage or, with managed versioning, by its namespace.

use super::catalog::{Pager, items};
use super::place::Place;
use super::{Connection, object, unless};
use crate::error::Kind;
use crate::io::{Io, Store, Task, join_all};
use crate::lance_format::{self, Manifest, Naming};
use crate::namespace::Action;
use crate::namespace::rest::parse_reply;
use crate::routing::{Address, Fields};
use crate::{Code, Result, error};
use serde_json::Value;

const PUBLISH_ATTEMPTS: u32 = 3;
const MANIFESTS_AT_ONCE: usize = 32;

/// One version's manifest, and how the table names its version files.
pub(super) struct Version {
    pub manifest: Manifest,
    pub naming: Naming,
}

pub(super) struct History<'a> {
    connection: &'a Connection,
    io: &'a Io,
    pub place: &'a Place,
    pub address: Address,
    pub store: Store,
}

impl<'a> History<'a> {
    pub async fn open(connection: &'a Connection, io: &'a Io, place: &'a mut Place) -> Result<Self> {
        connection.renew(io, place).await?;
        let address = Address::parse(&connection.context.absolute(&place.location))?;
        let store = address.open(io, &place.storage_options).await?;
        Ok(Self { connection, io, place, address, store })
    }

    /// `None` if nothing was ever committed.
    pub async fn latest(&self) -> Result<Option<Box<Version>>> {
        let key = if self.place.managed_versioning {
            let request = vec![("limit", 1.into()), ("descending", true.into())];
            match unless(Code::TableNotFound, self.ask(Action::ListTableVersions, request).await)? {
                Some(mut page) => items(&mut page, "versions")?.first().map(manifest_key).transpose()?,
                None => None,
            }
        } else {
            lance_format::latest_version(self.io, &self.store).await?.map(|file| file.object.key)
        };
        let Some(key) = key else { return Ok(None) };
        let missing =
            || error!(InvalidTableState, "the latest version of {}, {key}, is gone", self.place.name());
        self.read(&key).await?.ok_or_else(missing).map(Some)
    }

    /// The version with this number, or else the latest.
    pub async fn require(&self, number: Option<u64>) -> Result<Box<Version>> {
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

    /// Whether `number` is still the latest version. Create-if-absent alone would also succeed on a number that
    /// was pruned, or in a table that was dropped, while the rows were uploading. A namespace checks for itself.
    pub async fn is_at(&self, number: Option<u64>) -> Result<bool> {
        if self.place.managed_versioning {
            return Ok(true);
        }
        Ok(lance_format::latest_version(self.io, &self.store).await?.map(|file| file.version) == number)
    }

    /// The number of the version that a tag names.
    pub async fn tagged(&self, tag: &str) -> Result<u64> {
        let missing = || error!(TableVersionNotFound, "{} has no tag \"{tag}\"", self.place.name());
        if tag.contains(['/', '\\']) {
            return Err(missing());
        }
        let key = format!("_refs/tags/{tag}.json");
        let bytes = self.store.get(self.io, &key, None).await?.ok_or_else(missing)?;
        let tagged = parse_reply(&bytes).unwrap_or_default();
        if !tagged["branch"].is_null() {
            return Err(error!(NotSupported, "the tag \"{tag}\" is on a branch, which lakepath cannot open"));
        }
        tagged["version"]
            .as_u64()
            .ok_or_else(|| error!(Corrupt, "{} names no version", self.store.full_key(&key)))
    }

    /// `summarise` of every version, oldest first.
    pub async fn all(&self, summarise: fn(&Manifest) -> Value) -> Result<Vec<Value>> {
        let mut summaries = Vec::new();
        for keys in self.keys().await?.chunks(MANIFESTS_AT_ONCE) {
            let reads = keys
                .iter()
                .map(|key| Box::pin(self.read(key)) as Task<Result<Option<Box<Version>>>>)
                .collect();
            for version in join_all(reads).await {
                // A clean-up may have pruned it since the listing.
                summaries.extend(version?.map(|version| summarise(&version.manifest)));
            }
        }
        Ok(summaries)
    }

    async fn keys(&self) -> Result<Vec<String>> {
        if !self.place.managed_versioning {
            let files = lance_format::list_versions(self.io, &self.store).await?;
            return Ok(files.into_iter().map(|file| file.object.key).collect());
        }
        let (mut keys, mut pager) = (Vec::new(), Pager::default());
        loop {
            // The spec defines only the descending order.
            let request = vec![("descending", true.into()), ("page_token", pager.token.clone().into())];
            let mut page = self.ask(Action::ListTableVersions, request).await?;
            for version in items(&mut page, "versions")? {
                let key = manifest_key(&version)?;
                pager.size.add(&key)?;
                keys.push(key);
            }
            if !pager.advance(&page)? {
                keys.reverse();
                return Ok(keys);
            }
        }
    }

    /// Makes the manifest its version. False if another writer got that number first.
    pub async fn publish(&self, Version { manifest, naming }: &Version) -> Result<bool> {
        let mut attempt = 1;
        loop {
            let error = match self.offer(manifest, *naming).await {
                Ok(()) => return Ok(true),
                Err(error) => error,
            };
            // Neither a failure nor a conflict proves that an offer of ours did not land: only the version does.
            match self.find(manifest.version, *naming).await {
                Ok(Some(found)) => return Ok(found.manifest.transaction_id() == manifest.transaction_id()),
                // The winner's version has been pruned already.
                Ok(None) if attempt == 1 && error.code() == Code::ConcurrentModification => return Ok(false),
                _ => {}
            }
            let denied = matches!(error.code(), Code::PermissionDenied | Code::Unauthenticated);
            if denied
                || (error.code().kind() != Kind::Storage && error.code() != Code::ConcurrentModification)
            {
                return Err(error);
            }
            if attempt == PUBLISH_ATTEMPTS {
                let version = manifest.version;
                return Err(error.within(&format!(
                    "version {version} of {} may or may not be committed",
                    self.place.name()
                )));
            }
            self.io.sleep(100 * attempt).await?;
            attempt += 1;
        }
    }

    async fn offer(&self, manifest: &Manifest, naming: Naming) -> Result<()> {
        let (key, bytes) = (naming.key(manifest.version), manifest.encode());
        if !self.place.managed_versioning {
            let written = self.store.put(self.io, &key, bytes, true).await?;
            return written.then_some(()).ok_or_else(|| error!(ConcurrentModification, "{key} exists"));
        }
        let staged = format!("{key}-{}", self.io.uuid());
        let request = vec![
            ("version", manifest.version.into()),
            ("manifest_path", self.address.join(&staged).key().into()),
            ("manifest_size", bytes.len().into()),
            ("naming_scheme", if naming == Naming::V1 { "V1" } else { "V2" }.into()),
        ];
        self.store.put(self.io, &staged, bytes, false).await?;
        let created = self.ask(Action::CreateTableVersion, request).await;
        if created.as_ref().is_err_and(|error| error.code() == Code::ConcurrentModification) {
            self.discard(staged).await;
        }
        created.map(drop)
    }

    /// Deletes a file that no version names. If that fails it only takes up space.
    pub async fn discard(&self, key: String) {
        self.store.delete(self.io, &[key]).await.ok();
    }

    async fn find(&self, number: u64, naming: Naming) -> Result<Option<Box<Version>>> {
        if !self.place.managed_versioning {
            return self.read(&naming.key(number)).await;
        }
        let described = self.ask(Action::DescribeTableVersion, vec![("version", number.into())]).await;
        match unless(Code::TableVersionNotFound, described)? {
            Some(reply) => self.read(&manifest_key(&reply["version"])?).await,
            None => Ok(None),
        }
    }

    async fn read(&self, key: &str) -> Result<Option<Box<Version>>> {
        // A namespace may keep a version under its staged name, which ends in a UUID.
        let final_name = key.split_inclusive(".manifest").next().unwrap_or(key);
        let naming = Naming::parse(final_name).map_or(Naming::V2, |(naming, _)| naming);
        Ok(lance_format::read_manifest(self.io, &self.store, key)
            .await?
            .map(|manifest| Box::new(Version { manifest, naming })))
    }

    async fn ask(&self, action: Action, mut request: Vec<(&str, Value)>) -> Result<Value> {
        request.push(("id", self.place.id.as_slice().into()));
        self.connection.ask(self.io, action, &object(request)).await
    }
}

/// The key, inside the table's folder, of the spec's `TableVersion`.
fn manifest_key(version: &Value) -> Result<String> {
    let path = Fields::any(version).get("manifest_path").as_str().unwrap_or_default();
    match path.rsplit_once("_versions/") {
        Some((_, name)) if !name.contains(['/', '\\']) => Ok(format!("_versions/{name}")),
        _ => Err(error!(
            Storage,
            "the catalog gave the manifest path \"{path}\", which is not under _versions/"
        )),
    }
}
