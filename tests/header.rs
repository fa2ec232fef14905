//! `include/strprof.h` is what `src/capi` generates, and serves C and C++, on and off.

use std::collections::BTreeSet;
use strprof_testing::build::{static_link, strict};
use strprof_testing::{Folder, Run, assert_golden, files, repository};

#[test]
fn the_header_has_not_drifted() {
    let config = cbindgen::Config::from_file(repository("include/cbindgen.toml")).unwrap();
    let builder =
        cbindgen::Builder::new().with_config(config).with_src(repository("src/capi/mod.rs"));
    let mut declarations = Vec::new();
    builder.generate().unwrap().write(&mut declarations);
    let declarations = String::from_utf8(declarations)
        .unwrap()
        .replace("strprof_profiler * ", "strprof_profiler *");

    let (mut on, mut off, mut stand_ins) = (String::new(), String::new(), BTreeSet::new());
    for (start, _) in declarations
        .lines()
        .filter(|line| !line.starts_with([' ', '/', '#', 't', '}']))
        .filter_map(|line| line.split_once('('))
    {
        let start = start.trim_start_matches("STRPROF_INLINE ");
        let (result, name) = start.split_at(start.rfind("strprof_").unwrap());
        // A constant would be warned of as a statement. These functions leave no symbol.
        let nothing = match result.trim() {
            "void" => "((void)0)".into(),
            result => {
                let (kind, value) = match result {
                    "const uint8_t *" => ("flag", "(const uint8_t *)\"\""),
                    "const char *" => ("name", "0"),
                    _ => (result.trim_start_matches("strprof_").trim_end_matches([' ', '*']), "0"),
                };
                stand_ins.insert(format!(
                    "STRPROF_INLINE {result} strprof_no_{kind}(void) {{ return {value}; }}\n"
                ));
                format!("strprof_no_{kind}()")
            }
        };
        on += &format!("#define {}(...) {name}(__VA_ARGS__)\n", name.to_uppercase());
        off += &format!("#define {}(...) {nothing}\n", name.to_uppercase());
    }
    let stand_ins = String::from_iter(stand_ins);
    let checked = String::from_iter(["start", "open", "new_with"].map(|name| {
        format!("#define strprof_{name}(...) (strprof_serves(STRPROF_ABI) ? (strprof_{name})(__VA_ARGS__) : NULL)\n")
    })) + "#define strprof_new() (strprof_serves(STRPROF_ABI) ? (strprof_new)() : NULL)\n";
    let macros = format!(
        "{checked}\n/* STRPROF_ONLY is for declarations and statements that only the profiler needs. */\n\
         #ifdef STRPROF_ENABLED\n#define STRPROF_ONLY(...) __VA_ARGS__\n{on}#else\n#define STRPROF_ONLY(...)\n{stand_ins}{off}#endif\n\n"
    );
    let (body, guard) = declarations.split_at(declarations.rfind("#endif").unwrap());
    assert!(body.contains(&format!("length + {}", strprof::profile::STRING_COST)));
    assert_golden("include/strprof.h", &[body, &macros, guard].concat());
}

/// Builds an example as C and as C++, off and on, and has `check` look at each profile.
fn build_and_run(example: &str, check: impl Fn(strprof::Profile)) {
    for (compiler, language) in [("cc", ["-std=c99", "-xc"]), ("c++", ["-std=c++11", "-xc++"])] {
        let folder = Folder::default();
        let compile = || {
            let mut command = strict(compiler);
            command.arg("-pedantic").args(language).arg(repository(example));
            command.args(["-xnone", "-o"]).arg(folder.join("host"));
            command
        };
        let symbols = || folder.command("nm").arg("host").succeeds().stdout;

        compile().succeeds();
        let plain = folder.command("./host").current_dir(&*folder).succeeds();
        assert!(
            !symbols().contains("strprof")
                && plain.stderr.is_empty()
                && files(&*folder, ".json").is_empty()
        );

        compile().arg("-DSTRPROF_ENABLED").args(static_link()).succeeds();
        let profiled = folder.command("./host").succeeds();
        assert!(profiled.stderr.contains("quadratic-copy at demo.js:3"), "{}", profiled.stderr);
        assert_eq!(profiled.stdout, plain.stdout);
        check(folder.profile());
    }
}

#[test]
fn the_examples_build_as_c_and_cpp_and_link_nothing_when_off() {
    build_and_run("examples/host.c", |profile| assert_eq!(profile.totals.concats, 2000));
    build_and_run("examples/full-host.c", |profile| {
        let pinned =
            profile.findings().into_iter().find(|found| found.kind() == "pinned-by-slices");
        assert_eq!(pinned.map(|found| (found.site.line, found.bytes / 100_000)), Some((6, 100)));
        assert_eq!((profile.totals.concats, profile.live.unwrap().unfreed_bytes), (5000, 0));
        assert!(profile.sites.causes().contains_key("number") && !profile.rope_depths.is_empty());
    });
}

#[test]
fn a_header_of_another_version_is_reported_and_records_nothing() {
    let folder = Folder::default();
    let header = std::fs::read_to_string(repository("include/strprof.h")).unwrap();
    folder.write("strprof.h", header.replace("#define STRPROF_ABI ", "#define STRPROF_ABI 9"));
    let host = folder.write("host.c", std::fs::read(repository("examples/host.c")).unwrap());
    strict("cc")
        .current_dir(&*folder)
        .arg("-DSTRPROF_ENABLED")
        .arg(host)
        .args(static_link())
        .succeeds();
    let said = folder.command("./a.out").succeeds().stderr;
    assert!(
        said.contains("version 93 of strprof.h") && files(&*folder, ".json").is_empty(),
        "{said}"
    );
}

#[test]
fn every_macro_is_a_clean_statement_and_a_usable_value_when_off() {
    let header = std::fs::read_to_string(repository("include/strprof.h")).unwrap();
    let macros = header
        .lines()
        .filter_map(|line| line.strip_prefix("#define ")?.split_once("(...)"))
        .filter(|(name, _)| name.starts_with("STRPROF"));
    let calls = String::from_iter(macros.map(|(name, _)| format!("{name}(unknown);\n")));
    let source = format!(
        "#include <strprof.h>\nint main(void) {{\n{calls}return *STRPROF_TIME_FLAG(0) + STRPROF_SET(0, 0);\n}}\n"
    );
    for (compiler, language) in [("cc", ["-std=c99", "-xc"]), ("c++", ["-std=c++11", "-xc++"])] {
        let folder = Folder::default();
        let file = folder.write("a.c", &source);
        strict(compiler)
            .current_dir(&*folder)
            .args(["-pedantic", "-O0"])
            .args(language)
            .arg(file)
            .succeeds();
        folder.command(folder.join("a.out")).succeeds();
        assert!(!folder.command("nm").arg("a.out").succeeds().stdout.contains("strprof"));
    }
}
