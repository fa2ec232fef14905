//! The commands that read profiles, on a small and a large one.

use crate::measure::{interleave, median, peak_mib, ratio, seconds, usage};
use crate::{Targets, show};
use std::process::Command;
use strprof::Profile;
use strprof::profile::{Node, Sample, Site, Weight};
use strprof::row;
use strprof_testing::build::{release_binary, with_npm_packages};
use strprof_testing::{Folder, Run, load, quickjs, repository, workloads};

const ROUNDS: usize = 7;

/// Each command's arguments before the profile, and something that it must print.
const COMMANDS: [(&str, &str); 10] = [
    ("report", "Totals"),
    ("report --advice", "Storage"),
    ("report --format json", "findings"),
    ("report --format html", "</html>"),
    ("diff PROFILE", "No change"),
    ("check --max bytes=1TB", "0 of 1"),
    ("export --format pprof", ""),
    ("export --format folded", "(engine)"),
    ("export --format trace", "traceEvents"),
    ("export --format csv --table lines", "made by"),
];

pub fn run(targets: &mut Targets) {
    let folder = Folder::default();
    let strprof = |arguments: &str| {
        let mut command = folder.command(release_binary());
        command.args(arguments.split(' '));
        command
    };
    strprof("run -o small.json").arg(repository("examples/boa/append.js")).succeeds();
    for workload in workloads::all() {
        workload
            .command(
                release_binary(),
                &["run", "--std", "-o", folder.join("new.json").to_str().unwrap()],
            )
            .succeeds();
        let size = |name| folder.join(name).metadata().map_or(0, |file| file.len());
        if size("new.json") > size("large.json") {
            std::fs::rename(folder.join("new.json"), folder.join("large.json")).unwrap();
        }
    }
    for sites in [20_000, 200_000] {
        with_sites(load(folder.join("small.json")), sites)
            .save(folder.join(format!("{sites}.json")))
            .unwrap();
    }

    save_with_source_map(&folder);

    let profiles = ["small.json", "large.json", "20000.json", "200000.json", "mapped.json"];
    let times = COMMANDS.map(|(command, expected)| {
        let run = |profile: usize| {
            usage(
                &mut strprof(&format!("{command} PROFILE").replace("PROFILE", profiles[profile])),
                expected,
            )
            .wall
                * 1e3
        };
        interleave(ROUNDS, profiles.len(), run)
    });
    let rows = COMMANDS.iter().zip(&times).map(|((command, _), times)| {
        [command.to_string()]
            .into_iter()
            .chain(times.iter().map(|times| format!("{:.1}", median(times))))
            .collect()
    });
    show(
        "Commands, in milliseconds",
        &[
            "command",
            "small script",
            "largest workload",
            "20,000 sites",
            "200,000 sites",
            "with its map",
        ],
        rows,
    );
    targets.at_most(
        "The slowest command, with a 20 MB source map",
        300.0,
        times.iter().map(|times| median(&times[4])).fold(0.0, f64::max),
        " ms",
    );
    targets.at_most(
        "Time for ten times the sites, at worst",
        12.0,
        times.iter().map(|times| ratio(&times[3], &times[2])).fold(0.0, f64::max),
        "x",
    );

    let mut large = load(folder.join("large.json"));
    for (count, copy) in
        [10, 1000].into_iter().flat_map(|count| (0..count).map(move |copy| (count, copy)))
    {
        std::fs::create_dir_all(folder.join(count.to_string())).unwrap();
        // A run counts once, so each copy is made another.
        large.meta.run_ids = [strprof::profile::fingerprint(&u32::to_le_bytes(copy))].into();
        large.save(folder.join(format!("{count}/{copy}.json"))).unwrap();
    }
    let parse =
        |copy| serde_json::from_str::<Profile>(&folder.read(&format!("1000/{copy}.json"))).unwrap();
    let times = interleave(3, 2, |way| match way {
        0 => usage(&mut strprof("merge -o merged.json 1000"), "").wall,
        _ => seconds(|| (0..1000).for_each(|copy| drop(parse(copy)))),
    });
    assert_eq!(load(folder.join("merged.json")).totals.bytes, 1000 * parse(0).totals.bytes);
    targets.at_most(
        "Merging 1,000 large profiles, by only parsing them",
        1.5,
        ratio(&times[0], &times[1]),
        "x",
    );
    let [few, many] = ["merge -o merged.json 10", "merge -o merged.json 1000"]
        .map(|command| peak_mib(&strprof(command)));
    targets.at_most("Memory to merge 1,000, by that for 10", 1.2, many / few, "x");
}

/// Profiles the largest workload with its library minified, and saves the profile as an engine that
/// links the library does: each command then has to follow the map.
fn save_with_source_map(folder: &Folder) {
    let (workloads, bundlers) = (workloads::all(), with_npm_packages("cli/tests/bundlers"));
    let workload = workloads.iter().find(|workload| workload.name == "typescript").unwrap();
    let library = "node_modules/typescript/lib/typescript.js";
    let mut esbuild = folder.command(bundlers.join("node_modules/.bin/esbuild"));
    esbuild
        .arg(workload.folder.join(library))
        .args(["--minify", "--sourcemap", "--outfile=library.js"])
        .succeeds();
    // The map is brought to its size by the text of a source.
    let mut map: serde_json::Value = serde_json::from_str(&folder.read("library.js.map")).unwrap();
    let missing = 20_000_000usize.saturating_sub(map.to_string().len());
    let text = map["sourcesContent"][0].as_str().unwrap().to_owned();
    map["sourcesContent"][0] = format!("{text}{}", "// more\n".repeat(missing / 9)).into();
    folder.write("library.js.map", map.to_string());

    let script = std::fs::read_to_string(workload.folder.join("typescript.js")).unwrap();
    let load_it = format!("(std.loadScript({:?}), ts)", folder.join("library.js"));
    let script = script.replace("W.load(\"typescript/lib/typescript.js\")", &load_it);
    folder.write("mapped.js", script.replace("const ts =", "globalThis.ts ="));
    let mut engine = Command::new(quickjs::audited());
    engine.current_dir(&workload.folder).arg("--std").arg(folder.join("mapped.js"));
    engine.env("STRPROF_OUTPUT", folder.join("mapped.json")).succeeds();
    let report = folder.command(release_binary()).args(["report", "mapped.json"]).succeeds().stdout;
    assert!(report.contains("lib/typescript.js:"), "{report}");
}

/// Adds lines of one string each, in functions of twenty lines that call each other.
fn with_sites(mut profile: Profile, count: u32) -> Profile {
    let sites = &mut profile.sites;
    let (first_frame, first_stack) = (sites.frames.len() as u32, sites.stacks.len() as u32);
    for site in 0..count {
        let (file, function) =
            (format!("src/module{}.js", site / 500), format!("function{}", site / 20));
        sites.frames.push(row!(Site {
            file,
            function,
            line: 1 + site % 500,
            function_line: 1 + site % 500 / 20 * 20,
            ..Site::default()
        }));
        sites
            .stacks
            .push(Node((site % 20 > 0).then(|| first_stack + site - 1), first_frame + site));
        sites.samples.push(row!(Sample {
            stack: first_stack + site,
            weight: row!(Weight { strings: 1, bytes: 1, ..Weight::default() }),
            ..Sample::default()
        }));
    }
    let row = profile.lengths.iter_mut().find(|row| row.length == 1).unwrap();
    for figure in [
        &mut row.ascii,
        &mut row.stored_latin1,
        &mut row.bytes,
        &mut profile.totals.strings,
        &mut profile.totals.bytes,
    ] {
        *figure += u64::from(count);
    }
    // Loading puts the rows in order.
    Profile::from_json(&strprof_testing::to_json(&profile)).unwrap()
}
