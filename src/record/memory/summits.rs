//! The peak of an estimated level.
//!
//! Where strings come and go, the estimate's error is drawn anew again and again, and its highest value is mostly
//! luck. So the run is cut into *rounds*, each of which allocates as much as the peak, and so can have samples of
//! its own. The highest level of a round is its *summit*. If the highest summits differ by no more than chance
//! explains, the peak is their mean. The more they differ, the nearer it is to the highest.
//!
//! A summit has some luck in it too, if the level stays near it throughout the round. That is taken off as well.
//!
//! A brief spike can be as high as luck is. Two things that are known exactly show one: the bytes of large blocks, and
//! the engine's heap. No luck chose the level at the moment when either was highest, so the peak is no lower than that.

use super::held::Held;
use std::mem::take;

/// A summit counts unless the highest is more than this many of its standard errors above it.
const REACH: f64 = 5.0;

/// The summit of a level that truly never changes is about this many standard errors above its mean.
const FLAT_RISE: f64 = 1.3;

/// A block is large if it has this many bytes, and was so sure to be sampled that it stands for fewer than this.
const LARGE: u64 = 32 << 10;
const SURE: f64 = 1.1;

/// Some summits, added up.
#[derive(Clone, Copy, Default)]
struct Group {
    count: f64,
    levels: f64,
    squares: f64,
    variances: f64,
    /// The mean level of each one's round, and its mean variance.
    means: f64,
    mean_variances: f64,
    /// The largest heap of each one's round.
    heaps: f64,
}

impl Group {
    fn mean(self) -> f64 {
        self.levels / self.count
    }

    fn reaches(self, highest: f64) -> bool {
        self.count > 0.0 && highest - self.mean() <= REACH * (self.variances / self.count).sqrt()
    }

    /// How much of the rise from a round's mean to its summit is luck. Luck and a real rise add up as errors do.
    fn luck_of_rise(self) -> f64 {
        let rise = (self.levels - self.means) / self.count;
        let chance = FLAT_RISE * FLAT_RISE * self.mean_variances / self.count;
        rise - (rise * rise - chance).max(0.0).sqrt()
    }

    /// Both, without either that is out of reach.
    fn with(self, other: Self, highest: f64) -> Self {
        let [a, b] = [self, other].map(|it| if it.reaches(highest) { it } else { Self::default() });
        Self {
            count: a.count + b.count,
            levels: a.levels + b.levels,
            squares: a.squares + b.squares,
            variances: a.variances + b.variances,
            means: a.means + b.means,
            mean_variances: a.mean_variances + b.mean_variances,
            heaps: a.heaps + b.heaps,
        }
    }
}

#[derive(Default)]
pub struct Summits {
    whole_run: Stretch,
    /// Since the level last fell by more than chance explains. A spike long ago says nothing of the luck now.
    latest: Stretch,
    /// The live bytes of large blocks.
    large_bytes: f64,
}

impl Summits {
    /// Counts a sample in or out.
    pub fn count(&mut self, held: &Held, alive: bool) {
        let (size, times) = (held.size() as f64, f64::from(held.stands_for));
        let change = if alive { size } else { -size };
        if held.size() >= LARGE && times < SURE {
            self.large_bytes += change;
        }
        for stretch in [&mut self.whole_run, &mut self.latest] {
            if let Some(round) = stretch.starts.iter().rposition(|&start| held.born > start) {
                stretch.variances[round] += change * size * times * (times - 1.0);
            }
        }
    }

    /// This and the next return whether the present moment is now that of the peak.
    pub fn note(&mut self, level: u64, allocated: u64) -> bool {
        let Self { whole_run, latest, large_bytes } = self;
        let (level, highest) = (level as f64, whole_run.top.levels);
        latest.note(level, *large_bytes);
        let is_most_large = whole_run.note(level, *large_bytes);
        let is_peak = (is_most_large || level > highest)
            && whole_run.spike().map_or(level > highest, |spike| is_most_large && level >= spike);
        whole_run.end_round(allocated);
        if latest.end_round(allocated) {
            latest.forget();
        }
        is_peak
    }

    pub fn note_heap(&mut self, heap: u64, level: u64) -> bool {
        let (heap, level) = (heap as f64, level as f64);
        self.latest.note_heap(heap, level);
        self.whole_run.note_heap(heap, level)
            && self.whole_run.spike().is_some_and(|spike| level >= spike)
    }

    /// Those so far were of garbage too.
    pub fn forget(&mut self) {
        self.whole_run.forget();
        self.latest.forget();
    }

    pub fn peak(&self) -> u64 {
        self.whole_run.peak() as u64
    }

    /// No spike was higher, but for the error of any estimate.
    pub fn highest(&self) -> u64 {
        let Stretch { top, most_heap, .. } = self.whole_run;
        (if most_heap.bytes > 0.0 { top.levels.min(most_heap.bytes) } else { top.levels }) as u64
    }

    /// The present `level`, held to the peak of late.
    pub fn cap(&self, level: u64) -> u64 {
        self.latest.estimate().map_or(level, |estimate| level.min(estimate.peak() as u64))
    }
}

/// The most that an exact count has been, and the level at that time.
#[derive(Clone, Copy, Default)]
struct Most {
    bytes: f64,
    level: f64,
}

impl Most {
    fn is_passed(&mut self, bytes: f64, level: f64) -> bool {
        let is_passed = bytes > self.bytes;
        if is_passed {
            *self = Self { bytes, level };
        }
        is_passed
    }
}

/// What the summits say of the peak, and what the exact counts do.
struct Estimate {
    likely: f64,
    least: f64,
    /// Whether an exact count rose clearly, and strings were most of that. A heap that only grows is at its most
    /// again and again, so it would find a lucky moment too.
    has_spike: bool,
}

impl Estimate {
    fn peak(self) -> f64 {
        self.likely.max(self.least)
    }
}

/// Rounds that follow each other.
#[derive(Default)]
struct Stretch {
    /// For the last round and this one: the bytes allocated before it, and the variance that its live samples
    /// add to the level. Older samples add the same error to each summit, so no summit wins by it.
    starts: [u64; 2],
    variances: [f64; 2],
    most_large: Most,
    most_heap: Most,
    /// How many levels this round has had.
    notes: f64,
    /// This round's summit so far, those before it, and the highest.
    present: Group,
    earlier: Group,
    top: Group,
}

impl Stretch {
    /// This and the next return whether their exact count is at its most.
    fn note(&mut self, level: f64, large_bytes: f64) -> bool {
        let variances = (self.variances[0] + self.variances[1]).max(0.0);
        self.notes += 1.0;
        self.present.mean_variances += (variances - self.present.mean_variances) / self.notes;
        self.present.means += (level - self.present.means) / self.notes;
        if level > self.present.levels {
            let (levels, squares) = (level, level * level);
            self.present = Group { count: 1.0, levels, squares, variances, ..self.present };
        }
        if level > self.top.levels {
            self.top = self.present;
        }
        self.most_large.is_passed(large_bytes, level)
    }

    fn note_heap(&mut self, heap: f64, level: f64) -> bool {
        self.present.heaps = self.present.heaps.max(heap);
        self.most_heap.is_passed(heap, level)
    }

    /// Ends the round if it is over. Returns whether its summit was far below those before it.
    #[inline(always)]
    fn end_round(&mut self, allocated: u64) -> bool {
        if ((allocated - self.starts[1]) as f64) < self.top.levels {
            return false;
        }
        let (summit, _) = (take(&mut self.present), take(&mut self.notes));
        let has_fallen = self.earlier.count > 0.0 && !summit.reaches(self.earlier.mean());
        self.earlier = self.earlier.with(summit, self.top.levels);
        (self.starts, self.variances) = ([self.starts[1], allocated], [self.variances[1], 0.0]);
        has_fallen
    }

    fn forget(&mut self) {
        (self.notes, self.present, self.earlier, self.top, self.most_large, self.most_heap) =
            Default::default();
    }

    fn peak(&self) -> f64 {
        self.estimate().map_or(self.top.levels, Estimate::peak)
    }

    /// The level of a spike that only an exact count shows. The peak's lines are then those of its moment.
    fn spike(&self) -> Option<f64> {
        self.estimate().filter(|estimate| estimate.has_spike).map(|estimate| estimate.least)
    }

    /// `None` if the peak is simply the highest level.
    #[inline(always)]
    fn estimate(&self) -> Option<Estimate> {
        // The first events are all samples, and a level that keeps rising has one round.
        if self.earlier.variances == 0.0 {
            return None;
        }
        let highest = self.top.levels;
        let all = self.earlier.with(self.present, highest);
        if all.count < 2.0 {
            return None;
        }
        let spread = (all.squares - all.levels * all.mean()) / (all.count - 1.0);
        let chance = all.variances / all.count;
        let real = (1.0 - chance / spread.max(chance)).sqrt();
        let luck = (1.0 - real) * (highest - all.mean());
        // The luckiest of so many is hardly ever further out. One that is, is real.
        let most_luck = (2.0 * all.count.ln() * self.top.variances).sqrt();
        let likely = highest - luck - all.luck_of_rise();
        // The strings rose by no more than the heap did, so a level that stays flat is not left to one draw.
        let heap_rise = self.most_heap.bytes - all.heaps / all.count;
        let least = self.most_heap.level.min(likely + heap_rise).max(self.most_large.level);
        let shows =
            |rise: f64, level: f64| rise > 2.0 * chance.sqrt() && level - likely > rise / 2.0;
        let has_spike = shows(heap_rise, self.most_heap.level)
            || shows(self.most_large.bytes, self.most_large.level);
        (luck <= most_luck).then_some(Estimate { likely, least, has_spike })
    }
}
