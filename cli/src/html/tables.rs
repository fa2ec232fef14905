//! A table for the page: its first rows as markup, and all of them as data for `tables.js`.

use anyhow::Result;
use serde_json::{Value, json};
use strprof::report::{Cell, Table, escape};

const FIRST_ROWS: usize = 25;

pub struct Sheet {
    /// With only the rows that the markup has.
    pub table: Table,
    pub row_count: u64,
    pub data: String,
}

impl Sheet {
    pub fn new(mut table: Table, all: bool) -> Result<Self> {
        let rows = table.rows.iter().map(|row| Vec::from_iter(row.iter().map(value)));
        let (data, row_count) = (super::json(&Vec::from_iter(rows))?, table.rows.len() as u64);
        table.rows.truncate(if all { usize::MAX } else { FIRST_ROWS });
        Ok(Self { table, row_count, data })
    }

    pub fn is_long(&self) -> bool {
        self.row_count > FIRST_ROWS as u64
    }

    pub fn is_number(&self, column: usize) -> bool {
        self.table
            .rows
            .iter()
            .any(|row| row.get(column).is_some_and(|cell| cell.number().is_some()))
    }
}

/// A count, a text, or a text and what it sorts by. A bar has no text.
fn value(cell: &Cell) -> Value {
    let key = cell.number().and_then(|number| number.parse::<f64>().ok());
    match (cell, key) {
        (&Cell::Count(count), _) if count < 1 << 53 => json!(count),
        (Cell::Bar(_), _) => json!([null, key]),
        (_, Some(key)) => json!([cell.to_string(), key]),
        (_, None) => json!(escape(&cell.to_string())),
    }
}

pub fn bar(cell: &Cell) -> Option<f64> {
    if let Cell::Bar(fraction) = cell { Some(*fraction) } else { None }
}
