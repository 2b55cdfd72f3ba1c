//! One spelling for each place in storage, so that places compare as bytes.

/// Whether `path` names its storage: a URI, or a path from the top of a file system.
pub(super) fn is_absolute(path: &[u8]) -> bool {
    let scheme = path.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"+.-".contains(byte)).count();
    matches!(
        (scheme, &path[scheme..]),
        (0, [b'/', ..] | [b'\\', b'\\', ..]) | (1.., [b':', b'/', ..]) | (1, [b':', b'\\', ..])
    )
}

/// Rewrites the scheme and host of an absolute path, and leaves the rest as it is: `s3a://b/k` is
/// `s3://b/k`, as is its HTTPS address at AWS, and each Azure address of a container is its `abfss` one.
pub(super) fn canonical(path: &str) -> String {
    if path.starts_with("\\\\") || path.get(1..3) == Some(":\\") {
        return path.replace('\\', "/");
    }
    if let Some(local) = path.strip_prefix("file:") {
        let local = local
            .strip_prefix("//localhost")
            .or(local.strip_prefix("//").filter(|rest| rest.starts_with('/')))
            .unwrap_or(local);
        return if local.get(2..4) == Some(":/") { &local[1..] } else { local }.to_owned();
    }
    let scheme_and_rest =
        path.split_once('/').and_then(|(start, rest)| start.strip_suffix(':').zip(rest.strip_prefix('/')));
    let Some((scheme, rest)) = scheme_and_rest else {
        return path.to_owned();
    };
    let (host, key) = rest.split_once('/').unwrap_or((rest, ""));
    let (scheme, host) = (scheme.to_ascii_lowercase(), host.to_ascii_lowercase());
    let without_user = host.rsplit('@').next().unwrap_or_default();
    match scheme.as_str() {
        "s3" | "s3a" | "s3n" | "s3+ddb" => ["s3://", without_user, "/", key].concat(),
        "gs" | "gcs" => format!("gs://{without_user}/{key}"),
        "abfs" | "abfss" | "wasb" | "wasbs" => {
            format!("abfss://{}/{key}", host.replacen(".blob.", ".dfs.", 1))
        }
        "https" if host.contains(".blob.") || host.contains(".dfs.") => {
            let (container, key) = key.split_once('/').unwrap_or((key, ""));
            format!("abfss://{container}@{}/{key}", host.replacen(".blob.", ".dfs.", 1))
        }
        _ => match bucket_at(without_user).filter(|_| scheme == "https") {
            Some((scheme, "")) => format!("{scheme}://{key}"),
            Some((scheme, bucket)) => format!("{scheme}://{bucket}/{key}"),
            None => format!("{scheme}://{without_user}/{key}"),
        },
    }
}

/// The top of a bucket or container that a listing names: by its address, or by a name that is taken to be of the
/// same service and account as `base`.
pub(super) fn bucket_beside(base: &str, named: &str) -> String {
    let (scheme, authority) = root(base).trim_end_matches('/').split_once("://").unwrap_or_default();
    let name = named.rsplit('/').next().unwrap_or(named);
    match (scheme, authority.split_once('@')) {
        // Such a base names no account.
        (_, None) if authority == name => root(base).to_owned(),
        _ if named.contains("://") => folder(&format!("{named}/")),
        ("abfss", Some((_, account))) => folder(&format!("abfss://{name}@{account}")),
        ("gs" | "az", _) => folder(&format!("{scheme}://{name}")),
        _ => folder(&format!("s3://{named}")),
    }
}

/// The scheme and bucket that a host of S3 or GCS stands for. The bucket is empty if the path starts with it.
fn bucket_at(host: &str) -> Option<(&'static str, &str)> {
    let (scheme, before) = match host.strip_suffix(".amazonaws.com") {
        Some(labels) => ("s3", &labels[..labels.rfind("s3")?]),
        None => ("gs", host.strip_suffix("storage.googleapis.com")?),
    };
    Some((scheme, if before.is_empty() { before } else { before.strip_suffix('.')? }))
}

/// The canonical form of a folder, which ends in exactly one slash.
pub(super) fn folder(location: &str) -> String {
    let mut folder = canonical(location);
    folder.truncate(folder.trim_end_matches('/').len());
    folder + "/"
}

/// The length of `s3://bucket/`, of `C:/` or of `/`, at the start of a canonical path.
pub(super) fn root_length(path: &[u8]) -> usize {
    let after = |from: usize| path[from..].iter().position(|&byte| byte == b'/').map(|at| from + at + 1);
    match after(0) {
        Some(end) if path[..end].ends_with(b":/") && path.get(end) == Some(&b'/') => after(end + 1),
        first => first,
    }
    .unwrap_or(0)
}

/// `s3://bucket/` of a canonical path.
pub(super) fn root(path: &str) -> &str {
    &path[..root_length(path.as_bytes())]
}

/// Undoes one round of URL-encoding, in which `+` is a space. A lone `%` stays.
pub(super) fn decode_into(mut text: &[u8], decoded: &mut Vec<u8>) {
    while let Some(at) = memchr::memchr2(b'%', b'+', text) {
        decoded.extend_from_slice(&text[..at]);
        let (byte, length) = decode_first(&text[at..]);
        decoded.push(byte);
        text = &text[at + length..];
    }
    decoded.extend_from_slice(text);
}

/// Whether a key or a name is UTF-8, also behind its percent signs. U+FFFD shows that it was not, before some tool
/// decoded it.
pub(super) fn is_text(key: &[u8]) -> bool {
    let is_whole =
        |key: &[u8]| key.is_ascii() || str::from_utf8(key).is_ok_and(|text| !text.contains('\u{fffd}'));
    if memchr::memchr(b'%', key).is_none() {
        return is_whole(key);
    }
    let mut decoded = Vec::new();
    decode_into(key, &mut decoded);
    is_whole(key) && is_whole(&decoded)
}

/// How many bytes of encoded `text` decode to its first `count`.
pub(super) fn encoded_length(text: &[u8], count: usize) -> usize {
    let plain = memchr::memchr(b'%', text).unwrap_or(count).min(count);
    (plain..count).fold(plain, |at, _| at + decode_first(text.get(at..).unwrap_or_default()).1)
}

fn decode_first(text: &[u8]) -> (u8, usize) {
    let digit = |byte: u8| char::from(byte).to_digit(16);
    match *text {
        [b'%', high, low, ..] => {
            digit(high).zip(digit(low)).map_or((b'%', 1), |(high, low)| ((high * 16 + low) as u8, 3))
        }
        [b'+', ..] => (b' ', 1),
        [byte, ..] => (byte, 1),
        [] => (0, 0),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn spellings_of_one_storage_agree() {
        for (spelling, expected) in [
            ("S3A://Lake/Wh/t//", "s3://lake/Wh/t/"),
            ("s3n://id:secret@lake", "s3://lake/"),
            ("wasbs://c@acct.blob.core.windows.net/t", "abfss://c@acct.dfs.core.windows.net/t/"),
            ("https://acct.blob.core.windows.net/c/t", "abfss://c@acct.dfs.core.windows.net/t/"),
            ("https://my.s3.lake.s3.eu-west-3.amazonaws.com/t", "s3://my.s3.lake/t/"),
            ("https://s3-eu-west-1.amazonaws.com/lake/t", "s3://lake/t/"),
            ("https://storage.googleapis.com/lake/t", "gs://lake/t/"),
            ("https://example.com/lake/t", "https://example.com/lake/t/"),
            ("file:///srv/t", "/srv/t/"),
            ("file:/srv/t", "/srv/t/"),
            ("file:///C:/db/t", "C:/db/t/"),
            ("C:\\db\\t", "C:/db/t/"),
            ("\\\\nas\\share", "//nas/share/"),
            ("file://nas/share", "//nas/share/"),
        ] {
            assert!(is_absolute(spelling.as_bytes()), "{spelling}");
            assert_eq!(folder(spelling), expected);
        }
        assert!(!is_absolute(b"wh/t/at=10:/x"));
    }

    #[test]
    fn decodes_exactly_once() {
        let (text, mut decoded) = (b"a%2520b+c%2B%/100%", Vec::new());
        decode_into(text, &mut decoded);
        assert_eq!(decoded, b"a%20b c+%/100%");
        assert_eq!(encoded_length(text, "a%20b c+%/".len()), "a%2520b+c%2B%/".len());
    }
}
