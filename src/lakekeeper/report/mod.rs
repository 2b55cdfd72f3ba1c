//! The answers behind the layout commands, of which [`check`] and [`simulate`] are public: from the
//! user's text to a value that serialises as the command's JSON.
//!
//! ```
//! use lakepath::lakekeeper::report::{Document, simulate};
//!
//! let scenario = r#"
//! storage-profile: { type: gcs, bucket: lake, key-prefix: wh }
//! steps:
//!   - { op: create-namespace, namespace: sales.eu }
//! "#;
//! let reports = simulate(&Document::new("example.yaml", scenario.into())?, None, false)?;
//! let refusal = reports[0].steps[0].refusal().expect("its parent is missing");
//! assert_eq!((refusal.error.as_str(), refusal.status), ("NoSuchNamespaceException", 404));
//! # Ok::<(), lakepath::Error>(())
//! ```

mod check;
mod checked_profile;
pub(crate) mod compare;
pub(crate) mod contents;
mod discover;
mod document;
mod impact;
mod name_list;
pub(crate) mod paths;
mod placing;
pub(crate) mod preflight;
pub(crate) mod preview;
mod request;
mod session;
mod simulate;
mod upgrade;

pub use check::{CheckOptions, ProfileReport, check};
pub use document::Document;
pub use simulate::{ScenarioReport, simulate};

pub(crate) use check::Verdict;
pub(crate) use compare::{compare, move_table};
pub(crate) use discover::{Form, count_profiles, each_profile};
pub(crate) use paths::preview_paths;
pub(crate) use preflight::{Preflight, preflight};
pub(crate) use preview::{move_namespace, preview};
pub(crate) use session::Session;
pub(crate) use simulate::{clean_scenario, simulate_within};
#[cfg(test)]
pub(crate) use {
    compare::Comparison, preflight::Registration, preview::MoveReport, preview::Place, session::Progress,
};
