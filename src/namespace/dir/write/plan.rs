//! What a commit will do: the catalog's next version, and the work on storage around it.

use super::draft::Draft;
use crate::io::{Io, Task};
use crate::namespace::Action;
use crate::namespace::dir::DirectoryNamespace;
use crate::namespace::dir::catalog::{Catalog, Row};
use crate::namespace::dir::id::Id;
use crate::namespace::dir::json::{Fields, Object, object};
use crate::namespace::dir::lookup::no_namespace;
use crate::namespace::dir::path::overlaps;
use crate::namespace::dir::placement::Placement;
use crate::namespace::dir::storage::Contents;
use crate::{Result, error};
use serde_json::Value;
use std::rc::Rc;
use uuid::Uuid;

const OWN_PROPERTIES: &str = "lakepath.";

/// One operation of a commit.
pub struct Change<'a> {
    pub action: Action,
    pub request: Fields<'a>,
    /// Names what the operation creates, the same on every attempt.
    pub uuid: Uuid,
    /// The listing route's drop, which goes by the folder whatever the rows say.
    pub by_folder: bool,
}

impl<'a> Change<'a> {
    pub fn new(io: &Io, action: Action, request: &'a Value) -> Self {
        Self { action, request: Fields(request), uuid: timed_uuid(io), by_folder: false }
    }

    pub fn properties(&self) -> Result<Object> {
        let properties = self.request.properties()?;
        match properties.keys().find(|name| name.starts_with(OWN_PROPERTIES)) {
            Some(name) => {
                Err(error!(InvalidInput, "the property {name} is kept by lakepath and cannot be set"))
            }
            None => Ok(properties),
        }
    }
}

/// Version 7, as Lakekeeper's are.
pub fn timed_uuid(io: &Io) -> Uuid {
    let [random @ .., _, _, _, _, _, _] =
        (u128::from(io.random()) << 64 | u128::from(io.random())).to_le_bytes();
    uuid::Builder::from_unix_timestamp_millis(io.now() as u64, &random).into_uuid()
}

/// Work on a folder that must wait until the commit stands.
#[derive(Clone, Copy, PartialEq)]
pub enum Step {
    Reserve,
    Hide,
    Reveal,
    Remove,
    /// Removes the folder only if no file is left in it.
    Prune,
}

pub struct Effect {
    /// The position of the change that it belongs to.
    pub change: usize,
    pub step: Step,
    pub folder: String,
}

/// A method that plans a change refuses before it alters anything, so a batch can go on without it.
pub struct Plan<'a> {
    pub namespace: &'a DirectoryNamespace,
    pub io: &'a Io,
    pub draft: Draft,
    pub layout: Option<Placement>,
    /// The folders in which this or an earlier attempt has put a reservation.
    pub held: &'a mut Vec<String>,
    /// The folders that must be reserved by the time of the commit.
    pub reserved: Vec<String>,
    pub effects: Vec<Effect>,
    pub results: Vec<Result<Value>>,
}

impl<'a> Plan<'a> {
    pub fn new(
        namespace: &'a DirectoryNamespace,
        io: &'a Io,
        base: Rc<Catalog>,
        held: &'a mut Vec<String>,
    ) -> Self {
        let (reserved, effects, results) = Default::default();
        Self { namespace, io, draft: Draft::new(base), layout: None, held, reserved, effects, results }
    }

    pub fn apply<'b>(&'b mut self, change: &'b Change) -> Task<'b, Result<Value>> {
        match change.action {
            Action::CreateNamespace => Box::pin(self.create_namespace(change)),
            Action::MoveNamespace => Box::pin(self.move_namespace(change.request)),
            Action::DeclareTable => Box::pin(self.declare_table(change)),
            Action::RegisterTable => Box::pin(self.register_table(change)),
            Action::DeregisterTable | Action::DropTable => Box::pin(self.remove_table(change)),
            Action::Migrate => self.migrate(),
            action => Box::pin(std::future::ready(match action {
                Action::DropNamespace => self.drop_namespace(change.request),
                Action::RenameTable => self.rename_table(change.request),
                Action::SetLayout => self.set_layout(change.request),
                _ => Err(error!(Internal, "the action does not change the catalog")),
            })),
        }
    }

    /// Settles the layout in force: the stored one, else the one this instance was given.
    pub fn choose_layout(&mut self) -> Result<()> {
        let (stored, given) = (Placement::stored(&self.draft.metadata)?, &self.namespace.settings.layout);
        if let (Some(stored), Some(given)) = (&stored, given)
            && stored != given
        {
            let stored = stored.to_json();
            return Err(error!(
                InvalidInput,
                "the catalog stores another layout, {stored}: leave the layout option out, or change the stored one with setLayout"
            ));
        }
        self.layout = stored.or_else(|| given.clone());
        Ok(())
    }

    fn set_layout(&mut self, request: Fields) -> Result<Value> {
        self.namespace.require_manifest("a layout")?;
        let layout = match request.get("layout") {
            Some(Value::String(text)) => Placement::parse(text)?,
            Some(value) => Placement::from_json(value)?,
            None => return Err(error!(InvalidInput, "the request's layout must be given")),
        };
        layout.store(&mut self.draft.metadata);
        Ok(object([("layout", layout.to_json())]))
    }

    pub fn afterwards(&mut self, step: Step, folder: &str) {
        self.effects.push(Effect { change: self.results.len(), step, folder: folder.to_owned() });
    }

    /// Whether an earlier change of this commit drops or deregisters the folder.
    pub fn is_leaving(&self, folder: &str) -> bool {
        let last = self.effects.iter().rfind(|effect| effect.folder == folder);
        last.is_some_and(|effect| matches!(effect.step, Step::Hide | Step::Remove))
    }

    pub fn require_namespace(&self, id: &Id) -> Result<()> {
        if !id.is_root() {
            self.namespace.require_manifest("a child namespace")?;
        }
        let is_missing = |level: &Id| !self.draft.get(&level.key()).is_some_and(Row::is_namespace);
        (1..=id.depth())
            .map(|depth| id.ancestor(depth))
            .find(is_missing)
            .map_or(Ok(()), |level| Err(no_namespace(&level)))
    }

    /// A row that points at `folder`, into it or at a folder around it.
    pub fn holder_of(&self, folder: &str) -> Option<Row<'_>> {
        self.draft.located(&|location| overlaps(self.namespace.relative(location), folder)).next()
    }

    pub fn contents(&self, folder: &str) -> Task<'a, Result<Contents>> {
        Contents::of(self.io, &self.namespace.store, folder)
    }

    /// Whether `id` is taken by a root table that has a folder and no row.
    pub async fn is_listed(&self, id: &Id) -> Result<bool> {
        let Some(folder) = self.namespace.listed_folder(id).filter(|folder| !self.is_leaving(folder)) else {
            return Ok(false);
        };
        Ok(self.contents(&folder).await?.is_listed())
    }
}
