//! Follows Lance tables from their version files, on every branch.

use super::files::{Hold, Holder};
use super::needs::Role;
use super::paths::{self, hash, index_folder_key};
use super::tracer::Tracer;
use crate::audit::Reason;
use crate::audit::lance::literal;
use crate::audit::storage::next_batch;
use crate::audit::{Storage, uri};
use crate::base::address::Address;
use crate::base::io::{Io, PARALLEL, Task, join_all};
use crate::lance::format::{Manifest, Naming, NeedKind, VERSIONS};
use crate::{Code, Result, error};
use serde_json::Value;

/// A version that goes between its listing and its read was cleaned up, so a later one exists.
const ROUNDS: usize = 3;

struct Version {
    holder: Holder,
    path: String,
    size: u64,
}

/// What a file that no version names is, by its path in its table. `Err(None)` is Lance's own record-keeping.
pub(super) fn unnamed_file(relative: &[u8]) -> Result<(), Option<Reason>> {
    let names: Vec<_> = relative.split(|&byte| byte == b'/').collect();
    match names[..] {
        [b"data", name] if name.ends_with(b".lance") => Ok(()),
        [b"_deletions", _] | [b"_indices", _, _, ..] => Ok(()),
        [[b'.', ..] | b"_latest.manifest"] => Err(None),
        [.., b"_versions" | b"_transactions", _] | [b"_refs", ..] => Err(None),
        _ => Err(Some(Reason::Unrecognised)),
    }
}

async fn versions(io: &Io, storage: &Storage, table: usize, folder: &str) -> Result<Vec<Version>> {
    let (store, key) = storage.locate(io, folder).await?;
    let store = store.folder(key);
    let mut objects = Vec::new();
    for page in
        join_all([VERSIONS, "tree/", "_refs/tags/"].map(|prefix| store.list_all(io, prefix, false)).into())
            .await
    {
        objects.extend(page?.objects);
    }
    let mut tagged = Vec::new();
    let tags: Vec<_> = objects.iter().filter(|object| object.key.starts_with("_refs/")).collect();
    for batch in tags.chunks(PARALLEL) {
        for tag in join_all(batch.iter().map(|tag| store.get(io, &tag.key, None)).collect()).await {
            let tag = String::from_utf8(tag?.unwrap_or_default()).unwrap_or_default();
            let tag: Value = serde_json::from_str(&tag).unwrap_or_default();
            tagged.extend(tag["version"].as_u64().filter(|_| tag["branch"].is_null()));
        }
    }
    let number = |key: &str| Some(Naming::parse(key).filter(|_| key.starts_with(VERSIONS))?.1);
    let latest = objects.iter().filter_map(|object| number(&object.key)).max();
    // Staged and detached versions have other names, and may be in use all the same.
    objects
        .retain(|object| paths::parent(&object.key).ends_with(VERSIONS) && object.key.contains(".manifest"));
    let hold = |key: &str| match number(key) {
        number @ Some(_) if number == latest => Hold::Current,
        Some(number) if !tagged.contains(&number) => Hold::History,
        _ => Hold::Ref,
    };
    let version = |object: &crate::base::io::Object| Version {
        holder: Holder { table, hold: hold(&object.key) },
        path: [folder, &object.key].concat(),
        size: object.size,
    };
    Ok(objects.iter().map(version).collect())
}

impl Tracer<'_> {
    /// Each table is its position in the catalog and its location.
    pub(super) async fn lance(&mut self, tables: &[(usize, &str)]) -> Result<()> {
        for &(table, location) in tables {
            self.needs.tables[table].folders = vec![uri::folder(location)];
        }
        for batch in tables.chunks(PARALLEL) {
            let mut changing: Vec<_> = batch.iter().map(|table| table.0).collect();
            for _ in 0..ROUNDS {
                changing = self.round(&changing).await?;
            }
            for table in changing {
                let folder = self.needs.tables[table].folders[0].clone();
                self.needs.fail(table, &folder, &error!(Storage, "its versions keep disappearing"));
            }
            self.tables_done += batch.len();
        }
        Ok(())
    }

    /// Folders with versions that the catalog does not list, such as deregistered clones. Only what they borrow counts.
    pub(super) async fn hidden_clones(&mut self, folders: &[&str]) -> Result<()> {
        let first = self.needs.tables.len();
        self.needs.tables.resize(first + folders.len(), Default::default());
        self.lance(&Vec::from_iter((first..).zip(folders.iter().copied()))).await
    }

    /// Gives the tables of which a listed version had gone.
    async fn round(&mut self, tables: &[usize]) -> Result<Vec<usize>> {
        let folders: Vec<_> =
            tables.iter().map(|&table| self.needs.tables[table].folders[0].clone()).collect();
        let list = |(&table, folder)| {
            Box::pin(versions(self.io, self.storage, table, String::as_str(folder))) as Task<_>
        };
        let listed: Vec<Result<Vec<Version>>> =
            join_all(tables.iter().zip(&folders).map(list).collect()).await;
        let mut all = Vec::new();
        let mut changing = Vec::new();
        for ((&table, folder), versions) in tables.iter().zip(&folders).zip(listed) {
            match versions {
                Ok(versions) => {
                    if versions.iter().all(|version| version.holder.hold != Hold::Current) {
                        self.needs.tables[table].doubt.get_or_insert(Reason::NoVersion);
                    }
                    all.extend(versions);
                }
                Err(cause) => self.needs.fail(table, folder, &cause),
            }
        }
        let mut rest = &all[..];
        while let Some(batch) = next_batch(&mut rest, &|version| Some(version.size)) {
            let files = self.read(&batch.iter().map(|version| &version.path[..]).collect::<Vec<_>>()).await?;
            for (version, file) in batch.iter().zip(files) {
                let table = version.holder.table;
                match file.and_then(|file| file.map(|file| self.version(version, &file)).transpose()) {
                    Ok(None) if changing.last() != Some(&table) => changing.push(table),
                    Ok(_) => {}
                    Err(cause) => self.needs.fail(table, &version.path, &cause),
                }
            }
        }
        Ok(changing)
    }

    fn version(&mut self, &Version { holder, ref path, size }: &Version, file: &[u8]) -> Result<()> {
        let is_listed = holder.table < self.index.catalog.snapshot.tabulars.len();
        if is_listed {
            self.needs.add(self.index, holder, path, Role::Metadata);
        }
        let manifest = match Manifest::decode(file) {
            // What arrived whole and is no version was never committed.
            Err(cause) if !is_listed && cause.code() == Code::Corrupt && file.len() as u64 == size => {
                return Ok(());
            }
            manifest => manifest?,
        };
        self.needs.has_blobs |= manifest.has_blob_column();
        for need in manifest.needs()?.into_iter().filter(|need| is_listed || need.base.is_some()) {
            let folder = match need.base {
                Some(base) => {
                    uri::folder(&Address::parse(base).map_or(base.to_owned(), |base| literal(&base)))
                }
                None => paths::parent(paths::parent(path)).to_owned(),
            };
            let path = folder + &need.key;
            let role = match need.kind {
                NeedKind::Data => Role::Data,
                NeedKind::Deletions => Role::Deletes,
                NeedKind::Index => Role::Index,
                NeedKind::IndexFolder => {
                    let key = index_folder_key(path.as_bytes()).unwrap_or_else(|| hash(need.key.as_bytes()));
                    self.needs.files.hold(key, holder);
                    self.needs.likenesses.extend((!is_listed).then_some(key));
                    self.needs.note_folder(self.index, holder.table, &path, false);
                    continue;
                }
            };
            // Where a relative base path starts is the reader's secret.
            match need.base.is_some_and(|base| !uri::is_absolute(base.as_bytes())) {
                true => self.needs.spare_name(path.as_bytes()),
                false => self.needs.add(self.index, holder, &path, role),
            }
        }
        Ok(())
    }
}
