//! The keys whose values a link may hold. A key that is not named here gives up its value.

use crate::base::input::is_secret_key;
use crate::lakekeeper::lint::is_near;

/// What becomes of a value. A list's items are each treated so.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Keep {
    /// Kept, with each variable reduced to its name.
    Setting,
    /// Kept to the letter, since a step takes no variables.
    Name,
    /// Kept without user, password and query.
    Address,
    /// Kept if it is one of the types that credentials have.
    CredentialType,
    /// Only its type is kept.
    Hidden,
    /// No answer depends on it, so its key goes too.
    Remark,
    // The rest are objects.
    Credential,
    Layout,
    Profile,
    /// A `delete-profile` or an `endpoint-mode`.
    Mode,
    /// A request, a server's reply or anything else around a profile.
    Warehouse,
    Scenario,
    Step,
    Expectation,
    NamespaceProperties,
    Connection,
    StorageOptions,
    ClientConfig,
}

use Keep::*;

/// Keys joined by spaces, and what becomes of their values.
type Fields = &'static [(&'static str, Keep)];

const CREDENTIAL: Fields = &[
    ("type credential-type", CredentialType),
    (
        "access-key-id aws-access-key-id secret-access-key aws-secret-access-key external-id token account-id \
         client-id tenant-id client-secret key",
        Credential,
    ),
    // Those of a Google service account's key.
    (
        "project_id private_key_id private_key client_email auth_uri token_uri auth_provider_x509_cert_url \
         client_x509_cert_url universe_domain",
        Credential,
    ),
];

const LAYOUT: Fields = &[("type namespace tabular", Setting)];

const PROFILE: Fields = &[
    (
        "type bucket region key-prefix flavor path-style-access filesystem account-name workspace-id lakehouse-id \
         directory-rel-path top-level-folder sts-enabled sts-token-validity-seconds sas-enabled \
         sas-token-validity-seconds assume-role-arn sts-role-arn aws-kms-key-arn credentials-group-urn \
         allow-alternative-protocols remote-signing-enabled remote-signing-url-style s3-url-detection-mode \
         push-s3-delete-disabled legacy-md5-behavior storage-service namespace tabular",
        Setting,
    ),
    ("endpoint sts-endpoint host authority-host", Address),
    ("sts-session-tags", Hidden),
    ("endpoint-mode", Mode),
    ("storage-layout", Layout),
    // Terraform puts the settings under the storage's type.
    ("s3 adls gcs onelake stackit", Profile),
    ("credential", Credential),
];

const MODE: Fields = &[("type region expiration-seconds", Setting)];

const WAREHOUSE: Fields = &[
    (
        "name warehouse-name warehouse-id project-id allowed-format-versions default-format-version managed-by \
         key-prefix lakepath-scenario storage-validation lakekeeper-version",
        Setting,
    ),
    ("reserved-namespaces", Name),
    ("storage-profile", Profile),
    ("storage-credential", Credential),
    ("storage-layout", Layout),
    ("delete-profile", Mode),
    ("warehouse", Warehouse),
    ("expect", Expectation),
    ("steps", Step),
    ("id status", Hidden),
];

/// Beside those of a warehouse. The name seeds the UUIDs.
const SCENARIO: Fields = &[("name", Name), ("note description source $schema", Remark)];

const STEP: Fields = &[
    (
        "op uuid kind force recursive protected stage-create persist-location trim-history version project-id",
        Setting,
    ),
    ("name to-name namespace to to-namespace default-namespace removals", Name),
    ("location base-location", Address),
    ("properties updates", NamespaceProperties),
    ("storage-profile changes", Profile),
    ("storage-layout", Layout),
    ("expect", Expectation),
    ("note", Remark),
];

const EXPECTATION: Fields = &[("error status", Setting), ("location base-location", Address)];

const NAMESPACE_PROPERTIES: Fields = &[("location", Address), ("namespace_id", Hidden)];

const CONNECTION: Fields = &[
    ("manifestEnabled region platform readConsistencyInterval readOnly pushdownOperations", Setting),
    ("hostOverride cwd home", Address),
    ("apiKey", Credential),
    ("session storage fetch", Hidden),
    ("layout", Layout),
    ("clientConfig", ClientConfig),
    ("storageOptions namespaceClientProperties", StorageOptions),
];

const CLIENT_CONFIG: Fields = &[
    ("userAgent userId extraHeaders", Hidden),
    ("retryConfig timeoutConfig", ClientConfig),
    (
        "retries connectRetries readRetries backoffFactor backoffJitter statuses timeout readTimeout \
         connectTimeout poolIdleTimeout",
        Setting,
    ),
];

const STORAGE_OPTIONS: Fields = &[
    (
        "region aws_region default_region allow_http aws_allow_http azure_allow_http timeout account_name \
         azure_storage_account_name virtual_hosted_style_request skip_signature new_table_data_storage_version \
         new_table_enable_v2_manifest_paths new_table_enable_stable_row_ids manifest_enabled dir_listing_enabled \
         dir_listing_to_manifest_migration_enabled table_version_tracking_enabled commit_retries",
        Setting,
    ),
    (
        "endpoint endpoint_url aws_endpoint aws_endpoint_url azure_endpoint azure_storage_endpoint root",
        Address,
    ),
];

impl Keep {
    fn fields(self) -> &'static [Fields] {
        match self {
            Setting | Name | Address | CredentialType | Hidden | Remark => &[],
            Credential => &[CREDENTIAL],
            Layout => &[LAYOUT],
            Profile => &[PROFILE],
            Mode => &[MODE],
            Warehouse => &[WAREHOUSE],
            Scenario => &[SCENARIO, WAREHOUSE],
            Step => &[STEP],
            Expectation => &[EXPECTATION],
            NamespaceProperties => &[NAMESPACE_PROPERTIES],
            Connection => &[CONNECTION],
            StorageOptions => &[STORAGE_OPTIONS],
            ClientConfig => &[CLIENT_CONFIG],
        }
    }

    fn find(self, is_it: &dyn Fn(&str) -> bool) -> Option<Self> {
        let mut fields = self.fields().iter().copied().flatten();
        fields.find(|(keys, _)| keys.split(' ').any(is_it)).map(|&(_, keep)| keep)
    }

    /// What becomes of the value under `key`. `None` if not even the key may be kept, since it may be a secret.
    pub(super) fn of(self, key: &str) -> Option<Self> {
        if let Some(keep) = self.find(&|known| known == key) {
            return Some(keep);
        }
        if key.len() > 64 || !key.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_ .".contains(&byte))
        {
            return None;
        }
        let unread = if self == Credential || is_secret_key(key) { Credential } else { Hidden };
        // A misspelt setting keeps its value, so that the fix which renames it works for whoever opens the link.
        match self.find(&|known| is_near(key, known)) {
            Some(Setting | Name | Address) if unread == Credential => Some(Credential),
            Some(meant) => Some(meant),
            None => key.split(['-', '_', ' ', '.']).all(is_known_word).then_some(unread),
        }
    }
}

/// A key made of these, such as `bucket-name`, tells nothing, and is worth naming in a warning.
fn is_known_word(word: &str) -> bool {
    let has_it = |key: &str| key.split(['-', '_']).any(|known| known.eq_ignore_ascii_case(word));
    [Credential, Profile, Scenario, StorageOptions].iter().any(|object| object.find(&has_it).is_some())
}
