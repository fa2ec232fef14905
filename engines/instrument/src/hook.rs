//! Hook points, and applying a table of them to one file.

use crate::lexer::{Token, closing, functions, tokens};
use crate::marks::{BEGIN, end_of, without_hooks};
use crate::{Error, gather};
use std::collections::HashMap;
use std::ops::Range;

/// Where a hook goes. An anchor is matched token by token, and may be several with ` | ` between.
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
    /// Before each such place, of which there is at least one.
    BeforeAll(&'static str),
    /// The same, in a version in which the item has the second anchor. Others need no hook.
    BeforeAllIf(&'static str, &'static str),
    /// After the one statement, or the opening brace, that the anchor starts.
    After(&'static str),
    /// At the end of the file, whatever the item.
    EndOfFile,
}

/// The function or struct, the place in it, and the code to add there. Of several names with ` | `
/// between, the first that is defined is taken. After ` ?`, none need be.
#[derive(Clone, Copy, Debug)]
pub struct Hook(pub &'static str, pub At, pub &'static str);

/// A name, the words that a file has if it needs these hooks (or lacks, after `!`), and the hooks.
/// If the name ends in ` ?`, a missing hook point only loses the groups of that name.
#[derive(Clone, Copy, Debug)]
pub struct Group(pub &'static str, pub &'static str, pub &'static [Hook]);

/// Returns `source` with the hooks in, or names every hook point that is missing. Hooks that an
/// earlier call put in are replaced.
pub fn apply(source: &str, hooks: &[Hook]) -> Result<String, Error> {
    add(&without_hooks(source)?, hooks)
}

/// The same, but earlier hooks stay.
pub fn add(source: &str, hooks: &[Hook]) -> Result<String, Error> {
    File::new(source, &tokens(source)).with(hooks)
}

/// The name of a group that applies, and whether its hooks could be put in.
pub type Outcome = (&'static str, bool);

/// Adds the groups that apply.
pub fn apply_groups(
    source: &str,
    tokens: &[Token<'_>],
    groups: &[Group],
) -> Result<(String, Vec<Outcome>), Error> {
    let file = File::new(source, tokens);
    let holds =
        |word: &str| file.words.contains_key(word.trim_start_matches('!')) != word.starts_with('!');
    let groups = || groups.iter().filter(|group| group.1.split(' ').all(holds));
    let is_lost = |group: &&Group| {
        group.0.ends_with(" ?") && group.2.iter().any(|hook| file.places(hook).is_none())
    };
    let lost = Vec::from_iter(groups().filter(is_lost).map(|group| group.0));
    let kept = groups().filter(|group| !lost.contains(&group.0));
    let hooked = file.with(&Vec::from_iter(kept.flat_map(|group| group.2).copied()))?;
    let named = groups().map(|group| group.0).filter(|name| !name.is_empty());
    Ok((hooked, named.map(|name| (name.trim_end_matches(" ?"), !lost.contains(&name))).collect()))
}

struct File<'a> {
    source: &'a str,
    tokens: &'a [Token<'a>],
    /// Where each word stands.
    words: HashMap<&'a str, Vec<usize>>,
}

/// An offset in the source, and that of the token whose indentation a new line there takes. It has
/// none if the place is within a line.
type Place = (usize, Option<usize>);

impl<'a> File<'a> {
    fn new(source: &'a str, tokens: &'a [Token<'a>]) -> Self {
        let mut words: HashMap<&str, Vec<usize>> = HashMap::new();
        let numbered = tokens.iter().zip(0..).skip(1).filter(|(token, _)| token.is_word());
        numbered.for_each(|(token, index)| words.entry(token.text).or_default().push(index));
        Self { source, tokens, words }
    }

    fn line_start(&self, offset: usize) -> usize {
        self.source[..offset].rfind('\n').map_or(0, |end| end + 1)
    }

    fn with(&self, hooks: &[Hook]) -> Result<String, Error> {
        let places = gather(hooks.iter().map(|hook| {
            let places = self.places(hook).ok_or_else(|| Error(vec![hook.missing()]))?;
            Ok(places.into_iter().map(|place| (place, hook.2)))
        }))?;
        let mut places: Vec<_> = places.into_iter().flatten().collect();
        places.sort_by_key(|((offset, _), _)| *offset);

        let source = self.source;
        let is_crlf =
            source.split_inclusive('\n').next().is_some_and(|line| line.ends_with("\r\n"));
        let newline = if is_crlf { "\r\n" } else { "\n" };
        let (mut out, mut copied) = (String::with_capacity(source.len()), 0);
        for ((offset, like), code) in places {
            out += &source[std::mem::replace(&mut copied, offset)..offset];
            let is_block = code.contains('\n');
            let end = end_of(code);
            let lines = [BEGIN].into_iter().chain(code.lines()).chain([&*end]);
            let hook = Vec::from_iter(lines).join(if is_block { newline } else { " " });
            match like.map(|like| &source[self.line_start(like)..]) {
                None => out += &hook,
                Some(_) if !out.is_empty() && !out.ends_with('\n') => out.extend([newline, &hook]),
                Some(_) if is_block => out.extend([&hook, newline]),
                Some(line) => {
                    let indent = &line[..line.len() - line.trim_start_matches([' ', '\t']).len()];
                    out.extend([indent, &hook, newline]);
                }
            }
        }
        Ok(out + &source[copied..])
    }

    /// Several items may have the name, as methods do in Rust, but only one may have the place.
    fn places(&self, Hook(names, at, _): &Hook) -> Option<Vec<Place>> {
        if let At::EndOfFile = at {
            return Some(vec![(self.source.len(), Some(0))]);
        }
        let items = |name| {
            let named = self.words.get(name).into_iter().flatten();
            Vec::from_iter(named.filter_map(|&name| Some((name, self.body(name)?))))
        };
        let mut defined = names.trim_end_matches(" ?").split(" | ").map(items);
        let Some(items) = defined.find(|items| !items.is_empty()) else {
            return names.ends_with(" ?").then(Vec::new);
        };
        let mut found =
            items.into_iter().filter_map(|(name, body)| self.places_in(*at, name, body));
        found.next().filter(|_| found.next().is_none())
    }

    /// The place before the token `next`. Code is safe only between two statements, and never as the
    /// body of a bare `if`. It goes by the statement that it is about, since a directive may lie between.
    fn between(&self, next: usize, like: usize, follows: bool) -> Option<Place> {
        let (previous, next, like) =
            (self.tokens[next - 1], self.tokens[next], self.tokens[like].start);
        let own_line = match follows {
            true => {
                let line = self.source[previous.end()..next.start].split_inclusive('\n').next();
                let line = line.filter(|line| {
                    line.ends_with('\n') && line.contains("/*") == line.contains("*/")
                });
                line.map(|line| previous.end() + line.len())
            }
            false => Some(self.line_start(next.start))
                .filter(|&line| self.source[line..next.start].trim().is_empty()),
        };
        let inline = (if follows { previous.end() } else { next.start }, None);
        [";", "{", "}", ":"]
            .contains(&previous.text)
            .then(|| own_line.map_or(inline, |line| (line, Some(like))))
    }

    fn places_in(&self, at: At, name: usize, body: Range<usize>) -> Option<Vec<Place>> {
        let tokens = self.tokens;
        let matches = |anchors: &str| {
            let mut found = Vec::new();
            for anchor in anchors.split(" | ").map(self::tokens) {
                let stands_at = |&start: &usize| {
                    let here = tokens[start..=body.end].iter().take(anchor.len());
                    here.map(|token| token.text).eq(anchor.iter().map(|token| token.text))
                };
                found.extend(
                    body.clone().filter(stands_at).map(|start| start..start + anchor.len()),
                );
            }
            found
        };
        let before = |anchors, allows: fn(usize) -> bool| {
            let found = Some(matches(anchors)).filter(|found| allows(found.len()))?;
            found.iter().map(|found| self.between(found.start, found.start, false)).collect()
        };
        match at {
            At::Above => {
                let first =
                    tokens[..name].iter().rposition(|token| [";", "}"].contains(&token.text));
                let first = tokens[first.map_or(0, |end| end + 1)].start;
                Some(vec![(self.line_start(first), Some(first))])
            }
            At::Start => Some(vec![self.between(body.start, body.start, true)?]),
            At::End => Some(vec![self.between(body.end, body.end - 1, false)?]),
            At::Before(anchors) => before(anchors, |count| count == 1),
            At::BeforeAllIf(_, sign) if matches(sign).is_empty() => Some(Vec::new()),
            At::BeforeAll(anchors) | At::BeforeAllIf(anchors, _) => {
                before(anchors, |count| count > 0)
            }
            At::After(anchors) => {
                let [Range { start, end }] = <[_; 1]>::try_from(matches(anchors)).ok()?;
                let last =
                    (end - 1..body.end).find(|&at| [";", "{", "}"].contains(&tokens[at].text))?;
                let like = if tokens[last].text == "{" { last + 1 } else { start };
                Some(vec![self.between(last + 1, like, true)?])
            }
            At::EndOfFile => None,
        }
    }

    /// The tokens between the braces of the item, if `name` is where one is defined.
    fn body(&self, name: usize) -> Option<Range<usize>> {
        let tokens = self.tokens;
        let text = |index: usize| tokens.get(index).map(|token| token.text);
        let open = match (tokens[name - 1].text, text(name + 1)?) {
            ("fn", _) => {
                (name..tokens.len()).find(|&index| matches!(text(index), Some("{" | ";")))?
            }
            ("struct", _) => name + 1,
            (_, "(") => closing(tokens, name + 1)? + 1,
            _ => return None,
        };
        // Branches of a directive may each open a brace.
        let unpaired =
            || Some(functions(tokens).into_iter().find(|(_, body)| body.start == open)?.1.end);
        (text(open)? == "{").then(|| Some(open + 1..closing(tokens, open).or_else(unpaired)?))?
    }
}

impl Hook {
    fn missing(&self) -> String {
        let name = self.0.trim_end_matches(" ?");
        match self.1 {
            At::Before(anchor)
            | At::After(anchor)
            | At::BeforeAll(anchor)
            | At::BeforeAllIf(anchor, _) => {
                format!("no hook point in {name}: expected `{anchor}`")
            }
            _ => format!("no hook point in {name}: expected its definition, once"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{At::*, *};

    const SOURCE: &str = "int f(int);\nint g(void)\n{\n    puts(\"}\"); /* f(x) { */\n    return f('}');\n}\nint f(int x)\n{\n    if (x)\n        x++;\n    return x;\n}\n";

    #[test]
    fn hooks_land_in_the_definition_and_not_in_comments_or_calls() {
        let hooks = [
            Hook("e | f", Before("exit(); | return   x ;"), "A;"),
            Hook("g", Start, "B;"),
            Hook("h ?", Start, "C;"),
        ];
        let expected = SOURCE
            .replace("    return x;", &format!("    {BEGIN} A; {}\n    return x;", end_of("A")))
            .replace("    puts", &format!("    {BEGIN} B; {}\n    puts", end_of("B")));
        assert_eq!(apply(SOURCE, &hooks).unwrap(), expected);
    }

    #[test]
    fn twice_is_once_and_undoing_restores_the_bytes_in_any_layout() {
        let hooks = [
            Hook("f", Above, "one;\ntwo;\n"),
            Hook("f", End, "C;"),
            Hook("g", After("puts("), "D;"),
            Hook("", EndOfFile, "x\ny"),
        ];
        let crlf = SOURCE.replace('\n', "\r\n");
        assert_eq!(
            apply(&crlf, &hooks).unwrap(),
            apply(SOURCE, &hooks).unwrap().replace('\n', "\r\n")
        );
        for source in [
            SOURCE,
            &crlf,
            SOURCE.trim_end(),
            crlf.trim_end(),
            &SOURCE.replace("\n    ", " ").replace("\n}", " }"),
        ] {
            let once = apply(source, &hooks).unwrap();
            assert_eq!(apply(&once, &hooks).unwrap(), once);
            assert_eq!(without_hooks(&once).unwrap(), source);
        }
    }

    #[test]
    fn a_formatted_hook_of_the_first_release_goes_whole_and_a_stray_part_is_named() {
        let cfg = "    #[cfg(feature = \"profile-strings\")]\n";
        let with = |hook: &str| format!("fn pop() {{\n{hook}    self.stack.pop();\n}}\n");
        assert_eq!(
            without_hooks(&with(&format!("{cfg}    leave(); /* strprof */\n"))),
            Ok(with(""))
        );
        assert!(without_hooks(&with(cfg)).unwrap_err().0[0].contains("left of an earlier hook"));
    }

    #[test]
    fn every_missing_or_unsafe_place_is_named() {
        let hooks = [
            Hook("h", Start, ""),
            Hook("g", Start, ""),
            Hook("f", Before("x++;"), ""),
            Hook("f", BeforeAll("return y;"), ""),
        ];
        let Error(faults) = apply(SOURCE, &hooks).unwrap_err();
        assert_eq!(faults.len(), 3);
        assert!(
            faults[0].contains("in h")
                && faults[1].contains("x++")
                && faults[2].contains("return y")
        );
    }
}
