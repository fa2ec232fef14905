//! Everything beyond the dense counters. It is behind a lock, which the owner takes only for the
//! strings that are sampled, very long, or followed.

use super::duplicates::{self, Duplicates, Grains};
use super::history::History;
use super::lineage::{Lineage, Step};
use super::live::{Live, LiveString};
use super::sampler::Sampler;
use super::sites::{FrameId, Sites};
use super::sparse::Sparse;
use super::stack::{LINE_FRAMES, MAX_FRAMES};
use super::{Amount, Options};
use crate::profile::{Cause, Profile};
use crate::scan::Chars;
use std::time::Instant;

/// The most that the sampling clock advances between two readings of the time.
const TICK: u64 = 256 * 1024;

/// A new string, with all that the events before it told.
pub struct Made<'a> {
    pub chars: Option<Chars<'a>>,
    pub length: u64,
    pub bytes: u64,
    pub cause: Cause,
    /// The lengths of a concatenation's operands.
    pub operands: [u64; 2],
    /// An address in a string that it was copied from, and how many units were.
    pub source: Option<(usize, u64)>,
    /// Whether it is long enough for its descent to be followed.
    pub is_long: bool,
    /// The sampling clock, this string included.
    pub clock: u64,
    /// All strings so far, this one included.
    pub total: Amount,
    /// The clock plus the units appended by concatenations: how much has been built so far.
    pub work: u64,
}

/// What is waiting for a string's stack.
#[derive(Clone, Copy)]
pub struct Claims {
    /// The probability with which the string was sampled.
    sample: Option<f64>,
    step: Option<Step>,
    duplicate: Option<Grains>,
    hash: Option<u64>,
}

impl Claims {
    /// The frames that are needed, if any.
    pub fn depth(&self) -> Option<usize> {
        let line = self.step.is_some() || self.duplicate.is_some();
        self.sample.map(|_| MAX_FRAMES).or(line.then_some(LINE_FRAMES))
    }
}

pub struct Detail {
    pub sparse: Sparse,
    pub sites: Sites,
    pub history: History,
    pub live: Option<Box<Live>>,
    pub duplicates: Option<Box<Duplicates>>,
    sampler: Sampler,
    lineage: Lineage,
    /// The totals when the stack source was last removed, or `None` while there is one.
    sourceless_since: Option<Amount>,
    had_source: bool,
    next_tick: u64,
    /// The string just recorded and its hash, until it is given an id.
    pub last: Option<(LiveString, Option<u64>)>,
}

impl Detail {
    pub fn new(options: &Options, epoch: Instant) -> Self {
        Self {
            sparse: Sparse::default(),
            sites: Sites::default(),
            history: History::new(epoch),
            live: options.live.then(Box::default),
            duplicates: options
                .finds_duplicates()
                .then(|| Box::new(Duplicates::new(options.show_contents))),
            sampler: Sampler::new(options.sample_bytes),
            lineage: Lineage::default(),
            sourceless_since: Some(Amount::default()),
            had_source: false,
            next_tick: 0,
            last: None,
        }
    }

    pub fn has_source(&self) -> bool {
        self.sourceless_since.is_none()
    }

    pub fn set_has_source(&mut self, has_source: bool, total: Amount) {
        if let Some(since) = self.sourceless_since {
            self.sites.charge_engine(total.since(since));
        }
        self.sourceless_since = (!has_source).then_some(total);
        self.had_source |= has_source;
    }

    /// The next string that takes the clock past this must come here.
    pub fn due(&self) -> u64 {
        if self.has_source() { self.sampler.due().min(self.next_tick) } else { self.next_tick }
    }

    #[inline]
    pub fn observe(&mut self, made: &Made<'_>) -> Claims {
        let has_source = self.has_source();
        let sample = if has_source { self.sampler.choose(made.clock, made.bytes) } else { None };
        if made.clock > self.next_tick {
            self.tick(made.total);
            // Short runs get a finer timeline.
            self.next_tick = made.clock + (made.clock / 64).clamp(1024, TICK);
        }
        let step = if has_source && made.is_long { self.lineage.observe(made) } else { None };
        let (hash, duplicate) = match (&mut self.duplicates, made.chars) {
            (Some(duplicates), Some(chars)) => {
                duplicates.observe(duplicates::hash(chars), made.bytes, Some(chars))
            }
            _ => (None, None),
        };
        Claims { sample, step, duplicate, hash }
    }

    #[inline]
    pub fn attribute(&mut self, made: &Made<'_>, claims: Claims, frames: &[FrameId]) {
        let charge = |probability: f64| {
            (
                self.sites.charge(frames, made.cause, made.bytes, probability),
                probability.recip() as f32,
            )
        };
        let sample = claims.sample.map(charge);
        if let Some(step) = claims.step {
            self.lineage.charge(step, self.sites.line(frames), made.cause);
        }
        if let Some(grains) = claims.duplicate {
            self.charge_duplicate(grains, frames);
        }
        self.last =
            Some((LiveString { length: made.length, bytes: made.bytes, sample }, claims.hash));
    }

    pub fn freed(&mut self, id: usize) {
        self.live.iter_mut().for_each(|live| live.freed(id));
        self.duplicates.iter_mut().for_each(|duplicates| duplicates.freed(id));
    }

    pub fn charge_duplicate(&mut self, grains: Grains, frames: &[FrameId]) {
        let line = self.sites.line(frames);
        self.duplicates.iter_mut().for_each(|duplicates| duplicates.charge(grains, line));
    }

    /// Brings the timeline up to date, and returns the time.
    pub fn tick(&mut self, total: Amount) -> u64 {
        self.history.tick(total, self.live.as_mut().map_or([0; 2], |live| live.tick()))
    }

    /// Ends the current phase, and starts one if there is a `name`.
    pub fn mark(&mut self, name: Option<&str>, total: Amount) {
        let now_us = self.tick(total);
        self.history.mark(name, now_us, total);
    }

    /// Makes what follows independent of what came before: see [`Profile::since`].
    pub fn begin_stretch(&mut self, total: Amount) {
        self.set_has_source(self.has_source(), total);
        self.sites.settle(total);
        self.sampler.restart();
    }

    /// Adds the sections that hang on the totals, which `profile` must already hold.
    pub fn fill(&mut self, profile: &mut Profile, total: Amount) {
        if self.had_source {
            self.set_has_source(self.has_source(), total);
            profile.sites = self.sites.snapshot(total);
        }
        profile.meta.folded |= self.sites.folded;
        profile.copying = self.lineage.rows(&self.sites);
        self.history.fill(
            profile,
            total,
            self.live.as_ref().map_or(0, |live| live.highest_since_tick()),
        );
        if let Some(live) = &self.live {
            live.fill(profile, &self.sites);
        }
        profile.duplicates =
            self.duplicates.as_ref().map(|duplicates| duplicates.snapshot(&self.sites));
    }
}
