//! The rules for instructions that use fields and methods, with the protected check (JVMS 4.10.1.8).

use super::error::{Check, refuse, require};
use super::hierarchy::Hierarchy;
use super::method::Method;
use super::rules::BAD_OPERAND;
use super::types::Type;
use crate::{Constant, Instruction, InvokeKind, MemberRef, bytecode, descriptor};

const FIRST_WITH_INTERFACE_BODIES: u16 = 52;
const INTERNAL_METHOD: &str = "Illegal call to internal method";

impl<'f, H: Hierarchy> Method<'_, 'f, H> {
    /// The field that a constant names, and the class that it is named through.
    pub fn field(&mut self, index: u16) -> Check<(MemberRef<'f>, Type)> {
        let pool = &self.types.file.pool;
        let (Some(Constant::Field { .. }), Some(field)) = (pool.get(index), pool.member(index))
        else {
            return self.types.wrong_constant(index);
        };
        let class = self.types.of_constant(field.class_index)?;
        require(class.dimensions() == 0, "Expecting reference to class")?;
        Ok((field, class))
    }

    pub fn access_field(&mut self, instruction: Instruction, index: u16) -> Check {
        let (field, class) = self.field(index)?;
        let value = self.types.of_descriptor(field.descriptor);
        match instruction {
            Instruction::GetStatic(_) => self.push(value),
            Instruction::PutStatic(_) => self.pop(value).map(drop),
            Instruction::GetField(_) => {
                let holder = self.pop(class)?;
                self.check_protected(field, class, holder, "data in getfield")?;
                self.push(value)
            }
            _ => {
                self.pop(value)?;
                let mut holder = self.pop_slot()?;
                // A constructor may set its class's own fields before it calls another.
                if holder == Type::UninitialisedThis
                    && class == self.types.current
                    && self.declares(field)
                {
                    holder = class;
                }
                self.types.expect(holder, class, format_args!("{BAD_OPERAND} in putfield"))?;
                self.check_protected(field, class, holder, "data in putfield")
            }
        }
    }

    fn declares(&self, field: MemberRef) -> bool {
        let file = self.types.file;
        file.fields.iter().any(|own| {
            file.pool.utf8(own.name) == Some(field.name)
                && file.pool.utf8(own.descriptor) == Some(field.descriptor)
        })
    }

    /// A superclass's protected member from another package is only for objects of this class.
    fn check_protected(
        &mut self,
        member: MemberRef,
        class: Type,
        holder: Type,
        what: &str,
    ) -> Check {
        let types = &mut *self.types;
        let Type::Object(0, name) = class else { return Ok(()) };
        let is_named = |parent| types.hierarchy.name(parent) == member.class;
        if holder == types.current
            || !types.superclasses(types.hierarchy.current()).skip(1).any(is_named)
        {
            return Ok(());
        }
        let parent = types.load(name)?;
        let is_array_clone =
            class == Type::OBJECT && holder.dimensions() > 0 && member.name == "clone";
        if is_array_clone
            || !types.hierarchy.is_protected_elsewhere(parent, member.name, member.descriptor)
        {
            return Ok(());
        }
        let message = format!("Bad access to protected {what}");
        // Without this, `Object` would be assignable to the current class if that is an interface.
        require(holder != Type::OBJECT, &message)?;
        types.expect(holder, types.current, &message)
    }

    /// The method that a constant names, if this kind of instruction may call it.
    pub fn callee(&mut self, kind: InvokeKind, index: u16) -> Check<MemberRef<'f>> {
        let file = self.types.file;
        let is_allowed = match (file.pool.get(index), kind) {
            (Some(Constant::Method { .. }), _) => kind != InvokeKind::Interface,
            (Some(Constant::InterfaceMethod { .. }), InvokeKind::Interface) => true,
            (Some(Constant::InterfaceMethod { .. }), InvokeKind::Special | InvokeKind::Static) => {
                file.major_version >= FIRST_WITH_INTERFACE_BODIES
            }
            _ => false,
        };
        let Some(method) = file.pool.member(index).filter(|_| is_allowed) else {
            return self.types.wrong_constant(index);
        };
        if kind == InvokeKind::Interface {
            let count = u16::from(self.code.bytecode[self.bci + 3]);
            let is_right = count - 1 == descriptor::argument_slots(method.descriptor);
            require(is_right, "Inconsistent args count operand in invokeinterface")?;
        }
        let is_construction = kind == InvokeKind::Special && method.name == "<init>";
        require(is_construction || !method.name.starts_with('<'), INTERNAL_METHOD)?;
        Ok(method)
    }

    pub fn invoke(&mut self, kind: InvokeKind, index: u16) -> Check {
        let method = self.callee(kind, index)?;
        let class = self.types.of_constant(method.class_index)?;
        if kind == InvokeKind::Special && method.name != "<init>" {
            self.check_special(method, class)?;
        }
        self.pop_arguments(method.descriptor)?;
        match kind {
            InvokeKind::Static => {}
            InvokeKind::Special if method.name == "<init>" => self.construct(method, class)?,
            InvokeKind::Special => self.pop(self.types.current).map(drop)?,
            InvokeKind::Interface => self.pop(class).map(drop)?,
            InvokeKind::Virtual => {
                let receiver = self.pop(class)?;
                self.check_protected(method, class, receiver, "data in invokevirtual")?;
            }
        }
        self.push_result(method.descriptor)
    }

    pub fn invoke_dynamic(&mut self, index: u16) -> Check {
        let pool = &self.types.file.pool;
        let (Some(Constant::InvokeDynamic { .. }), Some((_, name, text))) =
            (pool.get(index), pool.dynamic(index))
        else {
            return self.types.wrong_constant(index);
        };
        require(!name.starts_with('<'), INTERNAL_METHOD)?;
        self.pop_arguments(text)?;
        self.push_result(text)
    }

    fn pop_arguments(&mut self, method: &'f str) -> Check {
        let parameters: Vec<_> = descriptor::parameters(method).collect();
        parameters.into_iter().rev().try_for_each(|parameter| {
            let wanted = self.types.of_descriptor(parameter);
            self.pop(wanted).map(drop)
        })
    }

    fn push_result(&mut self, method: &'f str) -> Check {
        match descriptor::result(method) {
            "V" => Ok(()),
            result => {
                let value = self.types.of_descriptor(result);
                self.push(value)
            }
        }
    }

    fn check_special(&mut self, method: MemberRef, class: Type) -> Check {
        let file = self.types.file;
        let mut direct = file.super_class.iter().chain(&file.interfaces);
        if class == self.types.current
            || direct.any(|&index| file.pool.class_name(index) == Some(method.class))
        {
            return Ok(());
        }
        let message =
            "Bad invokespecial instruction: current class isn't assignable to reference class.";
        self.types.expect(self.types.current, class, message)?;
        let message = "Bad invokespecial instruction: interface method reference is in an indirect superinterface.";
        require(!method.is_interface, message)
    }

    fn construct(&mut self, constructor: MemberRef, class: Type) -> Check {
        let file = self.types.file;
        let object = self.pop_reference()?;
        let initialised = match object {
            Type::UninitialisedThis => {
                let parent = file.super_class.and_then(|index| file.pool.class_name(index));
                require(
                    class == self.types.current || parent == Some(constructor.class),
                    "Bad <init> method call",
                )?;
                self.frame.is_this_uninitialised = false;
                self.types.current
            }
            Type::Uninitialised(bci) => {
                let Ok((Instruction::New(index), _)) =
                    bytecode::decode(self.code.bytecode, bci.into())
                else {
                    return refuse("Expecting new instruction");
                };
                require(self.types.of_constant(index)? == class, "Call to wrong <init> method")?;
                self.check_protected(constructor, class, class, "<init> method")?;
                class
            }
            _ => return refuse("Bad operand type when invoking <init>"),
        };
        self.frame.replace(object, initialised);
        Ok(())
    }
}
