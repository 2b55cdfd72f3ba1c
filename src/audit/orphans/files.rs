//! Every listed file as a hash of its path, and the tables that hold it.
//!
//! Two paths with one hash would both count as needed, which errs towards keeping.

use foldhash::fast::FixedState;
use hashbrown::{HashMap, HashTable};

/// Tables are read this many at a time at most, so a file's earlier holders cannot turn up again.
const RECENT_HOLDERS: usize = crate::base::io::PARALLEL;
/// One table would need twice its memory while it grows.
const TABLES: usize = 256;

/// Stands for a size that is kept apart, since it needs more than four bytes.
const LARGE: u32 = u32::MAX;

/// What keeps a file, strongest first.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Hold {
    #[default]
    Current,
    Metadata,
    Ref,
    History,
}

pub(super) const HOLDS: [Hold; 4] = [Hold::Current, Hold::Metadata, Hold::Ref, Hold::History];

#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct Holder {
    pub table: usize,
    pub hold: Hold,
}

/// Sixteen bytes, since there is one for each file.
#[derive(Clone, Copy, Default)]
pub(super) struct File {
    hash: (u32, u32),
    /// One more than the first holder's table, or zero.
    table: [u8; 3],
    flags: u8,
    /// As listed, or `LARGE`.
    size: u32,
}

impl File {
    const HOLD: u8 = 3;
    const HAS_MORE_HOLDERS: u8 = 1 << 2;
    pub(super) const LISTED: u8 = 1 << 3;
    pub(super) const COUNTED: u8 = 1 << 4;
    /// A listing of versions has the path twice, and one of them may be recent.
    pub(super) const RECENT: u8 = 1 << 5;
    /// A shard has handed it over by its hash alone.
    pub(super) const SETTLED: u8 = 1 << 6;

    fn key(&self) -> u64 {
        u64::from(self.hash.0) | u64::from(self.hash.1) << 32
    }

    pub(super) fn is(&self, flag: u8) -> bool {
        self.flags & flag != 0
    }

    /// Whether it did not have the flag before.
    pub(super) fn mark(&mut self, flag: u8) -> bool {
        let is_new = !self.is(flag);
        self.flags |= flag;
        is_new
    }

    pub(super) fn is_needed(&self) -> bool {
        self.table != [0; 3]
    }

    fn first_holder(&self) -> Option<Holder> {
        let [low, middle, high] = self.table;
        let table = (u32::from_le_bytes([low, middle, high, 0]) as usize).checked_sub(1)?;
        Some(Holder { table, hold: HOLDS[usize::from(self.flags & Self::HOLD)] })
    }
}

pub(super) struct Files {
    tables: Vec<HashTable<File>>,
    more_holders: HashMap<u64, Vec<Holder>, FixedState>,
    large_sizes: HashMap<u64, u64, FixedState>,
}

impl Default for Files {
    fn default() -> Self {
        Self {
            tables: vec![HashTable::new(); TABLES],
            more_holders: HashMap::default(),
            large_sizes: HashMap::default(),
        }
    }
}

fn halves(hash: u64) -> (u32, u32) {
    (hash as u32, (hash >> 32) as u32)
}

/// Uses bits that the tables themselves do not.
fn table_of(hash: u64) -> usize {
    (hash >> 40) as usize % TABLES
}

impl Files {
    /// One with no flags if the path is unknown.
    pub(super) fn get(&self, hash: u64) -> File {
        self.tables[table_of(hash)].find(hash, |file| file.hash == halves(hash)).copied().unwrap_or_default()
    }

    pub(super) fn entry(&mut self, hash: u64) -> &mut File {
        let entry = self.tables[table_of(hash)].entry(hash, |file| file.hash == halves(hash), File::key);
        entry.or_insert(File { hash: halves(hash), ..File::default() }).into_mut()
    }

    /// Of several versions of one path, the smallest size is kept.
    pub(super) fn list(&mut self, hash: u64, size: u64) {
        let small = u32::try_from(size).unwrap_or(LARGE);
        let file = self.entry(hash);
        file.size = if file.mark(File::LISTED) { small } else { file.size.min(small) };
        if file.size == LARGE {
            let known = self.large_sizes.entry(hash).or_insert(size);
            *known = size.min(*known);
        }
    }

    /// `None` if the path is not listed.
    pub(super) fn size(&self, hash: u64) -> Option<u64> {
        match self.get(hash) {
            file if !file.is(File::LISTED) => None,
            File { size: LARGE, .. } => self.large_sizes.get(&hash).copied(),
            file => Some(file.size.into()),
        }
    }

    /// Whether the table did not hold the file before.
    pub(super) fn hold(&mut self, hash: u64, holder: Holder) -> bool {
        let file = self.entry(hash);
        let first = file.first_holder();
        if first.is_none_or(|first| first.table == holder.table) {
            let [table @ .., _] = (holder.table as u32 + 1).to_le_bytes();
            let hold = first.map_or(holder.hold, |first| first.hold.min(holder.hold));
            (file.table, file.flags) = (table, file.flags & !File::HOLD | hold as u8);
            return first.is_none();
        }
        file.mark(File::HAS_MORE_HOLDERS);
        let others = self.more_holders.entry(hash).or_default();
        let known = others.iter_mut().rev().take(RECENT_HOLDERS).find(|other| other.table == holder.table);
        let is_new = known.map(|known| known.hold = known.hold.min(holder.hold)).is_none();
        others.extend(is_new.then_some(holder));
        is_new
    }

    pub(super) fn needed_without(&self, flag: u8) -> impl Iterator<Item = u64> {
        self.tables.iter().flatten().filter(move |file| file.is_needed() && !file.is(flag)).map(File::key)
    }

    pub(super) fn holders(&self, hash: u64) -> impl Iterator<Item = Holder> {
        let file = self.get(hash);
        let more = file.is(File::HAS_MORE_HOLDERS).then(|| self.more_holders.get(&hash)).flatten();
        file.first_holder().into_iter().chain(more.into_iter().flatten().copied())
    }
}
