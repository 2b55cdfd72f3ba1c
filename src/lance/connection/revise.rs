//! Committing a version that depends on the rows of the one before it, whoever else is writing.
//!
//! Such a version is only ever built on the latest one. If another writer comes first, it is worked out again on that
//! writer's version, so the outcome is always that of one change after the other.

use super::history::History;
use super::identity::Seen;
use super::write::{COMMIT_RETRY, outrun};
use super::{Connection, Table};
use crate::base::io::{Io, Task, each};
use crate::lance::format::publish::Outcome;
use crate::lance::format::removal::{self, Claim};
use crate::lance::format::{Manifest, Version};
use crate::{Code, Result};

pub(super) trait Reviser {
    /// The version after `base`, with its new files stored, or `None` if the table stays as it is. It is asked again
    /// for each newer base, and keeps what it can use again.
    fn revise<'a>(
        &'a mut self,
        history: &'a History<'_>,
        base: &'a Manifest,
        uploads: &'a mut Uploads,
    ) -> Task<'a, Result<Option<Manifest>>>;
}

/// The files that were stored for a version that is yet to come. Those that it does not name are deleted in the end.
#[derive(Default)]
pub(super) struct Uploads {
    keys: Vec<String>,
    claim: Option<Claim>,
}

impl Uploads {
    /// Stores each key's bytes.
    pub(super) async fn put(&mut self, history: &History<'_>, files: &[(String, Vec<u8>)]) -> Result<()> {
        self.keys.extend(files.iter().map(|(key, _)| key.clone()));
        let put = async |(key, bytes): &(String, Vec<u8>)| {
            history.store.put_with_retries(history.io, key, bytes).await
        };
        each(files, put).await.map(drop)
    }

    /// Whether a file from an earlier attempt can be named again.
    pub(super) async fn holds(&self, history: &History<'_>, key: &str) -> Result<bool> {
        Ok(self.keys.iter().any(|own| own == key) && history.store.head(history.io, key).await?.is_some())
    }

    /// A drop knows of a writer by its new data file. One that has none must claim the folder itself.
    async fn announce(&mut self, history: &History<'_>, named: &[String]) -> Result<()> {
        match &mut self.claim {
            Some(claim) => drop(claim.renew(history.io, &history.store).await?),
            None if named.iter().any(|key| key.starts_with("data/")) => {}
            None => self.claim = Some(Claim::take(history.io, &history.store).await?),
        }
        Ok(())
    }

    /// Takes out the keys that `manifest` names.
    fn take_named(&mut self, manifest: &Manifest) -> Vec<String> {
        let named = std::collections::BTreeSet::from_iter(manifest.keys_under(None));
        self.keys.extract_if(.., |key| named.contains(key)).collect()
    }

    /// If this fails, the files only take up space.
    async fn discard(&mut self, history: &History<'_>, is_dropped: bool) {
        let keys = std::mem::take(&mut self.keys);
        if let Some(claim) = self.claim.take() {
            claim.give_up(history.io, &history.store).await;
        }
        match is_dropped {
            true => removal::tidy(history.io, &history.store, keys).await.ok(),
            false => history.store.delete(history.io, &keys).await.ok(),
        };
    }
}

impl Connection {
    /// Commits what `reviser` makes of the latest version, and shows the table at the resulting one.
    pub(super) async fn revise(&self, io: &Io, table: &mut Table, reviser: &mut dyn Reviser) -> Result<()> {
        table.check_unpinned()?;
        let history = History::open_to_write(self, io, &mut table.place).await?;
        let mut uploads = Uploads::default();
        let outcome = history.revise(table.seen.clone(), reviser, &mut uploads).await;
        let is_gone = outcome.as_ref().is_err_and(|error| error.code() == Code::TableNotFound);
        uploads.discard(&history, is_gone).await;
        if is_gone {
            self.forget_dropped(io, &table.place.id).await;
        }
        table.show(io, &outcome?.manifest);
        self.note_change(io, &table.place.id);
        Ok(())
    }
}

impl History<'_> {
    async fn revise(
        &self,
        mut seen: Option<Seen>,
        reviser: &mut dyn Reviser,
        uploads: &mut Uploads,
    ) -> Result<Box<Version>> {
        let mut retry = COMMIT_RETRY;
        loop {
            let base = self.require(None).await?;
            self.require_same(self.identify(seen.as_ref(), &base).await?)?;
            seen = Some(Seen::of(&base.manifest));
            base.manifest.check_appendable()?;
            match reviser.revise(self, &base.manifest, uploads).await {
                Ok(None) => return Ok(base),
                Ok(Some(manifest)) => {
                    let next = Box::new(Version::unwritten(manifest, base.file.naming));
                    if self.commit_revision(&base, &next, uploads).await? {
                        return Ok(next);
                    }
                }
                Err(error) if matches!(error.code(), Code::InvalidInput | Code::Schema) => return Err(error),
                Err(error) if self.is_at(Some(&base)).await? => return Err(error),
                // The files that were being read may have been replaced and cleaned up.
                Err(_) => {}
            }
            if !retry.wait(self.io).await? {
                return Err(outrun(self.place));
            }
        }
    }

    /// False if another writer came first.
    async fn commit_revision(&self, base: &Version, next: &Version, uploads: &mut Uploads) -> Result<bool> {
        let named = uploads.take_named(&next.manifest);
        let prepared = match uploads.announce(self, &named).await {
            Ok(()) => self.prepare(Some(base), next).await,
            Err(error) => Err(error),
        };
        if !matches!(prepared, Ok(true)) {
            uploads.keys.extend(named);
            return prepared;
        }
        // After an error the version may yet land, so its files stay and the claim is left to lapse.
        let claim = uploads.claim.take();
        let outcome = self.publish(Some(base), next).await?;
        uploads.claim = claim;
        if outcome != Outcome::Committed {
            uploads.keys.extend(named);
        }
        match outcome {
            Outcome::Dropped => return Err(self.place.dropped()),
            Outcome::Withdrawn => uploads.discard(self, false).await,
            _ => {}
        }
        Ok(outcome == Outcome::Committed)
    }
}
