//! Adding a map to a column: from an object, a `Map`, or a list of entries.

use super::builder::{Builder, Pushed};
use super::cell::{Cell, DOUBLE, Key, Values};
use crate::lance::format::DataType;
use crate::lance::format::array::Array;
use crate::lance::format::column::ROW_OVERHEAD;

const NOT_AN_ENTRY: &str = "a map's entry must be a key and a value, as a pair or as an object";

impl Builder<'_> {
    /// Adds an entry for each key that comes next.
    pub(super) fn read_keyed(&mut self, entries: &mut Array, values: &mut dyn Values) -> Pushed {
        while let Some(key) = values.key()? {
            let keys = &mut entries.children[0];
            match key {
                // An object's keys are strings, even where they were written as numbers.
                Key::Shown(name) => match (keys.kind.scalar(), name.parse()) {
                    (Some(DataType::Int { .. }), Ok(number)) => self.push(keys, Cell::Int(number))?,
                    _ => self.push(keys, Cell::Text(name))?,
                },
                Key::Value => self.read(keys, values)?,
                Key::Hidden(_) => {
                    return Err(
                        keys.refuse("the value is a getter or inherited; give a plain object or a Map")
                    );
                }
            }
            self.read(&mut entries.children[1], values)?;
            self.end_entry(entries)?;
        }
        Ok(())
    }

    /// Adds the items that come next: `[key, value]`, or `{ key, value }`.
    pub(super) fn read_listed(&mut self, entries: &mut Array, values: &mut dyn Values) -> Pushed {
        while values.has_item()? {
            match values.value()? {
                Cell::Object => {
                    self.read_entries(entries, values)?;
                    continue;
                }
                Cell::List => {
                    for half in 0..2 {
                        if !values.has_item()? {
                            return Err(entries.refuse(NOT_AN_ENTRY));
                        }
                        self.read(&mut entries.children[half], values)?;
                    }
                    if values.has_item()? {
                        return Err(entries.refuse(NOT_AN_ENTRY));
                    }
                }
                Cell::Numbers(None, pair) if pair.len() == 2 * size_of::<f64>() => {
                    for (half, number) in entries.children.iter_mut().zip(pair.chunks(size_of::<f64>())) {
                        self.push(half, Cell::stored(DOUBLE, number))?;
                    }
                }
                _ => return Err(entries.refuse(NOT_AN_ENTRY)),
            }
            self.end_entry(entries)?;
        }
        Ok(())
    }

    fn end_entry(&mut self, entries: &mut Array) -> Pushed {
        self.budget.spend(1, ROW_OVERHEAD)?;
        self.end_structs(entries, 1)
    }
}
