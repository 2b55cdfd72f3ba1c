//! Finds the storage profiles in whatever holds them.

use crate::base::diagnostic::{Diagnostic, Severity};
use crate::base::input::{Node, Parsed};
use crate::iceberg::snapshot::Snapshot;
use crate::lakekeeper::scenario::{child, json_with_variables};
use crate::layout::{Layout, StorageType, is_unknown};
use crate::{Error, Result};
use serde_json::Value;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Form {
    Profile,
    BareLayout,
    /// Snake_case, with the type as a key of its own, as the Terraform provider keeps it.
    Terraform,
    /// Steps that are to run on a snapshot, or a snapshot of a catalog that has no profile.
    NoProfile,
}

pub(crate) struct FoundProfile<'n, 'a> {
    /// The object around the profile: a scenario, a request body, a warehouse or a snapshot.
    pub holder: Option<&'n Node<'a>>,
    pub node: &'n Node<'a>,
    pub form: Form,
}

pub(crate) type Visit<'v> = dyn FnMut(FoundProfile) -> Result<()> + 'v;

/// Visits each in the order of the text. Finding none is an error. One that is computed gets no visit, but a note.
pub(crate) fn each_profile(parsed: &Parsed, visit: &mut Visit) -> Result<Option<Diagnostic>> {
    let mut count = 0_usize;
    let mut computed = None;
    for document in &parsed.documents {
        search(document, true, &mut |found| match found.computed_part() {
            Some(node) => {
                computed.get_or_insert(node.span);
                Ok(())
            }
            None => {
                count += 1;
                visit(found)
            }
        })?;
    }
    let note = |severity, code| {
        let message = "this storage profile is computed, so it cannot be checked".to_owned();
        Some(Diagnostic::new(severity, code, message).help("pass the JSON that is really sent").at(computed?))
    };
    if count > 0 {
        return Ok(note(Severity::Note, "unknown-variable"));
    }
    if let Some(error) = note(Severity::Error, "unreadable-input") {
        return Err(error.into());
    }
    let help = "give a layout, a storage profile, or anything that has one under \"storage-profile\"";
    Err(Error::from(
        Diagnostic::new(Severity::Error, "unreadable-input", "there is no storage profile in it".to_owned())
            .help(help),
    ))
}

/// How many profiles or scenarios a document holds, without checking any.
pub(crate) fn count_profiles(document: &super::Document) -> Result<usize> {
    let mut count = 0;
    let mut visit = |_: FoundProfile| {
        count += 1;
        Ok(())
    };
    document.read(|parsed| each_profile(parsed, &mut visit))?;
    Ok(count)
}

/// A profile or layout with nothing around it counts only at the top, where nothing else is expected.
fn search(node: &Node, is_top: bool, visit: &mut Visit) -> Result<()> {
    let holder = Some(node);
    if let Some(items) = node.items() {
        if node
            .items()
            .and_then(|mut items| items.next())
            .is_some_and(|first| is_top && first.get("op").is_some())
        {
            return visit(FoundProfile { holder, node, form: Form::NoProfile });
        }
        for item in items {
            search(&item, is_top, visit)?;
        }
        return Ok(());
    }
    if let Some(profile) = node.get("storage_profile") {
        return visit(FoundProfile { holder, node: &unwrapped(profile), form: Form::Terraform });
    }
    let is_stateful = Snapshot::is_one(node) || node.get("steps").is_some();
    match node.entry("storage-profile") {
        Some(entry) if node.get("storage-profile").is_some() || !is_stateful => {
            visit(FoundProfile { holder, node: &entry.node, form: Form::Profile })
        }
        _ if is_top && is_stateful => visit(FoundProfile { holder, node, form: Form::NoProfile }),
        _ if is_top && node.entry("warehouse-name").is_some() && !holds_profile(node) => {
            let absent = Node { span: node.span, value: crate::base::input::Value::Null };
            visit(FoundProfile { holder, node: &absent, form: Form::Profile })
        }
        _ => match bare_form(node).filter(|_| is_top) {
            Some(form) => visit(FoundProfile { holder: None, node, form }),
            None => {
                // Terraform repeats each resource in these, as a mask or in an earlier state.
                let repeats = [
                    "sensitive_values",
                    "resource_changes",
                    "resource_drift",
                    "prior_state",
                    "configuration",
                ];
                let mut entries = node.entries().iter().filter(|entry| !repeats.contains(&&*entry.key));
                entries.try_for_each(|entry| search(&entry.node, false, visit))
            }
        },
    }
}

fn holds_profile(node: &Node) -> bool {
    search(node, false, &mut |_| Err(crate::error!(Internal, "the search stops at the first"))).is_err()
}

fn is_computed(node: &Node) -> bool {
    !node.is_object() && json_with_variables(node).as_str().is_some_and(is_unknown)
}

fn bare_form(node: &Node) -> Option<Form> {
    let has_any = |keys: &[&str]| keys.iter().any(|key| node.entry(key).is_some());
    let kind =
        node.get("type").and_then(Node::as_str).map(|kind| kind.to_ascii_lowercase().replace('_', "-"));
    if has_any(&["bucket", "filesystem", "workspace-id", "storage-layout", "storage_layout", "key-prefix"]) {
        Some(Form::Profile)
    } else if has_any(&["tabular"])
        || kind.as_deref().is_some_and(|kind| Layout::TYPES.contains(&kind) || kind.ends_with("tabular"))
    {
        Some(Form::BareLayout)
    } else {
        kind.filter(|_| !has_any(&["values"])).map(|_| Form::Profile)
    }
}

/// Terraform writes a nested block as a list of one.
fn unwrapped<'a>(node: &Node<'a>) -> Node<'a> {
    node.items().and_then(|mut items| items.next()).map_or_else(|| node.clone(), std::borrow::Cow::into_owned)
}

impl<'n, 'a> FoundProfile<'n, 'a> {
    /// The profile or its type, if that is not known. Nothing can then be said of the rest.
    fn computed_part(&self) -> Option<&'n Node<'a>> {
        [Some(self.node), self.node.get("type")].into_iter().flatten().find(|node| is_computed(node))
    }

    /// The warehouse's or scenario's name.
    pub(super) fn name(&self) -> Option<String> {
        let holder = self.holder?;
        let name = child(holder, "warehouse-name")
            .or(holder.get("name"))
            .or_else(|| holder.get("warehouse")?.get("name"))?;
        let json = name.to_json();
        (!json.is_null()).then(|| json.as_str().map_or_else(|| json.to_string(), str::to_owned))
    }

    pub(super) fn project(&self) -> Option<&str> {
        let holder = self.holder?;
        child(holder.get("warehouse").unwrap_or(holder), "project-id")?.as_str()
    }

    /// The profile as the server would be sent it.
    pub(super) fn json(&self) -> Value {
        match self.form {
            Form::Profile => json_with_variables(self.node),
            Form::NoProfile => Value::Object(serde_json::Map::new()),
            Form::Terraform => from_terraform(&json_with_variables(self.node)),
            Form::BareLayout => {
                let mut profile = Value::Null;
                profile["storage-layout"] = json_with_variables(self.node);
                profile
            }
        }
    }
}

fn from_terraform(json: &Value) -> Value {
    let mut profile = kebab_cased(json);
    let typed = profile
        .as_object()
        .into_iter()
        .flatten()
        .find(|(key, value)| StorageType::from_name(key).is_some() && value.is_object());
    if let Some((storage, fields)) = typed {
        let storage = storage.clone();
        profile = fields.clone();
        profile["type"] = storage.into();
    }
    let storage = profile["type"].as_str().and_then(StorageType::from_name);
    if let (Some(storage), Some(fields)) = (storage, profile.as_object_mut()) {
        // The provider sends the credential apart and fills in defaults; a plan lacks what is known only later.
        fields.retain(|key, _| key == "type" || storage.fields().iter().any(|field| field.key() == key));
        for field in storage.fields().iter().filter(|field| field.is_required()) {
            let default = if field.key() == "sts-enabled" { false.into() } else { "${UNKNOWN}".into() };
            fields.entry(field.key()).or_insert(default);
        }
    }
    profile
}

fn kebab_cased(json: &Value) -> Value {
    match json {
        Value::Array(blocks) => blocks.first().map(kebab_cased).unwrap_or_default(),
        Value::Object(fields) => {
            let mut renamed = serde_json::Map::new();
            for (key, value) in fields
                .iter()
                .map(|(key, value)| (key, kebab_cased(value)))
                .filter(|(_, value)| !value.is_null())
            {
                renamed.insert(key.replace('_', "-"), value);
            }
            renamed.into()
        }
        _ => json.clone(),
    }
}
