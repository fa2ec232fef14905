//! Scripts as people ship them, and the recipe of the guide.

use crate::{BINARY, Strprof};
use strprof_testing::build::{copy_into, with_npm_packages};
use strprof_testing::{Folder, Run, load, repository};

/// A folder with the app of `cli/tests/bundlers`, and all that builds it.
fn app() -> Folder {
    let (folder, installed) = (Folder::default(), with_npm_packages("cli/tests/bundlers"));
    copy_into(&repository("cli/tests/bundlers"), &folder);
    std::os::unix::fs::symlink(installed.join("node_modules"), folder.join("node_modules"))
        .unwrap();
    folder
}

#[test]
#[ignore = "needs npm"]
fn every_bundler_gives_the_same_place() {
    let folder = app();
    folder.write("src/fill.ts", folder.read("src/fill.ts").replace('\n', "\r\n"));
    folder.command("node").arg("build.mjs").succeeds();
    let line = folder.read("src/fill.ts").lines().nth(5).unwrap().to_owned();
    let call = line[..line.find("text.replace").unwrap()].encode_utf16().count() as u32 + 1;
    let mut ids = Vec::new();
    for bundler in ["esbuild", "rollup", "webpack"] {
        for bundle in [format!("dist/{bundler}.js"), format!("dist/{bundler}.min.js")] {
            let report = folder.strprof(&format!("run -o a.json {bundle}")).succeeds().stderr;
            let finding = load(folder.join("a.json")).findings().remove(0);
            let site = &finding.site;
            assert!(
                site.file.ends_with("src/fill.ts")
                    && report.contains("text.replace(\"{}\", value)"),
                "{report}"
            );
            assert!(
                site.line == 6
                    && (call..call + 13).contains(&site.column)
                    && site.function == "fill",
                "{report}"
            );
            ids.push(finding.id);
        }
    }
    assert!(ids.iter().all(|id| *id == ids[0]), "{ids:?}");
}

#[test]
#[ignore = "needs npm"]
fn real_libraries_are_blamed_on_their_own_lines() {
    let folder = app();
    for (library, file) in [("showdown", "showdown/src/"), ("forge", "node-forge/lib/")] {
        let bundle = format!(
            "src/{library}.js --bundle --minify --sourcemap --outfile=dist/a.js --external:fs --external:crypto"
        );
        folder.command(folder.join("node_modules/.bin/esbuild")).args(bundle.split(' ')).succeeds();
        let report = folder.strprof("run -o a.json dist/a.js").succeeds().stderr;
        let findings = load(folder.join("a.json")).findings();
        assert!(
            !findings.is_empty() && findings.iter().all(|found| found.site.file.contains(file)),
            "{report}"
        );
    }
}

#[test]
#[ignore = "needs git"]
fn the_recipe_of_the_guide_fails_only_a_new_finding() {
    let guide = std::fs::read_to_string(repository("docs/slow-script.md")).unwrap();
    let recipe = guide
        .split_once("## Keep it out")
        .unwrap()
        .1
        .split("```")
        .nth(1)
        .unwrap()
        .trim_start_matches("sh");
    let folder = Folder::default();
    let shell = |script: &str| {
        let path = format!(
            "{}:{}",
            std::path::Path::new(BINARY).parent().unwrap().display(),
            std::env::var("PATH").unwrap()
        );
        folder.command("sh").args(["-ec", script]).env("PATH", path).outcome()
    };
    folder.write("app.js", crate::case("replace-one-by-one"));
    assert!(shell("git init -qb main; git add .; git -c user.name=t -c user.email=t@example.invalid commit -qm t").status.success());
    folder.write("app.js", format!("\n\n{}", crate::case("replace-one-by-one")));
    let unchanged = shell(recipe);
    assert!(unchanged.status.success(), "{unchanged:?}");
    folder.write(
        "app.js",
        format!("function added() {{\n{}\n}}\nadded();", crate::case("append-then-read")),
    );
    assert_eq!(shell(recipe).status.code(), Some(1));
    assert!(folder.read("summary.md").contains("quadratic-copy"));
}

#[test]
#[ignore = "needs npm"]
fn functions_keep_their_names_through_every_tool() {
    let folder = app();
    folder.command("node").arg("names.mjs").succeeds();
    for bundle in strprof_testing::files(folder.join("dist"), ".js") {
        folder.strprof("run -q -o a.json").arg(&bundle).succeeds();
        let mut lines = load(folder.join("a.json")).sites.lines();
        lines.retain(|line| line.own.bytes >= 50_000 && line.site.file.ends_with("names.ts"));
        let names = Vec::from_iter(lines.iter().map(|line| line.site.function.as_str()));
        assert_eq!(names, ["arrow", "typed", "Table", "method", "field"], "{}", bundle.display());
    }
}
