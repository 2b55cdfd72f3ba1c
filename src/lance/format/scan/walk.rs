//! Going through fragments a stretch at a time, to find the rows that are not deleted and pass a filter.

use super::files::count;
use super::fragment::{BLOCK_BYTES, MAX_BLOCK_ROWS, OpenFragment, block_rows};
use super::reader::Reader;
use crate::Result;
use crate::base::io::{Io, Task, join_all};
use crate::lance::format::{Array, Filter, Fragment, Schema};
use roaring::RoaringBitmap;
use std::ops::Range;
use std::rc::Rc;

/// How many fragments are open at once.
pub(super) const MAX_OPEN: usize = 32;
/// How much is fetched for a lone row, at most: it comes with the rest of its chunk.
const CHUNK_BYTES: u64 = 32 << 10;

/// Some rows of one fragment.
pub(super) struct Chosen<'a> {
    pub fragment: Rc<OpenFragment<'a>>,
    /// The fragment's place in its version.
    pub index: usize,
    pub rows: Vec<Range<u64>>,
}

/// Adds rows that come after the others.
pub(super) fn push_rows(rows: &mut Vec<Range<u64>>, more: Range<u64>) {
    match rows.last_mut() {
        _ if more.is_empty() => {}
        Some(last) if last.end == more.start => last.end = more.end,
        _ => rows.push(more),
    }
}

/// Splits off the first rows, up to `max_rows` and to about the `bytes` that reading them takes. At least one.
pub(super) fn split_front<'a>(
    chosen: &mut Vec<Chosen<'a>>,
    row_bytes: &dyn Fn(&OpenFragment) -> u64,
    mut bytes: u64,
    mut max_rows: u64,
) -> Vec<Chosen<'a>> {
    let mut front = Vec::new();
    while let Some(next) = chosen.first_mut().filter(|_| bytes > 0 && max_rows > 0) {
        let row_bytes = row_bytes(&next.fragment);
        let mut rows: Vec<Range<u64>> = Vec::new();
        for range in &mut next.rows {
            let gap = rows.last().map_or(0, |last| range.start - last.end);
            let taken = (range.end - range.start).min(max_rows).min(bytes.div_ceil(row_bytes));
            push_rows(&mut rows, range.start..range.start + taken);
            range.start += taken;
            max_rows -= taken;
            bytes = bytes.saturating_sub(taken * row_bytes + CHUNK_BYTES.min(gap * row_bytes));
            if !range.is_empty() {
                break;
            }
        }
        next.rows.retain(|range| !range.is_empty());
        front.push(Chosen { fragment: next.fragment.clone(), index: next.index, rows });
        if next.rows.is_empty() {
            chosen.remove(0);
        }
    }
    front
}

/// Reads `columns` of all these rows side by side.
pub(super) async fn read_each(
    io: &Io,
    chosen: &[Chosen<'_>],
    columns: &Schema,
    caches: bool,
) -> Result<Vec<Array>> {
    let reads =
        chosen.iter().map(|part| Box::pin(part.fragment.read(io, columns, &part.rows, caches)) as Task<_>);
    join_all(reads.collect()).await.into_iter().collect()
}

pub(super) fn append_all(rows: &mut Array, parts: Vec<Array>) {
    for part in parts {
        match rows.len() {
            0 => *rows = part,
            _ => rows.append(&part, 0..part.len()),
        }
    }
}

pub(super) struct Walk<'a> {
    reader: &'a Reader,
    fragments: &'a [Fragment],
    filter: Option<&'a Filter>,
    filter_columns: Schema,
    /// Those, and the columns that the caller goes on to read.
    all_columns: Schema,
    /// From the current fragment on.
    open: Vec<Rc<OpenFragment<'a>>>,
    pub fragment: usize,
    pub row: u64,
    /// The filter's columns are cached if their rows are no larger than this.
    pub cached_row_bytes: u64,
}

impl<'a> Walk<'a> {
    pub(super) fn new(
        reader: &'a Reader,
        fragments: &'a [Fragment],
        filter: Option<&'a Filter>,
        other_fields: &[i32],
    ) -> Self {
        let filter_fields = filter.map(Filter::fields).unwrap_or_default();
        Self {
            reader,
            fragments,
            filter,
            filter_columns: reader.schema.narrowed_to(&filter_fields),
            all_columns: reader.schema.narrowed_to(&[&filter_fields, other_fields].concat()),
            open: Vec::new(),
            fragment: 0,
            row: 0,
            cached_row_bytes: 0,
        }
    }

    pub(super) fn is_done(&self) -> bool {
        self.fragment >= self.fragments.len()
    }

    /// The rows that count among about the next `span`. There may be none.
    pub(super) fn next<'b>(&'b mut self, io: &'b Io, span: u64) -> Task<'b, Result<Vec<Chosen<'a>>>> {
        Box::pin(async move {
            if self.open.is_empty() {
                let opens =
                    self.upcoming(span).iter().map(|next| self.reader.open(io, next, &self.all_columns));
                self.open = join_all(opens.collect()).await.into_iter().collect::<Result<_>>()?;
            }
            let (blocks, caches) = self.advance(span);
            let batches = match self.filter {
                Some(_) => read_each(io, &blocks, &self.filter_columns, caches).await?,
                None => Vec::new(),
            };
            self.choose(blocks, &batches)
        })
    }

    /// The fragments that the next `span` rows lie in.
    fn upcoming(&self, span: u64) -> &'a [Fragment] {
        let rest = self.fragments.get(self.fragment..).unwrap_or_default();
        let mut left = self.row.saturating_add(span);
        let mut count = 0;
        while left > 0 && count < rest.len().min(MAX_OPEN) {
            left = left.saturating_sub(rest[count].physical_rows);
            count += 1;
        }
        &rest[..count]
    }

    /// Moves past as many blocks as can be filtered at once, and tells whether they may be cached.
    fn advance(&mut self, span: u64) -> (Vec<Chosen<'a>>, bool) {
        let mut blocks = Vec::new();
        let mut caches = true;
        let mut rows_left = span;
        let mut bytes_left = BLOCK_BYTES;
        while let Some(fragment) = self.open.first().filter(|_| rows_left > 0 && bytes_left > 0).cloned() {
            let row_bytes = fragment.row_bytes(&self.filter_columns);
            let start = self.row.min(fragment.rows);
            let end = fragment.rows.min(start + block_rows(row_bytes).min(span));
            caches &= row_bytes <= self.cached_row_bytes;
            rows_left = rows_left.saturating_sub(end - start);
            bytes_left = bytes_left.saturating_sub((end - start) * row_bytes);
            let index = self.fragment;
            self.row = end;
            if end == fragment.rows {
                self.open.remove(0);
                self.fragment += 1;
                self.row = 0;
            }
            if start < end {
                blocks.push(Chosen { fragment, index, rows: std::iter::once(start..end).collect() });
            }
        }
        (blocks, caches)
    }

    /// `batches` has the filter's columns for each block.
    fn choose(&self, blocks: Vec<Chosen<'a>>, batches: &[Array]) -> Result<Vec<Chosen<'a>>> {
        let mut chosen: Vec<Chosen> = Vec::new();
        for (position, Chosen { fragment, index, rows }) in blocks.into_iter().enumerate() {
            let Range { start, end } = rows[0];
            let deleted = fragment.deleted.range(start as u32..end as u32).map(u64::from);
            let mut rows =
                chosen.pop_if(|last| last.index == index).map(|last| last.rows).unwrap_or_default();
            let passes = self.filter.map(|filter| filter.matches(&batches[position])).transpose()?;
            let mut live = start;
            for gap in deleted.chain([end]) {
                match &passes {
                    None => push_rows(&mut rows, live..gap),
                    Some(passes) => {
                        push_passing(
                            &mut rows,
                            live,
                            &passes[(live - start) as usize..(gap - start) as usize],
                        );
                    }
                }
                live = gap + 1;
            }
            if !rows.is_empty() {
                chosen.push(Chosen { fragment, index, rows });
            }
        }
        Ok(chosen)
    }
}

fn push_passing(rows: &mut Vec<Range<u64>>, mut row: u64, passes: &[bool]) {
    for run in passes.chunk_by(|one, next| one == next) {
        if run[0] {
            push_rows(rows, row..row + run.len() as u64);
        }
        row += run.len() as u64;
    }
}

impl Reader {
    /// The offsets of the rows that pass and are not deleted.
    pub(crate) fn matching<'a>(
        &'a self,
        io: &'a Io,
        fragment: &'a Fragment,
        filter: &'a Filter,
    ) -> Task<'a, Result<RoaringBitmap>> {
        Box::pin(async move {
            let mut walk = Walk::new(self, std::slice::from_ref(fragment), Some(filter), &[]);
            let mut offsets = RoaringBitmap::new();
            while !walk.is_done() {
                for row in
                    walk.next(io, MAX_BLOCK_ROWS).await?.into_iter().flat_map(|part| part.rows).flatten()
                {
                    offsets.insert(row as u32);
                }
            }
            Ok(offsets)
        })
    }

    pub(crate) async fn count(&self, io: &Io, fragments: &[Fragment], filter: &Filter) -> Result<u64> {
        let mut walk = Walk::new(self, fragments, Some(filter), &[]);
        let mut rows = 0;
        while !walk.is_done() {
            rows += walk.next(io, MAX_BLOCK_ROWS).await?.iter().map(|part| count(&part.rows)).sum::<u64>();
        }
        Ok(rows)
    }
}
