//! Native libraries, and the JDK's `libjava`, in which the boot loader's natives are found first.
//!
//! The JDK's libraries ask for `libjvm.so`. The executable has that soname, so the dynamic linker
//! takes it as already loaded and never searches for HotSpot's.

use std::ffi::{CStr, CString, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr;
use std::sync::OnceLock;

use crate::image::Jdk;
use crate::platform::library;
use crate::platform::library::Library;
pub use crate::platform::library::{close, symbol};

static LIBJAVA: OnceLock<Library> = OnceLock::new();

/// Loads a library. Its initialisers may take any time, so call this in a safe state.
pub fn open(path: &Path) -> Result<*mut c_void, String> {
    library::open(&c_path(path)?)
}

/// Like [`open`], for a library that is never closed.
pub fn open_for_good(path: &Path) -> Result<Library, String> {
    Library::open(&c_path(path)?)
}

fn c_path(path: &Path) -> Result<CString, String> {
    CString::new(path.as_os_str().as_bytes())
        .map_err(|error| format!("{}: {error}", path.display()))
}

/// `JNI_GetCreatedJavaVMs` of the `libjvm.so` that was loaded first, which is the one that the JDK's libraries get.
pub fn first_list_of_vms() -> Option<ptr::NonNull<c_void>> {
    library::loaded_symbol(c"libjvm.so", c"JNI_GetCreatedJavaVMs")
}

pub fn load_libjava(jdk: &Jdk) -> Result<(), String> {
    match first_list_of_vms() {
        Some(function) if library::is_own(function) => {}
        Some(_) => return Err("another libjvm.so is loaded in this process".to_owned()),
        None => {
            return Err("this executable cannot stand in for libjvm.so: link it with -Wl,-soname,libjvm.so, \
                and with -Wl,--export-dynamic-symbol for JVM_*, JNI_* and jio_*".to_owned());
        }
    }
    let libjava = open_for_good(&jdk.lib_dir().join("libjava.so"))?;
    LIBJAVA.get_or_init(|| libjava);
    Ok(())
}

pub fn libjava_symbol(name: &CStr) -> Option<ptr::NonNull<c_void>> {
    LIBJAVA.get()?.symbol(name)
}
