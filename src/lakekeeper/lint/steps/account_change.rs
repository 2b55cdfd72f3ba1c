use crate::lakekeeper::lint::{Event, Finding};
use crate::layout::StorageType;

lint! {
    /// The update moves an ADLS warehouse to another storage account.
    ///
    /// The server allows it, but moves nothing. Existing namespaces keep sending their new tables
    /// to the old account, which the new credential may not reach.
    ///
    /// Keep the account, and create a new warehouse for the other one.
    "account-change", Warning, Step(check)
}

fn check(event: &Event) -> Option<Finding> {
    let (before, after) = event.update().filter(|(before, _)| before.storage() == StorageType::Adls)?;
    let change = before.changes(after).into_iter().find(|change| change.field == "account-name")?;
    let message =
        format!("existing namespaces stay on the account {}, and so will their new tables", change.from);
    let finding = Finding::new(
        "account-name",
        message,
        "keep the account; only namespaces created from now on would use the new one",
    );
    Some(finding.fix(format!("Keep {}", change.from), &change.from))
}
