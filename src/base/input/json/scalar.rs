//! Numbers, literals and what stands in for a value.

use super::Reader;
use crate::base::diagnostic::Span;
use crate::base::input::Value;
use crate::base::input::fault::Read;
use crate::base::input::forgiven::Leniency;
use crate::base::input::variable::{name_len, variable_len};
use std::borrow::Cow;

impl<'a> Reader<'a> {
    pub(super) fn scalar(&mut self) -> Read<Value<'a>> {
        let start = self.at;
        let value = match self.rest() {
            [b'"', ..] => Value::String(self.string()?),
            [b'\'', ..] | [b'f' | b'r' | b'u', b'"' | b'\'', ..] => Value::String(self.python_string()?),
            rest @ [b'-' | b'0'..=b'9', ..] => {
                self.at +=
                    number_len(rest).ok_or_else(|| self.fault("this is no number; text needs quotes"))?;
                Value::Number(Cow::Borrowed(&self.text[start..self.at]))
            }
            [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => return self.word(),
            [] => return Err(self.fault("the text ends where a value should follow")),
            rest => {
                let len = variable_len(rest).ok_or_else(|| self.unexpected(start, "expected a value"))?;
                self.forgive(Leniency::Variable, len);
                Value::Unknown
            }
        };
        if self.code && self.operator_follows() { self.expression(start) } else { Ok(value) }
    }

    fn word(&mut self) -> Read<Value<'a>> {
        let rest = self.rest();
        let word = &rest[..name_len(rest)];
        let value = match word {
            b"true" | b"True" => Value::Bool(true),
            b"false" | b"False" => Value::Bool(false),
            b"null" | b"None" => Value::Null,
            _ if self.code || is_call(rest) => return self.expression(self.at),
            _ => return Err(self.fault("expected a value; text needs double quotes")),
        };
        if word[0].is_ascii_uppercase() {
            self.code = true;
            self.forgive(Leniency::Python, word.len());
        } else {
            self.at += word.len();
        }
        Ok(value)
    }

    #[inline(always)]
    fn operator_follows(&self) -> bool {
        !matches!(self.byte(self.at), Some(b',' | b'}' | b']'))
            && matches!(
                self.rest().trim_ascii_start(),
                [b'+' | b'*' | b'%' | b'.', ..] | [b'i', b'f', b' ', ..] | [b'o', b'r', b' ', ..]
            )
    }

    /// Steps over code that computes a value, such as `os.environ["BUCKET"]`.
    #[cold]
    fn expression(&mut self, start: usize) -> Read<Value<'a>> {
        let (mut depth, mut end) = (0u32, self.at);
        loop {
            match (self.rest(), depth) {
                ([b',' | b'}' | b']' | b')' | b'\n' | b'#', ..] | [b' ', b'/', b'/', ..] | [], 0) => break,
                ([b':', ..], 0) => return Err(self.fault("a comma or a quote is missing before this")),
                ([], _) => return Err(self.unexpected(start, "")),
                ([b'"' | b'\'', ..], _) => drop(self.string()?),
                (&[byte, ..], _) => {
                    depth += u32::from(b"([{".contains(&byte));
                    depth -= u32::from(b")]}".contains(&byte));
                    self.at += 1;
                    if byte.is_ascii_whitespace() {
                        continue;
                    }
                }
            }
            end = self.at;
        }
        self.at = end;
        self.forgiven.add(Leniency::Expression, Span::new(start, end));
        Ok(Value::Unknown)
    }
}

/// Whether the text starts like `os.getenv(` or `env[`, which no typo in JSON does.
fn is_call(text: &[u8]) -> bool {
    let after = text.iter().find(|byte| !byte.is_ascii_alphanumeric() && !b"._".contains(byte));
    matches!(after, Some(b'(' | b'['))
}

/// The length of the JSON number that starts the text, unless more of a word follows it.
pub(in crate::base::input) fn number_len(text: &[u8]) -> Option<usize> {
    let digits = |from: usize| {
        let count = text.get(from..)?.iter().take_while(|byte| byte.is_ascii_digit()).count();
        (count > 0).then_some(from + count)
    };
    let sign = usize::from(text.first() == Some(&b'-'));
    let mut end = if text.get(sign) == Some(&b'0') { sign + 1 } else { digits(sign)? };
    if text.get(end) == Some(&b'.') {
        end = digits(end + 1)?;
    }
    if matches!(text.get(end), Some(b'e' | b'E')) {
        end = digits(end + 1 + usize::from(matches!(text.get(end + 1), Some(b'+' | b'-'))))?;
    }
    let runs_on = text.get(end).is_some_and(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(byte));
    (!runs_on).then_some(end)
}
