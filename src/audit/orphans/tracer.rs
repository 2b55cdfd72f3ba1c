//! What following a table's metadata works with.

use super::needs::Needs;
use crate::Result;
use crate::audit::Storage;
use crate::audit::index::Index;
use crate::base::io::Io;
use crate::iceberg::files::AvroReader;

pub(super) struct Tracer<'a> {
    pub io: &'a Io,
    pub storage: &'a Storage,
    pub index: &'a Index,
    pub needs: &'a mut Needs,
    pub avro: AvroReader,
    pub tables_done: usize,
    pub files_read: usize,
}

impl<'a> Tracer<'a> {
    pub(super) fn new(io: &'a Io, storage: &'a Storage, index: &'a Index, needs: &'a mut Needs) -> Self {
        needs.tables.resize(index.catalog.snapshot.tabulars.len(), Default::default());
        Self { io, storage, index, needs, avro: AvroReader::default(), tables_done: 0, files_read: 0 }
    }

    /// One batch. Calls the driver's `progress` with the files read and the share of tabulars done.
    pub(super) async fn read(&mut self, paths: &[&str]) -> Result<Vec<Result<Option<Vec<u8>>>>> {
        let share = self.tables_done as f64 / self.needs.tables.len() as f64;
        self.io.call("progress", [self.files_read as f64, share].as_slice().into(), Vec::new()).await?;
        self.files_read += paths.len();
        Ok(self.storage.read(self.io, paths).await)
    }
}
