//! Source maps: a good one is followed, and a bad one never gives a position.

use crate::Strprof;
use serde_json::{Value, json};
use strprof::profile::Site;
use strprof_testing::{Folder, Run, load};

const CODE: &str = "function n(t){for(let e=0;e<2e3;e++)t=t.replace(\"{}\",\"x\");return t}n(\"{}lorem\".repeat(2e3));";
const SOURCE: &str = "function fill(text) {
  for (let i = 0; i < 2000; i++)
    text = text.replace('{}', 'x');
  return text;
}
fill('{}lorem'.repeat(2000));";
/// Where the same things start in `CODE` and in `SOURCE`.
const PLACES: [(&str, &str); 14] = [
    ("function", "function"),
    ("n(t)", "fill(text)"),
    ("t){", "text) {"),
    ("for", "for"),
    ("let", "let"),
    ("e=0", "i = 0"),
    ("e++", "i++"),
    ("t=t", "text = text"),
    ("t.replace", "text.replace"),
    ("replace", "replace"),
    ("\"x\"", "'x'"),
    ("return", "return"),
    ("n(\"{}", "fill('{}"),
    ("repeat", "repeat"),
];
const LINK: &str = "\n//# sourceMappingURL=a.js.map";

fn vlq(number: i64) -> String {
    const DIGITS: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    let (mut rest, mut text) = (number.unsigned_abs() << 1 | u64::from(number < 0), String::new());
    while rest > 0 || text.is_empty() {
        text.push(DIGITS[(rest & 31) as usize + 32 * usize::from(rest > 31)].into());
        rest >>= 5;
    }
    text
}

/// A map as a tool makes it for which `ends` end a line.
fn map_of(code: &str, source: &str, places: &[(&str, &str)], ends: &[char]) -> Value {
    let place = |text: &str, part: &str| {
        let before = &text[..text.find(part).expect(part)];
        [before.matches(ends).count(), before.rsplit(ends).next().unwrap().encode_utf16().count()]
            .map(|number| number as i64)
    };
    let (mut mappings, mut last) = (String::new(), [0; 4]);
    for (generated, original) in places {
        let ([line, column], original) = (place(code, generated), place(source, original));
        if line > last[0] {
            (mappings, last[1]) = (mappings + &";".repeat((line - last[0]) as usize), 0);
        } else if !mappings.is_empty() {
            mappings.push(',');
        }
        let fields = [column - last[1], 0, original[0] - last[2], original[1] - last[3]];
        mappings.extend(fields.map(vlq));
        last = [line, column, original[0], original[1]];
    }
    json!({"version": 3, "sources": ["app.ts"], "sourcesContent": [source], "mappings": mappings})
}

fn good() -> Value {
    map_of(CODE, SOURCE, &PLACES, &['\n'])
}

fn with(mut map: Value, changes: Value) -> Value {
    for (key, value) in changes.as_object().unwrap() {
        match value {
            Value::Null => _ = map.as_object_mut().unwrap().remove(key),
            _ => map[key] = value.clone(),
        }
    }
    map
}

/// The finding's place, and the report.
fn run_in(folder: &Folder, bundle: &str) -> (Site, String) {
    let report = folder.strprof("run -o a.json").arg(bundle).succeeds().stderr;
    (load(folder.join("a.json")).findings().remove(0).site, report)
}

fn run(bundle: &str, map: &Value) -> (Site, String) {
    let folder = Folder::default();
    folder.write("a.js", bundle);
    folder.write("a.js.map", map.to_string());
    run_in(&folder, "a.js")
}

#[track_caller]
fn assert_followed((site, report): (Site, String), file: &str) {
    assert_eq!((&*site.file, site.line, &*site.function), (file, 3, "fill"), "{report}");
}

#[track_caller]
fn assert_refused(bundle: &str, map: &Value, why: &str) {
    let (site, report) = run(bundle, map);
    assert!(site.file == "a.js" && report.contains(why), "{map}: {report}");
}

#[test]
fn maps_of_any_tool_are_followed() {
    let metro = json!({"x_facebook_sources": [[{"names": ["<global>"], "mappings": "AAA"}]]});
    let section = |line, map| json!({"offset": {"line": line, "column": 0}, "map": map});
    let empty = json!({"version": 3, "sources": [], "mappings": ""});
    let index = json!({"version": 3, "sections": [section(0, good()), section(1, empty)]});
    for map in [good(), with(good(), metro), with(good(), json!({"names": []})), index] {
        assert_followed(run(&format!("{CODE}{LINK}"), &map), "app.ts");
    }

    // Mappings that point at white space and into a comment.
    let labels = Vec::from_iter((10..50).map(|line| format!("ent{line}")));
    let lines = Vec::from_iter(labels.iter().map(|label| format!("\n    /* comm{label} */")));
    let starts = lines.iter().zip(&labels).flat_map(|(line, label)| [&line[2..], &label[..]]);
    let places = Vec::from_iter(PLACES.into_iter().chain(starts.map(|start| (start, "repeat"))));
    let bundle = format!("{CODE}{}{LINK}", lines.concat());
    assert_followed(run(&bundle, &map_of(&bundle, SOURCE, &places, &['\n'])), "app.ts");
}

#[test]
fn a_map_is_found_however_it_is_named() {
    for (link, name) in [
        ("//#sourceMappingURL=a.js.map", "a.js.map"),
        ("//# sourceMappingURL=a.js.map\n/*!\n Licence\n of the code\n*/\n", "a.js.map"),
        ("//# sourceMappingURL=it's.js.map", "it's.js.map"),
        ("/*# sourceMappingURL=a%20b.map */", "a b.map"),
    ] {
        let folder = Folder::default();
        folder.write("a.js", format!("{CODE}\n{link}"));
        folder.write(name, good().to_string());
        assert_followed(run_in(&folder, "a.js"), "app.ts");
    }
    let folder = Folder::default();
    folder.write("dist/a.js", format!("{CODE}{LINK}"));
    folder.write("dist/a.js.map", with(good(), json!({"sources": ["my%20app.ts"]})).to_string());
    std::os::unix::fs::symlink("dist/a.js", folder.join("link.js")).unwrap();
    assert_followed(run_in(&folder, "link.js"), "dist/my app.ts");
    // One in a string is none.
    assert_eq!(run(&format!("{CODE}\n'//# sourceMappingURL=a.js.map';"), &good()).0.file, "a.js");
}

#[test]
fn a_stale_map_is_refused() {
    for map in [good(), with(good(), json!({"sourcesContent": null}))] {
        for front in ["\"use strict\";", "\"use strict\";\n"] {
            assert_refused(&format!("{front}{CODE}{LINK}"), &map, "stale");
        }
    }
    let bundle = format!("{CODE}\n//# debugId=0123456789ABCDEF64756E2164756E21{LINK}");
    let with_id = |id: &str| with(good(), json!({"debugId": id}));
    assert_refused(&bundle, &with_id("FEDCBA987654321064756E2164756E21"), "stale");
    assert_followed(run(&bundle, &with_id("01234567-89ab-cdef-6475-6e2164756e21")), "app.ts");
}

#[test]
fn a_map_that_breaks_the_standard_is_refused() {
    let mappings = good()["mappings"].as_str().unwrap().to_owned();
    let segments = ["AA", "AAA", ",", "AAAg", "A=", "A$", "B", "ACAA", "ADAA", "AAzBA", "AAAzB"];
    let too_large = ["AAAAA", "ggggggE", "AAggggggEA"];
    let broken = segments.iter().chain(&too_large).map(|segment| format!("{mappings};{segment}"));
    let fields = [
        json!({"version": null}),
        json!({"version": "3"}),
        json!({"version": 4}),
        json!({"mappings": null}),
        json!({"mappings": [1]}),
        json!({"sources": null}),
        json!({"sources": [3]}),
        json!({"sourcesContent": "text"}),
        json!({"sourceRoot": []}),
        json!({"file": 1}),
        json!({"names": [null]}),
        json!({"ignoreList": [1]}),
        json!({"ignoreList": [0.5]}),
        json!({"sections": []}),
    ];
    let changes = fields.into_iter().chain(broken.map(|mappings| json!({"mappings": mappings})));
    let section = |line| json!({"offset": {"line": line, "column": 0}, "map": good()});
    let indexes = [
        json!([section(0), section(0)]),
        json!([section(1), section(0)]),
        json!([section(-1)]),
        json!([{"offset": {"line": 0}, "map": good()}]),
        json!([{"offset": {"line": 0, "column": 0}}]),
    ];
    let indexes = indexes.map(|sections| json!({"version": 3, "sections": sections}));
    for map in changes.map(|change| with(good(), change)).chain(indexes) {
        assert_refused(&format!("{CODE}{LINK}"), &map, "damaged");
    }
}

#[test]
fn a_line_separator_in_a_literal_moves_no_line() {
    let [code, source] = [CODE, SOURCE].map(|text| format!("'a\u{2028}b\u{2029}';{text}"));
    // Some tools take it for the end of a line, and some do not.
    for ends in [&['\n'][..], &['\n', '\u{2028}', '\u{2029}']] {
        for code in [&code, CODE] {
            let (site, report) =
                run(&format!("{code}{LINK}"), &map_of(code, &source, &PLACES, ends));
            assert!(report.contains("| text = text.replace("), "{report}");
            assert_followed((site, report), "app.ts");
        }
    }
}

#[test]
fn no_contents_or_passwords_get_in_as_names() {
    for (source, name) in [
        ("<data:text/javascript,export default 'hunter2'>", "<data URL>"),
        ("../data:text/javascript,export default 'hunter2'", "<data URL>"),
        ("https://me:hunter2@example.invalid/app.ts?key=hunter2", "https://example.invalid/app.ts"),
        ("app.ts?key=hunter2", "app.ts"),
    ] {
        let folder = Folder::default();
        folder.write("a.js", format!("{CODE}{LINK}"));
        folder.write("a.js.map", with(good(), json!({"sources": [source]})).to_string());
        assert_followed(run_in(&folder, "a.js"), name);
        assert!(!folder.read("a.json").contains("hunter2"));
    }
}

#[test]
fn no_command_replaces_a_script_its_map_or_its_sources() {
    let folder = Folder::default();
    let map = with(good(), json!({"sources": ["../src/app.ts", "../src/unused.ts"]}));
    let files = ["dist/a.js", "dist/a.js.map", "src/app.ts", "src/unused.ts"];
    let texts = [&format!("{CODE}{LINK}"), &map.to_string(), SOURCE, "export {};"];
    files.iter().zip(texts).for_each(|(file, text)| _ = folder.write(file, text));
    run_in(&folder, "dist/a.js");
    folder.strprof("run -q -o b.json dist/a.js").succeeds();
    for command in [
        "report a.json",
        "check --max bytes=1TB a.json",
        "diff a.json b.json",
        "export --format folded a.json",
        "merge a.json b.json",
        "growth 1=a.json 2=b.json",
    ] {
        for file in files {
            let refusal = folder.strprof(&format!("{command} -o {file}")).refuses();
            assert!(refusal.contains("would be overwritten"), "{refusal}");
        }
    }
    assert_eq!(files.map(|file| folder.read(file)), texts);
}

#[test]
fn a_place_without_a_line_is_no_sign_that_its_file_has_changed() {
    let folder = Folder::default();
    let profile = folder.run_script("a", "", SOURCE).map_sites(|site| site.line = 0);
    folder.write("b.json", strprof_testing::to_json(&profile));
    let has_changed = || folder.strprof("report b.json").succeeds().stdout.contains("has changed");
    assert!(!has_changed());
    folder.write("a.js", "");
    folder.write("b.json", strprof_testing::to_json(&load(folder.join("a.json"))));
    assert!(has_changed());
}
