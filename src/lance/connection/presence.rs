//! Looking for the files that a version reads.

use super::history::History;
use crate::base::input::mask_secrets;
use crate::base::io::{Store, each};
use crate::base::order::sort_by;
use crate::lance::format::{Manifest, Need};
use crate::lance::routing::Address;
use crate::{Result, error};
use std::collections::{BTreeMap, BTreeSet};

/// For more files in one folder, a listing takes fewer requests.
const MAX_SINGLE_LOOKS: usize = 16;

/// The files that `version` reads and `other` does not.
pub(super) fn only_in<'a>(version: &'a Manifest, other: &Manifest) -> Result<Vec<Need<'a>>> {
    let mut shared: Vec<_> = other.required_files()?.into_iter().map(|need| (need.base, need.key)).collect();
    sort_by(&mut shared, Ord::cmp);
    let mut needs = version.required_files()?;
    needs.retain(|need| shared.binary_search(&(need.base, need.key.clone())).is_err());
    Ok(needs)
}

impl History<'_> {
    /// The first of these files that storage lacks.
    pub(super) async fn missing_file(&self, needs: &[Need<'_>]) -> Result<Option<String>> {
        let mut folders = BTreeMap::<_, Vec<&str>>::new();
        for Need { base, key, .. } in needs {
            let folder = key.find('/').map_or("", |slash| &key[..=slash]);
            folders.entry((*base, folder)).or_default().push(key);
        }
        for ((base, folder), keys) in folders {
            let store = match base {
                Some(base) => self.open_base(base).await?,
                None => self.store.clone(),
            };
            if let Some(key) = self.missing_in(&store, folder, &keys).await? {
                return Ok(Some(base.map_or(key.into(), |base| format!("{}/{key}", mask_secrets(base)))));
            }
        }
        Ok(None)
    }

    /// A key that ends in a slash stands for any file below it.
    async fn missing_in<'k>(&self, store: &Store, folder: &str, keys: &[&'k str]) -> Result<Option<&'k str>> {
        let mut listed = BTreeSet::new();
        if keys.len() > MAX_SINGLE_LOOKS {
            listed.extend(
                store.list_all(self.io, folder, false).await?.objects.into_iter().map(|file| file.key),
            );
        }
        let look = async |key: &'k str| {
            let is_there = match key {
                _ if listed.contains(key) => true,
                _ if key.split(['/', '\\']).any(|segment| segment == "..") => false,
                _ if key.ends_with('/') => {
                    !store.list(self.io, key, false, None, Some(1)).await?.objects.is_empty()
                }
                _ => store.head(self.io, key).await?.is_some(),
            };
            Ok((!is_there).then_some(key))
        };
        Ok(each(keys.iter().copied(), look).await?.into_iter().flatten().next())
    }

    /// A version can name any place, so the table's credentials go only to the service that they are for.
    pub(super) async fn open_base(&self, base: &str) -> Result<Store> {
        if self.place.keeps_to_own_files {
            return Err(error!(
                NotSupported,
                "the table is a clone, and a token that is confined to a namespace may not read its source"
            ));
        }
        let address = Address::parse(&self.connection.context.absolute(base))?;
        let (own, other) = (self.address.storage(), address.storage());
        let is_other_bucket =
            ["s3://", "gs://"].iter().any(|scheme| own.starts_with(scheme) && other.starts_with(scheme));
        let is_in_reach = match self.connection.directory().filter(|_| self.connection.is_served) {
            Some(directory) => directory.key_of(&address.url()).is_some(),
            None => own == other || is_other_bucket,
        };
        if !is_in_reach {
            return Err(error!(
                NotSupported,
                "the version reads files under {}, where lakepath cannot look for them; use LanceDB for this",
                mask_secrets(base)
            ));
        }
        address.open(self.io, &self.place.storage_options).await
    }
}
