//! A script's text, by line.

use strprof::Columns;

pub struct Text {
    bytes: Vec<u8>,
    line_starts: Vec<usize>,
}

impl Text {
    pub fn new(bytes: Vec<u8>) -> Self {
        let ends = bytes.iter().zip(1..).filter(|(byte, _)| **byte == b'\n').map(|(_, next)| next);
        Self { line_starts: [0].into_iter().chain(ends).collect(), bytes }
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    pub fn line_count(&self) -> u32 {
        self.line_starts.len() as u32
    }

    /// From 1, without its line end.
    fn raw_line(&self, line: u32) -> Option<&[u8]> {
        let start = *self.line_starts.get((line as usize).checked_sub(1)?)?;
        let end = self.line_starts.get(line as usize).map_or(self.bytes.len(), |next| next - 1);
        let line = &self.bytes[start..end];
        Some(line.strip_suffix(b"\r").unwrap_or(line))
    }

    pub fn line(&self, line: u32) -> Option<std::borrow::Cow<'_, str>> {
        self.raw_line(line).map(String::from_utf8_lossy)
    }

    /// For each character of a line that is not ASCII: the column after it, as an engine counts, and
    /// in UTF-16 units. A line may be a whole bundle, so this is worked out once.
    pub fn wide_characters(&self, line: u32, columns: Columns) -> Vec<(u32, u32)> {
        let line = self.raw_line(line).filter(|line| !line.is_ascii()).unwrap_or_default();
        let (mut own, mut units, mut wide) = (1, 1, Vec::new());
        for c in String::from_utf8_lossy(line).chars() {
            own += match columns {
                Columns::Bytes => c.len_utf8() as u32,
                Columns::CodePoints => 1,
                Columns::Utf16 => c.len_utf16() as u32,
            };
            units += c.len_utf16() as u32;
            wide.extend((!c.is_ascii()).then_some((own, units)));
        }
        wide
    }
}

/// A column in UTF-16 units, given its line's [`Text::wide_characters`].
pub fn utf16_column(column: u32, wide: &[(u32, u32)]) -> u32 {
    let before = wide[..wide.partition_point(|&(own, _)| own <= column)].last();
    before.map_or(column, |&(own, units)| units + (column - own))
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
