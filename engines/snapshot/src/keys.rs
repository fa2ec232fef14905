//! Which keys of objects may be shown. A key can be a user's name or a token, so only those are that the
//! program's own code has as names.

use crate::graph::{Graph, Kind, Link, Node};
use hashbrown::HashSet;

/// A plain object with this many keys, most of them unknown to the code, is a table of data.
const MANY_KEYS: usize = 16;
const LONGEST_NAME: usize = 48;

pub struct Keys<'a> {
    graph: &'a Graph,
    words: HashSet<&'a str>,
    show_contents: bool,
}

fn is_in_name(c: char) -> bool {
    c.is_ascii_alphanumeric() || "_$#".contains(c)
}

/// The words of a script that are not next to a quote. The snapshot has only its start.
fn words_of(source: &str) -> impl Iterator<Item = &str> {
    source.split(|c| !is_in_name(c) && !"\"'`".contains(c))
}

impl<'a> Keys<'a> {
    pub fn new(graph: &'a Graph, show_contents: bool) -> Self {
        let mut words = Vec::new();
        for node in graph.nodes() {
            match graph.kind(node) {
                Kind::Closure => words.push(graph.name(node)),
                Kind::Code | Kind::Array if graph.name(node) == "(constant pool)" => {
                    let constants =
                        graph.edges(node).filter(|edge| graph.kind(edge.to) == Kind::Flat);
                    words.extend(constants.map(|edge| graph.name(edge.to)));
                }
                Kind::Code => words.extend(
                    graph
                        .field(node, "source")
                        .into_iter()
                        .flat_map(|text| words_of(graph.name(text))),
                ),
                _ => {}
            }
        }
        let is_name = |word: &&str| {
            word.len() <= LONGEST_NAME
                && word.starts_with(|c: char| !c.is_ascii_digit())
                && word.chars().all(is_in_name)
        };
        Self { graph, words: words.into_iter().filter(is_name).collect(), show_contents }
    }

    /// Whether none of an object's keys is to be shown, so that all its values have one path.
    pub fn is_table(&self, object: Node) -> bool {
        let keys = self.graph.edges(object).filter(|edge| edge.link == Link::Property);
        let count = keys.clone().count();
        count >= MANY_KEYS
            && self.graph.name(object) == "Object"
            && keys.filter(|edge| self.words.contains(self.graph.names.get(edge.name))).count()
                < count / 2
    }

    pub fn may_show(&self, key: &str) -> bool {
        self.show_contents || self.words.contains(key)
    }
}
