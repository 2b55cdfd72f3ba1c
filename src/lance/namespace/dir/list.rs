//! Listing namespaces and tables.

use super::DirectoryNamespace;
use super::catalog::{Catalog, NAMESPACE, Row, TABLE};
use super::lookup::no_namespace;
use super::path::{TABLE_SUFFIX, confine, listed_name};
use super::storage::{Contents, is_deregistered, is_written};
use crate::Result;
use crate::base::io::{Io, PARALLEL, Task, each};
use crate::base::order::sort_by;
use crate::lance::namespace::id::{DELIMITER, Id, escape, unescape};
use crate::lance::namespace::reply::{NamePage, TableLocation, Tree};
use crate::lance::namespace::request::{ListNamespaces, ListTables, limit};
use std::rc::Rc;

/// Which names a request wants: at most `limit` of those that sort after `after`.
#[derive(Clone, Copy)]
struct NameRange<'a> {
    after: Option<&'a str>,
    limit: usize,
}

impl<'a> NameRange<'a> {
    const ALL: Self = Self { after: None, limit: usize::MAX };

    /// The names of the rows in the window, and one more if there is one.
    fn rows(self, catalog: &Catalog, parent: &Id, kind: &str) -> Vec<String> {
        let after = self.after.map(escape);
        let names = catalog.children(&parent.prefix(), after.as_deref(), kind, self.limit.saturating_add(1));
        names.into_iter().map(|name| unescape(name).into_owned()).collect()
    }

    /// Adds the root's `*.lance` entries that no root row points at.
    fn add_listed(self, names: &mut Vec<String>, catalog: &Catalog, root: &Contents) {
        let mut taken = Vec::new();
        for name in catalog.children("", None, TABLE, usize::MAX) {
            taken.extend(catalog.get(name).map(|row| row.folder().to_owned()));
        }
        taken.sort_unstable();
        // LanceDB lists a loose file named like a table too, though it cannot open it.
        for folder in root.table_folders().chain(root.loose_files()) {
            if taken.binary_search(&folder.to_owned()).is_err() {
                names.extend(listed_name(folder).filter(|name| Some(*name) > self.after).map(str::to_owned));
            }
        }
        names.sort_unstable();
        names.dedup();
    }

    /// The page's names, and its token if more remain.
    fn cut(self, mut names: Vec<String>) -> (Option<Vec<String>>, Option<String>) {
        let has_more = names.len() > self.limit;
        names.truncate(self.limit);
        let token = names.last().filter(|_| has_more).cloned();
        (Some(names), token)
    }
}

/// A listed table's location, and whether a row gives it.
pub(super) fn location_of(catalog: &Catalog, id: &Id) -> (String, bool) {
    match catalog.get(&id.key()).filter(|row| row.is_table()) {
        Some(row) => (row.folder().to_owned(), true),
        None => ([id.name(), TABLE_SUFFIX].concat(), false),
    }
}

fn tree(catalog: &Catalog, top: &Id, root_tables: &[String], root_rows: &Catalog) -> Tree {
    let mut tree = Tree::default();
    for row in catalog.under(&top.prefix()) {
        if row.is_namespace() {
            tree.namespaces.push(row.id());
        } else if row.is_table() && row.key.contains(DELIMITER) {
            tree.tables.push(TableLocation { id: row.id(), location: row.folder().to_owned() });
        }
    }
    for id in root_tables.iter().map(|name| top.child(name)) {
        tree.tables.push(TableLocation { location: location_of(root_rows, &id).0, id });
    }
    sort_by(&mut tree.namespaces, |left, right| left.names().cmp(right.names()));
    sort_by(&mut tree.tables, |left, right| left.id.names().cmp(right.id.names()));
    tree
}

impl DirectoryNamespace {
    /// What LanceDB's listing route takes for tables: the root's `*.lance` folders, whatever they hold,
    /// without that suffix and in the order of the folders' names.
    pub async fn folders(&self, io: &Io) -> Result<Vec<String>> {
        Ok(self.root_contents(io).await?.folders().filter_map(listed_name).map(str::to_owned).collect())
    }

    pub(super) async fn list_namespaces(&self, io: &Io, request: &ListNamespaces) -> Result<NamePage> {
        let window = NameRange { after: request.page_token.as_deref(), limit: limit(request.limit) };
        let catalog = self.catalog_for(io, &request.id).await?;
        let (namespaces, page_token) = window.cut(window.rows(&catalog, &request.id, NAMESPACE));
        Ok(NamePage { namespaces, tables: None, page_token })
    }

    pub(super) async fn list_tables(&self, io: &Io, request: &ListTables) -> Result<NamePage> {
        let window = NameRange { after: request.page_token.as_deref(), limit: limit(request.limit) };
        let id = &request.id;
        let only_written = request.include_declared == Some(false);
        let catalog = if self.has_rows_in(id) { self.catalog_for(io, id).await? } else { Rc::default() };
        let (tables, page_token) = window.cut(self.tables(io, &catalog, id, window, only_written).await?);
        Ok(NamePage { namespaces: None, tables, page_token })
    }

    pub(crate) async fn list_all(&self, io: &Io, top: &Id) -> Result<Tree> {
        let catalog = self.catalog_for(io, top).await?;
        let root_rows = if self.has_rows_in(top) { catalog.clone() } else { Rc::default() };
        let mut root_tables = Vec::new();
        if top.is_root() {
            root_tables = self.tables(io, &root_rows, top, NameRange::ALL, false).await?;
        } else if !catalog.get(&top.key()).is_some_and(Row::is_namespace) {
            return Err(no_namespace(top));
        }
        Ok(tree(&catalog, top, &root_tables, &root_rows))
    }

    /// The tables directly in `parent` that are in the window, and one more if there is one.
    fn tables<'a>(
        &'a self,
        io: &'a Io,
        catalog: &'a Catalog,
        parent: &'a Id,
        window: NameRange<'a>,
        only_written: bool,
    ) -> Task<'a, Result<Vec<String>>> {
        Box::pin(async move {
            let by_folder = parent.is_root() && self.settings.listing;
            if !by_folder && !only_written {
                return Ok(window.rows(catalog, parent, TABLE));
            }
            let mut names = NameRange { limit: usize::MAX, ..window }.rows(catalog, parent, TABLE);
            if by_folder {
                window.add_listed(&mut names, catalog, &self.root_contents(io).await?);
            }
            // Each name may cost a request, so no more are checked than the page needs.
            let mut rest = &names[..];
            let mut shown = Vec::new();
            while shown.len() <= window.limit && !rest.is_empty() {
                let wanted = (window.limit - shown.len()).saturating_add(1).min(PARALLEL).min(rest.len());
                let keep = async |name: &String| {
                    let is_shown = self.is_shown(io, location_of(catalog, &parent.child(name)), only_written);
                    Ok(is_shown.await?.then(|| name.clone()))
                };
                shown.extend(each(&rest[..wanted], keep).await?.into_iter().flatten());
                rest = &rest[wanted..];
            }
            Ok(shown)
        })
    }

    async fn is_shown(
        &self,
        io: &Io,
        (location, has_row): (String, bool),
        only_written: bool,
    ) -> Result<bool> {
        let Ok(folder) = confine(&location) else { return Ok(!only_written) };
        if !has_row && is_deregistered(io, &self.store, &folder).await? {
            return Ok(false);
        }
        Ok(!only_written || is_written(io, &self.store, &folder).await?)
    }
}
