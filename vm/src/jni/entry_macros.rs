//! The macros that define the functions which C calls.

/// Defines C functions that take a `JNIEnv*` first, and run their bodies in the VM, in a handle scope of their own.
/// A recording logs each call, and a replay makes it again.
///
/// Each is written `fn name(thread: &mut Thread, object: Ref) -> Result<Handle> { … }`, with any `Returned` type or
/// none. On `Err`, C gets zero and a pending exception. A `jboolean` argument is a `u8`.
macro_rules! entry_points {
    ($(
        $(#[$attribute:meta])*
        fn $name:ident($thread:tt: &mut Thread $(, $argument:tt: $type:ty)* $(,)?) $(-> $result:ty)? $body:block
    )*) => {$(
        $crate::jni::entry_point! {
            [] [$(($argument, $type))*]
            $(#[$attribute])* fn $name [$(<$result as $crate::jni::Returned>::C)?]
            $thread [$crate::jni::entry::scoped($thread, |$thread: &mut $crate::threads::Thread| $(-> $result)? { $body })]
        }
    )*};
}

/// Like [`entry_points`], with no handle scope, so a handle is a local reference. The result goes to C as it is.
macro_rules! unscoped_entry_points {
    ($(
        $(#[$attribute:meta])*
        fn $name:ident($thread:tt: &mut Thread $(, $argument:tt: $type:ty)* $(,)?) $(-> $result:ty)? $body:block
    )*) => {$(
        $crate::jni::entry_point! {
            [] [$(($argument, $type))*] $(#[$attribute])* fn $name [$($result)?] $thread [$body]
        }
    )*};
}

/// Gives each argument a name of its own, since a pattern may have none, and then defines the function.
macro_rules! entry_point {
    ([$($named:tt)*] [($pattern:tt, $type:ty) $($unnamed:tt)*] $($rest:tt)*) => {
        $crate::jni::entry_point! { [$($named)* (argument, $pattern, $type)] [$($unnamed)*] $($rest)* }
    };
    (
        [$(($argument:ident, $pattern:tt, $type:ty))*] []
        $(#[$attribute:meta])* fn $name:ident [$($result:ty)?] $thread:tt [$body:expr]
    ) => {
        $(#[$attribute])*
        pub(crate) extern "C" fn $name(env: $crate::jni::Env $(, $argument: $type)*) $(-> $result)? {
            use $crate::jni::recorded::{ENTRY_POINTS, EntryPoint, replay_call};
            #[linkme::distributed_slice(ENTRY_POINTS)]
            #[allow(unsafe_code, reason = "the linker collects the entries")]
            static ENTRY: EntryPoint = EntryPoint {
                replay: |thread| replay_call(thread, |env, ($($argument,)*)| _ = $name(env $(, $argument)*)),
            };
            $crate::jni::entry::enter(env, &ENTRY, ($($argument,)*), |$thread: &mut $crate::threads::Thread, ($($pattern,)*)| $body)
        }
    };
}

/// Like [`entry_points`], and exports each function under its name.
macro_rules! exported {
    ($($(#[$attribute:meta])* fn $name:ident $arguments:tt $(-> $result:ty)? $body:block)*) => {
        $crate::jni::entry_points! {
            $(
                $(#[$attribute])*
                #[allow(unsafe_code, reason = "as in `exported_as_is`")]
                #[unsafe(no_mangle)]
                fn $name $arguments $(-> $result)? $body
            )*
        }
    };
}

/// Exports C functions that stay in the state Native, or enter the VM by themselves.
macro_rules! exported_as_is {
    ($($(#[$attribute:meta])* fn $name:ident $arguments:tt $(-> $result:ty)? $body:block)*) => {$(
        $(#[$attribute])*
        #[allow(unsafe_code, reason = "only `libjvm.so` has these names, and this executable stands in for it")]
        #[unsafe(no_mangle)]
        extern "C" fn $name $arguments $(-> $result)? $body
    )*};
}

pub(crate) use {entry_point, entry_points, exported, exported_as_is, unscoped_entry_points};
