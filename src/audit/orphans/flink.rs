//! Flink writes a manifest at each checkpoint and commits it later: after a restore, perhaps weeks later.

use super::leads::Lead;
use super::paths::{self, parent};
use super::places::Place;
use super::search::Search;
use super::spare::Claimant;
use crate::audit::Reason;
use crate::audit::Storage;
use crate::audit::storage::next_batch;
use crate::base::io::Io;
use crate::{Code, Result};

const JOB_ID_DIGITS: usize = 32;

/// `JOB-OPERATOR-SUBTASK-ATTEMPT-CHECKPOINT-COUNT.avro`, which older Flinks write without the operator.
fn has_flinks_shape(name: &[u8]) -> bool {
    let mut parts = name.split(|&byte| byte == b'-');
    let is_job = |part: &[u8]| part.len() == JOB_ID_DIGITS && part.iter().all(u8::is_ascii_hexdigit);
    parts.next().is_some_and(is_job) && parts.count() >= 4
}

impl Search {
    /// A job that has committed nothing yet is in no snapshot's summary, so the name's shape counts too.
    pub(super) fn is_flink_manifest(&self, path: &[u8], place: Place) -> bool {
        let name = paths::split(path).1;
        let tables = self.places.claimants_of(place).iter();
        let mut jobs = tables.flat_map(|&table| &self.needs.tables[table].flink_jobs);
        has_flinks_shape(name) || jobs.any(|job| name.starts_with(job.as_bytes()))
    }

    pub(super) async fn read_flink_manifests(
        &mut self,
        io: &Io,
        storage: &Storage,
        mut leads: &[Lead],
    ) -> Result<()> {
        while let Some(batch) = next_batch(&mut leads, &|lead| Some(lead.size).filter(|&size| size > 0)) {
            for (lead, file) in batch.iter().zip(self.read_leads(io, storage, batch).await?) {
                let place = self.places.of(&self.audit.counter.index, lead.path.as_bytes());
                let table = self.places.claimants_of(place).first().copied();
                let mut claimant = Claimant::new(&lead.path, table, Reason::PendingCommit);
                // The manifest of a dropped table goes with its folder.
                let folder = parent(&lead.path);
                claimant.disposable.extend(folder.ends_with("/metadata/").then(|| parent(folder).to_owned()));
                match self.spare_entries(&mut claimant, &lead.path, file) {
                    // Flink could not commit it either.
                    Ok(Err(cause)) if cause.code() == Code::Corrupt => {}
                    Ok(Err(cause)) | Err(cause) => self.note_failure(&claimant, &lead.path, &cause),
                    Ok(Ok(())) => {}
                }
                if claimant.has_spared {
                    claimant.disposable.clear();
                }
                self.spare(&mut claimant, &lead.path);
            }
        }
        Ok(())
    }
}
