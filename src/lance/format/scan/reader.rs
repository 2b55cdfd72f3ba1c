//! The fragments of one version, wherever their files lie.

use super::cache::RowCache;
use super::files::{OpenFile, StoredFile};
use super::fragment::{OpenFragment, block_rows};
use crate::base::io::{Io, Store, Task, join_all};
use crate::lance::format::bytes::{corrupt, ensure};
use crate::lance::format::{Array, BasePath, Fragment, Manifest, Schema};
use crate::{Result, error};
use roaring::RoaringBitmap;
use std::ops::Range;
use std::rc::Rc;

/// Its methods return boxed tasks, so that their state is not compiled into every caller's.
pub(crate) struct Reader {
    pub(super) schema: Schema,
    pub(super) cache: RowCache,
    /// The manifest's encoded section.
    pub(super) indices: Vec<u8>,
    version: u64,
    store: Store,
    /// A base path that is out of reach fails only the reads that need it.
    bases: Vec<(BasePath, Result<Store>)>,
}

impl Reader {
    pub(crate) fn new(
        manifest: &Manifest,
        store: Store,
        bases: Vec<(BasePath, Result<Store>)>,
        cache: RowCache,
    ) -> Result<Self> {
        // Some of these versions record no rows, and would pass for empty.
        if !manifest.has_true_counts() || manifest.storage_version == "0.1" && !manifest.fragments.is_empty()
        {
            return Err(error!(
                Unsupported,
                "lakepath reads the rows of Lance file formats 2.0, 2.1 and 2.2, not of the legacy format"
            ));
        }
        if manifest.has_write_ahead_log()? {
            return Err(error!(
                Unsupported,
                "the table has an LSM write spec, so its newest rows may be in a log that lakepath does not read"
            ));
        }
        let indices = manifest.encoded_indices().to_vec();
        Ok(Self { schema: manifest.schema.clone(), cache, indices, version: manifest.version, store, bases })
    }

    fn locate(&self, base: Option<u64>, key: String) -> Result<StoredFile> {
        let (store, key) = match base {
            None => (self.store.clone(), key),
            Some(id) => {
                let found = self.bases.iter().find(|(base, _)| base.id == id);
                let (base, store) =
                    found.ok_or_else(|| corrupt("a file lies under a base path that it lacks"))?;
                (store.clone()?, base.place(key))
            }
        };
        let file = StoredFile { store, key, version: self.version };
        match file.key.split(['/', '\\']).any(|segment| segment == "..") {
            true => Err(file.blame(corrupt("its manifest names a file outside the table"))),
            false => Ok(file),
        }
    }

    /// The offsets of the fragment's deleted rows.
    pub(crate) fn deleted<'a>(
        &'a self,
        io: &'a Io,
        fragment: &'a Fragment,
    ) -> Task<'a, Result<Rc<RoaringBitmap>>> {
        Box::pin(async move {
            let Some(entry) = &fragment.deletion else { return Ok(Rc::default()) };
            let file = self.locate(entry.base_id, entry.key.clone())?;
            let data = fragment.files.first().map_or("", |data| &data.path);
            let key = file.add_to(self.cache.key("deleted")).text(data);
            if let Some(deleted) = self.cache.get(&key) {
                return Ok(deleted);
            }
            let bytes = file.store.get(io, &file.key, None).await?.ok_or_else(|| file.missing())?;
            let deleted = entry.offsets(&bytes, fragment.physical_rows).map_err(|error| file.blame(error))?;
            let deleted = Rc::new(deleted);
            self.cache.keep(key, deleted.clone(), deleted.serialized_size());
            Ok(deleted)
        })
    }

    /// Reads, side by side, its deleted rows and the metadata of the files that hold some of `columns`.
    pub(super) fn open<'a: 'b, 'b>(
        &'a self,
        io: &'b Io,
        fragment: &'a Fragment,
        columns: &'b Schema,
    ) -> Task<'b, Result<Rc<OpenFragment<'a>>>> {
        Box::pin(async move {
            ensure(fragment.physical_rows <= u32::MAX.into(), "a fragment has more rows than Lance allows")?;
            let mut key = self.cache.key("column").number(fragment.files.len() as u64);
            let mut deleted = Rc::default();
            let mut tasks: Vec<Task<Result<Option<OpenFile>>>> = vec![Box::pin(async {
                deleted = self.deleted(io, fragment).await?;
                Ok(None)
            })];
            for entry in &fragment.files {
                let file = self.locate(entry.base_id, entry.key())?;
                key = file.add_to(key).number(entry.size);
                if columns.fields.iter().any(|field| entry.column_of(field.id).is_some()) {
                    tasks.push(Box::pin(async {
                        OpenFile::open(io, file, entry, &self.cache).await.map(Some)
                    }));
                }
            }
            let mut files = Vec::new();
            for file in join_all(tasks).await {
                files.extend(file?);
            }
            Ok(Rc::new(OpenFragment {
                rows: fragment.physical_rows,
                deleted,
                files,
                cache: &self.cache,
                key,
            }))
        })
    }

    /// The fragment's rows, cut into ranges that take a few MiB once decoded.
    pub(crate) fn blocks<'a>(
        &'a self,
        io: &'a Io,
        fragment: &'a Fragment,
        columns: &'a Schema,
    ) -> Task<'a, Result<Vec<Range<u64>>>> {
        Box::pin(async move {
            let open = self.open(io, fragment, columns).await?;
            let size = block_rows(open.row_bytes(columns));
            Ok((0..open.rows.div_ceil(size))
                .map(|block| block * size..open.rows.min((block + 1) * size))
                .collect())
        })
    }

    /// `rows` are sorted and disjoint, and may be deleted. A column that the fragment lacks is null.
    pub(crate) fn read<'a>(
        &'a self,
        io: &'a Io,
        fragment: &'a Fragment,
        columns: &'a Schema,
        rows: &'a [Range<u64>],
    ) -> Task<'a, Result<Array>> {
        Box::pin(async move { self.open(io, fragment, columns).await?.read(io, columns, rows, false).await })
    }
}
