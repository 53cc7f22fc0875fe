//! Reading and writing [`Value`]s: the fields and elements whose kind is known only at run time.

#![expect(unsafe_code, reason = "it reads and writes the heap's words")]

use fathom_classfile::Kind;

use super::{Obj, Value};
use crate::model::{Field, Shape, layout};
use crate::threads::Thread;

impl Value {
    /// # Safety
    /// For a reference kind, `bits` is zero or an object's current address.
    #[inline]
    pub(crate) unsafe fn from_bits(thread: &Thread, kind: Kind, bits: u64) -> Self {
        match kind {
            // SAFETY: promised by the caller.
            Kind::Reference => Value::Object(thread.handle_of(unsafe { Obj::at(bits as usize) })),
            _ => Value::primitive(kind, bits),
        }
    }

    /// # Safety
    /// `holder` has a value of this kind at `offset`.
    pub(crate) unsafe fn load(thread: &Thread, holder: Obj, offset: usize, kind: Kind) -> Self {
        // SAFETY: promised by the caller.
        unsafe {
            match kind {
                Kind::Reference => Value::Object(thread.handle_of(holder.read_ref(offset))),
                Kind::Boolean | Kind::Byte | Kind::Void => {
                    Value::primitive(kind, holder.read::<u8>(offset).into())
                }
                Kind::Char | Kind::Short => {
                    Value::primitive(kind, holder.read::<u16>(offset).into())
                }
                Kind::Int | Kind::Float => {
                    Value::primitive(kind, holder.read::<u32>(offset).into())
                }
                Kind::Long | Kind::Double => Value::primitive(kind, holder.read(offset)),
            }
        }
    }

    /// # Safety
    /// `holder` has a value of this value's kind at `offset`.
    pub(crate) unsafe fn store(self, thread: &Thread, holder: Obj, offset: usize) {
        let bits = self.to_bits(thread);
        // SAFETY: promised by the caller.
        unsafe {
            match self.kind() {
                Kind::Void => {}
                Kind::Reference => holder.write_ref(offset, Obj::at(bits as usize)),
                Kind::Boolean | Kind::Byte => holder.write(offset, bits as u8),
                Kind::Char | Kind::Short => holder.write(offset, bits as u16),
                Kind::Int | Kind::Float => holder.write(offset, bits as u32),
                Kind::Long | Kind::Double => holder.write(offset, bits),
            }
        }
    }

    /// Reads a field of `holder`, which for a static field is the class's mirror.
    pub(crate) fn of_field(thread: &Thread, holder: Obj, field: &Field) -> Self {
        assert!(field.is_in(holder));
        // SAFETY: the holder has this field.
        unsafe { Value::load(thread, holder, field.offset(), field.kind()) }
    }

    /// Writes a field of this value's kind. The caller has made sure that an object's type fits.
    pub(crate) fn store_in_field(self, thread: &Thread, holder: Obj, field: &Field) {
        assert!(field.is_in(holder) && field.kind() == self.kind());
        // SAFETY: the holder has this field, of this kind.
        unsafe { self.store(thread, holder, field.offset()) };
        if field.access().is_volatile() {
            std::sync::atomic::fence(std::sync::atomic::Ordering::SeqCst);
        }
    }

    pub(crate) fn of_element(thread: &Thread, array: Obj, index: usize) -> Self {
        let (kind, offset) = element_place(array, index);
        // SAFETY: the array has this element.
        unsafe { Value::load(thread, array, offset, kind) }
    }

    /// Writes an element of this value's kind. The caller has made sure that an object's type fits.
    pub(crate) fn store_in_element(self, thread: &Thread, array: Obj, index: usize) {
        let (kind, offset) = element_place(array, index);
        assert_eq!(kind, self.kind());
        // SAFETY: the array has this element, of this kind.
        unsafe { self.store(thread, array, offset) }
    }
}

fn element_place(array: Obj, index: usize) -> (Kind, usize) {
    let Shape::Array(kind) = array.class().shape() else {
        panic!("{} is no array", array.class().name())
    };
    assert!(index < array.length());
    (kind, layout::ELEMENTS + index * array.class().element_size())
}
