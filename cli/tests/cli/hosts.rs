//! Programs that embed an instrumented QuickJS.

use strprof_testing::{Folder, Run, assert_near, load, quickjs};

#[test]
fn a_runtime_that_goes_round_four_threads_gives_the_figures_of_one() {
    let folder = Folder::default();
    let figures = |threads: &str| {
        let mut pool = folder.command(quickjs::host("pool", &[]));
        pool.arg(threads).envs([("STRPROF_OUTPUT", "a.json"), ("STRPROF_LIVE", "on")]).succeeds();
        let profile = load(folder.join("a.json"));
        let findings = Vec::from_iter(
            profile.findings().iter().map(|found| (found.kind(), found.site.line, found.bytes)),
        );
        let host = profile.sites.lines().into_iter().find(|line| line.site.function == "(host)");
        (
            findings,
            profile.live.unwrap().peak_bytes,
            profile.discarded,
            host.map(|line| line.own.bytes),
        )
    };
    let one = figures("1");
    assert_eq!((one.0.len(), one.0[0].0, one.3), (1, "quadratic-copy", Some(500_000)));
    let four = figures("4");
    assert_eq!((four.0, four.2, four.3), (one.0, one.2, one.3));
    // Each thread has its own heap in `malloc`, whose blocks may differ by a few bytes.
    assert_near(four.1, one.1, 0.001);
}

#[test]
fn a_plugin_with_many_thread_locals_loads() {
    let folder = Folder::default();
    let plugin = quickjs::host("pool", &["-shared"]);
    let loader = strprof_testing::repository("cli/tests/cli/hosts/loader.c");
    folder.command("cc").arg(loader).arg("-ldl").succeeds();
    folder.command(folder.join("a.out")).args([plugin, "4".into()]).succeeds();
    assert_eq!(folder.profile().findings().len(), 1);
}

#[test]
fn the_interrupt_handler_is_called_exactly_when_it_is_without_profiling() {
    let (folder, host) = (Folder::default(), quickjs::host("interrupts", &[]));
    let [on, off] =
        ["on", "off"].map(|state| folder.command(&host).env("STRPROF", state).succeeds().stdout);
    assert!(on == off && on.lines().count() == 20, "{on}\n{off}");
    assert!(folder.profile().sites.total().time_samples > 0);
}

#[test]
fn an_allocator_that_tells_no_sizes_gives_no_share_of_the_heap() {
    let folder = Folder::default();
    folder.command(quickjs::host("allocator", &[])).env("STRPROF_LIVE", "on").succeeds();
    let live = folder.profile().live.unwrap();
    assert_eq!(live.heap_bytes, 0);
    // The engine's own names take 45 kB.
    assert_near(live.peak_bytes, 1000 * (2000 + 40) + 45_000, 0.002);
}
