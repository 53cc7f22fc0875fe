//! The dynamic linker.

use std::ffi::{CStr, OsStr, c_void};
use std::os::unix::ffi::OsStrExt;
use std::ptr::NonNull;

use super::locale;
use crate::platform::registers;

/// Where `System.loadLibrary` looks, after `LD_LIBRARY_PATH`.
pub const SEARCH_PATH: &str = "/usr/java/packages/lib:/usr/lib/x86_64-linux-gnu/jni:/lib/x86_64-linux-gnu:\
                               /usr/lib/x86_64-linux-gnu:/usr/lib/jni:/usr/lib64:/lib64:/lib:/usr/lib";

/// Loads a library, or says why it cannot be.
pub fn open(path: &CStr) -> Result<*mut c_void, String> {
    // SAFETY: the path is a C string. What the library's initialisers do is the program's affair.
    let library = unsafe { libc::dlopen(path.as_ptr(), libc::RTLD_LAZY) };
    // One that was linked with `-ffast-math` has turned subnormal numbers off.
    registers::reset_float_mode();
    if !library.is_null() {
        return Ok(library);
    }
    // SAFETY: after a failure `dlerror` gives this thread a C string.
    let reason = unsafe { CStr::from_ptr(libc::dlerror()) };
    Err(locale::decode(OsStr::from_bytes(reason.to_bytes())))
}

/// # Safety
/// `library` is open, or is null for the whole process.
pub unsafe fn symbol(library: *mut c_void, name: &CStr) -> Option<NonNull<c_void>> {
    // SAFETY: promised by the caller.
    NonNull::new(unsafe { libc::dlsym(library, name.as_ptr()) })
}

/// # Safety
/// `library` is open, and nothing of it is used afterwards.
pub unsafe fn close(library: *mut c_void) {
    // SAFETY: promised by the caller.
    unsafe { libc::dlclose(library) };
    registers::reset_float_mode();
}

/// Whether a library that asks for `soname` gets this executable, and finds `export` in it.
pub fn executable_answers_to(soname: &CStr, export: &CStr) -> bool {
    // SAFETY: neither call loads anything, and the executable's handle is always open.
    unsafe {
        let executable = libc::dlopen(std::ptr::null(), libc::RTLD_LAZY);
        libc::dlopen(soname.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD) == executable
            && symbol(executable, export).is_some()
    }
}

/// A library that stays loaded for the life of the process.
#[derive(Clone, Copy)]
pub struct Library(usize);

impl Library {
    pub fn open(path: &CStr) -> Result<Self, String> {
        open(path).map(|handle| Self(handle as usize))
    }

    /// What `dlopen` gave.
    pub fn handle(self) -> *mut c_void {
        self.0 as *mut c_void
    }

    pub fn symbol(self, name: &CStr) -> Option<NonNull<c_void>> {
        // SAFETY: the library is open, and is never closed.
        unsafe { symbol(self.handle(), name) }
    }
}
