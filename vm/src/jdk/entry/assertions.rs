//! Passes the assertion settings of `-ea` and `-da` to the JDK.

use fathom_classfile::Kind;

use crate::config::config;
use crate::heap;
use crate::heap::Handle;
use crate::jni::{Ref, exported};
use crate::model::known::{KnownField, known_classes};
use crate::runtime::arrays;
use crate::threads::{Result, Thread};

known_classes! {
    DIRECTIVES = "java/lang/AssertionStatusDirectives" {
        CLASSES = "classes",
        CLASS_SETTINGS = "classEnabled",
        PACKAGES = "packages",
        PACKAGE_SETTINGS = "packageEnabled",
        BY_DEFAULT = "deflt",
    }
}

/// Stores a list of settings as the two parallel arrays that the JDK reads.
fn store(
    thread: &mut Thread,
    directives: Handle,
    fields: [&KnownField; 2],
    list: &[(String, bool)],
) -> Result<()> {
    let (names, settings): (Vec<_>, Vec<_>) =
        list.iter().map(|(name, on)| (name, u8::from(*on))).unzip();
    let arrays =
        [arrays::of_strings(thread, &names)?, arrays::of_bytes(thread, Kind::Boolean, &settings)?];
    for (field, array) in fields.into_iter().zip(arrays) {
        directives.get(thread).set_ref(field, Some(array.get(thread)));
    }
    Ok(())
}

exported! {
    fn JVM_DesiredAssertionStatus(thread: &mut Thread, _: Ref, class: Ref) -> Result<bool> {
        let class = class.class(thread)?;
        let is_boot = class.loader().is_boot();
        Ok(class.file().is_some() && config().assertions.are_enabled(&class.java_name(), is_boot))
    }

    fn JVM_AssertionStatusDirectives(thread: &mut Thread, _: Ref) -> Result<Handle> {
        let class = DIRECTIVES.initialised(thread)?;
        let assertions = &config().assertions;
        let directives = heap::new_instance(thread, class)?;
        store(thread, directives, [&CLASSES, &CLASS_SETTINGS], &assertions.classes)?;
        store(thread, directives, [&PACKAGES, &PACKAGE_SETTINGS], &assertions.packages)?;
        directives.get(thread).set(&BY_DEFAULT, u8::from(assertions.by_default));
        Ok(directives)
    }
}
