//! Shortcuts to a key's table, learnt from the keys before it. They work on keys as the listing
//! spells them, so that most are never decoded or copied.

use super::listing::ListedObject;
use super::tree::{Id, Role, Tree};
use super::{scan, uri, uuids};

/// The start of some keys, and the folder that it stands for.
#[derive(Default)]
pub(super) struct Prefix {
    text: Vec<u8>,
    node: Option<Id>,
}

impl Prefix {
    pub(super) fn set(&mut self, text: &[u8], node: Id) {
        self.text.clear();
        self.text.extend_from_slice(text);
        self.node = Some(node);
    }

    #[inline(always)]
    pub(super) fn node_for(&self, key: &[u8]) -> Option<Id> {
        if scan::starts_with(key, &self.text) { self.node } else { None }
    }

    /// For a key that has this prefix.
    #[inline(always)]
    pub(super) fn rest_of<'a>(&self, key: &'a [u8]) -> &'a [u8] {
        &key[self.text.len()..]
    }
}

/// Holds for one origin and one encoding of keys.
#[derive(Default)]
pub(super) struct Recent {
    pub origin: Vec<u8>,
    pub is_encoded: bool,
    /// The canonical form of `origin`, once a key has needed it.
    pub start: Option<String>,
    /// Listings mostly come folder by folder: every key with this prefix is counted under its node.
    pub settled: Prefix,
    /// The same for a folder that no table claims, unless a UUID further down says whose it is.
    pub unclaimed: Prefix,
    /// For keys in no order, the way down to the warehouse is still the same.
    pub warehouse: Prefix,
    decoded: Vec<u8>,
}

impl Recent {
    pub(super) fn new(origin: &[u8], is_encoded: bool) -> Self {
        Self { origin: origin.to_vec(), is_encoded, ..Self::default() }
    }

    pub(super) fn unclaimed_folder_of(&self, entry: &ListedObject) -> Option<Id> {
        let node = self.unclaimed.node_for(entry.key)?;
        let rest = self.unclaimed.rest_of(entry.key);
        let folders = &rest[..memchr::memrchr(b'/', rest).unwrap_or(0)];
        let is_marker = |name: &[u8]| matches!(name, [b'_' | b'.', ..]);
        let tells_nothing =
            folders.len() < uuids::SHORTEST && !folders.split(|&byte| byte == b'/').any(is_marker);
        // A percent sign may hide a slash, or a byte that is not UTF-8.
        let is_plain = memchr::memchr(b'%', rest).is_none() && (rest.is_ascii() || uri::is_text(rest));
        (tells_nothing && is_plain).then_some(node)
    }

    /// The usual case: the key lies in the warehouse, in a table that has nothing nested in it.
    pub(super) fn table_of(&mut self, entry: &ListedObject, tree: &Tree) -> Option<Id> {
        let mut id = self.warehouse.node_for(entry.key)?;
        let mut length = self.warehouse.text.len();
        loop {
            let rest = &entry.key[length..];
            let mut name = &rest[..memchr::memchr(b'/', rest)? + 1];
            length += name.len();
            if entry.is_encoded
                && (memchr::memchr(b'%', name).is_some() || memchr::memchr(b'+', name).is_some())
            {
                self.decoded.clear();
                uri::decode_into(name, &mut self.decoded);
                name = &self.decoded;
            }
            id = tree.child(id, name)?;
            match &tree.nodes[id] {
                node if node.has_known_children && node.role == Role::Plain => {}
                node if !node.has_known_children && matches!(node.role, Role::Claimed(_)) => break,
                _ => return None,
            }
        }
        self.settled.set(&entry.key[..length], id);
        Some(id)
    }
}
