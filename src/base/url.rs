//! The part of the WHATWG URL standard that connection strings reach, as the `url` crate applies it.

use percent_encoding::{AsciiSet, CONTROLS, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use std::fmt;

const FRAGMENT: &AsciiSet = &CONTROLS.add(b' ').add(b'"').add(b'<').add(b'>').add(b'`');
const PATH: &AsciiSet = &FRAGMENT.add(b'#').add(b'?').add(b'^').add(b'{').add(b'}');
const USER: &AsciiSet =
    &PATH.add(b'/').add(b':').add(b';').add(b'=').add(b'@').add(b'[').add(b'\\').add(b']').add(b'|');
const COMPONENT: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
/// For literal folder names, where `%` is an ordinary character.
pub(super) const LITERAL_PATH: &AsciiSet = &PATH.add(b'%');
pub(super) const LITERAL_FILE_PATH: &AsciiSet = &LITERAL_PATH.add(b'\\');

/// A normalised URL. Its text leaves out the query, which is kept as decoded pairs.
#[derive(Clone, Debug, PartialEq)]
pub struct Url {
    pub scheme: String,
    /// User, host and port, if `//` follows the scheme.
    pub authority: Option<String>,
    pub host: String,
    pub path: String,
    pub query: Vec<(String, String)>,
    fragment: Option<String>,
}

impl Url {
    /// `None` if the text is no URL, in which case LanceDB reads it as a path.
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim_matches(|character| character <= ' ').replace(['\t', '\n', '\r'], "");
        let (scheme, rest) = text.split_once(':')?;
        let in_scheme = |byte: u8| byte.is_ascii_alphanumeric() || b"+-.".contains(&byte);
        if !scheme.bytes().next()?.is_ascii_alphabetic() || !scheme.bytes().all(in_scheme) {
            return None;
        }
        let (rest, fragment) = split_off(rest, '#');
        let (rest, query) = split_off(rest, '?');
        let mut url = Self {
            scheme: scheme.to_ascii_lowercase(),
            authority: None,
            host: String::new(),
            path: String::new(),
            query: query_pairs(query.unwrap_or_default()),
            fragment: fragment.map(|fragment| encode(fragment, FRAGMENT)),
        };
        if url.scheme == "file" {
            url.read_file(&rest.replace('\\', "/"))?;
        } else if let Some(rest) = rest.strip_prefix("//") {
            let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
            url.read_authority(authority)?;
            url.path = resolve_dots(path, false);
        } else {
            url.path = if rest.starts_with('/') { resolve_dots(rest, false) } else { encode(rest, CONTROLS) };
        }
        Some(url)
    }

    fn read_file(&mut self, rest: &str) -> Option<()> {
        let (host, path) = match rest.strip_prefix("//") {
            Some(rest) if !starts_with_drive(rest) => rest.split_at(rest.find('/').unwrap_or(rest.len())),
            _ => ("", rest),
        };
        let host = decode(host)?.to_ascii_lowercase();
        if host.contains(|character: char| is_forbidden_in_host(character) || character == '%') {
            return None;
        }
        let path = path.trim_start_matches('/');
        if host != "localhost" && !starts_with_drive(path) {
            self.host = host;
        }
        self.authority = Some(self.host.clone());
        self.path = format!("/{}", resolve_dots(&format!("/{path}"), true).trim_start_matches('/'));
        Some(())
    }

    fn read_authority(&mut self, text: &str) -> Option<()> {
        let (user, place) = text.rsplit_once('@').unwrap_or(("", text));
        let (host, port) = match place.rsplit_once(':') {
            Some((host, port)) if !place.ends_with(']') => (host, port),
            _ => (place, ""),
        };
        let is_ipv6 = host.starts_with('[') && host.ends_with(']') && host.contains(':');
        if (host.is_empty() && !text.is_empty()) || (!is_ipv6 && host.contains(is_forbidden_in_host)) {
            return None;
        }
        self.host = encode(host, CONTROLS);
        let (name, password) = user.split_once(':').unwrap_or((user, ""));
        let mut authority = encode(name, USER);
        if !password.is_empty() {
            authority = format!("{authority}:{}", encode(password, USER));
        }
        if !authority.is_empty() {
            authority.push('@');
        }
        authority.push_str(&self.host);
        if !port.is_empty() {
            let port: u16 = port.parse().ok().filter(|_| !port.starts_with('+'))?;
            authority = format!("{authority}:{port}");
        }
        self.authority = Some(authority);
        Some(())
    }
}

impl fmt::Display for Url {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{}:", self.scheme)?;
        if let Some(authority) = &self.authority {
            write!(formatter, "//{authority}")?;
        }
        formatter.write_str(&self.path)?;
        self.fragment.iter().try_for_each(|fragment| write!(formatter, "#{fragment}"))
    }
}

fn split_off(text: &str, mark: char) -> (&str, Option<&str>) {
    text.split_once(mark).map_or((text, None), |(before, after)| (before, Some(after)))
}

fn is_forbidden_in_host(character: char) -> bool {
    "\0 #/:<>?@[\\]^|".contains(character)
}

/// `C:`, alone or before a separator.
pub(super) fn starts_with_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [letter, b':'] | [letter, b':', b'/' | b'\\', ..] if letter.is_ascii_alphabetic())
}

/// Encodes an empty or slash-led path and applies its `.` and `..` segments.
fn resolve_dots(path: &str, keeps_drive: bool) -> String {
    let mut resolved = String::new();
    let mut segments = path.split('/').skip(1).peekable();
    while let Some(segment) = segments.next() {
        match decode(segment).as_deref() {
            Some(".") => {}
            Some("..") if keeps_drive && resolved.len() == 3 && resolved.ends_with(':') => {}
            Some("..") => resolved.truncate(resolved.rfind('/').unwrap_or(0)),
            _ => {
                resolved.push('/');
                resolved.extend(utf8_percent_encode(segment, PATH));
                continue;
            }
        }
        if segments.peek().is_none() {
            resolved.push('/');
        }
    }
    resolved
}

fn query_pairs(query: &str) -> Vec<(String, String)> {
    let read = |text: &str| percent_decode_str(&text.replace('+', " ")).decode_utf8_lossy().into_owned();
    let pairs = query.split('&').filter(|pair| !pair.is_empty());
    pairs
        .map(|pair| pair.split_once('=').unwrap_or((pair, "")))
        .map(|(key, value)| (read(key), read(value)))
        .collect()
}

pub(super) fn encode(text: &str, set: &'static AsciiSet) -> String {
    utf8_percent_encode(text, set).collect()
}

/// Text as one path segment or query value.
pub fn encode_component(text: &str) -> String {
    encode(text, COMPONENT)
}

/// `None` if the escapes do not spell UTF-8.
pub(crate) fn decode(text: &str) -> Option<String> {
    percent_decode_str(text).decode_utf8().ok().map(Into::into)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn normalises_as_lancedb_does() {
        for (text, expected) in [
            ("memory:", "memory:"),
            ("memory:/a", "memory:/a"),
            ("memory://A/b/../c", "memory://A/c"),
            ("memory://h/a//b/%2E", "memory://h/a//b/"),
            ("memory://u:p@h:080/x y", "memory://u:p@h:80/x%20y"),
            ("memory://é/é", "memory://%C3%A9/%C3%A9"),
            ("file://LOCALHOST/a", "file:///a"),
            ("file://NAS/share", "file://nas/share"),
            ("file:a/b#c", "file:///a/b#c"),
            ("file:////a\\b\\..\\c", "file:///a/c"),
            ("file://C:/../x", "file:///C:/x"),
            (" file:///{x}^|[]\t?q ", "file:///%7Bx%7D%5E|[]"),
        ] {
            assert_eq!(Url::parse(text).unwrap().to_string(), expected, "{text}");
        }
    }

    #[test]
    fn text_that_breaks_the_grammar_is_no_url() {
        for text in
            ["", "/a:b", "1a://x", "s3://a b", "s3://a:xx", "s3://a:65536", "s3://u@", "\\\\nas\\share"]
        {
            assert_eq!(Url::parse(text), None, "{text}");
        }
    }
}
