//! The profile survives each way in which a process can end.

use super::{Node, QUADRATIC, on_each_version};
use std::os::unix::process::ExitStatusExt;
use std::process::Command;
use strprof_testing::{Folder, Run, assert_near, node, wait_until};

/// Each request keeps 10 kB, on line 2.
const LEAK: &str = "globalThis.kept = [];
const page = (i) => Buffer.alloc(10000, i + ' ').toString('latin1');
let i = 0;
setInterval(() => { for (let k = 0; k < 10; k++) kept.push(page(i++)); if (i === 3000) require('fs').writeFileSync('ready', ''); }, 1);";

#[test]
#[ignore = "needs Node"]
fn a_leak_is_named_when_the_process_is_stopped_or_runs_out_of_memory() {
    let assert_names_the_leak = |node: &Node| {
        let findings = node.profile().findings();
        assert_eq!(Vec::from_iter(findings.iter().map(|it| it.kind())), ["growing-memory"]);
        assert_eq!(node.profile().all_flattens().units / 1_000_000, 0);
        assert_eq!((&*findings[0].site.function, findings[0].site.line), ("page", 2));
    };
    on_each_version(|node| {
        node.0.write("a.js", LEAK);
        let mut running = node.record("-q -- node a.js").spawn().unwrap();
        wait_until(|| node.0.join("ready").exists());
        Command::new("kill").arg(running.id().to_string()).succeeds();
        assert_eq!(running.wait().unwrap().signal(), Some(libc::SIGTERM));
        assert_names_the_leak(node);

        let cache = LEAK.replace("kept.push(page(i++))", "kept[i % 1500] = page(i++)");
        node.run(
            "-- node",
            &cache.replace("require('fs').writeFileSync('ready', '')", "process.exit()"),
        );
        assert_eq!(node.found(), [""; 0]);

        node.0.write("a.js", LEAK.replace("}, 1);", "}, 4);"));
        let outcome = node
            .record("-q -- node --max-old-space-size=80 --max-semi-space-size=1 a.js")
            .outcome();
        assert_eq!(outcome.status.signal(), Some(libc::SIGABRT), "{}", outcome.stderr);
        assert_names_the_leak(node);
    });
}

/// It keeps 30 MB, on its second line.
const KEEPS: &str = "globalThis.kept = [];
for (let i = 0; i < 3000; i++) kept.push(Array(1250).fill(10_000_000 + i).join(''));
";

#[test]
#[ignore = "needs Node"]
fn nothing_is_lost_to_a_signal_that_comes_before_the_first_checkpoint() {
    let idle = "setInterval(() => {}, 1000);";
    let send = |name| {
        format!("require('child_process').exec(`sleep .4; kill -{name} ${{process.pid}}`); {idle}")
    };
    let scripts = [
        // As `signal-exit` and nodemon's users do.
        (
            format!(
                "{KEEPS} process.once('SIGINT', () => process.kill(process.pid, 'SIGINT')); {}",
                send("INT")
            ),
            Some(libc::SIGINT),
        ),
        (format!("{KEEPS} process.kill(process.pid, 'SIGALRM'); {idle}"), Some(libc::SIGALRM)),
        (
            format!("process.on('SIGTERM', Date).off('SIGTERM', Date); {KEEPS} {}", send("TERM")),
            Some(libc::SIGTERM),
        ),
        (format!("{KEEPS} {}", send("USR2")), Some(libc::SIGUSR2)),
        (format!("process.kill(process.pid, 'SIGWINCH'); {KEEPS} process.exit();"), None),
    ];
    on_each_version(|node| {
        for ((script, signal), options) in scripts.iter().zip(["", "", "", "", "--live"]) {
            node.0.write("a.js", script);
            let outcome = node.record(&format!("-q {options} -- node a.js")).outcome();
            assert_eq!(outcome.status.signal(), *signal, "{script}");
            let live = node.profile().live.unwrap();
            assert_near(live.end_bytes, 30_000_000, 0.25);
            assert_eq!((live.parts, live.estimated), (1, options.is_empty()));
        }
        node.0.write("a.js", KEEPS.replace("i < 3000", ""));
        let outcome = node
            .record("-q -- node --max-old-space-size=60 --max-semi-space-size=1 a.js")
            .outcome();
        assert_eq!(outcome.status.signal(), Some(libc::SIGABRT), "{}", outcome.stderr);
        assert_eq!(node.found(), ["growing-memory a.js:2"]);
    });
}

#[test]
#[ignore = "needs Node"]
fn the_programs_before_and_after_execve_are_both_in_the_profile() {
    let node = Node(Folder::default(), node::LATEST);
    node.0.write("b.js", QUADRATIC);
    node.run(
        "-- node",
        &format!("{QUADRATIC} process.execve(process.execPath, ['node', 'b.js']);"),
    );
    assert_eq!(node.found(), ["quadratic-copy a.js:2", "quadratic-copy b.js:2"]);
}
