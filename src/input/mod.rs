//! Reads documents in the forms users hold them, keeping each value's place in the text.

mod node;

pub use node::{Entry, Node, Value};
