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
                        self.store(true).await?;
                    }
                    let rows = reader.read(io, fragment, schema, std::slice::from_ref(&block)).await?;
                    for part in parts {
                        self.rows.append_for_file(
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
                    self.store(is_full).await?;
                    done.push(std::mem::take(&mut self.replacement));
                }
            }
        }
        Ok(())
    }

    async fn store(&mut self, is_full: bool) -> Result<()> {
        let files = self.encode(is_full)?;
        self.uploads.put(self.history, &files).await
    }

    /// Keys and bytes: of one file, unless the rows have more values than a dictionary column's keys can number.
    fn encode(&mut self, is_full: bool) -> Result<Vec<(String, Vec<u8>)>> {
        let no_rows = self.rows.empty();
        let all = Batch::from_rows(self.base.schema.clone(), std::mem::replace(&mut self.rows, no_rows));
        let lineage = std::mem::take(&mut self.lineage);
        let format = self.base.file_format()?;
        let mut files = Vec::new();
        let mut rows = 0..all.rows();
        while !rows.is_empty() {
            let count = rows.end - rows.start;
            let is_split = count < all.rows();
            let part =
                if is_split { &all.take(&Vec::from_iter(rows.start as u32..rows.end as u32)) } else { &all };
            match part.check_format(format) {
                Ok(()) => {}
                Err(error) if count == 1 => return Err(error),
                Err(_) => {
                    rows.end -= count / 2;
                    continue;
                }
            }
            let random = self.history.io.uuid();
            let name = if is_full || is_split { full_file_name(random) } else { random };
            if let Some((file, bytes)) = part.to_data_file(format, name) {
                let mut own = Lineage::default();
                own.extend(&lineage, rows.clone());
                files.push((file.key(), bytes));
                self.replacement.new.push((file, own));
            }
            rows = rows.end..all.rows().min(rows.end + count);
        }
        Ok(files)
    }
}
