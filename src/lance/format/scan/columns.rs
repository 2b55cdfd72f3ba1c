//! Which fields are read, and what the caller gets of them.

use crate::lance::format::{Array, Field, Schema, field_path};
use crate::{Result, error};

pub(super) const DISTANCE: &str = "_distance";
/// No stored field has it.
pub(super) const DISTANCE_ID: i32 = i32::MAX;

impl Schema {
    /// The fields without children that have these ids, and their ancestors.
    pub(super) fn narrowed_to(&self, ids: &[i32]) -> Self {
        self.with_leaves(&|leaf| ids.contains(&leaf.id))
    }

    /// The fields without children that `keep` accepts, and their ancestors.
    pub(super) fn with_leaves(&self, keep: &dyn Fn(&Field) -> bool) -> Self {
        let mut fields = Vec::new();
        let mut awaited = Vec::new();
        for (position, field) in self.fields.iter().enumerate().rev() {
            let is_leaf = self.fields.get(position + 1).is_none_or(|next| next.parent != field.id);
            if awaited.pop_if(|parent| *parent == field.id).is_some() || is_leaf && keep(field) {
                if awaited.last() != Some(&field.parent) {
                    awaited.push(field.parent);
                }
                fields.push(field.clone());
            }
        }
        fields.reverse();
        Self { fields, metadata: Vec::new() }
    }

    /// No rows of these columns. Refuses a type that lakepath cannot read.
    pub(super) fn no_rows(&self) -> Result<Array> {
        Array::rows(self.trees().map(Array::column).collect::<Result<_>>()?)
    }

    /// Where a column, or a field of a struct, and each of its ancestors is in `fields`.
    pub(super) fn find_path(&self, text: &str) -> Result<Vec<usize>> {
        let path = match self.fields.iter().position(|field| field.is_column() && field.name == text) {
            Some(position) => vec![position],
            None => field_path(text, self)?,
        };
        match path.iter().rev().skip(1).find(|&&above| self.fields[above].logical_type != "struct") {
            Some(&above) => Err(error!(
                InvalidInput,
                "cannot read \"{text}\": \"{}\" is not a struct", self.fields[above].name
            )),
            None => Ok(path),
        }
    }
}

/// A query's `select`.
pub(super) struct Selection<'a> {
    table: &'a Schema,
    /// Each column's name, and the way to it in the table's fields.
    columns: Vec<(&'a str, Vec<usize>)>,
}

impl<'a> Selection<'a> {
    /// The distance, if `table` has one, comes last unless it is selected.
    pub(super) fn new(select: Option<&'a [String]>, table: &'a Schema) -> Result<Self> {
        let mut selection = Self { table, columns: Vec::new() };
        for text in select.unwrap_or_default() {
            match text.as_str() {
                "*" => selection.add_all()?,
                _ => selection.add(text, table.find_path(text)?)?,
            }
        }
        if select.is_none() {
            selection.add_all()?;
        }
        if table.fields.last().is_some_and(|field| field.id == DISTANCE_ID) && !selection.has(DISTANCE) {
            selection.add(DISTANCE, vec![table.fields.len() - 1])?;
        }
        Ok(selection)
    }

    fn has(&self, name: &str) -> bool {
        self.columns.iter().any(|(taken, _)| *taken == name)
    }

    fn add(&mut self, name: &'a str, path: Vec<usize>) -> Result<()> {
        if self.has(name) {
            return Err(error!(InvalidInput, "the column \"{name}\" is selected twice"));
        }
        self.columns.push((name, path));
        Ok(())
    }

    fn add_all(&mut self) -> Result<()> {
        for (position, field) in self.table.fields.iter().enumerate() {
            if field.is_column() && field.id != DISTANCE_ID {
                self.add(&field.name, vec![position])?;
            }
        }
        Ok(())
    }

    /// The ids of the fields that it shows, and of all below them.
    pub(super) fn fields(&self) -> Vec<i32> {
        let mut ids = Vec::new();
        for (_, path) in &self.columns {
            ids.extend(subtree(self.table, path).iter().map(|field| field.id));
        }
        ids
    }

    /// The selected columns of rows that hold at least [`Self::fields`]. A struct's field becomes a column.
    pub(super) fn show(&self, mut rows: Array) -> Result<(Schema, Array)> {
        let fields = &self.table.fields;
        let mut schema = Schema { fields: Vec::new(), metadata: self.table.metadata.clone() };
        let mut shown = Vec::new();
        for (index, (name, path)) in self.columns.iter().enumerate() {
            let is_needed_again = self.columns[index + 1..].iter().any(|(_, later)| later[0] == path[0]);
            let mut column = remove_child(&mut rows, &fields[path[0]].name)?;
            if is_needed_again {
                rows.children.push(column.clone());
            }
            for &step in &path[1..] {
                column = remove_child(&mut column, &fields[step].name)?;
            }
            column.name = (*name).to_owned();
            column.nullable = path.iter().any(|&step| fields[step].nullable);
            let own = Schema { fields: subtree(self.table, path).to_vec(), metadata: Vec::new() };
            let mut own = own.numbered_from(schema.fields.len() as i32);
            own.fields[0].name = column.name.clone();
            own.fields[0].nullable = column.nullable;
            schema.fields.append(&mut own.fields);
            shown.push(column);
        }
        rows.children = shown;
        Ok((schema, rows))
    }
}

/// The field that `path` ends in, and those below it.
fn subtree<'a>(table: &'a Schema, path: &[usize]) -> &'a [Field] {
    let fields = &table.fields[path[path.len() - 1]..];
    let mut count = 1;
    while fields.get(count).is_some_and(|next| fields[..count].iter().any(|above| above.id == next.parent)) {
        count += 1;
    }
    &fields[..count]
}

fn remove_child(parent: &mut Array, name: &str) -> Result<Array> {
    let position = parent.children.iter().position(|child| child.name == name);
    let position = position.ok_or_else(|| error!(Internal, "the column \"{name}\" was not read"))?;
    Ok(parent.children.swap_remove(position))
}
