//! What the cure for repeated copying would save.
//!
//! That is not the time of the line. A line may scan the text that it flattens, and a cure for the copying
//! leaves the scan. But a builtin that makes the text again does nothing that the cure would leave.

use super::{Evidence, Finding};
use crate::profile::{Cause, Profile, Site, Weight, sum};

/// A wider range would not tell whether the cure is worth it.
const WIDEST: f64 = 0.25;
const STEPS: f64 = 20.0;
/// No engine copies more slowly, nor more quickly, in bytes a microsecond.
const COPY_RATES: [f64; 2] = [1e3, 1e5];
/// What a cure does in the place of one copy takes about this many microseconds, and so does our own
/// work around a copy. In a loop that does little else, that leaves the saving unknown.
const STEP_US: f64 = 0.25;
/// The engines on which cures save no more than is estimated. On Duktape and Boa they often save far
/// more, so on any other the estimate is only a floor.
const CHECKED_ENGINES: [&str; 2] = ["quickjs", "node"];

/// The share of the time that would go, and a range around it if that is narrow enough.
pub fn estimate(finding: &Finding, profile: &Profile) -> Option<(f64, Option<[f64; 2]>)> {
    let (Evidence::QuadraticCopy(copies) | Evidence::RepeatedCopy(copies)) = &finding.evidence
    else {
        return None;
    };
    let (sites, all) = (&profile.sites, profile.sites.total());
    all.time_share(&all)?;
    let start = profile.copying.partition_point(|row| row.site < finding.site);
    let rows = profile.copying[start..].iter().take_while(|row| row.site == finding.site);
    let makers = rows.filter(|row| {
        !matches!(row.cause, Cause::Flatten | Cause::Conversion) && !row.builtin.is_empty()
    });
    let makers = Vec::from_iter(makers.map(|row| row.builtin.as_str()));
    // A builtin that converts a text goes on to use it, and the two are not told apart.
    (copies.cause != Cause::Conversion || !makers.is_empty()).then_some(())?;

    let (mut line, mut cured_us, mut collector_us) = (Weight::default(), 0, 0);
    let mut row_us = 0;
    for sample in &sites.samples {
        let (stack, builtin) = sites.line_of(sample.stack);
        let (site, weight) = (&sites.frames[sites.frame_of(stack)], sample.weight);
        if (&site.file, site.line) == (&finding.site.file, finding.site.line) {
            row_us = sum([row_us, weight.time_us]);
        }
        if *site == finding.site {
            let is_maker = builtin
                .is_some_and(|frame| makers.contains(&sites.frames[frame].function.as_str()));
            cured_us = sum([cured_us, if is_maker { weight.time_us } else { weight.copy_us }]);
            line += weight;
        } else if site.function == Site::COLLECTOR {
            collector_us = sum([collector_us, weight.time_us]);
        }
    }
    // Freeing each old copy costs up to half as much again, somewhere in the same line of source.
    let cured_us = row_us.min(cured_us.saturating_add(cured_us / 2));
    // A collector's work goes by the bytes that are allocated.
    let of_all_bytes = (line.bytes as f64 / profile.totals.allocated_bytes.max(1) as f64).min(1.0);
    let share = |microseconds: f64| (microseconds / all.time_us as f64).min(1.0);
    // A cure leaves what else the line makes. Up to half of the copies may have been too short to compare.
    let of_line = (2.0 * finding.bytes as f64 / line.bytes.max(1) as f64).min(1.0);
    let best = share((cured_us as f64 + collector_us as f64 * of_all_bytes) * of_line);

    // Where a text is cut into pieces, one step makes many copies.
    let steps =
        (copies.copies).min((finding.bytes / copies.longest_bytes.max(1)).saturating_mul(2));
    let margin = line.time_margin(&all, best).hypot(share(steps as f64 * STEP_US));
    let [most, least] = COPY_RATES.map(|rate| share(finding.bytes as f64 / rate));
    // An engine that never polls after a copy gives it no time, and then only its bytes set a bound.
    let high = if all.copy_us == 0 && makers.is_empty() { most.max(margin) } else { best + margin };
    let is_checked = |engine: &str| CHECKED_ENGINES.iter().any(|name| engine.starts_with(name));
    let high = if profile.meta.engine.split(" + ").all(is_checked) { high } else { 1.0 };
    let [low, high] =
        [best - margin, high].map(|end| (end.clamp(0.0, 1.0) * STEPS).round() / STEPS);
    let [low, high] = [low.min(1.0 - 1.0 / STEPS), high.max(1.0 / STEPS)];
    Some((best, (high - low <= WIDEST + f64::EPSILON && high >= least).then_some([low, high])))
}
