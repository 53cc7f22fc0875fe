//! Contended entry into a monitor, and `Object.wait`.
//!
//! A virtual thread may unmount wherever it would block. The function then saves its [`Stage`] and
//! returns early, and [`resume`] goes on from there when the thread has been mounted again.

use std::sync::Arc;
use std::time::Duration;

use super::queues::{WaitMode, Waiter, pass_on_wakeup};
use super::{is_held_by, not_owner, release, try_acquire, try_enter};
use crate::heap::{Handle, Obj, ThreadRoot};
use crate::platform::clock::Deadline;
use crate::replay;
use crate::stack::FrameKey;
use crate::threads::{
    Blocker, Exception, LockRecord, MonitorChange, Result, Status, Thread, unmounting, upcalls,
};

/// How many pauses, of some 20 ns each, come before each further attempt on a monitor that is owned. An attempt
/// takes the cache line from the owner, who is often about to enter again, so the first is not made at once.
const BACKOFF: [u32; 3] = [64, 128, 256];

/// What an unmounted thread is in the middle of.
pub struct Wait {
    waiter: Arc<Waiter>,
    stage: Stage,
}

#[derive(Clone, Copy)]
enum Stage {
    Entering,
    Waiting { deadline: Option<Deadline> },
    Reentering(Reentry),
}

/// Taking the monitor back at the end of `Object.wait`.
#[derive(Clone, Copy)]
enum Reentry {
    /// As part of the wait, whose end tools hear of afterwards.
    Direct { timed_out: bool },
    /// Tools have heard of the wait's end.
    Reported,
}

/// Which operation [`resume`] has continued. The thread may have begun to unmount for it again.
pub enum Resumed {
    Enter(Handle),
    Wait,
}

/// Who is entering a monitor. That decides what can make it give up.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Acquirer {
    /// Bytecode gives up for an asynchronous exception, or when a tool pops its frame.
    Bytecode,
    /// JNI and the VM give up for an asynchronous exception.
    Native,
    /// `Object.wait` never gives up taking its monitor back.
    Waiter,
}

enum Entry {
    Acquired,
    Abandoned,
    Unmounting,
}

fn save(thread: &Thread, waiter: Arc<Waiter>, stage: Stage) -> Result<()> {
    thread.context().mount.monitor_wait.set(Some(Box::new(Wait { waiter, stage })));
    Ok(())
}

/// Goes on with the wait that the thread had unmounted for, if there is one.
pub fn resume(thread: &mut Thread) -> Result<Option<Resumed>> {
    let Some(wait) = thread.context().mount.monitor_wait.take() else { return Ok(None) };
    let Wait { waiter, stage } = *wait;
    thread.parker.end_unmounted_wait();
    let object = thread.handle(thread.awaited(thread).expect("a waiter has its monitor"));
    match stage {
        Stage::Entering => {
            go_on_entering(thread, object, waiter, Some(thread.top_frame().key()))?;
            return Ok(Some(Resumed::Enter(object)));
        }
        Stage::Waiting { deadline } => go_on_waiting(thread, object, waiter, deadline)?,
        Stage::Reentering(reentry) => reenter(thread, object, waiter, reentry)?,
    }
    Ok(Some(Resumed::Wait))
}

/// Enters the monitor, unless an asynchronous exception ends the wait, a tool pops `frame`, or the
/// thread is to unmount, which it does only for a frame.
pub fn enter(thread: &mut Thread, object: Handle, frame: Option<FrameKey>) -> Result<()> {
    if spin_to_enter(thread, object.get(thread), frame) {
        return Ok(());
    }
    (upcalls::get().on_monitor)(thread, object, MonitorChange::ContendedEnter);
    thread.begin_waiting(Blocker::MonitorEnter, Some(object), None);
    let mode = if frame.is_some() { wait_mode(thread) } else { WaitMode::Blocking };
    go_on_entering(thread, object, Waiter::new(thread, object.get(thread), mode), frame)
}

/// Enters the monitor if it is free now or within microseconds. It reaches no safepoint.
#[inline]
pub fn spin_to_enter(thread: &Thread, object: Obj, frame: Option<FrameKey>) -> bool {
    let retry = |pauses| {
        (0..pauses).for_each(|_| std::hint::spin_loop());
        try_enter(thread, object, frame)
    };
    // Where threads take turns, the owner is not running.
    try_enter(thread, object, frame) || !replay::is_logged(thread) && BACKOFF.into_iter().any(retry)
}

fn wait_mode(thread: &Thread) -> WaitMode {
    if unmounting::is_possible(thread) { WaitMode::Unmounting } else { WaitMode::Blocking }
}

fn go_on_entering(
    thread: &mut Thread,
    object: Handle,
    waiter: Arc<Waiter>,
    frame: Option<FrameKey>,
) -> Result<()> {
    let acquirer = if frame.is_some() { Acquirer::Bytecode } else { Acquirer::Native };
    let entry = acquire(thread, object, &waiter, acquirer);
    if let Ok(Entry::Unmounting) = entry {
        return save(thread, waiter, Stage::Entering);
    }
    thread.end_waiting(Blocker::MonitorEnter);
    if let Entry::Acquired = entry? {
        let record =
            LockRecord { object: ThreadRoot::new(object.get(thread)), frame, is_reentry: false };
        thread.context().locks.borrow_mut().push(record);
        (upcalls::get().on_monitor)(thread, object, MonitorChange::ContendedEntered);
    }
    Ok(())
}

/// Queues until the lock word is ours.
fn acquire(
    thread: &mut Thread,
    object: Handle,
    waiter: &Arc<Waiter>,
    acquirer: Acquirer,
) -> Result<Entry> {
    waiter.expect_wakeup();
    let entry = loop {
        waiter.leave_queues();
        if try_acquire(thread, object.get(thread)) {
            waiter.mark_if_others_queue(object.get(thread));
            break Ok(Entry::Acquired);
        }
        if let Some(reason) = reason_to_give_up(thread, acquirer) {
            pass_on_wakeup(thread);
            break reason.map(|()| Entry::Abandoned);
        }
        if waiter.queue_to_enter(object.get(thread)) {
            if waiter.mode == WaitMode::Unmounting && unmounting::try_unmount(thread, None) {
                return Ok(Entry::Unmounting);
            }
            thread.block(None);
        }
    };
    waiter.expect_no_wakeup();
    entry
}

fn reason_to_give_up(thread: &mut Thread, acquirer: Acquirer) -> Option<Result<()>> {
    match acquirer {
        Acquirer::Waiter => None,
        Acquirer::Bytecode if thread.context().stack.is_redirected.get() => Some(Ok(())),
        Acquirer::Bytecode | Acquirer::Native => thread.check_async_exception().err().map(Err),
    }
}

/// `Object.wait`. The thread may be unmounting when it returns.
pub fn wait(thread: &mut Thread, object: Handle, timeout: Option<Duration>) -> Result<()> {
    if !is_held_by(thread, object.get(thread)) {
        return Err(not_owner(thread));
    }
    (upcalls::get().on_monitor)(
        thread,
        object,
        MonitorChange::Wait { timeout: timeout.unwrap_or_default() },
    );
    let waiter = Waiter::new(thread, object.get(thread), wait_mode(thread));
    if must_stop_waiting(thread) {
        (upcalls::get().on_monitor)(thread, object, MonitorChange::Waited { timed_out: false });
        return end_wait(thread, &waiter);
    }
    let deadline = timeout.map(Deadline::after);
    thread.begin_waiting(Blocker::ObjectWait, Some(object), deadline);
    waiter.queue_for_notification();
    waiter.expect_wakeup();
    release(thread, thread, object.get(thread));
    go_on_waiting(thread, object, waiter, deadline)
}

fn must_stop_waiting(thread: &Thread) -> bool {
    thread.is_interrupted() || thread.has_async_exception()
}

fn go_on_waiting(
    thread: &mut Thread,
    object: Handle,
    waiter: Arc<Waiter>,
    deadline: Option<Deadline>,
) -> Result<()> {
    let is_due = |thread: &Thread| deadline.is_some_and(|deadline| thread.has_passed(deadline));
    while !waiter.is_notified() && !must_stop_waiting(thread) && !is_due(thread) {
        if waiter.mode == WaitMode::Unmounting && unmounting::try_unmount(thread, deadline) {
            return save(thread, waiter, Stage::Waiting { deadline });
        }
        thread.block(deadline);
    }
    waiter.leave_queues();
    let timed_out = !waiter.is_notified() && is_due(thread);
    if !(upcalls::get().are_monitors_watched)() {
        thread.set_blocker(Some(Blocker::MonitorEnter));
        thread.set_status(Status::Blocked);
        return reenter(thread, object, waiter, Reentry::Direct { timed_out });
    }
    // Tools hear of the wait's end first, and may stop the thread there.
    pass_on_wakeup(thread);
    waiter.expect_no_wakeup();
    thread.end_waiting(Blocker::ObjectWait);
    (upcalls::get().on_monitor)(thread, object, MonitorChange::Waited { timed_out });
    if try_acquire(thread, object.get(thread)) {
        return end_wait(thread, &waiter);
    }
    report_contention(thread, object, &waiter, MonitorChange::ContendedEnter);
    thread.begin_waiting(Blocker::MonitorEnter, Some(object), None);
    reenter(thread, object, waiter, Reentry::Reported)
}

fn reenter(
    thread: &mut Thread,
    object: Handle,
    waiter: Arc<Waiter>,
    reentry: Reentry,
) -> Result<()> {
    if let Entry::Unmounting = acquire(thread, object, &waiter, Acquirer::Waiter)? {
        return save(thread, waiter, Stage::Reentering(reentry));
    }
    match reentry {
        Reentry::Direct { timed_out } => {
            thread.end_waiting(Blocker::ObjectWait);
            (upcalls::get().on_monitor)(thread, object, MonitorChange::Waited { timed_out });
        }
        Reentry::Reported => {
            thread.end_waiting(Blocker::MonitorEnter);
            report_contention(thread, object, &waiter, MonitorChange::ContendedEntered);
        }
    }
    end_wait(thread, &waiter)
}

/// As on HotSpot, a thread that has been notified does not count as contending.
fn report_contention(thread: &mut Thread, object: Handle, waiter: &Waiter, change: MonitorChange) {
    if !waiter.is_notified() {
        (upcalls::get().on_monitor)(thread, object, change);
    }
}

fn end_wait(thread: &mut Thread, waiter: &Waiter) -> Result<()> {
    thread.check_async_exception()?;
    // A notification is never lost to an interrupt, which then stays pending.
    if !waiter.is_notified() && thread.take_interrupt() {
        return Err(thread.throw_bare(Exception::Interrupted));
    }
    Ok(())
}
