//! Keeps credentials out of what is shown.

const MASK: &str = "***";

fn is_secret(key: &str) -> bool {
    const WORDS: [&str; 10] = [
        "key",
        "secret",
        "token",
        "passw",
        "credential",
        "auth",
        "cookie",
        "sas",
        "connection_string",
        "x-amz-sig",
    ];
    const OPEN_HEADERS: [&str; 4] =
        ["host", "user-agent", "x-lancedb-database", "x-azure-storage-account-name"];
    let key = key.to_ascii_lowercase();
    match key.strip_prefix("header.").or(key.strip_prefix("headers.")) {
        // Any header may carry a credential, whatever its name.
        Some(header) => !OPEN_HEADERS.iter().any(|open| header.starts_with(open)),
        None => key == "sig" || WORDS.iter().any(|word| key.contains(word)),
    }
}

pub(super) fn mask(key: &str, value: &str) -> String {
    if is_secret(key) { MASK.into() } else { mask_uri(value) }
}

/// Hides a URL's password and the values of query keys that name a credential.
pub fn mask_uri(uri: &str) -> String {
    let (base, query) = uri.split_once('?').map_or((uri, None), |(base, query)| (base, Some(query)));
    let mut masked = mask_password(base).unwrap_or_else(|| base.into());
    for (index, pair) in query.into_iter().flat_map(|query| query.split('&')).enumerate() {
        masked.push(if index == 0 { '?' } else { '&' });
        match pair.split_once('=') {
            Some((key, _)) if is_secret(key) => masked.extend([key, "=", MASK]),
            _ => masked.push_str(pair),
        }
    }
    masked
}

/// A password may hold `/`, which stops the text being a URL but not being shown, so the last `@` counts.
fn mask_password(uri: &str) -> Option<String> {
    let (scheme, rest) = uri.split_once("://")?;
    let (user, place) = rest.rsplit_once('@')?;
    let (name, _) = user.split_once(':').filter(|(name, _)| !name.contains('/'))?;
    Some(format!("{scheme}://{name}:{MASK}@{place}"))
}
