//! The `strprof` command, run as users run it. Tests that need an outside program are ignored
//! with the reason; `.ci/run outside` installs the programs and runs them.

mod causes;
mod compare;
mod cures;
mod engine;
mod export;
mod files;
mod findings;
mod gate;
mod growth;
mod hosts;
mod instrument;
mod maps;
mod memory;
mod outside;
mod place;
mod ropes;
mod run;
mod signals;
mod snapshots;

use serde_json::Value;
use std::process::Command;
use strprof::Profile;
use strprof_testing::{Folder, Run, load};

const BINARY: &str = env!("CARGO_BIN_EXE_strprof");

/// Function names that would break each format that they are written into.
const HOSTILE_NAMES: &str = r#"
    const names = ["semi;colon", "line\nend\r", "lone\ud800", "🎉", "=cmd()", "\x1b[31m\x9b", "digits 12",
                   "</script><img src=x onerror=alert(1)>", "<a href='//example.invalid'>$x$</a>"];
    for (const name of names) {
        performance.mark(name);
        const named = { [name]() { return "ab".repeat(50000) + 1; } };
        named[name]();
    }
"#;

/// Its third line concatenates. `spins` sets how much the fourth computes, without a call or a loop.
fn short_concatenations(steps: u32, spins: usize) -> String {
    let spin = "x = (x * 31 + i) % 65521; ".repeat(spins);
    format!(
        "function work(base) {{ for (var i = 0, x = 1, text; i < {steps}; i++) {{

            text = base + base + base + base;
            {spin}
        }} }}
        work(Array(101).join('x'));"
    )
}

/// The share of the CPU time that a line has itself.
fn time_share(profile: &Profile, line: u32) -> f64 {
    let lines = profile.sites.lines().into_iter().filter(|found| found.site.line == line);
    lines.filter_map(|found| found.own.time_share(&profile.sites.total())).sum()
}

/// `run` profiles a script. An operator has no return at which its time would be seen.
fn assert_concatenations_get_only_their_own_time(steps: u32, run: impl Fn(&str) -> Profile) {
    let [alone, outweighed] = [(steps, 0), (steps / 10, 400)]
        .map(|(steps, spins)| time_share(&run(&short_concatenations(steps, spins)), 3));
    assert!(alone > 0.4 && outweighed < 0.25, "{alone} and {outweighed}");
}

trait Strprof {
    /// The command, with arguments that hold no spaces.
    fn strprof(&self, arguments: &str) -> Command;
    /// Runs `source` as `NAME.js`, and saves its profile as `NAME.json`.
    fn run_script(&self, name: &str, options: &str, source: &str) -> Profile;
    /// What a command prints, as JSON.
    fn json(&self, arguments: &str) -> Value;
}

impl Strprof for Folder {
    fn strprof(&self, arguments: &str) -> Command {
        let mut command = self.command(BINARY);
        command.args(arguments.split_whitespace());
        command
    }

    fn run_script(&self, name: &str, options: &str, source: &str) -> Profile {
        self.write(&format!("{name}.js"), source);
        self.strprof(&format!("run -q -o {name}.json {options} {name}.js")).succeeds();
        load(self.join(format!("{name}.json")))
    }

    fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.strprof(arguments).succeeds().stdout).unwrap()
    }
}

/// The example of the README, at a size that suits valgrind.
fn few_orders() -> String {
    let source = std::fs::read_to_string(strprof_testing::repository("examples/orders.js"));
    source.unwrap().replace("loadOrders(50000)", "loadOrders(6000)")
}

fn case(name: &str) -> String {
    std::fs::read_to_string(strprof_testing::repository(&format!("cli/tests/cli/cases/{name}.js")))
        .unwrap()
}
