//! Any bytes, at any offset, in each encoding, against the naive model.

#![no_main]

use strprof::{StringProfiler, Text};
use strprof_fuzz::model::{Event, exact, expected};

libfuzzer_sys::fuzz_target!(|input: (u8, u8, &[u8])| {
    let (offset, repeats, bytes) =
        (usize::from(input.0 % 64), usize::from(input.1 / 16) + 1, input.2);
    let bytes = bytes.repeat(repeats);
    let units: Vec<u16> =
        bytes.as_chunks().0.iter().map(|&unit| u16::from_le_bytes(unit)).collect();
    let text = String::from_utf8_lossy(&bytes);
    let latin1 = bytes.get(offset..).unwrap_or_default();
    let utf16 = units.get(offset..).unwrap_or_default();
    let utf8 = text.get(offset..).unwrap_or(&text);

    let profiler = StringProfiler::new();
    // The first string takes the slow path, whatever it is.
    let texts = [Text::Unscanned(0), Text::Latin1(latin1), Text::Utf16(utf16), Text::Utf8(utf8)];
    texts.into_iter().for_each(|text| profiler.record_string(text));
    let events = [
        Event::Unscanned(0),
        Event::Latin1(latin1.into()),
        Event::Utf16(utf16.into()),
        Event::Utf8(utf8.into()),
    ];
    assert_eq!(exact(profiler.snapshot()), expected(&events));
});
