//! FSST: each stored byte stands for a symbol of up to eight bytes.

use super::bytes::{Cursor, ensure};
use super::column::{Budget, Column, View};
use crate::Result;
use crate::base::scan::starts_with;

/// The next byte stands for itself.
const ESCAPE: u8 = 255;
pub const LONGEST_SYMBOL: usize = 8;
/// Codes are expanded this many at a time, into a buffer whose bounds need no checking.
const BLOCK: usize = 1024;

#[derive(Clone, Debug)]
pub struct Symbols {
    bytes: [[u8; LONGEST_SYMBOL]; 256],
    /// Zero for a code that has no symbol, and for the escape.
    lengths: [u8; 256],
}

struct Block {
    expanded: [u8; (BLOCK + 1) * LONGEST_SYMBOL],
    /// Where each code starts in `expanded`.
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
        let mut symbols = Box::new(Self { bytes: [[0; _]; _], lengths: [0; _] });
        symbols.bytes[..count].copy_from_slice(table.take((count * LONGEST_SYMBOL) as u64)?.as_chunks().0);
        symbols.lengths[..count].copy_from_slice(table.take(count as u64)?);
        let fit = symbols.lengths.iter().all(|&length| usize::from(length) <= LONGEST_SYMBOL);
        ensure(fit, "an FSST symbol is too long")?;
        Ok(Some(symbols))
    }

    /// Proves, without expanding them, that `codes` expand without error and to ASCII alone.
    pub fn give_ascii(&self, codes: &[u8]) -> bool {
        let is_ascii_symbol = |code: usize| self.lengths[code] > 0 && self.bytes[code].is_ascii();
        (0..ESCAPE.into()).all(is_ascii_symbol)
            && memchr::memchr_iter(ESCAPE, codes).all(|at| codes.get(at + 1).is_some_and(u8::is_ascii))
    }

    fn symbol(&self, code: u8) -> &[u8] {
        &self.bytes[usize::from(code)][..self.lengths[usize::from(code)].into()]
    }

    /// False only if `codes` expand to nothing that holds `byte`.
    pub fn may_give(&self, codes: &[u8], byte: u8) -> bool {
        (0..ESCAPE).any(|code| self.symbol(code).contains(&byte))
            || memchr::memchr_iter(ESCAPE, codes).any(|at| codes.get(at + 1) == Some(&byte))
    }

    /// The first row that is not null by `nulls` and expands to `value`, found without expanding any.
    pub fn position(&self, codes: View, nulls: &[bool], value: &[u8]) -> Option<usize> {
        // Paths tend to share their start, so a row's last code rules most of them out.
        let may_end: [bool; 256] = std::array::from_fn(|code| {
            value.ends_with(self.symbol(code as u8)) || value.last() == Some(&(code as u8))
        });
        for (row, &end) in codes.ends.iter().enumerate() {
            let last = codes.bytes.get((end as usize).wrapping_sub(1));
            let is_likely = value.is_empty() || last.is_some_and(|&code| may_end[usize::from(code)]);
            if is_likely && !nulls[row] && self.give(codes.value(row), value) {
                return Some(row);
            }
        }
        None
    }

    fn give(&self, mut codes: &[u8], mut value: &[u8]) -> bool {
        loop {
            let (piece, rest) = match codes {
                [] => return value.is_empty(),
                [ESCAPE, literal, rest @ ..] => (std::slice::from_ref(literal), rest),
                [code, rest @ ..] => (self.symbol(*code), rest),
            };
            if !starts_with(value, piece) {
                return false;
            }
            (codes, value) = (rest, &value[piece.len()..]);
        }
    }

    /// Replaces the codes of the rows from `first` on by what they stand for.
    pub fn expand(&self, column: &mut Column, first: usize, budget: &mut Budget) -> Result<()> {
        let base = column.view().start(first);
        let (codes, out, ends) = (column.bytes.split_off(base), &mut column.bytes, &mut column.ends);
        let mut block = Block { expanded: [0; _], starts: [0; _] };
        let (mut read, mut row) = (0, first);
        while read < codes.len() {
            let count = self.expand_block(&codes[read..], &mut block)?;
            while row < ends.len() && ends[row] as usize <= base + read + count {
                ends[row] = out.len() as u32 + u32::from(block.starts[ends[row] as usize - base - read]);
                row += 1;
            }
            out.extend_from_slice(&block.expanded[..budget.spend(block.starts[count].into(), 1)?]);
            read += count;
        }
        Ok(())
    }

    /// Expands the first codes without regard to rows, whose lengths no processor can predict.
    /// Returns how many it read: an escape's literal may lie just past the block.
    #[inline(never)]
    fn expand_block(&self, codes: &[u8], block: &mut Block) -> Result<usize> {
        let count = codes.len().min(BLOCK);
        let (mut read, mut written) = (0, 0);
        while read < count {
            let (code, at) = (usize::from(codes[read]), written % (BLOCK * LONGEST_SYMBOL));
            let length = usize::from(self.lengths[code]);
            block.starts[read % BLOCK] = at as u16;
            // All eight bytes are copied. The next symbol overwrites those past this one's length.
            if let Some(slot) = block.expanded.get_mut(at..).and_then(<[u8]>::first_chunk_mut) {
                *slot = self.bytes[code];
            }
            (read, written) = (read + 1, written + length);
            if length == 0 {
                ensure(code == usize::from(ESCAPE) && read < codes.len(), "an FSST code has no symbol")?;
                (block.expanded[at], block.starts[read]) = (codes[read], at as u16);
                (read, written) = (read + 1, written + 1);
            }
        }
        block.starts[read] = written as u16;
        Ok(read)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn symbols(count: u8) -> Box<Symbols> {
        let table =
            [&[count, 0, 0, 1, 0, 0, 0, 0][..], &b"12345678".repeat(count.into()), &vec![8; count.into()]];
        Symbols::parse(&table.concat()).unwrap().unwrap()
    }

    #[test]
    fn an_escape_at_the_end_of_a_block_takes_its_literal_along() {
        let mut column = Column::default();
        column.repeat(Some(&[0]), BLOCK - 1);
        column.repeat(Some(&[ESCAPE, b'!']), 2);
        column.repeat(None, 1);
        symbols(1).expand(&mut column, 1, &mut Budget::new(1)).unwrap();
        let values = [0, 1, BLOCK - 1, BLOCK, BLOCK + 1].map(|row| column.view().value(row));
        assert_eq!(values, [&b"\0"[..], b"12345678", b"!", b"!", b""]);
    }

    #[test]
    fn finds_rows_and_bytes_without_expanding_them() {
        let mut column = Column::default();
        for codes in [
            None,
            Some(&[0, 0][..]),
            Some(&[0, ESCAPE, b'%']),
            Some(&[ESCAPE, b'1', 0]),
            Some(&[0]),
            Some(&[]),
        ] {
            column.repeat(codes, 1);
        }
        let find = |value: &str| symbols(255).position(column.view(), &column.nulls, value.as_bytes());
        assert_eq!(
            ["12345678%", "112345678", "12345678", "", "1234567", "%"].map(find),
            [Some(2), Some(3), Some(4), Some(5), None, None]
        );
        assert_eq!(b"%8x".map(|byte| symbols(255).may_give(&column.bytes, byte)), [true, true, false]);
    }

    #[test]
    fn ascii_is_promised_only_where_no_code_can_break_the_promise() {
        assert!(symbols(255).give_ascii(&[254, ESCAPE, b'a']));
        assert!(!symbols(254).give_ascii(&[0]));
        assert!(!symbols(255).give_ascii(&[ESCAPE, 0xc3]));
        assert!(!symbols(255).give_ascii(&[0, ESCAPE]));
    }
}
