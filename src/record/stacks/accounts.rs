//! What one thread's samples have charged to each stack.

use super::stopwatch::Lap;
use super::tree::{Line, OTHER, STAND_INS, StackId, Tree, UNSAMPLED};
use crate::profile::{Cause, Sample, Weight};
use crate::record::counts::totals::{Amount, Amounts};
use crate::record::storage::arena::{Ledger, Table, entries_in};
use crate::record::storage::lock::Lock;

const MAX_ACCOUNTS: usize = entries_in(15);

/// What events are charged to.
pub type Account = (StackId, Cause);

/// Where an event happened. It has no stack if the tree had no room for that.
#[derive(Clone, Copy)]
pub struct Place {
    pub line: Line,
    pub stack: Option<StackId>,
}

/// One figure of one account.
#[derive(Clone, Copy, Default)]
struct Estimate {
    /// What the chosen events themselves add up to.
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

/// Shares what was not seen among the parts, in proportion to what was inferred for each. So they
/// add up to the exact `total`, and what was sure to be chosen stays exact. Each part is what was
/// seen and what was inferred. One more figure follows theirs: what no part could take.
pub fn share(total: u64, parts: impl Iterator<Item = (u64, f64)> + Clone) -> Vec<u64> {
    let (seen, inferred) =
        parts.clone().fold((0, 0.0), |sum, part| (sum.0 + part.0, sum.1 + part.1));
    let (unseen, mut so_far, mut shared) = (total.saturating_sub(seen), 0.0, 0);
    // Rounding the running sum, and not each share, lets no error build up.
    let mut shares = Vec::from_iter(parts.map(|(seen, own)| {
        so_far += own;
        let due = ((so_far / inferred * unseen as f64).round() as u64).clamp(shared, unseen);
        seen + due - std::mem::replace(&mut shared, due)
    }));
    shares.push(unseen - shared);
    shares
}

/// The kinds of event that have a total of their own in [`Amounts`]. `Other` stands for all strings.
const MEASURES: [Cause; 4] = [Cause::Other, Cause::Rope, Cause::Append, Cause::Conversion];

fn measure(cause: Cause) -> usize {
    MEASURES.iter().position(|&measure| measure == cause).unwrap_or(0)
}

#[derive(Clone, Copy, Default)]
struct Time {
    all_us: u64,
    copy_us: u64,
    samples: u64,
}

#[derive(Default)]
pub struct Accounts {
    /// Counts, then bytes.
    made: Ledger<Account, [Estimate; 2], MAX_ACCOUNTS>,
    /// They need no memory, so no sample is ever lost.
    stand_ins: [[[Estimate; 2]; MEASURES.len()]; STAND_INS.len()],
    /// They are apart so that chance has no say in the other figures.
    time: Table<StackId, Time, MAX_ACCOUNTS>,
    /// What only few accounts have, and is not scaled to any total.
    notes: Table<Account, Weight, { entries_in(12) }>,
}

impl Accounts {
    /// Has `add` add more figures of an event that has been charged with `probability`. It is given the
    /// way to turn an amount into what that stands for.
    #[cold]
    pub fn note(
        &mut self,
        account: Account,
        probability: f64,
        add: impl FnOnce(&mut Weight, &dyn Fn(u64) -> u64),
    ) {
        if let Some(sum) = self.notes.slot(account, Weight::default) {
            add(sum, &|amount| (amount as f64 / probability).round() as u64);
        }
    }

    /// Charges an event that was chosen with `probability`.
    pub fn charge(
        &mut self,
        (place, tree): (Place, &Lock<Tree>),
        cause: Cause,
        bytes: u64,
        probability: f64,
    ) -> Account {
        // As in the tree, the last eighth is kept for single lines.
        let is_stand_in = |stack: StackId| (stack as usize) < STAND_INS.len();
        let is_roomy = self.made.len() < MAX_ACCOUNTS / 8 * 7;
        let stack = (place.stack)
            .filter(|&stack| is_roomy || is_stand_in(stack) || self.made.contains((stack, cause)))
            .unwrap_or_else(|| tree.lock().lone_line(place.line));
        let has_own = !is_stand_in(stack) && self.made.index((stack, cause)).is_some();
        let stand_in = if is_stand_in(stack) { stack } else { OTHER };
        let account = if has_own { (stack, cause) } else { (stand_in, MEASURES[measure(cause)]) };
        if let Some([count, size]) = self.estimates_mut(account) {
            count.add(1, probability);
            size.add(bytes, probability);
        }
        account
    }

    pub fn charge_time(&mut self, (place, tree): (Place, &Lock<Tree>), lap: Lap, is_copying: bool) {
        let is_roomy = self.time.len() < MAX_ACCOUNTS / 8 * 7;
        let stack = (place.stack.filter(|stack| is_roomy || self.time.contains_key(stack)))
            .unwrap_or_else(|| tree.lock().lone_line(place.line));
        if let Some(time) = self.time.slot(stack, Default::default) {
            time.all_us += lap.microseconds;
            time.copy_us += if is_copying { lap.microseconds } else { 0 };
            time.samples += lap.samples;
        }
    }

    fn estimates_mut(&mut self, account @ (stack, cause): Account) -> Option<&mut [Estimate; 2]> {
        match self.stand_ins.get_mut(stack as usize) {
            Some(measures) => Some(&mut measures[measure(cause)]),
            None => self.made.get_mut(account),
        }
    }

    /// Each account with its count and bytes, scaled to the exact `amounts`, and their variances.
    fn figures(&self, amounts: Amounts) -> Vec<(Account, [u64; 2], [f64; 2])> {
        let mut figures = Vec::with_capacity(self.made.len() + size_of_val(&self.stand_ins));
        let [nodes, appends] =
            [amounts.rope_nodes, amounts.appends].map(|count| Amount { count, bytes: 0 });
        let amounts = [amounts.strings, nodes, appends, amounts.conversions];
        for (index, (cause, amount)) in MEASURES.into_iter().zip(amounts).enumerate() {
            let own = self.made.iter().filter(|((_, cause), _)| measure(*cause) == index);
            let stand_ins = (0..).zip(&self.stand_ins).map(|(id, all)| ((id, cause), &all[index]));
            let accounts = own.chain(stand_ins);
            let [counts, bytes] = [(0, amount.count), (1, amount.bytes)].map(|(figure, total)| {
                share(total, accounts.clone().map(|(_, e)| (e[figure].seen, e[figure].inferred)))
            });
            let rest = [&counts, &bytes].map(|shares| shares[shares.len() - 1]);
            figures.extend(accounts.enumerate().map(|(row, (account, estimates))| {
                let rest = if account.0 == UNSAMPLED { rest } else { [0; 2] };
                let variances = estimates.map(|estimate| estimate.variance);
                (account, [counts[row] + rest[0], bytes[row] + rest[1]], variances)
            }));
        }
        figures
    }

    /// Fixes the figures so far, so that later samples no longer shift them.
    pub fn settle(&mut self, amounts: Amounts) {
        for (account, figures, _) in self.figures(amounts) {
            for (estimate, seen) in self.estimates_mut(account).into_iter().flatten().zip(figures) {
                *estimate = Estimate { seen, inferred: 0.0, ..*estimate };
            }
        }
    }

    pub fn samples(&self, amounts: Amounts) -> impl Iterator<Item = Sample> {
        let made = self.figures(amounts).into_iter().map(|(account, [count, bytes], variances)| {
            let [strings_variance, bytes_variance] = variances.map(|value| value.ceil() as u64);
            let none = Weight::default();
            let weight = match account.1 {
                Cause::Rope => Weight { rope_nodes: count, ..none },
                Cause::Append => Weight { appends: count, ..none },
                Cause::Conversion => Weight { conversions: count, converted_bytes: bytes, ..none },
                _ => Weight { strings: count, bytes, strings_variance, bytes_variance, ..none },
            };
            (account, weight)
        });
        let time = self.time.iter().map(|(&stack, &Time { all_us, copy_us, samples })| {
            (
                (stack, Cause::Other),
                Weight { time_us: all_us, copy_us, time_samples: samples, ..Weight::default() },
            )
        });
        let notes = self.notes.iter().map(|(&account, &weight)| (account, weight));
        made.chain(time).chain(notes).map(|((stack, cause), weight)| Sample {
            stack,
            cause,
            weight,
            rise: None,
        })
    }
}
