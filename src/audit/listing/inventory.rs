//! What an inventory's files need their manifest to say about them.

use super::Stated;
use crate::base::csv;
use crate::base::json::to_bytes;
use crate::{Result, error};
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) enum Service {
    #[default]
    S3,
    Gcs,
    /// Its names start with their container.
    Azure,
}

impl Service {
    pub(super) fn format_name(self) -> &'static str {
        match self {
            Self::S3 => "s3-inventory",
            Self::Gcs => "gcs-inventory",
            Self::Azure => "azure-inventory",
        }
    }

    /// For a file that came without its manifest. Other tools spell these headings otherwise.
    pub(super) fn of_headings(headings: &[String]) -> Option<Self> {
        let has =
            |wanted: [&str; 2]| wanted.iter().all(|name| headings.iter().any(|heading| heading == name));
        let known = [
            (["Name", "Content-Length"], Self::Azure),
            (["project", "name"], Self::Gcs),
            (["bucket", "key"], Self::S3),
        ];
        let is_azure = headings.iter().any(|cell| csv::heading(cell) == "hdiisfolder");
        let service = known.into_iter().find(|(names, _)| has(*names)).map(|(_, service)| service);
        is_azure.then_some(Self::Azure).or(service)
    }
}

/// The files of any inventory but S3's CSV, whose `fileSchema` says all. Their keys are not encoded.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Shape {
    pub service: Option<Service>,
    /// For a file without a header.
    pub columns: Vec<String>,
    pub separator: Option<u8>,
    /// The address of Azure's storage account.
    pub endpoint: Option<String>,
    pub stated: Option<Stated>,
}

impl Shape {
    /// `None` for a `fileSchema`.
    pub(super) fn of_schema(schema: &str) -> Result<Option<Self>> {
        let shape = schema.starts_with('{').then(|| serde_json::from_str(schema)).transpose();
        shape.map_err(|_| error!(InvalidInput, "the schema is not one that an inventory's manifest gave"))
    }

    pub(super) fn to_schema(&self) -> String {
        String::from_utf8_lossy(&to_bytes(self)).into_owned()
    }
}
