//! The work on storage that follows a commit.

use super::plan::{Aftermath, Change, Intent, Step};
use crate::base::io::{Io, each};
use crate::lance::namespace::dir::DirectoryNamespace;
use crate::lance::namespace::dir::drops::Removal;
use crate::lance::namespace::dir::path::listed_name;
use crate::lance::namespace::dir::storage::{DEREGISTERED, RESERVED, mark};
use crate::lance::namespace::id::Id;
use crate::{Code, Error, Result};
use std::collections::BTreeSet;

impl DirectoryNamespace {
    /// Gives the failures, each with the position of its change.
    pub(super) async fn finish(&self, io: &Io, aftermath: Aftermath) -> Vec<(usize, Error)> {
        let Aftermath { steps, mut removals, migrated } = aftermath;
        let (last, first): (Vec<_>, _) = steps.into_iter().partition(|(_, step, _)| *step == Step::Prune);
        let mut failures = Vec::new();
        for (change, step, folder) in first {
            let place = format!("the catalog was changed, but not yet the folder {folder}");
            failures
                .extend(self.take(io, step, &folder).await.err().map(|error| (change, error.within(&place))));
        }
        // A clone's source can go only once the clone has, hence the rounds.
        while !removals.is_empty() {
            let remove = async |(_, removal): &(usize, Removal)| Ok(self.remove(io, removal).await.err());
            let errors = each(&removals, remove).await.unwrap_or_default();
            let has_progress = errors.iter().any(Option::is_none);
            for ((change, removal), error) in std::mem::take(&mut removals).into_iter().zip(errors) {
                match error {
                    Some(error) if has_progress && error.code() == Code::InvalidTableState => {
                        removals.push((change, removal));
                    }
                    Some(error) => {
                        let Removal { id, folder, .. } = removal;
                        let place = format!(
                            "the folder {folder} is not yet deleted; run the drop again, or drop table {id}"
                        );
                        failures.push((change, error.within(&place)));
                    }
                    None => {}
                }
            }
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
            Step::Prune => self.store.delete(io, &[format!("{folder}/")]).await,
        }
    }

    async fn remove(&self, io: &Io, removal: &Removal) -> Result<()> {
        let remains = self.take_down(io, removal).await?;
        // A migration that committed before now is seen here. A later one sees for itself that the table is gone.
        if removal.is_listed && self.latest_catalog(io).await?.get(&removal.id.key()).is_some() {
            let forget = Intent::Forget { id: removal.id.clone(), even_if_empty: false };
            self.commit(io, &[Change::new(io, forget)], true).await?;
        }
        self.clear(io, removal, remains).await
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
