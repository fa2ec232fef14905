//! The profile file: a [`Profile`] as JSON, led by its `format` and `version`.

use super::Profile;
use serde::{Deserialize, Serialize};
use std::{fmt, io};

const FORMAT: &str = "strprof";
const VERSION: u64 = 3;

/// The largest profile file that is read. One thread's profile stays under 50 MB.
pub const MAX_FILE_BYTES: u64 = 1 << 30;

/// The deepest nesting that is read. Our own files reach 6.
const MAX_NESTING: usize = 32;

/// Why a text is not a profile that can be read.
#[derive(Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum LoadError {
    /// It holds nothing.
    Empty,
    /// It ends in the middle.
    CutShort,
    /// It is something else.
    NotAProfile(String),
    /// It is what `strprof report --format json` writes.
    Report,
    /// A later strprof wrote it, in this version of the format.
    Newer(u64),
    /// A field is missing or of the wrong type.
    Malformed(String),
    /// Its figures disagree.
    Inconsistent(String),
    /// It is nested more deeply than any profile.
    TooDeep,
}

impl fmt::Display for LoadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Empty => f.write_str("the file is empty"),
            Self::CutShort => f.write_str("the file is cut short"),
            Self::NotAProfile(why) => write!(f, "not a strprof profile: {why}"),
            Self::Report => f.write_str(
                "not a strprof profile: it is a report; give the profile that it was made from",
            ),
            Self::Newer(version) => write!(
                f,
                "format version {version} is newer than this strprof reads ({VERSION}); upgrade strprof"
            ),
            Self::Malformed(why) => write!(f, "the profile is damaged: {why}"),
            Self::Inconsistent(why) => write!(f, "the figures contradict each other: {why}"),
            Self::TooDeep => write!(f, "nested deeper than the limit of {MAX_NESTING} levels"),
        }
    }
}

impl std::error::Error for LoadError {}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Format {
    #[default]
    Strprof,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Version(u64);

impl Default for Version {
    fn default() -> Self {
        Self(VERSION)
    }
}

impl Profile {
    /// Reads the text of a profile file, and checks that its figures agree.
    // So a release compiles the reader only into programs that call it. It is an eighth of the library.
    #[cfg_attr(not(debug_assertions), inline)]
    pub fn from_json(text: &str) -> Result<Self, LoadError> {
        if text.trim_ascii().is_empty() {
            return Err(LoadError::Empty);
        }
        let mut profile = match serde_json::from_str::<Self>(text) {
            Ok(profile) if (1..=VERSION).contains(&profile.version.0) => profile,
            Ok(_) => return Err(diagnose(text, "its version is 0".into())),
            Err(error) => return Err(diagnose(text, error.to_string())),
        };
        profile.validate().map_err(LoadError::Inconsistent)?;
        // Version 3 only adds keys, whose defaults are what version 2 meant.
        let version = std::mem::take(&mut profile.version).0;
        if !profile.is_canonical() {
            profile = profile.into_canonical();
        }
        if version == 1 {
            profile.migrate_from_version_1();
        }
        Ok(profile)
    }

    /// Version 2 only adds keys. A run gets an id from its figures, so that it is still counted once.
    fn migrate_from_version_1(&mut self) {
        self.totals.allocations = self.totals.strings;
        self.totals.allocated_bytes = self.totals.bytes;
        // Its reports took concatenations and flattens for appending, and anything else for edits.
        for row in self.copying.iter_mut().filter(|row| row.cause != super::Cause::Other) {
            row.shape = super::Shape::Growth;
        }
        let figures = (self.meta.duration_us, self.totals.strings, self.totals.bytes, &self.phases);
        let figures = serde_json::to_vec(&figures).unwrap_or_default();
        self.meta.run_ids.insert(super::fingerprint(&figures));
    }

    /// Writes the profile file. It is pure ASCII, so no editor's choice of code page can harm it.
    pub fn write_json(&self, mut out: impl io::Write) -> io::Result<()> {
        self.serialize(&mut serde_json::Serializer::with_formatter(&mut out, AsciiOnly))?;
        out.write_all(b"\n")
    }
}

/// Reads the header by itself, since a later version may give the other keys other shapes.
fn diagnose(text: &str, fault: String) -> LoadError {
    #[derive(Deserialize)]
    struct Header {
        format: Option<String>,
        version: Option<u64>,
        findings: Option<serde::de::IgnoredAny>,
    }
    if nests_too_deeply(text) {
        return LoadError::TooDeep;
    }
    match serde_json::from_str(text) {
        Err(error) if error.is_eof() => LoadError::CutShort,
        Err(error) if error.is_syntax() => LoadError::NotAProfile(format!("invalid JSON: {error}")),
        Err(error) => LoadError::NotAProfile(error.to_string()),
        Ok(Header { format, .. }) if format.as_deref() != Some(FORMAT) => {
            LoadError::NotAProfile(format!("its \"format\" is not \"{FORMAT}\""))
        }
        Ok(Header { version: Some(version), .. }) if version > VERSION => LoadError::Newer(version),
        Ok(Header { findings: Some(_), .. }) => LoadError::Report,
        Ok(_) => LoadError::Malformed(fault),
    }
}

/// No key is unknown in a profile, so only a text that has been refused can nest this deeply.
fn nests_too_deeply(text: &str) -> bool {
    let (mut depth, mut quoted) = (0usize, false);
    let mut bytes = text.bytes();
    while let Some(byte) = bytes.next() {
        match byte {
            b'\\' => _ = bytes.next(),
            b'"' => quoted = !quoted,
            b'[' | b'{' if !quoted && depth == MAX_NESTING => return true,
            b'[' | b'{' if !quoted => depth += 1,
            b']' | b'}' if !quoted => depth = depth.saturating_sub(1),
            _ => {}
        }
    }
    false
}

struct AsciiOnly;

impl serde_json::ser::Formatter for AsciiOnly {
    fn write_string_fragment<W: ?Sized + io::Write>(
        &mut self,
        out: &mut W,
        text: &str,
    ) -> io::Result<()> {
        if text.is_ascii() {
            return out.write_all(text.as_bytes());
        }
        text.encode_utf16().try_for_each(|unit| match u8::try_from(unit) {
            Ok(byte) if byte.is_ascii() => out.write_all(&[byte]),
            _ => write!(out, "\\u{unit:04x}"),
        })
    }
}
