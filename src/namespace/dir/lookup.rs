//! Finding one namespace or table.

use super::DirectoryNamespace;
use super::catalog::{Catalog, Row};
use super::id::{DELIMITER, Id};
use super::json::{Fields, object};
use super::path;
use super::storage::{Contents, is_written};
use crate::io::{Io, Task};
use crate::lance_format::read_manifest;
use crate::namespace::Action;
use crate::{Code, Error, Result, error};
use serde_json::Value;
use std::rc::Rc;

pub struct Table {
    pub id: Id,
    pub folder: String,
    url: String,
    properties: Value,
}

pub fn no_namespace(id: &Id) -> Error {
    error!(NamespaceNotFound, "there is no namespace {id}")
}

pub fn no_table(id: &Id) -> Error {
    error!(TableNotFound, "there is no table {id}")
}

/// A table row's folder. One that is out of bounds is the catalog's fault, not the caller's.
pub fn folder_of(row: Row) -> Result<String> {
    path::confine(row.folder())
        .map_err(|cause| Error::new(Code::InvalidTableState, format!("table {}: {cause}", row.id())))
}

impl DirectoryNamespace {
    /// The folder that is the table `id` by being there, if directory listing applies to it.
    pub(super) fn listed_folder(&self, id: &Id) -> Option<String> {
        path::listed_folder(id.name()).filter(|_| self.settings.listing && id.depth() == 1)
    }

    /// The catalog, for a question about `namespace` or what lies directly in it.
    pub(super) async fn catalog_for(&self, io: &Io, namespace: &Id) -> Result<Rc<Catalog>> {
        let catalog = self.catalog(io).await?;
        if !namespace.is_root() && catalog.version.is_none() {
            self.require_manifest("a child namespace")?;
            return Err(no_namespace(namespace));
        }
        Ok(catalog)
    }

    /// Whether reads look for the tables of `namespace` among the rows.
    pub(super) fn has_rows_in(&self, namespace: &Id) -> bool {
        !namespace.is_root() || !self.settings.listing || self.settings.migration
    }

    pub(super) async fn describe_namespace(
        &self,
        io: &Io,
        request: Fields<'_>,
        action: Action,
    ) -> Result<Value> {
        let id = request.namespace()?;
        let catalog = self.catalog_for(io, &id).await?;
        let properties = match id.is_root() {
            true => Default::default(),
            false => catalog
                .get(&id.key())
                .filter(|row| row.is_namespace())
                .ok_or_else(|| no_namespace(&id))?
                .properties()?,
        };
        Ok(object([("properties", (action == Action::DescribeNamespace).then_some(properties).into())]))
    }

    pub(super) fn find_table<'a>(&'a self, io: &'a Io, request: Fields<'a>) -> Task<'a, Result<Table>> {
        Box::pin(async move {
            let id = request.table()?;
            for reference in ["branch", "tag"] {
                if !matches!(
                    (reference, request.text(reference)?),
                    (_, None | Some("")) | ("branch", Some("main"))
                ) {
                    return Err(error!(
                        Unsupported,
                        "lakepath serves a table's main branch, and takes no {reference}"
                    ));
                }
            }
            let mut listed = self.listed_folder(&id);
            if self.has_rows_in(&id.parent()) {
                let catalog = self.catalog_for(io, &id.parent()).await?;
                if let Some(row) = catalog.get(&id.key()).filter(|row| row.is_table()) {
                    let (folder, properties) = (folder_of(row)?, row.properties()?);
                    let properties = (!properties.is_empty()).then_some(properties).into();
                    return Ok(Table { url: self.url_of(&folder), id, folder, properties });
                }
                // A folder that a root row points at goes by that row's name, as in a listing.
                listed.take_if(|folder| {
                    catalog.located(&|location| location == folder).any(|row| !row.key.contains(DELIMITER))
                });
            }
            match listed {
                Some(folder) if Contents::of(io, &self.store, &folder).await?.is_listed() => {
                    Ok(Table { url: self.listed_url_of(&folder), id, folder, properties: Value::Null })
                }
                _ => Err(no_table(&id)),
            }
        })
    }

    pub(super) async fn describe_table(&self, io: &Io, request: Fields<'_>, action: Action) -> Result<Value> {
        let table = self.find_table(io, request).await?;
        if action == Action::TableExists {
            return Ok(object([]));
        }
        let detailed = request.flag("load_detailed_metadata", false)?;
        let mut is_only_declared = None;
        if detailed || request.flag("check_declared", false)? {
            is_only_declared = Some(!is_written(io, &self.store, &table.folder).await?);
        }
        let mut manifest = None;
        if detailed && is_only_declared == Some(false) {
            let file = self.find_version(io, &table, request.version()?).await?;
            manifest = read_manifest(io, &self.store.folder(&table.folder), &file.object.key).await?;
        }
        Ok(object([
            ("table", table.id.name().into()),
            ("namespace", table.id.parent().to_json()),
            ("location", table.url.as_str().into()),
            ("table_uri", table.url.into()),
            ("properties", table.properties),
            ("managed_versioning", self.settings.managed_versioning.then_some(true).into()),
            ("is_only_declared", is_only_declared.into()),
            ("version", manifest.as_ref().map(|manifest| manifest.version).into()),
            ("schema", manifest.map(|manifest| manifest.schema.to_json()).into()),
        ]))
    }
}
