//! The cost of one event, against the baseline and against only reading the characters.

use crate::baseline::{Baseline, answer_of};
use crate::measure::{geometric_mean, interleave, median, ratio, seconds};
use crate::streams::{NoHandle, Sink, Stream, into_baseline, only_reading, through_c};
use crate::{Targets, shared_library, show};
use std::hint::black_box;
use strprof::{Handle, StringProfiler, Text};
use strprof_testing::workloads;

const ROUNDS: usize = 11;

pub fn run(targets: &mut Targets) {
    real_streams(targets);
    long_strings(targets);
    worst_inputs(targets);
    two_threads(targets);
}

#[derive(Clone, Copy)]
enum Way {
    Baseline,
    WideC,
    NativeC,
    SharedC,
    Inlined,
    WithHandle,
    WithoutHandle,
    Reading,
}

/// Nanoseconds per event in steady state, by way and by round. Every way must give the baseline's
/// answer.
fn race(native: &Stream, ways: &[Way]) -> Vec<Vec<f64>> {
    let (wide, reference) = (native.widened(), Baseline::new());
    wide.replay(&into_baseline(&reference));
    let warm = Baseline::new();
    wide.replay(&into_baseline(&warm));
    let check = |profile, time| {
        assert_eq!(answer_of(&profile), reference.answer());
        time
    };
    let private = |replay: &dyn Fn(&StringProfiler)| {
        let profiler = StringProfiler::new();
        replay(&profiler);
        let stretch = profiler.stretch();
        let time = seconds(|| replay(&profiler));
        check(stretch.profile(), time)
    };
    let attached = |replay: &dyn Fn()| {
        let mut time = 0.0;
        check(strprof::measure(|| time = seconds(replay)), time)
    };
    interleave(ROUNDS, ways.len(), |way| {
        let time = match ways[way] {
            Way::Baseline => seconds(|| wide.replay(&into_baseline(&warm))),
            Way::WideC => private(&|profiler| wide.replay(&through_c(profiler))),
            Way::NativeC => private(&|profiler| native.replay(&through_c(profiler))),
            Way::SharedC => {
                let (profile, time) =
                    shared_library::second_of_two(|sink| seconds(|| native.replay(sink)));
                check(profile, time)
            }
            Way::Inlined => private(&|profiler| native.replay(profiler)),
            Way::WithHandle => attached(&|| native.replay(&Handle::current())),
            Way::WithoutHandle => attached(&|| native.replay(&NoHandle)),
            Way::Reading => seconds(|| native.replay(&only_reading())),
        };
        time * 1e9 / native.events.len() as f64
    })
}

fn real_streams(targets: &mut Targets) {
    use Way::*;
    let ways = [Baseline, WideC, NativeC, SharedC, Inlined, WithHandle, WithoutHandle, Reading];
    let results = Vec::from_iter(
        workloads::all()
            .iter()
            .map(|workload| (workload.name.clone(), race(&Stream::capture(workload), &ways))),
    );
    let mean =
        |way: Way| geometric_mean(results.iter().map(|(_, times)| median(&times[way as usize])));
    let row = |name: &str, times: Vec<f64>| {
        [name.to_owned()].into_iter().chain(times.iter().map(|time| format!("{time:.2}"))).collect()
    };
    let rows = results
        .iter()
        .map(|(name, times)| row(name, times.iter().map(|times| median(times)).collect()));
    let columns = [
        "stream",
        "baseline",
        "C, UTF-16",
        "C, native",
        "C, dlopen",
        "Rust, inlined",
        "macro, handle",
        "macro, no handle",
        "only reading",
    ];
    show(
        "Real event streams, in nanoseconds per event",
        &columns,
        rows.chain([row("geometric mean", ways.map(mean).into())]),
    );

    let speed = |way: Way| {
        geometric_mean(
            results.iter().map(|(_, times)| ratio(&times[Baseline as usize], &times[way as usize])),
        )
    };
    targets.at_least(
        "Real streams through C, native width, by the baseline",
        4.0,
        speed(NativeC),
        "x",
    );
    targets.at_least("Real streams through libstrprof.so", 3.5, speed(SharedC), "x");
    targets.at_least("Real streams through C, UTF-16", 3.3, speed(WideC), "x");
    targets.at_least("Real streams from Rust, inlined", 5.0, speed(Inlined), "x");
    targets.at_most(
        "The macro without a handle, more than with one",
        1.0,
        mean(WithoutHandle) - mean(WithHandle),
        " ns",
    );
}

/// Each string is read again and again, so it is in the nearest cache that holds it, as a string
/// that the engine has just written is. That is the hardest case for the ratio.
fn long_strings(targets: &mut Targets) {
    const LENGTHS: [usize; 5] = [4096, 12_000, 65_536, 1 << 20, 1 << 24];
    let contents = [
        ("ASCII", "plain text, "),
        ("Latin-1", "café crème "),
        ("NULs", "a\0"),
        ("CJK", "日本語の文 "),
        ("emoji", "ok 🎉 "),
    ];
    let (mut rows, mut worst) = (Vec::new(), [0f64; 2]);
    for (encoding, (content, pattern)) in ["Latin-1", "UTF-16", "UTF-8"]
        .into_iter()
        .flat_map(|encoding| contents.map(|content| (encoding, content)))
    {
        if encoding == "Latin-1" && pattern.chars().any(|c| c > 'ÿ') {
            continue;
        }
        let ratios = LENGTHS.map(|length| {
            let utf8: String = pattern.chars().cycle().take(length).collect();
            let (latin1, utf16) = (
                Vec::from_iter(utf8.chars().map(|c| c as u8)),
                Vec::from_iter(utf8.encode_utf16()),
            );
            let text = match encoding {
                "Latin-1" => Text::Latin1(&latin1),
                "UTF-16" => Text::Utf16(&utf16),
                _ => Text::Utf8(&utf8),
            };
            let (profiler, repeats) = (StringProfiler::new(), (1 << 26) / length);
            let (recording, reading) = (through_c(&profiler), only_reading());
            let times = interleave(ROUNDS, 2, |way| match way {
                0 => seconds(|| (0..repeats).for_each(|_| recording.string(black_box(text)))),
                _ => seconds(|| (0..repeats).for_each(|_| reading.string(black_box(text)))),
            });
            let totals = profiler.snapshot().totals;
            assert_eq!(
                [totals.max_length, totals.nul_chars],
                [utf16.len(), utf8.matches('\0').count() * repeats * ROUNDS]
                    .map(|count| count as u64)
            );
            ratio(&times[0], &times[1])
        });
        let worst = &mut worst[usize::from(encoding == "UTF-8")];
        *worst = ratios.into_iter().fold(*worst, f64::max);
        rows.push(
            [encoding.into(), content.into()]
                .into_iter()
                .chain(ratios.map(|ratio| format!("{ratio:.2}")))
                .collect(),
        );
    }
    show(
        "Long strings through C, as a multiple of a plain read",
        &["stored as", "content", "4,096", "12,000", "65,536", "1 Mi", "16 Mi"],
        rows,
    );
    targets.at_most("Long Latin-1 and UTF-16, by a plain read, at worst", 1.3, worst[0], "x");
    targets.at_most("Long UTF-8, likewise", 2.0, worst[1], "x");
}

/// A wide first unit ends the baseline's first loop at once, and a NUL takes us off the fast path.
fn worst_inputs(targets: &mut Targets) {
    let stream = |lengths: &mut dyn Iterator<Item = usize>| {
        let mut stream = Stream::default();
        lengths.for_each(|length| {
            stream
                .push_utf16((0..length).map(|index| [0x4e16, 0].get(index).copied().unwrap_or(97)))
        });
        stream
    };
    let inputs = [
        ("2 units", stream(&mut (0..1_000_000).map(|_| 2))),
        ("2 to 7 units", stream(&mut (0..1_000_000).map(|step| 2 + step % 6))),
        ("2 to 32 units", stream(&mut (0..1_000_000).map(|step| 2 + step * 7919 % 31))),
        ("each length to 300", stream(&mut (0..100_000).map(|step| 2 + step % 299))),
        ("each length to 16,000, once", stream(&mut (2..16_000))),
    ];
    let ratios = inputs.map(|(name, stream)| {
        let times = race(&stream, &[Way::WideC, Way::Baseline]);
        (name, ratio(&times[0], &times[1]))
    });
    show(
        "A wide first unit and a NUL in every string",
        &["lengths", "time, by the baseline's"],
        ratios.map(|(name, ratio)| vec![name.into(), format!("{ratio:.2}")]),
    );
    targets.at_most(
        "The worst input, time by the baseline's",
        1.0,
        ratios.into_iter().map(|input| input.1).fold(0.0, f64::max),
        "x",
    );
}

fn two_threads(targets: &mut Targets) {
    let mut stream = Stream::default();
    (0..4000).for_each(|step| stream.push_latin1(&[b'a'; 64][..1 + step * 7919 % 40]));
    let record = |start: &std::sync::Barrier| {
        let mut time = 0.0;
        let profile = strprof::measure(|| {
            start.wait();
            time = seconds(|| (0..10_000).for_each(|_| stream.replay(&NoHandle)));
        });
        assert_eq!(profile.totals.strings, 40_000_000);
        time
    };
    let times = interleave(ROUNDS, 2, |others| {
        let start = std::sync::Barrier::new(1 + others);
        std::thread::scope(|scope| {
            Vec::from_iter((0..=others).map(|_| scope.spawn(|| record(&start))))
                .into_iter()
                .map(|thread| thread.join().unwrap())
                .fold(0.0, f64::max)
        })
    });
    targets.at_least(
        "The slower of two threads, by its speed alone",
        0.95,
        ratio(&times[0], &times[1]),
        "x",
    );
}
