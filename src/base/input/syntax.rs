//! How the user's file writes values, so that a fix can be written alike.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Syntax {
    #[default]
    Json,
    Python,
    Yaml,
    /// JSON inside a quoted string, where each of its quotes is written as this text, such as `\"`.
    Escaped(&'static str),
}

impl Syntax {
    /// The escaping that shows at the start of a key, if any does.
    pub(super) fn escaping_of(key: &str) -> Option<Self> {
        let quotes = [r#"\\\""#, r#"\""#, "`\"", "\\`\"", "\"\"", r#"^\^""#];
        quotes
            .into_iter()
            .find(|quote| key.len() > 2 * quote.len() && key.starts_with(quote))
            .map(Self::Escaped)
    }

    /// `text` as a string that can stand in the file.
    pub fn quote(self, text: &str) -> String {
        self.embed(&serde_json::Value::from(text).to_string())
    }

    /// JSON made of objects, arrays and strings, as it can stand in the file.
    pub fn embed(self, json: &str) -> String {
        match self {
            Self::Escaped(quote) => json.replace('"', quote),
            Self::Json | Self::Python | Self::Yaml => json.to_owned(),
        }
    }
}
