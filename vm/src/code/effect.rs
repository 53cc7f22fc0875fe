//! What each bytecode does to the operand stack, counted in slots.

use fathom_classfile::{
    BinaryOp, Constant, ConstantPool, Instruction, InvokeKind, Kind, descriptor,
};

#[derive(Clone, Copy)]
pub enum Effect {
    /// Pops so many slots, then pushes a value of this kind.
    Compute(u16, Kind),
    /// Pops so many slots, then pushes these of them again, counted from the lowest.
    Shuffle(u16, &'static [usize]),
}

impl Effect {
    /// `None` if the instruction names the wrong kind of constant.
    #[inline(always)]
    pub fn of(instruction: Instruction, pool: &ConstantPool) -> Option<Self> {
        use Effect::{Compute, Shuffle};
        use Instruction as I;
        let field = |index| match pool.get(index)? {
            Constant::Field { .. } => pool.member_descriptor(index).map(Kind::of),
            _ => None,
        };
        let call = |text: &str, receivers: u16| {
            let (slots, result) = descriptor::slots_and_result(text);
            text.starts_with('(').then(|| Compute(slots.saturating_add(receivers), result))
        };
        Some(match instruction {
            I::Nop | I::Increment(..) | I::Goto(_) | I::Ret(_) => Compute(0, Kind::Void),
            I::Null | I::New(_) => Compute(0, Kind::Reference),
            I::Int(_) | I::Jsr(_) => Compute(0, Kind::Int),
            I::Long(_) => Compute(0, Kind::Long),
            I::Float(_) => Compute(0, Kind::Float),
            I::Double(_) => Compute(0, Kind::Double),
            I::Ldc(index) | I::Ldc2(index) => Compute(0, constant_kind(pool, index)?),
            I::Load(kind, _) => Compute(0, kind),
            I::Store(kind, _) | I::Return(kind) => Compute(kind.slots(), Kind::Void),
            I::ArrayLoad(kind) => Compute(2, kind),
            I::ArrayStore(kind) => Compute(2 + kind.slots(), Kind::Void),
            I::Pop => Shuffle(1, &[]),
            I::Pop2 => Shuffle(2, &[]),
            I::Dup => Shuffle(1, &[0, 0]),
            I::DupX1 => Shuffle(2, &[1, 0, 1]),
            I::DupX2 => Shuffle(3, &[2, 0, 1, 2]),
            I::Dup2 => Shuffle(2, &[0, 1, 0, 1]),
            I::Dup2X1 => Shuffle(3, &[1, 2, 0, 1, 2]),
            I::Dup2X2 => Shuffle(4, &[2, 3, 0, 1, 2, 3]),
            I::Swap => Shuffle(2, &[1, 0]),
            I::CheckCast(_) => Shuffle(1, &[0]),
            I::Binary(BinaryOp::Shl | BinaryOp::Shr | BinaryOp::Ushr, kind) => {
                Compute(kind.slots() + 1, kind)
            }
            I::Binary(_, kind) => Compute(kind.slots() * 2, kind),
            I::Negate(kind) => Compute(kind.slots(), kind),
            I::Convert(from, to) => Compute(from.slots(), to),
            I::CompareLongs => Compute(4, Kind::Int),
            I::CompareLess(kind) | I::CompareGreater(kind) => Compute(kind.slots() * 2, Kind::Int),
            I::IfZero(..)
            | I::IfNull(..)
            | I::Switch
            | I::Throw
            | I::MonitorEnter
            | I::MonitorExit => Compute(1, Kind::Void),
            I::IfInts(..) | I::IfRefs(..) => Compute(2, Kind::Void),
            I::GetStatic(index) => Compute(0, field(index)?),
            I::PutStatic(index) => Compute(field(index)?.slots(), Kind::Void),
            I::GetField(index) => Compute(1, field(index)?),
            I::PutField(index) => Compute(1 + field(index)?.slots(), Kind::Void),
            I::Invoke(kind, index) => {
                call(pool.member_descriptor(index)?, (kind != InvokeKind::Static).into())?
            }
            I::InvokeDynamic(index) => call(pool.dynamic(index)?.2, 0)?,
            I::NewArray(_) | I::NewRefArray(_) => Compute(1, Kind::Reference),
            I::NewMultiArray(_, dimensions) => Compute(dimensions.into(), Kind::Reference),
            I::ArrayLength | I::InstanceOf(_) => Compute(1, Kind::Int),
        })
    }

    pub fn pops(self) -> u16 {
        let (Effect::Compute(pops, _) | Effect::Shuffle(pops, _)) = self;
        pops
    }

    /// The kind of value that a computation gives.
    pub fn result(self) -> Kind {
        if let Effect::Compute(_, kind) = self { kind } else { Kind::Void }
    }

    pub fn pushes(self) -> u16 {
        match self {
            Effect::Compute(_, kind) => kind.slots(),
            Effect::Shuffle(_, order) => order.len() as u16,
        }
    }

    /// Applies the effect to a model of the stack. `make` gives the model of each slot of a result.
    pub fn apply<T: Copy>(self, stack: &mut Vec<T>, make: impl Fn(Kind, u16) -> T) {
        let base = stack.len() - usize::from(self.pops());
        match self {
            Effect::Compute(_, kind) => {
                stack.extend((0..kind.slots()).map(|half| make(kind, half)))
            }
            Effect::Shuffle(_, order) => {
                order.iter().for_each(|&index| stack.push(stack[base + index]))
            }
        }
        stack.drain(base..base + usize::from(self.pops()));
    }
}

fn constant_kind(pool: &ConstantPool, index: u16) -> Option<Kind> {
    Some(match pool.get(index)? {
        Constant::Integer(_) => Kind::Int,
        Constant::Float(_) => Kind::Float,
        Constant::Long(_) => Kind::Long,
        Constant::Double(_) => Kind::Double,
        Constant::Dynamic { .. } => Kind::of(pool.dynamic(index)?.2),
        Constant::Class { .. }
        | Constant::String { .. }
        | Constant::MethodHandle { .. }
        | Constant::MethodType { .. } => Kind::Reference,
        _ => return None,
    })
}
