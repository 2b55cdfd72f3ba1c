//! Tells which form a text has, and hands it to that form's reader.

use super::fault::{Fault, HCL, Read};
use super::found::{Found, Layers, starts_with_key};
use super::json::Reader;
use super::{Node, Syntax, Value, embedded, markdown, script, variable, yaml};

/// Scripts, Markdown and deployment files larger than this are not searched for a document.
pub(super) const MAX_SEARCHED: usize = 8 << 20;

pub(super) fn file(text: &str) -> Read<Found<'_>> {
    let mut found = read(text, Layers { depth: 0, read }).map_err(|fault| {
        let cause = "this is a template, which lakepath does not fill in; pass what it renders to, as by `helm template`";
        variable::find_control_tag(text).map_or(fault, |at| Fault::at(text, at, cause))
    })?;
    let first_key = found.documents.first().and_then(|document| document.entries().first());
    let escaping = first_key.and_then(|entry| Syntax::escaping_of(text.get(entry.key_span.range())?));
    found.syntax = escaping.unwrap_or(found.syntax);
    Ok(found)
}

/// Reads a file, or a text that lies `layers` of quoting deep in one.
fn read(text: &str, layers: Layers) -> Read<Found<'_>> {
    let found = any_form(text, layers)?;
    if text.len() > MAX_SEARCHED {
        return Ok(found);
    }
    Ok(embedded::in_strings(text, &found.documents, layers)?.unwrap_or(found))
}

fn any_form(text: &str, layers: Layers) -> Read<Found<'_>> {
    let mut reader = Reader::new(text, 0);
    let first = reader.peek()?;
    let start = reader.at;
    let line = text[start..].lines().next().unwrap_or_default();
    match first {
        None => Err(Fault::at(text, start, "the file holds no document")),
        Some(b'{' | b'[') => match reader.documents() {
            Ok(documents) => Ok(Found::by(reader, documents)),
            // YAML would accept much broken JSON, and misread it. It gets only what has unquoted keys.
            Err(fault) if fault.cause != HCL && starts_like_flow_yaml(&text[start..]) => {
                yaml::read(text).or(Err(fault))
            }
            Err(fault) => Err(fault),
        },
        Some(b'"' | b'\'') if starts_with_key(line.as_bytes()) => match reader.loose_entries() {
            Ok(document) => Ok(Found::by(reader, vec![document])),
            Err(fault) if text.contains(",\n") || text.contains(",\r") => Err(fault),
            Err(fault) => yaml::read(text).or(Err(fault)),
        },
        _ if text.len() > MAX_SEARCHED => yaml::read(text).map_err(|fault| match starts_like_yaml(line) {
            true => fault,
            false => Fault::at(text, start, "a file over the limit of 8 MiB must be plain JSON or YAML"),
        }),
        _ if markdown::has_fence(text) => markdown::read(text, layers),
        _ if starts_like_yaml(line) => match yaml::read(text) {
            Ok(found) if !is_captioned_json(&found) => Ok(found),
            // `Response: {…}` and a block of headers start like YAML too.
            outcome if line.starts_with(|first: char| first.is_ascii_uppercase()) => {
                script::read(text, layers).or(outcome)
            }
            outcome => outcome,
        },
        _ => match find_hcl(text) {
            Some(at) => Err(Fault::at(text, at, HCL)),
            None => script::read(text, layers),
        },
    }
}

fn is_captioned_json(found: &Found) -> bool {
    matches!(&found.documents[..], [Node { value: Value::Object(entries), .. }] if entries.len() == 1)
}

fn starts_like_flow_yaml(text: &str) -> bool {
    let first =
        text.trim_start_matches(|character: char| character.is_whitespace() || "{[".contains(character));
    first.starts_with(|first: char| first.is_ascii_alphabetic())
}

fn starts_like_yaml(line: &str) -> bool {
    let word = line.split([' ', '\t']).next().unwrap_or_default();
    matches!(word, "---" | "-" | "%YAML") || (starts_with_key(line.as_bytes()) && !word.contains(":/"))
}

/// Where a Terraform block starts.
fn find_hcl(text: &str) -> Option<usize> {
    let mut at = 0;
    text.split_inclusive('\n').find_map(|line| {
        let start = at;
        at += line.len();
        let blocks = ["resource \"", "provider \"", "module \"", "variable \"", "terraform {", "locals {"];
        blocks.iter().any(|block| line.starts_with(block)).then_some(start)
    })
}
