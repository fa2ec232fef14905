//! Names the way from a root to each string, such as `global.cache.ids[]`. Like ways get one name.

use crate::graph::{Edge, Graph, Kind, Link, Node};
use crate::keys::Keys;
use crate::reach::Reach;
use hashbrown::HashMap;

/// An index among the paths. A path comes after the one that it extends.
pub type Path = u32;

/// The path of no steps. Strings that no root reaches have it.
const EMPTY: Path = 0;
/// Later steps are left out.
const MAX_STEPS: u8 = 32;
/// Any element, any entry, or any key that is not shown.
const ANY: &str = "[]";
const ENGINE: &str = "(engine)";
const CODE: &str = "(code)";
pub const STACK: &str = "(Stack roots)";

struct Step<'a> {
    before: Path,
    name: &'a str,
    /// The layout of the object that the step was first taken from.
    layout: Option<Node>,
    depth: u8,
}

pub struct Paths<'a> {
    steps: Vec<Step<'a>>,
    known: HashMap<(Path, &'a str), Path>,
    /// By node.
    paths: Vec<Path>,
}

impl<'a> Paths<'a> {
    pub fn new(graph: &'a Graph, reach: &Reach, show_contents: bool) -> Self {
        let mut leads_to_string = vec![false; graph.nodes().len()];
        for &node in reach.order.iter().rev() {
            leads_to_string[node as usize] = graph.kind(node).is_string()
                || reach.branches(graph, node).any(|edge| leads_to_string[edge.to as usize]);
        }
        let keys = Keys::new(graph, show_contents);
        let steps = vec![Step { before: EMPTY, name: ENGINE, layout: None, depth: 0 }];
        let mut paths =
            Self { steps, known: HashMap::new(), paths: vec![EMPTY; leads_to_string.len()] };
        for &node in reach.order.iter().filter(|&&node| leads_to_string[node as usize]) {
            let is_table = keys.is_table(node);
            for edge in reach.branches(graph, node).filter(|edge| leads_to_string[edge.to as usize])
            {
                let may_show = |key: &str| !is_table && keys.may_show(key);
                paths.paths[edge.to as usize] = paths.along(graph, node, edge, may_show);
            }
        }
        paths
    }

    fn along(
        &mut self,
        graph: &'a Graph,
        from: Node,
        edge: Edge,
        may_show: impl Fn(&str) -> bool,
    ) -> Path {
        let (path, name) = (self.of(from), || graph.names.get(edge.name));
        let layout = || graph.field(from, "scope_info").or_else(|| graph.field(from, "map"));
        match (graph.kind(from), edge.link, graph.kind(edge.to)) {
            (.., Kind::Roots) => self.extend(EMPTY, graph.name(edge.to), || None),
            _ if from == 0 || (edge.link == Link::Field && name() == "global_object") => {
                self.extend(EMPTY, "global", || None)
            }
            (.., Kind::Code) => self.extend(EMPTY, CODE, || None),
            _ if self.name(path) == CODE => path,
            (_, Link::Variable, _) => {
                let closure = self.extend(path, "(closure)", || None);
                self.extend(closure, name(), layout)
            }
            (_, Link::Property, _) if may_show(name()) => self.extend(path, name(), layout),
            (_, Link::Property, _) | (Kind::Object, Link::Element, _) | (Kind::Array, ..) => {
                if self.name(path) == ANY { path } else { self.extend(path, ANY, || None) }
            }
            (Kind::Hidden, _, to) if to.is_string() => self.extend(path, ENGINE, || None),
            _ => path,
        }
    }

    /// A step that has been taken before from an object of the same layout leads back to where it led
    /// then. So all the links of a list, and all the levels of a tree, have one path.
    fn extend(
        &mut self,
        before: Path,
        name: &'a str,
        layout: impl FnOnce() -> Option<Node>,
    ) -> Path {
        if let Some(&path) = self.known.get(&(before, name)) {
            return path;
        }
        let (layout, depth) = (layout(), self.steps[before as usize].depth + 1);
        let is_same =
            |step: &Step<'_>| layout.is_some() && (step.name, step.layout) == (name, layout);
        let earlier = self.ancestry(before).find(|&path| is_same(&self.steps[path as usize]));
        let path = earlier.or((depth > MAX_STEPS).then_some(before)).unwrap_or_else(|| {
            self.steps.push(Step { before, name, layout, depth });
            self.steps.len() as Path - 1
        });
        self.known.insert((before, name), path);
        path
    }

    fn name(&self, path: Path) -> &'a str {
        self.steps[path as usize].name
    }

    /// A path and those that it extends, longest first.
    fn ancestry(&self, path: Path) -> impl Iterator<Item = Path> {
        std::iter::successors(Some(path), |&path| self.before(path))
    }

    pub fn count(&self) -> usize {
        self.steps.len()
    }

    pub fn of(&self, node: Node) -> Path {
        self.paths[node as usize]
    }

    /// The path that this one extends, unless it is a root.
    pub fn before(&self, path: Path) -> Option<Path> {
        Some(self.steps[path as usize].before).filter(|&before| before != EMPTY)
    }

    pub fn names(&self, path: Path) -> Vec<String> {
        let mut names = Vec::from_iter(self.ancestry(path).map(|path| self.name(path).into()));
        names.reverse();
        names
    }
}
