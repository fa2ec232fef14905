//! Writing results to standard output or to a file.

use anstream::{AutoStream, ColorChoice};
use anyhow::{Context, Result, ensure};
use std::io::{self, BufWriter, IsTerminal, Write};
use std::path::{Path, PathBuf};

/// The `-o` option.
#[derive(clap::Args, Default)]
pub struct Output {
    /// Write to this file in place of standard output
    #[arg(short = 'o', long = "output", value_name = "FILE")]
    path: Option<PathBuf>,
}

impl Output {
    pub fn to(path: PathBuf) -> Self {
        Self { path: Some(path) }
    }

    pub fn file(&self) -> Option<&Path> {
        self.path.as_deref().filter(|&path| path != Path::new("-"))
    }

    pub fn is_terminal(&self) -> bool {
        self.file().is_none() && io::stdout().is_terminal()
    }

    /// Refuses to replace a file that is being read.
    pub fn spare(&self, inputs: &[PathBuf]) -> Result<()> {
        self.file().map_or(Ok(()), |file| spare(file, inputs))
    }

    /// A reader that has seen enough and closed the pipe is no error.
    pub fn write(&self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        if let Some(path) = self.file() {
            return strprof::internal::write_atomically(path, write)
                .with_context(|| format!("cannot write {}", path.display()));
        }
        let mut out = BufWriter::new(io::stdout().lock());
        match write(&mut out).and_then(|()| out.flush()) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            written => written.context("cannot write to standard output"),
        }
    }

    pub fn bytes(&self, bytes: impl AsRef<[u8]>) -> Result<()> {
        self.write(|out| out.write_all(bytes.as_ref()))
    }

    /// Text for people. On a terminal its headings, which are the lines not indented, are bold.
    pub fn text(&self, text: &str) -> Result<()> {
        if !self.is_terminal() || AutoStream::choice(&io::stdout()) == ColorChoice::Never {
            return self.bytes(text);
        }
        let bold = clap::builder::styling::Style::new().bold();
        self.write(|out| {
            text.lines().try_for_each(|line| match line.chars().next() {
                None | Some(' ') => writeln!(out, "{line}"),
                _ => writeln!(out, "{bold}{line}{bold:#}"),
            })
        })
    }

    pub fn json(&self, value: &impl serde::Serialize) -> Result<()> {
        self.write(|out| {
            let mut out = BufWriter::new(Inert(out));
            serde_json::to_writer_pretty(&mut out, value)?;
            out.write_all(b"\n").and_then(|()| out.flush())
        })
    }
}

/// Whether `input`, which may be `-`, is the file `output`.
pub fn is_same(output: &Path, input: &Path) -> bool {
    use same_file::Handle;
    // Comparing opens both files, which would block on a pipe.
    let input = match input.as_os_str() == "-" {
        true => Handle::stdin().ok(),
        false => input.is_file().then(|| Handle::from_path(input).ok()).flatten(),
    };
    output.is_file() && input.is_some() && input == Handle::from_path(output).ok()
}

pub fn spare(output: &Path, inputs: &[PathBuf]) -> Result<()> {
    let is_input = inputs.iter().any(|input| is_same(output, input));
    ensure!(
        !is_input,
        "the output {} is also the input, and would be overwritten",
        output.display()
    );
    Ok(())
}

/// Passes JSON on with nothing in it that a terminal or an HTML parser acts on. `serde_json` writes
/// whole characters, and a `BufWriter` between the two splits none.
pub struct Inert<W>(pub W);

impl<W: Write> Write for Inert<W> {
    fn write(&mut self, json: &[u8]) -> io::Result<usize> {
        // Perfetto misreads an escaped surrogate pair, so the characters above U+FFFF stay.
        let is_active = |c: char| matches!(c, '<' | '\x7f'..='\u{ffff}');
        let (text, mut written) = (str::from_utf8(json).map_err(io::Error::other)?, 0);
        for (index, c) in text.char_indices().filter(|&(_, c)| is_active(c)) {
            write!(self.0, "{}\\u{:04x}", &text[written..index], u32::from(c))?;
            written = index + c.len_utf8();
        }
        self.0.write_all(&json[written..])?;
        Ok(json.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}
