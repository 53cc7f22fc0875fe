//! Object monitors.
//!
//! The lock word names the owner, and has a bit that says others are queued. Recursion is counted by
//! the owner's list of lock records. Waiters queue in a table keyed by identity hash, which does not
//! change when the object moves, so no monitor is ever inflated or has to be reclaimed.

use std::cell::Cell;
use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::{Mutex, MutexGuard};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::blocking::deadline_after;
use super::lifecycle::Status;
use super::{Blocker, JavaThread, LockRecord, Request, Stopped, Thread, registry};
use crate::heap::{Handle, Obj};
use crate::runtime::{Exception, Result, Thrown};
use crate::stack::FrameKey;
use crate::tool;

const CONTENDED: u32 = 2;
pub const OWNER_SHIFT: u32 = 2;
const SPINS: u32 = 64;
const SHARDS: usize = 32;

struct Waiter {
    thread: Arc<JavaThread>,
    is_notified: AtomicBool,
}

/// The waiters of all objects that share one identity hash.
#[derive(Default)]
struct Queues {
    entering: VecDeque<Arc<Waiter>>,
    waiting: VecDeque<Arc<Waiter>>,
}

type Shard = FxHashMap<u32, Queues>;

static TABLE: [Mutex<Shard>; SHARDS] =
    [const { Mutex::new(Shard::with_hasher(FxBuildHasher)) }; SHARDS];

fn shard(key: u32) -> MutexGuard<'static, Shard> {
    TABLE[key as usize % SHARDS].lock()
}

#[inline(always)]
fn try_acquire(owner: &JavaThread, object: Obj) -> bool {
    let (word, mine) = (object.lock_word(), owner.owner_number() << OWNER_SHIFT);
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
    registry::by_owner_number(owner_number(object))
}

/// Enters the monitor if that needs no wait.
#[inline(always)]
pub fn try_enter(thread: &Thread, object: Obj, frame: Option<FrameKey>) -> bool {
    let is_reentry = is_held_by(thread, object);
    let is_entered = is_reentry || try_acquire(thread, object);
    if is_entered {
        thread.context().locks.borrow_mut().push(LockRecord {
            object: Cell::new(object.address()),
            frame,
            is_reentry,
        });
    }
    is_entered
}

/// Enters the monitor, unless an interruption ends the wait, or a tool sends `frame` elsewhere.
pub fn enter(thread: &mut Thread, object: Handle, frame: Option<FrameKey>) -> Result<()> {
    for _ in 0..SPINS {
        if try_enter(thread, object.get(thread), frame) {
            return Ok(());
        }
        std::hint::spin_loop();
    }
    tool::raise::monitor(thread, object, tool::MonitorChange::ContendedEnter);
    let is_still_wanted = |thread: &mut Thread| {
        if frame.is_some() && thread.context().stack.is_redirected.get() {
            return Ok(false);
        }
        thread.check_interruption().map(|()| true)
    };
    let queue = |thread: &mut Thread| acquire(thread, object, is_still_wanted);
    if !thread.waiting_for(Blocker::MonitorEnter, Some(object), false, queue)? {
        return Ok(());
    }
    let record =
        LockRecord { object: Cell::new(object.get(thread).address()), frame, is_reentry: false };
    thread.context().locks.borrow_mut().push(record);
    tool::raise::monitor(thread, object, tool::MonitorChange::ContendedEntered);
    Ok(())
}

/// Queues until the lock word is ours. `check` may give up before each wait, with false or an exception.
fn acquire(
    thread: &mut Thread,
    object: Handle,
    check: impl Fn(&mut Thread) -> Result<bool>,
) -> Result<bool> {
    let key = object.get(thread).identity_hash(thread);
    let waiter = Arc::new(Waiter { thread: thread.shared(), is_notified: AtomicBool::new(false) });
    thread.parker.queue.store(key, Ordering::SeqCst);
    let mut result = Ok(true);
    while !try_acquire(thread, object.get(thread)) {
        result = check(thread);
        if !matches!(result, Ok(true)) {
            pass_on_wakeup(thread);
            break;
        }
        let mut queues = shard(key);
        let mark_if_owned = |word: u32| (word >> OWNER_SHIFT != 0).then_some(word | CONTENDED);
        if object
            .get(thread)
            .lock_word()
            .fetch_update(Ordering::Relaxed, Ordering::Relaxed, mark_if_owned)
            .is_ok()
        {
            queues.entry(key).or_default().entering.push_back(waiter.clone());
            drop(queues);
            thread.block(None);
            leave_queues(key, &waiter);
        }
    }
    thread.parker.queue.store(0, Ordering::SeqCst);
    result
}

fn leave_queues(key: u32, waiter: &Arc<Waiter>) {
    let mut shard = shard(key);
    let Some(queues) = shard.get_mut(&key) else { return };
    queues.entering.retain(|other| !Arc::ptr_eq(other, waiter));
    queues.waiting.retain(|other| !Arc::ptr_eq(other, waiter));
    if queues.entering.is_empty() && queues.waiting.is_empty() {
        shard.remove(&key);
    }
}

/// A thread that was woken to take a monitor but will not, for now, lets the others try.
pub(super) fn pass_on_wakeup(thread: &JavaThread) {
    let key = thread.parker.queue.load(Ordering::SeqCst);
    if key != 0
        && let Some(queues) = shard(key).get_mut(&key)
    {
        queues.entering.drain(..).for_each(|waiter| waiter.thread.wake());
    }
}

#[inline(always)]
fn release(current: &Thread, owner: &JavaThread, object: Obj) {
    let mine = owner.owner_number() << OWNER_SHIFT;
    if object.lock_word().compare_exchange(mine, 0, Ordering::Release, Ordering::Relaxed).is_err() {
        release_contended(current, object);
    }
}

#[cold]
fn release_contended(current: &Thread, object: Obj) {
    let key = object.assigned_hash();
    let mut shard = shard(key);
    let mut word = 0;
    if let Some(Queues { entering, .. }) = shard.get_mut(&key) {
        // A suspended thread cannot use its wake-up yet, so the next one gets one too.
        while let Some(index) =
            entering.iter().position(|waiter| waiter.thread.awaited(current) == Some(object))
        {
            let Some(next) = entering.remove(index) else { break };
            next.thread.wake();
            if !next.thread.control.is_requested(Request::SUSPEND) {
                break;
            }
        }
        word = if entering.is_empty() { 0 } else { CONTENDED };
    }
    object.lock_word().store(word, Ordering::Release);
}

/// Leaves the monitor once. False if the thread does not own it.
#[inline(always)]
pub fn try_exit(thread: &Thread, object: Obj) -> bool {
    let mut locks = thread.context().locks.borrow_mut();
    let Some(index) = locks.iter().rposition(|record| record.object.get() == object.address())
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
            match locks[index..].iter_mut().find(|later| later.object == record.object) {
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

/// `Object.wait`.
pub fn wait(thread: &mut Thread, object: Handle, timeout: Option<Duration>) -> Result<()> {
    if !is_held_by(thread, object.get(thread)) {
        return Err(not_owner(thread));
    }
    tool::raise::monitor(
        thread,
        object,
        tool::MonitorChange::Wait { timeout: timeout.unwrap_or_default() },
    );
    let deadline = timeout.and_then(deadline_after);
    let key = object.get(thread).identity_hash(thread);
    let waiter = Arc::new(Waiter { thread: thread.shared(), is_notified: AtomicBool::new(false) });
    let is_notified = || waiter.is_notified.load(Ordering::SeqCst);
    let must_end =
        |thread: &Thread| thread.is_interrupted() || thread.control.is_requested(Request::THROW);
    let mut timed_out = false;
    if !must_end(thread) {
        thread.waiting_for(Blocker::ObjectWait, Some(object), timeout.is_some(), |thread| {
            shard(key).entry(key).or_default().waiting.push_back(waiter.clone());
            thread.parker.queue.store(key, Ordering::SeqCst);
            release(thread, thread, object.get(thread));
            while !is_notified() && !must_end(thread) && !timed_out {
                timed_out = !thread.block(deadline);
            }
            leave_queues(key, &waiter);
            if tool::raise::Topic::Monitor.is_watched() {
                // Tools hear of the wait's end first, and may stop the thread there.
                pass_on_wakeup(thread);
                thread.parker.queue.store(0, Ordering::SeqCst);
                return Ok(false);
            }
            thread.set_blocker(Some(Blocker::MonitorEnter));
            thread.set_status(Status::Blocked);
            acquire(thread, object, |_| Ok(true))
        })?;
    }
    tool::raise::monitor(
        thread,
        object,
        tool::MonitorChange::Waited { timed_out: timed_out && !is_notified() },
    );
    if !is_held_by(thread, object.get(thread)) && !try_acquire(thread, object.get(thread)) {
        // As on HotSpot, a thread that has been notified does not count as contending.
        let tell = |thread: &mut Thread, change| {
            if !is_notified() {
                tool::raise::monitor(thread, object, change);
            }
        };
        tell(thread, tool::MonitorChange::ContendedEnter);
        let queue = |thread: &mut Thread| acquire(thread, object, |_| Ok(true));
        thread.waiting_for(Blocker::MonitorEnter, Some(object), false, queue)?;
        tell(thread, tool::MonitorChange::ContendedEntered);
    }
    thread.check_interruption()?;
    // A notification is never lost to an interrupt, which then stays pending.
    if !is_notified() && thread.take_interrupt() {
        return Err(thread.throw_bare(Exception::Interrupted));
    }
    Ok(())
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Notify {
    One,
    All,
}

/// Moves waiters to the entry queue, where the owner's exit wakes them.
pub fn notify(thread: &mut Thread, object: Handle, whom: Notify) -> Result<()> {
    if !is_held_by(thread, object.get(thread)) {
        return Err(not_owner(thread));
    }
    let object = object.get(thread);
    let key = object.assigned_hash();
    let mut shard = shard(key);
    let Some(queues) = shard.get_mut(&key) else { return Ok(()) };
    while let Some(index) =
        queues.waiting.iter().position(|waiter| waiter.thread.awaited(thread) == Some(object))
    {
        let Some(waiter) = queues.waiting.remove(index) else { break };
        waiter.is_notified.store(true, Ordering::SeqCst);
        waiter.thread.set_blocker(Some(Blocker::MonitorEnter));
        if let Some(waiting) = waiter.thread.java_object(thread) {
            Status::note_notified(waiting);
        }
        queues.entering.push_back(waiter);
        object.lock_word().fetch_or(CONTENDED, Ordering::Relaxed);
        if whom == Notify::One {
            break;
        }
    }
    Ok(())
}
