//! The work on storage that follows a commit.

use super::plan::{AfterCommit, Change, Intent, Step};
use crate::base::io::{Io, each};
use crate::lance::namespace::dir::DirectoryNamespace;
use crate::lance::namespace::dir::clones::Survey;
use crate::lance::namespace::dir::drops::Removal;
use crate::lance::namespace::dir::path::listed_name;
use crate::lance::namespace::dir::storage::mark;
use crate::lance::namespace::id::Id;
use crate::lance::side_files::marker::{DEREGISTERED, RESERVED};
use crate::lance::side_files::root_note;
use crate::{Code, Error, Result};
use std::collections::BTreeSet;

impl DirectoryNamespace {
    /// Gives the failures, each with the position of its change.
    pub(super) async fn finish(
        &self,
        io: &Io,
        after_commit: AfterCommit,
        survey: Option<Survey>,
    ) -> Vec<(usize, Error)> {
        let AfterCommit { steps, removals, deregistered, migrated } = after_commit;
        let (last, first): (Vec<_>, _) = steps.into_iter().partition(|(_, step, _)| *step == Step::Prune);
        let mut failures = Vec::new();
        for (change, step, folder) in first {
            let place = format!("the catalog was changed, but not yet the folder {folder}");
            failures
                .extend(self.take(io, step, &folder).await.err().map(|error| (change, error.within(&place))));
        }
        // Only a later cascade's reply depends on these.
        each(&deregistered, async |(folder, id)| self.note_deregistered(io, folder, id).await).await.ok();
        if !removals.is_empty() {
            failures.extend(Box::pin(self.remove_all(io, removals, survey.unwrap_or_default())).await);
        }
        for (_, step, folder) in last {
            self.take(io, step, &folder).await.ok();
        }
        // The rows stand either way. One that this leaves without a folder is for `doctor` to find.
        self.forget_dropped(io, migrated).await.ok();
        failures
    }

    async fn take(&self, io: &Io, step: Step, folder: &str) -> Result<()> {
        match step {
            // The row is what declares the table; the marker only follows LanceDB's custom.
            Step::Reserve => mark(io, &self.store, folder, RESERVED).await.map(drop).or(Ok(())),
            Step::Hide => mark(io, &self.store, folder, DEREGISTERED).await.map(drop),
            Step::Reveal => self.store.delete(io, &[format!("{folder}/{DEREGISTERED}")]).await,
            Step::ForgetDeregistered => self.forget_deregistered(io, folder).await,
            Step::Prune => self.store.delete(io, &[format!("{folder}/")]).await,
        }
    }

    async fn remove_all(
        &self,
        io: &Io,
        mut removals: Vec<(usize, Removal)>,
        mut survey: Survey,
    ) -> Vec<(usize, Error)> {
        let unfinished = |(change, Removal { id, folder, .. }): (usize, Removal), error: Error| match error
            .code()
        {
            Code::TableNotFound => (change, error),
            _ => {
                let place =
                    format!("the folder {folder} is not yet deleted; run the drop again, or drop table {id}");
                (change, error.within(&place))
            }
        };
        // LanceDB heeds no mark, so its new clones are looked for just before the deletions, and again after them.
        let spares_clones = removals.iter().any(|(_, removal)| !removal.force);
        if spares_clones {
            match self.look_again(io, &survey).await {
                Ok(new) => survey.add(new),
                Err(error) => {
                    return removals.into_iter().map(|removal| unfinished(removal, error.clone())).collect();
                }
            };
        }
        let mut failures = Vec::new();
        let mut removed = Vec::new();
        let is_single = removals.len() == 1;
        removals.iter_mut().for_each(|(_, removal)| removal.prunes_notes = is_single);
        // A clone's source can go only once the clone has, hence the rounds.
        while !removals.is_empty() {
            let remove = async |(_, removal): &(usize, Removal)| {
                Ok(self.remove_folder(io, removal, &survey).await.err())
            };
            let errors = each(&removals, remove).await.unwrap_or_default();
            let has_progress = errors.iter().any(Option::is_none);
            for (removal, error) in std::mem::take(&mut removals).into_iter().zip(errors) {
                match error {
                    Some(error) if has_progress && error.code() == Code::InvalidTableState => {
                        removals.push(removal)
                    }
                    Some(error) => failures.push(unfinished(removal, error)),
                    None => removed.push(removal),
                }
            }
        }
        if !is_single {
            self.store.delete(io, &[root_note::FOLDER.into()]).await.ok();
        }
        removed.retain(|(_, removal)| !removal.force);
        if !removed.is_empty() {
            let latecomers = self.look_again(io, &survey).await;
            for (change, Removal { id, folder, .. }) in removed {
                let error = match &latecomers {
                    Ok(latecomers) => self.broken_by_drop(latecomers, &id, &folder),
                    Err(error) => Some(
                        error
                            .clone()
                            .within(&format!("table {id} was dropped, but the last look for clones failed")),
                    ),
                };
                failures.extend(error.map(|error| (change, error)));
            }
        }
        failures
    }

    /// A migration that committed before now is seen here. A later one sees for itself that the table is gone.
    pub(in crate::lance::namespace::dir) async fn forget_if_migrated(&self, io: &Io, id: &Id) -> Result<()> {
        if self.latest_catalog(io).await?.get(&id.key()).is_some() {
            let forget = Intent::Forget { id: id.clone(), even_if_empty: false };
            self.commit(io, &[Change::new(io, forget)], true).await?;
        }
        Ok(())
    }

    /// Removes the rows of those root tables whose folders are gone.
    pub(crate) async fn forget_dropped(&self, io: &Io, mut migrated: Vec<Id>) -> Result<()> {
        if migrated.is_empty() {
            return Ok(());
        }
        let root = self.root_contents(io).await?;
        let folders: BTreeSet<_> = root.table_folders().filter_map(listed_name).collect();
        migrated.retain(|id| !folders.contains(id.name()));
        let forget =
            migrated.into_iter().map(|id| Change::new(io, Intent::Forget { id, even_if_empty: true }));
        match forget.collect::<Vec<_>>() {
            changes if changes.is_empty() => Ok(()),
            changes => self.commit(io, &changes, false).await.map(drop),
        }
    }
}
