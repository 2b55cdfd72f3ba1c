//! The names of version files, and finding them in a table's folder.

use super::Manifest;
use crate::Result;
use crate::io::{Io, Object, Store};
use std::collections::BinaryHeap;

const FOLDER: &str = "_versions/";
const HINT: &str = "_versions/latest_version_hint.json";
const V2_DIGITS: usize = 20;
/// Room for a few staged or temporary files that sort before the newest version.
const FIRST_PAGE: u32 = 4;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Naming {
    /// `N.manifest`
    V1,
    /// `2^64 - 1 - N` in twenty digits, so that the newest version lists first.
    #[default]
    V2,
}

impl Naming {
    /// The key of a version's file within its table.
    pub fn key(self, version: u64) -> String {
        match self {
            Self::V1 => format!("{FOLDER}{version}.manifest"),
            Self::V2 => format!("{FOLDER}{:020}.manifest", u64::MAX - version),
        }
    }

    /// Reads the last segment of `key`. Staged, detached and hint files are not versions.
    pub fn parse(key: &str) -> Option<(Self, u64)> {
        let digits = key.rsplit('/').next()?.strip_suffix(".manifest")?;
        let number: u64 = digits.parse().ok().filter(|_| !digits.starts_with('+'))?;
        Some(if digits.len() == V2_DIGITS { (Self::V2, u64::MAX - number) } else { (Self::V1, number) })
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct VersionFile {
    pub version: u64,
    pub naming: Naming,
    pub object: Object,
}

impl VersionFile {
    fn new(object: Object) -> Option<Self> {
        let (naming, version) = Naming::parse(&object.key)?;
        (object.key == naming.key(version)).then_some(Self { version, naming, object })
    }
}

/// The newest version, by listing. One short page settles it under V2 naming.
pub async fn latest_version(io: &Io, table: &Store) -> Result<Option<VersionFile>> {
    let page = table.list(io, FOLDER, false, None, Some(FIRST_PAGE)).await?;
    let newest = page.objects.into_iter().filter_map(VersionFile::new).max_by_key(|file| file.version);
    if !page.more || newest.as_ref().is_some_and(|file| file.naming == Naming::V2) {
        return Ok(newest);
    }
    Ok(list_versions(io, table).await?.pop())
}

/// Every stored version, oldest first.
pub async fn list_versions(io: &Io, table: &Store) -> Result<Vec<VersionFile>> {
    let objects = table.list_all(io, FOLDER, false).await?.objects;
    let mut files: Vec<_> = objects.into_iter().map(VersionFile::new).collect();
    // Sorting number pairs through a heap compiles to a fraction of the slice sort's code.
    let order = files.iter().enumerate().filter_map(|(index, file)| Some((file.as_ref()?.version, index)));
    let order = order.collect::<BinaryHeap<_>>().into_sorted_vec();
    Ok(order.into_iter().filter_map(|(_, index)| files[index].take()).collect())
}

/// The manifest in the version file at `key`, or `None` if there is no such file.
pub async fn read_manifest(io: &Io, table: &Store, key: &str) -> Result<Option<Manifest>> {
    let Some(bytes) = table.get(io, key, None).await? else { return Ok(None) };
    Manifest::decode(&bytes).map(Some).map_err(|error| error.within(&table.full_key(key)))
}

/// Removes LanceDB's note of the latest version, if there is one. Call it before every commit, and make no
/// commit if it fails. It can share a batch with the commit's other requests.
///
/// On a disk or S3 Express, a LanceDB handle that is at the hinted version looks only for the next number. Once
/// that is pruned, it commits there and loses its write. Without a hint it lists. Removing the hint first
/// is safe wherever the writer dies, which rewriting it afterwards is not.
pub async fn remove_version_hint(io: &Io, table: &Store) -> Result<()> {
    match table.head(io, HINT).await? {
        Some(_) => table.delete(io, &[HINT.to_owned()]).await,
        None => Ok(()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_versions_both_ways() {
        assert_eq!(Naming::V1.key(7), "_versions/7.manifest");
        assert_eq!(Naming::V2.key(1), "_versions/18446744073709551614.manifest");
        for naming in [Naming::V1, Naming::V2] {
            assert_eq!(Naming::parse(&naming.key(42)), Some((naming, 42)));
        }
    }

    #[test]
    fn other_files_are_not_versions() {
        for name in
            ["latest_version_hint.json", "d9223372036854775809.manifest", "3.manifest-0c1f", "+3.manifest"]
        {
            assert_eq!(Naming::parse(name), None, "{name}");
        }
    }
}
