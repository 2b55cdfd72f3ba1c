//! Rolling a table back, by committing an old version again.

use super::history::History;
use super::write::{COMMIT_RETRY, outrun};
use super::{Connection, Table, object};
use crate::base::io::{Io, each};
use crate::lance::format::publish::Outcome;
use crate::lance::format::{Stamp, Version, cleaning};
use crate::{Result, error};

impl History<'_> {
    async fn restore(&self, old: &Version) -> Result<Version> {
        let (io, mut retry, started) = (self.io, COMMIT_RETRY, self.io.now());
        let require = async |key: String| {
            let missing = || error!(InvalidTableState, "version {} lacks its file {key}", old.file.version);
            self.store.head(io, &key).await?.map(drop).ok_or_else(missing)
        };
        // The files that the latest version names too need no look.
        let present = self.require(None).await?.manifest.keys_under(None);
        let present: std::collections::BTreeSet<_> = present.into_iter().collect();
        each(old.manifest.keys_under(None).into_iter().filter(|key| !present.contains(key)), require).await?;
        while io.now() - started < cleaning::LEASE_MS {
            let base = self.require(None).await?;
            if !old.is_stored(io, &self.store).await? {
                return Err(error!(
                    TableVersionNotFound,
                    "version {} was removed meanwhile", old.file.version
                ));
            }
            let next =
                Version::unwritten(base.manifest.restore(&old.manifest, Stamp::new(io))?, base.file.naming);
            if self.prepare(Some(&base), &next).await? {
                match self.publish(Some(&base), &next).await? {
                    Outcome::Committed => return Ok(next),
                    Outcome::Dropped => return Err(self.place.dropped()),
                    Outcome::Lost | Outcome::Withdrawn => {}
                }
            }
            if !retry.wait(io).await? {
                break;
            }
        }
        Err(outrun(self.place))
    }
}

impl Connection {
    /// Makes the version that the table is checked out at its next one, which the table then follows.
    pub async fn restore(&self, io: &Io, table: &mut Table) -> Result<()> {
        let number = table.pinned_version();
        let number = number.ok_or_else(|| error!(InvalidInput, "check out a version before restoring it"))?;
        self.restore_version(io, table, number).await
    }

    pub(crate) async fn restore_version(&self, io: &Io, table: &mut Table, number: u64) -> Result<()> {
        if let Some(remote) = self.remote() {
            self.check_writable()?;
            let request = object(vec![("version", number.into())]);
            remote.change(io, &table.place.id, "restore/", Some(&request)).await?;
            self.note_change(io, &table.place.id);
            return self.load(io, table, None).await;
        }
        let history = History::open_to_write(self, io, &mut table.place).await?;
        let restored = history.holding(number, async |old| history.restore(old).await).await?;
        table.show(io, &restored.manifest);
        table.pinned = false;
        self.note_change(io, &table.place.id);
        Ok(())
    }
}
