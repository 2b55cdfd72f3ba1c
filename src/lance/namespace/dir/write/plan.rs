//! What a commit will do: the catalog's next version, and the work on storage around it.

use super::draft::Draft;
use super::folders::FolderIndex;
use crate::base::io::{Io, Properties, Task};
use crate::base::order::gather;
use crate::lance::namespace::dir::DirectoryNamespace;
use crate::lance::namespace::dir::catalog::{Catalog, Row};
use crate::lance::namespace::dir::clones::Survey;
use crate::lance::namespace::dir::deregistered::Deregistered;
use crate::lance::namespace::dir::drops::Removal;
use crate::lance::namespace::dir::lookup::no_namespace;
use crate::lance::namespace::dir::path::overlaps;
use crate::lance::namespace::dir::placement::Placement;
use crate::lance::namespace::dir::storage::{Contents, Folder};
use crate::lance::namespace::id::Id;
use crate::lance::namespace::json::Object;
use crate::lance::namespace::reply::Reply;
use crate::lance::namespace::request::Request;
use crate::{Error, Result, error};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use uuid::Uuid;

const OWN_PROPERTIES: &str = "lakepath.";
/// For one object. Every commit rewrites the properties of all, whoever they belong to.
const MAX_PROPERTIES_KIB: usize = 4;

pub(super) enum Intent {
    Request(Request),
    /// The listing route's drop, which goes by the folder whatever the rows say.
    DropFolder {
        id: Id,
        force: bool,
    },
    /// Drops those of a namespace's tables that can be dropped.
    DropTables {
        namespace: Id,
        names: Vec<String>,
        by_folder: bool,
    },
    /// Takes the row from a root table that was dropped while it was being migrated.
    Forget {
        id: Id,
        even_if_empty: bool,
    },
    /// An operation of a batch whose request could not be read.
    Refused(Error),
}

/// One operation of a commit.
pub(super) struct Change {
    pub intent: Intent,
    /// Names what the operation creates, the same on every attempt.
    pub uuid: Uuid,
}

impl Change {
    pub(super) fn new(io: &Io, intent: Intent) -> Self {
        Self { intent, uuid: timed_uuid(io) }
    }
}

/// A request's properties, as a row stores them.
pub(super) fn settable(properties: &Option<Properties>) -> Result<Object> {
    let bytes = crate::base::json::to_bytes(properties).len();
    if bytes > MAX_PROPERTIES_KIB << 10 {
        return Err(error!(
            InvalidInput,
            "the properties are {bytes} bytes as JSON, and a namespace or table may have {MAX_PROPERTIES_KIB} KiB"
        ));
    }
    let properties = properties.iter().flatten();
    match properties.clone().find(|(name, _)| name.starts_with(OWN_PROPERTIES)) {
        Some((name, _)) => {
            Err(error!(InvalidInput, "the property {name} is kept by lakepath and cannot be set"))
        }
        None => Ok(gather(properties.map(|(name, value)| (name.clone(), value.as_str().into())))),
    }
}

/// Version 7, as Lakekeeper's are.
pub(super) fn timed_uuid(io: &Io) -> Uuid {
    let [random @ .., _, _, _, _, _, _] =
        (u128::from(io.random()) << 64 | u128::from(io.random())).to_le_bytes();
    uuid::Builder::from_unix_timestamp_millis(io.now() as u64, &random).into_uuid()
}

/// Work on a folder that must wait until the commit stands.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Step {
    Reserve,
    Hide,
    Reveal,
    ForgetDeregistered,
    /// Removes the folder only if no file is left in it.
    Prune,
}

/// The work that follows a commit. Each piece has the position of the change that it belongs to.
#[derive(Default)]
pub(super) struct AfterCommit {
    pub steps: Vec<(usize, Step, String)>,
    pub removals: Vec<(usize, Removal)>,
    /// The folders that lose their row, or whose former namespace moves, each with the id to remember it by.
    pub deregistered: Deregistered,
    /// The root tables that got a row.
    pub migrated: Vec<Id>,
}

/// A method that plans a change refuses before it alters anything, so a batch can go on without it.
pub(super) struct Plan<'a> {
    pub namespace: &'a DirectoryNamespace,
    pub io: &'a Io,
    pub draft: Draft,
    pub layout: Option<Placement>,
    /// Whether it asks about many folders, so that listing each parent once is cheaper than a listing for each.
    pub lists_parents: bool,
    /// The folders in which this or an earlier attempt has put a reservation.
    pub held: &'a mut BTreeSet<String>,
    /// Made by the first drop of any attempt. It takes so long that an attempt which repeated it might never win.
    survey: &'a mut Option<Survey>,
    /// The notes of deregistered tables, once they have been read.
    pub noted: Option<Deregistered>,
    /// The folders that no row of the base names, once they have been looked for.
    pub unclaimed: Option<Vec<String>>,
    /// The folders that must be reserved by the time of the commit.
    pub reserved: BTreeSet<String>,
    /// The folders that this commit deletes.
    pub removed: FolderIndex,
    /// The folders that it hides.
    hidden: BTreeSet<String>,
    /// The folders in each parent that has been listed.
    pub listings: BTreeMap<String, BTreeSet<String>>,
    /// Earlier drops that have not finished, once they have been looked for.
    pub unfinished: Option<Vec<Removal>>,
    pub after_commit: AfterCommit,
    pub results: Vec<Result<Reply>>,
}

impl<'a> Plan<'a> {
    pub(super) fn new(
        namespace: &'a DirectoryNamespace,
        io: &'a Io,
        base: Rc<Catalog>,
        lists_parents: bool,
        held: &'a mut BTreeSet<String>,
        survey: &'a mut Option<Survey>,
    ) -> Self {
        let draft = Draft::new(base, &namespace.url);
        Self {
            namespace,
            io,
            draft,
            layout: Default::default(),
            lists_parents,
            held,
            survey,
            noted: None,
            unclaimed: None,
            reserved: Default::default(),
            removed: Default::default(),
            hidden: Default::default(),
            listings: Default::default(),
            unfinished: Default::default(),
            after_commit: Default::default(),
            results: Default::default(),
        }
    }

    pub(super) fn afterwards(&mut self, step: Step, folder: &str) {
        match step {
            Step::Hide => self.hidden.insert(folder.to_owned()),
            Step::Reveal => self.hidden.remove(folder),
            _ => false,
        };
        self.after_commit.steps.push((self.results.len(), step, folder.to_owned()));
    }

    pub(super) fn remove_afterwards(&mut self, removal: Removal) {
        self.removed.insert("", &removal.folder);
        self.after_commit.removals.push((self.results.len(), removal));
    }

    pub(super) fn is_removed(&self, folder: &str) -> bool {
        self.removed.near(folder).any(|(_, removed)| removed == folder)
    }

    /// Whether an earlier change of this commit drops or deregisters the folder.
    pub(super) fn is_leaving(&self, folder: &str) -> bool {
        self.hidden.contains(folder) || self.is_removed(folder)
    }

    pub(super) fn require_namespace(&self, id: &Id) -> Result<()> {
        if !id.is_root() {
            self.namespace.require_manifest("a child namespace")?;
        }
        let is_missing = |level: &Id| !self.draft.get(&level.key()).is_some_and(Row::is_namespace);
        (1..=id.depth())
            .map(|depth| id.ancestor(depth))
            .find(is_missing)
            .map_or(Ok(()), |level| Err(no_namespace(&level)))
    }

    /// A table whose row points at `folder`, into it or at a folder around it.
    pub(super) fn holder_of(&self, folder: &str) -> Option<Id> {
        let mut near = self.draft.tables_near(folder);
        near.find(|(_, location)| overlaps(location, folder)).map(|(key, _)| Id::from_key(key))
    }

    pub(super) fn contents(&self, folder: &str) -> Task<'a, Result<Contents>> {
        Contents::of(self.io, &self.namespace.store, folder)
    }

    /// Whether `id` is taken by a root table that has a folder and no row.
    pub(super) async fn is_listed(&self, id: &Id) -> Result<bool> {
        let Some(folder) = self.namespace.listed_folder(id).filter(|folder| !self.is_leaving(folder)) else {
            return Ok(false);
        };
        Ok(Folder::of(self.io, &self.namespace.store, &folder).await? == Folder::Table)
    }

    pub(super) async fn survey(&mut self) -> Result<&Survey> {
        let survey = match self.survey.take() {
            Some(survey) => survey,
            None => self.namespace.survey(self.io, &self.draft.base).await?,
        };
        Ok(self.survey.insert(survey))
    }

    /// Earlier drops that have removed a row and not yet its files.
    pub(super) async fn unfinished_drops(&mut self) -> Result<&[Removal]> {
        if self.unfinished.is_none() {
            let drops = self.namespace.unfinished_drops(self.io).await?;
            self.unfinished = Some(drops.into_iter().map(|drop| drop.removal).collect());
        }
        Ok(self.unfinished.as_deref().unwrap_or_default())
    }
}
