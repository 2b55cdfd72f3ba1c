//! The edge function: the layout API and a Lance REST Namespace, from HTTP request to response.
//!
//! ```
//! use lakepath::internals::edge::Service;
//! use lakepath::internals::io::{HttpRequest, Memory};
//!
//! let service = Service::new(&serde_json::json!({"root": "memory://db", "auth": "open"}))?;
//! let request = HttpRequest {
//!     method: "GET".into(),
//!     url: "http://localhost/v1/namespace/$/table/list".into(),
//!     ..HttpRequest::default()
//! };
//! let response = Memory::default().run(async |io| Ok(service.handle(io, &request).await))?;
//! assert_eq!(response.body, br#"{"tables":[]}"#);
//! # Ok::<(), lakepath::Error>(())
//! ```
//!
//! The driver supplies these functions to [`Io::call`], each only if its option asks for it:
//!
//! | Name | Option | Argument | Result |
//! |---|---|---|---|
//! | `auth` | `"auth": "callback"` | none | `{access, namespace}`, or null for a stranger |
//! | `vend` | `"vend": true` | `{id, location, prefix, access}` | storage options, or null |
//! | `commit` | [`Service::sharing_commits`] | `{action, request}` | its outcome from [`Service::commit`] |
//! | `openapi` | always | the base path | the OpenAPI document |
//! | `report` | always; it may fail | the error behind a 5xx reply | none |

mod access;
mod catalog;
mod layout_api;
mod limits;
mod reply;
mod site;
mod target;
mod values;

use crate::base::io::{HttpRequest, HttpResponse, Io, Properties};
use crate::lance::namespace::Action;
use crate::lance::routing::{StorageOptions, read_options};
use crate::{Code, Result, error};
use access::Auth;
use catalog::Catalog;
pub(crate) use limits::{LimitOptions, Limits};
use reply::{Answer, Failure};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use site::Site;
use target::Target;

/// The options of `createHandler`, with `true` for an adapter or a function.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Options {
    root: Option<String>,
    storage: Option<IgnoredAny>,
    storage_options: Option<StorageOptions>,
    properties: Option<Properties>,
    layout: Option<String>,
    managed_versioning: Option<bool>,
    auth: Value,
    require_namespace: bool,
    vend: Option<bool>,
    origins: Vec<String>,
    hosts: Vec<String>,
    base_path: Option<String>,
    limits: LimitOptions,
    #[serde(rename = "onError")]
    _on_error: IgnoredAny,
}

/// One instance of the edge function. It keeps nothing but a cache of the catalog.
pub struct Service {
    site: Site,
    auth: Auth,
    limits: Limits,
    catalog: Option<Catalog>,
}

impl Service {
    /// Takes the options of `createHandler`, as JSON.
    pub fn new(options: &Value) -> Result<Self> {
        let options: Options = read_options(options)?;
        let site = Site::new(&options)?;
        let auth = Auth::new(&options)?;
        let limits = Limits::new(&options.limits)?;
        Ok(Self { site, auth, limits, catalog: Catalog::new(options, limits.decoded_mib)? })
    }

    /// Hands catalog writes to the driver's `commit` function, which gathers concurrent ones.
    pub fn sharing_commits(mut self) -> Self {
        if let Some(catalog) = &mut self.catalog {
            catalog.shares_commits = true;
        }
        self
    }

    pub fn limits(&self) -> Limits {
        self.limits
    }

    /// How long the body of a request to `url` may be.
    pub fn body_limit(&self, url: &str) -> usize {
        let takes_rows = Target::parse(url).is_ok_and(|target| {
            let path = self.site.local_path(target.path).and_then(|path| path.strip_prefix("/v1/"));
            self.catalog.is_some() && path.is_some_and(|path| catalog::takes_rows(path, &target))
        });
        if takes_rows { self.limits.row_bytes } else { self.limits.body_bytes }
    }

    /// Answers one request. A body over the limit may be cut short anywhere past that limit.
    pub async fn handle(&self, io: &Io, request: &HttpRequest) -> HttpResponse {
        let mut response = match self.answer(io, request).await {
            Ok(response) => response,
            Err(failure) => failure.into_response(io).await,
        };
        self.site.add_cors_headers(request, &mut response);
        response
    }

    /// Makes one commit of the writes that `commit` calls handed over. Each succeeds or fails alone.
    pub async fn commit(&self, io: &Io, writes: &[(Action, &Value)]) -> Result<Vec<Result<Value>>> {
        self.catalog()?.commit(io, writes).await
    }

    /// The same for the rows that `insert` calls handed over for one table.
    pub(crate) async fn insert(
        &self,
        io: &Io,
        id: &[String],
        inserts: &[&[u8]],
    ) -> Result<Vec<Result<Value>>> {
        self.catalog()?.insert(io, id, inserts).await
    }

    async fn answer(&self, io: &Io, request: &HttpRequest) -> Answer<HttpResponse> {
        self.site.admit(request)?;
        if site::is_preflight(request) {
            return Ok(reply::empty());
        }
        let target = Target::parse(&request.url)?;
        let path = self.site.local_path(target.path).ok_or_else(no_such_path)?;
        if matches!(path, "" | "/openapi.json") {
            reply::require_method(request, "GET")?;
            let document = io.call("openapi", self.site.base_path().into(), Vec::new()).await?;
            return Ok(reply::json(200, &document.value));
        }
        if path == "/health" {
            reply::require_method(request, "GET")?;
            return Ok(reply::json(200, &serde_json::json!({"status": "ok"})));
        }
        let grant = self.auth.identify(io, request).await?;
        let call = Call { request, target: &target, limits: self.limits };
        match path.strip_prefix("/v1/") {
            Some(path) => self.catalog()?.answer(io, path, call, &grant).await,
            None => layout_api::answer(path, call),
        }
    }

    fn catalog(&self) -> Result<&Catalog> {
        self.catalog.as_ref().ok_or_else(|| error!(Unsupported, "this server has no Lance catalog"))
    }
}

/// A request that has been let in.
#[derive(Clone, Copy)]
struct Call<'a> {
    request: &'a HttpRequest,
    target: &'a Target<'a>,
    limits: Limits,
}

impl<'a> Call<'a> {
    fn body(self) -> Answer<&'a [u8]> {
        self.body_within(self.limits.body_bytes)
    }

    fn rows(self) -> Answer<&'a [u8]> {
        self.body_within(self.limits.row_bytes)
    }

    fn body_within(self, limit: usize) -> Answer<&'a [u8]> {
        if self.request.body.len() > limit {
            let error = error!(InvalidInput, "the request body is over the limit of {limit} bytes");
            return Err(Failure::Refused { status: 413, error });
        }
        Ok(&self.request.body)
    }
}

fn no_such_path() -> Failure {
    Failure::refused(404, Code::Unsupported, "no such path; see openapi.json")
}
