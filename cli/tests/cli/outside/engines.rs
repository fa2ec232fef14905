//! The table of engines in `docs/engines.md`: each is instrumented and built by the printed steps.

use super::packaging::shell;
use crate::{Strprof, case};
use std::path::{Path, PathBuf};
use strprof_instrument::{At, DUKTAPE, Hook, add};
use strprof_testing::build::copy_into;
use strprof_testing::{Folder, Run, files, load, quickjs, repository};

const DUKTAPE_SOURCE: &str = "/usr/share/duktape";

/// The name, and the source of each QuickJS in the table: `CRATE@VERSION/FOLDER`.
fn table() -> Vec<(String, PathBuf)> {
    let page = std::fs::read_to_string(repository("docs/engines.md")).unwrap();
    let row = |line: &str| {
        let cells = Vec::from_iter(line.strip_prefix("| ")?.split(" | "));
        let (package, folder) = cells.get(1)?.trim_matches('`').split_once('/')?;
        let (name, version) = package.split_once('@')?;
        Some((cells[0].to_owned(), quickjs::from_crate(name, version).join(folder)))
    };
    page.lines().filter_map(row).collect()
}

/// The command under the heading `With TOOL`.
fn printed_step(steps: &str, tool: &str) -> Option<String> {
    let lines = steps.split_once(&format!("With {tool}"))?.1.lines().skip(1);
    Some(Vec::from_iter(lines.take_while(|line| line.starts_with(' '))).join("\n"))
}

/// Builds `qjs` unoptimised, to save time, with the first of `tools` that a step is printed for.
fn build(folder: &Folder, steps: &str, tools: &[&str]) -> PathBuf {
    let (tool, step) =
        tools.iter().find_map(|&tool| Some((tool, printed_step(steps, tool)?))).expect(steps);
    let step = match tool {
        "CMake" => {
            step.replace("-B build", "-B build -DCMAKE_BUILD_TYPE=None") + " -j2 --target qjs_exe"
        }
        "Make" => step + " -j2 CFLAGS_OPT='$(CFLAGS) -g0'",
        _ => step.replace("-O2", ""),
    };
    shell(folder, &step).succeeds();
    folder.join(if tool == "CMake" { "build/qjs" } else { "qjs" })
}

fn run(folder: &Folder, program: &Path, script: &str) -> strprof_testing::Outcome {
    let mut command = shell(folder, &format!("'{}' {script}", program.display()));
    command
        .stdin(strprof_testing::endless_input())
        .envs([("STRPROF_OUTPUT", "out.json"), ("STRPROF_LIVE", "on")])
        .outcome()
}

fn assert_finds(
    folder: &Folder,
    program: &Path,
    source: &str,
    finding: (&str, u32),
) -> strprof::Profile {
    folder.write("a.js", source);
    let outcome = run(folder, program, "a.js");
    let profile = load(folder.join("out.json"));
    let mut command = shell(folder, &format!("'{}' a.js", program.display()));
    command.envs([("STRPROF_SAMPLED", "on"), ("STRPROF_OUTPUT", "sampled.json")]).succeeds();
    let sampled = load(folder.join("sampled.json"));
    for profile in [&profile, &sampled] {
        let found = profile.findings().into_iter().map(|found| (found.kind(), found.site.line));
        assert_eq!(Vec::from_iter(found), [finding], "{}", outcome.stderr);
    }
    assert!(sampled.meta.sampled);
    strprof_testing::assert_near(sampled.totals.bytes, profile.totals.bytes, 0.1);
    assert!(
        profile.sites.total().time_samples > 0 && profile.live.as_ref().unwrap().unfreed_bytes == 0,
        "{}",
        outcome.stderr
    );
    profile
}

const FILL: &str = "var text = new Array(6001).join('{}lorem');\nfor (var i = 0; i < 6000; i++)\n  text = text.replace('{}', 'x');";
const APPEND: &str = "var text = '';\nfor (var i = 0; i < 20000; i++)\n  text += 'row ' + i;";

/// Prints the blocks of strings and nodes, less those that never became one.
const AUDIT: &str = "static long audit;
#define AUDIT_MADE(rt, block) audit++
#define AUDIT_EXCLUDE(count) audit -= (count)
__attribute__((destructor)) static void print_audit(void) { fprintf(stderr, \"\\naudit %ld\\n\", audit); }
";

fn audited(stderr: &str) -> u64 {
    stderr.rsplit_once("\naudit ").expect(stderr).1.trim().parse().unwrap()
}

fn check_quickjs(name: &str, source: &Path) {
    let folder = Folder::default();
    copy_into(source, &folder);
    let plain = folder.read("quickjs.c");
    let steps = folder.strprof("instrument quickjs .").succeeds().stdout;
    assert!(steps.contains(&format!("This is {name}")), "{steps}");
    let hooked = folder.read("quickjs.c");

    let off = Folder::default();
    copy_into(&folder, &off);
    let steps_off =
        steps.replace("-DSTRPROF_ENABLED", "").replace("$(pkg-config --libs strprof)", "");
    let without = build(&off, &steps_off, &["the compiler", "Make"]);
    assert!(!off.command("nm").arg(&without).succeeds().stdout.contains("strprof"));

    let audit = [&[Hook("JSRuntime", At::Above, AUDIT)], quickjs::AUDIT_OF_BLOCKS].concat();
    folder.write("quickjs.c", add(&hooked, &audit).unwrap());
    let with = build(&folder, &steps, &["CMake", "Make", "the compiler"]);
    assert_finds(&folder, &with, FILL, ("quadratic-copy", 3));
    if !steps.contains("ropes") {
        assert_finds(&folder, &with, APPEND, ("quadratic-copy", 3));
    }
    if plain.contains("JS_ConcatStringInPlace") {
        // To append nothing always works in place.
        let appends = "text += nothing; ".repeat(20);
        let body = format!("for (var i = 0; i < 100000; i++) {{\n{appends}\n}}");
        folder.write("a.js", format!("(function (nothing) {{ var text = 'a' + 1; {body} }})('');"));
        run(&folder, &with, "a.js");
        let share = crate::time_share(&load(folder.join("out.json")), 2);
        assert!(share > 0.2, "{name}: {share}");
    }
    let is_quick = |test: &PathBuf| {
        !["microbench", "worker", "bug1221"]
            .iter()
            .any(|slow| test.to_string_lossy().contains(slow))
    };
    let tests = files(folder.join("tests"), ".js").into_iter().filter(is_quick);
    let tests = tests.map(|test| format!("--std tests/{}", test.file_name().unwrap().display()));
    let passing = Vec::from_iter(tests.filter(|test| run(&off, &without, test).status.success()));
    assert!(passing.len() >= 5, "{name}: {passing:?}");
    for test in passing {
        let outcome = run(&folder, &with, &test);
        assert!(outcome.status.success(), "{name} {test}: {}", outcome.stderr);
        assert_eq!(
            load(folder.join("out.json")).totals.allocations,
            audited(&outcome.stderr),
            "{name} {test}"
        );
    }
    folder.strprof("instrument quickjs --undo .").succeeds();
    assert!(folder.read("quickjs.c") == plain, "{name}");
}

#[test]
#[ignore = "builds each engine, and needs cargo-c and CMake"]
fn every_quickjs_in_the_table_is_profiled_exactly() {
    let mut table = table();
    assert!(table.len() >= 9);
    // To try one engine alone.
    let wanted = std::env::var("ENGINE").unwrap_or_default();
    table.retain(|(name, _)| name.contains(&wanted));
    assert!(!table.is_empty());
    let fails = |(name, source): &&(String, PathBuf)| {
        std::panic::catch_unwind(|| check_quickjs(name, source)).is_err()
    };
    assert_eq!(Vec::from_iter(table.iter().filter(fails)), [] as [&(String, PathBuf); 0]);
}

#[test]
#[ignore = "needs clang-format"]
fn a_formatted_tree_and_an_amalgam_are_instrumented() {
    let folder = Folder::default();
    copy_into(quickjs::source(), &folder);
    let amalgam = ["quickjs.c", "quickjs-libc.c"].map(|file| folder.read(file)).concat();
    folder.write("vendor/engine.c", &amalgam);
    assert!(
        folder.strprof("instrument quickjs vendor").succeeds().stdout.contains("uncaught errors")
    );
    folder.strprof("instrument quickjs --undo vendor/engine.c").succeeds();
    assert!(folder.read("vendor/engine.c") == amalgam);

    // Formatted with its hooks in, and then instrumented again.
    folder.strprof("instrument quickjs .").succeeds();
    folder
        .command("clang-format")
        .args(["-i", "--style={SortIncludes: Never}", "quickjs.c"])
        .succeeds();
    let steps = folder.strprof("instrument quickjs .").succeeds().stdout;
    assert_finds(&folder, &build(&folder, &steps, &["the compiler"]), FILL, ("quadratic-copy", 3));
}

/// Counts new strings and the results that were there already, less symbols and compiled patterns.
#[rustfmt::skip]
const DUKTAPE_AUDIT: &[Hook] = &[
    Hook("duk_heap", At::Above, "static long audit, made, is_pattern;\n__attribute__((destructor)) static void print_audit(void) { fprintf(stderr, \"\\naudit %ld\\n\", audit); }\n"),
    Hook("duk__strtable_alloc_hstring", At::Before("return res;"), "made++; audit += !DUK_HSTRING_HAS_SYMBOL(res);"),
    Hook("duk_regexp_compile", At::After("DUK_BW_COMPACT(thr, &re_ctx.bw);"), "audit--;"),
    Hook("duk_buffer_to_string", At::Start, "made = 0;"),
    Hook("duk_buffer_to_string", At::Before("return res;"), "audit += !made;"),
];

#[test]
#[ignore = "needs duktape-dev and cargo-c"]
fn duktape_is_profiled_and_compares_with_quickjs() {
    let folder = Folder::default();
    copy_into(DUKTAPE_SOURCE.as_ref(), &folder);
    std::fs::copy(repository("cli/tests/cli/hosts/duk.c"), folder.join("main.c")).unwrap();
    let steps = folder.strprof("instrument duktape .").succeeds().stdout;
    assert!(
        !shell(&folder, "cc -o plain main.c duktape.c -lm; nm plain")
            .succeeds()
            .stdout
            .contains("strprof")
    );
    folder.write(
        "duktape.c",
        add(&DUKTAPE.hook(&folder.read("duktape.c")).unwrap().0, DUKTAPE_AUDIT).unwrap(),
    );
    shell(&folder, &printed_step(&steps, "the compiler").unwrap().replace("-O2", "")).succeeds();
    let duk = folder.join("duk");

    let repeated = assert_finds(&folder, &duk, &case("interned-result"), ("repeated-copy", 5));
    assert_eq!(repeated.sites.lines()[0].own.bytes / 100_000_000, 26);
    let appended = assert_finds(&folder, &duk, APPEND, ("quadratic-copy", 3));
    strprof_testing::assert_near(appended.sites.causes()["number"].strings, 20_000, 0.4);
    folder.write(
        "a.js",
        "var o = { é: Symbol('s') }; function f() { return JSON.stringify(o).toUpperCase().split(/(.)/).join('\\ud83c\\udf89'); }
        Object.defineProperty(f, 'name', { value: 'hunter' + 2 }); for (var i = 0; i < 99; i++) o[i] = f().slice(-1 - i % 9); print(f().length);",
    );
    let outcome = run(&folder, &duk, "a.js");
    assert_eq!(outcome.stdout, run(&folder, &folder.join("plain"), "a.js").stdout);
    assert_eq!(load(folder.join("out.json")).totals.allocations, audited(&outcome.stderr));
    assert!(outcome.status.success() && !folder.read("out.json").contains("hunter2"));

    // Sums that are added to, and sums that die and leave their address to another string.
    folder.write(
        "a.js",
        "var s = Array(400).join('é日'), t, u, units = 0;
        function add(a, b) { units += a.length; return a + b; }
        for (var i = 0; i < 300; i++) { s = add(add(s, 'é'), 'x'); t = add(s, 'ab'); t = u = 0; u = Array(s.length * 2).join('y'); add(u, 'z'); }
        print(units);",
    );
    let units: u64 = run(&folder, &duk, "a.js").stdout.trim().parse().unwrap();
    assert_eq!(load(folder.join("out.json")).all_concats().left_units, units);

    assert_finds(&folder, &duk, FILL, ("quadratic-copy", 3));
    std::fs::rename(folder.join("out.json"), folder.join("duktape.json")).unwrap();
    folder.run_script("a", "", FILL);
    let diff = folder.strprof("diff a.json duktape.json").succeeds().stdout;
    assert!(
        diff.starts_with("The engines differ: quickjs-ng 0.18.0 before, duktape 2.7.0 after."),
        "{diff}"
    );
}

#[test]
#[ignore = "needs duktape-dev and cargo-c"]
fn duktape_keeps_its_own_lengths_names_secrets_and_time() {
    let folder = Folder::default();
    copy_into(DUKTAPE_SOURCE.as_ref(), &folder);
    std::fs::copy(repository("cli/tests/cli/hosts/duk.c"), folder.join("main.c")).unwrap();
    let config = folder.read("duk_config.h");
    folder.write(
        "duk_config.h",
        config.replace("#undef DUK_USE_STRHASH16", "#define DUK_USE_STRHASH16"),
    );
    let steps = folder.strprof("instrument duktape .").succeeds().stdout;
    shell(&folder, &printed_step(&steps, "the compiler").unwrap().replace("-O2", "")).succeeds();
    folder.write("emoji.txt", "🎉".repeat(5000));
    folder.write(
        "a.js",
        "function shout() { return readFile('emoji.txt') + '!'; }
        print(shout().length); new Function('return 1')();",
    );
    assert_eq!(run(&folder, &folder.join("duk"), "a.js").stdout, "5001\n");
    let profile = load(folder.join("out.json"));
    assert_eq!(profile.totals.max_length, 5001);
    assert!(profile.concats.iter().any(|row| (row.left_units, row.right_units) == (5000, 1)));
    assert_eq!(profile.sites.lines()[0].site.function, "shout");
    assert_eq!(Vec::from_iter(profile.scripts.iter().map(|script| &script.file)), ["a.js"]);

    crate::assert_concatenations_get_only_their_own_time(200_000, |source| {
        folder.write("a.js", source);
        // To scan every string would take this build of the library longer than to make it.
        let settings = [("STRPROF_OUTPUT", "out.json"), ("STRPROF_SAMPLED", "on")];
        shell(&folder, "./duk a.js").envs(settings).succeeds();
        load(folder.join("out.json"))
    });
}

/// Each package's source, and Python that runs `code` in it.
#[test]
#[ignore = "needs pip, and builds three of its packages"]
fn pythons_bindings_build_by_the_printed_step_and_import() {
    let context = "import quickjs; quickjs.Context().eval(code)";
    let packages = [
        ("quickjs==1.19.4", "upstream-quickjs", context),
        ("quickjs-ng==0.18.0.2", "upstream-quickjs", context),
        ("dukpy==0.6.0", "src/quickjs", "import dukpy; dukpy.evaljs(code + ';0')"),
    ];
    for (package, engine, python) in packages {
        let folder = Folder::default();
        let fetch = format!("python3 -m pip download --no-deps --no-binary :all: {package}");
        shell(&folder, &format!("{fetch}; tar -xf *.tar.gz --strip-components=1")).succeeds();
        let steps = folder.strprof(&format!("instrument quickjs {engine}")).succeeds().stdout;
        let step = printed_step(&steps, "setuptools").expect(&steps);
        shell(&folder, &format!("CFLAGS=-O0 {step} --target installed")).succeeds();
        folder.write("installed/a.py", format!("code = {FILL:?}\n{python}"));
        shell(&folder, "python3 installed/a.py").env("STRPROF_OUTPUT", "a.json").succeeds();
        let kinds =
            Vec::from_iter(load(folder.join("a.json")).findings().iter().map(|found| found.kind()));
        assert_eq!(kinds, ["quadratic-copy"], "{package}");
    }
}

#[test]
#[ignore = "builds the engine, and needs cargo-c"]
fn a_missing_hook_of_positions_or_names_loses_only_those() {
    let folder = Folder::default();
    copy_into(quickjs::source(), &folder);
    let forked = folder
        .read("quickjs.c")
        .replace("emit_source_loc", "note_place")
        .replace("set_object_name", "name_it");
    folder.write("quickjs.c", forked.replace("js_parse_for_in_of", "parse_loop"));
    let steps = folder.strprof("instrument quickjs .").succeeds().stdout;
    assert!(steps.contains("go without: names, exact positions."), "{steps}");
    assert_finds(&folder, &build(&folder, &steps, &["the compiler"]), FILL, ("quadratic-copy", 3));
}
