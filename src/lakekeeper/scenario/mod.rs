//! The scenario format: a warehouse's settings, its steps, and what each is expected to answer.

mod fields;
mod outcome;
mod steps;
#[cfg(test)]
pub(crate) mod vocabulary;

pub(crate) use fields::{Fields, child, invalid, json_with_variables};
pub(crate) use outcome::Outcome;
pub(crate) use steps::ViewVersion;
pub(crate) use steps::{describe_step, read_step};

use crate::Result;
use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::input::{Member, Node};
use crate::lakekeeper::warehouse::Settings;
use crate::layout::quoted;

/// The version of the format, which a file may state under `lakepath-scenario`.
pub(crate) const FORMAT_VERSION: u32 = 1;

/// A plan of a move is a scenario too, with more keys and a version of its own.
pub(crate) const PLAN_MARKER: &str = "lakepath-plan";
pub(crate) const PLAN_VERSION: u32 = 1;

pub(crate) fn check_plan_version(version: &Node) -> Result<()> {
    match version.to_json() == PLAN_VERSION {
        true => Ok(()),
        false => Err(invalid(
            version.span,
            format!("this lakepath reads plans of version {PLAN_VERSION} only; upgrade it"),
        )),
    }
}

pub(crate) fn credential_type<'a>(holder: &'a Node) -> Option<&'a str> {
    child(child(holder, "storage-credential")?, "credential-type")?.as_str()
}

/// Reads the keys beside `storage-profile`. A create-warehouse body or a management reply has some too.
pub(crate) fn read_settings(holder: &Node) -> Result<Settings> {
    let mut fields = Fields::of(holder)?;
    fields.check_format_version()?;
    let mut settings = Settings::default();
    settings.context.skip_probe =
        fields.choice("storage-validation", &["skipped", "enabled"])? == Some("skipped");
    settings.context.credential_type = credential_type(holder).unwrap_or_default().to_owned();
    if let Some(profile) = child(holder, "delete-profile").filter(|profile| profile.is_object()) {
        settings.soft_delete = Fields::of(profile)?.choice("type", &["hard", "soft"])? == Some("soft");
    } else {
        settings.soft_delete = fields.choice("delete-profile", &["hard", "soft"])? == Some("soft");
    }
    settings.context.version = fields.version("lakekeeper-version")?.unwrap_or_default();
    settings.reserved_namespaces =
        fields.texts("reserved-namespaces")?.iter().map(|name| name.to_lowercase()).collect();
    // FNV-1a from zero, which is the same on every platform and in every release, as generated UUIDs must be.
    let name = fields.optional_text("name").ok().flatten().unwrap_or_default();
    settings.seed = name.bytes().fold(0, |hash, byte| (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01B3));
    Ok(settings)
}

/// A warning on the first key of a scenario that nothing reads. Steps under such a key are an error,
/// since a scenario that runs none of them would pass.
pub(crate) fn stray_key(scenario: &Node) -> Result<Option<Diagnostic>> {
    const SETTINGS: &str = "storage-profile storage-credential storage-validation delete-profile name \
        warehouse-name project-id lakekeeper-version reserved-namespaces lakepath-scenario steps expect";
    const REMARKS: &str = "note description source $schema";
    if let Some(version) = scenario.get(PLAN_MARKER) {
        return check_plan_version(version).map(|()| None);
    }
    let mut entries = scenario.entries().iter();
    if scenario.entry("steps").is_none() {
        let holds_steps = |entry: &&Member| {
            entry.node.items().and_then(|mut items| items.next()).is_some_and(|step| step.get("op").is_some())
        };
        let misnamed = |entry: &Member| {
            invalid(entry.key_span, format!("steps go under \"steps\", not {}", quoted(&entry.key)))
        };
        return entries.find(holds_steps).map(misnamed).map_or(Ok(None), Err);
    }
    let is_known = |key: &str| {
        SETTINGS.split(' ').chain(REMARKS.split(' ')).any(|known| known == key)
            || matches!(key, "storage_profile" | "storage_credential" | "delete_profile")
    };
    Ok(entries.find(|entry| !is_known(&entry.key)).map(|entry| {
        let message = format!("a scenario has no setting {}", quoted(&entry.key));
        let help = match &*entry.key {
            "storage-layout" => "it belongs inside \"storage-profile\"",
            _ => "check its spelling; remarks go under \"note\"",
        };
        Diagnostic::new(Severity::Warning, "unknown-step-key", message).help(help).at(entry.key_span)
    }))
}
