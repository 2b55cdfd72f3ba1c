//! FSST: each stored byte stands for a symbol of up to eight bytes.

use crate::Result;
use crate::lance_format::bytes::{Cursor, corrupt, ensure};
use crate::lance_format::column::Budget;

/// The next byte stands for itself.
const ESCAPE: u8 = 255;
const SYMBOL: usize = 8;

pub struct Symbols {
    bytes: [[u8; SYMBOL]; 256],
    /// Zero for a code that has no symbol, and for the escape.
    lengths: [u8; 256],
}

impl Symbols {
    /// `None` when the table says that the values were left uncompressed.
    pub fn parse(table: &[u8]) -> Result<Option<Box<Self>>> {
        let mut table = Cursor(table);
        let header = table.take(8)?;
        if header[3] & 1 == 0 {
            return Ok(None);
        }
        let count = usize::from(header[0]);
        let mut symbols = Box::new(Self { bytes: [[0; SYMBOL]; 256], lengths: [0; 256] });
        symbols.bytes[..count].copy_from_slice(table.take((count * SYMBOL) as u64)?.as_chunks().0);
        symbols.lengths[..count].copy_from_slice(table.take(count as u64)?);
        ensure(
            symbols.lengths.iter().all(|&length| usize::from(length) <= SYMBOL),
            "an FSST symbol is too long",
        )?;
        Ok(Some(symbols))
    }

    /// Appends the expansion of `codes` to `out`. `ends` are ascending row ends, as if `codes` had
    /// been appended as they are; they are moved to match the expansion.
    pub fn expand(
        &self,
        codes: &[u8],
        ends: &mut [u32],
        out: &mut Vec<u8>,
        budget: &mut Budget,
    ) -> Result<()> {
        let base = out.len();
        // Counts the byte after an escape as a symbol too, so it is never too little.
        let most: u64 = codes.iter().map(|&code| u64::from(self.lengths[usize::from(code)].max(1))).sum();
        out.resize(base + budget.spend(most, 1)? + SYMBOL, 0);
        let (mut read, mut written) = (0, base);
        for end in ends {
            let next = *end as usize - base;
            written = self.expand_value(&codes[read..next], out, written)?;
            (read, *end) = (next, written as u32);
        }
        written = self.expand_value(&codes[read..], out, written)?;
        out.truncate(written);
        Ok(())
    }

    /// Copies whole symbols and advances by their lengths, so `out` needs slack at its end.
    #[inline]
    fn expand_value(&self, codes: &[u8], out: &mut [u8], mut written: usize) -> Result<usize> {
        let mut codes = codes.iter();
        while let Some(&code) = codes.next() {
            let length = usize::from(self.lengths[usize::from(code)]);
            if let (1.., Some(slot)) = (length, out[written..].first_chunk_mut()) {
                *slot = self.bytes[usize::from(code)];
                written += length;
            } else if let (ESCAPE, Some(&literal)) = (code, codes.next()) {
                out[written] = literal;
                written += 1;
            } else {
                return Err(corrupt("an FSST code has no symbol"));
            }
        }
        Ok(written)
    }
}
