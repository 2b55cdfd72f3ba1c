//! A hash index that stores only ids: the keys stay in the entries that the ids name.
//!
//! It probes one array in line. A library's table keeps tags and entries apart, which with a million
//! entries costs a second cache miss for every create.

use std::hash::{BuildHasher, Hasher};

/// A hash, never zero, and an id; or two zeros.
type Slot = (u32, u32);

#[derive(Clone, Default)]
pub struct IdTable {
    slots: Vec<Slot>,
    len: usize,
}

/// The hash of `key` among the keys of `scope`, such as the names of one namespace.
pub fn hash(scope: u32, key: &[u8]) -> u32 {
    let mut hasher = foldhash::quality::FixedState::default().build_hasher();
    hasher.write_u32(scope);
    hasher.write(key);
    hasher.finish() as u32
}

impl IdTable {
    #[inline(always)]
    fn home(&self, hash: u32) -> usize {
        ((u64::from(hash) * self.slots.len() as u64) >> 32) as usize
    }

    #[inline(always)]
    fn after(&self, at: usize) -> usize {
        if at + 1 == self.slots.len() { 0 } else { at + 1 }
    }

    /// The slot of the first match, or else the empty one where the search ends.
    #[inline(always)]
    fn probe(&self, hash: u32, is_match: impl Fn(u32) -> bool) -> usize {
        let (hash, mut at) = (hash | 1, self.home(hash | 1));
        while self.slots.get(at).is_some_and(|&(stored, id)| stored != 0 && !(stored == hash && is_match(id)))
        {
            at = self.after(at);
        }
        at
    }

    pub fn find(&self, hash: u32, is_match: impl Fn(u32) -> bool) -> Option<u32> {
        self.slots.get(self.probe(hash, is_match)).filter(|slot| slot.0 != 0).map(|slot| slot.1)
    }

    pub fn insert(&mut self, hash: u32, id: u32) {
        self.reserve(1);
        let at = self.probe(hash, |_| false);
        (self.slots[at], self.len) = ((hash | 1, id), self.len + 1);
    }

    /// At most two slots in three are ever taken.
    #[inline(always)]
    pub fn reserve(&mut self, more: usize) {
        if (self.len + more) * 3 > self.slots.len() * 2 {
            self.grow(((self.len + more) * 2).max(self.slots.len() * 2));
        }
    }

    #[inline(never)]
    fn grow(&mut self, slots: usize) {
        let old = std::mem::replace(self, Self { slots: vec![(0, 0); slots], len: 0 });
        old.slots.into_iter().filter(|slot| slot.0 != 0).for_each(|(hash, id)| self.insert(hash, id));
    }

    pub fn remove(&mut self, hash: u32, id: u32) {
        let mut gap = self.probe(hash, |stored| stored == id);
        if self.slots.get(gap).is_none_or(|slot| slot.0 == 0) {
            return;
        }
        // Later entries of the run close the gap, unless that would put them before their home.
        let mut at = self.after(gap);
        while self.slots[at].0 != 0 {
            let distance_from = |start: usize| (at + self.slots.len() - start) % self.slots.len();
            if distance_from(self.home(self.slots[at].0)) >= distance_from(gap) {
                (self.slots[gap], gap) = (self.slots[at], at);
            }
            at = self.after(at);
        }
        (self.slots[gap], self.len) = ((0, 0), self.len - 1);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        /// Few hashes, some at each end of the array, so that runs are long and wrap round.
        #[test]
        fn holds_what_a_list_holds(changes in prop::collection::vec((0..40_u32, any::<bool>()), 0..200)) {
            let hash_of = |id: u32| (id % 9).wrapping_mul(u32::MAX / 8);
            let (mut table, mut held) = (IdTable::default(), [false; 40]);
            for (id, is_held) in changes {
                match (held[id as usize], is_held) {
                    (false, true) => table.insert(hash_of(id), id),
                    (_, false) => table.remove(hash_of(id), id),
                    (true, true) => {}
                }
                held[id as usize] = is_held;
                let found = (0..40).map(|id| table.find(hash_of(id), |stored| stored == id).is_some());
                prop_assert_eq!(found.collect::<Vec<_>>(), held);
            }
        }
    }
}
