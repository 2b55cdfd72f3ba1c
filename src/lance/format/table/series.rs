//! Reading many versions of one table. Each repeats most fragments of its neighbour, which are decoded only once.

use super::Manifest;
use crate::Result;
use crate::base::io::{Io, Store, each};

/// Any order of versions gives the same results. Oldest or newest first is fast.
#[derive(Default)]
pub(crate) struct Series {
    last: Manifest,
}

impl Series {
    /// The files' bytes, with `None` for one that is gone.
    pub(crate) async fn fetch(io: &Io, table: &Store, keys: Vec<&str>) -> Result<Vec<Option<Vec<u8>>>> {
        each(keys, async |key| table.get(io, key, None).await).await
    }

    pub(crate) fn decode(&mut self, file: &[u8]) -> Result<&Manifest> {
        (self.last, _) = Manifest::decode_after(file, std::mem::take(&mut self.last))?;
        Ok(&self.last)
    }

    /// The version without the fragments that it shares with the last one.
    pub(crate) fn decode_additions(&mut self, file: &[u8]) -> Result<Manifest> {
        let (mut manifest, new) = Manifest::decode_after(file, std::mem::take(&mut self.last))?;
        let additions = new.into_iter().map(|position| manifest.fragments[position].clone()).collect();
        self.last.fragments = std::mem::replace(&mut manifest.fragments, additions);
        self.last.base_paths = manifest.base_paths.clone();
        Ok(manifest)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::lance::format::proto::{data_file, fragment};
    use crate::lance::format::protobuf::{Message, message};
    use crate::lance::format::{Batch, Fragment};
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    fn version_file(fragments: &[(u64, u8)]) -> Vec<u8> {
        let mut manifest = Manifest::default();
        manifest.version = 1;
        manifest.schema = Batch::decode(br#"{"id": 1}"#, None).unwrap().schema().clone();
        for (id, name) in fragments {
            let file = message().text(data_file::PATH, &format!("{id}-{name}"));
            let encoded = message().int(fragment::ID, *id).child(fragment::FILES, file);
            manifest.fragments.push(Fragment::decode(Message::parse(&encoded.0).unwrap()).unwrap());
        }
        manifest.encode()
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn no_fragment_is_lost_or_mistaken(
            versions in prop::collection::vec(prop::collection::vec((0..5u64, 0..2u8), 0..6), 1..8)
        ) {
            let mut whole = Series::default();
            let mut additions = Series::default();
            let mut seen = Vec::new();
            for file in versions.iter().map(|fragments| version_file(fragments)) {
                let alone = Manifest::decode(&file).unwrap();
                prop_assert_eq!(whole.decode(&file).unwrap(), &alone);
                seen.extend(additions.decode_additions(&file).unwrap().fragments);
                prop_assert!(alone.fragments.iter().all(|fragment| seen.contains(fragment)));
            }
        }
    }

    #[test]
    fn an_append_adds_one_fragment() {
        let mut series = Series::default();
        series.decode_additions(&version_file(&[(0, 0), (1, 0)])).unwrap();
        let added = series.decode_additions(&version_file(&[(0, 0), (1, 0), (2, 0)])).unwrap().fragments;
        assert_eq!(Vec::from_iter(added.iter().map(|fragment| fragment.id)), [2]);
    }
}
