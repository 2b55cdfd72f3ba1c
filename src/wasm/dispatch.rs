//! Every call that the package makes on a Lance connection, and the method that answers it.

use super::read::{Part, Read};
use crate::base::io::Io;
use crate::base::json;
use crate::lance::connection::options::*;
use crate::lance::connection::{
    Care, Cleaned, Connection, Deleted, Feed, Merge, Merged, OptimizeOptions, Optimized, Revision, Table,
    Tag, cutoff,
};
use crate::lance::format::{Batch, Schema, Where};
use crate::lance::namespace::Action;
use crate::lance::namespace::json::{read_strictly, spec_request};
use crate::lance::namespace::request::{Envelope, QueryTable, RemoveFolder, required};
use crate::{Result, error};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::collections::BTreeMap;

/// Rows travel beside a call, as bytes.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "LanceCall"))]
pub(crate) enum Call {
    Connect,
    TableNames {
        namespace_path: Vec<String>,
        options: TableNamesOptions,
    },
    ListTables {
        namespace_path: Vec<String>,
        options: PageOptions,
    },
    ListNamespaces {
        namespace_path: Vec<String>,
        options: PageOptions,
    },
    CreateNamespace {
        namespace_path: Vec<String>,
        options: CreateNamespaceOptions,
    },
    DescribeNamespace {
        namespace_path: Vec<String>,
    },
    DropNamespace {
        namespace_path: Vec<String>,
        options: DropNamespaceOptions,
    },
    DropAllTables {
        namespace_path: Vec<String>,
    },
    /// The bytes start with `schemaBytes` bytes of schema, if that is given. With a feed they hold nothing else.
    CreateTable {
        name: String,
        namespace_path: Vec<String>,
        options: CreateTableOptions,
        schema_bytes: Option<u64>,
        #[cfg_attr(test, ts(optional))]
        feed: Option<Feed>,
    },
    CreateTableWithWriter {
        name: String,
        namespace_path: Vec<String>,
        options: CreateTableOptions,
    },
    OpenTable {
        name: String,
        namespace_path: Vec<String>,
        options: OpenTableOptions,
    },
    CloneTable {
        name: String,
        source_uri: String,
        options: CloneTableOptions,
    },
    RenameTable {
        name: String,
        new_name: String,
        options: RenameTableOptions,
    },
    DropTable {
        name: String,
        namespace_path: Vec<String>,
        options: DropTableOptions,
    },
    Care(Care),
    Client(#[cfg_attr(test, ts(as = "NamedRequest"))] ClientCall),
    Table(TableCall),
}

/// A call of the namespace client.
#[derive(Deserialize)]
#[serde(try_from = "NamedRequest")]
pub(crate) enum ClientCall {
    Catalog(Box<Envelope>),
    /// Checked, and then passed on to the server as it was given.
    Query(Value),
    RemoveFolder(String),
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
struct NamedRequest {
    name: String,
    #[cfg_attr(test, ts(type = "unknown"))]
    request: Value,
}

impl TryFrom<NamedRequest> for ClientCall {
    type Error = crate::Error;

    fn try_from(NamedRequest { name, request }: NamedRequest) -> Result<Self> {
        let request = spec_request(request)?;
        match (Action::named(&name), name.as_str()) {
            (Some(action), _) => Ok(Self::Catalog(Box::new(Envelope::read(action, &request)?))),
            (_, "queryTable") => read_strictly::<QueryTable>(&request).map(|_| Self::Query(request)),
            (_, "removeFolder") => {
                let RemoveFolder { location } = read_strictly(&request)?;
                Ok(Self::RemoveFolder(required("location", &location)?.clone()))
            }
            _ => Err(error!(InvalidInput, "there is no operation {name}")),
        }
    }
}

/// A call on an open table, whose state travels beside it.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) enum TableCall {
    Refresh,
    Checkout {
        version: u64,
    },
    CheckoutTag {
        tag: String,
    },
    CheckoutLatest,
    Restore,
    Add {
        options: AddOptions,
        feed: Option<Feed>,
    },
    /// Appends that share a commit. The bytes are their rows, of these sizes.
    AddEach {
        sizes: Vec<u32>,
    },
    CountRows {
        filter: Option<Where>,
    },
    Read(Read),
    Delete(Where),
    MergeInsert(Merge),
    Optimize(OptimizeOptions),
    ListVersions {
        options: ListVersionsOptions,
    },
    ListTags,
    GetTag {
        tag: String,
    },
    CreateTag {
        tag: String,
        version: u64,
    },
    UpdateTag {
        tag: String,
        version: u64,
    },
    DeleteTag {
        tag: String,
    },
    /// The time is in milliseconds since 1970, and the age is like `36h`.
    Cleanup {
        older_than_time: Option<i64>,
        older_than_age: Option<String>,
        dry_run: bool,
        force: bool,
    },
    Query(#[cfg_attr(test, ts(type = "object"))] Value),
}

/// JSON text, and bytes where a call ends with any.
pub(crate) struct Answer {
    pub json: Vec<u8>,
    pub bytes: Vec<u8>,
}

impl Answer {
    fn of(value: impl Serialize) -> Self {
        Self { json: json::to_bytes(&value), bytes: Vec::new() }
    }

    fn of_bytes(bytes: Vec<u8>) -> Self {
        Self { bytes, ..Self::of(()) }
    }
}

#[derive(Serialize)]
struct TableAnswer {
    /// Only if the call changed it.
    state: Option<Table>,
    value: TableValue,
}

#[derive(Serialize)]
#[serde(untagged)]
enum TableValue {
    Nothing(()),
    Number(u64),
    Outcomes(Vec<Result<u64>>),
    Versions(Vec<Value>),
    Tags(BTreeMap<String, Tag>),
    Cleaned(Cleaned),
    Part(Part),
    Deleted(Deleted),
    Merged(Merged),
    Optimized(Optimized),
}

impl Call {
    pub(crate) async fn run(
        self,
        io: &Io,
        db: &Connection,
        table: Option<Table>,
        bytes: &[u8],
    ) -> Result<Answer> {
        // The larger calls are boxed, so that their state is not allocated for each of the small ones.
        match self {
            Self::Connect => Ok(Answer::of(())),
            Self::TableNames { namespace_path, options } => {
                db.table_names(io, &namespace_path, options).await.map(Answer::of)
            }
            Self::ListTables { namespace_path, options } => {
                db.list_tables(io, &namespace_path, options).await.map(Answer::of)
            }
            Self::ListNamespaces { namespace_path, options } => {
                db.list_namespaces(io, &namespace_path, options).await.map(Answer::of)
            }
            Self::CreateNamespace { namespace_path, options } => {
                db.create_namespace(io, &namespace_path, options).await.map(Answer::of)
            }
            Self::DescribeNamespace { namespace_path } => {
                db.describe_namespace(io, &namespace_path).await.map(Answer::of)
            }
            Self::DropNamespace { namespace_path, options } => {
                db.drop_namespace(io, &namespace_path, options).await.map(Answer::of)
            }
            Self::DropAllTables { namespace_path } => {
                Box::pin(db.drop_all_tables(io, &namespace_path)).await.map(Answer::of)
            }
            Self::CreateTable { name, namespace_path, options, schema_bytes, feed: Some(_) } => {
                let schema = schema_bytes.map(|_| Schema::decode(bytes)).transpose()?;
                Box::pin(db.create_table_of_parts(io, &id(namespace_path, name), schema, options))
                    .await
                    .map(Answer::of)
            }
            Self::CreateTable { name, namespace_path, options, schema_bytes, feed: None } => {
                let batch = batch(bytes, schema_bytes)?;
                Box::pin(db.create_table(io, &id(namespace_path, name), &batch, options))
                    .await
                    .map(Answer::of)
            }
            Self::CreateTableWithWriter { name, namespace_path, options } => {
                Box::pin(db.create_table_with_writer(io, &id(namespace_path, name), options))
                    .await
                    .map(Answer::of)
            }
            Self::OpenTable { name, namespace_path, options } => {
                Box::pin(db.open_table(io, &id(namespace_path, name), options)).await.map(Answer::of)
            }
            Self::CloneTable { name, source_uri, options } => {
                Box::pin(db.clone_table(io, &name, &source_uri, options)).await.map(Answer::of)
            }
            Self::RenameTable { name, new_name, options } => {
                db.rename_table(io, &name, &new_name, options).await.map(Answer::of)
            }
            Self::DropTable { name, namespace_path, options } => {
                let force = options.force == Some(true);
                Box::pin(db.drop_expected(io, &id(namespace_path, name), force, options.expected))
                    .await
                    .map(Answer::of)
            }
            Self::Care(care) => Box::pin(db.care(io, care)).await.map(Answer::of),
            Self::Client(ClientCall::Catalog(envelope)) => db.deliver(io, &envelope).await.map(Answer::of),
            Self::Client(ClientCall::Query(query)) => db.send_query(io, &query).await.map(Answer::of_bytes),
            Self::Client(ClientCall::RemoveFolder(location)) => {
                let directory = db.directory();
                let directory =
                    directory.ok_or_else(|| error!(Unsupported, "only a directory has folders to remove"))?;
                Box::pin(directory.remove_leftover(io, &location)).await.map(Answer::of)
            }
            Self::Table(call) => {
                let table =
                    table.ok_or_else(|| error!(Internal, "a call on a table came without the table"))?;
                Box::pin(call.run(io, db, table, bytes)).await
            }
        }
    }
}

impl TableCall {
    async fn run(self, io: &Io, db: &Connection, before: Table, given: &[u8]) -> Result<Answer> {
        use TableValue::*;
        let mut after = before.clone();
        let table = &mut after;
        let mut bytes = Vec::new();
        let value = match self {
            Self::Refresh => Nothing(db.refresh(io, table).await?),
            Self::Checkout { version } => Nothing(db.checkout(io, table, Revision::Number(version)).await?),
            Self::CheckoutTag { tag } => Nothing(db.checkout(io, table, Revision::Tag(&tag)).await?),
            Self::CheckoutLatest => Nothing(db.checkout(io, table, Revision::Latest).await?),
            Self::Restore => Nothing(db.restore(io, table).await?),
            Self::Add { options, feed: None } => Number(db.add(io, table, given, options).await?),
            Self::Add { options, feed: Some(feed) } => Number(db.add_fed(io, table, feed, options).await?),
            Self::AddEach { sizes } => Outcomes(db.add_each(io, table, &cut(given, &sizes)).await?),
            Self::CountRows { filter } => Number(db.count_rows(io, table, filter.as_ref()).await?),
            Self::Read(mut read) => {
                let cursor = read.prepare(given)?;
                Part(read.answer(db.query(io, table, &read.query, cursor).await?, &mut bytes)?)
            }
            Self::Delete(filter) => Deleted(Box::pin(db.delete(io, table, &filter)).await?),
            Self::MergeInsert(merge) => Merged(Box::pin(db.merge_insert(io, table, given, merge)).await?),
            Self::Optimize(options) => Optimized(Box::pin(db.optimize(io, table, options)).await?),
            Self::ListVersions { options } => Versions(db.list_versions(io, table, options).await?),
            Self::ListTags => Tags(db.list_tags(io, table).await?),
            Self::GetTag { tag } => Number(db.tag(io, table, &tag).await?.version),
            Self::CreateTag { tag, version } => Nothing(db.create_tag(io, table, &tag, version).await?),
            Self::UpdateTag { tag, version } => Nothing(db.update_tag(io, table, &tag, version).await?),
            Self::DeleteTag { tag } => Nothing(db.delete_tag(io, table, &tag).await?),
            Self::Cleanup { older_than_time, older_than_age, dry_run, force } => {
                let older_than = cutoff(io, older_than_time, older_than_age.as_deref())?;
                Cleaned(db.cleanup(io, table, older_than, dry_run, force).await?)
            }
            Self::Query(query) => {
                bytes = db.query_table(io, table, query).await?;
                Nothing(())
            }
        };
        Ok(Answer { bytes, ..Answer::of(TableAnswer { state: (after != before).then_some(after), value }) })
    }
}

fn id(mut namespace_path: Vec<String>, name: String) -> Vec<String> {
    namespace_path.push(name);
    namespace_path
}

fn cut<'a>(mut bytes: &'a [u8], sizes: &[u32]) -> Vec<&'a [u8]> {
    sizes.iter().map(|&size| bytes.split_off(..size as usize).unwrap_or_default()).collect()
}

fn batch(bytes: &[u8], schema_bytes: Option<u64>) -> Result<Batch> {
    let Some(length) = schema_bytes else { return Batch::decode(bytes, None) };
    let (schema, rows) = bytes.split_at_checked(length as usize).unwrap_or((bytes, &[]));
    Batch::decode(rows, Some(&Schema::decode(schema)?))
}
