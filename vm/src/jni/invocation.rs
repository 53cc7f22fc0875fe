//! The invocation interface: the `JavaVM`, and threads that attach from C.
//!
//! `JNI_CreateJavaVM` is in `src/embedding.rs`, because it needs the launcher's option parser. It ends in [`leave_to_c`].

use std::ffi::c_void;
use std::ptr::NonNull;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;

use super::arguments::Out;
use super::entry::enter_unscoped;
use super::types::{BAD_VERSION, DETACHED, ERROR, OK};
use super::{Ref, Text, attach, libraries};
use crate::config;
use crate::jni::exported_as_is;
use crate::platform::library;
use crate::runtime::upcalls;
use crate::threads::lifecycle::Phase;
use crate::threads::{Daemon, Env, Thread, lifecycle};

/// JNI 1.1, 1.2, 1.4, 1.6, 1.8, 9, 10, 19, 20, 21 and 24.
const VERSIONS: [i32; 11] = [
    0x1_0001, 0x1_0002, 0x1_0004, 0x1_0006, 0x1_0008, 0x9_0000, 0xA_0000, 0x13_0000, 0x14_0000,
    0x15_0000, 0x18_0000,
];

pub fn is_supported_version(version: i32) -> bool {
    VERSIONS.contains(&version) && version <= crate::image::release::newest_jni_version()
}

/// What a `JavaVM*` points at.
#[repr(transparent)]
pub struct JavaVm(&'static Functions);

#[repr(C)]
struct Functions {
    reserved: [usize; 3],
    destroy: extern "C" fn(&JavaVm) -> i32,
    attach: extern "C" fn(&JavaVm, Out<Option<Env>>, Option<&AttachArguments>) -> i32,
    detach: extern "C" fn(&JavaVm) -> i32,
    get_env: extern "C" fn(&JavaVm, Out<*mut c_void>, i32) -> i32,
    attach_as_daemon: extern "C" fn(&JavaVm, Out<Option<Env>>, Option<&AttachArguments>) -> i32,
}

static JAVA_VM: JavaVm = JavaVm(&Functions {
    reserved: [0; 3],
    destroy,
    attach: attach_as_user,
    detach,
    get_env,
    attach_as_daemon,
});

/// A `JavaVMAttachArgs`.
#[repr(C)]
struct AttachArguments {
    version: i32,
    name: Text,
    group: Ref,
}

/// Whether C code has created the VM, and has yet to destroy it.
static IS_OWNED_BY_C: AtomicBool = AtomicBool::new(false);

/// Moves the creating thread to the state Native, and allows `DestroyJavaVM`. Gives the `JavaVM*` and the `JNIEnv*`.
pub fn leave_to_c(thread: Thread) -> [usize; 2] {
    let env = Env::of(&thread);
    IS_OWNED_BY_C.store(true, SeqCst);
    attach::leave_main_to_c(thread);
    [java_vm(), env.address()]
}

/// Waits for the threads that are not daemons, and runs the shutdown hooks. Gives `JNI_ERR` if the launcher has created
/// the VM, or if the caller has Java frames.
extern "C" fn destroy(_: &JavaVm) -> i32 {
    let has_frames = |env| enter_unscoped(env, |thread| thread.frames().next().is_some());
    let may_end = lifecycle::phase() == Phase::Running && !Env::current().is_some_and(has_frames);
    if !may_end || !IS_OWNED_BY_C.swap(false, SeqCst) {
        return ERROR;
    }
    let attached = attach::attach(Text::NULL, Ref::NULL, Daemon::No);
    let Some(env) = attached.ok().and_then(|()| Env::current()) else {
        IS_OWNED_BY_C.store(true, SeqCst);
        return ERROR;
    };
    (upcalls::get().shut_down)(env.into_vm());
    OK
}

extern "C" fn attach_as_user(
    _: &JavaVm,
    env: Out<Option<Env>>,
    arguments: Option<&AttachArguments>,
) -> i32 {
    attach(env, arguments, Daemon::No)
}

extern "C" fn attach_as_daemon(
    _: &JavaVm,
    env: Out<Option<Env>>,
    arguments: Option<&AttachArguments>,
) -> i32 {
    attach(env, arguments, Daemon::Yes)
}

fn attach(env: Out<Option<Env>>, arguments: Option<&AttachArguments>, daemon: Daemon) -> i32 {
    let arguments = arguments.filter(|arguments| is_supported_version(arguments.version));
    let name = arguments.map_or(Text::NULL, |arguments| arguments.name);
    let group = arguments.map_or(Ref::NULL, |arguments| arguments.group);
    let outcome = attach::attach(name, group, daemon);
    let attached = outcome.ok().and_then(|()| Env::current());
    env.set(attached);
    attached.map_or(ERROR, |_| OK)
}

extern "C" fn detach(_: &JavaVm) -> i32 {
    attach::detach().map_or(ERROR, |()| OK)
}

/// Once the VM has ended this reports a detached thread, since Java code could wait forever for the stopped threads.
extern "C" fn get_env(_: &JavaVm, out: Out<*mut c_void>, version: i32) -> i32 {
    let env = Env::current().filter(|_| lifecycle::phase() != Phase::Ended);
    let interface = env.ok_or(DETACHED).and_then(|env| interface(env, version).ok_or(BAD_VERSION));
    out.set(interface.unwrap_or(std::ptr::null_mut()));
    interface.err().unwrap_or(OK)
}

/// The interface that a version number names. JVMTI's numbers come here too.
fn interface(env: Env, version: i32) -> Option<*mut c_void> {
    if is_supported_version(version) {
        return Some(env.address() as *mut c_void);
    }
    crate::instrument::agents::installed()?.interface(version)
}

pub fn java_vm() -> usize {
    std::ptr::from_ref(&JAVA_VM) as usize
}

pub extern "C" fn get_version(env: Env) -> i32 {
    enter_unscoped(env, |_| crate::image::release::newest_jni_version())
}

pub extern "C" fn get_java_vm(env: Env, vm: Out<&'static JavaVm>) -> i32 {
    enter_unscoped(env, |_| vm.set(&JAVA_VM));
    OK
}

type ListOfVms = extern "C" fn(Out<&'static JavaVm>, i32, Out<i32>) -> i32;

/// Opening `libjvm.so` by its path in a running Fathom loads a second copy, which forwards `JNI_GetCreatedJavaVMs` to
/// the first.
#[expect(unsafe_code, reason = "it is at the boundary with C")]
fn list_of_another_copy() -> Option<ListOfVms> {
    let first = libraries::first_list_of_vms().filter(|&function| !library::is_own(function))?;
    // SAFETY: JNI fixes the signature of the function with this name.
    Some(unsafe { std::mem::transmute::<NonNull<c_void>, ListOfVms>(first) })
}

exported_as_is! {
    fn JNI_GetCreatedJavaVMs(
        vms: Out<&'static JavaVm>,
        capacity: i32,
        count: Out<i32>,
    ) -> i32 {
        if let Some(first) = list_of_another_copy() {
            return first(vms, capacity, count);
        }
        let is_destroyed = library::is_embedded() && lifecycle::phase() == Phase::Ended;
        let exists = config::is_installed() && !is_destroyed;
        if exists && capacity > 0 {
            vms.set(&JAVA_VM);
        }
        count.set(exists.into());
        OK
    }

    /// The arguments start with the version that the caller wants. There are no defaults to fill in.
    fn JNI_GetDefaultJavaVMInitArgs(version: &i32) -> i32 {
        let is_known = VERSIONS[1..].contains(version);
        if is_known && (!config::is_installed() || is_supported_version(*version)) { OK } else { BAD_VERSION }
    }
}
