//! Listing namespaces and tables.

use super::DirectoryNamespace;
use super::catalog::{Catalog, NAMESPACE, Row, TABLE, sorted};
use super::id::{DELIMITER, Id, escape, unescape};
use super::json::{Fields, object};
use super::lookup::no_namespace;
use super::path::{TABLE_SUFFIX, confine, listed_name};
use super::storage::{Contents, PARALLEL, ask_each, is_deregistered, is_written};
use crate::Result;
use crate::io::{Io, Task};
use serde_json::Value;
use std::rc::Rc;

/// Which names a request wants: at most `limit` of those that sort after `after`.
#[derive(Clone, Copy)]
struct Window<'a> {
    after: Option<&'a str>,
    limit: usize,
}

impl<'a> Window<'a> {
    const ALL: Self = Self { after: None, limit: usize::MAX };

    fn of(request: Fields<'a>) -> Result<Self> {
        Ok(Self { after: request.text("page_token")?, limit: request.limit()? })
    }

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

    fn response(self, field: &str, mut names: Vec<String>) -> Value {
        let has_more = names.len() > self.limit;
        names.truncate(self.limit);
        let token = names.last().filter(|_| has_more).cloned();
        object([(field, names.into()), ("page_token", token.into())])
    }
}

/// A listed table's location, and whether a row gives it.
fn location_of(catalog: &Catalog, id: &Id) -> (String, bool) {
    match catalog.get(&id.key()).filter(|row| row.is_table()) {
        Some(row) => (row.folder().to_owned(), true),
        None => ([id.name(), TABLE_SUFFIX].concat(), false),
    }
}

/// The response to [`crate::namespace::Action::ListAll`].
fn tree(catalog: &Catalog, top: &Id, root_tables: &[String], root_rows: &Catalog) -> Value {
    let (mut keys, mut values) = (Vec::new(), Vec::new());
    let mut add = |id: Id, location: Option<&str>| {
        // With NUL between the names, ids sort as lists of names do.
        keys.push(id.key().replace(DELIMITER, "\0"));
        values.push(match location {
            Some(location) => object([("id", id.to_json()), ("location", location.into())]),
            None => id.to_json(),
        });
    };
    for row in catalog.under(&top.prefix()) {
        if row.is_namespace() || row.is_table() && row.key.contains(DELIMITER) {
            add(row.id(), row.is_table().then(|| row.folder()));
        }
    }
    for name in root_tables {
        add(top.child(name), Some(&location_of(root_rows, &top.child(name)).0));
    }
    let (mut namespaces, mut tables) = (Vec::new(), Vec::new());
    for index in sorted(&mut keys.iter().map(String::as_str)) {
        let value = values[index as usize].take();
        if value.is_object() { &mut tables } else { &mut namespaces }.push(value);
    }
    object([("namespaces", Value::Array(namespaces)), ("tables", Value::Array(tables))])
}

impl DirectoryNamespace {
    /// What LanceDB's listing route takes for tables: the root's `*.lance` folders, whatever they hold,
    /// without that suffix and in the order of the folders' names.
    pub async fn folders(&self, io: &Io) -> Result<Vec<String>> {
        Ok(Contents::of(io, &self.store, "")
            .await?
            .folders()
            .filter_map(listed_name)
            .map(str::to_owned)
            .collect())
    }

    pub(super) async fn list_namespaces(&self, io: &Io, request: Fields<'_>) -> Result<Value> {
        let (id, window) = (request.namespace()?, Window::of(request)?);
        let catalog = self.catalog_for(io, &id).await?;
        Ok(window.response("namespaces", window.rows(&catalog, &id, NAMESPACE)))
    }

    pub(super) async fn list_tables(&self, io: &Io, request: Fields<'_>) -> Result<Value> {
        let (id, window) = (request.namespace()?, Window::of(request)?);
        let only_written = !request.flag("include_declared", true)?;
        let catalog = if self.has_rows_in(&id) { self.catalog_for(io, &id).await? } else { Rc::default() };
        Ok(window.response("tables", self.tables(io, &catalog, &id, window, only_written).await?))
    }

    pub(super) async fn list_all(&self, io: &Io, request: Fields<'_>) -> Result<Value> {
        let top = request.namespace()?;
        let catalog = self.catalog_for(io, &top).await?;
        let root_rows = if self.has_rows_in(&top) { catalog.clone() } else { Rc::default() };
        let mut root_tables = Vec::new();
        if top.is_root() {
            root_tables = self.tables(io, &root_rows, &top, Window::ALL, false).await?;
        } else if !catalog.get(&top.key()).is_some_and(Row::is_namespace) {
            return Err(no_namespace(&top));
        }
        Ok(tree(&catalog, &top, &root_tables, &root_rows))
    }

    /// The tables directly in `parent` that are in the window, and one more if there is one.
    fn tables<'a>(
        &'a self,
        io: &'a Io,
        catalog: &'a Catalog,
        parent: &'a Id,
        window: Window<'a>,
        only_written: bool,
    ) -> Task<'a, Result<Vec<String>>> {
        Box::pin(async move {
            let by_folder = parent.is_root() && self.settings.listing;
            if !by_folder && !only_written {
                return Ok(window.rows(catalog, parent, TABLE));
            }
            let mut names = Window { limit: usize::MAX, ..window }.rows(catalog, parent, TABLE);
            if by_folder {
                window.add_listed(&mut names, catalog, &Contents::of(io, &self.store, "").await?);
            }
            // Each name may cost a request, so no more are checked than the page needs.
            let (mut rest, mut shown) = (&names[..], Vec::new());
            while shown.len() <= window.limit && !rest.is_empty() {
                let wanted = (window.limit - shown.len()).saturating_add(1).min(PARALLEL).min(rest.len());
                let is_shown = |index: usize| -> Task<_> {
                    Box::pin(self.is_shown(
                        io,
                        location_of(catalog, &parent.child(&rest[index])),
                        only_written,
                    ))
                };
                for (name, _) in
                    rest.iter().zip(ask_each(wanted, &is_shown).await?).filter(|(_, is_shown)| *is_shown)
                {
                    shown.push(name.clone());
                }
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
