//! What is wrong in a profile. A false alarm is worse than a miss, so small waste is no finding.

mod copying;
mod identity;
mod memory;
mod saving;
mod storage;

pub use storage::MIN_PASSING_ROPE_FACTOR;

use super::{ByLine, Cause, Profile, Shape, Site, weight_of};
use crate::sort::sort_by_key;
use serde::Serialize;
use std::cmp::Reverse;

/// One problem, at one place.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// A name that stays the same when lines move, or the script is built again.
    pub id: String,
    /// What kind of problem it is, and what shows it.
    #[serde(flatten)]
    pub evidence: Evidence,
    /// The place.
    #[serde(flatten)]
    pub site: Site,
    /// The bytes copied, kept alive or duplicated.
    pub bytes: u64,
    /// For copying: the part of the CPU time that was spent there. See [`Weight::time_share`](super::Weight::time_share).
    pub time_share: Option<f64>,
    /// The least and the most of the CPU time that the cure would save, from 0 to 1, if that is known.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub saving: Option<[f64; 2]>,
    /// The place and its callers, innermost first, on the path that made the most.
    pub stack: Vec<Site>,
    /// The path from a root of the heap to what holds the strings, if a heap snapshot showed it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub held_by: Vec<String>,
}

/// The figures behind a [`Finding`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Evidence {
    /// The line copies a whole string for each small change to it.
    QuadraticCopy(Copies),
    /// The line copies, converts or takes apart the same text again and again.
    RepeatedCopy(Copies),
    /// What one stack holds rises to the end of the run.
    GrowingMemory {
        /// The caller that sets the stack apart from others that reach the same place, if any.
        through: Option<Site>,
        /// What it held half way through the run.
        half_way_bytes: u64,
    },
    /// Short slices keep long strings alive.
    PinnedBySlices {
        /// How many strings.
        parents: u64,
        /// The bytes that the slices cover. A heap snapshot does not tell.
        #[serde(skip_serializing_if = "Option::is_none")]
        slice_bytes: Option<u64>,
    },
    /// The line makes strings that are already in memory, and they stay alive.
    Duplicates {
        /// The builtin that made them, if any.
        builtin: String,
    },
    /// Ropes hold several times the memory that their text would.
    RopeOverhead {
        /// Their nodes.
        nodes: u64,
        /// About what they would take as flat strings.
        text_bytes: u64,
    },
    /// The line's strings take two bytes a unit for the sake of very few characters.
    NeedlesslyWide {
        /// How many units there are for each that needs two bytes.
        one_in: u64,
    },
}

/// The copies behind a finding. The first four fields tell how most of the bytes were copied.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Copies {
    /// Why.
    pub cause: Cause,
    /// How each relates to the one before.
    pub shape: Shape,
    /// The builtin that copied them, if any.
    pub builtin: String,
    /// The line that built the ropes which were flattened, if it is another.
    pub built_at: Option<Site>,
    /// How many copies were made.
    pub copies: u64,
    /// The bytes of them that had not been copied before.
    pub new_bytes: u64,
    /// The bytes of the longest result.
    pub longest_bytes: u64,
}

impl Finding {
    /// The names of all kinds.
    pub const KINDS: [&str; 7] = [
        "quadratic-copy",
        "repeated-copy",
        "growing-memory",
        "pinned-by-slices",
        "duplicates",
        "rope-overhead",
        "needlessly-wide",
    ];

    fn new(site: &Site, bytes: u64, evidence: Evidence) -> Self {
        let (id, time_share, saving, stack, held_by) = Default::default();
        Self { id, evidence, site: site.clone(), bytes, time_share, saving, stack, held_by }
    }

    /// One of [`KINDS`](Self::KINDS).
    pub fn kind(&self) -> &'static str {
        Self::KINDS[match self.evidence {
            Evidence::QuadraticCopy(_) => 0,
            Evidence::RepeatedCopy(_) => 1,
            Evidence::GrowingMemory { .. } => 2,
            Evidence::PinnedBySlices { .. } => 3,
            Evidence::Duplicates { .. } => 4,
            Evidence::RopeOverhead { .. } => 5,
            Evidence::NeedlesslyWide { .. } => 6,
        }]
    }
}

impl Profile {
    /// The problems, by what their cures would save of the time, and then by falling bytes.
    pub fn findings(&self) -> Vec<Finding> {
        let (by_line, mut findings) = (self.sites.by_line(), copying::findings(&self.copying));
        findings.extend(memory::findings(self, &by_line));
        if !findings.is_empty() {
            self.add_time_and_callers(&mut findings, &by_line);
            identity::name(&mut findings, &self.sites.frames);
        }
        let mut ranked = Vec::from_iter(findings.into_iter().map(|finding| {
            let (share, saving) = saving::estimate(&finding, self).unwrap_or_default();
            // Less than a twentieth is within the error of most runs, and would make the order jump.
            (Reverse(((share * 20.0) as u64, finding.bytes)), Finding { saving, ..finding })
        }));
        sort_by_key(&mut ranked, |(rank, _)| *rank);
        ranked.into_iter().map(|(_, finding)| finding).collect()
    }

    /// It also drops the findings of copying that are next to nothing of their line's bytes.
    fn add_time_and_callers(&self, findings: &mut Vec<Finding>, by_line: &ByLine<'_>) {
        let all = self.sites.total();
        findings.retain_mut(|finding| {
            let samples = by_line.at(&finding.site);
            let own = weight_of(samples);
            let is_copying = finding.kind().ends_with("-copy");
            finding.time_share = own.time_share(&all).filter(|_| is_copying);
            if finding.stack.is_empty() {
                let heaviest = samples.iter().map(|it| (it.sample.weight.size(), it.stack)).max();
                finding.stack = match heaviest {
                    Some((_, stack)) if !finding.site.is_holder => self.sites.sites_of(stack),
                    _ => vec![finding.site.clone()],
                };
            }
            !is_copying || finding.bytes >= own.bytes / copying::MIN_PART_OF_LINE
        });
    }
}
