//! Objects counted up.

use crate::snapshot::timestamp;
use serde::Serialize;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Tally {
    pub objects: u64,
    pub bytes: u64,
    /// The latest time of any of them, in milliseconds since 1970.
    #[serde(serialize_with = "timestamp::serialize")]
    pub newest: Option<i64>,
}

impl Tally {
    #[inline(always)]
    pub fn add(&mut self, other: Self) {
        self.objects = self.objects.saturating_add(other.objects);
        self.bytes = self.bytes.saturating_add(other.bytes);
        if other.newest.unwrap_or(i64::MIN) > self.newest.unwrap_or(i64::MIN) {
            self.newest = other.newest;
        }
    }
}
