//! Unmounting a virtual thread that waits for a monitor (JDK 25). For an ordinary yield, and for what pins a thread to
//! its carrier, see `continuation::request_yield` and `continuation::pinned`.
//!
//! The thread stores the reason in `VirtualThread.state`, and yields. Whoever wakes it puts it on a list, from which
//! a thread of the JDK's hands it back to the scheduler. As everywhere, a needless wake-up does no harm.

use std::collections::VecDeque;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::fence;

use parking_lot::Mutex;

use super::{Blocker, JavaThread, Result, Status, Thread, WaitList, continuation, owners};
use crate::heap::{Handle, Obj};
use crate::image::release;
use crate::model::known::known_classes;
use crate::platform::clock::Deadline;
use crate::replay;
use crate::replay::Event;

known_classes! {
    VIRTUAL_THREAD = "java/lang/VirtualThread" {
        STATE = "state",
        IS_NOTIFIED = "notified",
        IS_LISTED = "onWaitingList",
        TIMEOUT_MILLIS = "timeout",
    }
}

/// Values of `VirtualThread.state`. After an unmount the JDK turns `BLOCKING` into `BLOCKED`, and so on for each pair.
const BLOCKING: i32 = 12;
const BLOCKED: i32 = 13;
const WAITING: i32 = 15;
const WAIT: i32 = 16;
const TIMED_WAITING: i32 = 17;
const TIMED_WAIT: i32 = 18;

/// The owner numbers of the threads that have been woken while unmounted.
static WOKEN: Mutex<VecDeque<u32>> = Mutex::new(VecDeque::new());
static SOME_WOKEN: WaitList = WaitList::new();

/// Whether this is a virtual thread, on a JDK where monitors do not pin it to its carrier.
pub(super) fn applies_to(thread: &Thread) -> bool {
    thread.is_virtual() && release::unmounts_at_monitors() && thread.object().is_some()
}

/// Whether the thread could leave its carrier to wait for a monitor now.
pub(super) fn is_possible(thread: &Thread) -> bool {
    applies_to(thread) && continuation::pinned(thread).is_none()
}

/// Has the thread leave its carrier until it is woken, is interrupted in `Object.wait`, or is due.
/// False if it has been woken already. [`is_possible`] must hold, and the caller must return
/// to the interpreter without reaching a safepoint.
pub(super) fn try_unmount(thread: &Thread, deadline: Option<Deadline>) -> bool {
    let object = thread.object().expect("it is a virtual thread").get(thread);
    object.set(&IS_NOTIFIED, 0_u8);
    if !thread.begin_unmounted_wait() {
        return false;
    }
    let reason = match (thread.blocker(), deadline) {
        (Some(Blocker::ObjectWait), None) => WAITING,
        (Some(Blocker::ObjectWait), Some(deadline)) => {
            let left = replay::input(thread, Event::Timeout, || deadline.remaining().as_millis());
            object.set(&TIMEOUT_MILLIS, i64::try_from(left + 1).unwrap_or(i64::MAX));
            TIMED_WAITING
        }
        _ => BLOCKING,
    };
    object.atomic_int(&STATE).store(reason, SeqCst);
    thread.set_status(Status::Runnable);
    thread.context().stack.begin_unmount();
    true
}

pub(super) fn note_woken(thread: &JavaThread) {
    WOKEN.lock().push_back(thread.owner_number());
    SOME_WOKEN.wake_all();
}

/// Waits for a virtual thread that the JDK should unblock.
pub fn next_woken(thread: &mut Thread) -> Result<Handle> {
    loop {
        SOME_WOKEN.wait_until(thread, Blocker::Internal, || !WOKEN.lock().is_empty())?;
        let number = WOKEN.lock().pop_front();
        let woken = number.and_then(owners::find).filter(|woken| woken.is_virtual());
        let Some(object) = woken.and_then(|woken| woken.java_object(thread)) else { continue };
        object.set(&IS_LISTED, 1_u8);
        end_wait(object);
        return Ok(thread.handle(object));
    }
}

/// Turns an unmounted `Object.wait` into a wait for the monitor.
pub(super) fn end_wait(virtual_thread: Obj) {
    // A scheduler that has yet to finish the unmounting sees this instead.
    virtual_thread.set(&IS_NOTIFIED, 1_u8);
    fence(SeqCst);
    let blocked = |now| matches!(now, WAIT | TIMED_WAIT).then_some(BLOCKED);
    let _ = virtual_thread.atomic_int(&STATE).fetch_update(SeqCst, SeqCst, blocked);
}
