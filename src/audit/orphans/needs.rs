//! What the tables need, gathered while their metadata is read.

use super::files::{File, Files, Hold, Holder};
use super::paths::{self, hash, parent};
use super::share::Share;
use crate::Error;
use crate::audit::Reason;
use crate::audit::index::Index;
use crate::audit::storage::{ABSENT, shown};
use crate::audit::{report, scan, uri};
use crate::iceberg::files::Metadata;
use foldhash::fast::FixedState;
use hashbrown::{HashMap, HashSet};
use serde::{Deserialize, Serialize};
use std::borrow::Cow;
use std::collections::BTreeMap;

/// How many needed files that the listing lacks are asked for one by one, and how many that it shows too short.
pub(super) const MAX_UNLISTED: usize = 100_000;
/// A table's borrowed files are told apart by this many folders at most, and then by those above them.
const MAX_BORROWED_FOLDERS: usize = 1000;

/// What a file is to the table that needs it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "FileRole"))]
pub(crate) enum Role {
    #[default]
    Metadata,
    EarlierMetadata,
    Statistics,
    ManifestList,
    Manifest,
    Data,
    Deletes,
    Index,
}

impl Role {
    /// The size below which such a file is damaged, whatever its manifest says.
    fn least_bytes(self) -> u64 {
        u64::from(!matches!(self, Self::EarlierMetadata | Self::Index))
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Borrowing {
    pub files: u64,
    /// False for loose files in a folder that the catalog knows, such as a namespace's.
    pub has_subfolders: bool,
}

#[derive(Clone, Default)]
pub(super) struct Table {
    /// Its own, as its metadata names them. Canonical.
    pub folders: Vec<String>,
    /// The storage of its metadata file, which paths that name none share.
    pub root: String,
    /// Where its relative paths start, if its location is relative too.
    pub working_folder: Option<String>,
    /// A view, a generic table or a soft-deleted one: its files are kept and not looked into.
    pub is_left_alone: bool,
    pub unreadable: Option<String>,
    /// Whether a file that is there could not be read.
    pub has_unread_file: bool,
    pub doubt: Option<Reason>,
    /// By its metadata file, whatever its catalog says.
    pub may_be_cleaned: bool,
    pub uuid: Option<String>,
    /// The number in its metadata file's name, and the time in that file.
    pub version: (Option<u64>, i64),
    pub flink_jobs: Vec<String>,
    /// By folder, the files that it reads outside its own.
    pub borrowed: BTreeMap<String, Borrowing>,
}

impl Table {
    /// Takes its folders from its metadata, which was read from `path`.
    pub(super) fn locate(&mut self, path: &str, metadata: &Metadata, base: &str) {
        let root = uri::root(path);
        let folder = |path: &str, start: &str| uri::folder(&paths::resolve(path, root, start));
        let is_relative = !uri::is_absolute(metadata.location.as_bytes());
        let working_folder = is_relative.then(|| paths::working_folder(&metadata.location, path)).flatten();
        let location = folder(&metadata.location, working_folder.unwrap_or(base));
        let further = metadata.write_paths.iter().map(|(_, path)| folder(path, &location));
        self.folders = [location.clone()].into_iter().chain(further).collect();
        self.working_folder = working_folder.map(str::to_owned);
        self.root = root.to_owned();
    }

    /// The first cause stands. Whatever else can be read of the table still is, since it may borrow.
    pub(super) fn fail(&mut self, path: &str, cause: &Error) {
        self.has_unread_file |= cause.message() != ABSENT;
        self.unreadable.get_or_insert_with(|| format!("{}: {cause}", report::shown(&shown(path))));
    }
}

/// A needed file that the listing lacks, or shows too short.
#[derive(Clone, Default)]
pub(super) struct Unlisted {
    pub path: String,
    pub table: usize,
    pub role: Role,
    /// With fewer, it is damaged.
    pub least_bytes: u64,
    /// Its size, once storage has confirmed that it is too short.
    pub bytes: Option<u64>,
}

/// What [`Needs::add_sized`] takes.
#[derive(Default)]
pub(super) struct Need {
    pub holder: Holder,
    pub path: String,
    pub role: Role,
    pub size: Option<u64>,
}

/// The needs that a shard leaves to the merge.
#[derive(Default)]
struct Deferred {
    needs: Vec<Need>,
    /// Hashes of each one's path and holder.
    seen: HashSet<u64, FixedState>,
}

#[derive(Default)]
pub(super) struct Needs {
    pub files: Files,
    /// Of each tabular.
    pub tables: Vec<Table>,
    /// The listed sizes of what may be read.
    sizes: HashMap<u64, u64, FixedState>,
    /// The last names of files that may be needed: under another spelling, or by what the catalog does not list.
    /// Also the keys of the index folders that unlisted Lance clones borrow.
    pub likenesses: HashSet<u64, FixedState>,
    /// Of every listed key, without their slashes.
    folders: HashSet<u64, FixedState>,
    /// Listings mostly come folder by folder.
    last_folder: Vec<u8>,
    /// Whether a Lance table has a column whose rows may name files anywhere.
    pub has_blobs: bool,
    pub unlisted: Vec<Unlisted>,
    /// How many of those are listed, but too short.
    short: usize,
    /// A listing of keys alone gives every file the size 0.
    pub has_sizes: bool,
    /// Needed files that are not in the listing, and of which storage said nothing.
    pub unconfirmed: u64,
    /// A shard's.
    pub share: Option<Share>,
    deferred: Option<Deferred>,
    /// Set once all is read: whether something unread may need any file.
    pub is_incomplete: bool,
}

impl Needs {
    pub(super) fn new(share: Option<Share>) -> Self {
        Self { deferred: share.as_ref().map(|_| Deferred::default()), share, ..Self::default() }
    }

    pub(super) fn is_in_share(&self, path: &[u8]) -> bool {
        self.share.as_ref().is_none_or(|share| share.has(path))
    }

    /// Gives what was deferred, in the order in which it was needed.
    pub(super) fn stop_deferring(&mut self) -> Vec<Need> {
        self.deferred.take().unwrap_or_default().needs
    }

    /// Whether a shard has all that it takes to compare a table's file with the listing.
    fn is_at_home(&self, table: usize, path: &str) -> bool {
        is_in_any(&self.tables[table].folders, path)
            && self.is_in_share(path.as_bytes())
            && !paths::is_untidy(path.as_bytes())
    }

    pub(super) fn list(&mut self, path: &[u8], size: u64) {
        self.has_sizes |= size > 0;
        self.files.list(hash(path), size);
        let (folder, name) = paths::split(path);
        if folder != self.last_folder {
            folder.clone_into(&mut self.last_folder);
            let mut below = path;
            while let Some(above) =
                paths::split(below).0.strip_suffix(b"/").filter(|above| self.folders.insert(hash(above)))
            {
                below = above;
            }
        }
        if folder.ends_with(b"/metadata/")
            && size > 0
            && (name.ends_with(b".avro") || paths::is_metadata_file(name))
        {
            self.sizes.insert(hash(path), size);
        }
    }

    pub(super) fn listed_size(&self, path: &str) -> Option<u64> {
        self.sizes.get(&hash(path.as_bytes())).copied()
    }

    pub(super) fn is_lookalike(&self, path: &[u8]) -> bool {
        let is_spared = |key: u64| self.likenesses.contains(&key);
        !self.likenesses.is_empty()
            && (is_spared(paths::likeness(path)) || paths::index_folder_key(path).is_some_and(is_spared))
    }

    /// The canonical form of a path that a table's metadata holds.
    pub(super) fn resolve<'a>(&self, index: &Index, table: usize, path: &'a str) -> Cow<'a, str> {
        self.resolve_for(index, &self.tables[table], path)
    }

    /// The same for a table that need not be the catalog's.
    pub(super) fn resolve_for<'a>(&self, index: &Index, table: &Table, path: &'a str) -> Cow<'a, str> {
        let Table { folders, root, working_folder, .. } = table;
        if is_in_any(folders, path) {
            return path.into();
        }
        // A relative path starts from the table's location by the specification, but from where they ran for
        // older writers.
        if let (false, Some(location)) = (uri::is_absolute(path.as_bytes()), folders.first()) {
            let inside = paths::resolve(path, root, location);
            if self.is_folder(parent(&inside).trim_end_matches('/').as_bytes()) {
                return inside.into();
            }
        }
        paths::resolve(path, root, working_folder.as_ref().unwrap_or(&index.base)).into()
    }

    pub(super) fn fail(&mut self, table: usize, path: &str, cause: &Error) {
        self.tables[table].fail(path, cause);
    }

    /// Keeps whatever has the last name of `path` from being called unneeded.
    pub(super) fn spare_name(&mut self, path: &[u8]) {
        self.likenesses.insert(paths::likeness(path));
    }

    /// The same for all that tables outside the catalog need, none of which is listed there.
    pub(super) fn spare_all_of(&mut self, other: Self) {
        self.likenesses.extend(other.likenesses);
    }

    /// Whether other listed keys lie below it.
    pub(super) fn is_folder(&self, path: &[u8]) -> bool {
        self.folders.contains(&hash(path))
    }

    /// Keeps a file that may or may not be there.
    pub(super) fn spare(&mut self, table: usize, path: &str) {
        self.files.hold(hash(path.as_bytes()), Holder { table, hold: Hold::Metadata });
    }

    /// `path` is canonical.
    pub(super) fn add(&mut self, index: &Index, holder: Holder, path: &str, role: Role) {
        self.add_sized(index, holder, path, role, None);
    }

    /// The same for a file whose size its manifest states.
    pub(super) fn add_sized(
        &mut self,
        index: &Index,
        holder: Holder,
        path: &str,
        role: Role,
        size: Option<u64>,
    ) {
        if self.deferred.is_some() && !self.is_at_home(holder.table, path) {
            let Deferred { needs, seen } = self.deferred.get_or_insert_default();
            if seen.insert(hash(format!("{} {} {path}", holder.table, holder.hold as u8).as_bytes())) {
                needs.push(Need { holder, path: path.to_owned(), role, size });
            }
            return;
        }
        let least_bytes = role.least_bytes().max(size.unwrap_or(0));
        if paths::is_untidy(path.as_bytes()) {
            self.likenesses.extend(paths::likenesses(path.as_bytes()));
            let tidied = paths::tidied(path);
            let is_listed = |path: &str| self.files.get(hash(path.as_bytes())).is(File::LISTED);
            if !is_listed(path) && is_listed(&tidied) {
                self.note_folder(index, holder.table, path, false);
                return self.add_exactly(index, holder, &tidied, role, least_bytes);
            }
            self.note_folder(index, holder.table, &tidied, false);
        }
        self.add_exactly(index, holder, path, role, least_bytes);
    }

    fn add_exactly(&mut self, index: &Index, holder: Holder, path: &str, role: Role, least_bytes: u64) {
        let key = hash(path.as_bytes());
        let is_new = self.files.hold(key, holder);
        self.note_folder(index, holder.table, path, is_new);
        if !is_new {
            return;
        }
        let has_room = match self.files.size(key) {
            Some(size) if size >= least_bytes || !self.has_sizes => return,
            Some(_) if self.short == MAX_UNLISTED => false,
            Some(_) => {
                self.short += 1;
                true
            }
            None => {
                self.spare_name(path.as_bytes());
                self.unlisted.len() < MAX_UNLISTED + self.short
            }
        };
        match has_room {
            true => self.unlisted.push(Unlisted {
                path: path.to_owned(),
                table: holder.table,
                role,
                least_bytes,
                bytes: None,
            }),
            false => self.unconfirmed += 1,
        }
    }

    pub(super) fn note_folder(&mut self, index: &Index, table: usize, path: &str, counts: bool) {
        let Table { folders, borrowed, .. } = &mut self.tables[table];
        if is_in_any(folders, path) {
            return;
        }
        let (folder, has_subfolders) = lending_folder(index, path);
        let mut above = std::iter::successors(Some(folder), |folder| {
            Some(parent(folder)).filter(|above| !above.is_empty())
        });
        let covers = |above: &&str| borrowed.get(*above).is_some_and(|known| known.has_subfolders);
        let folder = above.find(covers).unwrap_or(folder);
        borrowed.entry(folder.to_owned()).or_insert(Borrowing { files: 0, has_subfolders }).files +=
            u64::from(counts);
        while borrowed.len() > MAX_BORROWED_FOLDERS && fold(borrowed) {}
    }
}

fn is_in_any(folders: &[String], path: &str) -> bool {
    folders.iter().any(|folder| scan::starts_with(path.as_bytes(), folder.as_bytes()))
}

/// The folder of the data set that a borrowed file is part of, and whether that takes in its subfolders.
pub(super) fn lending_folder<'a>(index: &Index, path: &'a str) -> (&'a str, bool) {
    let descent = index.descend(path.as_bytes());
    let mut folder = parent(path);
    if descent.owner.is_some() || folder.len() <= descent.length.max(uri::root(path).len()) {
        let known = path.get(..descent.length).filter(|_| descent.owner.is_some());
        return (known.unwrap_or(folder), false);
    }
    loop {
        let (above, name) = folder.split_at(parent(folder).len());
        let is_part =
            name.contains('=') || matches!(name, "data/" | "metadata/" | "_deletions/" | "_indices/");
        if !is_part || above.len() <= descent.length.max(uri::root(path).len()) {
            return (folder, true);
        }
        folder = above;
    }
}

/// Moves the deepest folders up a level. False if all are at the top of their storage.
fn fold(borrowed: &mut BTreeMap<String, Borrowing>) -> bool {
    let depth = |folder: &str| folder[uri::root(folder).len()..].matches('/').count();
    let deepest = borrowed.keys().map(|folder| depth(folder)).max().unwrap_or(0);
    for (folder, borrowing) in std::mem::take(borrowed) {
        let moves = deepest > 0 && depth(&folder) == deepest;
        let into = borrowed.entry(if moves { parent(&folder).to_owned() } else { folder }).or_default();
        into.files += borrowing.files;
        into.has_subfolders |= moves || borrowing.has_subfolders;
    }
    deepest > 0
}
