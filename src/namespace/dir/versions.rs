//! Table versions, for managed versioning. Storage stays the record: nothing enters the catalog.

use super::DirectoryNamespace;
use super::json::{Fields, object};
use super::lookup::Table;
use super::storage::{Published, VERSIONS, publish};
use crate::io::Io;
use crate::lance_format::{Naming, VersionFile, latest_version, list_versions};
use crate::{Result, error};
use serde_json::Value;

/// Far above any manifest, and small enough to hold twice in a Worker's memory.
const MAX_MANIFEST_BYTES: u64 = 32 << 20;

impl DirectoryNamespace {
    /// The spec's paths start at the top of the bucket or file system.
    fn manifest_path(&self, table: &Table, key: &str) -> String {
        format!("{}/{key}", self.root.join(&table.folder).key())
    }

    fn version_json(&self, table: &Table, file: &VersionFile) -> Value {
        object([
            ("version", file.version.into()),
            ("manifest_path", self.manifest_path(table, &file.object.key).into()),
            ("manifest_size", file.object.size.into()),
            ("e_tag", file.object.tag.as_deref().into()),
            ("timestamp_millis", file.object.modified.into()),
        ])
    }

    /// The given version, or else the latest.
    pub(super) async fn find_version(
        &self,
        io: &Io,
        table: &Table,
        version: Option<u64>,
    ) -> Result<VersionFile> {
        let store = self.store.folder(&table.folder);
        let Some(version) = version else {
            let latest = latest_version(io, &store).await?;
            return latest
                .ok_or_else(|| error!(TableVersionNotFound, "table {} has no version yet", table.id));
        };
        for naming in [Naming::V2, Naming::V1] {
            if let Some(object) = store.head(io, &naming.key(version)).await? {
                return Ok(VersionFile { version, naming, object });
            }
        }
        Err(error!(TableVersionNotFound, "table {} has no version {version}", table.id))
    }

    pub(super) async fn describe_table_version(&self, io: &Io, request: Fields<'_>) -> Result<Value> {
        let table = self.find_table(io, request).await?;
        let file = self.find_version(io, &table, request.version()?).await?;
        Ok(object([("version", self.version_json(&table, &file))]))
    }

    pub(super) async fn list_table_versions(&self, io: &Io, request: Fields<'_>) -> Result<Value> {
        let (descending, limit) = (request.flag("descending", false)?, request.limit()?);
        let after =
            request.text("page_token")?.filter(|token| !token.is_empty()).map(str::parse::<u64>).transpose();
        let after =
            after.map_err(|_| error!(InvalidInput, "the page_token is not from a list of versions"))?;
        let table = self.find_table(io, request).await?;
        let store = self.store.folder(&table.folder);
        // Every open asks for the latest version alone, which needs no full listing.
        let only_latest = descending && limit == 1 && after.is_none();
        let mut files = match only_latest {
            true => latest_version(io, &store).await?.into_iter().collect(),
            false => list_versions(io, &store).await?,
        };
        if descending {
            files.reverse();
        }
        files.retain(|file| {
            after.is_none_or(|after| if descending { file.version < after } else { file.version > after })
        });
        let has_more = files.len() > limit || only_latest && files.iter().any(|file| file.version > 1);
        files.truncate(limit);
        Ok(object([
            ("versions", Value::Array(files.iter().map(|file| self.version_json(&table, file)).collect())),
            ("page_token", files.last().filter(|_| has_more).map(|file| file.version.to_string()).into()),
        ]))
    }

    /// The key of a staged manifest. It gets deleted, so it must be this table's and no version itself.
    fn staged_key(&self, table: &Table, path: &str) -> Result<String> {
        let folder = self.manifest_path(table, VERSIONS);
        let is_staged = |name: &&str| {
            !matches!(*name, "" | "." | "..")
                && !name.contains(['/', '\\'])
                && !name.contains(char::is_control)
                && !name.trim_end_matches(['.', ' ']).to_ascii_lowercase().ends_with(".manifest")
        };
        let name = path.strip_prefix('/').unwrap_or(path).strip_prefix(&folder).filter(is_staged);
        let name = name.ok_or_else(|| {
            error!(InvalidInput, "manifest_path must name a staged file directly in {folder}")
        })?;
        Ok([VERSIONS, name].concat())
    }

    pub(super) async fn create_table_version(&self, io: &Io, request: Fields<'_>) -> Result<Value> {
        self.check_may_write()?;
        let version =
            request.version()?.ok_or_else(|| error!(InvalidInput, "the request's version must be given"))?;
        let requested =
            if request.choice("naming_scheme", &["V2", "V1"])? == "V1" { Naming::V1 } else { Naming::V2 };
        let table = self.find_table(io, request).await?;
        let staged = self.staged_key(&table, request.required_text("manifest_path")?)?;
        let store = self.store.folder(&table.folder);

        let bytes = store.get(io, &staged, Some((0, MAX_MANIFEST_BYTES + 1))).await?;
        let latest = latest_version(io, &store).await?;
        // Lance cannot open a table whose versions are named both ways.
        let key = latest.as_ref().map_or(requested, |file| file.naming).key(version);
        let next = latest.map_or(1, |file| file.version.saturating_add(1));
        let is_ours = match bytes {
            Some(bytes) if bytes.len() as u64 > MAX_MANIFEST_BYTES => {
                return Err(error!(InvalidInput, "the staged manifest is over the limit of 32 MiB"));
            }
            Some(bytes) if version == next => match publish(io, &store, &key, &bytes).await? {
                Published::Ours => true,
                Published::Theirs => false,
                Published::Refused(error) => return Err(error),
            },
            // A retry of a request that has succeeded.
            Some(bytes) => version < next && store.get(io, &key, None).await? == Some(bytes),
            None if version == next => {
                return Err(error!(InvalidInput, "nothing is staged at the manifest_path"));
            }
            None => false,
        };
        if !is_ours {
            return Err(error!(
                ConcurrentModification,
                "{version} is not the next version of table {}", table.id
            ));
        }
        // The version stands from here on. A failure below must not make its writer try again.
        store.delete(io, &[staged]).await.ok();
        let published = match self.find_version(io, &table, Some(version)).await {
            Ok(file) => self.version_json(&table, &file),
            Err(_) => object([
                ("version", version.into()),
                ("manifest_path", self.manifest_path(&table, &key).into()),
            ]),
        };
        Ok(object([("version", published)]))
    }

    pub(super) async fn delete_table_versions(&self, io: &Io, request: Fields<'_>) -> Result<Value> {
        self.check_may_write()?;
        let mut ranges = Vec::new();
        for range in request.list("ranges")?.iter().map(Fields) {
            let (Some(start), Some(end)) = (range.integer("start_version")?, range.integer("end_version")?)
            else {
                return Err(error!(InvalidInput, "each range needs a start_version and an end_version"));
            };
            ranges.push(start.max(0) as u64..u64::try_from(end).unwrap_or(u64::MAX));
        }
        let table = self.find_table(io, request).await?;
        let store = self.store.folder(&table.folder);
        let mut files = list_versions(io, &store).await?;
        files.retain(|file| ranges.iter().any(|range| range.contains(&file.version)));
        let keys: Vec<_> = files.into_iter().map(|file| file.object.key).collect();
        store.delete(io, &keys).await?;
        Ok(object([("deleted_count", keys.len().into())]))
    }
}
