use crate::lakekeeper::lint::{Event, Finding};
use crate::lakekeeper::warehouse::{Placement, Step, Subject};
use crate::layout::quoted;

lint! {
    /// A renamed table's folder keeps the old name.
    ///
    /// A rename moves no files. A table that dbt builds as `orders__dbt_tmp` and then swaps in has
    /// `__dbt_tmp` in its folder's name for good.
    ///
    /// Do not read names from paths: `lakepath which` says whose a folder is.
    "stale-folder-name", Note, Step(check)
}

fn check(event: &Event) -> Option<Finding> {
    let (Step::Rename { from, to_name, .. }, Subject::Tabular(id)) = (event.step, event.subject()) else {
        return None;
    };
    let Placement::Layout(index) = event.warehouse.tabular(id).placement else { return None };
    let leaves_first_name = from.name != *to_name && event.warehouse.first_identity(id).1 == from.name;
    if !leaves_first_name || !event.warehouse.layout_at(index).tabular_template().has_name() {
        return None;
    }
    let message =
        format!("the folder of {} says {} for good", event.warehouse.full_name(id), quoted(from.name));
    Some(Finding::new("to-name", message, "a rename never moves files"))
}
