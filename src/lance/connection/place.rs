//! Finding a table's folder and the credentials for it.

use super::{Connection, split};
use crate::base::io::{Io, Properties};
use crate::lance::namespace::Action;
use crate::lance::namespace::reply::TableDescription;
use crate::lance::namespace::request::{DeclareTable, DescribeTable, Request};
use crate::lance::routing::{names, properties};
use crate::{Error, Result, error};
use serde::{Deserialize, Serialize};

/// Vended credentials are renewed this long before they expire.
const RENEWAL_MARGIN_MS: i64 = 60_000;

/// Where a table's files are, and how to reach them.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "TablePlace"))]
pub struct Place {
    pub id: Vec<String>,
    /// Empty if a remote database does not tell.
    pub location: String,
    pub storage_options: Properties,
    /// Whether versions go through the namespace.
    pub managed_versioning: bool,
    /// Whether it is read for a server's client who has no right to the files of other tables.
    #[serde(skip)]
    pub keeps_to_own_files: bool,
}

impl Connection {
    /// Asks the namespace to describe or declare the table, unless the route makes it a plain folder.
    pub(super) async fn locate(&self, io: &Io, action: Action, place: &mut Place) -> Result<()> {
        let (name, namespace) = split(&place.id);
        if let Some((_, root)) = self.listed(namespace) {
            names::check_table_name(name)?;
            place.location = root.join(&[name, ".lance"].concat()).url();
            return Ok(());
        }
        let id = place.id[..].into();
        let request = match action {
            Action::DeclareTable => Request::DeclareTable(DeclareTable { id, ..Default::default() }),
            _ => Request::DescribeTable(DescribeTable { id, ..Default::default() }),
        };
        place.adopt(self.send(io, request).await?)
    }

    /// Fetches new credentials if those that the namespace vended are about to expire.
    pub(super) async fn renew(&self, io: &Io, place: &mut Place) -> Result<()> {
        let expiry = place.storage_options.get("expires_at_millis").and_then(|text| text.parse::<i64>().ok());
        if expiry.is_some_and(|expiry| expiry < io.now() + RENEWAL_MARGIN_MS) {
            self.locate(io, Action::DescribeTable, place).await?;
        }
        Ok(())
    }
}

impl Place {
    /// Takes in the namespace's description or declaration.
    fn adopt(&mut self, reply: TableDescription) -> Result<()> {
        let location = reply.location.or(reply.table_uri);
        let location =
            location.ok_or_else(|| error!(Storage, "the catalog gave no location for {}", self.name()))?;
        if !self.location.is_empty() && self.location.trim_end_matches('/') != location.trim_end_matches('/')
        {
            return Err(error!(TableNotFound, "{} is no longer the table that was opened", self.name()));
        }
        self.managed_versioning = reply.managed_versioning == Some(true);
        self.storage_options = overlay(
            &self.storage_options,
            properties("storage_options", &reply.storage_options.unwrap_or_default())?,
        );
        self.location = location;
        Ok(())
    }

    /// How messages name the table.
    pub(super) fn name(&self) -> String {
        format!("table \"{}\"", self.id.join("/"))
    }

    pub(super) fn not_found(&self) -> Error {
        error!(TableNotFound, "{} does not exist, or has no committed version", self.name())
    }

    pub(super) fn dropped(&self) -> Error {
        error!(TableNotFound, "{} was dropped while it was being written; nothing was added", self.name())
    }

    pub(super) fn already_exists(&self) -> Error {
        error!(TableAlreadyExists, "{} already exists", self.name())
    }
}

/// `over`, and what it leaves open of `under`. Credentials count as one setting, so two sets never mix.
pub(super) fn overlay(under: &Properties, mut over: Properties) -> Properties {
    fn setting(key: &str) -> String {
        let key = key.to_ascii_lowercase();
        const KEYS: &str = "access_key_id secret_access_key session_token token expires_at_millis profile account_key \
            access_key master_key sas_key sas_token bearer_token client_secret service_account service_account_key \
            service_account_path application_credentials";
        let prefixes = ["aws_", "azure_", "google_", "storage_"];
        match prefixes
            .iter()
            .fold(key.as_str(), |key, prefix| key.trim_start_matches(prefix))
            .trim_end_matches("_url")
        {
            setting if KEYS.split(' ').any(|known| known == setting) => "keys",
            setting => setting,
        }
        .into()
    }
    let taken: Vec<_> = over.keys().map(|key| setting(key)).collect();
    for (key, value) in under.iter().filter(|(key, _)| !taken.contains(&setting(key))) {
        over.insert(key.clone(), value.clone());
    }
    over
}
