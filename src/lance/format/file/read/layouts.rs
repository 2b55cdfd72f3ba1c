//! The pages of formats 2.1 and 2.2, whatever their layout: first where their rows lie, then the rows.

use super::levels::{Layers, Levels, MISNESTED};
use super::page::{Buffer, Page, PageRows};
use super::tables::Tables;
use super::values::{Decoder, Values};
use super::{Fetched, constant, full_zip, mini_block, unknown};
use crate::Result;
use crate::lance::format::bytes::{ensure, unsupported};
use crate::lance::format::column::{Budget, Column};
use crate::lance::format::data_type::Shape;
use crate::lance::format::proto::layout::{self as proto, case::*, layer::*};
use crate::lance::format::protobuf::Message;
use std::rc::Rc;

/// What each level of nesting may hold. Every layout has the list, under its own number.
fn layer_kinds(case: u64, layout: Message) -> Result<Vec<u64>> {
    match case {
        MINI_BLOCK => layout.ints(proto::mini_block::LAYERS),
        CONSTANT => layout.ints(proto::constant::LAYERS),
        FULL_ZIP => layout.ints(proto::full_zip::LAYERS),
        BLOB => Err(unsupported("reading blobs")),
        _ => Err(unknown("page layout", case)),
    }
}

/// Some rows of a page, all of whose bytes are in memory.
pub(super) struct Located<'a> {
    wanted: PageRows<'a>,
    case: u64,
    layout: Message<'a>,
    layers: Layers,
    tables: Rc<Tables>,
    places: Vec<Buffer>,
}

impl<'a> Located<'a> {
    /// `path` says of each field above the values, outermost first, whether it is a list.
    pub(super) fn new(
        file: &Fetched,
        wanted: PageRows<'a>,
        path: &[bool],
        shape: Shape,
        budget: &mut Budget,
    ) -> Result<Option<Self>> {
        let page = wanted.page;
        let (case, layout) = page.encoding()?.case()?;
        let layers = Layers::new(&layer_kinds(case, layout)?, path)?;
        let read_as = Some((shape, layers.lists));
        let kept = page.tables.borrow().clone().filter(|tables| tables.read_as == read_as);
        let tables = match kept {
            Some(tables) => tables,
            None => {
                let read = match case {
                    MINI_BLOCK => mini_block::tables(file, &wanted, layout, shape, budget)?,
                    CONSTANT => constant::tables(file, page, layout, &layers, shape, budget)?,
                    _ => Some(Tables::default()),
                };
                let Some(read) = read else { return Ok(None) };
                page.tables.borrow_mut().insert(Rc::new(Tables { read_as, ..read })).clone()
            }
        };
        let places = match case {
            FULL_ZIP => full_zip::places(file, &wanted, layout)?,
            _ => Some(mini_block::places(&tables, &wanted.rows)),
        };
        let Some(places) = places else { return Ok(None) };
        let mut is_fetched = true;
        for place in &places {
            // No one chunk or run of rows is fetched that could not be decoded.
            budget.clone().spend(place.size, 1)?;
            is_fetched &= place.get(file)?.is_some();
        }
        Ok(is_fetched.then_some(Self { wanted, case, layout, layers, tables, places }))
    }

    /// Adds the rows to `values`, and to `outer` the lists and structs around them, outermost first. `rows_left`
    /// counts those of the later pages too.
    pub(super) fn decode(
        &self,
        file: &mut Fetched,
        values: &mut Values,
        outer: &mut [Column],
        rows_left: &mut u64,
        budget: &mut Budget,
    ) -> Result<()> {
        let Self { wanted, layout, layers, tables, places, .. } = self;
        let rows: u64 = wanted.rows.iter().map(|range| range.end - range.start).sum();
        let first = values.len();
        let mut decoder = Decoder { values, levels: Levels::default(), budget };
        let is_only_place = self.case == FULL_ZIP && first == 0 && rows == *rows_left && places.len() == 1;
        let mut symbols = None;
        if !(is_only_place && full_zip::adopt(&mut decoder, file, *layout, layers, places[0])?) {
            decoder.values.reserve(if layers.lists == 0 { *rows_left } else { 0 }, decoder.budget)?;
            match self.case {
                CONSTANT => constant::decode(&mut decoder, wanted.page, layers, tables, &wanted.rows)?,
                MINI_BLOCK => {
                    symbols = mini_block::decode(&mut decoder, file, *layout, layers, tables, &wanted.rows)?;
                }
                _ => symbols = full_zip::decode(&mut decoder, file, *layout, layers, places, &wanted.rows)?,
            }
        }
        *rows_left -= rows;
        let Decoder { values, levels, budget } = decoder;
        ensure(layers.lists == 0 || !levels.definitions.is_empty(), MISNESTED)?;
        values.set_nulls(first, &layers.unravel(&levels, rows as usize, outer, budget)?)?;
        symbols.map_or(Ok(()), |symbols| symbols.expand(&mut values.column, first, budget))
    }
}

/// True only if the page proves it, whatever its type.
pub(super) fn is_all_null(page: &Page) -> Result<bool> {
    let (case, layout) = page.encoding()?.case()?;
    let valueless = match case {
        CONSTANT => !layout.has(proto::constant::INLINE_VALUE) && constant::value_buffer(page).is_none(),
        MINI_BLOCK => layout.int(proto::mini_block::VALUE_COUNT) == 0,
        _ => false,
    };
    // Other layers leave room for an empty list, or a list of nulls.
    Ok(valueless && matches!(layer_kinds(case, layout)?[..], [NULLABLE_ITEM] | [VALID_ITEM, NULLABLE_LIST]))
}
