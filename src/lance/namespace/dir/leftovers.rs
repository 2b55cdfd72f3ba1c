//! Whether a folder that no row names can go. It is rare and final, so every table is asked, not only known clones.

use super::DirectoryNamespace;
use super::path::confine;
use crate::base::io::{Io, PARALLEL, each};
use crate::lance::format::{Manifest, each_manifest, list_versions};
use crate::lance::namespace::id::Id;
use crate::{Result, error};

impl DirectoryNamespace {
    pub(super) async fn check_leftover(&self, io: &Io, folder: &str) -> Result<()> {
        let leftovers = self.doctor(io).await?.leftovers();
        if !leftovers.iter().any(|leftover| leftover == folder) {
            return Err(error!(
                InvalidInput,
                "\"{folder}\" is not a folder that doctor reports as left over"
            ));
        }
        let store = self.store.folder(folder);
        let latest = list_versions(io, &store).await?.pop();
        let latest = each_manifest(io, &store, latest.as_slice(), |_, manifest| manifest).await?.pop();
        let tables =
            self.list_all(io, &Id::ROOT).await?.tables.into_iter().map(|table| (table.location, true));
        let others =
            tables.chain(leftovers.into_iter().filter(|other| other != folder).map(|other| (other, false)));
        let check = async |(other, is_listed): (String, bool)| {
            self.check_unneeded(io, folder, latest.as_ref().filter(|_| is_listed), &other).await
        };
        each(others, check).await.map(drop)
    }

    async fn check_unneeded(
        &self,
        io: &Io,
        folder: &str,
        latest: Option<&Manifest>,
        other: &str,
    ) -> Result<()> {
        let Ok(table) = confine(other).map(|other| self.store.folder(&other)) else { return Ok(()) };
        let files = list_versions(io, &table).await?;
        let ends: Vec<_> = [files.first(), files.last()].into_iter().flatten().cloned().collect();
        let ends = each_manifest(io, &table, &ends, |_, manifest| manifest).await?;
        // Storage does not tell the core of links, but they show the same version twice.
        if latest.is_some() && ends.last() == latest {
            return Err(error!(
                InvalidTableState,
                "the table at {other} has the same latest version, so it may be a link to \"{folder}\"; if it is a copy, delete the folder by hand"
            ));
        }
        let leads_there = |path: &str| {
            let path = self.key_of(path).unwrap_or_else(|| path.into());
            format!("/{path}/").contains(&format!("/{folder}/"))
        };
        if !ends.iter().flat_map(|manifest| &manifest.base_paths).any(|base| leads_there(&base.path)) {
            return Ok(());
        }
        let reads = |_: &_, manifest: Manifest| {
            let mut bases = manifest.base_paths.iter().filter(|base| leads_there(&base.path));
            bases.any(|base| !manifest.keys_under(Some(base.id)).is_empty())
        };
        for files in files.chunks(PARALLEL) {
            if each_manifest(io, &table, files, reads).await?.contains(&true) {
                return Err(error!(InvalidTableState, "the table at {other} reads files of \"{folder}\""));
            }
        }
        Ok(())
    }
}
