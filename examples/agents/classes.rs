//! An agent without dependencies, which prints the classes whose names start with its option.

use std::ffi::{CStr, c_char, c_void};
use std::ptr;
use std::sync::OnceLock;

/// A `JavaVM*` and a `jvmtiEnv*` both lead to a table of functions.
type Interface = *const *const usize;
type Object = *mut c_void;

const JVMTI_VERSION_11: i32 = 0x300B_0000;
const FIRST_EVENT: usize = 50;
const CLASS_PREPARE: usize = 56;

static PREFIX: OnceLock<String> = OnceLock::new();

/// Calls the function at a position, which counts from one as in the specification.
macro_rules! call {
    ($interface:ident[$position:literal]($($argument:expr => $type:ty),*)) => {{
        let function: extern "C" fn(Interface, $($type),*) -> i32 =
            std::mem::transmute(*(*$interface).add($position - 1));
        function($interface, $($argument),*)
    }};
}

unsafe extern "C" fn on_prepare(jvmti: Interface, _jni: Interface, _thread: Object, class: Object) {
    let mut signature: *mut c_char = ptr::null_mut();
    // SAFETY: these are GetClassSignature and Deallocate.
    unsafe {
        if call!(jvmti[48](class => Object, &mut signature => &mut _, 0 => usize)) == 0 {
            let name = &CStr::from_ptr(signature).to_string_lossy()[1..];
            if PREFIX.get().is_none_or(|prefix| name.starts_with(prefix)) {
                eprintln!("prepared {}", name.trim_end_matches(';'));
            }
            call!(jvmti[47](signature => *mut c_char));
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn Agent_OnLoad(vm: Interface, options: *const c_char, _: *mut c_void) -> i32 {
    let mut callbacks = [0; CLASS_PREPARE - FIRST_EVENT + 1];
    callbacks[CLASS_PREPARE - FIRST_EVENT] = on_prepare as *const () as usize;
    let mut jvmti: Interface = ptr::null();
    // SAFETY: these are GetEnv, SetEventCallbacks and SetEventNotificationMode.
    unsafe {
        if !options.is_null() {
            PREFIX.get_or_init(|| CStr::from_ptr(options).to_string_lossy().into());
        }
        if call!(vm[7](&mut jvmti => &mut _, JVMTI_VERSION_11 => i32)) != 0 {
            return -1;
        }
        call!(jvmti[122](callbacks.as_ptr() => *const usize, size_of_val(&callbacks) as i32 => i32))
            | call!(jvmti[2](1 => i32, CLASS_PREPARE as i32 => i32, ptr::null_mut() => Object))
    }
}
