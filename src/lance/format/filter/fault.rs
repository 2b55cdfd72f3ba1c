//! What is wrong with a filter, and where.

use crate::{Code, Error};

pub(super) type Checked<T> = Result<T, Fault>;

pub(super) struct Fault {
    code: Code,
    /// In bytes from the start of the text.
    at: usize,
    cause: String,
}

impl Fault {
    pub(super) fn invalid(at: usize, cause: impl Into<String>) -> Self {
        Self { code: Code::InvalidInput, at, cause: cause.into() }
    }

    /// SQL that LanceDB may answer, and lakepath does not.
    pub(super) fn unsupported(at: usize, cause: impl Into<String>) -> Self {
        Self { code: Code::Unsupported, at, cause: cause.into() }
    }

    pub(super) fn noting(self, note: &str) -> Self {
        Self { cause: format!("{} ({note})", self.cause), ..self }
    }

    pub(super) fn in_filter(self, text: &str) -> Error {
        let character = text.get(..self.at).map_or(0, |before| before.chars().count()) + 1;
        Error::new(self.code, format!("in the filter, at character {character}: {}", self.cause))
    }

    pub(super) fn without_place(self) -> Error {
        Error::new(self.code, self.cause)
    }
}

/// The start of a text that may be too long for a message.
pub(super) fn excerpt(text: &str) -> &str {
    &text[..text.floor_char_boundary(64)]
}
