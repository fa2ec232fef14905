//! Memory and time when every table overflows, and memory for an ordinary script.

use crate::measure::{peak_mib, usage};
use crate::{Targets, show};
use std::process::Command;
use strprof::profile::sum;
use strprof::{ConcatKind, Frame, Text};
use strprof_testing::Folder;

pub const EVENTS: &str = "LIMITS_EVENTS";

/// Records ever-new lengths, stacks, names and marks, with checkpoints and the dump at exit.
pub fn run_if_child() -> bool {
    let Some(events) = std::env::var(EVENTS).ok().and_then(|events| events.parse::<usize>().ok())
    else {
        return false;
    };
    overflow(events);
    println!("recorded");
    true
}

/// Fills the calling thread's tables, if the events are enough.
pub fn overflow(events: usize) {
    let handle = strprof::start("limits");
    let mut stacks = 0u32;
    handle.set_stack_source(move |stack| {
        stacks += 1;
        let function = format!("function{stacks}");
        (0..20).for_each(|depth| {
            stack.push(Frame {
                function: &function,
                file: "a.js",
                line: (stacks + depth) % 7,
                function_line: 1,
            })
        });
    });
    for step in 0..events / 2 {
        handle.record_concat(step, step % 99, ConcatKind::Tree);
        handle.record_string(Text::Unscanned(step));
        if step % 1000 == 0 {
            handle.mark(&step.to_string());
        }
    }
}

pub fn run(targets: &mut Targets) {
    let results = [0u64, 100_000_000, 1_000_000_000].map(|events| {
        let folder = Folder::default();
        let mut child: Command = folder.command(std::env::current_exe().unwrap());
        child.envs([(EVENTS, events.to_string()), ("STRPROF_OUTPUT", "out.json".into())]);
        let time = usage(&mut child, "recorded").wall;
        let profile = folder.profile();
        assert_eq!(
            [
                profile.totals.concats,
                sum(profile.sites.samples.iter().map(|sample| sample.weight.strings))
            ],
            [events / 2; 2]
        );
        (events, time, peak_mib(&child))
    });
    let rows = results.map(|(events, time, memory)| {
        vec![events.to_string(), format!("{time:.2}"), format!("{memory:.1}")]
    });
    show(
        "Ever-new lengths, stacks and marks",
        &["events", "seconds", "peak MiB of the process"],
        rows,
    );
    targets.at_most(
        "Memory when every table overflows",
        64.0,
        results[1].2.max(results[2].2) - results[0].2,
        " MiB",
    );
    targets.at_most("Time for ten times the events", 10.0, results[2].1 / results[1].1, "x");
}
