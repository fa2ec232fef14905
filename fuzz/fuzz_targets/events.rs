//! Any sequence of calls against the naive model, with stacks, marks and lifetimes.

#![no_main]

use libfuzzer_sys::arbitrary::{Result, Unstructured};
use std::collections::HashMap;
use strprof::profile::sum;
use strprof::{Block, ConcatKind, Frame, Options, StringProfiler};
use strprof_fuzz::model::{Event, KINDS, exact, expected};

fn length(input: &mut Unstructured<'_>) -> Result<usize> {
    Ok(input.arbitrary::<usize>()? >> input.int_in_range(0..=63)?)
}

fn event(input: &mut Unstructured<'_>) -> Result<Event> {
    Ok(match input.int_in_range(0..=10)? {
        0 => Event::Latin1(input.arbitrary()?),
        1 => Event::Latin1(vec![input.arbitrary()?; input.int_in_range(0..=20_000)?]),
        2 => Event::Utf16(input.arbitrary()?),
        3 => Event::Utf8(input.arbitrary()?),
        4 => Event::Unscanned(length(input)?),
        5 => Event::Concat(length(input)?, length(input)?, *input.choose(&KINDS)?),
        6 => Event::Flatten(length(input)?, length(input)?),
        7 => Event::Slice(length(input)?, length(input)?),
        8 => Event::Substring(length(input)?, length(input)?),
        9 => Event::EmptyRequest,
        _ => Event::SingleCharRequest,
    })
}

fn run(mut input: Unstructured<'_>) -> Result<()> {
    let mut options = Options::default();
    (options.sample_bytes, options.live, options.show_contents) =
        (length(&mut input)? as u64, true, input.arbitrary()?);
    let profiler = StringProfiler::with_options(options);
    let (function, mut calls): (String, u32) = (input.arbitrary()?, 0);
    profiler.set_stack_source(move |stack| {
        calls += 1;
        for line in 0..calls * 67 % 150 {
            stack.push(Frame {
                function: &function,
                file: ["", "a.js"][line as usize % 2],
                line: line % 3,
                function_line: 0,
            });
        }
    });
    profiler.set_reference_counter(|id| id % 3);

    let (mut events, mut alive, mut peak) = (Vec::new(), HashMap::new(), 0);
    while !input.is_empty() {
        let (event, id) = (event(&mut input)?, input.int_in_range(1..=8)?);
        match event.content() {
            Some((_, bytes)) => {
                event.record_as(&profiler, id);
                alive.insert(id, bytes as u64);
            }
            None => event.record_as(&profiler, id + 16),
        }
        peak = peak.max(alive.values().sum());
        events.push(event);
        let other = input.int_in_range(1..=8)?;
        match input.int_in_range(0..=5)? {
            0 => profiler.mark(input.arbitrary()?),
            1 => {
                profiler.record_freed(other);
                alive.remove(&other);
            }
            2 if alive.contains_key(&id) && !alive.contains_key(&other) => {
                profiler.record_moved(id, other);
                alive.remove(&id).and_then(|bytes| alive.insert(other, bytes));
            }
            3 if alive.contains_key(&other) => {
                let bytes = alive[&other] as usize + input.int_in_range(0..=1 << 20)?;
                profiler.record_append(bytes, 0, bytes, Block { id: other, size: 0 });
                events.push(Event::Concat(bytes, 0, ConcatKind::Compound));
                alive.insert(other, bytes as u64);
            }
            _ => profiler.record_freed(other + 16),
        }
        peak = peak.max(alive.values().sum());
    }

    let profile = profiler.snapshot();
    strprof_fuzz::check_profile(&profile);
    assert_eq!(
        sum(profile.sites.samples.iter().map(|sample| sample.weight.bytes)),
        profile.totals.bytes
    );
    assert_eq!(sum(profile.phases.iter().map(|phase| phase.strings)), profile.totals.strings);
    assert_eq!(
        profile.live.as_ref().map(|live| (live.peak_bytes, live.end_bytes)),
        Some((peak, alive.values().sum()))
    );
    assert_eq!(exact(profile), expected(&events));
    Ok(())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| run(Unstructured::new(bytes)).unwrap_or(()));
