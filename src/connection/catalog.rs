//! Listing, renaming and dropping, as each route does them.

use super::{Backend, Connection, about, object, split};
use crate::io::Io;
use crate::io::limits::ListingSize;
use crate::namespace::Action;
use crate::routing::{Fields, names, snake_case};
use crate::{Result, error};
use serde_json::Value;

/// Far more than a real catalog has; it stops a server whose tokens never end.
const MAX_PAGES: usize = 100_000;

/// Follows a listing's page tokens.
#[derive(Default)]
pub(super) struct Pager {
    pub token: Option<String>,
    pages: usize,
    /// An earlier token, renewed each time the page count doubles, which finds a cycle of any length.
    landmark: Option<String>,
    pub size: ListingSize,
}

impl Pager {
    /// Takes the tables' names out of a page.
    pub fn tables(&mut self, page: &mut Value) -> Result<Vec<String>> {
        let names: Vec<String> = texts(items(page, "tables")?).collect();
        names.iter().try_for_each(|name| self.size.add(name))?;
        Ok(names)
    }

    /// Whether another page follows this one.
    pub fn advance(&mut self, page: &Value) -> Result<bool> {
        self.token = page_token(page)?.map(Into::into);
        self.pages += 1;
        if self.token.is_some() && (self.token == self.landmark || self.pages > MAX_PAGES) {
            return Err(error!(Storage, "the catalog's listing never ends: its page tokens go on or repeat"));
        }
        if self.pages.is_power_of_two() {
            self.landmark.clone_from(&self.token);
        }
        Ok(self.token.is_some())
    }
}

fn page_token(page: &Value) -> Result<Option<&str>> {
    Ok(Fields::any(page).text("page_token")?.filter(|token| !token.is_empty()))
}

/// Takes the list out of a page.
pub(super) fn items(page: &mut Value, key: &str) -> Result<Vec<Value>> {
    match page.get_mut(key).map(Value::take) {
        Some(Value::Array(items)) => Ok(items),
        _ => Err(error!(Storage, "the catalog's answer has no list of {key}")),
    }
}

fn texts(items: Vec<Value>) -> impl Iterator<Item = String> {
    items.into_iter().filter_map(|item| if let Value::String(text) = item { Some(text) } else { None })
}

/// The spec's own spelling of a mode, which LanceDB sends too.
fn pascal_case(mode: &str) -> String {
    let words = mode.split('_').filter_map(|word| word.split_at_checked(1));
    words.map(|(first, rest)| first.to_ascii_uppercase() + rest).collect()
}

fn limit(options: Fields) -> Result<usize> {
    Ok(options.count("limit")?.and_then(|limit| limit.try_into().ok()).unwrap_or(usize::MAX))
}

impl Connection {
    /// A namespace operation in the dialect of the route.
    async fn ask_by_route(&self, io: &Io, action: Action, request: &Value) -> Result<Value> {
        let Some(remote) = self.remote() else { return self.ask(io, action, request).await };
        if action.is_write() {
            self.check_writable()?;
        }
        remote.namespace_call(io, action, request).await
    }

    /// Creates, describes or drops a namespace.
    pub async fn namespace_call(
        &self,
        io: &Io,
        action: Action,
        id: &[String],
        options: &Value,
    ) -> Result<Value> {
        let (known, modes): (_, &[_]) = match action {
            Action::CreateNamespace => ("mode properties", &["create", "exist_ok", "overwrite"]),
            Action::DropNamespace => ("mode behavior", &["fail", "skip"]),
            _ => ("", &[]),
        };
        let options = Fields::new(options, known)?;
        let mut request = about(id);
        for (name, choices) in [("mode", modes), ("behavior", &["restrict", "cascade"])] {
            if let Some(choice) = options.choice(name, choices)? {
                request[name] = pascal_case(choice).into();
            }
        }
        for (key, value) in options.properties("properties")? {
            request["properties"][key] = value.into();
        }
        let reply = self.ask_by_route(io, action, &request).await?;
        let kept = ["properties", "transactionId"].map(|key| (key, Fields::any(&reply).get(key).clone()));
        Ok(object(kept.into()))
    }

    /// One page of a namespace's tables or child namespaces: `{tables | namespaces, pageToken}`.
    pub async fn list(&self, io: &Io, action: Action, id: &[String], options: &Value) -> Result<Value> {
        let options = Fields::new(options, "pageToken limit")?;
        let token = options.text("pageToken")?;
        let key = if action == Action::ListTables { "tables" } else { "namespaces" };
        if let Some((directory, _)) = self.listed(id).filter(|_| action == Action::ListTables) {
            return Ok(page_of_folders(directory.folders(io).await?, token, limit(options)?));
        }
        let request =
            vec![("id", id.into()), ("page_token", token.into()), ("limit", options.count("limit")?.into())];
        let mut page = self.ask_by_route(io, action, &object(request)).await?;
        Ok(object(vec![(key, items(&mut page, key)?.into()), ("pageToken", page_token(&page)?.into())]))
    }

    /// The names of a namespace's tables, sorted, from all pages.
    pub async fn table_names(&self, io: &Io, id: &[String], options: &Value) -> Result<Vec<String>> {
        let options = Fields::new(options, "startAfter limit")?;
        let (after, limit) = (options.text("startAfter")?, limit(options)?);
        let mut names = match (self.listed(id), self.remote()) {
            _ if limit == 0 => Vec::new(),
            (Some((directory, _)), _) => directory.folders(io).await?,
            (_, Some(remote)) if id.is_empty() => return remote.root_table_names(io, after, limit).await,
            _ => self.catalog_table_names(io, id).await?,
        };
        names.retain(|name| Some(name.as_str()) > after);
        names.sort_unstable();
        names.truncate(limit);
        Ok(names)
    }

    async fn catalog_table_names(&self, io: &Io, id: &[String]) -> Result<Vec<String>> {
        let (mut names, mut pager) = (Vec::new(), Pager::default());
        loop {
            let request = object(vec![("id", id.into()), ("page_token", pager.token.clone().into())]);
            let mut page = self.ask_by_route(io, Action::ListTables, &request).await?;
            names.extend(pager.tables(&mut page)?);
            if !pager.advance(&page)? {
                return Ok(names);
            }
        }
    }

    /// `options` are `namespacePath` and `newNamespacePath`.
    pub async fn rename_table(&self, io: &Io, name: &str, new_name: &str, options: &Value) -> Result<()> {
        let options = Fields::new(options, "namespacePath newNamespacePath")?;
        let (mut id, new_namespace) = (options.texts("namespacePath")?, options.texts("newNamespacePath")?);
        if matches!(self.backend, Backend::Listing(..)) {
            return Err(error!(
                NotSupported,
                "the listing route cannot rename; connect with manifestEnabled"
            ));
        }
        self.check_writable()?;
        names::check_table_name(new_name)?;
        id.push(name.into());
        // As in LanceDB, an empty destination keeps the table in its namespace.
        let new_namespace = Some(new_namespace).filter(|path| !path.is_empty());
        if let Some(remote) = self.remote() {
            let request =
                object(vec![("new_table_name", new_name.into()), ("new_namespace", new_namespace.into())]);
            return remote.change(io, &id, "rename/", Some(&request)).await;
        }
        let request = vec![
            ("id", id.into()),
            ("new_table_name", new_name.into()),
            ("new_namespace_id", new_namespace.into()),
        ];
        self.ask(io, Action::RenameTable, &object(request)).await.map(drop)
    }

    /// `force` drops a table even though a shallow clone depends on its files.
    pub async fn drop_table(&self, io: &Io, id: &[String], force: bool) -> Result<()> {
        self.check_writable()?;
        let (name, namespace) = split(id);
        match (self.listed(namespace), self.remote()) {
            (Some((directory, _)), _) => directory.drop_listed(io, name, force).await,
            (_, Some(remote)) => remote.change(io, id, "drop/", None).await,
            _ => {
                let request = object(vec![("id", id.into()), ("force", force.then_some(true).into())]);
                self.ask(io, Action::DropTable, &request).await.map(drop)
            }
        }
    }

    /// Drops every table of one namespace that can be dropped, then reports the first that could not.
    pub async fn drop_all_tables(&self, io: &Io, namespace: &[String]) -> Result<()> {
        self.check_writable()?;
        if self.remote().is_some() {
            return Err(error!(NotSupported, "a remote database drops its tables one by one"));
        }
        let mut pending = self.table_names(io, namespace, &Value::Null).await?;
        // A clone's source can go only once the clone has, hence the rounds.
        loop {
            let (before, mut first_error) = (pending.len(), None);
            for name in std::mem::take(&mut pending) {
                let id = [namespace, std::slice::from_ref(&name)].concat();
                if let Err(error) = self.drop_table(io, &id, false).await {
                    first_error.get_or_insert(error);
                    pending.push(name);
                }
            }
            if pending.is_empty() || pending.len() == before {
                return first_error.map_or(Ok(()), Err);
            }
        }
    }
}

/// `names` are in the order of their folders, where `a-b.lance` comes before `a.lance`.
fn page_of_folders(mut names: Vec<String>, token: Option<&str>, limit: usize) -> Value {
    let folder = |name: &str| [name, ".lance/"].concat();
    if let Some(after) = token.filter(|token| !token.is_empty()).map(folder) {
        names.retain(|name| folder(name) > after);
    }
    let more = names.len() > limit;
    names.truncate(limit);
    let token = names.last().filter(|_| more).cloned();
    object(vec![("tables", names.into()), ("pageToken", token.into())])
}

/// The spec's spelling of a request's keys, so that `newNamespaceId` is never silently ignored.
pub(super) fn spec_request(request: Value) -> Result<Value> {
    match request {
        Value::Null => Ok(object(Vec::new())),
        Value::Object(fields) => {
            let mut spelled = serde_json::Map::new();
            for (key, value) in fields {
                spelled.insert(snake_case(key), value);
            }
            Ok(spelled.into())
        }
        _ => Err(error!(
            InvalidInput,
            "a request must be an object, such as {{\"id\": [\"prod\", \"items\"]}}"
        )),
    }
}
