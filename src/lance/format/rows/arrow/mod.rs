//! The values of Arrow batches, one column after another.

mod schema;

use crate::Result;
use crate::lance::format::arrow::ipc::{Buffers, Ipc, IpcBatch};
use crate::lance::format::bytes::{Cursor, corrupt, ensure, slice, truncated, uint};
use crate::lance::format::column::Budget;
use crate::lance::format::data_type::Shape;
use crate::lance::format::rows::{Cell, ColumnBuilder, Sink, batch_budget};
use crate::lance::format::{DataType, Field, Schema};
use schema::{ArrowColumn, Layout};
use std::borrow::Cow;

type Visit<'a> = &'a mut dyn FnMut(Cell) -> Result<()>;

pub struct ArrowRows<'a> {
    pub schema: Schema,
    columns: Vec<ArrowColumn>,
    batches: Vec<IpcBatch<'a>>,
}

impl<'a> ArrowRows<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        let ipc = Ipc::parse(bytes)?;
        let (schema, columns) = schema::decode(ipc.schema)?;
        Ok(Self { schema, columns, batches: ipc.batches })
    }

    pub fn scan(&self, sink: &mut dyn Sink) -> Result<()> {
        let mut dictionaries: Vec<Option<ColumnBuilder>> = self.columns.iter().map(|_| None).collect();
        let (mut budget, mut dictionary_budget) = (batch_budget(), batch_budget());
        for batch in &self.batches {
            let rows = batch.rows()?;
            sink.expect_rows(rows)?;
            let mut reader = ArrayReader { buffers: batch.buffers()?, rows, budget: &mut budget };
            for ((field, column), known) in
                self.schema.fields.iter().zip(&self.columns).zip(&mut dictionaries)
            {
                match (batch.dictionary, &column.dictionary) {
                    (None, None) => reader.array(&column.layout, &mut |cell| sink.cell(&field.name, cell))?,
                    (None, Some(dictionary)) => reader.plain(&dictionary.index, &mut |index| {
                        sink.cell(&field.name, look_up(known.as_ref(), index)?)
                    })?,
                    (Some((id, is_delta)), Some(dictionary)) if id == dictionary.id => {
                        let mut values = match known.take().filter(|_| is_delta) {
                            Some(values) => values,
                            None => ColumnBuilder::new(&Field::new(&field.name, &field.logical_type, true))?,
                        };
                        // Columns may share a dictionary, so each reads it from the start.
                        reader.buffers = batch.buffers()?;
                        reader
                            .array(&column.layout, &mut |cell| values.push(cell, &mut dictionary_budget))?;
                        *known = Some(values);
                    }
                    (Some(_), _) => {}
                }
            }
            if batch.dictionary.is_none() {
                sink.end_rows(rows as usize)?;
            }
        }
        Ok(())
    }
}

fn look_up<'a>(dictionary: Option<&'a ColumnBuilder>, index: Cell) -> Result<Cell<'a>> {
    let Cell::Int(index) = index else { return Ok(Cell::Null) };
    let cell = dictionary.zip(usize::try_from(index).ok()).and_then(|(values, index)| values.cell(index));
    cell.ok_or_else(|| corrupt("an index points past the end of its dictionary"))
}

/// A validity bitmap, or a boolean array.
struct Bits<'a>(Option<Cow<'a, [u8]>>);

impl Bits<'_> {
    fn get(&self, index: u64) -> Result<bool> {
        let Some(bits) = &self.0 else { return Ok(true) };
        Ok(slice(bits, index / 8, 1)?[0] >> (index % 8) & 1 == 1)
    }
}

/// The start and length of a row, from an array of offsets.
fn span(offsets: &[u8], width: u64, row: u64) -> Result<(u64, u64)> {
    let mut cursor = Cursor::at(offsets, row * width)?;
    let (start, end) = (cursor.uint(width)?, cursor.uint(width)?);
    Ok((start, end.checked_sub(start).ok_or_else(truncated)?))
}

struct ArrayReader<'a, 'b> {
    buffers: Buffers<'a>,
    rows: u64,
    budget: &'b mut Budget,
}

impl<'a> ArrayReader<'a, '_> {
    fn buffer(&mut self) -> Result<Cow<'a, [u8]>> {
        self.buffers.next(self.budget)
    }

    /// Starts the next array: its length and its validity.
    fn open(&mut self) -> Result<(u64, Bits<'a>)> {
        let ((length, nulls), bitmap) = (self.buffers.node()?, self.buffer()?);
        Ok((length, Bits((nulls > 0).then_some(bitmap))))
    }

    fn open_column(&mut self) -> Result<Bits<'a>> {
        let (length, validity) = self.open()?;
        ensure(length == self.rows, "a column's length differs from its batch's")?;
        Ok(validity)
    }

    fn array(&mut self, layout: &Layout, visit: Visit) -> Result<()> {
        match layout {
            Layout::Null => {
                self.buffers.node()?;
                (0..self.rows).try_for_each(|_| visit(Cell::Null))
            }
            Layout::Plain(data_type) => self.plain(data_type, visit),
            Layout::Views(data_type) => self.views(data_type, visit),
            &Layout::FixedLists { ref item, length } => {
                let validity = self.open_column()?;
                self.lists(&validity, item, &|row| Ok((row * length, length)), visit)
            }
            &Layout::Lists { ref item, offset_width } => {
                let (validity, offsets) = (self.open_column()?, self.buffer()?);
                self.lists(&validity, item, &|row| span(&offsets, offset_width, row), visit)
            }
        }
    }

    fn plain(&mut self, data_type: &DataType, visit: Visit) -> Result<()> {
        let (validity, first, shape) = (self.open_column()?, self.buffer()?, data_type.shape());
        let second = if let Shape::Variable { .. } = shape { self.buffer()? } else { Cow::default() };
        let stride = shape.stride() as u64;
        for row in 0..self.rows {
            visit(match shape {
                _ if !validity.get(row)? => Cell::Null,
                Shape::Bit => Cell::Bool(Bits(Some(Cow::Borrowed(&first))).get(row)?),
                Shape::Variable { offset_width } => {
                    let (start, length) = span(&first, offset_width as u64, row)?;
                    Cell::stored(data_type, slice(&second, start, length)?)
                }
                _ => Cell::stored(data_type, slice(&first, row * stride, stride)?),
            })?;
        }
        Ok(())
    }

    fn views(&mut self, data_type: &DataType, visit: Visit) -> Result<()> {
        const INLINE: u64 = 12;
        let (validity, views, mut data) = (self.open_column()?, self.buffer()?, Vec::new());
        for _ in 0..self.buffers.variadic_count()? {
            data.push(self.buffer()?);
        }
        for row in 0..self.rows {
            let view = slice(&views, row * 16, 16)?;
            visit(match uint(&view[..4]) {
                _ if !validity.get(row)? => Cell::Null,
                length @ ..=INLINE => Cell::stored(data_type, slice(view, 4, length)?),
                length => {
                    let buffer = data.get(uint(&view[8..12]) as usize).ok_or_else(truncated)?;
                    Cell::stored(data_type, slice(buffer, uint(&view[12..]), length)?)
                }
            })?;
        }
        Ok(())
    }

    fn lists(
        &mut self,
        validity: &Bits,
        item: &DataType,
        span: &dyn Fn(u64) -> Result<(u64, u64)>,
        visit: Visit,
    ) -> Result<()> {
        let ((_, item_validity), items) = (self.open()?, self.buffer()?);
        let width = item.shape().stride() as u64;
        for row in 0..self.rows {
            if !validity.get(row)? {
                visit(Cell::Null)?;
                continue;
            }
            let (start, length) = span(row)?;
            let bytes = slice(&items, start.saturating_mul(width), length.saturating_mul(width))?;
            let whole = item_validity.0.is_none()
                || (start..start + length).all(|item| item_validity.get(item) == Ok(true));
            visit(if whole {
                Cell::Numbers(Some(item), bytes)
            } else {
                Cell::Other("a list that holds a null")
            })?;
        }
        Ok(())
    }
}
