//! What any row of a page needs in formats 2.1 and 2.2, and is worth keeping between reads.

use super::levels::Levels;
use super::values::Dictionary;
use crate::lance::format::data_type::Shape;
use std::ops::Range;

/// One chunk of a mini-block page.
pub(super) struct Chunk {
    /// Where it lies in the file.
    pub start: u64,
    pub size: u64,
    pub values: u64,
    /// The rows that have an entry in it. A list may go on from one chunk to the next.
    pub rows: Range<u64>,
    /// Whether its first row started in an earlier chunk.
    pub continues: bool,
}

#[derive(Default)]
pub(super) struct Tables {
    pub chunks: Vec<Chunk>,
    pub dictionary: Option<Dictionary>,
    pub constant: Option<Vec<u8>>,
    /// Those of a constant page.
    pub levels: Levels,
    /// The shape of the values and the number of lists around them, as the manifest had it.
    pub read_as: Option<(Shape, u8)>,
}

impl Tables {
    pub(super) fn bytes(&self) -> usize {
        let dictionary = self.dictionary.as_ref().map_or(0, Dictionary::bytes);
        let constant = self.constant.as_ref().map_or(0, Vec::len);
        size_of::<Self>() + size_of_val(&self.chunks[..]) + dictionary + constant + self.levels.bytes()
    }
}
