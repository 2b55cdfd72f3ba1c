//! A parsed value with its place in the source.

use crate::diagnostic::Span;
use std::borrow::Cow;

#[derive(Clone, Debug, PartialEq)]
pub struct Node<'a> {
    /// Includes a string's quotes.
    pub span: Span,
    pub value: Value<'a>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Value<'a> {
    Null,
    Bool(bool),
    /// As written.
    Number(Cow<'a, str>),
    String(Cow<'a, str>),
    /// A bare `${VAR}` where a value belongs. Inside a string, a variable is part of the text.
    Unknown,
    /// Read it through [`Node::items`].
    Array(Vec<Node<'a>>),
    /// In source order, duplicates kept.
    Object(Vec<Entry<'a>>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Entry<'a> {
    pub key: Cow<'a, str>,
    pub key_span: Span,
    pub node: Node<'a>,
}

impl<'a> Node<'a> {
    /// An object's entries; none for any other value.
    pub fn entries(&self) -> &[Entry<'a>] {
        match &self.value {
            Value::Object(entries) => entries,
            _ => &[],
        }
    }

    pub fn entry(&self, key: &str) -> Option<&Entry<'a>> {
        self.entries().iter().find(|entry| entry.key == key)
    }

    /// The value under `key`, unless it is absent or null.
    pub fn get(&self, key: &str) -> Option<&Node<'a>> {
        self.entry(key).map(|entry| &entry.node).filter(|node| !matches!(node.value, Value::Null))
    }

    pub fn as_str(&self) -> Option<&str> {
        match &self.value {
            Value::String(text) => Some(text),
            _ => None,
        }
    }

    pub fn as_bool(&self) -> Option<bool> {
        match self.value {
            Value::Bool(value) => Some(value),
            _ => None,
        }
    }

    pub fn is_object(&self) -> bool {
        matches!(self.value, Value::Object(_))
    }

    /// An array's items, or `None` for any other value.
    pub fn items(&self) -> Option<impl Iterator<Item = Cow<'_, Node<'a>>>> {
        match &self.value {
            Value::Array(items) => Some(items.iter().map(Cow::Borrowed)),
            _ => None,
        }
    }
}
