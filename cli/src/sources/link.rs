//! The comments at the end of a bundle that name its source map.

use memchr::memmem::rfind;

/// The value in the last comment such as `//# KEY=value`. Only comments may follow that, and
/// the end of a [wrapper](is_wrapped).
pub fn comment(bundle: &[u8], key: &str) -> Option<String> {
    let at = rfind(bundle, format!("{key}=").as_bytes())?;
    let before = bundle[..at].trim_ascii_end();
    let before = before.strip_suffix(b"#").or(before.strip_suffix(b"@"))?;
    let rest = String::from_utf8_lossy(&bundle[at + key.len() + 1..]);
    let (value, rest) = match before.last_chunk()? {
        b"//" => rest.split_once('\n').unwrap_or((&rest, "")),
        b"/*" => rest.split_once("*/")?,
        _ => return None,
    };
    // A bundler's own code has such comments in strings, whose closing quote then follows.
    let (value, opening) = (value.trim(), before.len() - 2);
    let follows_code = !matches!(before[..opening].last(), None | Some(b'\n' | b' ' | b'\t'));
    let is_quoted = value.contains(['"', '`'])
        || (follows_code && value.contains('\'') && !value.ends_with(".map"));
    (!is_quoted && without_comments(rest).chars().all(ends_wrapper)).then(|| value.into())
}

fn ends_wrapper(c: char) -> bool {
    c.is_whitespace() || "});".contains(c)
}

/// Whether a test runner has put the bundle, with its comment, in a function. That moves its first line.
pub fn is_wrapped(bundle: &[u8]) -> bool {
    let last_line = bundle.trim_ascii_end().rsplit(|&byte| byte == b'\n').next();
    last_line.is_some_and(|line| line.iter().all(|&byte| ends_wrapper(byte.into())))
}

/// What follows the comment that `text` starts with, after any white space.
pub fn after_comment(text: &str) -> Option<&str> {
    match text
        .trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}')
        .split_at_checked(2)?
    {
        ("//" | "#!", rest) => Some(rest.split_once('\n').map_or("", |(_, rest)| rest)),
        ("/*", rest) => Some(rest.split_once("*/")?.1),
        _ => None,
    }
}

fn without_comments(text: &str) -> &str {
    std::iter::successors(Some(text), |text| after_comment(text)).last().unwrap_or(text).trim()
}
