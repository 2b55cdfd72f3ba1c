//! `preflight`: can another catalog's tables be registered where they are?

use super::Document;
use super::document::named;
use super::opened::Opened;
use super::preview::Rehearsal;
use crate::iceberg::snapshot::{ListedTable, read_table_list};
use crate::lakekeeper::scenario::Outcome;
use crate::lakekeeper::warehouse::{Kind, Step, Warehouse, check_new_name};
use crate::layout::{Location, Refusal};
use crate::{Result, error};
use serde::{Serialize, Serializer};
use std::borrow::Cow;

const ALREADY_REGISTERED: &str = "it is already registered, under this name and at this location";

#[derive(Debug)]
pub struct Registration {
    pub name: String,
    pub location: String,
    /// In the list of tables, counted from 1.
    pub line: u32,
    pub result: Outcome,
}

impl Registration {
    /// The server refuses it only because an earlier run did the work.
    pub fn is_already_registered(&self) -> bool {
        self.result.refusal().is_some_and(|refusal| refusal.message == ALREADY_REGISTERED)
    }
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "Registration"))]
pub(crate) struct RegistrationRow<'a> {
    name: &'a str,
    location: &'a str,
    line: u32,
    #[cfg_attr(test, ts(type = "StepResult"))]
    result: &'a Outcome,
    /// The snapshot has it under this name and at this location. `result` is the server's answer to a repeat.
    #[serde(rename = "already-registered", skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(type = "true", optional))]
    already_registered: Option<bool>,
}

impl Serialize for Registration {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { name, location, line, result } = self;
        let already_registered = self.is_already_registered().then_some(true);
        RegistrationRow { name, location, line: *line, result, already_registered }.serialize(serializer)
    }
}

/// Registers the tables in the list's order, each in a namespace that is created if need be.
pub fn preflight(target: &Document, tables: &Document, warehouse: Option<&str>) -> Result<Vec<Registration>> {
    let opened = Opened::single(target, warehouse)?;
    if opened.is_fragment {
        return Err(error!(
            InvalidInput,
            "the target needs a whole storage profile: what can be registered depends on its bucket and prefix"
        ));
    }
    let warehouse = opened.warehouse().map_err(|refusal| {
        error!(InvalidInput, "Lakekeeper refuses the target profile: {}", refusal.message)
    })?;
    let listed = read_table_list(tables.source().text()).map_err(|error| named(error, tables.name()))?;
    if listed.is_empty() {
        return Err(named(error!(InvalidInput, "the CSV has a header but no tables"), tables.name()));
    }
    let registered: Vec<bool> = listed.iter().map(|table| is_registered(&warehouse, table)).collect();
    let mut rehearsal = Rehearsal::new(Cow::Owned(warehouse));
    let mut line_of_step = vec![0];
    let mut registrations = Vec::with_capacity(listed.len());
    for (table, is_registered) in listed.into_iter().zip(registered) {
        let result = register(&mut rehearsal, &table).unwrap_or_else(|mut refusal| {
            if is_registered {
                (refusal.message, refusal.help) = (ALREADY_REGISTERED.to_owned(), None);
            }
            in_terms_of_lines(refusal, &line_of_step).into()
        });
        line_of_step.resize(rehearsal.warehouse.steps_applied() as usize + 1, table.line);
        registrations.push(Registration {
            name: table.name,
            location: crate::base::input::mask_secrets(&table.location),
            line: table.line,
            result,
        });
    }
    Ok(registrations)
}

fn register(rehearsal: &mut Rehearsal, table: &ListedTable) -> Result<Outcome, Refusal> {
    let Some((namespace, name)) = table.name.rsplit_once('.') else {
        return Err(Refusal::new(404, "NoSuchNamespaceException", "every table needs a namespace")
            .help("write its name as namespace.table"));
    };
    let namespace: Vec<&str> = namespace.split('.').collect();
    rehearsal.ensure_namespace(&namespace)?;
    check_write_paths(&rehearsal.warehouse, name, table)?;
    rehearsal
        .apply(&Step::create_table(&namespace, name, Some(&table.location)))
        .map(|accepted| Ok(accepted).into())
}

fn is_registered(warehouse: &Warehouse, table: &ListedTable) -> bool {
    let held = table.name.rsplit_once('.').and_then(|(namespace, name)| {
        warehouse.find_tabular(warehouse.find_namespace(&namespace.split('.').collect::<Vec<_>>())?, name)
    });
    held.is_some_and(|id| {
        warehouse.tabular_location(id).trim_end_matches('/') == table.location.trim_end_matches('/')
    })
}

/// The server reads a table's properties once its name and its metadata's place have passed.
fn check_write_paths(warehouse: &Warehouse, name: &str, table: &ListedTable) -> Result<(), Refusal> {
    let paths = [("write.data.path", &table.data_path), ("write.metadata.path", &table.metadata_path)];
    let Some((property, _)) = paths.iter().find(|(_, path)| path.is_some()) else { return Ok(()) };
    check_new_name(Kind::Table, &[], name)?;
    Location::parse(&table.location).map_or(Ok(()), |location| warehouse.profile().admit(location))?;
    Err(Refusal::new(409, "FailedToSetProperties", format!("Lakekeeper takes no table that sets {property}"))
        .help("unset the property in the old catalog first; files already written there stay outside the table's folder"))
}

/// The user sees lines of a list, not steps.
fn in_terms_of_lines(mut refusal: Refusal, line_of_step: &[u32]) -> Refusal {
    if let Some((step, line)) = refusal
        .held_by
        .as_ref()
        .and_then(|holder| Some((holder.step, line_of_step.get(holder.step as usize)?)))
    {
        refusal.message =
            refusal.message.replace(&format!("created in step {step}"), &format!("listed on line {line}"));
    }
    refusal
}
