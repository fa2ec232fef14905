//! Each way of installing and linking, in a folder outside the checkout.

use crate::{Strprof, case};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;
use strprof_testing::build::{SYSTEM_LIBRARIES, cargo, copy_into};
use strprof_testing::{Folder, Run, assert_near, files, load, node, quickjs, repository};

/// Cargo in another folder. The builds share their dependencies, and are unoptimised to save time.
fn cargo_in(folder: &Path, arguments: &str) -> Command {
    let mut cargo = cargo();
    cargo
        .current_dir(folder)
        .args(arguments.split(' '))
        .env("CARGO_TARGET_DIR", repository("target/testing/outside"));
    // The addon for Node.js is always built as a release.
    cargo.envs([("CARGO_PROFILE_RELEASE_OPT_LEVEL", "0"), ("CARGO_PROFILE_RELEASE_LTO", "off")]);
    cargo.envs([("CARGO_PROFILE_DEV_OPT_LEVEL", "0"), ("CARGO_PROFILE_DEV_DEBUG", "false")]);
    cargo
}

fn assert_profiles_a_script(folder: &Folder) {
    folder.write("a.js", case("replace-one-by-one"));
    assert!(
        folder
            .command(folder.join("bin/strprof"))
            .args(["run", "a.js"])
            .succeeds()
            .stderr
            .contains("quadratic-copy at a.js:4")
    );
    folder.write("b.js", format!("const print = console.log; {}", case("edit-with-plus")));
    let mut record = folder.command(folder.join("bin/strprof"));
    record.env("XDG_CACHE_HOME", folder.join("cache"));
    record.arg("record").arg(node::program(node::LATEST)).arg("b.js");
    assert!(record.succeeds().stderr.contains("quadratic-copy at b.js"));
}

#[test]
#[ignore = "builds the committed source again"]
fn the_command_installs_from_git() {
    let folder = Folder::default();
    cargo_in(&folder, "install --debug --locked --root . strprof-cli --git")
        .arg(format!("file://{}", repository("").display()))
        .succeeds();
    assert_profiles_a_script(&folder);
}

#[test]
#[ignore = "builds the package archives"]
fn the_command_installs_from_its_packages() {
    let folder = Folder::default();
    cargo_in(
        &repository(""),
        "package --workspace --exclude strprof-testing --no-verify --allow-dirty",
    )
    .succeeds();
    let version = env!("CARGO_PKG_VERSION");
    let mut patches = String::from("[patch.crates-io]\n");
    for name in [
        "strprof",
        "strprof-instrument",
        "strprof-node",
        "strprof-quickjs",
        "strprof-snapshot",
        "strprof-cli",
    ] {
        folder
            .command("tar")
            .arg("-xmf")
            .arg(repository(&format!("target/testing/outside/package/{name}-{version}.crate")))
            .succeeds();
        assert!(folder.join(format!("{name}-{version}/LICENSE")).exists(), "{name}");
        patches += &format!("{name} = {{ path = '{name}-{version}' }}\n");
    }
    folder.write(".cargo/config.toml", patches);
    cargo_in(&folder, &format!("install --debug --root . --path strprof-cli-{version}")).succeeds();
    assert_profiles_a_script(&folder);
}

/// Where cargo-c has installed the library.
fn prefix() -> &'static Path {
    static PREFIX: LazyLock<PathBuf> = LazyLock::new(|| {
        let prefix = repository("target/testing/prefix");
        cargo_in(&repository(""), "cinstall --release --libdir lib --prefix")
            .arg(&prefix)
            .succeeds();
        prefix
    });
    &PREFIX
}

/// A shell command line that finds the installed library.
pub fn shell(folder: &Folder, line: &str) -> Command {
    let mut command = folder.command("sh");
    command
        .args(["-ec", line])
        .env("PKG_CONFIG_PATH", prefix().join("lib/pkgconfig"))
        .env("LD_LIBRARY_PATH", prefix().join("lib"));
    command
}

fn assert_dumps(folder: &Folder, program: &str, is_dynamic: bool, concats: u64) {
    assert_eq!(
        shell(folder, &format!("ldd {program}")).succeeds().stdout.contains("libstrprof"),
        is_dynamic
    );
    assert!(
        shell(folder, program)
            .env("STRPROF_OUTPUT", "out.json")
            .succeeds()
            .stderr
            .contains("\nTotals\n")
    );
    assert_eq!(load(folder.join("out.json")).totals.concats, concats);
}

#[test]
#[ignore = "needs cargo-c and pkg-config"]
fn a_c_program_links_with_pkg_config() {
    for (libraries, is_dynamic) in [
        ("$(pkg-config --libs strprof)", true),
        ("-lm $(pkg-config --libs --static strprof | sed s/-lstrprof/-l:libstrprof.a/)", false),
    ] {
        let folder = Folder::default();
        folder.write("host.c", std::fs::read(repository("examples/host.c")).unwrap());
        shell(
            &folder,
            &format!("cc -DSTRPROF_ENABLED $(pkg-config --cflags strprof) host.c {libraries}"),
        )
        .succeeds();
        assert_dumps(&folder, "./a.out", is_dynamic, 2000);
    }
}

#[test]
#[ignore = "needs cargo-c and CMake"]
fn a_cpp_program_links_with_cmake_only_when_asked() {
    for (options, is_dynamic) in [
        ("-DPROFILE_STRINGS=ON", Some(true)),
        ("-DPROFILE_STRINGS=ON -DSTRPROF_STATIC=ON", Some(false)),
        ("", None),
    ] {
        let folder = Folder::default();
        copy_into(&repository("examples/cmake"), &folder);
        shell(&folder, &format!("cmake -B build {options}; cmake --build build"))
            .env("CMAKE_PREFIX_PATH", prefix())
            .succeeds();
        match is_dynamic {
            Some(is_dynamic) => assert_dumps(&folder, "build/toy", is_dynamic, 2),
            None => assert!(
                !shell(&folder, "nm build/toy; ldd build/toy")
                    .succeeds()
                    .stdout
                    .contains("strprof")
            ),
        }
    }
}

#[test]
#[ignore = "needs cargo-c and pkg-config"]
fn an_instrumented_checkout_counts_as_the_command_does() {
    let folder = Folder::default();
    copy_into(quickjs::source(), &folder);
    let object = || {
        folder.command("cc").args(["-c", "-DNDEBUG", "-D_GNU_SOURCE", "quickjs.c"]).succeeds();
        std::fs::read(folder.join("quickjs.o")).unwrap()
    };
    let before = object();
    let instructions = folder.strprof("instrument quickjs .").succeeds().stdout;
    assert!(object() == before, "with profiling off, the engine must be the same to the byte");
    folder
        .command("cc")
        .args(["-D_GNU_SOURCE", "-o", "plain", "quickjs.o"])
        .args(quickjs::OTHER_FILES)
        .args(SYSTEM_LIBRARIES)
        .succeeds();
    assert!(!folder.command("nm").arg("plain").succeeds().stdout.contains("strprof"));

    let command = &instructions
        [instructions.find("  cc ").unwrap()..instructions.find("\nTo install").unwrap()];
    shell(&folder, command).succeeds();
    let expected = folder.run_script("a", "", &case("append-then-read"));
    shell(&folder, "STRPROF_OUTPUT=b.json ./qjs a.js").succeeds();
    let actual = load(folder.join("b.json"));
    assert_near(actual.totals.strings, expected.totals.strings, 0.01);
    assert_near(actual.totals.bytes, expected.totals.bytes, 0.01);
    assert_eq!(
        (actual.totals.concats, &actual.copying),
        (expected.totals.concats, &expected.copying)
    );
}

fn rquickjs_example(version: &str) -> Folder {
    let folder = Folder::default();
    copy_into(&repository("examples/rquickjs/src"), &folder.join("src"));
    let manifest = std::fs::read_to_string(repository("examples/rquickjs/Cargo.toml")).unwrap();
    let manifest = manifest.replace("0.15", version);
    folder.write(
        "Cargo.toml",
        manifest.replace("../../engines", repository("engines").to_str().unwrap()),
    );
    folder
}

#[test]
#[ignore = "builds rquickjs"]
fn an_rquickjs_program_keeps_its_version_and_is_profiled_only_with_its_feature() {
    for (version, engine) in [("0.12", "0.15"), ("0.14", "0.16"), ("0.15", "0.18")] {
        let folder = rquickjs_example(version);
        assert!(
            cargo_in(&folder, "run -q").succeeds().stdout == "44000\n"
                && files(&*folder, ".json").is_empty()
        );
        let profiled = cargo_in(&folder, "run -q --features profile-strings").succeeds();
        assert!(
            profiled.stdout == "44000\n" && profiled.stderr.contains("quadratic-copy at fill.js:3"),
            "{}",
            profiled.stderr
        );
        assert!(
            folder.profile().meta.engine.starts_with(&format!("quickjs-ng {engine}.")),
            "{version}"
        );
    }
}

#[test]
#[ignore = "builds rquickjs"]
fn a_vendored_program_builds_offline_with_its_target_elsewhere() {
    let folder = rquickjs_example("0.15");
    let config = cargo_in(&folder, "vendor --respect-source-config").succeeds().stdout;
    folder.write(".cargo/config.toml", config);
    let mut run = cargo_in(&folder, "run -q --offline --features profile-strings");
    assert!(
        run.env("CARGO_HOME", folder.join("home")).succeeds().stderr.contains("quadratic-copy")
    );
}

#[test]
#[ignore = "builds rquickjs"]
fn an_installed_program_never_gets_another_engine_than_its_own() {
    let folder = rquickjs_example("0.12");
    let install =
        || cargo_in(&folder, "install --debug --root . --path . --features profile-strings");
    let refusal = install().outcome();
    assert!(
        !refusal.status.success() && refusal.stderr.contains("STRPROF_RQUICKJS"),
        "{refusal:?}"
    );
    install().env("STRPROF_RQUICKJS", "0.12").succeeds();
    folder.command(&files(folder.join("bin"), "")[0]).env("STRPROF_OUTPUT", "out").succeeds();
    assert!(load(folder.join("out")).meta.engine.starts_with("quickjs-ng 0.15."));
}
