//! A method's control-flow graph: one node for each reachable bytecode, with the operand stack's depth.
//!
//! A `jsr` subroutine is cloned for each caller, so a node is a bytecode index in a context (one clone, or the method
//! itself). Within a context nodes are in bytecode order, so falling through always leads to the next one.

use fathom_classfile::subroutines::Contexts;
use fathom_classfile::{Code, ConstantPool, Instruction, bytecode};

use super::effect::Effect;
use super::scratch::{Scratch, Spare};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct NodeId(pub u32);

impl NodeId {
    pub const FIRST: Self = Self(0);

    pub fn index(self) -> usize {
        self.0 as usize
    }

    pub fn next(self) -> Self {
        Self(self.0 + 1)
    }
}

#[derive(Clone, Copy, Default)]
pub struct Node {
    context: u16,
    pub bci: u16,
    /// The operand slots in use before the instruction.
    pub depth: u16,
    /// The operand slots that the instruction takes.
    pub pops: u16,
    /// The operand slots that it leaves in their place.
    pub pushes: u8,
    /// Whether a jump or an exception leads here.
    pub is_target: bool,
    /// Whether it stores to a local, which translation asks before it decodes ahead.
    pub is_store: bool,
    is_reached: bool,
}

/// Why a method cannot be run.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{reason} at bytecode index {bci}")]
pub struct Unverifiable {
    bci: usize,
    reason: &'static str,
}

pub struct Flow {
    pub code: &'static Code<'static>,
    pub pool: &'static ConstantPool<'static>,
    nodes: Box<[Node]>,
    contexts: Contexts,
    /// Where each handler starts outside subroutines, if it is reached there. It spares each throw a search.
    handler_nodes: Box<[Option<NodeId>]>,
    /// How many of the nodes are calls.
    calls: usize,
}

impl Flow {
    pub fn analyse(
        code: &'static Code<'static>,
        pool: &'static ConstantPool<'static>,
    ) -> Result<Self, Unverifiable> {
        static NODES: Spare<Node> = Spare::new();
        static PENDING: Spare<usize> = Spare::new();
        let mut by_bci = NODES.borrow();
        by_bci.resize(code.bytecode.len(), Node::default());
        let mut search = Search {
            code,
            pool,
            contexts: Contexts::default(),
            by_bci,
            calls: 0,
            pending: PENDING.borrow(),
        };
        let first = search.reach(0, 0, 0, Edge::FallThrough);
        let mut next = first.map_err(|reason| Unverifiable { bci: 0, reason })?;
        while let Some(index) = next.or_else(|| search.pending.pop()) {
            let bci = search.by_bci[index].bci.into();
            next = search.visit(index).map_err(|reason| Unverifiable { bci, reason })?;
        }
        let Search { contexts, calls, mut by_bci, .. } = search;
        // Unlike `retain`, this has no branch to mispredict for every other bytecode.
        let mut count = 0;
        for index in 0..by_bci.len() {
            let node = by_bci[index];
            by_bci[count] = node;
            count += usize::from(node.is_reached);
        }
        let nodes = &by_bci[..count];
        let handler_nodes = code.handlers.iter().map(|each| find(nodes, 0, each.handler)).collect();
        let flow = Self { code, pool, nodes: nodes.into(), contexts, handler_nodes, calls };
        flow.check_boundaries()?;
        Ok(flow)
    }

    fn check_boundaries(&self) -> Result<(), Unverifiable> {
        for pair in self
            .nodes
            .windows(2)
            .filter(|pair| pair[1].is_target && pair[0].context == pair[1].context)
        {
            let bci = usize::from(pair[1].bci);
            if bytecode::decode(self.code.bytecode, pair[0].bci.into())
                .is_ok_and(|(_, end)| end > bci)
            {
                return Err(Unverifiable {
                    bci,
                    reason: "A jump leads into the middle of an instruction",
                });
            }
        }
        Ok(())
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    pub fn ids(&self) -> impl Iterator<Item = NodeId> + use<> {
        (0..self.nodes.len() as u32).map(NodeId)
    }

    #[inline]
    pub fn node(&self, id: NodeId) -> Node {
        self.nodes[id.index()]
    }

    pub fn instruction(&self, id: NodeId) -> Instruction {
        self.decode(id)
    }

    /// Inlined, so that a `match` on the result shares the branch on the opcode.
    #[inline(always)]
    pub(super) fn decode(&self, id: NodeId) -> Instruction {
        bytecode::decode(self.code.bytecode, self.node(id).bci.into())
            .expect("it was decoded before")
            .0
    }

    /// The bits of the constant that an instruction pushes, if that needs no resolution.
    #[inline(always)]
    pub fn constant(&self, instruction: Instruction) -> Option<u64> {
        Some(match instruction {
            Instruction::Null => 0,
            Instruction::Int(value) => value as u64,
            Instruction::Long(value) => value as u64,
            Instruction::Float(value) => value.to_bits().into(),
            Instruction::Double(value) => value.to_bits(),
            Instruction::Ldc(index) | Instruction::Ldc2(index) => match *self.pool.get(index)? {
                fathom_classfile::Constant::Integer(value) => value as u64,
                fathom_classfile::Constant::Long(value) => value as u64,
                fathom_classfile::Constant::Float(value) => value.to_bits().into(),
                fathom_classfile::Constant::Double(value) => value.to_bits(),
                _ => return None,
            },
            _ => return None,
        })
    }

    /// Whether the instruction may go anywhere but to the next.
    pub fn jumps_at(&self, id: NodeId) -> bool {
        use Instruction::*;
        matches!(
            self.instruction(id),
            IfZero(..) | IfInts(..) | IfRefs(..) | IfNull(..) | Goto(_) | Jsr(_) | Ret(_) | Switch
        )
    }

    pub fn may_jump_back(&self, id: NodeId) -> bool {
        self.jumps_at(id) && self.successors(id).iter().any(|&next| next <= id)
    }

    /// Whether an entry to the method counts on the clock of recordings.
    pub fn is_entry_a_tick(&self) -> bool {
        self.calls >= 2
    }

    pub fn has_calls_or_loops(&self) -> bool {
        self.calls > 0 || self.ids().any(|id| self.may_jump_back(id))
    }

    pub fn effect(&self, instruction: Instruction) -> Effect {
        Effect::of(instruction, self.pool).expect("it was checked before")
    }

    /// The operand slots that the instruction at `id` takes.
    pub fn operand_count(&self, id: NodeId) -> u16 {
        self.node(id).pops
    }

    fn find(&self, context: u16, bci: u16) -> NodeId {
        find(&self.nodes, context, bci).expect("every successor was reached")
    }

    /// Where a branch or a handler at `from` leads, given its bytecode index.
    pub fn target(&self, from: NodeId, bci: u16) -> NodeId {
        self.find(self.node(from).context, bci)
    }

    /// Where the `jsr` or `ret` at `from` leads.
    pub fn subroutine_target(&self, from: NodeId) -> NodeId {
        let node = self.node(from);
        let place = match bytecode::decode(self.code.bytecode, node.bci.into()) {
            Ok((Instruction::Jsr(start), next)) => {
                let called =
                    self.contexts.find(self.code.bytecode, node.context, start, next as u16);
                called.map(|context| (context, start))
            }
            Ok((Instruction::Ret(local), _)) => self.contexts.leave(node.context, local),
            _ => None,
        };
        let (context, bci) = place.expect("it was followed before");
        self.find(context, bci)
    }

    pub fn switch(&self, id: NodeId) -> fathom_classfile::SwitchTable {
        bytecode::switch_at(self.code.bytecode, self.node(id).bci.into())
            .expect("it was decoded before")
    }

    /// The nodes that follow `id` when nothing is thrown.
    pub fn successors(&self, id: NodeId) -> Vec<NodeId> {
        use Instruction as I;
        match self.instruction(id) {
            I::IfZero(_, bci) | I::IfInts(_, bci) | I::IfRefs(_, bci) | I::IfNull(_, bci) => {
                vec![id.next(), self.target(id, bci)]
            }
            I::Goto(bci) => vec![self.target(id, bci)],
            I::Jsr(_) | I::Ret(_) => vec![self.subroutine_target(id)],
            I::Switch => {
                let table = self.switch(id);
                table
                    .cases
                    .iter()
                    .map(|case| case.1)
                    .chain([table.default])
                    .map(|bci| self.target(id, bci))
                    .collect()
            }
            I::Return(_) | I::Throw => Vec::new(),
            _ => vec![id.next()],
        }
    }

    /// The handlers that cover `id`, in the order in which they are tried, with their catch types.
    pub fn handlers(&self, id: NodeId) -> impl Iterator<Item = (NodeId, Option<u16>)> {
        let Node { context, bci, .. } = self.node(id);
        let all = self.code.handlers.iter().zip(&self.handler_nodes);
        all.filter(move |(handler, _)| (handler.start..handler.end).contains(&bci)).map(
            move |(handler, node)| {
                let known = node.filter(|_| context == 0);
                (known.unwrap_or_else(|| self.find(context, handler.handler)), handler.catch_type)
            },
        )
    }
}

fn find(nodes: &[Node], context: u16, bci: u16) -> Option<NodeId> {
    let key = |context: u16, bci: u16| u32::from(context) << u16::BITS | u32::from(bci);
    let index = nodes.binary_search_by_key(&key(context, bci), |node| key(node.context, node.bci));
    index.ok().map(|index| NodeId(index as u32))
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Edge {
    FallThrough,
    /// A branch, or the edge to an exception handler.
    Jump,
}

struct Search {
    code: &'static Code<'static>,
    pool: &'static ConstantPool<'static>,
    contexts: Contexts,
    /// One for each bytecode index, context after context.
    by_bci: Scratch<'static, Node>,
    calls: usize,
    /// The indices of the jump targets that have been reached and not visited.
    pending: Scratch<'static, usize>,
}

impl Search {
    /// Returns the node's index if it had not been reached before.
    #[inline(always)]
    fn reach(
        &mut self,
        context: u16,
        bci: usize,
        depth: u16,
        edge: Edge,
    ) -> Result<Option<usize>, &'static str> {
        let length = self.code.bytecode.len();
        if depth > self.code.max_stack {
            return Err("Operand stack overflow");
        }
        if bci >= length {
            return Err("Control flow falls through code end");
        }
        let index = usize::from(context) * length + bci;
        let node = &mut self.by_bci[index];
        node.is_target |= edge == Edge::Jump;
        if !node.is_reached {
            *node = Node { context, bci: bci as u16, depth, is_reached: true, ..*node };
            return Ok(Some(index));
        }
        if node.depth == depth { Ok(None) } else { Err("Inconsistent stack height") }
    }

    fn jump(&mut self, context: u16, bci: u16, depth: u16) -> Result<(), &'static str> {
        let target = self.reach(context, bci.into(), depth, Edge::Jump)?;
        self.pending.extend(target);
        Ok(())
    }

    /// Returns the index of the node that the instruction falls through to, if that is still to be visited.
    #[inline(always)]
    fn visit(&mut self, index: usize) -> Result<Option<usize>, &'static str> {
        use Instruction as I;
        let code = self.code;
        let node = &mut self.by_bci[index];
        let Node { context, bci, depth, .. } = *node;
        let (instruction, next) =
            bytecode::decode(code.bytecode, bci.into()).map_err(|_| "Bad instruction")?;
        let effect =
            Effect::of(instruction, self.pool).ok_or("Illegal type in the constant pool")?;
        let depth = depth
            .checked_sub(effect.pops())
            .ok_or("Operand stack underflow")?
            .saturating_add(effect.pushes());
        node.pops = effect.pops();
        node.pushes = effect.pushes() as u8;
        node.is_store = matches!(instruction, I::Store(..));
        self.calls += usize::from(matches!(instruction, I::Invoke(..) | I::InvokeDynamic(_)));
        let locals_end = match instruction {
            I::Load(kind, local) | I::Store(kind, local) => {
                u32::from(local) + u32::from(kind.slots())
            }
            I::Increment(local, _) | I::Ret(local) => u32::from(local) + 1,
            _ => 0,
        };
        if locals_end > code.max_locals.into() {
            return Err("Illegal local variable number");
        }
        for handler in
            code.handlers.iter().filter(|handler| (handler.start..handler.end).contains(&bci))
        {
            self.jump(context, handler.handler, 1)?;
        }
        match instruction {
            I::IfZero(_, to) | I::IfInts(_, to) | I::IfRefs(_, to) | I::IfNull(_, to) => {
                self.jump(context, to, depth)?;
                return self.reach(context, next, depth, Edge::FallThrough);
            }
            I::Goto(to) => self.jump(context, to, depth)?,
            I::Jsr(start) => {
                let called = self
                    .contexts
                    .enter(code.bytecode, context, start, next as u16)
                    .ok_or("Too many subroutine calls")?;
                let end = (usize::from(called) + 1) * code.bytecode.len();
                let length = end.max(self.by_bci.len());
                self.by_bci.resize(length, Node::default());
                self.jump(called, start, depth)?;
            }
            I::Ret(local) => {
                let (caller, to) =
                    self.contexts.leave(context, local).ok_or("Illegal return from subroutine")?;
                self.jump(caller, to, depth)?;
            }
            I::Switch => {
                let table = bytecode::switch_at(code.bytecode, bci.into())
                    .map_err(|_| "Bad instruction")?;
                let mut targets = table.cases.iter().map(|case| case.1).chain([table.default]);
                targets.try_for_each(|to| self.jump(context, to, depth))?;
            }
            I::Return(_) | I::Throw => {}
            _ => return self.reach(context, next, depth, Edge::FallThrough),
        }
        Ok(None)
    }
}
