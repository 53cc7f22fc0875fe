//! Memory that is handed to C, or that C hands over.

use std::ffi::c_void;

use crate::runtime::{Result, exceptions};
use crate::threads::Thread;

/// Room for `count` items, never null, which C gives back to [`free`].
pub fn allocate<T>(thread: &mut Thread, count: usize) -> Result<*mut T> {
    // SAFETY: any size may be asked for.
    let memory = unsafe { libc::malloc((count * size_of::<T>()).max(1)) };
    if memory.is_null() {
        return Err(exceptions::out_of_memory(thread, "no native memory for a JNI copy"));
    }
    Ok(memory.cast())
}

/// A copy of `items` with a zero after them.
pub fn terminated_copy<T: Copy + Default>(thread: &mut Thread, items: &[T]) -> Result<*mut T> {
    let copy = allocate::<T>(thread, items.len() + 1)?;
    // SAFETY: there is room for the items and one more.
    unsafe {
        fill(copy, items);
        copy.add(items.len()).write(T::default());
    }
    Ok(copy)
}

/// # Safety
/// `memory` is null or came from [`allocate`], and is not used again.
pub unsafe fn free(memory: *mut c_void) {
    // SAFETY: promised by the caller.
    unsafe { libc::free(memory) }
}

/// # Safety
/// `buffer` has room for `items`. It need not be aligned.
pub unsafe fn fill<T: Copy>(buffer: *mut T, items: &[T]) {
    // SAFETY: promised by the caller.
    unsafe { buffer.cast::<u8>().copy_from(items.as_ptr().cast(), size_of_val(items)) }
}

/// # Safety
/// Unless `count` is zero, `buffer` holds that many items for as long as the result is in use.
pub unsafe fn view<'c, T>(buffer: *const T, count: usize) -> &'c [T] {
    // SAFETY: promised by the caller.
    if count == 0 { &[] } else { unsafe { std::slice::from_raw_parts(buffer, count) } }
}
