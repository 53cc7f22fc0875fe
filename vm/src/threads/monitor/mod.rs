//! Object monitors.
//!
//! The lock word names the owner, and has a bit that says others are queued. Recursion is counted by
//! the owner's list of lock records. Waiters queue in a table keyed by identity hash, which does not
//! change when the object moves, so no monitor is ever inflated or has to be reclaimed.

mod queues;
mod waiting;

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

pub(super) use queues::pass_on_wakeup;
pub use queues::{Notify, notify};
pub(super) use waiting::Wait;
pub use waiting::{Resumed, enter, resume, spin_to_enter, wait};

use super::{Exception, JavaThread, LockRecord, Result, Stopped, Thread, Thrown, owners};
use crate::heap::{Handle, Obj, ThreadRoot};
use crate::stack::FrameKey;

/// What tools are told of a monitor.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum MonitorChange {
    /// The thread is about to wait for a monitor that another owns.
    ContendedEnter,
    /// The thread has entered the monitor that it waited for.
    ContendedEntered,
    /// A timeout of zero means none.
    Wait {
        /// The longest that `Object.wait` was asked to wait.
        timeout: Duration,
    },
    /// A wait in `Object.wait` has ended.
    Waited {
        /// Whether it was the timeout that ended it.
        timed_out: bool,
    },
}

const CONTENDED: u32 = 2;
pub const OWNER_SHIFT: u32 = 2;

#[inline(always)]
fn try_acquire(owner: &JavaThread, object: Obj) -> bool {
    let word = object.lock_word();
    let mine = owner.owner_number() << OWNER_SHIFT;
    let free = word.load(Ordering::Relaxed) & CONTENDED;
    word.compare_exchange(free, mine | free, Ordering::Acquire, Ordering::Relaxed).is_ok()
}

#[inline(always)]
fn owner_number(object: Obj) -> u32 {
    object.lock_word().load(Ordering::Relaxed) >> OWNER_SHIFT
}

#[inline(always)]
pub fn is_held_by(thread: &JavaThread, object: Obj) -> bool {
    owner_number(object) == thread.owner_number()
}

pub fn owner(object: Obj) -> Option<Arc<JavaThread>> {
    owners::find(owner_number(object))
}

/// Enters the monitor if that needs no wait.
#[inline(always)]
pub fn try_enter(thread: &Thread, object: Obj, frame: Option<FrameKey>) -> bool {
    let is_reentry = is_held_by(thread, object);
    let is_entered = is_reentry || try_acquire(thread, object);
    if is_entered {
        thread.context().locks.borrow_mut().push(LockRecord {
            object: ThreadRoot::new(object),
            frame,
            is_reentry,
        });
    }
    is_entered
}

#[inline(always)]
fn release(current: &Thread, owner: &JavaThread, object: Obj) {
    let mine = owner.owner_number() << OWNER_SHIFT;
    if object.lock_word().compare_exchange(mine, 0, Ordering::Release, Ordering::Relaxed).is_err() {
        queues::release_contended(current, object);
    }
}

/// Leaves the monitor once. False if the thread does not own it.
#[inline(always)]
pub fn try_exit(thread: &Thread, object: Obj) -> bool {
    let mut locks = thread.context().locks.borrow_mut();
    let Some(index) = locks.iter().rposition(|record| record.object.address() == object.address())
    else {
        return false;
    };
    let record = locks.remove(index);
    if !record.is_reentry {
        release(thread, thread, object);
    }
    true
}

pub fn exit(thread: &mut Thread, object: Handle) -> Result<()> {
    if try_exit(thread, object.get(thread)) { Ok(()) } else { Err(not_owner(thread)) }
}

fn not_owner(thread: &mut Thread) -> Thrown {
    thread.throw(Exception::IllegalMonitorState, "current thread is not owner")
}

/// Undoes the entries that `frame` made, or JNI's for `None`, and returns how many there were.
pub fn exit_all(current: &Thread, owner: Stopped, frame: Option<FrameKey>) -> usize {
    let mut locks = owner.context().locks.borrow_mut();
    let mut count = 0;
    let mut index = locks.len();
    while index > 0 {
        index -= 1;
        match locks[index].frame {
            holder if holder == frame => {}
            Some(_) if frame.is_some() => break,
            _ => continue,
        }
        let record = locks.remove(index);
        count += 1;
        if !record.is_reentry {
            match locks[index..]
                .iter_mut()
                .find(|later| later.object.address() == record.object.address())
            {
                Some(later) => later.is_reentry = false,
                None => release(current, &owner, record.object(current)),
            }
        }
    }
    count
}

/// Leaves the one monitor that the top frame holds. False if it holds none, or more.
#[inline]
pub fn try_exit_sole(thread: &Thread, frame: FrameKey) -> bool {
    let mut locks = thread.context().locks.borrow_mut();
    let is_own = |record: &LockRecord| record.frame == Some(frame);
    let holds_more = locks.iter().rev().nth(1).is_some_and(is_own);
    if holds_more || !locks.last().is_some_and(is_own) {
        return false;
    }
    let last = locks.len() - 1;
    let record = locks.remove(last);
    if !record.is_reentry {
        release(thread, thread, record.object(thread));
    }
    true
}

/// The innermost frame that has entered a monitor and not left it.
#[inline]
pub fn innermost_holder(thread: &Thread) -> Option<FrameKey> {
    thread.context().locks.borrow().iter().rev().find_map(|record| record.frame)
}

/// How many entries the top frame, whose key this is, has made and not undone.
pub fn count_of(thread: &Thread, frame: FrameKey) -> usize {
    let locks = thread.context().locks.borrow();
    locks.iter().rev().filter_map(|record| record.frame).take_while(|&key| key == frame).count()
}

/// Runs `work` inside the monitor.
pub fn holding<R>(
    thread: &mut Thread,
    object: Handle,
    work: impl FnOnce(&mut Thread) -> Result<R>,
) -> Result<R> {
    enter(thread, object, None)?;
    let result = work(thread);
    try_exit(thread, object.get(thread));
    result
}

#[cfg(test)]
mod tests;
