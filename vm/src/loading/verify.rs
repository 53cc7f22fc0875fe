//! Running the bytecode verifier over a class, with its loader to answer about other classes.

use fathom_classfile::verify::{Hierarchy, VerifyError};
use fathom_classfile::{ClassFile, verify};

use super::{access, load};
use crate::config::{Verify, config};
use crate::model::{Class, lookup};
use crate::threads::{Exception, Result, Thread};

/// Verifies a class that is being linked, unless it is trusted.
pub(super) fn verify(thread: &mut Thread, class: &'static Class) -> Result<()> {
    let is_wanted = match config().verify {
        Verify::None => false,
        Verify::Remote => !class.loader().is_boot(),
        Verify::All => true,
    };
    match class.file() {
        Some(file) if is_wanted => verify_version(thread, class, file),
        _ => Ok(()),
    }
}

/// Verifies `file` as a version of `class`. Class loaders may run.
pub(super) fn verify_version(
    thread: &mut Thread,
    class: &'static Class,
    file: &ClassFile,
) -> Result<()> {
    if access::is_exempt(class) {
        return Ok(());
    }
    thread.check_native_stack()?;
    match verify::verify(file, &mut LoadingHierarchy { thread, class }) {
        Ok(()) => Ok(()),
        Err(VerifyError::Refused(message)) => Err(thread.throw(Exception::Verify, message)),
        Err(VerifyError::Malformed(message)) => Err(thread.throw(Exception::ClassFormat, message)),
        Err(VerifyError::Unloadable) => {
            Err(thread.check_exception().expect_err("loading has thrown"))
        }
    }
}

struct LoadingHierarchy<'t> {
    thread: &'t mut Thread,
    class: &'static Class,
}

impl Hierarchy for LoadingHierarchy<'_> {
    type Class = &'static Class;

    fn current(&self) -> Self::Class {
        self.class
    }

    fn is_hidden(&self) -> bool {
        self.class.is_hidden()
    }

    fn skips_empty_stack_maps(&self) -> bool {
        crate::image::release::skips_empty_stack_maps()
    }

    fn load(&mut self, name: &str) -> Option<Self::Class> {
        load(self.thread, self.class.loader(), name).ok()
    }

    fn name(&self, class: Self::Class) -> &str {
        class.name()
    }

    fn superclass(&self, class: Self::Class) -> Option<Self::Class> {
        class.superclass()
    }

    fn is_interface(&self, class: Self::Class) -> bool {
        class.is_interface()
    }

    fn is_protected_elsewhere(&self, class: Self::Class, name: &str, descriptor: &str) -> bool {
        let member = if descriptor.starts_with('(') {
            lookup::find_method(class, name, descriptor)
                .map(|method| (method.access(), method.class()))
        } else {
            lookup::find_field(class, name, descriptor).map(|field| (field.access(), field.class()))
        };
        member.is_some_and(|(flags, owner)| {
            flags.is_protected() && !owner.is_in_package_of(self.class)
        })
    }
}
