//! How much memory a column will take once decoded, as far as its metadata tells.

use super::constant::value_buffer;
use super::page::Page;
use super::{FileFormat, FileReader};
use crate::Result;
use crate::lance::format::DataFile;
use crate::lance::format::array::Kind;
use crate::lance::format::column::ROW_OVERHEAD;
use crate::lance::format::data_type::Shape;
use crate::lance::format::proto::layout::{CONSTANT, FULL_ZIP, MINI_BLOCK, constant, full_zip, mini_block};
use crate::lance::format::proto::{array, codec};
use crate::lance::format::protobuf::Message;
use crate::lance::format::schema::Tree;

/// What text usually gains from FSST, LZ4 or ZSTD.
const RATIO: u64 = 3;

fn unpacked(size: u64, encoding: Message) -> u64 {
    size.saturating_mul(if encoding.has(codec::VARIABLE) { 1 } else { RATIO })
}

/// A page's number of values, and their bytes if they vary in size.
fn page_size(format: FileFormat, page: &Page) -> Result<(u64, u64)> {
    let (case, layout) = page.encoding()?.case()?;
    let stored = page.stored_size();
    let repeated =
        |values: u64, size: u64, distinct: u64| (values, values.saturating_mul(size / distinct.max(1)));
    Ok(match (format, case) {
        (FileFormat::V2_0, array::DICTIONARY) => {
            repeated(page.rows, stored.saturating_sub(page.rows), layout.int(array::dictionary::ITEM_COUNT))
        }
        (FileFormat::V2_0, _) => (page.rows, stored),
        (_, MINI_BLOCK) if layout.has(mini_block::DICTIONARY) => {
            let size = unpacked(page.buffer(2)?.size, layout.message(mini_block::DICTIONARY)?);
            repeated(layout.int(mini_block::VALUE_COUNT), size, layout.int(mini_block::DICTIONARY_SIZE))
        }
        (_, MINI_BLOCK) => {
            (layout.int(mini_block::VALUE_COUNT), unpacked(stored, layout.message(mini_block::VALUES)?))
        }
        (_, FULL_ZIP) => {
            (layout.int(full_zip::VALUE_COUNT), unpacked(stored, layout.message(full_zip::VALUES)?))
        }
        (_, CONSTANT) => {
            let plain_levels = page.buffers.iter().rev().take(2).map(|buffer| buffer.size / 2).max();
            let levels = plain_levels.filter(|_| page.buffers.len() > 1).unwrap_or(0);
            let values = page.rows.max(levels).max(layout.int(constant::REPETITION_COUNT));
            repeated(values, value_buffer(page).map_or(0, |value| value.size), 1)
        }
        _ => (page.rows, stored),
    })
}

/// The average over the file. Whatever is wrong with a page is for a read to report.
pub(super) fn row_bytes(reader: &FileReader, entry: &DataFile, column: Tree) -> u64 {
    let mut rows = None;
    let mut total = 0_u64;
    for field in [column.field].into_iter().chain(column.descendants) {
        let Some(Ok(pages)) = entry.column_of(field.id).map(|column| reader.pages(column)) else { continue };
        // In format 2.0, the rows of a list's child are its items.
        rows = rows.or(pages.last().map(|page| page.first_row + page.rows));
        let shape = Kind::parse(&field.logical_type).and_then(|kind| kind.shape());
        for page in pages {
            let (values, bytes) = page_size(reader.format, page).unwrap_or_default();
            let fixed = values.saturating_mul(ROW_OVERHEAD + shape.map_or(0, Shape::stride) as u64);
            let varying = if matches!(shape, Some(Shape::Variable { .. })) { bytes } else { 0 };
            total = total.saturating_add(fixed).saturating_add(varying);
        }
    }
    total.div_ceil(rows.unwrap_or(1)).max(ROW_OVERHEAD)
}
