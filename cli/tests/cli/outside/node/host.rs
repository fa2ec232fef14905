//! A program under `record` behaves as it does without.

use super::{Node, QUADRATIC, on_each_version};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::Command;
use strprof_testing::{Folder, Run, assert_near, node, wait_until};

#[test]
#[ignore = "needs Node"]
fn a_sample_of_time_while_the_deoptimiser_rewrites_frames_does_not_crash() {
    let source = "const end = Date.now() + 1500;
        for (let round = 0; Date.now() < end; round++) {
            const f = new Function('x', `/* ${round} */ return x + 1;`), rest = Array(round % 4).fill(0);
            %PrepareFunctionForOptimization(f);
            f(1);
            %OptimizeFunctionOnNextCall(f);
            f(1);
            f('a', ...rest);
        }";
    on_each_version(|node| {
        // Tracing makes it slow, so that many samples find it at work.
        let profile = node.run("-- node --allow-natives-syntax --trace-deopt-verbose", source);
        assert!(profile.sites.total().time_us > 0);
    });
}

#[test]
#[ignore = "needs Node"]
fn the_program_behaves_as_without_us() {
    let scripts = [
        "console.log(process.title.length > 0, Object.keys(require.cache).length, process.listenerCount('exit'), Object.keys(globalThis))",
        "process.exitCode = 3",
        "process.on('exit', () => console.log('bye')); process.exit(4)",
        "throw new Error('uncaught')",
        "process.kill(process.pid, 'SIGTERM'); console.log('outlived'); for (;;);",
        "process.once('SIGINT', () => { process.kill(process.pid, 'SIGINT'); console.log('outlived'); }); require('child_process').exec(`kill -INT ${process.pid}`); setInterval(() => {}, 1000)",
        "process.kill(process.pid, 'SIGWINCH'); console.log('outlived')",
        "process.kill(process.pid, 'SIGINT'); setInterval(() => {}, 1000)",
        "process.on('SIGTERM', () => process.exit(5)); process.kill(process.pid); setInterval(() => {}, 1000)",
        "new (require('worker_threads').Worker)('for (let s = 0;;) s = `${s}`.slice(-99) + 1', { eval: true }).on('online', () => setTimeout(process.exit, 50, 6))",
        "console.log(globalThis.preloaded)",
    ];
    on_each_version(|node| {
        node.0.write("own.js", "globalThis.preloaded = true");
        let runs = scripts.map(|script| ("", script));
        let others =
            ["--cpu-prof", "--heap-prof", "--inspect-publish-uid=http --inspect=127.0.0.1:0"];
        for (option, script) in runs.into_iter().chain(others.map(|option| (option, QUADRATIC))) {
            node.0.write("a.js", script);
            let mut plain = node.with_path(node.0.command("node"));
            plain.args(option.split_whitespace()).arg("a.js");
            let [plain, recorded] = [plain, node.record(&format!("-q -- node {option} a.js"))]
                .map(|mut command| command.env("NODE_OPTIONS", "-r ./own.js").outcome())
                .map(|it| (it.status.code(), it.status.signal(), it.stdout, it.stderr));
            assert_eq!(recorded, plain, "{option} {script}");
            let meta = node.profile().meta;
            assert_eq!(meta.failure.is_empty() && !meta.is_cut_short(), plain.0 == Some(0));
        }
    });
}

#[test]
#[ignore = "needs Node"]
fn options_from_files_still_apply() {
    let main = "console.log(Error.stackTraceLimit, process.execArgv, process.argv.slice(2), process.env.NAME);
        const child = require('child_process').fork('child.js', { execArgv: process.execArgv.slice(0, 2) });
        child.on('message', (limit) => console.log(limit));";
    let child =
        format!("{QUADRATIC} process.send(Error.stackTraceLimit, () => process.disconnect());");
    on_each_version(|node| {
        node.0.write("a.js", main);
        node.0.write("child.js", &child);
        node.0.write(".env", "NAME=1\nNODE_OPTIONS=--stack-trace-limit=3");
        node.0.write("config.json", r#"{"nodeOptions": {"stack-trace-limit": 3}}"#);
        let ways = ["--env-file .env", "--no-warnings --experimental-config-file=config.json"];
        for way in &ways[..if node.1 == node::LATEST { 2 } else { 1 }] {
            let arguments = format!("{way} a.js --env-file=.env b");
            let plain =
                node.with_path(node.0.command("node")).args(arguments.split(' ')).succeeds();
            assert!(
                plain.stdout.starts_with("3 ") && plain.stdout.ends_with("3\n"),
                "{}",
                plain.stdout
            );
            assert_eq!(
                node.record(&format!("-- node {arguments}")).succeeds().stdout,
                plain.stdout
            );
            assert_eq!(node.found(), ["quadratic-copy child.js:2"]);
        }
        if node.1 == node::LATEST {
            let watched =
                "console.log('limit', Error.stackTraceLimit); process.kill(process.ppid);";
            node.0.write("a.js", watched);
            let outcome = node.record("-q -- node --watch --env-file=.env a.js").outcome();
            assert!(outcome.stdout.contains("limit 3"), "{}", outcome.stdout);
        }
    });
}

#[test]
#[ignore = "needs Node"]
fn the_command_stops_and_goes_on_with_a_program_that_stops_itself() {
    let node = Node(Folder::default(), node::LATEST);
    node.0.write("a.js", format!("process.kill(process.pid, 'SIGTSTP'); {QUADRATIC}"));
    // As a shell's job, it has a group of its own.
    let mut running = node.record("-q -- node a.js").process_group(0).spawn().unwrap();
    let state = || std::fs::read_to_string(format!("/proc/{}/stat", running.id())).unwrap();
    wait_until(|| state().contains(") T "));
    Command::new("kill").args(["-CONT", &running.id().to_string()]).succeeds();
    assert!(running.wait().unwrap().success());
    assert_eq!(node.found(), ["quadratic-copy a.js:2"]);
}

#[test]
#[ignore = "needs Node"]
fn what_cannot_be_profiled_says_why_and_still_runs() {
    let node = Node(Folder::default(), strprof_testing::node::LATEST);
    node.0.write("a.js", "console.log('ran')");
    let outcome = node.record("-- node --no-addons a.js").outcome();
    assert_eq!((outcome.status.code(), &*outcome.stdout), (Some(2), "ran\n"));
    assert!(outcome.stderr.contains("runs unprofiled: ") && outcome.stderr.contains("nothing was"));
    assert!(node.record("-- no-such-program").refuses().contains("cannot run no-such-program"));
    assert!(node.record("-- a.js").refuses().contains("put `node` before it"));
    assert!(node.record("-o a.js -- node a.js").refuses().contains("is no profile"));
    assert!(node.record("-o missing/a.json -- node a.js").refuses().contains("cannot write"));
}

/// Their isolates lie among other blocks, which must not be taken for their heaps.
#[test]
#[ignore = "needs Node"]
fn many_short_workers_are_all_profiled() {
    let source = "(async () => {
        for (let i = 0; i < 40; i++) {
            const worker = new (require('worker_threads').Worker)('globalThis.kept = `x`.repeat(1e6).toUpperCase()', { eval: true });
            await require('events').once(worker, 'exit');
        }
    })();";
    on_each_version(|node| {
        assert_near(node.run("-- node", source).totals.bytes, 80_000_000, 0.1);
    });
}

/// `STRESS_SECONDS` sets how long each version runs.
#[test]
#[ignore = "needs Node"]
fn small_heaps_workers_and_forced_collections_do_not_crash() {
    let seconds = std::env::var("STRESS_SECONDS").unwrap_or("5".into());
    on_each_version(|node| {
        node.0.write("a.js", include_str!("../../hosts/stress.js"));
        let flags = "--expose-gc --max-semi-space-size=1 --stress-compaction";
        let run = node
            .record(&format!("-q --sample-bytes 2048 -- node {flags} a.js {seconds}"))
            .succeeds();
        assert!(
            run.stdout == "done\n"
                && run.stderr.is_empty()
                && node.profile().totals.strings > 100_000
        );
    });
}
