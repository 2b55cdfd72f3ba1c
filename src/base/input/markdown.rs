//! Code blocks of a Markdown page or a chat message.

use super::embedded::Candidates;
use super::fault::Read;
use super::forgiven::Leniency;
use super::found::{Found, Layers};
use super::piece::Piece;

fn is_fence(line: &str) -> bool {
    line.starts_with("```") || line.starts_with("~~~")
}

/// Whether a fence starts a line, which it cannot do in YAML.
pub(super) fn has_fence(text: &str) -> bool {
    text.trim_start().lines().any(is_fence)
}

pub(super) fn read(text: &str, layers: Layers) -> Read<Found<'static>> {
    let mut candidates = Candidates::default();
    let mut add = |block| {
        let piece = Piece::of(text, block);
        candidates.add(&piece.text, Leniency::InFence, piece.read(layers))
    };
    let (mut at, mut open) = (0, None);
    for line in text.split_inclusive('\n') {
        if is_fence(line.trim_start()) {
            match open.take() {
                Some(start) => add(start..at)?,
                None => open = Some(at + line.len()),
            }
        }
        at += line.len();
    }
    if let Some(start) = open {
        add(start..at)?;
    }
    candidates.finish(text)
}
