//! Making Java arrays from Rust data, and reading them back.

use fathom_classfile::Kind;

use super::strings;
use crate::heap::Handle;
use crate::model::known::KnownClass;
use crate::model::{Class, known};
use crate::threads::{Result, Thread};
use crate::{heap, loading};

/// An array of what `make` gives for each item. Each call has a handle scope of its own.
pub fn collect<T, E: Into<Option<Handle>>>(
    thread: &mut Thread,
    component: &KnownClass,
    items: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
    make: impl FnMut(&mut Thread, T) -> Result<E>,
) -> Result<Handle> {
    let component = component.loaded(thread)?;
    collect_as(thread, component, items, make)
}

/// Like [`collect`], for any component type.
pub fn collect_as<T, E: Into<Option<Handle>>>(
    thread: &mut Thread,
    component: &'static Class,
    items: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
    mut make: impl FnMut(&mut Thread, T) -> Result<E>,
) -> Result<Handle> {
    let items = items.into_iter();
    let class = loading::array_of(thread, component)?;
    let array = heap::new_array(thread, class, items.len())?;
    for (index, item) in items.enumerate() {
        thread.scope(|thread| {
            let element: Option<Handle> = make(thread, item)?.into();
            array.get(thread).set_element(index, element.map(|element| element.get(thread)));
            Ok(())
        })?;
    }
    Ok(array)
}

pub fn of_classes(thread: &mut Thread, classes: &[&'static Class]) -> Result<Handle> {
    collect(thread, &known::CLASS, classes, |thread, class| Ok(thread.mirror(class)))
}

pub fn of_strings(thread: &mut Thread, texts: &[impl AsRef<str>]) -> Result<Handle> {
    collect(thread, &known::STRING, texts, |thread, text| strings::new(thread, text.as_ref()))
}

/// A `byte[]`, or a `boolean[]` of zeros and ones.
pub fn of_bytes(thread: &mut Thread, kind: Kind, bytes: &[u8]) -> Result<Handle> {
    let array = heap::new_primitive_array(thread, kind, bytes.len())?;
    array.get(thread).elements().write(0, bytes);
    Ok(array)
}
