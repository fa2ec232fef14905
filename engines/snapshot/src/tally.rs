//! Adds the strings up by length and by holder, and makes the profile.

use crate::Options;
use crate::graph::{Graph, Kind, Node};
use crate::paths::{Path, Paths, STACK};
use crate::reach::{Reach, Stage};
use crate::strings::{Described, Strings};
use hashbrown::HashMap;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use strprof::profile::{
    self, Cause, DuplicateRow, DuplicateValue, Duplicates, HeldRow, HolderRow, Holding, LengthRow,
    Live, LiveRow, PinnedRow, Profile, RopeRow, Sample, Site, Span, Weight,
};
use strprof::row;

/// A path that leads to less than this part of the strings' bytes is counted with the one before it.
const LEAST_PART: u64 = 10_000;
/// Where slices' lengths are not known, a parent that has one for every few bytes may be covered by them.
const MIN_BYTES_PER_SLICE: u64 = 1024;
/// Ropes and duplicates that take less get no row.
const MIN_ROW_BYTES: u64 = 32_000;
const PREVIEW_CHARS: usize = 40;
const PREVIEWS: usize = 20;

/// Some strings of one holder, and the lines that made those of them that were sampled.
#[derive(Default)]
struct Group<'a> {
    count: u64,
    bytes: u64,
    largest: u64,
    lines: BTreeMap<&'a Site, u64>,
}

impl<'a> Group<'a> {
    fn add(&mut self, size: u64, made_at: Option<&'a Site>) {
        (self.count, self.bytes, self.largest) =
            (self.count + 1, self.bytes + size, self.largest.max(size));
        if let Some(line) = made_at {
            *self.lines.entry(line).or_default() += 1;
        }
    }

    fn site(&self, held_by: &[String]) -> Site {
        let line = self.lines.iter().max_by_key(|(_, samples)| **samples);
        line.map_or_else(|| Site::holder(held_by), |(&line, _)| line.clone())
    }
}

#[derive(Default)]
struct Holder<'a> {
    weights: BTreeMap<Cause, Weight>,
    all: Group<'a>,
    pinned: Group<'a>,
    covered_bytes: Option<u64>,
    surplus: Group<'a>,
    rope_nodes: Group<'a>,
    /// The strings that only those nodes hold, and what the ropes would take if flat.
    leaf_bytes: u64,
    flat_bytes: u64,
}

struct Tally<'a> {
    graph: &'a Graph,
    reach: &'a Reach,
    options: &'a Options,
    strings: Strings<'a>,
    /// By path: the one that it is counted with.
    counted_as: Vec<Path>,
    holders: HashMap<Path, Holder<'a>>,
    lengths: HashMap<Span, LengthRow<Span>>,
    live_lengths: HashMap<Span, u64>,
    holdings: BTreeMap<Holding, HeldRow>,
    /// By name: how many strings have those contents, and the size of one.
    copies: Vec<[u32; 2]>,
    /// By parent: its slices, and the bytes that they cover if that is known.
    slices: HashMap<Node, (u64, Option<u64>)>,
    max_length: u64,
    uncompared_bytes: u64,
}

pub fn profile(graph: &Graph, reach: &Reach, paths: &Paths<'_>, options: &Options) -> Profile {
    let unreached = graph.nodes().filter(|&node| reach.stage(node) == Stage::Unreached);
    let nodes =
        reach.order.iter().copied().chain(unreached).filter(|&node| graph.kind(node).is_string());
    let (holders, lengths, live_lengths, holdings, slices, max_length, uncompared_bytes) =
        Default::default();
    let mut tally = Tally {
        graph,
        reach,
        options,
        strings: Strings::new(graph),
        counted_as: fold_small_paths(graph, paths, nodes.clone()),
        copies: vec![[0; 2]; graph.names.count()],
        holders,
        lengths,
        live_lengths,
        holdings,
        slices,
        max_length,
        uncompared_bytes,
    };
    // A parent that only slices reach comes after all of them.
    nodes.for_each(|node| tally.add(node, paths.of(node)));
    tally.into_profile(paths)
}

fn fold_small_paths(
    graph: &Graph,
    paths: &Paths<'_>,
    strings: impl Iterator<Item = Node>,
) -> Vec<Path> {
    let mut bytes = vec![0; paths.count()];
    strings.for_each(|node| bytes[paths.of(node) as usize] += graph.size(node));
    let least = bytes.iter().sum::<u64>() / LEAST_PART;
    let mut counted_as = Vec::from_iter(0..paths.count() as Path);
    let extensions =
        (0..paths.count()).filter_map(|path| Some((path, paths.before(path as Path)? as usize)));
    extensions.clone().rev().for_each(|(path, before)| bytes[before] += bytes[path]);
    for (path, before) in extensions.filter(|&(path, _)| bytes[path] <= least) {
        counted_as[path] = counted_as[before];
    }
    counted_as
}

impl Tally<'_> {
    fn add(&mut self, node: Node, path: Path) {
        let Self { graph, reach, options, .. } = *self;
        let (size, made_at) = (graph.size(node), options.made_at.get(&graph.id(node)));
        let holder = self.holders.entry(self.counted_as[path as usize]).or_default();
        holder.all.add(size, made_at);
        let mut weight = row!(Weight { peak_bytes: size, end_bytes: size, ..Weight::default() });

        let (cause, holding, length) = if graph.kind(node) == Kind::Rope {
            weight.rope_nodes = 1;
            if self.strings.sides(node).is_some() {
                holder.rope_nodes.add(size, made_at);
                let leaves =
                    reach.branches(graph, node).filter(|edge| graph.kind(edge.to) == Kind::Flat);
                holder.leaf_bytes += leaves.map(|edge| graph.size(edge.to)).sum::<u64>();
                if reach.stage(node) < Stage::Rope {
                    holder.flat_bytes += self.strings.size_if_flat(node);
                }
            }
            (Cause::Rope, Holding::RopeNode, [0; 2])
        } else {
            let Described { row, least_length, holding, is_whole } = self.strings.describe(node);
            (weight.strings, weight.bytes, weight.peak_chars) = (1, row.bytes, row.bytes.min(size));
            weight.peak_widened = weight.peak_chars * row.widened;
            self.max_length = self.max_length.max(least_length);
            let length = row.length;
            self.lengths.entry(length).and_modify(|sum| *sum += &row).or_insert(row);

            if let Some(parent) = graph.field(node, "parent") {
                let (slices, covered) = self.slices.entry(parent).or_insert((0, Some(0)));
                *slices += 1;
                *covered =
                    covered.zip(self.strings.covered_bytes(node)).map(|(sum, more)| sum + more);
            } else if reach.stage(node) == Stage::Slice
                && let Some(&(slices, covered)) = self.slices.get(&node)
                && covered
                    .map_or(size / slices >= MIN_BYTES_PER_SLICE, |covered| covered < size / 2)
            {
                holder.pinned.add(size, made_at);
                holder.covered_bytes = covered.map(|more| more + holder.covered_bytes.unwrap_or(0));
            }
            let [copies, size_of_one] = &mut self.copies[graph.name_index(node) as usize];
            if is_whole {
                (*copies, *size_of_one) = (*copies + 1, size as u32);
                if *copies > 1 {
                    holder.surplus.add(size, made_at);
                }
            } else if holding != Holding::Slice {
                self.uncompared_bytes += size;
            }
            (if holding == Holding::Slice { Cause::Slice } else { Cause::Other }, holding, length)
        };

        *holder.weights.entry(cause).or_default() += weight;
        // A slice or a node takes the same whatever its length.
        let length = if cause == Cause::Other { profile::power_span(length[0]) } else { [0; 2] };
        *self.live_lengths.entry(length).or_default() += size;
        let held =
            self.holdings.entry(holding).or_insert(row!(HeldRow { holding, ..HeldRow::default() }));
        (held.peak_blocks, held.peak_chars) =
            (held.peak_blocks + 1, held.peak_chars + weight.peak_chars);
        (held.peak_bytes, held.end_bytes) = (held.peak_bytes + size, held.end_bytes + size);
    }

    fn into_profile(self, paths: &Paths<'_>) -> Profile {
        let mut profile = Profile::default();
        let (mut live, mut duplicates) = (self.live(), self.duplicates());
        let mut stacks = HashMap::new();
        for (&path, holder) in &self.holders {
            let stack = stack_of(path, paths, &mut profile.sites, &mut stacks);
            let samples = holder.weights.iter().map(|(&cause, &weight)| {
                row!(Sample { stack, cause, weight, rise: None, ..Sample::default() })
            });
            profile.sites.samples.extend(samples);
            holder.add_rows(&paths.names(path), self.options, &mut live, &mut duplicates);
        }
        for row in self.lengths.into_values() {
            match row.length {
                [least, most] if least == most => profile.lengths.push(row.with_length(least)),
                _ => profile.length_ranges.push(row),
            }
        }

        let (all, totals) = (profile.sites.total(), &mut profile.totals);
        (totals.strings, totals.bytes, totals.max_length) =
            (all.strings, all.bytes, self.max_length);
        (totals.allocations, totals.allocated_bytes) =
            (all.strings + all.rope_nodes, all.end_bytes);
        totals.rope_nodes = all.rope_nodes;
        let meta = &mut profile.meta;
        (meta.engine, meta.profiler) =
            ("V8".into(), concat!("strprof ", env!("CARGO_PKG_VERSION")).into());
        (meta.complete, meta.runs, meta.sized_runs, meta.snapshots) = (true, 1, 1, 1);
        (meta.header_bytes, meta.align_bytes) = (self.strings.header, self.strings.align);
        // So that one snapshot counts once, however many files have it.
        let figures = (
            live.heap_bytes,
            all.end_bytes,
            self.graph.nodes(),
            self.graph.id(self.graph.nodes().end - 1),
        );
        meta.run_ids.insert(profile::fingerprint(format!("{figures:?}").as_bytes()));
        (profile.live, profile.duplicates) = (Some(live), Some(duplicates));
        profile.map_sites(|_| {})
    }

    fn live(&self) -> Live {
        let bytes = self.holdings.values().map(|held| held.end_bytes).sum();
        let lengths = self.live_lengths.iter().map(|(&length, &bytes)| {
            row!(LiveRow { length, peak_bytes: bytes, end_bytes: bytes, ..LiveRow::default() })
        });
        row!(Live {
            peak_bytes: bytes,
            end_bytes: bytes,
            unfreed_bytes: bytes,
            heap_bytes: self.graph.heap_bytes,
            parts: 1,
            runs: 1,
            lengths: lengths.collect(),
            holdings: self.holdings.values().cloned().collect(),
            ..Live::default()
        })
    }

    fn duplicates(&self) -> Duplicates {
        let surplus = || self.holders.values().map(|holder| &holder.surplus);
        let (strings, bytes) =
            (surplus().map(|it| it.count).sum(), surplus().map(|it| it.bytes).sum());
        let repeated = self
            .copies
            .iter()
            .zip(0..)
            .filter(|(copies, _)| copies[0] > 1 && self.options.show_contents);
        let mut repeated =
            Vec::from_iter(repeated.map(|(copies, name)| (copies.map(u64::from), name)));
        repeated.sort_by_key(|([copies, size], _)| Reverse((copies - 1) * size));
        let values = repeated.into_iter().take(PREVIEWS).map(|([copies, bytes], name)| {
            row!(DuplicateValue {
                preview: self.graph.names.get(name).chars().take(PREVIEW_CHARS).collect(),
                bytes,
                copies,
                ..DuplicateValue::default()
            })
        });
        let (untracked_bytes, values) = (self.uncompared_bytes, values.collect());
        row!(Duplicates {
            strings,
            bytes,
            peak_bytes: bytes,
            untracked_bytes,
            runs: 1,
            lines: Vec::new(),
            values,
            ..Duplicates::default()
        })
    }
}

impl Holder<'_> {
    fn add_rows(
        &self,
        path: &[String],
        options: &Options,
        live: &mut Live,
        duplicates: &mut Duplicates,
    ) {
        let Self { all, pinned, surplus, rope_nodes, .. } = self;
        // Without lines, the profile's stacks say the same.
        if !options.made_at.is_empty() {
            live.holders.push(row!(HolderRow {
                site: all.site(path),
                held_by: path.into(),
                bytes: all.bytes,
                ..HolderRow::default()
            }));
        }
        // A slice that a running function is using is about to go.
        if pinned.count > 0 && path != [STACK] {
            let (site, bytes, parents) = (pinned.site(path), pinned.bytes, pinned.count);
            live.pinned.push(row!(PinnedRow {
                site,
                held_by: path.into(),
                bytes,
                parents,
                slice_bytes: self.covered_bytes,
                ..PinnedRow::default()
            }));
        }
        // Nodes that another holder's ropes lead to as well are counted with only one of the two.
        if self.flat_bytes > 0 && rope_nodes.bytes >= MIN_ROW_BYTES {
            let (site, nodes, bytes) =
                (rope_nodes.site(path), rope_nodes.count, rope_nodes.bytes + self.leaf_bytes);
            live.ropes.push(row!(RopeRow {
                site,
                held_by: path.into(),
                nodes,
                bytes,
                text_bytes: self.flat_bytes,
                ..RopeRow::default()
            }));
        }
        if surplus.bytes >= MIN_ROW_BYTES {
            let (site, bytes, largest_bytes) = (surplus.site(path), surplus.bytes, surplus.largest);
            let (held_by, builtin) = (path.into(), String::new());
            duplicates.lines.push(row!(DuplicateRow {
                site,
                held_by,
                builtin,
                bytes,
                peak_bytes: bytes,
                largest_bytes,
                ..DuplicateRow::default()
            }));
        }
    }
}

/// A path is a stack in the profile, with a frame for each path that it extends.
fn stack_of(
    path: Path,
    paths: &Paths<'_>,
    sites: &mut profile::Sites,
    known: &mut HashMap<Path, u32>,
) -> u32 {
    if let Some(&stack) = known.get(&path) {
        return stack;
    }
    let caller = paths.before(path).map(|before| stack_of(before, paths, sites, known));
    let stack = sites.stacks.len() as u32;
    sites.stacks.push(profile::Node(caller, stack));
    sites.frames.push(Site::holder(&paths.names(path)));
    known.insert(path, stack);
    stack
}
