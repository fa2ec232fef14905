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
