//! The legal combinations of access flags (JVMS 4.1, 4.5, 4.6).
//!
//! Undefined bits are dropped. Old compilers broke some rules, so the rules depend on the version.

use super::names::{CONSTRUCTOR, INITIALIZER};
use super::parser::{Parser, about_class};
use super::versions::{JAVA_5, JAVA_6, JAVA_7, JAVA_8, JAVA_9, JAVA_17};
use crate::Access;
use crate::error::{Result, refuse};

const fn union<const N: usize>(sets: [Access; N]) -> Access {
    let mut all = Access::empty();
    let mut index = 0;
    while index < N {
        all = all.union(sets[index]);
        index += 1;
    }
    all
}

const VISIBILITY: Access = union([Access::PUBLIC, Access::PRIVATE, Access::PROTECTED]);
const COMMON: Access = union([Access::FINAL, Access::SYNTHETIC]);
const MEMBER: Access = union([COMMON, VISIBILITY, Access::STATIC]);
const CLASS: Access = union([
    COMMON,
    Access::PUBLIC,
    Access::SUPER,
    Access::INTERFACE,
    Access::ABSTRACT,
    Access::ANNOTATION,
    Access::ENUM,
]);
const FIELD: Access = union([MEMBER, Access::VOLATILE, Access::TRANSIENT, Access::ENUM]);
const METHOD: Access = union([
    MEMBER,
    Access::SYNCHRONIZED,
    Access::BRIDGE,
    Access::VARARGS,
    Access::NATIVE,
    Access::ABSTRACT,
    Access::STRICT,
]);

pub(super) fn of_class(bits: u16, version: u16) -> Access {
    let known = if version >= JAVA_9 { CLASS | Access::MODULE } else { CLASS };
    let mut access = Access::from_bits_retain(bits) & known;
    if access.is_interface() && version < JAVA_6 {
        access |= Access::ABSTRACT;
    }
    access
}

pub(super) fn of_inner_class(bits: u16, version: u16) -> Access {
    of_class(bits, version) | Access::from_bits_retain(bits) & MEMBER
}

fn has_one_visibility(access: Access) -> bool {
    (access & VISIBILITY).bits().count_ones() <= 1
}

impl Parser<'_, '_> {
    /// `flags` if the class is at least of `version`, and otherwise none.
    fn since(&self, version: u16, flags: Access) -> Access {
        if self.version >= version { flags } else { Access::empty() }
    }

    pub(super) fn check_class_flags(&self, access: Access) -> Result<()> {
        let illegal = if access.is_interface() {
            !access.is_abstract()
                || access
                    .intersects(Access::FINAL | self.since(JAVA_5, Access::SUPER | Access::ENUM))
        } else {
            (access.is_abstract() && access.is_final())
                || access.intersects(self.since(JAVA_5, Access::ANNOTATION))
        };
        if self.strict && illegal {
            return Err(about_class(
                "Illegal class modifiers in class ",
                format!(": 0x{:X}", access.bits()),
            ));
        }
        Ok(())
    }

    pub(super) fn field_flags(&self, bits: u16) -> Result<Access> {
        let access = Access::from_bits_retain(bits) & FIELD;
        let legal = if self.access.is_interface() {
            let optional = Access::SYNTHETIC | (Access::ENUM - self.since(JAVA_5, Access::ENUM));
            access - optional == Access::PUBLIC | Access::STATIC | Access::FINAL
        } else {
            has_one_visibility(access) && !(access.is_final() && access.is_volatile())
        };
        if self.strict && !legal {
            return Err(about_class(
                "Illegal field modifiers in class ",
                format!(": 0x{:X}", access.bits()),
            ));
        }
        Ok(access)
    }

    pub(super) fn method_flags(&self, bits: u16, name: &str) -> Result<Access> {
        if name == INITIALIZER {
            if self.version >= JAVA_7 && !Access::from_bits_retain(bits).is_static() {
                refuse!("Method <clinit> is not static in class file");
            }
            return Ok(Access::STATIC);
        }
        let access = Access::from_bits_retain(bits) & METHOD;
        if self.strict && !self.are_method_flags(access, name) {
            let tail = format!(" has illegal modifiers: 0x{bits:X}");
            return Err(about_class(format!("Method {name} in class "), tail));
        }
        Ok(access)
    }

    fn are_method_flags(&self, access: Access, name: &str) -> bool {
        let strict_fp = if self.version < JAVA_17 { Access::STRICT } else { Access::empty() };
        let needs_body = Access::FINAL
            | Access::NATIVE
            | Access::PRIVATE
            | Access::STATIC
            | self.since(JAVA_5, Access::SYNCHRONIZED | strict_fp);
        if !has_one_visibility(access) || (access.is_abstract() && access.intersects(needs_body)) {
            return false;
        }
        let never_default = Access::FINAL | Access::NATIVE | Access::SYNCHRONIZED;
        if !self.access.is_interface() {
            let never_constructor = never_default
                | Access::STATIC
                | Access::ABSTRACT
                | self.since(JAVA_5, Access::BRIDGE);
            name != CONSTRUCTOR || !access.intersects(never_constructor)
        } else if self.version >= JAVA_8 {
            access.intersects(Access::PUBLIC | Access::PRIVATE) && !access.intersects(never_default)
        } else {
            access.is_public() && access.is_abstract()
        }
    }
}
