//! `sleep`, `park`, interrupts and the VM's own waits, and what others see of a thread that waits.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::{Exception, JavaThread, Result, Status, Stopped, Thread};
use crate::heap::{Handle, Obj};
use crate::model::known;
use crate::platform::clock::Deadline;

/// What a thread is waiting for.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Blocker {
    /// A monitor that another thread owns.
    MonitorEnter,
    /// A notification, in `Object.wait`.
    ObjectWait,
    /// A permit, in `LockSupport.park`.
    Park,
    /// The end of a `Thread.sleep`.
    Sleep,
    /// A class that another thread is initialising.
    ClassInitialisation,
    /// Something of the VM's own, during which the thread counts as running.
    Internal,
}

impl JavaThread {
    /// What the thread is waiting for, if it is waiting.
    pub fn blocker(&self) -> Option<Blocker> {
        *self.parker.blocker.lock()
    }

    pub(super) fn set_blocker(&self, blocker: Option<Blocker>) {
        *self.parker.blocker.lock() = blocker;
    }

    /// The monitor, or the mirror of the class, that the thread is waiting for.
    pub(crate) fn awaited<'t>(&self, thread: &'t Thread) -> Option<Obj<'t>> {
        self.parker.subject.get(thread)
    }
}

impl Stopped<'_> {
    pub fn status(&self) -> Status {
        self.object().map_or(Status::Runnable, Status::of)
    }
}

impl Thread {
    /// Shows others what the thread is waiting for while `wait` runs.
    pub(crate) fn waiting_for<R>(
        &mut self,
        blocker: Blocker,
        subject: Option<Handle>,
        deadline: Option<Deadline>,
        wait: impl FnOnce(&mut Thread) -> R,
    ) -> R {
        self.begin_waiting(blocker, subject, deadline);
        let result = wait(self);
        self.end_waiting(blocker);
        result
    }

    pub(super) fn begin_waiting(
        &self,
        blocker: Blocker,
        subject: Option<Handle>,
        deadline: Option<Deadline>,
    ) {
        self.parker.subject.set(subject.map(|subject| subject.get(self)));
        self.statistics.waits_in(blocker).inspect(|waits| waits.begin());
        self.set_blocker(Some(blocker));
        self.set_status(Status::while_in(blocker, deadline));
    }

    pub(super) fn end_waiting(&self, blocker: Blocker) {
        self.statistics.waits_in(blocker).inspect(|waits| waits.end());
        self.set_status(Status::Runnable);
        self.set_blocker(None);
        self.parker.subject.set(None);
    }

    pub(crate) fn is_interrupted(&self) -> bool {
        self.object()
            .is_some_and(|object| object.get(self).get::<u8>(&known::THREAD_INTERRUPTED) != 0)
    }

    /// Clears the interrupt status, and tells whether it was set.
    pub(super) fn take_interrupt(&self) -> bool {
        let object = self.object().filter(|_| self.is_interrupted());
        object.inspect(|object| object.get(self).set(&known::THREAD_INTERRUPTED, 0_u8)).is_some()
    }
}

/// Sets a thread's interrupt status and ends its wait.
pub fn interrupt(thread: &Thread, object: Obj) {
    object.set(&known::THREAD_INTERRUPTED, 1_u8);
    if let Some(target) = super::find(thread, object) {
        unpark(&target);
    }
}

pub fn sleep(thread: &mut Thread, duration: Duration) -> Result<()> {
    let deadline = Some(Deadline::after(duration));
    let was_interrupted = thread.waiting_for(Blocker::Sleep, None, deadline, |thread| {
        loop {
            thread.check_async_exception()?;
            if thread.take_interrupt() {
                return Ok(true);
            }
            if !thread.block(deadline) {
                return Ok(false);
            }
        }
    })?;
    if was_interrupted {
        return Err(thread.throw(Exception::Interrupted, "sleep interrupted"));
    }
    Ok(())
}

pub fn park(thread: &mut Thread, timeout: Option<Duration>) -> Result<()> {
    let may_go = |thread: &Thread| {
        thread.parker.permit.swap(false, Ordering::SeqCst) || thread.is_interrupted()
    };
    if may_go(thread) {
        return Ok(());
    }
    let deadline = timeout.map(Deadline::after);
    thread.waiting_for(Blocker::Park, None, deadline, |thread| {
        loop {
            thread.check_async_exception()?;
            let is_late = !thread.block(deadline);
            if may_go(thread) || is_late {
                return Ok(());
            }
        }
    })
}

pub fn unpark(target: &JavaThread) {
    // The JDK wakes a virtual thread that is pinned through its carrier.
    if let Some(virtual_thread) = &*target.mounted.0.lock() {
        unpark(virtual_thread);
    }
    if !target.parker.permit.swap(true, Ordering::SeqCst) || target.blocker().is_some() {
        target.wake();
    }
}

/// Why [`wait_interruptibly`] has returned.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Awakening {
    /// The condition is true.
    Met,
    /// The deadline has passed.
    TimedOut,
    /// The interrupt status has been cleared.
    Interrupted,
}

/// Waits for a tool's condition. Whoever makes it true calls [`wake`]. The thread's status stays.
pub fn wait_interruptibly(
    thread: &mut Thread,
    deadline: Option<Instant>,
    is_met: impl Fn() -> bool,
) -> Awakening {
    let deadline = deadline.map(|at| Deadline::after(at.saturating_duration_since(Instant::now())));
    let outer = thread.blocker();
    thread.set_blocker(outer.or(Some(Blocker::Internal)));
    let awakening = loop {
        if is_met() {
            break Awakening::Met;
        } else if thread.take_interrupt() {
            break Awakening::Interrupted;
        } else if !thread.block(deadline) {
            break Awakening::TimedOut;
        }
    };
    thread.set_blocker(outer);
    // A wake-up may have been meant for a wait further out.
    thread.wake();
    awakening
}

pub fn wake(target: &JavaThread) {
    target.wake();
}

/// Threads that wait for some condition of the VM's own.
pub struct WaitList(Mutex<Vec<Arc<JavaThread>>>);

impl WaitList {
    pub const fn new() -> Self {
        Self(Mutex::new(Vec::new()))
    }

    /// Call this after making a condition true.
    pub fn wake_all(&self) {
        self.0.lock().iter().for_each(|waiter| waiter.wake());
    }

    pub fn wait_until(
        &self,
        thread: &mut Thread,
        blocker: Blocker,
        is_met: impl Fn() -> bool,
    ) -> Result<()> {
        self.wait_on(thread, blocker, None, |_| is_met())
    }

    pub fn wait_on(
        &self,
        thread: &mut Thread,
        blocker: Blocker,
        subject: Option<Handle>,
        is_met: impl Fn(&Thread) -> bool,
    ) -> Result<()> {
        self.0.lock().push(thread.shared());
        let result = thread.waiting_for(blocker, subject, None, |thread| {
            while !is_met(thread) {
                thread.check_async_exception()?;
                thread.block(None);
            }
            Ok(())
        });
        self.0.lock().retain(|waiter| waiter.id() != thread.id());
        result
    }
}
