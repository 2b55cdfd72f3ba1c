//! LanceDB's rules for names.

use crate::{Code, Error, Result, error};

const MAX_TABLE_NAME: usize = 128;
const MAX_NAME: usize = 64;
const MAX_DEPTH: usize = 10;

fn is_allowed(character: char) -> bool {
    character.is_ascii_alphanumeric() || matches!(character, '-' | '_' | '.')
}

fn check(name: &str, what: &str, longest: usize, code: Code) -> Result<()> {
    let problem = if let Some((place, character)) = name.chars().enumerate().find(|(_, c)| !is_allowed(*c)) {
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
    Err(Error::new(code, format!("the {what} \"{name}\" {problem}")))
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
