//! The effect of each instruction on the types in a frame (JVMS 4.10.1.9).

use super::error::{Check, refuse, require};
use super::frame::append;
use super::hierarchy::Hierarchy;
use super::method::{Method, Mode};
use super::types::{Category, Type};
use crate::{BinaryOp, Constant, Instruction, Kind, descriptor};

pub(super) const BAD_OPERAND: &str = "Bad type on operand stack";
const BAD_LOCAL: &str = "Bad local variable type";
const FIRST_WITH_CLASS_CONSTANTS: u16 = 49;

impl<H: Hierarchy> Method<'_, '_, H> {
    /// Applies an instruction to the frame. Where control goes next is for the caller.
    pub fn apply(&mut self, instruction: Instruction) -> Check {
        use Instruction as I;
        use Kind::{Int, Long};
        match instruction {
            I::Nop | I::Goto(_) => Ok(()),
            I::Null => self.push(Type::Null),
            I::Int(_) => self.push(Type::Int),
            I::Long(_) => self.push(Type::Long),
            I::Float(_) => self.push(Type::Float),
            I::Double(_) => self.push(Type::Double),
            I::Ldc(index) => self.constant(index, Category::One).and_then(|value| self.push(value)),
            I::Ldc2(index) => {
                self.constant(index, Category::Two).and_then(|value| self.push(value))
            }
            I::Load(kind, local) => self.load(kind, local).and_then(|value| self.push(value)),
            I::Store(kind, local) => self.store(kind, local),
            I::Increment(local, _) => self.load(Int, local).map(drop),
            I::ArrayLoad(kind) => {
                self.pop_array(kind, "load").and_then(|element| self.push(element))
            }
            I::ArrayStore(kind) => {
                self.pop(if kind == Kind::Reference {
                    Type::OBJECT
                } else {
                    Type::of_primitive(kind)
                })?;
                self.pop_array(kind, "store").map(drop)
            }
            I::Pop => self.whole_values(0, 1).map(|start| self.frame.stack.truncate(start)),
            I::Pop2 => self.whole_values(0, 2).map(|start| self.frame.stack.truncate(start)),
            I::Dup => self.duplicate(1, 0),
            I::DupX1 => self.duplicate(1, 1),
            I::DupX2 => self.duplicate(1, 2),
            I::Dup2 => self.duplicate(2, 0),
            I::Dup2X1 => self.duplicate(2, 1),
            I::Dup2X2 => self.duplicate(2, 2),
            I::Swap => {
                let upper = self.whole_values(0, 1)?;
                let lower = self.whole_values(1, 1)?;
                self.frame.stack.swap(upper, lower);
                Ok(())
            }
            I::Binary(BinaryOp::Shl | BinaryOp::Shr | BinaryOp::Ushr, kind) => {
                self.compute([Int, kind], kind)
            }
            I::Binary(_, kind) => self.compute([kind, kind], kind),
            I::Negate(kind) => self.compute([kind], kind),
            I::Convert(from, to) => self.compute([from], to),
            I::CompareLongs => self.compute([Long, Long], Int),
            I::CompareLess(kind) | I::CompareGreater(kind) => self.compute([kind, kind], Int),
            I::IfZero(..) | I::Switch => self.pop(Type::Int).map(drop),
            I::IfInts(..) => self.pop(Type::Int).and_then(|_| self.pop(Type::Int)).map(drop),
            I::IfRefs(..) => self.pop_reference().and_then(|_| self.pop_reference()).map(drop),
            I::IfNull(..) | I::MonitorEnter | I::MonitorExit => self.pop_reference().map(drop),
            I::Jsr(_) | I::Ret(_) => {
                let opcode = self.code.bytecode[self.bci];
                require(self.mode == Mode::Inference, format_args!("Bad instruction: {opcode:x}"))
            }
            I::Return(kind) => self.check_return(kind),
            I::GetStatic(index) | I::PutStatic(index) | I::GetField(index) | I::PutField(index) => {
                self.access_field(instruction, index)
            }
            I::Invoke(kind, index) => self.invoke(kind, index),
            I::InvokeDynamic(index) => self.invoke_dynamic(index),
            I::New(index) => {
                require(
                    self.types.of_constant(index)?.dimensions() == 0,
                    "Illegal new instruction",
                )?;
                // An object from an earlier iteration must not count as initialised along with this one.
                let made = Type::Uninitialised(self.bci as u16);
                self.frame.replace(made, Type::Top);
                self.push(made)
            }
            I::NewArray(kind) => self.convert(Type::Int, Type::Primitives(1, kind)),
            I::NewRefArray(index) => {
                let array = self.types.of_constant(index)?.array()?;
                self.convert(Type::Int, array)
            }
            I::NewMultiArray(index, dimensions) => {
                let array = self.types.of_constant(index)?;
                require(
                    array.dimensions() > 0,
                    "Illegal constant pool index in multianewarray instruction",
                )?;
                require(
                    array.dimensions() >= dimensions,
                    "Illegal dimension in multianewarray instruction",
                )?;
                (0..dimensions).try_for_each(|_| self.pop(Type::Int).map(drop))?;
                self.push(array)
            }
            I::ArrayLength => match self.pop_reference()? {
                array if array == Type::Null || array.dimensions() > 0 => self.push(Type::Int),
                other => self.types.mismatch(
                    "Bad type on operand stack in arraylength",
                    other,
                    "an array",
                ),
            },
            I::Throw => {
                let throwable = self.types.named("java/lang/Throwable");
                self.pop(throwable).map(drop)
            }
            I::CheckCast(index) => {
                self.types.of_constant(index).and_then(|to| self.convert(Type::OBJECT, to))
            }
            I::InstanceOf(index) => {
                self.types.of_constant(index).and_then(|_| self.convert(Type::OBJECT, Type::Int))
            }
        }
    }

    #[inline]
    pub fn push(&mut self, value: Type) -> Check {
        append(&mut self.frame.stack, value);
        self.check_depth()
    }

    #[inline]
    fn check_depth(&self) -> Check {
        require(self.frame.stack.len() <= self.code.max_stack.into(), "Operand stack overflow")
    }

    #[inline]
    pub fn pop_slot(&mut self) -> Check<Type> {
        self.frame.stack.pop().map_or_else(|| refuse("Operand stack underflow"), Ok)
    }

    /// Pops a value that is assignable to `wanted`, and gives its own type.
    #[inline]
    pub fn pop(&mut self, wanted: Type) -> Check<Type> {
        let mut found = self.pop_slot()?;
        if found == Type::Half && wanted.is_wide() {
            found = self.pop_slot()?;
        }
        self.types.expect(found, wanted, BAD_OPERAND).map(|()| found)
    }

    pub fn pop_reference(&mut self) -> Check<Type> {
        match self.pop_slot()? {
            found if found.is_reference() => Ok(found),
            found => self.types.mismatch(BAD_OPERAND, found, "reference type"),
        }
    }

    fn convert(&mut self, from: Type, to: Type) -> Check {
        self.pop(from)?;
        self.push(to)
    }

    /// `operands` starts with the topmost.
    fn compute<const N: usize>(&mut self, operands: [Kind; N], result: Kind) -> Check {
        for kind in operands {
            self.pop(Type::of_primitive(kind))?;
        }
        self.push(Type::of_primitive(result))
    }

    /// Where the `count` slots below the `skipped` top ones start, if they split no value.
    fn whole_values(&self, skipped: usize, count: usize) -> Check<usize> {
        let Some(start) = self.frame.stack.len().checked_sub(skipped + count) else {
            return refuse("Operand stack underflow");
        };
        let slots = &self.frame.stack[start..start + count];
        require(slots.first() != Some(&Type::Half) && !slots.contains(&Type::Top), BAD_OPERAND)?;
        Ok(start)
    }

    fn duplicate(&mut self, copied: usize, passed: usize) -> Check {
        let source = self.whole_values(0, copied)?;
        let destination = self.whole_values(copied, passed)?;
        self.frame.stack.extend_from_within(source..);
        self.frame.stack[destination..].rotate_right(copied);
        self.check_depth()
    }

    pub fn has_local(&self, kind: Kind, local: u16) -> bool {
        u32::from(local) + u32::from(kind.slots()) <= self.code.max_locals.into()
    }

    fn load(&mut self, kind: Kind, local: u16) -> Check<Type> {
        let is_wide = kind.slots() == 2;
        let message = if is_wide {
            "get long/double overflows locals"
        } else {
            "Illegal local variable number"
        };
        require(self.has_local(kind, local), message)?;
        let found = self.frame.local(local.into());
        match kind {
            Kind::Reference if found.is_reference() => Ok(found),
            Kind::Reference => self.types.mismatch(BAD_LOCAL, found, "reference type"),
            _ => self.types.expect(found, Type::of_primitive(kind), BAD_LOCAL).map(|()| found),
        }
    }

    fn store(&mut self, kind: Kind, local: u16) -> Check {
        let value = match (kind, self.frame.stack.last()) {
            (Kind::Reference, Some(Type::ReturnAddress(_))) => self.pop_slot()?,
            (Kind::Reference, _) => self.pop_reference()?,
            _ => self.pop(Type::of_primitive(kind))?,
        };
        require(self.has_local(kind, local), "Local variable table overflow")?;
        self.frame.set_local(local.into(), value);
        Ok(())
    }

    /// Pops an index and an array of this kind, and gives the type of the elements.
    fn pop_array(&mut self, kind: Kind, action: &str) -> Check<Type> {
        self.pop(Type::Int)?;
        let array = self.pop_reference()?;
        let element = match (kind, array) {
            (Kind::Reference, Type::Null) => Some(Type::Null),
            (Kind::Reference, _) => array.component(),
            (_, Type::Null) | (Kind::Byte, Type::Primitives(1, Kind::Boolean)) => {
                Some(Type::of_primitive(kind))
            }
            _ => (array == Type::Primitives(1, kind)).then_some(Type::of_primitive(kind)),
        };
        element.map(Ok).unwrap_or_else(|| {
            let letter = if kind == Kind::Reference { "a" } else { &kind.java_name()[..1] };
            let message = format!("{BAD_OPERAND} in {letter}a{action}");
            self.types.mismatch(message, array, &format!("an array of {}", kind.java_name()))
        })
    }

    pub fn constant(&mut self, index: u16, category: Category) -> Check<Type> {
        let file = self.types.file;
        let value = match (file.pool.get(index), file.pool.dynamic(index)) {
            (Some(Constant::Integer(_)), _) => Type::Int,
            (Some(Constant::Float(_)), _) => Type::Float,
            (Some(Constant::Long(_)), _) => Type::Long,
            (Some(Constant::Double(_)), _) => Type::Double,
            (Some(Constant::String { .. }), _) => self.types.named("java/lang/String"),
            (Some(Constant::Class { .. }), _)
                if file.major_version >= FIRST_WITH_CLASS_CONSTANTS =>
            {
                self.types.named("java/lang/Class")
            }
            (Some(Constant::MethodHandle { .. }), _) => {
                self.types.named("java/lang/invoke/MethodHandle")
            }
            (Some(Constant::MethodType { .. }), _) => {
                self.types.named("java/lang/invoke/MethodType")
            }
            (Some(Constant::Dynamic { .. }), Some((_, _, text))) => self.types.of_descriptor(text),
            _ => return self.types.wrong_constant(index),
        };
        if value.is_wide() == (category == Category::Two) {
            Ok(value)
        } else {
            self.types.wrong_constant(index)
        }
    }

    fn check_return(&mut self, kind: Kind) -> Check {
        let result = descriptor::result(self.descriptor);
        let found = match kind {
            Kind::Void => {
                require(result == "V", "Method expects a return value")?;
                let message = "Constructor must call super() or this() before return";
                return require(
                    self.name != "<init>" || !self.frame.is_this_uninitialised,
                    message,
                );
            }
            Kind::Reference => self.pop_reference()?,
            _ => self.pop(Type::of_primitive(kind))?,
        };
        require(result != "V", "Method does not expect a return value")?;
        let wanted = self.types.of_descriptor(result);
        self.types.expect(found, wanted, "Bad return type")
    }
}
