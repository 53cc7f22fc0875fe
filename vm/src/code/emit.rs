//! Emits the interpreter's instructions, and keeps a model of the operand stack while it does.
//!
//! The fast form defers pushes: the model records that an operand is still in a local, or is a constant, and no copy is
//! emitted. Nothing is deferred across a jump or a call. An instruction that can leave the interpreter's loop records
//! the pushes that are deferred there, so that the VM can perform them before it looks at the frame.

use super::form::{Site, Translation};
use super::scratch::{Scratch, Spare};
use super::{Flow, Insn, Layout, NodeId, Op, Source, Switch};

enum Jumps {
    Branch(NodeId),
    Switch { default: NodeId, cases: Vec<(i32, NodeId)> },
}

pub struct Emitter<'f> {
    flow: &'f Flow,
    pub node: NodeId,
    /// `None` stands for a value that is in its own slot.
    pub stack: Scratch<'static, Option<Source>>,
    insns: Scratch<'static, Insn>,
    sites: Scratch<'static, Site>,
    deferred: Scratch<'static, (i32, Source)>,
    starts: Vec<u32>,
    jumps: Scratch<'static, (usize, Jumps)>,
}

impl<'f> Emitter<'f> {
    pub fn new(flow: &'f Flow) -> Self {
        static STACK: Spare<Option<Source>> = Spare::new();
        static INSNS: Spare<Insn> = Spare::new();
        static SITES: Spare<Site> = Spare::new();
        static DEFERRED: Spare<(i32, Source)> = Spare::new();
        static JUMPS: Spare<(usize, Jumps)> = Spare::new();
        Self {
            flow,
            node: NodeId::FIRST,
            stack: STACK.borrow(),
            insns: INSNS.borrow(),
            sites: SITES.borrow(),
            deferred: DEFERRED.borrow(),
            starts: vec![0; flow.len()],
            jumps: JUMPS.borrow(),
        }
    }

    pub fn begin(&mut self, node: NodeId) {
        self.node = node;
        let place = self.flow.node(node);
        if place.is_target {
            self.flush();
            self.stack.resize(place.depth.into(), None);
        }
        self.starts[node.index()] = self.insns.len() as u32;
    }

    /// Adds an instruction that always completes in the interpreter's loop.
    pub fn plain(&mut self, op: Op, operands: [i32; 3], data: u64) {
        self.insns.push(Insn::new(op, self.flow.node(self.node).bci, operands, data));
        self.sites.push(Site { node: self.node, deferred_end: self.deferred.len() as u32 });
    }

    /// Adds an instruction that can leave the loop. Its operands must still be on the model.
    pub fn stoppable(&mut self, op: Op, operands: [i32; 3], data: u64) {
        for (index, source) in self.stack.iter().enumerate() {
            if let Some(source) = *source {
                self.deferred.push((Layout::operand(index), source));
            }
        }
        self.plain(op, operands, data);
    }

    /// Adds a jump that takes the top `pops` slots.
    pub fn branch(&mut self, op: Op, [a, b]: [i32; 2], pops: usize, target: NodeId) {
        self.flush_below(self.stack.len() - pops);
        self.jumps.push((self.insns.len(), Jumps::Branch(target)));
        self.stoppable(op, [a, b, 0], 0);
    }

    pub fn switch(&mut self, key: i32, default: NodeId, cases: Vec<(i32, NodeId)>) {
        self.flush_below(self.stack.len() - 1);
        self.jumps.push((self.insns.len(), Jumps::Switch { default, cases }));
        self.stoppable(Op::Switch, [key, 0, 0], 0);
    }

    pub fn source(&self, index: usize) -> Source {
        self.stack[index].unwrap_or(Source::Slot(Layout::operand(index)))
    }

    /// The slot that holds the operand at `index`. A deferred constant is first stored in the operand's own slot.
    pub fn slot(&mut self, index: usize) -> i32 {
        match self.source(index) {
            Source::Slot(slot) => slot,
            Source::Constant(_) => {
                self.flush_one(index);
                Layout::operand(index)
            }
        }
    }

    pub fn copy(&mut self, to: i32, from: Source) {
        match from {
            Source::Slot(slot) => self.plain(Op::Move, [to, slot, 0], 0),
            Source::Constant(bits) => self.plain(Op::Const, [to, 0, 0], bits),
        }
    }

    fn flush_one(&mut self, index: usize) {
        if let Some(source) = self.stack[index].take() {
            self.copy(Layout::operand(index), source);
        }
    }

    pub fn flush(&mut self) {
        self.flush_below(self.stack.len());
    }

    fn flush_below(&mut self, end: usize) {
        (0..end).for_each(|index| self.flush_one(index));
    }

    /// Emits the deferred pushes below `end` that read `slot`, because `slot` is about to be overwritten.
    pub fn flush_readers(&mut self, slot: i32, end: usize) {
        for index in 0..end {
            if self.stack[index] == Some(Source::Slot(slot)) {
                self.flush_one(index);
            }
        }
    }

    pub fn finish(self) -> Translation {
        let mut switches = Vec::new();
        let mut switch_insns = Vec::new();
        for (index, jumps) in self.jumps.iter() {
            let distance = |to: &NodeId| {
                (self.starts[to.index()] as i32 - *index as i32) * size_of::<Insn>() as i32
            };
            match jumps {
                Jumps::Branch(target) => self.insns[*index].set_c(distance(target)),
                Jumps::Switch { default, cases } => {
                    let cases =
                        cases.iter().map(|(key, target)| (*key, distance(target))).collect();
                    switches.push(Switch::new(distance(default), cases));
                    switch_insns.push(&self.insns[*index]);
                }
            }
        }
        let switches = switches.into_boxed_slice();
        for (insn, table) in switch_insns.into_iter().zip(&switches) {
            insn.set_data(std::ptr::from_ref(table) as u64);
        }
        Translation {
            insns: self.insns.into_boxed(),
            sites: self.sites.into_boxed(),
            deferred: self.deferred.into_boxed(),
            starts: self.starts.into(),
            _switches: switches,
        }
    }
}
