//! Quoted text. It is borrowed from the source unless it has escapes.

use super::Reader;
use crate::base::diagnostic::Span;
use crate::base::input::fault::{Fault, Read};
use crate::base::input::forgiven::Leniency;
use std::borrow::Cow;

impl<'a> Reader<'a> {
    /// Reads the string whose opening quote is next.
    #[inline(always)]
    pub(super) fn string(&mut self) -> Read<Cow<'a, str>> {
        let start = self.at + 1;
        let rest = self.text.as_bytes().get(start..).unwrap_or_default();
        let end =
            start + rest.iter().take_while(|&&byte| byte >= b' ' && byte != b'"' && byte != b'\\').count();
        if self.byte(end) == Some(b'"') && self.byte(self.at) == Some(b'"') {
            self.at = end + 1;
            return Ok(Cow::Borrowed(&self.text[start..end]));
        }
        self.escaped_string(false).map(Cow::Owned)
    }

    /// Reads `'text'`, `r"text"` or `f"text {field}"`.
    #[cold]
    pub(super) fn python_string(&mut self) -> Read<Cow<'a, str>> {
        let (start, prefix) = (self.at, self.byte(self.at).filter(u8::is_ascii_alphabetic));
        self.at += usize::from(prefix.is_some());
        self.code = true;
        let text = self.escaped_string(prefix == Some(b'r'))?;
        self.forgiven.add(Leniency::Python, Span::new(start, self.at));
        Ok(Cow::Owned(if prefix == Some(b'f') { fields_as_variables(&text) } else { text }))
    }

    fn escaped_string(&mut self, raw: bool) -> Read<String> {
        let (open, quote) = (self.at, self.byte(self.at));
        let mut text = String::new();
        self.at += 1;
        loop {
            let start = self.at;
            let is_plain = |&&byte: &&u8| byte >= b' ' && byte != b'\\' && Some(byte) != quote;
            self.at += self.rest().iter().take_while(is_plain).count();
            text.push_str(&self.text[start..self.at]);
            match self.byte(self.at) {
                Some(b'\\') if raw => {
                    text.push('\\');
                    self.at += 1;
                }
                Some(b'\\') => text.push(self.escape()?),
                None | Some(b'\n' | b'\r') => {
                    return Err(Fault::at(self.text, open, "this string is not closed on its line"));
                }
                Some(..b' ') => {
                    return Err(self.fault("a tab or control character in a string must be escaped"));
                }
                Some(_) => {
                    self.at += 1;
                    return Ok(text);
                }
            }
        }
    }

    fn escape(&mut self) -> Read<char> {
        let (code, len) = match self.byte(self.at + 1) {
            Some(byte @ (b'"' | b'\\' | b'/')) => (Some(byte.into()), 2),
            Some(b'b') => (Some(8), 2),
            Some(b't') => (Some(9), 2),
            Some(b'n') => (Some(10), 2),
            Some(b'f') => (Some(12), 2),
            Some(b'r') => (Some(13), 2),
            Some(b'u') => match (self.hex(2, 4), self.rest().get(6..8), self.hex(8, 4)) {
                (Some(high @ 0xd800..0xdc00), Some(b"\\u"), Some(low @ 0xdc00..0xe000)) => {
                    (Some(0x10000 + ((high - 0xd800) << 10) + (low - 0xdc00)), 12)
                }
                (code, ..) => (code, 6),
            },
            Some(b'\'') if self.code => (Some(b'\''.into()), 2),
            Some(b'x') if self.code => (self.hex(2, 2), 4),
            Some(b'U') if self.code => (self.hex(2, 8), 10),
            _ => return Err(self.fault("this escape does not exist; write a backslash as `\\\\`")),
        };
        let character = code.and_then(char::from_u32);
        let character = character.ok_or_else(|| self.fault("this escape does not give a whole character"))?;
        self.at += len;
        Ok(character)
    }

    fn hex(&self, offset: usize, len: usize) -> Option<u32> {
        let digits = self.rest().get(offset..offset + len)?;
        digits.iter().try_fold(0, |code, &digit| Some(code << 4 | char::from(digit).to_digit(16)?))
    }
}

/// Rewrites an f-string's `{field}` as `${field}`, and its doubled braces as single ones.
fn fields_as_variables(template: &str) -> String {
    let mut text = String::new();
    let mut characters = template.chars().peekable();
    let mut in_field = false;
    while let Some(character) = characters.next() {
        match character {
            '}' if in_field => in_field = false,
            '{' | '}' if characters.next_if_eq(&character).is_some() => {}
            '{' => {
                in_field = true;
                text.push('$');
            }
            _ => {}
        }
        text.push(character);
    }
    text
}
