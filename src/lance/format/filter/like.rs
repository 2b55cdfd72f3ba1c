//! The patterns of `LIKE`.

use memchr::memmem::Finder;

/// A pattern with `_` may compare each of its bytes with each byte of a value.
pub(super) const MAX_PATTERN_BYTES: usize = 4096;

/// Stands for `_`. No UTF-8 holds it.
const ANY_CHARACTER: u8 = 0xff;

/// What lies between its `%` signs.
pub(super) struct Pattern {
    first: Vec<u8>,
    middle: Vec<Part>,
    /// `None` without a `%`.
    last: Option<Vec<u8>>,
}

struct Part {
    bytes: Vec<u8>,
    /// Finds the bytes before its first `_`.
    start: Finder<'static>,
}

impl Pattern {
    pub(super) fn new(pattern: &str) -> Self {
        let mut parts = Vec::new();
        let mut part = Vec::new();
        let mut bytes = pattern.bytes();
        while let Some(byte) = bytes.next() {
            match byte {
                b'%' => parts.push(std::mem::take(&mut part)),
                b'_' => part.push(ANY_CHARACTER),
                b'\\' => part.push(bytes.next().unwrap_or(byte)),
                _ => part.push(byte),
            }
        }
        if parts.is_empty() {
            return Self { first: part, middle: Vec::new(), last: None };
        }
        let first = parts.remove(0);
        let mut middle = Vec::new();
        for bytes in parts {
            let plain = memchr::memchr(ANY_CHARACTER, &bytes).unwrap_or(bytes.len());
            middle.push(Part { start: Finder::new(&bytes[..plain]).into_owned(), bytes });
        }
        Self { first, middle, last: Some(part) }
    }

    pub(super) fn matches(&self, text: &[u8]) -> bool {
        let Some(rest) = after(&self.first, text) else { return false };
        let Some(last) = &self.last else { return rest.is_empty() };
        // The earliest place for each part leaves the most for the next, so none is tried twice.
        let between = before(last, rest);
        between
            .and_then(|text| self.middle.iter().try_fold(text, |text, part| part.after_first(text)))
            .is_some()
    }
}

impl Part {
    fn after_first<'a>(&self, mut text: &'a [u8]) -> Option<&'a [u8]> {
        loop {
            text = &text[self.start.find(text)?..];
            if self.start.needle().len() == self.bytes.len() {
                return Some(&text[self.bytes.len()..]);
            }
            match after(&self.bytes, text) {
                Some(rest) => return Some(rest),
                None => text = after(&[ANY_CHARACTER], text)?,
            }
        }
    }
}

fn continues_character(byte: u8) -> bool {
    byte & 0xc0 == 0x80
}

/// What follows `part`, if the text starts with it.
#[inline(always)]
fn after<'a>(part: &[u8], mut text: &'a [u8]) -> Option<&'a [u8]> {
    for &wanted in part {
        let (&byte, rest) = text.split_first()?;
        text = rest;
        if wanted == ANY_CHARACTER {
            text = &text[text.iter().take_while(|&&byte| continues_character(byte)).count()..];
        } else if wanted != byte {
            return None;
        }
    }
    Some(text)
}

/// What precedes `part`, if the text ends with it.
#[inline(always)]
fn before<'a>(part: &[u8], mut text: &'a [u8]) -> Option<&'a [u8]> {
    for &wanted in part.iter().rev() {
        text = match wanted {
            ANY_CHARACTER => &text[..text.iter().rposition(|&byte| !continues_character(byte))?],
            _ => text.split_last().filter(|&(&byte, _)| byte == wanted)?.1,
        };
    }
    Some(text)
}
