//! Ownership, limits, phases and stretches of a private profiler.

use std::alloc::{GlobalAlloc, Layout, System};
use std::cell::Cell;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use strprof::profile::{Phase, sum};
use strprof::report::{self, Rows};
use strprof::{Block, ConcatKind, Frame, Origin, Profile, StringProfiler, Text};
use strprof_testing::to_json;

const TEXT: Text<'_> = Text::Utf8("hello");

thread_local!(static ALLOCATIONS: Cell<u64> = const { Cell::new(0) });

struct Counting;

// SAFETY: every call is passed on to the system's allocator as it is.
unsafe impl GlobalAlloc for Counting {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        ALLOCATIONS.set(ALLOCATIONS.get() + 1);
        // SAFETY: the caller's contract.
        unsafe { System.alloc(layout) }
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: the caller's contract.
        unsafe { System.dealloc(block, layout) }
    }
}

#[global_allocator]
static ALLOCATOR: Counting = Counting;

fn on_another_thread<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    thread::scope(|scope| scope.spawn(work).join().unwrap())
}

#[test]
fn steady_recording_never_allocates() {
    let (profiler, chars) = (StringProfiler::new(), vec![b'a'; 20_000]);
    profiler.set_stack_source(|stack| {
        stack.push(Frame { function: "f", file: "a.js", line: 1, function_line: 1 })
    });
    let round = || {
        for length in (0..20_000).step_by(7) {
            profiler.record_concat(length, 0, ConcatKind::Buffer);
            profiler.record_string(Text::Latin1(&chars[..length]));
            profiler.record_new(
                Text::Unscanned(length),
                Origin::slice(0, 1 << 20, 0),
                Block::default(),
            );
        }
    };
    round();
    let before = ALLOCATIONS.get();
    (0..20).for_each(|_| round());
    assert_eq!(ALLOCATIONS.get(), before);
}

#[test]
fn other_threads_are_discarded_until_ownership_is_handed_over() {
    let profiler = on_another_thread(StringProfiler::new);
    // This thread may well reuse the dead owner's stack and slot.
    on_another_thread(|| profiler.record_string(TEXT));
    assert!(!profiler.claim() && !profiler.release());
    assert_eq!((profiler.snapshot().totals.strings, profiler.snapshot().discarded.strings), (0, 1));

    let profiler = StringProfiler::new();
    assert!(!profiler.claim() && profiler.release());
    profiler.record_concat(1, 1, ConcatKind::Tree);
    on_another_thread(|| {
        assert!(profiler.claim());
        profiler.record_string(TEXT);
    });
    let profile = profiler.snapshot();
    assert_eq!(
        (profile.totals.strings, profile.totals.concats, profile.discarded.concats),
        (1, 0, 1)
    );
    assert!(report::text(&profile, Rows::All).contains("0 strings, 1 concatenation"));
}

#[test]
fn a_snapshot_from_another_thread_is_always_a_valid_profile() {
    let (profiler, done) = (StringProfiler::new(), AtomicBool::new(false));
    profiler.set_stack_source(|stack| {
        stack.push(Frame { function: "f", file: "a.js", line: 1, function_line: 1 })
    });
    let (mut recorded, long) = (0, vec![0; 9000]);
    thread::scope(|scope| {
        let reader = scope.spawn(|| {
            let snapshots: Vec<_> =
                (0..200).map(|_| Profile::from_json(&to_json(&profiler.snapshot()))).collect();
            done.store(true, Ordering::Relaxed);
            assert!(
                snapshots.into_iter().map(|profile| profile.unwrap().totals.strings).is_sorted()
            );
        });
        while !done.load(Ordering::Relaxed) && !reader.is_finished() {
            profiler.record_string(Text::Latin1(&long[..[1, 5, 9000][recorded % 3]]));
            profiler.mark("step");
            recorded += 1;
        }
    });
    assert_eq!(profiler.snapshot().totals.nul_strings, recorded as u64);
}

#[test]
fn lengths_past_the_limit_go_to_ranges_and_totals_stay_exact() {
    let profiler = StringProfiler::new();
    (0..300_000).for_each(|step| profiler.record_string(Text::Unscanned(10_000 + step * 3)));
    let profile = Profile::from_json(&to_json(&profiler.snapshot())).unwrap();
    assert!(profile.lengths.len() >= 100_000 && !profile.length_ranges.is_empty());
    assert_eq!(
        (profile.totals.strings, profile.totals.max_length),
        (300_000, 10_000 + 299_999 * 3)
    );
    assert!(report::text(&profile, Rows::Top).contains("folded"));
}

#[test]
fn a_pause_drops_events_without_counting_them_as_discarded() {
    let profiler = StringProfiler::new();
    profiler.pause();
    profiler.record_string(TEXT);
    profiler.record_concat(1, 99, ConcatKind::Tree);
    profiler.resume();
    profiler.record_string(TEXT);
    let profile = profiler.snapshot();
    assert_eq!(
        (profile.totals.strings, profile.totals.concats, profile.discarded),
        (1, 0, Default::default())
    );
}

#[test]
fn repeated_marks_are_summarised_in_bounded_space() {
    let profiler = StringProfiler::new();
    profiler.record_string(TEXT);
    for frame in 0..10_000 {
        profiler.mark("frame");
        (0..frame % 4).for_each(|_| profiler.record_string(TEXT));
    }
    let profile = profiler.snapshot();
    let summary =
        |phase: &Phase| (phase.name.clone(), phase.count, phase.strings, phase.worst_bytes);
    assert_eq!(
        Vec::from_iter(profile.phases.iter().map(summary)),
        [(Phase::UNMARKED.into(), 1, 1, 5), ("frame".into(), 10_000, 15_000, 15)]
    );

    for request in 0..10_000 {
        profiler.mark(&format!("request {request}"));
        profiler.record_string(TEXT);
    }
    let Profile { phases, timeline: Some(timeline), totals, .. } = profiler.snapshot() else {
        panic!("no timeline")
    };
    assert!(phases.len() < 1000 && timeline.points.len() <= 256 && timeline.marks.len() <= 4096);
    assert_eq!(sum(phases.iter().map(|phase| phase.bytes)), totals.bytes);
    assert_eq!(sum(timeline.points.iter().map(|point| point.bytes)), totals.bytes);
}

#[test]
fn a_stretch_holds_only_its_own_strings_and_lines() {
    let profiler = StringProfiler::new();
    let at = |line| {
        profiler.set_stack_source(move |stack| {
            stack.push(Frame { function: "f", file: "a.js", line, function_line: 1 })
        })
    };
    at(1);
    (0..100_000).for_each(|_| profiler.record_string(Text::Utf8("a longer string")));
    let stretch = profiler.stretch();
    at(2);
    (0..50_000).for_each(|_| profiler.record_string(TEXT));
    let profile = Profile::from_json(&to_json(&stretch.profile())).unwrap();
    assert_eq!(
        (profile.totals.bytes, profile.totals.max_length, profile.lengths.len()),
        (250_000, 5, 1)
    );
    assert_eq!(
        Vec::from_iter(profile.sites.lines().iter().map(|line| (line.site.line, line.own.bytes))),
        [(2, 250_000)]
    );
}

#[test]
fn measurements_on_parallel_threads_do_not_disturb_each_other() {
    thread::scope(|scope| {
        for count in 1..=8 {
            scope.spawn(move || {
                for _ in 0..5 {
                    let profile = strprof::measure(|| {
                        (0..count * 1000).for_each(|_| strprof::record_string!(TEXT))
                    });
                    assert_eq!(profile.totals.strings, count * 1000);
                }
            });
        }
    });
}

#[test]
fn only_the_owner_can_pause() {
    let profiler = StringProfiler::new();
    on_another_thread(|| profiler.pause());
    profiler.record_string(TEXT);
    let profile = profiler.snapshot();
    assert_eq!((profile.totals.strings, profile.discarded.other), (1, 1));
}

/// The system gives a new thread the stack, and so the address, of one that has ended.
#[test]
fn a_later_thread_is_not_taken_for_an_owner_that_has_ended() {
    let profiler = thread::spawn(StringProfiler::new).join().unwrap();
    let profiler = std::sync::Arc::new(profiler);
    for profiler in vec![profiler.clone(); 20] {
        thread::spawn(move || profiler.record_string(Text::Utf8("late"))).join().unwrap();
    }
    let profile = profiler.snapshot();
    assert_eq!((profile.totals.strings, profile.discarded.strings), (0, 20));
}
