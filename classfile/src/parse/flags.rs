//! Which access flags count, and which go together (JVMS 4.1, 4.5, 4.6).
//!
//! Bits that mean nothing are dropped. Old compilers broke some rules, so these depend on the version.

use super::names::{CONSTRUCTOR, INITIALIZER};
use super::{JAVA_5, JAVA_6, JAVA_7, JAVA_8, JAVA_9, JAVA_17, Parser, about_class};
use crate::Access;
use crate::error::{Result, refuse};

const VISIBILITY: u16 = Access::PUBLIC | Access::PRIVATE | Access::PROTECTED;
const COMMON: u16 = Access::FINAL | Access::SYNTHETIC;
const MEMBER: u16 = COMMON | VISIBILITY | Access::STATIC;
const CLASS: u16 = COMMON
    | Access::PUBLIC
    | Access::SUPER
    | Access::INTERFACE
    | Access::ABSTRACT
    | Access::ANNOTATION
    | Access::ENUM;
const FIELD: u16 = MEMBER | Access::VOLATILE | Access::TRANSIENT | Access::ENUM;
const METHOD: u16 = MEMBER
    | Access::SYNCHRONIZED
    | Access::BRIDGE
    | Access::VARARGS
    | Access::NATIVE
    | Access::ABSTRACT
    | Access::STRICT;

pub(super) fn of_class(bits: u16, version: u16) -> Access {
    let module = if version >= JAVA_9 { Access::MODULE } else { 0 };
    let mut access = Access(bits & (CLASS | module));
    if access.is_interface() && version < JAVA_6 {
        access.0 |= Access::ABSTRACT;
    }
    access
}

pub(super) fn of_inner_class(bits: u16, version: u16) -> Access {
    Access(of_class(bits, version).0 | bits & MEMBER)
}

fn has_one_visibility(access: Access) -> bool {
    (access.0 & VISIBILITY).count_ones() <= 1
}

impl Parser<'_, '_> {
    /// `flags` if the class is at least of `version`, and otherwise none.
    fn since(&self, version: u16, flags: u16) -> u16 {
        if self.version >= version { flags } else { 0 }
    }

    pub(super) fn check_class_flags(&self, access: Access) -> Result<()> {
        let illegal = if access.is_interface() {
            !access.is_abstract()
                || access.has(Access::FINAL | self.since(JAVA_5, Access::SUPER | Access::ENUM))
        } else {
            (access.is_abstract() && access.is_final())
                || access.has(self.since(JAVA_5, Access::ANNOTATION))
        };
        if self.strict && illegal {
            return Err(about_class(
                "Illegal class modifiers in class ",
                format!(": 0x{:X}", access.0),
            ));
        }
        Ok(())
    }

    pub(super) fn field_flags(&self, bits: u16) -> Result<Access> {
        let access = Access(bits & FIELD);
        let legal = if self.access.is_interface() {
            let optional = Access::SYNTHETIC | (Access::ENUM & !self.since(JAVA_5, Access::ENUM));
            access.0 & !optional == Access::PUBLIC | Access::STATIC | Access::FINAL
        } else {
            has_one_visibility(access) && !(access.is_final() && access.is_volatile())
        };
        if self.strict && !legal {
            return Err(about_class(
                "Illegal field modifiers in class ",
                format!(": 0x{:X}", access.0),
            ));
        }
        Ok(access)
    }

    pub(super) fn method_flags(&self, bits: u16, name: &str) -> Result<Access> {
        if name == INITIALIZER {
            if self.version >= JAVA_7 && !Access(bits).is_static() {
                refuse!("Method <clinit> is not static in class file");
            }
            return Ok(Access(Access::STATIC));
        }
        let access = Access(bits & METHOD);
        if self.strict && !self.are_method_flags(access, name) {
            let tail = format!(" has illegal modifiers: 0x{bits:X}");
            return Err(about_class(format!("Method {name} in class "), tail));
        }
        Ok(access)
    }

    fn are_method_flags(&self, access: Access, name: &str) -> bool {
        let strict_fp = if self.version < JAVA_17 { Access::STRICT } else { 0 };
        let needs_body = Access::FINAL
            | Access::NATIVE
            | Access::PRIVATE
            | Access::STATIC
            | self.since(JAVA_5, Access::SYNCHRONIZED | strict_fp);
        if !has_one_visibility(access) || (access.is_abstract() && access.has(needs_body)) {
            return false;
        }
        let never_default = Access::FINAL | Access::NATIVE | Access::SYNCHRONIZED;
        if !self.access.is_interface() {
            let never_constructor = never_default
                | Access::STATIC
                | Access::ABSTRACT
                | self.since(JAVA_5, Access::BRIDGE);
            name != CONSTRUCTOR || !access.has(never_constructor)
        } else if self.version >= JAVA_8 {
            access.has(Access::PUBLIC | Access::PRIVATE) && !access.has(never_default)
        } else {
            access.is_public() && access.is_abstract()
        }
    }
}
