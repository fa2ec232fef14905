//! `needlessly-wide`, and `rope-overhead` from samples: text that is stored in far more than it needs.

use super::{Evidence, Finding};
use crate::profile::{ByLine, Cause, Weight, weight_of};

const MIN_WASTED_BYTES: u64 = 2_000_000;
/// How many times their text ropes must hold at the end.
pub const MIN_ROPE_FACTOR: u64 = 3;
/// The same at a peak that passes. A rope that is being appended to is some times its text, and that is
/// no fault.
pub const MIN_PASSING_ROPE_FACTOR: u64 = 8;
/// Large programs hold some text with a few wide characters, if only their own source.
const MIN_WIDE_WASTED_BYTES: u64 = 4_000_000;
/// One large file that has a wide character in it is no habit of the program's.
const MIN_WIDE_STRINGS: u64 = 8;

/// `amount` times `part` over `whole`.
fn scaled(amount: u64, part: u64, whole: u64) -> u64 {
    (amount as f64 * part as f64 / whole.max(1) as f64) as u64
}

pub fn findings(by_line: &ByLine<'_>) -> Vec<Finding> {
    let found = by_line.lines().flat_map(|line| {
        let [strings, nodes] = [false, true].map(|is_node| {
            weight_of(line.samples.iter().filter(|it| (it.sample.cause == Cause::Rope) == is_node))
        });
        let both =
            [needlessly_wide(&strings), rope_overhead(&strings, &nodes)].into_iter().flatten();
        both.map(move |(bytes, evidence)| Finding::new(line.site(), bytes, evidence))
    });
    found.collect()
}

fn needlessly_wide(strings: &Weight) -> Option<(u64, Evidence)> {
    let bytes =
        scaled(strings.peak_chars, strings.barely_wide_bytes.min(strings.bytes), strings.bytes);
    let one_in = strings.barely_wide_bytes / 2 / strings.wide_units.max(1);
    let is_habit = scaled(strings.strings, bytes, strings.bytes) >= MIN_WIDE_STRINGS;
    (bytes / 2 >= MIN_WIDE_WASTED_BYTES && is_habit)
        .then_some((bytes, Evidence::NeedlesslyWide { one_in }))
}

/// A node is 32 bytes or more, which bounds how many there were.
fn rope_overhead(strings: &Weight, made: &Weight) -> Option<(u64, Evidence)> {
    let bytes = made.peak_bytes;
    let nodes = (bytes / 32).min(made.rope_nodes);
    // An engine that appends into a rope's last leaf makes a node for each step, and keeps few of them.
    let text_bytes = scaled(nodes, made.node_units, made.rope_nodes).max(strings.peak_chars);
    let factor =
        if made.end_bytes >= bytes / 2 { MIN_ROPE_FACTOR } else { MIN_PASSING_ROPE_FACTOR };
    let is_wasteful =
        bytes.saturating_sub(text_bytes) >= MIN_WASTED_BYTES && bytes / factor >= text_bytes;
    (made.node_units > 0 && is_wasteful)
        .then_some((bytes, Evidence::RopeOverhead { nodes, text_bytes }))
}
