use crate::lakekeeper::lint::{Event, Finding};
use crate::lakekeeper::warehouse::ROOT;
use crate::lakekeeper::warehouse::names::dotted;

lint! {
    /// Existing namespaces ignore the new layout's folders.
    ///
    /// A namespace's location is frozen when it is created. After a layout change or the upgrade
    /// to 0.13, its new tables still go there; only their last segment follows the new layout.
    ///
    /// `lakepath compare SNAPSHOT LAYOUT` lists the namespaces of a real warehouse that this affects.
    "layout-change-ignored", Note, Step(check)
}

fn check(event: &Event) -> Option<Finding> {
    let warehouse = event.warehouse;
    warehouse
        .replaced_layout()
        .filter(|replaced| replaced.namespace_template() != warehouse.layout().namespace_template())?;
    let mut oldest = warehouse.namespace(ROOT).children.iter().take(super::NAMESPACES_SAMPLED);
    let example = match oldest
        .find(|&&id| warehouse.folder(id) != warehouse.folder_by_layout(id).trim_end_matches('/'))
    {
        Some(&id) => format!(
            ": new tables of {} still go to {}",
            dotted(&warehouse.namespace(id).path),
            warehouse.folder(id)
        ),
        None if event.is_partial => String::new(),
        None => return None,
    };
    let help = "only namespaces created from now on get the new layout's folders";
    Some(Finding::new("storage-layout", format!("existing namespaces keep their folders{example}"), help))
}
