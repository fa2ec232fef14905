//! A [`Comparison`] for people.

use super::{Change, Comparison, Named};
use strprof::profile::sum;
use strprof::report::Cell::{self, Bytes, Count, Lengths, Text};
use strprof::report::{Rows, Table, paragraph};

const TOP_ROWS: usize = 10;

/// The change as a percentage of `old`.
pub fn relative(old: u64, new: u64) -> String {
    match (old, new) {
        (0, 0) => "+0.0%".into(),
        (0, _) => "new".into(),
        _ => format!("{:+.1}%", (new as f64 - old as f64) / old as f64 * 100.0),
    }
}

impl Change {
    fn cells(self, figure: fn(u64) -> Cell) -> [Cell; 3] {
        [
            figure(self.old),
            figure(self.new),
            Cell::Change(i128::from(self.new) - i128::from(self.old)),
        ]
    }

    fn counts(self, label: Cell) -> impl Iterator<Item = Cell> {
        [label].into_iter().chain(self.cells(Count)).chain([Text(relative(self.old, self.new))])
    }

    fn total(changes: impl Iterator<Item = Self> + Clone) -> Self {
        Self {
            old: sum(changes.clone().map(|change| change.old)),
            new: sum(changes.map(|change| change.new)),
        }
    }
}

impl Comparison {
    pub fn text(&self, rows: Rows) -> String {
        let tables = [
            self.findings(),
            self.sites(rows),
            named("Totals", "figure", &self.totals),
            named("Strings, by the encoding that they need", "encoding", &self.encodings),
            named("Concatenations, by kind", "kind", &self.concat_kinds),
            self.lengths(rows),
        ];
        let notes: String = self.notes.iter().map(|note| paragraph(note, "")).collect();
        let tables = tables.iter().filter(|table| !table.rows.is_empty()).map(Table::to_string);
        let verdict = (!self.changed).then(|| "No change.\n".to_owned());
        Vec::from_iter(
            [notes].into_iter().filter(|notes| !notes.is_empty()).chain(tables).chain(verdict),
        )
        .join("\n")
    }

    fn findings(&self) -> Table {
        let mut table =
            Table::new("findings", "Findings", &["line", "finding", "status", "old", "new"]);
        for change in &self.findings {
            table.push([
                Text(change.site.label()),
                change.kind.into(),
                change.status.into(),
                Bytes(change.bytes.old),
                Bytes(change.bytes.new),
            ]);
        }
        table
    }

    fn sites(&self, rows: Rows) -> Table {
        let mut table = Table::new(
            "lines",
            "Lines",
            &["line", "old", "new", "change in bytes", "change in strings", "made by"],
        );
        let mut push = |label, bytes: Change, strings: Change, made_by| {
            let [.., strings] = strings.cells(Count);
            table.push([label].into_iter().chain(bytes.cells(Bytes)).chain([strings, made_by]));
        };
        let (shown, rest) = rows.split(&self.sites, TOP_ROWS);
        for change in shown {
            let moved = change
                .old_line
                .filter(|&line| line != change.site.line)
                .map(|line| format!(" (was {line})"));
            push(
                Text(change.site.label() + &moved.unwrap_or_default()),
                change.bytes,
                change.strings,
                Text(change.made_by.clone()),
            );
        }
        if !rest.is_empty() {
            push(
                Cell::more(rest.len()),
                Change::total(rest.iter().map(|c| c.bytes)),
                Change::total(rest.iter().map(|c| c.strings)),
                Cell::Empty,
            );
        }
        if self.sites_within_error > 0 {
            table.notes.push(format!(
                "Lines that differ by no more than the sampling error, and are left out: {}.",
                self.sites_within_error
            ));
        }
        table
    }

    fn lengths(&self, rows: Rows) -> Table {
        let mut table =
            Table::new("lengths", "Strings, by length", &["length", "old", "new", "change", "by"]);
        let (shown, rest) = rows.split(&self.lengths, TOP_ROWS);
        shown.iter().for_each(|change| table.push(change.strings.counts(Lengths(change.length))));
        if !rest.is_empty() {
            table.push(
                Change::total(rest.iter().map(|change| change.strings))
                    .counts(Cell::more(rest.len())),
            );
        }
        table
    }
}

fn named(title: &str, first_column: &'static str, changes: &[Named]) -> Table {
    let mut table = Table::new(first_column, title, &[first_column, "old", "new", "change", "by"]);
    changes.iter().for_each(|named| table.push(named.change.counts(named.name.into())));
    table
}
