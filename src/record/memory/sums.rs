//! The live blocks added up: by kind, by length and by stack, now, at the peak and at the end.

use super::growth::Trend;
use super::held::{Held, NOT_SAMPLED, times};
use super::peaks::{END, Gauge, Moments, PEAK};
use super::summits::Summits;
use crate::profile::{
    BUCKETS, Cause, HeldRow, Holding, LiveRow, NeedRow, Sample, Weight, Width, span,
};
use crate::record::stacks::accounts::{Account, share};
use crate::record::stacks::tree::UNSAMPLED;
use crate::record::storage::arena::Ledger;
use std::ops::Range;

/// Blocks are counted in these parts, since a sample stands for no whole number of them.
const BLOCK: u64 = 256;

const WIDTHS: u32 = Width::ALL.len() as u32;

/// One account's characters, overhead and widened characters: those seen, and those inferred.
#[derive(Clone, Copy, Default)]
struct Share(Gauge<6>, Trend);

fn size([chars, overhead, _, more_chars, more_overhead, _]: [u64; 6]) -> u64 {
    chars + overhead + more_chars + more_overhead
}

/// Accounts are scaled to the total of their group: the kinds that one cause can make.
fn group(holding: Holding) -> Holding {
    if holding < Holding::Slice { Holding::Latin1 } else { holding }
}

/// How to read the gauges for a profile: at which moments, and what their levels then are multiplied by.
#[derive(Clone, Copy)]
pub struct View {
    moments: Moments,
    scales: [f64; 2],
    /// The level at the peak, once scaled, and whether that is the one at the end.
    pub peak: u64,
    peaks_at_end: bool,
}

impl View {
    fn unscaled<const N: usize>(self, gauge: &Gauge<N>) -> [[u64; N]; 2] {
        let levels = gauge.at(self.moments);
        if self.peaks_at_end { [levels[END]; 2] } else { levels }
    }

    fn of<const N: usize>(self, gauge: &Gauge<N>) -> [[u64; N]; 2] {
        let levels = self.unscaled(gauge);
        [PEAK, END]
            .map(|moment| levels[moment].map(|level| (level as f64 * self.scales[moment]) as u64))
    }
}

pub struct Sums {
    /// Whether every block is followed, so that each stands only for itself.
    pub is_exact: bool,
    pub level: u64,
    pub moments: Moments,
    /// Kept only if the level is an estimate.
    pub summits: Summits,
    /// Blocks, characters and overhead.
    by_holding: [Gauge<3>; Holding::ALL.len()],
    by_length: [Gauge<1>; BUCKETS],
    /// The characters that the samples stand for.
    by_width: [Gauge<1>; Width::ALL.len()],
    accounts: Ledger<(Account, Holding), Share, { usize::MAX }>,
}

impl Sums {
    pub fn new(is_exact: bool) -> Self {
        let (level, moments, by_holding, by_width, accounts) = Default::default();
        Self {
            is_exact,
            level,
            moments,
            summits: Summits::default(),
            by_holding,
            by_width,
            by_length: [Gauge::default(); BUCKETS],
            accounts,
        }
    }

    /// For [`Held::account`], which has no room for the width apart.
    pub fn account(&mut self, account: Account, holding: Holding, width: Width) -> Option<u32> {
        Some(self.accounts.index((account, group(holding)))? * WIDTHS + width as u32)
    }

    /// What an amount of this block stands for.
    #[inline(always)]
    pub fn scaled(&self, held: &Held, amount: u64) -> u64 {
        held.scaled(amount, self.is_exact)
    }

    #[inline(always)]
    pub fn count(&mut self, held: &Held, alive: bool) {
        self.count_as(held, alive, self.is_exact);
    }

    /// The same for a caller that knows `is_exact` when it is compiled.
    #[inline(always)]
    pub fn count_as(&mut self, held: &Held, alive: bool, is_exact: bool) {
        let (chars, overhead) = (u64::from(held.chars), u64::from(held.overhead));
        let amounts = match is_exact {
            true => [BLOCK, chars, overhead],
            false => [BLOCK, chars, overhead].map(|amount| held.scaled(amount, false)),
        };
        let size = amounts[1] + amounts[2];
        self.by_holding[held.holding as usize].change(amounts, alive, self.moments);
        if held.holding != Holding::RopeNode {
            self.by_length[usize::from(held.bucket)].change([size], alive, self.moments);
        }
        if held.account != NOT_SAMPLED {
            self.count_sample(held, alive);
        }
        self.level = if alive { self.level + size } else { self.level - size };
    }

    #[cold]
    fn count_sample(&mut self, held: &Held, alive: bool) {
        if !self.is_exact {
            self.summits.count(held, alive);
        }
        let widened = if held.holding == Holding::Widened { held.chars } else { 0 };
        let seen = [held.chars, held.overhead, widened].map(u64::from);
        let inferred = seen.map(|bytes| times(bytes, held.stands_for - 1.0));
        self.by_width[(held.account % WIDTHS) as usize].change(
            [seen[0] + inferred[0]],
            alive,
            self.moments,
        );
        let share = self.accounts.at(held.account / WIDTHS);
        share.0.change(bytemuck::cast([seen, inferred]), alive, self.moments);
        share.1.count_blocks(if alive { held.stands_for } else { -held.stands_for });
    }

    /// Adds what each stack holds now to its history.
    pub fn note_levels(&mut self, run: &Range<u64>) {
        for account in 0..self.accounts.len() as u32 {
            let Share(gauge, trend) = self.accounts.at(account);
            trend.note(size(gauge.levels), run);
        }
    }

    /// A collection has left these `blocks`, of all the `allocated` bytes.
    pub fn note_survivors<'a>(&mut self, blocks: impl Iterator<Item = &'a Held>, allocated: u64) {
        (0..self.accounts.len() as u32).for_each(|at| self.accounts.at(at).1.survivors = [0; 8]);
        for held in blocks.filter(|held| held.account != NOT_SAMPLED) {
            let eighth = ((held.born - 1) / allocated.div_ceil(8)) as usize;
            self.accounts.at(held.account / WIDTHS).1.survivors[eighth] +=
                times(held.size(), held.stands_for);
        }
    }

    /// A view in which the peak is `peak`, unless the end is higher, and both are held to `most`.
    pub fn view(&self, moments: Moments, peak: u64, most: u64) -> View {
        let bytes = [PEAK, END].map(|moment| {
            let levels = self.by_holding.iter().map(|gauge| gauge.at(moments)[moment]);
            levels.map(|[_, chars, overhead]| chars + overhead).sum::<u64>()
        });
        let peaks_at_end = bytes[END] >= peak.min(most);
        let bytes = if peaks_at_end { [bytes[END]; 2] } else { bytes };
        let peak = peak.max(bytes[END]).min(most);
        let [at_peak, at_end] = bytes.map(|bytes| peak as f64 / bytes.max(1) as f64);
        let scales = [at_peak, at_end.min(1.0)];
        View { moments, scales, peak, peaks_at_end }
    }

    pub fn lengths(&self, view: View) -> Vec<LiveRow> {
        let rows = self.by_length.iter().zip(0..).map(|(gauge, bucket)| {
            let [[peak_bytes], [end_bytes]] = view.of(gauge);
            LiveRow { length: span(bucket), peak_bytes, end_bytes }
        });
        rows.filter(|row| row.peak_bytes > 0 || row.end_bytes > 0).collect()
    }

    pub fn needs(&self, view: View) -> Vec<NeedRow> {
        let rows = Width::ALL.into_iter().zip(&self.by_width).map(|(need, gauge)| {
            let [[peak_chars], [end_chars]] = view.of(gauge);
            NeedRow { need, peak_chars, end_chars }
        });
        rows.filter(|row| row.peak_chars > 0 || row.end_chars > 0).collect()
    }

    pub fn holdings(&self, view: View) -> Vec<HeldRow> {
        let rows = Holding::ALL.into_iter().zip(&self.by_holding).map(|(holding, gauge)| {
            let [[blocks, peak_chars, overhead], end] = view.of(gauge);
            let (peak_bytes, end_bytes) = (peak_chars + overhead, end[1] + end[2]);
            HeldRow {
                holding,
                peak_blocks: blocks.div_ceil(BLOCK),
                peak_bytes,
                peak_chars,
                end_bytes,
            }
        });
        rows.filter(|row| row.peak_blocks > 0 || row.end_bytes > 0).collect()
    }

    /// What each stack holds, scaled so that the stacks add up to the totals. They get histories if
    /// there is the last part of a `run`, since levels were noted.
    pub fn samples(&self, view: View, run: Option<Range<u64>>) -> Vec<Sample> {
        let mut samples = Vec::new();
        for kind in Holding::ALL.into_iter().filter(|&holding| group(holding) == holding) {
            let accounts = self.accounts.iter().filter(|((_, of), _)| *of == kind);
            let shares = |moment: usize, figure: usize| {
                let total = |holding: Holding| {
                    let [_, chars, overhead] = view.of(&self.by_holding[holding as usize])[moment];
                    [chars, overhead, if holding == Holding::Widened { chars } else { 0 }][figure]
                };
                let total = Holding::ALL.into_iter().filter(|&of| group(of) == kind).map(total);
                let levels = accounts.clone().map(|(_, share)| view.unscaled(&share.0)[moment]);
                share(total.sum(), levels.map(|levels| (levels[figure], levels[3 + figure] as f64)))
            };
            let [chars, overhead, widened] = [0, 1, 2].map(|figure| shares(PEAK, figure));
            let [end_chars, end_overhead] = [0, 1].map(|figure| shares(END, figure));
            let rises = accounts.clone().map(|((account, _), Share(gauge, trend))| {
                let rise = match &run {
                    Some(run) => trend.rise(size(view.unscaled(gauge)[END]), run),
                    None => trend.rise_of_survivors(),
                };
                (account, rise)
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
