//! Which finding of one profile is which of another. `diff` and `check` both go by this.
//!
//! A place alone does not tell, because code is renamed and moved. Nor does an id, because findings
//! in different files can have the same. So what is copied, and how much, counts too.

use super::matching::Files;
use strprof::Profile;
use strprof::profile::{Evidence, Finding, Site, sum};

/// Sizes within this part of each other are the same. Some are estimates, and inputs drift.
const TOLERANCE: u64 = 4;

/// Whether `new` is more than chance makes of `old`.
pub fn exceeds(new: u64, old: u64) -> bool {
    new > old.saturating_add(old / TOLERANCE)
}

pub fn are_close(a: u64, b: u64) -> bool {
    !exceeds(a, b) && !exceeds(b, a)
}

/// What a finding of the new profile was in the old one.
#[derive(Clone, Copy)]
pub struct Before {
    pub bytes: u64,
    pub has_grown: bool,
}

/// The findings of two profiles, set against each other.
pub struct Matched {
    /// The new profile's, each with what it was if it is not new.
    pub present: Vec<(Finding, Option<Before>)>,
    pub gone: Vec<Finding>,
}

/// Whether an old finding and a new one are the same.
type Rule<'a> = &'a dyn Fn(&Finding, &Finding) -> bool;

impl Matched {
    pub fn new(profiles: [&Profile; 2]) -> Self {
        let files = Files::new(profiles);
        let is_in_place = |old: &Finding, new: &Finding| {
            let (before, after) = (&old.site, &new.site);
            let is_in_function = before.function == after.function || before.line == after.line;
            files.new_name(before) == after.file
                && (old.is_alike(new) || (is_in_function && builtin(old) == builtin(new)))
        };
        // The surest comes first.
        let rules: [Rule<'_>; 3] = [
            &|old, new| is_in_place(old, new) && does_the_same(old, new),
            &does_the_same,
            &is_in_place,
        ];
        let could_be = |old: &Finding, new: &Finding| {
            old.kind() == new.kind() && !is_still_there(&old.site, &new.site, profiles, &files)
        };

        let [mut gone, new] = profiles.map(Profile::findings);
        let mut present = Vec::from_iter(new.into_iter().map(|finding| (finding, None)));
        for rule in rules {
            for (new, before) in present.iter_mut().filter(|(_, before)| before.is_none()) {
                let candidates =
                    (0..gone.len()).filter(|&at| could_be(&gone[at], new) && rule(&gone[at], new));
                *before =
                    candidates.min_by_key(|&at| gone[at].bytes.abs_diff(new.bytes)).map(|at| {
                        let old = gone.remove(at);
                        // A text of another length is another loop's, which gets no allowance.
                        let is_other_text = !are_close(longest(&old), longest(new));
                        let has_grown = exceeds(new.bytes, old.bytes)
                            || (is_other_text && new.bytes > old.bytes);
                        Before { bytes: old.bytes, has_grown }
                    });
            }
        }
        // Several loops may have come to share one helper.
        for (new, before) in present.iter_mut().filter(|(_, before)| before.is_none()) {
            let is_part = |old: &Finding| could_be(old, new) && builtin(old) == builtin(new);
            let parts = || gone.iter().filter(|old| is_part(old));
            let bytes = sum(parts().map(|old| old.bytes));
            if are_close(bytes, new.bytes)
                && parts().any(|old| are_close(longest(old), longest(new)))
            {
                *before = Some(Before { bytes, has_grown: false });
                gone.retain(|old| !is_part(old));
            }
        }
        Self { present, gone }
    }
}

fn builtin(finding: &Finding) -> &str {
    match &finding.evidence {
        Evidence::QuadraticCopy(copies) | Evidence::RepeatedCopy(copies) => &copies.builtin,
        Evidence::Duplicates { builtin } => builtin,
        _ => "",
    }
}

/// The longest text that it copied, or 0 if it is not about copying.
fn longest(finding: &Finding) -> u64 {
    match &finding.evidence {
        Evidence::QuadraticCopy(copies) | Evidence::RepeatedCopy(copies) => copies.longest_bytes,
        _ => 0,
    }
}

fn does_the_same(old: &Finding, new: &Finding) -> bool {
    builtin(old) == builtin(new)
        && are_close(old.bytes, new.bytes)
        && are_close(longest(old), longest(new))
}

/// Whether the file of `old` ran again unchanged, and `new` is another place. Nothing has moved then.
fn is_still_there(
    old: &Site,
    new: &Site,
    [before, after]: [&Profile; 2],
    files: &Files<'_>,
) -> bool {
    let hash = before.script(&old.file).map(|script| &script.hash).filter(|hash| !hash.is_empty());
    let file = files.new_name(old);
    let is_same_place = (file, old.line) == (&new.file, new.line)
        && (old.column == new.column || before.meta.engine != after.meta.engine);
    !is_same_place && hash.is_some() && hash == after.script(file).map(|script| &script.hash)
}
