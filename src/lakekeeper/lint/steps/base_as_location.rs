use crate::lakekeeper::lint::{Event, Finding};
use crate::lakekeeper::warehouse::Step;

lint! {
    /// A table is placed at the warehouse's base location itself.
    ///
    /// The base is refused as a location, but the base followed by `//` slips through. The table
    /// then holds the whole warehouse: every later table is refused, and purging it deletes all files.
    ///
    /// Give the table a folder below the base, or leave the location out.
    "base-as-location", Warning, Create(check)
}

fn check(event: &Event) -> Option<Finding> {
    let Step::Create(new) = event.step else { return None };
    let (given, (_, location)) = (new.location?, event.created_tabular()?);
    let base = event.warehouse.profile().base_location();
    if location.split_once("://")?.1 != base.split_once("://")?.1 {
        return None;
    }
    let witness = event.witness().namespace(&["a"]).table_at(&["a"], "everything", given).table(&["a"], "t");
    let message = format!("this table gets {location}, the whole warehouse, and blocks every later table");
    let finding =
        Finding::new("location", message, "name a folder below the base, or leave the location out");
    let mut fixed = format!("{location}/");
    crate::layout::push_encoded(&mut fixed, new.identifier.name);
    Some(
        finding
            .fix(format!("Use {fixed}"), &fixed)
            .witness(witness.ending_in_refusal("a table at the base location")),
    )
}
