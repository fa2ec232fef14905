//! A table for the page: its first rows as markup, and all of them as data for `tables.js`.

use anyhow::Result;
use serde::{Serialize, Serializer};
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
        let rows = Vec::from_iter(table.rows.iter().map(|row| Row(row)));
        let (data, row_count) = (super::json(&rows)?, table.rows.len() as u64);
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

struct Row<'a>(&'a [Cell]);

impl Serialize for Row<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.iter().map(Datum::of))
    }
}

#[derive(Serialize)]
#[serde(untagged)]
enum Datum {
    Count(u64),
    Text(String),
    /// A text and what it sorts by. A bar has no text.
    Figure(Option<String>, f64),
}

impl Datum {
    fn of(cell: &Cell) -> Self {
        match (cell, cell.number().and_then(|number| number.parse().ok())) {
            (&Cell::Count(count), _) if count < 1 << 53 => Self::Count(count),
            (Cell::Bar(_), Some(key)) => Self::Figure(None, key),
            (_, Some(key)) => Self::Figure(Some(cell.to_string()), key),
            (_, None) => Self::Text(escape(&cell.to_string())),
        }
    }
}

pub fn bar(cell: &Cell) -> Option<f64> {
    if let Cell::Bar(fraction) = cell { Some(*fraction) } else { None }
}
