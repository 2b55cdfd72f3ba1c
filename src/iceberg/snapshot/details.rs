//! What a snapshot file holds beyond [`Snapshot`], whose structs programs build field by field and so cannot grow.

use super::{Snapshot, Tabular};
use serde::{Serialize, Serializer};

/// A snapshot with the details of each entry, at that entry's position.
#[derive(Clone, Default)]
pub struct Detailed {
    pub snapshot: Snapshot,
    pub tabulars: Vec<TabularDetails>,
}

#[serde_with::skip_serializing_none]
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(optional_fields))]
pub struct TabularDetails {
    /// Older names of `write.data.path`. Files that were written under one stay there.
    #[serde(rename = "write.object-storage.path")]
    pub object_storage_path: Option<String>,
    #[serde(rename = "write.folder-storage.path")]
    pub folder_storage_path: Option<String>,
}

impl From<Snapshot> for Detailed {
    fn from(snapshot: Snapshot) -> Self {
        Self { tabulars: vec![TabularDetails::default(); snapshot.tabulars.len()], snapshot }
    }
}

impl Detailed {
    pub fn push(&mut self, tabular: Tabular, details: TabularDetails) {
        self.snapshot.tabulars.push(tabular);
        self.tabulars.push(details);
    }
}

#[derive(Serialize)]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "SnapshotTabular"))]
pub(super) struct TabularEntry<'a> {
    #[serde(flatten)]
    tabular: &'a Tabular,
    #[serde(flatten)]
    details: &'a TabularDetails,
}

fn entries<'a>(tabulars: &'a [Tabular], details: &'a [TabularDetails]) -> Vec<TabularEntry<'a>> {
    tabulars.iter().zip(details).map(|(tabular, details)| TabularEntry { tabular, details }).collect()
}

impl Serialize for Detailed {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        use serde::ser::SerializeMap;
        let Snapshot {
            version,
            taken_at,
            warehouse,
            storage_profile,
            delete_profile,
            namespaces,
            tabulars,
            unread,
            lance,
        } = &self.snapshot;
        let mut file = serializer.serialize_map(None)?;
        file.serialize_entry(super::MARKER, version)?;
        file.serialize_entry("taken-at", &taken_at.map(crate::base::time::rfc3339))?;
        file.serialize_entry("warehouse", warehouse)?;
        file.serialize_entry("storage-profile", storage_profile)?;
        file.serialize_entry("delete-profile", delete_profile)?;
        file.serialize_entry("namespaces", namespaces)?;
        file.serialize_entry("tabulars", &entries(tabulars, &self.tabulars))?;
        file.serialize_entry("unread", unread)?;
        lance.iter().try_for_each(|lance| file.serialize_entry("lance", lance))?;
        file.end()
    }
}
