//! Finds the folder under which each object is counted. This runs once per object.

use super::index::Index;
use super::listing::{ListedObject, Origin};
use super::recent::Recent;
use super::tree::{Id, ROOT, Role, folder_names};
use super::{Settings, Tally, scan, trash, uri};
use crate::base::text::{spelled_out, valid_start};

/// An unclaimed folder is followed no deeper than this, unless a name below says whose it is.
const MAX_LEVELS: usize = 8;
/// Very long paths use up the allowance of folders sooner.
const PATH_BYTES_PER_FOLDER: usize = 256;

pub(super) struct Counter {
    pub index: Index,
    /// Counted apart from the folders.
    pub total: Tally,
    /// Whether any key needed the base to say where it is.
    pub used_base: bool,
    /// By tabular, the latest run that moved any of its files to the trash, or nothing.
    pub swept: Vec<String>,
    base_is_trash: bool,
    base_is_given: bool,
    folders_left: usize,
    recent: Recent,
    /// The canonical path of the object in hand.
    path: Vec<u8>,
}

/// How much of a path decides its node.
enum Decided {
    /// This many bytes, whatever follows.
    By(usize),
    /// This many bytes, unless a later folder's name holds a UUID.
    UnlessLaterNameTells(usize),
    ByAllOfIt,
}

impl Counter {
    pub(super) fn new(index: Index, settings: &Settings) -> Self {
        Self {
            base_is_trash: trash::split(index.base.as_bytes()).is_some(),
            index,
            swept: Vec::new(),
            total: Tally::default(),
            used_base: false,
            base_is_given: settings.base.is_some(),
            folders_left: settings.max_folders,
            recent: Recent::default(),
            path: Vec::new(),
        }
    }

    #[inline(always)]
    fn follow(&mut self, entry: &ListedObject) {
        let origin = match entry.origin {
            Origin::Unstated => &[],
            Origin::Bucket(text) | Origin::Url(text) => text,
        };
        if !memchr::arch::all::is_equal(origin, &self.recent.origin)
            || entry.is_encoded != self.recent.is_encoded
        {
            self.recent = Recent::new(origin, entry.is_encoded);
        }
    }

    #[inline(always)]
    pub(super) fn record(&mut self, entry: &ListedObject) {
        self.follow(entry);
        // A trash may lie in any folder, also in one that a shortcut covers.
        let settled = self.recent.settled.node_for(entry.key);
        let unseen = if settled.is_some() { self.recent.settled.rest_of(entry.key) } else { entry.key };
        let may_be_trash = self.base_is_trash || scan::holds(unseen, trash::NAME.as_bytes());
        let trash = if may_be_trash { self.trash_folder_of(entry) } else { None };
        let node = match (trash, settled) {
            (Some(node), _) | (None, Some(node)) => node,
            (None, None) => self.look_up(entry),
        };
        let object = Tally { objects: 1, bytes: entry.size, newest: entry.modified };
        self.index.tree.nodes[node].tally.add(object);
        self.total.add(object);
    }

    #[inline(never)]
    fn trash_folder_of(&mut self, entry: &ListedObject) -> Option<Id> {
        let mut path = Vec::new();
        self.spell(entry, &mut path);
        let (folder, _) = trash::split(&path)?;
        if let Some((run, original)) = trash::origin(&path)
            && let Some(owner) = self.index.descend(&original).owner
            && let Role::Claimed(tabular) = self.index.tree.nodes[owner].role
        {
            self.note_swept(tabular as usize, run);
        }
        Some(folder_names(folder, 0).fold(ROOT, |parent, name| self.child(parent, name, folder.len())))
    }

    /// Runs are named by their time.
    pub(super) fn note_swept(&mut self, tabular: usize, run: &str) {
        self.swept.resize(self.index.catalog.snapshot.tabulars.len(), String::new());
        if let Some(latest) = self.swept.get_mut(tabular).filter(|latest| latest.as_str() < run) {
            *latest = run.to_owned();
        }
    }

    #[inline(never)]
    fn look_up(&mut self, entry: &ListedObject) -> Id {
        if let Some(node) =
            self.recent.unclaimed_folder_of(entry).or_else(|| self.recent.table_of(entry, &self.index.tree))
        {
            return node;
        }
        let mut path = std::mem::take(&mut self.path);
        let key_start = self.spell(entry, &mut path);
        let (node, decided) = self.place(&path);
        // The part of the key that stands for the path's first `length` bytes.
        let spelling = |length: usize| {
            let after_start = length.checked_sub(key_start?)?;
            entry.key.get(
                ..match entry.is_encoded {
                    true => uri::encoded_length(entry.key, after_start),
                    false => entry.key.len().checked_sub(path.len() - length)?,
                },
            )
        };
        // An empty prefix would match a full URI too.
        let shortcut = match decided {
            Decided::By(length) => Some((length, &mut self.recent.settled)),
            Decided::UnlessLaterNameTells(length) => Some((length, &mut self.recent.unclaimed)),
            Decided::ByAllOfIt => None,
        };
        if let Some((length, prefix)) = shortcut
            && let Some(text) = spelling(length).filter(|text| !text.is_empty())
        {
            prefix.set(text, node);
        }
        if self.recent.warehouse.node_for(entry.key).is_none()
            && let Some((base, length)) = self.warehouse_above(node, key_start.unwrap_or(0))
            && let Some(text) = spelling(length)
        {
            self.recent.warehouse.set(text, base);
        }
        self.path = path;
        node
    }

    /// The highest folder of the warehouse above `node` whose path is at least `least` bytes, and that length.
    fn warehouse_above(&self, node: Id, least: usize) -> Option<(Id, usize)> {
        let tree = &self.index.tree;
        let mut length: usize = tree.lineage(node).map(|id| tree.name(id).len()).sum();
        let mut highest = None;
        for id in tree.lineage(node).take_while(|&id| tree.nodes[id].is_in_warehouse) {
            if length >= least && tree.nodes[id].has_known_children && tree.nodes[id].role == Role::Plain {
                highest = Some((id, length));
            }
            length -= tree.name(id).len();
        }
        highest
    }

    /// Writes the canonical path of an object that is not to be counted yet.
    pub(super) fn path_of(&mut self, entry: &ListedObject, path: &mut Vec<u8>) {
        self.follow(entry);
        self.spell(entry, path);
    }

    /// Keeps a canonical folder, and so those above it, from being called unclaimed.
    pub(super) fn keep(&mut self, folder: &str) {
        let names = folder_names(folder.as_bytes(), 0);
        let id = names.fold(ROOT, |parent, name| self.child(parent, name, folder.len()));
        if id >= self.index.known && self.index.tree.nodes[id].role == Role::Plain {
            self.index.tree.nodes[id].role = Role::Namespace;
        }
    }

    /// Writes the object's canonical path, and gives the place from which it follows the key byte for byte.
    fn spell(&mut self, entry: &ListedObject, path: &mut Vec<u8>) -> Option<usize> {
        path.clear();
        let key = entry.key;
        if !matches!(entry.origin, Origin::Bucket(_)) && uri::is_absolute(key) {
            let text = str::from_utf8(key).unwrap_or_else(|_| valid_start(key));
            path.extend_from_slice(uri::canonical(text).as_bytes());
            path.extend_from_slice(&key[text.len()..]);
            return (text.len() == key.len()).then(|| uri::root_length(path));
        }
        if self.recent.start.is_none() {
            self.recent.start = Some(self.start_of(entry.origin));
        }
        path.extend_from_slice(self.recent.start.as_deref().unwrap_or_default().as_bytes());
        let start = path.len();
        if entry.is_encoded {
            uri::decode_into(key, path)
        } else {
            path.extend_from_slice(key)
        }
        Some(start)
    }

    fn start_of(&mut self, origin: Origin) -> String {
        let base = &self.index.base;
        let (scheme, bucket) = uri::root(base).split_once("://").unwrap_or_default();
        match origin {
            Origin::Bucket(named) => return uri::bucket_beside(base, &spelled_out(named)),
            // mc gives keys from the last slash of the address that it listed, whose path starts with the bucket.
            Origin::Url(url) if !self.base_is_given => {
                let url = spelled_out(url);
                let path =
                    url.strip_prefix("http").and_then(|rest| rest.splitn(4, '/').nth(3)).unwrap_or_default();
                if let Some((folder, _)) =
                    path.rsplit_once('/').filter(|_| !bucket.is_empty() && path.starts_with(bucket))
                {
                    return format!("{scheme}://{folder}/");
                }
            }
            _ => {}
        }
        self.used_base = true;
        base.clone()
    }

    fn place(&mut self, path: &[u8]) -> (Id, Decided) {
        let descent = self.index.descend(path);
        let reached = &self.index.tree.nodes[descent.node];
        match descent.owner {
            Some(owner) if matches!(self.index.tree.nodes[owner].role, Role::SharedWritePath(_)) => {
                (self.index.writer_of(owner, path).unwrap_or(owner), Decided::ByAllOfIt)
            }
            Some(owner) if reached.has_known_children => (owner, Decided::ByAllOfIt),
            Some(owner) => (owner, Decided::By(descent.length)),
            None if reached.is_in_warehouse => self.place_in_warehouse(descent.node, path, descent.length),
            None => self.place_outside(descent.node, path, descent.length),
        }
    }

    /// What lies outside the warehouse is told apart only by its first folder.
    fn place_outside(&mut self, known: Id, path: &[u8], start: usize) -> (Id, Decided) {
        match folder_names(path, start).next() {
            Some(name) => (self.child(known, name, start), Decided::By(start + name.len())),
            None if path[start..].contains(&b'\\') => {
                (self.child(known, &path[start..], start), Decided::ByAllOfIt)
            }
            None => (known, Decided::ByAllOfIt),
        }
    }

    /// Follows the path down to what looks like a table's own folder. Only the report decides which of
    /// these folders go together, since a later object may show that one of them is in use.
    fn place_in_warehouse(&mut self, known: Id, path: &[u8], start: usize) -> (Id, Decided) {
        let mut end = start;
        let mut kept = start;
        let mut is_inside_table = false;
        let mut is_settled = false;
        for (level, name) in folder_names(path, start).enumerate() {
            end += name.len();
            match self.index.role_of(name) {
                Role::Named(tabular) if !self.index.has_location(tabular) => {
                    (is_inside_table, is_settled) = (false, true)
                }
                Role::Namespace | Role::Named(_) => is_inside_table = false,
                Role::OtherFormat => (is_inside_table, is_settled) = (false, true),
                _ if is_inside_table || level >= MAX_LEVELS || level > 0 && is_part_of_a_table(name) => {
                    is_inside_table = true
                }
                Role::Backslash | Role::Ambiguous => is_settled = true,
                _ => {}
            }
            if !is_inside_table {
                kept = end;
            }
            if is_settled {
                break;
            }
        }
        // Such a name gets a node however deep it lies, so that no folder above it is unclaimed.
        if !is_settled && !uri::is_text(&path[kept..]) {
            let folders = folder_names(&path[..kept], start);
            let parent = folders.fold(known, |parent, name| self.child(parent, name, kept));
            let names = || path[kept..].split_inclusive(|&byte| byte == b'/');
            let count = names().take_while(|name| uri::is_text(name)).count() + 1;
            let length: usize = names().take(count).map(<[u8]>::len).sum();
            return (self.child(parent, &path[kept..kept + length], kept), Decided::ByAllOfIt);
        }
        if kept == start {
            return (
                if start == path.len() { known } else { self.child(known, &path[start..], start) },
                Decided::ByAllOfIt,
            );
        }
        let node =
            folder_names(&path[..kept], start).fold(known, |parent, name| self.child(parent, name, kept));
        match folder_names(path, kept).next() {
            _ if is_settled => (node, Decided::By(kept)),
            // This is the folder that showed the ones above it to be a table's.
            Some(name) => (node, Decided::UnlessLaterNameTells(kept + name.len())),
            None => (node, Decided::ByAllOfIt),
        }
    }

    /// Finds or adds a folder that the catalog does not name. Once the tree is full, gives one node
    /// for all the further children of `parent`.
    pub(super) fn child(&mut self, parent: Id, name: &[u8], path_bytes: usize) -> Id {
        let tree = &self.index.tree;
        if tree.nodes[parent].role == Role::Overflow {
            return parent;
        }
        if let Some(child) = tree.child(parent, name) {
            return child;
        }
        let left = self.folders_left.checked_sub(1 + (path_bytes + name.len()) / PATH_BYTES_PER_FOLDER);
        self.folders_left = left.unwrap_or(0);
        let (name, role) = match left {
            Some(_) if !name.is_empty() => (name, self.index.role_of(name)),
            _ => (&name[..0], Role::Overflow),
        };
        tree.child(parent, name).unwrap_or_else(|| self.index.tree.push(parent, name, role))
    }
}

/// The folders that Iceberg, Delta and Lance make inside a table: fixed names, partitions and hashes.
pub(super) fn is_part_of_a_table(name: &[u8]) -> bool {
    matches!(
        name,
        b"data/" | b"metadata/" | [b'_', ..] | [b'0' | b'1', b'0' | b'1', b'0' | b'1', b'0' | b'1', b'/']
    ) || name.contains(&b'=')
}
