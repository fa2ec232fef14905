//! Pairs the lines of two profiles, also after the code has moved or the checkout has.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use strprof::profile::{Maker, Site, SiteTotals};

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
    pub fn new(sides: [&'a [SiteTotals]; 2]) -> Self {
        let [mut old, mut new] = sides
            .map(|lines| lines.iter().map(|line| line.site.file.as_str()).collect::<BTreeSet<_>>());
        let (mut renamed, mut guess) = (HashMap::new(), None);
        // With no components to compare, a file that is the last on each side was renamed.
        for components in [usize::MAX, 8, 7, 6, 5, 4, 3, 2, 1, 0] {
            let mut by_end: HashMap<Vec<&str>, [Vec<&str>; 2]> = HashMap::new();
            for (side, files) in [&old, &new].into_iter().enumerate() {
                for file in files.iter().filter(|file| components > 0 || !file.is_empty()) {
                    by_end.entry(file.rsplit(['/', '\\']).take(components).collect()).or_default()
                        [side]
                        .push(file);
                }
            }
            for [olds, news] in by_end.into_values() {
                if let ([before], [after]) = (&olds[..], &news[..]) {
                    renamed.insert(*before, *after);
                    guess = (components == 0).then_some((*before, *after));
                    old.remove(before);
                    new.remove(after);
                }
            }
        }
        Self { renamed, guess }
    }

    pub fn new_name(&self, old: &'a Site) -> &'a str {
        self.renamed.get(old.file.as_str()).copied().unwrap_or(&old.file)
    }
}

pub type Pair<'a> = [Option<&'a SiteTotals>; 2];

/// Every line of both sides, once. `same_engine` is false if function names cannot be compared.
pub fn pair_lines<'a>(
    sides: [&'a [SiteTotals]; 2],
    files: &Files<'a>,
    same_engine: bool,
) -> Vec<Pair<'a>> {
    let mut groups: BTreeMap<(&str, &str), [Vec<&SiteTotals>; 2]> = BTreeMap::new();
    for (side, lines) in sides.into_iter().enumerate() {
        for line in lines.iter().filter(|line| line.own.strings > 0) {
            let file = if side == 0 { files.new_name(&line.site) } else { &line.site.file };
            let function =
                if same_engine || file.is_empty() { line.site.function.as_str() } else { "" };
            groups.entry((file, function)).or_default()[side].push(line);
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
    let kept_place = if same_engine { offset(a) == offset(b) } else { a.site.line == b.site.line };
    let same_maker = same_engine
        && b.makers
            .first()
            .is_some_and(|(main, _)| a.makers.iter().any(|(maker, _)| is_same(maker, main)));
    (kept_place || same_maker).then(|| {
        let [a, b] = [a, b].map(|line| line.own.bytes as f64 + line.own.strings as f64);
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
