//! All tables below a namespace, found without a request for any of them.

use super::DirectoryNamespace;
use super::catalog::{Catalog, Row};
use super::list::location_of;
use super::lookup::no_namespace;
use super::path::{TABLE_SUFFIX, confine, listed_name};
use super::placement::frozen_location;
use super::storage::{Contents, is_deregistered};
use crate::Result;
use crate::base::io::{Io, Store};
use crate::base::order::{gather, sort_by};
use crate::lance::namespace::id::{DELIMITER, Id};
use crate::lance::namespace::reply::TableLocation;
use std::collections::BTreeSet;

pub(crate) struct Inventory {
    /// By id, each with its location as the catalog has it. Deregistered root tables are among them.
    pub tables: Vec<TableLocation>,
    /// About how many storage calls a survey of the whole database takes.
    pub survey_calls: u64,
}

/// Two for each folder that may be a table, and one for each that holds a namespace.
fn survey_calls(catalog: &Catalog, root: &Contents) -> u64 {
    const FOR_THE_DATABASE: usize = 8;
    let namespaces = catalog.under("").filter(|row| row.is_namespace()).flat_map(Row::properties);
    let homes: BTreeSet<_> =
        gather(namespaces.filter_map(|found| frozen_location(&found).map(str::to_owned)));
    let rows = catalog.under("").filter(|row| row.is_table()).map(|row| row.folder().to_owned());
    let mut folders: BTreeSet<_> = gather(rows);
    folders.extend(root.folders().filter(|folder| !homes.contains(*folder)).map(str::to_owned));
    (2 * folders.len() + homes.len() + FOR_THE_DATABASE) as u64
}

impl DirectoryNamespace {
    /// With `by_folder`, the root's tables are its folders, whatever the rows say.
    pub(crate) async fn inventory(&self, io: &Io, top: &Id, by_folder: bool) -> Result<Inventory> {
        let catalog = self.catalog_for(io, top).await?;
        if !top.is_root() && !catalog.get(&top.key()).is_some_and(Row::is_namespace) {
            return Err(no_namespace(top));
        }
        let root = self.root_contents(io).await?;
        let has_root_rows = !by_folder && self.has_rows_in(&Id::ROOT);
        let mut tables = Vec::new();
        for row in catalog.under(&top.prefix()).filter(|row| row.is_table()) {
            if has_root_rows || row.key.contains(DELIMITER) {
                tables.push(TableLocation { id: row.id(), location: row.folder().to_owned() });
            }
        }
        if top.is_root() && (by_folder || self.settings.listing) {
            for name in root.table_folders().filter_map(listed_name) {
                let id = top.child(name);
                if !has_root_rows || !location_of(&catalog, &id).1 {
                    tables.push(TableLocation { id, location: [name, TABLE_SUFFIX].concat() });
                }
            }
        }
        sort_by(&mut tables, |left, right| left.id.names().cmp(right.id.names()));
        Ok(Inventory { tables, survey_calls: survey_calls(&catalog, &root) })
    }

    /// The files of a table in an inventory, unless its location is out of bounds.
    pub(crate) fn store_of(&self, table: &TableLocation) -> Result<Store> {
        Ok(self.store.folder(&confine(&table.location)?))
    }

    pub(crate) async fn is_deregistered(&self, io: &Io, table: &TableLocation) -> Result<bool> {
        is_deregistered(io, &self.store, &table.location).await
    }
}
