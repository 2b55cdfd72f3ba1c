//! One array of an Arrow batch, read in place.

use super::schema::{ArrowField, Layout};
use crate::Result;
use crate::lance::format::arrow::ipc::Buffers;
use crate::lance::format::bytes::{Cursor, corrupt, slice, truncated, uint};
use crate::lance::format::column::Budget;
use crate::lance::format::data_type::Shape;
use crate::lance::format::rows::cell::Cell;
use std::borrow::Cow;
use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

/// By id, each in the parts that it came in.
pub(super) type Dictionaries<'a> = BTreeMap<u64, Rc<Vec<Rc<Source<'a>>>>>;

pub(crate) struct Source<'a> {
    pub field: &'a ArrowField,
    /// With a dictionary, that of the indices.
    pub layout: Layout,
    pub length: u64,
    validity: Option<Cow<'a, [u8]>>,
    pub buffers: Vec<Cow<'a, [u8]>>,
    pub children: Vec<Source<'a>>,
    pub dictionary: Option<Rc<Vec<Rc<Source<'a>>>>>,
}

fn bit(bits: &[u8], index: u64) -> Result<bool> {
    Ok(slice(bits, index / 8, 1)?[0] >> (index % 8) & 1 == 1)
}

pub(super) struct SourceReader<'a, 'b> {
    pub buffers: Buffers<'a>,
    pub dictionaries: &'b Dictionaries<'a>,
    pub budget: &'b mut Budget,
}

impl<'a> SourceReader<'a, '_> {
    /// The struct of a batch's columns, which has no node of its own.
    pub(super) fn rows(&mut self, schema: &'a ArrowField, length: u64) -> Result<Source<'a>> {
        let children = self.children(schema, "")?;
        if children.iter().any(|column| column.length != length) {
            return Err(corrupt("a column's length differs from its batch's"));
        }
        let layout = Layout::Structs;
        let buffers = Vec::new();
        Ok(Source { field: schema, layout, length, validity: None, buffers, children, dictionary: None })
    }

    fn children(&mut self, field: &'a ArrowField, path: &str) -> Result<Vec<Source<'a>>> {
        let read = |child: &'a ArrowField| {
            let path = field.path_of(path, child);
            let layout = child.layout(&path)?;
            let Some(encoding) = &child.dictionary else { return self.array(child, layout, &path) };
            let index = encoding.index_type().ok_or_else(|| corrupt("a dictionary's index is no integer"))?;
            let dictionary = Some(self.dictionaries.get(&encoding.id).cloned().unwrap_or_default());
            Ok(Source { dictionary, ..self.array(child, Layout::Plain(index), &path)? })
        };
        field.children.iter().map(read).collect()
    }

    pub(super) fn array(&mut self, field: &'a ArrowField, layout: Layout, path: &str) -> Result<Source<'a>> {
        let (length, nulls) = self.buffers.node()?;
        let count = match &layout {
            Layout::Null => 0,
            Layout::Structs | Layout::FixedLists { .. } => 1,
            Layout::Plain(data_type) if matches!(data_type.shape(), Shape::Variable { .. }) => 3,
            Layout::Plain(_) | Layout::Lists { .. } => 2,
            Layout::Views(_) => self.buffers.variadic_count()?.saturating_add(2),
        };
        let mut buffers = (0..count).map(|_| self.buffers.next(self.budget)).collect::<Result<Vec<_>>>()?;
        let validity = (count > 0).then(|| buffers.remove(0)).filter(|_| nulls > 0);
        let children = self.children(field, path)?;
        Ok(Source { field, layout, length, validity, buffers, children, dictionary: None })
    }
}

impl Source<'_> {
    /// Whether any buffer had to be unpacked.
    pub(super) fn was_compressed(&self) -> bool {
        self.buffers.iter().any(|buffer| matches!(buffer, Cow::Owned(_)))
            || self.children.iter().any(Self::was_compressed)
    }

    pub(crate) fn is_valid(&self, row: u64) -> Result<bool> {
        match (&self.layout, &self.validity) {
            (Layout::Null, _) => Ok(false),
            (_, Some(bits)) => bit(bits, row),
            _ => Ok(true),
        }
    }

    /// Where the values that are not null end, from the start of `rows`.
    pub(crate) fn end_of_valid(&self, rows: Range<u64>) -> Result<u64> {
        if self.validity.is_some() || matches!(self.layout, Layout::Null) {
            for row in rows.clone() {
                if !self.is_valid(row)? {
                    return Ok(row);
                }
            }
        }
        Ok(rows.end)
    }

    /// The items of a run of lists, or the bytes of a run of strings.
    pub(crate) fn span(&self, rows: Range<u64>) -> Result<Range<u64>> {
        let width = match self.layout {
            Layout::FixedLists { length } => {
                return Ok(rows.start.saturating_mul(length)..rows.end.saturating_mul(length));
            }
            Layout::Lists { offset_width } => offset_width,
            Layout::Plain(ref data_type) => match data_type.shape() {
                Shape::Variable { offset_width } => offset_width as u64,
                shape => {
                    let stride = shape.stride() as u64;
                    return Ok(rows.start.saturating_mul(stride)..rows.end.saturating_mul(stride));
                }
            },
            _ => return Ok(0..0),
        };
        let offset = |row: u64| Cursor::at(&self.buffers[0], row.saturating_mul(width))?.uint(width);
        let span = offset(rows.start)?..offset(rows.end)?;
        if span.start <= span.end { Ok(span) } else { Err(truncated()) }
    }

    /// The bytes of a run of plain values other than booleans.
    pub(crate) fn bytes(&self, rows: Range<u64>) -> Result<&[u8]> {
        let span = self.span(rows)?;
        slice(self.buffers.last().map_or(&[], |last| last), span.start, span.end - span.start)
    }

    pub(crate) fn cell(&self, row: u64) -> Result<Cell<'_>> {
        const INLINE: u64 = 12;
        let cell = match &self.layout {
            _ if row >= self.length => return Err(truncated()),
            _ if !self.is_valid(row)? => Cell::Null,
            Layout::Plain(data_type) if data_type.shape() == Shape::Bit => {
                Cell::Bool(bit(&self.buffers[0], row)?)
            }
            Layout::Plain(data_type) => Cell::stored(data_type, self.bytes(row..row + 1)?),
            Layout::Views(data_type) => {
                let view = slice(&self.buffers[0], row.saturating_mul(16), 16)?;
                let bytes = match uint(&view[..4]) {
                    length @ ..=INLINE => slice(view, 4, length)?,
                    length => {
                        let buffer =
                            self.buffers[1..].get(uint(&view[8..12]) as usize).ok_or_else(truncated)?;
                        slice(buffer, uint(&view[12..]), length)?
                    }
                };
                Cell::stored(data_type, bytes)
            }
            Layout::Structs => Cell::Object,
            _ => Cell::List,
        };
        let (Some(parts), Cell::Int(index)) = (&self.dictionary, cell) else { return Ok(cell) };
        let mut index = u64::try_from(index).unwrap_or(u64::MAX);
        for part in parts.iter() {
            match index.checked_sub(part.length) {
                Some(later) => index = later,
                None => return part.cell(index),
            }
        }
        Err(corrupt("an index points past the end of its dictionary"))
    }
}
