//! What reading keeps in memory: manifests, files' metadata, deleted rows and searched columns.
//!
//! Nothing here goes out of date. A key names a store, which stands for its credentials too, and either a commit or
//! files with random names, so a table that is made anew shares no key with the old one.

use crate::base::order::sorted;
use foldhash::fast::FixedState;
use hashbrown::HashMap;
use std::any::Any;
use std::cell::{Cell, RefCell};
use std::rc::Rc;

/// For all connections without a session together, since a Worker may make one for each request.
const SHARED_BYTES: usize = 64 << 20;
/// What an entry costs beside its key and its value's buffers.
const ENTRY_BYTES: usize = 320;

/// The least recently used entries go first.
#[derive(Clone)]
pub(crate) struct RowCache {
    pool: Rc<RefCell<Pool>>,
    /// Caches that share a pool see only their own entries.
    owner: u64,
}

#[derive(Default)]
struct Pool {
    max_bytes: usize,
    bytes: usize,
    uses: u64,
    entries: HashMap<Vec<u8>, Entry, FixedState>,
}

struct Entry {
    value: Rc<dyn Any>,
    bytes: usize,
    last_use: u64,
}

#[derive(Clone)]
pub(crate) struct Key(Vec<u8>);

impl Key {
    pub(crate) fn number(mut self, number: u64) -> Self {
        self.0.extend_from_slice(&number.to_le_bytes());
        self
    }

    pub(crate) fn text(self, text: &str) -> Self {
        let mut key = self.number(text.len() as u64);
        key.0.extend_from_slice(text.as_bytes());
        key
    }
}

impl Default for RowCache {
    fn default() -> Self {
        thread_local! {
            static SHARED: RowCache = RowCache::new(SHARED_BYTES);
            static OWNERS: Cell<u64> = const { Cell::new(0) };
        }
        OWNERS.set(OWNERS.get() + 1);
        Self { owner: OWNERS.get(), ..SHARED.with(Self::clone) }
    }
}

impl RowCache {
    pub(crate) fn new(max_bytes: usize) -> Self {
        Self { pool: Rc::new(RefCell::new(Pool { max_bytes, ..Pool::default() })), owner: 0 }
    }

    pub(crate) fn bytes(&self) -> usize {
        self.pool.borrow().bytes
    }

    pub(crate) fn resize(&self, max_bytes: usize) {
        let mut pool = self.pool.borrow_mut();
        pool.max_bytes = max_bytes;
        pool.evict();
    }

    /// The most that one query may keep, which leaves a share for the small things that reading needs.
    pub(super) fn room(&self) -> u64 {
        self.pool.borrow().max_bytes as u64 / 4 * 3
    }

    /// The start of a key for this kind of value.
    pub(crate) fn key(&self, kind: &str) -> Key {
        Key(Vec::new()).number(self.owner).text(kind)
    }

    pub(crate) fn get<T: 'static>(&self, key: &Key) -> Option<Rc<T>> {
        self.find(key)?.downcast().ok()
    }

    fn find(&self, key: &Key) -> Option<Rc<dyn Any>> {
        let pool = &mut *self.pool.borrow_mut();
        let entry = pool.entries.get_mut(&key.0)?;
        pool.uses += 1;
        entry.last_use = pool.uses;
        Some(entry.value.clone())
    }

    pub(crate) fn keep(&self, key: Key, value: Rc<dyn Any>, bytes: usize) {
        let bytes = bytes + key.0.capacity() + ENTRY_BYTES;
        let fits = bytes as u64 <= self.room();
        let pool = &mut *self.pool.borrow_mut();
        pool.bytes -= pool.entries.remove(&key.0).map_or(0, |replaced| replaced.bytes);
        if fits {
            pool.uses += 1;
            pool.bytes += bytes;
            pool.entries.insert(key.0, Entry { value, bytes, last_use: pool.uses });
            pool.evict();
        }
    }
}

impl Pool {
    /// Frees somewhat more than it must, so that the entries are seldom sorted.
    fn evict(&mut self) {
        if self.bytes <= self.max_bytes {
            return;
        }
        let entries: Vec<&Entry> = self.entries.values().collect();
        let mut last_evicted = 0;
        for position in sorted(entries.len(), &|a, b| entries[a].last_use.cmp(&entries[b].last_use)) {
            if self.bytes <= self.max_bytes / 16 * 15 {
                break;
            }
            self.bytes -= entries[position].bytes;
            last_evicted = entries[position].last_use;
        }
        self.entries.retain(|_, entry| entry.last_use > last_evicted);
    }
}
