//! Identity, cloning, interning, and `java.lang.ref`.

use crate::heap;
use crate::heap::Handle;
use crate::instrument::allocations::made_directly;
use crate::jni::{Ref, exported};
use crate::model::{Shape, known};
use crate::runtime::{finalisation, strings};
use crate::threads::{Exception, Result, Thread};

/// `Object.clone`. A copy of a `Reference` would escape the collector's notice, so none is made.
pub fn clone(thread: &mut Thread, original: Handle) -> Result<Handle> {
    let class = original.class(thread);
    if class.is_array()
        || class.shape() == Shape::Instance && known::CLONEABLE.is_supertype_of(class)
    {
        let copy = heap::clone_object(thread, original)?;
        finalisation::register(thread, copy)?;
        return Ok(made_directly(thread, copy));
    }
    Err(thread.throw(Exception::CloneNotSupported, class.java_name()))
}

fn refers_to(thread: &mut Thread, reference: Ref, object: Ref) -> Result<bool> {
    let reference = reference.object(thread)?;
    Ok(reference.get(thread).get_ref(&known::REFERENCE_REFERENT) == object.peek(thread))
}

exported! {
    fn JVM_IHashCode(thread: &mut Thread, object: Ref) -> i32 {
        object.peek(thread).map_or(0, |object| object.identity_hash(thread) as i32)
    }

    fn JVM_InternString(thread: &mut Thread, string: Ref) -> Option<Handle> {
        Some(strings::intern(thread, string.nullable(thread)?))
    }

    fn JVM_ReferenceRefersTo(thread: &mut Thread, reference: Ref, object: Ref) -> Result<bool> {
        refers_to(thread, reference, object)
    }

    fn JVM_PhantomReferenceRefersTo(
        thread: &mut Thread,
        reference: Ref,
        object: Ref,
    ) -> Result<bool> {
        refers_to(thread, reference, object)
    }

    fn JVM_ReferenceClear(thread: &mut Thread, reference: Ref) -> Result<()> {
        reference.object(thread)?.get(thread).set_ref(&known::REFERENCE_REFERENT, None);
        Ok(())
    }

    fn JVM_HasReferencePendingList(_thread: &mut Thread) -> bool {
        heap::has_pending_references()
    }

    fn JVM_WaitForReferencePendingList(thread: &mut Thread) -> Result<()> {
        heap::wait_for_pending_references(thread)
    }

    fn JVM_GetAndClearReferencePendingList(thread: &mut Thread) -> Option<Handle> {
        heap::take_pending_references(thread)
    }
}
