use crate::lakekeeper::lint::Finding;
use crate::lakekeeper::warehouse::Settings;
use crate::layout::Profile;

lint! {
    /// The `key-prefix` is a whole address, such as `s3://lake/wh`.
    ///
    /// It is taken for folders inside the bucket, the first of them named `s3:`, and cannot be changed
    /// afterwards.
    ///
    /// Give only the part after the bucket.
    "address-as-prefix", Warning, Storage(check)
}

fn check(profile: &Profile, _: &Settings) -> Option<Finding> {
    let (_, address) = profile.prefix().split_once("://")?;
    let message = format!("the prefix is an address, so the warehouse lands at {}", profile.base_location());
    let help = "give only the folder inside the bucket: it cannot be changed later";
    let finding = Finding::new(profile.storage().prefix_key(), message, help);
    Some(match address.split_once('/') {
        Some((_, folder)) => finding.fix(format!("Use {folder}"), folder),
        None => finding,
    })
}
