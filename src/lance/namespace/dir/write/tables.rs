//! Declaring, registering and renaming tables.

use super::draft::RowValues;
use super::plan::{Plan, Step, settable};
use crate::lance::namespace::dir::catalog::TABLE;
use crate::lance::namespace::dir::lookup::no_table;
use crate::lance::namespace::dir::path::{self, MAX_SEGMENT_BYTES, TABLE_SUFFIX};
use crate::lance::namespace::dir::storage::{Folder, Marker, mark};
use crate::lance::namespace::id::Id;
use crate::lance::namespace::reply::{Done, Reply, TableDescription, unless_empty};
use crate::lance::namespace::request::{DeclareTable, RegisterTable, RenameTable, required};
use crate::lance::side_files::marker::RESERVED;
use crate::{Error, Result, error};
use uuid::Uuid;

fn taken(id: &Id) -> Error {
    error!(TableAlreadyExists, "table {id} already exists")
}

/// LanceDB's folder for a table that is not found by listing. Only the row matters, so it may be cut.
fn random_folder(id: &Id, uuid: Uuid) -> String {
    let mut folder = format!("{:08x}_{}", uuid.as_u128() as u32, id.key());
    folder.truncate(folder.floor_char_boundary(MAX_SEGMENT_BYTES));
    // An ancestor that LanceDB named may hold anything, and this must not pass for a root table.
    folder = folder.replace(|character: char| character.is_control() || matches!(character, '/' | '\\'), "_");
    folder.strip_suffix(TABLE_SUFFIX).map_or(folder.clone(), |stem| format!("{stem}_lance"))
}

impl Plan<'_> {
    fn require_vacant(&self, id: &Id) -> Result<()> {
        id.check_new()?;
        self.require_namespace(&id.parent())?;
        match self.draft.get(&id.key()) {
            Some(row) if row.is_table() => Err(taken(id)),
            Some(_) => Err(error!(TableAlreadyExists, "{id} is taken by a namespace")),
            None => Ok(()),
        }
    }

    pub(super) async fn declare_table(&mut self, request: &DeclareTable, uuid: Uuid) -> Result<Reply> {
        let id = request.id.table()?.clone();
        let properties = settable(&request.properties)?;
        let namespace = self.namespace;
        self.require_vacant(&id)?;
        if !properties.is_empty() {
            namespace.require_manifest("a table with properties")?;
        } else if !namespace.settings.listing {
            namespace.require_manifest("a table that is not found by listing")?;
        }
        let is_listed = id.depth() == 1 && namespace.settings.listing;
        let mut parent = Default::default();
        let (folder, is_unique) = match &self.layout {
            layout if is_listed || layout.is_some() && id.depth() == 1 => {
                ([id.name(), TABLE_SUFFIX].concat(), false)
            }
            Some(layout) => {
                parent = self.place_namespace(layout, &id.parent())?;
                let folder = layout.table_folder(&parent.location, id.name(), uuid)?;
                let is_unique = folder.contains(&uuid.to_string());
                (folder, is_unique)
            }
            None => (random_folder(&id, uuid), true),
        };
        path::check_new(namespace.root.key(), &folder)?;
        let url = if namespace.settings.manifest {
            namespace.url_of(&folder)
        } else {
            namespace.listed_url_of(&folder)
        };
        if request.location.as_ref().is_some_and(|asked| namespace.key_of(asked).as_ref() != Some(&folder)) {
            return Err(error!(
                InvalidInput,
                "table {id} cannot choose its location: declare it without one, or register it"
            ));
        }
        let could_collide = !is_unique || self.layout.is_some();
        if could_collide && self.holder_of(&folder).is_some()
            || !is_unique && !is_listed && self.covers_namespace(&folder)
        {
            return Err(error!(
                TableAlreadyExists,
                "the folder \"{folder}\" for table {id} overlaps one that is in use"
            ));
        }
        if !is_unique {
            self.claim(&id, &folder, is_listed).await?;
        }
        if is_unique || is_listed {
            self.reserved.insert(folder.clone());
        } else {
            self.afterwards(Step::Reserve, &folder);
        }
        self.store(parent);
        self.draft.set(id.key(), Some(RowValues::new(TABLE, Some(&folder), &properties)));
        let managed_versioning = namespace.settings.managed_versioning.then_some(true);
        let location = Some(url);
        let properties = unless_empty(properties);
        Ok(TableDescription { location, properties, managed_versioning, ..Default::default() }.into())
    }

    /// Makes sure that a folder which an earlier table may have had is empty. A listed table exists by its
    /// folder, so there the marker decides between racing writers; elsewhere the commit does.
    async fn claim(&mut self, id: &Id, folder: &str, is_listed: bool) -> Result<()> {
        if self.is_leaving(folder) {
            return Err(error!(
                TableAlreadyExists,
                "the folder \"{folder}\" for table {id} is only freed after this commit"
            ));
        }
        if self.held.contains(folder) {
            return Ok(());
        }
        let io = self.io;
        let namespace = self.namespace;
        let found = Folder::of(io, &namespace.store, folder).await?;
        let has_note = found == Folder::Dropped
            && !is_listed
            && self.unfinished_drops().await?.iter().any(|drop| drop.folder == folder);
        match found {
            Folder::Empty => {}
            Folder::Dropped if !has_note => namespace.clear_remains(io, folder).await?,
            Folder::Table if is_listed => return Err(taken(id)),
            found => {
                let advice = match found {
                    Folder::Dropped => "finish the drop of the table that had it",
                    _ => "register it, then use or drop it",
                };
                return Err(error!(
                    TableAlreadyExists,
                    "the folder \"{folder}\" for table {id} still holds files: {advice}"
                ));
            }
        }
        if is_listed {
            self.draft.base.check_writable()?;
            match mark(io, &namespace.store, folder, RESERVED).await? {
                Marker::Theirs => return Err(taken(id)),
                Marker::Ours => {}
                // The commit decides. If the marker is a rival's, that may withdraw it, so it is put again.
                Marker::Unknown => self.afterwards(Step::Reserve, folder),
            }
            self.held.insert(folder.to_owned());
        }
        Ok(())
    }

    pub(super) async fn register_table(&mut self, request: &RegisterTable) -> Result<Reply> {
        let id = request.id.table()?.clone();
        let properties = settable(&request.properties)?;
        self.namespace.require_manifest("registering a table")?;
        let location = required("location", &request.location)?;
        let folder = path::confine(location)?;
        path::check_new(self.namespace.root.key(), &folder)?;
        // LanceDB ignores the spec's overwrite mode: a taken id is always refused.
        self.require_vacant(&id)?;
        let is_own_folder = self.namespace.listed_folder(&id).as_ref() == Some(&folder);
        if !is_own_folder && self.is_listed(&id).await? {
            return Err(taken(&id));
        }
        let refuse =
            |why: &str| Err(error!(InvalidInput, "table {id} cannot be registered at \"{folder}\": {why}"));
        if let Some(holder) = self.holder_of(&folder) {
            return refuse(&format!("that overlaps table {holder}"));
        }
        if self.covers_namespace(&folder) {
            return refuse("a namespace keeps its tables there");
        }
        if self.removed.near(&folder).any(|(_, removed)| path::overlaps(removed, &folder)) {
            return refuse("this commit deletes it");
        }
        if let Some(drop) =
            self.unfinished_drops().await?.iter().find(|drop| path::overlaps(&drop.folder, &folder))
        {
            return refuse(&format!("the drop of table {} has yet to delete it; see {}", drop.id, drop.note));
        }
        if self.has_alias(&folder).await? {
            return refuse("the disk ignores case, and has that folder under another spelling");
        }
        let top = path::segments(&folder).next().unwrap_or_default();
        if let Some(name) = path::listed_name(top).filter(|_| !is_own_folder) {
            let owner = Id::ROOT.child(name);
            if top != folder {
                return refuse("LanceDB takes a top folder ending in .lance for one table");
            }
            if self.namespace.settings.migration && self.is_listed(&owner).await? {
                return refuse(&format!("that is table {owner}; deregister it first"));
            }
        }
        if let Some(why) = self.namespace.why_no_table(self.io, &folder).await? {
            return refuse(&why);
        }
        let was_deregistered = self.namespace.is_noted_deregistered(self.io, &folder).await?;
        if is_own_folder {
            let found = Folder::of(self.io, &self.namespace.store, &folder).await?;
            if found == Folder::Dropped {
                return refuse("it holds only what a drop left behind");
            }
            if self.is_leaving(&folder) || found == Folder::Deregistered {
                self.afterwards(Step::Reveal, &folder);
            }
        }
        self.after_commit.deregistered.remove(&folder);
        if was_deregistered {
            self.afterwards(Step::ForgetDeregistered, &folder);
        }
        self.draft.set(id.key(), Some(RowValues::new(TABLE, Some(&folder), &properties)));
        let location = Some(location.clone());
        let properties = unless_empty(properties);
        Ok(TableDescription { location, properties, ..Default::default() }.into())
    }

    pub(super) async fn rename_table(&mut self, request: &RenameTable) -> Result<Reply> {
        let from = request.id.table()?;
        let to = request.destination()?;
        self.namespace.require_manifest("renaming a table")?;
        if self.namespace.settings.listing && (from.depth() == 1 || to.depth() == 1) {
            return Err(error!(
                Unsupported,
                "a table cannot be renamed from or to the root while directory listing is on, since a root table's folder is its name"
            ));
        }
        let row = self.draft.get(&from.key()).filter(|row| row.is_table()).ok_or_else(|| no_table(from))?;
        if let Some(expected) = &request.expected {
            self.require_expected(from, row.folder(), expected).await?;
        }
        let entry = RowValues::copy_of(row);
        self.require_vacant(&to)?;
        self.draft.set(from.key(), None);
        self.draft.set(to.key(), Some(entry));
        Ok(Done {}.into())
    }
}
