//! The blocks that are alive, and their size at the peak and at the script's end.

use super::growth::{Progress, Trend};
use super::peaks::{Gauge, Moments};
use super::pins::Pins;
use crate::profile::{
    self, BUCKETS, Cause, HeldRow, Holding, LiveRow, Ropes, Sample, Weight, bucket, span,
};
use crate::record::block::Made;
use crate::record::counts::histograms::Histograms;
use crate::record::stacks::accounts::{Account, share};
use crate::record::stacks::tree::{Line, Tree, UNSAMPLED};
use crate::record::storage::arena::Ledger;
use crate::record::storage::id_map::IdMap;

const PEAK: usize = 0;
const END: usize = 1;
const NOT_SAMPLED: u32 = u32::MAX;

#[derive(Clone, Copy, Default)]
struct Held {
    chars: u64,
    /// What had been allocated when it was made.
    born: u64,
    /// Its header and slack.
    overhead: u32,
    /// If it was sampled: its place in `Live::accounts`, and how many blocks it stands for.
    account: u32,
    stands_for: f32,
    bucket: u8,
    holding: Holding,
    fate: Fate,
}

impl Held {
    fn size(&self) -> u64 {
        self.chars + u64::from(self.overhead)
    }
}

/// What has become of a rope so far.
#[derive(Clone, Copy, Default, PartialEq)]
enum Fate {
    #[default]
    NoRope,
    Unused,
    Extended,
    FlattenedAtOnce,
    FlattenedLater,
    FlattenedAgain,
}

/// One account's characters, overhead and widened characters: those seen, and those inferred.
#[derive(Clone, Copy, Default)]
struct Share(Gauge<6>, Trend);

impl Share {
    fn level(&self) -> u64 {
        let [chars, overhead, _, more_chars, more_overhead, _] = self.0.levels;
        chars + overhead + more_chars + more_overhead
    }
}

struct ByLength([Gauge<1>; BUCKETS]);

impl Default for ByLength {
    fn default() -> Self {
        Self([Gauge::default(); BUCKETS])
    }
}

/// Accounts are scaled to the exact total of their group: the kinds that one cause can make.
fn group(holding: Holding) -> Holding {
    if holding < Holding::Slice { Holding::Latin1 } else { holding }
}

#[derive(Default)]
pub struct Live {
    blocks: IdMap<Held>,
    moments: Moments,
    /// Whether the script has ended, and made no string since.
    pub has_ended: bool,
    pub level: u64,
    peak: u64,
    /// The rest of the engine's heap, and the peak above which it is to be measured again.
    pub other_heap: Option<u64>,
    measured_peak: u64,
    allocated: u64,
    untracked: u64,
    progress: Progress,
    /// Blocks, characters and overhead.
    by_holding: [Gauge<3>; Holding::ALL.len()],
    by_length: ByLength,
    accounts: Ledger<(Account, Holding), Share, { usize::MAX }>,
    fates: [u64; Fate::FlattenedAgain as usize + 1],
    pub pins: Pins,
}

#[inline(always)]
fn overhead(made: &Made<'_>) -> u32 {
    (made.size() - made.bytes).try_into().unwrap_or(u32::MAX)
}

impl Live {
    /// `sample` is its account, and the probability with which it was chosen.
    #[inline(always)]
    pub fn made(&mut self, made: &Made<'_>, sample: Option<(Account, f64)>) {
        let account = sample.and_then(|(id, _)| self.accounts.index((id, group(made.holding))));
        if made.cause == Cause::Flatten {
            self.flattened(made.origin.parent);
        }
        self.allocated += made.size();
        self.progress.advance(made.size());
        self.has_ended = false;
        let held = Held {
            chars: made.bytes,
            born: self.allocated,
            overhead: overhead(made),
            account: account.unwrap_or(NOT_SAMPLED),
            stands_for: sample.map_or(0.0, |(_, probability)| probability.recip() as f32),
            bucket: bucket(made.length) as u8,
            holding: made.holding,
            fate: Fate::NoRope,
        };
        if self.insert(made.block.id, held) {
            self.count(held, true);
            self.pins.string_made();
        }
    }

    #[inline(always)]
    fn insert(&mut self, id: usize, held: Held) -> bool {
        let replaced = self.blocks.replace(id, held);
        match replaced {
            // An id that comes again was freed without a word.
            Ok(Some(stale)) => self.release(id, stale),
            Ok(None) => {}
            Err(_) => self.untracked += held.size(),
        }
        replaced.is_ok()
    }

    #[inline(always)]
    pub fn grown(&mut self, made: &Made<'_>) {
        if let Some(held) = self.blocks.get_mut(made.block.id) {
            let before = *held;
            (held.chars, held.overhead) = (made.bytes, overhead(made));
            held.bucket = bucket(made.length) as u8;
            let after = *held;
            self.count(before, false);
            self.count(after, true);
        }
    }

    pub fn moved(&mut self, from: usize, to: usize) {
        if let Some(held) = self.blocks.remove(from) {
            if !self.insert(to, held) {
                self.release(from, held);
            }
            self.pins.moved(from, to);
        }
    }

    /// Counts the lifetime of a string that died during the run. Returns `None` if the id is not
    /// known, and else whether `pins` is still to be told.
    #[inline(always)]
    pub fn freed(&mut self, id: usize, histograms: Option<&Histograms>) -> Option<bool> {
        let held = self.blocks.remove(id)?;
        self.count(held, false);
        if let Some(histograms) =
            histograms.filter(|_| !self.has_ended && held.holding <= Holding::Slice)
        {
            histograms.count_lifetime(held.bucket, self.allocated - held.born);
        }
        Some(held.holding == Holding::Slice || Pins::could_matter(held.size()))
    }

    #[cold]
    fn release(&mut self, id: usize, held: Held) {
        self.count(held, false);
        self.pins.freed(id);
    }

    /// Whether slices of `parent` are followed.
    pub fn could_be_pinned(&self, parent: usize) -> bool {
        self.pins.knows(parent)
            || self.blocks.get(parent).is_some_and(|parent| Pins::could_matter(parent.size()))
    }

    pub fn sliced(&mut self, slice: &Made<'_>, line: Line) {
        if let Some(parent) = self.blocks.get(slice.origin.parent) {
            let unit_bytes = parent.chars as f32 / slice.origin.length.max(1) as f32;
            self.pins.sliced(slice, parent.size(), unit_bytes, line);
        }
    }

    /// A concatenation of `operands` has given the rope `id`.
    pub fn rope_made(&mut self, id: usize, operands: [usize; 2]) {
        for operand in operands {
            self.change_fate(operand, |held| match held.fate {
                Fate::Unused => Fate::Extended,
                fate => fate,
            });
        }
        let now = self.allocated;
        self.change_fate(id, |held| {
            held.born = now;
            Fate::Unused
        });
    }

    fn flattened(&mut self, rope: usize) {
        let now = self.allocated;
        self.change_fate(rope, |held| match held.fate {
            Fate::NoRope => Fate::NoRope,
            Fate::Unused | Fate::Extended if held.born == now => Fate::FlattenedAtOnce,
            Fate::Unused | Fate::Extended => Fate::FlattenedLater,
            _ => Fate::FlattenedAgain,
        });
    }

    fn change_fate(&mut self, id: usize, change: impl FnOnce(&mut Held) -> Fate) {
        if let Some(held) = self.blocks.get_mut(id) {
            let fate = change(held);
            let before = &mut self.fates[std::mem::replace(&mut held.fate, fate) as usize];
            *before = before.saturating_sub(1);
            self.fates[fate as usize] += 1;
        }
    }

    /// Whether the peak has risen by enough, since this was last true, to measure the heap again.
    #[inline(always)]
    pub fn has_new_peak(&mut self) -> bool {
        let has_risen = self.peak > self.measured_peak;
        if has_risen {
            self.measured_peak = self.peak + self.peak / 1024;
        }
        has_risen
    }

    /// Returns false if the script had already ended: a second context is being torn down.
    pub fn script_ended(&mut self) -> bool {
        self.moments = self.last_moments();
        !std::mem::replace(&mut self.has_ended, true)
    }

    #[inline(always)]
    fn count(&mut self, held: Held, alive: bool) {
        let (moments, overhead) = (self.moments, u64::from(held.overhead));
        self.by_holding[held.holding as usize].change([1, held.chars, overhead], alive, moments);
        if held.holding != Holding::RopeNode {
            self.by_length.0[usize::from(held.bucket)].change([held.size()], alive, moments);
        }
        if held.account != NOT_SAMPLED {
            let widened = if held.holding == Holding::Widened { held.chars } else { 0 };
            self.count_sample(
                held.account,
                held.stands_for,
                [held.chars, overhead, widened],
                alive,
            );
        }
        self.level = if alive { self.level + held.size() } else { self.level - held.size() };
        if alive && self.level > self.peak {
            self.peak = self.level;
            self.moments[PEAK] = self.moments[PEAK].wrapping_add(1);
        }
    }

    #[cold]
    fn count_sample(&mut self, account: u32, stands_for: f32, seen: [u64; 3], alive: bool) {
        let share = self.accounts.at(account);
        let blocks = if alive { stands_for } else { -stands_for };
        share.1.note(share.level(), blocks, &self.progress);
        let inferred = seen.map(|bytes| (bytes as f64 * f64::from(stands_for - 1.0)) as u64);
        share.0.change(bytemuck::cast([seen, inferred]), alive, self.moments);
    }

    /// A script that has not ended, or ended by leaving the process, ends now.
    fn last_moments(&self) -> Moments {
        [self.moments[PEAK], self.moments[END].wrapping_add((!self.has_ended).into())]
    }

    pub fn figures(&self, tree: &Tree) -> profile::Live {
        let moments = self.last_moments();
        let lengths = self.by_length.0.iter().zip(0..).map(|(gauge, bucket)| {
            let [[peak_bytes], [end_bytes]] = gauge.at(moments);
            LiveRow { length: span(bucket), peak_bytes, end_bytes }
        });
        let holdings = Holding::ALL.into_iter().zip(&self.by_holding).map(|(holding, gauge)| {
            let [[peak_blocks, peak_chars, overhead], end] = gauge.at(moments);
            let (peak_bytes, end_bytes) = (peak_chars + overhead, end[1] + end[2]);
            HeldRow { holding, peak_blocks, peak_bytes, peak_chars, end_bytes }
        });
        profile::Live {
            peak_bytes: self.peak,
            heap_bytes: self.other_heap.map_or(0, |other| other.saturating_add(self.peak)),
            together_bytes: 0,
            untracked_bytes: self.untracked,
            end_bytes: holdings.clone().map(|row| row.end_bytes).sum(),
            unfreed_bytes: self.level,
            parts: 1,
            runs: 1,
            unreported: false,
            lengths: lengths.filter(|row| row.peak_bytes > 0 || row.end_bytes > 0).collect(),
            holdings: holdings.filter(|row| row.peak_blocks > 0 || row.end_bytes > 0).collect(),
            pinned: self.pins.rows(tree),
        }
    }

    pub fn rope_fates(&self) -> Ropes {
        let [_, _, extended, flattened_at_once, flattened_later, flattened_again] = self.fates;
        let followed = self.fates[1..].iter().sum();
        let none = Ropes::default();
        Ropes { followed, extended, flattened_at_once, flattened_later, flattened_again, ..none }
    }

    /// What each stack holds, scaled so that the stacks add up to the exact totals.
    pub fn samples(&self) -> Vec<Sample> {
        let (moments, mut samples) = (self.last_moments(), Vec::new());
        for kind in Holding::ALL.into_iter().filter(|&holding| group(holding) == holding) {
            let accounts = self.accounts.iter().filter(|((_, of), _)| *of == kind);
            let shares = |moment: usize, figure: usize| {
                let exact = |holding: Holding| {
                    let [_, chars, overhead] =
                        self.by_holding[holding as usize].at(moments)[moment];
                    [chars, overhead, if holding == Holding::Widened { chars } else { 0 }][figure]
                };
                let total = Holding::ALL.into_iter().filter(|&of| group(of) == kind).map(exact);
                let levels = accounts.clone().map(|(_, share)| share.0.at(moments)[moment]);
                share(total.sum(), levels.map(|levels| (levels[figure], levels[3 + figure] as f64)))
            };
            let [chars, overhead, widened] = [0, 1, 2].map(|figure| shares(PEAK, figure));
            let [end_chars, end_overhead] = [0, 1].map(|figure| shares(END, figure));
            let rises = accounts.clone().map(|((account, _), share)| {
                (account, share.1.rise(share.level(), &self.progress))
            });
            let rest = ((UNSAMPLED, Cause::Other), None);
            samples.extend(rises.chain([rest]).enumerate().map(|(row, ((stack, cause), rise))| {
                let weight = Weight {
                    peak_bytes: chars[row] + overhead[row],
                    peak_chars: chars[row],
                    peak_widened: widened[row],
                    end_bytes: end_chars[row] + end_overhead[row],
                    ..Weight::default()
                };
                Sample { stack, cause, weight, rise }
            }));
        }
        samples
    }
}
