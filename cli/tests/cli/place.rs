//! Columns, code, source maps and time.

use crate::{Strprof, case};
use strprof::profile::Evidence;
use strprof_testing::{Folder, Run, assert_near};

const LOOP: &str = "let t='{}lorem'.repeat(2000);for(let i=0;i<2000;i++)t=t.replace('{}','x')";

#[test]
fn two_loops_on_one_line_are_two_findings() {
    let source = format!("(()=>{{{LOOP}}})();(()=>{{{}}})()", LOOP.replace("2000", "4000"));
    let mut findings = Folder::default().run_script("a", "", &source).findings();
    findings.sort_by_key(|finding| finding.site.column);
    assert_eq!(findings.len(), 2);
    for ((finding, (call, _)), copies) in
        findings.iter().zip(source.match_indices("t.replace(")).zip([2000, 4000])
    {
        let Evidence::QuadraticCopy(found) = &finding.evidence else { panic!("{finding:?}") };
        assert_near(found.copies, copies, 0.01);
        assert!((call..call + 10).contains(&(finding.site.column as usize - 1)), "{finding:?}");
    }
}

#[test]
fn a_loop_head_and_a_call_over_several_lines_keep_their_own_line() {
    let source = case("loop-heads") + "'ab'.repeat(\n1000 +\n  count('', [])\n);";
    let lines = Folder::default().run_script("a", "--sample-bytes 0", &source).sites.lines();
    let lines = lines.iter().filter(|line| line.site.file == "a.js" && line.own.bytes >= 2000);
    assert_eq!(Vec::from_iter(lines.map(|line| line.site.line)), [8, 4, 14, 15]);
}

#[test]
fn time_goes_to_the_line_that_takes_it() {
    let folder = Folder::default();
    let profile = folder.run_script("a", "", &case("time-is-elsewhere"));
    assert!(profile.findings()[0].time_share.unwrap() < 0.05);
    let report = folder.strprof("report a.json").succeeds().stdout;
    let top = Vec::from_iter(report.lines().take(40)).join("\n");
    assert!(top.contains("a.js:4:") && top.contains("a.js:8"), "{report}");
    let samples =
        |options, source: &str| folder.run_script("a", options, source).sites.total().time_us;
    assert_eq!(samples("--no-time", &case("time-is-elsewhere")), 0);
    assert!(samples("--std", "os.sleep(600); for (let i = 0; i < 1000; i++);") < 300_000);
}

#[test]
fn a_service_that_works_in_bursts_has_its_time_on_the_work() {
    // Each burst is one call of a builtin, and takes many times what a sleep does.
    let source = "const text = JSON.stringify(Array.from({ length: 1200 }, (_, id) => ({ id })));
        for (let i = 0; i < 4000; i++) {
            JSON.parse(text);
            os.sleep(1);
        }";
    let share = crate::time_share(&Folder::default().run_script("a", "--std", source), 3);
    assert!(share > 0.5, "{share}");
}

#[test]
fn on_one_processor_the_end_of_a_burst_gets_its_time_too() {
    let source = "const text = 'word '.repeat(60000);
        let [before, within] = [0, 0];
        for (let i = 0; i < 2500; i++) {
            const start = os.now();
            for (let turn = 0; turn < 15000; turn++);
            const middle = os.now();
            text.indexOf('wordx');
            (before += middle - start), (within += os.now() - middle), os.sleep(2);
        }
        print(within / (before + within));";
    let folder = Folder::default();
    folder.write("a.js", source);
    let first =
        "taskset -c $(awk -F'[^0-9]+' '/^Cpus_allowed_list/ { print $2 }' /proc/self/status)";
    let mut run = folder.command("sh");
    run.args(["-c", &format!("{first} \"$0\" run --std -o a.json a.js"), crate::BINARY]);
    let by_clock: f64 = run.succeeds().stdout.trim().parse().unwrap();
    let sites = strprof_testing::load(folder.join("a.json")).sites;
    let (all, line) = (sites.total(), sites.lines().into_iter().find(|line| line.site.line == 7));
    let own = line.unwrap().own;
    let (share, margin) = (own.time_share(&all).unwrap(), own.time_margin(&all, by_clock));
    assert!((share - by_clock).abs() < 2.0 * margin, "{share}, not {by_clock}");
}

#[test]
fn short_concatenations_get_their_time() {
    let folder = Folder::default();
    for options in ["", "--sampled"] {
        crate::assert_concatenations_get_only_their_own_time(1_000_000, |source| {
            folder.run_script("a", options, source)
        });
    }
}

#[test]
fn short_concatenations_get_their_time_in_bursts_of_work_too() {
    let folder = Folder::default();
    crate::assert_concatenations_get_only_their_own_time(2000, |source| {
        let again = "for (let k = 0; k < 600; k++) os.sleep(1), work('x'.repeat(100));";
        folder.run_script("a", "--std", &format!("{source}\n{again}"))
    });
}

#[test]
fn code_is_shown_only_from_the_file_that_ran() {
    let folder = Folder::default();
    folder.run_script("a", "", LOOP);
    let shows = |options| {
        folder
            .strprof(&format!("report {options} a.json"))
            .succeeds()
            .stdout
            .contains("t=t.replace(")
    };
    assert!(shows("") && !shows("--no-source") && !folder.read("a.json").contains("lorem"));
    folder.write("moved/a.js", LOOP);
    folder.write("a.js", format!("{LOOP};"));
    assert!(!shows("") && shows("--source-root moved"));
}

#[test]
fn a_map_is_followed_and_a_bad_one_is_named_once() {
    let folder = Folder::default();
    folder.write("a.js", format!("{LOOP}\n//# sourceMappingURL=a.js.map"));
    let run = || folder.strprof("run -o a.json a.js").succeeds().stderr;
    let good =
        r#"{"version":3,"sourceRoot":"src","sources":["app.ts"],"names":[],"mappings":"AASA"}"#;
    for map in [None, Some("{ not json"), Some(&good.replace("AASA", ";;;;;;;;;AASA")[..])] {
        map.inspect(|map| _ = folder.write("a.js.map", map));
        let report = run();
        assert!(
            report.matches("a.js.map").count() == 1 && report.contains("at a.js:1:"),
            "{report}"
        );
    }
    folder.write("a.js.map", good);
    assert!(run().contains("quadratic-copy at src/app.ts:10:"));
    // The profile outlives its bundle.
    ["a.js", "a.js.map"].iter().for_each(|file| std::fs::remove_file(folder.join(file)).unwrap());
    assert!(folder.strprof("report a.json").succeeds().stdout.contains("src/app.ts:10:"));
}

#[test]
fn the_first_line_has_the_columns_of_any_other() {
    let column = |above: &str| {
        let site = Folder::default()
            .run_script("a", "", &format!("{above}0;(() => {{ {LOOP} }})()"))
            .findings()
            .remove(0)
            .site;
        [site.column, site.function_column]
    };
    assert_eq!(column(""), column("\n"));
}

#[test]
fn a_loop_without_calls_gets_its_own_time() {
    let script = "function f() {\n  let n = 0;\n  for (let i = 0; i < 3000; i++) n ^= i * 3;\n  return Math.abs(n);\n}\nfor (let i = 0; i < 2000; i++) f();";
    let sites = Folder::default().run_script("a", "", script).sites;
    let in_loop = sites.lines().into_iter().filter(|line| line.site.line == 3);
    assert!(
        in_loop.map(|line| line.own.time_samples).sum::<u64>() * 3 > sites.total().time_samples * 2
    );
}
