//! The natives of `java.lang.Class` that describe the class itself, and not its members.

use crate::heap;
use crate::heap::Handle;
use crate::jni::{Ref, exported};
use crate::model::known::KnownField;
use crate::model::{Class, known};
use crate::runtime::{arrays, reflection, strings};
use crate::threads::{Result, Thread};

static CLASS_NAME: KnownField = KnownField::new(&known::CLASS, "name");

/// `Class.getName`, which the mirror remembers.
pub(super) fn name_of(thread: &mut Thread, class: &Class) -> Result<Handle> {
    if let Some(name) = class.mirror(thread).get_ref(&CLASS_NAME) {
        return Ok(thread.handle(name));
    }
    let name = strings::new_interned(thread, &class.java_name())?;
    class.mirror(thread).set_ref(&CLASS_NAME, Some(name.get(thread)));
    Ok(name)
}

exported! {
    /// The minor version is in the high half.
    fn JVM_GetClassFileVersion(thread: &mut Thread, class: Ref) -> Result<i32> {
        let file = class.class(thread)?.element_type().file();
        let newest = crate::image::release::newest_class_file().into();
        Ok(file.map_or(newest, |file| {
            i32::from(file.minor_version) << 16 | i32::from(file.major_version)
        }))
    }

    fn JVM_InitClassName(thread: &mut Thread, class: Ref) -> Result<Handle> {
        let class = class.class(thread)?;
        name_of(thread, class)
    }

    fn JVM_IsInterface(thread: &mut Thread, class: Ref) -> Result<bool> {
        class.class(thread).map(Class::is_interface)
    }

    fn JVM_IsArrayClass(thread: &mut Thread, class: Ref) -> Result<bool> {
        class.class(thread).map(Class::is_array)
    }

    fn JVM_IsPrimitiveClass(thread: &mut Thread, class: Ref) -> Result<bool> {
        class.class(thread).map(Class::is_primitive)
    }

    fn JVM_IsHiddenClass(thread: &mut Thread, class: Ref) -> Result<bool> {
        class.class(thread).map(Class::is_hidden)
    }

    fn JVM_IsRecord(thread: &mut Thread, class: Ref) -> Result<bool> {
        class.class(thread).map(reflection::is_record)
    }

    fn JVM_GetClassModifiers(thread: &mut Thread, class: Ref) -> Result<i32> {
        Ok(class.class(thread)?.modifiers().into())
    }

    fn JVM_GetClassAccessFlags(thread: &mut Thread, class: Ref) -> Result<i32> {
        Ok(class.class(thread)?.access().bits().into())
    }

    fn JVM_GetClassInterfaces(thread: &mut Thread, class: Ref) -> Result<Handle> {
        let class = class.class(thread)?;
        arrays::of_classes(thread, class.interfaces())
    }

    fn JVM_GetClassSignature(thread: &mut Thread, class: Ref) -> Result<Option<Handle>> {
        let signature = class.class(thread)?.generic_signature();
        signature.map(|text| strings::new(thread, text)).transpose()
    }

    fn JVM_GetClassAnnotations(thread: &mut Thread, class: Ref) -> Result<Option<Handle>> {
        let attribute = class.class(thread)?.file().and_then(|file| file.annotations);
        reflection::annotation_bytes(thread, attribute)
    }

    fn JVM_GetClassTypeAnnotations(thread: &mut Thread, class: Ref) -> Result<Option<Handle>> {
        let attribute = class.class(thread)?.file().and_then(|file| file.type_annotations);
        reflection::annotation_bytes(thread, attribute)
    }

    /// A copy, so that the caller cannot change them.
    fn JVM_GetClassSigners(thread: &mut Thread, class: Ref) -> Result<Option<Handle>> {
        let signers = class.class(thread)?.signers.get().and_then(|root| root.handle(thread));
        signers.map(|signers| heap::clone_object(thread, signers)).transpose()
    }

    fn JVM_SetClassSigners(thread: &mut Thread, class: Ref, signers: Ref) -> Result<()> {
        let class = class.class(thread)?;
        if class.file().is_some() {
            class.signers.get_or_init(|| class.own(None)).set(signers.peek(thread));
        }
        Ok(())
    }
}
