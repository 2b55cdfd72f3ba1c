//! The rows of a `mergeInsert`: their keys, and the rows that they become in the table.

use super::NewFragment;
use crate::base::order::sorted;
use crate::lance::format::{Array, Batch, DataType, FileFormat, MAX_DECODED_MIB, Schema, Where};
use crate::{Result, error};
use serde::Deserialize;
use std::cmp::Ordering;
use uuid::Uuid;

/// As much as one `add` may decode.
const MAX_BYTES: u64 = 512 << 20;

/// What a `mergeInsert` does with the source's rows and the table's.
#[derive(Clone, Default, Deserialize)]
#[serde(rename_all = "camelCase", default, deny_unknown_fields)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Merge {
    /// The columns whose values make a row's key.
    pub on: Vec<String>,
    pub update_matched: bool,
    pub insert_unmatched: bool,
    /// Whether the table's rows go if the source lacks their key.
    pub delete_missing: bool,
    /// Narrows `delete_missing` to the rows that match.
    #[cfg_attr(test, ts(optional))]
    pub(crate) delete_missing_where: Option<Where>,
    /// A server's limit on what the source's rows take as columns.
    #[serde(skip)]
    pub decoded_mib: Option<u64>,
}

impl Merge {
    fn stores_rows(&self) -> bool {
        self.update_matched || self.insert_unmatched
    }

    /// The key columns, as the table spells them.
    fn key_names(&self, table: &Schema) -> Result<Vec<String>> {
        if self.on.is_empty() {
            return Err(error!(InvalidInput, "mergeInsert needs a column to match rows on"));
        }
        let mut names = Vec::new();
        for given in &self.on {
            let exact = table.trees().find(|tree| tree.field.name == *given);
            let mut alike = table.trees().filter(|tree| tree.field.name.eq_ignore_ascii_case(given));
            let Some(tree) = exact.or(alike.next().filter(|_| alike.next().is_none())) else {
                return Err(error!(InvalidInput, "the table has no column \"{given}\" to match rows on"));
            };
            let kind = Array::column(tree)?.kind;
            if matches!(kind.scalar(), None | Some(DataType::Json | DataType::Vector { .. })) {
                let kind = kind.name();
                return Err(error!(InvalidInput, "column \"{given}\" is {kind}, which cannot be a key"));
            }
            if names.contains(&tree.field.name) {
                return Err(error!(InvalidInput, "column \"{given}\" is named twice as a key"));
            }
            names.push(tree.field.name.clone());
        }
        Ok(names)
    }
}

/// The rows with only the `keys` and the columns that they name. Rows that are stored must also bring what an
/// embedding function would, since the old vector may not fit the new text.
fn decode_named(
    rows: &[u8],
    table: &Schema,
    format: FileFormat,
    keys: &[String],
    merge: &Merge,
) -> Result<Batch> {
    let mebibytes = merge.decoded_mib.unwrap_or(MAX_DECODED_MIB);
    let mut table = table.clone();
    if !merge.stores_rows() {
        table.metadata.clear();
    }
    let mut optional = table.clone();
    for field in &mut optional.fields {
        field.nullable |= field.is_column();
        // A primary key may not be nullable.
        field.metadata.retain(|(key, _)| !key.starts_with("lance-schema:unenforced-primary-key"));
    }
    let try_without = |name: Option<&String>| {
        let columns = optional.select(&|tree| Some(&tree.field.name) != name);
        Batch::decode_for_table(rows, &columns, FileFormat::default(), mebibytes)
    };
    let decode = |names: &[String]| {
        Batch::decode_for_table(
            rows,
            &table.select(&|tree| names.contains(&tree.field.name)),
            format,
            mebibytes,
        )
    };

    let mut names = keys.to_vec();
    for column in &try_without(None)?.columns().children {
        if column.values.nulls.contains(&false) {
            names.push(column.name.clone());
        }
    }
    if let Ok(batch) = decode(&names) {
        return Ok(batch);
    }
    // A column without values may be named with nulls, which clear it. Then the rows do not fit without it.
    for field in table.columns() {
        if !names.contains(&field.name) && try_without(Some(&field.name)).is_err() {
            names.push(field.name.clone());
        }
    }
    decode(&names)
}

/// The key columns of some rows.
struct Keys<'a>(Vec<&'a Array>);

impl<'a> Keys<'a> {
    fn of(rows: &'a Array, schema: &Schema) -> Self {
        Self(schema.columns().filter_map(|field| rows.child(&field.name)).collect())
    }

    /// The column in which the row's key is null. Such a key equals no other.
    fn null_in(&self, row: usize) -> Option<&str> {
        self.0.iter().find(|column| column.values.nulls[row]).map(|column| column.name.as_str())
    }

    fn compare(&self, row: usize, other: &Self, other_row: usize) -> Ordering {
        for (left, right) in self.0.iter().zip(&other.0) {
            let order = left.view().value(row).cmp(right.view().value(other_row));
            if order.is_ne() {
                return order;
            }
        }
        Ordering::Equal
    }
}

/// A row of a fragment, and the source's row with the same key.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Match {
    pub offset: u32,
    pub source_row: u32,
}

pub(crate) struct Source {
    pub batch: Batch,
    /// The key columns in the order given.
    pub key_names: Vec<String>,
    pub key_columns: Schema,
    /// The table's columns that the source lacks, whose values an updated row keeps.
    pub kept_columns: Schema,
    /// The rows in the order of their keys.
    by_key: Vec<usize>,
    table: Schema,
    format: FileFormat,
}

impl Source {
    /// Refuses what would double rows, or delete them by accident.
    pub(crate) fn new(rows: &[u8], merge: &Merge, table: &Schema, format: FileFormat) -> Result<Self> {
        if !merge.stores_rows() && !merge.delete_missing {
            return Err(error!(
                InvalidInput,
                "mergeInsert would change nothing; call whenMatchedUpdateAll, whenNotMatchedInsertAll or \
                 whenNotMatchedBySourceDelete"
            ));
        }
        let key_names = merge.key_names(table)?;
        let batch = decode_named(rows, table, format, &key_names, merge)?;
        if merge.delete_missing && Batch::is_arrow_ipc(rows) && Batch::check_replacement(rows).is_err() {
            return Err(error!(
                InvalidInput,
                "the Arrow stream has no end mark, so it may be cut short and deletes nothing; close its writer first"
            ));
        }
        if merge.delete_missing && merge.delete_missing_where.is_none() && batch.rows() == 0 {
            return Err(error!(
                InvalidInput,
                "there are no rows, so this mergeInsert would empty the table; to do that, delete with the filter \"true\""
            ));
        }
        let key_columns = table.select(&|tree| key_names.contains(&tree.field.name));
        let kept_columns = table.select(&|tree| batch.columns().child(&tree.field.name).is_none());
        let keys = Keys::of(batch.columns(), &key_columns);
        let count = batch.rows() as usize;
        if let Some((row, column)) = (0..count).find_map(|row| Some((row, keys.null_in(row)?))) {
            return Err(error!(
                InvalidInput,
                "column \"{column}\", row {}: the key is null or missing, so it can match no row",
                row + 1
            ));
        }
        let by_key = sorted(count, &|left, right| keys.compare(left, &keys, right));
        let twins = by_key.windows(2).find(|pair| keys.compare(pair[0], &keys, pair[1]).is_eq());
        if let (Some([first, second]), true) = (twins, merge.stores_rows()) {
            let (first, second) = (first + 1, second + 1);
            return Err(error!(
                InvalidInput,
                "rows {first} and {second} have the same key; give each key once"
            ));
        }
        Ok(Self { batch, key_names, key_columns, kept_columns, by_key, table: table.clone(), format })
    }

    /// Adds the matches among `rows`, which hold a fragment's key columns from the offset `first` on.
    pub(crate) fn find(&self, rows: &Array, first: u64, matches: &mut Vec<Match>) {
        let own = Keys::of(self.batch.columns(), &self.key_columns);
        let theirs = Keys::of(rows, &self.key_columns);
        for row in (0..rows.len()).filter(|&row| theirs.null_in(row).is_none()) {
            if let Ok(at) = self.by_key.binary_search_by(|&own_row| own.compare(own_row, &theirs, row)) {
                matches
                    .push(Match { offset: (first + row as u64) as u32, source_row: self.by_key[at] as u32 });
            }
        }
    }

    /// Refuses to write `count` rows with these kept values. A key may match any number of rows.
    pub(crate) fn check_size(&self, count: usize, kept: Option<&Array>) -> Result<()> {
        let repeats = (count as u64).saturating_sub(self.batch.rows());
        let row_bytes = self.batch.columns().size() as u64 / self.batch.rows().max(1);
        if repeats * row_bytes + kept.map_or(0, Array::size) as u64 > MAX_BYTES {
            return Err(error!(
                InvalidInput,
                "the rows to update take more than 512 MiB, which is lakepath's limit; merge them in parts"
            ));
        }
        Ok(())
    }

    /// The data file of the source's rows at `positions`. The first of them have the `kept` values, and the rest nulls.
    pub(crate) fn to_data_file(
        &self,
        positions: &[u32],
        kept: Option<Array>,
        name: Uuid,
    ) -> Result<Option<(NewFragment, Vec<u8>)>> {
        let is_in_order = positions.iter().copied().eq(0..self.batch.rows() as u32);
        if is_in_order && self.kept_columns.fields.is_empty() {
            return Ok(self.batch.to_data_file(self.format, name));
        }
        let empty = Batch::empty_for_table(&self.table, self.format)?.0;
        let mut kept = kept.map_or(Vec::new(), |kept| kept.children);
        let mut rows = empty.columns().empty();
        for column in &mut rows.children {
            if let Some(given) = self.batch.columns().child(&column.name) {
                *column = given.take(positions);
            } else if let Some(at) = kept.iter().position(|kept| kept.name == column.name) {
                *column = kept.swap_remove(at);
            }
            if let (Some(row), false) = (positions.get(column.len()), column.nullable) {
                return Err(error!(
                    Schema,
                    "column \"{}\", row {}: the row is new and lacks this column, which is not nullable",
                    column.name,
                    row + 1
                ));
            }
            column.append_absent(positions.len() - column.len(), true);
        }
        if let Some(column) = kept.first() {
            let name = &column.name;
            return Err(error!(Unsupported, "lakepath cannot write column \"{name}\"; update with LanceDB"));
        }
        rows.values.end_rows(positions.len(), 0);
        let batch = Batch::from_rows(empty.schema().clone(), rows);
        batch.check_format(self.format)?;
        Ok(batch.to_data_file(self.format, name))
    }
}
