//! Arrow fields, and what each becomes in a Lance table.

use crate::Result;
use crate::lance::format::array::{field_path, too_deep, unwritable};
use crate::lance::format::arrow::flatbuffer::Table;
use crate::lance::format::arrow::kind::*;
use crate::lance::format::column::Budget;
use crate::lance::format::schema::{MAX_COLUMNS, MAX_DEPTH, too_many_columns};
use crate::lance::format::schema_input::dictionary;
use crate::lance::format::{DataType, Field, Metadata, Schema, TimeUnit};
use serde::Deserialize;

/// A field as IPC has it, or as the package describes one of apache-arrow's. The schema is a struct.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(crate) struct ArrowField {
    pub name: String,
    nullable: bool,
    kind: u64,
    /// An integer's bits, a float's precision, a time's unit, or a fixed-size list's or binary's length.
    pub size: u64,
    /// A decimal's bits, precision and scale.
    decimal: [i32; 3],
    signed: bool,
    zone: String,
    pub metadata: Metadata,
    pub children: Vec<ArrowField>,
    /// With one, the rest describes the dictionary's values.
    pub dictionary: Option<Dictionary>,
}

#[derive(Deserialize)]
pub(crate) struct Dictionary {
    pub id: u64,
    bits: u64,
    signed: bool,
}

/// How values lie in a batch.
#[derive(Clone)]
pub(crate) enum Layout {
    Null,
    Plain(DataType),
    /// Strings or bytes behind 16-byte views.
    Views(DataType),
    FixedLists {
        length: u64,
    },
    Lists {
        offset_width: u64,
    },
    Structs,
}

fn integer(bits: u64, signed: bool) -> Option<DataType> {
    matches!(bits, 8 | 16 | 32 | 64).then_some(DataType::Int { width: bits as usize / 8, signed })
}

impl Dictionary {
    pub(crate) fn index_type(&self) -> Option<DataType> {
        integer(self.bits, self.signed)
    }
}

/// Many entries may point at one long string or one child, so copies are paid for.
struct Reader<'a> {
    budget: &'a mut Budget,
    fields: usize,
}

impl Reader<'_> {
    fn bytes(&mut self, owner: Table, slot: u64) -> Result<Vec<u8>> {
        let bytes = owner.vector(slot, 1)?;
        self.budget.spend(1, (size_of::<String>() + bytes.len()) as u64).map(|_| bytes.to_vec())
    }

    fn text(&mut self, owner: Table, slot: u64) -> Result<String> {
        self.bytes(owner, slot).and_then(|_| owner.text(slot)).map(str::to_owned)
    }

    fn metadata(&mut self, owner: Table, slot: u64) -> Result<Metadata> {
        owner.tables(slot)?.into_iter().map(|pair| Ok((self.text(pair, 0)?, self.bytes(pair, 1)?))).collect()
    }

    fn fields(&mut self, owner: Table, slot: u64, depth: usize) -> Result<Vec<ArrowField>> {
        let fields = owner.tables(slot)?;
        self.fields += fields.len();
        // A vector's item is a field here, and none in Lance.
        if self.fields > 2 * MAX_COLUMNS {
            return Err(too_many_columns());
        }
        fields.into_iter().map(|field| self.field(field, depth)).collect()
    }

    fn field(&mut self, field: Table, depth: usize) -> Result<ArrowField> {
        let name = self.text(field, 0)?;
        let kind = field.uint(2, 1)?;
        let details = field.table(3)?;
        if depth > MAX_DEPTH + 1 {
            return Err(too_deep(&name));
        }
        let encoding = field.table(4)?;
        let index = field.table(4)?.table(1)?;
        let id = encoding.uint(0, 8)?;
        let bits = index.uint_or(0, 4, 32)?;
        let signed = !encoding.has(1) || index.uint(1, 1)? != 0;
        Ok(ArrowField {
            name,
            nullable: field.uint(1, 1)? != 0,
            kind,
            size: match kind {
                INT | FIXED_SIZE_LIST | FIXED_SIZE_BINARY => details.uint(0, 4)?,
                FLOAT | TIMESTAMP => details.uint(0, 2)?,
                DATE | TIME | DURATION => details.uint_or(0, 2, TimeUnit::Millisecond as u64)?,
                _ => 0,
            },
            decimal: match kind {
                DECIMAL => [
                    details.uint_or(2, 4, 128)? as i32,
                    details.uint(0, 4)? as i32,
                    details.uint(1, 4)? as i32,
                ],
                _ => [0; 3],
            },
            signed: kind == INT && details.uint(1, 1)? != 0,
            zone: if kind == TIMESTAMP { self.text(details, 1)? } else { String::new() },
            metadata: self.metadata(field, 6)?,
            children: self.fields(field, 5, depth + 1)?,
            dictionary: field.has(4).then_some(Dictionary { id, bits, signed }),
        })
    }
}

impl ArrowField {
    pub(crate) fn of_schema(schema: Table, budget: &mut Budget) -> Result<Self> {
        let mut reader = Reader { budget, fields: 0 };
        let metadata = reader.metadata(schema, 2)?;
        let children = reader.fields(schema, 1, 0)?;
        Ok(Self { kind: STRUCT, metadata, children, ..Self::default() })
    }

    /// Whether both have the same names and types, with or without dictionaries.
    pub(crate) fn is_like(&self, other: &Self) -> bool {
        let outline =
            |field: &Self| (field.kind, field.size, field.decimal, field.signed, field.children.len());
        outline(self) == outline(other)
            && self.name == other.name
            && self.zone == other.zone
            && self.children.iter().zip(&other.children).all(|(own, other)| own.is_like(other))
    }

    pub(crate) fn scalar_type(&self) -> Option<DataType> {
        let kind = self.kind;
        let size = self.size as usize;
        match kind {
            BOOL => Some(DataType::Bool),
            INT => integer(self.size, self.signed),
            FLOAT => [2, 4, 8].get(size).map(|&width| DataType::Float { width }),
            UTF8 | LARGE_UTF8 | UTF8_VIEW => Some(DataType::Text { large: kind == LARGE_UTF8 }),
            BINARY | LARGE_BINARY | BINARY_VIEW => Some(DataType::Binary { large: kind == LARGE_BINARY }),
            DATE => Some(if size == 0 { DataType::Date32 } else { DataType::Date64 }),
            TIME => TimeUnit::ALL.get(size).map(|&unit| DataType::Time { unit }),
            DURATION => TimeUnit::ALL.get(size).map(|&unit| DataType::Duration { unit }),
            FIXED_SIZE_BINARY => DataType::fixed_binary(size),
            DECIMAL => {
                DataType::decimal(self.decimal[0].into(), self.decimal[1].into(), self.decimal[2].into())
            }
            TIMESTAMP => {
                let zone = Some(self.zone.clone()).filter(|zone| !zone.is_empty());
                TimeUnit::ALL.get(size).map(|&unit| DataType::Timestamp { unit, zone })
            }
            _ => None,
        }
    }

    /// `path` is how a refusal names the field.
    pub(crate) fn layout(&self, path: &str) -> Result<Layout> {
        let layout = match (self.kind, self.children.len()) {
            (NULL, 0) => Some(Layout::Null),
            (UTF8_VIEW | BINARY_VIEW, 0) => self.scalar_type().map(Layout::Views),
            (_, 0) if self.kind != STRUCT => self.scalar_type().map(Layout::Plain),
            _ if self.dictionary.is_some() => None,
            (FIXED_SIZE_LIST, 1) => Some(Layout::FixedLists { length: self.size }),
            (LIST | MAP, 1) => Some(Layout::Lists { offset_width: 4 }),
            (LARGE_LIST, 1) => Some(Layout::Lists { offset_width: 8 }),
            (STRUCT, _) => Some(Layout::Structs),
            _ => None,
        };
        layout.ok_or_else(|| unwritable(path, kind_name(self.kind)))
    }

    pub(crate) fn path_of(&self, own: &str, child: &Self) -> String {
        if self.kind == STRUCT { field_path(own, &child.name) } else { format!("{own}[]") }
    }

    pub(crate) fn to_field(&self, logical_type: &str) -> Field {
        let mut field = Field::new(&self.name, logical_type, self.nullable);
        field.metadata = self.metadata.clone();
        field
    }

    pub(crate) fn add_to(
        &self,
        schema: &mut Schema,
        parent: i32,
        path: &str,
        keeps_dictionaries: bool,
    ) -> Result<()> {
        let (logical_type, children) = match self.layout(path)? {
            Layout::Null => ("null".into(), &[][..]),
            Layout::Plain(data_type) | Layout::Views(data_type) => (data_type.logical_type(), &[][..]),
            Layout::FixedLists { length } => {
                let item = &self.children[0];
                let item = item.scalar_type().map_or(kind_name(item.kind).into(), |item| item.logical_type());
                (format!("fixed_size_list:{item}:{length}"), &[][..])
            }
            Layout::Lists { offset_width: 8 } => ("large_list".into(), &self.children[..]),
            _ => (kind_name(self.kind).into(), &self.children[..]),
        };
        let logical_type = match self.dictionary.as_ref().and_then(Dictionary::index_type) {
            Some(indices) if keeps_dictionaries && self.kind != NULL => {
                dictionary(&logical_type, &indices.logical_type())
            }
            _ => logical_type,
        };
        let id = schema.push(parent, self.to_field(&logical_type))?;
        children
            .iter()
            .try_for_each(|child| child.add_to(schema, id, &self.path_of(path, child), keeps_dictionaries))
    }
}

fn kind_name(kind: u64) -> &'static str {
    match kind {
        DECIMAL => "decimal of neither 128 nor 256 bits",
        TIME => "time",
        11 => "interval",
        LIST | LARGE_LIST => "list",
        STRUCT => "struct",
        14 => "union",
        FIXED_SIZE_BINARY => "fixed_size_binary",
        FIXED_SIZE_LIST => "fixed_size_list",
        MAP => "map",
        DURATION => "duration",
        22 => "run_end_encoded",
        25 | 26 => "list_view",
        _ => "unknown",
    }
}
