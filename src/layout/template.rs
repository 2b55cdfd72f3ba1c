//! Path templates, with their `{name}` and `{uuid}` placeholders.

use std::borrow::Cow;
use uuid::Uuid;

#[derive(Clone, Debug, PartialEq, Eq)]
enum Part {
    Text(Cow<'static, str>),
    Slash,
    Name,
    Uuid,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Template {
    text: Cow<'static, str>,
    parts: Cow<'static, [Part]>,
}

/// The default layout's template.
pub(super) static UUID_ONLY: Template =
    Template { text: Cow::Borrowed("{uuid}"), parts: Cow::Borrowed(&[Part::Uuid]) };

impl Template {
    /// `None` if `text` has neither placeholder. Anything else in braces is literal text.
    pub fn parse(text: &str) -> Option<Self> {
        let mut parts = Vec::new();
        let mut rest = text;
        while let Some(first) = rest.chars().next() {
            let (part, length) = match first {
                '/' => (Part::Slash, 1),
                '{' if rest.starts_with("{name}") => (Part::Name, 6),
                '{' if rest.starts_with("{uuid}") => (Part::Uuid, 6),
                _ => {
                    let after = first.len_utf8();
                    let length = rest[after..].find(['/', '{']).map_or(rest.len(), |next| after + next);
                    (Part::Text(rest[..length].to_owned().into()), length)
                }
            };
            parts.push(part);
            rest = &rest[length..];
        }
        let template = Self { text: text.to_owned().into(), parts: parts.into() };
        (template.has_name() || template.has_uuid()).then_some(template)
    }

    pub fn as_str(&self) -> &str {
        &self.text
    }

    pub fn has_name(&self) -> bool {
        self.parts.contains(&Part::Name)
    }

    /// True also if a `${VARIABLE}` may hold it, so that nothing is refused on a guess.
    pub fn has_uuid(&self) -> bool {
        self.parts.contains(&Part::Uuid) || super::is_unknown(&self.text)
    }

    /// Appends the rendered segment after one slash. Runs of slashes collapse, and a trailing one stays.
    pub fn append_to(&self, location: &mut String, name: &str, uuid: Uuid) {
        self.append_with(location, name, uuid.hyphenated().encode_lower(&mut Uuid::encode_buffer()));
    }

    /// [`Self::append_to`] with the text that stands for the UUID.
    pub fn append_with(&self, location: &mut String, name: &str, uuid: &str) {
        for part in [Part::Slash].iter().chain(self.parts.iter()) {
            match part {
                Part::Slash if location.ends_with('/') => {}
                Part::Slash => location.push('/'),
                Part::Text(text) => location.push_str(text),
                Part::Name => push_encoded(location, name),
                Part::Uuid => location.push_str(uuid),
            }
        }
    }

    /// The rendered segment alone, without outer slashes.
    pub fn render(&self, name: &str, uuid: Uuid) -> String {
        let mut segment = String::new();
        self.append_to(&mut segment, name, uuid);
        segment.trim_matches('/').to_owned()
    }
}

/// Appends `name` as `{name}` spells it: all but `A-Z a-z 0-9 - _ . ~` becomes `%XX`.
pub fn push_encoded(location: &mut String, name: &str) {
    use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
    const ENCODED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');
    location.extend(utf8_percent_encode(name, ENCODED));
}
