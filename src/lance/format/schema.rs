//! A table's fields, as Lance stores them: one flat list in which children follow their parent.

use super::proto::{field, map_entry, schema};
use super::protobuf::{Builder, Message, message};
use crate::Result;

/// Nested fields count too.
pub(crate) const MAX_COLUMNS: usize = 10_000;
/// Lists and structs around a value. It keeps every walk of a schema off the end of the stack.
pub(crate) const MAX_DEPTH: usize = 32;

pub(crate) fn too_many_columns() -> crate::Error {
    crate::error!(Schema, "there are more than {MAX_COLUMNS} columns, which is lakepath's limit")
}

/// Keys and values in stored order. Lance allows any bytes in a value.
pub(crate) type Metadata = Vec<(String, Vec<u8>)>;

pub(crate) const NO_PARENT: i32 = -1;

#[derive(Clone, Debug, PartialEq)]
pub struct Field {
    pub name: String,
    /// Lance's name for the type, such as `string` or `fixed_size_list:float:128`.
    pub logical_type: String,
    pub nullable: bool,
    pub metadata: Metadata,
    pub(crate) id: i32,
    pub(crate) parent: i32,
    uninterpreted: Builder,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Schema {
    pub fields: Vec<Field>,
    pub metadata: Metadata,
}

/// A field with all that lies below it.
#[derive(Clone, Copy)]
pub(crate) struct Tree<'a> {
    pub field: &'a Field,
    pub descendants: &'a [Field],
}

impl<'a> Tree<'a> {
    fn siblings(mut fields: &'a [Field]) -> impl Iterator<Item = Self> {
        std::iter::from_fn(move || {
            let (field, rest) = fields.split_first()?;
            let count = rest.iter().take_while(|next| next.parent != field.parent).count();
            fields = &rest[count..];
            Some(Self { field, descendants: &rest[..count] })
        })
    }

    pub(crate) fn children(self) -> impl Iterator<Item = Self> {
        Self::siblings(self.descendants)
    }
}

fn decode_metadata(owner: Message, number: u64) -> Result<Metadata> {
    let mut metadata = Metadata::new();
    for pair in owner.messages(number)? {
        metadata.push((pair.text(map_entry::KEY)?.to_owned(), pair.bytes(map_entry::VALUE).to_vec()));
    }
    Ok(metadata)
}

fn encode_metadata(owner: Builder, number: u64, metadata: &Metadata) -> Builder {
    metadata.iter().fold(owner, |owner, (key, value)| owner.pair(number, key, value))
}

impl Field {
    pub fn new(name: &str, logical_type: &str, nullable: bool) -> Self {
        // The first file format's encoding, plain, variable-width or dictionary, which Lance still records.
        let legacy_encoding = match logical_type {
            "struct" => 0,
            "json" => 2,
            _ if logical_type.starts_with("dict:") => 3,
            _ if logical_type.ends_with("string") || logical_type.ends_with("binary") => 2,
            _ => 1,
        };
        Self {
            name: name.to_owned(),
            logical_type: logical_type.to_owned(),
            nullable,
            metadata: Metadata::new(),
            id: 0,
            parent: NO_PARENT,
            uninterpreted: message().int(field::LEGACY_ENCODING, legacy_encoding),
        }
    }

    /// Marks the field as the table's unenforced primary key.
    pub fn primary_key(mut self) -> Self {
        self.metadata.push(("lance-schema:unenforced-primary-key:position".to_owned(), b"0".to_vec()));
        self.uninterpreted = self.uninterpreted.int(field::IS_PRIMARY_KEY, 1);
        self
    }

    pub(crate) fn is_column(&self) -> bool {
        self.parent == NO_PARENT
    }

    fn decode(field: Message) -> Result<Self> {
        Ok(Self {
            name: field.text(field::NAME)?.to_owned(),
            id: field.int(field::ID) as i32,
            parent: field.int(field::PARENT) as i32,
            logical_type: field.text(field::LOGICAL_TYPE)?.to_owned(),
            nullable: field.int(field::NULLABLE) != 0,
            metadata: decode_metadata(field, field::METADATA)?,
            uninterpreted: field.without(&[
                field::NAME,
                field::ID,
                field::PARENT,
                field::LOGICAL_TYPE,
                field::NULLABLE,
                field::METADATA,
            ]),
        })
    }

    fn encode(&self) -> Builder {
        let field = (self.uninterpreted.clone())
            .text(field::NAME, &self.name)
            .int(field::ID, self.id as u64)
            .int(field::PARENT, self.parent as u64)
            .text(field::LOGICAL_TYPE, &self.logical_type)
            .int(field::NULLABLE, self.nullable.into());
        encode_metadata(field, field::METADATA, &self.metadata)
    }
}

impl Schema {
    /// Adds a column.
    pub fn with(mut self, field: Field) -> Self {
        self.fields.push(Field { id: self.fields.len() as i32, ..field });
        self
    }

    /// Adds a nullable column of lists of `item`.
    pub fn with_list(self, name: &str, item: Field) -> Self {
        let parent = self.fields.len() as i32;
        self.with(Field::new(name, "list", true)).with(Field { parent, ..item })
    }

    /// Adds a field under the last one or one of its ancestors, and gives its id.
    pub(crate) fn push(&mut self, parent: i32, field: Field) -> Result<i32> {
        if self.fields.len() == MAX_COLUMNS {
            return Err(too_many_columns());
        }
        // Lance names a list of structs apart.
        let list = self.fields.get_mut(parent as usize).filter(|list| list.logical_type.ends_with("list"));
        if let Some(list) = list.filter(|_| field.logical_type == "struct") {
            list.logical_type += ".struct";
        }
        let id = self.fields.len() as i32;
        self.fields.push(Field { id, parent, ..field });
        Ok(id)
    }

    /// Makes the fields of a schema that was just read what Lance stores: Arrow's JSON becomes Lance's, and a
    /// map's entries and keys cannot be null.
    pub(crate) fn with_lance_rules(mut self) -> Self {
        const EXTENSION: &str = "ARROW:extension:name";
        let mut left_of_map = 0;
        for field in &mut self.fields {
            field.nullable &= left_of_map == 0;
            left_of_map = if field.logical_type == "map" { 2 } else { left_of_map.max(1) - 1 };
            let extension = field.metadata.iter().find(|(key, _)| key == EXTENSION);
            if let ("json", _)
            | ("string" | "large_string", Some(b"arrow.json"))
            | ("large_binary", Some(b"lance.json")) =
                (field.logical_type.as_str(), extension.map(|(_, name)| &name[..]))
            {
                field.logical_type = "json".into();
                field.metadata.retain(|(key, _)| key != EXTENSION);
                field.metadata.push((EXTENSION.into(), b"lance.json".into()));
            }
        }
        self
    }

    pub(crate) fn trees(&self) -> impl Iterator<Item = Tree<'_>> {
        Tree::siblings(&self.fields)
    }

    /// The top-level fields.
    pub fn columns(&self) -> impl Iterator<Item = &Field> {
        self.children(NO_PARENT)
    }

    pub(crate) fn children(&self, parent: i32) -> impl Iterator<Item = &Field> {
        self.fields.iter().filter(move |field| field.parent == parent)
    }

    /// The columns that `keep` accepts, with their children and their ids.
    pub(crate) fn select(&self, keep: &dyn Fn(Tree) -> bool) -> Self {
        let kept = self.trees().filter(|&tree| keep(tree));
        let fields = kept.flat_map(|tree| [tree.field].into_iter().chain(tree.descendants)).cloned();
        Self { fields: fields.collect(), metadata: self.metadata.clone() }
    }

    /// Whether both have the same names and types in the same order.
    pub fn same_columns(&self, other: &Self) -> bool {
        let same = |(a, b): (&Field, &Field)| a.name == b.name && a.logical_type == b.logical_type;
        self.fields.len() == other.fields.len() && self.fields.iter().zip(&other.fields).all(same)
    }

    /// The same fields with consecutive ids.
    pub(crate) fn numbered_from(&self, first: i32) -> Self {
        let id_at = |position: usize| first.saturating_add(position as i32);
        let mut schema = self.clone();
        for (position, field) in schema.fields.iter_mut().enumerate() {
            field.id = id_at(position);
            if field.parent != NO_PARENT {
                let parent = self.fields[..position].iter().rposition(|other| other.id == field.parent);
                field.parent = parent.map_or(NO_PARENT, id_at);
            }
        }
        schema
    }

    pub(super) fn from_message(owner: Message) -> Result<Self> {
        let mut fields = Vec::new();
        for field in owner.messages(schema::FIELDS)? {
            fields.push(Field::decode(field)?);
        }
        Ok(Self { fields, metadata: decode_metadata(owner, schema::METADATA)? })
    }

    /// Adds the fields and the metadata to `owner` under the given numbers.
    pub(super) fn encode_into(&self, owner: Builder, fields: u64, metadata: u64) -> Builder {
        let owner = self.fields.iter().fold(owner, |owner, field| owner.child(fields, field.encode()));
        encode_metadata(owner, metadata, &self.metadata)
    }
}
