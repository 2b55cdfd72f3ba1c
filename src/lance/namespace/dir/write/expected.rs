//! Refusing a change whose table is no longer the one that the caller looked at.

use super::plan::Plan;
use crate::lance::format::{Naming, newest_versions};
use crate::lance::namespace::dir::path::confine;
use crate::lance::namespace::id::Id;
use crate::lance::namespace::request::ExpectedTable;
use crate::{Result, error};

impl Plan<'_> {
    /// `location` is where this plan finds the table. A commit that loses a race is planned, and checked, again.
    pub(super) async fn require_expected(
        &self,
        id: &Id,
        location: &str,
        expected: &ExpectedTable,
    ) -> Result<()> {
        let key = self.namespace.key_of(&expected.location);
        if location != key.as_ref().unwrap_or(&expected.location) {
            return Err(error!(
                ConcurrentModification,
                "nothing was done: another table has the name {id} now"
            ));
        }
        let table = self.namespace.store.folder(&confine(location)?);
        let mut newest = newest_versions(self.io, &table).await?;
        let latest = newest.files.pop();
        // A drop that was cut short may have taken every version.
        if newest.is_dropping && (latest.is_none() || expected.e_tag.is_none()) {
            return Ok(());
        }
        let file = match expected.version {
            Some(version) => {
                let naming = latest.map_or(Naming::V2, |latest| latest.naming);
                table.head(self.io, &naming.key(version)).await?
            }
            None => latest.map(|latest| latest.object),
        };
        match file.map(|file| file.tag.unwrap_or_default()) == expected.e_tag {
            true => Ok(()),
            false => Err(error!(
                ConcurrentModification,
                "nothing was done: table {id} has changed since it was seen"
            )),
        }
    }
}
