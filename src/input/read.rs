//! Tells which form a text has, and hands it to that form's reader.

use super::fault::{Fault, Read};
use super::forgiven::{Forgiven, Lapse};
use super::json::Reader;
use super::{Node, Syntax};

pub(super) struct Found<'a> {
    pub documents: Vec<Node<'a>>,
    pub forgiven: Forgiven,
    pub syntax: Syntax,
}

pub(super) fn read(text: &str) -> Read<Found<'_>> {
    let mut reader = Reader::new(text, 0);
    let documents = match reader.peek()? {
        None => return Err(Fault::at(text, 0, "the file is empty")),
        Some(b'"') => vec![reader.loose_entries()?],
        Some(_) => reader.documents()?,
    };
    let syntax = if reader.forgiven.has(Lapse::Python) { Syntax::Python } else { Syntax::Json };
    Ok(Found { documents, forgiven: reader.forgiven, syntax })
}
