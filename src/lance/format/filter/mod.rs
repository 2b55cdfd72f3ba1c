//! The part of SQL that chooses rows. An answer equals LanceDB's, or the filter is refused.
//!
//! Text becomes [`tokens`], then a tree of [`syntax`], and [`bind`] makes a [`Condition`] of that.

mod bind;
mod chains;
mod condition;
mod fault;
mod keys;
mod like;
mod literal;
mod names;
mod operand;
mod parameters;
mod sql;
mod syntax;
#[cfg(test)]
mod tests;
mod tokens;

use super::Schema;
use super::array::Array;
use super::schema::NO_PARENT;
use crate::{Result, error};
use bind::Binder;
use chains::Decisive;
use condition::{Condition, TRUE};
use fault::{Checked, Fault};
use operand::Level;
use parameters::Parameters;
use serde::Deserialize;
use tokens::{Token, Tokens};

/// A filter as a caller gives it.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
#[cfg_attr(test, derive(ts_rs::TS))]
pub(crate) struct Where {
    pub text: String,
    #[serde(default)]
    pub parameters: Parameters,
}

impl Where {
    pub(crate) fn bind(&self, schema: &Schema) -> Result<Filter> {
        Filter::new(&self.text, &self.parameters, schema)
    }

    /// The text with its parameters written in, for a server.
    pub(crate) fn to_sql(&self) -> Result<String> {
        Tokens::new(&self.text, &self.parameters)
            .and_then(sql::write)
            .map_err(|fault| fault.in_filter(&self.text))
    }
}

/// A filter whose names and values are bound to a schema.
pub(crate) struct Filter {
    conditions: Vec<Condition>,
    fields: Vec<i32>,
}

impl Filter {
    pub(crate) fn new(text: &str, parameters: &Parameters, schema: &Schema) -> Result<Self> {
        Self::bind(text, parameters, schema).map_err(|fault| fault.in_filter(text))
    }

    fn bind(text: &str, parameters: &Parameters, schema: &Schema) -> Checked<Self> {
        let expression = syntax::parse(Tokens::new(text, parameters)?)?;
        let mut binder = Binder { schema, is_named: vec![false; schema.fields.len()] };
        let condition = binder.condition(&expression, Level::Top)?;
        if let Some(set) = chains::misjudged(&condition, Decisive::True) {
            let name = set.path.join(".");
            let cause =
                format!("LanceDB gets the nulls of these lists of \"{name}\" wrong; write them as one list");
            return Err(Fault::unsupported(expression.at, cause));
        }
        Ok(Self { conditions: vec![condition], fields: with_relatives(schema, &binder.is_named) })
    }

    pub(crate) fn and(mut self, other: Self) -> Self {
        self.conditions.extend(other.conditions);
        self.fields.extend(other.fields);
        self
    }

    /// The ids of the fields that it names, of the structs around them, and of all below them.
    pub(crate) fn fields(&self) -> Vec<i32> {
        self.fields.clone()
    }

    /// For each row, whether SQL says TRUE.
    pub(crate) fn matches(&self, rows: &Array) -> Result<Vec<bool>> {
        let count = rows.children.first().map_or(rows.len(), Array::len);
        let truths = condition::chain(false, &self.conditions, rows, count);
        let truths = truths.ok_or_else(|| error!(Internal, "the rows lack a column of the filter"))?;
        Ok(truths.into_iter().map(|truth| truth == TRUE).collect())
    }
}

fn with_relatives(schema: &Schema, is_named: &[bool]) -> Vec<i32> {
    let fields = &schema.fields;
    let mut is_read = is_named.to_vec();
    let mut parents = Vec::new();
    // The positions of a field's ancestors. Children follow their parent.
    let mut above: Vec<usize> = Vec::new();
    for (position, field) in fields.iter().enumerate() {
        while above.pop_if(|ancestor| fields[*ancestor].id != field.parent).is_some() {}
        parents.push(above.last().copied());
        is_read[position] |= above.last().is_some_and(|&parent| is_read[parent]);
        above.push(position);
    }
    let mut ids = Vec::new();
    for position in (0..fields.len()).rev() {
        if is_read[position] {
            ids.push(fields[position].id);
            parents[position].into_iter().for_each(|parent| is_read[parent] = true);
        }
    }
    ids.reverse();
    ids
}

/// Where each name of `meta.page` is in `schema.fields`. A column's whole name needs no quotes here.
pub(crate) fn field_path(text: &str, schema: &Schema) -> Result<Vec<usize>> {
    if let Some(position) = names::find(text, schema, NO_PARENT, true) {
        return Ok(vec![position]);
    }
    let read = || {
        let parameters = Parameters::default();
        let mut tokens = Tokens::new(text, &parameters).ok()?;
        let path = syntax::path_from(syntax::name(&mut tokens).ok()?, &mut tokens).ok()?;
        (tokens.token == Token::End).then_some(path)
    };
    let path = read().unwrap_or_else(|| vec![syntax::Name { text: text.to_owned(), is_quoted: true }]);
    names::resolve(&path, schema, false, 0).map_err(Fault::without_place)
}
