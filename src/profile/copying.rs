//! Lines that copied one text over and over.

use super::{Cause, Site, is_default, rows};
use serde::{Deserialize, Serialize};

/// The copies that one line made in one way. They are estimates in a sampled run, and for
/// [`Shape::Pieces`].
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct CopyRow {
    /// The line.
    pub site: Site,
    /// The line that built the ropes which it flattened, if that is known.
    #[serde(default, skip_serializing_if = "is_default")]
    pub built_at: Site,
    /// The builtin that it called, if any.
    pub builtin: String,
    /// Why the copies were made.
    pub cause: Cause,
    /// How they relate to each other.
    #[serde(default)]
    pub shape: Shape,
    /// How many texts were copied in this way. A loop that restarts has one per round.
    pub accumulators: u64,
    /// The copies.
    pub copies: u64,
    /// Their bytes.
    pub bytes: u64,
    /// The bytes of them that had not been copied before.
    #[serde(default)]
    pub new_bytes: u64,
    /// The bytes of the longest.
    pub longest_bytes: u64,
}

rows! {
    CopyRow {
        sites(site built_at)
        key(builtin cause shape)
        sum(accumulators copies bytes new_bytes)
        max(longest_bytes)
    }
}

/// How a copy relates to the text that it was made from.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "lowercase")]
pub enum Shape {
    /// It is the last copy with a change, or how it differs is not known.
    #[default]
    Edit,
    /// It is the last copy with more at one end.
    Growth,
    /// It is the last copy with more at its end and less at its start.
    Window,
    /// It is the same as the last copy.
    Repeat,
    /// It is a short piece of a text that has been taken apart before.
    Pieces,
}

impl Shape {
    pub(crate) const ALL: [Self; 5] =
        [Self::Edit, Self::Growth, Self::Window, Self::Repeat, Self::Pieces];
}
