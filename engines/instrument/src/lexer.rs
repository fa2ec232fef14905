//! Just enough of C's and Rust's syntax to find a function and match tokens in it.

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub text: &'a str,
    /// Its offset in the source.
    pub start: usize,
}

impl Token<'_> {
    pub fn end(&self) -> usize {
        self.start + self.text.len()
    }

    pub fn is_word(&self) -> bool {
        self.text.starts_with(is_word)
    }
}

fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// The bracket or brace that closes the one at `open`.
pub fn closing(tokens: &[Token<'_>], open: usize) -> Option<usize> {
    let (pair, mut depth) = (if tokens[open].text == "(" { ["(", ")"] } else { ["{", "}"] }, 0);
    (open..tokens.len()).find(|&index| {
        depth +=
            i32::from(tokens[index].text == pair[0]) - i32::from(tokens[index].text == pair[1]);
        depth == 0
    })
}

/// The name and the body of each function that a C file defines. Branches of a directive may leave
/// braces unpaired, so a body runs up to the next function.
pub fn functions<'a>(tokens: &[Token<'a>]) -> Vec<(&'a str, std::ops::Range<usize>)> {
    const NOT_NAMES: [&str; 6] = ["if", "else", "for", "while", "switch", "do"];
    let start = |name: usize| {
        let (before, word) = (tokens[name - 1], tokens[name]);
        let is_typed =
            (before.is_word() || before.text == "*") && !NOT_NAMES.contains(&before.text);
        let is_named =
            word.is_word() && !NOT_NAMES.contains(&word.text) && tokens[name + 1].text == "(";
        let open = (is_typed && is_named).then(|| closing(tokens, name + 1))?? + 1;
        (tokens.get(open)?.text == "{").then_some((name, open))
    };
    let starts = Vec::from_iter((1..tokens.len().saturating_sub(1)).filter_map(start));
    let ends = starts.iter().skip(1).map(|next| next.0).chain([tokens.len()]);
    starts
        .iter()
        .zip(ends)
        .map(|(&(name, open), end)| (tokens[name].text, open..end.max(open)))
        .collect()
}

/// Words, literals and single punctuation marks. Comments and C's directives are left out.
pub fn tokens(source: &str) -> Vec<Token<'_>> {
    let (mut tokens, mut rest) = (Vec::new(), source);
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
        let (text, start);
        start = source.len() - rest.len();
        (text, rest) = rest.split_at(length);
        if is_token {
            tokens.push(Token { text, start });
        }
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
