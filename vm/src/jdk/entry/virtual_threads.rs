//! Virtual threads, their carriers, and scoped values.

use std::sync::atomic::AtomicI64;

use fathom_classfile::Kind;

use crate::heap::Handle;
use crate::jni::{Ref, exported, exported_as_is};
use crate::runtime::java_threads;
use crate::threads::{Result, unmounting};

/// The next `Thread.threadId`, which the JDK counts up through `Unsafe`. Lower ones are the main thread's.
static NEXT_THREAD_ID: AtomicI64 = AtomicI64::new(4);

exported_as_is! {
    fn JVM_GetNextThreadIdOffset() -> usize {
        NEXT_THREAD_ID.as_ptr() as usize
    }

    fn JVM_IsContinuationsSupported() -> bool {
        true
    }
}

/// Each ignores its arguments.
macro_rules! no_ops {
    ($($name:ident)*) => {$(
        exported_as_is! {
            fn $name() {}
        }
    )*};
}

// A virtual thread has frames of its own, so tools need not be shielded from its mounting.
no_ops! {
    JVM_VirtualThreadMount JVM_VirtualThreadUnmount JVM_VirtualThreadHideFrames JVM_VirtualThreadDisableSuspend
}

// The natives of `Continuation` are builtins, no object is ever scalarised, and nothing records events.
no_ops! {
    JVM_RegisterContinuationMethods JVM_EnsureMaterializedForStackWalk_func JVM_VirtualThreadPinnedEvent
}

exported! {
    fn JVM_CurrentCarrierThread(thread: &mut Thread, _: Ref) -> Option<Handle> {
        thread.carrier_object()
    }

    fn JVM_SetCurrentThread(thread: &mut Thread, _: Ref, current: Ref) {
        thread.set_current_object(current.peek(thread));
    }

    fn JVM_VirtualThreadStart(thread: &mut Thread, object: Ref) -> Result<()> {
        object.object(thread).map(|object| java_threads::begin_virtual(thread, object))
    }

    fn JVM_VirtualThreadEnd(thread: &mut Thread, _: Ref) {
        java_threads::end_virtual(thread);
    }

    /// The list always has one thread.
    fn JVM_TakeVirtualThreadListToUnblock(thread: &mut Thread, _: Ref) -> Result<Handle> {
        unmounting::next_woken(thread)
    }

    fn JVM_ScopedValueCache(thread: &mut Thread, _: Ref) -> Option<Handle> {
        thread.scoped_value_cache()
    }

    fn JVM_SetScopedValueCache(thread: &mut Thread, _: Ref, cache: Ref) {
        thread.set_scoped_value_cache(cache.peek(thread));
    }

    /// The bindings are the first argument of the innermost `runWith`.
    fn JVM_FindScopedValueBindings(thread: &mut Thread, _: Ref) -> Option<Handle> {
        const BINDERS: [&str; 3] =
            ["java/lang/Thread", "java/lang/VirtualThread", "java/lang/ScopedValue$Carrier"];
        thread.frames().find_map(|frame| {
            let method = frame.body()?.method();
            let binds = method.name() == "runWith"
                && BINDERS.iter().any(|name| method.class().is_boot_class(name));
            binds.then(|| frame.local(thread, 1, Kind::Reference))??.object()
        })
    }
}
