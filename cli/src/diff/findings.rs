//! Which finding of one profile is which of another.

use super::matching::{Files, Pair};
use std::collections::{HashMap, HashSet};
use strprof::profile::{Finding, Site};

/// Whether an old finding and a new one are the same. The surest rule is tried first.
type Rule<'a> = &'a dyn Fn(&Finding, &Finding) -> bool;

/// For each new finding, the place in `old` of the one that it was. An id alone does not tell,
/// because alike findings at different places can have the same.
pub fn origins(
    [old, new]: [&[Finding]; 2],
    pairs: &[Pair<'_>],
    files: &Files<'_>,
) -> Vec<Option<usize>> {
    let both = || pairs.iter().filter_map(|pair| Some((&pair[0]?.site, &pair[1]?.site)));
    let has = |findings: &[Finding], site: &Site| findings.iter().any(|found| found.site == *site);
    let now: HashMap<&Site, &Site> = both().filter(|(before, _)| has(old, before)).collect();
    let was_there: HashSet<&Site> =
        HashSet::from_iter(both().map(|pair| pair.1).filter(|after| has(new, after)));

    let is_in_place =
        |before: &Finding, after: &Finding| now.get(&before.site) == Some(&&after.site);
    let are_two_places = |before: &Finding, after: &Finding| {
        files.are_two(&before.site.file, &after.site.file)
            || (now.contains_key(&before.site) && was_there.contains(&after.site))
    };
    let rules: [Rule<'_>; 5] = [
        &|before, after| is_in_place(before, after) && before.id == after.id,
        &|before, after| is_in_place(before, after) && before.is_alike(after),
        &|before, after| before.is_alike(after) && !are_two_places(before, after),
        // A file or a function that was renamed gives its findings other ids.
        &is_in_place,
        &|before, after| {
            !now.contains_key(&before.site)
                && after.site.file == files.new_name(&before.site)
                && after.site.function == before.site.function
        },
    ];
    let (mut origins, mut is_taken) = (vec![None; new.len()], vec![false; old.len()]);
    for rule in rules {
        for (after, origin) in new.iter().zip(&mut origins).filter(|(_, origin)| origin.is_none()) {
            let is_same = |&index: &usize| {
                !is_taken[index] && old[index].kind() == after.kind() && rule(&old[index], after)
            };
            *origin = (0..old.len()).find(is_same);
            origin.inspect(|&index| is_taken[index] = true);
        }
    }
    origins
}
