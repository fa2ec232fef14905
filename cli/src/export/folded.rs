//! Folded stacks: `outer;inner COUNT` on each line.

use super::{Metric, whole_sites};
use std::io::{self, Write};
use strprof::profile::{Profile, Site, sum};
use strprof::report::escape;

pub fn write(profile: &Profile, metric: &Metric, out: &mut dyn Write) -> io::Result<()> {
    let sites = whole_sites(profile);
    let names: Vec<String> = sites.frames.iter().map(name).collect();
    for samples in sites.samples.chunk_by(|a, b| a.stack == b.stack) {
        let count = sum(samples.iter().map(|sample| (metric.read)(&sample.weight)));
        if count > 0 {
            let mut path: Vec<&str> =
                sites.path(samples[0].stack).map(|frame| names[frame].as_str()).collect();
            path.reverse();
            writeln!(out, "{} {count}", path.join(";"))?;
        }
    }
    Ok(())
}

/// The format has no escapes, and reads a name that ends in digits as a second count.
fn name(frame: &Site) -> String {
    let name = escape(&frame.to_string()).replace(';', ":");
    if name.ends_with(|c: char| c.is_ascii_digit() || c == '.') {
        name + " (builtin)"
    } else {
        name
    }
}
