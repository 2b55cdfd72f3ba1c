//! A Bloom filter of every six bytes that stand together in a folder's name.
//!
//! Most new locations hold six bytes that no folder has yet, from a UUID or a serial number. That
//! proves in a probe or two that their pattern matches nothing.

const GRAM: usize = 6;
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
            for (word, bit) in places(name(self.names).as_bytes(), self.words.len()) {
                self.bits_set += usize::from(self.words[word] & bit == 0);
                self.words[word] |= bit;
            }
            self.names += 1;
        }
    }

    /// True only if no name holds `text`.
    pub fn lacks(&self, text: &[u8]) -> bool {
        self.words.is_empty() || places(text, self.words.len()).any(|(word, bit)| self.words[word] & bit == 0)
    }
}

/// The word and bit of each gram, last gram first. `words` is a power of two.
fn places(text: &[u8], words: usize) -> impl Iterator<Item = (usize, u32)> {
    let mut gram = 0_u64;
    let place = move |&byte: &u8| {
        gram = gram >> 8 | u64::from(byte) << (8 * (GRAM - 1));
        let hash = (gram.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32) as u32;
        ((hash >> 5) as usize & (words - 1), 1 << (hash & 31))
    };
    text.iter().rev().map(place).skip(GRAM - 1)
}
