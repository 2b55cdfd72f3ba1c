//! Shallow clones: a new table whose first manifest points at another's files.

use super::history::{History, Version};
use super::place::Place;
use super::write::already_exists;
use super::{Connection, Table, object};
use crate::input::mask_secrets;
use crate::io::{Io, Properties};
use crate::lance_format::Stamp;
use crate::namespace::Action;
use crate::routing::Fields;
use crate::{Result, error};
use serde_json::Value;

impl Connection {
    /// The clone keeps depending on the source's files. A source inside this database is marked, so that
    /// lakepath refuses to drop it.
    pub async fn clone_table(&self, io: &Io, name: &str, source_uri: &str, options: &Value) -> Result<Table> {
        self.check_writable()?;
        let options = Fields::new(options, "targetNamespacePath sourceVersion sourceTag isShallow")?;
        let (version, tag) = (options.count("sourceVersion")?, options.text("sourceTag")?);
        let is_shallow = options.flag("isShallow")?.unwrap_or(true);
        let namespace = options.texts("targetNamespacePath")?;
        let target = self.unplaced([namespace.as_slice(), &[name.into()]].concat(), Properties::new())?;
        if let Some(remote) = self.remote() {
            let request = vec![
                ("source_location", source_uri.into()),
                ("source_version", version.into()),
                ("source_tag", tag.into()),
                ("is_shallow", is_shallow.into()),
            ];
            return remote.clone_table(io, target, &object(request)).await;
        }
        let Some((directory, root)) = self.listed(&namespace) else {
            return Err(error!(
                NotSupported,
                "only the listing route clones, and only into its root namespace"
            ));
        };
        if !is_shallow {
            return Err(error!(NotSupported, "only shallow clones can be made"));
        }
        if version.is_some() && tag.is_some() {
            return Err(error!(InvalidInput, "give sourceVersion or sourceTag, not both"));
        }

        let source =
            Place { id: vec![mask_secrets(source_uri)], location: source_uri.into(), ..target.clone() };
        let target = History::open(self, io, self.locate(io, Action::DeclareTable, &target).await?).await?;
        if target.latest().await?.is_some() {
            return Err(already_exists(&target));
        }
        let source = History::open(self, io, source).await?;
        let version = match tag {
            Some(tag) => Some(source.tagged(tag).await?),
            None => version,
        };
        let Version { manifest, naming } = source.require(version).await?;
        let clone =
            Version { manifest: manifest.shallow_clone(&source.address.url(), Stamp::new(io))?, naming };
        if let (Some(from), Some(to)) = (source.address.relative_to(root), target.address.relative_to(root)) {
            directory.record_clone(io, from, to).await?;
        }
        match target.publish(&clone).await? {
            true => Ok(Table::at(io, target.place, &clone.manifest)),
            false => Err(already_exists(&target)),
        }
    }
}
