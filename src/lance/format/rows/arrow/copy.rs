//! Copying runs of Arrow values into a column: whole buffers where the types agree, else value by value.

use super::schema::Layout;
use super::source::Source;
use crate::lance::format::DataType;
use crate::lance::format::array::{Array, Kind};
use crate::lance::format::bytes::truncated;
use crate::lance::format::column::ROW_OVERHEAD;
use crate::lance::format::data_type::Shape;
use crate::lance::format::rows::builder::{Builder, Fault, Pushed};
use crate::lance::format::rows::cell::Cell;
use crate::lance::format::rows::find_name;
use std::ops::Range;

/// Whether its buffer holds values of this type as a column does.
fn is_packed(source: &Source, data_type: &DataType) -> bool {
    matches!(&source.layout, Layout::Plain(own) if own == data_type && own.shape() != Shape::Bit)
        && source.dictionary.is_none()
}

impl Builder<'_> {
    pub(crate) fn copy(&mut self, array: &mut Array, source: &Source, rows: Range<u64>) -> Pushed {
        // A few bytes can claim billions of values.
        let least = if array.has_bare_nulls() { 0 } else { array.stride };
        self.budget.clone().spend(rows.end - rows.start, least as u64 + ROW_OVERHEAD)?;
        if rows.end > source.length {
            return Err(truncated().into());
        }
        let mut start = rows.start;
        while start < rows.end {
            let end = source.end_of_valid(start..rows.end)?;
            match end > start {
                true => self.copy_valid(array, source, start..end)?,
                false => self.push(array, Cell::Null)?,
            }
            start = end.max(start + 1);
        }
        Ok(())
    }

    fn copy_valid(&mut self, array: &mut Array, source: &Source, mut rows: Range<u64>) -> Pushed {
        let is_list = matches!(source.layout, Layout::Lists { .. } | Layout::FixedLists { .. });
        match &array.kind {
            Kind::Struct if matches!(source.layout, Layout::Structs) => {
                self.copy_structs(array, source, rows)
            }
            Kind::List { .. } | Kind::Map if is_list => self.copy_lists(array, source, rows),
            &Kind::Vector { ref item, dimension } if is_list => {
                self.copy_vectors(array, (&item.clone(), dimension as u64), source, rows)
            }
            Kind::Scalar(data_type) if array.stride > 0 && is_packed(source, data_type) => {
                let count = rows.end - rows.start;
                let bytes = source.bytes(rows)?;
                self.budget.spend(count, array.stride as u64 + ROW_OVERHEAD)?;
                array.values.bytes.extend_from_slice(bytes);
                array.values.end_rows(count as usize, array.stride);
                Ok(())
            }
            _ => rows.try_for_each(|row| self.push(array, source.cell(row)?)),
        }
    }

    fn copy_structs(&mut self, array: &mut Array, source: &Source, rows: Range<u64>) -> Pushed {
        let count = rows.end - rows.start;
        self.budget.spend(count, array.struct_overhead())?;
        self.budget.clone().spend(count, array.children.len() as u64 * ROW_OVERHEAD)?;
        let mut last = 0;
        for child in &source.children {
            let name = &child.field.name;
            match find_name(&array.children, |child| &child.name, &mut last, name) {
                Some(index) if array.children[index].len() > array.len() => {
                    return Err(array.refuse_field(name, "the row has this column twice"));
                }
                Some(index) => self.copy(&mut array.children[index], child, rows.clone())?,
                None => self.skip_values(array, child, rows.clone())?,
            }
        }
        self.end_structs(array, count as usize)
    }

    fn skip_values(&self, array: &Array, child: &Source, rows: Range<u64>) -> Pushed {
        for (offset, row) in rows.enumerate() {
            if let Err(mut fault) = self.skip_field(array, &child.field.name, !child.is_valid(row)?) {
                if let Fault::Refused { position, .. } = &mut *fault {
                    *position += offset;
                }
                return Err(fault);
            }
        }
        Ok(())
    }

    fn copy_lists(&mut self, array: &mut Array, source: &Source, rows: Range<u64>) -> Pushed {
        self.budget.spend(rows.end - rows.start, ROW_OVERHEAD)?;
        let items = source.span(rows.clone())?;
        let mut end = array.children[0].len() as u64;
        for row in rows {
            let own = source.span(row..row + 1)?;
            end = end.saturating_add(own.end - own.start);
            array.values.ends.push(end as u32);
            array.values.nulls.push(false);
        }
        self.copy(&mut array.children[0], &source.children[0], items).map_err(|fault| array.lift(fault))
    }

    fn copy_vectors(
        &mut self,
        array: &mut Array,
        (item, dimension): (&DataType, u64),
        source: &Source,
        rows: Range<u64>,
    ) -> Pushed {
        self.budget.spend(rows.end - rows.start, array.stride as u64 + ROW_OVERHEAD)?;
        let numbers = &source.children[0];
        let all = source.span(rows.clone())?;
        let is_whole = all.end <= numbers.length && numbers.end_of_valid(all.clone())? == all.end;
        let is_direct = is_whole && is_packed(numbers, item);
        array.values.bytes.reserve((rows.end - rows.start) as usize * array.stride);
        for row in rows {
            let mut own = source.span(row..row + 1)?;
            if own.end - own.start != dimension {
                return Err(array.wrong_length((own.end - own.start) as usize));
            } else if is_direct {
                array.values.bytes.extend_from_slice(numbers.bytes(own)?);
            } else {
                own.try_for_each(|position| Self::push_item(array, item, numbers.cell(position)?))?;
            }
            array.end_vectors(item)?;
        }
        Ok(())
    }
}
