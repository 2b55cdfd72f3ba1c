//! The distance of a search that names none. As in LanceDB, it is the one that the column's index was built for.

use super::query::{DistanceType, Nearest};
use crate::lance::format::proto::{any, index, index_section, vector_index};
use crate::lance::format::protobuf::Message;
use crate::{Result, error};

/// `indices` is the manifest's encoded section.
pub(super) fn distance_type(nearest: &Nearest, indices: &[u8], field: i32) -> Result<DistanceType> {
    if nearest.distance_type.is_some() || nearest.bypass_index {
        return Ok(nearest.distance_type.unwrap_or_default());
    }
    for index in Message::parse(indices)?.messages(index_section::INDICES)? {
        let details = index.message(index::DETAILS)?;
        let kind = details.text(any::TYPE)?;
        let may_be_of_vectors = kind.is_empty() || kind.ends_with("VectorIndexDetails");
        if !may_be_of_vectors || index.ints(index::FIELDS)?.first() != Some(&(field as u64)) {
            continue;
        }
        // Older releases of Lance left the details empty, and kept the distance in the index's own files.
        let is_stated = !details.bytes(any::VALUE).is_empty();
        return match details.message(any::VALUE)?.int(vector_index::METRIC) {
            0 if is_stated => Ok(DistanceType::L2),
            1 => Ok(DistanceType::Cosine),
            2 => Ok(DistanceType::Dot),
            _ => Err(error!(
                InvalidInput,
                "LanceDB would search by the distance of the index \"{}\", which lakepath cannot tell; give the \
                 distance type: l2, cosine or dot",
                index.text(index::NAME)?
            )),
        };
    }
    Ok(DistanceType::L2)
}
