//! The one way into the VM from C.

use super::recorded::{self, Argument, EntryPoint, Namespace};
use super::{Ref, Returned};
use crate::heap::Obj;
use crate::replay::{self, Mode, scheduler};
use crate::threads::{Env, State, Thread};

/// Runs the body of an entry point in the VM, and logs the call if the VM is recording.
#[inline]
pub fn enter<A: Argument, R>(
    env: Env,
    entry: &EntryPoint,
    arguments: A,
    body: impl FnOnce(&mut Thread, A) -> R,
) -> R {
    enter_unscoped(env, |thread| {
        let is_recorded =
            replay::vm_mode() == Mode::Recording && recorded::log_call(thread, entry, &arguments);
        let result = body(thread, arguments);
        if is_recorded {
            scheduler::lend_baton(thread);
        }
        result
    })
}

/// Runs `work` in a handle scope of its own, and converts its result for C.
#[inline]
pub fn scoped<R: Returned>(thread: &mut Thread, work: impl FnOnce(&mut Thread) -> R) -> R::C {
    let scope = thread.context().handles.open();
    let result = work(thread);
    result.into_c(thread, || thread.context().handles.close(scope))
}

/// Runs `work` in the VM, where its handles are the native frame's local references. The call is not
/// logged, so in a recording it must do nothing that Java code can see.
#[inline]
pub(crate) fn enter_unscoped<R>(env: Env, work: impl FnOnce(&mut Thread) -> R) -> R {
    let mut thread = env.into_vm();
    let result = work(&mut thread);
    thread.set_state(State::Native);
    result
}

impl Thread {
    /// A `jobject` in the current scope, which C may delete.
    #[inline]
    pub(crate) fn local_reference(&self, object: Obj) -> Ref {
        let local = Ref::from(self.context().handles.push_local(object));
        recorded::name(self, Namespace::Address, local.slot().addr());
        local
    }
}
