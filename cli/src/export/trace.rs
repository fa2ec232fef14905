//! Trace Event JSON, for Perfetto and Chrome's trace viewer. Times are in microseconds.

use serde_json::{Value, json};
use strprof::profile::{Profile, Timeline};

pub fn events(profile: &Profile, timeline: &Timeline) -> Value {
    let mut events = vec![
        json!({"ph": "M", "pid": 1, "name": "process_name", "args": {"name": profile.meta.engine}}),
    ];
    for mark in &timeline.marks {
        // A thread's phases follow each other, so they nest as Perfetto requires.
        let (name, tid, ts) = (&mark.name, u64::from(mark.thread) + 1, mark.at_us);
        events.push(json!({
            "ph": "X", "cat": "phase", "pid": 1, "tid": tid, "ts": ts, "name": name,
            "dur": mark.duration_us,
        }));
        events.push(json!({
            "ph": "i", "cat": "mark", "pid": 1, "tid": tid, "ts": ts, "name": name, "s": "t",
        }));
    }

    let mut count = |name: &str, ts: u64, value: u64| {
        events.push(json!({"ph": "C", "pid": 1, "ts": ts, "name": name, "args": {"value": value}}))
    };
    let (mut strings, mut bytes) = (0u64, 0u64);
    for (point, index) in timeline.points.iter().zip(0u64..) {
        let [start, end] =
            [index, index + 1].map(|index| index.saturating_mul(timeline.interval_us));
        (strings, bytes) =
            (strings.saturating_add(point.strings), bytes.saturating_add(point.bytes));
        count("strings so far", end, strings);
        count("bytes so far", end, bytes);
        count("strings per interval", start, point.strings);
        count("bytes per interval", start, point.bytes);
        if profile.live.is_some() {
            count("live bytes", start, point.live_bytes);
        }
    }
    json!({"displayTimeUnit": "ms", "traceEvents": events})
}
