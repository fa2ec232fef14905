//! A heap snapshot where a profile is expected.

use anyhow::{Result, ensure};
use encoding_rs_io::DecodeReaderBytesBuilder;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::io::Read;
use std::path::Path;
use strprof::Profile;
use strprof_snapshot::{Error, MAX_BYTES, Options};

/// By its first key, or by its name if it is too damaged to have one.
pub fn is_start_of_one(start: &[u8], path: &Path) -> bool {
    match encoding_rs::UTF_8.decode(start).0.split('"').nth(1) {
        Some("snapshot" | "edges") => true,
        Some("format") => false,
        _ => path.extension().is_some_and(|end| end.eq_ignore_ascii_case("heapsnapshot")),
    }
}

/// With progress shown on a terminal.
pub fn read(source: impl Read, size: u64, show_contents: bool) -> Result<Profile> {
    ensure!(size <= MAX_BYTES, Error::TooLarge);
    let style = ProgressStyle::with_template("Reading the snapshot {wide_bar} {decimal_bytes}")?;
    let progress = ProgressBar::new(size).with_style(style).with_finish(ProgressFinish::AndClear);
    let text = DecodeReaderBytesBuilder::new()
        .utf8_passthru(true)
        .strip_bom(true)
        .build(progress.wrap_read(source));
    Ok(strprof_snapshot::read(text, &Options { show_contents, ..Options::default() })?)
}
