//! Tables made from a [`Profile`]. Each figure is worked out once, as a [`Table`] that any format
//! can show; this module itself shows them as text.

mod advice;
mod causes;
mod findings;
mod histograms;
mod memory;
mod ropes;
mod screen;
mod sites;
mod snapshot;
mod summary;
mod table;
mod text;

pub use advice::{ADVICE_IDS, Layout, advice};
pub use findings::Explanation;
pub use summary::saved_to;
pub use summary::{text, warnings};
pub use table::{Cell, Rows, Table};
// For the `strprof` command's own formats.
#[doc(hidden)]
pub use {
    summary::{Sources, excerpt, heading, headline, shown_sites, text_with},
    table::counted,
    text::{escape, paragraph},
};

use crate::Profile;

/// Names the tables of each section. One that is left out does not compile.
macro_rules! tables {
    ($($section:ident: $($id:literal $make:path),*;)*) => {
        const _: fn(Profile) = |Profile { format: _, version: _, $($section: _),* }| {};

        const TABLES: &[(&str, fn(&Profile, Rows) -> Table)] = &[$($(($id, $make),)*)*];

        /// The [`Table::id`] of each table of the report, in its order.
        pub const TABLE_IDS: [&str; TABLES.len()] = [$($($id,)*)*];
    };
}

tables! {
    totals: "totals" histograms::totals;
    lengths: "lengths" histograms::lengths;
    concats: "concats" histograms::concats;
    sites: "lines" sites::lines, "functions" sites::functions, "concat-lines" sites::concats,
        "causes" causes::causes, "made-again" causes::made_again;
    phases: "phases" sites::phases;
    ropes: "ropes" ropes::balance, "rope-fates" ropes::fates;
    rope_depths: "rope-depths" histograms::rope_depths;
    flattens: "flattens" histograms::flattens;
    slices: "slices" histograms::slices;
    live:
        "live-parts" memory::live_parts, "live-lines" memory::live_lines,
        "live-lengths" memory::live_lengths, "live-widths" memory::live_widths,
        "live-needs" memory::live_needs,
        "widened-lines" memory::widened_lines, "pinned" memory::pinned,
        "held-ropes" memory::held_ropes, "holders" memory::holders;
    lifetimes: "lifetimes" memory::lifetimes;
    duplicates: "duplicates" memory::duplicates, "duplicate-values" memory::duplicate_values;
    // These are in the heading, the findings, the totals, the lengths, or a chart.
    meta:; scripts:; copying:; discarded:; interning:; length_ranges:; timeline:;
}

/// The table with one of [`TABLE_IDS`].
pub fn table(profile: &Profile, id: &str, rows: Rows) -> Option<Table> {
    TABLES
        .iter()
        .find(|table| table.0 == id)
        .map(|(_, make)| snapshot::reworded(make(profile, rows), profile))
}

/// The tables of the report. Totals, lengths and concatenations are always there; the others only
/// if they have something to show.
pub fn tables(profile: &Profile, rows: Rows) -> Vec<Table> {
    let is_shown = |table: &Table| !table.rows.is_empty() || TABLE_IDS[..3].contains(&table.id);
    let wanted = TABLES.iter().filter(|(id, _)| snapshot::can_tell(id, profile));
    wanted.filter_map(|(id, _)| table(profile, id, rows)).filter(is_shown).collect()
}
