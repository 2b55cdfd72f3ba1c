//! Each operation's request: the fields of the spec's model, and lakepath's own.

use super::Action;
use super::id::Id;
use super::json::{self, COMMON_KEYS, Object, models};
use crate::base::io::Properties;
use crate::base::order::gather;
use crate::{Result, error};
use serde::Serialize;
use serde_json::Value;

pub(crate) const MAX_BATCH: usize = 10_000;
/// In a request's `context`: where its table must lie, since the name may have passed to another.
pub(crate) const EXPECTED_LOCATION: &str = "lakepath.location";

/// The table that a drop or a rename is meant for, since its name may have passed to another.
#[derive(Clone, Debug, serde::Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub(crate) struct ExpectedTable {
    /// Its URI, or its place in the root.
    pub location: String,
    /// The `e_tag` that `listTableVersions` gave for its latest version. Without it, the table must have none.
    pub e_tag: Option<String>,
    /// The number of that version. With it, later versions are allowed.
    pub version: Option<u64>,
}

models! {
    /// For the operations that take nothing but an id.
    pub(crate) struct About {
        pub id: Id,
    }

    pub(crate) struct Nothing {}

    pub(crate) struct CreateNamespace {
        pub id: Id,
        pub mode: Option<String>,
        pub properties: Option<Properties>,
    }

    pub(crate) struct DropNamespace {
        pub id: Id,
        pub mode: Option<String>,
        pub behavior: Option<String>,
    }

    pub(crate) struct MoveNamespace {
        pub id: Id,
        pub new_id: Id,
    }

    pub(crate) struct ListNamespaces {
        pub id: Id,
        pub page_token: Option<String>,
        pub limit: Option<i64>,
    }

    pub(crate) struct ListTables {
        pub id: Id,
        pub page_token: Option<String>,
        pub limit: Option<i64>,
        pub include_declared: Option<bool>,
    }

    pub(crate) struct DeclareTable {
        pub id: Id,
        pub location: Option<String>,
        pub properties: Option<Properties>,
        pub vend_credentials: Option<bool>,
    }

    pub(crate) struct DescribeTable {
        pub id: Id,
        pub version: Option<u64>,
        pub tag: Option<String>,
        pub branch: Option<String>,
        pub with_table_uri: Option<bool>,
        pub load_detailed_metadata: Option<bool>,
        pub check_declared: Option<bool>,
        pub vend_credentials: Option<bool>,
    }

    /// A table at a version, or else at its latest.
    pub(crate) struct AboutVersion {
        pub id: Id,
        pub version: Option<u64>,
        pub branch: Option<String>,
    }

    pub(crate) struct RegisterTable {
        pub id: Id,
        pub location: Option<String>,
        pub mode: Option<String>,
        pub properties: Option<Properties>,
    }

    pub(crate) struct RenameTable {
        pub id: Id,
        pub new_table_name: Option<String>,
        pub new_namespace_id: Option<Id>,
        #[serde(skip)]
        pub expected: Option<ExpectedTable>,
    }

    pub(crate) struct DropTable {
        pub id: Id,
        /// Drops a table even though a shallow clone depends on it.
        pub force: Option<bool>,
        #[serde(skip)]
        pub expected: Option<ExpectedTable>,
    }

    pub(crate) struct ListTableVersions {
        pub id: Id,
        pub branch: Option<String>,
        pub page_token: Option<String>,
        pub limit: Option<i64>,
        pub descending: Option<bool>,
    }

    pub(crate) struct CreateTableVersion {
        pub id: Id,
        pub branch: Option<String>,
        pub version: Option<u64>,
        pub manifest_path: Option<String>,
        pub manifest_size: Option<u64>,
        pub e_tag: Option<String>,
        pub metadata: Option<Properties>,
        pub naming_scheme: Option<String>,
    }

    pub(crate) struct VersionRange {
        pub start_version: Option<u64>,
        /// Exclusive, or -1 for all up to the latest.
        pub end_version: Option<i64>,
    }

    pub(crate) struct DeleteTableVersions {
        pub id: Id,
        pub branch: Option<String>,
        pub ranges: Option<Vec<VersionRange>>,
        /// May hold [`EXPECTED_LOCATION`].
        pub context: Option<Properties>,
    }

    /// Its request is read when its turn comes, so that a loose batch can refuse it alone.
    pub(crate) struct BatchOperation {
        pub action: String,
        #[cfg_attr(test, ts(type = "object"))]
        pub request: Value,
    }

    pub(crate) struct Batch {
        pub operations: Option<Vec<BatchOperation>>,
        pub atomic: Option<bool>,
    }

    pub(crate) struct Vacuum {
        pub dry_run: Option<bool>,
    }

    pub(crate) struct SetLayout {
        /// A layout, or the text of one.
        #[cfg_attr(test, ts(type = "object | string | null"))]
        pub layout: Option<Value>,
    }

    pub(crate) struct RemoveFolder {
        pub location: Option<String>,
    }

    /// lakepath only passes it on.
    pub(crate) struct QueryTable {
        id: Id,
        branch: Option<String>,
        version: Option<u64>,
        #[cfg_attr(test, ts(optional, type = "ArrayLike<number> | { single_vector?: number[], multi_vector?: number[][] }"))]
        vector: Option<Value>,
        vector_column: Option<String>,
        #[cfg_attr(test, ts(optional, type = "string[] | { column_names?: string[], column_aliases?: Record<string, string> }"))]
        columns: Option<Value>,
        #[cfg_attr(test, ts(optional, type = "object"))]
        full_text_query: Option<Value>,
        filter: Option<String>,
        prefilter: Option<bool>,
        k: Option<u64>,
        offset: Option<u64>,
        distance_type: Option<String>,
        lower_bound: Option<f64>,
        upper_bound: Option<f64>,
        bypass_vector_index: Option<bool>,
        fast_search: Option<bool>,
        ef: Option<u64>,
        nprobes: Option<u64>,
        refine_factor: Option<u64>,
        with_row_id: Option<bool>,
    }
}

macro_rules! requests {
    ($($action:ident($model:ty),)*) => {
        #[derive(Clone, Serialize)]
        #[serde(untagged)]
        pub(crate) enum Request {
            $($action($model),)*
        }

        impl Request {
            /// Keys outside the model are ignored.
            pub(crate) fn read(action: Action, request: &Value) -> Result<Self> {
                match action {
                    $(Action::$action => json::read_request(request).map(Self::$action),)*
                }
            }

            pub(crate) fn action(&self) -> Action {
                match self {
                    $(Self::$action(_) => Action::$action,)*
                }
            }
        }
    };
}

requests! {
    CreateNamespace(CreateNamespace),
    ListNamespaces(ListNamespaces),
    DescribeNamespace(About),
    NamespaceExists(About),
    DropNamespace(DropNamespace),
    ListTables(ListTables),
    DeclareTable(DeclareTable),
    DescribeTable(DescribeTable),
    TableExists(AboutVersion),
    RegisterTable(RegisterTable),
    DeregisterTable(About),
    RenameTable(RenameTable),
    DropTable(DropTable),
    ListTableVersions(ListTableVersions),
    DescribeTableVersion(AboutVersion),
    CreateTableVersion(CreateTableVersion),
    BatchDeleteTableVersions(DeleteTableVersions),
    MoveNamespace(MoveNamespace),
    Batch(Batch),
    ListAll(About),
    Migrate(Nothing),
    Doctor(Nothing),
    Vacuum(Vacuum),
    SetLayout(SetLayout),
}

impl Request {
    /// Like [`Self::read`], for a request from outside: a misspelt key would get the answer to another question.
    pub(crate) fn read_strictly(action: Action, given: &Value) -> Result<Self> {
        let request = Self::read(action, given)?;
        json::check_known(given, &request.to_json())?;
        if let Self::Batch(batch) = &request {
            for (number, (action, given)) in (1..).zip(batch.operations()?) {
                if let Ok(request) = Self::read(action, given) {
                    json::check_known(given, &request.to_json())
                        .map_err(|error| error.within(&format!("operation {number}")))?;
                }
            }
        }
        Ok(request)
    }

    pub(crate) fn to_json(&self) -> Value {
        json::to_value(self)
    }
}

/// A request, with the keys that a caller adds for a server's own use.
pub(crate) struct Envelope {
    pub request: Request,
    for_server: Object,
}

impl From<Request> for Envelope {
    fn from(request: Request) -> Self {
        Self { request, for_server: Object::new() }
    }
}

impl Envelope {
    pub(crate) fn read(action: Action, given: &Value) -> Result<Self> {
        let for_server =
            COMMON_KEYS.iter().filter_map(|key| Some((key.to_string(), given.get(key)?.clone())));
        Ok(Self { request: Request::read_strictly(action, given)?, for_server: gather(for_server) })
    }

    pub(super) fn to_json(&self) -> Value {
        let mut json = self.request.to_json();
        for (key, value) in &self.for_server {
            json[key] = value.clone();
        }
        json
    }
}

impl Batch {
    pub(crate) fn check_size(operations: usize) -> Result<()> {
        match operations > MAX_BATCH {
            true => Err(error!(InvalidInput, "a batch has at most {MAX_BATCH} operations")),
            false => Ok(()),
        }
    }

    pub(crate) fn operations(&self) -> Result<Vec<(Action, &Value)>> {
        let mut operations = Vec::new();
        for BatchOperation { action, request } in required("operations", &self.operations)? {
            let unknown =
                || error!(InvalidInput, "there is no action \"{action}\"; name one such as \"declareTable\"");
            operations.push((Action::named(action).ok_or_else(unknown)?, request));
        }
        Ok(operations)
    }
}

impl RenameTable {
    pub(crate) fn destination(&self) -> Result<Id> {
        let parent = self.new_namespace_id.clone().unwrap_or_else(|| self.id.parent());
        Ok(parent.child(required("new_table_name", &self.new_table_name)?))
    }
}

impl VersionRange {
    pub(crate) fn numbers(&self) -> Result<std::ops::Range<u64>> {
        match (self.start_version, self.end_version) {
            (Some(start), Some(-1)) => Ok(start..u64::MAX),
            (Some(start), Some(end @ 0..)) => Ok(start..end as u64),
            (Some(_), Some(_)) => Err(error!(InvalidInput, "end_version must be 0 or more, or -1 for all")),
            _ => Err(error!(InvalidInput, "each range needs a start_version and an end_version")),
        }
    }
}

pub(crate) fn required<'a, T>(name: &str, field: &'a Option<T>) -> Result<&'a T> {
    field.as_ref().ok_or_else(|| json::must_be(name, "given"))
}

/// As in LanceDB, a negative limit is no limit.
pub(crate) fn limit(field: Option<i64>) -> usize {
    field.and_then(|limit| limit.try_into().ok()).unwrap_or(usize::MAX)
}

/// One of `choices`, of which the first is the default. The spec allows `ExistOk` for `exist_ok`.
pub(crate) fn choice(name: &str, field: &Option<String>, choices: &[&'static str]) -> Result<&'static str> {
    let matches = |choice: &&str| {
        field
            .as_ref()
            .is_none_or(|given| given.replace('_', "").eq_ignore_ascii_case(&choice.replace('_', "")))
    };
    choices.iter().copied().find(matches).ok_or_else(|| json::must_be(name, &choices.join(" or ")))
}

pub(crate) fn require_main(branch: &Option<String>) -> Result<()> {
    match branch.as_deref() {
        None | Some("" | "main") => Ok(()),
        _ => Err(error!(Unsupported, "lakepath serves a table's main branch, and takes no branch")),
    }
}
