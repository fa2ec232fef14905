//! Other people's programs read what we write.

use crate::{HOSTILE_NAMES, Strprof, case};
use std::process::Command;
use strprof::Profile;
use strprof_testing::{Folder, Run, repository, workloads};

/// Hostile names, marks, and enough strings to be sampled.
fn hostile(folder: &Folder) -> Profile {
    folder.run_script("a", "--marks --live", &(HOSTILE_NAMES.to_owned() + &case("plain-append")))
}

fn node(script: &str) -> Command {
    let mut command = Command::new("node");
    command.arg(repository("cli/tests/browser").join(script));
    command
}

#[test]
#[ignore = "needs go"]
fn pprof_gives_back_our_totals() {
    let folder = Folder::default();
    let Profile { totals, .. } = hostile(&folder);
    folder.strprof("export --format pprof -o out a.json").succeeds();
    let top = |options: &[&str]| {
        folder
            .command("go")
            .args(["tool", "pprof", "-top", "-nodefraction=0"])
            .args(options)
            .arg("out")
            .succeeds()
            .stdout
    };
    let by_bytes = top(&["-unit=byte"]);
    assert!(
        by_bytes.contains(&format!("of {}B total", totals.bytes))
            && by_bytes.contains("semi;colon")
            && by_bytes.contains('🎉'),
        "{by_bytes}"
    );
    assert!(top(&["-sample_index=strings"]).contains(&format!("of {} total", totals.strings)));
    assert!(top(&["-sample_index=live_peak", "-lines"]).contains("a.js:"));
}

#[test]
#[ignore = "needs flamegraph.pl"]
fn flamegraph_gives_back_our_totals() {
    let folder = Folder::default();
    let bytes = strprof::report::Cell::Count(hostile(&folder).totals.bytes);
    folder.strprof("export --format folded -o out a.json").succeeds();
    let drawn =
        folder.command("perl").args(["-S", "flamegraph.pl", "--minwidth=0", "out"]).succeeds();
    assert!(
        drawn.stdout.contains(&format!("all ({bytes} samples, 100%)"))
            && drawn.stdout.contains("semi:colon")
    );
    assert!(!drawn.stderr.contains("Ignored"), "{}", drawn.stderr);
}

#[test]
#[ignore = "needs Chromium and Perfetto's trace processor"]
fn perfetto_gives_back_our_totals_and_phases() {
    let folder = Folder::default();
    let profile = hostile(&folder);
    folder.strprof("export --format trace -o out a.json").succeeds();
    let highest = |track: &str| {
        format!(
            "(select cast(max(value) as int) from counter c join counter_track t on c.track_id = t.id where t.name like '{track}%')"
        )
    };
    let answers = [
        highest("strings so far"),
        highest("bytes so far"),
        highest("live bytes"),
        "(select count(*) from slice where category = 'phase')".into(),
        "(select count(*) from slice where category = 'mark' and name in ('semi;colon', '🎉'))"
            .into(),
        "(select count(*) from stats where value > 0 and severity != 'info')".into(),
    ];
    let engine = std::env::var("PERFETTO_ENGINE")
        .expect("PERFETTO_ENGINE names the folder of engine_bundle.js");
    let answer = node("perfetto.mjs")
        .arg(engine)
        .arg(folder.join("out"))
        .arg(answers.join(" || ' ' || "))
        .succeeds()
        .stdout;
    let points = profile.timeline.unwrap().points;
    let live = points.iter().map(|point| point.live_bytes).max().unwrap();
    assert_eq!(
        answer,
        format!("{} {} {live} 9 2 0\n", profile.totals.strings, profile.totals.bytes)
    );
    // The timeline hears of a level once it has moved by a 128th.
    strprof_testing::assert_near(live, profile.live.unwrap().peak_bytes, 0.01);
}

#[test]
#[ignore = "needs Chromium, Firefox and npm"]
fn the_html_report_works_offline() {
    let folder = Folder::default();
    strprof::StringProfiler::new().snapshot().save(folder.join("empty.json")).unwrap();
    folder.run_script("orders", "--live", &crate::few_orders());
    folder.run_script("markup", "--marks --live --show-contents", HOSTILE_NAMES);
    let typescript =
        workloads::all().into_iter().find(|workload| workload.name == "typescript").unwrap();
    typescript
        .command(crate::BINARY, &["run", "--std"])
        .env("STRPROF_OUTPUT", folder.join("typescript.json"))
        .succeeds();
    for (name, kind) in
        [("empty", "empty"), ("orders", "full"), ("markup", "full"), ("typescript", "large")]
    {
        let mut report = folder
            .strprof(&format!("report --format html -o {name}.html {name}.json --source-root"));
        report.arg(repository("target/testing/workloads")).succeeds();
        node("report.mjs")
            .arg(folder.join(format!("{name}.html")))
            .arg(kind)
            .arg(repository("target/screenshots").join(name))
            .succeeds();
    }
    assert!(folder.read("orders.html").len() < 1_000_000);

    // Its add-ons and their updates would wait for a network.
    let offline = [
        "extensions.enabledScopes\", 0",
        "extensions.update.enabled\", false",
        "network.dns.disabled\", true",
    ];
    folder.write(
        "firefox/user.js",
        offline.map(|setting| format!("user_pref(\"{setting});\n")).concat(),
    );
    let mut firefox = folder.command("firefox-esr");
    firefox
        .env("HOME", &*folder)
        .args(["--headless", "--no-remote", "--profile", "firefox", "--screenshot"])
        .arg(folder.join("firefox.png"));
    firefox.arg(format!("file://{}", folder.join("typescript.html").display())).succeeds();
    // A blank page takes a tenth of this.
    assert!(folder.join("firefox.png").metadata().unwrap().len() > 50_000);
}
