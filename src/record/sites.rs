//! Frames, the tree of stacks, and the strings charged to each stack.

use super::Amount;
use super::arena::{Interner, Table, entries_in};
use super::names::{Name, Names};
use super::stack::MAX_FRAMES;
use crate::Frame;
use crate::profile::{self, Cause, Node, Sample, Site, Weight};

pub type FrameId = u32;

/// Frames and stacks are numbered after these, which need no memory and so are always there.
const STAND_INS: [&str; 4] = [Site::ENGINE, Site::OTHER, Site::DEEPER, Site::UNSAMPLED];
const ENGINE: u32 = 0;
const OTHER: u32 = 1;
const DEEPER: u32 = 2;
const UNSAMPLED: u32 = 3;
const FIRST_ID: u32 = STAND_INS.len() as u32;

/// A snapshot gives each frame its own copy of its names.
const MAX_FRAME_TEXT_BYTES: usize = 3 << 20;
const MAX_STACKS: usize = entries_in(17);
const MAX_ACCOUNTS: usize = entries_in(15);

/// What strings are charged to.
pub type Account = (u32, Cause);

/// The script line behind a string, and the builtin that it called.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Line {
    frame: FrameId,
    builtin: Option<FrameId>,
}

impl Line {
    pub const OTHER: Self = Self { frame: OTHER, builtin: None };

    pub fn without_builtin(self) -> Self {
        Self { builtin: None, ..self }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct FrameKey {
    function: Name,
    file: Name,
    line: u32,
    function_line: u32,
}

/// One figure of one account.
#[derive(Clone, Copy, Default)]
struct Estimate {
    /// What the chosen strings themselves add up to.
    seen: u64,
    /// What they stand for besides.
    inferred: f64,
    variance: f64,
}

impl Estimate {
    fn add(&mut self, amount: u64, probability: f64) {
        let weight = amount as f64 / probability;
        self.seen += amount;
        self.inferred += weight - amount as f64;
        self.variance += weight * weight * (1.0 - probability);
    }
}

/// Shares what was not seen among the accounts, in proportion to what was inferred for each. So
/// the accounts add up to the exact total, and strings that were sure to be chosen stay exact.
struct Sharing {
    unseen: u64,
    inferred: f64,
    inferred_so_far: f64,
    shared: u64,
}

impl Sharing {
    fn new<'a>(total: u64, estimates: impl Iterator<Item = &'a Estimate>) -> Self {
        let (seen, inferred) =
            estimates.fold((0, 0.0), |(seen, inferred), e| (seen + e.seen, inferred + e.inferred));
        Self { unseen: total.saturating_sub(seen), inferred, inferred_so_far: 0.0, shared: 0 }
    }

    /// Rounds the running sum, not each share, so that no error builds up.
    fn next(&mut self, estimate: &Estimate) -> u64 {
        self.inferred_so_far += estimate.inferred;
        let due = (self.inferred_so_far / self.inferred * self.unseen as f64).round() as u64;
        let share = due.clamp(self.shared, self.unseen) - self.shared;
        self.shared += share;
        estimate.seen + share
    }

    fn rest(&self) -> u64 {
        self.unseen - self.shared
    }
}

#[derive(Default)]
pub struct Sites {
    pub names: Names,
    frames: Interner<FrameKey, { entries_in(15) }>,
    stacks: Interner<Node, MAX_STACKS>,
    /// Strings, then bytes.
    accounts: Table<Account, [Estimate; 2], MAX_ACCOUNTS>,
    stand_in_accounts: [[Estimate; 2]; STAND_INS.len()],
    /// The frames and stacks of the last path, outermost first. The next usually shares most of it.
    last_path: Vec<(FrameId, u32)>,
    frame_text_bytes: usize,
    pub folded: bool,
}

impl Sites {
    pub fn frame(&mut self, frame: Frame<'_>) -> FrameId {
        let function = if frame.function.is_empty() { "(anonymous)" } else { frame.function };
        let id = self.names.intern(function).zip(self.names.intern(frame.file)).and_then(
            |(function, file)| {
                let key = FrameKey {
                    function,
                    file,
                    line: frame.line,
                    function_line: frame.function_line,
                };
                self.frames.get(key).or_else(|| {
                    self.frame_text_bytes =
                        self.frame_text_bytes.saturating_add(function.len() + file.len());
                    (self.frame_text_bytes <= MAX_FRAME_TEXT_BYTES)
                        .then(|| self.frames.intern(key))?
                })
            },
        );
        self.folded |= id.is_none();
        id.map_or(OTHER, |id| id + FIRST_ID)
    }

    fn key(&self, frame: FrameId) -> Option<&FrameKey> {
        self.frames.values.get(frame.checked_sub(FIRST_ID)? as usize)
    }

    /// The line of a stack that is given innermost first.
    pub fn line(&self, frames: &[FrameId]) -> Line {
        let is_builtin = |&frame| self.key(frame).is_some_and(|key| key.file.len() == 0);
        let builtins = frames.iter().take_while(|frame| is_builtin(frame)).count();
        Line {
            frame: frames.get(builtins).copied().unwrap_or(ENGINE),
            builtin: frames[..builtins].last().copied(),
        }
    }

    pub fn describe(&self, line: Line) -> (Site, String) {
        (
            self.site(line.frame),
            line.builtin.map(|builtin| self.site(builtin).function).unwrap_or_default(),
        )
    }

    fn site(&self, frame: FrameId) -> Site {
        match self.key(frame) {
            Some(&FrameKey { function, file, line, function_line }) => Site {
                function: self.names.get(function),
                file: self.names.get(file),
                line,
                function_line,
            },
            None => Site::named(STAND_INS[frame as usize]),
        }
    }

    /// Charges a string that was chosen with `probability` to its stack.
    pub fn charge(
        &mut self,
        frames: &[FrameId],
        cause: Cause,
        bytes: u64,
        probability: f64,
    ) -> Account {
        // The last eighth of each table is kept for single lines, so that a script with very many
        // stacks loses its callers before it loses its lines.
        let roomy = self.stacks.values.len() < MAX_STACKS / 8 * 7
            && self.accounts.len() < MAX_ACCOUNTS / 8 * 7;
        let root = (frames.len() > MAX_FRAMES).then_some(DEEPER);
        let whole = match frames {
            [] => Some(ENGINE),
            _ => self.stack(root, frames.iter().take(MAX_FRAMES).rev().copied(), roomy),
        };
        let stack = whole.filter(|&stack| {
            roomy || stack < FIRST_ID || self.accounts.contains_key(&(stack, cause))
        });
        let stack = stack.or_else(|| {
            self.folded = true;
            let line = self.line(frames);
            self.stack(Some(OTHER), std::iter::once(line.frame).chain(line.builtin), true)
        });

        let account = stack.filter(|&stack| stack >= FIRST_ID).map(|stack| (stack, cause));
        let (account, estimates) =
            match account.and_then(|key| Some((key, self.accounts.slot(key, Default::default)?))) {
                Some(found) => found,
                None => {
                    let stand_in = stack.filter(|&stack| stack < FIRST_ID).unwrap_or(OTHER);
                    ((stand_in, Cause::Other), &mut self.stand_in_accounts[stand_in as usize])
                }
            };
        estimates[0].add(1, probability);
        estimates[1].add(bytes, probability);
        account
    }

    /// Charges strings that were made while there was no stack source.
    pub fn charge_engine(&mut self, amount: Amount) {
        let [strings, bytes] = &mut self.stand_in_accounts[ENGINE as usize];
        strings.seen += amount.strings;
        bytes.seen += amount.bytes;
    }

    fn stack(
        &mut self,
        root: Option<u32>,
        frames: impl Iterator<Item = FrameId>,
        may_add: bool,
    ) -> Option<u32> {
        let mut stack = root;
        let mut shared = self
            .last_path
            .first()
            .is_some_and(|&(_, first)| self.stacks.values[(first - FIRST_ID) as usize].0 == root);
        for (depth, frame) in frames.enumerate() {
            shared &= self.last_path.get(depth).is_some_and(|last| last.0 == frame);
            if !shared {
                self.last_path.truncate(depth);
                let node = Node(stack, frame);
                let id = if may_add { self.stacks.intern(node) } else { self.stacks.get(node) };
                self.last_path.push((frame, id? + FIRST_ID));
            }
            stack = Some(self.last_path[depth].1);
        }
        stack
    }

    fn estimates(&self) -> impl Iterator<Item = (Account, &[Estimate; 2])> {
        let stand_ins = (0..).map(|stack| (stack, Cause::Other)).zip(&self.stand_in_accounts);
        self.accounts.iter().map(|(&account, estimates)| (account, estimates)).chain(stand_ins)
    }

    fn samples(&self, total: Amount) -> Vec<Sample> {
        let mut strings = Sharing::new(total.strings, self.estimates().map(|(_, e)| &e[0]));
        let mut bytes = Sharing::new(total.bytes, self.estimates().map(|(_, e)| &e[1]));
        let sample = |((stack, cause), [s, b]): (Account, &[Estimate; 2])| {
            let mut weight =
                Weight { strings: strings.next(s), bytes: bytes.next(b), ..Weight::default() };
            (weight.strings_variance, weight.bytes_variance) =
                (s.variance.ceil() as u64, b.variance.ceil() as u64);
            if stack == UNSAMPLED {
                weight.strings += strings.rest();
                weight.bytes += bytes.rest();
            }
            Sample { stack, cause, weight }
        };
        self.estimates().map(sample).collect()
    }

    /// Fixes the figures so far, so that later samples no longer shift them.
    pub fn settle(&mut self, total: Amount) {
        for Sample { stack, cause, weight } in self.samples(total) {
            let estimates = self
                .stand_in_accounts
                .get_mut(stack as usize)
                .or_else(|| self.accounts.get_mut(&(stack, cause)));
            for (estimate, seen) in
                estimates.into_iter().flatten().zip([weight.strings, weight.bytes])
            {
                *estimate = Estimate { seen, inferred: 0.0, ..*estimate };
            }
        }
    }

    /// The tree in the order in which it grew.
    pub fn snapshot(&self, total: Amount) -> profile::Sites {
        profile::Sites {
            frames: (0..FIRST_ID + self.frames.values.len() as u32)
                .map(|frame| self.site(frame))
                .collect(),
            stacks: (0..FIRST_ID)
                .map(|frame| Node(None, frame))
                .chain(self.stacks.values.iter().copied())
                .collect(),
            samples: self.samples(total),
        }
    }
}
