//! Checks the references between the constants of an untrusted class (JVMS 4.4).

use super::names::{CONSTRUCTOR, INITIALIZER, illegal_signature};
use super::parser::Parser;
use super::versions::{JAVA_1_4, JAVA_7, JAVA_8, JAVA_11};
use crate::error::{Result, refuse, require};
use crate::{Constant, descriptor};

const INVOKE_VIRTUAL: u8 = 5;
const INVOKE_STATIC: u8 = 6;
const INVOKE_SPECIAL: u8 = 7;
const NEW_INVOKE_SPECIAL: u8 = 8;
const INVOKE_INTERFACE: u8 = 9;

impl Parser<'_, '_> {
    pub(super) fn check_constants(&self) -> Result<()> {
        if !self.strict {
            return Ok(());
        }
        for (constant, index) in self.pool.iter().zip(0..=u16::MAX) {
            self.check_tag(constant)?;
            self.check_links(constant, index)?;
        }
        for (constant, index) in self.pool.iter().zip(0..=u16::MAX) {
            self.check_text(constant, index)?;
        }
        Ok(())
    }

    fn check_tag(&self, constant: &Constant<'_>) -> Result<()> {
        let (tag, since) = match constant {
            Constant::MethodHandle { .. } => (15, JAVA_7),
            Constant::MethodType { .. } => (16, JAVA_7),
            Constant::Dynamic { .. } => (17, JAVA_11),
            Constant::InvokeDynamic { .. } => (18, JAVA_7),
            Constant::Module { .. } => refuse!("Unknown constant tag 19 in class file"),
            Constant::Package { .. } => refuse!("Unknown constant tag 20 in class file"),
            _ => return Ok(()),
        };
        require!(self.version >= since, "Class file version does not support constant tag {tag}");
        Ok(())
    }

    fn check_links(&self, constant: &Constant<'_>, own_index: u16) -> Result<()> {
        let link = |index: u16, fits: fn(&Constant<'_>) -> bool| {
            require!(self.pool.get(index).is_some_and(fits), "Invalid constant pool index {index}");
            Ok(())
        };
        let utf8 = |index| link(index, |target| matches!(target, Constant::Utf8(_)));
        let pair = |index| link(index, |target| matches!(target, Constant::NameAndType { .. }));
        match *constant {
            Constant::Class { name: index }
            | Constant::String { text: index }
            | Constant::MethodType { descriptor: index } => utf8(index),
            Constant::NameAndType { name, descriptor } => utf8(name).and(utf8(descriptor)),
            Constant::Field { class, name_and_type }
            | Constant::Method { class, name_and_type }
            | Constant::InterfaceMethod { class, name_and_type } => {
                link(class, |target| matches!(target, Constant::Class { .. }))
                    .and(pair(name_and_type))
            }
            Constant::Dynamic { name_and_type, .. }
            | Constant::InvokeDynamic { name_and_type, .. } => pair(name_and_type),
            Constant::MethodHandle { kind, member } => {
                require!(
                    (1..=INVOKE_INTERFACE).contains(&kind),
                    "Bad method handle kind at constant pool index {own_index}"
                );
                require!(self.handle_fits(kind, member), "Invalid constant pool index {member}");
                Ok(())
            }
            _ => Ok(()),
        }
    }

    fn handle_fits(&self, kind: u8, member: u16) -> bool {
        match (self.pool.get(member), kind) {
            (Some(Constant::Field { .. }), ..INVOKE_VIRTUAL)
            | (Some(Constant::Method { .. }), INVOKE_VIRTUAL..=NEW_INVOKE_SPECIAL)
            | (Some(Constant::InterfaceMethod { .. }), INVOKE_INTERFACE) => true,
            (Some(Constant::InterfaceMethod { .. }), INVOKE_STATIC | INVOKE_SPECIAL) => {
                self.version >= JAVA_8
            }
            _ => false,
        }
    }

    /// Checks the names and descriptors that a constant leads to. Its links are sound by now.
    fn check_text(&self, constant: &Constant<'_>, index: u16) -> Result<()> {
        let text = |index| self.pool.utf8(index).unwrap_or_default();
        let pair = |index| self.pool.name_and_type(index).unwrap_or_default();
        match *constant {
            Constant::Utf8(ref utf8) => {
                require!(
                    self.version < JAVA_1_4 || utf8.is_shortest_form(),
                    "Illegal UTF8 string in constant pool"
                );
            }
            Constant::Class { name } => self.check_class_name(text(name))?,
            Constant::NameAndType { name, descriptor } if text(descriptor).starts_with('(') => {
                self.check_method(text(name), text(descriptor))?;
            }
            Constant::NameAndType { name, descriptor } => {
                self.check_field(text(name), text(descriptor))?
            }
            Constant::Field { name_and_type, .. } | Constant::Dynamic { name_and_type, .. } => {
                let (name, signature) = pair(name_and_type);
                if signature.starts_with('(') {
                    return Err(illegal_signature("Field", name, signature));
                }
            }
            Constant::Method { name_and_type, .. }
            | Constant::InterfaceMethod { name_and_type, .. }
            | Constant::InvokeDynamic { name_and_type, .. } => {
                let (name, signature) = pair(name_and_type);
                if !signature.starts_with('(') {
                    return Err(illegal_signature("Method", name, signature));
                }
                if let Some(&Constant::NameAndType { name: at, .. }) = self.pool.get(name_and_type)
                {
                    require!(name != INITIALIZER, "Bad method name at constant pool index {at}");
                }
            }
            Constant::MethodType { descriptor } if !descriptor::is_method(text(descriptor)) => {
                return Err(illegal_signature("Method", "", text(descriptor)));
            }
            Constant::MethodHandle { kind: kind @ INVOKE_VIRTUAL.., member } => {
                let constructs =
                    self.pool.member(member).is_some_and(|member| member.name == CONSTRUCTOR);
                require!(
                    constructs == (kind == NEW_INVOKE_SPECIAL),
                    "Bad method name at constant pool index {index}"
                );
            }
            _ => {}
        }
        Ok(())
    }
}
