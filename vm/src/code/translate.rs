//! Translates bytecode to the interpreter's instructions, in any [`Form`].

use fathom_classfile::{BinaryOp, ClassFile, Condition, Instruction, Kind, MethodInfo, descriptor};

use super::emit::Emitter;
use super::flow::Node;
use super::form::Translation;
use super::{Flow, Form, Layout, NodeId, Op, Source};
use crate::config::config;

/// Whether an instruction can leave the interpreter's loop, to throw, allocate or resolve.
#[derive(Clone, Copy)]
enum Traps {
    Never,
    Sometimes,
}

/// What a method's declaration means for its translation.
#[derive(Clone, Copy)]
pub struct Declaration {
    pub argument_slots: u16,
    pub is_synchronized: bool,
    result: Kind,
    /// Whether this is the constructor of `Object`.
    is_root_constructor: bool,
}

impl Declaration {
    pub fn new(file: &ClassFile, info: &MethodInfo) -> Self {
        let text = |index| file.pool.utf8(index).unwrap_or_default();
        let (parameter_slots, result) = descriptor::slots_and_result(text(info.descriptor));
        Self {
            argument_slots: parameter_slots + u16::from(!info.access.is_static()),
            is_synchronized: info.access.is_synchronized(),
            result,
            is_root_constructor: file.super_class.is_none() && text(info.name) == "<init>",
        }
    }
}

pub fn translate(flow: &Flow, method: Declaration, layout: Layout, form: Form) -> Translation {
    let out = Emitter::new(flow);
    let folds = form == Form::Fast;
    let mut translator = Translator { flow, out, layout, method, folds, has_fused: false };
    if form != Form::Fast || method.is_synchronized {
        translator.out.plain(Op::Enter, [0; 3], 0);
    } else if config().counts_ticks && flow.is_entry_a_tick() {
        translator.out.plain(Op::Enter, [1, 0, 0], 0);
    }
    for id in flow.ids() {
        if !std::mem::take(&mut translator.has_fused) {
            translator.place(id);
        }
    }
    let translation = translator.out.finish();
    if form == Form::Stepping {
        translation.insns[1..].iter().for_each(|insn| insn.set_probe(true));
    }
    translation
}

struct Translator<'f> {
    flow: &'f Flow,
    out: Emitter<'f>,
    layout: Layout,
    method: Declaration,
    folds: bool,
    /// Whether the last instruction also does the work of the next bytecode.
    has_fused: bool,
}

/// The model's indices of an instruction's first operand and of its end.
#[derive(Clone, Copy)]
struct Operands {
    base: usize,
    end: usize,
}

impl Translator<'_> {
    fn place(&mut self, id: NodeId) {
        use Instruction as I;
        self.out.begin(id);
        let Node { pops, pushes, .. } = self.flow.node(id);
        let end = self.out.stack.len();
        let base = end - usize::from(pops);
        match self.flow.decode(id) {
            I::Load(_, local) => self.push(Source::Slot(self.layout.local(local))),
            I::Dup => self.push(self.out.source(base)),
            I::Dup2 if self.folds => {
                self.push(self.out.source(base));
                self.push(self.out.source(base + 1));
            }
            I::Dup2 => {
                self.out.plain(Op::Move2, [Layout::operand(end), Layout::operand(base), 0], 0)
            }
            I::DupX1 => self.shuffle(Op::DupX1, base),
            I::DupX2 => self.shuffle(Op::DupX2, base),
            I::Dup2X1 => self.shuffle(Op::Dup2X1, base),
            I::Dup2X2 => self.shuffle(Op::Dup2X2, base),
            I::Swap => self.shuffle(Op::Swap, base),
            I::CheckCast(_) => {
                let object = self.out.slot(base);
                self.out.stoppable(Op::Resolve, [0, object, 0], 0);
            }
            instruction => match self.flow.constant(instruction) {
                Some(bits) => self.push(Source::Constant(bits)),
                None => {
                    self.compute(instruction, Operands { base, end });
                    self.out.stack.truncate(base);
                }
            },
        }
        if !self.has_fused {
            self.out.stack.resize(base + usize::from(pushes), None);
        }
    }

    fn push(&mut self, source: Source) {
        if !self.folds {
            self.out.copy(Layout::operand(self.out.stack.len()), source);
        }
        self.out.stack.push(self.folds.then_some(source));
    }

    /// Stands for a bytecode that the fast form needs no instruction for.
    fn nothing(&mut self) {
        if !self.folds {
            self.out.plain(Op::Nop, [0; 3], 0);
        }
    }

    fn shuffle(&mut self, op: Op, base: usize) {
        self.out.flush();
        self.out.plain(op, [Layout::operand(base), 0, 0], 0);
    }

    /// The next node, if the fast form may fuse it with this one.
    fn fusable(&self) -> Option<NodeId> {
        Some(self.out.node.next()).filter(|&next| self.folds && !self.flow.node(next).is_target)
    }

    /// Where a result goes: to the local that the next bytecode stores it in, or else on the stack.
    fn destination(&mut self, base: usize) -> i32 {
        let store = self.fusable().filter(|&next| self.flow.node(next).is_store);
        let Some(Instruction::Store(kind, local)) = store.map(|id| self.flow.instruction(id))
        else {
            return Layout::operand(base);
        };
        self.has_fused = true;
        self.prepare_store(kind, local, base)
    }

    /// Returns the slot of a local that is about to be stored to, after emitting the deferred pushes below `base` that
    /// still read it. That includes the second slot of a long or a double: the store leaves it unwritten, but the
    /// collector no longer updates a reference there.
    fn prepare_store(&mut self, kind: Kind, local: u16, base: usize) -> i32 {
        for half in 0..kind.slots() {
            self.out.flush_readers(self.layout.local(local + half), base);
        }
        self.layout.local(local)
    }

    /// An instruction that makes a value from at most two operands, given by their indices.
    fn produce(&mut self, op: Op, base: usize, operands: &[usize], data: u64, traps: Traps) {
        let mut slots = [0; 3];
        for (slot, &index) in slots[1..].iter_mut().zip(operands) {
            *slot = self.out.slot(index);
        }
        slots[0] = self.destination(base);
        match traps {
            Traps::Sometimes => self.out.stoppable(op, slots, data),
            Traps::Never => self.out.plain(op, slots, data),
        }
    }

    /// An instruction that takes these operands as its `a`, `b` and `c`, and gives nothing.
    fn consume(&mut self, op: Op, operands: &[usize]) {
        let mut slots = [0; 3];
        for (slot, &index) in slots.iter_mut().zip(operands) {
            *slot = self.out.slot(index);
        }
        self.out.stoppable(op, slots, 0);
    }

    #[inline(always)]
    fn compute(&mut self, instruction: Instruction, Operands { base, end }: Operands) {
        use Instruction as I;
        let here = self.out.node;
        match instruction {
            I::Store(kind, local) => {
                let slot = self.prepare_store(kind, local, base);
                self.out.copy(slot, self.out.source(base));
            }
            I::Increment(local, amount) => {
                let slot = self.prepare_store(Kind::Int, local, base);
                self.out.plain(Op::IAddK, [slot, slot, 0], amount as u64);
            }
            I::ArrayLoad(kind) => {
                self.produce(array_load(kind), base, &[base, base + 1], 0, Traps::Sometimes)
            }
            I::ArrayStore(kind) => self.consume(array_store(kind), &[base + 2, base, base + 1]),
            I::ArrayLength => self.produce(Op::ArrayLength, base, &[base], 0, Traps::Sometimes),
            I::Binary(operation, kind) => self.binary(operation, kind, base),
            I::Negate(kind) => self.produce(
                by_kind(kind, [Op::INeg, Op::LNeg, Op::FNeg, Op::DNeg]),
                base,
                &[base],
                0,
                Traps::Never,
            ),
            I::Convert(from, to) => {
                self.produce(conversion(from, to), base, &[base], 0, Traps::Never)
            }
            I::CompareLongs => match self.fusable().map(|next| self.flow.instruction(next)) {
                Some(I::IfZero(condition, bci)) => {
                    self.compare(condition, WIDE_COMPARISONS, [base, base + 2], bci);
                    self.has_fused = true;
                }
                _ => self.produce(Op::LCmp, base, &[base, base + 2], 0, Traps::Never),
            },
            I::CompareLess(Kind::Float) => {
                self.produce(Op::FCmpL, base, &[base, base + 1], 0, Traps::Never)
            }
            I::CompareGreater(Kind::Float) => {
                self.produce(Op::FCmpG, base, &[base, base + 1], 0, Traps::Never)
            }
            I::CompareLess(_) => self.produce(Op::DCmpL, base, &[base, base + 2], 0, Traps::Never),
            I::CompareGreater(_) => {
                self.produce(Op::DCmpG, base, &[base, base + 2], 0, Traps::Never)
            }
            I::IfZero(condition, bci) => self.test(constant_comparison(condition), base, 0, bci),
            I::IfInts(condition, bci) => match self.out.source(base + 1) {
                Source::Constant(bits) => {
                    self.test(constant_comparison(condition), base, bits as i32, bci)
                }
                Source::Slot(_) => self.compare(condition, INT_COMPARISONS, [base, base + 1], bci),
            },
            I::IfRefs(condition, bci) => {
                self.compare(condition, WIDE_COMPARISONS, [base, base + 1], bci)
            }
            I::IfNull(Condition::Eq, bci) => self.test(Op::IfNull, base, 0, bci),
            I::IfNull(_, bci) => self.test(Op::IfNonNull, base, 0, bci),
            I::Goto(bci) => self.out.branch(Op::Goto, [0, 0], 0, self.flow.target(here, bci)),
            // A return address is never read, since each caller has a clone of the subroutine.
            I::Jsr(_) | I::Ret(_) => {
                self.out.branch(Op::Goto, [0, 0], 0, self.flow.subroutine_target(here))
            }
            I::Switch => {
                let table = self.flow.switch(here);
                let key = self.out.slot(base);
                let cases = table
                    .cases
                    .iter()
                    .map(|&(key, bci)| (key, self.flow.target(here, bci)))
                    .collect();
                self.out.switch(key, self.flow.target(here, table.default), cases);
            }
            I::Return(kind) => self.leave(kind, base),
            I::Ldc(_) | I::Ldc2(_) | I::GetStatic(_) | I::New(_) => {
                self.produce(Op::Resolve, base, &[], 0, Traps::Sometimes)
            }
            I::GetField(_) | I::NewArray(_) | I::NewRefArray(_) | I::InstanceOf(_) => {
                self.produce(Op::Resolve, base, &[base], 0, Traps::Sometimes)
            }
            I::NewMultiArray(..) => self.produce(Op::Allocate, base, &[], 0, Traps::Sometimes),
            I::PutStatic(_) => self.consume(Op::Resolve, &[base]),
            I::PutField(_) => self.consume(Op::Resolve, &[base + 1, base]),
            I::Invoke(..) | I::InvokeDynamic(_) => {
                self.out.flush();
                self.out.plain(Op::Resolve, [Layout::operand(base), Layout::operand(end), 0], 0);
            }
            I::Throw => self.consume(Op::Throw, &[base]),
            I::MonitorEnter => self.consume(Op::MonitorEnter, &[base]),
            I::MonitorExit => self.consume(Op::MonitorExit, &[base]),
            _ => self.nothing(),
        }
        if matches!(instruction, I::Return(_) | I::Throw) {
            self.out.stack.fill(None);
        }
    }

    fn binary(&mut self, operation: BinaryOp, kind: Kind, base: usize) {
        let right = base + usize::from(kind.slots());
        if let Source::Constant(bits) = self.out.source(right)
            && let Some((op, bits)) = with_constant(operation, kind, bits)
        {
            return self.produce(op, base, &[base], bits, Traps::Never);
        }
        let traps = match operation {
            BinaryOp::Div | BinaryOp::Rem => Traps::Sometimes,
            _ => Traps::Never,
        };
        self.produce(arithmetic(operation, kind), base, &[base, right], 0, traps);
    }

    fn test(&mut self, op: Op, index: usize, constant: i32, bci: u16) {
        let operands = [self.out.slot(index), constant];
        self.out.branch(
            op,
            operands,
            self.out.stack.len() - index,
            self.flow.target(self.out.node, bci),
        );
    }

    fn compare(
        &mut self,
        condition: Condition,
        [eq, ne, lt, le]: [Op; 4],
        indices: [usize; 2],
        bci: u16,
    ) {
        let [left, right] = indices.map(|index| self.out.slot(index));
        let (op, operands) = match condition {
            Condition::Eq => (eq, [left, right]),
            Condition::Ne => (ne, [left, right]),
            Condition::Lt => (lt, [left, right]),
            Condition::Le => (le, [left, right]),
            Condition::Gt => (lt, [right, left]),
            Condition::Ge => (le, [right, left]),
        };
        self.out.branch(
            op,
            operands,
            self.out.stack.len() - indices[0],
            self.flow.target(self.out.node, bci),
        );
    }

    fn leave(&mut self, kind: Kind, base: usize) {
        if self.method.is_root_constructor {
            return self.out.stoppable(Op::ReturnConstructed, [self.layout.local(0), 0, 0], 0);
        }
        if kind == Kind::Void {
            return self.out.stoppable(Op::ReturnVoid, [0; 3], 0);
        }
        // A narrow result is shifted up and down again, and then masked.
        let (op, shift, mask) = match self.method.result {
            Kind::Boolean => (Op::ReturnNarrow, 0, 1),
            Kind::Byte => (Op::ReturnNarrow, 24, u32::MAX),
            Kind::Char => (Op::ReturnNarrow, 0, 0xFFFF),
            Kind::Short => (Op::ReturnNarrow, 16, u32::MAX),
            _ => (Op::Return, 0, 0),
        };
        let operands = [self.layout.local(0), self.out.slot(base), shift];
        self.out.stoppable(op, operands, mask.into());
    }
}

const INT_COMPARISONS: [Op; 4] = [Op::IfEq, Op::IfNe, Op::IfLt, Op::IfLe];
const WIDE_COMPARISONS: [Op; 4] = [Op::IfWideEq, Op::IfWideNe, Op::IfWideLt, Op::IfWideLe];

fn constant_comparison(condition: Condition) -> Op {
    match condition {
        Condition::Eq => Op::IfEqK,
        Condition::Ne => Op::IfNeK,
        Condition::Lt => Op::IfLtK,
        Condition::Ge => Op::IfGeK,
        Condition::Gt => Op::IfGtK,
        Condition::Le => Op::IfLeK,
    }
}

fn by_kind(kind: Kind, [int, long, float, double]: [Op; 4]) -> Op {
    match kind {
        Kind::Long => long,
        Kind::Float => float,
        Kind::Double => double,
        _ => int,
    }
}

fn arithmetic(operation: BinaryOp, kind: Kind) -> Op {
    let whole = |int, long| if kind == Kind::Long { long } else { int };
    match operation {
        BinaryOp::Add => by_kind(kind, [Op::IAdd, Op::LAdd, Op::FAdd, Op::DAdd]),
        BinaryOp::Sub => by_kind(kind, [Op::ISub, Op::LSub, Op::FSub, Op::DSub]),
        BinaryOp::Mul => by_kind(kind, [Op::IMul, Op::LMul, Op::FMul, Op::DMul]),
        BinaryOp::Div => by_kind(kind, [Op::IDiv, Op::LDiv, Op::FDiv, Op::DDiv]),
        BinaryOp::Rem => by_kind(kind, [Op::IRem, Op::LRem, Op::FRem, Op::DRem]),
        BinaryOp::Shl => whole(Op::IShl, Op::LShl),
        BinaryOp::Shr => whole(Op::IShr, Op::LShr),
        BinaryOp::Ushr => whole(Op::IUshr, Op::LUshr),
        BinaryOp::And => whole(Op::IAnd, Op::LAnd),
        BinaryOp::Or => whole(Op::IOr, Op::LOr),
        BinaryOp::Xor => whole(Op::IXor, Op::LXor),
    }
}

fn with_constant(operation: BinaryOp, kind: Kind, bits: u64) -> Option<(Op, u64)> {
    let (int, long, bits) = match operation {
        _ if !matches!(kind, Kind::Int | Kind::Long) => return None,
        BinaryOp::Add => (Op::IAddK, Op::LAddK, bits),
        BinaryOp::Sub => (Op::IAddK, Op::LAddK, bits.wrapping_neg()),
        BinaryOp::Mul => (Op::IMulK, Op::LMulK, bits),
        BinaryOp::Shl => (Op::IShlK, Op::LShlK, bits),
        BinaryOp::Shr => (Op::IShrK, Op::LShrK, bits),
        BinaryOp::Ushr => (Op::IUshrK, Op::LUshrK, bits),
        BinaryOp::And => (Op::IAndK, Op::LAndK, bits),
        BinaryOp::Div if kind == Kind::Int && bits as i32 > 0 => return Some((Op::IDivK, bits)),
        BinaryOp::Rem if kind == Kind::Int && bits as i32 > 0 => return Some((Op::IRemK, bits)),
        _ => return None,
    };
    Some((if kind == Kind::Long { long } else { int }, bits))
}

fn conversion(from: Kind, to: Kind) -> Op {
    match (from, to) {
        (_, Kind::Byte) => Op::I2B,
        (_, Kind::Char) => Op::I2C,
        (_, Kind::Short) => Op::I2S,
        // Only the low half of a slot counts for an int.
        (Kind::Long, _) => by_kind(to, [Op::Move, Op::Move, Op::L2F, Op::L2D]),
        (Kind::Float, _) => by_kind(to, [Op::F2I, Op::F2L, Op::Move, Op::F2D]),
        (Kind::Double, _) => by_kind(to, [Op::D2I, Op::D2L, Op::D2F, Op::Move]),
        _ => by_kind(to, [Op::Move, Op::I2L, Op::I2F, Op::I2D]),
    }
}

fn array_load(kind: Kind) -> Op {
    match kind {
        Kind::Char => Op::LoadChar,
        Kind::Short => Op::LoadShort,
        Kind::Int | Kind::Float => Op::LoadInt,
        Kind::Long | Kind::Double => Op::LoadLong,
        Kind::Reference => Op::LoadRef,
        _ => Op::LoadByte,
    }
}

fn array_store(kind: Kind) -> Op {
    match kind {
        Kind::Char | Kind::Short => Op::StoreShort,
        Kind::Int | Kind::Float => Op::StoreInt,
        Kind::Long | Kind::Double => Op::StoreLong,
        Kind::Reference => Op::StoreRef,
        _ => Op::StoreByte,
    }
}
