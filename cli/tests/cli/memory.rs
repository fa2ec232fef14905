//! Real sizes, conversions and leaks.

use crate::{Strprof, case, engine};
use strprof::profile::{Evidence, Holding, Profile};
use strprof::report::Cell::Bytes;
use strprof_testing::{Folder, Run, assert_near, quickjs, repository};

/// Holds 2.1 MB of strings that come and go, in a heap that sets no bound on an estimate.
const RING: &str = "const base = 'x'.repeat(1000), other = new Uint8Array(3e7), ring = Array(2000);
    const fill = () => { for (let i = 0; i < 300000; i++) ring[i % 2000] = base + i; };";

#[test]
fn live_bytes_agree_with_the_engines_allocator() {
    let folder = Folder::default();
    for each in [
        "long + row + row",
        "long.slice(i % 99, 5000)",
        "'k' + i",
        "'€'.repeat(i % 300)",
        "(() => { let s = ''; for (let k = 0; k < i % 90; k++) s += k; return s; })()",
    ] {
        let source = "const long = 'b'.repeat(9000), row = 'r'.repeat(600), kept = [];";
        folder
            .write("a.js", format!("{source} for (let i = 0; i < 20000; i++) kept.push({each});"));
        let mut audited = folder.command(quickjs::audited());
        audited.arg("a.js");
        assert!(engine::audit(audited).live.unwrap().peak_bytes > 600_000, "{each}");
    }
}

#[test]
fn rope_nodes_count_towards_their_line_and_the_budget() {
    let folder = Folder::default();
    let profile = folder.run_script("a", "--live", &case("rope-nodes-held"));
    let (live, lines) = (profile.live.unwrap(), profile.sites.lines());
    let nodes = live.holdings.iter().find(|row| row.holding == Holding::RopeNode).unwrap();
    assert_eq!((nodes.peak_blocks, nodes.peak_bytes), (1_000_000, 48_000_000));
    assert_near(
        lines.iter().find(|line| line.site.line == 5).unwrap().own.peak_bytes,
        48_000_000,
        0.02,
    );
    assert!(lines.iter().map(|line| line.own.peak_bytes).sum::<u64>() <= live.peak_bytes);
    assert!((live.peak_bytes..2 * live.peak_bytes).contains(&live.heap_bytes));
    assert_eq!(
        folder.strprof("check --max peak_bytes=1MB a.json").outcome().status.code(),
        Some(1)
    );
}

#[test]
fn conversions_are_counted_by_line() {
    let profile = Folder::default().run_script("a", "--std", &case("utf8-to-host"));
    let line = profile.sites.lines().into_iter().find(|line| line.site.line == 3).unwrap();
    assert_eq!((line.own.conversions, line.own.converted_bytes), (1000, 180_000_000));
}

#[test]
fn a_leak_names_the_caller_that_keeps() {
    let profile = Folder::default().run_script("a", "--live", &case("growing-cache"));
    let findings = profile.findings();
    assert!(findings[0].bytes <= profile.live.unwrap().end_bytes);
    let Evidence::GrowingMemory { through: Some(caller), .. } = &findings[0].evidence else {
        panic!("{findings:?}")
    };
    assert_eq!((findings.len(), caller.function.as_str()), (1, "remember"));
}

#[test]
fn memory_that_levels_off_is_no_leak() {
    for step in [
        "kept.set(i, page(i)); kept.delete(i - 8000);",
        "kept.set(i % 9000, page(i));",
        "if (i < 9000) kept.set(i, page(i)); else page(i);",
        "kept.set(i, page(i)); if (i % 7000 === 0) kept.clear();",
        "if (i < 20000) kept.set(i, page(i)); else kept.delete(i - 20000), page(i);",
    ] {
        let source = format!(
            "const kept = new Map(), page = (i) => String(i).padEnd(2000);
            for (let i = 0; i < 34000; i++) {{ {step} }}"
        );
        let profile = Folder::default().run_script("a", "--live", &source);
        assert!(
            profile.findings().is_empty() && profile.live.unwrap().peak_bytes > 10_000_000,
            "{step}"
        );
    }
}

#[test]
fn a_diff_of_two_moments_ranks_leaks_above_churn() {
    let folder = Folder::default();
    let source = r#"const kept = []; function serve(requests) { while (requests--) {
        String(1e9 + requests).repeat(5000);
        kept.push('k'.repeat(1000));
    } }
    serve(2000), 'm'.repeat(777);
    while (!std.loadFile('app.json').includes('"length":777,')) os.sleep(100);
    os.exec(['cp', 'app.json', 'early.json']), serve(4000);"#;
    folder.run_script("app", "--std --live", source);
    let diff = folder.strprof("diff early.json app.json").succeeds().stdout;
    assert!(diff.find("app.js:3").unwrap() < diff.find("app.js:2").unwrap(), "{diff}");
    let folded =
        folder.strprof("export --format folded --metric end_bytes app.json").succeeds().stdout;
    let held = folded.lines().map(|line| line.rsplit(' ').next().unwrap().parse::<u64>().unwrap());
    assert_near(held.sum(), 6000 * 1040, 0.03);
}

#[test]
fn characters_are_never_set_against_real_sizes() {
    let folder = Folder::default();
    folder.run_script("new", "--live", "");
    std::fs::copy(repository("tests/fixtures/version-1.json"), folder.join("old.json")).unwrap();
    assert!(folder.strprof("report old.json").succeeds().stdout.contains("characters only"));
    assert!(folder.strprof("diff old.json new.json").succeeds().stdout.contains("characters"));
    let refusal =
        folder.strprof("check --baseline old.json --max-growth peak_bytes=5% new.json").refuses();
    assert!(refusal.contains("characters"), "{refusal}");
}

#[test]
fn what_is_let_go_before_other_work_is_no_leak() {
    let kinds = |rest: &str| {
        let build = "let all = []; for (let i = 0; i < 8000; i++) all.push('x'.repeat(2000) + i);";
        let script = format!("const start = Date.now(); {build} {rest}");
        let findings = Folder::default().run_script("a", "--live", &script).findings();
        Vec::from_iter(findings.iter().map(|finding| finding.kind()))
    };
    let work = "for (const end = Date.now() + 500 + 5 * (Date.now() - start); Date.now() < end; );";
    assert_eq!(kinds(work), ["growing-memory"]);
    assert_eq!(kinds(&format!("all = null; {work}")), [""; 0]);
}

#[test]
fn the_advice_starts_from_what_was_allocated() {
    let folder = Folder::default();
    for each in ["'a'.repeat(8)", "'€'.repeat(8)"] {
        let profile = folder.run_script("a", "", &format!("for (let i = 0; i < 1e5; i++) {each};"));
        let stored = &folder.json("report --format json a.json")["advice"][0]["rows"][0][1];
        assert_near(stored.as_u64().unwrap(), profile.totals.allocated_bytes, 0.002);
    }
}

#[test]
fn no_line_holds_more_duplicates_than_there_are() {
    let profile = Folder::default().run_script("a", "--duplicates", &case("short-duplicates"));
    let (line, all) = (profile.findings()[0].bytes, profile.duplicates.unwrap().peak_bytes);
    assert_near(all, 60_000 * 88, 0.01);
    assert!(line <= all, "{line} of {all}");
}

#[test]
fn workers_that_each_hold_a_little_and_end_are_no_leak() {
    let folder = Folder::default();
    folder.write(
        "worker.js",
        "import * as os from 'qjs:os';
        globalThis.kept = Array.from({ length: 100 }, (_, i) => String(i).padEnd(1000, i));
        os.Worker.parent.postMessage('done');",
    );
    let source = "let left = 300;
        (function next() {
            const worker = new os.Worker('./worker.js');
            worker.onmessage = () => { worker.onmessage = null; if (--left) next(); };
        })();";
    folder.write("main.js", source);
    for options in ["", "--live"] {
        folder.strprof(&format!("run --std -m -q -o a.json {options} main.js")).succeeds();
        let profile = strprof_testing::load(folder.join("a.json"));
        assert!(profile.totals.bytes > 30_000_000 && profile.findings().is_empty(), "{options}");
    }
}

#[test]
fn the_default_estimates_the_peak_that_live_counts() {
    let folder = Folder::default();
    for (count, length) in [(250_000, 24), (16_000, 1000), (40, 400_000)] {
        let source = format!(
            "const kept = []; for (let i = 0; i < {count}; i++) kept.push(String(i).padEnd({length}, i));"
        );
        let peak = |options| folder.run_script("a", options, &source).live.unwrap().peak_bytes;
        assert_near(peak(""), peak("--live"), 0.1);
    }
}

#[test]
fn an_estimated_peak_is_held_to_the_heap_that_was_measured() {
    let source = "const ring = Array(500), base = 'x'.repeat(1000);
        for (let i = 0; i < 300000; i++) ring[i % 500] = base + i;";
    let folder = Folder::default();
    let exact = folder.run_script("ring", "--live", source).live.unwrap();
    for options in ["", "--sampled"] {
        let profile = folder.run_script("ring", options, source);
        let live = profile.live.as_ref().unwrap();
        strprof_testing::assert_near(live.heap_bytes, exact.heap_bytes, 0.02);
        assert!(live.peak_bytes <= live.heap_bytes && live.peak_bytes >= exact.peak_bytes);
        assert_eq!(profile.sites.total().peak_bytes, live.peak_bytes);
    }
}

#[test]
fn an_estimated_peak_is_not_the_luckiest_of_many_draws_and_keeps_a_real_spike() {
    let scripts = [
        "fill();",
        "for (let k = 0; k < 150; k++) Array.from({ length: 3000 }, (_, i) => base + i);",
        // It is alone in its width, and is held throughout.
        "const wide = '€'.repeat(2e6); fill();",
        "fill(); base.repeat(1500); fill();",
        // Chance alone gives higher levels than this spike does, and the heap has been larger.
        "[new Uint8Array(2e7), fill()]; base.repeat(550); fill();",
    ];
    let folder = Folder::default();
    for script in scripts {
        let [exact, estimate] = ["--live", ""]
            .map(|options| folder.run_script("a", options, &format!("{RING} {script}")));
        let [exact, peak] = [&exact, &estimate].map(|it| it.live.as_ref().unwrap().peak_bytes);
        let error = estimate.live_error(exact);
        assert!((peak.abs_diff(exact) as f64) < 1.5 * error, "{peak}, not {exact}: {script}");
    }
}

/// About as high as chance is.
const SPIKE: &str = "Array.from({ length: 700 }, (_, i) => base + i);";

/// Profiles of one script with different samples.
fn draws(folder: &Folder, source: &str) -> impl Iterator<Item = Profile> {
    (16380..16386).map(move |gap| folder.run_script("a", &format!("--sample-bytes {gap}"), source))
}

#[test]
fn the_heap_shows_a_spike_of_short_strings_and_its_line() {
    let (folder, source) = (Folder::default(), format!("{RING} fill();\n{SPIKE}\nfill();"));
    let exact = folder.run_script("a", "--live", &source).live.unwrap();
    for profile in draws(&folder, &source) {
        let live = profile.live.as_ref().unwrap();
        assert_near(live.peak_bytes, exact.peak_bytes, 0.18);
        assert_near(live.heap_bytes, exact.heap_bytes, 0.01);
        let line = profile.sites.lines().into_iter().find(|line| line.site.line == 3).unwrap();
        assert_near(line.own.peak_bytes, 700 * 1048, 0.45);
    }
}

#[test]
fn a_heap_that_grows_does_not_move_the_peak_to_a_lucky_moment() {
    let source = format!(
        "{RING} fill(); ring.fill(0);
        for (let i = 0, kept = []; i < 300000; i++) ring[i % 1500] = base + i, kept.push({{ i }});"
    );
    let folder = Folder::default();
    let exact = folder.run_script("a", "--live", &source).live.unwrap();
    for profile in draws(&folder, &source) {
        let most = profile.sites.lines().into_iter().max_by_key(|line| line.own.peak_bytes);
        assert_eq!(most.unwrap().site.line, 2);
        assert_near(profile.live.unwrap().heap_bytes, exact.heap_bytes, 0.01);
    }
}

#[test]
fn a_spike_that_is_taken_for_chance_is_in_the_stated_range_and_passes_no_budget() {
    let source = format!("{RING} [new Uint8Array(2e7), fill()]; {SPIKE} fill();");
    let (folder, mut missed) = (Folder::default(), 0);
    let exact = folder.run_script("a", "--live", &source).live.unwrap().peak_bytes;
    for profile in draws(&folder, &source) {
        let live = profile.live.as_ref().unwrap();
        let margin = 2 * profile.live_error(live.peak_bytes) as u64;
        assert!(
            (live.peak_bytes - margin..live.peak_bytes.max(live.highest_bytes) + margin)
                .contains(&exact)
        );
        if live.peak_bytes + margin < exact {
            missed += 1;
            let report = folder.strprof("report --all a.json").succeeds().stdout;
            assert!(report.contains("in a brief spike"), "{report}");
            let screen = folder.strprof("report a.json").succeeds().stdout.replace("\n  ", " ");
            assert!(screen.contains(&format!("about {} to ", Bytes(live.peak_bytes))), "{screen}");
            let check = |limit| folder.strprof(&format!("check --max peak_bytes={limit} a.json"));
            assert!(check(live.peak_bytes + 2 * margin).refuses().contains("too close"));
            check(2 * exact).succeeds();
        }
    }
    assert!(missed > 0);
}

#[test]
fn an_estimated_timeline_keeps_a_real_spike_and_has_none_of_chance() {
    let source = format!("{RING} fill(); base.repeat(8000); fill(); fill();");
    let profile = Folder::default().run_script("a", "", &source);
    let points = profile.timeline.as_ref().unwrap().points.iter();
    let mut levels = Vec::from_iter(points.map(|point| point.live_bytes));
    levels.sort();
    assert_eq!(levels.pop(), profile.live.as_ref().map(|live| live.peak_bytes));
    // The spike may lie in two intervals. Of the rest, the luckiest estimate is four errors too high.
    let (ring, high) = (2000 * 1048, levels[levels.len() * 95 / 100]);
    assert!((high.abs_diff(ring) as f64) < profile.live_error(ring), "{high}");
}

#[test]
fn runtimes_that_take_turns_hold_together_what_one_does() {
    let folder = Folder::default();
    let done = "import * as os from 'qjs:os'; ring.fill(0); os.Worker.parent.postMessage(0);";
    folder.write("worker.js", format!("{RING} fill(); {done}"));
    let source = "const held = 'x'.repeat(5e5);
        (function next(left) {
            const worker = new os.Worker('./worker.js');
            worker.onmessage = () => { worker.onmessage = null; if (left) next(left - 1); };
        })(2);";
    let [exact, estimate] = ["--std --live", "--std"]
        .map(|options| folder.run_script("a", options, source).live.unwrap());
    assert_near(exact.together_bytes, exact.peak_bytes + 530_000, 0.03);
    assert_near(estimate.together_bytes, exact.together_bytes, 0.08);
    assert_near(estimate.peak_bytes, exact.peak_bytes, 0.08);
}

#[test]
fn a_last_rise_that_chance_could_explain_counts_in_the_sum_and_the_timeline() {
    let folder = Folder::default();
    let worker = "import * as os from 'qjs:os';
        globalThis.kept = Array.from({ length: 500 }, (_, i) => base + i);
        os.Worker.parent.onmessage = () => { os.Worker.parent.onmessage = null; };
        os.Worker.parent.postMessage(0);";
    folder.write("worker.js", format!("{RING} fill(); {worker}"));
    let source = "const workers = Array.from({ length: 8 }, () => new os.Worker('./worker.js'));
        let left = workers.length;
        const stop = (worker) => { worker.postMessage(0); worker.onmessage = null; };
        for (const worker of workers) worker.onmessage = () => --left || workers.forEach(stop);";
    let profile = folder.run_script("a", "--std", source);
    let (live, points) = (profile.live.unwrap(), profile.timeline.unwrap().points);
    assert_near(live.together_bytes, 8 * 2500 * 1048, 0.08);
    assert_near(points.iter().map(|point| point.live_bytes).max().unwrap(), live.peak_bytes, 0.02);
}
