//! Strings by the script stack that made them.

use super::{Profile, is_default, require, rows};
use serde::{Deserialize, Serialize};
use std::fmt;

/// What an event adds to the sampling clock besides its bytes. It is about what a string's header and
/// slack take, so that each sample stands for about as much memory.
#[doc(hidden)]
pub const STRING_COST: u64 = 48;

/// A line of a script, a builtin, a stand-in such as `(other)`, or a holder in a heap snapshot.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Site {
    /// The script's file. Empty for a builtin or a stand-in.
    pub file: String,
    /// The line, from 1.
    pub line: u32,
    /// The column, from 1, or 0 if the engine gives none.
    #[serde(default)]
    pub column: u32,
    /// The function.
    pub function: String,
    /// The line on which the function starts.
    pub function_line: u32,
    /// The column at which it starts.
    #[serde(default, skip_serializing_if = "is_default")]
    pub function_column: u32,
    /// Whether `function` is a path from a root of the heap, such as `global.cache.ids[]`.
    #[serde(default, skip_serializing_if = "is_default")]
    pub is_holder: bool,
}

impl Site {
    /// Stands for the empty stack: start-up and parsing.
    pub const ENGINE: &str = "(engine)";
    /// Stands for frames that a table had no room for.
    pub const OTHER: &str = "(other)";
    /// Stands for the outer frames of a very deep stack.
    pub const DEEPER: &str = "(deeper frames)";
    /// Stands for the last few strings, if no sample was taken among them.
    pub const UNSAMPLED: &str = "(not sampled)";

    /// Stands for the pauses of a tracing collector.
    pub const COLLECTOR: &str = "(garbage collector)";

    /// Stands for the callers of an async function that has been resumed, where they cannot be found.
    pub const AWAIT: &str = "(await)";
    /// What the name of an innermost frame starts with if it is a cause that the engine has named.
    #[doc(hidden)]
    pub const CAUSE: &str = "cause: ";

    /// A builtin or a stand-in.
    #[doc(hidden)]
    pub fn named(function: &str) -> Self {
        Self { function: function.into(), ..Self::default() }
    }

    /// What is reached from a root of the heap by these names. An element's name is `[]`.
    #[doc(hidden)]
    pub fn holder(path: &[String]) -> Self {
        Self { function: path.join(".").replace(".[]", "[]"), is_holder: true, ..Self::default() }
    }

    /// What a profile may keep of a script's name, in two parts. A URL loses its password and its
    /// query, and a `data:` URL, which is the script itself, loses everything.
    #[doc(hidden)]
    pub fn public_name(file: &str) -> [&str; 2] {
        let is_data = |(at, _): (usize, &str)| {
            (at == 0 || file[..at].ends_with(['<', '/', '\\'])) && file[at..].contains(',')
        };
        if file.match_indices("data:").any(is_data) {
            return ["", "<data URL>"];
        }
        let Some(start) = file.find("://").map(|at| at + 3) else {
            let query = file.split_once('?').filter(|(_, query)| query.contains('='));
            return ["", query.map_or(file, |(path, _)| path)];
        };
        let (scheme, rest) = file.split_at(start);
        let rest = rest.split(['?', '#']).next().unwrap_or(rest);
        let host = rest.split('/').next().unwrap_or(rest);
        // A bundler's own scheme may have a package such as `@scope/name` there.
        match host.rfind('@').filter(|&at| at > 0) {
            Some(at) => [scheme, &rest[at + 1..]],
            None => ["", &file[..start + rest.len()]],
        }
    }

    /// Whether this is a line of a script.
    pub fn is_script(&self) -> bool {
        !self.file.is_empty()
    }

    /// The [`location`](Self::location), with the function too if the file is one like `<input>`,
    /// which all code from `eval` shares.
    #[doc(hidden)]
    pub fn label(&self) -> String {
        if self.file.starts_with('<') { self.to_string() } else { self.location() }
    }

    /// `file:line:column`, or the name if there is no file.
    pub fn location(&self) -> String {
        match self.column {
            _ if !self.is_script() => self.function.clone(),
            _ if self.line == 0 => self.file.clone(),
            0 => format!("{}:{}", self.file, self.line),
            column => format!("{}:{}:{column}", self.file, self.line),
        }
    }

    /// Where its function starts.
    pub fn function_start(&self) -> Self {
        Self { line: self.function_line, column: self.function_column, ..self.clone() }
    }
}

/// `function (file:line:column)`
impl fmt::Display for Site {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.function)?;
        if self.is_script() { write!(f, " ({})", self.location()) } else { Ok(()) }
    }
}

/// Why a block was taken, or a string changed.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize,
)]
#[serde(rename_all = "lowercase")]
pub enum Cause {
    /// A concatenation copied its operands.
    Concat,
    /// A rope was flattened.
    Flatten,
    /// Any other string.
    #[default]
    Other,
    /// A slice was taken.
    Slice,
    /// A concatenation that made a rope copied into one of its leaves.
    Leaf,
    /// A rope node was made.
    Rope,
    /// A string was appended to in place.
    Append,
    /// A string was copied into another encoding.
    Conversion,
}

impl Cause {
    /// The name in the profile file.
    pub fn name(self) -> &'static str {
        match self {
            Self::Concat => "concat",
            Self::Flatten => "flatten",
            Self::Other => "other",
            Self::Slice => "slice",
            Self::Leaf => "leaf",
            Self::Rope => "rope",
            Self::Append => "append",
            Self::Conversion => "conversion",
        }
    }
}

/// A stack, as its caller's index in [`Sites::stacks`] and its innermost frame's in
/// [`Sites::frames`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Node(pub Option<u32>, pub u32);

/// The strings of a stack or a site. The figures are exact where the variances are 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Weight {
    /// New strings.
    pub strings: u64,
    /// Their bytes.
    pub bytes: u64,
    /// The sampling variance of `strings`.
    #[serde(skip_serializing_if = "is_default")]
    pub strings_variance: u64,
    /// The sampling variance of `bytes`.
    #[serde(skip_serializing_if = "is_default")]
    pub bytes_variance: u64,
    /// Rope nodes made.
    #[serde(skip_serializing_if = "is_default")]
    pub rope_nodes: u64,
    /// Appends in place.
    #[serde(skip_serializing_if = "is_default")]
    pub appends: u64,
    /// Copies into another encoding.
    #[serde(skip_serializing_if = "is_default")]
    pub conversions: u64,
    /// The bytes that they wrote.
    #[serde(skip_serializing_if = "is_default")]
    pub converted_bytes: u64,
    /// What the concatenations that made the rope nodes added: the units of their shorter operands.
    #[serde(skip_serializing_if = "is_default")]
    pub node_units: u64,
    /// The bytes of the strings that take two bytes a unit for the sake of one unit in a hundred or fewer.
    #[serde(skip_serializing_if = "is_default")]
    pub barely_wide_bytes: u64,
    /// Those units.
    #[serde(skip_serializing_if = "is_default")]
    pub wide_units: u64,
    /// If duplicates are tracked: the strings whose value had been made at most 64 strings before.
    #[serde(skip_serializing_if = "is_default")]
    pub again_within_64: u64,
    /// The same within 1,024.
    #[serde(skip_serializing_if = "is_default")]
    pub again_within_1024: u64,
    /// The same within 16,384.
    #[serde(skip_serializing_if = "is_default")]
    pub again_within_16384: u64,
    /// CPU time.
    #[serde(skip_serializing_if = "is_default")]
    pub time_us: u64,
    /// The part of it that went to copying long strings, in concatenations and flattens.
    #[serde(skip_serializing_if = "is_default")]
    pub copy_us: u64,
    /// The samples that it rests on.
    #[serde(skip_serializing_if = "is_default")]
    pub time_samples: u64,
    /// Bytes held at the peak. Merging takes the highest.
    #[serde(skip_serializing_if = "is_default")]
    pub peak_bytes: u64,
    /// The part of them that was characters.
    #[serde(skip_serializing_if = "is_default")]
    pub peak_chars: u64,
    /// The characters among those that were stored as UTF-16 and would fit Latin-1.
    #[serde(skip_serializing_if = "is_default")]
    pub peak_widened: u64,
    /// Bytes held when the script ended.
    #[serde(skip_serializing_if = "is_default")]
    pub end_bytes: u64,
}

rows! {
    Weight {
        sum(
            strings bytes strings_variance bytes_variance rope_nodes appends conversions
            converted_bytes time_us copy_us time_samples end_bytes node_units barely_wide_bytes wide_units
            again_within_64 again_within_1024 again_within_16384
        )
        max(peak_bytes peak_chars peak_widened)
    }
}

impl Weight {
    /// With fewer samples than this in a whole profile, shares of time are not given.
    pub const MIN_TIME_SAMPLES: u64 = 10;

    /// Its part of the CPU time of `all`, from 0 to 1, unless that has too few samples.
    pub fn time_share(&self, all: &Self) -> Option<f64> {
        (all.time_samples >= Self::MIN_TIME_SAMPLES && all.time_us > 0)
            .then(|| self.time_us as f64 / all.time_us as f64)
    }

    /// How far a `share` of the time of `all` may be off, nine times in ten, if it is made from these samples.
    ///
    /// Besides chance, profiling slows some code more than other code. That was measured to move the
    /// odds of a share by up to about a third.
    pub fn time_margin(&self, all: &Self, share: f64) -> f64 {
        // The gaps grow during a run, so a late line has fewer samples for the same time.
        let own = if self.time_samples > 0 && self.time_us > 0 { self } else { all };
        let gaps = all.time_us as f64 * own.time_samples as f64 / own.time_us.max(1) as f64;
        let (samples, spread) = (gaps.max(1.0), share * (1.0 - share));
        let chance = 1.645 * ((spread + 1.0 / samples) / samples).sqrt();
        chance.hypot(0.02 + spread / 3.0)
    }

    /// Whether it is more than time.
    #[doc(hidden)]
    pub fn made_anything(&self) -> bool {
        self.without_time() != Self::default()
    }

    /// The figures that are the same in each run of a deterministic script.
    pub fn without_time(&self) -> Self {
        Self { time_us: 0, copy_us: 0, time_samples: 0, ..*self }
    }

    /// The bytes that were made or converted.
    #[doc(hidden)]
    pub fn written(&self) -> u64 {
        self.bytes.saturating_add(self.converted_bytes)
    }

    /// What rows are ranked by.
    pub(crate) fn size(&self) -> [u64; 3] {
        [self.written(), self.strings, self.rope_nodes]
    }

    pub(super) fn without_held(&self) -> Self {
        Self { peak_bytes: 0, peak_chars: 0, peak_widened: 0, end_bytes: 0, ..*self }
    }
}

impl std::ops::AddAssign for Weight {
    /// Adds another part of the same run, whose peak is the same moment.
    fn add_assign(&mut self, other: Self) {
        let before = *self;
        super::Row::add(self, &other);
        self.peak_bytes = before.peak_bytes.saturating_add(other.peak_bytes);
        self.peak_chars = before.peak_chars.saturating_add(other.peak_chars);
        self.peak_widened = before.peak_widened.saturating_add(other.peak_widened);
    }
}

/// What a stack held as the run went on. Estimates.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Rise {
    /// Its bytes at the end of each eighth of the run, which is measured in strings made.
    pub held: [u64; 8],
    /// The most blocks that it held.
    pub blocks: u64,
    /// Whether `held` counts only what survived the last collection.
    #[serde(default, skip_serializing_if = "super::is_default")]
    pub of_survivors: bool,
}

impl Rise {
    /// For the same stack in another runtime. Many runtimes that each hold a little are no leak.
    pub(crate) fn keep_larger(&mut self, other: &Self) {
        if (other.held[7], other.held, other.blocks) > (self.held[7], self.held, self.blocks) {
            self.clone_from(other);
        }
    }

    /// For another stack of the same runtime.
    pub(crate) fn add(&mut self, other: &Self) {
        self.held = std::array::from_fn(|part| self.held[part].saturating_add(other.held[part]));
        self.blocks = self.blocks.saturating_add(other.blocks);
        self.of_survivors |= other.of_survivors;
    }
}

/// The strings that one stack made for one reason.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Sample {
    /// An index in [`Sites::stacks`].
    pub stack: u32,
    /// Why they were made.
    pub cause: Cause,
    /// How many, and how large.
    pub weight: Weight,
    /// What they held over time, if live bytes were tracked and it was much.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rise: Option<Box<Rise>>,
}

/// The tree of stacks. The samples add up to the profile's totals.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Sites {
    /// Each frame once, sorted.
    pub frames: Vec<Site>,
    /// Each stack once, depth first: a stack is followed by all that it called.
    pub stacks: Vec<Node>,
    /// The strings of each stack itself.
    pub samples: Vec<Sample>,
}

impl Sites {
    /// The indices in `frames` of a stack's frames, innermost first.
    pub fn path(&self, stack: u32) -> impl Iterator<Item = usize> + '_ {
        let node = |index: u32| self.stacks[index as usize];
        std::iter::successors(Some(node(stack)), move |inner| inner.0.map(node))
            .map(|node| node.1 as usize)
    }

    /// The index in `frames` of a stack's innermost frame.
    pub fn frame_of(&self, stack: u32) -> usize {
        self.stacks[stack as usize].1 as usize
    }

    /// A stack's frames, innermost first.
    pub fn sites_of(&self, stack: u32) -> Vec<Site> {
        self.path(stack).map(|frame| self.frames[frame].clone()).collect()
    }

    /// The stack up to its innermost line of script or holder, or its outermost frame if it has none; and the
    /// frame of the builtin called there. That one matters, and not its helpers.
    pub fn line_of(&self, mut stack: u32) -> (u32, Option<usize>) {
        let mut builtin = None;
        while let Node(Some(caller), frame) = self.stacks[stack as usize]
            && let site = &self.frames[frame as usize]
            && !(site.is_script() || site.is_holder)
        {
            (stack, builtin) = (caller, Some(frame as usize));
        }
        (stack, builtin)
    }

    /// All stacks together.
    pub fn total(&self) -> Weight {
        let mut total = Weight::default();
        self.samples.iter().for_each(|sample| total += sample.weight);
        total
    }

    /// Whether any figure of strings is an estimate.
    pub fn is_sampled(&self) -> bool {
        let is_estimate = |w: Weight| w.strings_variance > 0 || w.bytes_variance > 0;
        self.samples.iter().any(|sample| is_estimate(sample.weight))
            || self.frames.contains(&Site::named(Site::UNSAMPLED))
    }
}

/// The deepest stack that a file may hold: four times what the recorder keeps.
const MAX_DEPTH: u32 = 512;

pub(super) fn validate(Profile { sites, totals, .. }: &Profile) -> Result<(), String> {
    let mut depths: Vec<u32> = Vec::with_capacity(sites.stacks.len());
    for (index, &Node(caller, frame)) in sites.stacks.iter().enumerate() {
        let depth = caller.map_or(Some(&0), |caller| depths.get(caller as usize));
        let depth = depth.filter(|_| (frame as usize) < sites.frames.len());
        let depth = 1 + depth
            .ok_or_else(|| format!("stack {index} names a caller or a frame that is not there"))?;
        require(depth <= MAX_DEPTH, || {
            format!("stack {index} is deeper than the limit of {MAX_DEPTH} frames")
        })?;
        depths.push(depth);
    }
    require(sites.samples.iter().all(|sample| (sample.stack as usize) < depths.len()), || {
        "a sample names a stack that is not there".into()
    })?;
    let all = sites.total();
    require(all.strings <= totals.strings && all.bytes <= totals.bytes, || {
        "the sites add up to more than the totals".into()
    })
}
