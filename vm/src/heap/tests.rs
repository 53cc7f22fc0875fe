//! The collectors against a model: a random graph, changed at random between collections.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use fathom_classfile::Kind;

use super::{Cause, Global, Handle, Obj, Pin, collect, collect_early, concurrent, new_instance};
use crate::model::{Weak, known};
use crate::testing;
use crate::testing::in_vm;
use crate::threads::Thread;

type NodeId = usize;

/// A node is an `Object[]` of a `long[]` that is filled with its id, and then its edges.
struct Node {
    edges: Vec<Option<NodeId>>,
    payload_length: usize,
    hash: u32,
    object: Weak,
}

#[derive(Default)]
struct Graph {
    nodes: BTreeMap<NodeId, Node>,
    roots: Vec<(NodeId, Global)>,
    next_id: NodeId,
}

fn payload(node: Obj<'_>) -> Obj<'_> {
    node.element(0).unwrap()
}

impl Graph {
    fn object<'t>(&self, thread: &'t Thread, id: NodeId) -> Obj<'t> {
        self.nodes[&id].object.get(thread).expect("a reachable object was collected")
    }

    fn reachable(&self) -> BTreeSet<NodeId> {
        let mut reached = BTreeSet::new();
        let mut pending: Vec<_> = self.roots.iter().map(|(id, _)| *id).collect();
        while let Some(id) = pending.pop() {
            if reached.insert(id) {
                pending.extend(self.nodes[&id].edges.iter().flatten());
            }
        }
        reached
    }

    /// Some nodes span several cards, and some payloads are large enough to be born old.
    fn add_root(&mut self, thread: &mut Thread, random: &mut Rng) {
        let id = self.next_id;
        self.next_id += 1;
        let degree = if random.u8(..20) == 0 { 1500 } else { random.usize(1..5) };
        let payload_length = if random.u8(..60) == 0 { 40_000 } else { random.usize(1..9) };
        let node = testing::new_object_array(thread, 1 + degree);
        let longs = super::new_primitive_array(thread, Kind::Long, payload_length).unwrap();
        longs.get(thread).elements().fill(id as i64);
        node.get(thread).set_element(0, Some(longs.get(thread)));
        let hash = node.get(thread).identity_hash(thread);
        let object = Weak::new(thread, node);
        self.nodes.insert(id, Node { edges: vec![None; degree], payload_length, hash, object });
        self.roots.push((id, Global::new(thread, node)));
    }

    fn change_edge(&mut self, thread: &Thread, random: &mut Rng) {
        let live = self.reachable();
        let Some(&from) = random.choice(&live) else { return };
        let to = random.choice(&live).copied().filter(|_| random.u8(..5) > 0);
        let index = random.usize(..self.nodes[&from].edges.len());
        self.object(thread, from).set_element(1 + index, to.map(|to| self.object(thread, to)));
        self.nodes.get_mut(&from).unwrap().edges[index] = to;
    }

    fn assert_intact(&self, thread: &Thread) {
        for id in self.reachable() {
            let node = &self.nodes[&id];
            let object = self.object(thread, id);
            assert_eq!(object.assigned_hash(), node.hash);
            assert_eq!(
                payload(object).elements::<i64>().to_vec(),
                vec![id as i64; node.payload_length]
            );
            let edges = node.edges.iter().map(|edge| edge.map(|to| self.object(thread, to)));
            assert!(object.reference_elements().skip(1).eq(edges), "the edges of node {id}");
        }
        for (id, root) in &self.roots {
            assert_eq!(root.get(thread), self.object(thread, *id));
        }
    }

    fn assert_garbage_is_gone(&mut self) {
        let live = self.reachable();
        for (id, node) in self.nodes.extract_if(.., |id, _| !live.contains(id)) {
            assert!(node.object.is_collected(), "node {id} outlived a full collection");
        }
    }
}

#[test]
fn collections_keep_exactly_what_is_reachable_and_move_no_pinned_array() {
    for seed in 0..8 {
        in_vm(|thread| {
            let mut random = Rng::with_seed(seed);
            let mut graph = Graph::default();
            let mut pins: Vec<(Pin, Weak, usize)> = Vec::new();
            for _ in 0..1200 {
                match random.u8(..100) {
                    0..22 => thread.scope(|thread| graph.add_root(thread, &mut random)),
                    22..74 => graph.change_edge(thread, &mut random),
                    _ if graph.roots.is_empty() => {}
                    74..92 => drop(graph.roots.swap_remove(random.usize(..graph.roots.len()))),
                    92..94 => {
                        let array = payload(random.choice(&graph.roots).unwrap().1.get(thread));
                        pins.extend(
                            Pin::new(array).map(|pin| (pin, Weak::of(array), array.address())),
                        );
                    }
                    94 => drop(pins.pop()),
                    95 => collect::begin_marking(thread),
                    96..99 => {
                        // The marker's thread may be ahead of this, or not have run at all.
                        concurrent::assist(random.usize(..4 << 20), || ());
                        collect_early(thread, Cause::Stress);
                        graph.assert_intact(thread);
                    }
                    _ => {
                        collect(thread, Cause::Stress);
                        graph.assert_intact(thread);
                        graph.assert_garbage_is_gone();
                    }
                }
                for (_, array, address) in &pins {
                    assert_eq!(Obj::address_of(array.get(thread)), *address, "seed {seed}");
                }
            }
        });
    }
}

#[test]
fn a_young_object_that_only_an_old_one_holds_survives() {
    in_vm(|thread| {
        let old = testing::new_object_array(thread, 4000);
        collect(thread, Cause::Explicit);
        let young = thread.scope(|thread| {
            let young = testing::new_object_array(thread, 7);
            old.get(thread).set_element(3999, Some(young.get(thread)));
            Weak::new(thread, young)
        });
        // After the first it is in a survivor space, so its card must have stayed dirty.
        for _ in 0..3 {
            collect_early(thread, Cause::Explicit);
            assert_eq!(old.get(thread).element(3999), young.get(thread));
            assert_eq!(young.get(thread).map(Obj::length), Some(7));
        }
    });
}

/// Runs a concurrent marking to its end.
pub(crate) fn mark_concurrently(thread: &mut Thread, mut meanwhile: impl FnMut(&mut Thread)) {
    collect::begin_marking(thread);
    concurrent::assist(usize::MAX, || ());
    meanwhile(thread);
    collect_early(thread, Cause::Stress);
}

#[test]
fn a_concurrent_marking_keeps_an_object_that_is_moved_behind_the_marker() {
    in_vm(|thread| {
        let holder = testing::new_object_array(thread, 1);
        let objects = [(); 2].map(|()| {
            thread.scope(|thread| {
                let object = testing::new_object_array(thread, 3);
                (Global::new(thread, object), Weak::new(thread, object))
            })
        });
        collect(thread, Cause::Explicit);
        let [moved, dropped] = objects.map(|(_, weak)| weak);
        mark_concurrently(thread, |thread| holder.get(thread).set_element(0, moved.get(thread)));
        assert_eq!(moved.get(thread).map(Obj::length), Some(3));
        assert!(dropped.is_collected());
    });
}

#[test]
fn the_memory_of_an_old_object_is_reused_after_a_concurrent_marking() {
    in_vm(|thread| {
        let address_of_new = |thread: &mut Thread| {
            thread.scope(|thread| {
                let array = super::new_primitive_array(thread, Kind::Long, 1 << 16).unwrap();
                array.get(thread).address()
            })
        };
        collect(thread, Cause::Explicit);
        let first = address_of_new(thread);
        mark_concurrently(thread, |_| ());
        assert!(address_of_new(thread).abs_diff(first) < 1 << 18);
    });
}

fn new_reference(thread: &mut Thread, kind: &str, referent: Handle) -> Handle {
    let class = testing::class(thread, &format!("java/lang/ref/{kind}Reference"));
    let reference = new_instance(thread, class).unwrap();
    reference.get(thread).set_ref(&known::REFERENCE_REFERENT, Some(referent.get(thread)));
    reference
}

#[test]
fn references_are_cleared_as_java_lang_ref_specifies() {
    // Each row has the references to one unreachable object, and which of them are left.
    let cases: [(&[&str], &[bool]); 5] = [
        (&["Weak"], &[false]),
        (&["Phantom"], &[false]),
        (&["Soft", "Weak", "Phantom"], &[true, true, true]),
        (&["Final", "Weak"], &[true, false]),
        (&["Final", "Phantom"], &[true, true]),
    ];
    for (kinds, expected) in cases {
        let concurrently = |thread: &mut Thread, _| mark_concurrently(thread, |_| ());
        for (collector, is_old) in
            [(collect as fn(&mut Thread, _), false), (collect_early, false), (concurrently, true)]
        {
            in_vm(|thread| {
                let references: Vec<_> = thread.scope(|thread| {
                    let referent = testing::new_object_array(thread, 0);
                    let make = |kind: &&str| {
                        let reference = new_reference(thread, kind, referent);
                        Global::new(thread, reference)
                    };
                    let references = kinds.iter().map(make).collect();
                    if is_old {
                        collect(thread, Cause::Explicit);
                    }
                    references
                });
                collector(thread, Cause::Explicit);
                let referent = |it: &Global| it.get(thread).get_ref(&known::REFERENCE_REFERENT);
                let left: Vec<_> = references.iter().map(|it| referent(it).is_some()).collect();
                assert_eq!(left, expected, "{kinds:?}");
                super::take_pending_references(thread);
            });
        }
    }
}
