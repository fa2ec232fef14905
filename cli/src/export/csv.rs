//! One table for a spreadsheet, with unrounded numbers: bytes, microseconds and fractions.

use anyhow::Result;
use strprof::report::{Cell, Table, escape};

pub fn text(table: &Table) -> Result<Vec<u8>> {
    // A column without a heading is a bar.
    let kept = || (0..table.columns.len()).filter(|&column| !table.columns[column].is_empty());
    let mut csv = csv::Writer::from_writer(Vec::new());
    csv.write_record(kept().map(|column| table.columns[column]))?;
    for row in &table.rows {
        csv.write_record(kept().map(|column| field(&row[column])))?;
    }
    Ok(csv.into_inner()?)
}

fn field(cell: &Cell) -> String {
    match (cell, cell.number()) {
        (Cell::Lengths(_), _) => cell.to_string(),
        (_, Some(number)) => number,
        (_, None) => as_text(&escape(&cell.to_string())),
    }
}

/// An apostrophe keeps a spreadsheet from reading a formula. Where the list separator is a
/// semicolon, a cell starts after each of those too.
fn as_text(text: &str) -> String {
    let guarded = |part: &str| {
        let is_formula = part
            .trim_start_matches([' ', '"'])
            .starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠']);
        if is_formula { format!("'{part}") } else { part.into() }
    };
    text.split_inclusive(';').map(guarded).collect()
}
