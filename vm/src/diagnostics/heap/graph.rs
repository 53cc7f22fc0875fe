//! The live objects as a graph, whose nodes are numbered so that a search can keep its state in arrays.

use super::edges::{Edge, each_edge};
use super::roots::{Holder, each_root};
use crate::heap::{LiveObjects, Obj};

/// An object's place among the live ones, in the order of their addresses.
pub type Node = u32;

pub struct Graph<'w> {
    live: &'w LiveObjects<'w>,
    objects: Vec<Obj<'w>>,
    /// For each block of the mark bitmap, the first object that starts in it or later.
    first_in_block: Vec<Node>,
}

impl<'w> Graph<'w> {
    pub fn of(live: &'w LiveObjects<'w>) -> Self {
        let mut objects = Vec::new();
        let mut first_in_block = Vec::new();
        live.each(|object| {
            first_in_block.resize(live.block_of(object) + 1, objects.len() as Node);
            objects.push(object);
        });
        Self { live, objects, first_in_block }
    }

    pub fn len(&self) -> usize {
        self.objects.len()
    }

    pub fn object(&self, node: Node) -> Obj<'w> {
        self.objects[node as usize]
    }

    fn node(&self, object: Obj) -> Option<Node> {
        let first = *self.first_in_block.get(self.live.block_of(object))?;
        let mut later = self.objects[first as usize..].iter();
        let place = later.position(|other| other.address() >= object.address())?;
        Some(first + place as Node).filter(|&node| self.object(node) == object)
    }

    /// The program's roots. Hidden threads are tools, and the one that asks holds what it asks about.
    pub fn each_root(&self, mut visit: impl FnMut(Holder<'w>, Node)) {
        each_root(self.live.world, |holder, object| {
            let is_tool = holder.thread().is_some_and(|thread| thread.is_hidden());
            if !is_tool && let Some(node) = self.node(object) {
                visit(holder, node);
            }
        });
    }

    pub fn each_edge(&self, from: Node, mut visit: impl FnMut(Edge, Node)) {
        each_edge(self.live.world.current(), self.object(from), |edge, target| {
            self.node(target).into_iter().for_each(|node| visit(edge, node));
        });
    }
}
