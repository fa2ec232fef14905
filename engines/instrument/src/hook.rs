//! Hook points, and applying a table of them to one file.

use crate::lexer::{Token, tokens};
use crate::{Error, gather};
use std::ops::Range;

const MARK: &str = "/* strprof */";
const BEGIN: &str = "/* strprof: begin */";
const END: &str = "/* strprof: end */";

/// Where a hook goes. Anchors are matched token by token, and must fill their lines.
#[derive(Clone, Copy, Debug)]
pub enum At {
    /// Above the whole item.
    Above,
    /// First in its body.
    Start,
    /// Last in its body.
    End,
    /// Before the one place where the anchor stands in it.
    Before(&'static str),
    /// Before each of this many places.
    BeforeEach(usize, &'static str),
    /// After the one place where the anchor stands in it.
    After(&'static str),
    /// At the end of the file, whatever the item.
    EndOfFile,
}

/// The function or struct, the place in it, and the lines to add there.
#[derive(Clone, Copy, Debug)]
pub struct Hook(pub &'static str, pub At, pub &'static str);

/// Returns `source` with the hooks in, or names every hook point that is missing. Hooks that an
/// earlier call put in are replaced.
pub fn apply(source: &str, hooks: &[Hook]) -> Result<String, Error> {
    let lines = without_hooks(source);
    let plain = lines.concat();
    let tokens = tokens(&plain);
    let places = gather(hooks.iter().map(|hook| {
        let places =
            hook.places(&tokens, lines.len()).ok_or_else(|| Error(vec![hook.missing()]))?;
        Ok(places.into_iter().map(|place| (place, hook.2)))
    }))?;
    let mut places: Vec<_> = places.into_iter().flatten().collect();
    places.sort_by_key(|(place, _)| place.line);

    let newline =
        if lines.first().is_some_and(|line| line.ends_with("\r\n")) { "\r\n" } else { "\n" };
    let (mut out, mut copied) = (String::with_capacity(source.len()), 0);
    for (Place { line, like }, code) in places {
        out.extend(lines[copied..line].iter().copied());
        copied = line;
        if !out.is_empty() && !out.ends_with('\n') {
            out += newline;
        }
        let indent = like
            .map_or("", |like| &lines[like][..lines[like].len() - lines[like].trim_start().len()]);
        match code.lines().collect::<Vec<_>>()[..] {
            [only] => out.extend([indent, only, " ", MARK, newline]),
            ref block => out.extend(
                [BEGIN].iter().chain(block).chain(&[END]).flat_map(|line| [*line, newline]),
            ),
        }
    }
    out.extend(lines[copied..].iter().copied());
    Ok(out)
}

fn without_hooks(source: &str) -> Vec<&str> {
    let mut in_block = false;
    let is_own = move |line: &&str| {
        let line = line.trim();
        let is_hook = in_block || line == BEGIN || line.ends_with(MARK);
        in_block = (in_block || line == BEGIN) && line != END;
        !is_hook
    };
    source.split_inclusive('\n').filter(is_own).collect()
}

struct Place {
    /// The hook goes before this line.
    line: usize,
    /// The line whose indentation it takes.
    like: Option<usize>,
}

impl Hook {
    fn missing(&self) -> String {
        match self.1 {
            At::Before(anchor) | At::After(anchor) | At::BeforeEach(_, anchor) => {
                format!("no hook point in {}: expected `{anchor}`", self.0)
            }
            _ => format!("no hook point in {}: expected its definition, once", self.0),
        }
    }

    /// Several items may have the name, as methods do in Rust, but only one may have the place.
    fn places(&self, tokens: &[Token<'_>], line_count: usize) -> Option<Vec<Place>> {
        if let At::EndOfFile = self.1 {
            return Some(vec![Place { line: line_count, like: None }]);
        }
        let named = (1..tokens.len()).filter(|&index| tokens[index].text == self.0);
        let mut found = named.filter_map(|name| self.places_in(tokens, name, body(tokens, name)?));
        found.next().filter(|_| found.next().is_none())
    }

    fn places_in(
        &self,
        tokens: &[Token<'_>],
        name: usize,
        body: Range<usize>,
    ) -> Option<Vec<Place>> {
        // A new line is safe only between two lines, and never as the body of a bare `if`.
        let between = |next: usize, like: usize, after_previous: bool| {
            let (previous, next) = (tokens[next - 1], tokens[next]);
            let line = if after_previous { previous.line + 1 } else { next.line };
            (previous.line < next.line && [";", "{", "}", ":"].contains(&previous.text))
                .then_some(Place { line, like: Some(tokens[like].line) })
        };
        let matches = |anchor: &str, times: usize| {
            let anchor = self::tokens(anchor);
            let stands_at = |&start: &usize| {
                tokens[start..body.end]
                    .iter()
                    .map(|t| t.text)
                    .take(anchor.len())
                    .eq(anchor.iter().map(|t| t.text))
            };
            let found: Vec<_> =
                body.clone().filter(stands_at).map(|start| start..start + anchor.len()).collect();
            (found.len() == times).then_some(found)
        };
        let before = |anchor, times| {
            matches(anchor, times)?
                .iter()
                .map(|found| between(found.start, found.start, false))
                .collect()
        };
        match self.1 {
            At::Above => {
                let previous_item =
                    tokens[..name].iter().rfind(|token| [";", "}"].contains(&token.text));
                Some(vec![Place { line: previous_item.map_or(0, |end| end.line + 1), like: None }])
            }
            At::Start => Some(vec![between(body.start, body.start, true)?]),
            At::End => Some(vec![between(body.end, body.end - 1, false)?]),
            At::Before(anchor) => before(anchor, 1),
            At::BeforeEach(times, anchor) => before(anchor, times),
            At::After(anchor) => {
                let Range { start, end } = matches(anchor, 1)?.pop()?;
                Some(vec![between(end, if anchor.ends_with('{') { end } else { start }, true)?])
            }
            At::EndOfFile => None,
        }
    }
}

/// The tokens between the braces of the item, if `name` is where one is defined.
fn body(tokens: &[Token<'_>], name: usize) -> Option<Range<usize>> {
    let text = |index: usize| tokens.get(index).map(|token| token.text);
    let closing = |open: usize, pair: [&str; 2]| {
        let mut depth = 0;
        (open..tokens.len()).find(|&index| {
            depth +=
                i32::from(tokens[index].text == pair[0]) - i32::from(tokens[index].text == pair[1]);
            depth == 0
        })
    };
    let open = match (tokens[name - 1].text, text(name + 1)?) {
        ("fn", _) => (name..tokens.len()).find(|&index| matches!(text(index), Some("{" | ";")))?,
        ("struct", _) => name + 1,
        (_, "(") => closing(name + 1, ["(", ")"])? + 1,
        _ => return None,
    };
    (text(open)? == "{").then_some(open + 1..closing(open, ["{", "}"])?)
}

#[cfg(test)]
mod tests {
    use super::{At::*, *};

    const SOURCE: &str = "int f(int);\nint g(void)\n{\n    puts(\"}\"); /* f(x) { */\n    return f('}');\n}\nint f(int x)\n{\n    if (x)\n        x++;\n    return x;\n}\n";

    #[test]
    fn hooks_land_in_the_definition_and_not_in_comments_or_calls() {
        let hooked =
            apply(SOURCE, &[Hook("f", Before("return   x ;"), "A;"), Hook("g", Start, "B;")])
                .unwrap();
        let expected = SOURCE
            .replace("    return x;", "    A; /* strprof */\n    return x;")
            .replace("    puts", "    B; /* strprof */\n    puts");
        assert_eq!(hooked, expected);
    }

    #[test]
    fn applying_twice_changes_nothing_and_keeps_crlf() {
        let hooks =
            [Hook("f", Above, "one\ntwo\n"), Hook("f", End, "C;"), Hook("", EndOfFile, "x\ny")];
        let once = apply(&SOURCE.replace('\n', "\r\n"), &hooks).unwrap();
        assert_eq!(once, apply(SOURCE, &hooks).unwrap().replace('\n', "\r\n"));
        assert_eq!(apply(&once, &hooks).unwrap(), once);
    }

    #[test]
    fn every_missing_or_unsafe_place_is_named() {
        let hooks = [
            Hook("h", Start, ""),
            Hook("g", Start, ""),
            Hook("f", Before("x++;"), ""),
            Hook("f", BeforeEach(2, "return x;"), ""),
        ];
        let Error(faults) = apply(SOURCE, &hooks).unwrap_err();
        assert_eq!(faults.len(), 3);
        assert!(
            faults[0].contains("in h")
                && faults[1].contains("x++")
                && faults[2].contains("return x")
        );
    }
}
