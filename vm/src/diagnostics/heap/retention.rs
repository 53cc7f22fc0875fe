//! Retained sizes: an object retains itself, and all that can be reached only through it.

use super::dominators::{self, Dominators};
use super::graph::{Graph, Node};

pub struct Retention {
    /// Its entry stands for all roots. Weak references are not followed.
    pub tree: Dominators,
    /// By the place in the tree.
    pub retained: Vec<u64>,
}

impl Retention {
    pub fn of(graph: &Graph) -> Self {
        let entry = graph.len() as Node;
        let tree = dominators::find(graph.len() + 1, entry, |node, next| match node == entry {
            true => graph.each_root(|_, root| next.push(root)),
            false => graph.each_edge(node, |edge, to| next.extend(edge.retains().then_some(to))),
        });
        let mut retained = vec![0; tree.nodes.len()];
        for place in (1..tree.nodes.len()).rev() {
            retained[place] += graph.object(tree.nodes[place]).size() as u64;
            retained[tree.parents[place] as usize] += retained[place];
        }
        Self { tree, retained }
    }
}
