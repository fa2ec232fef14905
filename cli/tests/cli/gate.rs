//! The gate of `docs/slow-script.md`: it fails each guilty change, and passes each innocent one.

use crate::Strprof;
use strprof_testing::{Folder, Outcome, Run};

/// A file's name and its text.
type File = (&'static str, String);

/// A loop that copies about 7 bytes times the square of `count`.
fn replacing(count: u32) -> String {
    format!(
        "let text = '{{}}lorem'.repeat({count});
        for (const value of Array({count}).fill('xy')) text = text.replace('{{}}', value);"
    )
}

const CURED: &str = "let text = '{}lorem'.repeat(2000).replaceAll('{}', 'xy');";

fn function(name: &str, body: &str) -> String {
    format!("function {name}() {{\n{body}\n}}\n{name}();\n")
}

fn format_in(file: &'static str, body: &str) -> File {
    (file, function("format", body))
}

/// Profiles an app that loads the files, as `NAME.json`. The baseline is in a folder of its own.
fn record(folder: &Folder, name: &str, files: &[File]) {
    let root = if name == "old" { "baseline/" } else { "" };
    let mut app = String::new();
    for (file, text) in files {
        folder.write(&format!("{root}{file}"), text);
        app += &format!("import './{file}';\n");
    }
    folder.write(&format!("{root}app.js"), app);
    folder.strprof(&format!("run -q -o {name}.json {root}app.js")).succeeds();
}

/// The lines for the file of `--accept` that a failed check prints.
fn entries(folder: &Folder) -> String {
    let verdict = folder.strprof("check --max findings=0 --format json new.json").outcome().stdout;
    let verdict: serde_json::Value = serde_json::from_str(&verdict).unwrap();
    let findings = verdict["findings"].as_array().unwrap().iter();
    findings.map(|found| format!("{} known\r\n", found["entry"].as_str().unwrap())).collect()
}

struct Change(Folder);

impl Change {
    fn new(old: &[File], new: &[File]) -> Self {
        let folder = Folder::default();
        record(&folder, "old", old);
        record(&folder, "new", old);
        folder.write("accepted", entries(&folder));
        record(&folder, "new", new);
        Self(folder)
    }

    fn check(&self, options: &str) -> Outcome {
        self.0.strprof(&format!("check {options} new.json")).outcome()
    }
}

const BASELINE: &str = "--baseline old.json --no-new-findings";
const BOTH: &str = "--baseline old.json --no-new-findings --accept accepted";

#[test]
fn guilty_changes_fail() {
    let csv = |body: &str| format_in("csv/index.js", body);
    let xml = |body: &str| format_in("xml/index.js", body);
    let changes = [
        vec![csv(&replacing(2100)), xml(&replacing(1500))],
        vec![csv(&replacing(2100)), xml(&replacing(2100))],
        vec![csv(CURED), xml(&replacing(13_000))],
        vec![csv(CURED), xml(&replacing(1500))],
        vec![csv(&replacing(13_000))],
        vec![csv(&format!("{{ {CURED} }}\n{}", replacing(2600)))],
    ];
    for new in changes {
        let change = Change::new(&[csv(&replacing(2100))], &new);
        for options in [BASELINE, BOTH, "--accept accepted"] {
            let outcome = change.check(options);
            assert_eq!(outcome.status.code(), Some(1), "{options} {new:?}: {outcome:?}");
        }
    }
}

#[test]
fn innocent_changes_pass_and_diff_agrees() {
    let (small, large) = (replacing(2100), replacing(3000));
    let old = [("csv.js", function("format", &small) + &function("quote", &large))];
    let with_format = |format: String| vec![("csv.js", format + &function("quote", &large))];
    let for_each = small
        .replace("for (const value of ", "")
        .replace(")) text", ").forEach((value) => text")
        .replace("value);", "value));");
    let helper = "const put = (text, value) => text.replace('{}', value);\n";
    let with_helper =
        |source: &str| source.replace("text.replace('{}', value)", "put(text, value)");
    let changes = [
        with_format(function("render", &small)),
        vec![("table.js", old[0].1.clone())],
        vec![("csv.js", function("quote", &large)), format_in("util/text.js", &small)],
        vec![format_in("a.js", &small), ("b.js", function("quote", &large))],
        with_format(function("format", &for_each)),
        with_format(helper.to_owned() + &function("format", &with_helper(&small))),
        vec![("csv.js", helper.to_owned() + &with_helper(&old[0].1))],
        with_format(function("format", &replacing(1500))),
    ];
    for new in changes {
        let change = Change::new(&old, &new);
        for options in [BASELINE, BOTH] {
            let outcome = change.check(options);
            assert!(outcome.status.success(), "{options} {new:?}: {outcome:?}");
        }
        let diff = change.0.json("diff --format json old.json new.json");
        assert!(diff["findings"].as_array().unwrap().iter().all(|row| row["status"] == "changed"));
    }
}

#[test]
fn the_summary_has_the_old_size_and_the_report_has_the_id() {
    let [old, new] = [2100, 13_000].map(|count| [format_in("csv.js", &replacing(count))]);
    let change = Change::new(&old, &new);
    let summary = change.check(&format!("{BASELINE} --format markdown")).stdout;
    assert!(summary.contains("| grown |") && summary.contains("| 30.8 MB | 1.2 GB |"), "{summary}");
    let id = &strprof_testing::load(change.0.join("new.json")).findings()[0].id;
    assert!(change.0.strprof("report new.json").succeeds().stdout.contains(id));
}

#[test]
fn an_entry_needs_its_path_and_size() {
    let files = [format_in("my lib/csv.js", &replacing(2100))];
    let change = Change::new(&files, &files);
    assert!(change.check("--accept accepted").status.success());
    let entry = change.0.read("accepted").replace(" known\r\n", "");
    change.0.write("accepted", format!("{} in a library", entry.split(' ').next().unwrap()));
    let refusal = change.0.strprof("check --accept accepted new.json").refuses();
    assert!(refusal.contains("line 1") && refusal.contains(&entry), "{refusal}");
}

#[test]
fn a_number_in_a_name_is_no_content_hash() {
    let id = |name: &str| {
        Folder::default().run_script(name, "", &replacing(2100)).findings().remove(0).id
    };
    for pair in [["base64", "base32"], ["to-sha256", "to-sha512"], ["parseHTML", "parseJSON"]] {
        assert_ne!(id(pair[0]), id(pair[1]));
    }
    assert_eq!(id("base64-B3xk_9Qa"), id("base64.4f9a1c2e"));
}
