//! A column of any type that lakepath reads and writes, as a tree of values.

use super::column::{Budget, Column, NULL_PAGE_BYTES, View};
use super::data_type::{MAX_DIMENSION, Shape};
use super::schema::{MAX_DEPTH, Tree};
use super::schema_json::type_name;
use super::{DataType, Field};
use crate::{Error, Result, error};
use std::ops::Range;

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Kind {
    Scalar(DataType),
    /// A fixed-size list of numbers, dates or timestamps, none of them null.
    Vector {
        item: DataType,
        dimension: usize,
    },
    /// `large` means 64-bit offsets.
    List {
        large: bool,
    },
    /// Lies in memory as a list whose item is the struct of a key and a value.
    Map,
    /// Lies in memory as plain values. `key` is the integer type that numbers them in a file and in Arrow.
    Dictionary {
        key: DataType,
        value: DataType,
    },
    Struct,
    /// The type of a field that has had no value to tell another by.
    Null,
}

impl Kind {
    pub(crate) fn parse(logical_type: &str) -> Option<Self> {
        if let Some(rest) = logical_type.strip_prefix("dict:") {
            let (types, _is_ordered) = rest.rsplit_once(':')?;
            // Lance has no dictionaries of a type with a colon in its name.
            let (value, key) = types.split_once(':')?;
            let key = DataType::parse(key).filter(|key| matches!(key, DataType::Int { .. }))?;
            let value = DataType::parse(value).filter(|value| *value != DataType::Json)?;
            return Some(Self::Dictionary { key, value });
        }
        if let Some(rest) = logical_type.strip_prefix("fixed_size_list:") {
            let (item, dimension) = rest.rsplit_once(':')?;
            let item = DataType::parse(item).filter(|item| matches!(item.shape(), Shape::Scalar { .. }))?;
            let dimension = dimension.parse().ok().filter(|size| (1..=MAX_DIMENSION).contains(size))?;
            return Some(Self::Vector { item, dimension });
        }
        match logical_type {
            "list" | "list.struct" => Some(Self::List { large: false }),
            "large_list" | "large_list.struct" => Some(Self::List { large: true }),
            "map" => Some(Self::Map),
            "struct" => Some(Self::Struct),
            "null" => Some(Self::Null),
            _ => DataType::parse(logical_type).map(Self::Scalar),
        }
    }

    /// The type of a scalar, or of a dictionary's values.
    pub(crate) fn scalar(&self) -> Option<&DataType> {
        match self {
            Self::Scalar(value) | Self::Dictionary { value, .. } => Some(value),
            _ => None,
        }
    }

    /// Whether each value is a run of its one child's values, as in a list or a map.
    pub(crate) fn has_items(&self) -> bool {
        matches!(self, Self::List { .. } | Self::Map)
    }

    /// `None` for a type whose values are in its children, or that has none.
    pub(crate) fn shape(&self) -> Option<Shape> {
        match self {
            Self::Scalar(value) | Self::Dictionary { value, .. } => Some(value.shape()),
            &Self::Vector { ref item, dimension } => {
                Some(Shape::Vector { width: item.shape().stride(), dimension })
            }
            _ => None,
        }
    }

    pub(crate) fn name(&self) -> String {
        match self {
            Self::Scalar(value) | Self::Dictionary { value, .. } => type_name(value),
            Self::Vector { item, dimension } => format!("{}[{dimension}]", type_name(item)),
            Self::List { .. } => "a list".into(),
            Self::Map => "a map".into(),
            Self::Struct => "an object".into(),
            Self::Null => "null".into(),
        }
    }
}

#[derive(Clone)]
pub(crate) struct Array {
    pub kind: Kind,
    pub name: String,
    /// How messages name it: `meta.page`, `tags[]`.
    pub path: String,
    pub nullable: bool,
    /// Whether LanceDB fills it with an embedding function, so that a missing value does not mean null.
    pub is_embedding: bool,
    /// Whether some row of the input that it was built from names it, if only with a null.
    pub is_given: bool,
    /// The bytes that each value takes, null or not. See [`Self::has_bare_nulls`] for the exception.
    pub stride: usize,
    /// A list's `ends` count its child's values. A null struct has a null in each child, even a required one.
    pub values: Column,
    pub children: Vec<Array>,
}

pub(crate) fn unwritable(path: &str, type_name: &str) -> Error {
    error!(
        Schema,
        "column \"{path}\" has type {type_name}; lakepath reads and writes booleans, numbers, strings, binary, JSON, \
         dates, times, dictionaries, fixed-size vectors of up to {MAX_DIMENSION} numbers, and lists, maps and structs of these"
    )
}

pub(crate) fn too_deep(path: &str) -> Error {
    error!(Schema, "column \"{path}\" is nested more than {MAX_DEPTH} deep, which is lakepath's limit")
}

/// The path of a struct's field, or of a column if `parent` is empty.
pub(crate) fn field_path(parent: &str, name: &str) -> String {
    if parent.is_empty() { name.to_owned() } else { [parent, ".", name].concat() }
}

/// The name of a type that metadata lays over a plain one, and that Lance stores in its own way.
pub(crate) fn special_type(field: &Field) -> Option<&'static str> {
    field.metadata.iter().find_map(|(key, value)| match (key.as_str(), &value[..]) {
        ("lance-encoding:blob", _) | ("ARROW:extension:name", b"lance.blob.v2") => Some("blob"),
        ("ARROW:extension:name", b"arrow.json" | b"lance.json") if field.logical_type != "json" => {
            Some("json")
        }
        ("lance-encoding:packed" | "packed", _) if field.logical_type == "struct" => Some("packed struct"),
        _ => None,
    })
}

impl Array {
    /// An empty column. Refuses a type that lakepath cannot write.
    pub(crate) fn column(tree: Tree) -> Result<Self> {
        Self::new(tree, tree.field.name.clone(), 0)
    }

    /// The struct whose values are whole rows.
    pub(crate) fn rows(columns: Vec<Self>) -> Result<Self> {
        let (name, path, values) = Default::default();
        Self {
            kind: Kind::Struct,
            name,
            path,
            nullable: false,
            is_embedding: false,
            is_given: false,
            stride: 0,
            values,
            children: columns,
        }
        .with_distinct_children()
    }

    fn new(tree: Tree, path: String, depth: usize) -> Result<Self> {
        let Field { name, logical_type, nullable, .. } = tree.field;
        let special = special_type(tree.field);
        let kind = Kind::parse(logical_type).filter(|_| special.is_none());
        let kind = kind.ok_or_else(|| unwritable(&path, special.unwrap_or(logical_type)))?;
        if depth > MAX_DEPTH {
            return Err(too_deep(&path));
        }
        let child = |child: Tree| match kind {
            Kind::Struct => Self::new(child, field_path(&path, &child.field.name), depth + 1),
            _ => Self::new(child, format!("{path}[]"), depth + 1),
        };
        let children = tree.children().map(child).collect::<Result<Vec<_>>>()?;
        match (&kind, children.len()) {
            (Kind::List { .. }, 1) if children[0].holds_struct_without_fields() => {
                return Err(unwritable(&path, "list, with a struct that has no field"));
            }
            (Kind::List { .. }, 0 | 2..) => return Err(unwritable(&path, "list, without one type of item")),
            (Kind::Map, _) if !matches!(&children[..], [entries] if entries.is_key_and_value()) => {
                return Err(unwritable(&path, "map, without one type of key and one of value"));
            }
            (Kind::Null, _) if !nullable => return Err(unwritable(&path, "null, but is not nullable")),
            (Kind::Scalar(_) | Kind::Dictionary { .. } | Kind::Vector { .. } | Kind::Null, 1..) => {
                return Err(unwritable(&path, logical_type));
            }
            _ => {}
        }
        // Nulls take no room in Arrow input, so they count towards the limit as much as numbers do.
        let stride =
            if kind == Kind::Null { size_of::<u64>() } else { kind.shape().map_or(0, Shape::stride) };
        let values = Column::default();
        Self {
            kind,
            name: name.clone(),
            path,
            nullable: *nullable,
            is_embedding: false,
            is_given: false,
            stride,
            values,
            children,
        }
        .with_distinct_children()
    }

    fn is_key_and_value(&self) -> bool {
        self.kind == Kind::Struct && self.children.len() == 2 && !self.holds_struct_without_fields()
    }

    /// A nullable column of 32-bit floats, none of them null.
    pub(crate) fn floats(name: &str, floats: &[f32]) -> Self {
        let mut values = Column::default();
        for float in floats {
            values.bytes.extend_from_slice(&float.to_le_bytes());
        }
        values.end_rows(floats.len(), size_of::<f32>());
        Self {
            kind: Kind::Scalar(DataType::Float { width: size_of::<f32>() }),
            name: name.to_owned(),
            path: name.to_owned(),
            nullable: true,
            is_embedding: false,
            is_given: false,
            stride: size_of::<f32>(),
            values,
            children: Vec::new(),
        }
    }

    /// An array of the same type, without values.
    pub(crate) fn empty(&self) -> Self {
        Self {
            kind: self.kind.clone(),
            name: self.name.clone(),
            path: self.path.clone(),
            values: Column::default(),
            children: self.children.iter().map(Self::empty).collect(),
            ..*self
        }
    }

    /// Adds some values of an array of the same type.
    pub(crate) fn append(&mut self, from: &Self, rows: Range<usize>) {
        if self.kind == Kind::Struct {
            for (child, from) in self.children.iter_mut().zip(&from.children) {
                child.append(from, rows.clone());
            }
            return self.values.grow(rows.len()).1.copy_from_slice(&from.values.nulls[rows]);
        }
        let source = from.view();
        let span = source.start(rows.start)..source.start(rows.end);
        let shift = (self.view().start(self.len()) as u32).wrapping_sub(span.start as u32);
        self.values.ends.extend(source.ends[rows.clone()].iter().map(|end| end.wrapping_add(shift)));
        self.values.nulls.extend_from_slice(&source.nulls[rows]);
        match self.children.first_mut() {
            Some(items) => items.append(&from.children[0], span),
            None => self.values.bytes.extend_from_slice(&source.bytes[span]),
        }
    }

    /// [`Self::append`] for rows that will only be written, where a long run of nulls needs no bytes.
    pub(crate) fn append_for_file(&mut self, from: &Self, rows: Range<usize>) {
        if self.kind == Kind::Struct {
            for (child, from) in self.children.iter_mut().zip(&from.children) {
                child.append_for_file(from, rows.clone());
            }
            self.values.grow(rows.len()).1.copy_from_slice(&from.values.nulls[rows]);
        } else if self.has_bare_nulls()
            && rows.len() >= NULL_PAGE_BYTES.div_ceil(self.stride)
            && !from.values.nulls[rows.clone()].contains(&false)
        {
            self.append_absent(rows.len(), true);
        } else {
            self.append(from, rows);
        }
    }

    pub(crate) fn append_nulls(&mut self, count: usize) {
        self.append_absent(count, false);
    }

    /// `is_for_file` is for rows that will only be written.
    pub(crate) fn append_absent(&mut self, count: usize, is_for_file: bool) {
        let first = self.len();
        if self.kind == Kind::Struct {
            self.children.iter_mut().for_each(|child| child.append_absent(count, is_for_file));
        }
        let stride = if is_for_file && self.has_bare_nulls() { 0 } else { self.stride };
        self.values.bytes.append(&mut vec![0; count * stride]);
        self.values.end_rows(count, stride);
        self.values.nulls[first..].fill(true);
    }

    /// Whether its nulls have no bytes in rows that are yet to be written. Inside a list, a file stores them all.
    pub(crate) fn has_bare_nulls(&self) -> bool {
        matches!(self.kind, Kind::Vector { .. }) && !self.path.contains("[]")
    }

    /// Gives bare nulls their width, here and below.
    pub(crate) fn pad_nulls(&mut self, budget: &mut Budget) -> Result<()> {
        let count = self.len();
        if self.has_bare_nulls() && self.view().has_nulls() {
            let mut bytes = Vec::with_capacity(budget.spend(count as u64, self.stride as u64)?);
            self.view().pad_into(&mut bytes, 0..count, self.stride);
            self.values.bytes = bytes;
            self.values.ends = (1..=count).map(|row| (row * self.stride) as u32).collect();
        }
        self.children.iter_mut().try_for_each(|child| child.pad_nulls(budget))
    }

    /// Removes the values, and keeps their memory for the next.
    pub(crate) fn clear(&mut self) {
        self.values.bytes.clear();
        self.values.ends.clear();
        self.values.nulls.clear();
        self.children.iter_mut().for_each(Self::clear);
    }

    /// The values at these positions, in their order.
    pub(crate) fn take(&self, positions: &[u32]) -> Self {
        let mut taken = self.empty();
        for run in positions.chunk_by(|&one, &next| one + 1 == next) {
            let start = run[0] as usize;
            taken.append(self, start..start + run.len());
        }
        taken
    }

    pub(crate) fn child(&self, name: &str) -> Option<&Self> {
        self.children.iter().find(|child| child.name == name)
    }

    fn with_distinct_children(self) -> Result<Self> {
        let mut names = std::collections::BTreeSet::new();
        match self.children.iter().find(|child| !names.insert(child.name.as_str())) {
            Some(twin) => Err(error!(Schema, "there are two columns named \"{}\"", twin.path)),
            None => Ok(self),
        }
    }

    pub(crate) fn len(&self) -> usize {
        self.values.nulls.len()
    }

    pub(crate) fn view(&self) -> View<'_> {
        self.values.view()
    }

    /// About what it takes in a file.
    pub(crate) fn size(&self) -> usize {
        self.values.bytes.len() + self.len() * 8 + self.children.iter().map(Self::size).sum::<usize>()
    }

    /// Which of its own values holds the child's value at `position`.
    pub(crate) fn holder_of(&self, position: usize) -> usize {
        match self.kind {
            Kind::List { .. } | Kind::Map => {
                self.values.ends.partition_point(|&end| end as usize <= position)
            }
            _ => position,
        }
    }

    pub(crate) fn is_struct_without_fields(&self) -> bool {
        self.kind == Kind::Struct && self.children.is_empty()
    }

    pub(crate) fn holds_struct_without_fields(&self) -> bool {
        self.is_struct_without_fields() || self.children.iter().any(Self::holds_struct_without_fields)
    }

    pub(crate) fn first_map(&self) -> Option<&Self> {
        if self.kind == Kind::Map { Some(self) } else { self.children.iter().find_map(Self::first_map) }
    }

    /// The path and position of a null in an array that `is_checked` accepts, here or below.
    pub(crate) fn first_null(&self, is_checked: fn(&Self) -> bool) -> Option<(&str, usize)> {
        let own = is_checked(self).then(|| self.values.nulls.iter().position(|&null| null)).flatten();
        own.map(|position| (self.path.as_str(), position)).or_else(|| {
            let (path, position) = self.children.iter().find_map(|child| child.first_null(is_checked))?;
            Some((path, self.holder_of(position)))
        })
    }
}
