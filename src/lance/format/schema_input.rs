//! Reading a schema that a user wrote: the spec's JSON form, or type names by column.

use super::array::too_deep;
use super::schema::{MAX_DEPTH, NO_PARENT};
use super::schema_json::NAMES;
use super::{Field, Metadata, Schema};
use crate::base::input::{Node, Source};
use crate::{Result, error};

/// Lance's name for the type that a shorthand without children names.
fn from_shorthand(name: &str) -> String {
    let plain = |name: &str| match NAMES.iter().find(|(arrow, _)| *arrow == name) {
        _ if name == "boolean" => "bool".to_owned(),
        found => found.map_or(name, |(_, lance)| lance).to_owned(),
    };
    if let Some((bits, digits)) =
        name.strip_prefix("decimal").and_then(|rest| rest.strip_suffix(')')?.split_once('('))
    {
        let (precision, scale) = digits.split_once(',').unwrap_or((digits, "0"));
        let bits = if bits.is_empty() { "128" } else { bits };
        return ["decimal", bits, precision.trim_ascii(), scale.trim_ascii()].join(":");
    }
    if let Some(types) = name.strip_prefix("dictionary<").and_then(|rest| rest.strip_suffix('>')) {
        let (values, indices) = types.split_once(',').unwrap_or((types, "int32"));
        let part = |text: &str, label| plain(text.trim_ascii().trim_start_matches(label).trim_ascii());
        return dictionary(&part(values, "values:"), &part(indices, "indices:"));
    }
    match name.strip_suffix(']').and_then(|name| name.split_once('[')) {
        Some(("timestamp", details)) => {
            let (unit, zone) = details.split_once(',').unwrap_or((details, "-"));
            ["timestamp", unit.trim_ascii(), zone.trim_ascii().trim_start_matches("tz=")].join(":")
        }
        Some((kind @ ("time32" | "time64" | "duration" | "fixed_size_binary"), detail)) => {
            [kind, detail].join(":")
        }
        Some((item, dimension)) => ["fixed_size_list", &plain(item), dimension].join(":"),
        None => plain(name),
    }
}

/// Lance has no dictionaries of a type with a colon in its name, so such a column gets the plain type.
pub(super) fn dictionary(values: &str, indices: &str) -> String {
    if values.contains(':') { values.to_owned() } else { ["dict", values, indices, "false"].join(":") }
}

/// Splits at the commas that are in no bracket.
fn members(list: &str) -> impl Iterator<Item = &str> {
    let mut depth = 0_i64;
    list.split(move |mark| {
        depth += i64::from(matches!(mark, '<' | '[' | '(')) - i64::from(matches!(mark, '>' | ']' | ')'));
        mark == ',' && depth == 0
    })
}

fn text<'a>(node: &'a Node, key: &str) -> Option<&'a str> {
    node.get(key)?.as_str()
}

fn read_metadata(owner: &Node) -> Metadata {
    let entries = owner.get("metadata").map_or(&[][..], Node::entries);
    entries.iter().filter_map(|entry| Some((entry.key.to_string(), entry.node.as_str()?.into()))).collect()
}

/// Lance's name for a type as in `JsonArrowDataType`.
fn logical_type(node: &Node) -> Option<String> {
    let Some(name) = text(node, "type") else { return node.as_str().map(from_shorthand) };
    let length = || node.get("length")?.to_json().as_u64();
    let part = |position| logical_type(node.get("fields")?.items()?.nth(position)?.get("type")?);
    Some(match name {
        "time32" | "time64" | "duration" => [name, text(node, "unit").unwrap_or("?")].join(":"),
        "fixed_size_binary" => format!("{name}:{}", length()?),
        // The spec has only `length` for a decimal's precision and scale.
        "decimal128" | "decimal256" => {
            from_shorthand(&format!("{name}({}, {})", length()? / 1000, length()? % 1000))
        }
        "dictionary" => dictionary(&part(0)?, &part(1)?),
        "timestamp" => {
            [name, text(node, "unit").unwrap_or("us"), text(node, "timezone").unwrap_or("-")].join(":")
        }
        "fixed_size_list" => format!("{name}:{}:{}", part(0)?, length()?),
        _ => from_shorthand(name),
    })
}

#[derive(Clone, Copy)]
struct Position {
    parent: i32,
    depth: usize,
}

#[derive(Default)]
struct SchemaReader {
    schema: Schema,
    /// The number of the column being read.
    column: usize,
}

impl SchemaReader {
    fn require<T>(&self, part: Option<T>) -> Result<T> {
        part.ok_or_else(|| {
            error!(
                InvalidInput,
                "field {} of the schema needs a name and a type such as \"int64\", \"float32[768]\" or \"list<utf8>\"",
                self.column
            )
        })
    }

    /// Gives the position of the field's children.
    fn push(&mut self, at: Position, field: Field) -> Result<Position> {
        if at.depth > MAX_DEPTH {
            return Err(too_deep(self.schema.columns().last().map_or("", |column| &column.name)));
        }
        Ok(Position { parent: self.schema.push(at.parent, field)?, depth: at.depth + 1 })
    }

    fn field(&mut self, at: Position, node: &Node) -> Result<()> {
        let nullable = self.require(node.get("nullable").map_or(Some(true), Node::as_bool))?;
        let name = self.require(text(node, "name"))?;
        let position = self.schema.fields.len();
        self.typed(at, name, self.require(node.get("type"))?)?;
        let field = &mut self.schema.fields[position];
        (field.nullable, field.metadata) = (nullable, read_metadata(node));
        Ok(())
    }

    fn typed(&mut self, at: Position, name: &str, data_type: &Node) -> Result<()> {
        let Some(kind @ ("list" | "large_list" | "struct" | "map")) = text(data_type, "type") else {
            return match data_type.as_str() {
                Some(shorthand) => self.shorthand(at, name, shorthand),
                None => {
                    self.push(at, Field::new(name, &self.require(logical_type(data_type))?, true)).map(drop)
                }
            };
        };
        let inside = self.push(at, Field::new(name, kind, true))?;
        let mut children = data_type.get("fields").and_then(Node::items).into_iter().flatten();
        children.try_for_each(|child| self.field(inside, &child))
    }

    /// `int64`, `list<utf8>`, `map<utf8, int64>`, `struct<page: int64, tags: list<utf8>>`.
    fn shorthand(&mut self, at: Position, name: &str, shorthand: &str) -> Result<()> {
        let shorthand = shorthand.trim_ascii();
        let Some((kind @ ("list" | "large_list" | "struct" | "map"), inner)) =
            shorthand.strip_suffix('>').and_then(|rest| rest.split_once('<'))
        else {
            return self.push(at, Field::new(name, &from_shorthand(shorthand), true)).map(drop);
        };
        let inside = self.push(at, Field::new(name, kind, true))?;
        if kind == "map" {
            let entries = match members(inner).collect::<Vec<_>>()[..] {
                [key, value] => Some(["struct<key:", key, ",value:", value, ">"].concat()),
                [entries] => entries.strip_prefix("entries:").map(Into::into),
                _ => None,
            };
            return self.shorthand(inside, "entries", &self.require(entries)?);
        }
        if kind != "struct" {
            return self.shorthand(inside, "item", inner.trim_start_matches("item:"));
        }
        members(inner).filter(|_| !inner.is_empty()).try_for_each(|member| {
            let (name, shorthand) = self.require(member.split_once(':'))?;
            self.shorthand(inside, name.trim_ascii(), shorthand)
        })
    }
}

impl Schema {
    /// Types are not checked here: an unknown name becomes the field's logical type.
    pub(super) fn from_json(input: &[u8]) -> Result<Self> {
        let source = Source::new(input.to_vec())?;
        let parsed = source.parse()?;
        let [root] = &parsed.documents[..] else {
            return Err(error!(InvalidInput, "a schema is one JSON object, but there are several"));
        };
        let mut reader = SchemaReader::default();
        let top = Position { parent: NO_PARENT, depth: 0 };
        if let Some(items) = root.items().or_else(|| root.get("fields")?.items()) {
            reader.schema.metadata = read_metadata(root);
            for item in items {
                reader.column += 1;
                reader.field(top, &item)?;
            }
        } else {
            for entry in root.entries() {
                reader.column += 1;
                reader.typed(top, &entry.key, &entry.node)?;
            }
        }
        Ok(reader.schema.with_lance_rules())
    }
}
