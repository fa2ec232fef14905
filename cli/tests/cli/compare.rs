//! `diff`, `merge` and `check`.

use crate::{Strprof, case};
use serde_json::json;
use strprof_testing::{Folder, Run, load};

#[test]
fn a_fix_leads_the_diff_and_passes_the_check() {
    let (folder, slow) = (Folder::default(), case("append-then-read"));
    let fixed: String = slow
        .lines()
        .filter(|line| !line.contains("charCodeAt"))
        .map(|line| format!("{line}\n"))
        .collect();
    folder.run_script("old/app", "", &slow);
    folder.run_script("new/app", "", &format!("// Fixed.\n\n{fixed}"));

    let text = folder.strprof("diff old/app.json new/app.json").succeeds().stdout;
    assert!(
        text.lines().nth(2).unwrap().contains("old/app.js:6:13  quadratic-copy  gone"),
        "{text}"
    );
    let diff = folder.json("diff --format json old/app.json new/app.json");
    assert_eq!([&diff["sites"][0]["line"], &diff["sites"][0]["bytes"]["new"]], [6, 0]);
    // The line that appends has only moved, so it is neither gone nor new.
    assert!(
        diff["sites"].as_array().unwrap()[1..]
            .iter()
            .all(|site| site["old_line"] == 5 && site["line"] == 7),
        "{diff:#}"
    );

    for budget in [
        "--max bytes=50MB",
        "--max findings=0",
        "--max quadratic-copy=0",
        "--baseline new/app.json --max-growth bytes=5%",
    ] {
        let before = folder.strprof(&format!("check {budget} old/app.json")).outcome();
        assert!(before.status.code() == Some(1) && before.stdout.contains("OVER"), "{budget}");
        folder.strprof(&format!("check {budget} new/app.json")).succeeds();
    }
    assert_eq!(folder.strprof("diff old/app.json old/app.json").succeeds().stdout, "No change.\n");
}

#[test]
fn shifted_lines_and_sampling_noise_are_no_change() {
    let script = |gap: &str, last: u32| {
        let lines = (1..=12).map(|line| {
            format!(
                "for (let i = 0; i < 20000; i++) 'x'.repeat({});\n{}",
                line * 20,
                if line % 5 == 0 { gap } else { "" }
            )
        });
        format!(
            "{gap}{}for (let i = 0; i < 20000; i++) 'y'.repeat({last});",
            lines.collect::<String>()
        )
    };
    let folder = Folder::default();
    folder.run_script("a/src/app", "", &script("", 100));
    folder.run_script("elsewhere/src/app", "--sample-bytes 9000", &script("\n", 400));
    let diff = folder.json("diff --format json a/src/app.json elsewhere/src/app.json");
    assert_eq!(
        json!(Vec::from_iter(
            diff["sites"].as_array().unwrap().iter().map(|site| [&site["old_line"], &site["line"]])
        )),
        json!([[13, 16]])
    );
    assert!(diff["notes"][0].as_str().unwrap().contains("--sample-bytes"));
}

#[test]
fn merging_gives_one_result_in_any_order_and_adds_no_peaks() {
    let folder = Folder::default();
    let parts = [("a", "append-then-read"), ("b", "slices-pin-parents"), ("c", "duplicate-values")]
        .map(|(name, source)| {
            folder.run_script(&format!("runs/{name}"), "--live --duplicates", &case(source))
        });
    folder.strprof("merge -o one runs/c.json runs/a.json runs/b.json").succeeds();
    // The second time, the folder holds the first result.
    (0..2).for_each(|_| _ = folder.strprof("merge -o runs/all.json runs").succeeds());
    assert_eq!(folder.read("one"), folder.read("runs/all.json"));

    let merged = load(folder.join("one"));
    assert_eq!(
        (merged.totals.bytes, merged.meta.runs, merged.findings().len()),
        (parts.iter().map(|part| part.totals.bytes).sum(), 3, 3)
    );
    assert_eq!(
        (merged.timeline, Some(merged.live.unwrap().peak_bytes)),
        (None, parts.iter().map(|part| part.live.as_ref().unwrap().peak_bytes).max())
    );
    let report = folder.strprof("report runs/a.json runs/b.json runs/c.json").succeeds().stdout;
    assert_eq!(report, folder.strprof("report one").succeeds().stdout);
    assert!(report.contains("the highest of 3"), "{report}");
    assert!(folder.strprof("export --format trace one").refuses().contains("no timeline"));
}

#[test]
fn a_budget_that_cannot_be_judged_never_passes() {
    let folder = Folder::default();
    let strings = folder.run_script("a", "", "").totals.strings;
    let status = |budget: &str| {
        folder.strprof(&format!("check {budget} a.json")).outcome().status.code().unwrap()
    };
    assert_eq!(
        [
            status(&format!("--max strings={strings}")),
            status(&format!("--max strings={}", strings - 1))
        ],
        [0, 1]
    );
    assert_eq!(status("--baseline a.json --max-growth strings=0%"), 0);
    folder.strprof("run -o threw.json -e missing()").outcome();
    assert!(folder.strprof("check --max bytes=1TB threw.json").refuses().contains("cut short"));
    folder.run_script("live", "--live", &case("slices-pin-parents"));
    // Hosts that report no frees, as this one of an earlier release, have no live bytes.
    let mut json: serde_json::Value = serde_json::from_str(&folder.read("a.json")).unwrap();
    json["live"].take();
    folder.write("a.json", json.to_string());
    folder.strprof("merge -o mixed.json live.json a.json").succeeds();
    assert!(
        folder.strprof("check --max peak_bytes=1TB mixed.json").refuses().contains("in every run")
    );
    assert!(folder.strprof("report mixed.json").succeeds().stdout.contains("only 1 of the 2 runs"));
    // Nor is a finding gone because it was not looked for.
    assert_eq!(folder.json("diff --format json live.json a.json")["findings"], json!([]));
    for budget in [
        "",
        "--max byts=1TB",
        "--max bytes=lots",
        "--max bytes=-1",
        "--max peak_bytes=1TB",
        "--max duplicates=0",
        "--max-growth bytes=5%",
        "--baseline a.json --max-growth bytes=5",
    ] {
        assert_eq!(status(budget), 2, "{budget}");
    }
}

#[test]
fn only_a_run_that_succeeded_passes() {
    let folder = Folder::default();
    folder.write("exits.js", "std.exit(1)");
    folder.write("worker.js", "throw new Error('in a worker')");
    folder.write("starts.js", "new os.Worker('./worker.js'); os.sleep(500);");
    folder.write("throws.js", "throw new Error('uncaught')");
    let check = || folder.strprof("check --max bytes=1TB a.json");
    for script in ["exits.js", "starts.js", "missing.js", "throws.js"] {
        folder.run_script("a", "", "");
        check().succeeds();
        let mut run = match script {
            "throws.js" => folder.command(strprof_testing::quickjs::audited()),
            _ => folder.strprof("run --std"),
        };
        run.arg(script).env("STRPROF_OUTPUT", "a.json").outcome();
        check().refuses();
    }
}

#[test]
fn a_new_finding_fails_until_it_is_accepted() {
    let quadratic = |name: &str, count: u32| {
        format!(
            "function {name}() {{ let t = '{{}}lorem'.repeat({count}); for (let i = 0; i < {count}; i++) t = t.replace('{{}}', 'x'); }} {name}();\n"
        )
    };
    let folder = Folder::default();
    let old = folder.run_script("old/chunk-4f9a1c2e", "", &quadratic("fill", 2000)).findings();
    let moved = folder
        .run_script("new/chunk-b07d33a9", "", &format!("\n\n{}", quadratic("fill", 2000)))
        .findings();
    let swapped = folder.run_script("new/other", "", &quadratic("expand", 3000)).findings();
    assert!(old[0].id == moved[0].id && old[0].id != swapped[0].id);

    let check = |rest: &str| {
        folder
            .strprof(&format!("check --baseline old/chunk-4f9a1c2e.json --no-new-findings {rest}"))
            .outcome()
    };
    assert!(check("new/chunk-b07d33a9.json").status.success());
    let failed = check("--format markdown new/other.json");
    assert!(failed.status.code() == Some(1) && failed.stdout.contains("| "), "{}", failed.stdout);
    folder.write(
        "accepted",
        format!(
            "# Known.\r\n{} other.js 50 MB in a dependency\r\n{} chunk.js 26MB fixed\r\n",
            swapped[0].id, old[0].id
        ),
    );
    let passed = check("--accept accepted new/other.json");
    assert!(passed.status.success() && passed.stdout.contains(&old[0].id), "{}", passed.stdout);
}

#[test]
fn a_worse_finding_does_not_take_the_name_of_an_old_one() {
    let callback = |count| {
        format!(
            "(() => {{ let s = ''; for (let i = 0; i < {count}; i++) (s += 'row number ' + i).endsWith('x'); }});\n"
        )
    };
    let findings = |source: String| {
        let mut findings = Folder::default().run_script("app", "", &source).findings();
        findings.sort_by_key(|finding| finding.bytes);
        Vec::from_iter(findings.into_iter().map(|finding| finding.id))
    };
    let old = findings(format!("[1].forEach{}", callback(1500)));
    assert_ne!(findings(format!("Promise.resolve().then{}", callback(4000))), old);
    assert_eq!(
        findings(format!("[1].forEach{}[1].forEach{}", callback(4000), callback(1500)))[0],
        old[0]
    );
}

#[test]
fn short_strings_that_fall_to_a_line_of_long_ones_by_chance_are_no_change() {
    let folder = Folder::default();
    let source = "for (let i = 0; i < 7500; i++) 'k'.repeat(3);\nfor (let i = 0; i < 400; i++) i % 200 ? 'ab'.repeat(2) : 0;\n'x'.repeat(60000);";
    folder.write("a.js", source);
    for run in 0..8 {
        folder.strprof(&format!("run -q -o {run}.json a.js {}", "p".repeat(run * 7))).succeeds();
        let diff = folder.json(&format!("diff --format json 0.json {run}.json"));
        assert!(
            diff["sites"].as_array().unwrap().iter().all(|site| site["file"] == ""),
            "{diff:#}"
        );
    }
}

#[test]
fn a_finding_that_takes_the_place_of_an_alike_one_is_new() {
    let fill = "for (let i = 0; i < n; i++) t = t.replace('{}', 'x');";
    let module = |calls: &str| {
        format!("function fill(n, m) {{ let t = '{{}}lorem'.repeat(3000);\n{calls}\n}}")
    };
    let folder = Folder::default();
    for file in ["x/index.js", "y/index.js"] {
        folder.write(file, module(fill));
    }
    let in_files = |[x, y]: [u32; 2]| {
        format!("std.loadScript('x/index.js'); fill({x}); std.loadScript('y/index.js'); fill({y});")
    };
    folder.write("both.js", module(&format!("{fill}\n{}", fill.replace("< n", "< m"))));
    let in_lines = |[n, m]: [u32; 2]| format!("std.loadScript('both.js'); fill({n}, {m});");
    for script in [&in_files as &dyn Fn([u32; 2]) -> String, &in_lines] {
        let runs = [("old", [2000, 5]), ("again", [2500, 5]), ("new", [5, 2000])];
        let ids = runs.map(|(name, counts)| {
            folder.run_script(name, "--std", &script(counts)).findings().remove(0).id
        });
        assert_eq!(ids[0], ids[2]);
        let check = |new| {
            folder.strprof(&format!("check --baseline old.json --no-new-findings {new}")).outcome()
        };
        assert_eq!(
            ["again.json", "new.json"].map(|new| check(new).status.code()),
            [Some(0), Some(1)]
        );
        let diff = folder.strprof("diff --format json old.json new.json").succeeds().stdout;
        assert!(diff.contains("\"gone\"") && diff.contains("\"status\": \"new\""), "{diff}");
    }
}
