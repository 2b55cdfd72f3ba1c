//! An open table's state.

use super::Place;
use super::identity::Seen;
use super::mode::Mode;
use super::options::{AddMode, AddOptions};
use crate::base::io::Io;
use crate::lance::format::Manifest;
use crate::{Result, error};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// What is known of a table at one version. It is plain data, which a [`Connection`]'s methods update.
/// The package's handle keeps it between calls, so it outlives a trap and is collected with the handle.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Table {
    pub place: Place,
    pub version: u64,
    /// The spec's JSON form of an Arrow schema. The handle sends it only with rows, so it may be null.
    #[serde(default)]
    pub schema: Value,
    /// As recorded: 0 for a remote table, and too few by Lance 0.7 and 0.8. [`Connection::count_rows`] is exact.
    pub rows: u64,
    /// Whether `rows` is yet to be checked against the files.
    pub(super) needs_count: bool,
    /// The newest version that is known to be of the handle's own table. `None` until one is read.
    pub(super) seen: Option<Seen>,
    /// The commit whose rows it reads. `None` until a version is read, and for a remote table.
    pub(super) shown: Option<Seen>,
    /// Whether a checkout holds it at this version.
    pub pinned: bool,
    /// When this was last known to be the latest version.
    pub(super) checked_at: i64,
    /// The version of this handle's last write to a remote table.
    pub(super) written: Option<u64>,
}

impl Table {
    pub(super) fn unread(place: Place) -> Self {
        Self { place, ..Self::default() }
    }

    /// Moves to a version of the handle's own table.
    pub(super) fn show(&mut self, io: &Io, manifest: &Manifest) {
        self.seen = Some(Seen::of(manifest));
        self.show_unverified(io, manifest);
    }

    /// Moves to a version that may be another table's, which can then be read but not changed.
    pub(super) fn show_unverified(&mut self, io: &Io, manifest: &Manifest) {
        self.needs_count = !manifest.has_true_counts();
        self.shown = Some(Seen::of(manifest));
        self.version = manifest.version;
        self.schema = manifest.schema.to_json();
        self.rows = manifest.rows();
        self.checked_at = io.now();
    }

    pub(super) fn pinned_version(&self) -> Option<u64> {
        self.pinned.then_some(self.version)
    }

    pub(super) fn check_unpinned(&self) -> Result<()> {
        if self.pinned {
            let (name, version) = (self.place.name(), self.version);
            return Err(error!(
                InvalidInput,
                "{name} is checked out at version {version}; call checkoutLatest first"
            ));
        }
        Ok(())
    }

    /// The mode of an `add` with these options, if the table can take one.
    pub(super) fn add_mode(&self, options: AddOptions) -> Result<Mode> {
        self.check_unpinned()?;
        Ok(if options.mode == Some(AddMode::Overwrite) { Mode::Replace } else { Mode::Append })
    }
}
