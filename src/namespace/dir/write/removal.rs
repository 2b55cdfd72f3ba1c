//! Dropping and deregistering tables.

use super::plan::{Change, Plan, Step};
use crate::namespace::Action;
use crate::namespace::dir::id::Id;
use crate::namespace::dir::json::object;
use crate::namespace::dir::lookup::no_table;
use crate::namespace::dir::path::{self, overlaps};
use crate::namespace::dir::storage::{self, DEREGISTERED};
use crate::{Result, error};
use serde_json::Value;

impl Plan<'_> {
    pub async fn remove_table(&mut self, change: &Change<'_>) -> Result<Value> {
        let (id, namespace) = (change.request.table()?, self.namespace);
        if id.depth() > 1 {
            namespace.require_manifest("a child namespace")?;
        }
        let key = id.key();
        let listed =
            if change.by_folder { path::listed_folder(id.name()) } else { namespace.listed_folder(&id) };
        let row = self.draft.get(&key).filter(|row| row.is_table());
        let row = row.filter(|row| !change.by_folder || path::confine(row.folder()).ok() == listed);
        let location = row.map(|row| row.folder().to_owned());
        if location.is_none() || change.by_folder {
            let folder =
                listed.as_ref().filter(|folder| !self.is_leaving(folder)).ok_or_else(|| no_table(&id))?;
            let contents = self.contents(folder).await?;
            // Without the catalog, a drop is the only way to free a deregistered name.
            let is_by_folder =
                change.by_folder || !namespace.settings.manifest && change.action == Action::DropTable;
            let exists = !contents.is_empty() || storage::exists(self.io, &namespace.store, folder).await?;
            if !exists || !is_by_folder && contents.has(DEREGISTERED) {
                return Err(no_table(&id));
            }
        }
        let has_row = location.is_some();
        let location = location.or(listed.clone()).unwrap_or_default();
        // Files are left alone unless the folder is in bounds and no other row leads into it.
        let own =
            path::confine(&location).ok().filter(|folder| !self.is_shared(folder, has_row.then_some(&key)));
        let mut files_kept = None;
        match (change.action, own) {
            (Action::DropTable, Some(folder)) => {
                if !change.request.flag("force", false)? {
                    self.require_no_clones(&id, &folder).await?;
                }
                self.afterwards(Step::Remove, &folder);
            }
            (Action::DropTable, None) if has_row => files_kept = Some(true),
            (Action::DropTable, None) => {
                return Err(error!(
                    InvalidTableState,
                    "the folder of table {id} also belongs to another table in the catalog, so it was kept"
                ));
            }
            // Without the marker, a root table's folder would go on being listed.
            _ if listed.as_ref() == Some(&location) => self.afterwards(Step::Hide, &location),
            _ => {}
        }
        if has_row {
            self.draft.set(key, None);
        }
        let url = if has_row { namespace.url_of(&location) } else { namespace.listed_url_of(&location) };
        Ok(object([("id", id.to_json()), ("location", url.into()), ("files_kept", files_kept.into())]))
    }

    fn is_shared(&self, folder: &str, own_key: Option<&String>) -> bool {
        let is_near = |location: &str| overlaps(self.namespace.relative(location), folder);
        self.draft.located(&is_near).any(|row| own_key.is_none_or(|key| key != row.key))
    }

    async fn require_no_clones(&self, id: &Id, folder: &str) -> Result<()> {
        let mut clones = self.namespace.clones_of(self.io, folder).await?;
        clones.retain(|clone| {
            !self.effects.iter().any(|effect| effect.step == Step::Remove && effect.folder == *clone)
        });
        if clones.is_empty() {
            return Ok(());
        }
        let clones = clones.join(", ");
        Err(error!(
            InvalidTableState,
            "table {id} holds the files of its shallow clone at {clones}: drop the clone first, or force the drop and break it"
        ))
    }
}
