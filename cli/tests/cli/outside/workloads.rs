//! Real libraries, and real memory checks.

use crate::{BINARY, Strprof, engine};
use strprof_testing::build::c_host;
use strprof_testing::{Folder, Run, assert_near, in_parallel, load, quickjs, workloads};

/// Totals, and rows with a twentieth of the strings, are within four times their stated error.
fn assert_estimates(sampled: &strprof::Profile, exact: &strprof::Profile, name: &str) {
    let (strings, bytes) = (exact.totals.strings, exact.totals.bytes);
    let rows = exact.length_rows().filter(|row| row.strings() >= strings / 20).map(|row| {
        let estimate = sampled.length_rows().find(|sampled| sampled.length == row.length);
        (estimate.map_or(0, |row| row.strings()), row.strings(), sampled.row_error(&row))
    });
    let totals = [
        (sampled.totals.strings, strings, sampled.strings_error()),
        (sampled.totals.bytes, bytes, sampled.bytes_error(bytes)),
    ];
    for (estimate, count, error) in rows.chain(totals) {
        println!("{name}: off by {:.2} errors", estimate.abs_diff(count) as f64 / error);
        assert!(estimate.abs_diff(count) as f64 <= 4.0 * error, "{name}: {estimate}, not {count}");
    }
}

#[test]
#[ignore = "needs npm"]
fn workloads_give_their_output_counts_and_shares() {
    in_parallel(&workloads::all(), |workload| {
        let (folder, name) = (Folder::default(), &workload.name);
        let run = |sample_bytes: &[&str]| {
            let mut command = workload.command(BINARY, &[&["run", "--std"], sample_bytes].concat());
            assert_eq!(
                command.env("STRPROF_OUTPUT", folder.join("out.json")).succeeds().stdout,
                workload.stdout()
            );
            load(folder.join("out.json"))
        };
        let (sampled, exact) = (run(&[]), run(&["--sample-bytes", "0"]));
        assert_eq!(sampled.findings(), [], "{name}");

        let unexplained = sampled.sites.causes().get("other").map_or(0, |other| other.strings);
        assert!(unexplained < exact.totals.strings / 10, "{name}");

        let estimated = run(&["--sampled"]);
        assert_eq!(estimated.findings(), [], "{name}");
        assert_estimates(&estimated, &exact, name);

        let (all, concats) = (sampled.all_lengths(), sampled.all_concats());
        let strings = [
            ("strings", all.strings()),
            ("ascii", all.ascii),
            ("latin1", all.latin1),
            ("utf16", all.utf16),
            ("unscanned", all.unscanned),
        ];
        let operations = [
            ("concats", concats.count()),
            ("tree", concats.tree),
            ("flattens", sampled.all_flattens().count),
        ];
        for (counts, total) in [(&strings[..], all.strings()), (&operations[..], concats.count())] {
            // Not all libraries have independent counts.
            for (figure, count, expected) in counts.iter().filter_map(|&(figure, count)| {
                Some((figure, count, workload.expected[figure].as_u64()?))
            }) {
                assert!(
                    count.abs_diff(expected) <= total / 100,
                    "{name}: {count} {figure}, not {expected}"
                );
            }
        }

        let (exact_lines, sampled_lines, bytes) =
            (exact.sites.lines(), sampled.sites.lines(), exact.totals.bytes);
        assert_eq!(exact_lines.iter().map(|line| line.own.bytes).sum::<u64>(), bytes);
        for line in
            exact_lines.iter().filter(|line| bytes >= 20_000_000 && line.own.bytes >= bytes / 10)
        {
            let estimate =
                sampled_lines.iter().find(|sampled| sampled.site == line.site).unwrap().own.bytes;
            let points = estimate.abs_diff(line.own.bytes) as f64 / bytes as f64 * 100.0;
            println!("{name}: {} is off by {points:.2} points", line.site);
            assert!(points <= 3.0);
        }
    });
}

#[test]
#[ignore = "needs npm"]
fn the_hooks_miss_nothing_in_the_workloads() {
    in_parallel(&workloads::all(), |workload| {
        let profile = engine::audit(workload.command(quickjs::audited(), &["--std"]));
        assert_eq!(profile.live.unwrap().unfreed_bytes, 0, "{}", workload.name);
    });
}

#[test]
#[ignore = "needs valgrind"]
fn the_c_example_and_the_command_are_clean_under_valgrind() {
    let folder = Folder::default();
    let valgrind = || {
        let mut command = folder.command("valgrind");
        // Arenas and hash tables are held by pointers into their middle, which is "possibly lost".
        command.args([
            "-q",
            "--error-exitcode=9",
            "--leak-check=full",
            "--errors-for-leak-kinds=definite,indirect",
        ]);
        command
    };
    valgrind().arg(c_host("examples/host.c")).succeeds();
    valgrind().arg(c_host("tests/hosts/lifecycle.c")).arg("abi").succeeds();
    folder.write("pins.js", crate::case("slices-pin-parents"));
    valgrind().args([BINARY, "run"]).arg(folder.write("a.js", crate::few_orders())).succeeds();
    valgrind()
        .args([BINARY, "run", "--live", "--show-contents", "-o", "pins.json", "pins.js"])
        .succeeds();
    assert_near(
        folder.json("report --format json pins.json")["live"]["peak_bytes"].as_u64().unwrap(),
        20_000_000,
        0.01,
    );
}
