//! Which operation a path stands for.

use super::request::delimiter;
use super::tables::{TABLE_ROUTES, TableRoute};
use crate::edge::target::{Target, decode};
use crate::lance::namespace::rest::{self, ROUTES};
use crate::{Error, Result};

pub(super) enum Route {
    Catalog(&'static rest::Route, Vec<String>),
    AllTables,
    Table(&'static TableRoute, Vec<String>),
    Batch { only_creates: bool },
}

impl Route {
    /// `path` is what follows `/v1/`.
    pub(super) fn of(path: &str, target: &Target) -> Result<Self> {
        match path {
            "table" => return Ok(Self::AllTables),
            "table/batch-commit" => return Ok(Self::Batch { only_creates: false }),
            "table/version/batch-create" => return Ok(Self::Batch { only_creates: true }),
            _ => {}
        }
        let (kind, rest) = path.split_once('/').ok_or_else(unsupported)?;
        let (id, suffix) = rest.split_once('/').ok_or_else(unsupported)?;
        let id = || {
            let id = decode(id)?;
            let delimiter = delimiter(target);
            Ok(if id == delimiter { Vec::new() } else { id.split(delimiter).map(str::to_owned).collect() })
        };
        match ROUTES.iter().find(|route| route.kind == kind && route.suffix == suffix) {
            Some(route) => id().map(|id| Self::Catalog(route, id)),
            None => Ok(Self::Table(
                TABLE_ROUTES
                    .iter()
                    .find(|route| kind == "table" && route.suffix == suffix)
                    .ok_or_else(unsupported)?,
                id()?,
            )),
        }
    }
}

fn unsupported() -> Error {
    super::query::not_built("such operation")
}
