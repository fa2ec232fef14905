//! The comments around each hook, by which it is taken out again.
//!
//! A formatter may move the lines between them about, but keeps comments in their order, and does
//! not fold one that has no space.

use crate::Error;

pub const BEGIN: &str = "/*strprof{*/";
/// A checksum may follow, and then the comment's end.
const END: &str = "/*}strprof";

/// Those of the first release: around a block, and after a statement that starts in one of a few ways.
const OLD_BLOCK: [&str; 2] = ["/* strprof: begin */", "/* strprof: end "];
const OLD_END: &str = "/* strprof ";
const OLD_STARTS: [&str; 3] =
    ["JS_PROF(", "JS_PROF_FIELD(", "#[cfg(feature = \"profile-strings\")]"];

/// The comment that ends a hook. Its checksum tells whether anything has been added to the hook. It
/// is of the letters and digits in any order, which is all that a formatter is sure to leave alone.
pub fn end_of(code: &str) -> String {
    format!("{END}:{}*/", checksum(code))
}

fn checksum(code: &str) -> String {
    let mixed =
        |byte: u8| u32::from(byte).wrapping_pow(5).wrapping_mul(0x9e37_79b1).rotate_left(13);
    let sum = code.bytes().filter(u8::is_ascii_alphanumeric).map(mixed).fold(0, u32::wrapping_add);
    format!("{:06x}", sum & 0xff_ffff)
}

/// Whether `source` has hooks of an earlier release. Nothing shows whether those were changed.
pub fn has_unchecked_hooks(source: &str) -> bool {
    [&format!("{END}*/"), OLD_BLOCK[0], &format!("{OLD_END}*/")]
        .iter()
        .any(|mark| source.contains(mark))
}

/// `source` as it was before it was instrumented, by this release or an earlier one.
pub fn without_hooks(source: &str) -> Result<String, Error> {
    let mut kept = remove(source, END, &[BEGIN])?;
    if has_unchecked_hooks(&kept) {
        kept = remove(&remove(&kept, OLD_BLOCK[1], &OLD_BLOCK[..1])?, OLD_END, &OLD_STARTS)?;
    }
    let leftovers = [BEGIN, END].into_iter().chain(OLD_BLOCK).chain(OLD_STARTS);
    let source = kept;
    match leftovers.filter_map(|leftover| source.find(leftover)).min() {
        None => Ok(source),
        Some(at) => Err(Error(vec![format!(
            "`{}` is left of an earlier hook; restore the file, or delete that",
            source[at..].lines().next().unwrap_or_default().trim()
        )])),
    }
}

/// Removes each stretch from the nearest of `starts` up to an `end`, and the lines that it filled.
fn remove(whole: &str, end: &str, starts: &[&str]) -> Result<String, Error> {
    let (mut source, mut kept) = (whole, String::with_capacity(whole.len()));
    while let Some((before, after)) = source.split_once(end) {
        let start = starts.iter().filter_map(|start| before.rfind(start)).max();
        let Some((start, (sum, after))) = start.zip(after.split_once("*/")) else { break };
        let code = before[start..].strip_prefix(BEGIN);
        if sum.strip_prefix(':').zip(code).is_some_and(|(sum, code)| sum != checksum(code)) {
            let line = whole[..whole.len() - source.len() + start].matches('\n').count() + 1;
            return Err(Error(vec![format!(
                "the hook that starts on line {line} was changed; move your own lines out from between its two comments, or delete it with both"
            )]));
        }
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
    Ok(kept + source)
}
