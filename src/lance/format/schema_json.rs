//! Schemas as JSON: the Lance Namespace spec's `JsonArrowSchema`, and a shorthand for types.

use super::schema::{MAX_DEPTH, Tree};
use super::{DataType, Field, Metadata, Schema};
use serde_json::{Map, Value};

/// Arrow's names and Lance's, where they differ. The first pair with a Lance name is used in output.
pub(super) const NAMES: [(&str, &str); 9] = [
    ("float16", "halffloat"),
    ("float32", "float"),
    ("float64", "double"),
    ("utf8", "string"),
    ("large_utf8", "large_string"),
    ("date32", "date32:day"),
    ("date64", "date64:ms"),
    ("date", "date32:day"),
    ("timestamp", "timestamp:us:-"),
];

fn arrow_name(logical_type: &str) -> &str {
    NAMES.iter().find(|(_, lance)| *lance == logical_type).map_or(logical_type, |(arrow, _)| arrow)
}

/// The shorthand for a type: `int64`, `float32[768]`, `timestamp[ms, UTC]`.
pub(super) fn type_name(data_type: &DataType) -> String {
    match data_type {
        &DataType::Vector { width, dimension } => {
            format!("{}[{dimension}]", type_name(&DataType::Float { width }))
        }
        DataType::Timestamp { unit, zone: Some(zone) } => format!("timestamp[{}, {zone}]", unit.name()),
        DataType::Timestamp { unit, .. } => format!("timestamp[{}]", unit.name()),
        DataType::Time { .. } | DataType::Duration { .. } | DataType::FixedBinary { .. } => {
            data_type.logical_type().replace(':', "[") + "]"
        }
        DataType::Decimal { width, precision, scale } => {
            format!("decimal{}({precision}, {scale})", width * 8)
        }
        _ => arrow_name(&data_type.logical_type()).to_owned(),
    }
}

fn object(entries: Vec<(&str, Value)>) -> Value {
    let mut object = Map::new();
    for (key, value) in entries.into_iter().filter(|(_, value)| !value.is_null()) {
        object.insert(key.to_owned(), value);
    }
    Value::Object(object)
}

/// Null when empty.
fn metadata_json(metadata: &Metadata) -> Value {
    let entries = metadata.iter().map(|(key, value)| (key.as_str(), String::from_utf8_lossy(value).into()));
    if metadata.is_empty() { Value::Null } else { object(entries.collect()) }
}

#[derive(Clone, Copy)]
struct Style {
    /// The spec has no dictionaries, and gives the type of their values.
    shows_dictionaries: bool,
    /// Deeper fields are left out.
    depth_left: usize,
}

impl Style {
    fn field(self, tree: Tree) -> Value {
        let inner = Self { depth_left: self.depth_left.saturating_sub(1), ..self };
        let children = tree.children().filter(|_| self.depth_left > 0).map(|child| inner.field(child));
        object(vec![
            ("name", tree.field.name.as_str().into()),
            ("nullable", tree.field.nullable.into()),
            ("type", inner.data_type(&tree.field.logical_type, children.collect())),
            ("metadata", metadata_json(&tree.field.metadata)),
        ])
    }

    /// A part of a type that Lance keeps in the type's name.
    fn part(self, name: &str, logical_type: &str) -> Value {
        self.field(Tree { field: &Field::new(name, logical_type, true), descendants: &[] })
    }

    fn data_type(self, logical_type: &str, mut children: Vec<Value>) -> Value {
        let (mut name, details) = logical_type.split_once(':').unwrap_or((logical_type, ""));
        let mut length = None::<u64>;
        let mut unit = None;
        let mut zone = None;
        match (name, details.split_once(':')) {
            ("timestamp", Some((given, rest))) => {
                (unit, zone) = (Some(given), Some(rest).filter(|&zone| zone != "-"))
            }
            ("duration" | "time32" | "time64", _) => unit = Some(details),
            ("fixed_size_binary", _) => length = details.parse().ok(),
            ("fixed_size_list", _) => {
                let (item, dimension) = details.rsplit_once(':').unwrap_or_default();
                length = dimension.parse().ok();
                if children.is_empty() && logical_type.matches(':').count() < MAX_DEPTH {
                    children.push(self.part("item", item));
                }
            }
            ("decimal", Some((bits, rest))) => {
                // The spec has only `length` for a decimal's precision and scale.
                let (precision, scale) = rest.split_once(':').unwrap_or_default();
                let digits = precision.parse::<u8>().ok().zip(scale.parse::<u8>().ok());
                length = digits.map(|(precision, scale)| u64::from(precision) * 1000 + u64::from(scale));
                name = if bits == "256" { "decimal256" } else { "decimal128" };
            }
            ("dict", Some((values, rest))) if self.shows_dictionaries => {
                let indices = rest.split(':').next().unwrap_or_default();
                (name, children) =
                    ("dictionary", vec![self.part("values", values), self.part("indices", indices)]);
            }
            ("dict", Some((values, _))) => name = values,
            _ => name = name.trim_end_matches(".struct"),
        }
        let fields = if children.is_empty() { Value::Null } else { children.into() };
        object(vec![
            ("type", arrow_name(name).into()),
            ("fields", fields),
            ("length", length.into()),
            ("unit", unit.into()),
            ("timezone", zone.into()),
        ])
    }
}

impl Schema {
    /// As the spec's `JsonArrowSchema`, with dictionaries, and with the `unit` and `timezone` of times.
    pub fn to_json(&self) -> Value {
        self.json(true)
    }

    /// For a namespace's replies, whose clients know no dictionaries.
    pub(crate) fn to_spec_json(&self) -> Value {
        self.json(false)
    }

    fn json(&self, shows_dictionaries: bool) -> Value {
        let style = Style { shows_dictionaries, depth_left: MAX_DEPTH };
        let fields: Vec<_> = self.trees().map(|tree| style.field(tree)).collect();
        object(vec![("fields", fields.into()), ("metadata", metadata_json(&self.metadata))])
    }
}
