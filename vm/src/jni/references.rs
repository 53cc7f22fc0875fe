//! Local, global and weak references.
//!
//! A local reference is a handle of the thread, an argument's slot in a native frame, or the root of a static
//! method's class. The other two are [`Root`]s of their own.

use super::entry::enter_unscoped;
use super::recorded::{self, Namespace};
use super::types::{ERROR, OK};
use super::unscoped_entry_points;
use super::{Ref, entry_points};
use crate::heap::Handle;
use crate::model::{Root, Strength};
use crate::replay;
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
    // In a replay, the log says when a weak reference is cleared.
    let is_held = replay::is_replay() && strength == Strength::Weak;
    let strength = if is_held { Strength::Debugger } else { strength };
    let root = Root::new(strength, Some(object.peek(thread)?));
    recorded::name(thread, Namespace::Address, root.slot().addr());
    Some(Ref::of_root(root))
}

pub extern "C" fn ensure_local_capacity(env: Env, capacity: i32) -> i32 {
    enter_unscoped(env, |_| if LOCAL_CAPACITY.contains(&capacity) { OK } else { ERROR })
}

unscoped_entry_points! {
    fn push_local_frame(thread: &mut Thread, capacity: i32) -> i32 {
        if !LOCAL_CAPACITY.contains(&capacity) {
            return ERROR;
        }
        thread.push_local_frame();
        OK
    }

    fn pop_local_frame(thread: &mut Thread, result: Ref) -> Ref {
        let kept = result.peek(thread);
        thread.pop_local_frame();
        kept.map_or(Ref::NULL, |kept| thread.local_reference(kept))
    }

    fn delete_local_ref(thread: &mut Thread, local: Ref) {
        thread.context().handles.delete(local.slot());
    }

    /// What `-Xcheck:jni` has in place of [`delete_local_ref`].
    fn retire_local_ref(thread: &mut Thread, local: Ref) {
        thread.context().handles.retire(local.slot());
    }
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
    fn delete_root(_thread: &mut Thread, reference: Ref) {
        let is_own = |root: &&Root| root.strength() != Strength::ClassOwned;
        if let Some(root) = Root::find(reference.slot()).filter(is_own) {
            root.free();
        }
    }

    fn is_same_object(thread: &mut Thread, first: Ref, second: Ref) -> bool {
        first.peek(thread) == second.peek(thread)
    }

    /// It takes any address, and reads nothing there.
    fn get_object_ref_type(thread: &mut Thread, slot: *mut usize) -> i32 {
        let context = thread.context();
        let ref_type = match Root::find(slot).map(Root::strength) {
            Some(Strength::Weak) => RefType::Weak,
            Some(Strength::ClassOwned) => RefType::Local,
            Some(_) => RefType::Global,
            None if context.handles.contains(slot) || context.stack.contains(slot as usize) => {
                RefType::Local
            }
            None => RefType::Invalid,
        };
        ref_type as i32
    }
}
