//! The source map format, as ECMA-426 defines it. A map that breaks any of its rules is refused
//! whole, since a wrong position is worse than none.

use anyhow::{Context, Result, anyhow, bail, ensure};
use serde::Deserialize;
use serde_json::value::RawValue;
use std::borrow::Cow;

/// A line and a column of UTF-16 units. Both count from 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

/// In a [`Mapping`], for a source or a name that it does not have.
pub const NONE: u32 = u32::MAX;

/// The code from `generated` on comes from `original` in a source.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mapping {
    pub generated: Position,
    pub source: u32,
    pub original: Position,
    pub name: u32,
}

pub struct Source {
    /// With the map's `sourceRoot` in front.
    pub url: Option<String>,
    /// Still as JSON, because few of a large map's sources are ever looked at.
    content: Option<Box<RawValue>>,
    pub is_ignored: bool,
}

impl Source {
    pub fn content(&self) -> Option<Vec<u8>> {
        // As bytes, because it may have a lone surrogate.
        serde_json::from_str::<serde_bytes::ByteBuf>(self.content.as_ref()?.get())
            .ok()
            .map(|bytes| bytes.into_vec())
    }
}

/// A map, with any sections joined.
#[derive(Default)]
pub struct Decoded {
    pub sources: Vec<Source>,
    pub names: Vec<String>,
    /// In the order of the generated code.
    pub mappings: Vec<Mapping>,
    pub debug_id: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Json<'a> {
    version: u32,
    #[serde(rename = "file")]
    _file: Option<String>,
    source_root: Option<String>,
    sources: Option<Vec<Option<String>>>,
    sources_content: Option<Vec<Option<Box<RawValue>>>>,
    names: Option<Vec<String>>,
    #[serde(borrow)]
    mappings: Option<Mappings<'a>>,
    ignore_list: Option<Vec<usize>>,
    #[serde(rename = "x_google_ignoreList")]
    old_ignore_list: Option<Vec<usize>>,
    debug_id: Option<String>,
    #[serde(borrow)]
    sections: Option<Vec<Section<'a>>>,
}

#[derive(Deserialize)]
struct Mappings<'a>(#[serde(borrow)] Cow<'a, str>);

#[derive(Deserialize)]
struct Section<'a> {
    offset: Position,
    #[serde(borrow)]
    map: Json<'a>,
}

impl Decoded {
    pub fn from_json(text: &str) -> Result<Self> {
        // A server may put this line in front, to keep a map from being run.
        let text = text
            .strip_prefix(")]}'")
            .map_or(text, |rest| rest.split_once('\n').unwrap_or_default().1);
        // The parser's own message may quote the file, which could be any.
        let mut json: Json<'_> = serde_json::from_str(text).map_err(|error| {
            anyhow!("a fault at line {}, column {}", error.line(), error.column())
        })?;
        let mut map = Self { debug_id: json.debug_id.take(), ..Self::default() };
        map.add(json, Position::default())?;
        Ok(map)
    }

    fn add(&mut self, json: Json<'_>, offset: Position) -> Result<()> {
        ensure!(json.version == 3, "its version is not 3");
        if let Some(sections) = json.sections {
            ensure!(json.mappings.is_none(), "it has both sections and mappings");
            ensure!(
                sections.is_sorted_by(|a, b| a.offset < b.offset),
                "its sections are out of order"
            );
            return sections.into_iter().try_for_each(|section| {
                let start = section.offset.from(offset)?;
                ensure!(
                    self.mappings.last().is_none_or(|last| last.generated <= start),
                    "its sections overlap"
                );
                self.add(section.map, start)
            });
        }
        let (first_source, first_name, first_mapping) =
            (self.sources.len(), self.names.len(), self.mappings.len());
        let root = json.source_root.filter(|root| !root.is_empty());
        let mut contents = json.sources_content.into_iter().flatten();
        for url in json.sources.context("it has no sources")? {
            let content = contents.next().flatten();
            ensure!(
                content.as_ref().is_none_or(|json| json.get().starts_with('"')),
                "a source's content is no text"
            );
            let url = url.map(|url| match &root {
                Some(root) if !url.starts_with('/') && !url.contains("://") => {
                    format!("{}/{url}", root.strip_suffix('/').unwrap_or(root))
                }
                _ => url,
            });
            self.sources.push(Source { url, content, is_ignored: false });
        }
        ensure!(
            contents.flatten().all(|json| json.get().starts_with('"')),
            "a source's content is no text"
        );
        for ignored in json.ignore_list.or(json.old_ignore_list).into_iter().flatten() {
            let source = self.sources[first_source..].get_mut(ignored);
            source.context("it ignores a source that it does not have")?.is_ignored = true;
        }
        self.names.extend(json.names.into_iter().flatten());

        let mappings = json.mappings.context("it has no mappings")?.0;
        self.add_mappings(&mappings, offset, first_source, first_name)?;
        self.mappings[first_mapping..].sort_by_key(|mapping| mapping.generated);
        Ok(())
    }

    fn add_mappings(
        &mut self,
        text: &str,
        offset: Position,
        first_source: usize,
        first_name: usize,
    ) -> Result<()> {
        let index = |value: u32, first: usize, end: usize| {
            let index = first + value as usize;
            ensure!(index < end, "a mapping names a source or a name that it does not have");
            Ok(index as u32)
        };
        // The column, source, original line, original column and name. Each field adds to its own.
        let mut values = [0u32; 5];
        for (group, line) in text.as_bytes().split(|&byte| byte == b';').zip(0..) {
            values[0] = 0;
            for mut segment in group.split(|&byte| byte == b',').filter(|_| !group.is_empty()) {
                let mut fields = 0;
                while let Some(value) = values.get_mut(fields).filter(|_| !segment.is_empty()) {
                    let sum = i32::try_from(i64::from(*value) + vlq(&mut segment)?).ok();
                    *value = sum
                        .and_then(|sum| sum.try_into().ok())
                        .context("a mapping is out of range")?;
                    fields += 1;
                }
                ensure!(
                    segment.is_empty() && [1, 4, 5].contains(&fields),
                    "a mapping has the wrong number of fields"
                );
                let [column, source, original_line, original_column, name] = values;
                self.mappings.push(Mapping {
                    generated: Position { line, column }.from(offset)?,
                    source: if fields > 1 {
                        index(source, first_source, self.sources.len())?
                    } else {
                        NONE
                    },
                    original: Position { line: original_line, column: original_column },
                    name: if fields > 4 {
                        index(name, first_name, self.names.len())?
                    } else {
                        NONE
                    },
                });
            }
        }
        Ok(())
    }
}

impl Position {
    /// The same in a text in which its own starts at `offset`.
    fn from(self, offset: Self) -> Result<Self> {
        let column = self.column.checked_add(if self.line == 0 { offset.column } else { 0 });
        let moved = self.line.checked_add(offset.line).zip(column);
        moved.map(|(line, column)| Self { line, column }).context("a section is out of range")
    }
}

/// Takes one number off the front. Each digit has five bits, lowest first, and a sixth that says
/// that more follow. The lowest bit of all is the sign.
fn vlq(digits: &mut &[u8]) -> Result<i64> {
    let (mut bits, mut shift) = (0u64, 0);
    loop {
        let digit = match digits.split_off_first() {
            Some(&byte @ b'A'..=b'Z') => byte - b'A',
            Some(&byte @ b'a'..=b'z') => byte - b'a' + 26,
            Some(&byte @ b'0'..=b'9') => byte - b'0' + 52,
            Some(b'+') => 62,
            Some(b'/') => 63,
            _ => bail!("a mapping is not in Base64, or is cut short"),
        };
        bits |= u64::from(digit & 31) << shift;
        // Any number of zeroes may follow, so the shift stops where one bit is too much.
        shift = (shift + 5).min(35);
        ensure!(bits >> 32 == 0, "a mapping is out of range");
        match bits {
            _ if digit & 32 != 0 => {}
            1 => return Ok(i32::MIN.into()),
            _ if bits & 1 == 1 => return Ok(-((bits >> 1) as i64)),
            _ => return Ok((bits >> 1) as i64),
        }
    }
}
