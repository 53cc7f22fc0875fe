//! Local, global and weak references.
//!
//! A local reference is a handle of the thread or an argument's slot in a native frame. The other two
//! are [`Root`]s.

use super::entry::enter_unscoped;
use super::types::{ERROR, OK};
use super::{Ref, entry_points};
use crate::heap::Handle;
use crate::model::{Root, Strength};
use crate::threads::{Env, Thread};

/// Local references are limited only by memory. A request for more than HotSpot grants is a mistake.
const LOCAL_CAPACITY: std::ops::RangeInclusive<i32> = 0..=1 << 16;

/// A `jobjectRefType`.
enum RefType {
    Invalid,
    Local,
    Global,
    Weak,
}

fn new_root(thread: &Thread, object: Ref, strength: Strength) -> Option<Ref> {
    let root = Root::new(strength, Some(object.peek(thread)?));
    Some(Ref::of_root(root))
}

pub extern "C" fn ensure_local_capacity(env: Env, capacity: i32) -> i32 {
    enter_unscoped(env, |_| if LOCAL_CAPACITY.contains(&capacity) { OK } else { ERROR })
}

pub extern "C" fn push_local_frame(env: Env, capacity: i32) -> i32 {
    if !LOCAL_CAPACITY.contains(&capacity) {
        return ERROR;
    }
    enter_unscoped(env, |thread| thread.push_local_frame());
    OK
}

pub extern "C" fn pop_local_frame(env: Env, result: Ref) -> Ref {
    enter_unscoped(env, |thread| {
        let kept = result.peek(thread);
        thread.pop_local_frame();
        kept.map_or(Ref::NULL, |kept| thread.local_reference(kept))
    })
}

pub extern "C" fn delete_local_ref(env: Env, local: Ref) {
    enter_unscoped(env, |thread| thread.context().handles.delete(local.slot()));
}

/// What `-Xcheck:jni` has in place of [`delete_local_ref`].
pub extern "C" fn retire_local_ref(env: Env, local: Ref) {
    enter_unscoped(env, |thread| thread.context().handles.retire(local.slot()));
}

entry_points! {
    fn new_local_ref(thread: &mut Thread, object: Ref) -> Option<Handle> {
        object.nullable(thread)
    }

    fn new_global_ref(thread: &mut Thread, object: Ref) -> Option<Ref> {
        new_root(thread, object, Strength::Strong)
    }

    fn new_weak_global_ref(thread: &mut Thread, object: Ref) -> Option<Ref> {
        new_root(thread, object, Strength::Weak)
    }

    /// Deletes a global or a weak reference.
    fn delete_root(_: &mut Thread, reference: Ref) {
        if let Some(root) = Root::find(reference.slot()) {
            root.free();
        }
    }

    fn is_same_object(thread: &mut Thread, first: Ref, second: Ref) -> bool {
        first.peek(thread) == second.peek(thread)
    }

    fn get_object_ref_type(thread: &mut Thread, reference: Ref) -> i32 {
        let context = thread.context();
        let slot = reference.slot();
        let ref_type = match Root::find(slot).map(Root::strength) {
            Some(Strength::Weak) => RefType::Weak,
            Some(_) => RefType::Global,
            None if context.handles.contains(slot) || context.stack.contains(slot as usize) => {
                RefType::Local
            }
            None => RefType::Invalid,
        };
        ref_type as i32
    }
}
