//! One run's folder in a trash: `RUN/record.json`, and each file's copy as `RUN/files/KEY`.

use super::record::Record;
use super::report::{File, Report, RunFiles, Why};
use super::trash::Trash;
use crate::audit::orphans::announce;
use crate::audit::{Count, uri};
use crate::base::io::{Copied, Io, Object, PARALLEL, Task, join_all};
use crate::base::{json, time};
use crate::{Code, Result, error};

/// How many keys go into one request to empty the trash.
const DELETE_KEYS: usize = 1000;
/// How far this machine's clock may be from the store's.
const MAX_SKEW_MS: u64 = 3_600_000;
/// A copy shows that its original is as listed. After this long, that is asked again before deleting it, since a store
/// may ignore the delete's condition.
const FRESH_MS: i64 = 10_000;
const CHANGED: &str = "it has changed since it was listed";

pub(super) struct Run<'a> {
    pub trash: &'a Trash,
    pub id: String,
    pub record: Record,
    /// The files to move or, of a stored run, the copies. Either way the key is the original's canonical path.
    pub files: Vec<Object>,
}

impl<'a> Run<'a> {
    pub(super) fn new(trash: &'a Trash, id: &str, record: Record) -> Self {
        Self { trash, id: id.to_owned(), record, files: Vec::new() }
    }

    /// `None` if it has no record. Fails as [`Code::Corrupt`] if the record cannot be trusted.
    pub(super) fn load<'b>(io: &'b Io, trash: &'a Trash, id: &'b str) -> Task<'b, Result<Option<Self>>>
    where
        'a: 'b,
    {
        Box::pin(async move {
            let place = trash.place();
            let Some(bytes) = place.get(io, &format!("{id}/record.json"), None).await? else {
                return Ok(None);
            };
            let mut run = Self::new(trash, id, Record::read(&bytes)?);
            if !run.record.files.keys().all(|path| trash.covers(path)) {
                return Err(error!(Corrupt, "its record names files outside this warehouse"));
            }
            // Listed from above its own folder, so that on disk no symbolic link to a folder is followed.
            let copies = format!("{id}/files/");
            for object in place.list_all(io, id, false).await?.objects {
                if let Some(key) = object.key.strip_prefix(&copies) {
                    run.files.push(Object { key: format!("{}{key}", uri::root(&trash.folder)), ..object });
                }
            }
            Ok(Some(run))
        })
    }

    /// The store's key of `name` in the run's folder.
    fn key(&self, name: &str) -> String {
        format!("{}{}/{name}", self.trash.key(&self.trash.folder), self.id)
    }

    pub(super) fn key_of_copy(&self, path: &str) -> String {
        self.trash.key(&self.path_of_copy(path)).to_owned()
    }

    /// The canonical path of the copy of `path`.
    pub(super) fn path_of_copy(&self, path: &str) -> String {
        format!("{}{}/files/{}", self.trash.folder, self.id, &path[uri::root(&self.trash.folder).len()..])
    }

    /// Whether a file of the copy's size is in the original's place. Any size will do for a copy that may be cut short.
    pub(super) async fn is_in_place(&self, io: &Io, copy: &Object) -> Result<bool> {
        let file = self.trash.store.head(io, self.trash.key(&copy.key)).await?;
        Ok(file.is_some_and(|file| file.size == copy.size || !self.is_recorded(copy)))
    }

    /// Whether it is a whole copy of a file of the record.
    pub(super) fn is_recorded(&self, copy: &Object) -> bool {
        self.record.files.get(&copy.key) == Some(&copy.size)
    }

    pub(super) fn save(&self, io: &'a Io) -> Task<'a, Result<bool>> {
        self.trash.store.put(io, &self.key("record.json"), json::to_bytes(&self.record), false)
    }

    /// Saves the record, and fails if the store gives it another time than this machine's. Every age depends on that.
    pub(super) fn save_and_check_clock<'b>(&'b self, io: &'b Io) -> Task<'b, Result<()>> {
        Box::pin(async move {
            self.save(io).await?;
            let stored = self.trash.store.head(io, &self.key("record.json")).await?;
            match stored.and_then(|record| record.modified) {
                Some(theirs) if theirs.abs_diff(io.now()) > MAX_SKEW_MS => Err(error!(
                    InvalidTableState,
                    "this machine's clock says {} and the store's {}, so no age can be trusted",
                    time::rfc3339(io.now()),
                    time::rfc3339(theirs)
                )),
                _ => Ok(()),
            }
        })
    }

    /// Moves `files` into the trash, and takes from the record each that stays.
    pub(super) async fn move_files(&mut self, io: &Io, report: &mut Report) -> Result<()> {
        let trash = self.trash;
        for batch in std::mem::take(&mut self.files).chunks(PARALLEL) {
            announce(io, "moving", report.moved.len() as u64).await?;
            let original = |file: &Object| Object { key: trash.key(&file.key).to_owned(), ..file.clone() };
            let copy = |file| trash.store.copy(io, &original(file), &self.key_of_copy(&file.key), false);
            let began = io.now();
            let outcomes = join_all(batch.iter().map(copy).collect()).await;
            if !self.record.may_delete(io.now()) {
                return Err(error!(InvalidTableState, "a run moves files for one day at most; run it again"));
            }
            let mut copied = Vec::new();
            let mut originals = Vec::new();
            for (file, outcome) in batch.iter().zip(outcomes) {
                let (why, explanation) = match &outcome {
                    Ok(Copied::Done { source_tag }) => {
                        copied.push(file);
                        originals.push(Object { tag: source_tag.clone(), ..original(file) });
                        continue;
                    }
                    Ok(Copied::Absent) => (Why::Gone, "it has gone since it was listed"),
                    Ok(_) => (Why::Changed, CHANGED),
                    Err(cause) if cause.code() == Code::Unsupported => (Why::CannotCopy, cause.message()),
                    Err(cause) => (Why::Failed, cause.message()),
                };
                report.leave(&file.key, file.size, why, explanation);
                self.record.files.remove(&file.key);
            }
            let kept = trash.store.delete_sources(io, originals, io.now() - began > FRESH_MS).await;
            // After a failure, any of them may have gone.
            for (position, file) in copied.into_iter().enumerate() {
                if kept.as_ref().is_ok_and(|kept| kept.contains(&position)) {
                    report.leave(&file.key, file.size, Why::Changed, CHANGED);
                    self.record.files.remove(&file.key);
                } else {
                    report.moved.push(File::new(&file.key, file.size));
                }
            }
            kept?;
        }
        Ok(())
    }

    /// Puts back each of `copies` whose place is free. Gives for each `None` if it did, or why it did not.
    pub(super) fn restore<'b>(
        &'b self,
        io: &'b Io,
        copies: &'b [&Object],
        report: &'b mut Report,
    ) -> Task<'b, Vec<Option<Why>>> {
        Box::pin(async move {
            let mut all = Vec::new();
            for batch in copies.chunks(PARALLEL) {
                // Putting back must not depend on showing progress.
                announce(io, "restoring", report.restored.len() as u64).await.ok();
                let tasks =
                    batch.iter().map(|copy| Box::pin(self.restore_one(io, copy, report.dry_run)) as Task<_>);
                let outcomes: Vec<Result<Option<Why>>> = join_all(tasks.collect()).await;
                for (copy, outcome) in batch.iter().zip(outcomes) {
                    let why = outcome.as_ref().map_or(Some(Why::Failed), |why| *why);
                    let explanation = match (&outcome, why) {
                        (Err(cause), _) => cause.message(),
                        (_, Some(Why::Differs)) => "a file of another size is in its place",
                        (_, Some(Why::Lost)) => "its copy has left the trash",
                        _ => "",
                    };
                    match why {
                        None => report.restored.push(File::new(&copy.key, copy.size)),
                        Some(Why::Exists) => {}
                        Some(why) => report.leave(&copy.key, copy.size, why, explanation),
                    }
                    all.push(why);
                }
            }
            all
        })
    }

    async fn restore_one(&self, io: &Io, copy: &Object, is_dry: bool) -> Result<Option<Why>> {
        let store = &self.trash.store;
        let key = self.trash.key(&copy.key);
        let mut present = store.head(io, key).await?;
        if present.is_none() {
            let source = Object { key: self.key_of_copy(&copy.key), ..copy.clone() };
            let is_back = match is_dry {
                true => store.head(io, &source.key).await?.is_some(),
                false => matches!(store.copy(io, &source, key, true).await?, Copied::Done { .. }),
            };
            if is_back {
                return Ok(None);
            }
            // Another run may have been quicker.
            present = store.head(io, key).await?;
        }
        Ok(Some(match present {
            Some(file) if file.size == copy.size => Why::Exists,
            Some(_) => Why::Differs,
            None => Why::Lost,
        }))
    }

    /// Deletes the `copies` for good.
    pub(super) fn discard<'b>(&'b self, io: &'b Io, copies: &'b [&Object]) -> Task<'b, Result<()>> {
        Box::pin(async move {
            for (position, batch) in copies.chunks(DELETE_KEYS).enumerate() {
                announce(io, "emptying", (position * DELETE_KEYS) as u64).await?;
                let keys: Vec<_> = batch.iter().map(|copy| self.key_of_copy(&copy.key)).collect();
                self.trash.store.delete(io, &keys).await?;
            }
            Ok(())
        })
    }

    /// The record goes last, so that a run which is half emptied is still known.
    pub(super) async fn forget(&self, io: &Io) -> Result<()> {
        self.trash.store.delete(io, &[self.key("record.json"), self.key("")]).await
    }

    pub(super) fn summary(&self, copies: &[&Object]) -> RunFiles {
        let mut count = Count::default();
        copies.iter().for_each(|copy| count.add(1, copy.size));
        RunFiles::new(&self.id, count)
    }
}
