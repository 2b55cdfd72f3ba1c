//! Finds the folders of a growing list that match a pattern, by the cheapest means that will do.

use super::grams::GramFilter;
use super::pattern::Pattern;
use super::sieve::Sieve;
use super::tree::{FolderId, Tree};

/// The folders that can match.
#[derive(Clone, Copy)]
pub enum Among {
    All,
    Parents,
}

impl Among {
    /// How many there are, and how many to expect in the end.
    fn count(self, tree: &Tree) -> (usize, usize) {
        match self {
            Self::All => (tree.len(), tree.capacity()),
            Self::Parents => (tree.parents().len(), 0),
        }
    }

    fn nth(self, tree: &Tree, index: usize) -> FolderId {
        match self {
            Self::All => index as FolderId,
            Self::Parents => tree.parents()[index],
        }
    }
}

/// Each part catches up with the folders when it is needed.
#[derive(Clone, Default)]
pub struct PatternIndex {
    long_grams: GramFilter<8>,
    /// Costs three times as much to fill, so it waits until the long grams have let too many patterns through.
    short_grams: Option<GramFilter<6>>,
    folders_walked: usize,
    sieve: Sieve,
}

/// The walk used up its allowance.
struct TooFar;

impl PatternIndex {
    /// A tabular at or below a matching folder, whose location has more than `length` characters.
    pub fn find(&mut self, tree: &Tree, among: Among, pattern: &Pattern, length: u16) -> Option<u32> {
        let (count, expected) = among.count(tree);
        let name = |index| tree.segment(among.nth(tree, index));
        if self.long_grams.rule_out(pattern, count, expected, &name)
            || self.short_grams.as_mut().is_some_and(|grams| grams.rule_out(pattern, count, expected, &name))
        {
            return None;
        }
        self.walk(tree, pattern, length).unwrap_or_else(|TooFar| {
            self.short_grams.get_or_insert_default();
            self.sift(tree, among, pattern, length)
        })
    }

    /// Tries every folder that starts like the pattern. All walks together visit no more folders than there are.
    fn walk(&mut self, tree: &Tree, pattern: &Pattern, length: u16) -> Result<Option<u32>, TooFar> {
        let mut address = String::new();
        // Each folder to visit, and the length of its parent's address with the slash.
        let mut waiting: Vec<_> = tree.newest_root().map(|root| (root, 0)).into_iter().collect();
        while let Some((folder, start)) = waiting.pop() {
            if self.folders_walked >= tree.len() {
                return Err(TooFar);
            }
            self.folders_walked += 1;
            waiting.extend(tree.next_sibling(folder).map(|sibling| (sibling, start)));
            address.truncate(start);
            address.push_str(tree.segment(folder));
            if !pattern.may_start_with(&address) {
                continue;
            }
            if pattern.matches(&address)
                && let Some(holder) = tree.holder_longer_than(folder, length)
            {
                return Ok(Some(holder));
            }
            address.push('/');
            waiting.extend(tree.first_held_child(folder).map(|child| (child, address.len())));
        }
        Ok(None)
    }

    fn sift(&mut self, tree: &Tree, among: Among, pattern: &Pattern, length: u16) -> Option<u32> {
        let mut address = String::new();
        for index in self.sieve.len()..among.count(tree).0 {
            let folder = among.nth(tree, index);
            address.clear();
            tree.push_address(folder, &mut address);
            self.sieve.add(folder, address.as_bytes());
        }
        self.sieve.find(pattern, &mut |folder| {
            let holder = tree.holder_longer_than(folder, length)?;
            address.clear();
            tree.push_address(folder, &mut address);
            pattern.matches(&address).then_some(holder)
        })
    }
}
