//! What a caller passes beside the URI.

use super::{Fields, Platform};
use crate::base::io::Properties;
use crate::{Result, error};
use serde::Serialize;

pub(super) const API_KEY: &str = "remote_database_api_key";
pub(super) const REGION: &str = "remote_database_region";
pub(super) const HOST_OVERRIDE: &str = "remote_database_host_override";

/// The connection options that bear on the route.
#[derive(Clone, Debug, Default)]
pub struct Options {
    pub manifest_enabled: bool,
    /// LanceDB keeps the API key, region and host override here too, as `remote_database_*`.
    pub storage_options: Properties,
    pub namespace_client_properties: Properties,
    /// Sent with each request to a remote database.
    pub extra_headers: Properties,
    pub has_session: bool,
    pub platform: Platform,
}

impl Options {
    /// Every option of `connect`, so that one object serves both it and `route`.
    pub const NAMES: &str = "manifestEnabled storageOptions namespaceClientProperties apiKey region hostOverride \
        clientConfig readConsistencyInterval session platform storage fetch layout readOnly pushdownOperations";

    pub fn read(fields: Fields) -> Result<Self> {
        let mut storage_options = fields.storage_options()?;
        for (name, key) in [("apiKey", API_KEY), ("region", REGION), ("hostOverride", HOST_OVERRIDE)] {
            if let Some(value) = fields.text(name)? {
                storage_options.insert(key.into(), value.into());
            }
        }
        let client = Self::client_config(fields)?;
        let mut extra_headers = client.properties("extraHeaders")?;
        if let Some(user) = client.text("userId")? {
            extra_headers.insert("x-lancedb-user-id".into(), user.into());
        }
        Ok(Self {
            manifest_enabled: fields.flag("manifestEnabled")?.unwrap_or(false),
            storage_options,
            namespace_client_properties: fields.properties("namespaceClientProperties")?,
            extra_headers,
            has_session: !fields.get("session").is_null(),
            platform: match fields.text("platform")?.unwrap_or("posix") {
                "windows" | "win32" => Platform::Windows,
                "posix" | "unix" | "linux" | "darwin" | "macos" => Platform::Posix,
                other => return Err(error!(InvalidInput, "platform is posix or windows, not \"{other}\"")),
            },
        })
    }

    pub fn client_config(fields: Fields) -> Result<Fields> {
        Fields::new(fields.get("clientConfig"), "userAgent userId extraHeaders retryConfig timeoutConfig")
            .map_err(|error| error.within("clientConfig"))
    }
}

/// How new tables are written. `None` leaves the choice to the writer.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct NewTable {
    pub data_storage_version: Option<&'static str>,
    pub enable_v2_manifest_paths: Option<bool>,
    pub enable_stable_row_ids: Option<bool>,
}

impl NewTable {
    /// Moves the `new_table_*` keys out of storage options. They override what `self` has.
    pub fn take_from(&self, options: &mut Properties) -> Result<Self> {
        let version = options.remove("new_table_data_storage_version");
        let mut flag = |key: &str| {
            let parse = |text: String| {
                text.parse()
                    .map_err(|_| error!(InvalidInput, "{key} is exactly true or false, not \"{text}\""))
            };
            options.remove(key).map(parse).transpose()
        };
        Ok(Self {
            data_storage_version: version
                .as_deref()
                .map(storage_version)
                .transpose()?
                .or(self.data_storage_version),
            enable_v2_manifest_paths: flag("new_table_enable_v2_manifest_paths")?
                .or(self.enable_v2_manifest_paths),
            enable_stable_row_ids: flag("new_table_enable_stable_row_ids")?.or(self.enable_stable_row_ids),
        })
    }
}

fn storage_version(text: &str) -> Result<&'static str> {
    const VERSIONS: [&str; 7] = ["0.1", "2.0", "2.1", "2.2", "2.3", "stable", "next"];
    let lower = text.to_ascii_lowercase();
    let name = match lower.as_str() {
        "legacy" => "0.1",
        "0.3" => "2.0",
        name => name,
    };
    VERSIONS.into_iter().find(|version| *version == name).ok_or_else(|| {
        error!(
            InvalidInput,
            "new_table_data_storage_version is one of {}, not \"{text}\"",
            VERSIONS.join(", ")
        )
    })
}
