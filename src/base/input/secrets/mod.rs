//! Finds credentials in text of any form. It needs no parse, so it also covers malformed files, and
//! where the text is ambiguous it hides too much rather than too little.

mod names;
mod value;

pub(crate) use names::is_credential_kind;
pub use names::is_secret_key;

use crate::base::diagnostic::Span;
use std::ops::Range;
use value::{Key, is_quoting};

pub(crate) const REDACTED: &str = "REDACTED";
/// How a line of code ends in a notebook, which stores each as a JSON string.
const CELL_LINE_END: &str = "\\n\",";

#[derive(Clone, Copy, Debug)]
struct Secret {
    span: Span,
    /// It stands unquoted in JSON, where only a variable can take its place.
    bare: bool,
}

/// The credentials of one text, as far into it as anyone has asked.
#[derive(Debug, Default)]
pub(super) struct Secrets {
    found: Vec<Secret>,
    scanned: usize,
    /// Where `name: SOME_SECRET` ended, which makes the `value` after it a secret.
    secret_name: Option<usize>,
}

impl Secrets {
    /// A part of the text, with each credential in it replaced.
    pub(super) fn mask(&mut self, text: &str, range: Range<usize>) -> String {
        let mut scanner = Scanner { text, at: self.scanned, secrets: self };
        while scanner.at < range.end {
            scanner.step();
        }
        self.scanned = scanner.at;

        let first = self.found.partition_point(|secret| secret.span.end as usize <= range.start);
        let (mut masked, mut at) = (String::new(), range.start);
        for secret in self.found[first..].iter().take_while(|secret| (secret.span.start as usize) < range.end)
        {
            if let Some(before) = text.get(at..secret.span.start as usize) {
                masked.push_str(before);
                masked.push_str(if secret.bare { "${REDACTED}" } else { REDACTED });
            } else if at < range.end {
                masked.push('…');
            }
            at = secret.span.end as usize;
        }
        masked + text.get(at..range.end).unwrap_or_default()
    }
}

/// The text with each credential replaced, for messages that repeat what a user wrote.
pub fn mask_secrets(text: &str) -> String {
    Secrets::default().mask(text, 0..text.len())
}

struct Scanner<'a> {
    text: &'a str,
    at: usize,
    secrets: &'a mut Secrets,
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-' | b'.')
}

fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

fn is_break(byte: u8) -> bool {
    matches!(byte, b'\n' | b'\r')
}

/// Whether the byte can be part of an unquoted argument or URL.
fn is_unquoted(byte: u8) -> bool {
    !byte.is_ascii_whitespace() && !matches!(byte, b'"' | b'\'')
}

impl<'a> Scanner<'a> {
    /// Reads one word, and whatever it marks as secret.
    fn step(&mut self) {
        let start = self.at;
        self.at = self.skip(start, is_word);
        if self.at == start {
            self.at += 1;
            return;
        }
        let word = self.slice(start, self.at);
        if self.rest(self.at).starts_with(b"://") {
            self.url(word);
        } else if word.starts_with("-----BEGIN") {
            self.armoured_key();
        } else if is_token(word) {
            self.hide(start, self.at, false);
        } else if let Some(key) = self.key(start) {
            self.entry(key);
        } else if self.byte(start.wrapping_sub(1)) == b'&' && self.is_secret_anchor(word) {
            self.anchored_value(start - 1);
        } else {
            self.argument(start, word);
        }
    }

    fn entry(&mut self, key: Key<'a>) {
        const NEARBY: usize = 200;
        let named_secret = self.secrets.secret_name.is_some_and(|end| key.start < end + NEARBY);
        if key.name == "name" {
            let start = self.skip(key.value, |byte| is_blank(byte) || is_quoting(byte));
            let name = self.slice(start, self.skip(start, is_word));
            // Environment variables and headers have a capital; testing every table's name would be slow.
            let is_secret = name.starts_with(|first: char| first.is_ascii_uppercase()) && is_secret_key(name);
            self.secrets.secret_name = is_secret.then_some(start);
        } else if takes_password(key.name) || (has_attached_user(key.name) && !key.assigns) {
            self.value(Key { assigns: true, ..key });
        } else if (key.name == "value" && named_secret) || (!is_step_key(key.name) && is_secret_key(key.name))
        {
            self.value(key);
        } else if key.name.ends_with("endpoint") || key.name == "host" {
            self.address_without_scheme(key.value);
        }
    }

    /// `user:password@host`, which an error about the missing scheme would show.
    fn address_without_scheme(&mut self, value: usize) {
        let start = self.skip(value, |byte| is_blank(byte) || is_quoting(byte));
        let address = self.slice(start, self.skip_at_most(start, 512, is_unquoted));
        if let Some(len) = address.rfind('@').filter(|_| !address.contains("://")) {
            self.hide(start, start + len, false);
        }
    }

    /// `scheme://user:password@host`, and the keys that follow the URL in `mc alias set`.
    fn url(&mut self, scheme: &str) {
        let before = self.slice(self.text.floor_char_boundary(self.at.saturating_sub(60)), self.at);
        let start = self.at + 3;
        let url = self.slice(start, self.skip_at_most(start, 512, is_unquoted));
        let authority = url.split('/').next().unwrap_or(url);
        // Azure puts the container before the `@`. A password may hold a slash, but a port is digits.
        let user_len = match authority.split_once(':') {
            Some((_, port)) if !port.bytes().all(|byte| byte.is_ascii_digit()) && !port.starts_with('$') => {
                authority.rfind('@').or_else(|| url.find('@'))
            }
            None if scheme.starts_with("abfs") || scheme.starts_with("wasb") => None,
            _ => authority.rfind('@'),
        };
        self.at = start;
        if let Some(len) = user_len {
            self.hide(start, start + len, false);
        }
        if scheme.starts_with("http") && (before.contains("alias set ") || before.contains("host add ")) {
            self.at = self.skip(start + url.len(), is_quoting);
            self.next_argument();
            self.next_argument();
        }
    }

    /// The lines of a PEM block.
    fn armoured_key(&mut self) {
        let label = self.skip_at_most(self.at, 40, |byte| byte.is_ascii_uppercase() || byte == b' ');
        self.at = self.skip(label, |byte| byte == b'-');
        loop {
            let start = self.skip(self.at, |byte| byte.is_ascii_whitespace());
            let end = self.skip(start, |byte| !is_break(byte) && !b"-\"'".contains(&byte));
            if end == start {
                return;
            }
            self.hide(start, end - usize::from(self.byte(end - 1) == b'\\' && end > start + 1), false);
            self.at = end;
        }
    }

    /// `-u user:password`, `-b cookie=x`, `--password x`, `Bearer x`, `aws configure set aws_secret_access_key x`.
    fn argument(&mut self, start: usize, word: &str) {
        let before = &self.text.as_bytes()[..start];
        // In `-su`, the last letter takes the value.
        let letters =
            word.strip_prefix('-').filter(|letters| letters.bytes().all(|byte| byte.is_ascii_alphanumeric()));
        let last = letters.and_then(|letters| letters.chars().last());
        if matches!(last, Some('u' | 'U' | 'a' | 'b' | 'E')) && !is_secret_key(word) || takes_password(word) {
            let mark = if last == Some('b') { '=' } else { ':' };
            let next = self.skip(self.argument_start(), is_quoting);
            if self.slice(next, self.skip_at_most(next, 256, is_unquoted)).contains(mark) {
                self.next_argument();
            }
        } else if word == "Bearer"
            || ((word.starts_with('-') || before.ends_with(b"set ") || before.ends_with(b"ENV "))
                && is_secret_key(word))
        {
            self.next_argument();
        }
    }

    /// Steps over what parts two arguments, in a command line or in a list of them.
    fn argument_start(&self) -> usize {
        let closed = self.skip(self.at, is_quoting);
        let next = self.skip(closed, |byte| byte.is_ascii_whitespace() || b",\\".contains(&byte));
        let next = if self.rest(next).starts_with(b"- ") { next + 2 } else { next };
        next - usize::from(self.rest(next - 1).starts_with(b"\\\""))
    }

    fn next_argument(&mut self) {
        let start = self.argument_start();
        if start > self.skip(self.at, is_quoting) && !self.quoted(start, "", false) {
            self.hide_unquoted(start, is_unquoted);
        }
    }

    /// Whether a YAML anchor is used as the value of a secret key.
    fn is_secret_anchor(&self, anchor: &str) -> bool {
        // Each anchor costs a search, and the files that share credentials this way are small.
        const SMALL: usize = 64 << 10;
        let ahead = self.slice(self.at, self.text.floor_char_boundary(self.at + SMALL));
        let stars = memchr::memchr_iter(b'*', ahead.as_bytes()).take(64);
        self.text.len() < 16 * SMALL
            && stars.filter(|&star| ahead[star + 1..].starts_with(anchor)).any(|star| {
                let key = ahead[..star].trim_end_matches([' ', ':', '"', '\'', '<']).trim_end();
                let len =
                    key.bytes().rev().take(64).take_while(|&byte| is_word(byte) || byte == b':').count();
                is_secret_key(&key[key.len() - len..])
            })
    }

    /// Records a secret and moves past it. Variables and literals that give nothing away stay.
    fn hide(&mut self, start: usize, end: usize, bare: bool) {
        let start = start.max(self.secrets.found.last().map_or(0, |last| last.span.end as usize));
        let (start, end) = (self.text.floor_char_boundary(start), self.text.ceil_char_boundary(end));
        let value = self.slice(start, end);
        let name = value.strip_prefix("${").and_then(|rest| rest.strip_suffix('}'));
        let is_variable = name.is_some_and(|name| name.bytes().all(is_word));
        if !is_variable && !matches!(value, "" | "null" | "None" | "true" | "True" | "false" | "False") {
            self.secrets.found.push(Secret { span: Span::new(start, end), bare });
        }
        self.at = self.at.max(end);
    }

    /// Hides a run of bytes, without the escape of a quote that ends it.
    fn hide_unquoted(&mut self, start: usize, keep_going: impl Fn(u8) -> bool) {
        let end = self.skip(start, keep_going);
        let value = self.slice(start, end);
        let escaped = matches!(self.byte(end), b'"' | b'\'');
        let value = if escaped {
            value.trim_end_matches(['\\', '^', '`'])
        } else {
            value.trim_end().trim_end_matches(CELL_LINE_END)
        };
        self.hide(start, start + value.len(), false);
    }

    #[inline(always)]
    fn skip(&self, from: usize, wanted: impl Fn(u8) -> bool) -> usize {
        self.skip_at_most(from, usize::MAX, wanted)
    }

    #[inline(always)]
    fn skip_at_most(&self, from: usize, most: usize, wanted: impl Fn(u8) -> bool) -> usize {
        let from = from.min(self.text.len());
        from + self.rest(from).iter().take(most).take_while(|&&byte| wanted(byte)).count()
    }

    /// Zero beyond the text.
    fn byte(&self, at: usize) -> u8 {
        self.text.as_bytes().get(at).copied().unwrap_or(0)
    }

    fn rest(&self, from: usize) -> &'a [u8] {
        self.text.as_bytes().get(from..).unwrap_or_default()
    }

    fn slice(&self, start: usize, end: usize) -> &'a str {
        self.text.get(start..self.text.floor_char_boundary(end)).unwrap_or_default()
    }
}

/// curl's long options whose value may end in `:password`.
fn takes_password(option: &str) -> bool {
    matches!(option, "--user" | "--proxy-user" | "--cert" | "--proxy-cert")
}

/// `-ualice`, `-sualice` or `-Eclient.pem`, before a colon.
fn has_attached_user(word: &str) -> bool {
    // curl's letters that take no value.
    let rest = word
        .strip_prefix('-')
        .map(|letters| letters.trim_start_matches(|letter| "sSfkvLiIgGnNjJlOpqRZ0123456".contains(letter)));
    rest.is_some_and(|rest| rest.starts_with(['u', 'U', 'E']))
}

/// JSON Web Tokens and AWS access key ids are recognisable wherever they stand.
fn is_token(word: &str) -> bool {
    (word.starts_with("eyJ") && word.len() > 20)
        || (word.len() == 20 && (word.starts_with("AKIA") || word.starts_with("ASIA")))
}

/// The keys that a long scenario repeats a million times.
fn is_step_key(name: &str) -> bool {
    matches!(name, "op" | "namespace" | "uuid" | "expect" | "location")
}
