//! What a search for orphans is asked.

use crate::{Result, error};

pub(super) const DAY_MS: i64 = 86_400_000;

#[derive(Clone, Debug)]
pub(crate) struct Options {
    /// Files are written before their commit, so a younger one may be part of a running write.
    pub older_than_ms: i64,
    pub shard: Option<Shard>,
    /// Tables that yield no orphans, and that are taken to borrow from no other if they cannot be read.
    pub skip: Vec<String>,
    /// Keeps the listing, and asks storage for the commits that a saved catalog lacks.
    pub is_for_sweep: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { older_than_ms: 3 * DAY_MS, shard: None, skip: Vec::new(), is_for_sweep: false }
    }
}

/// One of `count` shares of the tables.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Shard {
    /// From 1.
    pub(super) index: u32,
    pub(super) count: u32,
}

impl Shard {
    /// Reads `I/N`. Share 0 is share N, so that tasks may count from either.
    pub(crate) fn parse(text: &str) -> Result<Self> {
        match text.split_once('/').map(|(index, count)| (index.trim().parse(), count.trim().parse())) {
            Some((Ok(index), Ok(count @ 1..=100_000))) if index <= count => {
                Ok(Self { index: if index == 0 { count } else { index }, count })
            }
            _ => Err(error!(
                InvalidInput,
                "a shard is I/N, such as 2/8, with I at most N and N at most 100000"
            )),
        }
    }
}
