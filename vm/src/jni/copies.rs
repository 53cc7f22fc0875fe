//! The JNI functions that copy a primitive array's elements or a string's characters to or from C's memory.

#![expect(unsafe_code, reason = "it is at the boundary with C")]

use std::ffi::c_void;
use std::ops::Range;

use fathom_classfile::mutf8;

use super::arguments::Out;
use super::arrays::{ABORT, COMMIT};
use super::buffers::Loan;
use super::{Ref, arrays, buffers, entry_points, strings};
use crate::heap::Handle;
use crate::heap::Obj;
use crate::heap::Primitive;
use crate::jni::recorded;
use crate::platform::copy;
use crate::replay;
use crate::replay::Mode;
use crate::threads::{Env, Result, Thread};

pub extern "C" fn get_elements<T: Primitive>(env: Env, array: Ref, is_copy: Out<bool>) -> *mut T {
    copy_elements(env, array, size_of::<T>(), is_copy).cast()
}

pub extern "C" fn release_elements<T: Primitive>(env: Env, array: Ref, copy: *mut T, mode: i32) {
    release_copy(env, array, size_of::<T>(), copy.cast(), mode);
}

pub extern "C" fn get_region<T: Primitive>(
    env: Env,
    array: Ref,
    start: i32,
    length: i32,
    buffer: *mut T,
) {
    read_region(env, array, size_of::<T>(), start, length, buffer.cast());
}

pub extern "C" fn set_region<T: Primitive>(
    env: Env,
    array: Ref,
    start: i32,
    length: i32,
    buffer: *const T,
) {
    write_region(env, array, size_of::<T>(), start, length, buffer.cast());
}

/// A region of an array whose elements have this size, as a range of bytes.
#[inline]
fn region(
    thread: &mut Thread,
    array: Ref,
    size: usize,
    start: i32,
    length: i32,
) -> Result<(Handle, Range<usize>)> {
    let array = arrays::array_of(thread, array, size)?;
    let range = arrays::region(thread, array, start, length)?;
    Ok((array, range.start * size..range.end * size))
}

/// # Safety
/// The range lies in the array. Unless the VM is replaying, `buffer` has room for it, and need not be aligned.
#[inline]
unsafe fn copy_out(array: Obj, range: Range<usize>, buffer: *mut u8) {
    let source = (array.elements_address() + range.start) as *const u8;
    if !replay::lacks_c() {
        // SAFETY: promised by the caller.
        unsafe { copy::elements(array.class().element_size())(buffer, source, range.len()) };
    }
}

/// # Safety
/// As for [`copy_out`].
#[inline]
unsafe fn copy_in(thread: &Thread, array: Obj, range: Range<usize>, buffer: *const u8) {
    let target = (array.elements_address() + range.start) as *mut u8;
    if !replay::lacks_c() {
        // SAFETY: promised by the caller.
        unsafe { copy::elements(array.class().element_size())(target, buffer, range.len()) };
    }
    recorded::array_written(thread, array, range);
}

entry_points! {
    fn copy_elements(thread: &mut Thread, array: Ref, size: usize, is_copy: Out<bool>) -> Result<*mut u8> {
        let array = arrays::array_of(thread, array, size)?;
        let length = array.get(thread).length() * size;
        let copy = buffers::allocate(thread, length, Loan::Elements, array.into())?;
        // SAFETY: the copy has room for the elements.
        unsafe { copy_out(array.get(thread), 0..length, copy) };
        is_copy.set(true);
        Ok(copy)
    }

    fn release_copy(thread: &mut Thread, array: Ref, size: usize, copy: *mut u8, mode: i32) -> Result<()> {
        if mode != ABORT {
            let array = arrays::array_of(thread, array, size)?.get(thread);
            let mut range = 0..array.length() * size;
            if replay::mode(thread) == Mode::Recording {
                let before = array.element_bytes().unwrap_or_default().to_vec();
                // SAFETY: C gives back the copy that it got for this array.
                let changed = recorded::changed_range(&before, unsafe { buffers::view(copy, before.len()) });
                range = changed.start / size * size..changed.end.next_multiple_of(size);
            }
            // SAFETY: as above.
            unsafe { copy_in(thread, array, range.clone(), copy.wrapping_add(range.start)) };
        }
        if mode != COMMIT {
            // SAFETY: as above.
            unsafe { buffers::free(copy.cast()) };
        }
        Ok(())
    }

    fn read_region(
        thread: &mut Thread,
        array: Ref,
        size: usize,
        start: i32,
        length: i32,
        buffer: *mut u8,
    ) -> Result<()> {
        let (array, range) = region(thread, array, size, start, length)?;
        // SAFETY: C passes room for the region.
        unsafe { copy_out(array.get(thread), range, buffer) };
        Ok(())
    }

    fn write_region(
        thread: &mut Thread,
        array: Ref,
        size: usize,
        start: i32,
        length: i32,
        buffer: *const u8,
    ) -> Result<()> {
        let (array, range) = region(thread, array, size, start, length)?;
        // SAFETY: C passes that many elements.
        unsafe { copy_in(thread, array.get(thread), range, buffer) };
        Ok(())
    }

    fn release_string(_thread: &mut Thread, _: Ref, copy: *mut c_void) {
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
