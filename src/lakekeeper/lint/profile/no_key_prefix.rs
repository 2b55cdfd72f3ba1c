use crate::lakekeeper::lint::Finding;
use crate::lakekeeper::lint::witness::Witness;
use crate::lakekeeper::warehouse::Settings;
use crate::layout::{Profile, StorageType};

lint! {
    /// The warehouse has no `key-prefix`, so it owns its whole bucket.
    ///
    /// Every later warehouse in that bucket is refused, and the prefix cannot be added afterwards.
    ///
    /// Set `key-prefix` before creating the warehouse.
    "no-key-prefix", Warning, Storage(check)
}

fn check(profile: &Profile, settings: &Settings) -> Option<Finding> {
    // A OneLake warehouse always has a folder of its lakehouse.
    if !profile.prefix().is_empty() || profile.storage() == StorageType::OneLake {
        return None;
    }
    let mut second = profile.to_json();
    second["key-prefix"] = "second".into();
    let witness = Witness::new(profile, settings).step("create-warehouse", &[("storage-profile", second)]);
    let message = format!(
        "without a key-prefix this warehouse owns all of {}, and no other can be created there",
        profile.base_location()
    );
    let finding = Finding::new("key-prefix", message, "set \"key-prefix\" now: it cannot be added later");
    Some(
        finding
            .fix("Add a key-prefix".to_owned(), "warehouse")
            .witness(witness.ending_in_refusal("a second warehouse in the bucket")),
    )
}
