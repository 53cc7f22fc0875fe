//! Registering objects with the JDK's finaliser (JLS 12.6).

use crate::config::config;
use crate::heap;
use crate::heap::Handle;
use crate::model::Shape;
use crate::model::known;
use crate::threads::{Result, Thread};

/// Has a new object's `finalize` run once it is unreachable, if its class has one. A recording also has to know
/// of each `Reference`.
pub fn register(thread: &mut Thread, object: Handle) -> Result<()> {
    track_if_reference(thread, object);
    if object.class(thread).has_finalizer() && config().tuning.finalises {
        known::FINALIZER_REGISTER.call(thread, &[object.into()])?;
    }
    Ok(())
}

/// All that [`register`] does for an object with no finaliser. It reaches no safepoint.
pub fn track_if_reference(thread: &Thread, object: Handle) {
    if let Shape::Reference(_) = object.class(thread).shape() {
        heap::track_reference(thread, object);
    }
}
