//! Giving rows to root tables that have only a folder.

use super::draft::Entry;
use super::plan::Plan;
use crate::Result;
use crate::io::Task;
use crate::namespace::dir::catalog::TABLE;
use crate::namespace::dir::id::Id;
use crate::namespace::dir::json::{Object, object};
use crate::namespace::dir::path::{TABLE_SUFFIX, confine, listed_name, segments};
use crate::namespace::dir::storage::{ask_each, is_deregistered, is_written};
use serde_json::Value;

/// In the catalog's table metadata once it has been migrated automatically. Doing that once, not on each
/// connection, keeps a root that is being dropped from getting its row back, and cold writes cheap.
const MIGRATED: &str = "lakepath.migrated";

impl Plan<'_> {
    pub async fn migrate_once(&mut self) -> Result<()> {
        if self.namespace.settings.migration && !self.draft.metadata.contains_key(MIGRATED) {
            self.migrate().await?;
            self.draft.metadata.insert(MIGRATED.to_owned(), "true".to_owned());
        }
        Ok(())
    }

    pub fn migrate(&mut self) -> Task<'_, Result<Value>> {
        Box::pin(async move {
            self.namespace.require_manifest("migration")?;
            let (io, store) = (self.io, &self.namespace.store);
            let root = self.contents("").await?;
            let rows = self.draft.located(&|location| location.contains(TABLE_SUFFIX));
            let tops = rows.filter_map(|row| segments(self.namespace.relative(row.folder())).next());
            let mut claimed: Vec<_> = tops.map(str::to_owned).collect();
            claimed.sort_unstable();

            let mut candidates = Vec::new();
            for folder in
                root.table_folders().filter(|folder| confine(folder).is_ok() && !self.is_leaving(folder))
            {
                let id = Id::ROOT.child(listed_name(folder).unwrap_or_default());
                if claimed.binary_search(&folder.to_owned()).is_err() && self.draft.get(&id.key()).is_none() {
                    candidates.push((id, folder));
                }
            }
            let is_table = async |folder| {
                Ok(!is_deregistered(io, store, folder).await? && is_written(io, store, folder).await?)
            };
            let answers =
                ask_each(candidates.len(), &|index| Box::pin(is_table(candidates[index].1))).await?;

            let mut migrated = Vec::new();
            for ((id, folder), _) in candidates.iter().zip(answers).filter(|(_, is_table)| *is_table) {
                self.draft.set(id.key(), Some(Entry::new(TABLE, Some(folder), &Object::new())));
                migrated.push(id.to_json());
            }
            Ok(object([("migrated", Value::Array(migrated))]))
        })
    }
}
