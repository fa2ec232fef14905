//! Why strings are made, how wide they need to be, and who asked for them.

use crate::{Strprof, case};
use strprof::profile::{Evidence, Width};
use strprof_testing::{Folder, Run, assert_near, load, quickjs};

#[test]
fn numbers_and_keys_are_causes_of_their_own() {
    let folder = Folder::default();
    for (options, error) in
        [("--sample-bytes 0", 0.01), ("", 0.1), ("--sampled --sample-bytes 8192", 0.1)]
    {
        for (name, cause, strings) in
            [("number-cache", "number", 300_000), ("negative-index-keys", "key", 980_000)]
        {
            folder.run_script("a", options, &case(name));
            let causes = &folder.json("report --format json a.json")["totals"]["causes"];
            assert_near(causes[cause]["strings"].as_u64().unwrap(), strings, error);
            assert!(causes["other"]["strings"].as_u64().unwrap_or(0) < strings / 50, "{causes}");
        }
    }
}

#[test]
fn values_that_are_made_again_tell_what_a_cache_would_save() {
    let folder = Folder::default();
    let numbers =
        |source: &str| folder.run_script("a", "--duplicates", source).sites.causes()["number"];
    let cycling = numbers(&case("number-cache"));
    assert_near(cycling.again_within_1024, cycling.strings, 0.1);
    assert_eq!(cycling.again_within_64, 0);
    assert!(folder.strprof("report --all a.json").succeeds().stdout.contains("all: number"));
    assert_eq!(
        numbers(&case("number-cache").replace("(x +", "(x + 500 * frame +")).again_within_16384,
        0
    );

    let all = folder.run_script("a", "--duplicates", &case("try-to-fit-twice")).sites.total();
    assert!(all.again_within_1024 > all.strings / 10 * 8, "{all:?}");
}

#[test]
fn live_characters_are_told_apart_by_the_width_that_they_need() {
    let source = "globalThis.kept = [['a', 1], ['é', 2], ['日', 3], ['🎉', 4]].map(([c, n]) => c.repeat(n * 1e6));";
    let profile = Folder::default().run_script("a", "", source);
    let needs = profile
        .live
        .as_ref()
        .unwrap()
        .needs
        .iter()
        .map(|row| (row.need, row.end_chars / 1_000_000));
    assert_eq!(
        Vec::from_iter(needs),
        [(Width::Ascii, 1), (Width::Latin1, 2), (Width::Bmp, 6), (Width::Astral, 16)]
    );
    assert!(profile.findings().is_empty());
}

#[test]
fn wide_strings_are_a_finding_only_if_few_of_their_characters_are_wide() {
    let (folder, source) = (Folder::default(), case("one-wide-character"));
    let wide = folder.run_script("a", "", &source);
    std::assert_matches!(
        wide.findings()[0].evidence,
        Evidence::NeedlesslyWide { one_in: 490_000..510_000 }
    );
    let cured = folder.run_script("a", "", &source.replace("\\u2014", "&mdash;"));
    assert!(cured.findings().is_empty());
    assert_near(wide.live.unwrap().end_bytes - cured.live.unwrap().end_bytes, 10_000_000, 0.02);
    assert!(folder.run_script("a", "", &source.replace("let a", "let 日")).findings().is_empty());
}

#[test]
fn a_stack_goes_on_through_await() {
    let findings = Folder::default().run_script("a", "", &case("leak-behind-await")).findings();
    let Evidence::GrowingMemory { through: Some(through), .. } = &findings[0].evidence else {
        panic!("{findings:?}")
    };
    assert_eq!(through.function, "handleAdmin");
}

#[test]
fn a_worker_that_keeps_its_messages_is_named() {
    let folder = Folder::default();
    folder.write(
        "keeper.js",
        "import * as os from 'qjs:os';
        const parent = os.Worker.parent;
        globalThis.kept = [];
        parent.onmessage = ({ data }) => { if (kept.push(data) === 2000) parent.onmessage = null; };",
    );
    let source = "const worker = new os.Worker('./keeper.js');
        for (let i = 0; i < 2000; i++) worker.postMessage(String(i).repeat(3000));
        os.sleep(1500);";
    let findings = folder.run_script("a", "--std", source).findings();
    let site = &findings[0].site;
    assert!(site.file.ends_with("keeper.js") && site.function == "onmessage", "{findings:?}");
}

#[test]
fn ropes_depths_are_counted_at_each_concatenation_and_size_classes_are_the_users() {
    let folder = Folder::default();
    let source =
        "let text = 'a'.repeat(9000); for (let i = 0; i < 3; i++) text += 'b'.repeat(600);";
    let depths = folder.run_script("a", "", source).rope_depths;
    assert_eq!(
        Vec::from_iter(depths.iter().map(|row| (row.left[0], row.right[0], row.count))),
        [(0, 0, 1), (1, 0, 1), (2, 0, 1)]
    );
    let table = folder
        .strprof("export --format csv --table size-classes --size-classes 96,40 a.json")
        .succeeds()
        .stdout;
    assert_eq!(Vec::from_iter(table.lines().skip(1).map(|row| &row[..3])), ["40,", "96,"]);
}

#[test]
fn an_embedder_labels_its_calls_names_its_scripts_and_chooses_its_runtime() {
    let folder = Folder::default();
    folder.write("page.js", "function page() { return 'p'.repeat(70000); }");
    folder.command(quickjs::host("embedder", &[])).env("STRPROF_OUTPUT", "a.json").succeeds();
    let profile = load(folder.join("a.json"));
    let lines =
        profile.sites.lines().into_iter().take(3).map(|line| (line.site.label(), line.own.bytes));
    let expected = [("upload", 400_000), ("app.py:12", 200_000), ("page.js:1:30", 70_000)];
    assert_eq!(Vec::from_iter(lines), expected.map(|(label, bytes)| (label.into(), bytes)));
    assert!(profile.totals.bytes < 700_000 && profile.script("page.js").is_some());
}
