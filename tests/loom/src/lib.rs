//! The recorder's own owner and counters, under every order of threads that loom can make.

#![cfg(test)]
#![allow(dead_code, unused_imports, reason = "the library uses the rest")]

/// Loom's threads share one of the system's, and its macro takes no `const`.
macro_rules! thread_local {
    ($(#[$doc:meta])* static $name:ident: $type:ty = const { $value:expr };) => {
        loom::thread_local!(static $name: $type = $value);
    };
}

#[path = "../../../src/record/counts/counter.rs"]
mod counter;
#[path = "../../../src/record/owner.rs"]
mod owner;
#[path = "../../../src/record/counts/totals.rs"]
mod totals;

use counter::Counter;
use loom::sync::Arc;
use loom::thread::{JoinHandle, spawn};
use owner::{Mode, Owner, Permit};
use strprof::{profile, row};
use totals::Counts;

#[derive(Default)]
struct Log {
    owner: Owner,
    permit: Permit,
    counts: Counts,
}

/// It stands for the thread's address.
fn address() -> usize {
    4 * owner::thread_id() as usize
}

/// In the order of `ThreadLog`'s own steps.
impl Log {
    fn claim(&self) -> bool {
        self.owner.claim().then(|| self.permit.grant(address(), Mode::Exact)).is_some()
    }

    fn leave(&self) -> bool {
        self.owner.is_caller().then(|| self.permit.revoke()).is_some() && self.owner.release()
    }

    /// The permit must say what the owner says.
    fn record(&self) -> u64 {
        let has_permit = self.permit.is_for(address(), Mode::Exact);
        assert_eq!(has_permit, self.owner.is_caller());
        has_permit.then(|| self.counts.strings.increment()).map_or(0, |()| 1)
    }
}

fn beside<T: 'static>(log: &Arc<Log>, work: fn(&Log) -> T) -> JoinHandle<T> {
    let log = log.clone();
    spawn(move || work(&log))
}

#[test]
fn a_hand_over_loses_no_count_and_a_snapshot_never_goes_back() {
    loom::model(|| {
        let log = Arc::new(Log::default());
        let take_a_turn = |log: &Log| {
            let has_claimed = log.claim();
            let recorded = log.record();
            assert_eq!((recorded == 1, log.leave()), (has_claimed, has_claimed));
            recorded
        };
        let turns = [beside(&log, take_a_turn), beside(&log, take_a_turn)];
        let snapshots = [log.counts.strings.get(), log.counts.strings.get()];
        let recorded: u64 = turns.into_iter().map(|turn| turn.join().unwrap()).sum();
        assert!(recorded > 0 && snapshots.is_sorted() && snapshots[1] <= recorded);
        assert_eq!(log.counts.strings.get(), recorded);
    });
}

#[test]
fn another_thread_can_neither_claim_nor_release_nor_record() {
    loom::model(|| {
        let log = Arc::new(Log::default());
        assert!(log.claim());
        let other = beside(&log, |log| (log.claim(), log.owner.release(), log.record()));
        assert_eq!(log.record() + log.record(), 2);
        assert_eq!((other.join().unwrap(), log.counts.strings.get()), ((false, false, 0), 2));
    });
}

/// A profile with more strings that have NULs than NULs, or than strings, would not open.
#[test]
fn a_snapshot_sees_the_counts_of_nuls_in_a_valid_order() {
    loom::model(|| {
        let log = Arc::new(Log::default());
        let owner = beside(&log, |log| (log.claim(), log.record(), log.counts.count_nuls(1, 1)));
        let (totals, strings) = (log.counts.totals(), log.counts.strings.get());
        assert!(totals.nul_strings <= totals.nul_chars.min(strings));
        owner.join().unwrap();
    });
}
