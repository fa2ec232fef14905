//! pprof's gzipped protocol buffer. Only the fields that we fill are declared.

use super::{METRICS, Metric, whole_sites};
use flate2::{Compression, write::GzEncoder};
use prost::Message;
use std::collections::HashMap;
use std::io::{self, Write};
use strprof::profile::Profile;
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
    #[prost(int64, tag = "3")]
    column: i64,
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

pub fn write(profile: &Profile, metric: &Metric, out: &mut dyn Write) -> io::Result<()> {
    // pprof shows the last by default.
    let others = METRICS.iter().filter(|other| other.name != metric.name && other.needs.0(profile));
    let (sites, columns) = (whole_sites(profile), Vec::from_iter(others.chain([metric])));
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
    pprof.sample_type.extend(columns.iter().map(|Metric { sample_type: [name, unit], .. }| {
        ValueType { name: string(name), unit: string(unit) }
    }));

    let mut function_ids = HashMap::new();
    for (frame, id) in sites.frames.iter().zip(1..) {
        // pprof tells functions apart by their names.
        let name = match frame.function.starts_with('(') && frame.is_script() {
            true => format!(
                "{}@{}",
                frame.function.trim_matches(['(', ')']),
                frame.function_start().location()
            ),
            false => frame.function.clone(),
        };
        let key @ (name, filename, start_line) =
            (string(&name), string(&frame.file), frame.function_line.into());
        let function_id = *function_ids.entry(key).or_insert_with(|| {
            pprof.function.push(Function { id, name, filename, start_line });
            id
        });
        pprof.location.push(Location {
            id,
            line: vec![Line { function_id, line: frame.line.into(), column: frame.column.into() }],
        });
    }
    pprof.sample.extend(sites.samples.iter().map(|sample| {
        Sample {
            location_id: sites.path(sample.stack).map(|frame| frame as u64 + 1).collect(),
            value: columns
                .iter()
                .map(|metric| (metric.read)(&sample.weight).try_into().unwrap_or(i64::MAX))
                .collect(),
            label: vec![Label { key: string("cause"), text: string(sample.cause.name()) }],
        }
    }));

    let mut gzip = GzEncoder::new(out, Compression::fast());
    gzip.write_all(&pprof.encode_to_vec())?;
    gzip.finish().map(drop)
}
