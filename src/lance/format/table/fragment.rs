//! Fragments: runs of rows, each with its data files and at most one deletion file.

use crate::Result;
use crate::lance::format::proto::{data_file, deletion_file, fragment};
use crate::lance::format::protobuf::{Builder, Message, message};
use crate::lance::format::{FileFormat, Schema};
use uuid::Uuid;

#[derive(Clone, Debug, PartialEq)]
pub struct Fragment {
    pub id: u64,
    pub files: Vec<DataFile>,
    pub deletion: Option<DeletionFile>,
    /// Deleted rows included.
    pub physical_rows: u64,
    /// The whole message, which later versions repeat untouched.
    pub(super) encoded: Vec<u8>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct DataFile {
    /// Relative to `data/`.
    pub path: String,
    /// Zero when not recorded.
    pub size: u64,
    /// Set when the file lies under one of the manifest's base paths.
    pub base_id: Option<u64>,
    fields: Vec<u64>,
    columns: Vec<u64>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct DeletionFile {
    /// Relative to the table, or to the base path if there is one.
    pub key: String,
    pub rows: u64,
    pub base_id: Option<u64>,
}

impl DataFile {
    pub fn key(&self) -> String {
        ["data/", &self.path].concat()
    }

    /// Which of the file's columns holds a field.
    pub(in crate::lance::format) fn column_of(&self, field: i32) -> Option<u64> {
        let position = self.fields.iter().position(|&id| id as i32 == field)?;
        Some(self.columns.get(position).copied().unwrap_or(position as u64))
            .filter(|&column| column as i32 >= 0)
    }
}

impl Fragment {
    pub(super) fn decode(fragment: Message) -> Result<Self> {
        let id = fragment.int(fragment::ID);
        let mut files = Vec::new();
        for file in fragment.messages(fragment::FILES)? {
            files.push(DataFile {
                path: file.text(data_file::PATH)?.to_owned(),
                fields: file.ints(data_file::FIELDS)?,
                columns: file.ints(data_file::COLUMNS)?,
                size: file.int(data_file::SIZE),
                base_id: file.optional_int(data_file::BASE_ID),
            });
        }
        let file = fragment.message(fragment::DELETION_FILE)?;
        let deletion = fragment.has(fragment::DELETION_FILE).then(|| {
            let extension = if file.int(deletion_file::TYPE) == 0 { "arrow" } else { "bin" };
            let key = format!(
                "_deletions/{id}-{}-{}.{extension}",
                file.int(deletion_file::READ_VERSION),
                file.int(deletion_file::ID)
            );
            DeletionFile {
                key,
                rows: file.int(deletion_file::ROWS),
                base_id: file.optional_int(deletion_file::BASE_ID),
            }
        });
        Ok(Self {
            id,
            files,
            deletion,
            physical_rows: fragment.int(fragment::PHYSICAL_ROWS),
            encoded: fragment.encoded().to_vec(),
        })
    }

    /// Compares a word at a time, where `==` in WebAssembly takes a byte at a time.
    pub(super) fn is_encoded_as(&self, encoded: &[u8]) -> bool {
        let (words, rest) = encoded.as_chunks::<8>();
        let (own_words, own_rest) = self.encoded.as_chunks::<8>();
        encoded.len() == self.encoded.len()
            && words
                .iter()
                .zip(own_words)
                .all(|(one, other)| u64::from_ne_bytes(*one) == u64::from_ne_bytes(*other))
            && rest == own_rest
    }

    pub(super) fn with_counts(&self, physical_rows: u64, deleted_rows: u64) -> Result<Self> {
        let old = Message::parse(&self.encoded)?;
        let mut new = old.without(&[fragment::DELETION_FILE, fragment::PHYSICAL_ROWS]);
        if old.has(fragment::DELETION_FILE) {
            let file = old.message(fragment::DELETION_FILE)?.without(&[deletion_file::ROWS]);
            new = new.child(fragment::DELETION_FILE, file.int(deletion_file::ROWS, deleted_rows));
        }
        Self::decode(Message::parse(&new.int(fragment::PHYSICAL_ROWS, physical_rows).0)?)
    }

    /// The keys of its data files, then of its deletion file.
    pub fn keys(&self) -> Vec<String> {
        let mut keys: Vec<String> = self.files.iter().map(DataFile::key).collect();
        keys.extend(self.deletion.as_ref().map(|file| file.key.clone()));
        keys
    }

    /// Whether any of its files lies under a base path.
    pub fn has_foreign_files(&self) -> bool {
        self.files.iter().any(|file| file.base_id.is_some())
            || self.deletion.as_ref().is_some_and(|file| file.base_id.is_some())
    }

    pub(super) fn has_external_row_ids(&self) -> Result<bool> {
        const EXTERNAL_SEQUENCES: [u64; 3] =
            [fragment::EXTERNAL_ROW_IDS, fragment::EXTERNAL_UPDATED_AT, fragment::EXTERNAL_CREATED_AT];
        let fragment = Message::parse(&self.encoded)?;
        Ok(EXTERNAL_SEQUENCES.into_iter().any(|number| fragment.has(number)))
    }

    pub fn rows(&self) -> u64 {
        self.physical_rows.saturating_sub(self.deletion.as_ref().map_or(0, |file| file.rows))
    }
}

/// A data file that no version names yet. It can be offered to one version after another.
#[derive(Clone, Debug, PartialEq)]
pub struct NewFragment {
    pub rows: u64,
    pub(in crate::lance::format) name: Uuid,
    pub(in crate::lance::format) size: u64,
    pub(in crate::lance::format) format: FileFormat,
    pub(in crate::lance::format) schema: Schema,
}

impl NewFragment {
    /// Relative to `data/`, like [`DataFile::path`].
    pub fn path(&self) -> String {
        format!("{}.lance", self.name.simple())
    }

    /// Where the file belongs within its table.
    pub fn key(&self) -> String {
        ["data/", &self.path()].concat()
    }

    /// The fragment without an id. After format 2.0, only fields without children have a column.
    pub(super) fn encode(&self, schema: &Schema) -> Builder {
        let mut fields = Vec::new();
        for (position, field) in schema.fields.iter().enumerate() {
            let has_children = schema.fields.get(position + 1).is_some_and(|next| next.parent == field.id);
            if !has_children || self.format == FileFormat::V2_0 {
                fields.push(field.id as u64);
            }
        }
        let columns: Vec<u64> = (0..fields.len() as u64).collect();
        let file = message()
            .text(data_file::PATH, &self.path())
            .ints(data_file::FIELDS, &fields)
            .ints(data_file::COLUMNS, &columns)
            .int(data_file::MAJOR_VERSION, 2)
            .int(data_file::MINOR_VERSION, self.format as u64)
            .int(data_file::SIZE, self.size);
        message().child(fragment::FILES, file).int(fragment::PHYSICAL_ROWS, self.rows)
    }
}
