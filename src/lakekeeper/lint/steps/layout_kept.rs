use crate::lakekeeper::lint::{Event, Finding};
use crate::lakekeeper::warehouse::Step;
use crate::layout::Layout;

lint! {
    /// The update names no layout, so the stored one stays.
    ///
    /// An absent or null `storage-layout` means the default on creation, but "no change" on update.
    ///
    /// To go back to the default, write `{"type": "default"}`.
    "layout-kept", Note, Step(check)
}

fn check(event: &Event) -> Option<Finding> {
    let (_, after) = event.update().filter(|(_, after)| *after.layout() != Layout::Default)?;
    let is_left_out = match event.step {
        Step::UpdateProfile { changes } => changes.get("storage-layout")?.is_null(),
        Step::ReplaceProfile(profile) => profile["storage-layout"].is_null(),
        _ => false,
    };
    let message = format!("this update names no layout, so the warehouse keeps {}", after.layout());
    is_left_out.then(|| {
        Finding::new("storage-layout", message, "write {\"type\": \"default\"} to go back to the default")
    })
}
