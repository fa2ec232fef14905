//! The scripts' own files: their code, and their source maps.
//!
//! A profile holds a hash of each script. No file is used unless it has that hash, so a stale
//! checkout shows no wrong code, and a profile cannot show a file that its maker has never seen.

mod decode;
mod fit;
mod link;
mod map;
mod names;
mod text;

pub use text::{Text, split_at_column};

use crate::output::{self, Output};
use anyhow::{Result, ensure};
use decode::Position;
use map::Map;
use std::cell::RefCell;
use std::collections::{BTreeSet, HashMap};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use strprof::Columns;
use strprof::profile::{Profile, Script, Site, fingerprint};
use strprof::report::{self, Rows};
use strprof::row;
use strprof_node::TRANSFORMED;

/// The largest script or source map that is read.
const MAX_BYTES: u64 = 256 << 20;

#[derive(clap::Args, Clone, Default)]
#[command(next_help_heading = "Sources")]
pub struct SourceOptions {
    /// Where the scripts and their source maps are now, if they have moved
    #[arg(long, value_name = "DIR")]
    source_root: Option<PathBuf>,
    /// Of a heap snapshot, show the most duplicated values, and keys that may be users' data
    #[arg(long)]
    show_contents: bool,
}

/// A script's file, and its source map or why that cannot be used.
struct Found {
    path: PathBuf,
    text: Rc<Text>,
    map: std::cell::OnceCell<Result<Option<Map>, String>>,
}

type NameAndHash = (String, String);

#[derive(Default)]
pub struct Sources {
    /// Whether contents may be taken from a heap snapshot.
    pub show_contents: bool,
    roots: Vec<PathBuf>,
    /// Whether this command has run the scripts, just now.
    is_of_own_run: bool,
    /// Where scripts that a loader has rewritten are, each under its hash.
    transformed: Option<PathBuf>,
    /// The file that the command is about to replace, if any.
    replaced: Option<PathBuf>,
    /// The scripts that are known not to lead to it.
    spared: RefCell<BTreeSet<String>>,
    found: RefCell<HashMap<NameAndHash, Option<Rc<Found>>>>,
    notes: RefCell<BTreeSet<String>>,
}

fn read(path: &Path, limit: u64) -> Result<Vec<u8>> {
    let file = std::fs::metadata(path)?;
    ensure!(file.is_file(), "it is no ordinary file");
    ensure!(file.len() <= limit, "it is larger than the limit of {} MiB", limit >> 20);
    // Files of the system's own say that they are empty, and some never end.
    Ok(if file.len() == 0 { Vec::new() } else { std::fs::read(path)? })
}

impl SourceOptions {
    /// The same as [`beside`](Self::beside), if the `output` is none of the `inputs`.
    pub fn open(&self, inputs: &[PathBuf], output: &Output) -> Result<Sources> {
        output.spare(inputs)?;
        self.beside(inputs, output)
    }

    /// Scripts are also looked for here, and beside the `profiles`.
    pub fn beside(&self, profiles: &[PathBuf], output: &Output) -> Result<Sources> {
        if let Some(root) = &self.source_root {
            ensure!(root.is_dir(), "{}: no such folder", root.display());
        }
        let beside = profiles.iter().filter_map(|profile| profile.parent().map(Path::to_owned));
        let mut roots =
            Vec::from_iter(self.source_root.iter().cloned().chain([PathBuf::new()]).chain(beside));
        roots.dedup();
        let replaced = output.file().filter(|file| file.is_file()).map(Path::to_owned);
        Ok(Sources { roots, replaced, show_contents: self.show_contents, ..Sources::default() })
    }
}

impl Sources {
    /// For `strprof run`.
    pub fn here(folder: PathBuf) -> Self {
        let has_moved = std::env::current_dir().is_ok_and(|now| now != folder);
        Self {
            roots: vec![if has_moved { folder } else { PathBuf::new() }, PathBuf::new()],
            is_of_own_run: true,
            ..Self::default()
        }
    }

    /// For `strprof record`, with the folder that its processes have written to.
    pub fn recorded(folder: PathBuf) -> Self {
        Self {
            roots: vec![PathBuf::new()],
            transformed: Some(folder),
            is_of_own_run: true,
            ..Self::default()
        }
    }

    /// Where a file may be now. A moved one keeps some end of its path.
    fn places(&self, file: &str) -> Vec<PathBuf> {
        let parts = Vec::from_iter(Path::new(file).components());
        let ends = (0..parts.len().min(32)).map(|skipped| PathBuf::from_iter(&parts[skipped..]));
        let paths = self.roots.iter().flat_map(|root| ends.clone().map(move |end| root.join(end)));
        let mut paths = Vec::from_iter(paths);
        // An absolute name ignores its root, and must not come before what the root has.
        paths.sort_by_key(|path| !path.starts_with(&self.roots[0]));
        paths
    }

    /// [Locates](Self::locate) a profile, unless the output would replace one of its scripts, their
    /// source maps, or a source of those.
    pub fn admit(&self, profile: Profile) -> Result<Profile> {
        if let Some(replaced) = &self.replaced {
            let frames = profile.sites.frames.iter().map(|site| &site.file);
            let files = BTreeSet::from_iter(
                frames.chain(profile.scripts.iter().map(|script| &script.file)),
            );
            let files =
                files.into_iter().filter(|file| self.spared.borrow_mut().insert(file.to_string()));
            for script in BTreeSet::from_iter(files.flat_map(|file| self.places(file))) {
                output::spare(replaced, &[map::files_behind(&script), vec![script]].concat())?;
            }
        }
        Ok(self.locate(profile))
    }

    /// The hash tells which of its places has the script.
    fn find(&self, script: &Script) -> Option<Rc<Found>> {
        let search = || {
            self.places(&script.file).into_iter().find_map(|path| {
                let kept = self.transformed.as_ref().filter(|_| script.file.ends_with(TRANSFORMED));
                let bytes =
                    read(&kept.map_or(path.clone(), |kept| kept.join(&script.hash)), MAX_BYTES)
                        .ok()
                        .filter(|bytes| fingerprint(bytes) == script.hash)?;
                Some(Rc::new(Found {
                    path,
                    text: Rc::new(Text::new(bytes)),
                    map: Default::default(),
                }))
            })
        };
        let key = (script.file.clone(), script.hash.clone());
        self.found.borrow_mut().entry(key).or_insert_with(search).clone()
    }

    fn map<'a>(&self, script: &Script, found: &'a Found) -> Result<Option<&'a Map>, &'a str> {
        let load = || {
            let loaded = Map::of(&script.file, &found.path, &found.text);
            loaded.map_err(|error| format!("{error:#}. Positions are those in {}.", script.file))
        };
        found.map.get_or_init(load).as_ref().map(Option::as_ref).map_err(String::as_str)
    }

    fn note_missing(&self, script: &Script, consequence: &str) {
        let exists = self.roots.iter().any(|root| root.join(&script.file).exists());
        let cause = match script.bundle.as_str() {
            _ if exists => "has changed since the run".into(),
            "" if script.file.ends_with(TRANSFORMED) => "was made by a loader, and is gone".into(),
            "" => "was not found (see --source-root)".into(),
            bundle => {
                format!("came through {bundle}, which with its source map is gone or has changed")
            }
        };
        let mut notes = self.notes.borrow_mut();
        let note = format!("{} {cause}, so ", script.file);
        if !notes.iter().any(|known| known.starts_with(&note)) {
            notes.insert(note + consequence);
        }
    }

    /// The profile with its sites in the original sources, and its columns in UTF-16 units.
    pub fn locate(&self, mut profile: Profile) -> Profile {
        let used: BTreeSet<&str> =
            profile.sites.frames.iter().map(|site| site.file.as_str()).collect();
        let mut pending = HashMap::new();
        for script in
            profile.scripts.iter().filter(|script| !script.followed && used.contains(&*script.file))
        {
            match profile.script(&script.file).and_then(|script| self.find(script)) {
                Some(found) => _ = pending.insert(script.file.clone(), (script.clone(), found)),
                None => self
                    .note_missing(script, "its code is not shown and no source map is followed."),
            }
        }
        let (mut changes_sites, mut maps) = (false, HashMap::new());
        for script in &mut profile.scripts {
            let Some((before, found)) = pending.get(&script.file) else { continue };
            let map = self
                .map(before, found)
                .inspect_err(|note| _ = self.notes.borrow_mut().insert(note.to_string()));
            (script.followed, script.columns) = (map.is_ok(), Columns::Utf16);
            maps.insert(before.file.as_str(), map.ok().flatten());
            changes_sites |= map.is_ok_and(|map| map.is_some()) || !found.text.bytes().is_ascii();
        }
        if !changes_sites {
            return profile;
        }

        let mut reached = BTreeSet::new();
        let mut profile = profile.map_sites(|site| {
            let Some((script, found)) = pending.get(&site.file) else { return };
            for (line, column) in
                [(site.line, &mut site.column), (site.function_line, &mut site.function_column)]
            {
                let position = line.checked_sub(1).zip(column.checked_sub(1));
                let offset = position.and_then(|(line, column)| {
                    found.text.offset(Position { line, column }, script.columns)
                });
                *column = offset.map_or(*column, |offset| found.text.position(offset).column + 1);
            }
            let source = maps[script.file.as_str()].and_then(|map| map.follow(site));
            reached.extend(source.map(|source| (script.file.as_str(), source)));
        });
        for (bundle, source) in reached {
            let Some(map) = maps[bundle] else { continue };
            let text =
                map.text(source).or_else(|| self.beside_map(map, source, &pending[bundle].1));
            profile.scripts.push(row!(Script {
                file: map.files[source].clone(),
                hash: text.map(|text| fingerprint(text.bytes())).unwrap_or_default(),
                columns: Columns::Utf16,
                bundle: bundle.into(),
                ignored: map.is_ignored(source),
                followed: true,
                ..Script::default()
            }));
        }
        profile.map_sites(|_| {})
    }

    /// The file of a source that its map does not hold, as `tsc` and `tsx` leave them out. No hash says that it
    /// is the right one, so it is read only as the run ends, and only if it is no newer than its bundle.
    fn beside_map(&self, map: &Map, source: usize, bundle: &Found) -> Option<Rc<Text>> {
        let path = self.roots.first().filter(|_| self.is_of_own_run)?.join(&map.files[source]);
        let [edited, built] =
            [&path, &bundle.path].map(|path| path.metadata().ok()?.modified().ok());
        let text =
            Text::new(read(&path, MAX_BYTES).ok().filter(|_| built.is_none() || edited <= built)?);
        map.is_source(source, &text).then(|| Rc::new(text))
    }

    /// The bundle that a script came through, and the script's place among its map's sources.
    fn through_bundle<T>(
        &self,
        profile: &Profile,
        script: &Script,
        then: impl FnOnce(&Found, &Map, usize) -> Option<T>,
    ) -> Option<T> {
        let bundle = profile.script(&script.bundle)?;
        let found = self.find(bundle)?;
        let map = self.map(bundle, &found).ok()??;
        then(&found, map, map.files.iter().position(|file| *file == script.file)?)
    }

    /// The text of a file of the profile's sites, from the disk or from a source map.
    pub fn text(&self, profile: &Profile, file: &str) -> Option<Rc<Text>> {
        let script = profile.script(file)?;
        let on_disk = (!script.hash.is_empty()).then(|| self.find(script)).flatten();
        on_disk.map(|found| found.text.clone()).or_else(|| {
            let text = self.through_bundle(profile, script, |_, map, source| map.text(source))?;
            (fingerprint(text.bytes()) == script.hash).then_some(text)
        })
    }

    /// A site's line and its column in that. If the map lacks the source, the line is the bundle's.
    pub fn code(&self, profile: &Profile, site: &Site) -> Option<(String, u32)> {
        // Some samples of time know only their function.
        (site.line > 0).then_some(())?;
        let is_known = profile.scripts.iter().any(|script| script.file == site.file);
        if !is_known && !site.file.starts_with('<') && !site.file.starts_with("node:") {
            self.notes.borrow_mut().insert(format!(
                "The engine never saw the text of {}, as when it is loaded as bytecode. For its code and \
                 its source map, the host can pass the text to record_script.",
                site.file
            ));
        }
        let script = profile.script(&site.file)?;
        let own = self
            .text(profile, &site.file)
            .and_then(|text| Some((text.line(site.line)?.into_owned(), site.column)));
        let code = own.or_else(|| {
            self.through_bundle(profile, script, |bundle, map, source| {
                let (line, column) = map
                    .position_in_bundle(source, site)
                    .filter(|_| script.hash.is_empty() && !site.file.starts_with('<'))?;
                Some((bundle.text.line(line)?.into_owned(), column))
            })
        });
        if code.is_none() && !site.file.starts_with('<') {
            self.note_missing(script, "its code is not shown.");
        }
        code
    }

    /// What kept files from being used, so far.
    pub fn notes(&self) -> Vec<String> {
        self.notes.borrow().iter().cloned().collect()
    }

    /// For commands whose output has no place for the notes.
    pub fn warn(&self) {
        for note in self.notes() {
            _ = writeln!(std::io::stderr(), "strprof: {}", report::escape(&note));
        }
    }

    /// The report of a profile that has been through [`locate`](Self::locate).
    pub fn report(&self, profile: &Profile, rows: Rows, shows_code: bool) -> String {
        let sites = if shows_code { report::shown_sites(profile) } else { Vec::new() };
        let code: HashMap<&Site, _> =
            sites.iter().map(|site| (site, self.code(profile, site))).collect();
        let line = |site: &Site| code.get(site).cloned().flatten();
        report::text_with(profile, rows, report::Sources { notes: &self.notes(), line: &line })
    }
}
