//! The `printf` family that the JDK's libraries expect of `libjvm.so`.

use std::ffi::{c_char, c_int};

use super::variadic::{VaList, variadic};

unsafe extern "C" {
    fn vsnprintf(
        buffer: *mut c_char,
        size: usize,
        format: *const c_char,
        arguments: *mut VaList,
    ) -> c_int;
    fn vfprintf(stream: *mut libc::FILE, format: *const c_char, arguments: *mut VaList) -> c_int;
}

/// Unlike `vsnprintf`, this gives -1 if the text does not fit.
#[unsafe(no_mangle)]
unsafe extern "C" fn jio_vsnprintf(
    buffer: *mut c_char,
    size: isize,
    format: *const c_char,
    arguments: *mut VaList,
) -> c_int {
    if size <= 0 {
        return -1;
    }
    // SAFETY: the caller's promises are those of `vsnprintf`.
    let length = unsafe { vsnprintf(buffer, size as usize, format, arguments) };
    if length as isize >= size { -1 } else { length }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn jio_vfprintf(
    stream: *mut libc::FILE,
    format: *const c_char,
    arguments: *mut VaList,
) -> c_int {
    // SAFETY: the caller's promises are those of `vfprintf`.
    unsafe { vfprintf(stream, format, arguments) }
}

variadic!(#[unsafe(no_mangle)] fn jio_snprintf(3, ...) = jio_vsnprintf);
variadic!(#[unsafe(no_mangle)] fn jio_fprintf(2, ...) = jio_vfprintf);
