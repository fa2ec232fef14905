//! `strprof growth`.

use crate::Strprof;
use strprof_testing::{Folder, Run};

#[test]
fn it_finds_the_line_that_no_single_run_shows() {
    let folder = Folder::default();
    folder.write(
        "app.js",
        "const seen = {};\nfor (let i = 0; i < +scriptArgs[1]; i++) {\nseen['key' + i] = 'v'.repeat(3000).length;\nJSON.stringify(seen);\n}",
    );
    for size in [500, 1000, 2000] {
        folder.strprof(&format!("run -q --no-time -o {size}.json app.js {size}")).succeeds();
    }
    let sizes = "500=500.json 1000=1000.json 2k=2000.json";
    let lines = &folder.json(&format!("growth --format json {sizes}"))["lines"];
    assert!(lines.as_array().unwrap().iter().all(|line| line["line"] == 4), "{lines:#}");
    assert!((lines[0]["exponent"]["bytes"].as_f64().unwrap() - 2.0).abs() < 0.15, "{lines:#}");
    let status = |limit| {
        folder.strprof(&format!("growth --max-exponent {limit} {sizes}")).outcome().status.code()
    };
    assert_eq!([status("1.5"), status("2.5")], [Some(1), Some(0)]);

    folder.run_script("other", "", "'x'.repeat(99999)");
    assert!(folder.strprof("growth 500=500.json 510=1000.json").refuses().contains("close"));
    assert!(folder.strprof("growth 500=500.json 1000=other.json").refuses().contains("script"));
}

#[test]
fn a_limit_that_cannot_be_judged_never_passes() {
    let folder = Folder::default();
    folder.write(
        "app.js",
        "const n = +scriptArgs[1];\nfor (let i = 0; i < n; i++) if (n > 500) 'x'.repeat(n);",
    );
    for size in [400, 2000, 4000] {
        folder.strprof(&format!("run -q -o {size}.json app.js {size}")).succeeds();
    }
    let growth = |sizes| folder.strprof(&format!("growth --max-exponent 1.5 {sizes}"));
    assert!(growth("400=400.json 2000=2000.json").refuses().contains("app.js:2"));
    assert!(growth("4000=2000.json 2000=4000.json").refuses().contains("swapped"));
}
