//! Instrumenting an engine that is written in C, however its source is held.

use crate::lexer::{Token, tokens};
use crate::marks::without_hooks;
use crate::{Edit, Error, Group, Outcome, apply_groups, gather};
use std::fs;
use std::path::{Path, PathBuf};

/// What the compiler and the linker need, in a shell's words.
pub(crate) const COMPILE: &str = "-DSTRPROF_ENABLED $(pkg-config --cflags strprof)";
pub(crate) const LINK: &str = "$(pkg-config --libs strprof)";

/// Gives a file beside the source, or the source itself for an empty name.
pub(crate) type Reader<'a> = &'a dyn Fn(&str) -> String;

/// A family of engines that one table serves.
pub struct Engine {
    pub(crate) groups: &'static [Group],
    /// The files of a checkout that get hooks. An amalgam may have any name.
    pub(crate) files: &'static [&'static str],
    /// What only the engine's main file has in it.
    pub(crate) word: &'static str,
    pub(crate) tested: &'static str,
    pub(crate) version: fn(Reader<'_>) -> String,
    /// Given the main file.
    pub(crate) build_steps: fn(&Path) -> String,
    pub(crate) unknown_allocations: fn(&[Token<'_>]) -> Vec<String>,
}

/// What instrumenting found, and would change.
pub struct Plan {
    /// The engine and its version.
    pub version: String,
    /// The groups of hooks that apply to it.
    pub groups: Vec<Outcome>,
    /// The first is the engine's main file.
    pub edits: Vec<Edit>,
    /// How to build it with profiling on, for people.
    pub build_steps: String,
}

impl Engine {
    /// The source of one file with its hooks in, and the groups that they are from.
    pub fn hook(&self, source: &str) -> Result<(String, Vec<Outcome>), Error> {
        let plain = without_hooks(source)?;
        let tokens = tokens(&plain);
        let unknown = (self.unknown_allocations)(&tokens);
        match apply_groups(&plain, &tokens, self.groups) {
            Ok(hooked) if unknown.is_empty() => Ok(hooked),
            hooked => {
                Err(Error([hooked.err().map_or(Vec::new(), |error| error.0), unknown].concat()))
            }
        }
    }

    /// The edits that instrument `path`: a checkout, a folder with an amalgam, or the file itself.
    pub fn instrument(&self, path: &Path) -> Result<Plan, Error> {
        let files = self.find(path)?;
        let read = |name: &str| {
            let beside = files[0].with_file_name(name);
            let bytes = fs::read(if name.is_empty() { &files[0] } else { &beside });
            String::from_utf8_lossy_owned(bytes.unwrap_or_default())
        };
        let (version, mut groups) = ((self.version)(&read), Vec::new());
        let edits = gather(files.iter().map(|file| {
            Edit::new(file, |source| {
                let (hooked, own) = self.hook(source)?;
                for group in own {
                    groups.extend((!groups.contains(&group)).then_some(group));
                }
                Ok(hooked)
            })
        }));
        let edits = edits.map_err(|Error(mut faults)| {
            faults.push(format!("this is {version}; those that are tested are {}", self.tested));
            Error(faults)
        })?;
        let build_steps = (self.build_steps)(&files[0])
            + &python_step(&files[0]).unwrap_or_default()
            + "To install strprof's header and library, run `cargo cinstall --release --prefix PREFIX` in its\n\
               source. Without -DSTRPROF_ENABLED the engine is the same as before.\n";
        Ok(Plan { version, groups, edits, build_steps })
    }

    /// The edits that take the hooks out again.
    pub fn undo(&self, path: &Path) -> Result<Vec<Edit>, Error> {
        gather(self.find(path)?.iter().map(|file| Edit::new(file, without_hooks)))
    }

    fn find(&self, path: &Path) -> Result<Vec<PathBuf>, Error> {
        let fault = |fault: String| Error(vec![format!("{}: {fault}", path.display())]);
        let is_main = |file: &PathBuf| {
            fs::read(file).is_ok_and(|bytes| String::from_utf8_lossy(&bytes).contains(self.word))
        };
        let mut files = vec![path.to_owned()];
        if fs::metadata(path).map_err(|error| fault(error.to_string()))?.is_dir() {
            let entries = fs::read_dir(path).map_err(|error| fault(error.to_string()))?;
            let is_c =
                |file: &PathBuf| file.extension().is_some_and(|end| end == "c" || end == "h");
            files = entries.flatten().map(|entry| entry.path()).filter(is_c).collect();
        }
        files.retain(is_main);
        files.sort_by_key(|file| (!file.ends_with(self.files[0]), file.clone()));
        let main = files
            .first()
            .ok_or_else(|| fault(format!("neither {} nor an amalgam is here", self.files[0])))?;
        let others = self.files[1..].iter().map(|name| main.with_file_name(name));
        let others = Vec::from_iter(others.filter(|file| file.exists() && !files.contains(file)));
        Ok([files, others].concat())
    }
}

/// Setuptools puts `LDFLAGS` before the objects, where the linker would drop a library as unneeded.
fn python_step(main: &Path) -> Option<String> {
    std::path::absolute(main).ok()?.ancestors().take(4).any(|folder| folder.join("setup.py").exists()).then(|| {
        format!(
            "With setuptools, in the folder of setup.py:\n  CPPFLAGS=\"{COMPILE}\" \\\n    \
             LDFLAGS=\"-Wl,--no-as-needed {LINK}\" \\\n    python3 -m pip install --no-cache-dir .\n"
        )
    })
}
