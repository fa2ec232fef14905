//! Adding up profiles so that each run counts once, however many files hold it.

use crate::sources::Sources;
use anyhow::{Result, bail};
use indicatif::{ProgressBar, ProgressFinish, ProgressIterator};
use std::cmp::Reverse;
use std::collections::HashSet;
use std::path::PathBuf;
use strprof::profile::{Merger, Meta, Profile};

/// What a first reading leaves of a file.
struct Seen<'a> {
    path: &'a PathBuf,
    meta: Meta,
    /// The profile too, if the file cannot be read again.
    kept: Option<Profile>,
}

/// The sum of the files, with progress shown on a terminal. One file keeps its timeline.
pub fn merge(files: &[PathBuf], sources: &Sources) -> Result<Profile> {
    let show_contents = sources.show_contents;
    let load = move |file: &PathBuf| super::load(file, show_contents);
    if let [only] = files {
        return sources.admit(load(only)?);
    }
    let (mut merger, mut seen, mut ids) = (Some(Merger::default()), Vec::new(), HashSet::new());
    std::thread::scope(|scope| {
        // The next file is read while the last is added.
        let (sender, profiles) = std::sync::mpsc::sync_channel(1);
        scope.spawn(move || files.iter().try_for_each(|file| sender.send(load(file)).ok()));
        let progress = ProgressBar::new(files.len() as u64).with_finish(ProgressFinish::AndClear);
        for (profile, path) in profiles.into_iter().progress_with(progress).zip(files) {
            let profile = profile?;
            let repeats = profile.meta.run_ids.iter().filter(|&id| !ids.insert(id.clone())).count();
            merger.take_if(|_| repeats > 0);
            seen.push(Seen {
                path,
                meta: profile.meta.clone(),
                kept: (!path.is_file()).then(|| profile.clone()),
            });
            if let Some(merger) = merger.as_mut() {
                merger.add(sources.admit(profile)?);
            }
        }
        anyhow::Ok(())
    })?;
    let merger = match merger {
        Some(merger) => merger,
        None => merge_without_repeats(seen, ids.len(), sources)?,
    };
    Ok(merger.finish())
}

/// A merged profile cannot be taken apart. So the files of single runs are tried first, of which
/// the latest checkpoint counts, and then the largest merged ones.
fn merge_without_repeats(
    mut seen: Vec<Seen<'_>>,
    runs: usize,
    sources: &Sources,
) -> Result<Merger> {
    let mut overlapping = None;
    for sign in [1, -1] {
        seen.sort_by_key(|Seen { meta, .. }| {
            (sign * meta.run_ids.len() as i64, Reverse((meta.duration_us, meta.complete)))
        });
        let (mut ids, mut chosen) = (HashSet::new(), Vec::new());
        for file in &seen {
            let known = file.meta.run_ids.iter().filter(|id| ids.contains(id)).count();
            if known == 0 {
                ids.extend(&file.meta.run_ids);
                chosen.push(file);
            } else if known < file.meta.run_ids.len() {
                overlapping = Some(file.path);
            }
        }
        if ids.len() == runs {
            let mut merger = Merger::default();
            for file in chosen {
                merger.add(
                    sources.admit(
                        file.kept
                            .clone()
                            .map_or_else(|| super::load(file.path, sources.show_contents), Ok)?,
                    )?,
                );
            }
            return Ok(merger);
        }
    }
    let name = overlapping.map(|path| path.display().to_string()).unwrap_or_default();
    bail!("{name}: some of its runs are in another merged profile too, and would be counted twice")
}
