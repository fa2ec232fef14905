//! What the cure for repeated copying would save.
//!
//! That is not the time of the line. A line may scan the text that it flattens, and a cure for the copying
//! leaves the scan. But a builtin that makes the text again does nothing that the cure would leave.

use super::{Copies, Evidence, Finding};
use crate::profile::{Cause, Profile, Shape, Site, Sites, Weight};

/// Ranges are in twentieths. A wider one than five would not tell whether the cure is worth it.
const STEPS: f64 = 20.0;
const WIDEST: f64 = 5.0;
/// No engine copies more slowly, nor more quickly, in bytes a microsecond.
const COPY_RATES: [f64; 2] = [1e3, 1e5];
/// A cure that makes each edit by slicing takes this many times as long.
const SLICED_EDIT: f64 = 2.5;
/// The part by which the cost of a cure may be off.
const COST_ERROR: f64 = 0.7;
/// Besides its long results, a builtin may make several times as many bytes of short pieces.
const BYTES_PER_COMPARED: f64 = 6.0;
/// While a text grows to such a size, glibc may give memory back to the system at each step. That makes
/// copies up to so many times as slow, and our own blocks on the heap may have prevented it.
const TRIMMED_BYTES: std::ops::Range<u64> = 32_000..160_000;
const TRIMMED_COST: f64 = 4.0;

/// Builtins that take as long on a long text as on a short one, once it is flat.
const QUICK: &str = "at charAt charCodeAt codePointAt endsWith slice startsWith substr substring";
/// A loop of edits searches from the start each time with these, and one pass would do so once.
const SEARCHES: &str = "includes indexOf replace";
/// These may do so, or go on from the last match.
const MATCHERS: &str = "exec match search test";

/// What the estimate has to know of an engine.
struct Engine {
    /// About how many microseconds a cure takes in the place of one copy.
    step_us: f64,
    /// It counts a new string's characters when that is first read.
    is_lazy: bool,
    /// Its strings are on the heap of the C library.
    uses_malloc: bool,
}

impl Engine {
    fn of(profile: &Profile) -> Self {
        let (step_us, is_lazy, uses_malloc) = match &profile.meta.engine {
            name if name.starts_with("node") => (0.05, false, false),
            name if name.starts_with("quickjs") => (0.45, false, true),
            name if name.starts_with("duktape") => (2.0, true, true),
            _ => (4.0, false, true),
        };
        Self { step_us, is_lazy, uses_malloc }
    }
}

fn is_in(list: &str, builtin: &str) -> bool {
    list.split(' ').any(|name| name == builtin)
}

/// The microseconds around a finding, by what its cure would do to them.
#[derive(Default)]
struct Times {
    /// All that was sampled at the finding's own place.
    own: Weight,
    cured: f64,
    /// The rest of the step. It has the freeing of the old copy, which would go too.
    rest: f64,
    /// It may all go, or none of it.
    doubtful: f64,
    collector: f64,
}

impl Times {
    /// The `makers` are the builtins that make the text again.
    fn around(
        place: &Site,
        copies: &Copies,
        makers: &[&str],
        sites: &Sites,
        engine: &Engine,
    ) -> Self {
        let mut times = Self::default();
        for sample in &sites.samples {
            let (stack, builtin) = sites.line_of(sample.stack);
            let (site, weight) = (&sites.frames[sites.frame_of(stack)], sample.weight);
            let builtin = builtin.map_or("", |frame| &sites.frames[frame].function);
            let (time, below) =
                (weight.time_us as f64, i64::from(site.line) - i64::from(place.line));
            if site == place {
                times.own += weight;
            } else if site.function == Site::COLLECTOR {
                times.collector += time;
            }
            if (&site.file, &site.function) != (&place.file, &place.function) {
                continue;
            }
            let is_of_edit = copies.shape == Shape::Edit && below.abs() <= 1;
            // The next concatenation frees what was flattened last.
            let builds = copies
                .built_at
                .as_ref()
                .is_some_and(|at| (&at.file, at.line) == (&site.file, site.line));
            let is_of_step = below == 0 || is_of_edit || builds;
            let is_cured = (site == place && makers.contains(&builtin))
                || (below == 0 && builtin == "split")
                || (is_of_edit && is_in(SEARCHES, builtin));
            let cured = match below {
                _ if is_cured => time,
                0 => time.min(weight.copy_us as f64),
                _ => 0.0,
            };
            times.cured += cured;
            if (engine.is_lazy && (0..=1).contains(&below))
                || (is_of_edit && is_in(MATCHERS, builtin))
            {
                times.doubtful += time - cured;
            } else if is_of_step && (builtin.is_empty() || is_in(QUICK, builtin)) {
                times.rest += time - cured;
            }
        }
        times
    }
}

/// The microseconds that the cure would take for the steps of the loop.
fn cost_of_cure(copies: &Copies, bytes: u64, engine: &Engine) -> f64 {
    // Where a text is cut into pieces, one step makes many copies.
    let steps = copies.copies.min((bytes / copies.longest_bytes.max(1)).saturating_mul(2));
    let is_sliced = copies.shape == Shape::Edit && !is_in(SEARCHES, &copies.builtin);
    steps as f64 * engine.step_us * if is_sliced { SLICED_EDIT } else { 1.0 }
}

/// The share of the time that would go, and a range around it if that is narrow enough.
pub fn estimate(finding: &Finding, profile: &Profile) -> Option<(f64, Option<[f64; 2]>)> {
    let (Evidence::QuadraticCopy(copies) | Evidence::RepeatedCopy(copies)) = &finding.evidence
    else {
        return None;
    };
    let all = profile.sites.total();
    all.time_share(&all)?;
    let start = profile.copying.partition_point(|row| row.site < finding.site);
    let rows = profile.copying[start..].iter().take_while(|row| row.site == finding.site);
    let makers = rows.filter(|row| {
        !matches!(row.cause, Cause::Flatten | Cause::Conversion) && !row.builtin.is_empty()
    });
    let makers = Vec::from_iter(makers.map(|row| row.builtin.as_str()));
    // A builtin that converts a text goes on to use it, and the two are not told apart.
    (copies.cause != Cause::Conversion || !makers.is_empty()).then_some(())?;

    let engine = Engine::of(profile);
    let Times { own, cured, rest, doubtful, collector } =
        Times::around(&finding.site, copies, &makers, &profile.sites, &engine);
    let cost = cost_of_cure(copies, finding.bytes, &engine);
    let part = |of: f64, whole: u64| (of / whole.max(1) as f64).clamp(0.0, 1.0);
    let share = |microseconds: f64| part(microseconds, all.time_us);
    // Freeing takes up to half as long as copying. A collector's work goes by the bytes that are allocated.
    let saved = (cured + rest - cost).clamp(0.0, 1.5 * cured)
        + collector * part(own.bytes as f64, profile.totals.allocated_bytes);
    // The line's other strings may be more of the same, or may be needed.
    let unseen = saved * (1.0 - part(BYTES_PER_COMPARED * finding.bytes as f64, own.bytes));
    let best = share(saved + (doubtful - unseen) / 2.0);
    let chance = own.time_margin(&all, best).hypot(share(cost * COST_ERROR));
    let margin = chance + share(doubtful + unseen) / 2.0;

    let [most, least] = COPY_RATES.map(|rate| share(finding.bytes as f64 / rate));
    // An engine that never polls after a copy gives it no time, and then only its bytes set a bound.
    let high = if all.copy_us == 0 && makers.is_empty() { most.max(margin) } else { best + margin };
    let may_be_trimmed = copies.shape == Shape::Growth
        && TRIMMED_BYTES.contains(&copies.longest_bytes)
        && engine.uses_malloc;
    let slower = if may_be_trimmed { TRIMMED_COST } else { 1.0 };
    let high = high.max(slower * best / (slower * best + 1.0 - best));
    // Near either end, a range would be cut short however little is known.
    let is_known = 2.0 * margin * STEPS <= WIDEST + 1.0;
    Some((best, rounded(best - margin, high).filter(|range| is_known && range[1] >= least)))
}

/// Outwards if that is narrow enough, and otherwise to the nearest.
fn rounded(low: f64, high: f64) -> Option<[f64; 2]> {
    let [low, high] = [low, high].map(|end| end.clamp(0.0, 1.0) * STEPS);
    let ways = [[low.floor(), high.ceil()], [low.round(), high.round()]];
    let [low, high] = ways.into_iter().find(|[low, high]| high - low <= WIDEST)?;
    Some([low.min(STEPS - 1.0) / STEPS, high.max(1.0) / STEPS])
}
