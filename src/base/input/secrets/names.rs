//! Which names hold credentials.

/// Endings of names that describe a credential without being one.
const HARMLESS_ENDINGS: &str = "seconds type urn arn endpoint uri enabled prefix tokenurl pagetoken primarykey partitionkey sortkey keyref";
const SECRET_PARTS: &str = "secret password passwd passphrase credential token authorization signature cookie \
    accesskey privatekey apikey accountkey customerkey encryptionkey connectionstring";
/// Too short to look for inside other words.
const SECRET_LAST_WORDS: &str = "pass pwd pw auth sas sig jwt bearer creds";

/// Whether a key, header, option or variable of this name holds a credential, however it is spelled:
/// `aws-secret-access-key`, `clientSecret`, `AZURE_STORAGE_SAS_KEY`, `storage-credential`.
pub fn is_secret_key(name: &str) -> bool {
    let letters = name.chars().filter(char::is_ascii_alphanumeric);
    let letters: String = letters.map(|letter| letter.to_ascii_lowercase()).collect();
    let last_word = name.rsplit(|character: char| !character.is_ascii_alphanumeric()).next().unwrap_or(name);
    !HARMLESS_ENDINGS.split(' ').any(|ending| letters.ends_with(ending))
        && (letters.ends_with("key")
            || SECRET_PARTS.split(' ').any(|part| letters.contains(part))
            || SECRET_LAST_WORDS.split(' ').any(|word| last_word.eq_ignore_ascii_case(word)))
}

/// Whether a value only says which kind of credential follows. Checks depend on it, so it is kept.
pub(crate) fn is_credential_kind(key: &str, value: &str) -> bool {
    const KINDS: &str = "s3 az gcs stackit access-key aws-system-identity cloudflare-r2 aliyun-oss \
        client-credentials shared-access-key azure-system-identity service-account-key gcp-system-identity";
    key.ends_with("type") && KINDS.split(' ').any(|kind| kind == value)
}
