//! LanceDB's `dir` namespace: `NAME.lance` folders, the `__manifest` table, or both.
//!
//! Reads are answered from a cached [`catalog::Catalog`]. Writes are planned on a draft of the latest
//! one and committed as its next version with create-if-absent; a writer that loses plans again.
//!
//! ```
//! use lakepath::internals::io::{Properties, Store, Memory};
//! use lakepath::internals::namespace::{Action, DirectoryNamespace, ask};
//! use serde_json::json;
//!
//! let catalog = DirectoryNamespace::new(Store::new(0).folder("db"), "s3://lake/db", &Properties::new())?;
//! let listed = Memory::default().run(async |io| {
//!     ask(&catalog, io, Action::CreateNamespace, &json!({ "id": ["prod"] })).await?;
//!     ask(&catalog, io, Action::DeclareTable, &json!({ "id": ["prod", "items"] })).await?;
//!     ask(&catalog, io, Action::ListTables, &json!({ "id": ["prod"] })).await
//! })?;
//! assert_eq!(listed, json!({ "tables": ["items"] }));
//! # Ok::<(), lakepath::Error>(())
//! ```

mod cache;
mod catalog;
mod clones;
mod contents;
mod deregistered;
mod doctor;
mod drops;
mod inventory;
mod leftovers;
mod list;
mod lock;
mod lookup;
mod path;
mod placement;
mod settings;
mod storage;
mod unclaimed;
mod vacuum;
mod versions;
mod write;

pub use cache::CatalogCache;
pub(crate) use clones::Survey;

use super::reply::{Done, Reply};
use super::request::Request;
use crate::base::io::{Io, Properties, Store, Task};
use crate::lance::routing::Address;
use crate::{Result, error};
use lock::Lock;
use settings::Settings;
use std::rc::Rc;

/// One database's catalog. Any number of operations may run on an instance at once.
pub struct DirectoryNamespace {
    store: Store,
    /// The folder of `__manifest`.
    table: Store,
    root: Address,
    url: String,
    /// The root as the user wrote it, if that is a plain path.
    root_path: Option<String>,
    settings: Settings,
    cache: Rc<CatalogCache>,
    cache_key: Rc<str>,
    max_age: Option<u32>,
    /// Why writes are refused, if they are.
    read_only: Option<String>,
    /// Whether a refusal may name a table that was not asked about.
    names_others: bool,
    loading: Lock,
    writing: Lock,
}

impl DirectoryNamespace {
    /// `store` is the root's folder and `url` its absolute URL or path. Nothing is read yet.
    pub fn new(store: Store, url: &str, properties: &Properties) -> Result<Self> {
        let root = Address::parse(url)?;
        let is_path =
            |text: &&String| !text.contains("://") && Address::parse(text).is_ok_and(|path| path == root);
        let url = root.url();
        Ok(Self {
            table: store.folder(path::CATALOG),
            root_path: properties
                .get("root")
                .filter(is_path)
                .map(|text| text.trim_end_matches('/').to_owned()),
            settings: Settings::read(properties)?,
            cache: Rc::new(CatalogCache::new(usize::MAX)),
            cache_key: format!("{} {url}", store.id()).into(),
            max_age: Some(0),
            read_only: None,
            names_others: true,
            loading: Lock::default(),
            writing: Lock::default(),
            store,
            root,
            url,
        })
    }

    pub fn with_cache(self, cache: Rc<CatalogCache>) -> Self {
        Self { cache, ..self }
    }

    /// For how many milliseconds reads trust the cached catalog: zero unless set, and `None` for ever.
    /// Writes always start from the latest version.
    #[cfg(feature = "internals")]
    pub fn with_max_age(self, max_age: Option<u32>) -> Self {
        Self { max_age, ..self }
    }

    /// Refuses every write with `reason`.
    #[cfg(feature = "internals")]
    pub fn read_only(self, reason: String) -> Self {
        Self { read_only: Some(reason), ..self }
    }

    /// For a server, whose callers may be confined to a namespace.
    pub(crate) fn discreet(self) -> Self {
        Self { names_others: false, ..self }
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    /// The folder within [`Self::store`] that a table's location stands for.
    pub fn key_of(&self, location: &str) -> Option<String> {
        Some(Address::parse(location).ok()?.relative_to(&self.root)?.to_owned())
    }

    fn check_may_write(&self) -> Result<()> {
        self.read_only.as_ref().map_or(Ok(()), |reason| Err(error!(NotSupported, "{reason}")))
    }

    fn require_manifest(&self, what: &str) -> Result<()> {
        match self.settings.manifest {
            true => Ok(()),
            false => Err(error!(Unsupported, "{what} needs the catalog, but manifest_enabled is false")),
        }
    }

    fn url_of(&self, folder: &str) -> String {
        self.root.join(folder).url()
    }

    /// LanceDB gives a table that it found by its folder under the root's own spelling.
    fn listed_url_of(&self, folder: &str) -> String {
        self.root_path.as_ref().map_or_else(|| self.url_of(folder), |root| format!("{root}/{folder}"))
    }

    pub(crate) fn answer<'a>(&'a self, io: &'a Io, request: &'a Request) -> Task<'a, Result<Reply>> {
        fn boxed<'a, T: Into<Reply>>(work: impl Future<Output = Result<T>> + 'a) -> Task<'a, Result<Reply>> {
            Box::pin(async { work.await.map(Into::into) })
        }
        match request {
            Request::ListNamespaces(request) => boxed(self.list_namespaces(io, request)),
            Request::ListTables(request) => boxed(self.list_tables(io, request)),
            Request::ListAll(request) => boxed(self.list_all(io, &request.id)),
            Request::DescribeNamespace(request) => boxed(self.describe_namespace(io, &request.id)),
            Request::NamespaceExists(request) => {
                boxed(async { self.describe_namespace(io, &request.id).await.map(|_| Done {}) })
            }
            Request::DescribeTable(request) => boxed(self.describe_table(io, request)),
            Request::TableExists(request) => boxed(self.table_exists(io, request)),
            Request::ListTableVersions(request) => boxed(self.list_table_versions(io, request)),
            Request::DescribeTableVersion(request) => boxed(self.describe_table_version(io, request)),
            Request::CreateTableVersion(request) => boxed(self.create_table_version(io, request)),
            Request::BatchDeleteTableVersions(request) => boxed(self.delete_table_versions(io, request)),
            Request::Doctor(_) => boxed(self.doctor(io)),
            Request::Vacuum(request) => boxed(self.vacuum(io, request)),
            Request::Batch(request) => boxed(self.batch(io, request)),
            change => boxed(self.commit_one(io, change)),
        }
    }
}
