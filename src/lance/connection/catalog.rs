//! Listing, renaming and dropping, as each route does them.

use super::options::{
    CreateNamespaceOptions, DropNamespaceOptions, PageOptions, RenameTableOptions, TableNamesOptions, at_most,
};
use super::pager::Pager;
use super::{Backend, Connection, object, split};
use crate::base::io::Io;
use crate::lance::namespace::json::Object;
use crate::lance::namespace::reply::{Done, NamePage, NamespaceDescription, Reply, TableLocation, listed};
use crate::lance::namespace::request::{
    About, CreateNamespace, DropNamespace, DropTable, ExpectedTable, ListNamespaces, ListTables, RenameTable,
    Request,
};
use crate::lance::routing::names;
use crate::{Error, Result, error};
use serde::Serialize;
use serde_json::Value;

/// One page of a namespace's tables, or of its namespaces.
#[serde_with::skip_serializing_none]
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Page {
    tables: Option<Vec<String>>,
    namespaces: Option<Vec<String>>,
    page_token: Option<String>,
}

#[serde_with::skip_serializing_none]
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct NamespaceResponse {
    properties: Option<Object>,
    transaction_id: Option<Value>,
    kept_folders: Option<Vec<String>>,
}

fn spec_limit(limit: Option<u64>) -> Option<i64> {
    limit.map(|limit| limit.try_into().unwrap_or(i64::MAX))
}

impl Connection {
    /// [`Self::send`] in the dialect of the route, since `db://` spells namespaces' paths its own way.
    async fn send_by_route<T: TryFrom<Reply, Error = Error>>(&self, io: &Io, request: Request) -> Result<T> {
        let Some(remote) = self.remote() else { return self.send(io, request).await };
        if request.action().is_write() {
            self.check_writable()?;
        }
        Reply::Foreign(remote.namespace_call(io, &request).await?).try_into()
    }

    async fn namespace_response(&self, io: &Io, request: Request) -> Result<NamespaceResponse> {
        let NamespaceDescription { properties, transaction_id, kept_folders } =
            self.send_by_route(io, request).await?;
        Ok(NamespaceResponse { properties, transaction_id, kept_folders })
    }

    pub(crate) async fn create_namespace(
        &self,
        io: &Io,
        id: &[String],
        options: CreateNamespaceOptions,
    ) -> Result<NamespaceResponse> {
        let request = CreateNamespace {
            id: id.into(),
            mode: options.mode.map(|mode| format!("{mode:?}")),
            properties: options.properties.filter(|given| !given.is_empty()),
        };
        self.namespace_response(io, Request::CreateNamespace(request)).await
    }

    pub(crate) async fn describe_namespace(&self, io: &Io, id: &[String]) -> Result<NamespaceResponse> {
        self.namespace_response(io, Request::DescribeNamespace(About { id: id.into() })).await
    }

    pub(crate) async fn drop_namespace(
        &self,
        io: &Io,
        id: &[String],
        options: DropNamespaceOptions,
    ) -> Result<NamespaceResponse> {
        let request = DropNamespace {
            id: id.into(),
            mode: options.mode.map(|mode| format!("{mode:?}")),
            behavior: options.behavior.map(|behavior| format!("{behavior:?}")),
        };
        self.namespace_response(io, Request::DropNamespace(request)).await
    }

    pub(crate) async fn list_tables(&self, io: &Io, id: &[String], options: PageOptions) -> Result<Page> {
        let PageOptions { page_token, limit } = options;
        if let Some((directory, _)) = self.listed(id) {
            return Ok(page_of_folders(directory.folders(io).await?, page_token.as_deref(), at_most(limit)));
        }
        let request =
            ListTables { id: id.into(), page_token, limit: spec_limit(limit), include_declared: None };
        let page: NamePage = self.send_by_route(io, Request::ListTables(request)).await?;
        let page_token = page.page_token.filter(|token| !token.is_empty());
        Ok(Page { tables: Some(listed("tables", page.tables)?), page_token, ..Page::default() })
    }

    pub(crate) async fn list_namespaces(&self, io: &Io, id: &[String], options: PageOptions) -> Result<Page> {
        let request = ListNamespaces {
            id: id.into(),
            page_token: options.page_token,
            limit: spec_limit(options.limit),
        };
        let page: NamePage = self.send_by_route(io, Request::ListNamespaces(request)).await?;
        let page_token = page.page_token.filter(|token| !token.is_empty());
        Ok(Page { namespaces: Some(listed("namespaces", page.namespaces)?), page_token, ..Page::default() })
    }

    /// The names of a namespace's tables, sorted, from all pages.
    pub(crate) async fn table_names(
        &self,
        io: &Io,
        id: &[String],
        options: TableNamesOptions,
    ) -> Result<Vec<String>> {
        let after = options.start_after.as_deref();
        let limit = at_most(options.limit);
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
        let mut names = Vec::new();
        let mut pager = Pager::default();
        loop {
            let request = ListTables { id: id.into(), page_token: pager.token.clone(), ..Default::default() };
            let mut page = self.send_by_route(io, Request::ListTables(request)).await?;
            names.extend(pager.tables(&mut page)?);
            if !pager.advance(page.page_token)? {
                return Ok(names);
            }
        }
    }

    pub(crate) async fn rename_table(
        &self,
        io: &Io,
        name: &str,
        new_name: &str,
        options: RenameTableOptions,
    ) -> Result<()> {
        if matches!(self.backend, Backend::Listing(..)) {
            return Err(error!(
                NotSupported,
                "the listing route cannot rename; connect with manifestEnabled"
            ));
        }
        self.check_writable()?;
        self.check_can_expect(options.expected.as_ref())?;
        names::check_table_name(new_name)?;
        let mut id = options.namespace_path.unwrap_or_default();
        id.push(name.into());
        // As in LanceDB, an empty destination keeps the table in its namespace.
        let new_namespace = options.new_namespace_path.filter(|path| !path.is_empty());
        if let Some(remote) = self.remote() {
            let request =
                object(vec![("new_table_name", new_name.into()), ("new_namespace", new_namespace.into())]);
            return remote.change(io, &id, "rename/", Some(&request)).await;
        }
        let request = RenameTable {
            id: id[..].into(),
            new_table_name: Some(new_name.into()),
            new_namespace_id: new_namespace.as_deref().map(Into::into),
            expected: options.expected,
        };
        self.send(io, Request::RenameTable(request)).await.map(|Done {}| ())
    }

    /// A server would ignore the expectation, and the listing route has no commit to check it in.
    fn check_can_expect(&self, expected: Option<&ExpectedTable>) -> Result<()> {
        match expected.is_none() || matches!(self.backend, Backend::Directory(_)) {
            true => Ok(()),
            false => Err(error!(
                NotSupported,
                "the option expected needs a directory, opened with manifestEnabled"
            )),
        }
    }

    /// `force` drops a table even though a shallow clone depends on its files.
    pub async fn drop_table(&self, io: &Io, id: &[String], force: bool) -> Result<()> {
        self.drop_expected(io, id, force, None).await
    }

    pub(crate) async fn drop_expected(
        &self,
        io: &Io,
        id: &[String],
        force: bool,
        expected: Option<ExpectedTable>,
    ) -> Result<()> {
        self.check_writable()?;
        self.check_can_expect(expected.as_ref())?;
        let (name, namespace) = split(id);
        match (self.listed(namespace), self.remote()) {
            (Some((directory, _)), _) => directory.drop_listed(io, name, force).await,
            (_, Some(remote)) => remote.change(io, id, "drop/", None).await,
            _ => {
                let request = DropTable { id: id.into(), force: force.then_some(true), expected };
                self.send(io, Request::DropTable(request)).await.map(|TableLocation { .. }| ())
            }
        }
    }

    /// Drops every table of one namespace that can be dropped, then reports the first that could not.
    /// In a directory that is one commit.
    pub async fn drop_all_tables(&self, io: &Io, namespace: &[String]) -> Result<()> {
        self.check_writable()?;
        if self.remote().is_some() {
            return Err(error!(NotSupported, "a remote database drops its tables one by one"));
        }
        let mut pending = self.table_names(io, namespace, TableNamesOptions::default()).await?;
        if let Some(directory) = self.directory() {
            return directory
                .drop_tables(io, namespace.into(), pending, self.listed(namespace).is_some())
                .await;
        }
        // A clone's source can go only once the clone has, hence the rounds.
        loop {
            let before = pending.len();
            let mut first_error = None;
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
fn page_of_folders(mut names: Vec<String>, token: Option<&str>, limit: usize) -> Page {
    let folder = |name: &str| [name, ".lance/"].concat();
    if let Some(after) = token.filter(|token| !token.is_empty()).map(folder) {
        names.retain(|name| folder(name) > after);
    }
    let more = names.len() > limit;
    names.truncate(limit);
    let page_token = names.last().filter(|_| more).cloned();
    Page { tables: Some(names), page_token, ..Page::default() }
}
