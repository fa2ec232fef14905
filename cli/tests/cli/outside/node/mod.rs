//! `strprof record` on each version of Node.js.

mod endings;
mod figures;
mod host;
mod tools;

use crate::Strprof;
use std::process::Command;
use strprof::Profile;
use strprof_testing::{Folder, Run, load, node};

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
