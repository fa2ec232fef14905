//! However a C host ends, the profile survives and the host is unharmed.

use std::io::{BufRead, BufReader};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command, Stdio};
use std::time::Duration;
use strprof::Profile;
use strprof::report::{self, Rows};
use strprof_testing::build::c_host;
use strprof_testing::{Folder, Run, files, load, wait_until};

/// Each scenario first records three strings of length 5.
fn host(folder: &Folder, scenario: &str) -> Command {
    let mut command = folder.command(c_host("tests/hosts/lifecycle.c"));
    command.arg(scenario);
    command
}

/// Starts a scenario, and waits until it says that it is ready. Closing its input lets it go on.
fn ready(command: &mut Command) -> Child {
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut line = String::new();
    BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut line).unwrap();
    assert_eq!(line, "ready\n");
    child
}

fn count(profile: &Profile, length: u64) -> u64 {
    profile.lengths.iter().find(|row| row.length == length).map_or(0, |row| row.strings())
}

#[test]
fn no_sample_of_time_is_due_before_it_was_said_to_be() {
    let folder = Folder::default();
    assert_eq!(host(&folder, "time-until-due").succeeds().stdout, "done\n");
    assert!(folder.profile().sites.total().time_samples > 0);
}

#[test]
fn every_orderly_end_gives_one_complete_dump() {
    let scenarios = [
        ("return", 0, 0),
        ("exit-on-thread", 7, 0),
        ("record-at-exit", 0, 1),
        ("exit-in-source", 0, 1),
        ("pthread-exit", 0, 0),
        ("hand-over", 0, 1),
        ("sigwait", 0, 0),
        ("chdir", 0, 0),
        ("cancel", 0, 0),
    ];
    for (scenario, status, late) in scenarios {
        let folder = Folder::default();
        let outcome = host(&folder, scenario).outcome();
        let profile = folder.profile();
        assert_eq!(
            (outcome.status.code(), outcome.stderr.matches("\nTotals\n").count()),
            (Some(status), 1),
            "{scenario}: {}",
            outcome.stderr
        );
        assert_eq!(
            (profile.meta.complete, count(&profile, 5), count(&profile, 6)),
            (true, 3, late),
            "{scenario}"
        );
        assert!(outcome.stderr.starts_with(&report::text(&profile, Rows::Top)), "{scenario}");
    }
}

#[test]
fn exit_from_a_signal_handler_does_not_hang() {
    for _ in 0..4 {
        let folder = Folder::default();
        host(&folder, "exit-in-handler").succeeds();
        assert_eq!(count(&folder.profile(), 5), 3);
    }
}

#[test]
fn a_host_can_dump_on_demand() {
    let folder = Folder::default();
    assert_eq!(host(&folder, "dump").succeeds().stderr.matches("\nTotals\n").count(), 2);
    assert_eq!(folder.profile().totals.strings, 4);
    let folder = Folder::default();
    assert!(host(&folder, "finish").succeeds().stderr.contains("stopped early by a watchdog"));
    assert_eq!(folder.profile().totals.strings, 3);
}

#[test]
fn a_crash_after_going_idle_leaves_a_checkpoint() {
    for (scenario, signal) in [("abort", libc::SIGABRT), ("segfault", libc::SIGSEGV)] {
        let folder = Folder::default();
        let mut child = ready(&mut host(&folder, scenario));
        wait_until(|| folder.profile().totals.strings == 3);
        assert_eq!(child.wait().unwrap().signal(), Some(signal));
        assert!(report::text(&folder.profile(), Rows::Top).contains("cut short"));
    }
}

#[test]
fn two_hundred_kills_leave_two_hundred_readable_files() {
    let folder = Folder::default();
    for batch in 0..10 {
        let children: Vec<Child> = (0..20).map(|_| ready(&mut host(&folder, "busy"))).collect();
        // Some batches die at once, and the others around their first checkpoint.
        std::thread::sleep(Duration::from_millis([0, 1300][batch % 2]));
        for (mut child, index) in children.into_iter().zip(0..) {
            std::thread::sleep(Duration::from_micros(
                (index * 7919 + batch as u64 * 104_729) % 20_000,
            ));
            child.kill().and_then(|()| child.wait()).unwrap();
        }
    }
    assert_eq!(folder.profiles().iter().filter(|profile| !profile.meta.complete).count(), 200);
}

#[test]
fn a_thousand_forks_count_nothing_twice() {
    let folder = Folder::default();
    host(&folder, "forks")
        .env("STRPROF_OUTPUT", "fixed.json")
        .env("STRPROF_REPORT", "off")
        .succeeds();
    let (parent, all) = (load(folder.join("fixed.json")), folder.profiles());
    assert_eq!((all.len(), count(&parent, 5), count(&parent, 7)), (1001, 3, 0));
    let all = Profile::merge(all);
    assert_eq!(
        (count(&all, 7), count(&all, 1), all.totals.strings - parent.totals.strings),
        (1000, 500, 1500)
    );
}

#[test]
fn a_child_gets_a_file_only_if_it_records() {
    let folder = Folder::default();
    host(&folder, "fork-and-exec").succeeds();
    assert_eq!(folder.profile().totals.strings, 3);

    let folder = Folder::default();
    let mut child = ready(&mut host(&folder, "fork-and-wait"));
    wait_until(|| {
        folder
            .profiles()
            .iter()
            .any(|profile| (count(profile, 6), profile.totals.strings) == (1, 1))
    });
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_child_that_is_killed_at_once_has_a_file() {
    let folder = Folder::default();
    host(&folder, "fork-and-die").succeeds();
    assert_eq!(folder.profiles().len(), 2);
}

#[test]
fn the_hosts_own_files_are_never_written() {
    for scenario in ["close-all", "data-at-start", "data-later"] {
        let folder = Folder::default();
        host(&folder, scenario).succeeds();
        let profile = folder.profile();
        assert_eq!(
            (folder.read("data").as_str(), profile.meta.complete, count(&profile, 5)),
            ("", true, 3),
            "{scenario}"
        );
    }
}

#[test]
fn a_host_without_memory_goes_on_and_keeps_its_profile() {
    for live in ["off", "on"] {
        let folder = Folder::default();
        let outcome = host(&folder, "no-memory").env("STRPROF_LIVE", live).succeeds();
        let profile = folder.profile();
        assert_eq!(
            (outcome.stdout.as_str(), outcome.stderr.matches("strprof: out of memory").count()),
            ("done\n", 1),
            "{}",
            outcome.stderr
        );
        assert_eq!((count(&profile, 5), profile.totals.strings), (3, 100_002));
    }
}

#[test]
fn a_reference_counter_may_save() {
    let folder = Folder::default();
    host(&folder, "save-in-counter").env("STRPROF_LIVE", "on").succeeds();
    assert_eq!(load(folder.join("inner.out")).totals.strings, 5);
}

#[test]
fn thousands_of_runtimes_stay_within_the_limits() {
    for scenario in ["runtimes-together", "runtimes-in-turn"] {
        let folder = Folder::default();
        host(&folder, scenario)
            .envs([("STRPROF_LIVE", "on"), ("STRPROF_DUPLICATES", "on")])
            .succeeds();
        let profile = folder.profile();
        assert_eq!((count(&profile, 7), profile.live.unwrap().peak_bytes), (5000, 40));
    }
}

#[test]
fn ten_thousand_threads_lose_nothing() {
    let folder = Folder::default();
    host(&folder, "threads").succeeds();
    let profile = folder.profile();
    assert_eq!(
        (count(&profile, 1), count(&profile, 2), profile.discarded.strings),
        (10_000, 10_000, 0)
    );
}

#[test]
fn live_processes_never_share_a_file() {
    for checkpoint in ["on", "off"] {
        let folder = Folder::default();
        let start = || {
            ready(
                host(&folder, "wait")
                    .env("STRPROF_OUTPUT", "fixed.json")
                    .env("STRPROF_CHECKPOINT", checkpoint),
            )
        };
        let children: Vec<Child> = std::thread::scope(|scope| {
            [(); 6].map(|()| scope.spawn(start)).map(|started| started.join().unwrap()).into()
        });
        children
            .into_iter()
            .for_each(|child| assert!(child.wait_with_output().unwrap().status.success()));
        assert_eq!(
            Vec::from_iter(folder.profiles().iter().map(|profile| profile.totals.strings)),
            [4; 6]
        );
        // The name is free again.
        host(&folder, "return").env("STRPROF_OUTPUT", "fixed.json").succeeds();
        assert_eq!(load(folder.join("fixed.json")).totals.strings, 3);
    }
}

#[test]
fn a_failed_write_is_told_once_and_spares_the_earlier_file() {
    for scenario in ["disk-full", "wait"] {
        let folder = Folder::default();
        std::fs::create_dir(folder.join("out")).unwrap();
        let child = ready(host(&folder, scenario).env("STRPROF_OUTPUT", "out/p.json"));
        let kept = if scenario == "wait" { "moved" } else { "out" };
        std::fs::rename(folder.join("out"), folder.join(kept)).unwrap();
        let output = child.wait_with_output().unwrap();
        let stderr = String::from_utf8(output.stderr).unwrap();
        assert!(
            output.status.success() && stderr.contains("\nTotals\n") && !stderr.contains("Saved"),
            "{stderr}"
        );
        assert_eq!(
            (stderr.matches("cannot write").count(), stderr.matches("out/p.json").count()),
            (1, 1)
        );
        assert_eq!(files(folder.join(kept), "").len(), 1);
        assert!(!load(folder.join(kept).join("p.json")).meta.complete);
    }
}

#[test]
fn a_closed_standard_error_changes_nothing() {
    let folder = Folder::default();
    assert_eq!(host(&folder, "closed-streams").succeeds().stdout, "done\n");
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let output = host(&folder, "return").stderr(writer).output().unwrap();
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(0), &b"done\n"[..]));
    assert_eq!(Profile::merge(folder.profiles()).totals.strings, 6);
}

#[test]
fn settings_come_from_the_environment_or_from_code() {
    let run = |scenario, settings: &[(&str, &str)]| {
        let folder = Folder::default();
        let stderr = host(&folder, scenario).envs(settings.iter().copied()).succeeds().stderr;
        (
            stderr,
            Vec::from_iter(
                files(&*folder, "")
                    .iter()
                    .map(|file| file.file_name().unwrap().to_string_lossy().into_owned()),
            ),
        )
    };
    assert_eq!(run("one-thread", &[("STRPROF", "off")]), (String::new(), vec![]));
    assert_eq!(
        run("one-thread", &[("STRPROF_OUTPUT", "none"), ("STRPROF_REPORT", "off")]),
        (String::new(), vec![])
    );
    assert_eq!(
        run("one-thread", &[("STRPROF_CHECKPOINT", "off"), ("STRPROF_OUTPUT", "a.json")]).1,
        ["a.json"]
    );
    let (stderr, files) = run("set", &[("STRPROF_SAMPLE_BYTES", "lots")]);
    assert_eq!(
        (
            stderr.matches("STRPROF_SAMPLE_BYTES is \"lots\", but must be a whole number").count(),
            files
        ),
        (1, vec!["set.json".into()])
    );
    assert!(
        stderr.contains("STRPROF_LIVE is \"maybe\", but must be on or off")
            && stderr.contains("\nTotals\n")
    );
}

#[test]
fn links_and_devices_are_written_through_and_not_replaced() {
    let folder = Folder::default();
    std::os::unix::fs::symlink("target.json", folder.join("link")).unwrap();
    host(&folder, "return").env("STRPROF_OUTPUT", "link").succeeds();
    assert!(folder.join("link").is_symlink() && folder.profile().meta.complete);
    let stdout =
        host(&folder, "pthread-exit").env("STRPROF_OUTPUT", "/dev/stdout").succeeds().stdout;
    assert_eq!(Profile::from_json(&stdout).unwrap().totals.strings, 3);
}

#[test]
fn the_c_abi_takes_nulls_and_any_bytes() {
    let folder = Folder::default();
    assert!(host(&folder, "abi").succeeds().stderr.contains("Inline strings"));
    let [private, stretch, process] =
        ["private.out", "stretch.out", "process.out"].map(|name| load(folder.join(name)));
    assert_eq!(
        (private.totals.strings, private.live.unwrap().peak_bytes, process.totals.strings),
        (1, 5, 3)
    );
    assert_eq!((stretch.totals.strings, stretch.all_concats().unknown), (0, 1));
}

#[test]
fn a_thread_that_first_records_in_a_destructor_keeps_no_process_alive() {
    let folder = Folder::default();
    let mut child = host(&folder, "start-in-destructor").stderr(Stdio::null()).spawn().unwrap();
    let ended = std::panic::AssertUnwindSafe(|| wait_until(|| child.try_wait().unwrap().is_some()));
    let ended = std::panic::catch_unwind(ended);
    _ = child.kill();
    assert!(child.wait().unwrap().success() && ended.is_ok());
    assert_eq!(count(&folder.profile(), 2), 4);
}

#[test]
fn a_sandbox_that_kills_on_unusual_calls_is_spared_them() {
    for scenario in ["sandbox-first", "sandbox-later", "sandboxed-exec"] {
        let folder = Folder::default();
        host(&folder, scenario).succeeds();
        assert!(folder.profile().meta.complete);
    }
}

#[test]
fn a_callback_that_is_removed_is_never_called_again() {
    host(&Folder::default(), "remove-callbacks").env("STRPROF_LIVE", "on").succeeds();
}

#[test]
fn a_dash_is_no_file_name() {
    let folder = Folder::default();
    let stderr = host(&folder, "return").env("STRPROF_OUTPUT", "-").succeeds().stderr;
    assert!(stderr.contains("STRPROF_OUTPUT is \"-\"") && !folder.join("-").exists(), "{stderr}");
    assert!(folder.profile().meta.complete);
}
