//! Registering objects with the JDK's finaliser (JLS 12.6).

use crate::config::config;
use crate::heap::Handle;
use crate::model::known;
use crate::threads::{Result, Thread};
/// Has a new object's `finalize` run once it is unreachable, if its class has one.
pub fn register(thread: &mut Thread, object: Handle) -> Result<()> {
    if object.class(thread).has_finalizer() && config().tuning.finalises {
        known::FINALIZER_REGISTER.call(thread, &[object.into()])?;
    }
    Ok(())
}
