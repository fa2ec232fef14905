//! `include/strprof.h` is what `src/capi` generates, and serves C and C++, on and off.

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

    let (mut on, mut off) = (String::new(), String::new());
    for (start, _) in declarations
        .lines()
        .filter(|line| !line.starts_with([' ', '/', '#', 't']))
        .filter_map(|line| line.split_once('('))
    {
        let (result, name) = start.split_at(start.rfind("strprof_").unwrap());
        let nothing = if result.contains('*') {
            format!("(({result})0)")
        } else {
            format!("(({})0)", result.trim())
        };
        on += &format!("#define {}(...) {name}(__VA_ARGS__)\n", name.to_uppercase());
        off += &format!("#define {}(...) {nothing}\n", name.to_uppercase());
    }
    let macros = format!(
        "/* STRPROF_ONLY is for declarations and statements that only the profiler needs. */\n\
         #ifdef STRPROF_ENABLED\n#define STRPROF_ONLY(...) __VA_ARGS__\n{on}#else\n#define STRPROF_ONLY(...)\n{off}#endif\n\n"
    );
    let (body, guard) = declarations.split_at(declarations.rfind("#endif").unwrap());
    assert_golden("include/strprof.h", &[body, &macros, guard].concat());
}

#[test]
fn the_example_builds_as_c_and_cpp_and_links_nothing_when_off() {
    for (compiler, language) in [("cc", ["-std=c99", "-xc"]), ("c++", ["-std=c++11", "-xc++"])] {
        let folder = Folder::default();
        let compile = || {
            let mut command = strict(compiler);
            command
                .arg("-pedantic")
                .args(language)
                .arg(repository("examples/host.c"))
                .args(["-xnone", "-o"])
                .arg(folder.join("host"));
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
        assert!(
            symbols().contains("strprof_start")
                && profiled.stderr.contains("quadratic-copy at demo.js:3"),
            "{}",
            profiled.stderr
        );
        assert_eq!(profiled.stdout, plain.stdout);
        assert_eq!(folder.profile().totals.concats, 2000);
    }
}
