//! Dropping and deregistering tables.

use super::plan::{Change, Plan, Step};
use crate::namespace::Action;
use crate::namespace::dir::id::Id;
use crate::namespace::dir::json::object;
use crate::namespace::dir::lookup::no_table;
use crate::namespace::dir::path::{self, overlaps};
use crate::namespace::dir::storage::{exists, is_deregistered};
use crate::{Result, error};
use serde_json::Value;

/// The table that a change is about to take away.
struct Target {
    id: Id,
    location: String,
    has_row: bool,
    /// Whether its folder alone would make it a root table of this name.
    is_listed: bool,
    /// Its folder, if that is in bounds and no other row leads into it. Only then may files go.
    own_folder: Option<String>,
}

impl Plan<'_> {
    pub async fn remove_table(&mut self, change: &Change<'_>) -> Result<Value> {
        let (io, namespace) = (self.io, self.namespace);
        let (target, is_drop) = (self.target(change)?, change.action == Action::DropTable);
        if !target.has_row || change.by_folder {
            // Without the catalog, a drop is the only way to free a deregistered name.
            let heeds_marker = !change.by_folder && (namespace.settings.manifest || !is_drop);
            if self.is_leaving(&target.location)
                || !exists(io, &namespace.store, &target.location).await?
                || heeds_marker && is_deregistered(io, &namespace.store, &target.location).await?
            {
                return Err(no_table(&target.id));
            }
        }
        if let Some(folder) = &target.own_folder
            && is_drop
            && !change.request.flag("force", false)?
        {
            self.require_gone(&target.id, namespace.clones_of(io, folder).await?)?;
        }
        self.remove(target, is_drop)
    }

    fn target(&self, change: &Change) -> Result<Target> {
        let (id, namespace) = (change.request.table()?, self.namespace);
        if id.depth() > 1 {
            namespace.require_manifest("a child namespace")?;
        }
        let listed =
            if change.by_folder { path::listed_folder(id.name()) } else { namespace.listed_folder(&id) };
        let row = self.draft.get(&id.key()).filter(|row| row.is_table());
        let row = row.filter(|row| !change.by_folder || path::confine(row.folder()).ok() == listed);
        let location = row.map(|row| row.folder()).or(listed.as_deref()).ok_or_else(|| no_table(&id))?;
        let is_shared = |folder: &String| {
            let is_near = |location: &str| overlaps(namespace.relative(location), folder);
            self.draft.located(&is_near).any(|other| row.is_none_or(|row| row.key != other.key))
        };
        Ok(Target {
            has_row: row.is_some(),
            is_listed: listed.as_deref() == Some(location),
            own_folder: path::confine(location).ok().filter(|folder| !is_shared(folder)),
            location: location.to_owned(),
            id,
        })
    }

    fn require_gone(&self, source: &Id, clones: Vec<String>) -> Result<()> {
        let is_dropped = |clone: &str| {
            self.effects.iter().any(|effect| effect.step == Step::Remove && effect.folder == clone)
        };
        match clones.iter().find(|clone| !is_dropped(clone)) {
            Some(clone) => Err(error!(
                InvalidTableState,
                "table {source} holds the files of its shallow clone at {clone}: drop the clone first, or force the drop and break it"
            )),
            None => Ok(()),
        }
    }

    fn remove(&mut self, target: Target, is_drop: bool) -> Result<Value> {
        let Target { id, location, has_row, is_listed, own_folder } = target;
        match &own_folder {
            Some(folder) if is_drop => self.afterwards(Step::Remove, folder),
            None if is_drop && has_row => {
                return Err(error!(
                    InvalidInput,
                    "table {id} was not dropped, since its location is out of bounds or overlaps another table's: deregister it instead"
                ));
            }
            None if is_drop => {
                return Err(error!(
                    InvalidTableState,
                    "the folder of table {id} belongs to another table in the catalog, so it was kept"
                ));
            }
            // Without the marker, a root table's folder would go on being listed.
            _ if !is_drop && is_listed => self.afterwards(Step::Hide, &location),
            _ => {}
        }
        if has_row {
            self.draft.set(id.key(), None);
        }
        let url =
            if has_row { self.namespace.url_of(&location) } else { self.namespace.listed_url_of(&location) };

        Ok(object([("id", id.to_json()), ("location", url.into())]))
    }
}
