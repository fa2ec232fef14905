//! Attribution, sampling, descent and lifetimes, with a scripted stack.

use std::cell::RefCell;
use std::sync::Arc;
use strprof::profile::{Cause, Evidence, Site, sum};
use strprof::{Block, ConcatKind, Frame, Options, Origin, Profile, StringProfiler, Text};
use strprof_testing::{assert_near, to_json};

thread_local!(static LINES: RefCell<Vec<u32>> = const { RefCell::new(Vec::new()) });

static CHARS: [u8; 1 << 20] = [b'a'; 1 << 20];

/// Its stack is what [`at`] last said. Each ten lines are one function.
fn profiler(change: impl FnOnce(&mut Options)) -> StringProfiler {
    let mut options = Options::default();
    change(&mut options);
    let profiler = StringProfiler::with_options(options);
    profiler.set_stack_source(|stack| {
        for line in LINES.with_borrow(Vec::clone) {
            stack.push(Frame {
                function: &format!("f{}", line / 10),
                file: "a.js",
                line,
                function_line: line / 10 * 10,
            });
        }
    });
    profiler
}

/// Innermost first.
fn at(lines: &[u32]) {
    LINES.set(lines.to_vec());
}

fn make(profiler: &StringProfiler, lines: &[u32], length: usize) {
    at(lines);
    profiler.record_string(Text::Latin1(&CHARS[..length]));
}

/// Checks too that the profile is valid and that its sites add up.
fn snapshot(profiler: &StringProfiler) -> Profile {
    let profile = Profile::from_json(&to_json(&profiler.snapshot())).unwrap();
    let weights = || profile.sites.samples.iter().map(|sample| sample.weight);
    assert_eq!(
        [sum(weights().map(|w| w.strings)), sum(weights().map(|w| w.bytes))],
        [profile.totals.strings, profile.totals.bytes]
    );
    profile
}

fn own(profile: &Profile, line: u32) -> strprof::profile::Weight {
    profile
        .sites
        .lines()
        .iter()
        .find(|row| row.site.line == line)
        .map(|row| row.own)
        .unwrap_or_default()
}

#[test]
fn recursion_counts_once() {
    let profiler = profiler(|_| {});
    make(&profiler, &[11, 12, 12, 12, 1], 100);
    make(&profiler, &[12, 1], 10);
    let sites = snapshot(&profiler).sites;
    let figures = |rows: Vec<strprof::profile::SiteTotals>| {
        Vec::from_iter(rows.iter().map(|row| (row.site.line, row.own.bytes, row.total.bytes)))
    };
    assert_eq!(figures(sites.lines()), [(11, 100, 100), (12, 10, 110), (1, 0, 110)]);
    assert_eq!(figures(sites.functions()), [(10, 110, 110), (0, 0, 110)]);
    assert!(!sites.is_sampled());
}

#[test]
fn a_cause_belongs_only_to_the_string_that_follows_it() {
    let profiler = profiler(|_| {});
    let causes = [
        (Some(ConcatKind::Buffer), 7, Cause::Concat),
        (None, 7, Cause::Other),
        (Some(ConcatKind::Tree), 7, Cause::Other),
        (Some(ConcatKind::Compound), 7, Cause::Other),
    ];
    for ((kind, length, _), line) in causes.into_iter().zip(1..) {
        kind.into_iter().for_each(|kind| profiler.record_concat(3, 4, kind));
        make(&profiler, &[line], length);
    }
    at(&[5]);
    profiler.record_new(Text::Latin1(&CHARS[..50]), Origin::flatten(0, 1, 0), Block::default());
    let found = Vec::from_iter(snapshot(&profiler).sites.samples.iter().map(|sample| sample.cause));
    assert_eq!(found, [&causes.map(|case| case.2)[..], &[Cause::Flatten]].concat());
}

#[test]
fn the_estimator_is_unbiased_at_every_size_and_repeats_itself() {
    // Lines of tiny, empty, gap-sized and large strings: length and count.
    const LINES: [(usize, u64); 4] = [(3, 40_000), (0, 40_000), (16_384, 40), (100_000, 10)];
    const RUNS: u64 = 150;
    let run = |seed: u64| {
        let profiler = profiler(|_| {});
        (0..2048 + seed).for_each(|_| make(&profiler, &[], 1));
        for round in 0..10 {
            for (&(length, count), line) in LINES.iter().zip(1..).cycle().skip(round).take(4) {
                at(&[line]);
                (0..count / 10)
                    .for_each(|_| profiler.record_string(Text::Latin1(&CHARS[..length])));
            }
        }
        snapshot(&profiler)
    };
    let runs: Vec<Profile> = (0..RUNS).map(run).collect();
    assert_eq!(run(3).sites, runs[3].sites);
    assert_ne!(own(&runs[0], 1), own(&runs[1], 1));
    let merged = Profile::merge(runs);
    for ((length, count), line) in LINES.into_iter().zip(1..) {
        assert_near(own(&merged, line).strings, count * RUNS, 0.04);
        assert_near(own(&merged, line).bytes, length as u64 * count * RUNS, 0.04);
    }
}

#[test]
fn too_many_and_too_deep_stacks_lose_no_bytes() {
    let profiler = profiler(|options| options.sample_bytes = 0);
    make(&profiler, &[7; 5000], 9);
    // The callers run out first, then the lines.
    (0..60_000)
        .for_each(|caller| make(&profiler, &[1, 100 + caller % 300, 1000 + caller / 300], 2));
    (0..60_000).for_each(|line| make(&profiler, &[10_000 + line], 3));
    let profile = snapshot(&profiler);
    assert_eq!(
        (own(&profile, 7).bytes, own(&profile, 1).bytes, profile.meta.folded),
        (9, 120_000, true)
    );
    assert_eq!(profile.sites.lines()[0].site, Site::named(Site::OTHER));
    assert!(profile.sites.frames.contains(&Site::named(Site::DEEPER)));
}

#[test]
fn a_stack_source_may_record_and_take_snapshots() {
    let profiler = Arc::new(StringProfiler::new());
    let inner = Arc::downgrade(&profiler);
    profiler.set_stack_source(move |stack| {
        let profiler = inner.upgrade().unwrap();
        profiler.record_string(Text::Utf8("name"));
        profiler.mark("inside");
        assert!(profiler.snapshot().meta.complete);
        stack.push(Frame { function: "f", file: "a.js", line: 1, function_line: 1 });
    });
    (0..10).for_each(|_| profiler.record_string(Text::Utf8("x")));
    let profile = snapshot(&profiler);
    assert_eq!((profile.totals.strings, own(&profile, 1).bytes), (20, 10));
}

#[test]
fn cached_frames_are_described_again_once_forgotten() {
    let profiler = StringProfiler::new();
    let mut line = 0;
    profiler.set_stack_source(move |stack| {
        stack.push_cached((0, 0), |stack| {
            line += 1;
            stack.push(Frame { function: "f", file: "a.js", line, function_line: 1 });
        });
    });
    (0..3).for_each(|_| profiler.record_string(Text::Utf8("x")));
    profiler.forget_frames();
    profiler.record_string(Text::Utf8("x"));
    let profile = snapshot(&profiler);
    assert_eq!([1, 2].map(|line| own(&profile, line).strings), [3, 1]);
}

#[test]
fn appending_is_quadratic_only_above_the_rope_threshold() {
    let findings = |threshold| {
        let profiler = profiler(|_| {});
        profiler.set_rope_threshold(threshold);
        for length in (10..20_000).step_by(10) {
            profiler.record_concat(length - 10, 10, ConcatKind::Buffer);
            make(&profiler, &[4], length);
        }
        snapshot(&profiler).findings()
    };
    assert_eq!(findings(20_000), []);
    let [finding] = &findings(0)[..] else { panic!("expected one finding") };
    let Evidence::QuadraticCopy(copies) = &finding.evidence else { panic!("{finding:?}") };
    assert_eq!((copies.cause, copies.longest_bytes, finding.site.line), (Cause::Concat, 19_990, 4));
}

#[test]
fn samples_of_passes_that_take_turns_are_no_chain_by_chance() {
    let template = "<p>text</p>".repeat(3000);
    let found = |seed: usize, passes: &[(usize, &str)]| {
        let profiler =
            profiler(|options| (options.sampled, options.sample_bytes) = (true, 262_144));
        // Past the events that are all samples, each seed at another point.
        (0..3000 + seed).for_each(|_| make(&profiler, &[1], 5));
        at(&[2]);
        for page in 0..2000 {
            for (values, rest) in passes {
                let text = [&template, &"v".repeat(page * values), *rest].concat();
                profiler.record_string(Text::Utf8(&text));
            }
        }
        !profiler.snapshot().findings().is_empty()
    };
    let alarms = (0..40).filter(|&seed| found(seed, &[(1, "{b}{c}"), (2, "{c}")]));
    assert_eq!(Vec::from_iter(alarms), [0; 0]);
    assert!((0..5).all(|seed| found(seed, &[(1, "{b}{c}")])));
}

#[test]
fn the_peak_is_exact_by_length_and_by_line() {
    let profiler = profiler(|options| options.live = true);
    let made = |id, line, length| {
        at(&[line]);
        profiler.record_new(
            Text::Latin1(&CHARS[..length]),
            Origin::default(),
            Block { id, size: 0 },
        );
    };
    made(1, 1, 1000);
    made(2, 2, 100);
    profiler.record_append(100, 20, 120, Block { id: 2, size: 0 });
    profiler.record_freed(1);
    profiler.record_freed(99);
    made(3, 3, 500);
    profiler.record_script_end();
    [2, 3].into_iter().for_each(|id| profiler.record_freed(id));

    let profile = snapshot(&profiler);
    let live = profile.live.as_ref().unwrap();
    assert_eq!((live.peak_bytes, live.end_bytes, live.unfreed_bytes), (1120, 620, 0));
    let by_length = Vec::from_iter(
        live.lengths.iter().map(|row| (row.length[1], row.peak_bytes, row.end_bytes)),
    );
    assert_eq!(by_length, [(128, 120, 120), (512, 0, 500), (1024, 1000, 0)]);
    assert_eq!(
        [1, 2, 3].map(|line| own(&profile, line)).map(|w| (w.peak_bytes, w.end_bytes)),
        [(1000, 0), (120, 120), (0, 500)]
    );
    assert_eq!(
        profile.timeline.unwrap().points.iter().map(|point| point.live_bytes).max(),
        Some(1120)
    );
}

#[test]
fn a_copy_that_outlives_its_original_is_no_longer_a_duplicate() {
    let profiler = profiler(|options| options.duplicates = true);
    for value in 0..50_000 {
        for (id, line) in [(1, 1), (value + 2, 2)] {
            at(&[line]);
            let text = format!("secret {value:013}");
            profiler.record_new(Text::Utf8(&text), Origin::default(), Block { id, size: 0 });
        }
        profiler.record_freed(1);
    }
    let profile = snapshot(&profiler);
    let duplicates = profile.duplicates.as_ref().unwrap();
    assert_eq!(
        (duplicates.bytes, duplicates.peak_bytes, profile.findings().len()),
        (1_000_000, 20, 0)
    );
    assert_near(duplicates.lines[0].bytes, 1_000_000, 0.01);
    assert!(!to_json(&profile).contains("secret"));
}

#[test]
fn the_counter_is_never_asked_about_a_string_that_was_freed_elsewhere_or_moved() {
    let (profiler, asked) = (profiler(|options| options.live = true), std::sync::mpsc::channel());
    profiler.set_reference_counter(move |id| asked.0.send(id).map_or(0, |()| 1));
    for id in [10, 20] {
        profiler.record_new(Text::Latin1(&CHARS), Origin::default(), Block { id, size: 0 });
        let slice = Block { id: id + 1, size: 48 };
        profiler.record_new(Text::Unscanned(9), Origin::slice(id, CHARS.len(), 0), slice);
    }
    asked.1.try_iter().for_each(drop);
    std::thread::scope(|scope| _ = scope.spawn(|| profiler.record_freed(10)));
    profiler.record_moved(20, 30);
    profiler.record_script_end();
    assert_eq!(Vec::from_iter(asked.1.try_iter()), [30]);
}

#[test]
fn names_that_read_alike_give_a_profile_that_opens_as_it_was() {
    // The long ones differ only in a character that their cut falls in.
    let long = ["é", "è"].map(|first| format!("{first}{}", "x".repeat(1023)));
    let names = [Site::ENGINE, Site::OTHER, Site::DEEPER, Site::UNSAMPLED, &long[0], &long[1]];
    let profiler = StringProfiler::new();
    for (name, depth) in names.into_iter().flat_map(|name| [0, 1, 200].map(|depth| (name, depth))) {
        let function = name.to_owned();
        profiler.set_stack_source(move |stack| {
            (0..depth).for_each(|_| stack.push(Frame { function: &function, ..Frame::default() }))
        });
        profiler.record_string(Text::Utf8("a"));
    }
    assert_eq!(snapshot(&profiler).sites, profiler.snapshot().sites);
    assert_eq!(profiler.snapshot().totals.strings, 18);
}

#[test]
fn a_scripts_name_keeps_no_password_query_or_contents() {
    let profiler = StringProfiler::new();
    for file in
        ["https://me:hunter2@example.invalid/a.js?key=hunter2", "data:text/javascript,hunter2"]
    {
        profiler.record_script(file, b"", strprof::Columns::Utf16);
        profiler.set_stack_source(move |stack| stack.push(Frame { file, ..Frame::default() }));
        profiler.record_string(Text::Utf8("a"));
    }
    let profile = snapshot(&profiler);
    assert!(!to_json(&profile).contains("hunter2"));
    let scripts = Vec::from_iter(profile.scripts.iter().map(|script| &script.file));
    assert_eq!(scripts, ["https://example.invalid/a.js"]);
}

#[test]
fn a_callback_is_dropped_under_no_lock() {
    /// As a closure's last reference to an engine may, when it is dropped.
    struct SetsCounter(std::sync::Weak<StringProfiler>, std::sync::mpsc::Sender<usize>);
    impl Drop for SetsCounter {
        fn drop(&mut self) {
            let asked = self.1.clone();
            self.0
                .upgrade()
                .unwrap()
                .set_reference_counter(move |id| asked.send(id).map_or(0, |()| 1));
        }
    }
    let (profiler, asked) =
        (Arc::new(profiler(|options| options.live = true)), std::sync::mpsc::channel());
    let held = SetsCounter(Arc::downgrade(&profiler), asked.0);
    profiler.set_heap_meter(move || size_of_val(&held));
    profiler.set_heap_meter(|| 0);
    profiler.record_new(Text::Latin1(&CHARS), Origin::default(), Block { id: 1, size: 0 });
    profiler.record_new(
        Text::Unscanned(9),
        Origin::slice(1, CHARS.len(), 0),
        Block { id: 2, size: 48 },
    );
    profiler.record_script_end();
    assert_eq!(asked.1.try_recv(), Ok(1));
}

#[test]
fn a_saving_is_stated_only_if_its_own_samples_and_its_steps_support_it() {
    // A line copies one text 2,000 times in a fifth of the time, and another has 400 samples.
    let saving = |engine: &str, total_us: u64, samples: u64| {
        let profiler = profiler(|_| {});
        (0..2000).for_each(|_| make(&profiler, &[1], 20_000));
        (0..samples).for_each(|_| profiler.record_time(total_us / 5 / samples, true));
        at(&[2]);
        (0..400).for_each(|_| profiler.record_time(total_us / 500, false));
        let mut profile = snapshot(&profiler);
        profile.meta.engine = engine.into();
        profile.findings()[0].saving
    };
    assert_eq!(saving("node 24", 1_000_000, 100), Some([0.1, 0.3]));
    assert_eq!(saving("node 24", 1_000_000, 2), None, "two long samples are not a hundred");
    assert_eq!(saving("quickjs-ng", 2500, 100), None, "the cure may take as long as the copy");
    assert_eq!(saving("duktape 2.7.0", 1_000_000, 100), None, "the next line may be counting it");
}

#[test]
fn a_saving_allows_for_an_allocator_that_is_slower_without_us() {
    // A text grows by steps of 20 bytes, in a seventh of the time.
    let saving = |engine: &str, longest: usize| {
        let (profiler, text) =
            (profiler(|_| {}), Vec::from_iter((0..longest).map(|i| (i * i / 7 % 90 + 32) as u8)));
        at(&[1]);
        for length in (longest - 20_000..longest).step_by(20) {
            profiler.record_string(Text::Latin1(&text[..length]));
        }
        (0..100).for_each(|_| profiler.record_time(1000, true));
        at(&[2]);
        (0..600).for_each(|_| profiler.record_time(1000, false));
        let mut profile = snapshot(&profiler);
        profile.meta.engine = engine.into();
        profile.findings()[0].saving
    };
    assert_eq!(saving("quickjs-ng", 100_000), None);
    assert_eq!(saving("quickjs-ng", 200_000), Some([0.05, 0.25]));
    assert_eq!(saving("node 26", 100_000), Some([0.05, 0.25]));
}
