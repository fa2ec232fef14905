//! A function's name, from the code around the place where it starts.

use memchr::memmem::rfind_iter;

const MODIFIERS: [&str; 9] =
    ["export", "default", "async", "static", "public", "private", "protected", "override", "*"];
const KEYWORDS: &str = "async await case class const constructor default do else export extends for function \
    if in instanceof let new of return static switch this throw typeof var void while yield";
/// How far from a function's start its name is looked for, and how far back its class's.
const NEAR: usize = 200;
const CLASS_BYTES: usize = 1 << 16;

pub fn is_word(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '$' | '#')
}

fn is_name(word: &str) -> bool {
    word.starts_with(|c: char| is_word(c) && !c.is_ascii_digit())
        && !KEYWORDS.split(' ').any(|keyword| keyword == word)
}

/// The word or mark that `text` starts with, and what follows.
fn first(text: &str) -> (&str, &str) {
    let text = text.trim_start();
    let word = text.find(|c| !is_word(c)).unwrap_or(text.len());
    text.split_at(if word > 0 { word } else { text.chars().next().map_or(0, char::len_utf8) })
}

/// What comes before the word or mark that `text` ends with, and that.
fn last(text: &str) -> (&str, &str) {
    let text = text.trim_end();
    let word = text.trim_end_matches(is_word).len();
    text.split_at(if word < text.len() {
        word
    } else {
        text.char_indices().last().map_or(0, |(at, _)| at)
    })
}

/// The code just before an offset on its line, and that from it on.
fn around(text: &[u8], offset: usize) -> (&str, &str) {
    let before = text[offset.saturating_sub(NEAR)..offset].utf8_chunks().last();
    let from = text[offset..text.len().min(offset + NEAR)].utf8_chunks().next();
    let [before, from] = [before, from].map(|chunk| chunk.map_or("", |chunk| chunk.valid()));
    (before.rsplit('\n').next().unwrap_or(before), from)
}

/// The name that is written at an offset.
pub fn name_at(text: &[u8], offset: usize) -> Option<String> {
    Some(first(around(text, offset).1).0).filter(|word| is_name(word)).map(String::from)
}

/// The name of the function that starts at an offset, if the code there tells.
pub fn declared(text: &[u8], offset: usize) -> Option<String> {
    let (before, from) = around(text, offset);
    declared_between(before, from).map(String::from)
}

/// Where `name` is given to the function that starts at an offset, or to its class.
pub fn written_at(text: &[u8], offset: usize, name: &str) -> Option<usize> {
    let (before, from) = around(text, offset);
    if [first(from).0, last(before).1].iter().any(|word| ["constructor", "class"].contains(word)) {
        let start = offset.saturating_sub(CLASS_BYTES);
        let mut classes = rfind_iter(&text[start..text.len().min(offset + "class".len())], "class");
        return classes
            .find_map(|class| {
                let (before, from) = around(text, start + class);
                let names = [Some(first(first(from).1).0), assigned(before)];
                names.into_iter().flatten().find(|found| *found == name && first(from).0 == "class")
            })
            .and_then(|found| Some(text.subslice_range(found.as_bytes())?.start));
    }
    declared_between(before, from)
        .filter(|found| *found == name)
        .and_then(|found| Some(text.subslice_range(found.as_bytes())?.start))
}

fn declared_between<'a>(before: &'a str, from: &'a str) -> Option<&'a str> {
    let (mut word, mut rest) = first(from);
    let mut is_keyword = false;
    while (MODIFIERS.contains(&word) || word == "function")
        && (word == "function" || !rest.starts_with('(') || word == "async")
    {
        is_keyword |= word == "function";
        (word, rest) = first(rest);
    }
    let name = match (word, last(before).1) {
        _ if word.starts_with(is_word) && (is_keyword || ["(", "<"].contains(&first(rest).0)) => {
            word
        }
        ("(" | "<", name) if is_name(name) => name,
        // A minifier drops the brackets round a lone parameter, which then is the start.
        (_, "(") if is_name(word) => assigned(last(before).0)?,
        // Nothing else starts a function.
        _ if ["(", "<"].contains(&word) || rest.trim_start().starts_with("=>") => assigned(before)?,
        _ => return None,
    };
    // The engine calls an accessor "get x".
    Some(name).filter(|name| is_name(name) && !["get", "set"].contains(&last(before).1))
}

/// The name that a function is given by what comes before it: `f =` or `f:`.
fn assigned(before: &str) -> Option<&str> {
    let (rest, word) = last(before);
    match word {
        "async" => assigned(rest),
        "=" => {
            // A type may stand between a name and its value.
            let statement = rest.rsplit([';', '{', '}', '=', '?']).next().unwrap_or(rest);
            let is_typed =
                |(_, kind): &(&str, &str)| kind.contains('<') || !kind.contains([',', '(']);
            Some(last(statement.split_once(':').filter(is_typed).map_or(rest, |(name, _)| name)).1)
        }
        ":" if ["{", ",", ""].contains(&last(last(rest).0).1) => Some(last(rest).1),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn names_are_found_in_each_way_of_declaring_them() {
        let cases = [
            ("|export async function* fill<T>(a) {", Some("fill")),
            ("function |fill(a) {", Some("fill")),
            ("function fill|(a) {", Some("fill")),
            ("  |private static fill(a) {", Some("fill")),
            ("const fill = |(a) => a", Some("fill")),
            ("const fill = |a => a", Some("fill")),
            ("const fill: Map<A, B> = |async (a) => a", Some("fill")),
            ("  fill: Maker = |(a) => a", Some("fill")),
            ("  fill = (|a: string) => a", Some("fill")),
            ("this.fill = |function (a) {", Some("fill")),
            ("  fill: |function (a) {", Some("fill")),
            ("rows.map(|(a) => a)", None),
            ("x ? y : |(a) => a", None),
            ("return |function (a) {", None),
            ("  |constructor(a) {", None),
            ("const |fill = (a) => a", None),
            ("const fill = (a: string|) => a", None),
        ];
        for (line, name) in cases {
            let (offset, code) = (line.find('|').unwrap(), line.replace('|', ""));
            assert_eq!(super::declared(code.as_bytes(), offset).as_deref(), name, "{line}");
        }
    }
}
