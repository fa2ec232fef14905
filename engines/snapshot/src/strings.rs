//! What a snapshot supports about one string.
//!
//! It gives a string's size, and its contents up to 1,024 units. Only the newest browsers give lengths,
//! and none gives the contents of a slice or a rope. A NUL has become a space, and a character past the
//! BMP some other one and `???`.

use crate::graph::{Graph, Kind, Node};
use hashbrown::HashMap;
use strprof::profile::{Holding, LengthRow, Span, power_span};
use strprof::row;

const CUT_AT: u64 = 1024;
const SHORTEST_SLICE: u64 = 13;
const LONGEST: u64 = 1 << 30;

/// A flat string or a slice.
pub struct Described {
    /// As a row of one string.
    pub row: LengthRow<Span>,
    /// The least that its length can be.
    pub least_length: u64,
    pub holding: Holding,
    /// Whether its node's name is all of its contents.
    pub is_whole: bool,
}

pub struct Strings<'a> {
    graph: &'a Graph,
    /// The bytes before a string's characters, and the multiple to which its size is rounded up.
    pub header: u64,
    pub align: u64,
    /// The most units that each rope can have, once that has been worked out.
    rope_lengths: HashMap<Node, u64>,
}

impl<'a> Strings<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        // Browsers halve their pointers, and Node does not.
        let is_halved =
            |node| graph.kind(node) == Kind::Closure && (1..=32).contains(&graph.size(node));
        let (header, align) = if graph.nodes().any(is_halved) { (12, 4) } else { (16, 8) };
        Self { graph, header, align, rope_lengths: HashMap::new() }
    }

    /// The name of its layout, such as `system / Map (SeqOneByteString)`.
    fn layout(&self, node: Node) -> &'a str {
        self.graph.field(node, "map").map_or("", |map| self.graph.name(map))
    }

    fn stated_length(&self, node: Node) -> Option<u64> {
        let value = self.graph.field(self.graph.field(node, "length")?, "value")?;
        self.graph.name(value).parse().ok().filter(|&length| length <= LONGEST)
    }

    /// The bytes of its parent that a slice covers, if the snapshot tells.
    pub fn covered_bytes(&self, slice: Node) -> Option<u64> {
        Some(self.stated_length(slice)? * self.width(slice))
    }

    fn width(&self, node: Node) -> u64 {
        let layout = self.layout(node);
        if layout.contains("OneByte") || (layout.is_empty() && self.graph.name(node).is_ascii()) {
            1
        } else {
            2
        }
    }

    pub fn describe(&self, node: Node) -> Described {
        if self.graph.kind(node) != Kind::Slice {
            return self.flat(node);
        }
        if let Some(length) = self.stated_length(node) {
            return Described::unscanned([length; 2], Holding::Slice);
        }
        let parent = self
            .graph
            .field(node, "parent")
            .map_or(LONGEST, |parent| self.flat(parent).row.length[1]);
        Described::unscanned(
            [SHORTEST_SLICE, power_span(parent)[1].max(SHORTEST_SLICE)],
            Holding::Slice,
        )
    }

    /// The least and the most that a flat string's length can be by its size, if that counts its
    /// characters. A string of the engine's own may be given no size, and an external one only its header's.
    fn length_by_size(&self, node: Node) -> Option<Span> {
        let header =
            if self.layout(node).contains("External") { 2 * self.header } else { self.header };
        let (size, width) = (self.graph.size(node), self.width(node));
        let most = size.checked_sub(header).filter(|&room| room > 0)? / width;
        Some([most.saturating_sub((self.align - 1) / width), most])
    }

    fn flat(&self, node: Node) -> Described {
        let (text, width) = (self.graph.name(node), self.width(node));
        let is_ascii = text.is_ascii();
        let units = if is_ascii { text.len() } else { text.encode_utf16().count() } as u64;
        let by_name = if units < CUT_AT { [units; 2] } else { [CUT_AT, LONGEST] };
        let stated = self.stated_length(node).map(|length| [length; 2]);
        if self.layout(node).contains("Thin") {
            return Described::unscanned(stated.unwrap_or(by_name), Holding::Slice);
        }
        let [least, most] = stated.or_else(|| self.length_by_size(node)).unwrap_or(by_name);
        let is_garbled = width == 2 && text.contains("???");
        let is_whole =
            !is_garbled && (least..=most).contains(&units) && (units != CUT_AT || most == units);

        let is_wide = !is_ascii && text.chars().any(|c| c > '\u{ff}');
        let holding = match width {
            1 => Holding::Latin1,
            _ if is_whole && !is_wide => Holding::Widened,
            _ => Holding::Utf16,
        };
        let [least, most] = if is_whole { [units; 2] } else { [least, most] };
        if most == LONGEST {
            return Described::unscanned([least, most], holding);
        }
        let length = if least == most { [least, most] } else { power_span(most) };
        let mut row = row!(LengthRow { length, bytes: most * width, ..LengthRow::default() });
        *match () {
            _ if is_wide => &mut row.utf16,
            _ if !is_whole => &mut row.unscanned,
            _ if is_ascii => &mut row.ascii,
            _ => &mut row.latin1,
        } = 1;
        *if width == 1 { &mut row.stored_latin1 } else { &mut row.stored_utf16 } = row.scanned();
        row.widened = u64::from(holding == Holding::Widened);
        Described { row, least_length: least.max(length[0]), holding, is_whole }
    }

    /// A rope's two sides, unless it has been flattened and only points to its text.
    pub fn sides(&self, node: Node) -> Option<[Node; 2]> {
        (self.graph.kind(node) == Kind::Rope).then_some(())?;
        let second = self
            .graph
            .field(node, "second")
            .filter(|&second| !self.graph.name(second).is_empty())?;
        Some([self.graph.field(node, "first")?, second])
    }

    /// The most that a rope would take as one flat string.
    pub fn size_if_flat(&mut self, rope: Node) -> u64 {
        let graph = self.graph;
        let parts =
            |node| ["first", "second"].into_iter().filter_map(move |side| graph.field(node, side));
        // A rope may be a million nodes deep. Each is visited before its sides, and again after them.
        let mut pending = vec![(rope, false)];
        while let Some((node, has_sides)) = pending.pop() {
            if has_sides {
                let length = strprof::profile::sum(parts(node).map(|part| self.most_units(part)));
                self.rope_lengths.insert(node, length.min(LONGEST));
            } else if graph.kind(node) == Kind::Rope
                && self.rope_lengths.try_insert(node, 0).is_ok()
            {
                pending.push((node, true));
                pending.extend(parts(node).map(|part| (part, false)));
            }
        }
        (self.header + self.most_units(rope) * self.width(rope)).next_multiple_of(self.align)
    }

    fn most_units(&self, node: Node) -> u64 {
        if self.graph.kind(node) == Kind::Rope {
            return self.rope_lengths.get(&node).copied().unwrap_or(0);
        }
        let Described { row, least_length, .. } = self.describe(node);
        if row.bytes > 0 { row.length[1].min(least_length + self.align) } else { row.length[1] }
    }
}

impl Described {
    fn unscanned(length: Span, holding: Holding) -> Self {
        let row = row!(LengthRow { length, unscanned: 1, ..LengthRow::default() });
        Self { row, least_length: length[0], holding, is_whole: false }
    }
}
