//! Findings in words.

use super::Cell::{Bytes, Count};
use crate::profile::{Cause, Evidence, Finding};

/// A [`Finding`] for people. The texts hold names from the script, and are not escaped.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize)]
pub struct Explanation {
    /// Its kind and place.
    pub title: String,
    /// What shows it, and why it happens.
    pub evidence: String,
    /// What usually helps.
    pub cure: String,
}

impl Finding {
    /// Puts the finding in words.
    pub fn explain(&self) -> Explanation {
        let bytes = Bytes(self.bytes);
        let by = |builtin: &str| {
            if builtin.is_empty() { String::new() } else { format!(" in {builtin}") }
        };
        let (evidence, cure) = match &self.evidence {
            Evidence::QuadraticCopy { cause, builtin, copies, longest_bytes } => {
                let (what, cure) = match cause {
                    Cause::Flatten => (
                        "flattens",
                        "Each use of the whole string flattens it again. Read it only when it is \
                         complete and append with +=, or keep the parts in an array and join them \
                         once.",
                    ),
                    Cause::Concat => (
                        "concatenations",
                        "Each step copies all that came before. Collect the parts in an array and \
                         join them once.",
                    ),
                    Cause::Other => (
                        "rewrites",
                        "Each step copies the whole string to change a part. Make all the changes \
                         in one pass, such as one replaceAll or one global regular expression, or \
                         keep the parts in an array and join them once.",
                    ),
                };
                let (times, longest) =
                    (Count(self.bytes / longest_bytes.max(&1)), Bytes(*longest_bytes));
                let evidence = format!(
                    "{} {what}{} copied {bytes}, {times} times the longest result ({longest}). \
                     Each was mostly a copy of the one before.",
                    Count(*copies),
                    by(builtin)
                );
                (evidence, cure)
            }
            Evidence::PinnedBySlices { parents, slice_bytes } => (
                format!(
                    "Slices of {} in all are the only thing that keeps {bytes} alive, in {} strings.",
                    Bytes(*slice_bytes),
                    Count(*parents)
                ),
                "Copy the part that is kept, for example with part.split(\"\").join(\"\"). In the \
                 engine, copy a substring that is much shorter than its parent.",
            ),
            Evidence::Duplicates { builtin } => (
                format!(
                    "About {bytes} of the strings made here{} were alive at once as surplus \
                     copies of equal strings.",
                    by(builtin)
                ),
                "Pass the values through a Map that keeps one copy of each, or intern them in the \
                 engine.",
            ),
        };
        let function = if self.site.is_script() {
            format!(", in {}", self.site.function)
        } else {
            String::new()
        };
        Explanation {
            title: format!("{} at {}{function}", self.kind(), self.site.location()),
            evidence,
            cure: cure.into(),
        }
    }
}
