//! The report as text. It ends with the findings, because the end is what stays on a terminal's screen.

use super::{Cell, Rows, counted, escape, paragraph, screen, tables};
use crate::profile::{Finding, Profile, Site, SiteTotals, sum};
use std::path::Path;
use textwrap::core::display_width;

/// With the three that say where the profile was saved, that is 60.
const SCREEN_LINES: usize = 57;
const TOP_FINDINGS: usize = 5;
/// The lines by each measure, the exact rows of each histogram, and the findings in full. The first of
/// these that fits is used.
const DETAIL: [[usize; 3]; 7] =
    [[3, 6, 5], [3, 4, 3], [3, 3, 2], [2, 2, 2], [2, 2, 1], [1, 1, 1], [1, 0, 1]];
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
    let rough = |error: f64, whole: u64| Cell::RoughShare(2.0 * error / whole.max(1) as f64);
    let mut warnings = Vec::new();
    let mut warn = |applies: bool, warning: String| warnings.extend(applies.then_some(warning));
    let is_blank = !meta.complete && profile.totals.strings == 0;
    let saved = if is_blank { "nothing had been saved yet" } else { "this is its last checkpoint" };
    warn(!meta.complete, format!("{run} was cut short, or is still going: {saved}."));
    warn(
        !meta.interrupted_by.is_empty(),
        format!("{run} was stopped early by {}.", meta.interrupted_by),
    );
    warn(!meta.failure.is_empty(), format!("{run} failed: {}.", meta.failure));
    warn(
        meta.sampled && !is_blank,
        format!(
            "Only samples were recorded. 19 times in 20, the count of strings is within {}, and their bytes {}.",
            rough(profile.strings_error(), profile.totals.strings),
            rough(profile.bytes_error(profile.totals.bytes), profile.totals.bytes),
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
        may_have_pins(profile),
        "Long strings hold megabytes. Try --live, which tells what holds them, and whether only short \
         slices do."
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

/// Whether much is held in long strings, by an engine that cannot say if only slices hold them.
pub(super) fn may_have_pins(profile: &Profile) -> bool {
    const LONG: u64 = 1024;
    const MUCH: u64 = 4_000_000;
    let live = profile.live.iter().filter(|live| live.pins_unknown);
    let rows = live.flat_map(|live| &live.lengths).filter(|row| row.length[0] > LONG);
    sum(rows.map(|row| row.peak_bytes.max(row.end_bytes))) >= MUCH
}

/// The [`headline`] and the [`warnings`], as text.
pub fn heading(profile: &Profile) -> String {
    let lines = [format!("strprof: {}", headline(profile))].into_iter().chain(warnings(profile));
    lines.map(|line| paragraph(&line, "")).collect()
}

/// The report, at most 100 columns wide. With [`Rows::Top`] it fits one screen, and otherwise it has
/// every table.
pub fn text(profile: &Profile, rows: Rows) -> String {
    text_with(profile, rows, Sources { notes: &[], line: &|_| None })
}

/// The sites whose code the report may show.
pub fn shown_sites(profile: &Profile) -> Vec<Site> {
    let lines = screen::top_lines(profile, DETAIL[0][0]).into_iter().map(|line| line.site);
    lines.chain(profile.findings().into_iter().map(|finding| finding.site)).collect()
}

/// The same as [`text`], with the code of each finding and each top line.
pub fn text_with(profile: &Profile, rows: Rows, sources: Sources<'_>) -> String {
    let findings = profile.findings();
    let start = |notes: usize| {
        let more = sources.notes.len().saturating_sub(notes);
        let more = (more > 0)
            .then(|| format!("And {}, which --all shows.\n", counted(more as u64, "more note")));
        let notes = sources.notes.iter().take(notes).map(|note| paragraph(note, ""));
        heading(profile) + &String::from_iter(notes.chain(more))
    };
    let verdict =
        |in_full: usize, shown: usize| verdict(&findings, [in_full, shown], profile, sources);
    if rows != Rows::Top {
        let tables = tables(profile, rows).into_iter().map(|table| format!("\n{table}"));
        return start(usize::MAX)
            + &String::from_iter(tables)
            + "\n"
            + &verdict(usize::MAX, usize::MAX);
    }

    let code = |line: &SiteTotals| {
        (sources.line)(&line.site).map(|(code, column)| excerpt(&code, column).0)
    };
    let screen = |[lines, top, in_full]: [usize; 3], extras: usize| {
        let mut parts = vec![start(lines)];
        if profile.meta.is_snapshot() {
            parts.extend(
                super::table(profile, "live-lines", Rows::AtMost(3 * lines))
                    .map(|table| table.to_string()),
            );
        } else if !profile.sites.samples.is_empty() {
            parts.push(screen::lines(profile, &screen::top_lines(profile, lines), code));
        }
        parts.push(screen::totals(profile));
        let histograms = [screen::lengths(profile, top), screen::concats(profile, top)];
        let histograms = histograms.into_iter().filter(|table| !table.rows.is_empty());
        let tables =
            histograms.chain(screen::asked_for(profile, lines + 1).into_iter().take(extras));
        parts.extend(tables.map(|table| table.to_string()));
        parts.push(verdict(in_full, TOP_FINDINGS.min(in_full + top)));
        parts.join("\n")
    };
    // What was asked for goes only once the rest is as short as it can be read.
    let with_extras = (1..=screen::asked_for(profile, 1).len())
        .rev()
        .flat_map(|extras| DETAIL[..5].iter().map(move |&detail| (detail, extras)));
    let mut screens = with_extras
        .chain(DETAIL.map(|detail| (detail, 0)))
        .map(|(detail, extras)| screen(detail, extras));
    screens
        .find(|text| text.lines().count() <= SCREEN_LINES)
        .unwrap_or_else(|| screen([1, 0, 1], 0))
}

/// The first `shown` findings, of which the first `in_full` are explained.
fn verdict(
    findings: &[Finding],
    [in_full, shown]: [usize; 2],
    profile: &Profile,
    sources: Sources<'_>,
) -> String {
    if findings.is_empty() {
        return "No findings.\n".into();
    }
    let brief = |finding: &Finding| {
        let words = finding.explain(profile);
        let line = format!("{}: {}. {}", words.title, Cell::Bytes(finding.bytes), words.time);
        paragraph(line.trim_end(), "  ")
    };
    let mut text = "Findings\n".to_owned();
    for (index, finding) in findings.iter().take(shown).enumerate() {
        text += &if index < in_full { describe(finding, profile, sources) } else { brief(finding) };
    }
    match findings.len().saturating_sub(shown) {
        0 if in_full >= findings.len() => text,
        0 => text + "  `strprof report --all` explains each.\n",
        more => text + &format!("  And {more} more. `strprof report --all` explains each.\n"),
    }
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
        if profile.findings().is_empty() { "--all" } else { "--format html -o report.html" };
    format!("\nSaved {path}\nNext: strprof report {option} {argument}\n")
}
