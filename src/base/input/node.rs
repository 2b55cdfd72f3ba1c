//! A parsed value with its place in the source.

use super::json::Reader;
use crate::base::diagnostic::Span;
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
    Array(Array<'a>),
    /// In source order, duplicates kept.
    Object(Vec<Entry<'a>>),
}

#[derive(Clone, Debug, PartialEq)]
pub enum Array<'a> {
    Built(Vec<Node<'a>>),
    /// `len` items of valid syntax that run from `start` to the end of `text`. A tree of a long
    /// array would take many times the memory of its text.
    Deferred {
        text: &'a str,
        start: u32,
        len: u32,
    },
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

    /// An array's items, or `None` for any other value. A long array's are parsed as they are asked for.
    pub fn items(&self) -> Option<Items<'_, 'a>> {
        Some(Items(match self.value {
            Value::Array(Array::Built(ref items)) => Cursor::Built(items.iter()),
            Value::Array(Array::Deferred { text, start, len }) => {
                Cursor::Deferred(Reader::in_code(text, start as usize), len as usize)
            }
            _ => return None,
        }))
    }

    /// The value as plain JSON. An unknown value becomes null; of duplicate keys the first counts.
    pub fn to_json(&self) -> serde_json::Value {
        match &self.value {
            Value::Null | Value::Unknown => serde_json::Value::Null,
            Value::Bool(value) => (*value).into(),
            Value::Number(text) => serde_json::from_str(text).unwrap_or_else(|_| text.as_ref().into()),
            Value::String(text) => text.as_ref().into(),
            Value::Array(_) => self.items().into_iter().flatten().map(|item| item.to_json()).collect(),
            Value::Object(entries) => {
                let mut object = serde_json::Map::new();
                for entry in entries {
                    if !object.contains_key(entry.key.as_ref()) {
                        object.insert(entry.key.to_string(), entry.node.to_json());
                    }
                }
                object.into()
            }
        }
    }
}

/// The items of an array, in order.
pub struct Items<'n, 'a>(Cursor<'n, 'a>);

enum Cursor<'n, 'a> {
    Built(std::slice::Iter<'n, Node<'a>>),
    Deferred(Reader<'a>, usize),
}

impl<'n, 'a> Iterator for Items<'n, 'a> {
    type Item = Cow<'n, Node<'a>>;

    fn next(&mut self) -> Option<Self::Item> {
        match &mut self.0 {
            Cursor::Built(items) => items.next().map(Cow::Borrowed),
            Cursor::Deferred(reader, left) => {
                *left = left.checked_sub(1)?;
                reader.next_item().map(Cow::Owned)
            }
        }
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        match &self.0 {
            Cursor::Built(items) => items.size_hint(),
            Cursor::Deferred(_, left) => (*left, Some(*left)),
        }
    }
}

impl ExactSizeIterator for Items<'_, '_> {}
