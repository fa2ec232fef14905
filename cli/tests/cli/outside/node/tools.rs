//! Workers, loaders, test runners and npm.

use super::{Node, QUADRATIC, on_each_version};
use crate::Strprof;
use std::process::Command;
use strprof_testing::{Folder, Run, node, workloads};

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
