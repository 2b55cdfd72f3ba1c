use crate::lakekeeper::lint::Finding;
use crate::lakekeeper::warehouse::Settings;
use crate::layout::Profile;

lint! {
    /// The profile is accepted only because storage validation is switched off.
    ///
    /// A prefix or template with `?`, a hash sign, an invisible character or a `.` or `..` segment
    /// passes every check but the storage probe. Without the probe the warehouse is created, and
    /// then no table can be.
    ///
    /// Remove that character or segment.
    "skipped-probe", Warning, Layout(check)
}

fn check(profile: &Profile, _: &Settings) -> Option<Finding> {
    let refusal = profile.probe().err()?;
    Some(Finding::new(
        &refusal.field,
        format!("with validation on, {}", refusal.message),
        refusal.help.as_deref().unwrap_or_default(),
    ))
}
