//! `JNI_CreateJavaVM`, for a program that loads `libjvm.so`. The other invocation functions are in
//! `vm/src/jni/invocation.rs`.

use std::ffi::{CStr, OsStr, OsString, c_char};
use std::mem::transmute;
use std::os::unix::ffi::OsStrExt;
use std::sync::atomic::{AtomicBool, Ordering};

use fathom_vm::ExitHooks;

use crate::console::{print, print_notices};
use crate::java::{self, Failure};
use crate::launcher::{Launch, Stream};

const OK: i32 = 0;
const ERROR: i32 = -1;
const BAD_VERSION: i32 = -3;
const ALREADY_EXISTS: i32 = -5;
const BAD_ARGUMENTS: i32 = -6;

/// A `JavaVMInitArgs`.
#[repr(C)]
struct Arguments {
    version: i32,
    count: i32,
    options: *const VmOption,
    ignores_unrecognised: u8,
}

/// A `JavaVMOption`.
#[repr(C)]
struct VmOption {
    text: *const c_char,
    extra: usize,
}

impl Arguments {
    /// Each option's text, and its `extraInfo`.
    ///
    /// # Safety
    /// There are as many options as the count says, and each has a C string.
    unsafe fn options(&self) -> Vec<(OsString, usize)> {
        let read = |index| {
            // SAFETY: promised by the caller.
            unsafe {
                let VmOption { text, extra } = *self.options.add(index);
                (OsStr::from_bytes(CStr::from_ptr(text).to_bytes()).to_owned(), extra)
            }
        };
        (0..self.count.max(0) as usize).map(read).collect()
    }
}

unsafe extern "C" {
    safe fn JNI_GetDefaultJavaVMInitArgs(version: &i32) -> i32;
    safe fn JNI_GetCreatedJavaVMs(vms: Option<&mut usize>, capacity: i32, count: &mut i32) -> i32;
}

/// # Safety
/// The arguments are as JNI specifies them.
#[unsafe(no_mangle)]
unsafe extern "C" fn JNI_CreateJavaVM(
    vm: Option<&mut usize>,
    env: Option<&mut usize>,
    arguments: Option<&Arguments>,
) -> i32 {
    static IS_CLAIMED: AtomicBool = AtomicBool::new(false);
    let mut existing = 0;
    JNI_GetCreatedJavaVMs(None, 0, &mut existing);
    if existing > 0 {
        return ALREADY_EXISTS;
    }
    let (Some(vm), Some(env), Some(arguments)) = (vm, env, arguments) else { return BAD_ARGUMENTS };
    if JNI_GetDefaultJavaVMInitArgs(&arguments.version) != OK {
        return BAD_VERSION;
    }
    // SAFETY: promised by the caller.
    let options = unsafe { arguments.options() };
    let words: Vec<_> = options.iter().map(|(text, _)| text.clone()).collect();
    // A program may try again with other options, but a VM that has begun to start cannot start twice.
    let launch = match Launch::for_embedder(&words, arguments.ignores_unrecognised != 0) {
        Ok(launch) => launch,
        Err(refusal) => return fail(refusal.into(), BAD_ARGUMENTS),
    };
    if IS_CLAIMED.swap(true, Ordering::SeqCst) {
        return ERROR;
    }
    crate::start_log();
    let hook = |name: &str| {
        options.iter().rfind(|(text, _)| text == name).map_or(0, |(_, function)| *function)
    };
    // SAFETY: these options carry functions of these types, or null.
    let hooks = unsafe {
        ExitHooks {
            exit: transmute::<usize, Option<extern "C" fn(i32)>>(hook("exit")),
            abort: transmute::<usize, Option<extern "C" fn()>>(hook("abort")),
        }
    };
    hooks.install();
    print_notices(&launch.notices);
    match java::start_embedded(&launch.options) {
        Ok(addresses) => {
            [*vm, *env] = addresses;
            OK
        }
        Err(failure) => fail(failure, ERROR),
    }
}

fn fail(failure: Failure, code: i32) -> i32 {
    print(Stream::Stderr, &format!("{failure}\n"));
    code
}
