//! Reading and writing whole tables of string columns.

use super::bytes::{corrupt, ensure, unsupported};
use super::column::{Budget, ROW_OVERHEAD};
use super::file::{Fetched, FileReader, FileWriter};
use super::schema::Tree;
use super::{Field, FileFormat, Fragment, Manifest, NewFragment, Schema, Strings};
use crate::base::io::{Io, Store, Task, join_all};
use crate::base::order::sort_by;
use crate::{Result, error};
use uuid::Uuid;

/// The most that a table may take in memory, in MiB.
const DECODED_LIMIT: u64 = 256;
/// The most that its data files may take, in MiB.
const STORED_LIMIT: u64 = 1024;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct StringTable {
    /// The columns asked for, in that order, without the deleted rows.
    pub columns: Vec<Strings>,
    /// The other columns that may hold a value. Rewriting the table from `columns` would lose them.
    pub unread: Vec<String>,
}

/// Fetches every file of a version in one batch, and decodes the named columns.
pub async fn read_strings(
    io: &Io,
    table: &Store,
    manifest: &Manifest,
    names: &[&str],
) -> Result<StringTable> {
    let keys: Vec<String> = manifest.fragments.iter().flat_map(Fragment::keys).collect();
    check_files(table, manifest, &keys)?;
    let gets: Vec<Task<Result<Option<Vec<u8>>>>> =
        keys.iter().map(|key| Box::pin(table.get(io, key, None)) as Task<_>).collect();
    let mut files = Vec::new();
    for (key, bytes) in keys.iter().zip(join_all(gets).await) {
        let missing = || {
            error!(
                Corrupt,
                "{}: version {} needs this file, but it is missing",
                table.full_key(key),
                manifest.version
            )
        };
        files.push(bytes?.ok_or_else(missing)?);
    }
    decode_strings(manifest, files, names, &table.full_key(""))
}

/// Refuses, before anything is fetched, files that lie elsewhere or would not fit in memory.
fn check_files(table: &Store, manifest: &Manifest, keys: &[String]) -> Result<()> {
    if manifest.fragments.iter().any(Fragment::has_foreign_files) {
        return Err(unsupported("reading rows that are stored outside their table's folder")
            .within(&table.full_key("")));
    }
    if let Some(key) = keys.iter().find(|key| key.split(['/', '\\']).any(|segment| segment == "..")) {
        return Err(corrupt("its manifest names a file outside the table").within(&table.full_key(key)));
    }
    let mut in_order = keys.to_vec();
    sort_by(&mut in_order, Ord::cmp);
    if let Some(pair) = in_order.windows(2).find(|pair| pair[0] == pair[1]) {
        return Err(corrupt("its manifest names it twice").within(&table.full_key(&pair[0])));
    }
    let files = manifest.fragments.iter().flat_map(|fragment| &fragment.files);
    if files.fold(0_u64, |bytes, file| bytes.saturating_add(file.size)) > STORED_LIMIT << 20 {
        return Err(error!(
            Unsupported,
            "{}: its files are over the limit of {STORED_LIMIT} MiB",
            table.full_key("")
        ));
    }
    Ok(())
}

/// [`read_strings`] on files already fetched: each fragment's data files, then its deletion file.
/// Errors name a file by `prefix` and its key.
pub fn decode_strings(
    manifest: &Manifest,
    files: Vec<Vec<u8>>,
    names: &[&str],
    prefix: &str,
) -> Result<StringTable> {
    let mut reader = TableReader {
        schema: &manifest.schema,
        wanted: Vec::new(),
        table: StringTable { columns: vec![Strings::default(); names.len()], unread: Vec::new() },
        budget: Budget::new(DECODED_LIMIT),
        prefix,
    };
    for name in names {
        let is_wanted = |Tree { field, .. }: &Tree| field.name == *name && field.logical_type == "string";
        let column = manifest.schema.trees().find(is_wanted);
        let absent = || error!(Corrupt, "{prefix}: version {} has no string column {name}", manifest.version);
        reader.wanted.push(column.ok_or_else(absent)?);
    }
    let mut files = files.into_iter();
    for fragment in &manifest.fragments {
        reader.fragment(fragment, &mut files)?;
    }
    Ok(reader.table)
}

struct TableReader<'a> {
    schema: &'a Schema,
    wanted: Vec<Tree<'a>>,
    table: StringTable,
    budget: Budget,
    prefix: &'a str,
}

impl TableReader<'_> {
    fn fragment(&mut self, fragment: &Fragment, files: &mut std::vec::IntoIter<Vec<u8>>) -> Result<()> {
        let keys = fragment.keys();
        let prefix = self.prefix;
        let within = |file: usize, error: crate::Error| {
            error.within(&[prefix, keys.get(file).map_or("", String::as_str)].concat())
        };
        let rows = usize::try_from(fragment.physical_rows).unwrap_or(usize::MAX);
        let mut columns = vec![None; self.wanted.len()];
        let mut next_file = || files.next().ok_or_else(not_fetched);
        for (index, entry) in fragment.files.iter().enumerate() {
            self.data_file(entry, next_file()?, rows, &mut columns).map_err(|error| within(index, error))?;
        }
        let deleted = match &fragment.deletion {
            Some(entry) => {
                let decoded = entry.decode(&next_file()?, rows, &mut self.budget);
                decoded.map_err(|error| within(fragment.files.len(), error))?
            }
            None => Vec::new(),
        };
        for ((all, column), Tree { field, .. }) in
            self.table.columns.iter_mut().zip(columns).zip(&self.wanted)
        {
            // A column added after the fragment was written is in none of its files.
            let column = match column {
                Some(column) => column,
                None => absent_column(field, rows, &mut self.budget).map_err(|error| within(0, error))?,
            };
            append_live(all, column, &deleted);
        }
        Ok(())
    }

    fn data_file(
        &mut self,
        entry: &super::DataFile,
        bytes: Vec<u8>,
        rows: usize,
        columns: &mut [Option<Strings>],
    ) -> Result<()> {
        let mut file = Fetched::whole(bytes);
        let reader = FileReader::open(&file)?.ok_or_else(not_fetched)?;
        let all = 0..rows as u64;
        ensure(entry.size == 0 || entry.size == file.size(), "its size differs from the manifest's")?;
        let mut top = None;
        for field in &self.schema.fields {
            if field.is_column() {
                top = Some(field);
            }
            // The first of a nested field's columns tells its nulls: the list's own, or its leaf's.
            let Some(column) = entry.column_of(field.id) else { continue };
            let Some(top) = top.take() else { continue };
            reader.check_rows(column, all.end)?;
            if let Some(position) = self.wanted.iter().position(|wanted| wanted.field.id == top.id) {
                let all = std::slice::from_ref(&all);
                let read = reader.read(&mut file, entry, self.wanted[position], all, &mut self.budget)?;
                columns[position] = Some(Strings::from_column(read.ok_or_else(not_fetched)?.values)?);
            } else if !self.table.unread.contains(&top.name) && !reader.is_all_null(&file, column)? {
                self.table.unread.push(top.name.clone());
            }
        }
        Ok(())
    }
}

fn not_fetched() -> crate::Error {
    error!(Internal, "not every file was fetched")
}

fn absent_column(field: &Field, rows: usize, budget: &mut Budget) -> Result<Strings> {
    ensure(field.nullable, "a required column is in none of its fragment's files")?;
    budget.spend(rows as u64, ROW_OVERHEAD)?;
    let mut nulls = Strings::default();
    (0..rows).for_each(|_| nulls.push(None));
    Ok(nulls)
}

fn append_live(all: &mut Strings, column: Strings, deleted: &[bool]) {
    if all.is_empty() && deleted.is_empty() {
        *all = column;
        return;
    }
    let mut start = 0;
    for row in (0..deleted.len()).filter(|&row| deleted[row]) {
        all.extend_from(&column, start..row);
        start = row + 1;
    }
    all.extend_from(&column, start..column.len());
}

/// A format 2.0 data file. `columns` fill the schema's string fields in order; lists are all null.
pub fn write_strings(schema: &Schema, columns: &[&Strings], name: Uuid) -> Result<(NewFragment, Vec<u8>)> {
    let rows = columns.first().map_or(0, |column| column.len());
    // What could not be read back must not be written.
    let mut budget = Budget::new(DECODED_LIMIT - 1);
    let mut size = budget.spend(rows as u64, ROW_OVERHEAD * columns.len() as u64)?;
    for column in columns {
        size += budget.spend(column.view().bytes.len() as u64, 1)?;
    }
    let mut file = FileWriter::new(FileFormat::V2_0, rows, size + rows * 8 * (columns.len() / 2 + 1));
    let mut columns = columns.iter();
    for field in schema.columns() {
        let is_string = |field: &Field| field.logical_type == "string";
        if field.logical_type == "list" && field.nullable && schema.children(field.id).all(is_string) {
            file.null_lists();
            continue;
        }
        match columns.next().filter(|column| is_string(field) && column.len() == rows) {
            Some(column) => file.compact_strings(column.view()),
            None => return Err(error!(Schema, "there are no strings to write in column {}", field.name)),
        }
    }
    Ok(file.finish(schema, name))
}
