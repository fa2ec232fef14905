//! Findings in words.

use super::Cell::{Bytes, Count};
use super::counted;
use crate::profile::{Cause, Copies, Evidence, Finding, Profile, Shape, Site};

const NEAREST_CALLERS: usize = 2;

/// A [`Finding`] for people. The texts hold names from the script, and are not escaped.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
#[non_exhaustive]
pub struct Explanation {
    /// Its kind and place.
    pub title: String,
    /// Its nearest callers, out to the user's own code. Empty if it has none.
    pub callers: String,
    /// What shows it, and why it happens.
    pub evidence: String,
    /// What the cure would save of the time. Empty if that is not known.
    pub time: String,
    /// What usually helps.
    pub cure: String,
}

impl Finding {
    /// Puts a finding of `profile` in words.
    pub fn explain(&self, profile: &Profile) -> Explanation {
        let bytes = Bytes(self.bytes);
        let made_here = if self.site.is_holder { "" } else { " made here" };
        let (evidence, cure) = match &self.evidence {
            Evidence::QuadraticCopy(copies) | Evidence::RepeatedCopy(copies) => {
                (self.copied(copies), cure_for_copying(copies))
            }
            Evidence::GrowingMemory { through, half_way_bytes } => {
                let through = through
                    .as_ref()
                    .filter(|caller| !caller.file.starts_with("node:"))
                    .map(|caller| format!(" through {caller}"));
                let evidence = format!(
                    "What is made here{} keeps growing: it held about {} half way through the run, \
                     and {bytes} at the end.",
                    through.unwrap_or_default(),
                    Bytes(*half_way_bytes),
                );
                let cure = if super::summary::may_have_pins(profile) {
                    "Run again with --live, which tells what keeps it. If you keep only short parts of \
                     these texts, copy those parts. Otherwise bound what keeps them."
                } else {
                    "Unless the job needs it all at once, bound what keeps it: drop the \
                     oldest entry when a new one comes, or let each go when it has been used."
                };
                (evidence, cure)
            }
            Evidence::PinnedBySlices { parents, slice_bytes } => {
                let parents = counted(*parents, "string");
                let evidence = match *slice_bytes {
                    Some(covered) => format!(
                        "Slices of {} in all are the only thing that keeps {bytes} alive, in {parents}. \
                         Copying them would free {}.",
                        Bytes(covered),
                        Bytes(self.bytes.saturating_sub(covered))
                    ),
                    None => format!(
                        "Slices are the only thing that keeps {bytes} alive, in {parents}{made_here}. \
                         Copying them would free that, less their own length, which V8 does not tell."
                    ),
                };
                (
                    evidence,
                    "Copy the part that is kept, for example with part.split(\"\").join(\"\").",
                )
            }
            Evidence::RopeOverhead { nodes, text_bytes } => (
                format!(
                    "Ropes{made_here} hold {bytes} for about {} of text: each + has left a node, {} \
                     in all. Flat strings would free {}.",
                    Bytes(*text_bytes),
                    Count(*nodes),
                    Bytes(self.bytes.saturating_sub(*text_bytes)),
                ),
                "Build the text from fewer, longer parts: take one slice of the source, convert it in \
                 chunks, or collect the parts in an array and join them.",
            ),
            Evidence::NeedlesslyWide { one_in } => (
                format!(
                    "Strings made here hold {bytes} at two bytes a unit, though only one character in \
                     {} needs two. Without those they would take {}.",
                    Count(*one_in),
                    Bytes(self.bytes / 2),
                ),
                "Keep those characters out of the long text: write them as escapes or entities, such as \
                 &mdash;, or keep the parts that have them apart.",
            ),
            Evidence::Duplicates { builtin } => (
                format!(
                    "About {bytes} of the strings{made_here}{} were alive at once as surplus \
                     copies of equal strings. Sharing them would free that.",
                    within(builtin)
                ),
                if ["JSON.parse", "parse", "split", "match"].contains(&builtin.as_str()) {
                    "One call makes them all, so sharing them afterwards leaves the peak. Take the \
                     input a batch at a time, and pass each batch's values through a Map that \
                     keeps one copy of each."
                } else {
                    "Pass the values through a Map that keeps one copy of each."
                },
            ),
        };
        let function = self.site.is_script().then(|| format!(", in {}", self.site.function));
        let holder = (!self.held_by.is_empty() && !self.site.is_holder)
            .then(|| format!(" The holder is {}.", Site::holder(&self.held_by)));
        Explanation {
            title: format!(
                "{} at {}{}",
                self.kind(),
                self.site.location(),
                function.unwrap_or_default()
            ),
            callers: self.callers(profile),
            evidence: evidence + &holder.unwrap_or_default(),
            time: self.saving.map(saving).unwrap_or_default(),
            cure: cure.into(),
        }
    }

    fn copied(&self, copies: &Copies) -> String {
        let noun = match (copies.cause, copies.shape) {
            (_, Shape::Pieces) => "piece",
            (Cause::Flatten, _) => "flatten",
            (Cause::Conversion, _) => "conversion",
            (Cause::Concat | Cause::Leaf, _) => "concatenation",
            _ => "result",
        };
        let builtin = if copies.builtin == "concat" { "" } else { &copies.builtin };
        let what = format!(
            "{}{} copied {}",
            counted(copies.copies, noun),
            within(builtin),
            Bytes(self.bytes)
        );
        let longest = Bytes(copies.longest_bytes);
        let per_new_byte = counted(self.bytes / copies.new_bytes.max(1), "byte");
        let evidence = match copies.shape {
            Shape::Edit | Shape::Growth => format!(
                "{what}, {} times the longest ({longest}). Each was mostly the same as the one before.",
                Count(self.bytes / copies.longest_bytes.max(1))
            ),
            shape => format!(
                "{}{what} {} {longest}: {per_new_byte} for each new one. `strprof growth` tells how \
                 that grows with the input.",
                if shape == Shape::Pieces { "About " } else { "" },
                if shape == Shape::Window {
                    "to slide a window of"
                } else {
                    "from the same text of"
                },
            ),
        };
        let built =
            copies.built_at.as_ref().map(|at| format!(" The rope is built at {}.", at.location()));
        evidence + &built.unwrap_or_default()
    }

    fn callers(&self, profile: &Profile) -> String {
        let is_shown = |site: &&Site| site.is_script() && !site.file.starts_with("node:");
        let mut callers: Vec<&Site> = self.stack.iter().skip(1).filter(is_shown).collect();
        callers.dedup();
        let (nearest, further) = callers.split_at(callers.len().min(NEAREST_CALLERS));
        let mut names = Vec::from_iter(nearest.iter().map(|site| site.to_string()));
        let is_own = |site: &&Site| profile.is_own_code(site);
        if !nearest.iter().chain([&&self.site]).any(is_own)
            && let Some(skipped) = further.iter().position(is_own)
        {
            names.extend((skipped > 0).then(|| "...".into()));
            names.push(further[skipped].to_string());
        }
        if self.stack.iter().any(|site| site.function == Site::AWAIT) {
            names.push("an await, at which this engine's stacks stop".into());
        }
        if names.is_empty() { String::new() } else { format!("Called from {}", names.join(" < ")) }
    }
}

impl Profile {
    /// Whether a site is in no dependency, by its path and by its source map's word.
    fn is_own_code(&self, site: &Site) -> bool {
        !site.file.starts_with('<')
            && !site.file.starts_with("node:")
            && !site.file.contains("node_modules")
            && !self.scripts.iter().any(|script| script.ignored && script.file == site.file)
    }
}

fn saving(range: [f64; 2]) -> String {
    match range.map(|share| (share * 100.0).round() as u32) {
        [0, high] => format!("Fixing this would save less than {high}% of the CPU time."),
        [low, high] => format!("Fixing this would save about {low} to {high}% of the CPU time."),
    }
}

fn within(builtin: &str) -> String {
    if builtin.is_empty() {
        String::new()
    } else {
        format!(" in {}", builtin.trim_start_matches(Site::CAUSE))
    }
}

fn cure_for_copying(Copies { shape, cause, builtin, .. }: &Copies) -> &'static str {
    match (shape, cause) {
        (Shape::Window, _) => {
            "Keep the bound, but cut only when the text has reached twice that length, and take \
             its last part when you read it."
        }
        (Shape::Pieces, _) => {
            "Take the text apart once, outside the loop, or go on from where the last round stopped."
        }
        (Shape::Repeat, Cause::Conversion) => {
            "Encode the text once and hand the host those bytes, or hand it only the part it needs."
        }
        (Shape::Repeat, _) => {
            "Work the result out once, outside the loop, or from only the part that is needed."
        }
        (_, Cause::Other) if ["join", "JSON.stringify"].contains(&builtin.as_str()) => {
            "Each step writes out all the parts again. Keep them as values and write them out once, \
             at the end. If you need the length before that, keep a running sum."
        }
        (Shape::Growth, Cause::Flatten | Cause::Conversion) => {
            "Each use of the whole string copies it again. Append with += and use it only when it \
             is complete; until then, look only at the part that is new."
        }
        (Shape::Growth, _) => {
            "Each step copies all that came before. Collect the parts in an array and join them once."
        }
        (Shape::Edit, _) => {
            "Each step copies the whole string to change a part. Make all the changes in one pass, \
             such as one replace with a global regular expression, or keep the parts in an array \
             and join them once."
        }
    }
}
