//! Working out a delete or an upsert for one version of a table after another.

use super::Merged;
use super::findings::{Findings, Search};
use super::partial::PartialColumns;
use crate::Result;
use crate::base::io::{Io, Task};
use crate::lance::connection::history::History;
use crate::lance::connection::revise::{Reviser, Uploads};
use crate::lance::format::{
    Array, DataFile, FileFormat, Fragment, Lineage, Manifest, Match, Merge, NewFragment, Reader, Removals,
    Schema, Source, Stamp,
};
use std::ops::Range;

/// So many rows' kept values are read at once.
const KEPT_ROWS_AT_ONCE: usize = 4096;

/// A delete is a merge without a source.
pub(super) struct Change<'a> {
    merge: &'a Merge,
    rows: Option<&'a [u8]>,
    work: Option<Work>,
    /// Of the last attempt.
    pub counts: Merged,
}

/// What holds for every version with this schema and format.
struct Work {
    schema: Schema,
    format: FileFormat,
    search: Search,
    partial: PartialColumns,
    findings: Vec<Findings>,
    stored: Option<(NewRows, NewFragment)>,
}

/// All that decides what the new data file holds.
#[derive(Default, PartialEq)]
struct NewRows {
    /// The source's rows: first one for each row that is updated, then those that are inserted.
    positions: Vec<u32>,
    /// Where the kept values come from, if the source lacks columns.
    kept_from: Vec<(Vec<DataFile>, Vec<Match>)>,
}

/// What a change does to one version.
#[derive(Default)]
struct Plan {
    removals: Removals,
    replaced: Lineage,
    rows: NewRows,
}

fn offset_ranges(matches: &[Match]) -> Vec<Range<u64>> {
    let runs = matches.chunk_by(|one, next| one.offset + 1 == next.offset);
    runs.map(|run| u64::from(run[0].offset)..u64::from(run[0].offset) + run.len() as u64).collect()
}

impl Work {
    fn new(merge: &Merge, rows: Option<&[u8]>, base: &Manifest) -> Result<Self> {
        let schema = base.schema.clone();
        let format = base.file_format()?;
        let mut search = Search {
            filter: merge.delete_missing_where.as_ref().map(|filter| filter.bind(&schema)).transpose()?,
            source: rows.map(|rows| Source::new(rows, merge, &schema, format)).transpose()?,
            deletes: merge.delete_missing,
        };
        let partial = search.source.as_mut().map(|source| PartialColumns::take_from(source, &schema));
        Ok(Self {
            schema,
            format,
            search,
            partial: partial.unwrap_or_default(),
            findings: Vec::new(),
            stored: None,
        })
    }

    fn plan(&self, io: &Io, merge: &Merge, base: &Manifest, counts: &mut Merged) -> Result<Plan> {
        let source = self.search.source.as_ref();
        let mut is_matched = vec![false; source.map_or(0, |source| source.batch.rows() as usize)];
        let mut plan = Plan::default();
        counts.num_deleted_rows = 0;
        for (fragment, Findings { deleted, matches, to_delete, .. }) in
            base.fragments.iter().zip(&self.findings)
        {
            matches.iter().for_each(|found| is_matched[found.source_row as usize] = true);
            counts.num_deleted_rows += to_delete.len();
            let mut gone = to_delete.clone();
            if merge.update_matched && !matches.is_empty() {
                gone.extend(matches.iter().map(|found| found.offset));
                plan.rows.positions.extend(matches.iter().map(|found| found.source_row));
                if source.is_some_and(|source| !source.kept_columns.fields.is_empty()) {
                    plan.rows.kept_from.push((fragment.files.clone(), matches.clone()));
                }
                if base.has_stable_row_ids() {
                    let old = Lineage::of(fragment)?;
                    offset_ranges(matches).into_iter().for_each(|rows| plan.replaced.extend(&old, rows));
                }
            }
            if !gone.is_empty() {
                gone |= &**deleted;
                let (high, low) = io.uuid().as_u64_pair();
                plan.removals.add(fragment, gone, base.version, high ^ low)?;
            }
        }
        counts.num_updated_rows = plan.rows.positions.len() as u64;
        if merge.insert_unmatched {
            plan.rows.positions.extend((0..is_matched.len() as u32).filter(|&row| !is_matched[row as usize]));
        }
        counts.num_rows = plan.rows.positions.len() as u64;
        counts.num_inserted_rows = counts.num_rows - counts.num_updated_rows;
        Ok(plan)
    }

    /// The values that the updated rows have in the columns that the source lacks.
    async fn kept_values(
        &self,
        io: &Io,
        reader: &Reader,
        fragments: &[Fragment],
        source: &Source,
    ) -> Result<Option<Array>> {
        let mut kept: Option<Array> = None;
        for (fragment, found) in fragments.iter().zip(&self.findings) {
            for matches in found.matches.chunks(KEPT_ROWS_AT_ONCE) {
                let part = reader.read(io, fragment, &source.kept_columns, &offset_ranges(matches)).await?;
                let all = kept.get_or_insert_with(|| part.empty());
                all.append(&part, 0..part.len());
                source.check_size(all.len(), Some(all))?;
            }
        }
        Ok(kept)
    }
}

impl<'a> Change<'a> {
    pub(super) fn new(merge: &'a Merge, rows: Option<&'a [u8]>) -> Self {
        Self { merge, rows, work: None, counts: Merged::default() }
    }

    async fn next_version(
        &mut self,
        history: &History<'_>,
        base: &Manifest,
        uploads: &mut Uploads,
    ) -> Result<Option<Manifest>> {
        let io = history.io;
        self.counts.num_attempts += 1;
        let format = base.file_format()?;
        let work = match self.work.take().filter(|work| work.schema == base.schema && work.format == format) {
            Some(work) => self.work.insert(work),
            None => self.work.insert(Work::new(self.merge, self.rows, base)?),
        };
        let reader = history.reader(base).await?;
        work.findings = work.search.run(io, &reader, &base.fragments, &work.findings).await?;
        let Plan { mut removals, replaced, rows } = work.plan(io, self.merge, base, &mut self.counts)?;

        let mut new = None;
        if let Some((stored_rows, fragment)) = work.stored.take()
            && stored_rows == rows
            && uploads.holds(history, &fragment.key()).await?
        {
            new = Some(fragment);
        } else if let Some(source) = work.search.source.as_ref().filter(|_| !rows.positions.is_empty()) {
            source.check_size(rows.positions.len(), None)?;
            let kept = match rows.kept_from.is_empty() {
                true => None,
                false => work.kept_values(io, &reader, &base.fragments, source).await?,
            };
            let kept = work.partial.lay_over(kept, &rows.positions)?;
            if let Some((fragment, bytes)) = source.to_data_file(&rows.positions, Some(kept), io.uuid())? {
                removals.files.push((fragment.key(), bytes));
                new = Some(fragment);
            }
        }
        uploads.put(history, &removals.files).await?;
        let next = match &new {
            Some(new) => base.update(&removals, new, replaced, Stamp::new(io))?,
            None if removals.is_empty() => return Ok(None),
            None => base.delete(&removals, Stamp::new(io))?,
        };
        work.stored = new.map(|new| (rows, new));
        Ok(Some(next))
    }
}

impl Reviser for Change<'_> {
    fn revise<'a>(
        &'a mut self,
        history: &'a History<'_>,
        base: &'a Manifest,
        uploads: &'a mut Uploads,
    ) -> Task<'a, Result<Option<Manifest>>> {
        Box::pin(self.next_version(history, base, uploads))
    }
}
