//! Addresses without what may be a secret. They need not be valid URLs, since a password is seldom escaped.

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || b"_.-".contains(&byte)
}

/// The scheme with its `://`, if there is one, and the rest.
fn split_scheme(text: &str) -> (&str, &str) {
    let len = text.bytes().take_while(|&byte| is_word(byte) || byte == b'+').count();
    text.split_at(if text[len..].starts_with("://") { len + 3 } else { 0 })
}

/// Without user, password, query and fragment. Azure's `container@` and a path's `@` are no password.
pub(super) fn without_secrets(text: &str) -> String {
    let (scheme, rest) = split_scheme(text);
    let (rest, query) = rest.split_at(rest.find(['?', '#']).unwrap_or(rest.len()));
    // A password may hold the character that seemed to start the query.
    if query.contains('@') {
        return scheme.to_owned();
    }
    let Some((user, host)) = rest.rsplit_once('@') else { return [scheme, rest].concat() };
    let is_path = user.bytes().find(|&byte| !is_word(byte)) == Some(b'/')
        || scheme.is_empty() && matches!(user.as_bytes(), [_, b':', b'/' | b'\\', ..]);
    let takes_container =
        matches!(scheme.to_ascii_lowercase().as_str(), "" | "abfs://" | "abfss://" | "wasb://" | "wasbs://");
    [scheme, if is_path || takes_container && !user.contains(':') { rest } else { host }].concat()
}

/// Nothing if it looks like settings rather than an address. Of a query, only DynamoDB's table stays.
pub(super) fn connection_string(text: &str) -> String {
    let address = without_secrets(text);
    let (_, rest) = split_scheme(&address);
    let is_drive_or_port = |(before, after): (&str, &str)| {
        let port = after.split('/').next().unwrap_or_default();
        !after.contains(':') && (before.len() == 1 || port.parse::<u16>().is_ok())
    };
    if rest.contains(['=', ';', '"', '\'', '{', '}']) || !rest.split_once(':').is_none_or(is_drive_or_port) {
        return String::new();
    }
    let is_table =
        |pair: &&str| pair.strip_prefix("ddbTableName=").is_some_and(|name| name.bytes().all(is_word));
    match text.split(['?', '&']).skip(1).find(is_table) {
        Some(table) => [&address, "?", table].concat(),
        None => address,
    }
}
