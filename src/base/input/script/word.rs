//! One argument of a command, as the program would receive it.

use crate::base::input::piece::Piece;
use crate::base::input::variable::{name_len, variable_len};
use std::ops::Range;

pub(super) fn ends_word(byte: u8) -> bool {
    byte.is_ascii_whitespace() || b"=;|&(),<>[]{}".contains(&byte)
}

/// The word that starts at `start`, and where it ends. It may start, or end, `in_quotes`: a command
/// that is substituted between double quotes has words of its own.
pub(super) fn word(text: &str, start: usize, in_quotes: &mut bool) -> (Piece, usize) {
    let mut word = Word { text, at: start, piece: Piece::default() };
    loop {
        if *in_quotes && word.double_quoted() {
            return (word.piece, word.at);
        }
        *in_quotes = false;
        match word.rest() {
            [b'"', b'"', b'"', rest @ ..] | [b'\'', b'\'', b'\'', rest @ ..]
                if !matches!(rest, [b'$', ..]) =>
            {
                word.literal(3)
            }
            [b'\'', ..] => word.literal(1),
            [b'$', b'\'', ..] => word.ansi_c(),
            [b'"', ..] => (word.at, *in_quotes) = (word.at + 1, true),
            [b'\\' | b'`' | b'^', b'\n' | b'\r', ..] => return (word.piece, word.at + 1),
            [b'\\', 0..0x80, ..] => word.escaped(),
            // `$(…)` is a variable only inside a value; on its own it may hold the command we look for.
            [b'$', b'(', ..] if !word.is_json() => return (word.piece, word.at + 1),
            [byte, ..] if !ends_word(*byte) => word.variable_or_character(),
            _ => return (word.piece, word.at),
        }
    }
}

/// The body of a here-document, with its variables written as `${VAR}`.
pub(super) fn expand(text: &str, body: Range<usize>) -> Piece {
    let mut word = Word { text: &text[..body.end], at: body.start, piece: Piece::default() };
    loop {
        match word.rest() {
            [] => return word.piece,
            [b'\\', b'\\' | b'$' | b'`', ..] => word.escaped(),
            _ => word.variable_or_character(),
        }
    }
}

struct Word<'a> {
    text: &'a str,
    at: usize,
    piece: Piece,
}

impl<'a> Word<'a> {
    /// Text between single quotes, or between Python's triple quotes.
    fn literal(&mut self, quote_len: usize) {
        let start = self.at + quote_len;
        let quote = &self.text[self.at..start];
        // An apostrophe in prose opens nothing.
        let in_prose = self.piece.text.ends_with(char::is_alphabetic)
            && self.text[start..].starts_with(char::is_alphabetic)
            && !self.is_json();
        if in_prose {
            return self.character();
        }
        let end = self.text[start..].find(quote).map_or(self.text.len(), |len| start + len);
        self.piece.copy(self.text, start..end);
        self.at = self.text.len().min(end + quote_len);
    }

    fn ansi_c(&mut self) {
        self.at += 2;
        loop {
            match self.rest() {
                [] => return,
                [b'\'', ..] => return self.at += 1,
                [b'\\', b'n' | b'r' | b't', ..] => self.replace(2, " "),
                [b'\\', b'\\' | b'\'' | b'"', ..] => self.escaped(),
                _ => self.character(),
            }
        }
    }

    /// True if it stops inside a `$(` that may hold a document.
    fn double_quoted(&mut self) -> bool {
        let doubles_quotes =
            self.rest().strip_prefix(b"{").is_some_and(|rest| rest.trim_ascii_start().starts_with(b"\"\""));
        loop {
            match self.rest() {
                [] => return false,
                [b'"', b'"', ..] if doubles_quotes => self.escaped(),
                [b'"', ..] => {
                    self.at += 1;
                    return false;
                }
                rest @ [b'$', b'(', ..]
                    if !self.is_json() && variable_len(rest).is_none_or(|len| holds_object(&rest[..len])) =>
                {
                    self.at += 2;
                    return true;
                }
                [b'\\', b'\n', ..] => self.at += 2,
                [b'\\', b'\r', b'\n', ..] => self.at += 3,
                [b'\\' | b'`', b'"' | b'$' | b'`', ..] | [b'\\', b'\\', ..] => self.escaped(),
                _ => self.variable_or_character(),
            }
        }
    }

    fn variable_or_character(&mut self) {
        let rest = self.rest();
        let len = match rest {
            [b'$', ..] => variable_len(rest),
            [b'%', name @ ..] => cmd_variable_len(name),
            _ => None,
        };
        let Some(len) = len else { return self.character() };
        let written =
            self.text[self.at..self.at + len].trim_matches(['$', '%', '{', '}']).trim_start_matches("env:");
        let name = &written[..name_len(written.as_bytes())];
        self.replace(len, &format!("${{{}}}", if name.is_empty() { "output" } else { name }));
    }

    /// An escape character and the ASCII character that it protects.
    fn escaped(&mut self) {
        self.replace(2, &self.text[self.at + 1..self.at + 2]);
    }

    fn character(&mut self) {
        let end = self.text.ceil_char_boundary(self.at + 1);
        self.replace(end - self.at, &self.text[self.at..end]);
    }

    fn replace(&mut self, len: usize, text: &str) {
        self.piece.push(text, self.at..self.at + len);
        self.at += len;
    }

    fn is_json(&self) -> bool {
        self.piece.text.bytes().take(16).any(|byte| byte == b'{')
    }

    fn rest(&self) -> &'a [u8] {
        &self.text.as_bytes()[self.at..]
    }
}

fn holds_object(command: &[u8]) -> bool {
    command.windows(2).any(|pair| pair[0] != b'$' && pair[1] == b'{')
}

/// The length of cmd's `%NAME%`, given the text after the first sign. `%C3%A9` is no variable.
fn cmd_variable_len(text: &[u8]) -> Option<usize> {
    let len = name_len(text);
    let is_name = len > 2 && text[0].is_ascii_uppercase() && !text[..len].iter().any(u8::is_ascii_lowercase);
    (is_name && text.get(len) == Some(&b'%')).then_some(len + 2)
}
