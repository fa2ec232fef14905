//! A fork may make or free strings at a place that no hook covers. Its profiles would be silently wrong.

use super::table::{ALLOCATORS, FREERS};
use crate::lexer::{Token, functions};

const STRING_TYPES: [&str; 3] = ["JSString", "JSAtomStruct", "JSStringRope"];

/// One fault for each function that allocates or frees strings at more places than are known.
pub fn unknown(tokens: &[Token<'_>]) -> Vec<String> {
    let mut faults = Vec::new();
    for (name, body) in functions(tokens) {
        let parameters = tokens[..body.start].iter().rposition(|token| token.text == name);
        let found = [
            ("allocates", ALLOCATORS, allocations(&tokens[body.clone()])),
            ("frees", FREERS, frees(&tokens[parameters.unwrap_or(body.start)..body.end])),
        ];
        for (verb, table, places) in found {
            if places > table.iter().find(|known| known.0 == name).map_or(0, |known| known.1) {
                faults.push(format!(
                    "{name} {verb} a string at a place that strprof has no hook for"
                ));
            }
        }
    }
    faults
}

/// The calls that give the allocator a variable which was last declared as a pointer to a string.
fn frees(function: &[Token<'_>]) -> usize {
    let frees_a_string = |&at: &usize| {
        let call = || function[at..].iter().take(6).map(|token| token.text);
        let Some(variable) = call().nth(4).filter(|_| call().nth(5) == Some(")")) else {
            return false;
        };
        let declared = function[..at]
            .array_windows()
            .rposition(|[star, name]| star.text == "*" && name.text == variable);
        let declaration = function[..declared.unwrap_or(0)]
            .rsplit(|token| [";", "{", "}", "("].contains(&token.text))
            .next();
        let kind = declaration.into_iter().flatten().rfind(|token| {
            token.text.starts_with("JS") || ["char", "void", "uint8_t"].contains(&token.text)
        });
        kind.is_some_and(|kind| STRING_TYPES.contains(&kind.text))
    };
    (0..function.len())
        .filter(|&at| ["js_free", "js_free_rt"].contains(&function[at].text))
        .filter(frees_a_string)
        .count()
}

/// The calls that allocate by a string's own function, by its size, or into a pointer to one.
fn allocations(body: &[Token<'_>]) -> usize {
    let statements = || body.split(|token| [";", "{", "}"].contains(&token.text));
    let is_string_type = |token: &Token<'_>| STRING_TYPES.contains(&token.text);
    let declarations = statements().filter(|tokens| tokens.first().is_some_and(is_string_type));
    let pointers =
        declarations.flat_map(|tokens| tokens.array_windows()).filter(|[star, _]| star.text == "*");
    let pointers = Vec::from_iter(pointers.map(|[_, name]| name.text));
    let count = |statement: &[Token<'_>]| {
        let is_of_string = statement.iter().any(is_string_type)
            || matches!(statement, [to, equals, ..] if equals.text == "=" && pointers.contains(&to.text));
        let calls = statement
            .array_windows()
            .filter_map(|[name, next]| (next.text == "(").then_some(name.text));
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
