//! How far the value of a secret key reaches, in JSON, YAML, a header or an assignment.

use super::names::is_credential_kind;
use super::{CELL_LINE_END, Scanner, is_blank, is_break, is_unquoted, is_word};
use crate::base::input::variable::variable_len;

#[derive(Clone, Copy)]
pub(super) struct Key<'a> {
    pub name: &'a str,
    pub start: usize,
    /// The closing quote with its escapes; empty for an unquoted key.
    pub quote: &'a str,
    pub assigns: bool,
    /// Just after the `:` or `=`.
    pub value: usize,
}

/// A quote, or one of the characters that shells escape it with.
pub(super) fn is_quoting(byte: u8) -> bool {
    matches!(byte, b'"' | b'\'' | b'\\' | b'`' | b'^')
}

impl<'a> Scanner<'a> {
    /// The key that the word just read is, or ends.
    pub(super) fn key(&self, mut start: usize) -> Option<Key<'a>> {
        let typographic = matches!(self.rest(self.at), [0xe2, 0x80, 0x98..=0x9e, ..]);
        let closed = if typographic { self.at + 3 } else { self.skip_at_most(self.at, 8, is_quoting) };
        let quote = self.slice(self.at, closed);
        let indexed = closed + usize::from(self.byte(closed) == b']');
        let next = self.skip(indexed, |byte| is_blank(byte) || (is_break(byte) && !quote.is_empty()));
        let value = match self.rest(next) {
            [b':', b'=', ..] | [b'=', b'>', ..] => next + 2,
            [b':' | b'=', ..] => next + 1,
            // The colon is missing or mistyped.
            [b'"' | b'\'' | b'{', ..] if !quote.is_empty() => next,
            [b';', ..] if quote == "\"" => next + 1,
            _ => return None,
        };
        let before = &self.text.as_bytes()[..start];
        if !quote.is_empty() {
            start -= before.iter().rev().take(64).take_while(|&&byte| is_word(byte) || byte == b' ').count();
        } else if before.ends_with(b"/") && !before.ends_with(b"//") {
            return None;
        }
        Some(Key { name: self.slice(start, self.at), start, quote, assigns: self.byte(next) == b'=', value })
    }

    pub(super) fn value(&mut self, key: Key<'a>) {
        self.at = key.value;
        let start = self.skip(key.value, is_blank);
        let ahead = self.skip(start, |byte| byte.is_ascii_whitespace());
        let opening = self.byte(key.start.wrapping_sub(1));
        if self.opens(ahead) {
            return self.container(ahead);
        }
        let on_line = if key.quote.is_empty() { start } else { ahead };
        if key.quote.is_empty() && matches!(opening, b'"' | b'\'') && !is_quoting(self.byte(start)) {
            // The whole entry is one string: a header, or an item of a list of variables.
            return self.hide_unquoted(start, |byte| byte != opening && !is_break(byte));
        }
        if self.quoted(on_line, key.quote, false) {
            return;
        }
        match self.indent_of(key.start) {
            Some(indent) if !key.assigns && (key.quote.is_empty() || ahead > start) => {
                self.block(start, indent)
            }
            _ if !key.assigns => self.bare(ahead, key),
            _ if self.text.as_bytes()[..key.start].ends_with(b"- ") || start > key.value => {
                self.hide_unquoted(start, |byte| !is_break(byte));
            }
            _ => self.hide_unquoted(start, is_unquoted),
        }
    }

    /// Hides the value that the YAML anchor at `anchor` names.
    pub(super) fn anchored_value(&mut self, anchor: usize) {
        let before = &self.text.as_bytes()[..anchor];
        let line = memchr::memrchr2(b'\n', b'\r', before).map_or(0, |at| at + 1);
        let start = self.skip(self.at, is_blank);
        if self.opens(start) {
            self.container(start);
        } else {
            self.block(start, self.skip(line, is_blank) - line);
        }
    }

    fn opens(&self, at: usize) -> bool {
        matches!(self.rest(at), [b'{' | b'[' | b'(', ..] | [b'^', b'{', ..])
    }

    /// Hides the string at `start`, if one is there. With `keep_keys`, not if a colon follows it.
    pub(super) fn quoted(&mut self, start: usize, key_quote: &str, keep_keys: bool) -> bool {
        let Some((inside, end, after)) = self.string(start, key_quote, keep_keys) else { return false };
        self.hide(inside, end, false);
        self.at = self.at.max(after);
        true
    }

    /// Where the string at `start` has its text, and where it ends.
    fn string(&self, start: usize, key_quote: &str, may_be_key: bool) -> Option<(usize, usize, usize)> {
        let start = start + usize::from(matches!(self.rest(start), [b'f' | b'r' | b'b', b'"' | b'\'', ..]));
        let mark = self.skip_at_most(start, 8, |byte| b"\\`^".contains(&byte));
        let len = match self.rest(mark) {
            [b'"', b'"', ..] if key_quote == "\"\"" => 2,
            [b'"', b'"', b'"', ..] | [b'\'', b'\'', b'\'', ..] => 3,
            [b'"' | b'\'', ..] => 1,
            _ => return None,
        };
        let inside = mark + len;
        let quote = self.slice(start, inside).as_bytes();
        // A quote ends the string only before a delimiter, in case the secret holds an unescaped one.
        let (mut at, mut last_quote) = (inside, None);
        while at < self.text.len() && !(is_break(self.byte(at)) && last_quote.is_some()) {
            if self.rest(at).starts_with(quote) {
                let next = self.byte(at + quote.len());
                if b",}]);\0^".contains(&next)
                    || next.is_ascii_whitespace()
                    || self.rest(at + quote.len()).starts_with(CELL_LINE_END.as_bytes())
                    || (may_be_key && next == b':')
                {
                    return Some((inside, at, at + quote.len()));
                }
                last_quote = Some(at);
            }
            at += if self.byte(at) == b'\\' && quote != b"'" { 2 } else { 1 };
        }
        let end = at.min(self.text.len());
        Some(match last_quote {
            Some(last)
                if self
                    .rest(last + quote.len())
                    .iter()
                    .take(end - last - quote.len())
                    .all(|&byte| is_quoting(byte)) =>
            {
                (inside, last, last + quote.len())
            }
            _ => (inside, end, end),
        })
    }

    /// Hides an unquoted value that a comma or a closing bracket ends.
    fn bare(&mut self, start: usize, key: Key) {
        let (mut end, mut depth) = (start, 0u32);
        while let [byte, ..] = *self.rest(end) {
            match byte {
                b'\n' | b'\r' => break,
                b'\\' if self.rest(end).starts_with(CELL_LINE_END.as_bytes()) => break,
                b',' | b'}' | b']' | b')' if depth == 0 => break,
                b'{' | b'[' | b'(' => depth += 1,
                b'}' | b']' | b')' => depth -= 1,
                _ => {}
            }
            end += 1;
        }
        let value = self.slice(start, end).trim_end();
        if !is_credential_kind(key.name, value) {
            self.hide(start, start + value.len(), !key.quote.is_empty());
        }
        self.at = self.at.max(end).max(start + 1);
    }

    /// Hides every value between a bracket and its partner, and keeps the keys.
    fn container(&mut self, open: usize) {
        let doubled = self.rest(open + 1).trim_ascii_start().starts_with(b"\"\"");
        let quote = if doubled { "\"\"" } else { "" };
        let mut key = Key { name: "", start: open, quote, assigns: false, value: open };
        let (mut depth, mut after_key) = (0, false);
        self.at = open;
        while self.at < self.text.len() {
            let start = self.at;
            match self.rest(start) {
                [b'{' | b'[' | b'(', ..] => (depth, after_key) = (depth + 1, false),
                [b'}' | b']' | b')', ..] if depth == 1 => return,
                [b'}' | b']' | b')', ..] => depth -= 1,
                [b',' | b':' | b'=' | b' ' | b'\t' | b'\r' | b'\n', ..] => {}
                [b'^' | b'\\' | b'`', next, ..] if !is_quoting(*next) && !is_word(*next) => {}
                [b'\\', b'n', b' ' | b'\\' | b'}', ..] => self.at += 1,
                rest if rest.starts_with(CELL_LINE_END.as_bytes()) => {
                    self.at = self.skip(start + CELL_LINE_END.len(), |byte| byte.is_ascii_whitespace());
                }
                [b'/', b'*', comment @ ..] => {
                    let len = comment.windows(2).position(|pair| pair == b"*/").unwrap_or(comment.len());
                    self.hide(start + 2, start + 2 + len, false);
                    self.at += 1;
                }
                [b'#', ..] | [b'/', b'/', ..] if !after_key => {
                    self.at = self.skip(start, |byte| b"#/ ".contains(&byte));
                    self.hide_unquoted(self.at, |byte| !is_break(byte));
                    continue;
                }
                _ => {
                    after_key = self.member(&mut key, quote, after_key);
                    continue;
                }
            }
            self.at += 1;
        }
    }

    /// Reads a key (true) or hides a value inside a container.
    fn member(&mut self, key: &mut Key<'a>, quote: &str, after_key: bool) -> bool {
        let start = self.at;
        let string = self.string(start, quote, !after_key);
        let word_end = self.skip(start, is_word);
        let (inside, end, after) = string.unwrap_or((start, word_end, word_end));
        let text = self.slice(inside, end);
        let separator = self.byte(self.skip(after, is_blank));
        let is_key =
            !after_key && !text.is_empty() && b":=".contains(&separator) && text.bytes().all(is_word);
        if is_key {
            (key.name, key.quote) = (text, self.slice(end, after));
        } else if string.is_none() {
            self.bare(start, *key);
            return false;
        } else if !is_credential_kind(key.name, text) {
            self.hide(inside, end, false);
        }
        self.at = after;
        is_key
    }

    /// The column of a YAML key, if only indentation and list dashes come before it.
    fn indent_of(&self, key: usize) -> Option<usize> {
        let before = self.text.as_bytes()[..key].iter().rev();
        let indent = before.take_while(|byte| b" \t-\"'".contains(byte)).count();
        let quoted = usize::from(is_quoting(self.byte(key.wrapping_sub(1))));
        (indent == key || is_break(self.byte(key - indent - 1))).then(|| indent.saturating_sub(quoted))
    }

    /// Hides the rest of a YAML key's line, and the values on the lines that belong to the key.
    fn block(&mut self, start: usize, indent: usize) {
        // Lines indented beyond a key that has a value are more of that value, whatever they look like.
        let mut text_beyond = self.yaml_value(start, "").then_some(indent);
        loop {
            let line = self.skip(self.at, |byte| !is_break(byte));
            let first = self.skip(line, |byte| byte.is_ascii_whitespace());
            let column =
                self.text.as_bytes()[..first].iter().rev().take_while(|&&byte| is_blank(byte)).count();
            let belongs = column > indent || (column == indent && self.rest(first).starts_with(b"- "));
            if first == self.text.len() || !(belongs || self.byte(first) == b'#') {
                return;
            }
            self.at = first;
            if self.byte(first) == b'#' || text_beyond.is_some_and(|key| column > key) {
                let comment = self.skip(first, |byte| b"# ".contains(&byte));
                self.hide_unquoted(comment, |byte| !is_break(byte));
                continue;
            }
            let item =
                if self.rest(first).starts_with(b"- ") { self.skip(first + 1, is_blank) } else { first };
            let end = self.skip(item, |byte| is_word(byte) || b"\"'<$".contains(&byte));
            let is_key = self.byte(end) == b':' && self.byte(end + 1) <= b' ';
            let (name, value) = if is_key { (self.slice(item, end), end + 1) } else { ("", item) };
            let has_value = self.yaml_value(self.skip(value, is_blank), name);
            text_beyond = has_value.then_some(column + item - first);
        }
    }

    /// Hides a value up to the end of its line, keeping YAML's own marks. False if there is none.
    fn yaml_value(&mut self, mut start: usize, key: &str) -> bool {
        if matches!(self.rest(start), [b'&', ..] | [b'!', b'!', ..]) {
            let after = self.skip(self.skip(start + 2, is_word), is_blank);
            start = if is_blank(self.byte(after - 1)) || self.byte(after) <= b' ' { after } else { start };
        }
        let end = self.skip(start, |byte| !is_break(byte));
        let value = self.slice(start, end).trim_end();
        let is_mark = matches!(value, "|" | "|-" | "|+" | ">" | ">-" | ">+" | "{}" | "~")
            || (value.starts_with('*') && self.rest(start + 1).first().is_some_and(|&byte| is_word(byte)))
            || variable_len(value.as_bytes()) == Some(value.len()) && value.starts_with("{{");
        let comment = value.starts_with('#');
        if !is_mark && !is_credential_kind(key, value.trim_matches(['"', '\''])) {
            // A comma ends an entry of a JavaScript object, whose lines look like YAML's.
            let len = value.strip_suffix(',').unwrap_or(value).len();
            self.hide(start + usize::from(comment), start + len, false);
        }
        self.at = end;
        !value.is_empty() && !comment
    }
}
