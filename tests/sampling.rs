//! A sampled recording against an exact one of the same events.
#![cfg(feature = "profile-strings")]

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use strprof::{Block, ConcatKind, Options, Origin, Profile, StringProfiler, Text};

/// A length, how many strings have it, and whether they are kept.
type Batch = (usize, usize, bool);

fn record(batches: &[Batch], change: impl FnOnce(&mut Options)) -> Profile {
    static TEXT: [u8; 1 << 17] = [b'a'; 1 << 17];
    let mut options = Options::default();
    change(&mut options);
    let (profiler, mut id) = (StringProfiler::with_options(options), 0);
    // A host that has never reported a free gets no live figures.
    profiler.record_node(Block { id: 1, size: 8 });
    profiler.record_freed(1);
    // The batches take turns, so that sampling must cope with a regular pattern.
    for turn in 0..batches.iter().map(|batch| batch.1).max().unwrap() {
        for &(length, _, is_kept) in batches.iter().filter(|batch| turn < batch.1) {
            id += 16;
            let block = Block { id, size: length + 32 };
            profiler.record_new(Text::Latin1(&TEXT[..length]), Origin::default(), block);
            profiler.record_concat(length, 1, ConcatKind::Tree);
            if !is_kept {
                profiler.record_freed(id);
            }
        }
    }
    profiler.snapshot()
}

fn batch() -> impl Strategy<Value = Batch> {
    let shape = prop_oneof![
        (0..40usize, 5000..20_000usize),
        (40..3000usize, 500..4000usize),
        (3000..100_000usize, 20..200usize)
    ];
    (shape, any::<bool>()).prop_map(|((length, count), is_kept)| (length, count, is_kept))
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 40, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..Default::default() })]

    #[test]
    fn estimates_are_within_four_times_their_stated_error(batches in vec(batch(), 1..5)) {
        let exact = record(&batches, |options| options.live = true);
        let sampled = record(&batches, |options| options.sampled = true);
        let agree = |estimate: u64, count: u64, error: f64| estimate.abs_diff(count) as f64 <= 4.0 * error;
        prop_assert!(sampled.meta.sampled && exact.strings_error() == 0.0);
        prop_assert!(agree(sampled.totals.strings, exact.totals.strings, sampled.strings_error()));
        prop_assert!(agree(sampled.totals.bytes, exact.totals.bytes, sampled.bytes_error(exact.totals.bytes)));
        let concats = exact.all_concats().count();
        prop_assert!(agree(sampled.all_concats().count(), concats, sampled.count_error(concats, 0)));
        for row in sampled.length_rows() {
            let count = exact.length_rows().find(|exact| exact.length == row.length).unwrap();
            prop_assert!(agree(row.strings(), count.strings(), sampled.row_error(&count)));
        }
        let [held, estimate] = [&exact, &sampled].map(|it| it.live.as_ref().unwrap().peak_bytes);
        prop_assert!(agree(estimate, held, sampled.live_error(held.max(estimate))));
    }
}

/// A bias of a few percent would hide within the error of one short run.
#[test]
fn estimates_are_unbiased() {
    let batches = [(3, 400_000, false), (700, 50_000, false), (20_000, 3000, false)];
    let sampled =
        record(&batches, |options| (options.sampled, options.sample_bytes) = (true, 1024));
    let counts = Vec::from_iter(sampled.length_rows().map(|row| row.strings()));
    assert_eq!(counts.len(), batches.len());
    for (count, batch) in counts.into_iter().zip(batches) {
        strprof_testing::assert_near(count, batch.1 as u64, 0.02);
    }
}

#[test]
fn garbage_is_no_part_of_a_peak_however_the_heap_grows() {
    static HEAP: AtomicUsize = AtomicUsize::new(0);
    const SIZE: usize = 1024;
    for sample_bytes in 16380..16390 {
        let mut options = Options::default();
        options.sample_bytes = sample_bytes;
        let (profiler, mut alive) = (StringProfiler::with_options(options), 1..1);
        profiler.set_heap_meter(|| HEAP.load(Relaxed));
        for collection in 1..40 {
            let measure = |strings: usize| {
                HEAP.store((1 << 20) + (collection << 14) + strings * SIZE, Relaxed)
            };
            for _ in 0..6000 {
                let block = Block { id: alive.end, size: SIZE };
                alive.end += 1;
                measure(alive.len());
                profiler.record_new(Text::Latin1(&[b'a'; 1000]), Origin::default(), block);
            }
            let garbage = alive.len() - 2000;
            alive.by_ref().take(garbage).for_each(|id| profiler.record_freed(id));
            measure(alive.len());
            profiler.record_collected();
        }
        let live = profiler.snapshot().live.unwrap();
        strprof_testing::assert_near(live.peak_bytes, 2000 * SIZE as u64, 0.3);
    }
}
