//! Reads documents in the forms users hold them, keeping each value's place in the text.
//!
//! ```
//! use lakepath::internals::input::Source;
//!
//! let source = Source::new(b"{'type': 'default', }".to_vec())?;
//! let parsed = source.parse()?;
//! assert_eq!(parsed.documents[0].get("type").and_then(|node| node.as_str()), Some("default"));
//! assert_eq!(parsed.forgiven.len(), 2);
//! # Ok::<(), lakepath::Error>(())
//! ```

mod embedded;
mod fault;
mod forgiven;
mod found;
mod items;
mod json;
mod markdown;
mod node;
mod outline;
mod piece;
mod position;
mod read;
mod script;
mod secrets;
mod source;
mod syntax;
mod typed;
mod variable;
mod yaml;

pub(crate) use node::{Array, Member};
pub use node::{Node, Value};
#[cfg(test)]
pub(crate) use outline::Outline;
pub(crate) use secrets::{REDACTED, is_credential_kind};
pub use secrets::{is_secret_key, mask_secrets};
pub(crate) use source::Parsed;
pub use source::Source;
pub use syntax::Syntax;
pub(crate) use variable::with_plain_variables;

/// The largest file that is read. A scenario of a million steps takes about 200 MB.
pub(crate) const MAX_BYTES: usize = 512 << 20;
/// How deep objects and arrays may nest.
const MAX_DEPTH: u32 = 128;
/// How many values may be in memory at once. Of a long JSON array, one item counts.
const MAX_VALUES: u32 = 10_000_000;
