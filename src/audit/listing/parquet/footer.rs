//! A file's footer: its columns, and where each row group keeps them.

use super::Read;
use super::field::Field;
use super::thrift::Struct;
use std::ops::Range;

/// As for CSV, any further columns are passed over.
const MAX_COLUMNS: usize = 16_384;
pub(super) const DAMAGED: &str = "its footer is damaged";

/// Of `FileMetaData`.
const SCHEMA: usize = 2;
const FILE_ROWS: usize = 3;
const ROW_GROUPS: usize = 4;
const ENCRYPTION: usize = 8;
/// Of `SchemaElement`.
const NAME: usize = 4;
const CHILDREN: usize = 5;
/// Of `RowGroup`.
const COLUMNS: usize = 1;
const GROUP_ROWS: usize = 3;
/// Of `ColumnChunk`.
const METADATA: usize = 3;
/// Of `ColumnMetaData`.
const CODEC: usize = 4;
const PACKED_SIZE: usize = 7;
const DATA_START: usize = 9;
const DICTIONARY_START: usize = 11;

/// One column of one row group.
#[derive(Default)]
pub(super) struct Chunk {
    pub place: Range<u64>,
    pub codec: u64,
    pub rows: u64,
}

pub(super) struct Footer<'a> {
    file: Struct<'a>,
    /// Of the columns that have one value a row.
    pub names: Vec<String>,
    /// The same columns, each with its position in a row group.
    pub fields: Vec<(Field, usize)>,
}

impl<'a> Footer<'a> {
    pub(super) fn read(bytes: &'a [u8]) -> Read<Self> {
        let file = Struct::read(bytes, &mut 0).ok_or(DAMAGED)?;
        if file.child(ENCRYPTION).is_some() {
            return Err("it is encrypted");
        }
        let mut footer = Self { file, names: Vec::new(), fields: Vec::new() };
        let mut position = 0;
        // The schema is a tree, written depth first.
        let mut nested_ahead = 0_u64;
        for element in footer.file.children(SCHEMA).skip(1) {
            let children = element.number(CHILDREN).unwrap_or(0);
            if nested_ahead == 0
                && children == 0
                && footer.fields.len() < MAX_COLUMNS
                && let Some(field) = Field::read(&element)
            {
                footer.names.push(String::from_utf8_lossy(element.binary(NAME).ok_or(DAMAGED)?).into());
                footer.fields.push((field, position));
            }
            nested_ahead = nested_ahead.saturating_sub(1).saturating_add(children);
            position += usize::from(children == 0);
        }
        Ok(footer)
    }

    /// The chunks of the column at `position` that have rows, the last first.
    pub(super) fn chunks(&self, position: usize, file_size: u64) -> Read<Vec<Chunk>> {
        let mut chunks = Vec::new();
        let mut all_rows = 0_u64;
        for group in self.file.children(ROW_GROUPS) {
            let rows = group.number(GROUP_ROWS).ok_or(DAMAGED)?;
            if rows == 0 {
                continue;
            }
            let chunk = chunk_of(&group, position, rows).ok_or("a row group lacks a column")?;
            if chunk.place.end > file_size {
                return Err("a column lies outside the file");
            }
            all_rows = all_rows.saturating_add(rows);
            chunks.push(chunk);
        }
        if self.file.number(FILE_ROWS) != Some(all_rows) {
            return Err("its row groups do not add up to its rows");
        }
        chunks.reverse();
        Ok(chunks)
    }
}

fn chunk_of(group: &Struct, position: usize, rows: u64) -> Option<Chunk> {
    let column = group.children(COLUMNS).nth(position)?.child(METADATA)?;
    let start = column.number(DICTIONARY_START).filter(|&start| start > 0).or(column.number(DATA_START))?;
    Some(Chunk { place: start..start + column.number(PACKED_SIZE)?, codec: column.number(CODEC)?, rows })
}
