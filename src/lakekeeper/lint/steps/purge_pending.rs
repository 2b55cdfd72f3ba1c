use crate::lakekeeper::lint::{Event, Finding};
use crate::lakekeeper::warehouse::Kind;

lint! {
    /// A new table gets the folder of one that was dropped before.
    ///
    /// A drop frees the location at once, but the files stay until a background purge, or for good
    /// without one. While they are there, the real server refuses the new table with
    /// `InvalidLocation`. lakepath counts storage as empty, and so accepts it.
    ///
    /// Put `{uuid}` in the tabular template, or wait for the purge.
    "purge-pending", Warning, Create(check)
}

fn check(event: &Event) -> Option<Finding> {
    let (id, location) = event.created_tabular()?;
    let predecessor =
        event.warehouse.predecessor(id).filter(|_| event.warehouse.tabular(id).kind == Kind::Table)?;
    let table = [("namespace", ["a"][..].into()), ("name", "t".into()), ("location", location.into())];
    let witness = event
        .witness()
        .namespace(&["a"])
        .step("create-table", &table)
        .step("drop-table", &table[..2])
        .step("create-table", &table);
    let message =
        format!("{location} may still hold the files of {}", event.warehouse.tabular_story(predecessor));
    let help =
        "the real server refuses this until they are purged; {uuid} in the tabular template avoids the wait";
    Some(
        Finding::new("name", message, help)
            .witness(witness.ending_unnoticed("a table in a dropped table's folder")),
    )
}
