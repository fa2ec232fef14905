//! Files as users hand them to us, and the manners of the command line.

use crate::Strprof;
use std::fs::File;
use strprof_testing::{Folder, Run};

#[test]
fn a_resaved_profile_gives_the_same_report() {
    let folder = Folder::default();
    folder.run_script("é", "", "function größe() { return 'x'.repeat(9999); } größe();");
    let expected = folder.strprof("report é.json").succeeds().stdout;
    let value: serde_json::Value = serde_json::from_str(&folder.read("é.json")).unwrap();
    let pretty = format!("{value:#}").replace('\n', "\r\n");
    let marked = format!("\u{feff}{pretty}");
    let utf16 =
        |to_bytes: fn(u16) -> [u8; 2]| Vec::from_iter(marked.encode_utf16().flat_map(to_bytes));
    for bytes in [
        pretty.clone().into_bytes(),
        marked.clone().into_bytes(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ] {
        let saved = folder.write("saved", bytes);
        assert_eq!(
            folder.strprof("report -").stdin(File::open(saved).unwrap()).succeeds().stdout,
            expected
        );
    }
    folder.write("saved", Vec::from_iter(pretty.chars().map(|c| c as u8)));
    assert!(folder.strprof("report saved").refuses().contains("save it as UTF-8"));
}

#[test]
fn every_command_names_a_bad_file_and_writes_nothing() {
    let folder = Folder::default();
    folder.run_script("good", "", "");
    let good = folder.read("good.json");
    folder.write("empty", "");
    folder.write("cut", &good[..good.len() / 2]);
    folder.write("other", "<html>");
    folder.write("newer", good.replace("\"version\":3", "\"version\":4"));
    folder.write("wrong", good.replacen("\"strings\":", "\"strings\":9", 1));
    folder.strprof("report --format json -o derived good.json").succeeds();
    File::create(folder.join("huge")).unwrap().set_len(1 << 40).unwrap();
    let faults = [
        ("empty", "empty"),
        ("cut", "cut short"),
        ("other", "not a strprof profile"),
        ("newer", "upgrade"),
        ("wrong", "contradict"),
        ("derived", "it is a report"),
        ("huge", "limit"),
        ("absent", "No such file"),
    ];
    for (file, cause) in faults {
        for command in [
            "report -o out",
            "export --format folded -o out",
            "merge -o out good.json",
            "diff good.json",
            "check --max bytes=1TB -o out",
        ] {
            let refusal = folder.strprof(command).arg(file).refuses();
            assert!(
                refusal.starts_with(&format!("strprof: {file}: ")) && refusal.contains(cause),
                "{refusal}"
            );
        }
    }
    assert!(!folder.join("out").exists());
    assert!(folder.strprof("report -o good.json good.json").refuses().contains("also the input"));
}

#[test]
fn a_closed_pipe_ends_quietly() {
    let folder = Folder::default();
    folder.run_script("a", "", "");
    for (command, status) in [
        ("report a.json", 0),
        ("export --format pprof a.json", 0),
        ("completions zsh", 0),
        ("check --max bytes=1 a.json", 1),
    ] {
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let output = folder.strprof(command).stdout(writer).output().unwrap();
        assert_eq!((output.status.code(), output.stderr.len()), (Some(status), 0), "{command}");
    }
}

#[test]
fn colour_needs_a_terminal_and_no_objection() {
    let folder = Folder::default();
    folder.run_script("a", "", "");
    let on_a_terminal = |no_color: &str| {
        let mut script = folder.command("script");
        script
            .args(["-qec", &format!("'{}' report a.json", crate::BINARY), "/dev/null"])
            .envs([("TERM", "xterm"), ("NO_COLOR", no_color)]);
        script.succeeds().stdout.contains('\x1b')
    };
    assert!(on_a_terminal("") && !on_a_terminal("1"));
    assert!(!folder.strprof("report a.json").succeeds().stdout.contains('\x1b'));
}

#[test]
fn every_command_has_an_example() {
    for command in [
        "",
        "run",
        "report",
        "export",
        "merge",
        "diff",
        "check",
        "growth",
        "instrument",
        "completions",
    ] {
        assert!(
            Folder::default()
                .strprof(command)
                .arg("--help")
                .succeeds()
                .stdout
                .contains("\nExample"),
            "{command}"
        );
    }
}

#[test]
fn no_input_is_overwritten() {
    let folder = Folder::default();
    folder.run_script("d/a", "", "");
    folder.run_script("e/a", "", "");
    let inputs = ["d/a.json", "e/package.json", "input.json"];
    inputs[1..].iter().for_each(|name| _ = folder.write(name, "{}"));
    let before = inputs.map(|name| folder.read(name));
    for command in
        ["report -o d/a.json d", "merge -o e/package.json e", "run -o input.json d/a.js input.json"]
    {
        folder.strprof(command).refuses();
    }
    assert_eq!(inputs.map(|name| folder.read(name)), before);
}

#[test]
fn one_run_is_counted_once() {
    let folder = Folder::default();
    let strings = ["d/a", "d/b"].map(|name| folder.run_script(name, "", "").totals.strings);
    folder.write("copy.json", folder.read("d/a.json"));
    let counted = |inputs| {
        folder.json(&format!("report --format json {inputs}"))["totals"]["strings"].clone()
    };
    assert_eq!([counted("d/a.json d/a.json"), counted("d/a.json copy.json")], [strings[0]; 2]);
    assert_eq!(counted("d d/a.json"), strings[0] + strings[1]);
    for merged in ["", "d/all.json", "d/all.json"] {
        folder.strprof(&format!("merge -o d/all.json d/a.json {merged} d/b.json")).succeeds();
        assert_eq!(counted("d/all.json"), strings[0] + strings[1]);
    }
}
