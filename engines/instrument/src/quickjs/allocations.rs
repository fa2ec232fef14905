//! A fork may make strings at a place that no hook covers. Its profiles would be silently short.

use super::table::ALLOCATORS;
use crate::lexer::{Token, functions};

const STRING_TYPES: [&str; 3] = ["JSString", "JSAtomStruct", "JSStringRope"];

/// One fault for each function that allocates strings at more places than are known.
pub fn unknown(tokens: &[Token<'_>]) -> Vec<String> {
    let faults = functions(tokens).into_iter().filter_map(|(name, body)| {
        let known = ALLOCATORS.iter().find(|known| known.0 == name).map_or(0, |known| known.1);
        (places(&tokens[body]) > known)
            .then(|| format!("{name} allocates a string at a place that strprof has no hook for"))
    });
    faults.collect()
}

/// The calls that allocate by a string's own function, by its size, or into a pointer to one.
fn places(body: &[Token<'_>]) -> usize {
    let statements = || body.split(|token| [";", "{", "}"].contains(&token.text));
    let is_string_type = |token: &Token<'_>| STRING_TYPES.contains(&token.text);
    let declarations = statements().filter(|tokens| tokens.first().is_some_and(is_string_type));
    let pointers =
        declarations.flat_map(|tokens| tokens.windows(2)).filter(|pair| pair[0].text == "*");
    let pointers = Vec::from_iter(pointers.map(|pair| pair[1].text));
    let count = |statement: &[Token<'_>]| {
        let is_of_string = statement.iter().any(is_string_type)
            || matches!(statement, [to, equals, ..] if equals.text == "=" && pointers.contains(&to.text));
        let calls =
            statement.windows(2).filter(|pair| pair[1].text == "(").map(|pair| pair[0].text);
        let allocates = |name: &&str| {
            name.starts_with("js_") && name.contains("alloc") && !name.contains("usable")
        };
        calls
            .filter(allocates)
            .filter(|name| is_of_string || name.starts_with("js_alloc_string"))
            .count()
    };
    statements().map(count).sum()
}
