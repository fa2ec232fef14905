//! How each node is first reached from a root.
//!
//! The search is breadth first, so paths are the shortest. But it follows each kind of edge only once
//! those before it lead nowhere new. So a path runs through the script's own objects where it can, and
//! a string that is first reached from a slice has nothing else to keep it alive.

use crate::graph::{Edge, Graph, Kind, Link, Node};

/// The kinds of edge, in the order in which they are followed.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Stage {
    Script,
    OtherRoots,
    Engine,
    Rope,
    Slice,
    Unreached,
}

/// They are listed as roots, but keep nothing alive.
const WEAK_ROOTS: [&str; 2] = ["(Internalized strings)", "(External strings)"];

pub struct Reach {
    /// The nodes that were reached, each after the one that it was reached from.
    pub order: Vec<Node>,
    /// By node: the edge that it was reached by, and the stage of the search at the time.
    edges: Vec<u32>,
    stages: Vec<Stage>,
}

fn stage_of(graph: &Graph, from: Node, edge: Edge) -> Stage {
    match (graph.kind(from), graph.kind(edge.to)) {
        _ if edge.link == Link::Weak => Stage::Unreached,
        (_, Kind::Roots) if WEAK_ROOTS.contains(&graph.name(edge.to)) => Stage::Unreached,
        (Kind::Slice, _) => Stage::Slice,
        (Kind::Rope, _) => Stage::Rope,
        (_, Kind::Roots) => Stage::OtherRoots,
        // This is the way to each global object, through the engine's record of it.
        (Kind::Roots, Kind::Hidden) => Stage::Script,
        (_, Kind::Code | Kind::Hidden) => Stage::Engine,
        _ => Stage::Script,
    }
}

impl Reach {
    pub fn new(graph: &Graph) -> Self {
        let count = graph.nodes().len();
        let mut reach = Self {
            order: vec![0],
            edges: vec![u32::MAX; count],
            stages: vec![Stage::Unreached; count],
        };
        reach.stages[0] = Stage::Script;
        let (mut waiting, mut searched) = ([const { Vec::new() }; Stage::Unreached as usize], 0);
        for stage in [Stage::Script, Stage::OtherRoots, Stage::Engine, Stage::Rope, Stage::Slice] {
            for edge in std::mem::take(&mut waiting[stage as usize]) {
                reach.follow(graph.edge(edge), stage);
            }
            while let Some(&node) = reach.order.get(searched) {
                searched += 1;
                for edge in graph.edges(node) {
                    if reach.stage(edge.to) == Stage::Unreached {
                        match stage_of(graph, node, edge) {
                            Stage::Unreached => {}
                            due if due <= stage => reach.follow(edge, stage),
                            later => waiting[later as usize].push(edge.index),
                        }
                    }
                }
            }
        }
        reach
    }

    fn follow(&mut self, edge: Edge, stage: Stage) {
        if self.stage(edge.to) == Stage::Unreached {
            (self.edges[edge.to as usize], self.stages[edge.to as usize]) = (edge.index, stage);
            self.order.push(edge.to);
        }
    }

    pub fn stage(&self, node: Node) -> Stage {
        self.stages[node as usize]
    }

    /// The edges by which other nodes were first reached from this one.
    pub fn branches<'a>(&'a self, graph: &'a Graph, node: Node) -> impl Iterator<Item = Edge> + 'a {
        graph.edges(node).filter(|edge| self.edges[edge.to as usize] == edge.index)
    }
}
