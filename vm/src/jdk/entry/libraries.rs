//! Loading native libraries, and the utility functions that the JDK's native libraries import.
//!
//! None of these is given a `JNIEnv`. They stay in the state Native unless they have to throw.

#![expect(unsafe_code, reason = "it is at the boundary with C")]

use std::ffi::{OsStr, c_char, c_void};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;
use std::ptr;
use std::ptr::NonNull;

use parking_lot::RawMutex;
use parking_lot::lock_api::RawMutex as _;

use crate::image;
use crate::jni::{Items, entry_points};
use crate::jni::{Text, is_supported_version, libraries};
use crate::platform::locale;
use crate::replay::hunt;
use crate::threads::Env;
use crate::threads::Exception;

#[unsafe(no_mangle)]
extern "C" fn JVM_LoadLibrary(path: Text, must_throw: u8) -> *mut c_void {
    let Some(path) = path.c_str().map(|path| Path::new(OsStr::from_bytes(path.to_bytes()))) else {
        return ptr::null_mut();
    };
    if !path.starts_with(image::jdk().lib_dir()) {
        hunt::note_library();
    }
    libraries::open(path).unwrap_or_else(|reason| {
        if let Some(env) = Env::current().filter(|_| must_throw != 0) {
            let mut message =
                format!("{}: {reason}", locale::decode(path.as_os_str())).into_bytes();
            // SAFETY: the bytes outlast the call.
            throw_unsatisfied(env, unsafe {
                Items::at(message.as_mut_ptr(), message.len() as i32)
            });
        }
        ptr::null_mut()
    })
}

#[unsafe(no_mangle)]
extern "C" fn JVM_LoadZipLibrary() -> *mut c_void {
    libraries::open(&image::jdk().lib_dir().join("libzip.so")).unwrap_or(ptr::null_mut())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_UnloadLibrary(library: *mut c_void) {
    // SAFETY: the JDK unloads a library once, after the classes that used it are gone.
    unsafe { libraries::close(library) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_FindLibraryEntry(
    library: *mut c_void,
    name: Text,
) -> Option<NonNull<c_void>> {
    // SAFETY: the JDK passes a library that it has open, or null for the whole process.
    unsafe { libraries::symbol(library, name.c_str()?) }
}

#[unsafe(no_mangle)]
extern "C" fn JVM_IsSupportedJNIVersion(version: i32) -> bool {
    is_supported_version(version)
}

/// On Linux a path is already in its native form.
#[unsafe(no_mangle)]
extern "C" fn JVM_NativePath(path: *mut c_char) -> *mut c_char {
    path
}

#[unsafe(no_mangle)]
extern "C" fn JVM_RawMonitorCreate() -> Box<RawMutex> {
    Box::new(RawMutex::INIT)
}

#[unsafe(no_mangle)]
extern "C" fn JVM_RawMonitorDestroy(_monitor: Option<Box<RawMutex>>) {}

#[unsafe(no_mangle)]
extern "C" fn JVM_RawMonitorEnter(monitor: &RawMutex) -> i32 {
    monitor.lock();
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_RawMonitorExit(monitor: &RawMutex) {
    // SAFETY: the caller has entered it.
    unsafe { monitor.unlock() }
}

entry_points! {
    fn throw_unsatisfied(thread: &mut Thread, message: Items<u8>) {
        thread.throw(Exception::UnsatisfiedLink, String::from_utf8_lossy(message.as_slice()));
    }
}
