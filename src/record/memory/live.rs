//! Measures the memory that one runtime's strings hold: now, at its peak, and when the script ended.
//!
//! A block is one allocation: a string, a slice or a rope's node. Each block that is followed stays in a
//! table until it is freed. With `--live` that is every block. Otherwise it is only the samples, each of
//! which counts for all the blocks that it stands for. Their ids are then also entered in a `Filter`, by
//! which the engine can skip the frees of all the others.
//!
//! Under a tracing collector, a block that has not been freed may be garbage. So once the engine has
//! reported a collection, only the levels just after collections count.

use super::fates::{Fate, Fates};
use super::growth::{next_step, progress_of};
use super::held::{Blocks, Held, NOT_SAMPLED};
use super::peaks::{END, Moments, PEAK};
use super::pins::{Occasion, Parent, Pins, References};
use super::sums::{Sums, View};
use crate::profile::{self, Cause, Holding, Sample, Width};
use crate::record::block::Made;
use crate::record::counts::histograms::Histograms;
use crate::record::gate::Filter;
use crate::record::stacks::accounts::Account;
use crate::record::stacks::tree::{Line, Tree};

/// The most samples that are followed. At one for every 16 KiB, they stand for 2 GB.
const MAX_SAMPLES: usize = 1 << 17;

/// What the engine is to be asked, once no lock is held.
#[derive(Default)]
pub struct Questions {
    /// The size of its whole heap.
    pub heap: bool,
    /// The references to each string that has slices, which tell if only those keep it alive.
    pub pins: bool,
}

pub struct Live {
    blocks: Blocks,
    /// Their bytes by kind, length and stack. The sums remember what they were at the last peak and the
    /// last end. Raising that moment's number in `sums.moments` makes it now.
    sums: Sums,
    /// The strings that only their slices keep alive.
    pins: Pins,
    /// How many ropes were flattened, extended or never used.
    pub fates: Fates,
    run: Run,
}

/// How the run has gone so far.
#[derive(Default)]
struct Run {
    /// Whether the script has ended, and made no string since.
    has_ended: bool,
    has_freed: bool,
    collections: u64,
    /// The level at the moment of the peak.
    peak: u64,
    /// What the last collection left.
    survived: u64,
    /// The rest of the engine's heap, and the peak above which it is to be measured again. The rest is
    /// negative if the strings are an estimate that is too high.
    other_heap: Option<i64>,
    measured_peak: u64,
    /// For an estimate: the value of `allocated` at which the heap is measured even without a new peak.
    next_measure: u64,
    /// Whether the latest estimate was no new peak, so that a reading of the heap now is not the peak's.
    is_off_peak: bool,
    /// The bytes allocated so far. It rises with each block, so its value then is both the block's time
    /// of birth and a number that no other block has.
    allocated: u64,
    /// The bytes that the table had no room for.
    untracked: u64,
    /// The clock of the stacks' histories, by which leaks are found. It counts bytes allocated, with a cap
    /// for each block. Then its value at the last entry in those histories, and that for the next.
    progress: u64,
    noted_at: u64,
    next_note: u64,
}

impl Live {
    pub fn new(is_exact: bool) -> Self {
        let (blocks, pins, fates, run) = Default::default();
        Self { blocks, sums: Sums::new(is_exact), pins, fates, run }
    }

    /// Whether the figures mean anything. A host may give ids and never report a free.
    #[inline(always)]
    pub fn is_known(&self) -> bool {
        self.sums.is_exact || self.run.has_freed || self.run.collections > 0
    }

    #[inline(always)]
    pub fn level(&self) -> u64 {
        self.sums.level
    }

    /// The live bytes, without garbage.
    pub fn known_level(&self) -> Option<u64> {
        let level = if self.run.collections > 0 { self.run.survived } else { self.sums.level };
        self.is_known().then_some(level)
    }

    /// A `level` for the timeline, which keeps the highest that it is told. No luck chose that at the end.
    pub fn without_luck(&self, level: u64) -> u64 {
        if self.sums.is_exact || self.run.has_ended { level } else { self.sums.summits.cap(level) }
    }

    pub fn has_ended(&self) -> bool {
        self.run.has_ended
    }

    /// Those that are entered in the filter. When every block is followed, it lets all ids through anyway.
    pub fn ids(&self) -> impl Iterator<Item = usize> {
        self.blocks.iter().map(|(_, id, _)| id).filter(|_| !self.sums.is_exact)
    }

    /// Follows a new block. If it is a sample, `sample` has the stack that it is charged to, the
    /// probability with which it was chosen, and the widest of its characters. `is_exact` is as for `new`:
    /// the hot path knows it already, and so is compiled without the tests.
    #[inline(always)]
    pub fn made(
        &mut self,
        made: &Made<'_>,
        sample: Option<(Account, f64, Width)>,
        filter: &Filter,
        is_exact: bool,
    ) {
        if made.cause == Cause::Flatten
            && let Some(rope) = self.blocks.get_mut(made.origin.parent)
        {
            let fate = rope.fate.flattened(rope.born == self.run.allocated);
            self.fates.change(&mut rope.fate, fate);
        }
        let stands_for = sample.filter(|_| !is_exact).map_or(1, |it| it.1.recip() as u64);
        self.run.allocated += made.size().max(1) * stands_for;
        self.run.has_ended = false;
        let mut held = Held {
            born: self.run.allocated,
            account: NOT_SAMPLED,
            holding: made.holding,
            ..Held::default()
        };
        held.measure(made, 0);
        if let Some((account, probability, width)) = sample {
            held.account = self.sums.account(account, made.holding, width).unwrap_or(NOT_SAMPLED);
            held.stands_for = probability.recip() as f32;
        }
        if self.insert(made.block.id, held, filter, is_exact) {
            self.run.progress += held.scaled(progress_of(held.size()), is_exact);
            self.sums.count_as(&held, true, is_exact);
            self.pins.string_made();
            if self.run.collections == 0 {
                self.take_level(is_exact);
            }
        }
    }

    #[inline(always)]
    fn insert(&mut self, id: usize, held: Held, filter: &Filter, is_exact: bool) -> bool {
        let has_room = is_exact || self.blocks.len() < MAX_SAMPLES;
        match has_room.then(|| self.blocks.replace(id, held)) {
            // An id that comes again was freed without a word.
            Some(Ok(Some(stale))) => self.release(stale),
            Some(Ok(None)) if is_exact => {}
            Some(Ok(None)) => filter.change(id, 1),
            _ => {
                self.run.untracked += self.sums.scaled(&held, held.size());
                return false;
            }
        }
        true
    }

    /// The present level counts towards the peak and the stacks' histories.
    #[inline(always)]
    fn take_level(&mut self, is_exact: bool) {
        let is_peak = if is_exact { self.sums.level > self.run.peak } else { self.take_estimate() };
        if is_peak {
            self.mark_peak();
        }
        if self.run.progress >= self.run.next_note {
            self.note_levels();
        }
    }

    /// Returns whether this is now the moment of the peak. The heap can show that too, so it is measured
    /// each time that a 64th of the peak has been allocated.
    fn take_estimate(&mut self) -> bool {
        let (level, run) = (self.sums.level, &mut self.run);
        run.is_off_peak = !self.sums.summits.note(level, run.allocated);
        if run.allocated >= run.next_measure || (!run.is_off_peak && level < run.peak) {
            (run.measured_peak, run.next_measure) = (0, run.allocated + run.peak / 64);
        }
        !run.is_off_peak
    }

    #[inline(always)]
    fn mark_peak(&mut self) {
        self.run.peak = self.sums.level;
        self.sums.moments[PEAK] = self.sums.moments[PEAK].wrapping_add(1);
    }

    #[cold]
    fn note_levels(&mut self) {
        self.sums.note_levels(&(self.run.noted_at..self.run.progress));
        (self.run.noted_at, self.run.next_note) = (self.run.progress, next_step(self.run.progress));
    }

    /// A block has been appended to. It never gets smaller by that.
    pub fn grown(&mut self, made: &Made<'_>) {
        if let Some(held) = self.blocks.get_mut(made.block.id) {
            self.sums.count(held, false);
            held.measure(made, held.size());
            self.sums.count(held, true);
            if self.run.collections == 0 {
                self.take_level(self.sums.is_exact);
            }
        }
    }

    pub fn moved(&mut self, from: usize, to: usize, filter: &Filter) {
        if self.blocks.get(from).is_some() {
            self.freed(to, None, filter);
            self.blocks.rename(from, to);
            filter.change(from, -1);
            filter.change(to, 1);
        }
    }

    /// Counts the lifetime of a string that died during the run. Returns whether the id was known.
    #[inline(always)]
    pub fn freed(&mut self, id: usize, histograms: Option<&Histograms>, filter: &Filter) -> bool {
        let Some(held) = self.blocks.remove(id) else { return false };
        let is_string = held.holding <= Holding::Slice;
        self.run.has_freed = true;
        self.sums.count(held, false);
        self.pins.freed(held, &self.sums);
        if !self.sums.is_exact {
            filter.change(id, -1);
        } else if let Some(histograms) = histograms.filter(|_| !self.run.has_ended && is_string) {
            histograms.count_lifetime(held.bucket, self.run.allocated - held.born);
        }
        true
    }

    #[cold]
    fn release(&mut self, held: Held) {
        self.sums.count(&held, false);
        self.pins.freed(&held, &self.sums);
    }

    /// A collection has ended. Any peak before the first had garbage in it.
    pub fn collected(&mut self) {
        if self.run.collections == 0 {
            (self.run.peak, self.run.measured_peak, self.run.other_heap) = (0, 0, None);
            self.sums.summits.forget();
            self.sums.moments[PEAK] = self.sums.moments[PEAK].wrapping_add(1);
        }
        self.run.collections += 1;
        if !self.run.has_ended {
            self.run.survived = self.sums.level;
            self.sums.note_survivors(self.blocks.iter().map(|(.., held)| held), self.run.allocated);
            self.sums.moments[END] = self.sums.moments[END].wrapping_add(1);
            self.take_level(self.sums.is_exact);
        }
    }

    /// A number for this block that no later one at the same address gets. To learn of its free, a block
    /// that was not sampled is followed from now on, with a size of 0.
    pub fn identify(&mut self, id: usize, filter: &Filter) -> Option<u64> {
        if self.blocks.get(id).is_none() && !self.sums.is_exact && self.is_known() {
            self.run.allocated += 1;
            self.insert(
                id,
                Held { born: self.run.allocated, account: NOT_SAMPLED, ..Held::default() },
                filter,
                false,
            );
        }
        self.blocks.get(id).filter(|_| self.is_known()).map(|held| held.born)
    }

    /// A concatenation of `operands` has given the rope `id`.
    pub fn rope_made(&mut self, id: usize, operands: [usize; 2]) {
        for operand in operands {
            if let Some(Held { fate, .. }) = self.blocks.get_mut(operand) {
                self.fates.change(fate, fate.extended());
            }
        }
        if let Some(rope) = self.blocks.get_mut(id) {
            rope.born = self.run.allocated;
            self.fates.change(&mut rope.fate, Fate::Unused);
        }
    }

    /// Whether slices of `parent` are followed.
    pub fn could_be_pinned(&self, parent: usize) -> bool {
        self.blocks.get(parent).is_some_and(Pins::could_matter)
    }

    pub fn sliced(&mut self, slice: &Made<'_>, line: Line) {
        self.pins.sliced(&mut self.blocks, &self.sums, slice, line);
    }

    /// The heap is measured again once the peak has risen by a thousandth.
    #[inline(always)]
    pub fn questions(&mut self) -> Questions {
        let heap = self.run.peak > self.run.measured_peak;
        if heap {
            self.run.measured_peak = self.run.peak + self.run.peak / 1024;
        }
        Questions { heap, pins: self.pins.is_due_at(self.sums.level) && self.is_known() }
    }

    /// A heap cannot be smaller than its strings. Such a reading is ignored, unless samples with this mean
    /// `gap` could explain it.
    pub fn note_heap(&mut self, heap: u64, gap: u64) {
        let level = self.sums.level;
        let error =
            if self.sums.is_exact { 0.0 } else { profile::error_of_bytes(level, gap as f64) };
        let is_possible = |other: &i64| heap > 0 && *other as f64 >= -4.0 * error;
        let Some(other) = heap.checked_signed_diff(level).filter(is_possible) else { return };
        if !self.sums.is_exact && self.sums.summits.note_heap(heap, level) {
            self.mark_peak();
            // Asked again later, the heap could have garbage in it.
            self.run.measured_peak = level;
        } else if self.run.is_off_peak {
            return;
        }
        self.run.other_heap = Some(other);
    }

    /// The engine's whole heap at the peak.
    fn heap(&self) -> Option<u64> {
        self.run.other_heap.map(|other| self.run.peak.saturating_add_signed(other))
    }

    /// An estimate's highest value is too high a peak, and no estimate can be more than the measured heap.
    fn view(&self) -> View {
        let peak = if self.sums.is_exact { self.run.peak } else { self.sums.summits.peak() };
        self.sums.view(self.last_moments(), peak, self.heap().unwrap_or(u64::MAX))
    }

    pub fn peak(&self) -> u64 {
        self.view().peak
    }

    #[inline(always)]
    pub fn is_survey_due_before_freeing(&mut self, id: usize) -> bool {
        self.pins.is_due_before_freeing(|| self.blocks.get(id).filter(|_| !self.run.has_ended))
    }

    /// The strings that have slices. `None` if there is no memory for a survey.
    pub fn parents(&self) -> Option<Vec<Parent>> {
        self.is_known().then(|| self.pins.parents(&self.blocks))?
    }

    /// A parent's id, if it is still alive.
    pub fn id_of(&self, parent: Parent) -> Option<usize> {
        self.blocks.at(parent.place).filter(|(_, held)| held.born == parent.born).map(|(id, _)| id)
    }

    /// Finds the pinned strings from the engine's counts of `references`.
    pub fn survey(&mut self, references: &References, occasion: Occasion) {
        self.pins.survey(&mut self.blocks, &self.sums, references, occasion);
    }

    /// Returns false if the script had already ended: a second context is being torn down.
    pub fn script_ended(&mut self) -> bool {
        self.sums.moments = self.last_moments();
        !std::mem::replace(&mut self.run.has_ended, true)
    }

    /// The moments for a profile. If no end has been reported, as after a call to `exit`, the end is now.
    fn last_moments(&self) -> Moments {
        let ends_now = !self.run.has_ended && self.run.collections == 0;
        [self.sums.moments[PEAK], self.sums.moments[END].wrapping_add(ends_now.into())]
    }

    /// The profile's section, as that of one runtime (`parts`) of one run.
    pub fn figures(&self, tree: &Tree) -> profile::Live {
        let (view, run) = (self.view(), &self.run);
        let holdings = self.sums.holdings(view);
        let end_bytes = holdings.iter().map(|row| row.end_bytes).sum();
        let peak_bytes = holdings.iter().map(|row| row.peak_bytes).sum::<u64>().max(end_bytes);
        profile::Live {
            peak_bytes,
            highest_bytes: Some(self.sums.summits.highest())
                .filter(|&it| it > view.peak)
                .unwrap_or(0),
            heap_bytes: self.heap().unwrap_or(0),
            untracked_bytes: run.untracked,
            end_bytes,
            unfreed_bytes: self.sums.level,
            parts: 1,
            runs: 1,
            estimated: !self.sums.is_exact,
            lengths: self.sums.lengths(view),
            holdings,
            needs: self.sums.needs(view),
            pinned: self.pins.rows(tree),
            ..Default::default()
        }
    }

    pub fn samples(&self) -> Vec<Sample> {
        let Run { collections, noted_at, progress, .. } = self.run;
        self.sums.samples(self.view(), (collections == 0).then_some(noted_at..progress))
    }
}
