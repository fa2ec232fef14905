//! The comments around each hook, by which it is taken out again.
//!
//! A formatter may move the lines between them about, but keeps comments in their order, and does
//! not fold one that has no space.

use crate::Error;

pub const BEGIN: &str = "/*strprof{*/";
pub const END: &str = "/*}strprof*/";

/// Those of strprof 0.1: around a block, and after a statement that starts in one of two ways.
const OLD_BLOCK: [&str; 2] = ["/* strprof: begin */", "/* strprof: end */"];
const OLD_END: &str = "/* strprof */";
const OLD_STARTS: [&str; 2] = ["JS_PROF", "#[cfg(feature = \"profile-strings\")]"];

/// `source` as it was before it was instrumented, by this release or an earlier one.
pub fn without_hooks(source: &str) -> Result<String, Error> {
    let source = remove(source, END, &[BEGIN]);
    let source = remove(&source, OLD_BLOCK[1], &OLD_BLOCK[..1]);
    let source = remove(&source, OLD_END, &OLD_STARTS);
    let leftovers = [BEGIN, END, OLD_END].into_iter().chain(OLD_BLOCK).chain(OLD_STARTS);
    match leftovers.filter_map(|leftover| source.find(leftover)).min() {
        None => Ok(source),
        Some(at) => Err(Error(vec![format!(
            "`{}` is left of an earlier hook; restore the file, or delete that",
            source[at..].lines().next().unwrap_or_default().trim()
        )])),
    }
}

/// Removes each stretch from the nearest of `starts` up to an `end`, and the lines that it filled.
fn remove(mut source: &str, end: &str, starts: &[&str]) -> String {
    let mut kept = String::with_capacity(source.len());
    while let Some((before, after)) = source.split_once(end) {
        let Some(start) = starts.iter().filter_map(|start| before.rfind(start)).max() else {
            break;
        };
        kept += &before[..start];
        let indent = kept.trim_end_matches([' ', '\t']).len();
        let starts_line = indent == 0 || kept[..indent].ends_with('\n');
        source = match after.strip_prefix("\r\n").or(after.strip_prefix('\n')) {
            Some(next_line) if starts_line => {
                kept.truncate(indent);
                next_line
            }
            // The file had no line end of its own.
            None if starts_line && after.is_empty() => {
                let lines = kept[..indent].strip_suffix('\n').unwrap_or_default();
                kept.truncate(lines.strip_suffix('\r').unwrap_or(lines).len());
                after
            }
            _ => after,
        };
    }
    kept + source
}
