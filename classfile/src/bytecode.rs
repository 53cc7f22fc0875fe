//! Decodes instructions (JVMS 6.5).
//!
//! Short and wide forms are folded, and branch targets are absolute and inside the code. Whether a
//! target starts an instruction, and what an index names, is for the verifier to check.

use std::fmt;

use crate::Kind;

/// One instruction. A `u16` is a constant pool index unless it is a local or a branch target.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Instruction {
    /// `nop`.
    Nop,
    /// `aconst_null`.
    Null,
    /// `iconst_<i>`, `bipush` and `sipush`.
    Int(i32),
    /// `lconst_<l>`.
    Long(i64),
    /// `fconst_<f>`.
    Float(f32),
    /// `dconst_<d>`.
    Double(f64),
    /// `ldc` and `ldc_w`: a constant of one slot.
    Ldc(u16),
    /// `ldc2_w`: a constant of two slots.
    Ldc2(u16),
    /// Pushes a local variable.
    Load(Kind, u16),
    /// Pops into a local variable.
    Store(Kind, u16),
    /// `iinc`: the local, and what is added to it.
    Increment(u16, i16),
    /// Reads an array element. `Kind::Byte` serves arrays of booleans too.
    ArrayLoad(Kind),
    /// Writes an array element.
    ArrayStore(Kind),
    /// Drops one slot.
    Pop,
    /// Drops two slots.
    Pop2,
    /// Copies the top slot.
    Dup,
    /// Copies the top slot below the second.
    DupX1,
    /// Copies the top slot below the third.
    DupX2,
    /// Copies the top two slots.
    Dup2,
    /// Copies the top two slots below the third.
    Dup2X1,
    /// Copies the top two slots below the fourth.
    Dup2X2,
    /// Exchanges the top two slots.
    Swap,
    /// An operation on two numbers of this kind. A shift's distance is an `int`.
    Binary(BinaryOp, Kind),
    /// Unary minus.
    Negate(Kind),
    /// A numeric conversion from the first kind to the second.
    Convert(Kind, Kind),
    /// `lcmp`.
    CompareLongs,
    /// A comparison that gives -1 for NaN.
    CompareLess(Kind),
    /// A comparison that gives 1 for NaN.
    CompareGreater(Kind),
    /// Branches on comparing an `int` with zero.
    IfZero(Condition, u16),
    /// Branches on comparing two `int`s.
    IfInts(Condition, u16),
    /// Branches on comparing two references.
    IfRefs(Condition, u16),
    /// Branches on comparing with null: `Condition::Eq` is `ifnull`.
    IfNull(Condition, u16),
    /// `goto` and `goto_w`.
    Goto(u16),
    /// Calls the subroutine at the target.
    Jsr(u16),
    /// Returns from a subroutine, to the address in this local.
    Ret(u16),
    /// Either kind of switch. [`switch_at`] gives its cases.
    Switch,
    /// Returns a value of this kind, which may be `Void`.
    Return(Kind),
    /// Reads a static field.
    GetStatic(u16),
    /// Writes a static field.
    PutStatic(u16),
    /// Reads an instance field.
    GetField(u16),
    /// Writes an instance field.
    PutField(u16),
    /// Calls a method.
    Invoke(InvokeKind, u16),
    /// Calls through a dynamically linked call site.
    InvokeDynamic(u16),
    /// Allocates an uninitialised instance.
    New(u16),
    /// `newarray`: an array of primitives.
    NewArray(Kind),
    /// `anewarray`, with the component's class.
    NewRefArray(u16),
    /// `multianewarray`: the array's class, and how many dimensions are allocated.
    NewMultiArray(u16, u8),
    /// `arraylength`.
    ArrayLength,
    /// `athrow`.
    Throw,
    /// Throws unless the reference is null or of this class.
    CheckCast(u16),
    /// Tests whether the reference is of this class.
    InstanceOf(u16),
    /// Locks an object.
    MonitorEnter,
    /// Unlocks an object.
    MonitorExit,
}

/// An arithmetic, shift or bitwise operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    /// `+`
    Add,
    /// `-`
    Sub,
    /// `*`
    Mul,
    /// `/`
    Div,
    /// `%`
    Rem,
    /// `<<`
    Shl,
    /// `>>`
    Shr,
    /// `>>>`
    Ushr,
    /// `&`
    And,
    /// `|`
    Or,
    /// `^`
    Xor,
}

/// A comparison operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Condition {
    /// `==`
    Eq,
    /// `!=`
    Ne,
    /// `<`
    Lt,
    /// `>=`
    Ge,
    /// `>`
    Gt,
    /// `<=`
    Le,
}

impl Condition {
    /// Whether it is true of a left operand that is in this order with the right one.
    pub fn holds_for(self, order: std::cmp::Ordering) -> bool {
        match self {
            Self::Eq => order.is_eq(),
            Self::Ne => order.is_ne(),
            Self::Lt => order.is_lt(),
            Self::Ge => order.is_ge(),
            Self::Gt => order.is_gt(),
            Self::Le => order.is_le(),
        }
    }
}

/// How a call selects its method.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum InvokeKind {
    /// By the receiver's class.
    Virtual,
    /// Without dispatch: a constructor, a private method or a `super` call.
    Special,
    /// Without a receiver.
    Static,
    /// By the receiver's class, through an interface.
    Interface,
}

/// The targets of a `tableswitch` or a `lookupswitch`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SwitchTable {
    /// The target for all other keys.
    pub default: u16,
    /// Keys and their targets, in rising order of key.
    pub cases: Vec<(i32, u16)>,
}

/// An instruction that cannot be decoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BytecodeError {
    /// The index of its opcode.
    pub bci: usize,
    pub(crate) reason: &'static str,
}

impl fmt::Display for BytecodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at bytecode index {}", self.reason, self.bci)
    }
}

impl std::error::Error for BytecodeError {}

type Result<T> = std::result::Result<T, BytecodeError>;

const TABLESWITCH: u8 = 170;
const LOOKUPSWITCH: u8 = 171;

// Families of opcodes run through these in order.
const KINDS: [Kind; 8] = {
    use Kind::*;
    [Int, Long, Float, Double, Reference, Byte, Char, Short]
};
const ARRAY_TYPES: [Kind; 8] = {
    use Kind::*;
    [Boolean, Char, Float, Double, Byte, Short, Int, Long]
};
const CONDITIONS: [Condition; 6] = {
    use Condition::*;
    [Eq, Ne, Lt, Ge, Gt, Le]
};
const ARITHMETIC: [BinaryOp; 5] = {
    use BinaryOp::*;
    [Add, Sub, Mul, Div, Rem]
};
const BITWISE: [BinaryOp; 6] = {
    use BinaryOp::*;
    [Shl, Shr, Ushr, And, Or, Xor]
};
const CONVERTED_TO: [Kind; 12] = {
    use Kind::*;
    [Long, Float, Double, Int, Float, Double, Int, Long, Double, Int, Long, Float]
};

/// The instruction at `bci`, and the index of the next one.
#[inline(always)]
pub fn decode(code: &[u8], bci: usize) -> Result<(Instruction, usize)> {
    let mut decoder = Decoder { code, bci, next: bci };
    Ok((decoder.instruction()?, decoder.next))
}

/// The cases of the switch at `bci`.
pub fn switch_at(code: &[u8], bci: usize) -> Result<SwitchTable> {
    let mut decoder = Decoder { code, bci, next: bci };
    let opcode = decoder.u8()?;
    if opcode != TABLESWITCH && opcode != LOOKUPSWITCH {
        return Err(decoder.error("Not a switch"));
    }
    let mut cases = Vec::new();
    let default = decoder.switch(opcode, |key, target| cases.push((key, target)))?;
    Ok(SwitchTable { default, cases })
}

struct Decoder<'a> {
    code: &'a [u8],
    bci: usize,
    next: usize,
}

impl Decoder<'_> {
    #[inline(always)]
    fn instruction(&mut self) -> Result<Instruction> {
        use Instruction::*;
        let opcode = self.u8()?;
        let after = |first: u8| usize::from(opcode - first);
        Ok(match opcode {
            0 => Nop,
            1 => Null,
            2..=8 => Int(i32::from(opcode) - 3),
            9..=10 => Long((opcode - 9).into()),
            11..=13 => Float((opcode - 11).into()),
            14..=15 => Double((opcode - 14).into()),
            16 => Int(self.u8()?.cast_signed().into()),
            17 => Int(self.u16()?.cast_signed().into()),
            18 => Ldc(self.u8()?.into()),
            19 => Ldc(self.u16()?),
            20 => Ldc2(self.u16()?),
            21..=25 => Load(KINDS[after(21)], self.u8()?.into()),
            26..=45 => Load(KINDS[after(26) / 4], u16::from(opcode - 26) % 4),
            46..=53 => ArrayLoad(KINDS[after(46)]),
            54..=58 => Store(KINDS[after(54)], self.u8()?.into()),
            59..=78 => Store(KINDS[after(59) / 4], u16::from(opcode - 59) % 4),
            79..=86 => ArrayStore(KINDS[after(79)]),
            87..=95 => [Pop, Pop2, Dup, DupX1, DupX2, Dup2, Dup2X1, Dup2X2, Swap][after(87)],
            96..=115 => Binary(ARITHMETIC[after(96) / 4], KINDS[after(96) % 4]),
            116..=119 => Negate(KINDS[after(116)]),
            120..=131 => Binary(BITWISE[after(120) / 2], KINDS[after(120) % 2]),
            132 => Increment(self.u8()?.into(), self.u8()?.cast_signed().into()),
            133..=144 => Convert(KINDS[after(133) / 3], CONVERTED_TO[after(133)]),
            145..=147 => Convert(Kind::Int, [Kind::Byte, Kind::Char, Kind::Short][after(145)]),
            148 => CompareLongs,
            149 => CompareLess(Kind::Float),
            150 => CompareGreater(Kind::Float),
            151 => CompareLess(Kind::Double),
            152 => CompareGreater(Kind::Double),
            153..=158 => IfZero(CONDITIONS[after(153)], self.near_target()?),
            159..=164 => IfInts(CONDITIONS[after(159)], self.near_target()?),
            165..=166 => IfRefs(CONDITIONS[after(165)], self.near_target()?),
            167 => Goto(self.near_target()?),
            168 => Jsr(self.near_target()?),
            169 => Ret(self.u8()?.into()),
            TABLESWITCH | LOOKUPSWITCH => self.switch(opcode, |_, _| ()).map(|_| Switch)?,
            172..=176 => Return(KINDS[after(172)]),
            177 => Return(Kind::Void),
            178 => GetStatic(self.u16()?),
            179 => PutStatic(self.u16()?),
            180 => GetField(self.u16()?),
            181 => PutField(self.u16()?),
            182 => Invoke(InvokeKind::Virtual, self.u16()?),
            183 => Invoke(InvokeKind::Special, self.u16()?),
            184 => Invoke(InvokeKind::Static, self.u16()?),
            185 => match (self.u16()?, self.take()?) {
                (method, [1..=255, 0]) => Invoke(InvokeKind::Interface, method),
                _ => return Err(self.error("Bad operands of invokeinterface")),
            },
            186 => match (self.u16()?, self.take()?) {
                (call_site, [0, 0]) => InvokeDynamic(call_site),
                _ => return Err(self.error("Bad operands of invokedynamic")),
            },
            187 => New(self.u16()?),
            188 => match self.u8()? {
                array_type @ 4..=11 => NewArray(ARRAY_TYPES[usize::from(array_type - 4)]),
                _ => return Err(self.error("Illegal primitive array type")),
            },
            189 => NewRefArray(self.u16()?),
            190 => ArrayLength,
            191 => Throw,
            192 => CheckCast(self.u16()?),
            193 => InstanceOf(self.u16()?),
            194 => MonitorEnter,
            195 => MonitorExit,
            196 => self.wide()?,
            197 => match (self.u16()?, self.u8()?) {
                (_, 0) => return Err(self.error("Illegal dimension in multianewarray instruction")),
                (class, dimensions) => NewMultiArray(class, dimensions),
            },
            198..=199 => IfNull(CONDITIONS[after(198)], self.near_target()?),
            200 => Goto(self.far_target()?),
            201 => Jsr(self.far_target()?),
            _ => return Err(self.error("Bad instruction")),
        })
    }

    fn wide(&mut self) -> Result<Instruction> {
        let opcode = usize::from(self.u8()?);
        let slot = self.u16()?;
        Ok(match opcode {
            21..=25 => Instruction::Load(KINDS[opcode - 21], slot),
            54..=58 => Instruction::Store(KINDS[opcode - 54], slot),
            132 => Instruction::Increment(slot, self.u16()?.cast_signed()),
            169 => Instruction::Ret(slot),
            _ => return Err(self.error("Bad wide instruction")),
        })
    }

    /// Hands each key and target to `case`, and gives the default target.
    fn switch(&mut self, opcode: u8, mut case: impl FnMut(i32, u16)) -> Result<u16> {
        self.next = self.next.next_multiple_of(4);
        let default = self.far_target()?;
        if opcode == TABLESWITCH {
            let keys = self.i32()?..=self.i32()?;
            if keys.is_empty() {
                return Err(self.error("low must be less than or equal to high in tableswitch"));
            }
            for key in keys {
                case(key, self.far_target()?);
            }
        } else {
            let mut previous = None;
            for _ in 0..self.i32()?.cast_unsigned() {
                let key = self.i32()?;
                if previous.replace(key) >= Some(key) {
                    return Err(self.error("Bad lookupswitch instruction"));
                }
                case(key, self.far_target()?);
            }
        }
        Ok(default)
    }

    fn near_target(&mut self) -> Result<u16> {
        let offset = self.u16()?.cast_signed();
        self.target(offset.into())
    }

    fn far_target(&mut self) -> Result<u16> {
        let offset = self.i32()?;
        self.target(offset as isize)
    }

    fn target(&self, offset: isize) -> Result<u16> {
        self.bci
            .checked_add_signed(offset)
            .filter(|&target| target < self.code.len())
            .and_then(|target| u16::try_from(target).ok())
            .ok_or(self.error("Illegal target of jump or branch"))
    }

    #[inline]
    fn take<const N: usize>(&mut self) -> Result<[u8; N]> {
        let bytes = self.code.get(self.next..).and_then(<[u8]>::first_chunk);
        let bytes = *bytes.ok_or(self.error("Code stops in the middle of an instruction"))?;
        self.next += N;
        Ok(bytes)
    }

    #[inline]
    fn u8(&mut self) -> Result<u8> {
        self.take().map(u8::from_be_bytes)
    }

    #[inline]
    fn u16(&mut self) -> Result<u16> {
        self.take().map(u16::from_be_bytes)
    }

    fn i32(&mut self) -> Result<i32> {
        self.take().map(i32::from_be_bytes)
    }

    #[inline]
    fn error(&self, reason: &'static str) -> BytecodeError {
        BytecodeError { bci: self.bci, reason }
    }
}
