//! A table of figures, before it is given a format.

use crate::profile::Span;
use std::fmt;

/// How many rows of each table to show.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rows {
    /// The largest; the rest are summed in one row.
    Top,
    /// At most this many, and the sum of the rest.
    AtMost(usize),
    /// Every one.
    All,
}

impl Rows {
    /// The rows to show of a table whose top is `top` rows.
    #[doc(hidden)]
    pub fn limit(self, top: usize) -> usize {
        match self {
            Self::Top => top,
            Self::AtMost(limit) => limit,
            Self::All => usize::MAX,
        }
    }

    /// The rows to show, and the rest. One row is never left out by itself: its sum takes a row too.
    #[doc(hidden)]
    pub fn split<T>(self, items: &[T], top: usize) -> (&[T], &[T]) {
        let limit = self.limit(top);
        items.split_at(if items.len() <= limit.saturating_add(1) { items.len() } else { limit })
    }
}

/// One figure or label. Its `Display` is for people, and is not escaped.
#[derive(Clone, Debug, PartialEq)]
pub enum Cell {
    /// Nothing.
    Empty,
    /// Text, which may come from a script.
    Text(String),
    /// Several texts, one below the other.
    List(Vec<String>),
    /// A length or a range of them.
    Lengths(Span),
    /// An exact number.
    Count(u64),
    /// A size.
    Bytes(u64),
    /// A duration.
    Micros(u64),
    /// A difference between two counts.
    Change(i128),
    /// A fraction of a whole.
    Share(f64),
    /// The same, if it is known only to a point or worse.
    RoughShare(f64),
    /// A bar, as a fraction of the longest.
    Bar(f64),
}

impl Cell {
    /// `part` of `whole`.
    #[doc(hidden)]
    pub fn share(part: u64, whole: u64) -> Self {
        Self::Share(if whole == 0 { 0.0 } else { part as f64 / whole as f64 })
    }

    /// Twice the standard `error` of an estimate, as a part of `whole`.
    pub(super) fn margin(error: f64, whole: u64) -> Self {
        Self::share((2.0 * error).ceil() as u64, whole)
    }

    pub(super) fn bar(value: u64, longest: u64) -> Self {
        Self::Bar(value as f64 / longest.max(1) as f64)
    }

    /// The label of the row that sums the rest.
    #[doc(hidden)]
    pub fn more(rows: usize) -> Self {
        Self::Text(format!("{} more", Self::Count(rows as u64)))
    }

    /// The unrounded number, for sorting and for spreadsheets.
    pub fn number(&self) -> Option<String> {
        match self {
            Self::Count(value)
            | Self::Bytes(value)
            | Self::Micros(value)
            | Self::Lengths([_, value]) => Some(value.to_string()),
            Self::Change(value) => Some(value.to_string()),
            Self::Share(value) | Self::RoughShare(value) | Self::Bar(value) => {
                Some(format!("{value:.6}"))
            }
            Self::Empty | Self::Text(_) | Self::List(_) => None,
        }
    }
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

/// A count and its noun: `1 string`, `2 strings`.
pub fn counted(count: u64, noun: &str) -> String {
    format!("{} {noun}{}", Cell::Count(count), if count == 1 { "" } else { "s" })
}

const BAR_WIDTH: f64 = 20.0;

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Empty => Ok(()),
            Self::Text(ref text) => f.write_str(text),
            Self::List(ref items) => f.write_str(&items.join(", ")),
            Self::Lengths([low, high]) if low == high => write!(f, "{low}"),
            Self::Lengths([low, high]) => write!(f, "{low}..{high}"),
            Self::Count(count) => grouped(f, count.into()),
            Self::Change(change) => f
                .write_str(["-", "", "+"][(change.signum() + 1) as usize])
                .and_then(|()| grouped(f, change.unsigned_abs())),
            Self::Bytes(bytes) => scaled(f, bytes, &["B", "kB", "MB", "GB", "TB", "PB", "EB"]),
            Self::Micros(micros) => scaled(f, micros, &["us", "ms", "s"]),
            // Rounding must not say that there are none, or that there is nothing else.
            Self::Share(share) if share > 0.0 && share < 0.0005 => f.write_str("<0.1%"),
            Self::Share(share) if (0.9995..1.0).contains(&share) => f.write_str(">99.9%"),
            Self::Share(share) => write!(f, "{:.1}%", share * 100.0),
            Self::RoughShare(share) if share > 0.0 && share < 0.005 => f.write_str("<1%"),
            Self::RoughShare(share) => write!(f, "{:.0}%", share * 100.0),
            Self::Bar(fraction) => {
                f.write_str(&"#".repeat((fraction.min(1.0) * BAR_WIDTH).ceil() as usize))
            }
        }
    }
}

fn grouped(f: &mut fmt::Formatter<'_>, value: u128) -> fmt::Result {
    if value < 1000 {
        write!(f, "{value}")
    } else {
        grouped(f, value / 1000).and_then(|()| write!(f, ",{:03}", value % 1000))
    }
}

/// In the first of `units`, each 1,000 times the last, that keeps the figure below 1,000.
fn scaled(f: &mut fmt::Formatter<'_>, value: u64, units: &[&str]) -> fmt::Result {
    let in_unit = |unit: usize| value as f64 / 1000f64.powi(unit as i32);
    match (0..units.len()).find(|&unit| in_unit(unit) < 999.95).unwrap_or(units.len() - 1) {
        0 => write!(f, "{value} {}", units[0]),
        unit => write!(f, "{:.1} {}", in_unit(unit), units[unit]),
    }
}

/// A titled table. Its `Display` is escaped text, at most 100 columns wide.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Table {
    /// A short name that does not change.
    pub id: &'static str,
    /// What it shows.
    pub title: String,
    /// The headings. That of a bar is empty.
    pub columns: Vec<&'static str>,
    /// One cell per column in each.
    pub rows: Vec<Vec<Cell>>,
    /// Sentences that go below it.
    pub notes: Vec<String>,
}

impl Table {
    /// A table without rows.
    #[doc(hidden)]
    pub fn new(id: &'static str, title: impl Into<String>, columns: &[&'static str]) -> Self {
        Self {
            id,
            title: title.into(),
            columns: columns.to_vec(),
            rows: Vec::new(),
            notes: Vec::new(),
        }
    }

    /// Drops the columns with these headings.
    #[doc(hidden)]
    pub fn without(mut self, headings: &[&str]) -> Self {
        for index in (0..self.columns.len()).rev() {
            if headings.contains(&self.columns[index]) {
                self.columns.remove(index);
                self.rows.iter_mut().for_each(|row| _ = row.remove(index));
            }
        }
        self
    }

    /// Adds a row. Cells that it lacks at its end are empty.
    #[doc(hidden)]
    pub fn push(&mut self, cells: impl IntoIterator<Item = Cell>) {
        let mut row = Vec::from_iter(cells);
        row.resize(self.columns.len(), Cell::Empty);
        self.rows.push(row);
    }
}
