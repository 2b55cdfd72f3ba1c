//! What an audit compares a listing with.

use crate::input::Source;
use crate::layout::{Layout, Profile, profile::Context};
use crate::snapshot::{Snapshot, Tabular, read_table_list, sorted};
use crate::{Error, Result, error};

/// A snapshot, or a list of tables in the shape of one.
pub struct Catalog {
    pub(super) snapshot: Snapshot,
}

impl From<Snapshot> for Catalog {
    fn from(snapshot: Snapshot) -> Self {
        Self { snapshot }
    }
}

impl Catalog {
    /// Reads a snapshot file or a `name,location` CSV.
    pub fn read(bytes: Vec<u8>) -> Result<Self> {
        let source = Source::new(bytes)?;
        let text = source.text().trim_start();
        let mut first_lines = text.lines().take(20);
        if !text.starts_with(['{', '[']) && !first_lines.any(|line| line.contains("lakepath-snapshot")) {
            return Self::from_table_list(source.text());
        }
        match &source.parse()?.documents[..] {
            [node] if Snapshot::is_one(node) => {
                Ok(Snapshot::from_node(node).map_err(|cause| located(cause, &source))?.into())
            }
            _ => Err(error!(
                InvalidInput,
                "expected one snapshot made by lakepath snapshot, or a name,location CSV"
            )),
        }
    }

    fn from_table_list(text: &str) -> Result<Self> {
        let tables = read_table_list(text)?;
        if tables.is_empty() {
            return Err(error!(InvalidInput, "the CSV has a header but no tables"));
        }
        // A row that is there twice is one table, not two that overlap.
        let key = |index: usize| {
            (
                &tables[index].name,
                tables[index].location.trim_end_matches('/'),
                &tables[index].data_path,
                &tables[index].metadata_path,
            )
        };
        let mut is_repeat = vec![false; tables.len()];
        for pair in sorted(tables.len(), &|a, b| key(a).cmp(&key(b))).windows(2) {
            is_repeat[pair[1]] = key(pair[0]) == key(pair[1]);
        }
        let mut tabulars = Vec::with_capacity(tables.len());
        for (table, _) in tables.into_iter().zip(is_repeat).filter(|(_, is_repeat)| !is_repeat) {
            let mut namespace: Vec<String> = table.name.splitn(MAX_LEVELS, '.').map(str::to_owned).collect();
            let name = namespace.pop().unwrap_or_default();
            namespace.shrink_to_fit();
            let (location, data_path, metadata_path) =
                (Some(table.location), table.data_path, table.metadata_path);
            tabulars.push(Tabular {
                namespace,
                name,
                location,
                data_path,
                metadata_path,
                ..Tabular::default()
            });
        }
        Ok(Snapshot { tabulars, ..Snapshot::default() }.into())
    }

    /// The warehouse's base location and layout, if the catalog states them.
    pub(super) fn placement(&self) -> Option<(String, Option<Layout>)> {
        if let Some(lance) = &self.snapshot.lance {
            return Some((lance.root.clone(), None));
        }
        let context = Context { skip_probe: true, ..Context::default() };
        let profile = Profile::from_json(self.snapshot.storage_profile.as_ref()?, &context).ok()?;
        Some((profile.base_location().to_owned(), Some(profile.layout().clone())))
    }

    /// Lakekeeper's names are written `a.b`, and Lance's `a/b`.
    pub(super) fn separator(&self) -> &'static str {
        if self.snapshot.lance.is_some() { "/" } else { "." }
    }

    pub(super) fn name(&self, tabular: usize) -> String {
        let Tabular { namespace, name, .. } = &self.snapshot.tabulars[tabular];
        namespace.iter().flat_map(|part| [part, self.separator()]).chain([name.as_str()]).collect()
    }
}

/// Further dots stay in the table's own name.
const MAX_LEVELS: usize = 16;

fn located(mut error: Error, source: &Source) -> Error {
    let place = error.diagnostic_mut().and_then(|diagnostic| {
        source.locate(diagnostic);
        diagnostic.span.as_ref().map(|place| format!("line {}, column {}", place.line, place.column))
    });
    match place {
        Some(place) => error.within(&place),
        None => error,
    }
}
