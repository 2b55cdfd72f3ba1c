//! Dropping and deregistering tables.

use super::plan::{Plan, Step};
use crate::base::io::each;
use crate::lance::namespace::dir::drops::Removal;
use crate::lance::namespace::dir::lookup::no_table;
use crate::lance::namespace::dir::path::{self, overlaps};
use crate::lance::namespace::dir::storage::Folder;
use crate::lance::namespace::id::Id;
use crate::lance::namespace::reply::{Done, Reply, TableLocation};
use crate::lance::namespace::request::{DropTable, ExpectedTable};
use crate::{Code, Result, error};
use std::collections::BTreeMap;
use uuid::Uuid;

/// The table that a change is about to take away.
struct TableToRemove {
    id: Id,
    location: String,
    has_row: bool,
    /// Whether its folder alone would make it a root table of this name.
    is_listed: bool,
}

impl Plan<'_> {
    pub(super) async fn deregister_table(&mut self, id: &Id) -> Result<Reply> {
        let target = match self.target(id, false)? {
            Some(target) if target.has_row || self.find(&target).await? == Folder::Table => target,
            _ => return Err(no_table(id)),
        };
        // Without the marker, a root table's folder would go on being listed.
        if target.is_listed {
            self.afterwards(Step::Hide, &target.location);
        }
        if id.depth() > 1
            && let Ok(folder) = path::confine(&target.location)
        {
            self.after_commit.deregistered.insert(folder, id.clone());
        }
        Ok(self.remove_row(target))
    }

    pub(super) async fn drop_table(&mut self, request: &DropTable, uuid: Uuid) -> Result<Reply> {
        let id = &request.id;
        let force = request.force == Some(true);
        if let Some(target) = self.target(id, false)? {
            let is_there = target.has_row
                || match self.find(&target).await? {
                    Folder::Empty => false,
                    // Without the catalog, a drop is the only way to free a deregistered name.
                    Folder::Deregistered => !self.namespace.settings.manifest,
                    Folder::Table | Folder::Dropped => true,
                };
            if is_there {
                return self.drop_target(target, force, request.expected.as_ref(), uuid).await;
            }
        }
        let location =
            self.resume_drops(|dropped| dropped == id, force).await?.ok_or_else(|| no_table(id))?;
        Ok(TableLocation { id: id.clone(), location: self.namespace.url_of(&location) }.into())
    }

    pub(super) async fn drop_folder(&mut self, id: &Id, force: bool, uuid: Uuid) -> Result<Reply> {
        match self.target(id, true)? {
            Some(target) if self.find(&target).await? != Folder::Empty => {
                self.drop_target(target, force, None, uuid).await
            }
            _ => Err(no_table(id)),
        }
    }

    /// Gives the first refusal, while the other drops stand.
    pub(super) async fn drop_tables(
        &mut self,
        namespace: &Id,
        names: &[String],
        by_folder: bool,
    ) -> Result<Reply> {
        self.resume_drops(|dropped| dropped.parent() == *namespace, false).await?;
        let mut pending: Vec<_> = names.iter().map(|name| namespace.child(name)).collect();
        // A clone's source can go only once the clone is going, hence the rounds.
        loop {
            let before = pending.len();
            let mut first_error = None;
            for id in std::mem::take(&mut pending) {
                let request = DropTable { id, ..Default::default() };
                let uuid = self.io.uuid();
                let dropped = match by_folder {
                    true => self.drop_folder(&request.id, false, uuid).await,
                    false => self.drop_table(&request, uuid).await,
                };
                if let Some(error) = dropped.err().filter(|error| error.code() != Code::TableNotFound) {
                    first_error.get_or_insert(error);
                    pending.push(request.id);
                }
            }
            if pending.is_empty() || pending.len() == before {
                return first_error.map_or(Ok(Done {}.into()), Err);
            }
        }
    }

    /// Drops every table below a namespace, or none.
    pub(super) async fn drop_tables_below(&mut self, namespace: &Id) -> Result<()> {
        let ids: Vec<_> =
            self.draft.under(&namespace.prefix()).filter(|row| row.is_table()).map(|row| row.id()).collect();
        let mut tables = BTreeMap::new();
        for id in ids {
            let target = self.target(&id, false)?.ok_or_else(|| no_table(&id))?;
            tables.insert(self.own_folder(&target).await?, target);
        }
        if !tables.is_empty() {
            let io = self.io;
            let directory = self.namespace;
            let survey = self.survey().await?;
            let check = async |(folder, target): (&String, &TableToRemove)| {
                directory.check_contents(io, &target.id, folder).await?;
                directory.clones_of(io, survey, folder).await
            };
            for (target, clones) in tables.values().zip(each(&tables, check).await?) {
                if let Some(clone) =
                    clones.iter().find(|clone| !tables.contains_key(*clone) && !self.is_removed(clone))
                {
                    return Err(directory.has_clone(&target.id, clone));
                }
            }
        }
        self.resume_drops(|dropped| dropped.key().starts_with(&namespace.prefix()), false).await?;
        for (folder, target) in tables {
            self.remove_afterwards(Removal::new(target.id.clone(), folder, false, false, self.io.uuid()));
            self.remove_row(target);
        }
        Ok(())
    }

    /// With `by_folder`, a row counts only if it points at the root folder of this name.
    fn target(&self, id: &Id, by_folder: bool) -> Result<Option<TableToRemove>> {
        if id.table()?.depth() > 1 {
            self.namespace.require_manifest("a child namespace")?;
        }
        let listed =
            if by_folder { path::listed_folder(id.name()) } else { self.namespace.listed_folder(id) };
        let row = self.draft.get(&id.key()).filter(|row| row.is_table());
        let row = row.filter(|row| !by_folder || path::confine(row.folder()).ok() == listed);
        Ok(row.map(|row| row.folder()).or(listed.as_deref()).map(|location| TableToRemove {
            id: id.clone(),
            location: location.to_owned(),
            has_row: row.is_some(),
            is_listed: listed.as_deref() == Some(location),
        }))
    }

    /// What a root table's folder holds, if it is there under exactly that name.
    async fn find(&mut self, TableToRemove { location, .. }: &TableToRemove) -> Result<Folder> {
        if self.is_leaving(location) || !self.has_folder(location).await? {
            return Ok(Folder::Empty);
        }
        let found = Folder::of(self.io, &self.namespace.store, location).await?;
        Ok(if found == Folder::Empty { Folder::Table } else { found })
    }

    /// The table's folder, unless deleting that could take another's files.
    async fn own_folder(&mut self, target: &TableToRemove) -> Result<String> {
        let id = &target.id;
        Ok(match path::confine(&target.location) {
            Ok(folder) if !self.is_shared(&folder, target.has_row.then(|| id.key())).await? => folder,
            _ if target.has_row => {
                return Err(error!(
                    InvalidInput,
                    "table {id} was not dropped, since its location is out of bounds or overlaps another table's: deregister it instead"
                ));
            }
            _ => {
                return Err(error!(
                    InvalidTableState,
                    "the folder of table {id} belongs to another table in the catalog, so it was kept"
                ));
            }
        })
    }

    async fn drop_target(
        &mut self,
        target: TableToRemove,
        force: bool,
        expected: Option<&ExpectedTable>,
        uuid: Uuid,
    ) -> Result<Reply> {
        let id = &target.id;
        let folder = self.own_folder(&target).await?;
        let io = self.io;
        let namespace = self.namespace;
        let witness = namespace.check_contents(io, id, &folder).await?;
        // After the witness is taken, which tells of a table that takes the folder from here on.
        if let Some(expected) = expected {
            self.require_expected(id, &target.location, expected).await?;
        }
        if !force {
            let clones = namespace.clones_of(io, self.survey().await?, &folder).await?;
            if let Some(clone) = clones.iter().find(|clone| !self.is_removed(clone)) {
                return Err(namespace.has_clone(id, clone));
            }
        }
        self.remove_afterwards(Removal {
            witness,
            ..Removal::new(id.clone(), folder, target.is_listed, force, uuid)
        });
        Ok(self.remove_row(target))
    }

    /// Whether deleting `folder` could take files of another table than the one with the key `own`.
    async fn is_shared(&mut self, folder: &str, own: Option<String>) -> Result<bool> {
        let mut namesakes = Vec::new();
        for (_, location) in self.draft.tables_near(folder).filter(|(key, _)| own.as_deref() != Some(key)) {
            if overlaps(location, folder) {
                return Ok(true);
            }
            namesakes.extend(path::confine(location));
        }
        if !namesakes.is_empty() {
            namesakes.push(folder.to_owned());
        }
        for namesake in namesakes {
            if self.has_alias(&namesake).await? {
                return Ok(true);
            }
        }
        Ok(own.is_some() && self.is_alias(folder).await?)
    }

    /// Takes up the unfinished drops of the tables that `wanted` picks, and gives the folder of one.
    pub(super) async fn resume_drops(
        &mut self,
        wanted: impl Fn(&Id) -> bool,
        force: bool,
    ) -> Result<Option<String>> {
        let mut resumed = None;
        let drops: Vec<_> =
            self.unfinished_drops().await?.iter().filter(|drop| wanted(&drop.id)).cloned().collect();
        for removal in drops {
            if !self.is_removed(&removal.folder) && !self.is_shared(&removal.folder, None).await? {
                if !force && !removal.force {
                    self.survey().await?;
                }
                resumed = Some(removal.folder.clone());
                self.remove_afterwards(Removal { force: force || removal.force, ..removal });
            }
        }
        Ok(resumed)
    }

    fn remove_row(&mut self, TableToRemove { id, location, has_row, .. }: TableToRemove) -> Reply {
        if !has_row {
            return TableLocation { id, location: self.namespace.listed_url_of(&location) }.into();
        }
        self.draft.set(id.key(), None);
        TableLocation { id, location: self.namespace.url_of(&location) }.into()
    }
}
