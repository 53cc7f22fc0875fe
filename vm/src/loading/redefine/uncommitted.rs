//! Keeping other threads out of changed methods while their redefinition may still be undone.
//!
//! Such a method has no entry and nothing is compiled, so each call of it takes the interpreter's slow path. A thread
//! that holds a monitor is let in, since an initialiser may need that monitor. It waits at a new static field instead.

use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::Mutex;
use rustc_hash::FxHashSet;

use crate::model::Method;
use crate::threads::{Blocker, Result, Thread, ThreadId, WaitList, World, monitor};

/// The methods that each redefining thread has added or changed, oldest first.
static CHANGES: Mutex<Vec<(ThreadId, FxHashSet<&'static Method>)>> = Mutex::new(Vec::new());
static HAS_CHANGES: AtomicBool = AtomicBool::new(false);
static ENDED: WaitList = WaitList::new();

/// Calls go on when this is dropped.
pub struct Uncommitted(ThreadId);

impl Uncommitted {
    pub fn new(world: &World, changed: FxHashSet<&'static Method>) -> Self {
        let owner = world.current().id();
        CHANGES.lock().push((owner, changed));
        HAS_CHANGES.store(true, Ordering::Release);
        Self(owner)
    }
}

impl Drop for Uncommitted {
    fn drop(&mut self) {
        let mut changes = CHANGES.lock();
        if let Some(newest) = changes.iter().rposition(|(owner, _)| *owner == self.0) {
            changes.remove(newest);
        }
        HAS_CHANGES.store(!changes.is_empty(), Ordering::Release);
        drop(changes);
        ENDED.wake_all();
    }
}

#[inline]
pub fn exists() -> bool {
    HAS_CHANGES.load(Ordering::Acquire)
}

/// Whether `thread` has to [`wait`] before it calls `method`.
#[inline]
pub fn bars(thread: &Thread, method: &'static Method) -> bool {
    exists() && is_changed_by_another(thread, method) && monitor::innermost_holder(thread).is_none()
}

/// Afterwards the call may select another method.
#[cold]
pub fn wait(thread: &mut Thread, method: &'static Method) -> Result<()> {
    let mirror = thread.mirror(method.class());
    let has_ended = |thread: &Thread| !is_changed_by_another(thread, method);
    ENDED.wait_on(thread, Blocker::ClassInitialisation, Some(mirror), has_ended)
}

/// Two redefining threads must not wait for each other.
fn is_changed_by_another(thread: &Thread, method: &'static Method) -> bool {
    let changes = CHANGES.lock();
    changes.iter().all(|(owner, _)| *owner != thread.id())
        && changes.iter().any(|(_, changed)| changed.contains(method))
}
