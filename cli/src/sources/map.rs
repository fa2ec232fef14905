//! A bundle's source map: finding it, making sure that it is this build's, and following it.

use super::text::{Text, split_at_column};
use super::{MAX_BYTES, names, read};
use anyhow::{Context, Result, anyhow, bail, ensure};
use sourcemap::{DecodedMap, SourceMap, Token};
use std::cell::OnceCell;
use std::path::{Component, Path, PathBuf};
use std::rc::Rc;
use strprof::profile::Site;

/// A map is stale if a third of this many positions in a row are at no place where code could start.
const RUN: usize = 32;

pub struct Map {
    map: SourceMap,
    /// Each source's name, from the same folder as the bundle's.
    pub files: Vec<String>,
    texts: Vec<OnceCell<Option<Rc<Text>>>>,
}

/// The address in the bundle's last `sourceMappingURL` comment. Only comments may follow that.
fn address(bundle: &Text) -> Option<String> {
    let lines = (1..=bundle.line_count()).rev().filter_map(|line| bundle.line(line));
    for line in lines {
        let (line, key) = (line.trim(), " sourceMappingURL=");
        if let Some((before, address)) = line.rsplit_once(key)
            && ["//#", "//@", "/*#", "/*@"].iter().any(|opening| before.ends_with(opening))
        {
            let address = address.trim_end_matches("*/").trim();
            return (!address.contains(['"', '`', '\''])).then(|| address.into());
        }
        if !(line.is_empty() || line.starts_with("//") || line.starts_with("/*")) {
            break;
        }
    }
    None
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

impl Map {
    /// The map of the bundle that the profile calls `name` and that is now at `path`, if it names one.
    pub fn of(name: &str, path: &Path, bundle: &Text) -> Result<Option<Self>> {
        let Some(address) = address(bundle) else { return Ok(None) };
        let is_inline = address.starts_with("data:");
        let file = if is_inline {
            String::new()
        } else {
            decoded(address.split(['?', '#']).next().unwrap_or_default())
        };
        let file = file.strip_prefix("file://").unwrap_or(&file);
        let beside = |bundle: &Path| bundle.with_file_name(if is_inline { "inline" } else { file });
        let load = || {
            ensure!(!file.contains("://"), "it is on a network, and nothing is fetched");
            let map = decode(&address, &beside(path))?;
            ensure!(fits(&map, bundle), "it is stale: its positions are those of another build");
            Ok(map)
        };
        let map = load().with_context(|| match is_inline {
            true => format!("The source map in {name} is not used"),
            false if file.contains("://") => format!("The source map {file} is not used"),
            false => format!("The source map {} is not used", tidy(&beside(path)).display()),
        })?;
        let folders = [name.as_ref(), path].map(|bundle| tidy(&beside(bundle).with_file_name("")));
        let files = Vec::from_iter(map.sources().map(|source| resolve(source, &folders)));
        Ok(Some(Self { texts: vec![OnceCell::new(); files.len()], files, map }))
    }

    /// A source's text, if the map holds it.
    pub fn text(&self, source: usize) -> Option<Rc<Text>> {
        let text = || Some(Rc::new(Text::new(self.map.get_source_contents(source as u32)?.into())));
        self.texts.get(source)?.get_or_init(text).clone()
    }

    pub fn is_ignored(&self, source: usize) -> bool {
        self.map.ignore_list().any(|&ignored| ignored as usize == source)
    }

    fn token(&self, line: u32, column: u32) -> Option<Token<'_>> {
        let line = line.checked_sub(1)?;
        // Without a column, the line's first position is the best there is.
        let token = self
            .map
            .lookup_token(line, column.saturating_sub(1))
            .filter(|t| t.get_dst_line() == line);
        let first = || {
            let mut tokens = self.map.tokens();
            _ = tokens.seek(line, 0);
            tokens.find(|token| token.get_dst_line() >= line).filter(|t| t.get_dst_line() == line)
        };
        token.or_else(first).filter(|token| (token.get_src_id() as usize) < self.files.len())
    }

    /// Moves a site of the bundle to its source, and returns which that is.
    pub fn follow(&self, site: &mut Site, bundle: &dyn Fn(u32, u32) -> String) -> Option<usize> {
        let token = self.token(site.line, site.column)?;
        let source = token.get_src_id() as usize;
        let is_top_level = site.function.starts_with('<');
        let start = self.token(site.function_line, site.function_column);
        let start = start.filter(|start| start.get_src_id() == token.get_src_id() && !is_top_level);
        if let Some(name) =
            start.and_then(|start| self.function_name(&site.function, start, bundle))
        {
            site.function = name;
        }
        let position = |token: Token<'_>| {
            (token.get_src_line().saturating_add(1), token.get_src_col().saturating_add(1))
        };
        (site.line, site.column) = position(token);
        (site.function_line, site.function_column) = start.map_or((1, 1), position);
        site.file.clone_from(&self.files[source]);
        Some(source)
    }

    /// As the source declares it, or else the name that the map gives the one in the bundle.
    fn function_name(
        &self,
        name: &str,
        start: Token<'_>,
        bundle: &dyn Fn(u32, u32) -> String,
    ) -> Option<String> {
        let declared = self.text(start.get_src_id() as usize).and_then(|text| {
            let line = text.line(start.get_src_line().saturating_add(1))?;
            let (before, from) = split_at_column(&line, start.get_src_col());
            names::declared(before, from)
        });
        declared.or_else(|| {
            let (line, column) = start.get_dst();
            let mut near = self.map.tokens();
            _ = near.seek(line, column.saturating_sub(name.len() as u32 + 24));
            let near = near.skip_while(|token| token.get_dst_line() < line);
            let mut near =
                near.take_while(|token| token.get_dst() <= (line, column.saturating_add(24)));
            near.find_map(|token| {
                token.get_name().filter(|_| bundle(line + 1, token.get_dst_col()) == name)
            })
            .map(String::from)
        })
    }

    /// The line and column in the bundle of a site that was moved to `source`.
    pub fn position_in_bundle(&self, source: usize, site: &Site) -> Option<(u32, u32)> {
        let wanted = (source as u32, (site.line.checked_sub(1)?, site.column.checked_sub(1)?));
        let token =
            self.map.tokens().find(|token| (token.get_src_id(), token.get_src()) == wanted)?;
        Some((token.get_dst_line() + 1, token.get_dst_col() + 1))
    }
}

fn decode(address: &str, path: &Path) -> Result<SourceMap> {
    let map = match address.strip_prefix("data:").and_then(|rest| rest.split_once(',')) {
        Some((kind, data)) if kind.ends_with(";base64") => {
            sourcemap::decode_data_url(&format!("data:application/json;base64,{data}"))
        }
        Some((_, data)) => sourcemap::decode_slice(decoded(data).as_bytes()),
        None => {
            let bytes = read(path, MAX_BYTES)?;
            sourcemap::decode_slice(encoding_rs::UTF_8.decode(&bytes).0.as_bytes())
        }
    };
    // A parser's own message may quote the file, which could be any.
    let damaged = |error| match error {
        sourcemap::Error::BadJson(error) => anyhow!("it is damaged, at line {}", error.line()),
        error => anyhow!("it is damaged: {error}"),
    };
    let map = match map.map_err(damaged)? {
        DecodedMap::Regular(map) => map,
        DecodedMap::Index(sections) => sections.flatten().map_err(damaged)?,
        DecodedMap::Hermes(_) => bail!("it is for Hermes"),
    };
    ensure!(map.get_token_count() > 0, "it is damaged: it has no mappings");
    Ok(map)
}

/// Whether the map's positions are places where code starts in this bundle.
fn fits(map: &SourceMap, bundle: &Text) -> bool {
    let is_word = |unit: Option<&u16>| {
        unit.and_then(|&unit| char::from_u32(unit.into())).is_some_and(names::is_word)
    };
    let (mut line, mut units, mut last) = (u32::MAX, None, (0, 0));
    let (mut recent, run) = (0u64, RUN.min(map.get_token_count() as usize));
    map.tokens().all(|token| {
        let position @ (token_line, column) = token.get_dst();
        if std::mem::replace(&mut line, token_line) != token_line {
            units =
                bundle.line(line.saturating_add(1)).map(|text| Vec::from_iter(text.encode_utf16()));
        }
        // Some maps have a position for each character.
        let is_dense = std::mem::replace(&mut last, position) == (line, column.wrapping_sub(1));
        let is_wrong = units.as_ref().is_none_or(|units| {
            let [before, here] = [column.wrapping_sub(1), column].map(|at| units.get(at as usize));
            let is_blank = |unit| unit == Some(&u16::from(b' '));
            column as usize > units.len()
                || (!is_dense
                    && (is_word(before) && is_word(here) || is_blank(before) && is_blank(here)))
                || (token.has_name() && (here.is_none() || is_blank(here)))
        });
        recent = (recent << 1 | u64::from(is_wrong)) & ((1 << run) - 1);
        (recent.count_ones() as usize) * 3 <= run
    })
}

/// `folders` are the map's: as the profile would name it, and where it is now.
fn resolve(source: &str, [named, found]: &[PathBuf; 2]) -> String {
    let path = match source.split_once("://") {
        None => named.join(source),
        Some(("file", path)) => decoded(path).into(),
        Some(("http" | "https", _)) => return source.into(),
        // A bundler's own scheme has a name, and then a path from the project's root.
        Some((_, rest)) => {
            let path = tidy(rest.split_once('/').map_or(rest, |(_, path)| path).as_ref());
            let mut ups = (0..4).map(|up| PathBuf::from_iter(std::iter::repeat_n("..", up)));
            ups.find(|up| found.join(up).join(&path).exists())
                .map_or(path.clone(), |up| named.join(up).join(&path))
        }
    };
    tidy(&path).to_string_lossy().into()
}
