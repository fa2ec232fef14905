//! QuickJS-ng and Bellard's QuickJS.

mod allocations;
mod table;

use crate::c_source::{COMPILE, Engine, LINK, Reader};
use std::path::Path;

/// QuickJS-ng and Bellard's QuickJS.
pub const QUICKJS: Engine = Engine {
    groups: table::GROUPS,
    files: &["quickjs.c", "quickjs-libc.c"],
    word: "js_alloc_string_rt",
    tested: "QuickJS-ng 0.8, 0.10, 0.11, 0.14, 0.15, 0.16 and 0.18, and Bellard's QuickJS 2021-03-27 and 2026-06-04",
    version,
    build_steps,
    unknown_allocations: allocations::unknown,
};

fn version(read: Reader<'_>) -> String {
    let text = read("") + &read("quickjs.h");
    let number = |part: &str| {
        let (_, rest) = text.split_once(&format!("define QJS_VERSION_{part}"))?;
        rest.split_whitespace().next()
    };
    match ["MAJOR", "MINOR", "PATCH"].map(number) {
        [Some(major), Some(minor), Some(patch)] => format!("QuickJS-ng {major}.{minor}.{patch}"),
        _ if text.contains("source_loc_slots") => "QuickJS-ng of an unknown version".into(),
        _ => format!("Bellard's QuickJS {}", read("VERSION")).trim().into(),
    }
}

/// For the build systems that the checkout has. The library must come last on the linker's line.
fn build_steps(main: &Path) -> String {
    let has = |file: &&str| main.with_file_name(file).exists();
    let mut steps = format!(
        "\nAdd to the compiler's command line\n    {COMPILE}\nand to the end of the linker's\n    {LINK}\n"
    );
    if !main.ends_with("quickjs.c") || !has(&"qjs.c") {
        return steps;
    }
    if has(&"CMakeLists.txt") {
        steps += &format!(
            "With CMake, in the checkout:\n  cmake -B build -DCMAKE_C_FLAGS=\"{COMPILE}\" \\\n    \
             -DCMAKE_C_STANDARD_LIBRARIES=\"{LINK}\"\n  cmake --build build\n"
        );
    } else if has(&"Makefile") {
        steps += &format!(
            "With Make, in the checkout:\n  STRPROF=off make qjs QJSC_CC=cc CC=\"cc {COMPILE}\" \\\n    EXTRA_LIBS=\"{LINK}\"\n"
        );
    }
    if has(&"gen/repl.c") {
        let files = "qjs.c quickjs.c quickjs-libc.c libregexp.c libunicode.c cutils.c dtoa.c libbf.c xsum.c gen/repl.c gen/standalone.c";
        let files = Vec::from_iter(files.split(' ').filter(has)).join(" ");
        steps += &format!(
            "With the compiler alone:\n  cc -O2 -D_GNU_SOURCE -DNDEBUG {COMPILE} -I. -o qjs \\\n    \
             {files} \\\n    {LINK} -lm -lpthread -ldl\n"
        );
    }
    steps
}
