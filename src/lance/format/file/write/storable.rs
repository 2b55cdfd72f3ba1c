//! Maps and dictionaries that a file cannot hold.

use super::layouts::fits_mini_blocks;
use super::levels::Levels;
use crate::lance::format::FileFormat;
use crate::lance::format::array::{Array, Kind};
use crate::lance::format::dictionary::{Nulls, overflowing};
use crate::{Result, error};

pub(crate) fn check_storable(rows: &Array, format: FileFormat) -> Result<()> {
    if let Some(map) = rows.first_map().filter(|_| format != FileFormat::V2_2) {
        return Err(error!(
            Schema,
            "column \"{}\" is a map, which file format {} cannot store; use format 2.2",
            map.path,
            format.name()
        ));
    }
    let nulls = if format == FileFormat::V2_0 { Nulls::InValues } else { Nulls::InKeys };
    if let Some((dictionary, capacity)) = overflowing(rows, nulls) {
        return Err(error!(
            Schema,
            "column \"{}\" has more distinct values than the {capacity} that its dictionary's indices can number",
            dictionary.path
        ));
    }
    match format {
        FileFormat::V2_0 => Ok(()),
        _ => rows.children.iter().try_for_each(|column| check_gaps(&mut vec![column])),
    }
}

/// `path` leads from a column down to a field.
fn check_gaps(path: &mut Vec<&Array>) -> Result<()> {
    let Some(&array) = path.last() else { return Ok(()) };
    let is_in_nested_lists = || path.iter().filter(|outer| outer.kind.has_items()).count() > 1;
    if matches!(array.kind, Kind::Dictionary { .. })
        && is_in_nested_lists()
        && !fits_mini_blocks(&Levels::of(path))
    {
        return Err(error!(
            Schema,
            "column \"{}\" has too many empty or null lists in a row for a dictionary; declare its plain type",
            array.path
        ));
    }
    for child in &array.children {
        path.push(child);
        check_gaps(path)?;
        path.pop();
    }
    Ok(())
}
