//! What a recording and its replay do around the JDK's native methods, besides calling them.
//!
//! The log has a checksum of what the run wrote to each file and socket. A replay compares that with the bytes in its own
//! memory, and prints those that went to standard output and error.

#![expect(unsafe_code, reason = "Java code vouches for raw addresses")]

use std::hash::Hasher;
use std::sync::atomic::Ordering::Relaxed;

use fathom_classfile::Kind;
use rustc_hash::FxHasher;

use crate::heap::Obj;
use crate::interpreter;
use crate::jni::types::parameter_kinds;
use crate::model::Class;
use crate::model::Loader;
use crate::model::Method;
use crate::model::known::known_classes;
use crate::replay::fork;
use crate::replay::{self, Event, output, shadow};
use crate::runtime::off_heap;
use crate::stack::BreakReason;
use crate::threads::Result;
use crate::threads::Thread;

known_classes! {
    FILE_DESCRIPTOR = "java/io/FileDescriptor" {
        DESCRIPTOR_NUMBER = "fd",
    }
    FILE_OUTPUT_STREAM = "java/io/FileOutputStream" {
        STREAM_DESCRIPTOR = "fd",
    }
}

const DISPATCHERS: [&str; 3] = [
    "sun/nio/ch/FileDispatcherImpl",
    "sun/nio/ch/UnixFileDispatcherImpl",
    "sun/nio/ch/SocketDispatcher",
];

/// Of the top frame, which is a native method's.
pub fn fingerprint(thread: &Thread, method: &Method) -> u16 {
    let frame = thread.top_frame();
    let mut hasher = FxHasher::default();
    hasher.write(method.name().as_bytes());
    let mut slot = usize::from(!method.is_static());
    for kind in parameter_kinds(method) {
        match kind {
            Kind::Reference => {}
            Kind::Long | Kind::Double => hasher.write_u64(frame.slot_bits(slot)),
            _ => hasher.write_u32(frame.slot_bits(slot) as u32),
        }
        slot += usize::from(kind.slots());
    }
    hasher.finish() as u16
}

/// The top frame's native method has returned this result.
pub fn after_return(thread: &Thread, method: &Method, result: u64) {
    if !method.class().loader().is_boot() {
        return;
    }
    let frame = thread.top_frame();
    let int = |slot| frame.slot_bits(slot) as u32 as usize;
    let long = |slot| frame.slot_bits(slot) as usize;
    let stream = || frame.slot_object(thread, 0)?.get_ref(&STREAM_DESCRIPTOR);
    match (method.class().name(), method.name()) {
        ("java/io/FileOutputStream", "write") => {
            note_write(thread, stream(), || vec![int(1) as u8])
        }
        ("java/io/FileOutputStream", "writeBytes") => note_write(thread, stream(), || {
            let array = frame.slot_object(thread, 1).and_then(Obj::element_bytes);
            array.and_then(|bytes| bytes.part(int(2)..int(2) + int(3))).unwrap_or_default().to_vec()
        }),
        (class, "write0" | "pwrite0") if DISPATCHERS.contains(&class) => {
            let written = usize::try_from(result as i32).unwrap_or(0);
            note_write(thread, frame.slot_object(thread, 0), || {
                off_heap_bytes(thread, long(1), written)
            });
        }
        (class, "writev0") if DISPATCHERS.contains(&class) => {
            let written = usize::try_from(result as i64).unwrap_or(0);
            note_write(thread, frame.slot_object(thread, 0), || {
                gather(thread, long(1), int(3), written)
            });
        }
        ("sun/nio/ch/FileChannelImpl" | "sun/nio/ch/UnixFileDispatcherImpl", "unmap0") => {
            shadow::forget(long(0)..long(0) + long(2));
        }
        _ => {}
    }
}

fn off_heap_bytes(thread: &Thread, address: usize, length: usize) -> Vec<u8> {
    let mut bytes = vec![0; length];
    // SAFETY: the JDK has just had C read these bytes. A fault leaves zeros.
    let _ = unsafe { off_heap::read(thread, address, &mut bytes) };
    bytes
}

/// The first `length` bytes that an array of `iovec`s describes.
fn gather(thread: &Thread, address: usize, count: usize, length: usize) -> Vec<u8> {
    let vectors = off_heap_bytes(thread, address, count * size_of::<libc::iovec>());
    let words: Vec<_> =
        vectors.as_chunks().0.iter().map(|&word| usize::from_ne_bytes(word)).collect();
    let mut bytes = Vec::new();
    for &[start, size] in words.as_chunks().0 {
        bytes.extend(off_heap_bytes(thread, start, size.min(length - bytes.len())));
    }
    bytes
}

fn note_write(thread: &Thread, descriptor: Option<Obj>, bytes: impl FnOnce() -> Vec<u8>) {
    let bytes = bytes();
    replay::check(thread, Event::Output, crc32fast::hash(&bytes), "the data");
    if let Some(descriptor) = descriptor {
        output::print(thread, descriptor.get(&DESCRIPTOR_NUMBER), &bytes);
    }
}

/// The JDK's classes whose native methods keep no state in C, and ask only the VM.
fn is_self_contained(class: &Class) -> bool {
    const NAMES: [&str; 15] = [
        "java/lang/Class",
        "java/lang/ClassLoader",
        "java/lang/Module",
        "java/lang/NullPointerException",
        "java/lang/Runtime",
        "java/lang/StackTraceElement",
        "java/lang/StrictMath",
        "java/lang/StringUTF16",
        "java/lang/Thread",
        "java/lang/Throwable",
        "java/lang/ref/Reference",
        "java/security/AccessController",
        "java/util/concurrent/atomic/AtomicLong",
        "jdk/internal/loader/BootLoader",
        "jdk/internal/misc/CDS",
    ];
    class.loader().is_boot()
        && (NAMES.contains(&class.name())
            || ["java/lang/reflect", "jdk/internal/reflect"].contains(&class.package()))
}

/// In a fork: binds the native methods that can run there to the local JDK's code.
pub fn rebind_in_fork(thread: &mut Thread) -> Result<()> {
    for class in
        Loader::boot().visible_classes().into_iter().filter(|class| is_self_contained(class))
    {
        class.methods().iter().for_each(|method| method.native_function.store(0, Relaxed));
        if let Some(register) =
            class.declared_method("registerNatives", "()V").filter(|_| class.is_initialised())
        {
            interpreter::call(thread, BreakReason::Vm, register, &[])?;
        }
    }
    Ok(())
}

/// Only a fork runs Java code outside the log. This ends it unless it can call the top frame's native method.
pub(super) fn check_in_fork(thread: &Thread) {
    let method = thread.top_frame().body().expect("a method calls C").method();
    if !method.is_native() || !is_self_contained(method.class()) {
        fork::forbid(format_args!(
            "needs native code that the recording does not have, in '{method}'"
        ));
    } else if fork::local_jdk().is_none() {
        fork::forbid(format_args!("calls the native method '{method}', {}", fork::NEEDS_JDK));
    }
}
