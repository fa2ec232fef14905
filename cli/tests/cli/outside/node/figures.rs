//! Lines, figures and findings on Node.

use super::{Node, on_each_version};
use crate::case;
use strprof_testing::{Folder, Run, assert_near, node};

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
