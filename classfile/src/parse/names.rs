//! The legality of names and descriptors (JVMS 4.2, 4.3). A trusted class passes every check.

use super::parser::{Parser, about_class};
use super::versions::{JAVA_5, JAVA_7};
use crate::FormatError;
use crate::descriptor;
use crate::error::{Result, refuse, require};

pub(super) const CONSTRUCTOR: &str = "<init>";
pub(super) const INITIALIZER: &str = "<clinit>";

impl Parser<'_, '_> {
    pub(super) fn check_class_name(&self, name: &str) -> Result<()> {
        let legal = if name.starts_with('[') {
            descriptor::is_field(name)
        } else {
            descriptor::is_class_name(name)
        };
        require!(legal, "Illegal class name \"{name}\"");
        Ok(())
    }

    /// Checks the name and the descriptor of a field, a local variable or a record component.
    #[inline]
    pub(super) fn check_field(&self, name: &str, signature: &str) -> Result<()> {
        if !self.strict {
            return Ok(());
        }
        self.check_field_name(name)?;
        if !descriptor::is_field(signature) {
            return Err(illegal_signature("Field", name, signature));
        }
        Ok(())
    }

    pub(super) fn check_field_name(&self, name: &str) -> Result<()> {
        if !self.is_member_name(name) {
            refuse!("Illegal field name \"{name}\" in class");
        }
        Ok(())
    }

    #[inline]
    pub(super) fn check_method(&self, name: &str, signature: &str) -> Result<()> {
        if !self.strict {
            return Ok(());
        }
        let is_special = name == CONSTRUCTOR || name == INITIALIZER;
        if !is_special && (!self.is_member_name(name) || name.contains(['<', '>'])) {
            refuse!("Illegal method name \"{name}\" in class");
        }
        if !descriptor::is_method(signature)
            || (is_special && descriptor::result(signature) != "V")
            || (name == INITIALIZER && self.version >= JAVA_7 && signature != "()V")
        {
            return Err(illegal_signature("Method", name, signature));
        }
        Ok(())
    }

    /// Before Java 5 a name had to be a Java identifier. Only its ASCII is held to that here.
    fn is_member_name(&self, name: &str) -> bool {
        let in_identifier =
            |c: char| !c.is_ascii() || c.is_ascii_alphanumeric() || c == '_' || c == '$';
        let is_identifier =
            || name.chars().all(in_identifier) && !name.starts_with(|c: char| c.is_ascii_digit());
        descriptor::is_unqualified_name(name) && (self.version >= JAVA_5 || is_identifier())
    }
}

pub(super) fn illegal_signature(member: &str, name: &str, signature: &str) -> FormatError {
    about_class(
        format!("{member} \"{name}\" in class "),
        format!(" has illegal signature \"{signature}\""),
    )
}
