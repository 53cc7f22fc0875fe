//! Asynchronous exceptions: those that a tool or `Thread.stop` has another thread throw at its next poll or wait.

use super::Request;
use crate::heap::Global;
use crate::threads::{Exception, JavaThread, Thread};

/// An exception that another thread wants thrown in this one.
pub(crate) enum Interruption {
    Throw(Global),
    /// Ends the debugger's invoke at this level, and is dropped if that has already ended.
    CancelInvoke {
        level: usize,
    },
}

/// The interruptions that wait, at most one of each sort.
#[derive(Default)]
pub(super) struct Interruptions {
    exception: Option<Global>,
    cancelled_level: Option<usize>,
}

impl Interruptions {
    fn is_empty(&self) -> bool {
        self.exception.is_none() && self.cancelled_level.is_none()
    }
}

impl JavaThread {
    /// Has the exception thrown at this thread's next poll or wait.
    pub(crate) fn interrupt_with(&self, interruption: Interruption) {
        self.change_interruptions(|waiting| match interruption {
            Interruption::Throw(exception) => waiting.exception = Some(exception),
            Interruption::CancelInvoke { level } => waiting.cancelled_level = Some(level),
        });
        self.wake();
    }

    /// Keeps the request to throw raised for exactly as long as an interruption waits.
    fn change_interruptions<R>(&self, change: impl FnOnce(&mut Interruptions) -> R) -> R {
        let mut waiting = self.interruptions.lock();
        let result = change(&mut waiting);
        if waiting.is_empty() {
            self.control.withdraw(Request::THROW);
        } else {
            self.control.request(Request::THROW);
        }
        result
    }
}

impl Thread {
    /// Forgets a cancellation that has come too late for the invoke at `level`.
    pub(crate) fn drop_cancellation(&self, level: usize) {
        self.change_interruptions(|waiting| {
            waiting.cancelled_level.take_if(|meant| *meant == level)
        });
    }

    /// Runs `work` untouched by an interruption that is already waiting. That one is meant for the
    /// frames further out, and waits again afterwards unless a newer one of its sort has come.
    pub(crate) fn setting_interruption_aside<R>(
        &mut self,
        work: impl FnOnce(&mut Thread) -> R,
    ) -> R {
        let outer = self.change_interruptions(std::mem::take);
        let result = work(self);
        self.change_interruptions(|waiting| {
            waiting.exception = waiting.exception.take().or(outer.exception);
            waiting.cancelled_level = waiting.cancelled_level.or(outer.cancelled_level);
        });
        result
    }

    /// Throws what another thread has asked for, if anything.
    pub(crate) fn check_interruption(&mut self) -> super::Result<()> {
        if !self.control.is_requested(Request::THROW) {
            return Ok(());
        }
        let level = self.context().invoke_level.get();
        // A cancellation goes first, so that the invoke that it ends does not swallow the other.
        let next = self.change_interruptions(|waiting| match waiting.cancelled_level.take() {
            Some(meant) if meant == level => Some(Interruption::CancelInvoke { level }),
            _ => waiting.exception.take().map(Interruption::Throw),
        });
        match next {
            Some(Interruption::Throw(exception)) => Err(self.throw_object(exception.handle(self))),
            Some(Interruption::CancelInvoke { .. }) => {
                Err(self
                    .setting_interruption_aside(|thread| thread.throw_bare(Exception::ThreadDeath)))
            }
            None => Ok(()),
        }
    }
}
