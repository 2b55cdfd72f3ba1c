//! Keeping decoded catalogs, and noticing when one is out of date.

use super::DirectoryNamespace;
use super::catalog::Catalog;
use crate::base::io::{Io, Store, Task};
use crate::lance::format::{Naming, RowCache, VersionFile, latest_version, list_versions};
use crate::{Result, error};
use std::cell::RefCell;
use std::rc::Rc;

/// How often a load starts again because the version it was reading was cleaned up under it.
const RELOADS: usize = 4;

/// Decoded catalogs, which any number of namespaces may share. The least recently used goes first.
pub struct CatalogCache {
    max_bytes: usize,
    entries: RefCell<Vec<CachedCatalog>>,
    /// If there is a limit, what is read of tables has the room that catalogs leave.
    pub(crate) rows: Option<RowCache>,
}

#[derive(Clone)]
struct CachedCatalog {
    key: Rc<str>,
    catalog: Rc<Catalog>,
    /// When it was last known to be the latest.
    confirmed: i64,
}

impl CatalogCache {
    pub fn new(max_bytes: usize) -> Self {
        let rows = (max_bytes < usize::MAX).then(|| RowCache::new(max_bytes));
        Self { max_bytes, entries: RefCell::default(), rows }
    }

    /// Roughly how much memory it holds.
    pub fn bytes(&self) -> usize {
        self.catalog_bytes() + self.rows.as_ref().map_or(0, RowCache::bytes)
    }

    fn catalog_bytes(&self) -> usize {
        self.entries.borrow().iter().map(|entry| entry.key.len() + entry.catalog.bytes()).sum()
    }

    fn get(&self, key: &str) -> Option<CachedCatalog> {
        let mut entries = self.entries.borrow_mut();
        let position = entries.iter().position(|entry| *entry.key == *key)?;
        let entry = entries.remove(position);
        entries.push(entry.clone());
        Some(entry)
    }

    fn insert(&self, entry: CachedCatalog) {
        self.entries.borrow_mut().retain(|kept| kept.key != entry.key);
        self.entries.borrow_mut().push(entry);
        while self.catalog_bytes() > self.max_bytes {
            self.entries.borrow_mut().remove(0);
        }
        if let Some(rows) = &self.rows {
            rows.resize(self.max_bytes - self.catalog_bytes());
        }
    }
}

impl Catalog {
    async fn is_stored_as(&self, io: &Io, table: &Store, file: Option<&VersionFile>) -> Result<bool> {
        match (&self.version, file) {
            (Some(version), Some(file)) => version.is(io, table, &file.object).await,
            (version, file) => Ok(version.is_none() && file.is_none()),
        }
    }
}

impl DirectoryNamespace {
    /// The catalog for a read: as fresh as the consistency setting asks.
    pub(super) fn catalog<'a>(&'a self, io: &'a Io) -> Task<'a, Result<Rc<Catalog>>> {
        let is_fresh = |entry: &CachedCatalog| {
            self.max_age.is_none_or(|max_age| (0..i64::from(max_age)).contains(&(io.now() - entry.confirmed)))
        };
        match self.cache.get(&self.cache_key).filter(is_fresh) {
            Some(entry) => Box::pin(std::future::ready(Ok(entry.catalog))),
            None => self.latest_catalog(io),
        }
    }

    /// The catalog that a listing shows to be the latest. Probing for the next number would miss a pruned one.
    pub(super) fn latest_catalog<'a>(&'a self, io: &'a Io) -> Task<'a, Result<Rc<Catalog>>> {
        Box::pin(async move {
            if !self.settings.manifest {
                return Ok(Rc::default());
            }
            let cached = || self.cache.get(&self.cache_key).map(|entry| entry.catalog);
            let before = cached();
            let asked = io.now();
            let naming = before.as_ref().and_then(|catalog| Some(catalog.version.as_ref()?.file.naming));
            let mut file = match naming {
                // These names do not sort by age, so a first short page would be wasted.
                Some(Naming::V1) => list_versions(io, &self.table).await?.pop(),
                _ => latest_version(io, &self.table).await?,
            };
            for _ in 0..RELOADS {
                let current = async || match cached() {
                    Some(kept) if kept.is_stored_as(io, &self.table, file.as_ref()).await? => Ok(Some(kept)),
                    _ => Result::<_>::Ok(None),
                };
                // Calls that arrive together wait for one download, rather than each making its own.
                let (kept, _held) = match current().await? {
                    Some(kept) => (Some(kept), None),
                    None => {
                        let held = self.loading.take(io).await?;
                        (current().await?, Some(held))
                    }
                };
                let loaded = match (kept, &file) {
                    (Some(catalog), _) => Ok(Some(catalog)),
                    (None, None) => Ok(Some(Rc::default())),
                    (None, Some(file)) => {
                        Catalog::read(io, &self.table, file.clone()).await.map(|read| read.map(Rc::new))
                    }
                };
                if let Ok(Some(catalog)) = loaded {
                    self.remember(&catalog, before.as_ref(), asked);
                    return Ok(catalog);
                }
                let newer = latest_version(io, &self.table).await?;
                if newer == file {
                    loaded?;
                }
                file = newer;
            }
            Err(error!(Storage, "the latest version in {} keeps disappearing", self.table.full_key("")))
        })
    }

    /// Keeps `catalog`, unless another call has meanwhile replaced `before` with a later version.
    pub(super) fn remember(&self, catalog: &Rc<Catalog>, before: Option<&Rc<Catalog>>, confirmed: i64) {
        let is_overtaken = self.cache.get(&self.cache_key).is_some_and(|kept| {
            kept.catalog.number() > catalog.number()
                && !before.is_some_and(|before| Rc::ptr_eq(before, &kept.catalog))
        });
        if !is_overtaken {
            self.cache.insert(CachedCatalog {
                key: self.cache_key.clone(),
                catalog: catalog.clone(),
                confirmed,
            });
        }
    }
}
