//! The Lance REST Namespace, served from a directory namespace.

mod listing;
mod permission;
mod request;

use super::Call;
use super::access::Grant;
use super::reply::{Answer, Failure};
use super::values::{is_text_map, must_be};
use crate::base::io::{Io, Properties};
use crate::lance::namespace::Action;
use crate::lance::namespace::dir::DirectoryNamespace;
use crate::lance::namespace::json::to_value;
use crate::lance::namespace::request::Request as Model;
use crate::lance::routing::{Address, Fields};
use crate::{Result, error};
use permission::Permission;
use request::Request;
use serde_json::{Value, json};
use std::cell::OnceCell;

/// Options that mean nothing without a root.
const CATALOG_OPTIONS: [&str; 6] =
    ["storage", "storageOptions", "properties", "layout", "managedVersioning", "vend"];

pub struct Catalog {
    root: Address,
    storage_options: Properties,
    properties: Properties,
    vends: bool,
    pub shares_commits: bool,
    /// Made by the first request, since finding the root's adapter takes the driver.
    namespace: OnceCell<DirectoryNamespace>,
}

impl Catalog {
    pub fn new(options: Fields) -> Result<Option<Self>> {
        let Some(root) = options.text("root")? else {
            return match CATALOG_OPTIONS.iter().find(|name| !options.get(name).is_null()) {
                Some(name) => Err(error!(InvalidInput, "\"{name}\" needs \"root\", the database's URI")),
                None => Ok(None),
            };
        };
        let catalog = Self {
            root: root_address(root)?,
            storage_options: options.storage_options()?,
            properties: properties(options)?,
            vends: options.flag("vend")? == Some(true),
            shares_commits: false,
            namespace: OnceCell::new(),
        };
        // A bad layout or property stops the start instead of failing every request.
        DirectoryNamespace::new(crate::base::io::Store::new(0), &catalog.root.url(), &catalog.properties)?;
        Ok(Some(catalog))
    }

    async fn namespace(&self, io: &Io) -> Result<&DirectoryNamespace> {
        if let Some(namespace) = self.namespace.get() {
            return Ok(namespace);
        }
        let store = self.root.open(io, &self.storage_options).await;
        let store = store.map_err(|cause| error!(Internal, "cannot open the root: {cause}"))?;
        let namespace = DirectoryNamespace::new(store, &self.root.url(), &self.properties)?;
        Ok(self.namespace.get_or_init(|| namespace))
    }

    pub async fn commit(&self, io: &Io, writes: &[(Action, &Value)]) -> Result<Vec<Result<Value>>> {
        self.namespace(io).await?.commit_each(io, writes).await
    }

    /// `path` is what follows `/v1/`.
    pub async fn answer(&self, io: &Io, path: &str, call: Call<'_>, grant: &Grant) -> Answer<Value> {
        let request = Request::parse(path, call)?;
        let permission = permission::check(grant, &request)?;
        let namespace = self.namespace(io).await?;
        let mut reply = match (permission, &request.model) {
            (Permission::WayDown, _) => {
                to_value(&listing::way_down(io, namespace, &request, &grant.scope).await?)
            }
            (_, Model::ListTables(model)) if request.lists_all => {
                to_value(&listing::all_tables(io, namespace, model, request.delimiter, &grant.scope).await?)
            }
            (_, model) if self.shares_commits && model.action().is_batchable() => {
                io.call("commit", json!({"action": model.action(), "request": model}), Vec::new())
                    .await?
                    .value
            }
            (_, model) => to_value(&namespace.answer(io, model).await?),
        };
        let wants_credentials = match &request.model {
            Model::DeclareTable(model) => model.vend_credentials != Some(false),
            Model::DescribeTable(model) => model.vend_credentials != Some(false),
            _ => false,
        };
        if self.vends && wants_credentials {
            let vended = vend(io, &request.id, grant, &mut reply).await;
            vended.map_err(|cause| Failure::in_callback("vend", &cause))?;
        }
        Ok(reply)
    }
}

fn root_address(root: &str) -> Result<Address> {
    let address = Address::parse(root)?;
    if address.has_commit_engine() {
        return Err(must_be("root", "plain storage: lakepath cannot take a commit engine's lock"));
    }
    // Every location that clients are sent starts with the root.
    if address.storage().rsplit_once('@').is_some_and(|(user, _)| user.matches(':').count() > 1) {
        return Err(must_be("root", "free of passwords: put keys in storageOptions"));
    }
    Ok(address)
}

/// The directory namespace's properties in LanceDB's manifest mode.
fn properties(options: Fields) -> Result<Properties> {
    let mut properties = options.properties("properties")?;
    let mut set = |name: &str, value: &str| properties.insert(name.to_owned(), value.to_owned());
    set("manifest_enabled", "true");
    set("dir_listing_to_manifest_migration_enabled", "true");
    if options.flag("managedVersioning")? == Some(true) {
        set("table_version_tracking_enabled", "true");
    }
    if let Some(layout) = options.text("layout")? {
        set("layout", layout);
    }
    Ok(properties)
}

/// Adds the storage options that the operator's function gives this caller for this table.
async fn vend(io: &Io, id: &[String], grant: &Grant, reply: &mut Value) -> Result<()> {
    let access = if grant.may_write { "write" } else { "read" };
    let table = json!({"id": id, "location": reply["location"], "access": access});
    match (io.call("vend", table, Vec::new()).await?.value, reply.as_object_mut()) {
        (Value::Null, _) => Ok(()),
        (options, Some(reply)) if is_text_map(&options) => {
            reply.insert("storage_options".to_owned(), options);
            Ok(())
        }
        _ => Err(must_be("storage_options", "an object of strings")),
    }
}
