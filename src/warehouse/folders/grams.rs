//! A Bloom filter of every six and every eight bytes that stand together in a folder's name.
//!
//! Most new locations hold a stretch that no folder has yet, such as a serial number. That proves
//! in a probe or two that their pattern matches nothing.

const FIRST_WORDS: usize = 1 << 8;

#[derive(Clone, Default)]
pub struct GramFilter {
    words: Vec<u32>,
    bits_set: usize,
    names: usize,
}

impl GramFilter {
    /// Takes in the names up to `count`. A filter that is a quarter full starts over, larger.
    pub fn catch_up<'a>(&mut self, count: usize, name: &dyn Fn(usize) -> &'a str) {
        while self.names < count {
            if self.bits_set >= self.words.len() * 8 {
                *self =
                    Self { words: vec![0; (self.words.len() * 4).max(FIRST_WORDS)], bits_set: 0, names: 0 };
            }
            each_place(name(self.names).as_bytes(), self.words.len(), |word, bit| {
                self.bits_set += usize::from(self.words[word] & bit == 0);
                self.words[word] |= bit;
            });
            self.names += 1;
        }
    }

    /// True only if no name holds `text`.
    pub fn lacks(&self, text: &[u8]) -> bool {
        let mut is_lacking = self.words.is_empty();
        each_place(text, self.words.len(), |word, bit| {
            is_lacking = is_lacking || self.words[word] & bit == 0
        });
        is_lacking
    }
}

/// Visits the word and bit of each gram. `words` is a power of two.
#[inline(always)]
fn each_place(text: &[u8], words: usize, mut visit: impl FnMut(usize, u32)) {
    let mut window = 0_u64;
    for (index, &byte) in text.iter().enumerate() {
        window = window << 8 | u64::from(byte);
        for (length, gram) in [(6, window & 0xFFFF_FFFF_FFFF), (8, window)] {
            if index + 1 >= length {
                let hash = ((gram ^ gram >> 29).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) as u32;
                visit((hash >> 5) as usize & words.wrapping_sub(1), 1 << (hash & 31));
            }
        }
    }
}
