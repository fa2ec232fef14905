//! `strprof run` behaves as `qjs` does, and attributes what it sees.

use crate::{HOSTILE_NAMES, Strprof, case};
use std::fs::File;
use strprof::profile::sum;
use strprof_testing::{Folder, Outcome, Run, quickjs, repository};

#[test]
fn the_example_prints_the_report_that_its_file_gives() {
    let folder = Folder::default();
    let stderr = folder.strprof("run").arg(repository("examples/orders.js")).succeeds().stderr;
    let (report, footer) = stderr.split_once("\nSaved ").unwrap();
    let file = footer.lines().next().unwrap();
    assert_eq!(folder.strprof("report").arg(file).succeeds().stdout, report);
    assert!(
        report.contains("quadratic-copy at")
            && report.contains("\nString lengths")
            && report.contains("\nConcatenations")
    );
    folder.strprof(footer.split_once("Next: strprof ").unwrap().1).succeeds();
    assert!(folder.strprof("report --all").arg(file).succeeds().stdout.lines().count() > 5000);
}

#[test]
fn scripts_behave_as_under_qjs() {
    let folder = Folder::default();
    folder.write("lib.mjs", "export const answer = 42;");
    folder
        .write("module.js", "import { answer } from './lib.mjs'; print(answer, import.meta.main);");
    folder.write(
        "args.js",
        "print(scriptArgs); os.setTimeout(() => std.exit(9), 1); print(std.in.readAsString());",
    );
    folder.write("throws.js", "function f() { throw new TypeError('no'); } f();");
    folder.write("rejects.js", "Promise.reject(new Error('late'));");
    folder.write("broken.js", "let = = 1;");
    folder.write(
        "deep.js",
        "function f(s) { return f(s + 'x') + 1; } try { f(''); } catch (e) { print(e); }",
    );
    folder.write("hungry.js", "const kept = []; try { for (;;) kept.push('x'.repeat(1e6)); } catch (e) { kept.length = 0; print(e); }");
    folder.write("input", "print('from input')");
    let command_lines = [
        "module.js",
        "--std args.js -o --all --help -- x",
        "-m -e print(scriptArgs,this) a b",
        "-C -I input -e print(typeof(this))",
        "-",
        "--std --std -e print(1) -e print(2)",
        "--std -e print(Object.getOwnPropertyNames(globalThis),Object.getOwnPropertyNames(performance))",
        "--std -e os.exec([os.exePath(),'-e','print(7)'])",
        "throws.js",
        "rejects.js",
        "broken.js",
        "missing.js",
        "deep.js",
        "--memory-limit 20m hungry.js",
        "--memory-limit 40k module.js",
    ];
    for arguments in command_lines {
        let run = |mut command: std::process::Command| {
            let Outcome { status, stdout, stderr } = command
                .args(arguments.split(' '))
                .stdin(File::open(folder.join("input")).unwrap())
                .outcome();
            (status, stdout, stderr)
        };
        assert_eq!(
            run(folder.strprof("run -q")),
            run(folder.command(quickjs::plain())),
            "{arguments}"
        );
    }
    // One complete dump each, and none for the missing script.
    assert_eq!(
        folder.profiles().iter().filter(|profile| profile.meta.complete).count(),
        command_lines.len() - 1
    );
    // The scripts that throw, reject or do not parse, and the two without enough memory.
    assert_eq!(folder.profiles().iter().filter(|profile| profile.meta.is_cut_short()).count(), 5);
}

#[test]
fn native_modules_load() {
    let folder = Folder::default();
    folder
        .command("cc")
        .args(["-shared", "-fPIC", "-DJS_SHARED_LIBRARY", "-o", "fib.so", "-I"])
        .args([quickjs::source(), &quickjs::source().join("examples/fib.c")])
        .succeeds();
    folder.run_script(
        "a",
        "",
        "import { fib } from './fib.so'; if (fib(10) !== 55) throw 'wrong';",
    );
}

#[test]
fn workers_are_profiled() {
    let folder = Folder::default();
    folder.write(
        "worker.js",
        "import * as os from 'qjs:os';\nos.Worker.parent.postMessage('w'.repeat(77777).length);",
    );
    let source = "for (let i = 0; i < 3; i++) { const worker = new os.Worker('./worker.js'); worker.onmessage = () => { worker.onmessage = null; }; }";
    let profile = folder.run_script("main", "--std", source);
    assert_eq!(
        (profile.lengths.last().map(|row| (row.length, row.ascii)), profile.discarded),
        (Some((77_777, 3)), Default::default())
    );
    assert!(profile.sites.lines()[0].site.location().contains("worker.js:2:"));
}

#[test]
fn a_script_gives_the_same_figures_each_run_and_its_sites_add_up() {
    let folder = Folder::default();
    let run = |options| folder.run_script("a", options, &case("plain-append"));
    assert!(run("").sites.is_sampled() && run("--no-time").sites == run("--no-time").sites);
    let figures = |options| {
        let lines = run(options).sites.lines().into_iter();
        let lines = lines.filter(|line| line.site.is_script() && line.own.made_anything());
        Vec::from_iter(lines.map(|line| (line.site, line.own.without_time())))
    };
    assert_eq!(figures(""), figures("--no-time"));
    let exact = run("--sample-bytes 0");
    assert!(!exact.sites.is_sampled());
    assert_eq!(sum(exact.sites.lines().iter().map(|line| line.own.bytes)), exact.totals.bytes);
    assert_eq!(
        sum(exact.sites.functions().iter().map(|function| function.own.strings)),
        exact.totals.strings
    );
}

#[test]
fn names_stay_right_when_functions_are_collected() {
    let source = "for (let i = 1; i <= 200; i++) { (0, eval)(`(function made${i}() { return 'x'.repeat(${i}00); })`)(); gc(); }
        const arrow = () => JSON.stringify(['y'.repeat(50000)]);\narrow();
        new (class { get label() { return 'z'.repeat(7); } })().label; [...{ *[Symbol.iterator]() { yield 'z'.repeat(8); } }];";
    let lines = Folder::default().run_script("a", "--sample-bytes 0", source).sites.lines();
    let figures = |name: &str| lines.iter().find(|line| line.site.function == name).unwrap();
    assert_eq!([figures("get label").own.bytes, figures("[Symbol.iterator]").own.bytes], [7, 8]);
    (1..=200).for_each(|i| assert_eq!(figures(&format!("made{i}")).own.bytes, i * 100));
    let in_arrow = lines.iter().filter(|line| line.site.function == "arrow");
    assert_eq!(
        Vec::from_iter(in_arrow.take(2).map(|line| line.makers[0].0.to_string())),
        ["JSON.stringify", "repeat"]
    );
}

#[test]
fn marks_make_phases_and_their_siblings_work() {
    let source = "const check = (holds) => { if (!holds) throw new Error('wrong'); };
        check(performance.mark('a', { startTime: 5 }).entryType === 'mark');
        for (let i = 1; i <= 4; i++) performance.mark('frame', { startTime: 12 }), 'x'.repeat(i * 10000);
        performance.mark('end');
        check(performance.measure('m', 'a', 'frame').duration === 7 && performance.measure('m').duration >= 0);
        check(performance.measure('m', { start: 'a', duration: 2 }).duration === 2);
        check(performance.measure('m', { start: 1, end: 5 }, undefined).duration === 4);
        performance.clearMeasures(), performance.clearMarks('a'), performance.clearMarks();
        try { performance.measure('m', 'frame'); check(false); } catch (e) { check(e instanceof SyntaxError); }";
    let profile = Folder::default().run_script("a", "--marks", source);
    let frame = profile.phases.iter().find(|phase| phase.name == "frame").unwrap();
    assert_eq!((frame.count, frame.bytes / 100, frame.worst_bytes / 100), (4, 1000, 400));
}

#[test]
fn control_characters_never_reach_the_terminal() {
    let folder = Folder::default();
    folder.run_script("a", "--marks", HOSTILE_NAMES);
    folder.run_script("b", "", "");
    for command in [
        "report --all",
        "report --format json",
        "export --format folded",
        "export --format trace",
        "export --format csv --table functions",
        "diff --all b.json",
    ] {
        let output = folder.strprof(command).arg("a.json").succeeds().stdout;
        assert!(
            output.contains("31m") != command.starts_with("diff")
                && !output.contains(|c: char| c.is_control() && c != '\n'),
            "{command}"
        );
    }
}

#[test]
fn bad_settings_and_outputs_are_refused_before_the_script_starts() {
    let folder = Folder::default();
    folder.write("a.js", "print('ran')");
    folder.write("lib.js", "export {};");
    std::os::unix::fs::symlink("a.js", folder.join("link")).unwrap();
    let refusals = [
        ("-o a.js", "also the input"),
        ("-o link", "also the input"),
        ("-o lib.js", "is no profile"),
        ("-o -", "standard output"),
        ("-o no/such.json", "no/such.json"),
        ("-o .", "is a directory"),
        ("--sample-bytes -1", "--sample-bytes is \"-1\", but must be a whole"),
    ];
    for (options, message) in refusals {
        let refusal = folder.strprof(&format!("run {options} a.js")).refuses();
        assert!(refusal.contains(message), "{refusal}");
    }
    assert!(
        folder.strprof("run a.js").env("STRPROF_LIVE", "maybe").refuses().contains("on or off")
    );
    assert_eq!((folder.read("a.js").as_str(), folder.profiles().len()), ("print('ran')", 0));
}

#[test]
fn a_script_that_needs_marks_is_told_the_option() {
    let outcome = Folder::default().strprof("run -q -o none -e performance.mark('a')").outcome();
    assert!(!outcome.status.success() && outcome.stderr.contains("--marks"), "{}", outcome.stderr);
}

#[test]
fn builtins_that_share_their_code_keep_their_own_names() {
    let source = "'A'.repeat(500).toLowerCase();\n'A'.repeat(500).toLocaleLowerCase();";
    let functions = Folder::default().run_script("a", "", source).sites.functions();
    for name in ["toLowerCase", "toLocaleLowerCase"] {
        assert!(functions.iter().any(|row| (&*row.site.function, row.own.bytes) == (name, 500)));
    }
}

#[test]
fn the_report_fits_a_screen_opens_with_the_costliest_line_and_ends_with_the_verdict() {
    let folder = Folder::default();
    let loops = (0..8).map(|n| {
        format!(
            "function f{n}() {{ {} }}\nf{n}(); performance.mark('m{n}');\n",
            crate::case("replace-one-by-one")
        )
    });
    let runs = [
        ("", crate::case("regexp-backtracks"), "a.js:5:", "No findings."),
        ("", crate::case("growing-cache"), "a.js:3:", "when it has been used."),
        ("--marks --live --show-contents", String::from_iter(loops), "a.js:", "explains each."),
    ];
    for (options, source, first, last) in runs {
        folder.run_script("a", options, &source);
        let report = folder.strprof("report a.json").succeeds().stdout;
        let lines = Vec::from_iter(report.lines());
        assert!(lines.len() <= 57 && lines.iter().all(|line| line.len() <= 100), "{report}");
        assert!(
            lines[4].trim_start().starts_with(first) && lines[5].starts_with("    | "),
            "{report}"
        );
        assert!(
            report.contains("\nString lengths") && report.trim_end().ends_with(last),
            "{report}"
        );
    }
}

#[test]
fn a_program_for_node_gets_its_error_and_a_pointer_to_record() {
    let folder = Folder::default();
    for source in ["require('fs')", "import fs from 'fs';", "let typed: number = 1;"] {
        folder.write("a.js", source);
        let said = folder.strprof("run -o none a.js").outcome().stderr;
        assert!(
            said.contains("Error") && said.contains("strprof record") && said.lines().count() < 12,
            "{said}"
        );
    }
}
