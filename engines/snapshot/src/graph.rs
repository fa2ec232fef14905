//! The snapshot's nodes and edges, with their types. Every index in it has been checked.

use crate::parse::{Arrays, Error, Names, require};
use std::ops::Range;

/// An index among the nodes. The first is the root.
pub type Node = u32;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Flat,
    Rope,
    Slice,
    /// An object of a script's, or the variables that closures share.
    Object,
    Closure,
    /// The engine's storage for elements or for a `Map`'s entries.
    Array,
    /// Compiled code, or the layout of objects.
    Code,
    /// Something else of the engine's.
    Hidden,
    /// A group of roots, such as the stack.
    Roots,
    Other,
}

impl Kind {
    fn named(name: &str) -> Self {
        match name {
            "string" => Self::Flat,
            "concatenated string" => Self::Rope,
            "sliced string" => Self::Slice,
            "object" => Self::Object,
            "closure" => Self::Closure,
            "array" => Self::Array,
            "code" | "object shape" => Self::Code,
            "hidden" => Self::Hidden,
            "synthetic" => Self::Roots,
            _ => Self::Other,
        }
    }

    pub fn is_string(self) -> bool {
        matches!(self, Self::Flat | Self::Rope | Self::Slice)
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Link {
    Variable,
    Property,
    /// One of the engine's own fields.
    Field,
    /// These three have no name that is used here.
    Element,
    Hidden,
    Weak,
}

impl Link {
    fn named(name: &str) -> Self {
        match name {
            "context" => Self::Variable,
            "property" => Self::Property,
            "internal" => Self::Field,
            "element" => Self::Element,
            "weak" => Self::Weak,
            _ => Self::Hidden,
        }
    }
}

#[derive(Clone, Copy)]
pub struct Edge {
    pub index: u32,
    pub link: Link,
    pub name: u32,
    pub to: Node,
}

/// Records that are laid end to end, and the places in each of the `N` fields that are used.
struct Records<const N: usize> {
    values: Vec<u32>,
    width: usize,
    places: [usize; N],
}

impl<const N: usize> Records<N> {
    fn new(
        values: Vec<u32>,
        count: usize,
        fields: &[String],
        used: [&str; N],
    ) -> Result<Self, Error> {
        let places = used.map(|name| fields.iter().position(|field| field == name));
        require(!places.contains(&None), "its header lacks a field of nodes or edges")?;
        require(
            count.checked_mul(fields.len()) == Some(values.len()),
            "it has more or fewer nodes or edges than its header says",
        )?;
        Ok(Self { values, width: fields.len(), places: places.map(Option::unwrap_or_default) })
    }

    fn get(&self, record: u32, field: usize) -> u32 {
        self.values[record as usize * self.width + self.places[field]]
    }

    fn field(&mut self, field: usize) -> impl Iterator<Item = &mut u32> {
        self.values.iter_mut().skip(self.places[field]).step_by(self.width)
    }
}

/// The fields that are used: of both, then of a node, then of an edge.
const TYPE: usize = 0;
const NAME: usize = 1;
const ID: usize = 2;
const SIZE: usize = 3;
const EDGE_COUNT: usize = 4;
const TO: usize = 2;

pub struct Graph {
    nodes: Records<5>,
    edges: Records<3>,
    /// By node. They are apart from the records, as they are read most often and at random.
    kinds: Vec<Kind>,
    first_edges: Vec<u32>,
    /// By the number of an edge's type.
    links: Vec<Link>,
    pub names: Names,
    pub heap_bytes: u64,
}

fn types<T>(of_fields: &[serde_json::Value], place: usize, named: fn(&str) -> T) -> Vec<T> {
    let names = of_fields.get(place).and_then(|names| names.as_array()).into_iter().flatten();
    names.map(|name| named(name.as_str().unwrap_or_default())).collect()
}

impl Graph {
    pub fn new(Arrays { header, nodes, edges, names }: Arrays) -> Result<Self, Error> {
        let (meta, excess) = (&header.meta, nodes.excess);
        let used = ["type", "name", "id", "self_size", "edge_count"];
        let mut nodes = Records::new(nodes.values, header.node_count, &meta.node_fields, used)?;
        let used = ["type", "name_or_index", "to_node"];
        let mut edges = Records::new(edges.values, header.edge_count, &meta.edge_fields, used)?;
        require(header.node_count > 0, "it has no root")?;

        let kinds = types(&meta.node_types, nodes.places[TYPE], Kind::named);
        let kinds = nodes.field(TYPE).map(|kind| kinds.get(*kind as usize).copied());
        let mut kinds = kinds.collect::<Option<Vec<_>>>().unwrap_or_default();
        let is_name = |name: u32| (name as usize) < names.count();
        require(
            !kinds.is_empty() && nodes.field(NAME).all(|name| is_name(*name)),
            "a node has a type or a name that is not there",
        )?;

        // Newer browsers call the engine's own objects native.
        for (kind, name) in kinds.iter_mut().zip(nodes.field(NAME)) {
            if *kind == Kind::Other && names.get(*name).starts_with("system /") {
                *kind = Kind::Hidden;
            }
        }

        let mut first_edges = Vec::with_capacity(kinds.len() + 1);
        let edge_count = nodes.field(EDGE_COUNT).fold(0u32, |first, count| {
            first_edges.push(first);
            first.saturating_add(*count)
        });
        first_edges.push(edge_count);
        require(
            edge_count as usize == header.edge_count,
            "its nodes' edges do not add up to its edges",
        )?;

        // The file gives the place of a node's record. From here on it is the node's index.
        let width = nodes.width as u32;
        let is_node = |to: &mut u32| {
            std::mem::replace(to, *to / width).is_multiple_of(width) && (*to as usize) < kinds.len()
        };
        require(edges.field(TO).all(is_node), "an edge leads to no node")?;
        let links = types(&meta.edge_types, edges.places[TYPE], Link::named);
        let is_sound = |edge| match links.get(edges.get(edge, TYPE) as usize) {
            Some(Link::Variable | Link::Property | Link::Field) => is_name(edges.get(edge, NAME)),
            link => link.is_some(),
        };
        require((0..edge_count).all(is_sound), "an edge has a type or a name that is not there")?;

        let heap_bytes =
            nodes.field(SIZE).map(|size| u64::from(*size)).sum::<u64>().saturating_add(excess);
        Ok(Self { nodes, edges, kinds, first_edges, links, names, heap_bytes })
    }

    pub fn nodes(&self) -> Range<Node> {
        0..self.kinds.len() as Node
    }

    pub fn kind(&self, node: Node) -> Kind {
        self.kinds[node as usize]
    }

    pub fn name_index(&self, node: Node) -> u32 {
        self.nodes.get(node, NAME)
    }

    pub fn name(&self, node: Node) -> &str {
        self.names.get(self.name_index(node))
    }

    pub fn id(&self, node: Node) -> u32 {
        self.nodes.get(node, ID)
    }

    pub fn size(&self, node: Node) -> u64 {
        self.nodes.get(node, SIZE).into()
    }

    pub fn edge(&self, index: u32) -> Edge {
        let link = self.links[self.edges.get(index, TYPE) as usize];
        Edge { index, link, name: self.edges.get(index, NAME), to: self.edges.get(index, TO) }
    }

    pub fn edges(&self, node: Node) -> impl DoubleEndedIterator<Item = Edge> + Clone {
        let node = node as usize;
        (self.first_edges[node]..self.first_edges[node + 1]).map(|index| self.edge(index))
    }

    /// What one of the engine's own fields of a node points to. They come after its properties.
    pub fn field(&self, node: Node, name: &str) -> Option<Node> {
        let is_it = |edge: &Edge| edge.link == Link::Field && self.names.get(edge.name) == name;
        self.edges(node).rfind(is_it).map(|edge| edge.to)
    }
}
