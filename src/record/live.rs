//! The strings that are alive, and their bytes at the peak and at the script's end.

use super::arena::Table;
use super::gauge::{Gauge, Moments};
use super::pins::Pins;
use super::sites::{Account, Line, Sites};
use crate::profile::{self, BUCKETS, LiveRow, Profile, Sample, Weight, bucket, power_span, span};

const PEAK: usize = 0;
const END: usize = 1;

#[derive(Clone, Copy)]
pub struct LiveString {
    pub length: u64,
    pub bytes: u64,
    /// If it was sampled: its account, and how many strings it stands for.
    pub sample: Option<(Account, f32)>,
}

pub struct Live {
    strings: Table<usize, LiveString, { usize::MAX }>,
    moments: Moments<2>,
    /// Whether the script has ended, and made no string since.
    ended: bool,
    reported: bool,
    total: Gauge<2>,
    peak: u64,
    highest_since_tick: u64,
    by_length: [Gauge<2>; BUCKETS],
    by_account: Table<Account, Gauge<2>, { usize::MAX }>,
    pub pins: Pins,
}

impl Default for Live {
    fn default() -> Self {
        Self {
            strings: Table::default(),
            moments: [0; 2],
            ended: false,
            reported: false,
            total: Gauge::default(),
            peak: 0,
            highest_since_tick: 0,
            by_length: [Gauge::default(); BUCKETS],
            by_account: Table::default(),
            pins: Pins::default(),
        }
    }
}

impl Live {
    #[inline]
    pub fn made(&mut self, id: usize, string: LiveString) {
        (self.ended, self.reported) = (false, true);
        let Ok(stale) = self.strings.replace(id, string) else { return };
        // An id that comes again was freed without a word.
        if let Some(stale) = stale {
            self.pins.parent_freed(id);
            self.account(stale, false);
        }
        self.account(string, true);
        self.pins.string_made();
    }

    pub fn grown(&mut self, id: usize, length: u64, bytes: u64) {
        if let Some(slot) = self.strings.get_mut(&id) {
            let grown = LiveString { length, bytes, ..*slot };
            let before = std::mem::replace(slot, grown);
            self.account(before, false);
            self.account(grown, true);
        }
    }

    #[inline]
    pub fn freed(&mut self, id: usize) {
        match self.strings.remove(&id) {
            Some(string) => {
                self.account(string, false);
                if Pins::could_matter(string.bytes) {
                    self.pins.parent_freed(id);
                }
            }
            None => self.pins.freed(id),
        }
    }

    /// Whether slices of `parent` are followed.
    pub fn could_be_pinned(&self, parent: usize) -> bool {
        self.strings.get(&parent).is_some_and(|parent| Pins::could_matter(parent.bytes))
    }

    pub fn sliced(&mut self, id: usize, parent_id: usize, length: u64, line: Line) {
        if let Some(parent) = self.strings.get(&parent_id) {
            let bytes = u128::from(length.min(parent.length)) * u128::from(parent.bytes)
                / u128::from(parent.length.max(1));
            self.pins.sliced(id, bytes as u64, parent_id, parent.bytes, line);
        }
    }

    /// Returns false if the script had already ended: a second runtime is being torn down.
    pub fn script_ended(&mut self) -> bool {
        self.moments[END] += u64::from(!self.ended);
        !std::mem::replace(&mut self.ended, true)
    }

    pub fn has_ended(&self) -> bool {
        self.ended
    }

    pub fn level(&self) -> u64 {
        self.total.level()
    }

    pub fn highest_since_tick(&self) -> u64 {
        self.highest_since_tick
    }

    /// The highest level since the last call, and the present one.
    pub fn tick(&mut self) -> [u64; 2] {
        [std::mem::replace(&mut self.highest_since_tick, self.total.level()), self.total.level()]
    }

    #[inline(always)]
    fn account(&mut self, string: LiveString, alive: bool) {
        let moments = self.moments;
        let change = |gauge: &mut Gauge<2>, bytes| {
            if alive { gauge.change(bytes, 0, moments) } else { gauge.change(0, bytes, moments) }
        };
        change(&mut self.total, string.bytes);
        change(&mut self.by_length[bucket(string.length)], string.bytes);
        if let Some((account, stands_for)) = string.sample
            && let Some(gauge) = self.by_account.slot(account, Gauge::default)
        {
            change(gauge, (string.bytes as f64 * f64::from(stands_for)).round() as u64);
        }
        self.highest_since_tick = self.highest_since_tick.max(self.total.level());
        if self.total.level() > self.peak {
            self.peak = self.total.level();
            self.moments[PEAK] += 1;
        }
    }

    pub fn fill(&self, profile: &mut Profile, sites: &Sites) {
        // A script that has not ended, or ended by leaving the process, ends now.
        let moments = [self.moments[PEAK], self.moments[END] + u64::from(!self.ended)];
        let mut lengths: Vec<LiveRow> = Vec::new();
        for (bucket, [peak_bytes, end_bytes]) in
            self.by_length.iter().map(|gauge| gauge.at(moments)).enumerate()
        {
            let length = power_span(span(bucket)[1]);
            match lengths.last_mut().filter(|row| row.length == length) {
                Some(row) => {
                    *row = LiveRow {
                        length,
                        peak_bytes: row.peak_bytes + peak_bytes,
                        end_bytes: row.end_bytes + end_bytes,
                    }
                }
                None if peak_bytes > 0 || end_bytes > 0 => {
                    lengths.push(LiveRow { length, peak_bytes, end_bytes })
                }
                None => {}
            }
        }
        if !profile.sites.stacks.is_empty() {
            profile.sites.samples.extend(self.by_account.iter().map(|(&(stack, cause), gauge)| {
                let [peak_bytes, end_bytes] = gauge.at(moments);
                Sample {
                    stack,
                    cause,
                    weight: Weight { peak_bytes, end_bytes, ..Weight::default() },
                }
            }));
        }
        profile.live = Some(profile::Live {
            peak_bytes: self.peak,
            end_bytes: self.total.at(moments)[END],
            unfreed_bytes: self.total.level(),
            parts: 1,
            runs: 1,
            unreported: !self.reported,
            lengths,
            pinned: self.pins.rows(sites),
        });
    }
}
