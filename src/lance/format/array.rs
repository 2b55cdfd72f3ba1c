//! A column of any writable type, as a tree of values.

use super::column::{Column, View};
use super::data_type::{MAX_DIMENSION, Shape};
use super::schema::{MAX_DEPTH, Tree};
use super::schema_json::type_name;
use super::{DataType, Field};
use crate::{Error, Result, error};

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Kind {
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
    Struct,
    /// The type of a field that has had no value to tell another by.
    Null,
}

impl Kind {
    fn parse(logical_type: &str) -> Option<Self> {
        if let Some(rest) = logical_type.strip_prefix("fixed_size_list:") {
            let (item, dimension) = rest.rsplit_once(':')?;
            let item = DataType::parse(item).filter(|item| matches!(item.shape(), Shape::Scalar { .. }))?;
            let dimension = dimension.parse().ok().filter(|size| (1..=MAX_DIMENSION).contains(size))?;
            return Some(Self::Vector { item, dimension });
        }
        match logical_type {
            "list" | "list.struct" => Some(Self::List { large: false }),
            "large_list" | "large_list.struct" => Some(Self::List { large: true }),
            "struct" => Some(Self::Struct),
            "null" => Some(Self::Null),
            _ => DataType::parse(logical_type).map(Self::Scalar),
        }
    }

    /// `None` for a type whose values are in its children, or that has none.
    pub(super) fn shape(&self) -> Option<Shape> {
        match self {
            Self::Scalar(data_type) => Some(data_type.shape()),
            &Self::Vector { ref item, dimension } => {
                Some(Shape::Vector { width: item.shape().stride(), dimension })
            }
            _ => None,
        }
    }

    pub(super) fn name(&self) -> String {
        match self {
            Self::Scalar(data_type) => type_name(data_type),
            Self::Vector { item, dimension } => format!("{}[{dimension}]", type_name(item)),
            Self::List { .. } => "a list".into(),
            Self::Struct => "an object".into(),
            Self::Null => "null".into(),
        }
    }
}

pub(crate) struct Array {
    pub kind: Kind,
    pub name: String,
    /// How messages name it: `meta.page`, `tags[]`.
    pub path: String,
    pub nullable: bool,
    /// Whether LanceDB fills it with an embedding function, so that a missing value does not mean null.
    pub is_embedding: bool,
    /// The bytes that each value takes, null or not.
    pub stride: usize,
    /// A list's `ends` count its child's values. A null struct has a null in each child, even a required one.
    pub values: Column,
    pub children: Vec<Array>,
}

pub(super) fn unwritable(path: &str, type_name: &str) -> Error {
    error!(
        Schema,
        "column \"{path}\" has type {type_name}; lakepath writes booleans, integers, floats, strings, binary, \
         dates, timestamps, fixed-size vectors of up to {MAX_DIMENSION} numbers, and lists and structs of these"
    )
}

pub(super) fn too_deep(path: &str) -> Error {
    error!(Schema, "column \"{path}\" is nested more than {MAX_DEPTH} deep, which is lakepath's limit")
}

/// The path of a struct's field, or of a column if `parent` is empty.
pub(super) fn field_path(parent: &str, name: &str) -> String {
    if parent.is_empty() { name.to_owned() } else { [parent, ".", name].concat() }
}

/// The name of a type that metadata lays over a plain one, and that Lance stores in its own way.
pub(super) fn special_type(field: &Field) -> Option<&'static str> {
    field.metadata.iter().find_map(|(key, value)| match (key.as_str(), &value[..]) {
        ("lance-encoding:blob", _) | ("ARROW:extension:name", b"lance.blob.v2") => Some("blob"),
        ("ARROW:extension:name", b"arrow.json" | b"lance.json") => Some("json"),
        ("lance-encoding:packed" | "packed", _) if field.logical_type == "struct" => Some("packed struct"),
        _ => None,
    })
}

impl Array {
    /// An empty column. Refuses a type that lakepath cannot write.
    pub(super) fn column(tree: Tree) -> Result<Self> {
        Self::new(tree, tree.field.name.clone(), 0)
    }

    /// The struct whose values are whole rows.
    pub(super) fn rows(columns: Vec<Self>) -> Result<Self> {
        let (name, path, values) = Default::default();
        Self {
            kind: Kind::Struct,
            name,
            path,
            nullable: false,
            is_embedding: false,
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
            (Kind::Null, _) if !nullable => return Err(unwritable(&path, "null, but is not nullable")),
            (Kind::Scalar(_) | Kind::Vector { .. } | Kind::Null, 1..) => {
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
            stride,
            values,
            children,
        }
        .with_distinct_children()
    }

    fn with_distinct_children(self) -> Result<Self> {
        let mut names = std::collections::BTreeSet::new();
        match self.children.iter().find(|child| !names.insert(child.name.as_str())) {
            Some(twin) => Err(error!(Schema, "there are two columns named \"{}\"", twin.path)),
            None => Ok(self),
        }
    }

    pub(super) fn len(&self) -> usize {
        self.values.nulls.len()
    }

    pub(super) fn view(&self) -> View<'_> {
        self.values.view()
    }

    /// About what it takes in a file.
    pub(super) fn size(&self) -> usize {
        self.values.bytes.len() + self.len() * 8 + self.children.iter().map(Self::size).sum::<usize>()
    }

    /// Which of its own values holds the child's value at `position`.
    pub(super) fn holder_of(&self, position: usize) -> usize {
        match self.kind {
            Kind::List { .. } => self.values.ends.partition_point(|&end| end as usize <= position),
            _ => position,
        }
    }

    pub(super) fn is_struct_without_fields(&self) -> bool {
        self.kind == Kind::Struct && self.children.is_empty()
    }

    pub(super) fn holds_struct_without_fields(&self) -> bool {
        self.is_struct_without_fields() || self.children.iter().any(Self::holds_struct_without_fields)
    }

    /// The path and position of a null in an array that `is_checked` accepts, here or below.
    pub(super) fn first_null(&self, is_checked: fn(&Self) -> bool) -> Option<(&str, usize)> {
        let own = is_checked(self).then(|| self.values.nulls.iter().position(|&null| null)).flatten();
        own.map(|position| (self.path.as_str(), position)).or_else(|| {
            let (path, position) = self.children.iter().find_map(|child| child.first_null(is_checked))?;
            Some((path, self.holder_of(position)))
        })
    }
}
