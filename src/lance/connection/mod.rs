//! A LanceDB connection: what each call does on the listing, namespace and remote routes.
//!
//! ```
//! use lakepath::internals::connection::{Connection, Context};
//! use lakepath::internals::io::Memory;
//! use lakepath::internals::format::Batch;
//!
//! let rows = Memory::default().run(async |io| {
//!     let db = Connection::connect(&io, "s3://bucket/db", Default::default(), Context::default()).await?;
//!     let first = Batch::decode(br#"{"id": 1}"#, None)?;
//!     let mut table = db.create_table(&io, &["items".into()], &first, Default::default()).await?;
//!     db.add(&io, &mut table, br#"{"id": 2}"#, Default::default()).await?;
//!     Ok(table.rows)
//! })?;
//! assert_eq!(rows, 2);
//! # Ok::<(), lakepath::Error>(())
//! ```

mod care;
mod catalog;
mod change;
mod cleanup;
mod clone;
mod connect;
mod create;
mod feed;
mod history;
mod identity;
mod mode;
pub(crate) mod optimize;
pub(crate) mod options;
mod pager;
mod place;
mod presence;
mod query;
mod remote;
mod restore;
mod revise;
mod served;
mod state;
mod table;
mod tags;
mod upload;
mod write;

pub use crate::lance::format::Merge;
pub(crate) use crate::lance::format::tags::Tag;
pub(crate) use care::Care;
#[cfg(test)]
pub(crate) use care::CareReport;
pub(crate) use change::Deleted;
pub use change::Merged;
pub(crate) use cleanup::{Cleaned, cutoff};
pub use connect::Context;
pub(crate) use feed::Feed;
pub use optimize::{OptimizeOptions, Optimized};
pub(crate) use place::Place;
pub(crate) use query::{Cursor, Found};
pub use state::Table;
pub use table::Revision;

use crate::base::io::{Io, Properties};
use crate::lance::format::RowCache;
use crate::lance::namespace::dir::DirectoryNamespace;
use crate::lance::namespace::foreign::ForeignNamespace;
use crate::lance::namespace::reply::Reply;
use crate::lance::namespace::request::{Envelope, Request};
use crate::lance::namespace::rest::RestNamespace;
use crate::lance::routing::{Address, NewTable};
use crate::{Code, Error, Result, error};
use remote::Remote;
use serde_json::Value;

pub struct Connection {
    backend: Backend,
    context: Context,
    /// For the tables' files.
    storage_options: Properties,
    new_table: NewTable,
    /// How long an open table may go without looking for a newer version, in milliseconds. `None` is for ever.
    interval: Option<u64>,
    /// Why writes are refused.
    read_only: Option<&'static str>,
    pushes_down_queries: bool,
    /// Whether it works for a server's clients, who must not lead it outside its directory.
    is_served: bool,
    /// What the rows of one input may take as columns.
    decoded_mib: u64,
    row_cache: RowCache,
}

enum Backend {
    /// Root tables are the folders under the address; the rest is the namespace's.
    Listing(DirectoryNamespace, Address),
    Directory(DirectoryNamespace),
    Rest(RestNamespace),
    Foreign(ForeignNamespace),
    Remote(RestNamespace),
}

impl Connection {
    /// One of the Lance Namespace spec's operations, on the connection's namespace client.
    pub(crate) async fn deliver(&self, io: &Io, envelope: &Envelope) -> Result<Reply> {
        if envelope.request.action().is_write() {
            self.check_writable()?;
        }
        match &self.backend {
            Backend::Listing(directory, _) | Backend::Directory(directory) => {
                directory.answer(io, &envelope.request).await
            }
            // Boxed, so that a directory's callers do not carry their state.
            Backend::Rest(rest) | Backend::Remote(rest) => {
                Box::pin(rest.send(io, envelope)).await.map(Reply::Foreign)
            }
            Backend::Foreign(foreign) => Box::pin(foreign.send(io, envelope)).await.map(Reply::Foreign),
        }
    }

    /// [`Self::deliver`], with the reply as the model that the request has.
    async fn send<T: TryFrom<Reply, Error = Error>>(&self, io: &Io, request: Request) -> Result<T> {
        self.deliver(io, &request.into()).await?.try_into()
    }

    pub(crate) fn directory(&self) -> Option<&DirectoryNamespace> {
        match &self.backend {
            Backend::Listing(directory, _) | Backend::Directory(directory) => Some(directory),
            _ => None,
        }
    }

    /// The spec's `QueryTable`, whose answer is Arrow IPC.
    pub(crate) async fn send_query(&self, io: &Io, request: &Value) -> Result<Vec<u8>> {
        match &self.backend {
            Backend::Rest(rest) | Backend::Remote(rest) => rest.query_table(io, request).await,
            Backend::Foreign(foreign) => foreign.query_table(io, request).await,
            _ => Err(error!(
                Unsupported,
                "a directory has no server to run a query; open the table with LanceDB"
            )),
        }
    }

    fn check_writable(&self) -> Result<()> {
        self.read_only.map_or(Ok(()), |reason| Err(error!(NotSupported, "cannot write: {reason}")))
    }

    fn remote(&self) -> Option<Remote<'_>> {
        match &self.backend {
            Backend::Remote(rest) => Some(Remote(rest)),
            _ => None,
        }
    }

    /// The directory and root, if the tables of `namespace` are plain folders that bypass the catalog.
    fn listed(&self, namespace: &[String]) -> Option<(&DirectoryNamespace, &Address)> {
        match &self.backend {
            Backend::Listing(directory, root) if namespace.is_empty() => Some((directory, root)),
            _ => None,
        }
    }

    /// Makes a server's later answers about the table at least as new as this moment.
    fn note_change(&self, io: &Io, id: &[String]) {
        if let Backend::Rest(rest) | Backend::Remote(rest) = &self.backend {
            rest.freshness.note_change(io, id);
        }
    }
}

/// A table's id as its name and namespace.
fn split(id: &[String]) -> (&str, &[String]) {
    id.split_last().map_or(("", id), |(name, namespace)| (name, namespace))
}

/// A JSON object of the entries that are not null.
fn object(entries: Vec<(&str, Value)>) -> Value {
    let mut object = serde_json::Map::new();
    for (key, value) in entries.into_iter().filter(|(_, value)| !value.is_null()) {
        object.insert(key.into(), value);
    }
    object.into()
}

/// Turns the error `absent` into `None`.
fn unless<T>(absent: Code, result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.code() == absent => Ok(None),
        other => other.map(Some),
    }
}
