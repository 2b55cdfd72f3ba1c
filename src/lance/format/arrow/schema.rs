//! A Lance schema as Arrow's.

use super::flatbuffer::Item::{self, Absent, Scalar, Table, Tables, Text};
use super::kind::*;
use crate::lance::format::array::Kind;
use crate::lance::format::schema::Tree;
use crate::lance::format::{DataType, Field, Metadata, Schema};

fn text(text: &str) -> Item {
    Text(text.as_bytes().to_vec())
}

/// Lance's JSON leaves as text, which is Arrow's.
fn metadata(metadata: &Metadata) -> Item {
    let pair = |(key, value): &(String, Vec<u8>)| match (key.as_str(), &value[..]) {
        ("ARROW:extension:name", b"lance.json") => Table(vec![text(key), text("arrow.json")]),
        _ => Table(vec![text(key), Text(value.clone())]),
    };
    if metadata.is_empty() { Absent } else { Tables(metadata.iter().map(pair).collect()) }
}

fn scalar_type(data_type: &DataType) -> (u64, Vec<Item>) {
    let bits = Scalar(data_type.shape().stride() as u64 * 8);
    match *data_type {
        DataType::Bool => (BOOL, vec![]),
        DataType::Int { signed, .. } => (INT, vec![bits, Scalar(signed.into())]),
        DataType::Float { width } | DataType::Vector { width, .. } => (FLOAT, vec![Scalar(width as u64 / 4)]),
        DataType::Text { large } => (if large { LARGE_UTF8 } else { UTF8 }, vec![]),
        DataType::Json => (UTF8, vec![]),
        DataType::Binary { large } => (if large { LARGE_BINARY } else { BINARY }, vec![]),
        DataType::FixedBinary { width } => (FIXED_SIZE_BINARY, vec![Scalar(width as u64)]),
        DataType::Decimal { precision, scale, .. } => {
            (DECIMAL, vec![Scalar(precision.into()), Scalar(scale as u64), bits])
        }
        DataType::Date32 => (DATE, vec![Scalar(0)]),
        DataType::Date64 => (DATE, vec![Scalar(1)]),
        DataType::Time { unit } => (TIME, vec![Scalar(unit as u64), bits]),
        DataType::Duration { unit } => (DURATION, vec![Scalar(unit as u64)]),
        DataType::Timestamp { unit, ref zone } => {
            (TIMESTAMP, vec![Scalar(unit as u64), zone.as_deref().map_or(Absent, text)])
        }
    }
}

fn field(field: &Field, (kind, details): (u64, Vec<Item>), dictionary: Item, children: Vec<Item>) -> Item {
    Table(vec![
        text(&field.name),
        Scalar(field.nullable.into()),
        Scalar(kind),
        Table(details),
        dictionary,
        Tables(children),
        metadata(&field.metadata),
    ])
}

/// Dictionaries take their ids in the order of their fields. `dictionaries` counts those so far.
fn column(tree: Tree, dictionaries: &mut u64) -> Item {
    let mut children: Vec<_> = tree.children().map(|child| column(child, dictionaries)).collect();
    let mut dictionary = Absent;
    let data_type = match Kind::parse(&tree.field.logical_type).unwrap_or(Kind::Null) {
        Kind::Scalar(data_type) => scalar_type(&data_type),
        Kind::Dictionary { key, value } => {
            dictionary = Table(vec![Scalar(*dictionaries), Table(scalar_type(&key).1)]);
            *dictionaries += 1;
            scalar_type(&value)
        }
        Kind::Vector { item, dimension } => {
            children.push(field(&Field::new("item", "", true), scalar_type(&item), Absent, Vec::new()));
            (FIXED_SIZE_LIST, vec![Scalar(dimension as u64)])
        }
        Kind::List { large } => (if large { LARGE_LIST } else { LIST }, vec![]),
        Kind::Map => (MAP, vec![]),
        Kind::Struct => (STRUCT, vec![]),
        Kind::Null => (NULL, vec![]),
    };
    field(tree.field, data_type, dictionary, children)
}

/// Every column must be one that `Array::column` accepts.
pub(super) fn encode(schema: &Schema) -> Item {
    let mut dictionaries = 0;
    let fields = schema.trees().map(|tree| column(tree, &mut dictionaries)).collect();
    Table(vec![Absent, Tables(fields), metadata(&schema.metadata)])
}
