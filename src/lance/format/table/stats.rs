//! A version's figures, as the spec's `GetTableStatsResponse`.

use super::Manifest;
use crate::Result;
use crate::base::io::{Io, Store, each};
use crate::base::order::sort_by;
use crate::lance::format::proto::{index, index_section};
use crate::lance::format::protobuf::Message;
use serde::Serialize;

/// LanceDB's bound for a fragment that compaction would merge.
const SMALL_FRAGMENT_ROWS: u64 = 100_000;

#[derive(Serialize)]
pub(crate) struct Stats {
    /// Of the data files.
    total_bytes: u64,
    num_rows: u64,
    num_indices: usize,
    fragment_stats: FragmentStats,
}

#[derive(Serialize)]
struct FragmentStats {
    num_fragments: usize,
    num_small_fragments: usize,
    lengths: Lengths,
}

/// Of the fragments, in rows.
#[derive(Serialize)]
struct Lengths {
    max: u64,
    mean: u64,
    min: u64,
    p25: u64,
    p50: u64,
    p75: u64,
    p99: u64,
}

impl Manifest {
    /// About the memory that it holds.
    pub(crate) fn bytes(&self) -> usize {
        /// With its name, its ids and what the allocator adds.
        const ITEM_BYTES: usize = 256;
        let fields = self.schema.fields.len();
        let mut bytes = self.indices.len() + self.transaction.len() + fields * ITEM_BYTES;
        for fragment in &self.fragments {
            bytes +=
                fragment.encoded.len() + fragment.files.len() * ITEM_BYTES + fields * 2 * size_of::<u64>();
        }
        bytes
    }

    /// Whether LanceDB also reads rows from a write-ahead log, which no fragment has yet.
    pub(crate) fn has_write_ahead_log(&self) -> Result<bool> {
        let indices = Message::parse(&self.indices)?.messages(index_section::INDICES)?;
        Ok(indices.iter().any(|index| index.bytes(index::NAME) == b"__lance_mem_wal"))
    }

    pub(crate) fn encoded_indices(&self) -> &[u8] {
        &self.indices
    }

    /// Asks `table` only for the sizes that an old writer did not record.
    pub(crate) async fn stats(&self, io: &Io, table: &Store) -> Result<Stats> {
        let size = async |file: &super::DataFile| match (file.size, file.base_id) {
            (0, None) => Ok(table.head(io, &file.key()).await?.map_or(0, |found| found.size)),
            (size, _) => Ok(size),
        };
        let sizes = each(self.fragments.iter().flat_map(|fragment| &fragment.files), size).await?;
        let indices = Message::parse(&self.indices)?.messages(index_section::INDICES)?;
        let mut names: Vec<_> = indices.iter().map(|index| index.bytes(index::NAME)).collect();
        sort_by(&mut names, Ord::cmp);
        names.dedup();
        let mut rows: Vec<_> = self.fragments.iter().map(|fragment| fragment.physical_rows).collect();
        sort_by(&mut rows, u64::cmp);
        let sum = |numbers: &[u64]| numbers.iter().fold(0, |sum: u64, &number| sum.saturating_add(number));
        let at = |percent: usize| rows.get(rows.len() * percent / 100).or(rows.last()).copied().unwrap_or(0);
        let mean = sum(&rows) / rows.len().max(1) as u64;
        Ok(Stats {
            total_bytes: sum(&sizes),
            num_rows: self.rows(),
            num_indices: names.iter().filter(|name| !name.starts_with(b"__lance")).count(),
            fragment_stats: FragmentStats {
                num_fragments: rows.len(),
                num_small_fragments: rows.partition_point(|&count| count < SMALL_FRAGMENT_ROWS),
                lengths: Lengths {
                    max: at(100),
                    mean,
                    min: at(0),
                    p25: at(25),
                    p50: at(50),
                    p75: at(75),
                    p99: at(99),
                },
            },
        })
    }
}
