//! Programs that are built on first use, and kept under `target/testing`.

use crate::{Run, repository};
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

/// The system libraries that an engine or `libstrprof.a` needs.
pub const SYSTEM_LIBRARIES: [&str; 3] = ["-lm", "-lpthread", "-ldl"];

/// The folder `name`, which `make` fills anew whenever `inputs` have changed.
pub fn cached(name: &str, inputs: impl Hash, make: impl FnOnce(&Path)) -> PathBuf {
    let folder = repository("target/testing").join(name);
    fs::create_dir_all(&folder).unwrap();
    let lock = File::create(folder.join(".lock")).unwrap();
    lock.lock().unwrap();
    let mut hasher = DefaultHasher::new();
    inputs.hash(&mut hasher);
    let (stamp, wanted) = (folder.join(".inputs"), hasher.finish().to_string());
    if fs::read_to_string(&stamp).ok().as_ref() != Some(&wanted) {
        _ = fs::remove_file(&stamp);
        make(&folder);
        fs::write(stamp, wanted).unwrap();
    }
    folder
}

/// Cargo, in the repository, without what the Cargo that runs the tests has set for them.
pub fn cargo() -> Command {
    let mut cargo = Command::new(env!("CARGO"));
    let is_for_tests = |name: &str| {
        name.starts_with("CARGO_PKG_") || name.starts_with("CARGO_MANIFEST_") || name == "OUT_DIR"
    };
    for (name, _) in std::env::vars_os().filter(|(name, _)| is_for_tests(&name.to_string_lossy())) {
        cargo.env_remove(name);
    }
    cargo.current_dir(repository("Cargo.toml").parent().unwrap());
    cargo
}

/// The folder of `libstrprof.a` and `libstrprof.so`, built by the documented command.
pub fn c_libraries() -> &'static Path {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
        let target = repository("target/testing/capi");
        cargo()
            .args(
                "rustc --release --lib --features capi --crate-type cdylib,staticlib --target-dir"
                    .split(' '),
            )
            .arg(&target)
            .succeeds();
        target.join("release")
    });
    &FOLDER
}

/// The static library, and when it was built.
pub fn static_library() -> (PathBuf, std::time::SystemTime) {
    let path = c_libraries().join("libstrprof.a");
    let built = path.metadata().and_then(|file| file.modified()).unwrap();
    (path, built)
}

/// The end of the linker's command line for the static library, as the docs give it.
pub fn static_link() -> impl Iterator<Item = PathBuf> {
    ["-lm".into(), static_library().0].into_iter().chain(SYSTEM_LIBRARIES.map(Into::into))
}

/// A C compiler that finds `strprof.h` and allows no warning.
pub fn strict(compiler: &str) -> Command {
    let mut command = Command::new(compiler);
    command.args(["-O1", "-g", "-Wall", "-Wextra", "-Werror", "-I"]).arg(repository("include"));
    command
}

/// A C file of the repository, built with profiling on and linked statically.
pub fn c_host(source: &str) -> PathBuf {
    let (path, library) = (repository(source), static_library());
    let folder =
        cached(&source.replace('/', "-"), (fs::read(&path).unwrap(), &library), |folder| {
            strict("cc")
                .arg("-DSTRPROF_ENABLED")
                .arg(&path)
                .args(static_link())
                .arg("-o")
                .arg(folder.join("host"))
                .succeeds();
        });
    folder.join("host")
}

/// The `strprof` command as users build it.
pub fn release_binary() -> &'static Path {
    static PATH: LazyLock<PathBuf> = LazyLock::new(|| {
        let target = repository("target");
        cargo()
            .args(["build", "--release", "-p", "strprof-cli", "--target-dir"])
            .arg(&target)
            .succeeds();
        target.join("release/strprof")
    });
    &PATH
}

/// A copy of a folder of the repository, with the packages that its `package.json` names.
pub fn with_npm_packages(path: &str) -> PathBuf {
    let source = repository(path);
    let contents =
        Vec::from_iter(crate::files(&source, "").iter().filter_map(|file| fs::read(file).ok()));
    cached(&source.file_name().unwrap().to_string_lossy(), contents, |folder| {
        copy_into(&source, folder);
        let install = ["install", "--ignore-scripts", "--no-audit", "--no-fund"];
        Command::new("npm").args(install).current_dir(folder).succeeds();
    })
}

/// Copies a folder's contents into another.
pub fn copy_into(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    Command::new("cp").arg("-R").arg(from.join(".")).arg(to).succeeds();
}
