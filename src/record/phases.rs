//! When strings were made: the phases between marks, and the timeline.

use super::counts::totals::Amount;
use super::stacks::names::{Name, Names};
use super::storage::arena::{ArenaVec, Table, entries_in, try_push};
use crate::profile::{Mark, Phase, Profile, Row, Site, Timeline, TimelinePoint};
use std::time::Instant;

const MAX_POINTS: usize = 256;
const FIRST_INTERVAL_US: u64 = 64;
/// Later marks still count in their phases, but are not on the timeline.
const MAX_MARKS: usize = 4096;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Label {
    Unmarked,
    Named(Name),
    /// A name that there was no room for.
    Other,
}

#[derive(Clone, Copy)]
struct OpenPhase {
    label: Label,
    start_us: u64,
    start: Amount,
}

impl OpenPhase {
    fn until(self, now_us: u64, now: Amount) -> Phase {
        let (duration_us, Amount { count: strings, bytes }) =
            (now_us.saturating_sub(self.start_us), now.since(self.start));
        Phase {
            name: String::new(),
            count: 1,
            first_us: self.start_us,
            duration_us,
            strings,
            bytes,
            worst_duration_us: duration_us,
            worst_strings: strings,
            worst_bytes: bytes,
        }
    }
}

pub struct Phases {
    epoch: Instant,
    names: Names,
    current: Option<OpenPhase>,
    named: Table<Name, Option<Phase>, { entries_in(10) }>,
    unmarked: Option<Phase>,
    other: Option<Phase>,
    /// Each mark's label, start and duration.
    marks: ArenaVec<(Label, u64, u64)>,
    timeline: Timeline,
    /// What the timeline holds so far.
    plotted: Amount,
    live_bytes: u64,
}

impl Phases {
    pub fn new(epoch: Instant) -> Self {
        let mut phases = Self {
            epoch,
            names: Names::default(),
            current: None,
            named: Table::default(),
            unmarked: None,
            other: None,
            marks: ArenaVec::default(),
            timeline: Timeline {
                interval_us: FIRST_INTERVAL_US,
                points: Vec::with_capacity(MAX_POINTS),
                marks: Vec::new(),
            },
            plotted: Amount::default(),
            live_bytes: 0,
        };
        phases.begin(Amount::default());
        phases
    }

    fn now_us(&self) -> u64 {
        self.epoch.elapsed().as_micros() as u64
    }

    /// Puts all that was made since the last tick in the present interval. Returns the time.
    pub fn tick(&mut self, now: Amount, live_bytes: u64, highest_live_bytes: u64) -> u64 {
        let now_us = self.now_us();
        plot(
            &mut self.timeline,
            now_us,
            now.since(self.plotted),
            self.live_bytes,
            highest_live_bytes,
        );
        (self.plotted, self.live_bytes) = (now, live_bytes);
        now_us
    }

    /// Starts a thread's first phase, unless one is open.
    pub fn begin(&mut self, now: Amount) {
        let start_us = self.now_us();
        self.current.get_or_insert(OpenPhase { label: Label::Unmarked, start_us, start: now });
    }

    /// Ends the open phase, and starts one if there is a `name`.
    pub fn mark(&mut self, name: Option<&str>, now_us: u64, now: Amount) {
        if let Some(phase) = self.current.take() {
            let ended = phase.until(now_us, now);
            if phase.label != Label::Unmarked && self.marks.len() < MAX_MARKS {
                try_push(&mut self.marks, (phase.label, phase.start_us, ended.duration_us));
            }
            let sum = match phase.label {
                Label::Unmarked => &mut self.unmarked,
                Label::Named(name) => self.named.get_mut(&name).unwrap_or(&mut self.other),
                Label::Other => &mut self.other,
            };
            match sum {
                Some(sum) => sum.add(&ended),
                None => *sum = Some(ended),
            }
        }
        self.current = name.map(|name| {
            let name =
                self.names.intern(name).filter(|&name| self.named.slot(name, || None).is_some());
            OpenPhase {
                label: name.map_or(Label::Other, Label::Named),
                start_us: now_us,
                start: now,
            }
        });
    }

    pub fn fill(&self, profile: &mut Profile, now: Amount, highest_live: u64) {
        let now_us = self.now_us();
        let name = |label| match label {
            Label::Unmarked => Phase::UNMARKED.into(),
            Label::Named(name) => self.names.get(name),
            Label::Other => Site::OTHER.into(),
        };
        let open = self.current.map(|phase| (phase.label, phase.until(now_us, now)));
        let ended = self.named.iter().map(|(&name, phase)| (Label::Named(name), phase));
        let ended = ended.chain([(Label::Unmarked, &self.unmarked), (Label::Other, &self.other)]);
        let phases =
            ended.filter_map(|(label, phase)| Some((label, phase.clone()?))).chain(open.clone());
        profile.phases =
            phases.map(|(label, phase)| Phase { name: name(label), ..phase }).collect();
        profile.meta.folded |= profile.phases.iter().any(|phase| phase.name == Site::OTHER);

        let mut timeline = self.timeline.clone();
        plot(&mut timeline, now_us, now.since(self.plotted), self.live_bytes, highest_live);
        let open = open
            .filter(|(label, _)| *label != Label::Unmarked)
            .map(|(label, phase)| (label, phase.first_us, phase.duration_us));
        let marks = self.marks.iter().copied().chain(open).take(MAX_MARKS);
        timeline.marks = marks
            .map(|(label, at_us, duration_us)| Mark {
                name: name(label),
                thread: 0,
                at_us,
                duration_us,
            })
            .collect();
        profile.timeline = Some(timeline);
    }
}

/// Intervals in which nothing happened keep the live level that they began with.
fn plot(timeline: &mut Timeline, now_us: u64, made: Amount, idle_live: u64, live_bytes: u64) {
    while now_us / timeline.interval_us >= MAX_POINTS as u64 {
        timeline.coarsen();
    }
    let index = (now_us / timeline.interval_us) as usize;
    let idle = TimelinePoint { live_bytes: idle_live, ..TimelinePoint::default() };
    timeline.points.resize(timeline.points.len().max(index + 1), idle);
    timeline.points[index].add(&TimelinePoint {
        strings: made.count,
        bytes: made.bytes,
        live_bytes,
    });
}
