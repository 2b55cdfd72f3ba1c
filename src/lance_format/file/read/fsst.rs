//! FSST: each stored byte stands for a symbol of up to eight bytes.

use crate::Result;
use crate::lance_format::bytes::{Cursor, ensure};
use crate::lance_format::column::Budget;

/// The next byte stands for itself.
const ESCAPE: usize = 255;
const SYMBOL: usize = 8;

/// Codes are expanded this many at a time, into a buffer whose bounds need no checking.
const BLOCK: usize = 1024;

pub struct Symbols {
    bytes: [[u8; SYMBOL]; 256],
    /// Zero for a code that has no symbol, and for the escape.
    lengths: [u8; 256],
    expanded: [u8; BLOCK * SYMBOL + SYMBOL],
    /// Where each code of the block starts in `expanded`.
    starts: [u16; BLOCK + 2],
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
        let mut symbols =
            Box::new(Self { bytes: [[0; _]; _], lengths: [0; _], expanded: [0; _], starts: [0; _] });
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
        &mut self,
        codes: &[u8],
        ends: &mut [u32],
        out: &mut Vec<u8>,
        budget: &mut Budget,
    ) -> Result<()> {
        let (base, mut read, mut row) = (out.len(), 0, 0);
        while read < codes.len() {
            let count = self.expand_block(&codes[read..])?;
            while row < ends.len() && ends[row] as usize <= base + read + count {
                ends[row] = out.len() as u32 + u32::from(self.starts[ends[row] as usize - base - read]);
                row += 1;
            }
            out.extend_from_slice(&self.expanded[..budget.spend(self.starts[count].into(), 1)?]);
            read += count;
        }
        Ok(())
    }

    /// Expands the first codes without regard to rows, whose lengths no processor can predict.
    /// Returns how many it read: an escape's literal may lie just past the block.
    #[inline(never)]
    fn expand_block(&mut self, codes: &[u8]) -> Result<usize> {
        let count = codes.len().min(BLOCK);
        let (mut read, mut written) = (0, 0);
        while read < count {
            let (code, at) = (usize::from(codes[read]), written % (BLOCK * SYMBOL));
            self.starts[read % BLOCK] = at as u16;
            if let Some(slot) = self.expanded.get_mut(at..).and_then(<[u8]>::first_chunk_mut) {
                *slot = self.bytes[code];
            }
            written += usize::from(self.lengths[code]);
            read += 1;
            if self.lengths[code] == 0 {
                ensure(code == ESCAPE && read < codes.len(), "an FSST code has no symbol")?;
                (self.expanded[at], self.starts[read]) = (codes[read], at as u16);
                (read, written) = (read + 1, written + 1);
            }
        }
        self.starts[read] = written as u16;
        Ok(read)
    }
}
