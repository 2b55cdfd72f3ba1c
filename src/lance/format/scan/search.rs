//! The exact nearest neighbours of a vector: every vector is compared, and then the best rows are read.

use super::columns::{DISTANCE, DISTANCE_ID, Selection};
use super::distance::Target;
use super::files::{DECODED_LIMIT, count};
use super::fragment::{BLOCK_BYTES, MAX_BLOCK_ROWS, block_rows};
use super::metric::distance_type;
use super::query::{Nearest, Query};
use super::reader::Reader;
use super::walk::{Chosen, MAX_OPEN, Walk, append_all, push_rows, read_each, split_front};
use crate::base::io::{Io, join_all};
use crate::base::order::sorted;
use crate::lance::format::column::{Budget, ROW_OVERHEAD};
use crate::lance::format::{Array, DataType, Field, Filter, Fragment, Kind, Schema};
use crate::{Result, error};
use std::collections::BinaryHeap;
use std::ops::Range;

/// A block is read whole if at least one row in this many is searched, since that takes one request.
const DENSE: u64 = 8;
/// So it is if its searched rows lie in more places than this, each of which would take a request.
const MAX_PLACES: usize = 4;
/// The rows of a larger result are not cached, or they would crowd the vectors out.
const MAX_CACHED_HITS: usize = 128;
/// How many blocks are fetched side by side, if they are small.
const MAX_BLOCKS: usize = 64;

/// Nearer ones come first, and equally near ones in stored order.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Hit {
    /// The distance, as [`ordered`] gives it.
    rank: i32,
    fragment: usize,
    row: u32,
}

/// Turns a float's bits into an integer that sorts as the float does, and back.
fn ordered(bits: i32) -> i32 {
    if bits < 0 { bits ^ i32::MAX } else { bits }
}

fn vector_of(field: &Field) -> Option<(DataType, usize)> {
    match Kind::parse(&field.logical_type)? {
        Kind::Vector { item, dimension } => Some((item, dimension)),
        _ => None,
    }
}

/// The one column, or field of a struct, whose vectors have this many values.
fn default_column(schema: &Schema, dimension: usize) -> Result<&Field> {
    let mut structs = Vec::new();
    let mut fitting = Vec::new();
    let mut described = Vec::new();
    for field in &schema.fields {
        if !field.is_column() && !structs.contains(&field.parent) {
            continue;
        }
        if field.logical_type == "struct" {
            structs.push(field.id);
        } else if let Some((_, size)) = vector_of(field) {
            described.push(format!("\"{}\" has {size}", field.name));
            fitting.extend((size == dimension).then_some(field));
        }
    }
    let known = described.join(", ");
    match fitting[..] {
        [only] => Ok(only),
        [] if described.is_empty() => {
            Err(error!(InvalidInput, "the table has no column of fixed-size vectors"))
        }
        [] => Err(error!(InvalidInput, "no vector column has the query's {dimension} dimensions: {known}")),
        _ => Err(error!(
            InvalidInput,
            "several vector columns have the query's {dimension} dimensions, so name one with column(): {known}"
        )),
    }
}

/// Rows of one block that are searched.
struct Block<'a> {
    searched: Chosen<'a>,
    /// The range that is read, unless only the searched rows are.
    whole: Option<Range<u64>>,
    bytes: u64,
}

impl Block<'_> {
    fn rows_to_read(&self) -> &[Range<u64>] {
        self.whole.as_ref().map_or(&self.searched.rows, std::slice::from_ref)
    }
}

struct Search<'a> {
    nearest: &'a Nearest,
    field: i32,
    /// The field and its ancestors.
    column: Schema,
    target: Target,
    row_bytes: u64,
    /// Whether all of the table's vectors fit the cache. Otherwise each would be evicted before its next use.
    caches: bool,
    wanted: u64,
    /// The farthest is on top.
    best: BinaryHeap<Hit>,
}

impl<'a> Search<'a> {
    fn new(Reader { schema, indices, .. }: &Reader, nearest: &'a Nearest, wanted: u64) -> Result<Self> {
        let given = nearest.vector.len();
        let field = match &nearest.column {
            Some(text) => &schema.fields[schema.find_path(text)?.pop().unwrap_or_default()],
            None => default_column(schema, given)?,
        };
        let Field { name, logical_type, .. } = field;
        let Some((DataType::Float { width }, dimension)) = vector_of(field) else {
            return Err(error!(
                InvalidInput,
                "column \"{name}\" has type {logical_type}; lakepath searches fixed-size vectors of floats"
            ));
        };
        if dimension != given {
            return Err(error!(
                InvalidInput,
                "the query's vector has {given} dimensions, but column \"{name}\" has {dimension}"
            ));
        }
        Ok(Self {
            nearest,
            field: field.id,
            column: schema.narrowed_to(&[field.id]),
            target: Target::new(&nearest.vector, distance_type(nearest, indices, field.id)?, width),
            row_bytes: (width * dimension) as u64 + ROW_OVERHEAD,
            caches: false,
            wanted,
            best: BinaryHeap::new(),
        })
    }

    /// Cuts the rows where the column's blocks end.
    fn blocks<'b>(&self, chosen: Vec<Chosen<'b>>) -> Vec<Block<'b>> {
        let mut blocks: Vec<Block> = Vec::new();
        for Chosen { fragment, index, rows } in chosen {
            let row_bytes = fragment.row_bytes(&self.column);
            let size = block_rows(row_bytes);
            let mut cut: Vec<Vec<Range<u64>>> = Vec::new();
            for mut range in rows {
                while !range.is_empty() {
                    let block = range.start / size;
                    let end = range.end.min((block + 1) * size);
                    let mut own = cut.pop_if(|last| last[0].start / size == block).unwrap_or_default();
                    own.push(range.start..end);
                    cut.push(own);
                    range.start = end;
                }
            }
            for rows in cut {
                let mut around = rows[0].start..rows[rows.len() - 1].end;
                if self.caches {
                    let start = around.start - around.start % size;
                    around = start..fragment.rows.min(start + size);
                }
                let span = around.end - around.start;
                let whole = (count(&rows) * DENSE >= span || rows.len() > MAX_PLACES).then_some(around);
                let bytes = if whole.is_some() { span } else { count(&rows) } * row_bytes;
                blocks.push(Block {
                    searched: Chosen { fragment: fragment.clone(), index, rows },
                    whole,
                    bytes,
                });
            }
        }
        blocks
    }

    async fn compare_all(&mut self, io: &Io, walk: &mut Walk<'_>) -> Result<()> {
        while self.wanted > 0 && !walk.is_done() {
            let blocks = self.blocks(walk.next(io, MAX_BLOCK_ROWS).await?);
            let mut rest = &blocks[..];
            while !rest.is_empty() {
                let together;
                (together, rest) = rest.split_at(side_by_side(rest));
                let mut reads = Vec::new();
                for block in together {
                    let fragment = &block.searched.fragment;
                    reads.push(fragment.read_columns(io, &self.column, block.rows_to_read(), self.caches));
                }
                for (block, columns) in together.iter().zip(join_all(reads).await) {
                    self.compare(block, &columns?[0]);
                }
            }
        }
        Ok(())
    }

    fn compare(&mut self, block: &Block, mut vectors: &Array) {
        while let Some(inner) = vectors.children.first() {
            vectors = inner;
        }
        let vectors = vectors.view();
        let Nearest { lower_bound, upper_bound, .. } = *self.nearest;
        let mut position = 0;
        for range in &block.searched.rows {
            if let Some(whole) = &block.whole {
                position = (range.start - whole.start) as usize;
            }
            for row in range.clone() {
                let distance = match vectors.nulls[position] {
                    true => f32::NAN,
                    false => self.target.distance(vectors.value(position)),
                };
                position += 1;
                let is_out_of_range = lower_bound.is_some_and(|bound| distance < bound)
                    || upper_bound.is_some_and(|bound| distance >= bound);
                if !distance.is_nan() && !is_out_of_range {
                    let rank = ordered(distance.to_bits() as i32);
                    self.offer(Hit { rank, fragment: block.searched.index, row: row as u32 });
                }
            }
        }
    }

    #[inline(always)]
    fn offer(&mut self, hit: Hit) {
        if (self.best.len() as u64) < self.wanted {
            self.best.push(hit);
        } else if self.best.peek().is_some_and(|farthest| hit.rank < farthest.rank) {
            self.best.pop();
            self.best.push(hit);
        }
    }
}

/// How many of these blocks are in memory at once.
fn side_by_side(blocks: &[Block]) -> usize {
    let mut bytes = 0;
    let fits = |block: &&Block| {
        bytes += block.bytes;
        bytes <= 2 * BLOCK_BYTES
    };
    blocks.iter().take(MAX_BLOCKS).take_while(fits).count().max(1)
}

/// A fragment's position, and some of its rows.
type FragmentRows = (usize, Vec<Range<u64>>);

/// The rows of each fragment that has some of these hits, and where each hit then is among all of them.
fn in_stored_order(hits: &[Hit]) -> (Vec<FragmentRows>, Vec<u32>) {
    let place = |position: usize| (hits[position].fragment, hits[position].row);
    let mut by_fragment: Vec<FragmentRows> = Vec::new();
    let mut positions = vec![0; hits.len()];
    for (stored, position) in sorted(hits.len(), &|a, b| place(a).cmp(&place(b))).into_iter().enumerate() {
        let (fragment, row) = place(position);
        let mut rows = by_fragment.pop_if(|last| last.0 == fragment).unwrap_or_default().1;
        push_rows(&mut rows, row.into()..u64::from(row) + 1);
        by_fragment.push((fragment, rows));
        positions[position] = stored as u32;
    }
    (by_fragment, positions)
}

fn with_distance(schema: &Schema) -> Result<Schema> {
    if schema.columns().any(|column| column.name == DISTANCE) {
        return Err(error!(
            Schema,
            "the table has a column named {DISTANCE}, which a search needs for itself"
        ));
    }
    let mut distance = Field::new(DISTANCE, "float", true);
    distance.id = DISTANCE_ID;
    let mut schema = schema.clone();
    schema.fields.push(distance);
    Ok(schema)
}

impl Reader {
    /// The nearest rows, nearest first.
    pub(crate) async fn search(
        &self,
        io: &Io,
        fragments: &[Fragment],
        query: &Query,
        nearest: &Nearest,
    ) -> Result<(Schema, Array)> {
        let schema = with_distance(&self.schema)?;
        let selection = Selection::new(query.select.as_deref(), &schema)?;
        let (prefilter, postfilter) = match nearest.postfilter {
            true => (None, query.filter(&schema)?),
            false => (query.filter(&self.schema)?, None),
        };
        let mut fields = selection.fields();
        fields.extend(postfilter.iter().flat_map(Filter::fields));
        let columns = self.schema.narrowed_to(&fields);
        columns.no_rows()?;

        let offset = query.offset.unwrap_or(0);
        let wanted = query.limit.unwrap_or(Nearest::DEFAULT_LIMIT).saturating_add(offset);
        let mut search = Search::new(self, nearest, wanted)?;
        let mut walk = Walk::new(self, fragments, prefilter.as_ref(), &[search.field]);
        let stored_rows =
            fragments.iter().fold(1, |rows, fragment| fragment.physical_rows.saturating_add(rows));
        let room_per_row = self.cache.room() / stored_rows;
        search.caches = search.row_bytes <= room_per_row;
        walk.cached_row_bytes = room_per_row.saturating_sub(search.row_bytes);
        search.compare_all(io, &mut walk).await?;

        let mut hits = search.best.into_sorted_vec();
        // The offset counts rows that have passed the filter.
        let skipped = offset.min(hits.len() as u64) as usize;
        if postfilter.is_none() {
            hits.drain(..skipped);
        }
        let caches = search.caches && hits.len() <= MAX_CACHED_HITS;
        let mut rows = self.read_hits(io, fragments, query, &columns, &hits, caches).await?;
        let distances: Vec<_> = hits.iter().map(|hit| f32::from_bits(ordered(hit.rank) as u32)).collect();
        rows.children.push(Array::floats(DISTANCE, &distances));
        if let Some(filter) = postfilter {
            let passes = filter.matches(&rows)?;
            let passing = (0..passes.len() as u32).filter(|&position| passes[position as usize]);
            rows = rows.take(&passing.skip(skipped).collect::<Vec<_>>());
        }
        selection.show(rows)
    }

    async fn read_hits(
        &self,
        io: &Io,
        fragments: &[Fragment],
        query: &Query,
        columns: &Schema,
        hits: &[Hit],
        caches: bool,
    ) -> Result<Array> {
        let (by_fragment, positions) = in_stored_order(hits);
        let mut rows = columns.no_rows()?;
        let mut budget = Budget::new(DECODED_LIMIT);
        for group in by_fragment.chunks(MAX_OPEN) {
            let opens = group.iter().map(|(index, _)| self.open(io, &fragments[*index], columns));
            let mut chosen = Vec::new();
            for ((index, rows), fragment) in group.iter().zip(join_all(opens.collect()).await) {
                chosen.push(Chosen { fragment: fragment?, index: *index, rows: rows.clone() });
            }
            while !chosen.is_empty() {
                let front = split_front(&mut chosen, &|open| open.row_bytes(columns), BLOCK_BYTES, u64::MAX);
                let parts = read_each(io, &front, columns, caches).await?;
                budget.spend(parts.iter().map(Array::size).sum::<usize>() as u64, 1)?;
                append_all(&mut rows, parts);
                query.check_size(rows.size())?;
            }
        }
        Ok(rows.take(&positions))
    }
}
