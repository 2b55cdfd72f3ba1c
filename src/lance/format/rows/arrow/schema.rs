//! Arrow fields, and what each becomes in a Lance table.

use crate::Result;
use crate::lance::format::arrow::flatbuffer::Table;
use crate::lance::format::arrow::kind::*;
use crate::lance::format::column::Budget;
use crate::lance::format::rows::{LIST_TYPE, MAX_COLUMNS, NULL_TYPE, too_many_columns, unwritable};
use crate::lance::format::{DataType, Field, Metadata, Schema, TimeUnit};

/// How a column's values lie in a batch.
pub enum Layout {
    Null,
    Plain(DataType),
    /// Strings or bytes behind 16-byte views.
    Views(DataType),
    FixedLists {
        item: DataType,
        length: u64,
    },
    Lists {
        item: DataType,
        offset_width: u64,
    },
}

pub struct Dictionary {
    pub id: u64,
    pub index: DataType,
}

pub struct ArrowColumn {
    /// With a dictionary, the layout of its values.
    pub layout: Layout,
    pub dictionary: Option<Dictionary>,
}

impl Layout {
    pub fn scalar_type(&self) -> Option<&DataType> {
        match self {
            Self::Plain(data_type) | Self::Views(data_type) => Some(data_type),
            _ => None,
        }
    }

    fn logical_type(&self) -> String {
        match self {
            Self::Null => NULL_TYPE.to_owned(),
            Self::Plain(data_type) | Self::Views(data_type) => data_type.logical_type(),
            Self::FixedLists { item, length } => format!("fixed_size_list:{}:{length}", item.logical_type()),
            Self::Lists { .. } => LIST_TYPE.to_owned(),
        }
    }
}

fn integer(details: Table) -> Result<Option<DataType>> {
    let (bits, signed) = (details.uint(0, 4)?, details.uint(1, 1)? != 0);
    Ok(matches!(bits, 8 | 16 | 32 | 64).then_some(DataType::Int { width: bits as usize / 8, signed }))
}

fn scalar(field: Table) -> Result<Option<DataType>> {
    let (kind, details) = (field.uint(2, 1)?, field.table(3)?);
    Ok(match kind {
        BOOL => Some(DataType::Bool),
        INT => integer(details)?,
        FLOAT => [2, 4, 8].get(details.uint(0, 2)? as usize).map(|&width| DataType::Float { width }),
        UTF8 | LARGE_UTF8 | UTF8_VIEW => Some(DataType::Text { large: kind == LARGE_UTF8 }),
        BINARY | LARGE_BINARY | BINARY_VIEW => Some(DataType::Binary { large: kind == LARGE_BINARY }),
        DATE => Some(if details.uint_or(0, 2, 1)? == 0 { DataType::Date32 } else { DataType::Date64 }),
        TIMESTAMP => {
            let zone = Some(details.text(1)?.to_owned()).filter(|zone| !zone.is_empty());
            TimeUnit::ALL.get(details.uint(0, 2)? as usize).map(|&unit| DataType::Timestamp { unit, zone })
        }
        _ => None,
    })
}

fn layout(field: Table) -> Result<Option<Layout>> {
    let item = match field.tables(5)?[..] {
        [item] if !item.has(4) => {
            scalar(item)?.filter(|item| matches!(item, DataType::Float { .. } | DataType::Int { .. }))
        }
        _ => None,
    };
    Ok(match (field.uint(2, 1)?, item) {
        (NULL, _) => Some(Layout::Null),
        (UTF8_VIEW | BINARY_VIEW, _) => scalar(field)?.map(Layout::Views),
        (FIXED_SIZE_LIST, Some(item)) => {
            Some(Layout::FixedLists { item, length: field.table(3)?.uint(0, 4)? })
        }
        (LIST, Some(item)) => Some(Layout::Lists { item, offset_width: 4 }),
        (LARGE_LIST, Some(item)) => Some(Layout::Lists { item, offset_width: 8 }),
        _ => scalar(field)?.map(Layout::Plain),
    })
}

fn column(field: Table) -> Result<Option<ArrowColumn>> {
    let Some(layout) = layout(field)? else { return Ok(None) };
    if !field.has(4) {
        return Ok(Some(ArrowColumn { layout, dictionary: None }));
    }
    let encoding = field.table(4)?;
    let index = if encoding.has(1) {
        integer(encoding.table(1)?)?
    } else {
        Some(DataType::Int { width: 4, signed: true })
    };
    let (id, index) = (encoding.uint(0, 8)?, index.filter(|_| layout.scalar_type().is_some()));
    Ok(index.map(|index| ArrowColumn { layout, dictionary: Some(Dictionary { id, index }) }))
}

fn kind_name(kind: u64) -> &'static str {
    match kind {
        7 => "decimal",
        9 => "time",
        11 => "interval",
        LIST | LARGE_LIST | 25 | 26 => "list",
        13 => "struct",
        14 => "union",
        15 => "fixed_size_binary",
        FIXED_SIZE_LIST => "fixed_size_list",
        17 => "map",
        18 => "duration",
        22 => "run_end_encoded",
        _ => "unknown",
    }
}

/// Many entries may point at one long string, so copies are paid for.
fn metadata(owner: Table, slot: u64, budget: &mut Budget) -> Result<Metadata> {
    let mut metadata = Metadata::new();
    for pair in owner.tables(slot)? {
        let (key, value) = (pair.text(0)?, pair.vector(1, 1)?);
        budget.spend(1, (size_of::<(String, Vec<u8>)>() + key.len() + value.len()) as u64)?;
        metadata.push((key.to_owned(), value.to_vec()));
    }
    Ok(metadata)
}

pub fn decode(arrow: Table) -> Result<(Schema, Vec<ArrowColumn>)> {
    const SCHEMA_LIMIT: u64 = 64;
    let mut budget = Budget::new(SCHEMA_LIMIT);
    let mut schema = Schema { fields: Vec::new(), metadata: metadata(arrow, 2, &mut budget)? };
    let (fields, mut columns) = (arrow.tables(1)?, Vec::new());
    if fields.len() > MAX_COLUMNS {
        return Err(too_many_columns());
    }
    for field in fields {
        let name = field.text(0)?;
        let Some(column) = column(field)? else { return Err(unwritable(name, kind_name(field.uint(2, 1)?))) };
        let mut lance = Field::new(name, &column.layout.logical_type(), field.uint(1, 1)? != 0);
        budget.spend(1, (name.len() + lance.logical_type.len()) as u64)?;
        lance.metadata = metadata(field, 6, &mut budget)?;
        schema = schema.with(lance);
        columns.push(column);
    }
    Ok((schema, columns))
}
