//! A signal ends `strprof run` as it would end `qjs`, after the dump.

use crate::Strprof;
use libc::{SIGHUP, SIGINT, SIGKILL, SIGPIPE, SIGTERM};
use std::io::Read;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Command, Stdio};
use strprof_testing::{Folder, Run, wait_until};

const READY: &str = "'x'.repeat(12345); print('.'); std.out.flush();";

/// With `action` for the signals, whatever the test runner has.
fn command(folder: &Folder, source: &str, action: libc::sighandler_t) -> Command {
    folder.write("a.js", source);
    let mut command = folder.strprof("run --std a.js");
    // SAFETY: `signal` may be called between `fork` and `exec`.
    unsafe {
        command.pre_exec(move || {
            Ok([SIGINT, SIGTERM, SIGHUP]
                .into_iter()
                .for_each(|signal| _ = libc::signal(signal, action)))
        })
    };
    command
}

fn start(folder: &Folder, source: &str) -> Child {
    let mut child = command(folder, source, libc::SIG_DFL)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdout.as_mut().unwrap().read_exact(&mut [0; 2]).unwrap();
    child
}

fn send(child: &Child, signal: i32) {
    // SAFETY: the child is ours and has not been waited for.
    assert_eq!(unsafe { libc::kill(child.id() as i32, signal) }, 0);
}

#[test]
fn a_signal_gives_a_report_and_a_file_and_then_kills() {
    let scripts = [
        "for (;;);",
        "for (let i = 0; ; i++) 'y'.repeat(9000 + i % 99);",
        "os.sleep(1e6); print('woke');",
        "os.setTimeout(() => {}, 1e6);",
    ];
    for (script, (signal, name)) in scripts
        .iter()
        .flat_map(|script| [(script, (SIGINT, "SIGINT")), (script, (SIGTERM, "SIGTERM"))])
    {
        let folder = Folder::default();
        // Restoring the default action must keep the dump.
        let child = start(&folder, &format!("os.signal(os.SIGINT, null); {READY} {script}"));
        send(&child, signal);
        let output = child.wait_with_output().unwrap();
        let (profile, report) = (folder.profile(), String::from_utf8(output.stderr).unwrap());
        assert_eq!(
            (output.status.signal(), output.stdout.len(), report.matches("\nTotals\n").count()),
            (Some(signal), 0, 1),
            "{script}"
        );
        assert_eq!(
            (profile.totals.max_length, profile.meta.interrupted_by.as_str()),
            (12_345, name)
        );
        assert!(
            folder
                .strprof("check --max bytes=1TB")
                .args(strprof_testing::files(&*folder, ".json"))
                .refuses()
                .contains("cut short")
        );
    }
}

#[test]
fn a_scripts_own_handler_and_an_ignored_signal_are_left_alone() {
    let folder = Folder::default();
    let child = start(
        &folder,
        &format!(
            "os.signal(os.SIGTERM, () => std.exit(5)); {READY} (function tick() {{ os.setTimeout(tick, 5); }})();"
        ),
    );
    send(&child, SIGTERM);
    assert_eq!(child.wait_with_output().unwrap().status.code(), Some(5));
    assert!(!folder.profile().meta.is_cut_short());

    let source = "os.kill(os.getpid(), os.SIGINT); print('alive');";
    assert_eq!(command(&folder, source, libc::SIG_IGN).succeeds().stdout, "alive\n");
    assert_eq!(command(&folder, source, libc::SIG_DFL).outcome().stdout, "");
}

#[test]
fn a_closed_pipe_kills_the_script_and_not_its_profile() {
    let folder = Folder::default();
    let mut child = start(&folder, &format!("{READY} for (;;) print('more');"));
    child.stdout = None;
    assert_eq!(child.wait_with_output().unwrap().status.signal(), Some(SIGPIPE));
    assert_eq!(folder.profile().totals.max_length, 12_345);
}

#[test]
fn an_idle_script_that_is_killed_leaves_its_checkpoint() {
    let folder = Folder::default();
    let child = start(&folder, &format!("os.exec(['true']); {READY} os.sleep(1e6);"));
    wait_until(|| folder.profile().totals.max_length == 12_345);
    send(&child, SIGKILL);
    child.wait_with_output().unwrap();
    assert!(folder.strprof("report .").succeeds().stdout.contains("cut short"));
}

/// After the first checkpoint, it is the checkpoint thread that makes the last dump.
#[test]
fn a_long_run_gets_one_dump_however_it_ends() {
    for (ending, interrupted_by) in [("", ""), ("os.sleep(1e6);", "SIGTERM")] {
        let folder = Folder::default();
        let child = start(&folder, &format!("os.sleep(1700); {READY} {ending}"));
        if !ending.is_empty() {
            send(&child, SIGTERM);
        }
        let report = String::from_utf8(child.wait_with_output().unwrap().stderr).unwrap();
        let profile = folder.profile();
        assert_eq!(
            (
                profile.meta.complete,
                profile.meta.interrupted_by.as_str(),
                profile.totals.max_length
            ),
            (true, interrupted_by, 12_345)
        );
        assert_eq!(report.matches("\nTotals\n").count(), 1);
    }
}

#[test]
fn a_signal_kills_though_both_outputs_are_full() {
    let folder = Folder::default();
    let (mut reader, writer) = std::io::pipe().unwrap();
    let mut child = command(&folder, &format!("{READY} for (;;) print('more');"), libc::SIG_DFL)
        .stdout(writer.try_clone().unwrap())
        .stderr(writer)
        .spawn()
        .unwrap();
    reader.read_exact(&mut [0; 2]).unwrap();
    // By the time of a checkpoint the pipe has long been full.
    wait_until(|| folder.profile().totals.max_length == 12_345);
    send(&child, SIGTERM);
    wait_until(|| child.try_wait().unwrap().is_some());
    assert_eq!(child.wait().unwrap().signal(), Some(SIGTERM));
    assert_eq!(folder.profile().meta.interrupted_by, "SIGTERM");
}

#[test]
fn an_ignored_sigpipe_stays_ignored() {
    let folder = Folder::default();
    folder.write("a.js", "os.kill(os.getpid(), os.SIGPIPE); print('alive');");
    let mut shell = folder.command("sh");
    shell.args(["-c", "trap '' PIPE; exec \"$0\" run --std a.js", crate::BINARY]);
    assert_eq!(shell.succeeds().stdout, "alive\n");
}
