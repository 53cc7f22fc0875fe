//! Native libraries, and the JDK's `libjava`, in which the boot loader's natives are found first.
//!
//! The JDK's libraries ask for `libjvm.so`. The executable has that soname, so the dynamic linker
//! takes it as already loaded and never searches for HotSpot's.

use std::ffi::{CStr, CString, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr;
use std::sync::atomic::{AtomicPtr, Ordering};

use crate::image::Jdk;
use crate::platform::library;
pub use crate::platform::library::{close, symbol};

static LIBJAVA: AtomicPtr<c_void> = AtomicPtr::new(ptr::null_mut());

/// Loads a library. Its initialisers may take any time, so call this in a safe state.
pub fn open(path: &Path) -> Result<*mut c_void, String> {
    let name = CString::new(path.as_os_str().as_bytes())
        .map_err(|error| format!("{}: {error}", path.display()))?;
    library::open(&name)
}

pub fn load_libjava(jdk: &Jdk) -> Result<(), String> {
    if !library::executable_answers_to(c"libjvm.so", c"JNI_GetCreatedJavaVMs") {
        return Err(
            "this executable cannot stand in for libjvm.so: link it with -Wl,-soname,libjvm.so, \
                    and with -Wl,--export-dynamic-symbol for JVM_*, JNI_* and jio_*"
                .to_owned(),
        );
    }
    LIBJAVA.store(open(&jdk.lib_dir().join("libjava.so"))?, Ordering::Release);
    Ok(())
}

/// The handle of `libjava`, which is null until it has been loaded.
pub fn libjava() -> *mut c_void {
    LIBJAVA.load(Ordering::Acquire)
}

pub fn libjava_symbol(name: &CStr) -> Option<ptr::NonNull<c_void>> {
    let library = ptr::NonNull::new(libjava())?;
    // SAFETY: the library is open, and is never closed.
    unsafe { symbol(library.as_ptr(), name) }
}
