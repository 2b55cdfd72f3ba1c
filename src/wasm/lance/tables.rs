//! The states of open tables that are in memory.
//!
//! JavaScript numbers each state, and sends the state itself only if it is not here. An answer holds just the
//! parts that the call changed, so credentials and schema cross once.

use crate::Result;
use crate::base::io::Io;
use crate::lance::connection::{Connection, Table};
use crate::wasm::dispatch::Answer;
use serde_json::{Value, json};
use std::cell::RefCell;
use std::collections::VecDeque;
use wasm_bindgen::prelude::*;

const MAX_TABLES: usize = 64;

thread_local! {
    /// The most recently used comes last.
    static STATES: RefCell<VecDeque<(u64, Table)>> = const { RefCell::new(VecDeque::new()) };
}

#[wasm_bindgen(js_name = hasTable)]
pub fn has_table(number: f64) -> bool {
    STATES.with_borrow(|states| states.iter().any(|(kept, _)| *kept == number as u64))
}

fn keep(replaced: u64, number: u64, table: Table) {
    STATES.with_borrow_mut(|states| {
        states.retain(|(kept, _)| *kept != replaced);
        states.push_back((number, table));
        states.drain(..states.len().saturating_sub(MAX_TABLES));
    });
}

pub struct Call {
    method: String,
    table: Table,
    number: u64,
    /// The number of the state that the call leaves, if that is another.
    next: u64,
}

impl Call {
    pub fn new(method: &str, arguments: &Value) -> Result<Self> {
        let [number, next] = ["number", "next"].map(|key| arguments[key].as_u64().unwrap_or_default());
        let kept = STATES.with_borrow(|states| states.iter().find(|(kept, _)| *kept == number).cloned());
        let table = kept.map_or_else(|| Table::from_json(&arguments["table"]), |(_, table)| Ok(table))?;
        Ok(Self { method: method.to_owned(), table, number, next })
    }

    pub async fn run(
        mut self,
        io: &Io,
        connection: &Connection,
        argument: &Value,
        rows: &[u8],
    ) -> Result<Answer> {
        let before = self.table.to_json();
        let value = match connection.call_on_table(io, &self.method, &mut self.table, argument, rows).await? {
            Answer::Json(value) => value,
            bytes => return Ok(bytes),
        };
        let after = self.table.to_json();
        let keys = [&before, &after].into_iter().filter_map(Value::as_object).flat_map(|state| state.keys());
        let changes: Value =
            keys.filter(|key| before[key] != after[key]).map(|key| (key, after[key].clone())).collect();
        keep(self.number, if before == after { self.number } else { self.next }, self.table);
        Ok(Answer::Json(json!({"changes": changes, "value": value})))
    }
}
