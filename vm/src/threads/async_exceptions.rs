//! Asynchronous exceptions: those that a tool or `Thread.stop` has another thread throw at its next poll or wait.

use super::Request;
use crate::config::config;
use crate::heap::Global;
use crate::threads::{Exception, JavaThread, Thread};

/// An exception that another thread wants thrown in this one.
pub(crate) enum AsyncException {
    Throw(Global),
    /// Ends the debugger's invoke at this level, and is dropped if that has already ended.
    CancelInvoke {
        level: usize,
    },
}

/// The pending ones: at most one exception and one cancellation.
#[derive(Default)]
pub(super) struct AsyncExceptions {
    exception: Option<Global>,
    cancelled_level: Option<usize>,
}

impl AsyncExceptions {
    fn is_empty(&self) -> bool {
        self.exception.is_none() && self.cancelled_level.is_none()
    }
}

impl JavaThread {
    #[inline]
    pub(crate) fn has_async_exception(&self) -> bool {
        self.control.is_requested(Request::THROW | Request::THROW_AT_TICK)
    }

    /// Has the exception thrown at this thread's next poll or wait.
    pub(crate) fn throw_async(&self, request: AsyncException) {
        self.change_async_exceptions(|waiting| match request {
            AsyncException::Throw(exception) => waiting.exception = Some(exception),
            AsyncException::CancelInvoke { level } => waiting.cancelled_level = Some(level),
        });
        self.wake();
    }

    /// Keeps the request to throw raised for exactly as long as an asynchronous exception waits.
    fn change_async_exceptions<R>(&self, change: impl FnOnce(&mut AsyncExceptions) -> R) -> R {
        let mut waiting = self.async_exceptions.lock();
        let result = change(&mut waiting);
        let request = if config().counts_ticks { Request::THROW_AT_TICK } else { Request::THROW };
        if waiting.is_empty() {
            self.control.withdraw(request);
        } else {
            self.control.request(request);
        }
        result
    }
}

impl Thread {
    /// Whether the innermost invoke has been cancelled. Any other exception goes on waiting.
    pub(crate) fn take_cancellation(&self) -> bool {
        let level = self.context().invoke_level.get();
        self.change_async_exceptions(|waiting| {
            waiting.cancelled_level.take_if(|meant| *meant == level).is_some()
        })
    }

    /// Forgets a cancellation that has come too late for the invoke at `level`.
    pub(crate) fn drop_cancellation(&self, level: usize) {
        self.change_async_exceptions(|waiting| {
            waiting.cancelled_level.take_if(|meant| *meant == level)
        });
    }

    /// Runs `work` untouched by an asynchronous exception that is already waiting. That one is meant for the
    /// frames further out, and waits again afterwards unless a newer one of its sort has come.
    pub(crate) fn setting_async_exceptions_aside<R>(
        &mut self,
        work: impl FnOnce(&mut Thread) -> R,
    ) -> R {
        let outer = self.change_async_exceptions(std::mem::take);
        let result = work(self);
        self.change_async_exceptions(|waiting| {
            waiting.exception = waiting.exception.take().or(outer.exception);
            waiting.cancelled_level = waiting.cancelled_level.or(outer.cancelled_level);
        });
        result
    }

    /// Throws what another thread has asked for, if anything.
    pub(crate) fn check_async_exception(&mut self) -> super::Result<()> {
        if !self.has_async_exception() {
            return Ok(());
        }
        let level = self.context().invoke_level.get();
        // A cancellation goes first, so that the invoke that it ends does not swallow the other.
        let next = self.change_async_exceptions(|waiting| match waiting.cancelled_level.take() {
            Some(meant) if meant == level => Some(AsyncException::CancelInvoke { level }),
            _ => waiting.exception.take().map(AsyncException::Throw),
        });
        match next {
            Some(AsyncException::Throw(exception)) => {
                Err(self.throw_object(exception.handle(self)))
            }
            Some(AsyncException::CancelInvoke { .. }) => {
                Err(self.setting_async_exceptions_aside(|thread| {
                    thread.throw_bare(Exception::ThreadDeath)
                }))
            }
            None => Ok(()),
        }
    }
}
