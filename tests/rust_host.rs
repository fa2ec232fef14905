//! Ends that need a Rust `main`. The program runs itself, with a scenario as its argument.

use std::thread;
use strprof::{Block, Origin, Text};
use strprof_testing::{Folder, Run};

struct RecordsWhenDropped;

impl Drop for RecordsWhenDropped {
    fn drop(&mut self) {
        strprof::record_string!(strprof::start("host"), Text::Utf8("late"));
    }
}

thread_local!(static LOCAL: RecordsWhenDropped = const { RecordsWhenDropped });

fn host(scenario: &str) {
    let handle = strprof::start("host");
    strprof::record_string!(Text::Utf8("early"));
    let on_a_thread =
        |work: fn(strprof::Handle)| thread::spawn(move || work(handle)).join().unwrap();
    match scenario {
        "panic" => panic!("on purpose"),
        "exit" => on_a_thread(|_| std::process::exit(3)),
        "destructor-on-main" => LOCAL.with(|_| {}),
        "destructor-before-start" => on_a_thread(|_| LOCAL.with(|_| _ = strprof::start("host"))),
        "start-in-destructor" => on_a_thread(|_| LOCAL.with(|_| {})),
        "wrong-thread" => on_a_thread(|handle| {
            strprof::record_string!(Text::Utf8("never attached"));
            strprof::record_string!(handle, Text::Utf8("not the owner"));
        }),
        "hand-over" => {
            assert!(handle.release());
            on_a_thread(|_| _ = strprof::start("host"));
            on_a_thread(|handle| {
                assert!(handle.claim());
                strprof::record_string!(Text::Utf8("moved"));
            });
        }
        "callback-panics" => {
            handle.set_reference_counter(|_| panic!("on purpose"));
            let (long, block) = ("x".repeat(1 << 20), |id| Block { id, size: 0 });
            for id in [1, 3] {
                handle.record_new(Text::Utf8(&long), Origin::default(), block(id));
                handle.record_new(Text::Unscanned(9), Origin::slice(id, 1 << 20, 0), block(id + 1));
                handle.record_script_end();
            }
        }
        _ => unreachable!(),
    }
}

fn main() {
    if let Ok(scenario) = std::env::var("SCENARIO") {
        return host(&scenario);
    }
    let has = |option: &str| std::env::args().any(|argument| argument == option);
    if has("--ignored") {
        return;
    }
    // Test runners ask for a list first.
    if has("--list") {
        return println!("scenarios: test");
    }
    // The status, the strings, and those discarded.
    let scenarios = [
        ("panic", (101, 1, 0)),
        ("exit", (3, 1, 0)),
        ("destructor-on-main", (0, 2, 0)),
        ("destructor-before-start", (0, 2, 0)),
        ("start-in-destructor", (0, 2, 0)),
        ("wrong-thread", (0, 1, 2)),
        ("hand-over", (0, 2, 0)),
        ("callback-panics", (0, 5, 0)),
    ];
    for (scenario, expected) in scenarios {
        let folder = Folder::default();
        let outcome = folder
            .command(std::env::current_exe().unwrap())
            .envs([("SCENARIO", scenario), ("STRPROF_LIVE", "on")])
            .outcome();
        let profile = folder.profile();
        assert_eq!(
            (outcome.status.code().unwrap(), profile.totals.strings, profile.discarded.strings),
            expected,
            "{scenario}: {}",
            outcome.stderr
        );
        assert!(
            profile.meta.complete && outcome.stderr.matches("\nTotals\n").count() == 1,
            "{scenario}"
        );
        let reports = outcome.stderr.matches("panic was contained").count();
        assert_eq!(reports, usize::from(scenario == "callback-panics"), "{}", outcome.stderr);
        println!("test {scenario} ... ok");
    }
}
