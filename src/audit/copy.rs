//! Which part of the storage a copied folder stands for.
//!
//! Its name cannot tell: `warehouse` may be a copy of `s3://warehouse/` or of `s3://warehouse/warehouse/`. So the
//! copy is asked at which depth it has the catalog's files.

use super::{Catalog, storage, uri};
use crate::{Result, error};

/// So many tables are looked for, spread over the catalog.
const SAMPLES: usize = 32;
const MAX_DEPTH: usize = 24;

/// If the copy has `key`, it may stand for `base`. The key of a folder ends in a slash.
struct Probe {
    base: String,
    key: String,
}

pub(crate) struct Probes(Vec<Probe>);

impl Probes {
    /// With `remote_only`, tables on a local disk are passed over.
    pub(crate) fn new(catalog: &Catalog, remote_only: bool) -> Self {
        let tabulars = &catalog.snapshot.tabulars;
        let mut probes = Self(Vec::new());
        for tabular in tabulars.iter().step_by(tabulars.len().div_ceil(SAMPLES).max(1)) {
            let folder = tabular.location.as_deref().map(uri::folder);
            let file = tabular.metadata_location.as_deref().map(uri::canonical);
            for path in [folder, file].iter().flatten() {
                if uri::is_absolute(path.as_bytes()) && (!remote_only || uri::root(path).contains("://")) {
                    probes.add(path);
                }
            }
        }
        probes
    }

    fn add(&mut self, path: &str) {
        let mut start = uri::root(path).len();
        for name in path[start..].split_inclusive('/').take(MAX_DEPTH) {
            let (base, key) = path.split_at(start);
            if !key.split('/').any(|name| matches!(name, "." | "..")) && name != "/" {
                self.0.push(Probe { base: base.to_owned(), key: key.to_owned() });
            }
            start += name.len();
        }
    }

    pub(crate) fn keys(&self) -> Vec<String> {
        self.0.iter().map(|probe| probe.key.clone()).collect()
    }

    /// `found` is not 0 for each of [`Self::keys`] that the copy has. Nothing if it has none.
    pub(crate) fn base(&self, found: &[u8]) -> Result<Option<String>> {
        let mut hits: Vec<&Probe> =
            self.0.iter().zip(found).filter(|(_, found)| **found != 0).map(|(probe, _)| probe).collect();
        // A folder may have a table's name by chance, so folders count only if no metadata file was found.
        if hits.iter().any(|probe| !probe.key.ends_with('/')) {
            hits.retain(|probe| !probe.key.ends_with('/'));
        }
        let votes = |base: &str| hits.iter().filter(|probe| probe.base == base).count();
        let Some(best) = hits.iter().max_by_key(|probe| votes(&probe.base)) else { return Ok(None) };
        match hits.iter().find(|other| other.base != best.base && votes(&other.base) == votes(&best.base)) {
            None => Ok(Some(storage::shown(&best.base))),
            Some(other) => Err(error!(
                InvalidInput,
                "the folder could be a copy of {} or of {}: give the right one as the base",
                storage::shown(&other.base),
                storage::shown(&best.base)
            )),
        }
    }
}
