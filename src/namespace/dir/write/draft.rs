//! The next version of a catalog while it is being planned.

use crate::Result;
use crate::io::{self, Properties};
use crate::lance_format::{FileFormat, Manifest, Naming, Stamp, VersionFile, write_strings};
use crate::namespace::dir::catalog::{self, Catalog, Columns, Row, Version};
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

/// A version that is ready to be written: its data file, which an empty catalog lacks, and its version file.
pub struct Encoded {
    pub data_key: Option<String>,
    pub data: Vec<u8>,
    pub key: String,
    pub bytes: Vec<u8>,
    naming: Naming,
    manifest: Manifest,
    columns: Columns,
}

impl Encoded {
    /// The catalog as a reader will find it, given when the commit ended.
    pub fn into_catalog(self, now: i64) -> Catalog {
        let Self { key, bytes, naming, manifest, columns, .. } = self;
        // File times are finer than the driver's clock, hence the extra millisecond.
        let object = io::Object { key, size: bytes.len() as u64, tag: None, modified: Some(now + 1) };
        let file = VersionFile { version: manifest.version, naming, object };
        Catalog::written(Version { file, manifest }, columns)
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

    /// The files of the next version, which is plain format 2.0 whatever the last one was.
    pub fn encode(&self, stamp: Stamp) -> Result<Encoded> {
        self.base.check_writable()?;
        let (columns, mut schema) = (self.columns(), catalog::schema());
        let previous = self.base.version.as_ref();
        if let Some(previous) = previous {
            schema.metadata = previous.manifest.schema.metadata.clone();
        }
        let file = (!columns[0].is_empty()).then(|| write_strings(&schema, &columns.each_ref(), stamp.uuid));
        let (fragment, data) = file.transpose()?.unzip();
        let mut manifest = match previous {
            Some(previous) => {
                previous.manifest.overwrite(&schema, FileFormat::V2_0, fragment.as_ref(), stamp)?
            }
            None => Manifest::create(&schema, FileFormat::V2_0, false, fragment.as_ref(), stamp)?,
        };
        manifest.table_metadata = self.metadata.clone();
        catalog::flag_escapes(&columns, &mut manifest.table_metadata);
        let naming = previous.map_or(Naming::V2, |previous| previous.file.naming);
        Ok(Encoded {
            data_key: fragment.map(|fragment| fragment.key()),
            data: data.unwrap_or_default(),
            key: naming.key(manifest.version),
            bytes: manifest.encode(),
            naming,
            manifest,
            columns,
        })
    }

    /// All rows, in key order.
    fn columns(&self) -> Columns {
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
