//! Deleting what a cleanup has chosen, and putting back a version that was tagged meanwhile.

use super::{Cleanup, VERSIONS_AT_ONCE, identity};
use crate::base::io::{Object, each};
use crate::base::order::gather;
use crate::lance::connection::history::History;
use crate::lance::connection::unless;
use crate::lance::format::removal::Claim;
use crate::lance::format::{Version, VersionFile, cleaning, newest_versions, publish, removal, tags};
use crate::lance::namespace::reply::VersionsDeleted;
use crate::lance::namespace::request::{DeleteTableVersions, EXPECTED_LOCATION, Request, VersionRange};
use crate::lance::side_files::CleanupNote;
use crate::{Code, Result, error};
use std::collections::BTreeSet;

/// How many bytes of deleted versions are held, in case they must be put back.
const UNDO_BYTES: u64 = 16 << 20;
/// Few enough to be done before a claim lapses.
const DELETES_AT_ONCE: usize = 1000;

/// What the deletion of versions leaves for that of their files.
pub(super) struct Deletion {
    /// The versions that the note names.
    chosen: Vec<u64>,
    /// The keys of that note, and of the notes and holds that had lapsed.
    spent: Vec<String>,
}

fn keys(files: &[Object]) -> Vec<String> {
    files.iter().map(|file| file.key.clone()).collect()
}

impl History<'_> {
    async fn check_lease(&self, started: i64) -> Result<()> {
        self.require_no_drop().await?;
        match self.io.now() - started < cleaning::LEASE_MS {
            true => Ok(()),
            false => {
                Err(error!(ConcurrentModification, "the cleanup has taken over half an hour; run it again"))
            }
        }
    }

    async fn delete_part(&self, files: &[VersionFile]) -> Result<()> {
        let history @ History { io, store, place, connection, .. } = self;
        // A directory's only record is storage. Another catalog is asked by name, which may have passed on.
        if place.managed_versioning && connection.directory().is_none() {
            history.require_same_place().await?;
            let runs = files.chunk_by(|left, right| left.version + 1 == right.version);
            let ranges = runs.map(|run| VersionRange {
                start_version: Some(run[0].version),
                end_version: Some(run[0].version as i64 + run.len() as i64),
            });
            let request = DeleteTableVersions {
                id: history.id(),
                branch: None,
                ranges: Some(ranges.collect()),
                context: Some(gather([(EXPECTED_LOCATION.into(), place.location.clone())])),
            };
            let VersionsDeleted { .. } =
                connection.send(io, Request::BatchDeleteTableVersions(request)).await?;
        }
        store.delete(io, &files.iter().map(|file| file.object.key.clone()).collect::<Vec<_>>()).await
    }

    async fn put_back(&self, file: &VersionFile, content: &[u8]) -> Result<()> {
        let history @ History { io, store, .. } = self;
        history.require_no_drop().await?;
        store.put_with_retries(io, &file.object.key, content).await?;
        // A drop that began just now may have missed it.
        let outcome = history.require_no_drop().await;
        if outcome.as_ref().is_err_and(|error| error.code() == Code::InvalidTableState) {
            store.delete(io, std::slice::from_ref(&file.object.key)).await?;
        }
        outcome
    }

    /// Fails if LanceDB has tagged or restored one of the `chosen` versions too late to save it.
    async fn check_nothing_broke(&self, chosen: &[u64], deleted: &[Object]) -> Result<()> {
        let history @ History { io, store, place, .. } = self;
        for number in tags::referenced_versions(io, store).await? {
            if chosen.contains(&number)
                && unless(Code::TableVersionNotFound, history.require(Some(number)).await)?.is_none()
            {
                return Err(error!(
                    InvalidTableState,
                    "another program tagged or branched version {number} of {} as it was being deleted: that tag or \
                     branch now names nothing",
                    place.name()
                ));
            }
        }
        let Some(latest) = history.latest().await? else { return Ok(()) };
        let deleted: BTreeSet<_> = deleted.iter().map(|file| identity(&file.key)).collect();
        match latest.manifest.required_files()?.iter().find(|need| deleted.contains(identity(&need.key))) {
            None => Ok(()),
            Some(need) => Err(error!(
                InvalidTableState,
                "another program restored a version of {} as it was being deleted: version {} lacks {}. Restore the \
                 version before that restore",
                place.name(),
                latest.file.version,
                need.key
            )),
        }
    }
}

impl Cleanup {
    /// Deletes the versions a part at a time. LanceDB knows of no note, and may tag one at any moment: that one is
    /// put back.
    async fn delete_versions(
        &mut self,
        history: &History<'_>,
        latest: &Version,
        claim: &mut Claim,
        started: i64,
    ) -> Result<()> {
        let History { io, store, .. } = history;
        let mut pending = std::mem::take(&mut self.versions);
        while !pending.is_empty() {
            let mut bytes = 0u64;
            let fitting = pending.iter().take(DELETES_AT_ONCE).take_while(|file| {
                // A catalog need not tell sizes.
                let size = if file.object.size == 0 {
                    UNDO_BYTES / VERSIONS_AT_ONCE as u64
                } else {
                    file.object.size
                };
                bytes = bytes.saturating_add(size);
                bytes <= UNDO_BYTES
            });
            let part: Vec<_> = pending.drain(..fitting.count().max(1)).collect();
            let contents = each(&part, async |file| store.get(io, &file.object.key, None).await).await?;
            if claim.renew(io, store).await? {
                history.require_standing(latest).await?;
            }
            history.check_lease(started).await?;
            history.delete_part(&part).await?;
            let referenced = tags::referenced_versions(io, store).await?;
            for (file, content) in part.into_iter().zip(contents) {
                match content.filter(|_| referenced.contains(&file.version)) {
                    Some(content) => history.put_back(&file, &content).await?,
                    None => self.versions.push(file),
                }
            }
            pending.retain(|file| !referenced.contains(&file.version));
        }
        Ok(())
    }

    /// Leaves a note, and deletes the versions.
    pub(super) async fn begin_deletion(
        &mut self,
        history: &History<'_>,
        latest: &Version,
        expired: Vec<Object>,
    ) -> Result<Deletion> {
        let History { io, store, address, .. } = history;
        let started = io.now();
        let chosen: Vec<_> = self.versions.iter().map(|file| file.version).collect();
        let note = CleanupNote::new(chosen.clone(), keys(&self.files)).write(io, store).await?;
        let mut has_begun = false;
        let remove_versions = async {
            self.look_around(history).await?;
            let delete = async |claim: &mut Claim| {
                if address.has_version_hints() {
                    publish::remove_hint(io, store).await?;
                }
                has_begun = true;
                self.delete_versions(history, latest, claim, started).await
            };
            history.claiming(latest, delete).await
        };
        if let Err(error) = remove_versions.await {
            let is_dropped = newest_versions(io, store).await.is_ok_and(|newest| newest.files.is_empty());
            // Once versions have gone, only the note tells the next cleanup of their files.
            if is_dropped || !has_begun {
                cleaning::remove(io, store, [note]).await.ok();
            }
            if is_dropped {
                removal::tidy(io, store, None).await.ok();
            }
            return Err(error);
        }
        Ok(Deletion { chosen, spent: keys(&expired).into_iter().chain([note]).collect() })
    }

    pub(super) async fn delete_files(&mut self, history: &History<'_>, deletion: Deletion) -> Result<()> {
        let History { io, store, .. } = history;
        // A clone that was made by now is seen here. A later one finds its version gone.
        let removed = std::mem::take(&mut self.versions);
        self.look_around(history).await?;
        self.versions = removed;
        self.spare_needed_files();
        let index_folders = self.files.iter().filter(|file| file.key.starts_with("_indices/"));
        let index_folders: BTreeSet<_> =
            index_folders.map(|file| format!("_indices/{}/", identity(&file.key))).collect();
        store.delete(io, &keys(&self.files).into_iter().chain(index_folders).collect::<Vec<_>>()).await?;
        cleaning::remove(io, store, deletion.spent).await?;
        history.check_nothing_broke(&deletion.chosen, &self.files).await
    }
}
