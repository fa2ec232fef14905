//! Takes the heap snapshots that the addon sends under `--live`, and adds what they show to the profiles
//! of their processes. They come through a socket, so none is ever on a disk.

use anyhow::{Context, Result};
use std::collections::HashMap;
use std::io::{BufRead, BufReader};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};
use std::thread::JoinHandle;
use std::time::Duration;
use strprof::Options;
use strprof::profile::{Live, MIN_PASSING_ROPE_FACTOR, Profile, Site};
use strprof::row;
use strprof_node::{Preamble, with_socket};

/// How long a process may stall while it sends one.
const PATIENCE: Duration = Duration::from_mins(1);

/// What the snapshots of each process have shown. Each is a profile with only those sections, and has
/// its thread if it is that thread's last.
#[derive(Default)]
pub struct Heaps(HashMap<u32, Vec<(Option<u32>, Profile)>>);

pub struct Snapshots(Option<(PathBuf, JoinHandle<Heaps>)>);

impl Snapshots {
    /// The addon takes snapshots only if it finds the socket.
    pub fn listen(folder: &Path, options: &Options) -> Result<Self> {
        if !(options.live || options.duplicates || options.show_contents) {
            return Ok(Self(None));
        }
        let listener = with_socket(folder, UnixListener::bind)
            .context("cannot open a socket for heap snapshots")?;
        let options = options.clone();
        let listen = move || {
            let mut heaps = Heaps::default();
            for stream in listener.incoming().map_while(Result::ok) {
                match receive(stream, &options) {
                    Ok(Some((Preamble { process, thread, is_last, .. }, heap))) => {
                        let own = heaps.0.entry(process).or_default();
                        own.retain(|(ended, _)| *ended != Some(thread));
                        own.push((is_last.then_some(thread), heap));
                    }
                    Ok(None) => break,
                    Err(error) => crate::complain(&error.context("a heap snapshot is left out")),
                }
            }
            heaps
        };
        Ok(Self(Some((folder.into(), std::thread::spawn(listen)))))
    }

    /// Waits for those that have been sent. A connection that says nothing marks the end.
    pub fn finish(self) -> Heaps {
        let wait = |(folder, thread): (PathBuf, JoinHandle<Heaps>)| {
            with_socket(&folder, UnixStream::connect)
                .map(drop)
                .ok()
                .and_then(|()| thread.join().ok())
        };
        self.0.and_then(wait).unwrap_or_default()
    }
}

fn receive(stream: UnixStream, options: &Options) -> Result<Option<(Preamble, Profile)>> {
    stream.set_read_timeout(Some(PATIENCE))?;
    let (mut stream, mut line) = (BufReader::new(stream), String::new());
    if stream.read_line(&mut line)? == 0 {
        return Ok(None);
    }
    let mut preamble: Preamble = serde_json::from_str(&line)?;
    let (show_contents, made_at) = (options.show_contents, preamble.made_at.drain(..).collect());
    let snapshot =
        strprof_snapshot::read(stream, &strprof_snapshot::Options { show_contents, made_at })?;
    let (mut live, mut heap) = (snapshot.live.unwrap_or_default(), Profile::default());
    heap.duplicates = snapshot.duplicates.filter(|_| options.duplicates || show_contents);
    if !preamble.is_last {
        // It tells only of a peak, when one parent may have been pinned for just that instant.
        live.pinned.retain(|row| row.parents > 1);
        live.ropes.retain(|row| row.bytes / MIN_PASSING_ROPE_FACTOR >= row.text_bytes);
        (live.parts, live.end_bytes, live.unfreed_bytes, live.holders) = Default::default();
        live.lengths.iter_mut().for_each(|row| row.end_bytes = 0);
        live.holdings.iter_mut().for_each(|row| row.end_bytes = 0);
    }
    heap.live = Some(live);
    Ok(Some((preamble, heap)))
}

/// Two snapshots may reach the same strings by different paths, so their rows must not add up. Each line
/// keeps its rows from the snapshot in which it had the most, and so do the holders that have no line.
fn keep_largest_moment<R>(
    heaps: &mut [Profile],
    rows: fn(&mut Live) -> &mut Vec<R>,
    figures: fn(&R) -> (&Site, u64),
) {
    let line = |row: &R| Some(figures(row).0.clone()).filter(Site::is_script);
    let mut moments =
        Vec::from_iter(heaps.iter_mut().filter_map(|heap| heap.live.as_mut().map(rows)));
    let mut bytes = HashMap::<_, Vec<u64>>::new();
    for (moment, rows) in moments.iter().enumerate() {
        for row in rows.iter() {
            bytes.entry(line(row)).or_insert_with(|| vec![0; moments.len()])[moment] +=
                figures(row).1;
        }
    }
    let largest = |row: &R| bytes[&line(row)].iter().zip(0..).max().map(|(_, moment)| moment);
    for (moment, rows) in moments.iter_mut().enumerate() {
        rows.retain(|row| largest(row) == Some(moment));
    }
}

impl Heaps {
    pub fn add_to(&mut self, mut profile: Profile, process: Option<u32>) -> Profile {
        let is_node = profile.meta.engine.starts_with("node ");
        let Some(sampled) = profile.live.as_mut().filter(|_| is_node) else { return profile };
        let Some(heaps) = process.and_then(|process| self.0.remove(&process)) else {
            sampled.pins_unknown = true;
            return profile;
        };
        let mut heaps = Vec::from_iter(heaps.into_iter().map(|(_, heap)| heap));
        // The addon gives a line's place. The profile's own frame there has its function too.
        let frames = &profile.sites.frames;
        let complete = |site: &mut Site| {
            let place = |site: &Site| (site.file.clone(), site.line, site.column);
            let found =
                frames.binary_search_by_key(&place(site), place).ok().filter(|_| site.is_script());
            if let Some(frame) = found {
                site.clone_from(&frames[frame]);
            }
        };
        // Each snapshot has counted the same duplicates again.
        heaps.sort_by_key(|heap| heap.duplicates.as_ref().map(|duplicates| duplicates.peak_bytes));
        heaps.iter_mut().rev().skip(1).for_each(|heap| heap.duplicates = None);
        keep_largest_moment(&mut heaps, |live| &mut live.pinned, |row| (&row.site, row.bytes));
        keep_largest_moment(&mut heaps, |live| &mut live.ropes, |row| (&row.site, row.bytes));
        let heap = Profile::merge(heaps).map_sites(complete);
        let exact = heap.live.unwrap_or_default();
        *sampled = if exact.parts < sampled.parts {
            // A thread was stopped before its last snapshot, so its end is only estimated.
            let Live { pinned, ropes, holders, .. } = exact;
            row!(Live { pinned, ropes, holders, ..sampled.clone() })
        } else {
            // A collection between two snapshots may have seen more than either.
            let (peak_bytes, heap_bytes) =
                (exact.peak_bytes, exact.heap_bytes).max((sampled.peak_bytes, sampled.heap_bytes));
            row!(Live {
                peak_bytes,
                heap_bytes,
                together_bytes: sampled.together_bytes,
                runs: 1,
                needs: sampled.needs.clone(),
                ..exact
            })
        };
        profile.duplicates = heap.duplicates;
        profile
    }
}
