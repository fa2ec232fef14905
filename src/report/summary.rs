//! The report as text. It leads with the answer: the findings and the top lines fit one screen.

use super::{Cell, Rows, Table, counted, escape, paragraph, tables};
use crate::profile::{Finding, Profile, Site, sum};
use std::path::Path;
use textwrap::core::display_width;

const SCREEN_LINES: usize = 40;
const TOP_FINDINGS: usize = 5;
/// How much of a long line of code is shown before the caret, and in all.
const WINDOW: [usize; 2] = [36, 84];

/// What only a reader of the scripts' files can add to a report.
#[derive(Clone, Copy)]
pub struct Sources<'a> {
    /// What kept a file from being used.
    pub notes: &'a [String],
    /// A site's line of code, and its column in that.
    pub line: &'a dyn Fn(&Site) -> Option<(String, u32)>,
}

/// What was profiled, in one line.
pub fn headline(profile: &Profile) -> String {
    let meta = &profile.meta;
    let engine = if meta.engine.is_empty() { "unnamed engine" } else { &meta.engine };
    let options = (!meta.engine_options.is_empty()).then(|| format!(" ({})", meta.engine_options));
    let runs = (meta.runs > 1).then(|| counted(meta.runs, "run") + ", ");
    let [options, runs] = [options, runs].map(Option::unwrap_or_default);
    match profile.live.as_ref().filter(|_| meta.is_snapshot()) {
        Some(live) => format!(
            "{} of {engine}: {} of strings in a heap of {}",
            counted(meta.snapshots, "snapshot"),
            Cell::Bytes(live.peak_bytes),
            Cell::Bytes(live.heap_bytes)
        ),
        None => format!("{engine}{options}, {runs}{}", Cell::Micros(meta.duration_us)),
    }
}

/// What a reader must know before trusting the figures.
pub fn warnings(profile: &Profile) -> Vec<String> {
    let (meta, live) = (&profile.meta, profile.live.as_ref());
    let run = if meta.runs > 1 { "A run" } else { "The run" };
    let mut warnings = Vec::new();
    let mut warn = |applies: bool, warning: String| warnings.extend(applies.then_some(warning));
    warn(
        !meta.complete,
        format!("{run} was cut short, or is still going: this is its last checkpoint."),
    );
    warn(
        !meta.interrupted_by.is_empty(),
        format!("{run} was stopped early by {}.", meta.interrupted_by),
    );
    warn(!meta.failure.is_empty(), format!("{run} failed: {}.", meta.failure));
    warn(
        meta.sampled,
        format!(
            "Only samples were recorded, so all figures are estimates. 19 times in 20, the strings are off by \
             less than {}, and their bytes by less than {}.",
            Cell::margin(profile.strings_error(), profile.totals.strings),
            Cell::margin(profile.bytes_error(profile.totals.bytes), profile.totals.bytes),
        ),
    );
    warn(
        meta.folded,
        "A table reached its memory limit, so some detail is folded into ranges and \"(other)\" \
         rows. The totals lose nothing by that."
            .into(),
    );
    let tracked = [
        ("Live bytes", live.map(|live| live.runs)),
        ("Duplicates", profile.duplicates.as_ref().map(|duplicates| duplicates.runs)),
    ];
    for (what, runs) in tracked.into_iter().filter_map(|(what, runs)| Some((what, runs?))) {
        warn(
            runs < meta.runs,
            format!("{what} were tracked in only {runs} of the {} runs.", meta.runs),
        );
    }
    let which = match meta.sized_runs {
        0 => String::new(),
        sized => format!(" in {} of the {} runs", meta.runs.saturating_sub(sized), meta.runs),
    };
    warn(
        !meta.has_real_sizes()
            && (live.is_some_and(|live| !live.unreported) || profile.duplicates.is_some()),
        format!(
            "Live bytes and duplicates are characters only{which}, not the memory that they took."
        ),
    );
    warn(
        live.is_some_and(|live| live.unreported) && profile.totals.strings > 0,
        "Live bytes were asked for, but the engine does not report its strings' ids and frees."
            .into(),
    );
    warn(
        live.is_some_and(|live| live.pins_unknown) && may_have_pins(profile),
        "Long strings stay alive. Try --live, which tells what holds them, and whether \
         only short slices do."
            .into(),
    );
    let untracked = live.map_or(0, |live| live.untracked_bytes);
    warn(
        untracked > 0,
        format!(
            "There was no room to follow every block, so live bytes may be low by up to {}.",
            Cell::Bytes(untracked)
        ),
    );
    warnings
}

fn may_have_pins(profile: &Profile) -> bool {
    const LONG: u64 = 1024;
    const MUCH: u64 = 4_000_000;
    let rows =
        profile.live.iter().flat_map(|live| &live.lengths).filter(|row| row.length[0] > LONG);
    sum(rows.map(|row| row.peak_bytes.max(row.end_bytes))) >= MUCH
}

/// The [`headline`] and the [`warnings`], as text.
pub fn heading(profile: &Profile) -> String {
    let lines = [format!("strprof: {}", headline(profile))].into_iter().chain(warnings(profile));
    lines.map(|line| paragraph(&line, "")).collect()
}

/// The whole report, at most 100 columns wide.
pub fn text(profile: &Profile, rows: Rows) -> String {
    text_with(profile, rows, Sources { notes: &[], line: &|_| None })
}

/// The same, with the code of each finding.
pub fn text_with(profile: &Profile, rows: Rows, sources: Sources<'_>) -> String {
    let mut out = heading(profile);
    out.extend(sources.notes.iter().map(|note| escape(note) + "\n"));
    let mut tables = tables(profile, rows);
    let first = if profile.meta.is_snapshot() { "live-lines" } else { "lines" };
    let lines = tables.iter().position(|table| table.id == first).map(|at| tables.remove(at));
    let lines = lines.map(|table| format!("\n{table}")).unwrap_or_default();

    let findings = profile.findings();
    let (shown, left_out) = findings.split_at(rows.limit(TOP_FINDINGS).min(findings.len()));
    let whole = Vec::from_iter(shown.iter().map(|finding| describe(finding, profile, sources)));
    let brief = |finding: &Finding| {
        let words = finding.explain(profile);
        paragraph(
            format!("{}: {}. {}", words.title, Cell::Bytes(finding.bytes), words.time).trim_end(),
            "  ",
        )
    };
    let lead = |in_full: usize| {
        let mut lead = format!("\nFindings\n{}", whole[..in_full].concat());
        lead.extend(shown[in_full..].iter().map(brief));
        if !left_out.is_empty() {
            lead += &format!("  And {} more, which --all shows.\n", left_out.len());
        }
        lead
    };
    let fits = |&count: &usize| {
        rows != Rows::Top
            || [&out, &lead(count), &lines].iter().map(|part| part.lines().count()).sum::<usize>()
                <= SCREEN_LINES
    };
    let in_full = (1..=shown.len()).rfind(fits).unwrap_or(shown.len().min(1));
    if in_full > 0 {
        out += &lead(in_full);
    }
    out += &lines;
    if in_full < shown.len() {
        out += &format!("\nThe other findings in full\n{}", whole[in_full..].concat());
    }
    tables.iter().fold(out, |out, table: &Table| out + "\n" + &table.to_string())
}

fn describe(finding: &Finding, profile: &Profile, sources: Sources<'_>) -> String {
    let words = finding.explain(profile);
    let code = (sources.line)(&finding.site).map(|(line, column)| {
        let (code, caret) = excerpt(&line, column);
        let caret = caret.map(|offset| format!("    | {:offset$}^\n", ""));
        format!("    | {code}\n{}", caret.unwrap_or_default())
    });
    let paragraphs = [words.callers, format!("{} {}", words.evidence, words.time), words.cure];
    let paragraphs = paragraphs.iter().filter(|text| !text.is_empty());
    let rest: String = paragraphs.map(|text| paragraph(text.trim_end(), "    ")).collect();
    paragraph(&format!("{} [{}]", words.title, finding.id), "  ")
        + &code.unwrap_or_default()
        + &rest
}

/// A line of code, escaped and cut to a window around a column of UTF-16 units, and how far into
/// that the column is.
pub fn excerpt(line: &str, column: u32) -> (String, Option<usize>) {
    let mut units = 1;
    let passes_column = |&(_, c): &(usize, char)| {
        units += c.len_utf16();
        units > column as usize
    };
    let (before, after) =
        line.split_at(line.char_indices().find(passes_column).map_or(line.len(), |at| at.0));
    let fitting = |chars: &mut dyn Iterator<Item = char>, mut width: usize| {
        let shown = chars.take(4 * WINDOW[1]).map(|c| escape(&c.to_string()).replace("\\t", " "));
        Vec::from_iter(
            shown.take_while(|c| {
                width.checked_sub(display_width(c)).map(|left| width = left).is_some()
            }),
        )
    };
    let (before, after) = (before.trim_start(), after.trim_end());
    let after = if before.is_empty() { after.trim_start() } else { after };
    let is_short = before.len() + after.len() <= WINDOW[1];
    let dots = |shown: &[String], all: &str| {
        if all.chars().nth(shown.len()).is_some() { "..." } else { "" }
    };
    let mut left = fitting(&mut before.chars().rev(), WINDOW[usize::from(is_short)]);
    left.push(dots(&left, before).into());
    let left: String = left.into_iter().rev().collect();
    let right = fitting(&mut after.chars(), (WINDOW[1] + 3).saturating_sub(display_width(&left)));
    let caret = (column > 0).then(|| display_width(&left));
    (left + &right.concat() + dots(&right, after), caret)
}

/// The end of a report: where the profile is, and what to type next.
#[doc(hidden)]
pub fn saved_to(path: &Path, profile: &Profile) -> String {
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
