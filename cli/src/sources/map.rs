//! A bundle's source map: finding it, and following it.

use super::decode::{Decoded, Mapping, NONE, Position};
use super::text::{Text, by_line_feeds};
use super::{MAX_BYTES, fit, link, names, read};
use anyhow::{Context, Result, ensure};
use base64::Engine;
use std::cell::OnceCell;
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;
use strprof::Columns;
use strprof::profile::Site;
use strprof_node::TRANSFORMED;

/// See [`Map::is_source`]. Compilers add words of their own, such as `exports`.
const MIN_WORDS: usize = 8;
const MIN_PERCENT_ALIKE: usize = 75;

pub struct Map {
    map: Decoded,
    bundle: Rc<Text>,
    /// Each source's name, from the same folder as the bundle's.
    pub files: Vec<String>,
    sources: Vec<OnceCell<Option<Source>>>,
}

struct Source {
    text: Rc<Text>,
    /// Its [`Text::javascript_lines`], if the map goes by those.
    lines: Option<Vec<Position>>,
}

/// Where a bundle says that its map is.
enum Address {
    Inline(String),
    Remote(String),
    Beside(String),
}

impl Address {
    fn of(bundle: &[u8]) -> Option<Self> {
        let address = link::comment(bundle, "sourceMappingURL")?;
        Some(match address.strip_prefix("file://").unwrap_or(&address) {
            _ if address.starts_with("data:") => Self::Inline(address),
            url if url.contains("://") => Self::Remote(Site::public_name(url).concat()),
            path => Self::Beside(decoded(path.split(['?', '#']).next().unwrap_or_default())),
        })
    }

    /// The map's file, or one in the folder that its sources are named from.
    fn beside(&self, bundle: &Path) -> PathBuf {
        bundle.with_file_name(if let Self::Beside(file) = self { file } else { "inline" })
    }

    fn load(&self, bundle: &Path) -> Result<Decoded> {
        let bytes = match self {
            Self::Remote(_) => anyhow::bail!("it is on a network, and nothing is fetched"),
            Self::Beside(_) => read(&self.beside(bundle), MAX_BYTES)?,
            Self::Inline(url) => match url.split_once(',').unwrap_or_default() {
                (kind, data) if kind.ends_with(";base64") => {
                    let base64 =
                        base64::prelude::BASE64_STANDARD_NO_PAD.decode(data.trim_end_matches('='));
                    base64.ok().context("it is damaged: it is not in Base64")?
                }
                (_, data) => decoded(data).into(),
            },
        };
        Decoded::from_json(&encoding_rs::UTF_8.decode(&bytes).0).context("it is damaged")
    }
}

fn decoded(address: &str) -> String {
    percent_encoding::percent_decode_str(address).decode_utf8_lossy().into()
}

/// Without `.` and `..`, where that can be told from the name.
fn tidy(path: &Path) -> PathBuf {
    let mut tidy = PathBuf::new();
    for part in path.components().filter(|part| *part != Component::CurDir) {
        match (part, tidy.components().next_back()) {
            (Component::ParentDir, Some(Component::Normal(_))) => _ = tidy.pop(),
            _ => tidy.push(part),
        }
    }
    tidy
}

/// The bundle as the profile would name it, and where it is now. If it is a link, its map and its
/// sources go by the file that it leads to.
fn through_links(name: &Path, path: &Path, address: &Address) -> [PathBuf; 2] {
    let mut paths = [name, path].map(Path::to_owned);
    for _ in 0..40 {
        let has_map = matches!(address, Address::Beside(_)) && address.beside(&paths[1]).exists();
        match std::fs::read_link(&paths[1]) {
            Ok(target) if !has_map => paths = paths.map(|link| link.with_file_name(&target)),
            _ => break,
        }
    }
    paths
}

/// The map that the script at `path` names and the sources in that, whether or not it fits.
pub fn files_behind(path: &Path) -> Vec<PathBuf> {
    let Some(address) = read(path, MAX_BYTES).ok().and_then(|bundle| Address::of(&bundle)) else {
        return Vec::new();
    };
    let paths = through_links(path, path, &address);
    let sources = address.load(&paths[1]).map(|map| source_names(&map, &address, &paths));
    sources.into_iter().flatten().map(PathBuf::from).chain([address.beside(&paths[1])]).collect()
}

impl Map {
    /// The map of the bundle that the profile calls `name` and that is now at `path`, if it names one.
    pub fn of(name: &str, path: &Path, bundle: &Rc<Text>) -> Result<Option<Self>> {
        let Some(address) = Address::of(bundle.bytes()) else { return Ok(None) };
        let paths = through_links(name.as_ref(), path, &address);
        let load = || {
            let mut map = address.load(&paths[1])?;
            if link::is_wrapped(bundle.bytes()) {
                map.mappings.retain(|mapping| mapping.generated.line > 0);
            }
            ensure!(
                fit::align(&mut map, bundle),
                "it is stale: its positions are those of another build"
            );
            Ok(map)
        };
        let map = load().with_context(|| match &address {
            Address::Inline(_) => format!("The source map in {name} is not used"),
            Address::Remote(url) => format!("The source map {url} is not used"),
            Address::Beside(_) => {
                format!("The source map {} is not used", tidy(&address.beside(&paths[1])).display())
            }
        })?;
        let mut files = source_names(&map, &address, &paths);
        // A loader gives whole paths. The addon names every other file from the command's folder.
        if let Some(root) = std::env::current_dir().ok().filter(|_| name.ends_with(TRANSFORMED)) {
            for file in &mut files {
                if let Ok(rest) = Path::new(file).strip_prefix(&root) {
                    *file = rest.display().to_string();
                }
            }
        }
        let sources = files.iter().map(|_| OnceCell::new()).collect();
        Ok(Some(Self { map, bundle: bundle.clone(), files, sources }))
    }

    fn source(&self, index: usize) -> Option<&Source> {
        let load = || {
            let text = Text::new(self.map.sources[index].content()?);
            // Of the two ways to count lines, the map's is that by which more code starts alike.
            let agreement = |lines: &[Position]| {
                self.first_bytes(index, &text, lines).filter(|[a, b]| a == b).count()
            };
            let lines = text.javascript_lines().filter(|lines| agreement(lines) >= agreement(&[]));
            Some(Source { text: Rc::new(text), lines })
        };
        self.sources.get(index)?.get_or_init(load).as_ref()
    }

    /// For each mapping to a source: the byte at it in the bundle, and that in the source's `text`.
    fn first_bytes(
        &self,
        source: usize,
        text: &Text,
        lines: &[Position],
    ) -> impl Iterator<Item = [Option<u8>; 2]> {
        let byte = |text: &Text, at| text.bytes().get(text.offset(at, Columns::Utf16)?).copied();
        let own = self.map.mappings.iter().filter(move |mapping| mapping.source == source as u32);
        own.map(move |m| {
            [byte(&self.bundle, m.generated), byte(text, by_line_feeds(m.original, lines))]
        })
    }

    /// Whether `text` is a source that the map does not hold: nearly every word of the bundle starts as the
    /// one that it is mapped to. That fails for a text which has been edited, and for names that are minified.
    pub fn is_source(&self, source: usize, text: &Text) -> bool {
        let (mut words, mut alike) = (0, 0);
        for [generated, original] in self.first_bytes(source, text, &[]) {
            if generated.is_some_and(|byte| byte.is_ascii_alphabetic()) {
                (words, alike) = (words + 1, alike + usize::from(generated == original));
            }
        }
        words >= MIN_WORDS && alike * 100 >= words * MIN_PERCENT_ALIKE
    }

    /// A source's text, if the map holds it. One without a file of its own may be made of secrets.
    pub fn text(&self, source: usize) -> Option<Rc<Text>> {
        self.source(source)
            .filter(|_| !self.files[source].starts_with('<'))
            .map(|source| source.text.clone())
    }

    pub fn is_ignored(&self, source: usize) -> bool {
        self.map.sources[source].is_ignored
    }

    fn original(&self, mapping: &Mapping) -> Position {
        let lines = self.source(mapping.source as usize).and_then(|source| source.lines.as_deref());
        by_line_feeds(mapping.original, lines.unwrap_or_default())
    }

    /// The mapping that covers a position, or else the first on its line.
    fn mapping(&self, position: Position) -> Option<&Mapping> {
        let after = self.map.mappings.partition_point(|mapping| mapping.generated <= position);
        let near = self.map.mappings.iter().skip(after.saturating_sub(1)).take(2);
        let mut on_line = near.filter(|mapping| mapping.generated.line == position.line);
        on_line.next().filter(|mapping| mapping.source != NONE)
    }

    /// Moves a site of the bundle to its source, and returns which that is.
    pub fn follow(&self, site: &mut Site) -> Option<usize> {
        let position = |line: u32, column: u32| {
            Some(Position { line: line.checked_sub(1)?, column: column.saturating_sub(1) })
        };
        let mapping = self.mapping(position(site.line, site.column)?)?;
        let is_top_level = site.function.starts_with('<');
        let function = position(site.function_line, site.function_column).filter(|_| !is_top_level);
        let start =
            function.and_then(|at| self.mapping(at)).filter(|start| start.source == mapping.source);
        if let Some(name) = function
            .zip(start)
            .and_then(|(at, start)| self.function_name(&site.function, at, start))
        {
            site.function = name;
        }
        let from_one = |mapping| {
            let Position { line, column } = self.original(mapping);
            (line.saturating_add(1), column.saturating_add(1))
        };
        (site.line, site.column) = from_one(mapping);
        (site.function_line, site.function_column) = start.map_or((1, 1), from_one);
        site.file.clone_from(&self.files[mapping.source as usize]);
        Some(mapping.source as usize)
    }

    /// The source's name for the function that the engine calls `name`, and that starts `at` a
    /// position of the bundle. It is `None` if there is no reason to doubt the engine's.
    fn function_name(&self, name: &str, at: Position, start: &Mapping) -> Option<String> {
        let in_source = |mapping: &Mapping| {
            let text = &self.source(mapping.source as usize)?.text;
            Some((text.bytes(), text.offset(self.original(mapping), Columns::Utf16)?))
        };
        let written =
            names::written_at(self.bundle.bytes(), self.bundle.offset(at, Columns::Utf16)?, name);
        let own = written.map(|offset| self.bundle.position(offset));
        let renamed = own
            .and_then(|own| self.mapping(own).filter(|mapping| mapping.generated == own))
            .and_then(|mapping| {
                let in_text =
                    || in_source(mapping).and_then(|(text, offset)| names::name_at(text, offset));
                self.map.names.get(mapping.name as usize).cloned().or_else(in_text)
            });
        // A minifier takes the name from a function that it folds into its one caller.
        let is_minified = name.len() <= 3 || name.starts_with('(');
        renamed.or_else(|| {
            in_source(start)
                .filter(|_| is_minified)
                .and_then(|(text, offset)| names::declared(text, offset))
        })
    }

    /// The line and column in the bundle of a site that was moved to `source`, which has no text.
    pub fn position_in_bundle(&self, source: usize, site: &Site) -> Option<(u32, u32)> {
        let wanted =
            Position { line: site.line.checked_sub(1)?, column: site.column.checked_sub(1)? };
        let found =
            self.map.mappings.iter().find(|m| (m.source, m.original) == (source as u32, wanted))?;
        Some((found.generated.line + 1, found.generated.column + 1))
    }
}

/// `bundle` is as from [`through_links`].
fn source_names(map: &Decoded, address: &Address, bundle: &[PathBuf; 2]) -> Vec<String> {
    let [named, found] =
        bundle.each_ref().map(|path| tidy(&address.beside(path).with_file_name("")));
    let resolve = |url: &str| {
        let url = Site::public_name(url).concat();
        // Some tools write a file's name as it is, whatever it has in it.
        let file = |path: &str| {
            PathBuf::from(if path.contains('%') && !found.join(path).exists() {
                decoded(path)
            } else {
                path.into()
            })
        };
        let path = match url.split_once("://") {
            _ if url.starts_with('<') => return url,
            None => named.join(file(&url)),
            Some(("file", path)) => decoded(path).into(),
            Some(("http" | "https", _)) => return url,
            // A bundler's own scheme has a name, and then a path from the project's root.
            Some((_, rest)) => {
                let path = tidy(&file(rest.split_once('/').map_or(rest, |(_, path)| path)));
                let mut ups = (0..4).map(|up| PathBuf::from_iter(std::iter::repeat_n("..", up)));
                ups.find(|up| found.join(up).join(&path).exists())
                    .map_or(path.clone(), |up| named.join(up).join(&path))
            }
        };
        tidy(&path).to_string_lossy().into()
    };
    let name = |(source, index): (&super::decode::Source, usize)| match source.url.as_deref() {
        Some(url) if !url.is_empty() => resolve(url),
        _ => format!("(source {index})"),
    };
    map.sources.iter().zip(1..).map(name).collect()
}
