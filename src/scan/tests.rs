//! Every SIMD level, length and offset against the definitions.

use super::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

fn levels() -> Vec<Level> {
    let best = Level::new();
    let mut levels = vec![Level::baseline(), best];
    #[cfg(any(target_arch = "x86", target_arch = "x86_64"))]
    levels.extend(
        [best.as_sse4_2().map(Level::Sse4_2), best.as_avx2().map(Level::Avx2)]
            .into_iter()
            .flatten(),
    );
    levels.push(Level::fallback());
    levels
}

fn naive(units: impl IntoIterator<Item = u16>) -> Scan {
    let units: Vec<u16> = units.into_iter().collect();
    let all_below = |limit| units.iter().all(|&unit| unit < limit);
    let need = match (all_below(0x80), all_below(0x100)) {
        (true, _) => Need::Ascii,
        (_, true) => Need::Latin1,
        _ => Need::Utf16,
    };
    Scan { length: units.len(), need, nuls: units.iter().filter(|&&unit| unit == 0).count() }
}

fn check(chars: Chars<'_>, expected: Scan) {
    for level in levels() {
        assert_eq!(chars.scan(level), expected, "{chars:?} at {level:?}");
    }
    let length = chars.fixed_length();
    let probes = [(chars.probe_short(), 1..=SHORT), (chars.probe(), 1..=MEDIUM)];
    for (probe, lengths) in probes {
        assert_eq!(probe.is_some(), lengths.contains(&length), "{chars:?}");
        if let Some(probe) = probe.filter(|&probe| !chars.needs_decoding(probe)) {
            let is_plain = expected.need == Need::Ascii && expected.nuls == 0;
            assert_eq!(
                (length, probe.need(), probe.has_nul(), probe.is_plain()),
                (expected.length, expected.need, expected.nuls > 0, is_plain),
                "{chars:?}"
            );
        }
    }
}

/// Checks `text` in each encoding that holds it, between neighbours that would change the answer.
fn check_at(offset: usize, text: &str) {
    fn framed<T: Copy>(offset: usize, units: &[T], poison: [T; 2]) -> Vec<T> {
        let around = |count| poison.into_iter().cycle().take(count);
        around(offset).chain(units.iter().copied()).chain(around(64)).collect()
    }
    let expected = naive(text.encode_utf16());
    let units: Vec<u16> = text.encode_utf16().collect();
    check(Chars::Utf16(&framed(offset, &units, [0, 0xffff])[offset..][..units.len()]), expected);
    check(
        Chars::Utf8(&framed(offset, text.as_bytes(), [0, 0xff])[offset..][..text.len()]),
        expected,
    );
    check(Chars::CodePoints(text.as_bytes()), Scan { length: text.chars().count(), ..expected });
    if let Ok(bytes) = units.iter().map(|&unit| u8::try_from(unit)).collect::<Result<Vec<_>, _>>() {
        check(Chars::Latin1(&framed(offset, &bytes, [0, 0xff])[offset..][..bytes.len()]), expected);
    }
}

#[test]
fn one_odd_character_at_every_position() {
    for length in (1..=70).chain([95, 96, 97, 127, 128, 129, 330]) {
        for position in 0..length {
            for odd in ['\0', '\x7f', '\u{80}', 'ÿ', '\u{100}', '\u{8000}', '🎉'] {
                let text: String =
                    (0..length).map(|i| if i == position { odd } else { '\x01' }).collect();
                check_at(position % 64, &text);
            }
        }
    }
}

#[test]
fn odd_characters_anywhere_in_a_text_that_is_skipped_in_blocks() {
    for length in [255, 256, 511, 513, 1023, 1024, 1100, 2200] {
        for position in 0..length {
            for odd in [['\0', 'a'], ['\u{80}', 'a'], ['ÿ', '\0'], ['\0', 'é']] {
                let mut text = vec!['\x01'; length];
                (text[position * 7 % length], text[position]) = (odd[1], odd[0]);
                check_at(position * 5 % 64, &String::from_iter(text));
            }
        }
    }
}

#[test]
fn every_length_at_every_offset() {
    for length in 0..400 {
        let text: String = "a\0é".chars().cycle().take(length).collect();
        (0..64).for_each(|offset| check_at(offset, &text));
    }
}

#[test]
fn lane_counts_do_not_overflow() {
    for unit in ["a", "\0", "é", "🎉"] {
        (0..3).for_each(|offset| check_at(offset, &unit.repeat(70_001)));
    }
    for ((byte, units), level) in [(0x80, 0), (0xf0, 2)]
        .into_iter()
        .flat_map(|case| levels().into_iter().map(move |level| (case, level)))
    {
        assert_eq!(Chars::Utf8(&[byte; 70_002][1..]).scan(level).length, 70_001 * units);
    }
}

#[test]
fn wide_and_astral_characters_are_found_anywhere() {
    for (level, position) in
        levels().into_iter().flat_map(|it| [0, 1023, 1024, 2999].map(|at| (it, at)))
    {
        for odd in ['€', '\u{d7ff}', '\u{e000}', '\u{ffff}', '🎉'] {
            let text = String::from_iter((0..3000).map(|i| if i == position { odd } else { 'ÿ' }));
            let units = Vec::from_iter(text.encode_utf16());
            let (utf16, wide) = (Chars::Utf16(&units), odd.len_utf16() as u64);
            assert_eq!(utf16.has_astral(level), wide == 2);
            assert_eq!(Chars::Utf8(text.as_bytes()).has_astral(level), wide == 2);
            assert_eq!(
                [wide, wide - 1].map(|most| utf16.wide_units(level, most)),
                [Some(wide), None]
            );
        }
        assert!(Chars::CodePoints(b"a\xed\xa0\xbc\xed\xbe\x89").has_astral(level));
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn any_text(offset in 0..64usize, text in "[\\x00a-c]{0,300}[\\x00é]{0,9}\\PC{0,99}") {
        check_at(offset, &text);
    }

    #[test]
    fn any_units(units in prop::collection::vec(any::<u16>(), 0..200)) {
        check(Chars::Utf16(&units), naive(units.iter().copied()));
    }

    #[test]
    fn invalid_utf8_is_the_same_at_every_level(bytes in prop::collection::vec(any::<u8>(), 0..600)) {
        let units = |&byte: &u8| usize::from(byte & 0xc0 != 0x80) + usize::from(byte >= 0xf0);
        for level in levels() {
            prop_assert_eq!(Chars::Utf8(&bytes).scan(level).length, bytes.iter().map(units).sum::<usize>());
        }
    }
}
