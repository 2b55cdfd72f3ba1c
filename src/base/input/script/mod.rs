//! Finds documents in a shell, PowerShell or cmd command, or in a program.

mod word;

use super::embedded::{Candidates, is_marked};
use super::fault::{Fault, HCL, Read};
use super::forgiven::Leniency;
use super::found::{Found, Layers, starts_with_key};
use super::json::Reader;
use super::piece::Piece;
use super::variable::name_len;
use word::word;

pub(super) fn read(text: &str, layers: Layers) -> Read<Found<'_>> {
    // What a browser's "Copy as cURL (cmd)" writes.
    if text.contains("^\"^{") {
        return Piece::of(text, 0..text.len()).unescaped('^').read(layers);
    }
    let mut script = Script {
        text,
        at: 0,
        layers,
        heredoc: None,
        brackets: Vec::new(),
        candidates: Candidates::default(),
    };
    while script.at < text.len() {
        script.step()?;
    }
    script.candidates.finish(text)
}

struct Script<'a> {
    text: &'a str,
    at: usize,
    layers: Layers,
    /// A here-document that starts on the next line.
    heredoc: Option<Heredoc<'a>>,
    /// For each bracket that is open inside a `"$(`, whether double quotes go on after it.
    brackets: Vec<bool>,
    candidates: Candidates<'a>,
}

struct Heredoc<'a> {
    end: &'a str,
    expands: bool,
}

impl Script<'_> {
    fn step(&mut self) -> Read<()> {
        let rest = &self.text.as_bytes()[self.at..];
        match rest {
            [b'\n', ..] => {
                self.at += 1;
                self.heredoc_body()?;
            }
            [b'#', ..] | [b'/', b'/', b' ', ..] => {
                self.at += memchr::memchr(b'\n', rest).unwrap_or(rest.len())
            }
            [b'(', ..] if !self.brackets.is_empty() => {
                self.brackets.push(false);
                self.at += 1;
            }
            [b')', ..] => {
                self.at += 1;
                if self.brackets.pop() == Some(true) {
                    self.word(true)?;
                }
            }
            [b'<', b'<', b'<', ..] => self.at += 3,
            [b'<', b'<', ..] => self.heredoc_start(),
            [b'@', quote @ (b'\'' | b'"'), b'\r' | b'\n', ..] => {
                let expands = *quote == b'"';
                self.heredoc = Some(Heredoc { end: if expands { "\"@" } else { "'@" }, expands });
                self.at += 2;
            }
            [b'@', b'{', ..]
                if is_marked(&self.text[self.at..self.text.floor_char_boundary(self.at + 128)])
                    && !rest[2..].iter().take(128).any(|&byte| byte == b':') =>
            {
                let cause =
                    "this is a PowerShell hashtable; pass what `ConvertTo-Json -Depth 9` prints for it";
                return Err(Fault::at(self.text, self.at, cause));
            }
            [b'{', inside @ ..] if starts_with_key(skip_comments(inside)) => self.literal()?,
            [b'{', inside @ ..]
                if starts_with_assignment(inside) && self.text[..self.at].trim_end().ends_with('=') =>
            {
                return Err(Fault::at(self.text, self.at, HCL));
            }
            [byte, ..] if word::ends_word(*byte) => self.at += 1,
            _ => self.word(false)?,
        }
        Ok(())
    }

    fn word(&mut self, mut in_quotes: bool) -> Read<()> {
        let (piece, end) = word(self.text, self.at, &mut in_quotes);
        self.at = end;
        self.brackets.extend(in_quotes.then_some(true));
        self.argument(piece)
    }

    /// An object that stands in the text without quotes around it.
    fn literal(&mut self) -> Read<()> {
        let start = self.at;
        let before = self.text[..start].trim_end();
        let after_operator = before.ends_with(['=', '(', ',', '[']) || before.ends_with("return");
        let mut reader =
            if after_operator { Reader::in_code(self.text, start) } else { Reader::new(self.text, start) };
        let outcome = reader.value();
        self.at = self.text.ceil_char_boundary(reader.at.max(start + 1));
        // The end of a broken object is unknown. An empty line is the best guess.
        let broken_end =
            || self.text[start..].find("\n\n").map_or(self.text.len(), |len| start + len).max(self.at);
        self.at = if outcome.is_ok() { self.at } else { broken_end() };
        let outcome = outcome.map(|document| Found::by(reader, vec![document]));
        self.candidates.add(&self.text[start..self.at], Leniency::InProgram, outcome)
    }

    /// A word that is JSON, or is a command of its own as after `sh -c`.
    fn argument(&mut self, mut piece: Piece) -> Read<()> {
        let Some(brace) = piece.text.find('{') else { return Ok(()) };
        if matches!(&piece.text[..brace], "-d" | "f" | "r" | "b") {
            piece.skip(brace);
        }
        let inside = piece.text.trim_start().strip_prefix('{').map(str::trim_start);
        let outcome = match inside {
            // Windows PowerShell passes quotes on to a program only if they have a backslash.
            Some(inside) if inside.starts_with("\\\"") => piece.unescaped('\\').read(self.layers),
            Some(inside) if inside.contains(':') => piece.read(self.layers),
            None if is_marked(&piece.text) && piece.text.contains(char::is_whitespace) => {
                piece.read(self.layers)
            }
            _ => return Ok(()),
        };
        self.candidates.add(&piece.text, Leniency::InCommand, outcome)
    }

    fn heredoc_start(&mut self) {
        let after = self.text[self.at + 2..].trim_start_matches(['-', ' ']);
        let name = after.trim_start_matches(['\'', '"', '\\']);
        let (end, rest) = name.split_at(name_len(name.as_bytes()));
        let expands = name.len() == after.len();
        self.heredoc = (!end.is_empty()).then_some(Heredoc { end, expands });
        self.at = self.text.len() - rest.trim_start_matches(['\'', '"']).len();
    }

    fn heredoc_body(&mut self) -> Read<()> {
        let Some(Heredoc { end, expands }) = self.heredoc.take() else { return Ok(()) };
        let mut lines = self.text[self.at..].split_inclusive('\n');
        let (start, mut len) = (self.at, 0);
        self.at = loop {
            match lines.next().map(|line| (line, line.trim_start().strip_prefix(end))) {
                Some((line, Some(after))) if name_len(after.as_bytes()) == 0 => {
                    break start + len + line.len() - after.len();
                }
                Some((line, _)) => len += line.len(),
                None => break start + len,
            }
        };
        let body = start..start + len;
        let piece = if expands { word::expand(self.text, body) } else { Piece::of(self.text, body) };
        self.candidates.add(&piece.text, Leniency::InCommand, piece.read(self.layers))
    }
}

fn skip_comments(mut text: &[u8]) -> &[u8] {
    // Bounded, since every brace of the text asks.
    for _ in 0..16 {
        text = text.trim_ascii_start();
        if !matches!(text, [b'#', ..] | [b'/', b'/', ..]) {
            break;
        }
        text = &text[text.iter().take(512).take_while(|&&byte| byte != b'\n').count()..];
    }
    text
}

fn starts_with_assignment(text: &[u8]) -> bool {
    let text = skip_comments(text);
    let len = name_len(text);
    len > 0 && text[len..].trim_ascii_start().starts_with(b"= ")
}
