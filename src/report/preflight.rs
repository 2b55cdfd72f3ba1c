//! `preflight`: can another catalog's tables be registered where they are?

use super::Document;
use super::document::named;
use super::opened::Opened;
use super::preview::Rehearsal;
use crate::layout::Refusal;
use crate::scenario::Outcome;
use crate::snapshot::{ListedTable, read_table_list};
use crate::warehouse::Step;
use crate::{Result, error};
use serde::Serialize;
use std::borrow::Cow;

#[derive(Debug, Serialize)]
pub struct Registration {
    pub name: String,
    pub location: String,
    /// In the list of tables, counted from 1.
    pub line: u32,
    pub result: Outcome,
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
    let mut rehearsal = Rehearsal::new(Cow::Owned(warehouse));
    let mut line_of_step = vec![0];
    let mut registrations = Vec::with_capacity(listed.len());
    for table in listed {
        let result = register(&mut rehearsal, &table)
            .unwrap_or_else(|refusal| in_terms_of_lines(refusal, &line_of_step).into());
        line_of_step.resize(rehearsal.warehouse.steps_applied() as usize + 1, table.line);
        registrations.push(Registration {
            name: table.name,
            location: crate::input::mask_secrets(&table.location),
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
    rehearsal
        .apply(&Step::create_table(&namespace, name, Some(&table.location)))
        .map(|accepted| Ok(accepted).into())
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
