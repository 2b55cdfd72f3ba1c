//! Where a table's files are, and how to reach them.

use super::{Connection, about, split};
use crate::io::{Io, Properties};
use crate::namespace::Action;
use crate::routing::{Fields, names};
use crate::{Result, error};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Vended credentials are renewed this long before they expire.
const RENEWAL_MARGIN_MS: i64 = 60_000;

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Place {
    pub id: Vec<String>,
    /// Empty if a remote database does not tell.
    pub location: String,
    pub storage_options: Properties,
    /// Whether versions go through the namespace.
    pub managed_versioning: bool,
}

impl Connection {
    /// A table that is yet to be located. `own` are the storage options given for it alone.
    pub(super) fn unplaced(&self, id: Vec<String>, own: Properties) -> Result<Place> {
        if self.remote().is_some() && !own.is_empty() {
            return Err(error!(NotSupported, "a remote table takes no storage options"));
        }
        Ok(Place { id, storage_options: overlay(&self.storage_options, own), ..Place::default() })
    }

    /// Asks the namespace to describe or declare the table, unless the route makes it a plain folder.
    pub(super) async fn locate(&self, io: &Io, action: Action, place: &Place) -> Result<Place> {
        let (name, namespace) = split(&place.id);
        if let Some((_, root)) = self.listed(namespace) {
            names::check_table_name(name)?;
            return Ok(Place { location: root.join(&format!("{name}.lance")).url(), ..place.clone() });
        }
        place.described(&self.ask(io, action, &about(&place.id)).await?)
    }

    /// Fetches new credentials if those that the namespace vended are about to expire.
    pub(super) async fn renew(&self, io: &Io, place: &mut Place) -> Result<()> {
        let expiry = place.storage_options.get("expires_at_millis").and_then(|text| text.parse::<i64>().ok());
        if expiry.is_some_and(|expiry| expiry < io.now() + RENEWAL_MARGIN_MS) {
            let renewed = self.locate(io, Action::DescribeTable, place).await?;
            if renewed.location != place.location {
                return Err(error!(TableNotFound, "{} is no longer the table that was opened", place.name()));
            }
            *place = renewed;
        }
        Ok(())
    }
}

impl Place {
    fn described(&self, reply: &Value) -> Result<Self> {
        let reply = Fields::any(reply);
        let location = reply.text("location")?.or(reply.text("table_uri")?);
        let location =
            location.ok_or_else(|| error!(Storage, "the catalog gave no location for {}", self.name()))?;
        Ok(Self {
            id: self.id.clone(),
            location: location.into(),
            storage_options: overlay(&self.storage_options, reply.properties("storage_options")?),
            managed_versioning: reply.flag("managed_versioning")? == Some(true),
        })
    }

    /// How messages name the table.
    pub(super) fn name(&self) -> String {
        format!("table \"{}\"", self.id.join("/"))
    }
}

/// `over`, and what it leaves open of `under`. Credentials count as one setting, so two sets never mix.
fn overlay(under: &Properties, mut over: Properties) -> Properties {
    fn setting(key: &str) -> String {
        let key = key.to_ascii_lowercase();
        match key.trim_start_matches("aws_").trim_end_matches("_url") {
            "access_key_id" | "secret_access_key" | "session_token" | "token" | "expires_at_millis" => "keys",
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
