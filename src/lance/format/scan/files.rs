//! A version's files in storage, and the ranges that decoders ask of them.

use super::cache::{Key, RowCache};
use crate::base::io::{Io, Store, join_all};
use crate::lance::format::bytes::{corrupt, ensure};
use crate::lance::format::column::Budget;
use crate::lance::format::file::{Fetched, FileReader};
use crate::lance::format::{Array, DataFile, Schema};
use crate::{Error, Result, error};
use std::ops::Range;
use std::rc::Rc;

/// The most that one read may decode, in MiB. Blocks are far smaller, unless a few rows are huge.
pub(super) const DECODED_LIMIT: u64 = 512;

pub(super) struct StoredFile {
    pub store: Store,
    pub key: String,
    /// The version that names it.
    pub version: u64,
}

impl StoredFile {
    pub(super) fn add_to(&self, key: Key) -> Key {
        key.number(self.store.id().into()).text(&self.store.full_key(&self.key))
    }

    pub(super) fn blame(&self, error: Error) -> Error {
        error.within(&self.store.full_key(&self.key))
    }

    pub(super) fn missing(&self) -> Error {
        self.blame(error!(
            InvalidTableState,
            "version {} needs this file, but it is gone: a cleanup removed it, or its table was dropped; \
             call checkoutLatest, or open the table again",
            self.version
        ))
    }

    /// Fetches what a decoder has asked for.
    async fn fetch(&self, io: &Io, file: &mut Fetched) -> Result<()> {
        let wanted = file.take_wanted();
        if wanted.is_empty() {
            return Err(self.blame(error!(Internal, "the reader waits for bytes that it did not ask for")));
        }
        let gets = wanted.iter().map(|range| self.store.get(io, &self.key, Some((range.start, range.end))));
        for (range, bytes) in wanted.iter().zip(join_all(gets.collect()).await) {
            let bytes = bytes?.ok_or_else(|| self.missing())?;
            match (bytes.len() as u64).cmp(&(range.end - range.start)) {
                std::cmp::Ordering::Equal => file.insert(range.start, bytes),
                std::cmp::Ordering::Less => {
                    return Err(self.blame(corrupt("it is shorter than its manifest says")));
                }
                std::cmp::Ordering::Greater => {
                    return Err(
                        self.blame(error!(Storage, "storage gave more than the range that was asked for"))
                    );
                }
            }
        }
        Ok(())
    }
}

struct Metadata {
    size: u64,
    reader: FileReader,
}

/// A data file whose metadata has been read.
pub(super) struct OpenFile<'a> {
    pub entry: &'a DataFile,
    stored: StoredFile,
    cache: &'a RowCache,
    key: Key,
    metadata: Rc<Metadata>,
    /// A small file comes whole with its metadata.
    whole: Option<Vec<u8>>,
}

impl<'a> OpenFile<'a> {
    pub(super) async fn open(
        io: &Io,
        stored: StoredFile,
        entry: &'a DataFile,
        cache: &'a RowCache,
    ) -> Result<Self> {
        let key = stored.add_to(cache.key("file")).number(entry.size);
        if let Some(metadata) = cache.get(&key) {
            return Ok(Self { entry, stored, cache, key, metadata, whole: None });
        }
        let size = match entry.size {
            0 => stored.store.head(io, &stored.key).await?.ok_or_else(|| stored.missing())?.size,
            recorded => recorded,
        };
        let mut file = Fetched::new(size);
        let reader = loop {
            match FileReader::open(&file).map_err(|error| stored.blame(error))? {
                Some(reader) => break reader,
                None => stored.fetch(io, &mut file).await?,
            }
        };
        let whole = file.get(0, size)?.map(<[u8]>::to_vec);
        let open = Self { entry, stored, cache, key, metadata: Rc::new(Metadata { size, reader }), whole };
        open.keep_metadata();
        Ok(open)
    }

    fn keep_metadata(&self) {
        self.cache.keep(self.key.clone(), self.metadata.clone(), self.metadata.reader.bytes());
    }

    /// The part of `columns` that lies in this file.
    pub(super) fn share_of(&self, columns: &Schema) -> Schema {
        columns.with_leaves(&|leaf| self.entry.column_of(leaf.id).is_some())
    }

    pub(super) fn row_bytes(&self, columns: &Schema) -> u64 {
        let share = self.share_of(columns);
        let each = share.trees().map(|column| self.metadata.reader.row_bytes(self.entry, column));
        each.fold(0, u64::saturating_add)
    }

    /// Its share of `columns`. They wait for their bytes together, so that near ranges become one request.
    pub(super) async fn read(&self, io: &Io, columns: &Schema, rows: &[Range<u64>]) -> Result<Vec<Array>> {
        let share = self.share_of(columns);
        let mut file = self.whole.clone().map_or_else(|| Fetched::new(self.metadata.size), Fetched::whole);
        let mut arrays = vec![None; share.trees().count()];
        let mut budget = Budget::new(DECODED_LIMIT);
        while !(self.decode(&mut file, &share, rows, &mut arrays, &mut budget))
            .map_err(|error| self.stored.blame(error))?
        {
            self.stored.fetch(io, &mut file).await?;
        }
        // It has grown by the tables of the pages that were read.
        self.keep_metadata();
        Ok(arrays.into_iter().flatten().collect())
    }

    /// Whether every column now has its array.
    fn decode(
        &self,
        file: &mut Fetched,
        columns: &Schema,
        rows: &[Range<u64>],
        arrays: &mut [Option<Array>],
        budget: &mut Budget,
    ) -> Result<bool> {
        for (column, slot) in columns.trees().zip(&mut *arrays).filter(|(_, slot)| slot.is_none()) {
            // An attempt that lacked bytes costs nothing.
            let mut left = budget.clone();
            *slot = self.metadata.reader.read(file, self.entry, column, rows, &mut left)?;
            if let Some(array) = slot {
                ensure(array.len() as u64 == count(rows), "its row count differs from the manifest's")?;
                *budget = left;
            }
        }
        Ok(arrays.iter().all(Option::is_some))
    }
}

pub(super) fn count(rows: &[Range<u64>]) -> u64 {
    rows.iter().map(|range| range.end - range.start).sum()
}
