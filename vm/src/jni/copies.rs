//! The JNI functions that copy a primitive array's elements or a string's characters to or from C's memory.

#![expect(unsafe_code, reason = "it is at the boundary with C")]

use std::ffi::c_void;

use fathom_classfile::mutf8;

use super::arrays::{ABORT, COMMIT};
use super::buffers::Loan;
use super::entry::Out;
use super::{Ref, arrays, buffers, enter, entry_points, strings};
use crate::heap::Primitive;
use crate::platform::copy;
use crate::threads::{Env, Result, Thread};

pub extern "C" fn get_elements<T: Primitive>(env: Env, array: Ref, is_copy: Out<bool>) -> *mut T {
    enter(env, |thread| -> Result<*mut T> {
        let array = arrays::array_of::<T>(thread, array)?;
        let copy =
            buffers::allocate(thread, array.get(thread).length(), Loan::Elements, array.into())?;
        // SAFETY: the copy has room for the elements.
        unsafe { array.get(thread).elements().copy_to(copy) };
        is_copy.set(true);
        Ok(copy)
    })
}

pub extern "C" fn release_elements<T: Primitive>(env: Env, array: Ref, copy: *mut T, mode: i32) {
    enter(env, |thread| -> Result<()> {
        if mode != ABORT {
            let array = arrays::array_of::<T>(thread, array)?.get(thread);
            // SAFETY: C gives back the copy that it got for this array.
            array.elements().write(0, unsafe { buffers::view(copy, array.length()) });
        }
        if mode != COMMIT {
            // SAFETY: as above.
            unsafe { buffers::free(copy.cast()) };
        }
        Ok(())
    });
}

pub extern "C" fn get_region<T: Primitive>(
    env: Env,
    array: Ref,
    start: i32,
    length: i32,
    buffer: *mut T,
) {
    enter(env, |thread| -> Result<()> {
        let array = arrays::array_of::<T>(thread, array)?;
        let range = arrays::region(thread, array, start, length)?;
        let elements = array.get(thread).elements().part(range).expect("the region was checked");
        // SAFETY: C passes room for the region.
        unsafe { elements.copy_to(buffer) };
        Ok(())
    });
}

pub extern "C" fn set_region<T: Primitive>(
    env: Env,
    array: Ref,
    start: i32,
    length: i32,
    buffer: *const T,
) {
    enter(env, |thread| -> Result<()> {
        let array = arrays::array_of::<T>(thread, array)?;
        let range = arrays::region(thread, array, start, length)?;
        let target = (array.get(thread).elements_address() as *mut T).wrapping_add(range.start);
        let size = size_of::<T>();
        // SAFETY: the range lies in the array, and C passes that many elements, which may be unaligned.
        unsafe { copy::elements(size)(target.cast(), buffer.cast(), range.len() * size) };
        Ok(())
    });
}

entry_points! {
    fn release_string(_: &mut Thread, _: Ref, copy: *mut c_void) {
        // SAFETY: C gives back what `GetStringChars` or `GetStringUTFChars` gave it.
        unsafe { buffers::free(copy) }
    }

    fn get_string_region(
        thread: &mut Thread,
        string: Ref,
        start: i32,
        length: i32,
        buffer: *mut u16,
    ) -> Result<()> {
        let units = strings::region(thread, string, start, length)?;
        // SAFETY: C passes room for the region.
        unsafe { buffers::fill(buffer, &units) };
        Ok(())
    }

    fn get_string_utf_region(
        thread: &mut Thread,
        string: Ref,
        start: i32,
        length: i32,
        buffer: *mut u8,
    ) -> Result<()> {
        let mut bytes = mutf8::from_utf16(&strings::region(thread, string, start, length)?);
        if !buffer.is_null() {
            bytes.push(0);
            // SAFETY: C passes room for the region, and for the terminator on which the JDK relies.
            unsafe { buffers::fill(buffer, &bytes) };
        }
        Ok(())
    }
}
