//! Pairs the lines of two profiles, also after the code has moved or the checkout has.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use strprof::profile::{Site, SiteTotals};

/// How many different shifts are tried within one function name, and from how many lines each.
const ROUNDS: usize = 8;
const VOTERS: usize = 6;

/// The new name of each old file that has one.
pub struct Files<'a>(HashMap<&'a str, &'a str>);

impl<'a> Files<'a> {
    /// Files are the same if their paths end alike, and no other's does.
    pub fn new(sides: [&'a [SiteTotals]; 2]) -> Self {
        let [mut old, mut new] = sides
            .map(|lines| lines.iter().map(|line| line.site.file.as_str()).collect::<BTreeSet<_>>());
        let mut renamed = HashMap::new();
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
                    old.remove(before);
                    new.remove(after);
                }
            }
        }
        Self(renamed)
    }

    pub fn new_name(&self, old: &'a Site) -> &'a str {
        self.0.get(old.file.as_str()).copied().unwrap_or(&old.file)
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
    for [mut old, mut new] in groups.into_values() {
        for _ in 0..ROUNDS {
            let Some(matched) = best_shift(&old, &new, same_engine) else { break };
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

/// An edit moves all the lines below it by the same amount. This finds the shift under which the
/// most work lines up, and returns the indices that it pairs. The lines come largest first.
fn best_shift(
    old: &[&SiteTotals],
    new: &[&SiteTotals],
    same_engine: bool,
) -> Option<Vec<(usize, usize)>> {
    let shift = |before: u32, after: u32| i64::from(after) - i64::from(before);
    let voters = old
        .iter()
        .take(VOTERS)
        .flat_map(|a| new.iter().take(VOTERS).map(|b| shift(a.site.line, b.site.line)));
    let shifts: BTreeSet<i64> = voters.filter(|_| same_engine).chain([0]).collect();

    // Two lines can be the same if they kept their place in the function, or do the same thing.
    let kept_place = |a: &SiteTotals, b: &SiteTotals| {
        shift(a.site.line, b.site.line) == shift(a.site.function_line, b.site.function_line)
    };
    let same_maker = |a: &SiteTotals, b: &SiteTotals| {
        a.makers.iter().any(|(maker, _)| b.makers.first().is_some_and(|main| main.0 == *maker))
    };
    let work = |line: &SiteTotals| line.own.bytes as f64 + line.own.strings as f64;
    let mut by_line: Vec<(i64, usize)> =
        new.iter().map(|line| line.site.line.into()).zip(0..).collect();
    by_line.sort_unstable();

    let try_shift = |by: i64| {
        let (mut score, mut pairs) = (0.0, Vec::new());
        // Several functions of one name can share a line. They are paired in order of size.
        let mut taken: HashMap<i64, usize> = HashMap::new();
        for (before, a) in old.iter().enumerate() {
            let wanted = i64::from(a.site.line) + by;
            let skip = taken.entry(wanted).or_default();
            let Some(&(_, after)) = by_line
                .get(by_line.partition_point(|at| at.0 < wanted) + *skip)
                .filter(|at| at.0 == wanted)
            else {
                continue;
            };
            let b = new[after];
            if !same_engine || kept_place(a, b) || same_maker(a, b) {
                let likeness = work(a).min(work(b)) / work(a).max(work(b));
                score += work(a).min(work(b))
                    * likeness
                    * if kept_place(a, b) { 1.1 } else { 1.0 }
                    * if same_maker(a, b) { 1.0 } else { 0.01 };
                pairs.push((before, after));
                *skip += 1;
            }
        }
        (score, pairs)
    };
    let tried = shifts
        .into_iter()
        .map(|by| (try_shift(by), -by.abs()))
        .filter(|((_, pairs), _)| !pairs.is_empty());
    tried
        .max_by(|((a, _), near_a), ((b, _), near_b)| a.total_cmp(b).then(near_a.cmp(near_b)))
        .map(|((_, pairs), _)| pairs)
}
