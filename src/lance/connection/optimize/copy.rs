//! Copying the live rows of neighbouring fragments to new files, a block at a time.

use super::plan::{FULL_BYTES, SMALL_BYTES, full_file_name};
use crate::Result;
use crate::base::io::each;
use crate::lance::connection::history::History;
use crate::lance::connection::revise::Uploads;
use crate::lance::format::{Array, Batch, Fragment, Lineage, Manifest, Reader, Replacement};
use roaring::RoaringBitmap;
use std::ops::Range;

/// Most of the time that a small fragment takes is the wait for its first bytes.
const OPENED_AT_ONCE: usize = 16;

pub(super) struct Copier<'a> {
    history: &'a History<'a>,
    base: &'a Manifest,
    uploads: &'a mut Uploads,
    /// For the next file.
    rows: Array,
    lineage: Lineage,
    replacement: Replacement,
}

/// The parts of `block` that lie between deleted rows.
fn live_parts(block: &Range<u64>, deleted: &RoaringBitmap) -> Vec<Range<u64>> {
    let mut parts: Vec<Range<u64>> = Vec::new();
    for row in block.clone().filter(|&row| !deleted.contains(row as u32)) {
        match parts.last_mut() {
            Some(last) if last.end == row => last.end += 1,
            _ => parts.push(row..row + 1),
        }
    }
    parts
}

impl<'a> Copier<'a> {
    /// Refuses a table with a column that cannot be written.
    pub(super) fn new(
        history: &'a History<'a>,
        base: &'a Manifest,
        uploads: &'a mut Uploads,
    ) -> Result<Self> {
        let rows = Batch::empty(&base.schema)?.columns().empty();
        Ok(Self {
            history,
            base,
            uploads,
            rows,
            lineage: Lineage::default(),
            replacement: Replacement::default(),
        })
    }

    /// Adds to `done` whenever a file ends with a fragment, so that a rival who changes one spoils little work.
    pub(super) async fn copy(
        &mut self,
        reader: &Reader,
        run: &[&Fragment],
        done: &mut Vec<Replacement>,
    ) -> Result<()> {
        let io = self.history.io;
        let schema = &self.base.schema;
        let mut fragments_to_go = run.len();
        for fragments in run.chunks(OPENED_AT_ONCE) {
            let blocks = each(fragments, async |fragment| reader.blocks(io, fragment, schema).await).await?;
            for (fragment, blocks) in fragments.iter().zip(blocks) {
                let deleted = reader.deleted(io, fragment).await?;
                let lineage = self.base.has_stable_row_ids().then(|| Lineage::of(fragment)).transpose()?;
                for block in blocks {
                    let parts = live_parts(&block, &deleted);
                    if parts.is_empty() {
                        continue;
                    }
                    if self.rows.size() >= FULL_BYTES {
                        self.store_file(true).await?;
                    }
                    let rows = reader.read(io, fragment, schema, std::slice::from_ref(&block)).await?;
                    for part in parts {
                        self.rows.append(
                            &rows,
                            (part.start - block.start) as usize..(part.end - block.start) as usize,
                        );
                        lineage.iter().for_each(|lineage| self.lineage.extend(lineage, part.clone()));
                    }
                }
                self.replacement.old.push((*fragment).clone());
                fragments_to_go -= 1;
                let enough = if self.replacement.new.is_empty() { FULL_BYTES } else { SMALL_BYTES };
                let is_full = self.rows.size() >= enough;
                if is_full || fragments_to_go == 0 {
                    self.store_file(is_full).await?;
                    done.push(std::mem::take(&mut self.replacement));
                }
            }
        }
        Ok(())
    }

    async fn store_file(&mut self, is_full: bool) -> Result<()> {
        let Some(file) = self.encode_file(is_full)? else { return Ok(()) };
        self.uploads.put(self.history, &[file]).await
    }

    /// The key and bytes of the file, if there are rows.
    fn encode_file(&mut self, is_full: bool) -> Result<Option<(String, Vec<u8>)>> {
        let no_rows = self.rows.empty();
        let batch = Batch::from_rows(self.base.schema.clone(), std::mem::replace(&mut self.rows, no_rows));
        let format = self.base.file_format()?;
        batch.check_format(format)?;
        let random = self.history.io.uuid();
        let name = if is_full { full_file_name(random) } else { random };
        let Some((file, bytes)) = batch.to_data_file(format, name) else { return Ok(None) };
        let key = file.key();
        self.replacement.new.push((file, std::mem::take(&mut self.lineage)));
        Ok(Some((key, bytes)))
    }
}
