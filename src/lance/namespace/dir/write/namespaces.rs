//! Creating, dropping and moving namespaces.

use super::draft::RowValues;
use super::plan::{Plan, Step, settable, timed_uuid};
use crate::base::order::sort_by;
use crate::lance::namespace::dir::catalog::NAMESPACE;
use crate::lance::namespace::dir::lookup::no_namespace;
use crate::lance::namespace::dir::path::{self, segments};
use crate::lance::namespace::dir::placement::{LOCATION, Placement, UUID, frozen_location};
use crate::lance::namespace::id::Id;
use crate::lance::namespace::json::Object;
use crate::lance::namespace::reply::{Moved, NamespaceDescription, Reply, unless_empty};
use crate::lance::namespace::request::{CreateNamespace, DropNamespace, MoveNamespace, choice};
use crate::{Error, Result, error};
use uuid::Uuid;

/// Where a layout puts a namespace, and the rows that must be stored to keep it there.
#[derive(Default)]
pub(super) struct NamespacePlace {
    pub location: String,
    rows: Vec<(String, RowValues)>,
}

fn taken(id: &Id, by_table: bool) -> Error {
    match by_table {
        true => error!(NamespaceAlreadyExists, "{id} is taken by a table"),
        false => error!(NamespaceAlreadyExists, "namespace {id} already exists"),
    }
}

impl Plan<'_> {
    async fn require_free(&self, id: &Id) -> Result<()> {
        id.check_new()?;
        match self.draft.get(&id.key()) {
            Some(row) => Err(taken(id, row.is_table())),
            None if self.namespace.settings.migration && self.is_listed(id).await? => Err(taken(id, true)),
            None => Ok(()),
        }
    }

    pub(super) async fn create_namespace(&mut self, request: &CreateNamespace, uuid: Uuid) -> Result<Reply> {
        let id = request.id.clone();
        let mut properties = settable(&request.properties)?;
        let mode = choice("mode", &request.mode, &["create", "exist_ok", "overwrite"])?;
        if id.is_root() {
            return Err(error!(NamespaceAlreadyExists, "the root namespace always exists"));
        }
        self.namespace.require_manifest("a child namespace")?;
        self.require_namespace(&id.parent())?;
        match (self.draft.get(&id.key()).filter(|row| row.is_namespace()), mode) {
            (Some(row), "exist_ok") => return Ok(with_properties(row.properties()?)),
            (Some(_), "overwrite") => {
                return Err(error!(
                    Unsupported,
                    "namespace {id} exists, and overwriting one is not supported"
                ));
            }
            _ => self.require_free(&id).await?,
        }
        if let Some(layout) = &self.layout {
            let parent = self.place_namespace(layout, &id.parent())?;
            self.freeze(layout, &id, uuid, &parent.location, &mut properties)?;
            self.store(parent);
        }
        self.draft.set(id.key(), Some(RowValues::new(NAMESPACE, None, &properties)));
        Ok(with_properties(properties))
    }

    /// A namespace made without the layout, as LanceDB makes them, is placed when first needed.
    pub(super) fn place_namespace(&self, layout: &Placement, id: &Id) -> Result<NamespacePlace> {
        let mut placed = NamespacePlace::default();
        for level in (1..=id.depth()).map(|depth| id.ancestor(depth)) {
            let mut properties =
                self.draft.get(&level.key()).ok_or_else(|| no_namespace(&level))?.properties()?;
            if let Some(location) = frozen_location(&properties) {
                placed.location = location.to_owned();
            } else {
                placed.location =
                    self.freeze(layout, &level, timed_uuid(self.io), &placed.location, &mut properties)?;
                placed.rows.push((level.key(), RowValues::new(NAMESPACE, None, &properties)));
            }
        }
        Ok(placed)
    }

    pub(super) fn store(&mut self, placed: NamespacePlace) {
        for (key, entry) in placed.rows {
            self.draft.set(key, Some(entry));
        }
    }

    fn freeze(
        &self,
        layout: &Placement,
        id: &Id,
        uuid: Uuid,
        parent: &str,
        properties: &mut Object,
    ) -> Result<String> {
        let location = layout.namespace_folder(parent, id.name(), uuid)?;
        if !location.is_empty() {
            path::check_new(self.namespace.root.key(), &location)?;
            let depth = segments(&location).count();
            let mut around =
                self.draft.tables_near(&location).filter(|(_, table)| segments(table).count() <= depth);
            if around.any(|(_, table)| path::overlaps(table, &location)) {
                return Err(error!(
                    InvalidInput,
                    "the layout puts namespace {id} at \"{location}\", in a table's folder"
                ));
            }
        }
        properties.insert(UUID.to_owned(), uuid.to_string().into());
        properties.insert(LOCATION.to_owned(), location.as_str().into());
        Ok(location)
    }

    /// Whether `folder` is a namespace's location, or lies around one.
    pub(super) fn covers_namespace(&self, folder: &str) -> bool {
        let depth = segments(folder).count();
        let is_covered =
            |location: &str| path::overlaps(location, folder) && segments(location).count() >= depth;
        self.draft.namespaces_near(folder).any(|(_, location)| is_covered(location))
    }

    pub(super) async fn drop_namespace(&mut self, request: &DropNamespace) -> Result<Reply> {
        let id = request.id.clone();
        let mode = choice("mode", &request.mode, &["fail", "skip"])?;
        let behavior = choice("behavior", &request.behavior, &["restrict", "cascade"])?;
        if id.is_root() {
            return Err(error!(InvalidInput, "the root namespace cannot be dropped"));
        }
        self.namespace.require_manifest("a child namespace")?;
        let prefix = id.prefix();
        let cascades = behavior == "cascade";
        let kept = if cascades { self.folders_left_by(&id).await? } else { Vec::new() };
        let kept_folders = Some(kept).filter(|kept| !kept.is_empty());
        let dropped = NamespaceDescription { kept_folders, ..Default::default() }.into();
        if !self.draft.get(&id.key()).is_some_and(|row| row.is_namespace()) {
            let is_below = |dropped: &Id| dropped.key().starts_with(&prefix);
            let is_resumed = cascades && self.resume_drops(is_below, false).await?.is_some();
            return if is_resumed || mode == "skip" { Ok(dropped) } else { Err(no_namespace(&id)) };
        }
        match self.draft.under(&prefix).count() {
            count if cascades => {
                self.lists_parents |= count > 1;
                self.drop_tables_below(&id).await?;
            }
            0 => {}
            count => {
                return Err(error!(
                    NamespaceNotEmpty,
                    "namespace {id} is not empty: its tables and namespaces number {count}"
                ));
            }
        }
        let rows = self.draft.get(&id.key()).into_iter().chain(self.draft.under(&prefix));
        let mut rows: Vec<_> =
            rows.map(|row| (row.key.to_owned(), row.properties().unwrap_or_default())).collect();
        // Children first, so that each folder is empty when its turn comes.
        sort_by(&mut rows, |left, right| right.0.cmp(&left.0));
        for (key, properties) in rows {
            self.draft.set(key, None);
            if let Some(folder) =
                frozen_location(&properties).and_then(|location| path::confine(location).ok())
            {
                self.afterwards(Step::Prune, &folder);
            }
        }
        Ok(dropped)
    }

    pub(super) async fn move_namespace(&mut self, request: &MoveNamespace) -> Result<Reply> {
        let MoveNamespace { id: from, new_id: to } = request.clone();
        if from.is_root() || to.is_root() {
            return Err(error!(InvalidInput, "a move needs an id and a new_id, neither of them the root"));
        }
        self.require_namespace(&from)?;
        if to.depth() > from.depth() && to.ancestor(from.depth()) == from {
            return Err(error!(InvalidInput, "namespace {from} cannot move into itself"));
        }
        self.require_namespace(&to.parent())?;
        if let Some(layout) = &self.layout {
            layout.check_move(&from, &to)?;
        }
        let mut moved = Vec::new();
        if to != from {
            self.require_free(&to).await?;
            if self.draft.under(&to.prefix()).next().is_some() {
                return Err(error!(NamespaceAlreadyExists, "the catalog already has rows below {to}"));
            }
            self.move_deregistered(&from, &to).await?;
            let prefix = from.prefix();
            let rows = self.draft.get(&from.key()).into_iter().chain(self.draft.under(&prefix));
            moved.extend(rows.map(|row| (row.key.to_owned(), row.is_table(), RowValues::copy_of(row))));
        }
        let tables = moved.iter().filter(|(_, is_table, _)| *is_table).count();
        let response = Moved { namespaces: moved.len() - tables, tables }.into();
        let old = from.key();
        let new = to.key();
        for (key, _, entry) in moved {
            self.draft.set([&new, &key[old.len()..]].concat(), Some(entry));
            self.draft.set(key, None);
        }
        Ok(response)
    }
}

fn with_properties(properties: Object) -> Reply {
    NamespaceDescription { properties: unless_empty(properties), ..Default::default() }.into()
}
