//! One version of a table, and the file that holds it.

use super::{Fragment, features};
use crate::Result;
use crate::base::io::Properties;
use crate::lance::format::bytes::{Cursor, corrupt, uint};
use crate::lance::format::proto::{
    base_path, data_format, index, index_file, index_section, index_uuid, manifest, timestamp, transaction,
    writer,
};
use crate::lance::format::protobuf::{Builder, Message, check_count, message};
use crate::lance::format::{FileFormat, Schema};

/// After the manifest's position: the version file's format, 0.2, and the magic.
const TRAILER: &[u8; 8] = b"\0\0\x02\0LANC";

/// Fields that [`Manifest`] holds, or that describe one version file only.
const INTERPRETED: &[u64] = {
    use manifest::*;
    &[
        FIELDS,
        FRAGMENTS,
        VERSION,
        AUX_DATA_POSITION,
        SCHEMA_METADATA,
        INDEX_POSITION,
        TIMESTAMP,
        TAG,
        READER_FLAGS,
        WRITER_FLAGS,
        MAX_FRAGMENT_ID,
        TRANSACTION_FILE,
        WRITER,
        NEXT_ROW_ID,
        DATA_FORMAT,
        CONFIG,
        BASE_PATHS,
        TABLE_METADATA,
        OLD_TRANSACTION_POSITION,
        TRANSACTION_POSITION,
        MAX_FIELD_ID,
    ]
};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Manifest {
    pub version: u64,
    /// Milliseconds since 1970.
    pub timestamp: i64,
    pub schema: Schema,
    pub fragments: Vec<Fragment>,
    pub table_metadata: Properties,
    pub config: Properties,
    /// Other folders that hold some of the table's files. A shallow clone names its source here.
    pub base_paths: Vec<BasePath>,
    /// The version of the data files as stored, such as `2.1`.
    pub storage_version: String,
    /// The library that wrote it, which early releases of Lance do not name.
    pub(super) writer: String,
    pub(super) reader_flags: u64,
    pub(super) writer_flags: u64,
    pub(super) max_fragment_id: Option<u64>,
    pub(super) max_field_id: Option<u64>,
    pub(super) next_row_id: u64,
    /// The encoded `IndexSection`, empty without indices.
    pub(super) indices: Vec<u8>,
    /// The encoded `Transaction` that made this version, empty if it is not embedded.
    pub(super) transaction: Vec<u8>,
    /// The name of its file in `_transactions`, which lakepath's own versions lack.
    pub(crate) transaction_file: String,
    uninterpreted: Builder,
}

#[derive(Clone, Debug, PartialEq)]
pub struct BasePath {
    pub id: u64,
    /// An absolute path or a URI.
    pub path: String,
    pub(super) encoded: Vec<u8>,
}

impl BasePath {
    /// Where a table's file lies under it. A base path is another table's folder, or else the very folder of the files.
    pub(crate) fn place(&self, key: String) -> String {
        match Message::parse(&self.encoded).is_ok_and(|base| base.int(base_path::IS_TABLE) != 0) {
            true => key,
            false => key.split_once('/').unwrap_or_default().1.to_owned(),
        }
    }

    pub(super) fn decode(base: Message) -> Result<Self> {
        Ok(Self {
            id: base.int(base_path::ID),
            path: base.text(base_path::PATH)?.to_owned(),
            encoded: base.encoded().to_vec(),
        })
    }
}

/// Something that a version reads.
pub(crate) struct Need<'a> {
    pub kind: NeedKind,
    /// The folder that `key` starts from, unless that is the table's own.
    pub base: Option<&'a str>,
    pub key: String,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum NeedKind {
    Data,
    Deletions,
    Index,
    /// Older versions of Lance do not list an index's files.
    IndexFolder,
}

/// Whether an index has files that it does not list. Lance's own indices, and untrained ones, may have none.
fn must_have_folder(index: Message) -> bool {
    let covers_nothing = roaring::RoaringBitmap::deserialize_from(index.bytes(index::FRAGMENTS))
        .is_ok_and(|covered| covered.is_empty());
    !index.has(index::FILES) && !index.bytes(index::NAME).starts_with(b"__lance") && !covers_nothing
}

fn read_section(file: &[u8], position: Option<u64>) -> Result<&[u8]> {
    position.map_or(Ok(&[]), |position| Cursor::at(file, position)?.sized(4))
}

fn write_section(file: &mut Vec<u8>, section: &[u8]) -> Option<u64> {
    let position = file.len() as u64;
    (!section.is_empty()).then(|| {
        file.extend_from_slice(&(section.len() as u32).to_le_bytes());
        file.extend_from_slice(section);
        position
    })
}

impl Manifest {
    /// Reads a version file, refusing one whose features would make the result wrong.
    pub fn decode(file: &[u8]) -> Result<Self> {
        Self::decode_after(file, Self::default()).map(|(manifest, _)| manifest)
    }

    /// Takes over the fragments that `earlier` has too, and gives the positions of the others.
    pub(super) fn decode_after(file: &[u8], earlier: Self) -> Result<(Self, Vec<usize>)> {
        use manifest::*;
        let footer = file.last_chunk::<16>().filter(|footer| footer.ends_with(b"LANC"));
        let footer = footer.ok_or_else(|| corrupt("it does not end like a Lance version file"))?;
        let (fragments, others) = Message::split(read_section(file, Some(uint(&footer[..8])))?, FRAGMENTS)?;
        let manifest = Message::parse(&others.0)?;
        features::check_readable(manifest.int(READER_FLAGS))?;

        let time = manifest.message(TIMESTAMP)?;
        let transaction =
            manifest.optional_int(TRANSACTION_POSITION).or(manifest.optional_int(OLD_TRANSACTION_POSITION));
        let mut decoded = Self {
            version: manifest.int(VERSION),
            timestamp: (time.int(timestamp::SECONDS) as i64)
                .saturating_mul(1000)
                .saturating_add(i64::from(time.int(timestamp::NANOSECONDS) as i32 / 1_000_000)),
            schema: Schema::from_message(manifest)?,
            fragments: Vec::new(),
            table_metadata: manifest.properties(TABLE_METADATA)?,
            config: manifest.properties(CONFIG)?,
            base_paths: Vec::new(),
            storage_version: manifest.message(DATA_FORMAT)?.text(data_format::VERSION)?.to_owned(),
            writer: manifest.message(WRITER)?.text(writer::LIBRARY)?.to_owned(),
            reader_flags: manifest.int(READER_FLAGS),
            writer_flags: manifest.int(WRITER_FLAGS),
            max_fragment_id: manifest.optional_int(MAX_FRAGMENT_ID),
            max_field_id: manifest.optional_int(MAX_FIELD_ID),
            next_row_id: manifest.int(NEXT_ROW_ID),
            indices: read_section(file, manifest.optional_int(INDEX_POSITION))?.to_vec(),
            // Lance opens a version whose transaction it cannot find, so a bad position is no error.
            transaction: read_section(file, transaction).unwrap_or_default().to_vec(),
            transaction_file: manifest.text(TRANSACTION_FILE).unwrap_or_default().to_owned(),
            uninterpreted: manifest.without(INTERPRETED),
        };
        for base in manifest.messages(BASE_PATHS)? {
            decoded.base_paths.push(BasePath::decode(base)?);
        }
        // Under other base paths, the same fragment names other files.
        let known = if decoded.base_paths == earlier.base_paths { earlier.fragments } else { Vec::new() };
        let new = decoded.decode_fragments(fragments, known)?;
        if decoded.version == 0 || decoded.schema.fields.is_empty() {
            return Err(corrupt("its manifest lacks a version number or a schema"));
        }
        Ok((decoded, new))
    }

    fn decode_fragments(&mut self, fragments: Vec<&[u8]>, mut known: Vec<Fragment>) -> Result<Vec<usize>> {
        // Those before the first difference stay where they are.
        let shared = known.iter().zip(&fragments).take_while(|(known, encoded)| known.is_encoded_as(encoded));
        let shared = shared.count();
        let later = known.split_off(shared);
        self.fragments = known;
        let mut known = later.into_iter();
        let mut new = Vec::new();
        let mut files = self.fragments.iter().map(|fragment| fragment.files.len()).sum();
        for encoded in &fragments[shared..] {
            if known.as_slice().first().is_some_and(|next| next.is_encoded_as(encoded)) {
                self.fragments.extend(known.next());
            } else {
                let fragment = Fragment::decode(Message::parse(encoded)?)?;
                while known.as_slice().first().is_some_and(|next| next.id <= fragment.id) {
                    known.next();
                }
                new.push(self.fragments.len());
                self.fragments.push(fragment);
            }
            files += self.fragments.last().map_or(0, |fragment| fragment.files.len());
            check_count(files)?;
        }
        Ok(new)
    }

    /// The version file: indices, transaction, manifest, footer.
    pub fn encode(&self) -> Vec<u8> {
        use manifest::*;
        let mut file = Vec::new();
        let indices = write_section(&mut file, &self.indices);
        let transaction = write_section(&mut file, &self.transaction);
        let time = message()
            .int(timestamp::SECONDS, self.timestamp.div_euclid(1000) as u64)
            .int(timestamp::NANOSECONDS, self.timestamp.rem_euclid(1000) as u64 * 1_000_000);
        let config_flag = if self.config.is_empty() { 0 } else { features::CONFIG };
        let mut manifest = (self.schema.encode_into(self.uninterpreted.clone(), FIELDS, SCHEMA_METADATA))
            .int(VERSION, self.version)
            .optional_int(INDEX_POSITION, indices)
            .child(TIMESTAMP, time)
            .int(READER_FLAGS, self.reader_flags)
            .int(WRITER_FLAGS, self.writer_flags & !features::CONFIG | config_flag)
            .optional_int(MAX_FRAGMENT_ID, self.max_fragment_id)
            .child(
                WRITER,
                message().text(writer::LIBRARY, "lakepath").text(writer::VERSION, env!("CARGO_PKG_VERSION")),
            )
            .int(NEXT_ROW_ID, self.next_row_id)
            .properties(CONFIG, &self.config)
            .properties(TABLE_METADATA, &self.table_metadata)
            // Lance moved the position to a new field. Each release reads only one of the two.
            .optional_int(OLD_TRANSACTION_POSITION, transaction)
            .optional_int(TRANSACTION_POSITION, transaction)
            .optional_int(MAX_FIELD_ID, self.max_field_id);
        if !self.transaction_file.is_empty() {
            manifest = manifest.text(TRANSACTION_FILE, &self.transaction_file);
        }
        if !self.storage_version.is_empty() {
            manifest = manifest.child(
                DATA_FORMAT,
                message().text(data_format::NAME, "lance").text(data_format::VERSION, &self.storage_version),
            );
        }
        for fragment in &self.fragments {
            manifest = manifest.bytes(FRAGMENTS, &fragment.encoded);
        }
        for base in &self.base_paths {
            manifest = manifest.bytes(BASE_PATHS, &base.encoded);
        }
        let position = write_section(&mut file, &manifest.0).unwrap_or_default();
        file.extend_from_slice(&position.to_le_bytes());
        file.extend_from_slice(TRAILER);
        file
    }

    /// The number of rows that are not deleted, as recorded. Lance 0.7 and 0.8 recorded too few.
    pub fn rows(&self) -> u64 {
        self.fragments.iter().fold(0, |rows, fragment| rows.saturating_add(fragment.rows()))
    }

    /// The format that new data files must have, unless lakepath cannot write it.
    pub fn file_format(&self) -> Result<FileFormat> {
        FileFormat::parse(if self.storage_version.is_empty() { "legacy" } else { &self.storage_version })
    }

    pub fn has_stable_row_ids(&self) -> bool {
        self.reader_flags & features::STABLE_ROW_IDS != 0
    }

    pub(crate) fn is_same_commit(&self, other: &Self) -> bool {
        (self.version, self.timestamp, &self.transaction, &self.fragments)
            == (other.version, other.timestamp, &other.transaction, &other.fragments)
    }

    /// The keys of the data and deletion files that it reads from a base path or, with `None`, from its own folder.
    pub(crate) fn keys_under(&self, base: Option<u64>) -> Vec<String> {
        let mut keys = Vec::new();
        for Fragment { files, deletion, .. } in &self.fragments {
            keys.extend(files.iter().filter(|file| file.base_id == base).map(|file| file.key()));
            keys.extend(deletion.iter().filter(|file| file.base_id == base).map(|file| file.key.clone()));
        }
        keys
    }

    pub(super) fn is_on_branch(&self) -> bool {
        Message::parse(&self.uninterpreted.0)
            .is_ok_and(|rest| !matches!(rest.bytes(manifest::BRANCH), b"" | b"main"))
    }

    /// Such a column's rows may name files anywhere.
    pub(crate) fn has_blob_column(&self) -> bool {
        let is_blob = |(key, value): &(String, Vec<u8>)| {
            key == "ARROW:extension:name" && value.starts_with(b"lance.blob")
        };
        self.schema.fields.iter().any(|field| field.metadata.iter().any(is_blob))
    }

    /// Every file that it reads, and the folder of each index. Fails if a feature could name others.
    pub(crate) fn needs(&self) -> Result<Vec<Need<'_>>> {
        features::check_traceable(self.reader_flags | self.writer_flags)?;
        for fragment in &self.fragments {
            if fragment.has_external_row_ids()? {
                return Err(crate::error!(Unsupported, "it keeps row ids in files of their own"));
            }
        }
        self.named_files(|_| true)
    }

    /// The files without which it cannot be read, as far as lakepath knows its features.
    pub(crate) fn required_files(&self) -> Result<Vec<Need<'_>>> {
        self.named_files(must_have_folder)
    }

    fn named_files(&self, wants_folder: fn(Message) -> bool) -> Result<Vec<Need<'_>>> {
        let mut needs = Vec::new();
        let mut add = |kind: NeedKind, base: Option<u64>, key: String| {
            let Some(id) = base else {
                needs.push(Need { kind, base: None, key });
                return Ok(());
            };
            let base = self.base_paths.iter().find(|base| base.id == id);
            let base = base.ok_or_else(|| corrupt("a file lies under a base path that it lacks"))?;
            needs.push(Need { kind, base: Some(&base.path), key: base.place(key) });
            Ok::<_, crate::Error>(())
        };
        for Fragment { files, deletion, .. } in &self.fragments {
            files.iter().try_for_each(|file| add(NeedKind::Data, file.base_id, file.key()))?;
            deletion.iter().try_for_each(|file| add(NeedKind::Deletions, file.base_id, file.key.clone()))?;
        }
        for index in Message::parse(&self.indices)?.messages(index_section::INDICES)? {
            let uuid = uuid::Uuid::from_slice(index.message(index::UUID)?.bytes(index_uuid::BYTES));
            let uuid = uuid.map_err(|_| corrupt("an index has no UUID"))?;
            let base = index.optional_int(index::BASE_ID);
            let files = index.messages(index::FILES)?;
            if wants_folder(index) {
                add(NeedKind::IndexFolder, base, format!("_indices/{uuid}/"))?;
            }
            for file in files {
                add(NeedKind::Index, base, format!("_indices/{uuid}/{}", file.text(index_file::PATH)?))?;
            }
        }
        Ok(needs)
    }

    /// Whether the embedded transaction names this data file, as that of a compaction names those it replaced.
    pub(crate) fn transaction_names(&self, file: &str) -> bool {
        !file.is_empty() && self.transaction.windows(file.len()).any(|bytes| bytes == file.as_bytes())
    }

    /// The UUID of the embedded transaction, by which a writer knows its own commit.
    pub fn transaction_id(&self) -> Option<String> {
        let id = Message::parse(&self.transaction)
            .and_then(|transaction| transaction.text(transaction::UUID))
            .ok()?;
        (!id.is_empty()).then(|| id.to_owned())
    }
}
