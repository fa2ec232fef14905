//! Finds the lines of source that copy one text over and over, as `text = text.concat(part)` does.
//!
//! The long strings of each line are sorted into series that resemble each other. A string *follows* from the
//! last of its series if it keeps that one's changes. Strings that follow in a row are a [`Chain`], which
//! decides when they are so many that the line is *charged*: its copies go into the profile.

use super::chain::{Chain, Charges, Copied};
use super::difference::Difference;
use super::ring::{Kept, Ring};
use crate::profile::{Cause, Shape};
use crate::record::stacks::tree::Line;
use crate::record::storage::arena::{ArenaVec, Table, entries_in, try_push};

/// The most texts that can be followed while they grow side by side.
const MAX_SERIES: usize = 256;
/// Comparing costs as much as copying. So once a line's strings have had the same verdict several
/// times in a row, more and more of them are skipped and given that verdict, up to this many at a time.
const MAX_SKIPPED: u32 = 31;
/// One more is skipped for each so many like verdicts.
const VERDICTS_PER_SKIP: u32 = 8;
const PROBE_BYTES: usize = 16;

/// What makes strings: a line of one runtime, for one reason.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Maker {
    pub runtime: u64,
    pub line: Line,
    pub cause: Cause,
}

/// How a maker has been doing.
#[derive(Default)]
struct Habit {
    /// The last verdict: how the text changed, such as by an append, or `None` if the line was not
    /// charged. And how many in a row were charged, or followed from nothing.
    verdict: Option<Shape>,
    streak: u32,
    to_skip: u32,
    /// When its last string was compared.
    last_used: u64,
    /// The id of the text that it last took a short piece of, and its pieces of that.
    text_id: u64,
    pieces: Chain,
}

struct Series {
    maker: Maker,
    last_used: u64,
    newest: Kept,
    /// A few bytes of the newest, by which to guess quickly whether a text is of this series.
    probes: [u128; 3],
    /// The one before the newest, and their distance: the bytes that were added or removed.
    before: Option<(Kept, usize)>,
    chain: Chain,
}

/// What a text is to the series that it resembles.
enum Step {
    Follows(Difference),
    /// It undoes what the one before had changed, as another page from one template does.
    Breaks,
    /// There is too little to tell by.
    Unknown,
}

/// The recent long strings of a recording, and the series that they are in.
#[derive(Default)]
pub struct Comparer {
    ring: Ring,
    series: ArenaVec<Series>,
    habits: Table<Maker, Habit, { entries_in(11) }>,
    compared: u64,
}

/// From the start of `text`, from its end, and from three quarters into a text of `bytes`.
fn probes(text: &[u8], bytes: usize) -> [u128; 3] {
    let probe = |at: usize| {
        text.get(at..)
            .and_then(<[u8]>::first_chunk::<PROBE_BYTES>)
            .map_or(0, |bytes| u128::from_ne_bytes(*bytes))
    };
    [0, text.len().saturating_sub(PROBE_BYTES), bytes / 4 * 3].map(probe)
}

impl Comparer {
    fn habit(&mut self, maker: Maker) -> Option<&mut Habit> {
        if !self.habits.has_room() && !self.habits.contains_key(&maker) {
            self.habits.retain(|_| false);
        }
        self.habits.slot(maker, Habit::default)
    }

    /// Judges a long string. A sample stands for several `copies`. `built_at` is the line that built it,
    /// if it was a rope. Returns whether the string follows from an earlier one.
    pub fn judge(
        &mut self,
        maker: Maker,
        text: &[u8],
        copies: u64,
        built_at: Option<Line>,
        charges: &mut Charges,
    ) -> Option<bool> {
        let mut charge = |shape, copied, is_first| {
            charges.add((maker.line, built_at, maker.cause, shape), copied, is_first)
        };
        let longest = text.len() as u64;
        let copied = Copied {
            steps: 1,
            copies,
            bytes: longest.saturating_mul(copies),
            new_bytes: 0,
            longest,
        };
        let habit = self.habit(maker)?;
        // The next comparison finds what was new in skipped strings.
        if habit.to_skip > 0 {
            habit.to_skip -= 1;
            return Some(habit.verdict.map(|shape| charge(shape, copied, false)).is_some());
        }
        let last_used = habit.last_used;
        self.compared += 1;
        let (follows, verdict) = match self.place_in_series(maker, text, last_used)? {
            (series, Step::Follows(Difference { added, shape, .. })) => {
                let is_charged =
                    series.chain.add(shape, Copied { new_bytes: added as u64, ..copied }, charge);
                (true, is_charged.then_some(shape))
            }
            (series, Step::Breaks) => {
                series.chain = Chain::default();
                if copies > 1 {
                    charges.count_broken_by_sample(maker.line);
                }
                (false, None)
            }
            (_, Step::Unknown) => (false, None),
        };
        let now = self.compared;
        let habit = self.habit(maker)?;
        let is_as_before = follows == verdict.is_some() && follows == habit.verdict.is_some();
        habit.streak = if is_as_before { habit.streak.saturating_add(1) } else { 0 };
        (habit.verdict, habit.last_used) = (verdict, now);
        // A chain that ends while strings are skipped is charged for them, so that is kept short.
        let most = if follows { MAX_SKIPPED / 4 } else { MAX_SKIPPED };
        habit.to_skip = (habit.streak / VERDICTS_PER_SKIP).min(most);
        Some(follows)
    }

    /// Adds `text` to the series that it resembles, or to a new one. The maker's last string was
    /// compared at `last_used`.
    fn place_in_series(
        &mut self,
        maker: Maker,
        text: &[u8],
        last_used: u64,
    ) -> Option<(&mut Series, Step)> {
        let (new, missing) = (self.ring.keep(text)?, MAX_SERIES - self.series.len());
        self.series.try_reserve_exact(missing).ok()?;
        let own = || self.series.iter().enumerate().filter(|(_, series)| series.maker == maker);
        let likeness = |series: &Series| {
            let alike = probes(text, series.newest.bytes)
                .into_iter()
                .zip(series.probes)
                .filter(|(a, b)| a == b);
            (
                alike.count(),
                std::cmp::Reverse(series.newest.bytes.abs_diff(new.bytes)),
                series.last_used,
            )
        };
        let likeliest = own().max_by_key(|(_, series)| likeness(series)).map(|(index, _)| index);
        // In a window that slides over a stream no probe stays in place, so the last series is tried too.
        let latest =
            own().find(|(_, series)| series.last_used == last_used).map(|(index, _)| index);
        let found =
            likeliest.into_iter().chain(latest.filter(|_| latest != likeliest)).find_map(|index| {
                let series = &self.series[index];
                let change = self.ring.difference(series.newest, new)?;
                (change.added <= new.bytes / 2 && change.removed <= series.newest.bytes / 2)
                    .then_some((index, change))
            });

        let probes = probes(text, new.bytes);
        let fresh = Series {
            maker,
            last_used: self.compared,
            newest: new,
            probes,
            before: None,
            chain: Chain::default(),
        };
        let Some((index, change)) = found else {
            let index = match self.series.len() {
                MAX_SERIES => {
                    self.series.iter().enumerate().min_by_key(|(_, series)| series.last_used)?.0
                }
                count => {
                    return try_push(&mut self.series, fresh)
                        .map(|()| (&mut self.series[count], Step::Unknown));
                }
            };
            self.series[index] = fresh;
            return Some((&mut self.series[index], Step::Unknown));
        };
        let series = &mut self.series[index];
        let step = series.step(&self.ring, new, change, Some(index) == latest);
        let before = if change.distance() > 0 {
            Some((series.newest, change.distance()))
        } else {
            series.before
        };
        *series = Series { before, chain: series.chain, ..fresh };
        Some((series, step))
    }

    /// Judges a short string that was cut from the long text `text_id`. Taking each text apart once is no repeat.
    pub fn judge_piece(
        &mut self,
        maker: Maker,
        text_id: u64,
        piece: Copied,
        charges: &mut Charges,
    ) {
        if let Some(habit) = self.habit(maker) {
            if std::mem::replace(&mut habit.text_id, text_id) != text_id {
                habit.pieces = Chain::default();
            }
            habit.pieces.add(Shape::Pieces, piece, |shape, copied, is_first| {
                charges.add((maker.line, None, maker.cause, shape), copied, is_first)
            });
        }
    }
}

impl Series {
    /// `new` differs from the newest by `change`. `is_next` if no other string of the maker's was
    /// compared in between.
    fn step(&self, ring: &Ring, new: Kept, change: Difference, is_next: bool) -> Step {
        // Only the ends of a very long text are kept. Edits that have moved on to its middle still count.
        if self.chain.is_charged && ring.differ_in_middle(self.newest, new) {
            return Step::Follows(change);
        }
        if change.distance() == 0 {
            return match new.has_same_middle(self.newest) {
                true if is_next => Step::Follows(Difference { shape: Shape::Repeat, ..change }),
                // A few pages that take turns are no waste that the line could avoid.
                true => Step::Breaks,
                false => Step::Unknown,
            };
        }
        // If changes last, distances add up. Between pages of one template they come to half
        // the sum. The line is drawn between the two, at 70%.
        match self
            .before
            .and_then(|(before, first)| Some((ring.difference(before, new)?.distance(), first)))
        {
            Some((both, first)) if both * 10 >= (first + change.distance()) * 7 => {
                Step::Follows(change)
            }
            Some(_) => Step::Breaks,
            None => Step::Unknown,
        }
    }
}
