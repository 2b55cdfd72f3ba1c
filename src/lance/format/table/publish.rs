//! Creating a version's file, and finding out whether it has become part of the table.
//!
//! Create-if-absent also succeeds on a number that was pruned, and in a table that was dropped or made anew. So
//! a writer looks again after its put, and acknowledges only what it finds standing.

use super::versions::HINT;
use super::{Fragment, Manifest, Naming, Newest, Version, VersionFile, newest_versions, read_manifest};
use crate::base::io::{Io, Retry, Store};
use crate::{Code, Error, Result, error};
use std::collections::BTreeSet;

/// How a create-if-absent ended.
pub(crate) enum Created {
    Ours,
    /// Another writer's file has the key.
    Theirs,
    /// Storage refused the put outright, so it cannot have happened.
    Refused(Error),
}

fn is_refusal(error: &Error) -> bool {
    use Code::*;
    matches!(
        error.code(),
        PermissionDenied | Unauthenticated | Unsupported | NotSupported | InvalidInput | Throttling
    )
}

pub(crate) fn unknown_outcome(table: &Store, key: &str, cause: Error) -> Error {
    cause.within(&format!("{} may or may not be committed; that is not known", table.full_key(key)))
}

/// Creates `key` and finds out whose file it is. After an error that is still unknown: the put may
/// even land later, so whatever `bytes` names must be left in place.
pub(crate) async fn create(io: &Io, table: &Store, key: &str, bytes: &[u8]) -> Result<Created> {
    let mut retry = Retry::STORAGE;
    let mut failure = None;
    loop {
        match table.put(io, key, bytes.to_vec(), true).await {
            Ok(true) => return Ok(Created::Ours),
            Ok(false) => {}
            Err(error) if failure.is_none() && is_refusal(&error) => return Ok(Created::Refused(error)),
            Err(error) => failure = Some(error),
        }
        // Even "exists" is read back: the file may be from an earlier try whose reply was lost.
        match table.get(io, key, None).await {
            Ok(Some(found)) => return Ok(if found == bytes { Created::Ours } else { Created::Theirs }),
            // The winner's version has been pruned already.
            Ok(None) if failure.is_none() => return Ok(Created::Theirs),
            Ok(None) => {}
            Err(error) => failure = Some(error),
        }
        if let (false, Some(cause)) = (retry.wait(io).await?, &failure) {
            return Err(unknown_outcome(table, key, cause.clone()));
        }
    }
}

/// Removes LanceDB's note of the latest version, which must be gone before a commit.
///
/// A LanceDB handle that is at the hinted version looks only for the next number. Once that is pruned, it commits
/// there and loses its write. Without a hint it lists. Removing the hint first is safe wherever the writer dies,
/// which rewriting it afterwards is not.
pub(crate) async fn remove_hint(io: &Io, table: &Store) -> Result<()> {
    let remove = async || match table.head(io, HINT).await? {
        Some(_) => table.delete(io, &[HINT.to_owned()]).await,
        None => Ok(()),
    };
    Retry::STORAGE.run(io, remove).await
}

/// The file to look for before building on `base`. A version that was put into a dropped table is its latest until
/// its writer withdraws it, and only its missing files give it away.
pub(crate) fn oldest_inherited_file(base: Option<&Version>, next: &Manifest) -> Option<String> {
    let oldest = next.keys_under(None).into_iter().next()?;
    base?.manifest.keys_under(None).contains(&oldest).then_some(oldest)
}

/// Where a version stands just after its file was created.
pub(crate) enum Standing {
    Latest(VersionFile),
    /// Later versions exist, which may or may not build on it. `next` is the earliest one seen.
    Followed {
        next: VersionFile,
        has_base: bool,
    },
    /// Its table was dropped or made anew. It has been withdrawn.
    Dropped,
}

/// `base` is the version that `ours` was built on.
pub(crate) async fn standing(
    io: &Io,
    table: &Store,
    base: Option<&Version>,
    ours: &Version,
) -> Result<Standing> {
    let Newest { mut files, is_dropping, .. } = newest_versions(io, table).await?;
    let mut is_base = None;
    if let Some(base) = base {
        let found = match files.iter().find(|file| file.object.key == base.key()) {
            Some(file) => Some(file.object.clone()),
            None => table.head(io, base.key()).await?,
        };
        is_base = match found {
            Some(found) if base.is(io, table, &found).await? => Some(true),
            // A file that went while it was being compared was pruned, not replaced.
            Some(_) => table.head(io, base.key()).await?.map(|_| false),
            None => None,
        };
    }
    if let Some(next) = files.iter().find(|file| file.version > ours.file.version) {
        return Ok(Standing::Followed { next: next.clone(), has_base: is_base == Some(true) });
    }
    let Some(own) = files.pop_if(|file| file.version == ours.file.version) else {
        // A drop that was waiting for this writer hides its version.
        if is_dropping {
            withdraw(io, table, ours).await?;
        }
        return Ok(Standing::Dropped);
    };
    // Another base, or none, proves nothing by itself: a clean-up may have just pruned it, and a slow writer may
    // then have taken its number.
    let stands = match (is_base, base) {
        (Some(true), _) => true,
        // A drop that still has versions to delete lists them again, and takes ours along.
        (None, _) if is_dropping => !files.is_empty(),
        (_, Some(base)) if !files.is_empty() && is_made_anew(io, table, base, is_base.is_some()).await? => {
            false
        }
        _ => has_files(io, table, ours).await?,
    };
    if stands {
        return Ok(Standing::Latest(own));
    }
    withdraw(io, table, ours).await.map(|()| Standing::Dropped)
}

/// A drop takes all files, so the oldest and the newest stand for the rest.
pub(crate) async fn has_files(io: &Io, table: &Store, version: &Version) -> Result<bool> {
    let keys = version.manifest.keys_under(None);
    for key in keys.first().into_iter().chain(keys.last().filter(|_| keys.len() > 1)) {
        if table.head(io, key).await?.is_none() {
            return Ok(false);
        }
    }
    Ok(true)
}

/// Whether a first version was written after the base. Unless the base `is_replaced`, the writers' clocks must
/// agree with the store's.
async fn is_made_anew(io: &Io, table: &Store, base: &Version, is_replaced: bool) -> Result<bool> {
    for key in [Naming::V2, Naming::V1].map(|naming| naming.key(1)) {
        if table.head(io, &key).await?.is_some_and(|first| first.modified >= base.file.object.modified) {
            let is_later = |first: Manifest| first.timestamp > base.manifest.timestamp;
            return Ok(is_replaced || read_manifest(io, table, &key).await?.is_some_and(is_later));
        }
    }
    Ok(false)
}

/// Deletes a version that is no part of the table, unless its key has passed to another.
pub(crate) async fn withdraw(io: &Io, table: &Store, ours: &Version) -> Result<()> {
    match ours.is_stored(io, table).await? {
        true => table.delete(io, &[ours.key().to_owned()]).await,
        false => Ok(()),
    }
}

/// What became of a commit of rows.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Outcome {
    Committed,
    /// Another writer had the number.
    Lost,
    /// The number had been used and pruned. A cleanup may have seen the version, and may yet delete its new file.
    Withdrawn,
    Dropped,
}

/// Whether `ours` may have taken a number that a cleanup had freed, though its base is still there: a tag has kept
/// the base, or a later version was stored first.
async fn may_be_late(io: &Io, table: &Store, ours: &Version, later: &VersionFile) -> Result<bool> {
    let stored = table.head(io, ours.key()).await?.and_then(|file| file.modified);
    Ok(stored.zip(later.object.modified).is_some_and(|(ours, later)| ours > later)
        || super::tags::referenced_versions(io, table).await?.contains(&(ours.file.version - 1)))
}

/// Whether a `later` version builds on `ours`, if their fragments and those of our `base` tell.
fn builds_on(base: &[Fragment], ours: &[Fragment], later: &[Fragment]) -> Option<bool> {
    let keys = |fragments: &[Fragment]| BTreeSet::from_iter(fragments.iter().flat_map(Fragment::keys));
    let (inherited, own) = (keys(base), keys(ours));
    if keys(later).iter().any(|key| own.contains(key) && !inherited.contains(key)) {
        return Some(true);
    }
    let is_new = |new: &&Fragment| !base.iter().any(|old| old.id == new.id && old.files == new.files);
    let has_other_past = match ours.last().filter(is_new) {
        Some(new) => later.iter().any(|namesake| namesake.id == new.id),
        // A delete or a restore need not bring a fragment. Then those that it changed or removed tell.
        None => later.iter().any(|old| !ours.contains(old) && base.contains(old)),
    };
    has_other_past.then_some(false)
}

/// Settles a version of rows whose file was just created.
pub(crate) async fn confirm(
    io: &Io,
    table: &Store,
    base: Option<&Version>,
    ours: &Version,
) -> Result<Outcome> {
    let settle = async || {
        let (next, has_base) = match standing(io, table, base, ours).await? {
            Standing::Latest(_) => return Ok(Outcome::Committed),
            Standing::Dropped => return Ok(Outcome::Dropped),
            Standing::Followed { next, has_base } => (next, has_base),
        };
        let later = read_manifest(io, table, &next.object.key).await?.map(|manifest| manifest.fragments);
        let earlier = base.map_or(&[][..], |base| &base.manifest.fragments);
        match builds_on(earlier, &ours.manifest.fragments, &later.unwrap_or_default()) {
            Some(true) => Ok(Outcome::Committed),
            Some(false) => withdraw(io, table, ours).await.map(|()| Outcome::Withdrawn),
            None if base.is_none() && ours.file.version + 1 == next.version => Ok(Outcome::Committed),
            None if has_base && !may_be_late(io, table, ours, &next).await? => Ok(Outcome::Committed),
            None => Err(error!(
                Storage,
                "the table was rewritten and may have been cleaned up at the same moment"
            )),
        }
    };
    Retry::STORAGE.run(io, settle).await.map_err(|cause| unknown_outcome(table, ours.key(), cause))
}
