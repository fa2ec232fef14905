//! Each script in `cases` gets the findings that its comments name, and no other.

use crate::{Strprof, case};
use strprof::Profile;
use strprof_testing::{Folder, assert_near, files, in_parallel, repository};

const EVERYTHING: &str = "--live --duplicates";

fn found(profile: &Profile) -> Vec<(u32, &'static str)> {
    let mut found = Vec::from_iter(
        profile.findings().iter().map(|finding| (finding.site.line, finding.kind())),
    );
    found.sort();
    found
}

fn in_a_function(source: &str) -> String {
    format!("(function main() {{ {source}\n}})();")
}

#[test]
fn every_case_gets_just_its_findings() {
    let wrong = in_parallel(&files(repository("cli/tests/cli/cases"), ".js"), |path| {
        let (folder, mut wrong) = (Folder::default(), Vec::new());
        let source = std::fs::read_to_string(path).unwrap();
        let marked = || {
            source
                .lines()
                .zip(1..)
                .filter_map(|(text, line)| Some((line, text.split_once("// finding: ")?.1)))
        };
        let ways = [
            ("", source.clone(), "duplicates"),
            ("--sampled", source.clone(), "duplicates"),
            (EVERYTHING, source.clone(), ""),
            // What a function held is freed when it returns, so it is no leak.
            (EVERYTHING, in_a_function(&source), "growing-memory"),
        ];
        // A function around it changes only what a case holds.
        let only_copies = marked().count() > 0 && marked().all(|it| it.1.ends_with("-copy"));
        for (options, source, unless) in ways.into_iter().take(if only_copies { 3 } else { 4 }) {
            let expected = Vec::from_iter(marked().filter(|finding| finding.1 != unless));
            let found = found(&folder.run_script("case", &format!("--std {options}"), &source));
            if found != expected {
                wrong.push(format!("{} {options}: {found:?}", path.display()));
            }
        }
        wrong
    });
    assert_eq!(wrong.concat(), [""; 0]);
}

#[test]
fn findings_give_their_bytes() {
    let folder = Folder::default();
    for (name, options, bytes) in [
        ("slices-pin-parents", "--live", 20_000_000),
        // The parser leaves each value in a block of 88 bytes.
        ("duplicate-values", "--duplicates", 50_000 * 88),
        ("replace-one-by-one", "", 152_000_000),
    ] {
        for source in [case(name), in_a_function(&case(name))] {
            folder.run_script("case", options, &source);
            let finding = &folder.json("report --format json case.json")["findings"][0];
            assert_eq!(finding["file"], "case.js");
            assert_near(finding["bytes"].as_u64().unwrap(), bytes, 0.02);
        }
    }
}

#[test]
fn a_script_that_exits_is_surveyed_too() {
    let source = "const header = 'x'.repeat(5000000).slice(0, 2000); std.exit(0);";
    let profile = Folder::default().run_script("a", "--std --live", source);
    assert_near(profile.findings()[0].bytes, 5_000_000, 0.001);
    assert_near(profile.live.unwrap().end_bytes, 5_000_000, 0.01);
}

#[test]
fn the_peak_is_exact() {
    let peak = |count: u32| {
        // Numbers of one width keep the two scripts' own strings alike.
        let source = format!(
            "function f() {{ const kept = []; while (kept.length < {count}) kept.push('€'.repeat(50000)); }} f();"
        );
        Folder::default().run_script("peak", "--live", &source).live.unwrap()
    };
    let (small, large) = (peak(10), peak(30));
    assert_eq!(
        (large.peak_bytes - small.peak_bytes, large.end_bytes, large.unfreed_bytes),
        (20 * 100_040, small.end_bytes, 0)
    );
    assert_near(large.peak_bytes - large.end_bytes, 3_000_000, 0.005);
}

#[test]
fn contents_appear_only_when_asked_for() {
    let folder = Folder::default();
    let source = "const secret = scriptArgs[1] + '\\x1b', kept = [];
        Object.defineProperty(String.prototype.repeat, 'name', { value: secret });
        Object.defineProperty(performance.mark, 'name', { value: secret });
        performance.mark('phase', { get startTime() { return 'ef'.repeat(9000).length; } });
        const keyed = { [secret]() { return 'ab'.repeat(9000); } }, arrow = { [secret]: () => 'cd'.repeat(9000) };
        for (let i = 0; i < 999; i++) kept.push(secret + '!'), keyed[secret](), arrow[secret]();";
    folder.write("a.js", source);
    for (options, shown) in [("", false), (EVERYTHING, false), ("--show-contents", true)] {
        let mut run =
            folder.strprof(&format!("run --marks --all -o a.json {options} a.js hunter2"));
        let report = strprof_testing::Run::succeeds(run.env("PASSWORD", "hunter2")).stderr;
        assert_eq!(
            [
                report.contains("hunter2"),
                folder.read("a.json").contains("hunter2"),
                report.contains('\x1b')
            ],
            [shown, shown, false]
        );
    }
}

#[test]
fn edits_are_counted_in_the_middle_of_a_very_long_text_too() {
    for replacement in ["hidden", "x", "a longer one"] {
        let source = format!(
            "let text = Array.from({{ length: 1000 }}, (_, i) => 'secret'.padEnd(1000, i * i * 7919)).join('');
            for (let i = 0; i < 1000; i++) text = text.replace('secret', '{replacement}').toLowerCase();"
        );
        let findings = Folder::default().run_script("a", "", &source).findings();
        assert_eq!(findings.len(), 2);
        findings.iter().for_each(|found| assert_near(found.bytes, 1_000_000_000, 0.1));
    }
}

#[test]
fn a_short_series_among_a_line_s_many_unrelated_texts_is_no_finding() {
    let source = "let text = '';
        for (let i = 0; i < 40000; i++) text = (i < 400 ? text : '').concat(String(i).padEnd(i < 400 ? 100 : 20000, i), '.');";
    let profile = Folder::default().run_script("a", "", source);
    assert!(profile.copying.iter().map(|row| row.bytes).sum::<u64>() > 7_000_000);
    assert_eq!(profile.findings(), []);
}

#[test]
fn each_shape_is_told_from_its_controls() {
    let repeated = [
        r#"doc.toUpperCase().indexOf("Z", i);"#,
        r#"doc.replace("word", "same");"#,
        r#"(doc + "!").indexOf("?");"#,
        r#"JSON.parse(json).length;"#,
        r#"doc.split(" ")[i];"#,
        r#"doc.padEnd(60000);"#,
    ];
    let quadratic = [
        r#"text = `line number ${i}, ${text}`;"#,
        r#"text = text.concat("more text ", i);"#,
        r#"text += "more text " + i; /x$/.test(text + "\n");"#,
        r#"text = (text + " entry " + i).toLowerCase();"#,
    ];
    let controls = [
        r#"text += "more text " + i;"#,
        r#"doc.indexOf("Z", i);"#,
        r#"doc.slice(i, i + 40).toUpperCase();"#,
        r#"doc.slice(i).length;"#,
        r#"doc.replace("word", i);"#,
        r#"String(i).padEnd(20000);"#,
        r#"JSON.parse(`[${i}]`);"#,
        r#"parts.push("more text " + i); if (i === 1499) parts.join();"#,
        r#"if (i % 100 === 0) doc.toUpperCase();"#,
        r#"text = i % 10 ? text + doc.slice(0, 900) : ""; text.indexOf("Z");"#,
    ];
    let start = r#"const doc = "some word here ".repeat(2000), json = JSON.stringify(doc.split(" ")), parts = []; let text = doc.slice(0, 900);"#;
    let kinds = [
        (&repeated[..], Some("repeated-copy")),
        (&quadratic, Some("quadratic-copy")),
        (&controls, None),
    ];
    for (steps, kind) in kinds {
        for step in steps {
            let source = format!("{start}\nfor (let i = 0; i < 1500; i++) {{ {step} }}");
            let found = found(&Folder::default().run_script("a", "", &source));
            assert_eq!(found, Vec::from_iter(kind.map(|kind| (2, kind))), "{step}");
        }
    }
}
