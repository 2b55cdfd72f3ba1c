//! The binary form in which Lance stores a JSON column.

use super::bytes::unsupported;
use crate::Result;

pub(crate) fn to_text(_stored: &[u8]) -> Result<String> {
    Err(unsupported("JSON columns"))
}

pub(crate) fn from_text(_text: &str) -> Result<Vec<u8>> {
    Err(unsupported("JSON columns"))
}
