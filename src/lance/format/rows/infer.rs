//! Choosing column types from values, by LanceDB's rules.

use super::cell::{Cell, DOUBLE, Key, Values};
use super::{as_input_error, batch_budget, find_name, refusal, wire};
use crate::lance::format::array::{field_path, too_deep};
use crate::lance::format::column::ROW_OVERHEAD;
use crate::lance::format::data_type::MAX_DIMENSION;
use crate::lance::format::schema::{MAX_COLUMNS, MAX_DEPTH, NO_PARENT, too_many_columns};
use crate::lance::format::{DataType, Field, Schema, TimeUnit};
use crate::{Result, error};

const INT64: DataType = DataType::Int { width: 8, signed: true };
pub(super) const SINGLE: DataType = DataType::Float { width: 4 };

/// A list of numbers under such a name becomes a vector.
pub(super) fn is_vector_name(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    name.contains("vector") || name.contains("embedding")
}

/// `row` is where the dimension was seen.
pub(super) fn vector_type(item: &DataType, dimension: usize, path: &str, row: usize) -> Result<String> {
    match dimension {
        1..=MAX_DIMENSION => Ok(format!("fixed_size_list:{}:{dimension}", item.logical_type())),
        _ => Err(refusal(path, row, &format!("a vector needs from 1 to {MAX_DIMENSION} numbers"))),
    }
}

/// The first value decides a type, except that integers give way to wider numbers.
/// Values that do not fit the outcome are found when the columns are filled.
#[derive(Default)]
enum Seen {
    #[default]
    Nothing,
    Scalar(DataType),
    List,
    /// A typed array, which is a vector whatever its name.
    Packed(DataType),
    Struct,
}

#[derive(Default)]
struct InferredField {
    name: String,
    path: String,
    seen: Seen,
    /// A struct's fields, or a list's item.
    children: Vec<InferredField>,
    /// The length and the row of the first list that is not empty.
    first_list: Option<(usize, usize)>,
}

impl InferredField {
    fn see_scalar(&mut self, cell: Cell) {
        let natural = match cell {
            Cell::Bool(_) => DataType::Bool,
            Cell::Int(value) => DataType::Int { width: 8, signed: value <= i64::MAX.into() },
            Cell::Float(_) => DOUBLE.clone(),
            Cell::Text(_) => DataType::Text { large: false },
            Cell::Bytes(_) => DataType::Binary { large: false },
            Cell::Instant(_) => DataType::Timestamp { unit: TimeUnit::Millisecond, zone: None },
            _ => return,
        };
        if let (Seen::Nothing, _)
        | (Seen::Scalar(DataType::Int { .. }), Cell::Float(_))
        | (Seen::Scalar(INT64), Cell::Int(_)) = (&self.seen, cell)
        {
            self.seen = Seen::Scalar(natural);
        }
    }

    fn see_length(&mut self, length: usize, row: usize) {
        self.first_list = self.first_list.or((length > 0).then_some((length, row)));
    }

    fn add_to(&self, schema: &mut Schema, parent: i32) -> Result<()> {
        let (length, row) = self.first_list.unwrap_or_default();
        let vector = |item| vector_type(item, length, &self.path, row);
        let has_no_value =
            matches!(self.seen, Seen::Nothing) || matches!(self.seen, Seen::List) && length == 0;
        if has_no_value && parent == NO_PARENT && is_vector_name(&self.name) {
            return Err(error!(
                Schema,
                "column \"{}\" is empty or null in every row, so its vectors' length is unknown; give a schema",
                self.path
            ));
        }
        let (logical_type, children) = match (&self.seen, &self.children[..]) {
            (Seen::Nothing, _) => ("null".into(), &[][..]),
            (Seen::Scalar(data_type), _) => (data_type.logical_type(), &[][..]),
            (Seen::Packed(item), _) => {
                (vector(if is_vector_name(&self.name) { &SINGLE } else { item })?, &[][..])
            }
            (
                Seen::List,
                [
                    InferredField {
                        seen: Seen::Scalar(DataType::Int { .. } | DataType::Float { .. }), ..
                    },
                ],
            ) if is_vector_name(&self.name) => (vector(&SINGLE)?, &[][..]),
            (Seen::List, item) => ("list".into(), item),
            (Seen::Struct, fields) => ("struct".into(), fields),
        };
        let id = schema.push(parent, Field::new(&self.name, &logical_type, true))?;
        children.iter().try_for_each(|child| child.add_to(schema, id))
    }
}

struct Inference<'a> {
    values: &'a mut dyn Values,
    row: usize,
    fields: usize,
}

impl Inference<'_> {
    fn value(&mut self, guess: &mut InferredField, depth: usize) -> Result<()> {
        let cell = self.values.value()?;
        if depth > MAX_DEPTH {
            return Err(too_deep(guess.path.split(['.', '[']).next().unwrap_or_default()));
        }
        if let Cell::Map = cell {
            return Err(refusal(
                &guess.path,
                self.row,
                "a Map needs a schema that gives the types of its keys and values",
            ));
        }
        if let Seen::Nothing = guess.seen {
            match cell {
                Cell::Other(what) => {
                    return Err(refusal(&guess.path, self.row, &format!("lakepath cannot write {what}")));
                }
                Cell::Numbers(Some(item), _) => guess.seen = Seen::Packed(item.clone()),
                Cell::Numbers(..) | Cell::List => {
                    guess.seen = Seen::List;
                    let path = format!("{}[]", guess.path);
                    guess.children.push(InferredField {
                        name: "item".into(),
                        path,
                        ..InferredField::default()
                    });
                }
                Cell::Object => guess.seen = Seen::Struct,
                _ => {}
            }
        }
        // The parts of a value that does not fit are read into a guess that is thrown away.
        let spare =
            |guess: &InferredField| InferredField { path: guess.path.clone(), ..InferredField::default() };
        match (cell, &guess.seen) {
            (Cell::Object, Seen::Struct) => self.entries(guess, depth + 1)?,
            (Cell::Object, _) => self.misfit(|inference| inference.entries(&mut spare(guess), depth + 1))?,
            (Cell::List, Seen::List) => {
                let length = self.items(&mut guess.children[0], depth + 1)?;
                guess.see_length(length, self.row);
            }
            (Cell::List, _) => self.misfit(|inference| inference.items(&mut spare(guess), depth + 1))?,
            (Cell::Numbers(item, bytes), seen) => {
                let item = item.unwrap_or(DOUBLE);
                let width = item.shape().stride();
                if let (Seen::List, Some(first)) = (seen, bytes.get(..width)) {
                    guess.children[0].see_scalar(Cell::stored(item, first));
                }
                guess.see_length(bytes.len() / width, self.row);
            }
            _ => guess.see_scalar(cell),
        }
        Ok(())
    }

    fn misfit<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<()> {
        let fields = self.fields;
        read(self).map(|_| self.fields = fields)
    }

    fn items(&mut self, item: &mut InferredField, depth: usize) -> Result<usize> {
        let mut length = 0;
        while self.values.has_item()? {
            self.value(item, depth)?;
            length += 1;
        }
        Ok(length)
    }

    fn entries(&mut self, guess: &mut InferredField, depth: usize) -> Result<()> {
        let mut last = 0;
        while let Some(key) = self.values.key()? {
            let Key::Shown(name) = key else { continue };
            let index = match find_name(&guess.children, |child| &child.name, &mut last, name) {
                Some(index) => index,
                None if self.fields == MAX_COLUMNS => return Err(too_many_columns()),
                None => {
                    let path = field_path(&guess.path, name);
                    guess.children.push(InferredField {
                        name: name.into(),
                        path,
                        ..InferredField::default()
                    });
                    self.fields += 1;
                    guess.children.len() - 1
                }
            };
            self.value(&mut guess.children[index], depth)?;
        }
        Ok(())
    }
}

/// What the rows so far have shown.
#[derive(Default)]
pub(crate) struct PartsSchema {
    columns: InferredField,
    rows: usize,
    fields: usize,
}

impl PartsSchema {
    /// Takes in a part of the package's encoded objects.
    pub(crate) fn read(&mut self, part: &[u8]) -> Result<()> {
        self.see(&mut wire::Rows::new(part)).map_err(as_input_error)
    }

    fn see(&mut self, values: &mut dyn Values) -> Result<()> {
        let mut inference = Inference { values, row: self.rows, fields: self.fields };
        while inference.values.has_row()? {
            inference.entries(&mut self.columns, 0)?;
            inference.row += 1;
            // Sparse rows are small as input, but every column has a place for each.
            batch_budget().spend(inference.row as u64, self.columns.children.len() as u64 * ROW_OVERHEAD)?;
        }
        self.rows = inference.row;
        self.fields = inference.fields;
        Ok(())
    }

    pub(crate) fn finish(self) -> Result<Schema> {
        let mut schema = Schema::default();
        self.columns.children.iter().try_for_each(|column| column.add_to(&mut schema, NO_PARENT))?;
        Ok(schema)
    }
}

pub(super) fn schema(values: &mut dyn Values) -> Result<Schema> {
    let mut schema = PartsSchema::default();
    schema.see(values)?;
    schema.finish()
}
