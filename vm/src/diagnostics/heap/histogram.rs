//! How much of the heap the instances of each class take, and how much they keep alive.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::dominators::Dominators;
use super::graph::Graph;
use super::retention::Retention;
use crate::heap::{self, Obj, Reach};
use crate::model::{Class, ClassId};
use crate::threads::Thread;

/// The instances of exactly one class.
#[derive(Clone, Copy)]
pub struct ClassShare {
    /// It is good until the next safepoint.
    pub class: &'static Class,
    /// How many there are.
    pub instances: u64,
    /// Their own size.
    pub bytes: u64,
}

impl ClassShare {
    fn empty(class: &'static Class) -> Self {
        Self { class, instances: 0, bytes: 0 }
    }

    fn add(&mut self, object: Obj) {
        self.instances += 1;
        self.bytes += object.size() as u64;
    }
}

/// The largest comes first.
pub fn shallow(thread: &mut Thread, reach: Reach) -> Vec<ClassShare> {
    let mut shares = FxHashMap::<ClassId, _>::default();
    heap::each_object(thread, reach, |_, object| {
        let class = object.class();
        shares.entry(class.id()).or_insert_with(|| ClassShare::empty(class)).add(object);
    });
    let mut shares: Vec<_> = shares.into_values().collect();
    shares.sort_by_key(|share| (Reverse(share.bytes), share.class.id()));
    shares
}

/// Each share with the bytes that its instances retain, the largest first. An instance that another one retains is counted once.
pub fn retained(thread: &mut Thread) -> Vec<(ClassShare, u64)> {
    heap::with_live_objects(thread, Reach::Surviving, |live| {
        let graph = Graph::of(live);
        let mut shares = sum_by_class(&graph, &Retention::of(&graph));
        shares.sort_by_key(|(share, retained)| (Reverse(*retained), share.class.id()));
        shares
    })
}

fn sum_by_class(graph: &Graph, Retention { tree, retained }: &Retention) -> Vec<(ClassShare, u64)> {
    let count = tree.nodes.len();
    let object = |place: usize| graph.object(tree.nodes[place]);
    let mut subtree_sizes = vec![1; count];
    for place in (1..count).rev() {
        subtree_sizes[tree.parents[place] as usize] += subtree_sizes[place];
    }
    // With each class, where the subtree of the last instance that was counted ends in the preorder.
    let mut shares = FxHashMap::<ClassId, (ClassShare, u64, usize)>::default();
    for (position, place) in preorder(tree, &subtree_sizes).into_iter().enumerate().skip(1) {
        let place = place as usize;
        let class = object(place).class();
        let (share, sum, end) =
            shares.entry(class.id()).or_insert_with(|| (ClassShare::empty(class), 0, 0));
        share.add(object(place));
        if position >= *end {
            *sum += retained[place];
            *end = position + subtree_sizes[place] as usize;
        }
    }
    shares.into_values().map(|(share, retained, _)| (share, retained)).collect()
}

/// The places in an order in which each subtree is contiguous.
fn preorder(tree: &Dominators, subtree_sizes: &[u32]) -> Vec<u32> {
    let mut order = vec![0; tree.nodes.len()];
    // For each place, the position of its next child.
    let mut free = vec![1; tree.nodes.len()];
    for (place, &parent) in tree.parents.iter().enumerate().skip(1) {
        let position = free[parent as usize];
        free[parent as usize] += subtree_sizes[place];
        free[place] = position + 1;
        order[position as usize] = place as u32;
    }
    order
}
