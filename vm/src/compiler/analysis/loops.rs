//! Loop analysis on bytecode: where the loops are, and which locals each uses.
//!
//! A header is the target of a backward jump, and its loop is all bytecode from there to the last such
//! jump. That covers the innermost loops that `javac` emits, but can miss the tail of an outer loop, so
//! the front end checks each back edge against what the header has assumed.

use std::ops::RangeInclusive;

use fathom_classfile::Instruction;
use rustc_hash::FxHashMap;

use crate::code::{Flow, NodeId};

/// The loops of one body, by their headers.
pub struct Loops(FxHashMap<NodeId, RangeInclusive<NodeId>>);

/// By index, the locals that a loop loads and those that it stores.
pub struct LocalUse {
    pub is_read: Vec<bool>,
    pub is_written: Vec<bool>,
}

impl Loops {
    pub fn find(flow: &Flow) -> Self {
        let may_jump = |&node: &NodeId| node.next().index() == flow.len() || flow.jumps_at(node);
        let mut loops = FxHashMap::default();
        for latch in flow.ids().filter(may_jump) {
            let headers = flow.successors(latch).into_iter().filter(|&target| target <= latch);
            loops.extend(headers.map(|header| (header, header..=latch)));
        }
        Self(loops)
    }

    pub fn is_header(&self, node: NodeId) -> bool {
        self.0.contains_key(&node)
    }

    /// Whether `node` is in the loop at `header`.
    pub fn contains(&self, header: NodeId, node: NodeId) -> bool {
        self.0[&header].contains(&node)
    }

    pub fn nodes(&self, header: NodeId) -> impl Iterator<Item = NodeId> + use<> {
        (header.0..=self.0[&header].end().0).map(NodeId)
    }

    pub fn local_use(&self, flow: &Flow, header: NodeId) -> LocalUse {
        let unused = vec![false; flow.code.max_locals.into()];
        let mut locals = LocalUse { is_read: unused.clone(), is_written: unused };
        for node in self.nodes(header) {
            match flow.instruction(node) {
                Instruction::Load(_, local) => locals.is_read[usize::from(local)] = true,
                Instruction::Store(_, local) | Instruction::Increment(local, _) => {
                    locals.is_written[usize::from(local)] = true
                }
                _ => {}
            }
        }
        locals
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{self, ClassBuilder};

    #[test]
    fn nested_loops_have_their_own_extents_and_locals() {
        #[rustfmt::skip]
        let bytecode = [
            0x1A,                   // 0: iload_0
            0x3C,                   // 1: istore_1
            0x84, 1, 0xFF,          // 2: iinc 1, -1
            0x1B,                   // 3: iload_1
            0x9A, 0xFF, 0xFC,       // 4: ifne 2
            0x1C,                   // 5: iload_2
            0x9A, 0xFF, 0xF6,       // 6: ifne 0
            0x1A,                   // 7: iload_0
            0x3E,                   // 8: istore_3
            0xB1,                   // 9: return
        ];
        let mut class = ClassBuilder::new();
        class.add_method("nested", "(III)V", &bytecode);
        let body = testing::in_vm(|thread| class.define(thread).method_at(0).unwrap().body());
        body.analyse().unwrap();
        let flow = body.flow().unwrap();
        let loops = Loops::find(flow);
        assert_eq!(
            Vec::from_iter(flow.ids().filter(|&node| loops.is_header(node))),
            [0, 2].map(NodeId)
        );

        let extent = |header| flow.ids().filter(|&node| loops.contains(header, node)).count();
        assert_eq!([0, 2].map(NodeId).map(extent), [7, 3]);
        let [outer, inner] = [0, 2].map(|header| loops.local_use(flow, NodeId(header)));
        assert_eq!(outer.is_read[..4], [true, true, true, false]);
        assert_eq!(outer.is_written[..4], [false, true, false, false]);
        assert_eq!(inner.is_read[..4], [false, true, false, false]);
    }

    /// The textbook loop of a back edge: all that reaches it without passing the header.
    fn natural_loop(flow: &Flow, header: NodeId, latch: NodeId) -> Vec<NodeId> {
        let successors: Vec<_> = flow.ids().map(|node| flow.successors(node)).collect();
        let mut members = vec![header, latch];
        let mut next = 1;
        while let Some(&member) = members.get(next) {
            let is_new = |node: &NodeId| !members.contains(node);
            let leads_here = |node: &NodeId| successors[node.index()].contains(&member);
            members.extend(flow.ids().filter(leads_here).filter(is_new).collect::<Vec<_>>());
            next += 1;
        }
        members
    }

    #[test]
    fn the_innermost_loops_that_javac_emits_contain_their_natural_loops() {
        let class = testing::in_vm(|thread| testing::class(thread, "java/util/DualPivotQuicksort"));
        let mut back_edges = 0;
        for method in class.methods() {
            let body = testing::in_vm(|_| method.body());
            body.analyse().unwrap();
            let flow = body.flow().unwrap();
            let loops = Loops::find(flow);
            for latch in flow.ids() {
                for header in flow.successors(latch).into_iter().filter(|&next| next <= latch) {
                    let members = natural_loop(flow, header, latch);
                    if members.iter().any(|&node| node != header && loops.is_header(node)) {
                        continue;
                    }
                    assert!(members.iter().all(|&node| loops.contains(header, node)), "{method}");
                    back_edges += 1;
                }
            }
        }
        assert!(back_edges > 20);
    }
}
