//! Tables made from a [`Profile`]. Each figure is worked out once, as a [`Table`] that any format
//! can show; this module itself shows them as text.

mod advice;
mod findings;
mod histograms;
mod memory;
mod sites;
mod table;
mod text;

pub use advice::{ADVICE_IDS, Layout, advice};
pub use findings::Explanation;
pub use table::{Cell, Rows, Table};
pub use text::{escape, paragraph};

use crate::Profile;
use std::path::Path;

/// The [`Table::id`] of each table of the report, in its order.
pub const TABLE_IDS: [&str; 13] = [
    "totals",
    "lengths",
    "concats",
    "lines",
    "functions",
    "phases",
    "flattens",
    "slices",
    "live-lengths",
    "live-lines",
    "pinned",
    "duplicates",
    "duplicate-values",
];

/// The table with one of [`TABLE_IDS`].
pub fn table(profile: &Profile, id: &str, rows: Rows) -> Option<Table> {
    Some(match id {
        "totals" => histograms::totals(profile),
        "lengths" => histograms::lengths(profile, rows),
        "concats" => histograms::concats(profile, rows),
        "lines" => sites::lines(profile, rows),
        "functions" => sites::functions(profile, rows),
        "phases" => sites::phases(profile, rows),
        "flattens" => histograms::flattens(profile, rows),
        "slices" => histograms::slices(profile, rows),
        "live-lengths" => memory::live_lengths(profile, rows),
        "live-lines" => memory::live_lines(profile, rows),
        "pinned" => memory::pinned(profile, rows),
        "duplicates" => memory::duplicates(profile, rows),
        "duplicate-values" => memory::duplicate_values(profile, rows),
        _ => return None,
    })
}

/// The tables of the report. Totals, lengths and concatenations are always there; the others only
/// if they have something to show.
pub fn tables(profile: &Profile, rows: Rows) -> Vec<Table> {
    let is_shown = |table: &Table| !table.rows.is_empty() || TABLE_IDS[..3].contains(&table.id);
    TABLE_IDS.iter().filter_map(|id| table(profile, id, rows)).filter(is_shown).collect()
}

/// What was profiled, in one line.
pub fn headline(profile: &Profile) -> String {
    let meta = &profile.meta;
    let engine = if meta.engine.is_empty() { "unnamed engine" } else { &meta.engine };
    let runs =
        if meta.runs > 1 { format!("{} runs, ", Cell::Count(meta.runs)) } else { String::new() };
    format!("{engine}, {runs}{}", Cell::Micros(meta.duration_us))
}

/// What a reader must know before trusting the figures.
pub fn warnings(profile: &Profile) -> Vec<String> {
    let meta = &profile.meta;
    let run = if meta.runs > 1 { "A run" } else { "The run" };
    let mut warnings = Vec::new();
    if !meta.complete {
        warnings
            .push(format!("{run} was cut short, or is still going: this is its last checkpoint."));
    }
    if !meta.interrupted_by.is_empty() {
        warnings.push(format!("{run} was stopped early by {}.", meta.interrupted_by));
    }
    if meta.folded {
        warnings.push(
            "A table reached its memory limit, so some detail is folded into ranges and \
             \"(other)\" rows. The totals are exact."
                .into(),
        );
    }
    let tracked = [
        ("Live bytes", profile.live.as_ref().map(|live| live.runs)),
        ("Duplicates", profile.duplicates.as_ref().map(|duplicates| duplicates.runs)),
    ];
    for (what, runs) in tracked {
        if let Some(runs) = runs.filter(|&runs| runs < meta.runs) {
            warnings.push(format!("{what} were tracked in only {runs} of the {} runs.", meta.runs));
        }
    }
    if profile.live.as_ref().is_some_and(|live| live.unreported) && profile.totals.strings > 0 {
        warnings.push(
            "Live bytes were asked for, but the engine does not report its strings' ids and frees."
                .into(),
        );
    }
    warnings
}

/// The [`headline`] and the [`warnings`], as text.
pub fn heading(profile: &Profile) -> String {
    [format!("strprof: {}", headline(profile))]
        .iter()
        .chain(&warnings(profile))
        .map(|line| paragraph(line, ""))
        .collect()
}

/// The whole report, at most 100 columns wide.
pub fn text(profile: &Profile, rows: Rows) -> String {
    let mut out = heading(profile);
    let findings = profile.findings();
    let shown = rows.limit(5).min(findings.len());
    if !findings.is_empty() {
        out += "\nFindings\n";
    }
    for finding in &findings[..shown] {
        let Explanation { title, evidence, cure } = finding.explain();
        out +=
            &(paragraph(&title, "  ") + &paragraph(&evidence, "    ") + &paragraph(&cure, "    "));
    }
    if shown < findings.len() {
        out += &paragraph(
            &format!("{} smaller findings are left out; --all shows them.", findings.len() - shown),
            "  ",
        );
    }
    tables(profile, rows).iter().fold(out, |out, table| out + "\n" + &table.to_string())
}

/// The end of a report: where the profile is, and what to type next.
pub(crate) fn saved_to(path: &Path, profile: &Profile) -> String {
    let path = escape(&path.to_string_lossy());
    let is_plain = path.chars().all(|c| c.is_alphanumeric() || "/._-+=:,@%".contains(c));
    let argument =
        if is_plain { path.clone() } else { format!("'{}'", path.replace('\'', r"'\''")) };
    let argument = if argument.trim_start_matches('\'').starts_with('-') {
        format!("./{argument}")
    } else {
        argument
    };
    let option =
        if profile.findings().is_empty() { "--advice" } else { "--format html -o report.html" };
    format!("\nSaved {path}\nNext: strprof report {option} {argument}\n")
}
