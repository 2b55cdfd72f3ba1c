//! Telling the table that a handle was opened on from another that has taken its name or its folder.
//!
//! A Lance table has no id. So a handle remembers a version that it saw, and one of that version's data files.

use super::history::History;
use super::unless;
use crate::base::error::Kind;
use crate::lance::format::removal::{self, Claim};
use crate::lance::format::{Key, Manifest, Version, newest_versions};
use crate::lance::namespace::Action;
use crate::{Code, Result, error};
use serde::{Deserialize, Serialize};
use std::rc::Rc;

/// What tells a commit from others with its number.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub(super) struct Seen {
    pub version: u64,
    timestamp: i64,
    transaction: Option<String>,
    /// Such names are random, so only later versions of the same table have this one.
    newest_file: Option<String>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Identity {
    Same,
    Other,
    /// The version that was seen has been cleaned up, and its rows rewritten.
    Unknown,
}

fn own_files(manifest: &Manifest) -> impl DoubleEndedIterator<Item = &String> {
    let files = manifest.fragments.iter().flat_map(|fragment| &fragment.files);
    files.filter(|file| file.base_id.is_none()).map(|file| &file.path)
}

impl Seen {
    pub(super) fn of(manifest: &Manifest) -> Self {
        Self {
            version: manifest.version,
            timestamp: manifest.timestamp,
            transaction: manifest.transaction_id(),
            newest_file: own_files(manifest).next_back().cloned(),
        }
    }

    pub(super) fn is_before(&self, manifest: &Manifest) -> bool {
        self.version < manifest.version
    }

    pub(super) fn is(&self, manifest: &Manifest) -> bool {
        (self.version, self.timestamp) == (manifest.version, manifest.timestamp)
            && self.transaction == manifest.transaction_id()
            && self.newest_file.as_ref() == own_files(manifest).next_back()
    }

    fn shares_file_with(&self, manifest: &Manifest) -> bool {
        self.newest_file.as_ref().is_some_and(|seen| {
            own_files(manifest).rev().any(|file| file == seen) || manifest.transaction_names(seen)
        })
    }
}

impl History<'_> {
    pub(super) fn cache_key(&self, commit: &Seen) -> Key {
        let key = self.connection.row_cache.key("manifest");
        let key = key.number(self.store.id().into()).text(&self.store.full_key(""));
        let key = key.number(commit.version).number(commit.timestamp as u64);
        key.text(commit.transaction.as_deref().unwrap_or(""))
            .text(commit.newest_file.as_deref().unwrap_or(""))
    }

    /// Caches a version for the queries that follow.
    pub(super) fn keep(&self, manifest: Manifest) -> Rc<Manifest> {
        let manifest = Rc::new(manifest);
        self.connection.row_cache.keep(
            self.cache_key(&Seen::of(&manifest)),
            manifest.clone(),
            manifest.bytes(),
        );
        manifest
    }

    /// Whose version `latest` is. It costs a read only if the rows were rewritten since the handle last looked.
    pub(super) async fn identify(&self, seen: Option<&Seen>, latest: &Version) -> Result<Identity> {
        let Some(seen) = seen else { return Ok(Identity::Same) };
        if seen.is(&latest.manifest) || seen.shares_file_with(&latest.manifest) {
            return Ok(Identity::Same);
        }
        if !seen.is_before(&latest.manifest) {
            return Ok(Identity::Other);
        }
        Ok(match self.find(seen.version, latest.file.naming).await? {
            Some(found) if seen.is(&found.manifest) => Identity::Same,
            Some(_) => Identity::Other,
            None => Identity::Unknown,
        })
    }

    pub(super) fn require_same(&self, identity: Identity) -> Result<()> {
        let name = self.place.name();
        match identity {
            Identity::Same => Ok(()),
            Identity::Other => Err(error!(
                TableNotFound,
                "{name} is no longer the table that was opened: it was dropped, renamed or replaced; open it again"
            )),
            Identity::Unknown => Err(error!(
                ConcurrentModification,
                "{name} was rewritten and cleaned up since this handle last saw it, and may be another table by \
                 now; call checkoutLatest, or open it again"
            )),
        }
    }

    /// The latest version, if the name and the folder still are those of the handle's table.
    pub(super) async fn own_latest(&self, seen: Option<&Seen>) -> Result<Box<Version>> {
        if seen.is_some() {
            self.require_same_place().await?;
        }
        let latest = self.require(None).await?;
        self.require_same(self.identify(seen, &latest).await?)?;
        Ok(latest)
    }

    /// Does `work` while no other table can take the folder of the one that has `version`.
    pub(super) async fn claiming<T>(
        &self,
        version: &Version,
        work: impl AsyncFnOnce(&mut Claim) -> Result<T>,
    ) -> Result<T> {
        let (io, store) = (self.io, &self.store);
        let mut claim = Claim::take(io, store).await?;
        let outcome = match self.require_standing(version).await {
            Err(error) => Err(error),
            Ok(()) => match work(&mut claim).await {
                // A request that failed may still land, so its claim is left to lapse.
                Err(error) if error.code().kind() == Kind::Storage => return Err(error),
                // The folder was open to a new table meanwhile.
                Ok(done) if claim.has_lapsed(io) => self.require_standing(version).await.map(|()| done),
                outcome => outcome,
            },
        };
        claim.give_up(io, store).await;
        if outcome.is_err() && newest_versions(io, store).await.is_ok_and(|newest| newest.files.is_empty()) {
            removal::tidy(io, store, None).await.ok();
        }
        outcome
    }

    /// Fails unless the folder still holds the table that has `version`, and no drop of it has begun.
    pub(super) async fn require_standing(&self, version: &Version) -> Result<()> {
        self.require_no_drop().await?;
        if version.is_stored(self.io, &self.store).await? {
            return Ok(());
        }
        Err(error!(
            ConcurrentModification,
            "{} was dropped or cleaned up meanwhile; try again",
            self.place.name()
        ))
    }

    pub(super) async fn require_no_drop(&self) -> Result<()> {
        match newest_versions(self.io, &self.store).await?.is_dropping {
            true => Err(removal::being_dropped(&self.place.name())),
            false => Ok(()),
        }
    }

    pub(super) async fn require_same_place(&self) -> Result<()> {
        let mut place = self.place.clone();
        let located = self.connection.locate(self.io, Action::DescribeTable, &mut place).await;
        match unless(Code::TableNotFound, located)? {
            Some(()) => Ok(()),
            None => self.require_same(Identity::Other),
        }
    }
}
