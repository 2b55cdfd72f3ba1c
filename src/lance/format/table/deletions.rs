//! Deletion files: the offsets of a fragment's deleted rows, as an Arrow file or a Roaring bitmap.

use super::DeletionFile;
use crate::Result;
use crate::lance::format::arrow::Ipc;
use crate::lance::format::bytes::{corrupt, ensure, slice};
use crate::lance::format::column::Budget;
use roaring::RoaringBitmap;

fn bitmap(bytes: &[u8]) -> Result<RoaringBitmap> {
    RoaringBitmap::deserialize_from(bytes).map_err(|_| corrupt("it is not a Roaring bitmap"))
}

impl DeletionFile {
    /// How many rows it deletes, whatever the manifest says.
    pub(super) fn count(&self, bytes: &[u8]) -> Result<u64> {
        if self.key.ends_with(".bin") {
            return Ok(bitmap(bytes)?.len());
        }
        Ok(Ipc::parse(bytes)?.batches.into_iter().fold(0, |rows, batch| rows.saturating_add(batch.rows)))
    }

    /// The deleted ones among its fragment's `rows`.
    pub(in crate::lance::format) fn offsets(&self, bytes: &[u8], rows: u64) -> Result<RoaringBitmap> {
        const DECODED_MEBIBYTES: u64 = 256;
        let mut deleted = RoaringBitmap::new();
        if self.key.ends_with(".bin") {
            deleted = bitmap(bytes)?;
        } else {
            let budget = &mut Budget::new(DECODED_MEBIBYTES);
            for batch in Ipc::parse(bytes)?.batches {
                let mut buffers = batch.buffers;
                let _validity = buffers.next(budget)?;
                let offsets = buffers.next(budget)?;
                let size = budget.spend(batch.rows, 4)?;
                for &offset in slice(&offsets, 0, size as u64)?.as_chunks().0 {
                    deleted.insert(u32::from_le_bytes(offset));
                }
            }
        }
        let is_within = deleted.max().is_none_or(|last| u64::from(last) < rows);
        ensure(is_within, "it deletes a row that its fragment does not have")?;
        // Old manifests leave the count at zero.
        ensure(self.rows == 0 || self.rows == deleted.len(), "its row count differs from the manifest's")?;
        Ok(deleted)
    }

    /// For each of the fragment's `rows`, whether it is deleted.
    pub(in crate::lance::format) fn decode(
        &self,
        bytes: &[u8],
        rows: usize,
        budget: &mut Budget,
    ) -> Result<Vec<bool>> {
        let mut deleted = vec![false; budget.spend(rows as u64, 1)?];
        for offset in &self.offsets(bytes, rows as u64)? {
            deleted[offset as usize] = true;
        }
        Ok(deleted)
    }
}
