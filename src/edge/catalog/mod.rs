//! The Lance REST Namespace, served from a directory namespace.

mod batch;
mod change;
mod listing;
mod permission;
mod query;
mod request;
mod route;
mod tables;
mod vend;

use super::access::Grant;
use super::reply::{self, Answer, Failure};
use super::target::Target;
use super::values::must_be;
use super::{Call, Options};
use crate::base::io::{HttpResponse, Io, Properties, Store};
use crate::lance::connection::Connection;
use crate::lance::format::Batch;
use crate::lance::namespace::Action;
use crate::lance::namespace::dir::DirectoryNamespace;
use crate::lance::namespace::json::to_value;
use crate::lance::namespace::request::{DeclareTable, DescribeTable, Request as Model, choice};
use crate::lance::routing::Address;
use crate::{Code, Result, error};
use batch::BatchRequest;
use permission::Permission;
use request::Request;
use route::Route;
use serde_json::{Value, json};
use std::cell::OnceCell;
use tables::{CreateTable, TableAction, TableRequest};
use vend::vend;

pub(super) struct Catalog {
    root: Address,
    storage_options: Properties,
    properties: Properties,
    vends: bool,
    decoded_mib: u64,
    pub shares_commits: bool,
    /// Made by the first request, since finding the root's adapter takes the driver.
    database: OnceCell<Connection>,
}

impl Catalog {
    pub(super) fn new(options: Options, decoded_mib: u64) -> Result<Option<Self>> {
        let Some(root) = &options.root else {
            let need_a_root = [
                ("storage", options.storage.is_some()),
                ("storageOptions", options.storage_options.is_some()),
                ("properties", options.properties.is_some()),
                ("layout", options.layout.is_some()),
                ("managedVersioning", options.managed_versioning.is_some()),
                ("vend", options.vend.is_some()),
            ];
            return match need_a_root.iter().find(|(_, is_given)| *is_given) {
                Some((name, _)) => Err(error!(InvalidInput, "\"{name}\" needs \"root\", the database's URI")),
                None => Ok(None),
            };
        };
        let catalog = Self {
            root: root_address(root)?,
            properties: properties(&options),
            storage_options: options.storage_options.unwrap_or_default().0,
            vends: options.vend == Some(true),
            decoded_mib,
            shares_commits: false,
            database: OnceCell::new(),
        };
        // A bad layout or property stops the start instead of failing every request.
        catalog.connect(Store::new(0))?;
        Ok(Some(catalog))
    }

    fn connect(&self, store: Store) -> Result<Connection> {
        let directory = DirectoryNamespace::new(store, &self.root.url(), &self.properties)?;
        Connection::serving(directory.discreet(), self.storage_options.clone(), self.decoded_mib)
    }

    async fn database(&self, io: &Io) -> Result<&Connection> {
        if let Some(database) = self.database.get() {
            return Ok(database);
        }
        let store = self.root.open(io, &self.storage_options).await;
        let database =
            self.connect(store.map_err(|cause| error!(Internal, "cannot open the root: {cause}"))?)?;
        Ok(self.database.get_or_init(|| database))
    }

    async fn namespace(&self, io: &Io) -> Result<&DirectoryNamespace> {
        self.database(io).await?.directory().ok_or_else(|| error!(Internal, "the root is no directory"))
    }

    pub(super) async fn commit(&self, io: &Io, writes: &[(Action, &Value)]) -> Result<Vec<Result<Value>>> {
        self.namespace(io).await?.commit_each(io, writes).await
    }

    pub(super) async fn insert(
        &self,
        io: &Io,
        id: &[String],
        inserts: &[&[u8]],
    ) -> Result<Vec<Result<Value>>> {
        let outcomes = self.database(io).await?.insert_each(io, id, inserts).await?;
        Ok(outcomes.into_iter().map(|outcome| outcome.map(tables::inserted)).collect())
    }

    /// `path` is what follows `/v1/`.
    pub(super) async fn answer(
        &self,
        io: &Io,
        path: &str,
        call: Call<'_>,
        grant: &Grant,
    ) -> Answer<HttpResponse> {
        let answer = match Route::of(path, call.target)? {
            Route::Catalog(route, id) => {
                self.on_catalog(io, Request::parse(Some(route), id, call)?, grant).await?
            }
            Route::AllTables => self.on_catalog(io, Request::parse(None, Vec::new(), call)?, grant).await?,
            // These are boxed, so that their state is not allocated for each of the small calls.
            Route::Table(route, id) => {
                return Box::pin(self.on_table(io, TableRequest::parse(route, id, call)?, grant)).await;
            }
            Route::Batch { only_creates } => {
                let batch = BatchRequest::parse(only_creates, call, grant)?;
                Box::pin(batch.answer(io, self.namespace(io).await?)).await?
            }
        };
        Ok(reply::json(200, &answer))
    }

    async fn send(&self, io: &Io, model: &Model) -> Result<Value> {
        if self.shares_commits && model.action().is_batchable() {
            let write = json!({"action": model.action(), "request": model});
            return Ok(io.call("commit", write, Vec::new()).await?.value);
        }
        Ok(to_value(&self.namespace(io).await?.answer(io, model).await?))
    }

    async fn on_table(&self, io: &Io, request: TableRequest<'_>, grant: &Grant) -> Answer<HttpResponse> {
        permission::check_table(grant, &request.id, request.route.is_write)?;
        request.check_rows()?;
        if self.shares_commits && request.can_share_commit() {
            let answer = io.call("insert", request.id.as_slice().into(), request.rows.to_vec()).await?;
            return Ok(reply::json(200, &answer.value));
        }
        let database = self.database(io).await?;
        let TableAction::Create(create) = &request.action else {
            let mut table = database.located(io, &request.id).await?;
            // Whoever may write a table's files can make them name any other folder as their source.
            let reads_rows = !matches!(request.action, TableAction::Restore(_));
            table.place.keeps_to_own_files = reads_rows && !grant.scope.is_empty();
            return Ok(request.answer(io, database, &mut table).await?);
        };
        let mut answer = self.create(io, database, create, request.rows).await?;
        self.add_credentials(io, &request.id, grant, &mut answer).await?;
        Ok(reply::json(200, &answer))
    }

    /// Rows that cannot be written are refused before the name is taken.
    async fn create(
        &self,
        io: &Io,
        database: &Connection,
        request: &CreateTable,
        rows: &[u8],
    ) -> Result<Value> {
        let mode = choice("mode", &request.mode, &["create", "exist_ok", "overwrite"])?;
        let batch = Batch::decode_within(rows, None, self.decoded_mib)?;
        let options = request.storage_options.clone().unwrap_or_default();
        database.check_new_table(&batch, &options)?;
        if mode == "overwrite" {
            batch.check_overwrite()?;
        }
        let declare = DeclareTable {
            id: request.id.clone(),
            properties: request.properties.clone(),
            ..Default::default()
        };
        // Whether a name that is taken has a version too is for the write to find.
        let mut declared = match self.send(io, &Model::DeclareTable(declare)).await {
            Err(error) if error.code() == Code::TableAlreadyExists => match mode {
                "create" if !self.has_properties(io, request).await? => return Err(error),
                "overwrite" if !self.has_properties(io, request).await? => {
                    return Err(error!(Unsupported, "an overwrite cannot change a table's properties"));
                }
                _ => Value::Null,
            },
            declared => declared?,
        };
        let mut table = database.located(io, request.id.names()).await?;
        database.fill(io, &mut table, &batch, mode, &options).await?;
        let mut reply = json!({"location": table.place.location, "version": table.version});
        if let Some(properties) = declared.get_mut("properties") {
            reply["properties"] = properties.take();
        }
        Ok(reply)
    }

    /// Whether the table already has each property that the request gives.
    async fn has_properties(&self, io: &Io, request: &CreateTable) -> Result<bool> {
        let Some(given) = request.properties.as_ref().filter(|given| !given.is_empty()) else {
            return Ok(true);
        };
        let describe = DescribeTable { id: request.id.clone(), ..Default::default() };
        let table = self.send(io, &Model::DescribeTable(describe)).await?;
        Ok(given.iter().all(|(name, value)| table["properties"][name] == *value))
    }

    async fn add_credentials(&self, io: &Io, id: &[String], grant: &Grant, reply: &mut Value) -> Answer<()> {
        match self.vends {
            true => vend(io, id, grant, reply).await.map_err(|cause| Failure::in_callback("vend", &cause)),
            false => Ok(()),
        }
    }

    async fn on_catalog(&self, io: &Io, request: Request<'_>, grant: &Grant) -> Answer<Value> {
        let permission = permission::check(grant, &request)?;
        let namespace = self.namespace(io).await?;
        let mut reply = match (permission, &request.model) {
            (Permission::WayDown, _) => {
                to_value(&listing::way_down(io, namespace, &request, &grant.scope).await?)
            }
            (_, Model::ListTables(model)) if request.lists_all => {
                to_value(&listing::all_tables(io, namespace, model, request.delimiter, &grant.scope).await?)
            }
            (_, model) => self.send(io, model).await?,
        };
        let wants_credentials = match &request.model {
            Model::DeclareTable(model) => model.vend_credentials != Some(false),
            Model::DescribeTable(model) => model.vend_credentials != Some(false),
            _ => false,
        };
        if wants_credentials {
            self.add_credentials(io, &request.id, grant, &mut reply).await?;
        }
        Ok(reply)
    }
}

/// `path` is what follows `/v1/`.
pub(super) fn takes_rows(path: &str, target: &Target) -> bool {
    matches!(Route::of(path, target), Ok(Route::Table(route, _)) if route.takes_rows)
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
fn properties(options: &Options) -> Properties {
    let mut properties = options.properties.clone().unwrap_or_default();
    let mut set = |name: &str, value: &str| properties.insert(name.to_owned(), value.to_owned());
    set("manifest_enabled", "true");
    set("dir_listing_to_manifest_migration_enabled", "true");
    if options.managed_versioning == Some(true) {
        set("table_version_tracking_enabled", "true");
    }
    if let Some(layout) = &options.layout {
        set("layout", layout);
    }
    properties
}
