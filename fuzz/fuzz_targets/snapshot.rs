//! Whatever the reader of heap snapshots accepts gives a sound profile, whose strings are those of the file.
//!
//! Random bytes are seldom a snapshot, so the input is also taken as a list of edits to a real one.

#![no_main]

use serde_json::Value;
use std::sync::LazyLock;
use strprof_snapshot::{Options, read};

const SMALL: &str = include_str!("../../cli/tests/cli/fixtures/small.heapsnapshot");
const NODE_FIELDS: usize = 6;
const STRING_TYPES: [u64; 3] = [2, 10, 11];

static PARSED: LazyLock<Value> = LazyLock::new(|| serde_json::from_str(SMALL).unwrap());

/// Which array, a place in it, a number, how far to shift that, and a text.
type Edit<'a> = (u8, u8, u32, u8, &'a str);

libfuzzer_sys::fuzz_target!(|input: (Vec<Edit<'_>>, bool, u16, &[u8])| {
    let (edits, show_contents, cut, bytes) = input;
    let options = Options { show_contents, ..Options::default() };
    let mut edited = PARSED.clone();
    for (array, place, number, shift, text) in edits {
        let array =
            edited[["nodes", "edges", "strings"][usize::from(array % 3)]].as_array_mut().unwrap();
        let place = usize::from(place) % array.len();
        array[place] =
            if array[place].is_string() { text.into() } else { (number >> (shift % 32)).into() };
    }
    if let Ok(profile) = read(edited.to_string().as_bytes(), &options) {
        strprof_fuzz::check_profile(&profile);
        let nodes = edited["nodes"].as_array().unwrap().chunks(NODE_FIELDS);
        let strings = nodes.filter(|node| STRING_TYPES.contains(&node[0].as_u64().unwrap()));
        assert_eq!(
            profile.live.unwrap().end_bytes,
            strings.map(|node| node[3].as_u64().unwrap()).sum::<u64>()
        );
    }

    let (start, end) = SMALL.as_bytes().split_at(usize::from(cut) % SMALL.len());
    if let Ok(profile) = read(&[start, bytes, end].concat()[..], &options) {
        strprof_fuzz::check_profile(&profile);
    }
});
