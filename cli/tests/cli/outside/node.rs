//! `strprof record` on each version of Node.js.

use crate::{Strprof, case};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::Command;
use strprof::Profile;
use strprof_testing::{Folder, Run, assert_near, load, node, wait_until, workloads};

/// A folder, and the Node that is first on the path there.
pub struct Node(pub Folder, pub u32);

pub fn on_each_version(check: impl Fn(&Node)) {
    for version in node::VERSIONS {
        println!("Node {version}");
        check(&Node(Folder::default(), version));
    }
}

impl Node {
    pub fn with_path(&self, mut command: Command) -> Command {
        let (program, path) = (node::program(self.1), std::env::var("PATH").unwrap());
        command.env("PATH", format!("{}:{path}", program.parent().unwrap().display()));
        command.env("XDG_CACHE_HOME", self.0.join("a \"cache\""));
        command
    }

    pub fn record(&self, options_and_command: &str) -> Command {
        self.with_path(self.0.strprof(&format!("record -o a.json {options_and_command}")))
    }

    pub fn run(&self, options: &str, source: &str) -> Profile {
        self.0.write("a.js", source);
        self.record(&format!("{options} a.js")).succeeds();
        self.profile()
    }

    pub fn profile(&self) -> Profile {
        load(self.0.join("a.json"))
    }

    pub fn found(&self) -> Vec<String> {
        let name = |it: strprof::profile::Finding| {
            format!("{} {}:{}", it.kind(), it.site.file, it.site.line)
        };
        let mut found = Vec::from_iter(self.profile().findings().into_iter().map(name));
        found.sort();
        found
    }
}

/// It flattens 30 MB on its second line.
const QUADRATIC: &str = "let log = '', sum = 0;
for (let i = 0; i < 2500; i++) log += 'entry ' + i, sum += log.charCodeAt(0);
globalThis.total = sum;";

#[test]
#[ignore = "needs Node"]
fn each_case_gets_its_verdict_for_v8() {
    let as_marked = "append-then-read capped-log edit-in-place edit-with-plus jittering-lengths \
        join-every-step lowercase-per-tag mask-by-splicing read-a-temporary reparse-closed-prefix \
        reparse-wide-text shrink-by-replace shrink-until-encoded-fits sliding-window window-starts-empty \
        one-wide-character";
    // The controls, and then those that copy nothing on V8.
    let silent = "copied-headers distinct-values doubling-and-slicing kept-parents plain-append \
        many-large-documents one-template-many-pages pages-take-turns passing-peak rising-but-unlike \
        flat-plus-rope line-number-by-split shared-helper small-growth-on-large-base template-accumulator";
    on_each_version(|node| {
        for (names, is_found) in [(as_marked, true), (silent, false)] {
            for name in names.split(' ') {
                let source = case(name);
                let marked = source.lines().zip(1..).filter_map(|(text, line)| {
                    Some(format!("{} a.js:{line}", text.split_once("// finding: ")?.1))
                });
                node.run("-- node", &format!("const print = console.log; {source}"));
                assert_eq!(node.found(), Vec::from_iter(marked.filter(|_| is_found)), "{name}");
            }
        }
    });
}

#[test]
#[ignore = "needs Node"]
fn ropes_that_hold_many_times_their_text_are_found_and_cured() {
    let cases = [
        ("tokens-by-character", ["{ text }", "{ text: source.slice(i - text.length, i) }"]),
        (
            "byte-by-byte-base64",
            [
                "i++) raw += String.fromCharCode(data[i])",
                "i += 4096) raw += String.fromCharCode(...data.subarray(i, i + 4096))",
            ],
        ),
    ];
    on_each_version(|node| {
        for (name, [fault, cure]) in cases {
            node.run("-- node", &case(name));
            assert_eq!(node.found(), ["rope-overhead a.js:5"]);
            node.run("-- node", &case(name).replace(fault, cure));
            assert_eq!(node.found(), [""; 0]);
        }
    });
}

#[test]
#[ignore = "needs Node"]
fn a_module_s_own_variable_is_held_at_the_end_and_a_stack_says_where_it_stops() {
    on_each_version(|node| {
        let profile = node.run("-- node", &case("leak-behind-await"));
        assert_eq!(node.found(), ["growing-memory a.js:5"]);
        assert!(profile.findings()[0].explain(&profile).callers.contains("an await"));
    });
}

#[test]
#[ignore = "needs Node"]
fn the_sources_of_modules_are_no_leak() {
    let node = Node(Folder::default(), node::LATEST);
    for index in 0..400 {
        node.0.write(
            &format!("{index}.mjs"),
            format!("// {}\nexport const f = () => {index};", "x".repeat(60_000)),
        );
    }
    node.0.write("a.mjs", "for (let i = 0; i < 400; i++) await import(`./${i}.mjs`);");
    node.record("-- node a.mjs").succeeds();
    let rises = node.profile().sites.samples.into_iter().filter_map(|sample| sample.rise);
    assert!(rises.map(|rise| rise.held[7].saturating_sub(rise.held[3])).sum::<u64>() > 8_000_000);
    assert_eq!(node.found(), [""; 0]);
}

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
fn lines_are_right_in_every_tier_and_through_inlining() {
    on_each_version(|node| {
        node.0.write(
            "last.js",
            "// é\nexports.last = (text) =>\n  text.charCodeAt(text.length - 1);",
        );
        let source = "const { last } = require('./last.js');
            function build() {
                let log = '', sum = 0;
                for (let i = 0; i < 3000; i++) {
                    log += 'e' + i;
                    sum += last(log);
                }
                return sum;
            }
            for (let round = 0; round < 20; round++) build();";
        for tier in ["--no-opt --no-sparkplug", "--no-opt --always-sparkplug", "--max-opt=2", ""] {
            let profile = node.run(&format!("-- node {tier}"), source);
            let (line, finding) = (&profile.sites.lines()[0], &profile.findings()[0]);
            assert_eq!(line.site.location(), "last.js:3:8", "{tier}");
            assert_near(line.own.bytes, profile.totals.bytes, 0.01);
            assert_eq!(finding.stack.iter().find(|it| it.function == "build").unwrap().line, 6);

            // Many short calls, so that nearly all of them run optimised.
            let short = "function sum(n) {
                    let text = 'abcdefghijklmnop', sum = 0;
                    for (let i = 0; i < n; i++) {
                        text += 'x';
                        sum += text.charCodeAt(i);
                    }
                    return sum;
                }
                for (let round = 0; round < 3000; round++) sum(300);";
            let profile = node.run(&format!("-- node {tier}"), short);
            let line = &profile.sites.lines()[0];
            assert_eq!(line.site.line, 5, "{tier}");
            assert_near(line.own.bytes, profile.totals.bytes, 0.02);
        }
    });
}

#[test]
#[ignore = "needs Node"]
fn figures_agree_with_what_the_script_made_and_with_a_snapshot() {
    let source = "globalThis.kept = [];
        for (let i = 0; i < 20000; i++) {
            kept.push(Buffer.alloc(1000, 'a').toString('latin1'));
            Buffer.alloc(2000, 'é\\0', 'latin1').toString('latin1');
            Buffer.alloc(6000, '€', 'utf16le').toString('utf16le');
        }
        if (process.argv[2]) {
            const heap = JSON.parse(require('fs').readFileSync(require('v8').writeHeapSnapshot()));
            const { node_fields: fields, node_types: [types] } = heap.snapshot.meta;
            let held = 0;
            for (let at = 0; at < heap.nodes.length; at += fields.length)
                if (types[heap.nodes[at]] === 'string' && heap.nodes[at + fields.indexOf('self_size')] === 1016) held += 1016;
            console.log(held);
        }";
    on_each_version(|node| {
        let profile = node.run("--sample-bytes 4096 -- node", source);
        let row = |length| profile.lengths.iter().find(|row| row.length == length).unwrap();
        for count in
            [row(1000).ascii, row(2000).latin1, row(3000).utf16, profile.totals.nul_chars / 1000]
        {
            assert_near(count, 20_000, 0.06);
        }
        let plain = node.0.command(node::program(node.1)).args(["a.js", "snapshot"]).succeeds();
        assert_near(profile.live.unwrap().end_bytes, plain.stdout.trim().parse().unwrap(), 0.06);
    });
}

#[test]
#[ignore = "needs Node"]
fn time_goes_where_a_clock_says() {
    let source = "const text = 'word '.repeat(40000), spent = [0, 0], now = () => process.cpuUsage().user + process.cpuUsage().system;
        function count(n) { let x = 1; while (n--) x = Math.imul(x, 31) + n | 0; return x; }
        for (let i = 0; i < 40; i++) {
            const start = now();
            for (let k = 0; k < 20; k++) /z+y|q$/.test(text);
            const middle = now();
            count(6e6);
            spent[0] += middle - start, spent[1] += now() - middle;
        }
        console.log(spent[1]);";
    on_each_version(|node| {
        node.0.write("a.js", source);
        let by_clock = node.record("-q -- node a.js").succeeds().stdout.trim().parse().unwrap();
        let lines = node.profile().sites.lines();
        let counting = lines.iter().filter(|line| line.site.function == "count");
        assert_near(counting.map(|line| line.own.time_us).sum(), by_clock, 0.25);
    });
}

#[test]
#[ignore = "needs Node and npm"]
fn workers_children_modules_and_npm_make_one_profile() {
    on_each_version(|node| {
        for name in ["worker.js", "child.cjs", "forked.js", "module.mjs"] {
            node.0.write(name, QUADRATIC);
        }
        node.0.write("package.json", r#"{"scripts": {"test": "node main.js && node module.mjs"}}"#);
        node.0.write(
            "main.js",
            "const cluster = require('cluster');
            new (require('worker_threads').Worker)('./worker.js');
            require('child_process').execSync('node child.cjs');
            cluster.setupPrimary({ exec: 'forked.js' });
            const forked = cluster.fork().on('online', () => setTimeout(() => forked.process.kill(), 1000));",
        );
        node.record("-- npm test").succeeds();
        let names = ["child.cjs", "forked.js", "module.mjs", "worker.js"];
        assert_eq!(node.found(), names.map(|name| format!("quadratic-copy {name}:2")));
        assert_eq!(node.profile().meta.runs, 4);
        node.0.strprof("check --max bytes=1TB a.json").succeeds();
    });
}

#[test]
#[ignore = "needs Node"]
fn a_loader_s_source_map_is_followed_and_typescript_keeps_its_lines() {
    on_each_version(|node| {
        node.0.write("typed.ts", format!("const unused: number = 1; {QUADRATIC}"));
        if node.1 >= 24 {
            assert!(node.record("-- node typed.ts").succeeds().stderr.contains("| for (let i"));
            assert_eq!(node.found(), ["quadratic-copy typed.ts:2"]);
        }
        node.0.write("loaded.xs", QUADRATIC);
        let map = "{ version: 3, sources: ['loaded.xs'], names: [], mappings: ';;;AAAA;AACA' }";
        let loader = |comment: &str| {
            let source = format!(
                "require.extensions['.xs'] = (module, name) => module._compile('\\n\\n\\n' + require('fs').readFileSync(name) + {comment}, name);
                require('./loaded.xs');"
            );
            node.run("-- node", &source);
            node.found()
        };
        assert_eq!(loader("''"), ["quadratic-copy loaded.xs (transformed):5"]);
        let comment = format!(
            "'\\n//# source' + 'MappingURL=data:application/json;base64,' + btoa(JSON.stringify({map}))"
        );
        assert_eq!(loader(&comment), ["quadratic-copy loaded.xs:2"]);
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
        (format!("process.kill(process.pid, 'SIGWINCH'); {KEEPS} process.exit();"), None),
    ];
    on_each_version(|node| {
        for ((script, signal), options) in scripts.iter().zip(["", "", "", "--live"]) {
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
fn node_s_own_test_runner_and_a_preload_that_is_named_twice_work() {
    on_each_version(|node| {
        node.0.write("a.test.js", format!("require('node:test')('a', () => {{ {QUADRATIC} }});"));
        node.record("-- node --test a.test.js").succeeds();
        assert_eq!(node.found(), ["quadratic-copy a.test.js:2"]);

        if node.1 > 20 {
            let covered = "-- node --test --experimental-test-coverage --test-coverage-lines=100";
            assert!(!node.record(covered).succeeds().stdout.contains("preload"));
        }

        node.0.write("twice", r#"NODE_OPTIONS="$NODE_OPTIONS $NODE_OPTIONS" node a.test.js"#);
        node.record("-- sh twice").succeeds();
        assert_eq!(node.found(), ["quadratic-copy a.test.js:2"]);
    });
}

#[test]
#[ignore = "needs Node and npm"]
fn typescript_is_shown_as_it_was_written_though_its_map_lacks_the_text() {
    let tools = strprof_testing::build::with_npm_packages("cli/tests/tools");
    let [tsc, tsx] = ["tsc", "tsx"].map(|name| tools.join("node_modules/.bin").join(name));
    let node = Node(Folder::default(), node::LATEST);
    let line = "for (let i: number = 0; i < 2500; i++) log += i, sum += log.charCodeAt(0);";
    let source =
        format!("let log: string = 'x'.repeat(9000), sum = 0;\n{line}\nconsole.log(sum);\n");
    let shows_the_line = |mut command: Command| {
        let outcome = command.succeeds();
        assert_eq!(node.found(), ["quadratic-copy a.ts:2"]);
        (outcome.stdout + &outcome.stderr).contains("i: number")
    };
    node.0.write("a.ts", &source);
    let mut loaded = node.record("--");
    loaded.arg(tsx).arg("a.ts");
    assert!(shows_the_line(loaded) && shows_the_line(node.0.strprof("report a.json")));

    node.0.command(tsc).args(["--sourceMap", "--noCheck", "a.ts"]).succeeds();
    assert!(shows_the_line(node.record("-- node a.js")));
    // Neither a later edit is taken for the source, nor an earlier one.
    node.0.write("a.ts", source.replace("2500", "9999"));
    assert!(!shows_the_line(node.record("-- node a.js")));
    node.0.write("a.ts", format!("{line}\n  {source}"));
    node.0.write("a.js", node.0.read("a.js"));
    assert!(!shows_the_line(node.record("-- node a.js")));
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
fn the_programs_before_and_after_execve_are_both_in_the_profile() {
    let node = Node(Folder::default(), node::LATEST);
    node.0.write("b.js", QUADRATIC);
    node.run(
        "-- node",
        &format!("{QUADRATIC} process.execve(process.execPath, ['node', 'b.js']);"),
    );
    assert_eq!(node.found(), ["quadratic-copy a.js:2", "quadratic-copy b.js:2"]);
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

#[test]
#[ignore = "needs Node and npm"]
fn the_workloads_keep_their_output_and_raise_no_alarm() {
    on_each_version(|node| {
        for workload in workloads::all() {
            let mut command = node.record("-q -o");
            command.arg(node.0.join("a.json")).args([
                "--",
                "node",
                &format!("{}.js", workload.name),
            ]);
            assert_eq!(command.current_dir(&workload.folder).succeeds().stdout, workload.stdout());
            assert_eq!(node.found(), [""; 0], "{}", workload.name);
        }
    });
}

#[test]
#[ignore = "needs Node and npm"]
fn real_tools_keep_their_output_and_test_runners_their_lines() {
    let tools = strprof_testing::build::with_npm_packages("cli/tests/tools");
    on_each_version(|node| {
        let in_tools = |mut command: Command, line: &str| {
            let outcome = command.args(line.split(' ')).current_dir(&tools).outcome();
            (outcome.status.code(), outcome.stdout)
        };
        let record = |line| {
            let mut command = node.record("-q -o");
            command.arg(node.0.join("a.json")).args(["--", "npx"]);
            in_tools(command, line)
        };
        let commands = [
            "tsc --noEmit --lib es5 --types ./none slow.test.ts",
            "eslint --no-config-lookup --rule no-plusplus:2 slow.spec.js",
            "prettier slow.test.ts",
        ];
        for line in commands.into_iter().filter(|_| node.1 == node::LATEST) {
            let plain = in_tools(node.with_path(node.0.command("npx")), line);
            assert!(
                record(line) == plain && !plain.1.is_empty() && node.found().is_empty(),
                "{line}"
            );
        }
        for (line, at) in [
            ("vitest run --globals slow.test", "slow.test.ts (transformed):5"),
            ("vitest run --globals --inspect --no-file-parallelism slow.test", "slow.test.ts:9"),
            ("jest slow.spec", "slow.spec.js:7"),
        ] {
            assert_eq!(record(line).0, Some(0));
            assert_eq!(node.found(), [format!("quadratic-copy {at}")]);
        }
    });
}

#[test]
#[ignore = "needs Node and npm"]
fn the_npm_package_works_with_npx() {
    let node = Node(Folder::default(), strprof_testing::node::LATEST);
    let pack = strprof_testing::repository("engines/node/pack");
    let package = node.0.command(pack).arg(crate::BINARY).succeeds().stdout;
    node.0.write("package.json", "{}");
    node.0.write("a.js", QUADRATIC);
    node.0.command("npm").args(["install", "--no-audit", package.trim()]).succeeds();
    let mut npx = node.with_path(node.0.command("npx"));
    let report = npx.args("strprof record -- node a.js".split(' ')).succeeds().stderr;
    assert!(report.contains("quadratic-copy at a.js:2"), "{report}");
}

#[test]
#[ignore = "needs Node"]
fn a_string_is_read_only_once_it_is_finished() {
    let unfinished = "const row = { toJSON: () => Array(999).fill(0).length + 'x' };
        for (let i = 0; i < 2000; i++) JSON.stringify(Array(50).fill(row));";
    let binary = "for (let i = 0; i < 50000; i++) Buffer.alloc(500).latin1Slice();";
    on_each_version(|node| {
        let options = "--sample-bytes 512 -- node --max-semi-space-size=1";
        // Node's own keys for modules have a NUL each.
        assert!(node.run(options, unfinished).totals.nul_chars < 200);
        assert_near(node.run(options, binary).totals.nul_strings, 50_000, 0.05);
    });
}

#[test]
#[ignore = "needs Node"]
fn optimised_code_s_upper_case_is_no_flatten() {
    let source =
        "const rows = Array.from({ length: 999 }, (_, i) => ['é', i].join(' row '.repeat(20)));
        for (let i = 0; i < 2000; i++) rows.filter((row) => row.toUpperCase().length > i);";
    on_each_version(|node| {
        let profile = node.run("-- node", source);
        assert!(profile.all_flattens().count < profile.totals.strings / 100);
        assert_eq!(profile.sites.lines()[0].makers[0].0.builtin, "toUpperCase");
    });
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
        node.0.write("a.js", include_str!("../hosts/stress.js"));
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
