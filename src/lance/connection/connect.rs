//! Making a connection. Nothing is read or written until its first call.

use super::{Backend, Connection};
use crate::base::io::{Io, Properties};
use crate::lance::namespace::dir::{CatalogCache, DirectoryNamespace};
use crate::lance::namespace::foreign::ForeignNamespace;
use crate::lance::namespace::rest::{Freshness, RestNamespace};
use crate::lance::routing::{
    Address, ConnectOptions, NewTable, Options, Platform, Pushdown, Route, milliseconds, route,
};
use crate::{Result, error};
use serde_json::Value;
use std::rc::Rc;

/// What a connection takes from its surroundings.
#[derive(Clone, Default)]
pub struct Context {
    pub platform: Platform,
    /// Where relative paths start.
    pub cwd: String,
    pub home: Option<String>,
    /// Where decoded catalogs and rows are kept. Connections that share one form a session.
    pub cache: Option<Rc<CatalogCache>>,
    /// Whether this stands in for an earlier connection, whose writes its reads must reflect.
    pub resumed: bool,
}

impl Context {
    pub(super) fn absolute(&self, uri: &str) -> String {
        Address::absolute(uri, self.platform, &self.cwd, self.home.as_deref())
    }
}

/// Everything about a connection but its backend.
struct Setup {
    options: ConnectOptions,
    context: Context,
    properties: Properties,
    storage_options: Properties,
    new_table: NewTable,
    read_only: Option<&'static str>,
}

impl Connection {
    /// Acts on the plan of [`route`].
    pub async fn connect(io: &Io, uri: &str, options: ConnectOptions, context: Context) -> Result<Self> {
        let plan =
            route(uri, &Options { platform: context.platform, ..Options::of(options.clone())? }).outcome?;
        let mut setup = Setup::new(options, context, plan.properties, Properties::new(), plan.new_table);
        setup.read_only = plan.read_only.or(setup.read_only);
        let backend = match plan.route {
            Route::Remote => Backend::Remote(setup.rest(io)?),
            Route::Namespace => Backend::Directory(setup.directory(io).await?.0),
            Route::Listing => {
                setup.directory(io).await.map(|(directory, root)| Backend::Listing(directory, root))?
            }
        };
        setup.finish(backend)
    }

    /// `implementation` is `dir` or `rest`. With `None`, the driver supplies a [`ForeignNamespace`].
    pub async fn connect_namespace(
        io: &Io,
        implementation: Option<&str>,
        mut properties: Properties,
        options: ConnectOptions,
        context: Context,
    ) -> Result<Self> {
        let only_for_uris = [
            ("manifestEnabled", options.manifest_enabled.is_some()),
            ("apiKey", options.api_key.is_some()),
            ("region", options.region.is_some()),
            ("hostOverride", options.host_override.is_some()),
            ("platform", options.platform.is_some()),
        ];
        if let Some((name, _)) = only_for_uris.iter().find(|(_, is_given)| *is_given) {
            return Err(error!(InvalidInput, "unknown option \"{name}\"; only connect takes it"));
        }
        properties.extend(options.namespace_client_properties.clone().unwrap_or_default());
        let mut storage_options = options.storage_options.clone().unwrap_or_default().0;
        let new_table = NewTable::default().take_from(&mut storage_options)?;
        let mut setup = Setup::new(options, context, properties, storage_options, new_table);
        let backend = match implementation {
            Some("dir") => Backend::Directory(setup.directory(io).await?.0),
            Some("rest") => Backend::Rest(setup.rest(io)?),
            None => Backend::Foreign(ForeignNamespace),
            Some(other) => {
                return Err(error!(
                    InvalidInput,
                    "unknown namespace implementation \"{other}\"; use dir, rest, an object with the spec's \
                     operations, or a name given to registerNamespace"
                ));
            }
        };
        setup.finish(backend)
    }
}

impl Setup {
    fn new(
        options: ConnectOptions,
        context: Context,
        properties: Properties,
        mut storage_options: Properties,
        new_table: NewTable,
    ) -> Self {
        for (key, value) in &properties {
            if let Some(key) = key.strip_prefix("storage.") {
                storage_options.insert(key.into(), value.clone());
            }
        }
        let read_only = (options.read_only == Some(true)).then_some("the connection is read-only");
        Self { options, context, properties, storage_options, new_table, read_only }
    }

    async fn directory(&mut self, io: &Io) -> Result<(DirectoryNamespace, Address)> {
        let root = self.properties.get_mut("root");
        let root = root.ok_or_else(|| error!(InvalidInput, "the dir namespace needs a root"))?;
        *root = self.context.absolute(root);
        let address = Address::parse(root)?;
        if root.contains(['?', '#']) {
            // Folder names get appended to this text.
            *root = address.url();
        }
        if address.has_commit_engine() {
            self.read_only = Some(Address::NEEDS_COMMIT_ENGINE);
        }
        match &self.options.layout {
            None => None,
            Some(Value::String(text)) => self.properties.insert("layout".into(), text.clone()),
            Some(layout) => self.properties.insert("layout".into(), layout.to_string()),
        };
        let store = address.open(io, &self.storage_options).await?;
        let mut directory = DirectoryNamespace::new(store, &address.url(), &self.properties)?;
        if let Some(cache) = &self.context.cache {
            directory = directory.with_cache(cache.clone());
        }
        Ok((directory, address))
    }

    fn interval(&self) -> Option<u64> {
        self.options.read_consistency_interval.map(milliseconds)
    }

    fn rest(&self, io: &Io) -> Result<RestNamespace> {
        let freshness = Freshness::new(self.interval(), self.context.resumed.then(|| io.now()));
        RestNamespace::new(
            &self.properties,
            self.options.client_config.clone().unwrap_or_default(),
            freshness,
        )
    }

    fn finish(self, backend: Backend) -> Result<Connection> {
        let is_local = matches!(backend, Backend::Listing(..) | Backend::Directory(_));
        if !is_local && self.options.layout.is_some() {
            return Err(error!(
                NotSupported,
                "a layout needs a directory; here the catalog places the tables"
            ));
        }
        Ok(Connection {
            backend,
            interval: self.interval(),
            row_cache: self.context.cache.as_ref().and_then(|cache| cache.rows.clone()).unwrap_or_default(),
            context: self.context,
            storage_options: self.storage_options,
            new_table: self.new_table,
            read_only: self.read_only,
            pushes_down_queries: self
                .options
                .pushdown_operations
                .unwrap_or_default()
                .contains(&Pushdown::QueryTable),
            is_served: false,
            decoded_mib: crate::lance::format::MAX_DECODED_MIB,
        })
    }
}
