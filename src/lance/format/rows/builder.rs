//! Adding values to a column.

use super::cell::{Cell, DOUBLE, Key, Values};
use super::document::Encoder;
use super::scalar::{Misfit, encode, first_nan};
use super::{find_name, refusal};
use crate::lance::format::DataType;
use crate::lance::format::array::{Array, Kind, field_path};
use crate::lance::format::column::{Budget, NULL_PAGE_BYTES, ROW_OVERHEAD};
use crate::lance::format::jsonb::Part;
use crate::{Code, Error};

pub enum Fault {
    /// `position` is among the values of the array that returns it, so at the top it is the row.
    Refused {
        path: String,
        position: usize,
        problem: String,
    },
    Unreadable(Error),
}

pub(super) type Pushed<T = ()> = Result<T, Box<Fault>>;

impl From<Error> for Box<Fault> {
    fn from(error: Error) -> Self {
        Box::new(Fault::Unreadable(error))
    }
}

impl From<Box<Fault>> for Error {
    fn from(fault: Box<Fault>) -> Self {
        match *fault {
            Fault::Refused { path, position, problem } => refusal(&path, position, &problem),
            Fault::Unreadable(error) => error,
        }
    }
}

pub(super) const NULL_IN_VECTOR: &str = "a vector may not hold a null";
const NO_EMBEDDING: &str = "the vector is missing, and lakepath does not run the table's embedding function; \
    give the vector, or null for a row that vector searches should not find";

pub(super) struct Builder<'a> {
    pub budget: &'a mut Budget,
    /// The table's columns that lakepath cannot write, and in which the rows may only be null.
    pub left_out: &'a [String],
}

impl Array {
    /// Refuses the value that would come next.
    pub(super) fn refuse(&self, problem: &str) -> Box<Fault> {
        Box::new(Fault::Refused { path: self.path.clone(), position: self.len(), problem: problem.into() })
    }

    pub(super) fn refuse_field(&self, name: &str, problem: &str) -> Box<Fault> {
        let path = field_path(&self.path, name);
        Box::new(Fault::Refused { path, position: self.len(), problem: problem.into() })
    }

    pub(super) fn misfit(&self, misfit: Misfit, found: &str) -> Box<Fault> {
        self.refuse(&match misfit {
            Misfit::Kind if self.kind == Kind::Null => format!(
                "found {found}, but the column's type is null, as it had no value when the table was created; create the table with a schema"
            ),
            Misfit::Kind => format!("expected {}, found {found}", self.kind.name()),
            Misfit::Value(problem) => format!("{problem} {}", self.kind.name()),
            Misfit::LostDigits => format!(
                "the integer would lose digits as {}; round it first, or declare a type that holds it, such as int64 or list<int64>",
                self.kind.name()
            ),
            Misfit::OtherUnit => format!(
                "the number has no clear unit: as {} it would be around 1970 or after the year 9999; give a date or ISO 8601 text",
                self.kind.name()
            ),
        })
    }

    pub(super) fn wrong_length(&self, length: usize) -> Box<Fault> {
        self.misfit(Misfit::Kind, &format!("a vector of length {length}"))
    }

    /// Makes a fault of a list's item that of the list.
    pub(super) fn lift(&self, mut fault: Box<Fault>) -> Box<Fault> {
        if let Fault::Refused { position, .. } = &mut *fault {
            *position = self.holder_of(*position);
        }
        fault
    }

    /// The limit counts columns' values, and not the rows that hold them.
    pub(super) fn struct_overhead(&self) -> u64 {
        if self.path.is_empty() { 0 } else { ROW_OVERHEAD }
    }

    /// What a file may spend on one more bare null: nothing, once its run is long enough for a page of its own.
    fn padding_of_next_null(&self) -> usize {
        let first = self.len().checked_sub(NULL_PAGE_BYTES.div_ceil(self.stride));
        let is_long = first.is_some_and(|first| self.view().start(first) == self.values.bytes.len());
        if is_long { 0 } else { self.stride }
    }

    /// Ends a list with the items added so far, or a struct.
    fn end_nested(&mut self, null: bool) {
        self.values.ends.push(self.children.first().map_or(0, Self::len) as u32);
        self.values.nulls.push(null);
    }

    /// Makes a vector of each `stride` bytes added since the last one.
    pub(super) fn end_vectors(&mut self, item: &DataType) -> Pushed {
        let start = self.view().start(self.len());
        let nan = first_nan(item, &self.values.bytes[start..]);
        let size = nan.map_or(self.values.bytes.len() - start, |at| at * item.shape().stride());
        self.values.end_rows(size / self.stride, self.stride);
        nan.map_or(Ok(()), |_| Err(self.refuse("the vector holds NaN, which LanceDB refuses")))
    }
}

impl Builder<'_> {
    /// Adds the next of `values`.
    pub(super) fn read(&mut self, array: &mut Array, values: &mut dyn Values) -> Pushed {
        let keeps_digits = matches!(array.kind, Kind::Scalar(DataType::Decimal { .. } | DataType::Json));
        match (if keeps_digits { values.exact_value()? } else { values.value()? }, &array.kind) {
            (Cell::Object | Cell::Map, Kind::Scalar(DataType::Json)) => {
                let object = Encoder::new(self.budget).object(values);
                self.push_document(array, object.map(Part::into_document))
            }
            (Cell::List, Kind::Scalar(DataType::Json)) => {
                let list = Encoder::new(self.budget).array(values);
                self.push_document(array, list.map(Part::into_document))
            }
            (cell @ (Cell::Object | Cell::Map | Cell::List), Kind::Map) => {
                let read = if matches!(cell, Cell::List) { Self::read_listed } else { Self::read_keyed };
                self.budget.spend(1, ROW_OVERHEAD)?;
                read(self, &mut array.children[0], values).map_err(|fault| array.lift(fault))?;
                array.end_nested(false);
                Ok(())
            }
            (Cell::Object, Kind::Struct) => self.read_entries(array, values),
            (Cell::List, Kind::List { .. }) => {
                self.budget.spend(1, ROW_OVERHEAD)?;
                while values.has_item()? {
                    self.read(&mut array.children[0], values).map_err(|fault| array.lift(fault))?;
                }
                array.end_nested(false);
                Ok(())
            }
            (Cell::List, &Kind::Vector { ref item, dimension }) => {
                let item = item.clone();
                let mut length = 0;
                self.budget.spend(1, array.stride as u64 + ROW_OVERHEAD)?;
                while values.has_item()? {
                    let cell = values.value()?;
                    let end = array.values.bytes.len();
                    Self::push_item(array, &item, cell)?;
                    length += 1;
                    if length > dimension {
                        array.values.bytes.truncate(end);
                    }
                }
                if length == dimension { array.end_vectors(&item) } else { Err(array.wrong_length(length)) }
            }
            (cell, _) => self.push(array, cell),
        }
    }

    /// Adds an object whose entries come next.
    pub(super) fn read_entries(&mut self, array: &mut Array, values: &mut dyn Values) -> Pushed {
        self.budget.spend(1, array.struct_overhead())?;
        let mut last = 0;
        while let Some(key) = values.key()? {
            let (Key::Shown(name) | Key::Hidden(name)) = key else {
                return Err(array.misfit(Misfit::Kind, "a Map"));
            };
            let found = find_name(&array.children, |child| &child.name, &mut last, name);
            match (key, found) {
                (Key::Hidden(_), None) if !self.is_left_out(array, name) => {}
                (Key::Hidden(_), _) => {
                    let problem = "the value is a getter or inherited; make the row a plain object";
                    return Err(array.refuse_field(name, problem));
                }
                (_, Some(index)) if array.children[index].len() > array.len() => {
                    return Err(array.refuse_field(name, "the row has this column twice"));
                }
                (_, Some(index)) => self.read(&mut array.children[index], values)?,
                (_, None) => {
                    let name = name.to_owned();
                    self.skip_field(array, &name, matches!(values.value()?, Cell::Null))?;
                }
            }
        }
        self.end_structs(array, 1)
    }

    fn is_left_out(&self, array: &Array, name: &str) -> bool {
        array.path.is_empty() && self.left_out.iter().any(|column| column == name)
    }

    /// Passes over a field that `array` lacks, if it may.
    pub(super) fn skip_field(&self, array: &Array, name: &str, is_null: bool) -> Pushed {
        let problem = match (self.is_left_out(array, name), is_null) {
            (true, true) => return Ok(()),
            (true, false) => {
                "lakepath cannot write this column's type; leave it out, or add these rows with LanceDB"
            }
            (false, _) => "the table has no such column",
        };
        Err(array.refuse_field(name, problem))
    }

    /// Ends a run of structs. Fields that got no values in it are null there.
    pub(super) fn end_structs(&mut self, array: &mut Array, count: usize) -> Pushed {
        let end = array.len() + count;
        for child in &mut array.children {
            child.is_given |= child.len() == end;
            if child.is_embedding && child.len() < end {
                return Err(child.refuse(NO_EMBEDDING));
            }
            while child.len() < end {
                self.push(child, Cell::Null)?;
            }
        }
        array.values.end_rows(count, 0);
        Ok(())
    }

    /// Adds a value that has no parts to follow.
    pub(super) fn push(&mut self, array: &mut Array, cell: Cell) -> Pushed {
        let length = match cell {
            Cell::Null if array.nullable => return self.push_null(array),
            Cell::Null => {
                return Err(array.refuse("the value is null or missing, but the column is not nullable"));
            }
            _ if matches!(array.kind, Kind::Scalar(DataType::Json)) => {
                let document = Encoder::new(self.budget).document(cell);
                return self.push_document(array, document);
            }
            Cell::Text(text) => text.len(),
            Cell::Bytes(bytes) => bytes.len(),
            _ => 0,
        };
        self.budget.spend(1, array.stride.max(length) as u64 + ROW_OVERHEAD)?;
        match (&array.kind, cell) {
            (Kind::Scalar(data_type) | Kind::Dictionary { value: data_type, .. }, _) => {
                let encoded = encode(data_type, cell, &mut array.values.bytes);
                encoded.map_err(|misfit| array.misfit(misfit, cell.description()))?;
                array.values.end_row(false);
            }
            (&Kind::Vector { ref item, dimension }, Cell::Numbers(given, bytes)) => {
                let item = item.clone();
                let given = given.unwrap_or(DOUBLE);
                let mut numbers = bytes.chunks_exact(given.shape().stride());
                if numbers.len() != dimension {
                    return Err(array.wrong_length(numbers.len()));
                } else if *given == item {
                    array.values.bytes.extend_from_slice(&bytes[..array.stride]);
                } else {
                    numbers
                        .try_for_each(|number| Self::push_item(array, &item, Cell::stored(given, number)))?;
                }
                array.end_vectors(&item)?;
            }
            (Kind::List { .. }, Cell::Numbers(given, bytes)) => {
                let given = given.unwrap_or(DOUBLE);
                for number in bytes.chunks_exact(given.shape().stride()) {
                    let pushed = self.push(&mut array.children[0], Cell::stored(given, number));
                    pushed.map_err(|fault| array.lift(fault))?;
                }
                array.end_nested(false);
            }
            // An empty array counts as one of numbers.
            (Kind::Map, Cell::Numbers(None, [])) => array.end_nested(false),
            _ => return Err(array.misfit(Misfit::Kind, cell.description())),
        }
        Ok(())
    }

    fn push_document(&mut self, array: &mut Array, document: crate::Result<Vec<u8>>) -> Pushed {
        let document = document.map_err(|error| match error.code() {
            Code::Schema => array.refuse(error.message()),
            _ => error.into(),
        })?;
        self.budget.spend(1, document.len() as u64 + ROW_OVERHEAD)?;
        array.values.bytes.extend_from_slice(&document);
        array.values.end_row(false);
        Ok(())
    }

    /// Adds one of a vector's numbers.
    pub(super) fn push_item(array: &mut Array, item: &DataType, cell: Cell) -> Pushed {
        encode(item, cell, &mut array.values.bytes).map_err(|misfit| match cell {
            Cell::Null => array.refuse(NULL_IN_VECTOR),
            _ => array.misfit(misfit, &format!("a list that holds {}", cell.description())),
        })
    }

    fn push_null(&mut self, array: &mut Array) -> Pushed {
        if array.has_bare_nulls() {
            self.budget.spend(1, array.padding_of_next_null() as u64 + ROW_OVERHEAD)?;
            array.values.end_row(true);
            return Ok(());
        }
        self.budget.spend(1, array.stride as u64 + ROW_OVERHEAD)?;
        match array.kind {
            Kind::List { .. } | Kind::Map => array.end_nested(true),
            Kind::Struct => {
                array.children.iter_mut().try_for_each(|child| self.push_null(child))?;
                array.end_nested(true);
            }
            _ => {
                array.values.bytes.resize(array.values.bytes.len() + array.stride, 0);
                array.values.end_row(true);
            }
        }
        Ok(())
    }
}
