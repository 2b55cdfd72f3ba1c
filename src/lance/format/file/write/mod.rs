//! Writing a data file: uncompressed pages, most often one for each column.

mod arrays;
mod layouts;
mod levels;
mod runs;
mod storable;

pub(crate) use storable::check_storable;

use super::{FileFormat, MAGIC};
use crate::lance::format::array::{Array, Kind};
use crate::lance::format::bytes::pad;
use crate::lance::format::column::View;
use crate::lance::format::proto::{
    any, column, column_encoding, direct_encoding, encoding, file_descriptor, page, schema,
};
use crate::lance::format::protobuf::{Builder, message};
use crate::lance::format::{NewFragment, Schema};
use levels::Levels;
use std::ops::Range;
use uuid::Uuid;

const BUFFER_ALIGNMENT: usize = 64;

pub(crate) struct FileWriter {
    format: FileFormat,
    rows: usize,
    bytes: Vec<u8>,
    /// Where the buffers of the page being written start, and their sizes.
    positions: Vec<u64>,
    sizes: Vec<u64>,
    /// The pages of the column being written.
    pages: Builder,
    columns: Vec<Builder>,
}

/// An `Encoding` that holds `content` directly, as a protobuf `Any`.
fn direct(type_name: &str, content: Builder) -> Builder {
    let any = message().text(any::TYPE, type_name).child(any::VALUE, content);
    message().child(encoding::DIRECT, message().child(direct_encoding::CONTENT, any))
}

impl FileWriter {
    /// `data_size` is a guess at the size of the pages.
    pub(crate) fn new(format: FileFormat, rows: usize, data_size: usize) -> Self {
        let bytes = Vec::with_capacity(data_size + 4096);
        Self {
            format,
            rows,
            bytes,
            positions: Vec::new(),
            sizes: Vec::new(),
            pages: message(),
            columns: Vec::new(),
        }
    }

    pub(crate) fn column(&mut self, array: &Array) {
        match self.format {
            FileFormat::V2_0 => self.each_level(array, false),
            _ => self.each_leaf(&mut vec![array]),
        }
    }

    /// Format 2.0 has a column for every field.
    fn each_level(&mut self, array: &Array, is_in_list: bool) {
        if array.stride > 0
            && !is_in_list
            && matches!(array.kind, Kind::Scalar(_) | Kind::Vector { .. })
            && let Some(shape) = array.kind.shape()
        {
            for (rows, is_null) in runs::pages(&array.values.nulls, array.stride) {
                let encoding = if is_null {
                    arrays::nulls()
                } else {
                    arrays::fixed(self, shape, array.view(), rows.clone())
                };
                self.end_page(encoding, rows);
            }
            return self.end_column();
        }
        let encoding = match (array.kind.shape(), &array.kind) {
            (Some(shape), Kind::Dictionary { key, .. }) => {
                arrays::dictionary_page(self, key, shape, array.view())
            }
            (Some(shape), _) => arrays::page(self, shape, array.view()),
            (None, Kind::Struct) => arrays::structs(),
            (None, Kind::Null) => arrays::nulls(),
            (None, _) => arrays::lists(self, array.view()),
        };
        self.end_page(encoding, 0..array.len());
        self.end_column();
        array.children.iter().for_each(|child| self.each_level(child, is_in_list || array.kind.has_items()));
    }

    /// Later formats have one for every field without children. `path` leads from a column down to a field.
    fn each_leaf(&mut self, path: &mut Vec<&Array>) {
        let Some(&array) = path.last() else { return };
        if let Kind::Dictionary { key, value } = &array.kind {
            layouts::dictionary_pages(self, key, value.shape(), array.view(), &Levels::of(path));
            self.end_column();
        } else if let Some(shape) = array.kind.shape() {
            layouts::pages(self, shape, array.view(), &Levels::of(path));
            self.end_column();
        } else if array.kind == Kind::Null {
            layouts::nulls(self, &Levels::of(path));
            self.end_column();
        } else if array.is_struct_without_fields() {
            self.end_page(layouts::no_values(), 0..array.len());
            self.end_column();
        }
        for child in &array.children {
            path.push(child);
            self.each_leaf(path);
            path.pop();
        }
    }

    /// A string column that may use a dictionary. Format 2.0 only.
    pub(crate) fn compact_strings(&mut self, values: View) {
        let encoding = arrays::compact_strings(self, values);
        self.end_page(encoding, 0..self.rows);
        self.end_column();
    }

    /// The two columns of a list field whose every row is null. Format 2.0 only.
    pub(crate) fn null_lists(&mut self) {
        let encoding = arrays::null_lists(self);
        self.end_page(encoding, 0..self.rows);
        self.end_column();
        self.end_column();
    }

    /// Adds a buffer to the current page, and returns its index there.
    fn buffer(&mut self, fill: &mut dyn FnMut(&mut Vec<u8>)) -> u64 {
        let start = self.bytes.len();
        fill(&mut self.bytes);
        self.positions.push(start as u64);
        self.sizes.push((self.bytes.len() - start) as u64);
        pad(&mut self.bytes, BUFFER_ALIGNMENT);
        self.sizes.len() as u64 - 1
    }

    fn copy_buffer(&mut self, bytes: &[u8]) -> u64 {
        self.buffer(&mut |out| out.extend_from_slice(bytes))
    }

    fn end_page(&mut self, encoding: Builder, rows: Range<usize>) {
        let type_name = match self.format {
            FileFormat::V2_0 => "/lance.encodings.ArrayEncoding",
            _ => "/lance.encodings21.PageLayout",
        };
        let page = message()
            .ints(page::BUFFER_POSITIONS, &self.positions)
            .ints(page::BUFFER_SIZES, &self.sizes)
            .int(page::ROWS, rows.len() as u64)
            .child(page::ENCODING, direct(type_name, encoding))
            .int(page::FIRST_ROW, rows.start as u64);
        self.pages = std::mem::take(&mut self.pages).child(column::PAGES, page);
        self.positions.clear();
        self.sizes.clear();
    }

    fn end_column(&mut self) {
        let plain_values = direct(
            "/lance.encodings.ColumnEncoding",
            message().child(column_encoding::PLAIN_VALUES, message()),
        );
        let mut column = message().child(column::ENCODING, plain_values);
        column.0.append(&mut self.pages.0);
        self.columns.push(column);
    }

    pub(crate) fn finish(self, schema: &Schema, name: Uuid) -> (NewFragment, Vec<u8>) {
        let Self { format, rows, mut bytes, columns, .. } = self;
        let mut place = |content: &[u8], table: &mut Vec<u8>| {
            let position = bytes.len() as u64;
            table.extend_from_slice(&position.to_le_bytes());
            table.extend_from_slice(&(content.len() as u64).to_le_bytes());
            bytes.extend_from_slice(content);
            bytes.len() as u64
        };
        let mut column_table = Vec::new();
        let mut buffer_table = Vec::new();
        let descriptor = message()
            .child(file_descriptor::SCHEMA, schema.encode_into(message(), schema::FIELDS, schema::METADATA))
            .int(file_descriptor::ROWS, rows as u64);
        let metadata_start = place(&descriptor.0, &mut buffer_table);
        let tables_start =
            columns.iter().fold(metadata_start, |_, column| place(&column.0, &mut column_table));
        let footer: [&[u8]; 9] = [
            &column_table,
            &buffer_table,
            &metadata_start.to_le_bytes(),
            &tables_start.to_le_bytes(),
            &(tables_start + column_table.len() as u64).to_le_bytes(),
            &1u32.to_le_bytes(),
            &(columns.len() as u32).to_le_bytes(),
            &format.footer_version(),
            MAGIC,
        ];
        footer.into_iter().for_each(|part| bytes.extend_from_slice(part));
        (
            NewFragment { rows: rows as u64, name, size: bytes.len() as u64, format, schema: schema.clone() },
            bytes,
        )
    }
}
