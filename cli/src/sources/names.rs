//! A function's name, from the source around the place where it starts.

const MODIFIERS: [&str; 9] =
    ["export", "default", "async", "static", "public", "private", "protected", "override", "*"];

pub fn is_word(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '$' | '#')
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

/// The name of the function that starts between the two parts of a line, if they tell.
pub fn declared(before: &str, from: &str) -> Option<String> {
    let (mut word, mut rest) = first(from);
    let mut is_keyword = false;
    while (MODIFIERS.contains(&word) || word == "function")
        && (word == "function" || !rest.starts_with('(') || word == "async")
    {
        is_keyword |= word == "function";
        (word, rest) = first(rest);
    }
    let name = if word.starts_with(is_word) && (is_keyword || ["(", "<"].contains(&first(rest).0)) {
        word
    } else {
        assigned(before)?
    };
    // The engine calls a constructor by its class, and an accessor "get x".
    let is_accessor = ["get", "set"].contains(&last(before).1);
    (name != "constructor" && !is_accessor).then(|| name.into())
}

/// The name that a function is given by what comes before it: `function f`, `f =`, `f:`.
fn assigned(before: &str) -> Option<&str> {
    let (rest, word) = last(before);
    let name = match word {
        "async" => return assigned(rest),
        "=" => {
            // A type may stand between a variable and its value.
            let declaration =
                ["const ", "let ", "var "].iter().filter_map(|word| rest.rfind(word)).max();
            let variable = declaration.map(|at| first(first(&rest[at..]).1));
            variable
                .filter(|(_, after)| after.trim_start().starts_with(':'))
                .map_or(last(rest).1, |(name, _)| name)
        }
        ":" if ["{", ",", ""].contains(&last(last(rest).0).1) => last(rest).1,
        "return" | "function" | "default" | "yield" | "await" | "new" | "else" => return None,
        word => word,
    };
    name.starts_with(is_word).then_some(name)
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
            ("this.fill = |function (a) {", Some("fill")),
            ("  fill: |function (a) {", Some("fill")),
            ("rows.map(|(a) => a)", None),
            ("x ? y : |(a) => a", None),
            ("return |function (a) {", None),
            ("  |constructor(a) {", None),
        ];
        for (line, name) in cases {
            let (before, from) = line.split_once('|').unwrap();
            assert_eq!(super::declared(before, from).as_deref(), name, "{line}");
        }
    }
}
