//! The paths that a line or a whole log mentions.

use super::which::{Finder, MAX_PATH_BYTES};
use super::{Catalog, Settings, Which, uri};
use crate::{Result, error};
use foldhash::fast::FixedState;
use hashbrown::HashSet;
use serde::Serialize;

const MAX_MENTIONS: usize = 100_000;

#[derive(Debug, PartialEq, Serialize)]
#[non_exhaustive]
#[cfg_attr(test, derive(ts_rs::TS), ts(rename = "PathMention"))]
pub struct Mention {
    pub path: String,
    /// Where it is first mentioned, counted from 1.
    pub line: usize,
    #[serde(flatten)]
    pub which: Which,
}

/// `path` is a URI, a key that starts from the base or with its bucket, an ARN or an object's address. It may
/// stand in quotes, or in a line of a log.
pub fn which(path: &str, catalog: Option<Catalog>, settings: &Settings) -> Result<Which> {
    let path = path.trim();
    if !(1..=MAX_PATH_BYTES).contains(&path.len()) {
        return Err(error!(InvalidInput, "the path is empty or longer than 16 KiB"));
    }
    let finder = Finder::new(catalog, settings)?;
    let mentioned = paths_in(&finder, path);
    let best = mentioned.iter().find(|path| finder.is_owned(path)).or(mentioned.first());
    Ok(finder.describe(best.unwrap_or(&finder.resolve(path))))
}

/// Each distinct path of a text that is in storage or has an owner, in the order of the text.
pub fn which_in_log(log: &str, catalog: Option<Catalog>, settings: &Settings) -> Result<Vec<Mention>> {
    let (finder, mut seen) = (Finder::new(catalog, settings)?, HashSet::with_hasher(FixedState::default()));
    let mut mentions = Vec::new();
    for (text, line) in log.replace("\r\n", "\n").split(['\n', '\r']).zip(1..) {
        for path in paths_in(&finder, text.trim()).into_iter().filter(|path| seen.insert(path.clone())) {
            if mentions.len() == MAX_MENTIONS {
                return Err(error!(InvalidInput, "the log names more than {MAX_MENTIONS} paths; use audit"));
            }
            mentions.push(Mention { which: finder.describe(&path), path, line });
        }
    }
    Ok(mentions)
}

/// The canonical paths in one line. A path may hold spaces, so the whole line is tried first, then what is in
/// quotes, then each word.
fn paths_in(finder: &Finder, line: &str) -> Vec<String> {
    let words: Vec<_> = line.split(' ').take(12).collect();
    // An S3 access log gives the bucket and the key apart.
    if let Some(at) = words.iter().position(|word| word.starts_with("REST.") || word.starts_with("BATCH."))
        && let (Some(bucket), Some(key)) = (words.get(1), words.get(at + 1).filter(|key| **key != "-"))
    {
        return vec![finder.resolve(&format!("s3://{bucket}/{key}"))];
    }
    let resolve = |text: &str| {
        let is_path = text.len() <= MAX_PATH_BYTES && (text.contains(['/', '\\']) || text.contains("%2F"));
        let path = is_path.then(|| finder.resolve(text))?;
        let is_storage = (text.contains(":/") || text.starts_with("arn:")) && !path.starts_with("http");
        (finder.is_owned(&path)
            || is_storage && (uri::is_absolute(text.as_bytes()) || text.starts_with("arn:")))
        .then_some(path)
    };
    let is_one = line.matches("://").count() < 2 && !line.contains('"');
    if let Some(path) = Some(line).filter(|_| is_one).and_then(resolve) {
        return vec![path];
    }
    let mut paths = Vec::new();
    for (position, part) in line.replace("\\/", "/").split(['"', '\'', '`']).enumerate() {
        let part = part.trim_end_matches('\\');
        if let Some(path) =
            Some(part).filter(|_| position % 2 == 1 && part.matches("://").count() < 2).and_then(resolve)
        {
            paths.push(path);
            continue;
        }
        for word in part.split(|mark: char| mark.is_whitespace() || "()[]{}<>,;|".contains(mark)) {
            // In `path=s3://…` the name goes, but not a partition's.
            let before_slash = word.split('/').next().unwrap_or(word);
            let word =
                word[before_slash.rfind('=').map_or(0, |at| at + 1)..].trim_end_matches(['.', ':', '!']);
            paths.extend(resolve(word).or_else(|| resolve(word.split_once(':')?.1)));
        }
    }
    paths
}
