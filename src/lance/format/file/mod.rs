//! The data file format: columns of pages, then their metadata, then a footer.

mod read;
mod write;

pub(super) use read::{Fetched, FileReader};
pub(super) use write::{FileWriter, check_storable};

use crate::{Result, error};

const MAGIC: &[u8; 4] = b"LANC";

/// A version of the data file format. The value is its minor number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum FileFormat {
    V2_0 = 0,
    V2_1 = 1,
    #[default]
    V2_2 = 2,
}

impl FileFormat {
    /// Reads a version as a manifest or LanceDB's `new_table_data_storage_version` spells it.
    pub fn parse(name: &str) -> Result<Self> {
        match name.to_ascii_lowercase().as_str() {
            "2.0" | "0.3" => Ok(Self::V2_0),
            "2.1" => Ok(Self::V2_1),
            "2.2" | "stable" => Ok(Self::V2_2),
            _ => Err(error!(Unsupported, "lakepath writes Lance file formats 2.0, 2.1 and 2.2, not {name}")),
        }
    }

    pub fn name(self) -> &'static str {
        ["2.0", "2.1", "2.2"][self as usize]
    }

    /// The major and minor number in a footer. Format 2.0 kept those of its development version.
    fn footer_version(self) -> [u8; 4] {
        match self {
            Self::V2_0 => [0, 0, 3, 0],
            _ => [2, 0, self as u8, 0],
        }
    }
}
