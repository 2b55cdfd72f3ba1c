//! LanceDB's `dir` namespace: `NAME.lance` folders, the `__manifest` table, or both.
//!
//! Reads are answered from a cached [`catalog::Catalog`]. Writes are planned on a draft of the latest
//! one and committed as its next version with create-if-absent; a writer that loses plans again.
//!
//! ```
//! use lakepath::io::{Properties, Store, memory::Memory};
//! use lakepath::namespace::{Action, Namespace, dir::DirectoryNamespace};
//! use serde_json::json;
//!
//! let catalog = DirectoryNamespace::new(Store::new(0).folder("db"), "s3://lake/db", &Properties::new())?;
//! let listed = Memory::default().run(async |io| {
//!     catalog.call(io, Action::CreateNamespace, &json!({ "id": ["prod"] })).await?;
//!     catalog.call(io, Action::DeclareTable, &json!({ "id": ["prod", "items"] })).await?;
//!     catalog.call(io, Action::ListTables, &json!({ "id": ["prod"] })).await
//! })?;
//! assert_eq!(listed, json!({ "tables": ["items"] }));
//! # Ok::<(), lakepath::Error>(())
//! ```

mod cache;
mod catalog;
mod clones;
mod doctor;
mod id;
mod json;
mod list;
mod lookup;
mod path;
mod placement;
mod settings;
mod storage;
mod turn;
mod vacuum;
mod versions;
mod write;

pub use cache::CatalogCache;

use super::{Action, Namespace};
use crate::io::{Io, Properties, Store, Task};
use crate::routing::Address;
use crate::{Result, error};
use json::Fields;
use serde_json::Value;
use settings::Settings;
use std::rc::Rc;
use turn::Turn;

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
    loading: Turn,
    writing: Turn,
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
            loading: Turn::default(),
            writing: Turn::default(),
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
    pub fn with_max_age(self, max_age: Option<u32>) -> Self {
        Self { max_age, ..self }
    }

    /// Refuses every write with `reason`.
    pub fn read_only(self, reason: String) -> Self {
        Self { read_only: Some(reason), ..self }
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    /// The folder within [`Self::store`] that a table's location stands for.
    pub fn key_of(&self, location: &str) -> Option<String> {
        Some(Address::parse(location).ok()?.relative_to(&self.root)?.to_owned())
    }

    /// Opens the catalog, to learn early that it is corrupt or too new.
    pub async fn check(&self, io: &Io) -> Result<()> {
        self.catalog(io).await.map(drop)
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

    /// `location` without the root's URL, which a row should not have but might.
    fn relative<'a>(&self, location: &'a str) -> &'a str {
        location.strip_prefix(&self.url).filter(|rest| rest.starts_with('/')).unwrap_or(location)
    }
}

impl Namespace for DirectoryNamespace {
    fn call<'a>(&'a self, io: &'a Io, action: Action, request: &'a Value) -> Task<'a, Result<Value>> {
        use Action::*;
        let fields = Fields(request);
        match action {
            ListNamespaces => Box::pin(self.list_namespaces(io, fields)),
            ListTables => Box::pin(self.list_tables(io, fields)),
            ListAll => Box::pin(self.list_all(io, fields)),
            DescribeNamespace | NamespaceExists => Box::pin(self.describe_namespace(io, fields, action)),
            DescribeTable | TableExists => Box::pin(self.describe_table(io, fields, action)),
            ListTableVersions => Box::pin(self.list_table_versions(io, fields)),
            DescribeTableVersion => Box::pin(self.describe_table_version(io, fields)),
            CreateTableVersion => Box::pin(self.create_table_version(io, fields)),
            BatchDeleteTableVersions => Box::pin(self.delete_table_versions(io, fields)),
            Doctor => Box::pin(self.doctor(io)),
            Vacuum => Box::pin(self.vacuum(io, fields)),
            Batch => Box::pin(self.batch(io, fields)),
            CreateNamespace | DropNamespace | MoveNamespace | DeclareTable | RegisterTable
            | DeregisterTable | RenameTable | DropTable | Migrate | SetLayout => {
                Box::pin(self.commit_one(io, action, request))
            }
        }
    }
}
