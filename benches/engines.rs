//! The overhead in QuickJS-ng, on real libraries, and that of other profilers.

use crate::measure::{
    instructions, interleave, median, peak_mib, quartiles, side_by_side, under, usage,
};
use crate::{Targets, show};
use std::path::{Path, PathBuf};
use std::process::Command;
use strprof::report::Cell::{Bytes, Count};
use strprof_testing::build::release_binary;
use strprof_testing::workloads::{self, Workload};
use strprof_testing::{Folder, in_parallel, load, quickjs};

/// A name, and how to run a workload that way.
pub type Way<'a> = (&'static str, &'a (dyn Fn(&Workload) -> Command + Sync));

pub fn rounds(default: usize) -> usize {
    std::env::var("ROUNDS").map_or(default, |rounds| rounds.parse().expect("ROUNDS is a number"))
}

/// How long each workload is made to run.
pub fn seconds(default: f64) -> f64 {
    std::env::var("SECONDS_EACH")
        .map_or(default, |seconds| seconds.parse().expect("SECONDS_EACH is a number"))
}

pub fn mean(values: &[f64]) -> f64 {
    values.iter().sum::<f64>() / values.len() as f64
}

/// Prints a table with the first way's figure and each other's excess over it, and returns the
/// excesses by way and by workload. Each of the `results` has that figure, and each excess with its spread.
fn compare(
    title: &str,
    workloads: &[Workload],
    ways: &[Way<'_>],
    results: Vec<(f64, Vec<(f64, String)>)>,
) -> Vec<Vec<f64>> {
    let by_way = Vec::from_iter(
        (0..ways.len() - 1)
            .map(|way| Vec::from_iter(results.iter().map(|(_, excesses)| excesses[way].0))),
    );
    let rows = workloads.iter().zip(&results).map(|(workload, (figure, excesses))| {
        [workload.name.clone(), format!("{figure:.2}")]
            .into_iter()
            .chain(excesses.iter().map(|(excess, spread)| format!("{excess:+.2}{spread}")))
            .collect()
    });
    let means = ["mean".into(), String::new()]
        .into_iter()
        .chain(by_way.iter().map(|excesses| format!("{:+.2}", mean(excesses))));
    show(
        title,
        &Vec::from_iter(["workload"].into_iter().chain(ways.iter().map(|way| way.0))),
        rows.chain([means.collect()]),
    );
    by_way
}

/// Runs so many rounds. For each way but the first, it gives by round the first's CPU seconds and its own.
type Method = fn(&Workload, &[Way<'_>], usize) -> Vec<Vec<[f64; 2]>>;

/// Each way runs beside the first, which is several times as precise as [`in_turns`].
pub fn in_pairs(workload: &Workload, ways: &[Way<'_>], rounds: usize) -> Vec<Vec<[f64; 2]>> {
    interleave(rounds, ways.len() - 1, |other| {
        side_by_side([0, other + 1].map(|way| ways[way].1(workload)), workload.stdout())
    })
}

/// For programs with many threads, or with a timer whose cost would double on half a processor.
pub fn in_turns(workload: &Workload, ways: &[Way<'_>], rounds: usize) -> Vec<Vec<[f64; 2]>> {
    let run = |way: usize| usage(&mut ways[way].1(workload), workload.stdout()).cpu;
    let times = interleave(rounds, ways.len(), run);
    let with_first = |own: &Vec<f64>| times[0].iter().zip(own).map(|(&a, &b)| [a, b]).collect();
    times[1..].iter().map(with_first).collect()
}

pub fn cpu_time(
    engine: &str,
    workloads: &[Workload],
    ways: &[Way<'_>],
    (rounds, run): (usize, Method),
) -> Vec<Vec<f64>> {
    let title = format!(
        "{engine}: CPU seconds, and percent more (median of {rounds} rounds, and half the interquartile range)"
    );
    let results = in_parallel(workloads, |workload| {
        let times = run(workload, ways, rounds);
        let excess = |pairs: &Vec<[f64; 2]>| {
            let [low, middle, high] =
                quartiles(pairs.iter().map(|[first, own]| (own / first - 1.0) * 100.0));
            (middle, format!(" ~{:.1}", (high - low) / 2.0))
        };
        let plain = quartiles(times[0].iter().map(|[first, _]| *first))[1];
        (plain, times.iter().map(excess).collect())
    });
    compare(&title, workloads, ways, results)
}

fn instruction_counts(engine: &str, workloads: &[Workload], ways: &[Way<'_>]) -> Vec<Vec<f64>> {
    let results = in_parallel(workloads, |workload| {
        let counts = Vec::from_iter(ways.iter().map(|way| instructions(&way.1(workload))));
        let excess = |count: &f64| ((count / counts[0] - 1.0) * 100.0, String::new());
        (counts[0] / 1e9, counts[1..].iter().map(excess).collect())
    });
    compare(
        &format!("{engine}: billions of instructions, and percent more"),
        workloads,
        ways,
        results,
    )
}

fn memory(engine: &str, workloads: &[Workload], ways: &[Way<'_>]) -> Vec<Vec<f64>> {
    let results = in_parallel(workloads, |workload| {
        let peaks = Vec::from_iter(ways.iter().map(|way| peak_mib(&way.1(workload))));
        (peaks[0], peaks[1..].iter().map(|peak| (peak - peaks[0], String::new())).collect())
    });
    compare(&format!("{engine}: peak MiB, and MiB more"), workloads, ways, results)
}

pub fn with(mut command: Command, variable: &str, value: impl AsRef<std::ffi::OsStr>) -> Command {
    command.env(variable, value);
    command
}

/// Workloads run at the same time, so each needs a file of its own.
pub fn profile_of(workload: &Workload, folder: &Folder) -> PathBuf {
    folder.join(format!("{}.json", workload.name))
}

pub fn quickjs(targets: &mut Targets) {
    let (folder, workloads, qjs) = (Folder::default(), workloads::all(), quickjs::plain_release());
    let run = |workload: &Workload| {
        let command = workload.command(release_binary(), &["run", "--std"]);
        with(command, "STRPROF_OUTPUT", profile_of(workload, &folder))
    };
    let sampled = |workload: &Workload| with(run(workload), "STRPROF_SAMPLED", "on");
    let ways: [Way<'_>; 8] = [
        ("plain", &|workload| workload.command(&qjs, &["--std"])),
        ("STRPROF=off", &|workload| with(run(workload), "STRPROF", "off")),
        ("--no-time", &|workload| with(run(workload), "STRPROF_TIME", "off")),
        ("default", &run),
        ("--live", &|workload| with(run(workload), "STRPROF_LIVE", "on")),
        ("--duplicates", &|workload| with(run(workload), "STRPROF_DUPLICATES", "on")),
        ("--sampled", &sampled),
        ("--sampled --no-time", &|workload| with(sampled(workload), "STRPROF_TIME", "off")),
    ];
    let workloads =
        workloads.into_iter().map(|workload| workload.lasting(seconds(2.0), &qjs, &["--std"]));
    let times = cpu_time("QuickJS-ng", &Vec::from_iter(workloads), &ways, (rounds(3), in_pairs));
    let worst = |way: usize| times[way].iter().copied().fold(f64::MIN, f64::max);
    for (measure, limit, actual) in [
        ("STRPROF=off, mean CPU time", 0.4, mean(&times[0])),
        ("--sampled, mean", 2.0, mean(&times[5])),
        ("--sampled, worst", 4.0, worst(5)),
        ("--sampled --no-time, mean", 1.3, mean(&times[6])),
        ("strprof run, mean", 4.5, mean(&times[2])),
        ("Sampling time, mean", 1.0, mean(&times[2]) - mean(&times[1])),
        ("--live, mean", 10.0, mean(&times[3])),
        ("--duplicates, mean", 15.0, mean(&times[4])),
    ] {
        targets.at_most(measure, limit, actual, "%");
    }

    folder.write("empty.js", "");
    let programs: [(&Path, &[&str]); 2] = [(&qjs, &[]), (release_binary(), &["run"])];
    let times = interleave(301, 2, |way| {
        usage(folder.command(programs[way].0).args(programs[way].1).arg("empty.js"), "").wall * 1e3
    });
    targets.at_most(
        "Start-up and exit, more than qjs",
        2.0,
        median(&times[1]) - median(&times[0]),
        " ms",
    );
}

pub fn quickjs_instructions(targets: &mut Targets) {
    let (folder, workloads, qjs) = (Folder::default(), workloads::all(), quickjs::plain_release());
    // Samples of time come by the clock, which Valgrind slows.
    let run = |workload: &Workload| {
        let command = workload.command(release_binary(), &["run", "--std", "--no-time"]);
        with(command, "STRPROF_OUTPUT", profile_of(workload, &folder))
    };
    let ways: [Way<'_>; 3] = [
        ("plain", &|workload| workload.command(&qjs, &["--std"])),
        ("STRPROF=off", &|workload| with(run(workload), "STRPROF", "off")),
        ("--no-time", &run),
    ];
    let counts = instruction_counts("QuickJS-ng", &workloads, &ways);
    memory("QuickJS-ng", &workloads, &ways);
    targets.at_most("STRPROF=off, mean instructions", 0.4, mean(&counts[0]), "%");
    targets.at_most("strprof run --no-time, mean instructions", 1.8, mean(&counts[1]), "%");

    // The difference between two lengths of the loop leaves out what happens once.
    folder.write(
        "loop.js",
        "(function (a, b) { for (let i = +scriptArgs[1]; i--; ) a + b; })('abcdef', 'ghijkl');",
    );
    let [off, on] = ["off", "on"].map(|state| {
        let [few, many] = ["100000", "600000"].map(|count| {
            let mut command = with(folder.command(release_binary()), "STRPROF", state);
            instructions(command.args(["run", "--no-time", "loop.js", count]))
        });
        (many - few) / 500_000.0
    });
    targets.at_most("Instructions that a short concatenation adds", 70.0, on - off, "");
}

/// What other values of `rope-left` and `rope-right` cost. The first pair is the engine's own.
pub fn thresholds(_: &mut Targets) {
    const PAIRS: [&str; 5] = ["8192/512", "32/32", "256/256", "1024/512", "65536/4096"];
    let (folder, workloads) = (Folder::default(), workloads::all());
    let runs = PAIRS.map(|pair| {
        let ((left, right), folder) = (pair.split_once('/').unwrap(), &folder);
        move |workload: &Workload| {
            let options = format!(
                "run --std --engine-option rope-left={left} --engine-option rope-right={right}"
            );
            let command = workload.command(release_binary(), &Vec::from_iter(options.split(' ')));
            with(command, "STRPROF_OUTPUT", folder.join(format!("{left}-{}.json", workload.name)))
        }
    });
    let ways = Vec::from_iter(PAIRS.into_iter().zip(&runs).map(|(pair, run)| (pair, run as _)));
    let times = cpu_time("Rope thresholds", &workloads, &ways, (rounds(3), in_pairs));
    let rows = PAIRS.iter().zip(0..).map(|(pair, way): (_, usize)| {
        let left = pair.split_once('/').unwrap().0;
        let profiles = workloads
            .iter()
            .map(|workload| load(folder.join(format!("{left}-{}.json", workload.name))));
        let totals = strprof::Profile::merge(profiles).totals;
        let time = way.checked_sub(1).map_or(0.0, |way| mean(&times[way]));
        let figures =
            [Count(totals.allocations), Count(totals.rope_nodes), Bytes(totals.allocated_bytes)];
        [pair.to_string()]
            .into_iter()
            .chain(figures.map(|cell| cell.to_string()))
            .chain([format!("{time:+.1}%")])
            .collect()
    });
    show(
        "Rope thresholds, over all workloads",
        &["left/right", "allocations", "rope nodes", "real bytes", "CPU time"],
        rows,
    );
}

pub fn peers(_: &mut Targets) {
    let (folder, workloads, qjs) = (Folder::default(), workloads::all(), quickjs::plain_release());
    let plain = |workload: &Workload| workload.command(&qjs, &["--std"]);
    let heaptrack = |workload: &Workload| {
        under("heaptrack", &["-o", folder.join(&workload.name).to_str().unwrap()], &plain(workload))
    };
    cpu_time(
        "heaptrack",
        &workloads,
        &[("plain", &plain), ("heaptrack", &heaptrack)],
        (rounds(3), in_turns),
    );
}
