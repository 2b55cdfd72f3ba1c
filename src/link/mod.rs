//! What a link to the playground may hold of each thing that a user typed or pasted.
//!
//! A link is made anew from parsed values, and holds only what `fields.rs` names. Every other value is replaced
//! by one of its type, so that the link gets the answer that its sender got.

mod address;
mod fields;
mod names;
mod writer;

use crate::base::input::{Member, Node, Source, Value};
use crate::iceberg::snapshot::Snapshot;
use crate::lakekeeper::report::{Document, Form, each_profile};
use crate::{Result, error};
use fields::Keep;
use writer::Writer;

#[derive(Default)]
pub(crate) struct Kept {
    pub text: String,
    /// The values of a credential were left out.
    pub had_credential: bool,
    /// A snapshot's namespaces and tables were left out.
    pub had_snapshot: bool,
}

/// `part` says what the text is.
pub(crate) fn keep(part: &str, text: String) -> Result<Kept> {
    let plain = |text| Ok(Kept { text, ..Kept::default() });
    match part {
        "profile" => profiles(&Document::new("", text.into_bytes())?),
        "scenario" => object(text, Keep::Scenario),
        "layout" => object(text, Keep::Layout),
        "options" => object(text, Keep::Connection),
        "names" => plain(names::table_names(&text)),
        "uri" => plain(address::connection_string(&text)),
        _ => Err(error!(InvalidInput, "a link's part is profile, scenario, layout, options, names or uri")),
    }
}

fn object(text: String, keep: Keep) -> Result<Kept> {
    let source = Source::new(text.into_bytes())?;
    let mut writer = Writer::default();
    if let Some(node) = source.parse()?.documents.first() {
        writer.value(node, keep);
    }
    Ok(Kept { text: writer.text, had_credential: writer.had_credential, had_snapshot: false })
}

/// Each profile with the request, warehouse or scenario around it. Several make a list.
fn profiles(document: &Document) -> Result<Kept> {
    let mut kept = Kept::default();
    let mut texts = Vec::new();
    document.read(|parsed| {
        each_profile(parsed, &mut |found| {
            let mut writer = Writer::default();
            match found.holder {
                Some(snapshot) if Snapshot::is_one(snapshot) => {
                    kept.had_snapshot = true;
                    writer.value(&settings_of(snapshot)?, Keep::Warehouse);
                }
                Some(holder) if holder.is_object() => writer.value(holder, Keep::Warehouse),
                Some(steps) => writer.value(steps, Keep::Step),
                None if found.form == Form::BareLayout => writer.value(found.node, Keep::Layout),
                None => writer.value(found.node, Keep::Profile),
            }
            kept.had_credential |= writer.had_credential;
            texts.push(writer.text);
            Ok(())
        })
    })?;
    kept.text = if texts.len() == 1 { texts.concat() } else { ["[", &texts.join(", "), "]"].concat() };
    Ok(kept)
}

/// A snapshot's settings, as a scenario states them. An emptied snapshot would claim that there are no tables.
fn settings_of<'a>(snapshot: &Node<'a>) -> Result<Node<'a>> {
    let span = snapshot.span;
    let mut entries = Vec::new();
    let mut add = |key: &'static str, value| {
        entries.push(Member { key: key.into(), key_span: span, node: Node { span, value } });
    };
    let warehouse = snapshot.get("warehouse").unwrap_or(snapshot);
    for (holder, key) in [(warehouse, "name"), (snapshot, "storage-profile"), (snapshot, "delete-profile")] {
        if let Some(node) = holder.get(key) {
            add(key, node.value.clone());
        }
    }
    // What a server has stored is past its probe.
    add("storage-validation", Value::String("skipped".into()));
    if let Some(version) = Snapshot::from_node(snapshot)?.server_version() {
        add("lakekeeper-version", Value::String(version.to_string().into()));
    }
    Ok(Node { span, value: Value::Object(entries) })
}
