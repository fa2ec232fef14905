//! Adding profiles, and taking one from another.

use super::*;
use hashbrown::HashMap;
use std::collections::BTreeSet;
use std::hash::Hash;

/// Figures that can be combined with others of the same key.
pub(crate) trait Row: Clone + Default {
    type Key: Hash + Ord;

    fn key(&self) -> Self::Key;
    fn add(&mut self, other: &Self);
    /// Takes away the counts of an earlier state. Returns whether any are left.
    fn subtract(&mut self, earlier: &Self) -> bool;

    /// The sum of rows, under the default key.
    fn total(rows: impl IntoIterator<Item = Self>) -> Self {
        let mut total = Self::default();
        rows.into_iter().for_each(|row| total.add(&row));
        total
    }

    /// One row per key, sorted.
    fn grouped(rows: impl IntoIterator<Item = Self>) -> Vec<Self> {
        let mut rows: Vec<Self> = rows.into_iter().collect();
        rows.sort_unstable_by_key(Self::key);
        rows.dedup_by(|row, kept| {
            let same = row.key() == kept.key();
            if same {
                kept.add(row);
            }
            same
        });
        rows
    }
}

/// Says how each field of a row combines: summed, or by its `max` or `min`.
macro_rules! rows {
    ($($row:ty {
        key($($key:ident: $type:ty),*) sum($($sum:ident)*) $($pick:ident($($picked:ident)*))*
    })*) => {$(
        impl Row for $row {
            type Key = ($($type,)*);

            #[allow(clippy::unused_unit)]
            fn key(&self) -> Self::Key {
                ($(self.$key.clone(),)*)
            }

            fn add(&mut self, other: &Self) {
                $(self.$sum = self.$sum.saturating_add(other.$sum);)*
                $($(self.$picked = self.$picked.$pick(other.$picked);)*)*
            }

            fn subtract(&mut self, _earlier: &Self) -> bool {
                $(self.$sum = self.$sum.saturating_sub(_earlier.$sum);)*
                false $(|| self.$sum > 0)*
            }
        }
    )*};
}

rows! {
    Totals {
        key()
        sum(strings bytes nul_strings nul_chars empty_requests single_char_requests concats)
        max(max_length)
    }
    Discarded { key() sum(strings concats empty_requests single_char_requests other) }
    LengthRow {
        key(length: u64)
        sum(ascii latin1 utf16 unscanned stored_latin1 stored_utf16 stored_utf8 widened bytes)
    }
    LengthRow<Span> {
        key(length: Span)
        sum(ascii latin1 utf16 unscanned stored_latin1 stored_utf16 stored_utf8 widened bytes)
    }
    ConcatRow { key(left: Span, right: Span) sum(compound tree buffer unknown left_units right_units) }
    FlattenRow { key(length: Span, depth: Span) sum(count units depths) }
    SliceRow { key(length: Span, parent: Span) sum(count units parent_units copies copied_units) }
    Weight { key() sum(strings bytes strings_variance bytes_variance end_bytes) max(peak_bytes) }
    CopyRow {
        key(site: Site, builtin: String, cause: Cause)
        sum(accumulators copies bytes)
        max(longest_bytes)
    }
    Phase {
        key(name: String)
        sum(count duration_us strings bytes)
        max(worst_duration_us worst_strings worst_bytes)
        min(first_us)
    }
    TimelinePoint { key() sum(strings bytes) max(live_bytes) }
    Live { key() sum(end_bytes unfreed_bytes parts runs) max(peak_bytes) min(unreported) }
    LiveRow { key(length: Span) sum(end_bytes) max(peak_bytes) }
    PinnedRow { key(site: Site) sum() max(bytes parents slice_bytes) }
    Duplicates { key() sum(strings bytes untracked_bytes runs) max(peak_bytes) }
    DuplicateRow { key(site: Site, builtin: String) sum(bytes) max(peak_bytes largest_bytes) }
    DuplicateValue { key(preview: String, bytes: u64) sum() max(copies) }
}

/// Rows that are being added up. They are sorted only when they have doubled, so the time stays
/// near linear and the memory within twice that of the distinct rows.
#[derive(Default)]
struct Table<R> {
    grouped: Vec<R>,
    new: Vec<R>,
}

impl<R: Row> Table<R> {
    fn extend(&mut self, rows: Vec<R>) {
        if self.grouped.is_empty() {
            self.grouped = R::grouped(rows);
            return;
        }
        // Similar runs have the same keys in the same order, so the next row is tried first.
        let mut next = 0;
        for row in rows {
            let key = row.key();
            let found = match self.grouped.get(next) {
                Some(kept) if kept.key() == key => Ok(next),
                _ => self.grouped.binary_search_by(|kept| kept.key().cmp(&key)),
            };
            match found {
                Ok(index) => self.grouped[index].add(&row),
                Err(_) => self.new.push(row),
            }
            next = found.map_or_else(|index| index, |index| index + 1);
        }
        if self.new.len() > self.grouped.len() {
            self.grouped = std::mem::take(self).finish();
        }
    }

    fn finish(mut self) -> Vec<R> {
        self.grouped.append(&mut self.new);
        R::grouped(self.grouped)
    }
}

/// Trees of stacks that are being laid over each other.
#[derive(Default)]
struct SiteTable {
    frames: HashMap<Site, u32>,
    stack_ids: HashMap<Node, u32>,
    stacks: Vec<Node>,
    weights: HashMap<(u32, Cause), Weight>,
}

impl SiteTable {
    fn combine(&mut self, sites: Sites, combine: impl Fn(&mut Weight, &Weight)) {
        if self.stacks.is_empty() {
            self.frames.reserve(sites.frames.len());
            self.stack_ids.reserve(sites.stacks.len());
            self.weights.reserve(sites.samples.len());
        }
        let frame_ids: Vec<u32> = (sites.frames.into_iter())
            .map(|frame| {
                let next = self.frames.len() as u32;
                *self.frames.entry(frame).or_insert(next)
            })
            .collect();
        let mut stack_ids = Vec::with_capacity(sites.stacks.len());
        for Node(caller, frame) in sites.stacks {
            let node =
                Node(caller.map(|caller| stack_ids[caller as usize]), frame_ids[frame as usize]);
            // Similar runs have the same stacks in the same order, so the next one is tried first.
            let next = stack_ids.last().map_or(0, |last| last + 1);
            stack_ids.push(match self.stacks.get(next as usize) {
                Some(&known) if known == node => next,
                _ => *self.stack_ids.entry(node).or_insert_with(|| {
                    self.stacks.push(node);
                    self.stacks.len() as u32 - 1
                }),
            });
        }
        for Sample { stack, cause, weight } in sites.samples {
            combine(self.weights.entry((stack_ids[stack as usize], cause)).or_default(), &weight);
        }
    }

    fn finish(self) -> Sites {
        let mut frames = vec![Site::default(); self.frames.len()];
        self.frames.into_iter().for_each(|(frame, id)| frames[id as usize] = frame);
        let samples = (self.weights.into_iter())
            .filter(|(_, weight)| *weight != Weight::default())
            .map(|((stack, cause), weight)| Sample { stack, cause, weight })
            .collect();
        Sites { frames, stacks: self.stacks, samples }.into_canonical()
    }
}

/// Adds up profiles one at a time, in memory that grows only with the distinct rows.
///
/// The result is the same in any order. Counts are added, peaks keep the highest, no rows are
/// folded, and timelines are dropped.
#[derive(Default)]
pub struct Merger {
    meta: Option<Meta>,
    totals: Totals,
    discarded: Discarded,
    lengths: Table<LengthRow>,
    length_ranges: Table<LengthRow<Span>>,
    concats: Table<ConcatRow>,
    flattens: Table<FlattenRow>,
    slices: Table<SliceRow>,
    sites: SiteTable,
    copying: Table<CopyRow>,
    phases: Table<Phase>,
    live: Option<(Live, Table<LiveRow>, Table<PinnedRow>)>,
    duplicates: Option<(Duplicates, Table<DuplicateRow>, Table<DuplicateValue>)>,
}

impl Merger {
    /// Adds one profile.
    pub fn add(&mut self, profile: Profile) {
        self.meta = Some(match self.meta.take() {
            Some(meta) => merge_meta(meta, profile.meta),
            None => profile.meta,
        });
        self.totals.add(&profile.totals);
        self.discarded.add(&profile.discarded);
        self.lengths.extend(profile.lengths);
        self.length_ranges.extend(profile.length_ranges);
        self.concats.extend(profile.concats);
        self.flattens.extend(profile.flattens);
        self.slices.extend(profile.slices);
        self.sites.combine(profile.sites, Weight::add);
        self.copying.extend(profile.copying);
        self.phases.extend(profile.phases);
        if let Some(live) = profile.live {
            let nothing = Live { unreported: true, ..Live::default() };
            let (totals, lengths, pinned) =
                self.live.get_or_insert((nothing, Table::default(), Table::default()));
            totals.add(&live);
            lengths.extend(live.lengths);
            pinned.extend(live.pinned);
        }
        if let Some(duplicates) = profile.duplicates {
            let (totals, lines, values) = self.duplicates.get_or_insert_default();
            totals.add(&duplicates);
            lines.extend(duplicates.lines);
            values.extend(duplicates.values);
        }
    }

    /// The sum, with its rows in their fixed order.
    pub fn finish(self) -> Profile {
        Profile {
            meta: self.meta.unwrap_or_default(),
            totals: self.totals,
            discarded: self.discarded,
            lengths: self.lengths.finish(),
            length_ranges: self.length_ranges.finish(),
            concats: self.concats.finish(),
            flattens: self.flattens.finish(),
            slices: self.slices.finish(),
            sites: self.sites.finish(),
            copying: self.copying.finish(),
            phases: self.phases.finish(),
            timeline: None,
            live: self.live.map(|(totals, lengths, pinned)| Live {
                lengths: lengths.finish(),
                pinned: pinned.finish(),
                ..totals
            }),
            duplicates: self.duplicates.map(|(totals, lines, values)| Duplicates {
                lines: lines.finish(),
                values: values.finish(),
                ..totals
            }),
            ..Profile::default()
        }
    }
}

fn merge_meta(a: Meta, b: Meta) -> Meta {
    let union = |a: &str, b: &str| {
        let names: BTreeSet<&str> =
            a.split(" + ").chain(b.split(" + ")).filter(|name| !name.is_empty()).collect();
        Vec::from_iter(names).join(" + ")
    };
    Meta {
        engine: union(&a.engine, &b.engine),
        profiler: union(&a.profiler, &b.profiler),
        complete: a.complete && b.complete,
        interrupted_by: union(&a.interrupted_by, &b.interrupted_by),
        runs: a.runs.saturating_add(b.runs),
        duration_us: a.duration_us.saturating_add(b.duration_us),
        sample_bytes: a.sample_bytes.max(b.sample_bytes),
        folded: a.folded || b.folded,
    }
}

impl Profile {
    /// The sum of profiles, as [`Merger`] makes it.
    pub fn merge(profiles: impl IntoIterator<Item = Profile>) -> Profile {
        let mut merger = Merger::default();
        profiles.into_iter().for_each(|profile| merger.add(profile));
        merger.finish()
    }

    /// Whether each table has one row per key, in the fixed order.
    pub(super) fn is_canonical(&self) -> bool {
        fn rises<R: Row>(rows: &[R]) -> bool {
            rows.is_sorted_by(|a, b| a.key() < b.key())
        }
        rises(&self.lengths)
            && rises(&self.length_ranges)
            && rises(&self.concats)
            && rises(&self.flattens)
            && rises(&self.slices)
            && rises(&self.copying)
            && rises(&self.phases)
            && self.live.iter().all(|live| rises(&live.lengths) && rises(&live.pinned))
            && self.duplicates.iter().all(|found| rises(&found.lines) && rises(&found.values))
            && self.sites.is_canonical()
    }

    /// The same profile with its rows in their fixed order.
    pub(crate) fn into_canonical(mut self) -> Profile {
        let timeline = self.timeline.take();
        Profile { timeline, ..Profile::merge([self]) }
    }

    /// What was recorded after `earlier`, a snapshot of the same profiler. Peaks and phases have
    /// no such part, and are left out.
    pub(crate) fn since(mut self, earlier: Profile) -> Profile {
        fn subtract<R: Row>(rows: &mut Vec<R>, earlier: &[R]) {
            rows.retain_mut(|row| {
                let found = earlier.binary_search_by(|earlier| earlier.key().cmp(&row.key()));
                found.map_or(true, |index| row.subtract(&earlier[index]))
            });
        }
        self.meta.duration_us = self.meta.duration_us.saturating_sub(earlier.meta.duration_us);
        self.totals.subtract(&earlier.totals);
        self.discarded.subtract(&earlier.discarded);
        subtract(&mut self.lengths, &earlier.lengths);
        subtract(&mut self.length_ranges, &earlier.length_ranges);
        subtract(&mut self.concats, &earlier.concats);
        subtract(&mut self.flattens, &earlier.flattens);
        subtract(&mut self.slices, &earlier.slices);
        subtract(&mut self.copying, &earlier.copying);
        let longest = self.length_rows().map(|row| row.length[1]).max().unwrap_or(0);
        self.totals.max_length = self.totals.max_length.min(longest);

        let mut sites = SiteTable::default();
        sites.combine(self.sites, |weight, later| {
            *weight = Weight { peak_bytes: 0, end_bytes: 0, ..*later }
        });
        sites.combine(earlier.sites, |weight, earlier| _ = weight.subtract(earlier));
        Profile {
            sites: sites.finish(),
            phases: Vec::new(),
            timeline: None,
            live: None,
            duplicates: None,
            ..self
        }
    }
}
