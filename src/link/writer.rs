//! Writes what may be kept of a value as JSON. Keys keep their order and numbers their spelling, and a key that is
//! given twice stays so, because Lakekeeper's answer depends on those.

use super::address::without_secrets;
use super::fields::Keep;
use crate::base::input::{Node, REDACTED, Value, is_credential_kind, mask_secrets, with_plain_variables};
use crate::layout::is_unknown;

const UNKNOWN: &str = "${VARIABLE}";
/// Unlike [`REDACTED`] it passes for no other type, so a refusal of text where none belongs stays one.
const LEFT_OUT: &str = "LEFT_OUT";

#[derive(Default)]
pub(super) struct Writer {
    pub text: String,
    pub had_credential: bool,
    depth: usize,
}

impl Writer {
    pub(super) fn value(&mut self, node: &Node, keep: Keep) {
        let is_kept = matches!(keep, Keep::Setting | Keep::Name | Keep::Address | Keep::Layout | Keep::Mode);
        match &node.value {
            Value::Null => self.text.push_str("null"),
            Value::Unknown => self.text.push_str(UNKNOWN),
            Value::Bool(flag) => self.text.push_str(if *flag && is_kept { "true" } else { "false" }),
            Value::Number(written) => match (node.to_json().is_number(), is_kept) {
                (true, true) => self.text.push_str(written),
                (true, false) => self.text.push('0'),
                (false, _) => self.string(written, keep),
            },
            Value::String(text) => self.string(text, keep),
            Value::Array(_) => self.list(node, keep),
            Value::Object(_) => self.object(node, keep),
        }
    }

    fn string(&mut self, text: &str, keep: Keep) {
        let plain = with_plain_variables(text);
        let kept = match keep {
            Keep::Name => mask_secrets(text),
            Keep::Setting | Keep::Layout | Keep::Mode if !plain.contains("://") => mask_secrets(&plain),
            Keep::Setting | Keep::Layout | Keep::Mode | Keep::Address => {
                mask_secrets(&without_secrets(&plain))
            }
            Keep::CredentialType if is_credential_kind("type", text) => plain,
            _ if matches!(text, "" | REDACTED) => plain,
            _ if is_unknown(&plain) => UNKNOWN.to_owned(),
            _ => {
                self.had_credential |= matches!(keep, Keep::Credential | Keep::CredentialType);
                LEFT_OUT.to_owned()
            }
        };
        self.quoted(kept);
    }

    fn quoted(&mut self, text: String) {
        self.text.push_str(&serde_json::Value::String(text).to_string());
    }

    fn list(&mut self, node: &Node, keep: Keep) {
        self.text.push('[');
        for (index, item) in node.items().into_iter().flatten().enumerate() {
            self.text.push_str(if index == 0 { "" } else { ", " });
            self.value(&item, keep);
        }
        self.text.push(']');
    }

    fn object(&mut self, node: &Node, keep: Keep) {
        self.text.push('{');
        self.depth += 1;
        let mut written = 0;
        for entry in node.entries() {
            let (key, inner) = match keep.of(&entry.key) {
                Some(Keep::Remark) => continue,
                Some(inner) => (entry.key.to_string(), inner),
                None => {
                    let inner = if keep == Keep::Credential { keep } else { Keep::Hidden };
                    (format!("unknown-key-{}", written + 1), inner)
                }
            };
            self.text.push_str(if written == 0 { "" } else { "," });
            written += 1;
            self.new_line();
            self.quoted(key);
            self.text.push_str(": ");
            self.value(&entry.node, inner);
        }
        self.depth -= 1;
        if written > 0 {
            self.new_line();
        }
        self.text.push('}');
    }

    fn new_line(&mut self) {
        self.text.push('\n');
        self.text.push_str(&"  ".repeat(self.depth));
    }
}
