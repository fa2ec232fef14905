//! Pairs the lines of two profiles, also after the code has moved or the checkout has.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use strprof::profile::{Maker, Profile, Site, SiteTotals, Weight};
use strprof::row;

/// Each round pairs lines in order, so a few rounds also pair functions that have changed places.
const ROUNDS: usize = 3;
/// How far out of step two lines may be, in rows, and still be paired. It keeps the time linear.
const REACH: usize = 48;

/// The new name of each old file that has one.
pub struct Files<'a> {
    renamed: HashMap<&'a str, &'a str>,
    /// The two files that were paired only because no others were left.
    pub guess: Option<(&'a str, &'a str)>,
}

impl<'a> Files<'a> {
    /// Files are the same if their paths end alike, and no other's does.
    pub fn new(profiles: [&'a Profile; 2]) -> Self {
        let [mut old, mut new] = profiles.map(|Profile { sites, scripts, .. }| {
            let files = sites.frames.iter().map(|site| &site.file);
            BTreeSet::from_iter(
                files.chain(scripts.iter().map(|script| &script.file)).map(String::as_str),
            )
        });
        let (mut renamed, mut guess) = (HashMap::new(), None);
        // Then come names without their content hashes. A file that is the last on each side was renamed.
        for round in
            [usize::MAX, 8, 7, 6, 5, 4, 3, 2, 1].map(Some).into_iter().chain([None, Some(0)])
        {
            let end = |file: &str| match round {
                Some(components) => {
                    Vec::from_iter(file.rsplit(['/', '\\']).take(components)).join("/")
                }
                None => row!(Site { file: file.into(), ..Site::default() }).lasting_file(),
            };
            let mut by_end: HashMap<String, [Vec<&str>; 2]> = HashMap::new();
            for (side, files) in [&old, &new].into_iter().enumerate() {
                for file in files.iter().filter(|file| round > Some(0) || !file.is_empty()) {
                    by_end.entry(end(file)).or_default()[side].push(file);
                }
            }
            for [olds, news] in by_end.into_values() {
                if let ([before], [after]) = (&olds[..], &news[..]) {
                    renamed.insert(*before, *after);
                    guess = (round == Some(0)).then_some((*before, *after));
                    old.remove(before);
                    new.remove(after);
                }
            }
        }
        Self { renamed, guess }
    }

    pub fn new_name<'b>(&'b self, old: &'b Site) -> &'b str {
        self.renamed.get(old.file.as_str()).copied().unwrap_or(&old.file)
    }
}

pub type Pair<'a> = [Option<&'a SiteTotals>; 2];

/// The lines of two profiles, side by side.
pub struct Pairing<'a> {
    pub files: Files<'a>,
    /// Every line of both sides that has figures of its own, once.
    pub pairs: Vec<Pair<'a>>,
    /// Whether the scripts are the same, or most of the work is at the same places.
    pub is_one_script: bool,
}

pub fn is_same_engine(profiles: [&Profile; 2]) -> bool {
    let [old, new] = profiles.map(|profile| profile.meta.engine.split(' ').next());
    old == new
}

/// How much a line matters when pairing.
fn work(line: &SiteTotals) -> f64 {
    line.own.bytes as f64
        + line.own.converted_bytes as f64
        + line.own.strings as f64
        + line.own.rope_nodes as f64
        + 1.0
}

impl<'a> Pairing<'a> {
    pub fn new(profiles: [&'a Profile; 2], sides: [&'a [SiteTotals]; 2]) -> Self {
        let (files, same_engine) = (Files::new(profiles), is_same_engine(profiles));
        let mut by_file: BTreeMap<&str, [Vec<&SiteTotals>; 2]> = BTreeMap::new();
        for (side, lines) in sides.into_iter().enumerate() {
            for line in lines.iter().filter(|line| line.own != Weight::default()) {
                let file = if side == 0 { files.new_name(&line.site) } else { &line.site.file };
                by_file.entry(file).or_default()[side].push(line);
            }
        }
        let (mut pairs, mut is_proven) = (Vec::new(), same_engine);
        for lines in by_file.into_values() {
            let hashes = [0, 1].map(|side| {
                let file = &lines[side].first()?.site.file;
                profiles[side]
                    .scripts
                    .iter()
                    .find(|script| script.file == *file)
                    .map(|script| &script.hash)
            });
            let in_place = pair_in_place(&lines);
            // In a file that has not changed, a line that one side did not sample has not moved.
            let is_unchanged = same_engine
                && match hashes {
                    [Some(old), Some(new)] if !old.is_empty() => old == new,
                    _ => agreement(&in_place) > 0.5,
                };
            is_proven &= hashes[0] == hashes[1];
            pairs.extend(if is_unchanged { in_place } else { pair_after_edit(lines, same_engine) });
        }
        // Which of a bundle's sources were sampled is chance, so the bundle itself counts too.
        let ran = profiles.map(|profile| {
            let ran = profile.scripts.iter().filter(|script| script.bundle.is_empty());
            BTreeSet::from_iter(ran.map(|script| &script.hash))
        });
        let is_one_script =
            (!ran[0].is_empty() && (is_proven || ran[0] == ran[1])) || kept_places(&pairs) > 0.5;
        Self { files, pairs, is_one_script }
    }
}

fn pair_in_place<'a>(sides: &[Vec<&'a SiteTotals>; 2]) -> Vec<Pair<'a>> {
    let mut pairs: BTreeMap<_, Pair<'a>> = BTreeMap::new();
    for (side, lines) in sides.iter().enumerate() {
        for line in lines {
            let Site { line: row, column, function, function_line, function_column, .. } =
                &line.site;
            pairs.entry((row, column, function, function_line, function_column)).or_default()
                [side] = Some(line);
        }
    }
    pairs.into_values().collect()
}

/// How alike the two sides share their work out among the pairs, from 0 to 1.
fn agreement(pairs: &[Pair<'_>]) -> f64 {
    let all = [0, 1].map(|side| pairs.iter().filter_map(|pair| pair[side]).map(work).sum::<f64>());
    pairs
        .iter()
        .filter_map(|pair| Some((work(pair[0]?) / all[0]).min(work(pair[1]?) / all[1])))
        .sum()
}

/// The part of the old side's work in scripts that is still done at about the same place.
fn kept_places(pairs: &[Pair<'_>]) -> f64 {
    let olds = pairs
        .iter()
        .filter_map(|pair| Some((pair[0].filter(|old| old.site.is_script())?, pair[1])));
    let is_kept = |&(old, new): &(&SiteTotals, Option<&SiteTotals>)| {
        let (old_site, maker) =
            (&old.site, |line: &SiteTotals| line.makers.first().map(|made| made.0.builtin.clone()));
        new.is_some_and(|new| {
            old_site.line == new.site.line
                && old_site.column.abs_diff(new.site.column) <= 8
                && maker(old) == maker(new)
        })
    };
    olds.clone().filter(is_kept).map(|(old, _)| work(old)).sum::<f64>()
        / olds.map(|(old, _)| work(old)).sum::<f64>()
}

/// `same_engine` is false if function names cannot be compared.
fn pair_after_edit<'a>(sides: [Vec<&'a SiteTotals>; 2], same_engine: bool) -> Vec<Pair<'a>> {
    let mut groups: BTreeMap<&str, [Vec<&SiteTotals>; 2]> = BTreeMap::new();
    for (side, lines) in sides.into_iter().enumerate() {
        for line in lines {
            let has_name = same_engine || !line.site.is_script();
            groups.entry(if has_name { &line.site.function } else { "" }).or_default()[side]
                .push(line);
        }
    }
    let mut pairs = Vec::new();
    for mut group in groups.into_values() {
        group.iter_mut().for_each(|lines| lines.sort_by_key(|line| &line.site));
        let [mut old, mut new] = group;
        for _ in 0..ROUNDS {
            let matched = align(&old, &new, same_engine);
            pairs.extend(
                matched.iter().map(|&(before, after)| [Some(old[before]), Some(new[after])]),
            );
            remove(&mut old, matched.iter().map(|pair| pair.0).collect());
            remove(&mut new, matched.iter().map(|pair| pair.1).collect());
        }
        pairs.extend(
            old.into_iter()
                .map(|line| [Some(line), None])
                .chain(new.into_iter().map(|line| [None, Some(line)])),
        );
    }
    pairs
}

fn remove(lines: &mut Vec<&SiteTotals>, indices: BTreeSet<usize>) {
    let mut index = 0..;
    lines.retain(|_| index.next().is_some_and(|index| !indices.contains(&index)));
}

/// `==` calls `memcmp`, which with AVX-512 is very slow on the dangling address of an empty name.
fn is_same(a: &Maker, b: &Maker) -> bool {
    a.cause == b.cause && a.builtin.bytes().eq(b.builtin.bytes())
}

/// How good a pair two lines make, if they can be the same line at all.
fn affinity(a: &SiteTotals, b: &SiteTotals, same_engine: bool) -> Option<f64> {
    let offset = |line: &SiteTotals| line.site.line.wrapping_sub(line.site.function_line);
    let kept_place = if same_engine {
        offset(a) == offset(b) && a.site.column.abs_diff(b.site.column) <= 8
    } else {
        a.site.line == b.site.line
    };
    let same_maker = same_engine
        && b.makers
            .first()
            .is_some_and(|(main, _)| a.makers.iter().any(|(maker, _)| is_same(maker, main)));
    (kept_place || same_maker).then(|| {
        let [a, b] = [a, b].map(work);
        let likeness = a.min(b) / a.max(b);
        a.min(b).sqrt()
            * (1.0 + 2.0 * likeness)
            * if kept_place { 1.01 } else { 1.0 }
            * if same_maker { 1.0 } else { 0.1 }
    })
}

/// An edit moves lines but keeps their order. This returns the indices of the pairs, in order on
/// both sides, that have the highest affinity in all.
fn align(old: &[&SiteTotals], new: &[&SiteTotals], same_engine: bool) -> Vec<(usize, usize)> {
    // Each candidate pair, and the pair before it in the best chain that it ends.
    let mut links: Vec<((usize, usize), Option<usize>)> = Vec::new();
    // The best chain that uses only the first so many new lines: its score and its last link.
    let mut best: Vec<(f64, Option<usize>)> = vec![(0.0, None)];
    for (before, a) in old.iter().enumerate() {
        let middle = before * new.len() / old.len();
        let (first, end) = (middle.saturating_sub(REACH), new.len().min(middle + REACH + 1));
        best.resize(best.len().max(end + 1), best[best.len() - 1]);
        let mut without_this_line = best[first];
        for after in first..end {
            let (score, previous) = std::mem::replace(&mut without_this_line, best[after + 1]);
            if best[after].0 > best[after + 1].0 {
                best[after + 1] = best[after];
            }
            if let Some(score) = affinity(a, new[after], same_engine)
                .map(|own| score + own)
                .filter(|&score| score > best[after + 1].0)
            {
                best[after + 1] = (score, Some(links.len()));
                links.push(((before, after), previous));
            }
        }
    }
    std::iter::successors(best[best.len() - 1].1, |&link| links[link].1)
        .map(|link| links[link].0)
        .collect()
}
