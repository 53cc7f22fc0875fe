//! The dominator tree of a graph, by Lengauer and Tarjan's algorithm with path compression.
//!
//! An object's retained size is that of its subtree. Nothing recurses, since a list can be millions of nodes long.

const NONE: u32 = u32::MAX;

/// The nodes that the entry leads to. Each is known by its place in a depth-first preorder, in which the entry is zero.
pub struct Dominators {
    /// The graph's node at each place.
    pub nodes: Vec<u32>,
    /// The immediate dominator of each, which has an earlier place. The entry has itself.
    pub parents: Vec<u32>,
}

/// `successors` appends those of a node to a list. It is called once for each node that is reached.
pub fn find(count: usize, entry: u32, successors: impl FnMut(u32, &mut Vec<u32>)) -> Dominators {
    let Search { nodes, parents, mut other_edges } = search(count, entry, successors);
    other_edges.sort_unstable();
    let places = 0..nodes.len() as u32;
    let mut forest = Forest {
        ancestors: vec![NONE; nodes.len()],
        labels: places.clone().collect(),
        semidominators: places.clone().collect(),
        path: Vec::new(),
    };
    let mut dominators = vec![0; nodes.len()];
    // The places that wait for each semidominator, as linked lists.
    let mut first_waiting = vec![NONE; nodes.len()];
    let mut next_waiting = vec![NONE; nodes.len()];
    for place in places.clone().skip(1).rev() {
        let parent = parents[place as usize];
        let mut semidominator = parent;
        while let Some((_, predecessor)) = other_edges.pop_if(|(target, _)| *target == place) {
            let least = forest.least(predecessor);
            semidominator = semidominator.min(forest.semidominator(least));
        }
        forest.semidominators[place as usize] = semidominator;
        next_waiting[place as usize] = first_waiting[semidominator as usize];
        first_waiting[semidominator as usize] = place;
        forest.ancestors[place as usize] = parent;
        let mut waiting = std::mem::replace(&mut first_waiting[parent as usize], NONE);
        while waiting != NONE {
            let least = forest.least(waiting);
            let is_deferred = forest.semidominator(least) < forest.semidominator(waiting);
            dominators[waiting as usize] = if is_deferred { least } else { parent };
            waiting = next_waiting[waiting as usize];
        }
    }
    for place in places.skip(1) {
        let dominator = dominators[place as usize];
        if dominator != forest.semidominator(place) {
            dominators[place as usize] = dominators[dominator as usize];
        }
    }
    Dominators { nodes, parents: dominators }
}

struct Search {
    nodes: Vec<u32>,
    parents: Vec<u32>,
    /// The edges outside the spanning tree, from the target's place back to the source's.
    other_edges: Vec<(u32, u32)>,
}

fn search(count: usize, entry: u32, mut successors: impl FnMut(u32, &mut Vec<u32>)) -> Search {
    let mut found = Search { nodes: Vec::new(), parents: Vec::new(), other_edges: Vec::new() };
    let mut places = vec![NONE; count];
    let mut pending = vec![(entry, 0)];
    let mut next = Vec::new();
    while let Some((node, source)) = pending.pop() {
        match places[node as usize] {
            NONE => {
                let place = found.nodes.len() as u32;
                places[node as usize] = place;
                found.nodes.push(node);
                found.parents.push(source);
                successors(node, &mut next);
                pending.extend(next.drain(..).map(|successor| (successor, place)));
            }
            place => found.other_edges.push((place, source)),
        }
    }
    found
}

/// The part of the spanning tree that has been processed.
struct Forest {
    ancestors: Vec<u32>,
    /// The place with the least semidominator on the path that has been compressed.
    labels: Vec<u32>,
    semidominators: Vec<u32>,
    path: Vec<usize>,
}

impl Forest {
    fn semidominator(&self, place: u32) -> u32 {
        self.semidominators[place as usize]
    }

    /// The place with the least semidominator between this one and its tree's root, which is excluded.
    fn least(&mut self, place: u32) -> u32 {
        let mut at = place as usize;
        while self.ancestors[at] != NONE && self.ancestors[self.ancestors[at] as usize] != NONE {
            self.path.push(at);
            at = self.ancestors[at] as usize;
        }
        while let Some(at) = self.path.pop() {
            let ancestor = self.ancestors[at] as usize;
            if self.semidominator(self.labels[ancestor]) < self.semidominator(self.labels[at]) {
                self.labels[at] = self.labels[ancestor];
            }
            self.ancestors[at] = self.ancestors[ancestor];
        }
        self.labels[place as usize]
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;
    use std::iter::successors;

    use super::*;

    fn reached_without(graph: &[Vec<u32>], removed: u32) -> BTreeSet<u32> {
        let mut reached = BTreeSet::new();
        let mut pending = vec![0];
        while let Some(node) = pending.pop() {
            if node != removed && reached.insert(node) {
                pending.extend(&graph[node as usize]);
            }
        }
        reached
    }

    #[test]
    fn a_node_dominates_those_that_its_removal_cuts_off() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let count = random.u32(1..24);
            let edges = |_| (0..random.usize(..4)).map(|_| random.u32(..count)).collect();
            let graph: Vec<Vec<u32>> = (0..count).map(edges).collect();
            let tree = find(graph.len(), 0, |node, next| next.extend(&graph[node as usize]));
            assert_eq!(BTreeSet::from_iter(tree.nodes.clone()), reached_without(&graph, NONE));
            for (place, node) in tree.nodes.iter().enumerate() {
                let above = |&at: &usize| (at != 0).then(|| tree.parents[at] as usize);
                let found: BTreeSet<_> =
                    successors(Some(place), above).map(|at| tree.nodes[at]).collect();
                let cuts_off = |&other: &u32| !reached_without(&graph, other).contains(node);
                assert_eq!(found, (0..count).filter(cuts_off).collect(), "{graph:?}");
            }
        }
    }

    #[test]
    fn a_long_ring_needs_no_deep_stack() {
        let count = 200_000;
        let neighbours =
            |node: u32, next: &mut Vec<u32>| next.extend([(node + 1) % count, node / 2]);
        let tree = find(count as usize, 0, neighbours);
        assert_eq!(tree.parents[count as usize - 1], count - 2);
    }
}
