//! The file as a stream of JSON. Nearly all of it is two arrays of numbers and one of strings, which are
//! read here directly. That is several times as fast as serde is on a stream.

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use std::fmt;
use std::io::{self, BufRead, BufReader, Read, Take};

/// The largest snapshot that is read. Below it, every index fits 32 bits.
pub const MAX_BYTES: u64 = 8 << 30;

/// Why a snapshot cannot be read.
#[derive(Debug)]
pub enum Error {
    /// It ends in the middle, or is empty.
    CutShort,
    /// It passes [`MAX_BYTES`].
    TooLarge,
    /// It is not what V8 writes.
    Damaged(String),
    /// Reading failed.
    Io(io::Error),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::CutShort => f.write_str(
                "the heap snapshot is cut short; the process may have died while writing it",
            ),
            Self::TooLarge => {
                write!(f, "the heap snapshot is larger than the limit of {} GiB", MAX_BYTES >> 30)
            }
            Self::Damaged(why) => write!(f, "the heap snapshot is damaged: {why}"),
            Self::Io(error) => error.fmt(f),
        }
    }
}

impl std::error::Error for Error {}

impl From<io::Error> for Error {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

pub fn require(holds: bool, fault: &str) -> Result<(), Error> {
    if holds { Ok(()) } else { Err(Error::Damaged(fault.into())) }
}

#[derive(Default, Deserialize)]
pub struct Header {
    pub meta: Meta,
    pub node_count: usize,
    pub edge_count: usize,
}

/// The fields of a node and of an edge differ between versions.
#[derive(Default, Deserialize)]
pub struct Meta {
    pub node_fields: Vec<String>,
    pub node_types: Vec<serde_json::Value>,
    pub edge_fields: Vec<String>,
    pub edge_types: Vec<serde_json::Value>,
}

#[derive(Default)]
pub struct Numbers {
    pub values: Vec<u32>,
    /// What did not fit 32 bits. In a sound file, only the size of a large buffer does not.
    pub excess: u64,
}

/// The names of nodes and edges, each once. A string's name is its contents.
#[derive(Default)]
pub struct Names {
    text: String,
    ends: Vec<usize>,
}

impl Names {
    pub fn count(&self) -> usize {
        self.ends.len()
    }

    pub fn get(&self, name: u32) -> &str {
        let start = name.checked_sub(1).map_or(0, |before| self.ends[before as usize]);
        &self.text[start..self.ends[name as usize]]
    }
}

#[derive(Default)]
pub struct Arrays {
    pub header: Header,
    pub nodes: Numbers,
    pub edges: Numbers,
    pub names: Names,
}

pub fn arrays(input: impl Read) -> Result<Arrays, Error> {
    let mut stream = Stream(BufReader::with_capacity(1 << 18, input.take(MAX_BYTES + 1)));
    let arrays = stream.object();
    if stream.0.get_ref().limit() == 0 { Err(Error::TooLarge) } else { arrays }
}

struct Stream<R>(BufReader<Take<R>>);

impl<R: Read> Stream<R> {
    fn object(&mut self) -> Result<Arrays, Error> {
        let mut arrays = Arrays::default();
        self.list(*b"{}", |stream| {
            let key: String = stream.value("a key")?;
            stream.expect(b':')?;
            match key.as_str() {
                "snapshot" => arrays.header = stream.value("its header")?,
                "nodes" => arrays.nodes = stream.numbers()?,
                "edges" => arrays.edges = stream.numbers()?,
                "strings" => arrays.names = stream.names()?,
                _ => _ = stream.value::<IgnoredAny>("one of its parts")?,
            }
            Ok(())
        })?;
        require(matches!(self.peek(), Err(Error::CutShort)), "more follows its end")?;
        Ok(arrays)
    }

    fn chunk(&mut self) -> Result<&[u8], Error> {
        Some(self.0.fill_buf()?).filter(|chunk| !chunk.is_empty()).ok_or(Error::CutShort)
    }

    /// The next byte that is no white space.
    fn peek(&mut self) -> Result<u8, Error> {
        loop {
            match self.chunk()?[0] {
                byte if byte.is_ascii_whitespace() => self.0.consume(1),
                byte => return Ok(byte),
            }
        }
    }

    fn skip(&mut self, byte: u8) -> Result<bool, Error> {
        let is_next = self.peek()? == byte;
        self.0.consume(is_next.into());
        Ok(is_next)
    }

    fn expect(&mut self, byte: u8) -> Result<(), Error> {
        require(self.skip(byte)?, "it is not JSON of the expected shape")
    }

    fn list(
        &mut self,
        [open, close]: [u8; 2],
        mut item: impl FnMut(&mut Self) -> Result<(), Error>,
    ) -> Result<(), Error> {
        self.expect(open)?;
        if self.skip(close)? {
            return Ok(());
        }
        item(self)?;
        while self.skip(b',')? {
            item(self)?;
        }
        self.expect(close)
    }

    /// Serde's own message is not passed on, because it may quote the file.
    fn value<T: DeserializeOwned>(&mut self, what: &str) -> Result<T, Error> {
        T::deserialize(&mut serde_json::Deserializer::from_reader(&mut self.0)).map_err(|error| {
            match () {
                _ if error.is_eof() => Error::CutShort,
                _ if error.is_io() => Error::Io(error.into()),
                _ => Error::Damaged(format!("{what} cannot be read")),
            }
        })
    }

    fn numbers(&mut self) -> Result<Numbers, Error> {
        self.expect(b'[')?;
        let (mut numbers, mut value, mut digits) = (Numbers::default(), 0u64, 0u32);
        loop {
            let chunk = self.chunk()?;
            let end = memchr::memchr(b']', chunk).map(|at| at + 1);
            let used = end.unwrap_or(chunk.len());
            numbers
                .values
                .try_reserve(used)
                .map_err(|_| io::Error::from(io::ErrorKind::OutOfMemory))?;
            for &byte in &chunk[..used] {
                if byte.is_ascii_digit() && digits < 16 {
                    (value, digits) = (value * 10 + u64::from(byte - b'0'), digits + 1);
                    continue;
                }
                let is_separator = matches!(byte, b',' | b']') || byte.is_ascii_whitespace();
                require(is_separator, "its nodes or edges are not all whole numbers")?;
                if digits > 0 {
                    numbers.values.push(u32::try_from(value).unwrap_or_else(|_| {
                        numbers.excess = numbers.excess.saturating_add(value - u64::from(u32::MAX));
                        u32::MAX
                    }));
                    (value, digits) = (0, 0);
                }
            }
            self.0.consume(used);
            if end.is_some() {
                return Ok(numbers);
            }
        }
    }

    fn names(&mut self) -> Result<Names, Error> {
        let (mut names, mut quoted) = (Names::default(), Vec::new());
        self.list(*b"[]", |stream| {
            stream.quoted(&mut quoted)?;
            let unquoted = serde_json::from_slice::<&str>(&quoted).map(|text| names.text += text);
            // V8 writes half a surrogate pair as it is, which only bytes can hold.
            let unescaped = unquoted.or_else(|_| {
                let bytes = serde_json::from_slice::<serde_bytes::ByteBuf>(&quoted);
                bytes.map(|bytes| names.text += &String::from_utf8_lossy(&bytes))
            });
            names.ends.push(names.text.len());
            require(unescaped.is_ok(), "one of its strings cannot be read")
        })?;
        Ok(names)
    }

    /// A string as it is written, with its quotes.
    fn quoted(&mut self, out: &mut Vec<u8>) -> Result<(), Error> {
        self.expect(b'"')?;
        out.clear();
        out.push(b'"');
        loop {
            let read = self.0.read_until(b'"', out)?;
            let before = out.strip_suffix(b"\"").filter(|_| read > 0).ok_or(Error::CutShort)?;
            if before.iter().rev().take_while(|&&byte| byte == b'\\').count() % 2 == 0 {
                return Ok(());
            }
        }
    }
}
