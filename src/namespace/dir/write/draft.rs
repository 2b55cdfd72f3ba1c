//! The next version of a catalog while it is being planned.

use crate::io::Properties;
use crate::namespace::dir::catalog::{Catalog, Columns, Row};
use crate::namespace::dir::json::Object;
use serde_json::Value;
use std::collections::BTreeMap;
use std::ops::Bound;
use std::rc::Rc;

/// A row without its key.
pub struct Entry {
    kind: String,
    location: Option<String>,
    metadata: Option<String>,
}

impl Entry {
    pub fn new(kind: &str, location: Option<&str>, properties: &Object) -> Self {
        let metadata = (!properties.is_empty()).then(|| Value::Object(properties.clone()).to_string());
        Self { kind: kind.to_owned(), location: location.map(str::to_owned), metadata }
    }

    pub fn copy_of(row: Row) -> Self {
        Self {
            kind: row.kind.to_owned(),
            location: row.location.map(str::to_owned),
            metadata: row.metadata.map(str::to_owned),
        }
    }

    fn row<'a>(&'a self, key: &'a str) -> Row<'a> {
        Row { key, kind: &self.kind, location: self.location.as_deref(), metadata: self.metadata.as_deref() }
    }
}

pub struct Draft {
    pub base: Rc<Catalog>,
    pub metadata: Properties,
    /// By key; `None` removes the row.
    changes: BTreeMap<String, Option<Entry>>,
}

impl Draft {
    pub fn new(base: Rc<Catalog>) -> Self {
        Self { metadata: base.metadata(), changes: BTreeMap::new(), base }
    }

    pub fn is_changed(&self) -> bool {
        !self.changes.is_empty() || self.metadata != self.base.metadata()
    }

    pub fn get<'a>(&'a self, key: &str) -> Option<Row<'a>> {
        match self.changes.get_key_value(key) {
            Some((key, entry)) => Some(entry.as_ref()?.row(key)),
            None => self.base.get(key),
        }
    }

    pub fn set(&mut self, key: String, entry: Option<Entry>) {
        self.changes.insert(key, entry);
    }

    /// The rows whose key starts with `prefix`, in no order.
    pub fn under<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = Row<'a>> {
        self.base.under(prefix).filter(|row| !self.changes.contains_key(row.key)).chain(self.added(prefix))
    }

    /// The rows whose location passes `test`, in no order.
    pub fn located<'a>(&'a self, test: &dyn Fn(&str) -> bool) -> impl Iterator<Item = Row<'a>> {
        let kept = self.base.located(test).filter(|row| !self.changes.contains_key(row.key));
        kept.chain(self.added("").filter(move |row| row.location.is_some_and(test)))
    }

    fn added<'a>(&'a self, prefix: &'a str) -> impl Iterator<Item = Row<'a>> {
        let changes = self.changes.range::<str, _>((Bound::Included(prefix), Bound::Unbounded));
        changes
            .take_while(move |(key, _)| key.starts_with(prefix))
            .filter_map(|(key, entry)| Some(entry.as_ref()?.row(key)))
    }

    /// All rows, in key order.
    pub fn columns(&self) -> Columns {
        let (mut columns, mut copied) = (Columns::default(), 0);
        for (key, entry) in &self.changes {
            let position = self.base.position(key);
            self.base.copy_to(copied..position, &mut columns);
            copied = position;
            while self.base.at(copied).is_some_and(|row| row.key == key) {
                copied += 1;
            }
            if let Some(entry) = entry {
                entry.row(key).push_to(&mut columns);
            }
        }
        self.base.copy_to(copied..usize::MAX, &mut columns);
        columns
    }
}
