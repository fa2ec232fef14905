//! What is wrong in a profile. A false alarm is worse than a miss, so small waste is no finding.

use super::{Cause, CopyRow, Profile, Row, Site};
use serde::Serialize;

/// The least repeated copying on one line that is a finding.
const MIN_COPIED_BYTES: u64 = 4_000_000;
/// The least that one line's slices must waste.
const MIN_PINNED_BYTES: u64 = 1_000_000;
/// The least that one line's duplicates must hold at once.
const MIN_DUPLICATE_BYTES: u64 = 250_000;

/// One problem, at one line.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Finding {
    /// What kind of problem it is, and what shows it.
    #[serde(flatten)]
    pub evidence: Evidence,
    /// The line.
    #[serde(flatten)]
    pub site: Site,
    /// The bytes copied, kept alive or duplicated.
    pub bytes: u64,
}

/// The figures behind a [`Finding`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Evidence {
    /// The line copies a whole string for each small change to it.
    QuadraticCopy {
        /// Why most of the bytes were copied.
        cause: Cause,
        /// The builtin that copied them, if any.
        builtin: String,
        /// How many copies were made.
        copies: u64,
        /// The bytes of the longest result.
        longest_bytes: u64,
    },
    /// Short slices keep long strings alive.
    PinnedBySlices {
        /// How many strings.
        parents: u64,
        /// The bytes that the slices cover.
        slice_bytes: u64,
    },
    /// The line makes strings that are already in memory, and they stay alive.
    Duplicates {
        /// The builtin that made them, if any.
        builtin: String,
    },
}

impl Finding {
    /// The names of all kinds.
    pub const KINDS: [&str; 3] = ["quadratic-copy", "pinned-by-slices", "duplicates"];

    /// One of [`KINDS`](Self::KINDS).
    pub fn kind(&self) -> &'static str {
        Self::KINDS[match self.evidence {
            Evidence::QuadraticCopy { .. } => 0,
            Evidence::PinnedBySlices { .. } => 1,
            Evidence::Duplicates { .. } => 2,
        }]
    }
}

impl Profile {
    /// The problems, largest first.
    pub fn findings(&self) -> Vec<Finding> {
        let mut findings = Vec::new();
        let mut found = |site: &Site, bytes, evidence| {
            findings.push(Finding { evidence, site: site.clone(), bytes })
        };

        for rows in self.copying.chunk_by(|a, b| a.site == b.site) {
            let CopyRow { copies, bytes, longest_bytes, .. } = Row::total(rows.iter().cloned());
            if let Some(main) =
                rows.iter().max_by_key(|row| row.bytes).filter(|_| bytes >= MIN_COPIED_BYTES)
            {
                let (cause, builtin) = (main.cause, main.builtin.clone());
                found(
                    &main.site,
                    bytes,
                    Evidence::QuadraticCopy { cause, builtin, copies, longest_bytes },
                );
            }
        }
        for row in self.live.iter().flat_map(|live| &live.pinned) {
            if row.bytes.saturating_sub(row.slice_bytes) >= MIN_PINNED_BYTES {
                found(
                    &row.site,
                    row.bytes,
                    Evidence::PinnedBySlices { parents: row.parents, slice_bytes: row.slice_bytes },
                );
            }
        }
        for row in self.duplicates.iter().flat_map(|duplicates| &duplicates.lines) {
            // One large copy may have been alive for only that instant.
            if row.peak_bytes
                >= MIN_DUPLICATE_BYTES.max(row.largest_bytes.saturating_add(row.largest_bytes / 2))
            {
                found(
                    &row.site,
                    row.peak_bytes,
                    Evidence::Duplicates { builtin: row.builtin.clone() },
                );
            }
        }
        findings.sort_by_key(|finding| std::cmp::Reverse(finding.bytes));
        findings
    }
}
