//! A thread's state word, the requests that others make of it, and the changes between states.
//!
//! A requester sets its bit and then reads the state; the thread sets its state and then reads the
//! bits. Both are sequentially consistent, so at least one sees the other.

use std::sync::atomic::{AtomicU8, AtomicU32, AtomicUsize, Ordering};

use bitflags::bitflags;
use num_enum::FromPrimitive;
use parking_lot::{Condvar, Mutex};

use super::{JavaThread, Thread, monitor};
use crate::replay::{self, fork};

/// What a thread is executing. A safepoint waits only for threads in the states `Vm` and `Java`.
#[derive(Clone, Copy, PartialEq, Eq, Debug, FromPrimitive)]
#[repr(u8)]
pub enum State {
    /// Waiting, without access to the heap.
    #[num_enum(default)]
    Blocked,
    /// Running C code, which reaches the heap only through JNI.
    Native,
    /// Running the VM's own code.
    Vm,
    /// Running interpreted or compiled Java code.
    Java,
}

impl State {
    /// Whether others may go ahead without the thread.
    pub fn is_safe(self) -> bool {
        matches!(self, State::Blocked | State::Native)
    }
}

bitflags! {
    /// What other threads ask of a thread. It sees them at its next poll or call.
    #[derive(Clone, Copy)]
    pub struct Request: u32 {
        /// Stay in a safe state, for a collection or an inspection.
        const HOLD = 1;
        /// The suspend count is above zero.
        const SUSPEND = 2;
        /// An asynchronous exception is waiting.
        const THROW = 4;
        /// Every call is to take the slow path, where tools see it.
        const WATCH_CALLS = 8;
        /// Every call is to take the slow path, where the stack is measured.
        const MEASURE_CALLS = 16;

        /// The thread is to interpret until it allocates, so that a replay finds the same allocation.
        const LOG_ALLOCATION = 32;
        /// An asynchronous exception is waiting for a tick, since polls differ between the tiers.
        const THROW_AT_TICK = 64;
        /// The thread is to interpret, and to leave the loop before each access to memory, where a hunt may preempt it.
        const WATCH_ACCESSES = 128;
        /// The thread is to interpret from now on.
        const NO_MACHINE_CODE = 256;
        const SLOW_CALLS = !Self::THROW_AT_TICK.bits();
        /// Those under which the thread enters no compiled code.
        const INTERPRET = Self::WATCH_CALLS.bits()
            | Self::LOG_ALLOCATION.bits()
            | Self::WATCH_ACCESSES.bits()
            | Self::NO_MACHINE_CODE.bits();
        const STOP = Self::HOLD.bits() | Self::SUSPEND.bits();
        const POLL = Self::STOP.bits() | Self::THROW.bits();
    }
}

#[derive(Default)]
pub struct Control {
    state: AtomicU8,
    requests: AtomicU32,
    /// A call whose frame would end past this takes the slow path. A request sets it to zero.
    call_limit: AtomicUsize,
    suspend_count: Mutex<u32>,
    released: Condvar,
    /// Whether the count includes the suspension that does not nest.
    is_suspended_once: Mutex<bool>,
}

impl Control {
    pub const REQUESTS: usize = std::mem::offset_of!(Self, requests);
    pub const CALL_LIMIT: usize = std::mem::offset_of!(Self, call_limit);

    #[inline(always)]
    pub fn is_requested(&self, request: Request) -> bool {
        self.requests.load(Ordering::SeqCst) & request.bits() != 0
    }

    pub fn request(&self, request: Request) {
        self.requests.fetch_or(request.bits(), Ordering::SeqCst);
        self.call_limit.store(0, Ordering::SeqCst);
    }

    pub fn withdraw(&self, request: Request) {
        self.requests.fetch_and(!request.bits(), Ordering::SeqCst);
    }

    pub fn set(&self, request: Request, is_on: bool) {
        if is_on { self.request(request) } else { self.withdraw(request) }
    }

    pub(super) fn release_hold(&self) {
        // No thread waits in a fork, and one that is not there may have left the lock held.
        if fork::is_fork() {
            return self.withdraw(Request::HOLD);
        }
        let _waiters = self.suspend_count.lock();
        self.withdraw(Request::HOLD);
        self.released.notify_all();
    }

    #[inline(always)]
    pub fn call_limit(&self) -> usize {
        self.call_limit.load(Ordering::Relaxed)
    }

    /// Lets calls take the fast path up to `limit`, unless a request is waiting.
    pub fn reset_call_limit(&self, limit: usize) {
        if self.call_limit() != limit && !self.is_requested(Request::SLOW_CALLS) {
            self.call_limit.store(limit, Ordering::SeqCst);
            if self.is_requested(Request::SLOW_CALLS) {
                self.call_limit.store(0, Ordering::SeqCst);
            }
        }
    }

    /// Sends the next call down the slow path, which reads the stack's limit afresh.
    pub fn invalidate_call_limit(&self) {
        self.call_limit.store(0, Ordering::Relaxed);
    }
}

impl JavaThread {
    /// The thread's state. That of another thread may change at any moment.
    pub fn state(&self) -> State {
        self.control.state.load(Ordering::SeqCst).into()
    }

    /// How many [suspensions](Self::suspend) have not been resumed yet.
    pub fn suspend_count(&self) -> u32 {
        *self.control.suspend_count.lock()
    }

    /// Raises the suspend count. The thread stops at its next poll or change of state.
    pub fn suspend(&self) {
        let mut count = self.control.suspend_count.lock();
        *count += 1;
        self.control.request(Request::SUSPEND);
    }

    /// Lowers the suspend count, if it is above zero.
    pub fn resume(&self) {
        let mut count = self.control.suspend_count.lock();
        *count = count.saturating_sub(1);
        if *count == 0 {
            self.control.withdraw(Request::SUSPEND);
            self.control.released.notify_all();
        }
    }

    /// The suspension that `Thread.suspend` and JVMTI share, which does not nest. False if it is already in effect.
    pub fn suspend_once(&self) -> bool {
        let mut stands = self.control.is_suspended_once.lock();
        let is_new = !std::mem::replace(&mut *stands, true);
        if is_new {
            self.suspend();
        }
        is_new
    }

    /// Undoes [`JavaThread::suspend_once`]. False if there was nothing to undo.
    pub fn resume_once(&self) -> bool {
        let mut stands = self.control.is_suspended_once.lock();
        let has_stood = std::mem::take(&mut *stands);
        if has_stood {
            self.resume();
        }
        has_stood
    }
}

impl Thread {
    /// Sets or clears [`Request::WATCH_ACCESSES`].
    #[inline]
    pub(crate) fn watch_accesses(&self, is_on: bool) {
        if is_on != self.control.is_requested(Request::WATCH_ACCESSES) {
            self.control.set(Request::WATCH_ACCESSES, is_on);
            let stack = &self.context().stack;
            self.frames().filter(|_| is_on).for_each(|frame| stack.mark_for_deoptimisation(frame));
        }
    }

    /// Moves between Java and VM, or to a safe state.
    #[inline(always)]
    pub(crate) fn set_state(&self, state: State) {
        self.control.state.store(state as u8, Ordering::Release);
    }

    /// Comes back from a safe state, waiting for as long as the thread is held or suspended.
    #[inline]
    pub(crate) fn enter_vm(&mut self) {
        self.enter_vm_unless(Request::STOP);
    }

    /// Comes back from a safe state straight into Java code. If this fails, the thread has been asked to stop, and must
    /// touch nothing until it is safe again.
    #[inline(always)]
    pub(crate) fn try_enter_java(&self) -> bool {
        self.control.state.swap(State::Java as u8, Ordering::SeqCst);
        !self.control.is_requested(Request::STOP)
    }

    /// Comes back from a safe state without stopping for a suspension.
    pub(super) fn enter_vm_even_if_suspended(&mut self) {
        self.enter_vm_unless(Request::HOLD);
    }

    #[inline]
    fn enter_vm_unless(&mut self, request: Request) {
        let previous = self.control.state.swap(State::Vm as u8, Ordering::SeqCst);
        if self.control.is_requested(request) {
            self.wait_out(request, previous);
        }
    }

    #[cold]
    fn wait_out(&mut self, request: Request, safe_state: u8) {
        let control = &self.control;
        while control.is_requested(request) {
            control.state.store(safe_state, Ordering::SeqCst);
            // In a replay the log says who gets a monitor.
            let was_suspended = control.is_requested(Request::SUSPEND);
            if was_suspended && !replay::is_replay() {
                monitor::pass_on_wakeup(self);
            }
            let mut lock = control.suspend_count.lock();
            // A thread that has been suspended just now has yet to pass its wake-up on.
            if control.is_requested(request)
                && control.is_requested(Request::SUSPEND) == was_suspended
            {
                control.released.wait(&mut lock);
            }
            drop(lock);
            control.state.store(State::Vm as u8, Ordering::SeqCst);
        }
    }

    /// Runs `work`, which may take any time, while the collector and debuggers go ahead.
    pub fn blocking<R>(&mut self, work: impl FnOnce() -> R) -> R {
        self.while_safe(State::Blocked, work)
    }

    #[inline]
    pub(crate) fn while_safe<R>(&mut self, state: State, work: impl FnOnce() -> R) -> R {
        self.set_state(state);
        let result = work();
        self.enter_vm();
        result
    }

    /// A safepoint: waits here if the thread is held or suspended.
    #[inline]
    pub fn poll(&mut self) {
        if self.control.is_requested(Request::STOP) {
            self.blocking(|| ());
        }
    }
}
