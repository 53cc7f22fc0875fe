//! Where a thread blocks to sleep, park, wait or enter a monitor, and where it is woken. A held or suspended thread
//! waits in `threads::state` instead.
//!
//! A wake-up carries no meaning. Every waiter tests its own condition in the VM, blocks until it is woken or
//! its deadline has passed, and tests again.

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};

use parking_lot::{Condvar, Mutex};

use super::{Blocker, JavaThread, Thread, unmounting};
use crate::heap::ThreadRoot;
use crate::platform::clock::Deadline;
use crate::replay;
use crate::replay::Event;
use crate::replay::{fork, hunt};

#[derive(Default)]
pub(super) struct Parker {
    is_woken: Mutex<bool>,
    wakeup: Condvar,
    /// Set under the lock of `is_woken` by a virtual thread that waits without a carrier.
    is_unmounted: AtomicBool,
    /// The permit of `LockSupport`.
    pub permit: AtomicBool,
    pub blocker: Mutex<Option<Blocker>>,
    /// A root: the monitor or the class that the thread is waiting for.
    pub subject: ThreadRoot,
    /// The key of the monitor queue that the thread is in or was just woken from, or zero.
    pub queue: AtomicU32,
}

impl Parker {
    pub fn end_unmounted_wait(&self) {
        self.is_unmounted.store(false, Ordering::SeqCst);
        *self.is_woken.lock() = false;
    }
}

impl JavaThread {
    /// Whether a wake-up is waiting to be used.
    pub(crate) fn is_woken(&self) -> bool {
        *self.parker.is_woken.lock()
    }

    pub(crate) fn wake(&self) {
        // No thread waits in a fork, and one that is not there may have left the lock held.
        if fork::is_fork() {
            return;
        }
        *self.parker.is_woken.lock() = true;
        self.parker.wakeup.notify_one();
        if self.parker.is_unmounted.swap(false, Ordering::SeqCst) {
            unmounting::note_woken(self);
        }
    }
}

impl Thread {
    /// Blocks until the thread is woken, which may have happened already. False if the time ran out.
    pub(crate) fn block(&mut self, deadline: Option<Deadline>) -> bool {
        if deadline.is_none() {
            fork::forbid("waits for another thread");
        }
        let is_hunted = hunt::is_active() && replay::is_logged(self);
        replay::blocking_input(self, Event::Wake, |thread| {
            if is_hunted {
                hunt::block(thread, deadline);
            }
            // In a hunt the wait is over by now, unless the recording has ended.
            thread.block_os_thread(deadline)
        })
    }

    pub(crate) fn has_passed(&self, deadline: Deadline) -> bool {
        replay::input(self, Event::Timeout, || deadline.has_passed())
    }

    /// Has the next wake-up go to the virtual threads' scheduler. False if the thread has been woken already.
    pub(super) fn begin_unmounted_wait(&self) -> bool {
        let is_woken = self.parker.is_woken.lock();
        let must_wait = replay::input(self, Event::Wake, || !*is_woken);
        self.parker.is_unmounted.store(must_wait, Ordering::SeqCst);
        must_wait
    }

    fn block_os_thread(&mut self, deadline: Option<Deadline>) -> bool {
        let shared = self.shared();
        self.blocking(|| {
            let parker = &shared.parker;
            let mut is_woken = parker.is_woken.lock();
            while !*is_woken {
                match deadline {
                    None => parker.wakeup.wait(&mut is_woken),
                    Some(deadline)
                        if parker
                            .wakeup
                            .wait_for(&mut is_woken, deadline.remaining())
                            .timed_out() =>
                    {
                        break;
                    }
                    Some(_) => {}
                }
            }
            std::mem::take(&mut *is_woken)
        })
    }
}
