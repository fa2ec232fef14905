//! Whatever the reader accepts is a profile that everything after it can use.
//!
//! Random bytes are seldom JSON, so the input is also taken as a list of edits to a real profile.

#![no_main]

use serde_json::Value;
use std::sync::LazyLock;
use strprof::Profile;
use strprof::profile::sum;

static FIXTURES: LazyLock<[Value; 2]> = LazyLock::new(|| {
    [
        include_str!("../../tests/fixtures/version-1.json"),
        include_str!("../../tests/fixtures/version-2.json"),
    ]
    .map(|text| serde_json::from_str(text).unwrap())
});

/// A path, a number, how far to shift it, and a text.
type Edit<'a> = (Vec<u8>, u64, u8, &'a str);

/// Follows `path` down, and changes what it finds there.
fn edit(value: &mut Value, path: &[u8], number: u64, text: &str) {
    match (value, path) {
        (Value::Array(items), [step, rest @ ..]) if !items.is_empty() => {
            let index = usize::from(*step) % items.len();
            edit(&mut items[index], rest, number, text);
        }
        (Value::Object(fields), [step, rest @ ..]) if !fields.is_empty() => {
            let index = usize::from(*step) % fields.len();
            edit(fields.values_mut().nth(index).unwrap(), rest, number, text);
        }
        (Value::Array(items), []) if number.is_multiple_of(2) => items.truncate(text.len()),
        (Value::Array(items), []) => items.extend(items.first().cloned()),
        (Value::String(old), _) => *old = text.into(),
        (other, _) => *other = number.into(),
    }
}

fn check(text: &str) {
    let Ok(profile) = Profile::from_json(text) else { return };
    strprof_fuzz::check_profile(&profile);
    assert_eq!(sum(profile.length_rows().map(|row| row.strings())), profile.totals.strings);
    let doubled = Profile::merge([profile.clone(), profile.clone()]);
    assert_eq!(doubled.totals.bytes, profile.totals.bytes.saturating_mul(2));
    strprof_fuzz::check_profile(&doubled);
}

libfuzzer_sys::fuzz_target!(|input: (Vec<Edit<'_>>, &str)| {
    let mut edited = FIXTURES[input.0.len() % 2].clone();
    for (path, number, shift, text) in input.0 {
        edit(&mut edited, &path, number >> (shift % 64), text);
    }
    check(&edited.to_string());
    check(input.1);
});
