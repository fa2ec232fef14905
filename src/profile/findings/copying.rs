//! `quadratic-copy` and `repeated-copy`.

use super::{Copies, Evidence, Finding};
use crate::profile::{CopyRow, Row, Shape};

/// The least repeated copying at one place that is a finding.
const MIN_BYTES: u64 = 4_000_000;
/// In a long run, a few of a busy line's texts follow from each other by chance. So repeated copies must
/// be this part of all that their line made.
pub const MIN_PART_OF_LINE: u64 = 50;

pub fn findings(rows: &[CopyRow]) -> Vec<Finding> {
    rows.chunk_by(|a, b| a.site == b.site).filter_map(finding).collect()
}

fn finding(rows: &[CopyRow]) -> Option<Finding> {
    let CopyRow { copies, bytes, new_bytes, longest_bytes, .. } = Row::total(rows.iter().cloned());
    // A window grows until it is full. However long that took, it has a bound.
    let is_window = |row: &CopyRow| row.shape == Shape::Window && row.bytes >= bytes / 16;
    let main = rows.iter().max_by_key(|row| (is_window(row), row.bytes))?;
    // It fills a string and copies no text, so to get the same one again is what it is for.
    if main.shape == Shape::Repeat && main.builtin == "repeat" {
        return None;
    }
    let is_elsewhere = main.built_at.is_script()
        && (&main.built_at.file, main.built_at.line) != (&main.site.file, main.site.line);
    let copies = Copies {
        cause: main.cause,
        shape: main.shape,
        builtin: main.builtin.clone(),
        built_at: is_elsewhere.then(|| main.built_at.clone()),
        copies,
        new_bytes,
        longest_bytes,
    };
    let evidence = match main.shape {
        Shape::Edit | Shape::Growth => Evidence::QuadraticCopy(copies),
        Shape::Window | Shape::Repeat | Shape::Pieces => Evidence::RepeatedCopy(copies),
    };
    (bytes >= MIN_BYTES).then(|| Finding::new(&main.site, bytes, evidence))
}
