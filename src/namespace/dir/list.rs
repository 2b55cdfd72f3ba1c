//! Listing namespaces and tables.

use super::DirectoryNamespace;
use super::catalog::{Catalog, NAMESPACE, TABLE};
use super::id::{DELIMITER, Id, escape, unescape};
use super::json::{Fields, object};
use super::lookup::no_namespace;
use super::path::{confine, listed_name};
use super::storage::{Contents, PARALLEL, ask_each, is_deregistered, is_written};
use crate::Result;
use crate::io::{Io, Task};
use serde_json::Value;
use std::borrow::Cow;
use std::rc::Rc;

struct Entry<'a> {
    name: Cow<'a, str>,
    location: Cow<'a, str>,
    /// Found as a folder, so a marker in it may hide it.
    may_be_hidden: bool,
}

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

    /// The rows in the window, and one more if there is one.
    fn rows<'c>(self, catalog: &'c Catalog, prefix: &'c str, kind: &'c str) -> Vec<Entry<'c>> {
        let mut entries: Vec<Entry> = Vec::new();
        for row in catalog.children(prefix, &escape(self.after.unwrap_or_default()), kind) {
            let name = unescape(&row.key[prefix.len()..]);
            if entries.last().map(|last| &*last.name).or(self.after) != Some(&name) {
                entries.push(Entry { name, location: row.folder().into(), may_be_hidden: false });
            }
            if entries.len() > self.limit {
                break;
            }
        }
        entries
    }

    fn response(self, field: &str, entries: Vec<Entry>) -> Value {
        let has_more = entries.len() > self.limit;
        let names: Vec<Value> =
            entries.into_iter().take(self.limit).map(|entry| entry.name.into_owned().into()).collect();
        let token = names.last().filter(|_| has_more).cloned();
        object([(field, Value::Array(names)), ("page_token", token.into())])
    }
}

/// Adds the root's `*.lance` entries that no row stands for, keeping the order of names.
fn with_listed<'a>(
    rows: Vec<Entry<'a>>,
    root: &Contents,
    after: Option<&str>,
    taken: &[String],
) -> Vec<Entry<'a>> {
    let mut names = Vec::new();
    // LanceDB lists a loose file named like a table too, though it cannot open it.
    for folder in root.table_folders().chain(root.loose_files()) {
        if taken.binary_search_by(|location| location.as_str().cmp(folder)).is_err() {
            names.extend(listed_name(folder).filter(|name| Some(*name) > after).map(str::to_owned));
        }
    }
    names.sort();
    names.dedup();
    let (mut rows, mut merged) = (rows.into_iter().peekable(), Vec::new());
    for name in names {
        merged.extend(std::iter::from_fn(|| rows.next_if(|row| *row.name <= *name)));
        if merged.last().is_none_or(|last: &Entry| last.name != name) {
            merged.push(Entry {
                location: format!("{name}.lance").into(),
                name: name.into(),
                may_be_hidden: true,
            });
        }
    }
    merged.extend(rows);
    merged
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
        Ok(window.response("namespaces", window.rows(&catalog, &id.prefix(), NAMESPACE)))
    }

    pub(super) async fn list_tables(&self, io: &Io, request: Fields<'_>) -> Result<Value> {
        let (id, window) = (request.namespace()?, Window::of(request)?);
        let only_written = !request.flag("include_declared", true)?;
        let catalog = if self.has_rows_in(&id) { self.catalog_for(io, &id).await? } else { Rc::default() };
        Ok(window.response("tables", self.tables(io, &catalog, &id.prefix(), window, only_written).await?))
    }

    /// The tables directly under `prefix` that are in the window, and at least one more if there is one.
    fn tables<'a>(
        &'a self,
        io: &'a Io,
        catalog: &'a Catalog,
        prefix: &'a str,
        window: Window<'a>,
        only_written: bool,
    ) -> Task<'a, Result<Vec<Entry<'a>>>> {
        Box::pin(async move {
            let by_folder = prefix.is_empty() && self.settings.listing;
            if !by_folder && !only_written {
                return Ok(window.rows(catalog, prefix, TABLE));
            }
            let mut candidates = Window { limit: usize::MAX, ..window }.rows(catalog, prefix, TABLE);
            if by_folder {
                let mut taken: Vec<_> =
                    catalog.children("", "", TABLE).map(|row| row.folder().to_owned()).collect();
                taken.sort();
                candidates =
                    with_listed(candidates, &Contents::of(io, &self.store, "").await?, window.after, &taken);
            }
            let (mut candidates, mut shown) = (candidates.into_iter(), Vec::new());
            while shown.len() <= window.limit && candidates.len() > 0 {
                let wanted = PARALLEL.min((window.limit - shown.len()).saturating_add(1));
                let next: Vec<_> = candidates.by_ref().take(wanted).collect();
                let answers =
                    ask_each(next.len(), &|index| Box::pin(self.is_shown(io, &next[index], only_written)))
                        .await?;
                shown.extend(
                    next.into_iter().zip(answers).filter_map(|(entry, is_shown)| is_shown.then_some(entry)),
                );
            }
            Ok(shown)
        })
    }

    async fn is_shown(&self, io: &Io, entry: &Entry<'_>, only_written: bool) -> Result<bool> {
        let Ok(folder) = confine(&entry.location) else { return Ok(!only_written) };
        if entry.may_be_hidden && is_deregistered(io, &self.store, &folder).await? {
            return Ok(false);
        }
        Ok(!only_written || is_written(io, &self.store, &folder).await?)
    }

    pub(super) async fn list_all(&self, io: &Io, request: Fields<'_>) -> Result<Value> {
        let top = request.namespace()?;
        let catalog = self.catalog_for(io, &top).await?;
        if !top.is_root() && !catalog.get(&top.key()).is_some_and(|row| row.is_namespace()) {
            return Err(no_namespace(&top));
        }
        // Sorted as lists of names, which NUL between the names brings about.
        let mut found: Vec<(String, Value)> = Vec::new();
        let mut add = |id: Id, location: Option<&str>| {
            let value = location
                .map_or_else(|| id.to_json(), |at| object([("id", id.to_json()), ("location", at.into())]));
            found.push((id.key().replace(DELIMITER, "\0"), value));
        };
        for row in catalog.under(&top.prefix()) {
            if row.is_namespace() || row.is_table() && row.key.contains(DELIMITER) {
                add(row.id(), row.is_table().then(|| row.folder()));
            }
        }
        if top.is_root() {
            let rows = if self.has_rows_in(&top) { catalog.clone() } else { Rc::default() };
            for entry in self.tables(io, &rows, "", Window::ALL, false).await? {
                add(top.child(&entry.name), Some(&entry.location));
            }
        }
        let order = super::catalog::sorted(found.iter().map(|(key, _)| key.as_str()));
        let (tables, namespaces): (Vec<_>, Vec<_>) =
            order.into_iter().map(|index| found[index as usize].1.take()).partition(Value::is_object);
        Ok(object([("namespaces", Value::Array(namespaces)), ("tables", Value::Array(tables))]))
    }
}
