//! Accumulation, merging, the file and the advice, each against a naive model.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use strprof::Profile;
use strprof::report::{self, Cell, Layout, Rows};
use strprof_testing::model::{Event, KINDS, exact, expected, recorded};
use strprof_testing::to_json;

fn length() -> impl Strategy<Value = usize> {
    let near_a_power = (0..40u32, 0..3usize).prop_map(|(log, off)| (1 << log) + off - 1);
    prop_oneof![4 => 0..40usize, 2 => 8700..8800usize, 3 => near_a_power]
}

fn event(length: impl Strategy<Value = usize> + 'static) -> impl Strategy<Value = Event> {
    let length = length.boxed();
    let pair = || (length.clone(), length.clone());
    let text = || {
        prop_oneof![
            "[a-z]{0,40}",
            "[\\x00aé]{0,9}",
            "[a\\x00é€🎉]{0,200}",
            (8760..8775usize).prop_map(|n| "é".repeat(n))
        ]
    };
    prop_oneof![
        vec(any::<u8>(), 0..40).prop_map(Event::Latin1),
        vec(any::<u16>(), 0..9).prop_map(Event::Utf16),
        text().prop_map(|text| Event::Utf16(text.encode_utf16().collect())),
        text().prop_map(Event::Utf8),
        length.clone().prop_map(Event::Unscanned),
        (pair(), 0..4usize).prop_map(|((left, right), kind)| Event::Concat(
            left,
            right,
            KINDS[kind]
        )),
        pair().prop_map(|(length, depth)| Event::Flatten(length, depth)),
        pair().prop_map(|(length, parent)| Event::Slice(length, parent)),
        pair().prop_map(|(length, parent)| Event::Substring(length, parent)),
        Just(Event::EmptyRequest),
        Just(Event::SingleCharRequest),
    ]
}

fn events() -> impl Strategy<Value = Vec<Event>> {
    vec(event(prop_oneof![20 => length(), 1 => any::<usize>(), 1 => Just(usize::MAX)]), 0..60)
}

/// A profile with every section, whose stacks follow from the number of each string.
fn full_profile(events: &[Event]) -> Profile {
    let mut options = strprof::Options::default();
    (options.live, options.show_contents) = (true, true);
    let profiler = strprof::StringProfiler::with_options(options);
    let mut calls = events.len() as u32;
    profiler.set_stack_source(move |stack| {
        calls += 1;
        for depth in 0..calls % 4 {
            stack.push(strprof::Frame {
                function: ["f", "g\u{1b}é"][(calls % 2) as usize],
                file: "a.js",
                line: (calls + depth) % 5,
                function_line: 1,
            });
        }
    });
    for (id, event) in events.iter().enumerate() {
        event.record_as(&profiler, id);
        profiler.record_freed(id / 3);
        if matches!(event, Event::EmptyRequest) {
            profiler.mark(["a", "b"][id % 2]);
        }
    }
    profiler.snapshot()
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        cases: 128,
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_sequence_matches_the_model(events in events()) {
        prop_assert_eq!(exact(recorded(&events)), expected(&events));
        prop_assert_eq!(exact(full_profile(&events)), expected(&events));
    }

    #[test]
    fn the_three_encodings_agree(bytes in vec(any::<u8>(), 0..300)) {
        let text: String = bytes.iter().map(|&byte| char::from(byte)).collect();
        let needs = |event| {
            let Profile { lengths, totals, .. } = recorded(&[event]);
            (lengths[0].length, lengths[0].ascii, lengths[0].latin1, lengths[0].utf16, totals.nul_chars)
        };
        prop_assert_eq!(needs(Event::Utf16(text.encode_utf16().collect())), needs(Event::Latin1(bytes.clone())));
        prop_assert_eq!(needs(Event::Utf8(text)), needs(Event::Latin1(bytes)));
    }

    #[test]
    fn merging_equals_recording_both_in_any_order(a in events(), b in events(), c in events()) {
        let all = expected(&[&a[..], &b, &c].concat());
        let [a, b, c] = [a, b, c].map(|events| full_profile(&events));
        let merge = |x: &Profile, y: &Profile| Profile::merge([x.clone(), y.clone()]);
        prop_assert_eq!(merge(&a, &b), merge(&b, &a));
        prop_assert_eq!(merge(&merge(&a, &b), &c), merge(&a, &merge(&b, &c)));
        prop_assert_eq!(exact(Profile::merge([a, b, c])), all);
    }

    #[test]
    fn saving_and_loading_changes_nothing(events in events()) {
        let profile = full_profile(&events);
        prop_assert_eq!(Profile::from_json(&to_json(&profile)), Ok(profile));
    }

    #[test]
    fn counts_pass_32_bits_and_then_saturate(events in events(), doublings in 33..70u32) {
        let mut profile = full_profile(&events);
        let strings = u128::from(profile.totals.strings) << doublings;
        for _ in 0..doublings {
            profile = Profile::merge([profile.clone(), profile]);
        }
        prop_assert_eq!(profile.totals.strings, strings.try_into().unwrap_or(u64::MAX));
        let advice: String = report::advice(&profile, &Layout::default()).iter().map(ToString::to_string).collect();
        for line in (report::text(&profile, Rows::All) + &advice).lines() {
            prop_assert!(line.chars().count() <= 100 && !line.contains(char::is_control), "{line}");
        }
        prop_assert_eq!(Profile::from_json(&to_json(&profile)), Ok(profile));
    }

    #[test]
    fn advice_agrees_with_the_raw_strings(
        events in vec(event(length()), 0..80),
        header in 0..40u64,
        align in 1..33u64,
    ) {
        let mut layout = Layout::default();
        (layout.header, layout.align) = (header, align);
        let tables = report::advice(&recorded(&events), &layout);
        prop_assert!(tables.iter().map(|table| table.id).eq(report::ADVICE_IDS));
        check_layout_advice(&events, &layout, &tables[..4]);
        check_operation_advice(&events, &tables[4..]);
    }
}

fn check_layout_advice(events: &[Event], layout: &Layout, tables: &[report::Table]) {
    let [storage, inline, caches, size_classes] = tables else { unreachable!() };
    let Layout { header, align, .. } = *layout;
    let column = |table: &report::Table, index: usize| {
        Vec::from_iter(table.rows.iter().map(|row| row[index].clone()))
    };
    let counts = |counts: &[u64]| Vec::from_iter(counts.iter().copied().map(Cell::Count));

    let size = |bytes: usize| (bytes as u64 + header).div_ceil(align) * align;
    let strings: Vec<_> =
        events.iter().filter_map(|event| Some((event, event.content()?))).collect();
    let sum = |each: &dyn Fn(&Event, &[u16], usize) -> u64| {
        strings.iter().map(|(event, (units, bytes))| each(event, units, *bytes)).sum::<u64>()
    };
    let narrowest = |units: &[u16], limit| {
        units.len() * if units.iter().all(|&unit| unit < limit) { 1 } else { 2 }
    };
    let mut storage = column(storage, 1);
    let (Cell::Count(utf8), Cell::Count(stored)) = (storage.remove(4), storage.remove(0)) else {
        unreachable!()
    };
    // Only in a row with UTF-8 beyond ASCII is the rounding an average.
    let is_varied = |length| {
        strings.iter().any(|(event, (units, bytes))| {
            matches!(event, Event::Utf8(_)) && units.len() == length && *bytes > length
        })
    };
    let leeway = sum(&|_, units, _| align * u64::from(is_varied(units.len())));
    assert!(stored.abs_diff(sum(&|_, _, bytes| size(bytes))) <= leeway);
    let least = sum(&|_, units, _| size(String::from_utf16_lossy(units).len()));
    let most = sum(&|_, units, _| {
        size(units.len() * if units.iter().all(|&unit| unit < 0x80) { 1 } else { 3 })
    });
    assert!(least <= utf8 + leeway && utf8 <= most + leeway);
    assert_eq!(
        storage,
        counts(&[
            sum(&|_, units, _| size(2 * units.len())),
            sum(&|_, units, _| size(narrowest(units, 0x100))),
            sum(&|_, units, _| size(narrowest(units, 0x80))),
            sum(&|event, units, bytes| if matches!(event, Event::Utf16(_)) {
                size(bytes) - size(narrowest(units, 0x100))
            } else {
                0
            }),
        ])
    );
    let fitting = |each: &dyn Fn(usize) -> u64| {
        counts(&[7, 15, 23, 31].map(|capacity| {
            sum(&|_, units, _| {
                Some(narrowest(units, 0x100)).filter(|&bytes| bytes <= capacity).map_or(0, each)
            })
        }))
    };
    assert_eq!([column(inline, 1), column(inline, 3)], [fitting(&|_| 1), fitting(&size)]);
    for row in &size_classes.rows {
        let slack = sum(&|_, units, _| {
            let needed = narrowest(units, 0x100) as u64 + header;
            let slot = needed.max(header + 1).max(16).next_power_of_two();
            if row[0] == Cell::Count(slot) { slot - needed } else { 0 }
        });
        assert_eq!(row[4], Cell::Count(slack));
    }

    let empty = sum(&|_, units, _| units.is_empty().into())
        + events
            .iter()
            .filter(|event| {
                matches!(
                    event,
                    Event::Unscanned(0)
                        | Event::Flatten(0, _)
                        | Event::Slice(0, _)
                        | Event::Substring(0, _)
                )
            })
            .count() as u64;
    let [narrow, wide] = [1, 2].map(|bytes| {
        sum(&|_, units, _| (units.len() == 1 && narrowest(units, 0x100) == bytes).into())
    });
    assert_eq!(column(caches, 1), counts(&[empty, narrow, wide]));
    assert_eq!(column(caches, 3), counts(&[empty * size(0), narrow * size(1), wide * size(2)]));
}

fn check_operation_advice(events: &[Event], tables: &[report::Table]) {
    let [ropes, flattening, slices] = tables else { unreachable!() };
    let pick = |pick: fn(&Event) -> Option<(usize, usize)>| {
        Vec::from_iter(
            events.iter().filter_map(pick).map(|(key, units)| (key as u64, units as u64)),
        )
    };
    let concats = pick(|event| {
        if let Event::Concat(left, right, _) = *event {
            Some((left.max(right), left + right))
        } else {
            None
        }
    });
    let substrings = pick(|event| {
        if let Event::Slice(length, _) | Event::Substring(length, _) = *event {
            Some((length, length))
        } else {
            None
        }
    });
    for (table, operations) in [(ropes, concats), (slices, substrings)] {
        assert_eq!(table.rows.is_empty(), operations.is_empty());
        for row in &table.rows {
            let Cell::Count(threshold) = row[0] else { unreachable!() };
            let shares = |above: bool| {
                let side = || {
                    operations.iter().filter(move |operation| (operation.0 > threshold) == above)
                };
                [
                    Cell::share(side().count() as u64, operations.len() as u64),
                    Cell::share(side().map(|o| o.1).sum(), operations.iter().map(|o| o.1).sum()),
                ]
            };
            assert_eq!(&row[1..], [shares(false), shares(true)].concat());
        }
    }

    let flattens = pick(|event| {
        if let Event::Flatten(length, depth) = *event { Some((depth.max(1), length)) } else { None }
    });
    let mut listed = 0;
    for row in &flattening.rows {
        let Cell::Lengths([low, high]) = row[0] else { unreachable!() };
        let within = || flattens.iter().filter(|flatten| (low..=high).contains(&flatten.0));
        assert_eq!(
            [&row[1], &row[3]],
            [
                &Cell::Count(within().count() as u64),
                &Cell::Count(within().map(|flatten| flatten.1).sum())
            ]
        );
        listed += within().count();
    }
    assert_eq!(listed, flattens.len());
}
