//! The dynamic linker.

use std::ffi::{CStr, OsStr, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;
use std::ptr::NonNull;

use super::{locale, unwind};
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

/// What a library that asks for `soname` would find under this name, among those that are loaded.
pub fn loaded_symbol(soname: &CStr, name: &CStr) -> Option<NonNull<c_void>> {
    // SAFETY: the call loads nothing, and its handle is never closed.
    unsafe {
        let library = libc::dlopen(soname.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD);
        symbol(NonNull::new(library)?.as_ptr(), name)
    }
}

/// Whether the address lies in this copy of the VM.
pub fn is_own(address: NonNull<c_void>) -> bool {
    unwind::own_code().contains(&address.addr().get())
}

/// Whether the VM was loaded as a library by another program.
pub fn is_embedded() -> bool {
    // SAFETY: the call has no preconditions.
    let program_headers = unsafe { libc::getauxval(libc::AT_PHDR) };
    !unwind::own_code().contains(&(program_headers as usize))
}

/// The VM's file, with no links in its path.
pub fn own_path() -> Option<PathBuf> {
    if !is_embedded() {
        return std::env::current_exe().ok();
    }
    // SAFETY: the call fills in the information, whose name is a C string for as long as this code is loaded.
    let name = unsafe {
        let mut found: libc::Dl_info = std::mem::zeroed();
        let is_found = libc::dladdr(own_path as *const _, &mut found) != 0;
        is_found.then(|| CStr::from_ptr(found.dli_fname))?
    };
    std::fs::canonicalize(OsStr::from_bytes(name.to_bytes())).ok()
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
