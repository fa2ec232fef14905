//! A script's text, by line and column. Only a line feed ends a line, as in editors.

use super::decode::Position;
use std::borrow::Cow;
use std::cell::OnceCell;
use strprof::Columns;

/// A line may be a whole bundle, so columns are counted from the nearest multiple of this many bytes.
const STRIDE: usize = 128;

pub struct Text {
    bytes: Vec<u8>,
    line_starts: Vec<usize>,
    /// For each kind of [`Columns`]: how many come before each stride.
    counts: [OnceCell<Vec<usize>>; 3],
}

/// The columns that a byte of UTF-8 starts.
fn width(byte: u8, columns: Columns) -> usize {
    match (columns, byte) {
        (Columns::Bytes, _) => 1,
        (_, 0x80..0xc0) => 0,
        (Columns::Utf16, 0xf0..) => 2,
        _ => 1,
    }
}

fn count(bytes: &[u8], columns: Columns) -> usize {
    bytes.iter().map(|&byte| width(byte, columns)).sum()
}

impl Text {
    pub fn new(bytes: Vec<u8>) -> Self {
        let ends = memchr::memchr_iter(b'\n', &bytes).map(|end| end + 1);
        Self {
            line_starts: [0].into_iter().chain(ends).collect(),
            bytes,
            counts: Default::default(),
        }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// From 1, without its line end.
    pub fn line(&self, line: u32) -> Option<Cow<'_, str>> {
        let start = *self.line_starts.get((line as usize).checked_sub(1)?)?;
        let end = self.line_starts.get(line as usize).map_or(self.bytes.len(), |next| next - 1);
        let line = &self.bytes[start..end];
        Some(String::from_utf8_lossy(line.strip_suffix(b"\r").unwrap_or(line)))
    }

    fn counts(&self, columns: Columns) -> &[usize] {
        self.counts[columns as usize].get_or_init(|| {
            let sums = self.bytes.chunks(STRIDE).scan(0, |sum, stride| {
                *sum += count(stride, columns);
                Some(*sum)
            });
            [0].into_iter().chain(sums).collect()
        })
    }

    fn columns_before(&self, offset: usize, columns: Columns) -> usize {
        let stride = offset / STRIDE;
        self.counts(columns)[stride] + count(&self.bytes[stride * STRIDE..offset], columns)
    }

    /// The byte at a position whose column counts `columns`, if the line is that long.
    pub fn offset(&self, Position { line, column }: Position, columns: Columns) -> Option<usize> {
        let start = *self.line_starts.get(line as usize)?;
        let wanted = self.columns_before(start, columns) + column as usize;
        let stride = self.counts(columns).partition_point(|&before| before <= wanted) - 1;
        let mut before = self.counts(columns)[stride];
        let is_past = |&byte: &u8| {
            before += width(byte, columns);
            before > wanted
        };
        let offset =
            stride * STRIDE + self.bytes.get(stride * STRIDE..)?.iter().position(is_past)?;
        self.line_starts.get(line as usize + 1).is_none_or(|&next| offset < next).then_some(offset)
    }

    /// The position of a byte, in UTF-16 units.
    pub fn position(&self, offset: usize) -> Position {
        let line = self.line_starts.partition_point(|&start| start <= offset) - 1;
        let [start, here] =
            [self.line_starts[line], offset].map(|at| self.columns_before(at, Columns::Utf16));
        Position { line: line as u32, column: (here - start) as u32 }
    }

    /// Where each line starts for a tool that takes U+2028 and U+2029 for line ends too, as
    /// JavaScript does. `None` if the text has neither.
    pub fn javascript_lines(&self) -> Option<Vec<Position>> {
        let ends = ["\u{2028}", "\u{2029}"].map(|end| memchr::memmem::find_iter(&self.bytes, end));
        let mut starts =
            Vec::from_iter(ends.into_iter().flatten().map(|end| self.position(end + 3)));
        (!starts.is_empty()).then(|| {
            starts.extend(
                (0..self.line_starts.len() as u32).map(|line| Position { line, column: 0 }),
            );
            starts.sort_unstable();
            starts
        })
    }
}

/// A position that goes by [`Text::javascript_lines`], as one that goes by line feeds.
pub fn by_line_feeds(position: Position, starts: &[Position]) -> Position {
    starts.get(position.line as usize).map_or(position, |start| Position {
        line: start.line,
        column: start.column.saturating_add(position.column),
    })
}

/// A line before and from a column of UTF-16 units, which counts from 0.
pub fn split_at_column(line: &str, column: u32) -> (&str, &str) {
    let mut units = 0;
    let is_past = |&(_, c): &(usize, char)| {
        units += c.len_utf16();
        units > column as usize
    };
    line.split_at(line.char_indices().find(is_past).map_or(line.len(), |(at, _)| at))
}
