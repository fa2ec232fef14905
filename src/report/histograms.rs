//! The tables of exact counts.

use super::Cell::{Bytes, Count, Lengths};
use super::{Cell, Rows, Table, counted};
use crate::profile::{
    ConcatRow, DepthRow, Discarded, FlattenRow, Lean, LengthRow, Profile, Row, SliceRow, Span, sum,
};
use crate::sort::sort_by;

/// The heading of how far a share may be off, 19 times in 20.
const MARGIN: &str = "±";
const TOP_ROWS: usize = 20;
const TOP_MINOR_ROWS: usize = 8;

pub fn totals(profile: &Profile, _rows: Rows) -> Table {
    if let Some(live) = profile.live.as_ref().filter(|_| profile.meta.is_snapshot()) {
        return super::snapshot::totals(profile, live);
    }
    let (totals, strings, concats) =
        (&profile.totals, profile.all_lengths(), profile.all_concats());
    let mut table = Table::new("totals", "Totals", &["figure", "count", "detail"]);
    let mut row = |name: &str, count, detail: String| {
        table.push([name.into(), Count(count), Cell::Text(detail)])
    };
    let shares = |parts: [(&str, u64); 4], whole| {
        let parts = parts.iter().filter(|part| part.1 > 0);
        Vec::from_iter(parts.map(|&(name, part)| format!("{} {name}", Cell::share(part, whole))))
            .join(", ")
    };
    let size = |bytes| Bytes(bytes).to_string();

    let needs = [
        ("ascii", strings.ascii),
        ("latin1", strings.latin1),
        ("utf16", strings.utf16),
        ("unscanned", strings.unscanned),
    ];
    row("strings", totals.strings, shares(needs, totals.strings));
    row("bytes", totals.bytes, size(totals.bytes));
    if profile.meta.has_real_sizes() {
        row(
            "allocations",
            totals.allocations,
            "strings, slices, rope nodes and conversions".into(),
        );
        row(
            "allocated bytes",
            totals.allocated_bytes,
            size(totals.allocated_bytes) + ", with headers and slack",
        );
    }
    row("longest string", totals.max_length, String::new());
    row("strings with NULs", totals.nul_strings, String::new());
    row("NULs", totals.nul_chars, String::new());
    row("empty requests", totals.empty_requests, String::new());
    row("single-char requests", totals.single_char_requests, String::new());
    let kinds = [
        ("compound", concats.compound),
        ("tree", concats.tree),
        ("buffer", concats.buffer),
        ("unknown", concats.unknown),
    ];
    row("concatenations", totals.concats, shares(kinds, totals.concats));
    let Profile { ropes, interning, .. } = profile;
    let copied = format!("{} units, in concatenations that made a rope", Count(ropes.leaf_units));
    let (found, hashed) =
        (Cell::share(interning.hits, interning.lookups), size(interning.hashed_bytes));
    let optional = [
        ("rope nodes", totals.rope_nodes, size(ropes.node_bytes)),
        ("copies into leaves", ropes.leaf_copies, copied),
        ("flattens", profile.all_flattens().count, String::new()),
        ("slices", profile.all_slices().count, String::new()),
        ("conversions", totals.conversions, size(totals.converted_bytes)),
        ("interning look-ups", interning.lookups, format!("{found} found, {hashed} hashed")),
    ];
    for (name, count, detail) in optional.into_iter().filter(|figure| figure.1 > 0) {
        row(name, count, detail);
    }
    if let Some(live) = profile.live.as_ref().filter(|live| !live.unreported) {
        let (mut peak, mut end) = (size(live.peak_bytes), size(live.end_bytes));
        for (detail, bytes) in [(&mut peak, live.peak_bytes), (&mut end, live.end_bytes)] {
            let margin = 2.0 * profile.live_error(bytes);
            if margin > 0.0 {
                *detail += &format!(" ± {}", Bytes(margin as u64));
            }
        }
        if let Some(spike) = live.possible_spike() {
            peak += &format!(", or {} in a brief spike", Bytes(spike));
        }
        if live.parts > 1 {
            peak += &format!(", the highest of {} runtimes", Count(live.parts));
            end += &format!(", summed over {} runtimes", Count(live.parts));
        }
        row("live bytes at peak", live.peak_bytes, peak);
        if live.heap_bytes > 0 {
            let share = Cell::share(live.peak_bytes, live.heap_bytes);
            row(
                "whole heap then",
                live.heap_bytes,
                format!("{}, of which strings are {share}", size(live.heap_bytes)),
            );
        }
        if live.together_bytes > live.peak_bytes {
            row(
                "live bytes together",
                live.together_bytes,
                size(live.together_bytes) + " in all runtimes at once",
            );
        }
        row("live bytes at end", live.end_bytes, end);
    }
    if let Some(duplicates) = &profile.duplicates {
        row(
            "duplicate bytes made",
            duplicates.bytes,
            format!(
                "{}, {} of all",
                size(duplicates.bytes),
                Cell::share(duplicates.bytes, totals.allocated_bytes.max(totals.bytes))
            ),
        );
        row(
            "duplicate bytes held",
            duplicates.peak_bytes,
            size(duplicates.peak_bytes) + " at most, in one runtime",
        );
    }

    let Discarded { strings, concats, empty_requests, single_char_requests, other } =
        profile.discarded;
    let calls = sum([strings, concats, empty_requests, single_char_requests, other]);
    row("wrong-thread calls", calls, if calls > 0 { "discarded" } else { "" }.into());
    if calls > 0 {
        let nouns =
            ["string", "concatenation", "empty request", "single-char request", "other call"];
        let counts = [strings, concats, empty_requests, single_char_requests, other];
        let counts =
            Vec::from_iter(counts.into_iter().zip(nouns).map(|(n, noun)| counted(n, noun)));
        table.notes.push(format!(
            "Discarded, from the wrong thread: {}. Each thread that runs scripts must call start.",
            counts.join(", ")
        ));
    }
    table
}

/// Rows by falling count, ties by rising key, each with its share and a bar, and the sum of the rest.
struct Histogram<'a, R> {
    count: fn(&R) -> u64,
    /// The standard error of the count.
    error: &'a dyn Fn(&R) -> f64,
    key: fn(&R) -> Vec<Cell>,
    figures: fn(&R) -> Vec<Cell>,
}

impl<R: Row> Histogram<'_, R> {
    fn fill(
        self,
        mut table: Table,
        items: impl Iterator<Item = R>,
        rows: Rows,
        top: usize,
    ) -> Table {
        // The report is made inside the host, so rows that cannot be shown are summed as they come.
        const BATCH: usize = 4096;
        let (count, mut items) = (self.count, items.peekable());
        let (mut shown, mut rest, mut rest_rows) = (Vec::new(), R::default(), 0);
        while items.peek().is_some() {
            shown.extend(items.by_ref().take(BATCH.max(shown.len())));
            sort_by(&mut shown, |a, b| count(b).cmp(&count(a)).then_with(|| a.order(b)));
            let kept =
                if rest_rows > 0 { rows.limit(top) } else { rows.split(&shown, top).0.len() };
            rest_rows += shown.drain(kept..).map(|item| rest.add(&item)).count();
        }

        let (total, largest) =
            (sum(shown.iter().chain([&rest]).map(count)), shown.first().map_or(0, count));
        let is_exact = shown.iter().all(|item| (self.error)(item) == 0.0);
        let figures = |item: &R| {
            [
                Count(count(item)),
                Cell::share(count(item), total),
                Cell::margin((self.error)(item), total),
            ]
            .into_iter()
            .chain((self.figures)(item))
        };
        for item in &shown {
            table.push(
                (self.key)(item)
                    .into_iter()
                    .chain(figures(item))
                    .chain([Cell::bar(count(item), largest)]),
            );
        }
        if rest_rows > 0 {
            let mut key = vec![Cell::Empty; (self.key)(&rest).len()];
            key[0] = Cell::more(rest_rows);
            table.push(key.into_iter().chain(figures(&rest)));
        }
        table.without(if is_exact { &[MARGIN] } else { &[] })
    }
}

pub fn lengths(profile: &Profile, rows: Rows) -> Table {
    let columns = [
        "length",
        "strings",
        "share",
        MARGIN,
        "ascii",
        "latin1",
        "utf16",
        "unscanned",
        "bytes",
        "",
    ];
    Histogram::<LengthRow<Span>> {
        count: |row| row.strings(),
        error: &|row| profile.row_error(row),
        key: |row| vec![Lengths(row.length)],
        figures: |row| {
            vec![
                Count(row.ascii),
                Count(row.latin1),
                Count(row.utf16),
                Count(row.unscanned),
                Bytes(row.bytes),
            ]
        },
    }
    .fill(
        Table::new("lengths", "String lengths, by the encoding that they need", &columns),
        profile.length_rows(),
        rows,
        TOP_ROWS,
    )
}

pub fn concats(profile: &Profile, rows: Rows) -> Table {
    let columns =
        ["left", "right", "count", "share", MARGIN, "compound", "tree", "buffer", "unknown", ""];
    let mut table =
        Table::new("concats", "Concatenations, by the lengths of their operands", &columns);
    table.notes.push(
        "compound: appended in place. tree: made a rope. buffer: copied both operands. unknown: an operand \
         was empty, or the engine did not say."
            .into(),
    );
    Histogram::<ConcatRow> {
        count: |row| row.count(),
        error: &|row| profile.count_error(row.count(), 0),
        key: |row| vec![Lengths(row.left), Lengths(row.right)],
        figures: |row| [row.compound, row.tree, row.buffer, row.unknown].map(Count).into(),
    }
    .fill(table, profile.concats.iter().cloned(), rows, TOP_ROWS)
}

pub fn rope_depths(profile: &Profile, rows: Rows) -> Table {
    let columns = ["left depth", "right depth", "count", "share", MARGIN, ""];
    let table = Table::new(
        "rope-depths",
        "Concatenations that made a rope, by the depths of their operands",
        &columns,
    );
    Histogram::<DepthRow> {
        count: |row| row.count,
        error: &|row| profile.count_error(row.count, 0),
        key: |row| vec![Lengths(row.left), Lengths(row.right)],
        figures: |_| Vec::new(),
    }
    .fill(table, profile.rope_depths.iter().cloned(), rows, TOP_MINOR_ROWS)
}

pub fn flattens(profile: &Profile, rows: Rows) -> Table {
    let columns = ["length", "depth", "deeper side", "flattens", "share", MARGIN, "units", ""];
    Histogram::<FlattenRow> {
        count: |row| row.count,
        error: &|row| profile.count_error(row.count, row.length[0]),
        key: |row| {
            let side = match row.lean {
                Lean::Even => "",
                Lean::Left => "left",
                Lean::Right => "right",
            };
            vec![Lengths(row.length), Lengths(row.depth), side.into()]
        },
        figures: |row| vec![Count(row.units)],
    }
    .fill(
        Table::new("flattens", "Flattened ropes", &columns),
        profile.flattens.iter().cloned(),
        rows,
        TOP_MINOR_ROWS,
    )
}

pub fn slices(profile: &Profile, rows: Rows) -> Table {
    let columns = ["length", "parent", "slices", "share", MARGIN, "units", ""];
    Histogram::<SliceRow> {
        count: |row| row.count,
        error: &|row| profile.count_error(row.count, 0),
        key: |row| vec![Lengths(row.length), Lengths(row.parent)],
        figures: |row| vec![Count(row.units)],
    }
    .fill(
        Table::new("slices", "Slices", &columns),
        profile.slices.iter().filter(|row| row.count > 0).cloned(),
        rows,
        TOP_MINOR_ROWS,
    )
}
