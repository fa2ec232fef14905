//! Which allocations are samples, and what a sampled string is to the profiler.

use crate::places::Stack;
use crate::v8::{Object, Shape};
use strprof::{Block, ConcatKind, Origin, StringProfiler, Text};

/// At first the mean gap is this, and then this part of all that has been allocated, until it reaches
/// the setting. So a short script gets enough samples too.
const FIRST_GAP: f64 = 4096.0;
const OLD_GAP: f64 = 16384.0;
const GAPS_SO_FAR: f64 = 256.0;

/// Builtins that make no long flat string but by flattening one that they are given. Nothing else
/// marks a flatten. The same is true of a script's own operators.
const READERS: &str = "at charAt charCodeAt codePointAt endsWith exec match matchAll search slice \
    startsWith substr substring test trim trimEnd trimStart";
/// More of those, which go on to search or to hash it in C++.
const SCANNERS: &str = "get has add set delete includes indexOf lastIndexOf localeCompare split";
/// An operator may make a shorter one of a number, or by joining two.
const MIN_FLATTENED: usize = 32;

fn is_in(list: &str, builtin: &str) -> bool {
    list.split(' ').any(|name| name == builtin)
}

/// Whether time in C++ under this stack is that of a flatten, if the line makes any.
pub fn only_flattens_natively(stack: &Stack) -> bool {
    stack.places().next().is_some() && stack.builtin().is_none_or(|builtin| is_in(READERS, builtin))
}

/// Chooses among the allocations of one of V8's observers, each byte with the same chance.
pub struct Sampler {
    mean: f64,
    most: f64,
    allocated: f64,
    /// The bytes until the next sample, while V8 has been asked to stop sooner than that.
    left: Option<usize>,
    random: fastrand::Rng,
}

impl Sampler {
    /// Gaps can widen only for a single space, as V8 keeps a gap for each. Few objects are allocated in
    /// the others, so a narrow one costs little there.
    pub fn new(mean: u64, widens: bool) -> Self {
        let most = (mean.max(1) as f64).min(if widens { f64::MAX } else { OLD_GAP });
        let mean = if widens { most.min(FIRST_GAP) } else { most };
        Self { mean, most, allocated: 0.0, left: None, random: fastrand::Rng::new() }
    }

    pub fn mean_gap(&self) -> u64 {
        self.mean as u64
    }

    fn draw(&mut self) -> usize {
        (-(1.0 - self.random.f64()).ln() * self.mean) as usize + 1
    }

    /// V8 has stopped at an allocation. If that is a sample, how many like it it stands for, which is
    /// rounded up or down by chance.
    pub fn weigh(&mut self, size: usize) -> Option<u64> {
        self.left = self.left.and_then(|left| left.checked_sub(size)).filter(|&left| left > 0);
        self.left.is_none().then(|| {
            let probability = -(-(size as f64) / self.mean).exp_m1();
            self.allocated += size as f64 / probability;
            (probability.recip() + self.random.f64()) as u64
        })
    }

    /// The bytes after which V8 is to stop again. With `at_next` that is at the next allocation,
    /// which has no more chance of being a sample for it.
    pub fn next_gap(&mut self, at_next: bool) -> usize {
        if let Some(left) = self.left.take() {
            return left;
        }
        self.mean = (self.allocated / GAPS_SO_FAR).clamp(self.mean, self.most);
        let gap = self.draw();
        self.left = at_next.then_some(gap);
        if at_next { 1 } else { gap }
    }
}

/// An allocation that was chosen, and has yet to be read.
pub struct Sample {
    pub id: usize,
    pub size: usize,
    pub times: u64,
    pub stack: Stack,
    /// What it held when it was last found unfinished.
    pub draft: Option<Chars>,
}

#[derive(PartialEq)]
pub enum Chars {
    Latin1(Vec<u8>),
    Utf16(Vec<u16>),
}

fn has_nul_near_end<T: Default + PartialEq>(units: &[T]) -> bool {
    units[units.len().saturating_sub(256)..].contains(&T::default())
}

impl Sample {
    /// A builtin may allocate while it is filling a string, whose end is then still old memory, with NULs
    /// in it. So a string that ends like that is believed only once it has stayed the same, or has died.
    pub fn may_be_unfinished(&mut self, object: Object) -> bool {
        let chars = match object.shape() {
            Some(Shape::Flat(Text::Latin1(units))) if has_nul_near_end(units) => {
                Chars::Latin1(units.into())
            }
            Some(Shape::Flat(Text::Utf16(units))) if has_nul_near_end(units) => {
                Chars::Utf16(units.into())
            }
            _ => return false,
        };
        self.draft.replace(chars) != self.draft
    }

    /// For one that has died without being recorded.
    pub fn record_draft(mut self, profiler: &StringProfiler) {
        let Some(draft) = self.draft.take() else { return };
        let (text, length) = match &draft {
            Chars::Latin1(units) => (Text::Latin1(units), units.len()),
            Chars::Utf16(units) => (Text::Utf16(units), units.len()),
        };
        let (origin, block) = (self.origin(length), self.flat_block(0, text, length));
        self.charge(profiler, || profiler.record_new(text, origin, block));
    }

    /// That of a flat string which is not interned.
    fn origin(&self, length: usize) -> Origin {
        let reads = |builtin| is_in(READERS, builtin) || is_in(SCANNERS, builtin);
        let is_flatten = length >= MIN_FLATTENED
            && self.stack.places().next().is_some()
            && self.stack.builtin().is_none_or(reads);
        if is_flatten { Origin::flatten_of_unknown_depth() } else { Origin::default() }
    }

    /// A string that was built up gives back the room that it did not need.
    fn flat_block(&self, id: usize, text: Text<'_>, length: usize) -> Block {
        let ((header, align), bytes) =
            (Object::LAYOUT, length << u8::from(matches!(text, Text::Utf16(_))));
        Block { id, size: self.size.min((header + bytes).next_multiple_of(align)) }
    }

    fn charge(self, profiler: &StringProfiler, record: impl FnOnce()) {
        self.stack.charge(|| profiler.record_sample(self.times, record));
    }

    /// Records it if it is a string. Returns whether it is then to be followed until it dies.
    pub fn record(self, object: Object, profiler: &StringProfiler) -> bool {
        let Some(shape) = object.shape() else { return false };
        let (is_kept, length) = (!matches!(shape, Shape::Thin(_)), object.length());
        let whole = Block { id: if is_kept { self.id } else { 0 }, size: self.size };
        let flat = |text| {
            let origin = if object.is_interned() { Origin::default() } else { self.origin(length) };
            (text, origin, self.flat_block(whole.id, text, length))
        };
        let unscanned = |origin| (Text::Unscanned(length), origin, whole);
        let (text, origin, block) = match shape {
            Shape::Rope(first, second) => {
                let kind = if second.length() > 0 { ConcatKind::Tree } else { ConcatKind::Unknown };
                self.charge(profiler, || {
                    profiler.record_concat(first.length(), second.length(), kind);
                    profiler.record_node(whole);
                });
                return true;
            }
            Shape::Flat(text) => flat(text),
            Shape::Slice(parent, start) => unscanned(Origin::slice(0, parent.length(), start)),
            Shape::Thin(actual) => match actual.shape() {
                Some(Shape::Flat(text)) if self.size > length => flat(text),
                _ => unscanned(Origin::default()),
            },
            Shape::External(_) => unscanned(Origin::default()),
        };
        self.charge(profiler, || profiler.record_new(text, origin, block));
        is_kept
    }
}
