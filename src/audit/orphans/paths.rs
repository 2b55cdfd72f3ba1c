//! What a path's spelling alone says.

use crate::audit::{scan, uri};
use std::borrow::Cow;
use twox_hash::XxHash64;

/// The same on every machine, since shards store it.
pub(super) fn hash(path: &[u8]) -> u64 {
    XxHash64::oneshot(0, path)
}

/// The slash-ended folder, and the name after it.
pub(super) fn split(path: &[u8]) -> (&[u8], &[u8]) {
    path.split_at(memchr::memrchr(b'/', path).map_or(0, |at| at + 1))
}

/// The folder above a slash-ended one, or the one that holds a file.
pub(super) fn parent(path: &str) -> &str {
    &path[..split(path.strip_suffix('/').unwrap_or(path).as_bytes()).0.len()]
}

fn before_query(path: &[u8]) -> &[u8] {
    &path[..memchr::memchr2(b'?', b'#', path).unwrap_or(path.len())]
}

/// A hash of the last name that no encoding, case or suffix such as old Trino's `#%2F…` changes.
pub(super) fn likeness(path: &[u8]) -> u64 {
    let mut name = Cow::Borrowed(split(path).1);
    for _ in 0..3 {
        if memchr::memchr2(b'%', b'+', &name).is_some() {
            let mut decoded = Vec::new();
            uri::decode_into(&name, &mut decoded);
            name = decoded.into();
        }
    }
    let name = before_query(&name).rsplit(|byte| b"/\\".contains(byte)).next().unwrap_or_default();
    match name.iter().any(|byte| byte.is_ascii_uppercase() || !byte.is_ascii()) {
        true => hash(&name.to_ascii_lowercase().into_iter().filter(u8::is_ascii).collect::<Vec<_>>()),
        false => hash(name),
    }
}

/// Java's S3 client stores a file under the part of its path before any `?` or `#`.
pub(super) fn likenesses(path: &[u8]) -> [u64; 2] {
    [likeness(path), likeness(before_query(path))]
}

/// Whether readers may disagree on which file this is.
pub(super) fn is_untidy(path: &[u8]) -> bool {
    let key = &path[uri::root_length(path).saturating_sub(1)..];
    let starts_odd_name =
        |at: usize| matches!(key[at + 1..], [b'/', ..] | [b'.', b'/', ..] | [b'.', b'.', b'/', ..]);
    let may_have_one = scan::holds(key, b"//") || scan::holds(key, b"./");
    memchr::memchr3(b'?', b'#', b'\\', key).is_some()
        || may_have_one && memchr::memchr_iter(b'/', key).any(starts_odd_name)
}

/// Without empty and dot segments, as Hadoop reads it.
pub(super) fn tidied(path: &str) -> String {
    let root = uri::root(path);
    let mut names = Vec::new();
    for name in path[root.len()..].split('/') {
        match name {
            "" | "." => {}
            ".." => drop(names.pop()),
            _ => names.push(name),
        }
    }
    format!("{root}{}", names.join("/"))
}

/// The canonical form of a path in a table's metadata. One that omits its storage has that of `root`, and a
/// relative one starts from `base`.
pub(super) fn resolve(path: &str, root: &str, base: &str) -> String {
    if !uri::is_absolute(path.as_bytes()) {
        return format!("{base}{}", path.trim_start_matches("./"));
    }
    let bare = root
        .split_once("://")
        .map(|(scheme, _)| path.strip_prefix(scheme).and_then(|rest| rest.strip_prefix(':')).unwrap_or(path));
    match bare.and_then(|bare| bare.strip_prefix("///").or(bare.strip_prefix('/'))) {
        Some(key) if !key.starts_with('/') => format!("{root}{key}"),
        // A file system tidies a path itself.
        _ => match uri::canonical(path) {
            local if uri::root(&local) == "/" && !local.starts_with("//") => tidied(&local),
            other => other,
        },
    }
}

/// The folder in which the writer of a table with a relative `location` ran, if the place of its metadata `file` shows it.
pub(super) fn working_folder<'a>(location: &str, file: &'a str) -> Option<&'a str> {
    let location = location.trim_start_matches("./").trim_end_matches('/');
    let at =
        file.rfind(&format!("/{location}/metadata/")).or_else(|| file.rfind(&format!("/{location}/")))?;
    Some(&file[..=at])
}

/// A Lance index's folder is known by its UUID alone, wherever a clone says that it lies.
pub(super) fn index_folder_key(path: &[u8]) -> Option<u64> {
    if !scan::holds(path, b"/_indices/") {
        return None;
    }
    let rest = &path[memchr::memmem::rfind(path, b"/_indices/")? + "/_indices/".len()..];
    Some(hash(&rest[..=memchr::memchr(b'/', rest)?]))
}

pub(crate) fn is_metadata_file(path: &[u8]) -> bool {
    path.ends_with(b".metadata.json") || path.ends_with(b".metadata.json.gz")
}

/// The 7 of `00007-UUID.metadata.json` and of `v7.metadata.json`.
pub(super) fn metadata_number(path: &[u8]) -> Option<u64> {
    let name = str::from_utf8(split(path).1).ok()?;
    name.strip_prefix('v').unwrap_or(name).split(['-', '.']).next()?.parse().ok()
}

/// As Spark has it: a name that starts with `_` or `.`, but for a partition's folder.
pub(super) fn is_hidden(relative: &[u8]) -> bool {
    let is_partition = |name: &[u8]| name.ends_with(b"/") && name.contains(&b'=');
    let mut names = relative.split_inclusive(|&byte| byte == b'/');
    names.any(|name| matches!(name, [b'_' | b'.', ..]) && !is_partition(name))
}

/// Deleting one of these can take a folder's files along. ADLS lists each folder as an empty file.
pub(super) fn may_be_a_folder(path: &[u8], size: u64) -> bool {
    let name = split(path).1;
    name.is_empty()
        || name.ends_with(b"_$folder$")
        || size == 0 && (!name.contains(&b'.') || name.contains(&b'='))
}

/// Whether a tool could take it for another path, a terminal for a command, or a spreadsheet for a formula.
pub(crate) fn is_ambiguous(path: &[u8]) -> bool {
    let Ok(text) = str::from_utf8(path) else { return true };
    let is_unsafe = |c: char| {
        c.is_control()
            || matches!(c, '\\' | '\u{61c}' | '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    let is_formula = |rest: &str| {
        rest.trim_start_matches(|c: char| c.is_whitespace() || c == '"')
            .starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
    };
    !uri::is_text(path)
        || text.contains(is_unsafe)
        || text.ends_with(char::is_whitespace)
        || text.split(';').skip(1).any(is_formula)
        || text[uri::root(text).len()..].split('/').any(|name| matches!(name, "" | "." | ".."))
}
