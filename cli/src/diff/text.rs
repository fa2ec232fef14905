//! A [`Comparison`] for people.

use super::{Change, Comparison, Named, SiteChange};
use crate::document::{Document, Part};
use strprof::profile::sum;
use strprof::report::Cell::{self, Bytes, Count, Lengths, Text};
use strprof::report::Table;
use strprof::row;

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

impl Document for Comparison {
    fn parts(&self) -> Vec<Part> {
        // What a running service holds comes before all else.
        let (held, made) = (self.held(), [self.sites(), self.concats()]);
        let lines = if self.of_snapshots {
            let mut held =
                row!(Table { title: "Held bytes, by holder".into(), ..held.without(&["made by"]) });
            held.columns[0] = "holder";
            vec![held]
        } else if self.same_run {
            [[held].as_slice(), &made].concat()
        } else {
            [&made[..], &[held]].concat()
        };
        let totals = [
            named("Totals", "figure", &self.totals),
            named("Strings, by the encoding that they need", "encoding", &self.encodings),
            named("Concatenations, by kind", "kind", &self.concat_kinds),
            self.lengths(),
        ];
        let tables = [self.findings()].into_iter().chain(lines).chain(totals).map(Part::Table);
        let verdict = Part::Sentences(Vec::from_iter((!self.changed).then(|| "No change.".into())));
        [Part::Sentences(self.notes.clone())].into_iter().chain(tables).chain([verdict]).collect()
    }
}

impl SiteChange {
    fn label(&self) -> Cell {
        let moved = self
            .old_line
            .filter(|&line| line != self.site.line)
            .map(|line| format!(" (was {line})"));
        Text(self.site.label() + &moved.unwrap_or_default())
    }
}

impl Comparison {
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

    /// The lines that have `changes`, each with its `cells`, and then the sum of the rest.
    fn by_line<const N: usize>(
        &self,
        mut table: Table,
        changes: impl Fn(&SiteChange) -> Option<[Change; N]>,
        cells: impl Fn([Change; N]) -> Vec<Cell>,
    ) -> Table {
        let changed = self.sites.iter().filter_map(|site| Some((site, changes(site)?)));
        let mut changed = Vec::from_iter(
            changed.filter(|(_, changes)| changes.iter().any(|change| change.size() > 0)),
        );
        // A large fall must not end up in the row for the rest.
        changed.sort_by_key(|(_, changes)| {
            std::cmp::Reverse(changes.iter().map(|change| change.size()).max())
        });
        let (shown, rest) = self.rows.split(&changed, TOP_ROWS);
        for (site, changes) in shown {
            table.push(
                [site.label()]
                    .into_iter()
                    .chain(cells(*changes))
                    .chain([Text(site.made_by.clone())]),
            );
        }
        if !rest.is_empty() {
            let sums = std::array::from_fn(|at| {
                Change::total(rest.iter().map(|(_, changes)| changes[at]))
            });
            table.push([Cell::more(rest.len())].into_iter().chain(cells(sums)));
        }
        table
    }

    fn held(&self) -> Table {
        let table =
            Table::new("held", "Held bytes, by line", &["line", "old", "new", "change", "made by"]);
        self.by_line(
            table,
            |site| site.held_bytes.map(|held| [held]),
            |[held]| held.cells(Bytes).into(),
        )
    }

    fn concats(&self) -> Table {
        let columns = [
            "line",
            "old buffer",
            "new buffer",
            "old in place",
            "new in place",
            "old nodes",
            "new nodes",
        ];
        let table = Table::new("concat-lines", "Concatenations, by line", &columns);
        self.by_line(
            table,
            |site| site.concats,
            |paths| paths.iter().flat_map(|path| [path.old, path.new]).map(Count).collect(),
        )
    }

    fn sites(&self) -> Table {
        let columns = ["line", "old", "new", "change in bytes", "change in strings", "made by"];
        let mut table = self.by_line(
            Table::new("lines", "Lines", &columns),
            |site| {
                Some([Change::total([site.bytes, site.converted_bytes].into_iter()), site.strings])
            },
            |[bytes, strings]| [&bytes.cells(Bytes)[..], &strings.cells(Count)[2..]].concat(),
        );
        if self.sites_within_error > 0 {
            table.notes.push(format!(
                "Lines that differ by no more than the sampling error, and are left out: {}.",
                self.sites_within_error
            ));
        }
        table
    }

    fn lengths(&self) -> Table {
        let mut table =
            Table::new("lengths", "Strings, by length", &["length", "old", "new", "change", "by"]);
        let (shown, rest) = self.rows.split(&self.lengths, TOP_ROWS);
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
