//! Finds the folder under which each object is counted. This runs once per object.

use super::index::Index;
use super::listing::{Entry, Origin};
use super::scan::{same, starts_with};
use super::tree::{Id, Role, folder_names};
use super::{Settings, Tally, uri};
use crate::input::Source;

/// An unclaimed folder is followed no deeper than this, unless a name below says whose it is.
const MAX_LEVELS: usize = 8;
/// Very long paths use up the allowance of folders sooner.
const PATH_BYTES_PER_FOLDER: usize = 256;

pub struct Ledger {
    pub index: Index,
    /// Counted apart from the folders.
    pub total: Tally,
    /// Whether any key needed the base to say where it is.
    pub used_base: bool,
    base_is_given: bool,
    folders_left: usize,
    recent: Recent,
    /// The canonical path of the object in hand.
    path: Vec<u8>,
}

/// Listings come folder by folder, so most keys start like the one before and need no look-up.
#[derive(Default)]
struct Recent {
    origin: Vec<u8>,
    is_encoded: bool,
    /// The canonical form of `origin`; `None` before the first key.
    start: Option<String>,
    /// Every key that starts like this, as the listing spells it, belongs to `node`. Empty if unknown.
    prefix: Vec<u8>,
    node: Id,
}

impl Ledger {
    pub fn new(index: Index, settings: &Settings) -> Self {
        Self {
            index,
            total: Tally::default(),
            used_base: false,
            base_is_given: settings.base.is_some(),
            folders_left: settings.max_folders,
            recent: Recent::default(),
            path: Vec::new(),
        }
    }

    #[inline(always)]
    pub fn record(&mut self, entry: &Entry) {
        let origin = match entry.origin {
            Origin::Unstated => &[],
            Origin::Bucket(text) | Origin::Url(text) => text,
        };
        if !same(origin, &self.recent.origin) || entry.is_encoded != self.recent.is_encoded {
            self.recent =
                Recent { origin: origin.to_vec(), is_encoded: entry.is_encoded, ..Recent::default() };
        }
        let Recent { prefix, node, .. } = &self.recent;
        let node =
            if !prefix.is_empty() && starts_with(entry.key, prefix) { *node } else { self.look_up(entry) };
        let object = Tally { objects: 1, bytes: entry.size, newest: entry.modified };
        self.index.tree.nodes[node].tally.add(object);
        self.total.add(object);
    }

    #[inline(never)]
    fn look_up(&mut self, entry: &Entry) -> Id {
        let mut path = std::mem::take(&mut self.path);
        let key_start = self.spell(entry, &mut path);
        let (node, settled) = self.place(&path);
        self.recent.prefix.clear();
        if let Some((start, settled)) = key_start.zip(settled).filter(|(start, settled)| settled >= start) {
            let length = match entry.is_encoded {
                true => uri::encoded_length(entry.key, settled - start),
                false => entry.key.len().saturating_sub(path.len() - settled),
            };
            self.recent.prefix.extend_from_slice(&entry.key[..length]);
            self.recent.node = node;
        }
        self.path = path;
        node
    }

    /// Writes the object's canonical path, and gives the place from which it follows the key byte for byte.
    fn spell(&mut self, entry: &Entry, path: &mut Vec<u8>) -> Option<usize> {
        path.clear();
        let transcoded = match entry.is_encoded || entry.key.is_ascii() || str::from_utf8(entry.key).is_ok() {
            true => None,
            false => Source::new(entry.key.to_vec()).ok(),
        };
        let key = transcoded.as_ref().map_or(entry.key, |source| source.text().as_bytes());
        if !matches!(entry.origin, Origin::Bucket(_)) && uri::is_absolute(key) {
            path.extend_from_slice(uri::canonical(&String::from_utf8_lossy(key)).as_bytes());
            return (transcoded.is_none() && str::from_utf8(key).is_ok()).then(|| uri::root_length(path));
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
        transcoded.is_none().then_some(start)
    }

    fn start_of(&mut self, origin: Origin) -> String {
        let base = &self.index.base;
        let (scheme, bucket) = uri::root(base).split_once("://").unwrap_or_default();
        match origin {
            Origin::Bucket(named) if bucket.as_bytes().strip_suffix(b"/") == Some(named) => {
                return uri::root(base).to_owned();
            }
            Origin::Bucket(named) => return uri::folder(&format!("s3://{}", String::from_utf8_lossy(named))),
            // mc gives keys from the last slash of the address that it listed, whose path starts with the bucket.
            Origin::Url(url) if !self.base_is_given => {
                let url = String::from_utf8_lossy(url);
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

    /// The node for `path`, and the length of a prefix that settles it whatever follows.
    fn place(&mut self, path: &[u8]) -> (Id, Option<usize>) {
        let descent = self.index.descend(path);
        let reached = &self.index.tree.nodes[descent.node];
        match descent.owner {
            Some(owner) if matches!(self.index.tree.nodes[owner].role, Role::SharedWritePath(_)) => {
                (self.index.writer_of(owner, path).unwrap_or(owner), None)
            }
            Some(owner) => (owner, (!reached.has_known_children).then_some(descent.length)),
            None if reached.is_in_warehouse => self.place_in_warehouse(descent.node, path, descent.length),
            None => self.place_outside(descent.node, path, descent.length),
        }
    }

    /// What lies outside the warehouse is told apart only by its first folder.
    fn place_outside(&mut self, known: Id, path: &[u8], start: usize) -> (Id, Option<usize>) {
        match folder_names(path, start).next() {
            Some(name) => (self.child(known, name, start), Some(start + name.len())),
            None if path[start..].contains(&b'\\') => (self.child(known, &path[start..], start), None),
            None => (known, None),
        }
    }

    /// Follows the path down to what looks like a table's own folder. Only the report decides which of
    /// these folders go together, since a later object may show that one of them is in use.
    fn place_in_warehouse(&mut self, known: Id, path: &[u8], start: usize) -> (Id, Option<usize>) {
        let (mut end, mut kept, mut is_inside_table, mut is_settled) = (start, start, false, false);
        for (level, name) in folder_names(path, start).enumerate() {
            end += name.len();
            match self.index.role_of(name) {
                Role::Named(tabular) if !self.index.has_location(tabular) => {
                    (is_inside_table, is_settled) = (false, true)
                }
                Role::Namespace => is_inside_table = false,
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
        if kept == start {
            return (
                if start == path.len() { known } else { self.child(known, &path[start..], start) },
                None,
            );
        }
        let node =
            folder_names(&path[..kept], start).fold(known, |parent, name| self.child(parent, name, kept));
        (node, is_settled.then_some(kept))
    }

    /// Finds or adds a folder that the catalog does not name. Once the tree is full, gives one node
    /// for all the further children of `parent`.
    pub fn child(&mut self, parent: Id, name: &[u8], path_bytes: usize) -> Id {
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
pub fn is_part_of_a_table(name: &[u8]) -> bool {
    matches!(
        name,
        b"data/" | b"metadata/" | [b'_', ..] | [b'0' | b'1', b'0' | b'1', b'0' | b'1', b'0' | b'1', b'/']
    ) || name.contains(&b'=')
}
