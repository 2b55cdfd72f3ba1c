//! Walks arrays, of which a long one is parsed an item at a time.

use super::json::Reader;
use super::{Array, Node, Value};
use std::borrow::Cow;

impl<'a> Node<'a> {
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
