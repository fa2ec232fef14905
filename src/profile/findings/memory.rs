//! `growing-memory`, `pinned-by-slices`, `duplicates` and `rope-overhead`.

use super::storage::{self, MIN_ROPE_FACTOR};
use super::{Evidence, Finding};
use crate::profile::{ByLine, Live, PinnedRow, Profile, Rise, RopeRow, Sample, Site, Sites, sum};
use std::collections::BTreeMap;

/// The least that a growing stack must hold, and in how many blocks. A few are no trend.
const MIN_GROWN_BYTES: u64 = 8_000_000;
const MIN_GROWN_BLOCKS: u64 = 64;
/// The least that one line's slices or ropes must waste.
const MIN_WASTED_BYTES: u64 = 1_000_000;
/// The least that one line's duplicates must hold at once.
const MIN_DUPLICATE_BYTES: u64 = 250_000;
/// A heap snapshot shows every small waste. One that is less than this part of the heap is left out.
const MIN_PART_OF_HEAP: u64 = 20;

pub fn findings(profile: &Profile, by_line: &ByLine<'_>) -> Vec<Finding> {
    let none = Live::default();
    let live = profile.live.as_ref().unwrap_or(&none);
    let wasteful = |site, held_by: &[String], [bytes, wasted]: [u64; 2], evidence| {
        let matters = held_by.is_empty() || wasted >= live.heap_bytes / MIN_PART_OF_HEAP;
        matters.then(|| Finding { held_by: held_by.into(), ..Finding::new(site, bytes, evidence) })
    };
    let pinned = live.pinned.iter().filter_map(|row| {
        let PinnedRow { bytes, parents, slice_bytes, .. } = *row;
        let wasted = bytes.saturating_sub(slice_bytes.unwrap_or(0));
        let evidence = Evidence::PinnedBySlices { parents, slice_bytes };
        wasteful(&row.site, &row.held_by, [bytes, wasted], evidence)
            .filter(|_| wasted >= MIN_WASTED_BYTES)
    });
    let ropes = live.ropes.iter().filter_map(|row| {
        let RopeRow { nodes, bytes, text_bytes, .. } = *row;
        let wasted = bytes.saturating_sub(text_bytes);
        let evidence = Evidence::RopeOverhead { nodes, text_bytes };
        wasteful(&row.site, &row.held_by, [bytes, wasted], evidence)
            .filter(|_| wasted >= MIN_WASTED_BYTES && bytes / MIN_ROPE_FACTOR >= text_bytes)
    });
    let mut findings = once_each(pinned.chain(ropes));

    for found in storage::findings(by_line) {
        if !findings.iter().any(|exact| (exact.kind(), &exact.site) == (found.kind(), &found.site))
        {
            findings.push(found);
        }
    }

    // What slices and ropes hold piles up too, and its cause is already named.
    let is_cause =
        |finding: &&Finding| !matches!(finding.evidence, Evidence::NeedlesslyWide { .. });
    let explained = sum(findings.iter().filter(is_cause).map(|finding| finding.bytes));
    for mut found in growing(profile, by_line) {
        let holders = live.holders.iter().filter(|row| row.site == found.site);
        found.held_by.extend(
            holders.max_by_key(|row| row.bytes).into_iter().flat_map(|row| row.held_by.clone()),
        );
        if found.bytes.abs_diff(explained) > explained / 4 {
            findings.push(found);
        }
    }

    let duplicates = profile.duplicates.iter().flat_map(|duplicates| &duplicates.lines);
    findings.extend(once_each(duplicates.filter_map(|row| {
        // One large copy may have been alive for only that instant.
        let several = row.largest_bytes.saturating_add(row.largest_bytes / 2);
        let evidence = Evidence::Duplicates { builtin: row.builtin.clone() };
        wasteful(&row.site, &row.held_by, [row.peak_bytes; 2], evidence)
            .filter(|_| row.peak_bytes >= MIN_DUPLICATE_BYTES.max(several))
    })));
    findings
}

/// Snapshots at two moments may reach the same strings by different paths. The larger counts.
fn once_each(findings: impl Iterator<Item = Finding>) -> Vec<Finding> {
    let mut findings = Vec::from_iter(findings);
    findings.dedup_by(|next, kept| {
        let is_same =
            (next.kind(), &next.site) == (kept.kind(), &kept.site) && next.held_by != kept.held_by;
        if is_same && next.bytes > kept.bytes {
            std::mem::swap(next, kept);
        }
        is_same
    });
    findings
}

/// Whether it rose in each of the last three eighths of the run, by more than sampling explains,
/// and was not levelling off.
fn keeps_growing(rise: &Rise) -> bool {
    let [.., from, _, before, last] = rise.held;
    let risen = last.saturating_sub(from);
    // Among survivors a cache that turns over seems to grow too, but has nothing left from the start.
    (!rise.of_survivors || rise.held[1] > 0)
        && last >= MIN_GROWN_BYTES
        && rise.blocks >= MIN_GROWN_BLOCKS
        && risen >= last / 5
        && last.saturating_sub(before) >= risen / 6
        && rise.held[4..].array_windows().all(|&[from, to]| to.saturating_sub(from) >= last / 40)
}

#[derive(Clone, Default)]
struct Held {
    rise: Rise,
    end_bytes: u64,
}

impl Held {
    fn add(&mut self, rise: Option<&Rise>, end_bytes: u64) {
        if let Some(rise) = rise {
            self.rise.add(rise);
        }
        self.end_bytes = self.end_bytes.saturating_add(end_bytes);
    }
}

fn growing(Profile { sites, live, .. }: &Profile, by_line: &ByLine<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    // Only a line that has a rise can be a finding, but then all its stacks count.
    for line in
        by_line.lines().filter(|line| line.samples.iter().any(|it| it.sample.rise.is_some()))
    {
        let mut stacks: BTreeMap<u32, Held> = BTreeMap::new();
        for placed in line.samples {
            let Sample { weight, rise, .. } = placed.sample;
            if weight.made_anything() && !is_loading_a_module(sites, placed.stack) {
                stacks.entry(placed.stack).or_default().add(rise.as_deref(), weight.end_bytes);
            }
        }
        let mut growing: Vec<(u32, Held)> = (stacks.iter())
            .filter(|(_, held)| keeps_growing(&held.rise))
            .map(|(&stack, held)| (stack, held.clone()))
            .collect();
        // Recursion spreads one leak over many stacks.
        if growing.is_empty() {
            let mut all = Held::default();
            stacks.values().for_each(|held| all.add(Some(&held.rise), held.end_bytes));
            let largest = stacks.iter().max_by_key(|(_, held)| held.rise.held[7]);
            growing.extend(largest.filter(|_| keeps_growing(&all.rise)).map(|(&at, _)| (at, all)));
        }
        // What was let go before the end was a passing peak.
        growing.retain(|(_, held)| held.end_bytes >= held.rise.held[7] / 2);
        for (stack, Held { rise, end_bytes }) in growing {
            let steady = stacks.iter().filter(|(_, held)| held.rise.held[7] <= held.rise.held[3]);
            let through = first_difference(sites, stack, steady.map(|(&other, _)| other));
            // The figure at the end has been fitted to the total, but is summed over all runtimes.
            let is_one = live.as_ref().is_some_and(|live| live.parts == 1);
            let bytes = if is_one { end_bytes } else { end_bytes.min(rise.held[7]) };
            let evidence =
                Evidence::GrowingMemory { through, half_way_bytes: rise.held[3].min(bytes) };
            let found = Finding::new(line.site(), bytes, evidence);
            findings.push(Finding { stack: sites.sites_of(stack), ..found });
        }
    }
    findings
}

/// Node keeps the source of each module, and a short program loads them up to its end.
fn is_loading_a_module(sites: &Sites, stack: u32) -> bool {
    let files = sites.path(stack).map(|frame| sites.frames[frame].file.as_str());
    let mut own = files.take_while(|file| file.is_empty() || file.starts_with("node:"));
    own.any(|file| file.starts_with("node:internal/modules/"))
}

/// The innermost frame of a script by which `stack` differs from all the `others`.
fn first_difference(sites: &Sites, stack: u32, others: impl Iterator<Item = u32>) -> Option<Site> {
    let shared = |other| sites.path(stack).zip(sites.path(other)).take_while(|(a, b)| a == b);
    let shared = others.map(|other| shared(other).count()).max()?;
    sites.sites_of(stack).into_iter().skip(shared).find(Site::is_script)
}
