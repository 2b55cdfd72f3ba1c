//! LanceDB's rules for names.

use crate::base::diagnostic::{Diagnostic, Place, Severity, Span};
use crate::{Code, Error, Result, error};

const MAX_TABLE_NAME: usize = 128;
const MAX_NAME: usize = 64;
const MAX_DEPTH: usize = 10;

fn is_allowed(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '-' | '_' | '.')
}

fn check(name: &str, what: &str, longest: usize, code: Code) -> Result<()> {
    let offender = name.char_indices().find(|(_, character)| !is_allowed(*character));
    let problem = if let Some((place, character)) = offender {
        let suggestion = name.replace(|character| !is_allowed(character), "_");
        format!(
            "has \"{character}\" as character {}, but LanceDB allows only ASCII letters, digits, \"-\", \"_\" \
             and \".\"; try \"{suggestion}\"",
            place + 1
        )
    } else if matches!(name, "" | "." | "..") {
        "is not allowed".into()
    } else if name.len() > longest {
        format!("has {} characters, over the limit of {longest}", name.len())
    } else {
        return Ok(());
    };
    let message = format!("the {what} \"{name}\" {problem}");
    let (start, end) = offender.map_or((0, name.len()), |(at, character)| (at, at + character.len_utf8()));
    let mut diagnostic = Diagnostic::new(Severity::Error, "invalid-name", message.clone());
    diagnostic.span = Some(underline(name, start, end));
    Err(Error::new(code, message).with_diagnostic(diagnostic))
}

/// Whatever comes before the first bad character is ASCII, so there bytes count as columns.
fn underline(name: &str, start: usize, end: usize) -> Place {
    let excerpt = [&name[..start], &name[start..end], &name[end..]].map(String::from);
    let (units, characters) = (excerpt[1].encode_utf16().count() as u32, excerpt[1].chars().count() as u32);
    let (bytes, start) = (Span::new(start, end), start as u32);
    let (column, end_column) = (start + 1, start + 1 + characters);
    Place { bytes, start, end: start + units, line: 1, column, end_line: 1, end_column, excerpt }
}

pub fn check_table_name(name: &str) -> Result<()> {
    check(name, "table name", MAX_TABLE_NAME, Code::InvalidTableName)
}

pub fn check_namespace(path: &[String]) -> Result<()> {
    if path.len() > 1 && path.first().is_some_and(|first| first == "public") {
        return Err(error!(InvalidInput, "the namespace \"public\" cannot have children"));
    }
    if path.len() > MAX_DEPTH {
        return Err(error!(InvalidInput, "a namespace has at most {MAX_DEPTH} levels, not {}", path.len()));
    }
    path.iter().try_for_each(|name| check(name, "namespace name", MAX_NAME, Code::InvalidInput))
}

pub(super) fn check_database_name(name: &str) -> Result<()> {
    if name.len() > MAX_NAME {
        return Err(error!(
            InvalidInput,
            "a database name has at most {MAX_NAME} characters, not {}",
            name.len()
        ));
    }
    name.split('/').try_for_each(|part| check(part, "database name", MAX_NAME, Code::InvalidInput))
}

/// The message never shows the value, which may be a credential.
pub fn check_header(name: &str, value: &str) -> Result<()> {
    let is_token = |byte: u8| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte);
    if name.is_empty() || !name.bytes().all(is_token) {
        return Err(error!(InvalidInput, "\"{name}\" is not a header name"));
    }
    if value.bytes().any(|byte| byte.is_ascii_control() && byte != b'\t') {
        return Err(error!(
            InvalidInput,
            "the value of the header {name} holds a line break or control character"
        ));
    }
    Ok(())
}
