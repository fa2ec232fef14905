//! pprof's gzipped protocol buffer. Only the fields that we fill are declared.

use super::{Metric, whole_sites};
use flate2::{Compression, write::GzEncoder};
use prost::Message;
use std::collections::HashMap;
use std::io::{self, Write};
use strprof::profile::{Profile, Weight};
use strprof::report::{escape, headline};

#[derive(Message)]
struct Pprof {
    #[prost(message, repeated, tag = "1")]
    sample_type: Vec<ValueType>,
    #[prost(message, repeated, tag = "2")]
    sample: Vec<Sample>,
    #[prost(message, repeated, tag = "4")]
    location: Vec<Location>,
    #[prost(message, repeated, tag = "5")]
    function: Vec<Function>,
    #[prost(string, repeated, tag = "6")]
    string_table: Vec<String>,
    #[prost(int64, repeated, tag = "13")]
    comment: Vec<i64>,
}

#[derive(Message)]
struct ValueType {
    #[prost(int64, tag = "1")]
    name: i64,
    #[prost(int64, tag = "2")]
    unit: i64,
}

#[derive(Message)]
struct Sample {
    /// Innermost first.
    #[prost(uint64, repeated, tag = "1")]
    location_id: Vec<u64>,
    #[prost(int64, repeated, tag = "2")]
    value: Vec<i64>,
    #[prost(message, repeated, tag = "3")]
    label: Vec<Label>,
}

#[derive(Message)]
struct Label {
    #[prost(int64, tag = "1")]
    key: i64,
    #[prost(int64, tag = "2")]
    text: i64,
}

#[derive(Message)]
struct Location {
    #[prost(uint64, tag = "1")]
    id: u64,
    #[prost(message, repeated, tag = "4")]
    line: Vec<Line>,
}

#[derive(Message)]
struct Line {
    #[prost(uint64, tag = "1")]
    function_id: u64,
    #[prost(int64, tag = "2")]
    line: i64,
}

#[derive(Message)]
struct Function {
    #[prost(uint64, tag = "1")]
    id: u64,
    #[prost(int64, tag = "2")]
    name: i64,
    #[prost(int64, tag = "4")]
    filename: i64,
    #[prost(int64, tag = "5")]
    start_line: i64,
}

type Column = (&'static str, &'static str, fn(&Weight) -> u64);

/// pprof shows the last by default.
fn columns(profile: &Profile, metric: Metric) -> Vec<Column> {
    let live: [Column; 2] =
        [("live_peak", "bytes", |w| w.peak_bytes), ("live_end", "bytes", |w| w.end_bytes)];
    let mut made: [Column; 2] =
        [("strings", "count", |w| w.strings), ("bytes", "bytes", |w| w.bytes)];
    if metric == Metric::Strings {
        made.reverse();
    }
    live.into_iter().filter(|_| profile.live.is_some()).chain(made).collect()
}

pub fn write(profile: &Profile, metric: Metric, out: &mut dyn Write) -> io::Result<()> {
    let (sites, columns) = (whole_sites(profile), columns(profile, metric));
    let mut pprof = Pprof::default();
    let mut string_ids = HashMap::new();
    let mut string = |text: &str| {
        *string_ids.entry(text.to_owned()).or_insert_with(|| {
            // pprof prints names as they are.
            pprof.string_table.push(escape(text));
            pprof.string_table.len() as i64 - 1
        })
    };
    string("");
    pprof.comment.push(string(&headline(profile)));
    pprof.sample_type.extend(
        columns.iter().map(|(name, unit, _)| ValueType { name: string(name), unit: string(unit) }),
    );

    let mut function_ids = HashMap::new();
    for (frame, id) in sites.frames.iter().zip(1..) {
        let key @ (name, filename, start_line) =
            (string(&frame.function), string(&frame.file), frame.function_line.into());
        let function_id = *function_ids.entry(key).or_insert_with(|| {
            pprof.function.push(Function { id, name, filename, start_line });
            id
        });
        pprof
            .location
            .push(Location { id, line: vec![Line { function_id, line: frame.line.into() }] });
    }
    pprof.sample.extend(sites.samples.iter().map(|sample| {
        Sample {
            location_id: sites.path(sample.stack).map(|frame| frame as u64 + 1).collect(),
            value: columns
                .iter()
                .map(|(.., value)| value(&sample.weight).try_into().unwrap_or(i64::MAX))
                .collect(),
            label: vec![Label { key: string("cause"), text: string(sample.cause.name()) }],
        }
    }));

    let mut gzip = GzEncoder::new(out, Compression::fast());
    gzip.write_all(&pprof.encode_to_vec())?;
    gzip.finish().map(drop)
}
