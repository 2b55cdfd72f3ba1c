//! Objects as compact bytes, which the caller keeps between passes so that memory need not.
//!
//! A record is the length of the start that it shares with the path before it, the rest of its path, its size and
//! its time. Each chunk stands alone. Shards store chunks, so a change needs a new shard version.

use crate::base::io::Io;
use crate::{Result, error};
use serde::Serialize;
use serde_json::json;

/// A list of chunks that the driver keeps, on disk where there is one.
#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) enum Spool {
    /// Every object of the listing.
    Listed,
    /// Those in tables' folders that no table needs.
    Unneeded,
}

impl Spool {
    pub(super) async fn add(self, io: &Io, chunk: Vec<u8>) -> Result<()> {
        io.call("spoolAdd", json!(self), chunk).await.map(drop)
    }

    pub(crate) async fn each(self, io: &Io, mut take: impl AsyncFnMut(&[u8]) -> Result<()>) -> Result<()> {
        for position in 0_u32.. {
            let chunk = io.call("spoolRead", json!([self, position]), Vec::new()).await?.bytes;
            if chunk.is_empty() {
                break;
            }
            take(&chunk).await?;
        }
        Ok(())
    }

    pub(super) async fn discard(self, io: &Io) -> Result<()> {
        io.call("spoolDiscard", json!(self), Vec::new()).await.map(drop)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Record<'a> {
    /// Canonical.
    pub path: &'a [u8],
    pub size: u64,
    pub modified: Option<i64>,
}

#[derive(Default)]
pub(super) struct Packer {
    chunk: Vec<u8>,
    last: Vec<u8>,
}

impl Packer {
    pub(super) fn push(&mut self, Record { path, size, modified }: Record) {
        let words = self.last.as_chunks::<8>().0.iter().zip(path.as_chunks::<8>().0);
        let shared = words.take_while(|(last, next)| last == next).count() * 8;
        let lengths = shared as u64 | ((path.len() - shared) as u64) << 32;
        let head = [lengths.to_le_bytes(), size.to_le_bytes(), modified.unwrap_or(i64::MIN).to_le_bytes()];
        self.chunk.extend_from_slice(head.as_flattened());
        self.chunk.extend_from_slice(&path[shared..]);
        self.last.truncate(shared);
        self.last.extend_from_slice(&path[shared..]);
    }

    pub(super) fn take(&mut self) -> Vec<u8> {
        self.last.clear();
        std::mem::take(&mut self.chunk)
    }
}

fn fixed<const N: usize>(chunk: &mut &[u8]) -> Option<[u8; N]> {
    chunk.split_off(..N)?.try_into().ok()
}

pub(crate) fn each_record(mut chunk: &[u8], take: &mut dyn FnMut(Record)) -> Result<()> {
    let mut path = Vec::new();
    let mut next = |chunk: &mut &[u8]| {
        let shared = u32::from_le_bytes(fixed(chunk)?);
        let rest = u32::from_le_bytes(fixed(chunk)?);
        let size = u64::from_le_bytes(fixed(chunk)?);
        let modified = i64::from_le_bytes(fixed(chunk)?);
        path.truncate(shared as usize);
        path.extend_from_slice(chunk.split_off(..rest as usize)?);
        take(Record { path: &path, size, modified: Some(modified).filter(|&ms| ms != i64::MIN) });
        Some(())
    };
    while !chunk.is_empty() {
        next(&mut chunk).ok_or_else(|| error!(Storage, "the saved copy of the listing is damaged"))?;
    }
    Ok(())
}
