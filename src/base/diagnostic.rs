//! The one shape of every finding. The terminal, JSON and the playground render the same value.

use serde::Serialize;

/// A byte range of the decoded source text.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// A span as users see it. [`crate::base::input::Source::locate`] fills in all but `bytes`.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "Span"))]
pub struct Place {
    #[serde(skip)]
    pub bytes: Span,
    /// Offsets in UTF-16 code units, as JavaScript strings and editors count.
    pub start: u32,
    pub end: u32,
    /// Lines and columns count from 1; columns are characters.
    pub line: u32,
    pub column: u32,
    pub end_line: u32,
    pub end_column: u32,
    /// The span's first line, shortened if long and with credentials masked, split around the span.
    pub excerpt: [String; 3],
}

impl From<Span> for Place {
    fn from(bytes: Span) -> Self {
        Self { bytes, ..Self::default() }
    }
}

/// An error is something Lakekeeper refuses or unusable input; a warning is lakepath's advice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "kebab-case")]
#[cfg_attr(test, derive(ts_rs::TS))]
pub enum Severity {
    Note,
    Warning,
    Error,
}

/// A second place that takes part in a finding.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Label {
    pub message: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    #[cfg_attr(test, ts(as = "Option<_>", optional))]
    pub file: String,
    pub span: Place,
}

/// An edit that settles a finding: put `replacement` in place of `span`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Fix {
    pub title: String,
    pub span: Place,
    pub replacement: String,
}

#[derive(Clone, Debug, PartialEq, Serialize)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub struct Diagnostic {
    /// Stable; `lakepath explain` documents it.
    pub code: String,
    pub severity: Severity,
    pub message: String,
    pub help: Option<String>,
    /// The name that the caller gave the text, if any.
    #[serde(skip_serializing_if = "String::is_empty")]
    #[cfg_attr(test, ts(as = "Option<_>", optional))]
    pub file: String,
    pub span: Option<Place>,
    /// The step of a scenario that it is about, counted from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(optional))]
    pub step: Option<u32>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(test, ts(as = "Option<_>", optional))]
    pub related: Vec<Label>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    #[cfg_attr(test, ts(as = "Option<_>", optional))]
    pub fixes: Vec<Fix>,
    /// The shortest scenario that goes wrong in the way described.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(test, ts(type = "Record<string, unknown>", optional))]
    pub witness: Option<serde_json::Value>,
}

impl Diagnostic {
    pub fn new(severity: Severity, code: &str, message: String) -> Self {
        let (related, fixes) = (Vec::new(), Vec::new());
        Self {
            code: code.to_owned(),
            severity,
            message,
            help: None,
            step: None,
            file: String::new(),
            span: None,
            related,
            fixes,
            witness: None,
        }
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    pub fn at(mut self, span: impl Into<Option<Span>>) -> Self {
        self.span = span.into().map(Place::from);
        self
    }

    /// Every place the diagnostic mentions.
    pub fn places_mut(&mut self) -> impl Iterator<Item = &mut Place> {
        let related = self.related.iter_mut().map(|label| &mut label.span);
        self.span.iter_mut().chain(related).chain(self.fixes.iter_mut().map(|fix| &mut fix.span))
    }
}
