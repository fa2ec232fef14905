//! `strprof instrument quickjs` on checkouts as people have them.

use crate::Strprof;
use strprof_testing::{Folder, Run, quickjs};

fn source() -> String {
    std::fs::read_to_string(quickjs::source().join("quickjs.c")).unwrap()
}

#[test]
fn edits_order_and_line_ends_do_not_matter_and_twice_is_once() {
    let source = source();
    let start = source.find("static JSValue js_btoa(").unwrap();
    let function = &source[start..start + source[start..].find("\n}\n").unwrap() + 3];
    let edited = (source.replacen(function, "", 1) + function)
        .replace(
            "return JS_MKPTR(JS_TAG_STRING, str);",
            "return JS_MKPTR( JS_TAG_STRING,\n        str ); // done",
        )
        .replace(
            "    str8(str)[len] = '\\0';\n",
            "    str8(str)[len] = 0; /* js_new_string8_len() { */\n",
        )
        .replace('\n', "\r\n");
    let folder = Folder::default();
    folder.write("quickjs.c", &edited);

    let patch = folder.strprof("instrument quickjs --diff .").succeeds().stdout;
    assert!(
        folder.read("quickjs.c") == edited
            && !patch.lines().skip(1).any(|line| line.starts_with('-'))
    );
    assert!(folder.strprof("instrument quickjs .").succeeds().stdout.contains("-DSTRPROF_ENABLED"));
    let once = folder.read("quickjs.c");
    assert_eq!(
        (once.matches('\n').count(), once.lines().count() - edited.lines().count()),
        (once.matches("\r\n").count(), patch.matches("\n+").count() - 1)
    );
    assert!(
        folder.strprof("instrument quickjs .").succeeds().stdout.contains("Already")
            && folder.read("quickjs.c") == once
    );
}

#[test]
fn every_missing_hook_point_is_named_and_nothing_changes() {
    let folder = Folder::default();
    let broken = source()
        .replace("js_atob", "js_decode")
        .replace("ret = string_buffer_end(b);", "ret = finish(b);");
    folder.write("quickjs.c", &broken);
    let outcome = folder.strprof("instrument quickjs .").outcome();
    assert!(
        outcome.stderr.contains("js_decode allocates")
            && outcome.stderr.contains("js_linearize_string_rope"),
        "{}",
        outcome.stderr
    );
    assert!(outcome.status.code() == Some(2) && folder.read("quickjs.c") == broken);
    assert!(folder.strprof("instrument boa .").outcome().stderr.contains("boa_string is not here"));
}

#[test]
fn boa_is_never_made_to_depend_on_a_library_that_is_not_there() {
    let folder = Folder::default();
    folder.write("empty/file", "");
    folder.write("cached/.cargo-ok", "");
    for (library, cause) in [
        ("empty", "the crate strprof is not here"),
        ("cached", "Cargo's cache"),
        ("absent", "No such file"),
    ] {
        let outcome = folder.strprof(&format!("instrument boa --library {library} .")).outcome();
        assert!(
            outcome.status.code() == Some(2) && outcome.stderr.contains(cause),
            "{}",
            outcome.stderr
        );
    }
}

#[test]
fn a_line_that_was_put_among_the_hooks_is_never_lost() {
    let folder = Folder::default();
    folder.write("quickjs.c", source());
    folder.strprof("instrument quickjs .").succeeds();
    let edited =
        folder.read("quickjs.c").replacen("#define JS_PROF(", "/* mine */\n#define JS_PROF(", 1);
    folder.write("quickjs.c", &edited);
    for command in ["instrument quickjs .", "instrument quickjs --undo ."] {
        let outcome = folder.strprof(command).outcome();
        assert!(outcome.stderr.contains("was changed"), "{}", outcome.stderr);
        assert!(outcome.status.code() == Some(2) && folder.read("quickjs.c") == edited);
    }

    // The hooks of earlier releases have no checksum, so a copy is kept.
    let old = format!("/*strprof{{*/\nint mine;\n/*}}strprof*/\n{}", source());
    folder.write("quickjs.c", &old);
    let said = folder.strprof("instrument quickjs --undo .").succeeds().stdout;
    assert!(said.contains("quickjs.c.strprof-1") && folder.read("quickjs.c.strprof-1") == old);
    assert!(folder.read("quickjs.c") == source());
}

#[test]
fn a_fork_may_have_its_own_profiler_and_any_bytes() {
    let folder = Folder::default();
    let fork = [b"/* Andr\xe9 */\n#define JS_PROFILE_OPCODES 1\n", source().as_bytes()].concat();
    let file = folder.write("quickjs.c", &fork);
    folder.strprof("instrument quickjs .").succeeds();
    assert!(std::fs::read(&file).unwrap().starts_with(&fork[..40]));
    folder.strprof("instrument quickjs --undo .").succeeds();
    assert!(std::fs::read(&file).unwrap() == fork);
}

#[test]
fn a_renamed_local_or_a_new_free_is_noticed() {
    let source = source();
    let start = source.find("JSValue JS_NewStringLen(").unwrap();
    let function = &source[start..start + source[start..].find("\n}\n").unwrap()];
    let renamed =
        function.replace("str)", "made)").replace("str =", "made =").replace("*str", "*made");
    let discard = "void discard(JSRuntime *rt, JSString *old) { js_free_rt(rt, old); }\n";
    for (fork, fault) in [
        (source.replace(function, &renamed), "JS_NewStringLen"),
        (source.clone() + discard, "discard frees"),
    ] {
        let folder = Folder::default();
        folder.write("quickjs.c", fork);
        let outcome = folder.strprof("instrument quickjs .").outcome();
        assert!(outcome.status.code() == Some(2) && outcome.stderr.contains(fault), "{outcome:?}");
    }
}
