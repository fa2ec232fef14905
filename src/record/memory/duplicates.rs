//! Strings that are made while an equal one is alive: what interning would save.
//!
//! Values are told apart by a 64-bit hash, which never leaves this table. The totals are exact
//! until a table is full. Lines are charged in grains: one stack is read for each [`GRAIN`] bytes
//! of duplicates, at a random place within them.

use super::peaks::Gauge;
use super::recent::Recent;
use crate::profile::{self, Cause, DuplicateRow, DuplicateValue};
use crate::record::block::Made;
use crate::record::stacks::sampler::Random;
use crate::record::stacks::tree::{Line, Tree};
use crate::record::storage::arena::{Table, entries_in};
use crate::record::storage::id_map::IdMap;
use crate::scan::Chars;
use std::hash::BuildHasher;

const GRAIN: u64 = 2048;
const MAX_LINES: usize = entries_in(15);
const PREVIEWS: usize = 10;
const PREVIEW_CHARS: usize = 40;

#[derive(Clone, Copy, Default)]
struct Value {
    /// The size of all its copies but one. They may differ in their slack.
    surplus: u64,
    copies: u32,
    /// The number of the newest copy that a line was charged for, or 0.
    charged_copy: u32,
}

/// A live string.
#[derive(Clone, Copy, Default)]
struct Member {
    hash: u64,
    bytes: u64,
}

/// What a line was charged for the n-th copy of a value. It is refunded when fewer than n are left,
/// whichever of them die: the last one standing is no duplicate, wherever it was made.
#[derive(Clone, Copy)]
struct Charge {
    line: Line,
    bytes: u64,
    previous_copy: u32,
}

#[derive(Clone, Copy, Default)]
struct LineTotals {
    bytes: u64,
    largest_bytes: u64,
}

/// A duplicate whose line is wanted.
#[derive(Clone, Copy)]
pub struct Grains {
    hash: u64,
    bytes: u64,
}

#[derive(Default)]
pub struct Duplicates {
    show_contents: bool,
    values: Table<u64, Value, { entries_in(20) }>,
    hashes: IdMap<Member, { 1 << 21 }>,
    charges: Table<(u64, u32), Charge, { entries_in(18) }>,
    /// Each line's figures, and its bytes that are alive.
    lines: Table<Line, (LineTotals, Gauge<1>), MAX_LINES>,
    recent: Recent,
    previews: Vec<(u64, DuplicateValue)>,
    totals: profile::Duplicates,
    surplus: u64,
    peak_moment: u32,
    /// The grains charged so far, and the count of duplicate bytes at which the next is.
    grains: u64,
    next_grain: u64,
    random: Random,
}

/// The same bytes in another width are another value.
#[inline(always)]
fn hash(chars: Chars<'_>) -> u64 {
    let width = u64::from(matches!(chars, Chars::Utf16(_)));
    match chars.bytes() {
        // That one uses vectors, but takes longer to start.
        long if long.len() > 512 => profile::hash(long) ^ width,
        short => foldhash::quality::FixedState::with_seed(width).hash_one(short),
    }
}

impl Duplicates {
    pub fn new(show_contents: bool) -> Self {
        Self { show_contents, recent: Recent::new(), ..Self::default() }
    }

    /// Counts a new string, and returns any grains that fall in it.
    #[inline(always)]
    pub fn observe(&mut self, made: &Made<'_>) -> Option<Grains> {
        let (id, bytes) = (made.block.id, made.size());
        match made.cause {
            // Its new content is not known, so it no longer equals anything.
            Cause::Append => _ = self.freed(id),
            // No script can share these.
            Cause::Leaf | Cause::Conversion => return None,
            _ => {}
        }
        // A block that has a size and no id is gone at once. With neither, it is never freed.
        let chars = made.chars.filter(|_| id != 0 || made.block.size == 0)?;
        let hash = hash(chars);
        self.recent.add(hash);
        // An id that comes again was freed without a word.
        let stale =
            if id == 0 { Ok(None) } else { self.hashes.replace(id, Member { hash, bytes }) };
        if let Ok(Some(stale)) = stale {
            self.release(stale);
        }
        let value = stale.ok().and_then(|_| self.values.slot(hash, Value::default));
        let Some(value) = value.filter(|value| value.copies < u32::MAX) else {
            self.hashes.remove(id);
            self.totals.untracked_bytes += bytes;
            return None;
        };
        value.copies += 1;
        if value.copies == 1 {
            return None;
        }
        value.surplus += bytes;
        self.surplus += bytes;
        let copies = value.copies;

        self.totals.strings += 1;
        self.totals.bytes += bytes;
        if self.show_contents {
            self.preview(hash, chars, bytes, copies.into());
        }
        let before = self.grains;
        while self.next_grain < self.totals.bytes {
            self.grains += 1;
            self.next_grain = self.grains * GRAIN + (self.random.unit() * GRAIN as f64) as u64;
        }
        let grains = (self.grains > before)
            .then_some(Grains { hash, bytes: (self.grains - before) * GRAIN });
        if grains.is_none() {
            self.note_peak();
        }
        grains
    }

    /// For the string that was last observed: after how many others its value has been made again.
    #[cold]
    pub fn made_again_after(&self, made: &Made<'_>) -> Option<u32> {
        let is_observed = !matches!(made.cause, Cause::Leaf | Cause::Conversion)
            && (made.block.id != 0 || made.block.size == 0);
        self.recent.distance(hash(made.chars.filter(|_| is_observed)?))
    }

    pub fn charge(&mut self, Grains { hash, bytes }: Grains, line: Line) {
        let line = if self.lines.contains_key(&line) || self.lines.len() < MAX_LINES - 1 {
            line
        } else {
            Line::OTHER
        };
        if let Some((made, alive)) = self.lines.slot(line, Default::default) {
            *made = LineTotals {
                bytes: made.bytes + bytes,
                largest_bytes: made.largest_bytes.max(bytes),
            };
            if let Some(value) =
                self.values.get_mut(&hash).filter(|value| value.copies > value.charged_copy.max(1))
                && self
                    .charges
                    .slot((hash, value.copies), || Charge {
                        line,
                        bytes,
                        previous_copy: value.charged_copy,
                    })
                    .is_some()
            {
                value.charged_copy = value.copies;
                alive.change([bytes], true, [self.peak_moment, 0]);
            }
        }
        self.note_peak();
    }

    fn note_peak(&mut self) {
        if self.surplus > self.totals.peak_bytes {
            self.totals.peak_bytes = self.surplus;
            self.peak_moment = self.peak_moment.wrapping_add(1);
        }
    }

    pub fn moved(&mut self, from: usize, to: usize) {
        let Some(&hash) = self.hashes.remove(from) else { return };
        if let Some(lost) = self.hashes.replace(to, hash).unwrap_or(Some(hash)) {
            self.release(lost);
        }
    }

    /// Returns whether the id was known.
    #[inline(never)]
    pub fn freed(&mut self, id: usize) -> bool {
        self.hashes.remove(id).copied().map(|hash| self.release(hash)).is_some()
    }

    #[inline(never)]
    fn release(&mut self, Member { hash, bytes }: Member) {
        let Some(mut entry) = self.values.occupied(hash) else { return };
        let value = entry.get_mut();
        if value.copies == 1 {
            entry.remove();
            return;
        }
        if value.charged_copy == value.copies
            && let Some(charge) = self.charges.remove(&(hash, value.copies))
        {
            value.charged_copy = charge.previous_copy;
            if let Some((_, alive)) = self.lines.get_mut(&charge.line) {
                alive.change([charge.bytes], false, [self.peak_moment, 0]);
            }
        }
        value.copies -= 1;
        let freed = if value.copies == 1 { value.surplus } else { bytes.min(value.surplus) };
        value.surplus -= freed;
        self.surplus -= freed;
    }

    fn preview(&mut self, hash: u64, chars: Chars<'_>, bytes: u64, copies: u64) {
        let waste = |value: &DuplicateValue| value.bytes * (value.copies - 1);
        if let Some((_, known)) = self.previews.iter_mut().find(|(known, _)| *known == hash) {
            known.copies = known.copies.max(copies);
            return;
        }
        let mut value = DuplicateValue { preview: String::new(), bytes, copies };
        if self.previews.len() == PREVIEWS {
            self.previews.sort_unstable_by_key(|(_, known)| std::cmp::Reverse(waste(known)));
            if self.previews.pop_if(|(_, least)| waste(least) < waste(&value)).is_none() {
                return;
            }
        }
        if crate::fault::has_room(1 << 20) {
            value.preview = chars.preview(PREVIEW_CHARS);
            self.previews.push((hash, value));
        }
    }

    pub fn figures(&self, tree: &Tree) -> profile::Duplicates {
        let row = |(&line, &(LineTotals { bytes, largest_bytes }, alive)): (
            &Line,
            &(LineTotals, Gauge<1>),
        )| {
            let (site, builtin) = tree.describe(line);
            DuplicateRow {
                site,
                held_by: Vec::new(),
                builtin,
                bytes: bytes.min(self.totals.bytes),
                largest_bytes,
                peak_bytes: alive.at([self.peak_moment, 0])[0][0].min(self.totals.peak_bytes),
            }
        };
        profile::Duplicates {
            lines: self.lines.iter().map(row).collect(),
            values: self.previews.iter().map(|(_, value)| value.clone()).collect(),
            runs: 1,
            ..self.totals
        }
    }
}
