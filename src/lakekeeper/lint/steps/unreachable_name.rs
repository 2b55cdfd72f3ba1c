use crate::lakekeeper::lint::{Event, Finding};
use crate::lakekeeper::warehouse::Step;
use crate::lakekeeper::warehouse::names::is_addressable;
use crate::layout::quoted;

lint! {
    /// The name is accepted, but no client can address it afterwards.
    ///
    /// In a URL the server reads `+` as a space, even when it is encoded, and U+001F as the border
    /// between two levels of a namespace. New views and all renames skip the check for `+`.
    ///
    /// Use another character. A table or view that is stuck can still be renamed.
    "unreachable-name", Warning, AnyStep(check)
}

fn check(event: &Event) -> Option<Finding> {
    event.answer.as_ref().ok()?;
    let has_plus = |name: &str| memchr::memchr(b'+', name.as_bytes()).is_some();
    let (field, name) = match event.step {
        Step::Create(new) if has_plus(new.identifier.name) => ("name", new.identifier.name),
        Step::Rename { to_name, .. } if has_plus(to_name) => ("to-name", *to_name),
        Step::CreateNamespace(new) => ("namespace", *new.path.last().filter(|name| !is_addressable(name))?),
        Step::MoveNamespace { to, .. } => ("to", *to.last().filter(|name| !is_addressable(name))?),
        _ => return None,
    };
    let message =
        format!("{} changes on its way through a URL, so no client can load or drop it", quoted(name));
    let finding = Finding::new(field, message, "use a name without \"+\" or U+001F");
    let fixed = name.replace('+', "_");
    Some(if field.ends_with("name") {
        finding.fix(format!("Use {}", quoted(&fixed)), &fixed)
    } else {
        finding
    })
}
