//! Just enough of C's and Rust's syntax to find a function and match tokens in it.

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub text: &'a str,
    /// The index of its first line.
    pub line: usize,
}

/// Words, literals and single punctuation marks. Comments and C's directives are left out.
pub fn tokens(source: &str) -> Vec<Token<'_>> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let (mut tokens, mut rest, mut line) = (Vec::new(), source, 0);
    while let Some(first) = rest.chars().next() {
        let until = |found: Option<usize>| found.unwrap_or(rest.len());
        let (length, is_token) = match (first, rest.as_bytes().get(1)) {
            _ if first.is_whitespace() => (until(rest.find(|c: char| !c.is_whitespace())), false),
            _ if is_word(first) => (until(rest.find(|c| !is_word(c))), true),
            ('/', Some(b'/')) => (until(rest.find('\n')), false),
            ('/', Some(b'*')) => (until(rest[2..].find("*/").map(|end| end + 4)), false),
            ('#', Some(b'[' | b'!')) => (1, true),
            ('#', _) => (until(directive_end(rest)), false),
            ('"', _) => (until(quoted_end(rest, b'"')), true),
            // In Rust, a quote that is not closed at once starts a lifetime.
            ('\'', Some(b'\\')) => (until(quoted_end(rest, b'\'')), true),
            ('\'', _) if rest.chars().nth(2) == Some('\'') => {
                (until(quoted_end(rest, b'\'')), true)
            }
            _ => (first.len_utf8(), true),
        };
        let text;
        (text, rest) = rest.split_at(length);
        if is_token {
            tokens.push(Token { text, line });
        }
        line += text.bytes().filter(|&byte| byte == b'\n').count();
    }
    tokens
}

fn directive_end(text: &str) -> Option<usize> {
    text.match_indices('\n')
        .map(|(end, _)| end)
        .find(|&end| !text[..end].trim_end_matches('\r').ends_with('\\'))
}

fn quoted_end(text: &str, quote: u8) -> Option<usize> {
    let mut escaped = false;
    let closing = text.bytes().skip(1).position(|byte| {
        let closes = byte == quote && !escaped;
        escaped = byte == b'\\' && !escaped;
        closes
    });
    closing.map(|position| position + 2)
}
