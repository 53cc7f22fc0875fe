//! One thread at one moment, for `HotSpotDiagnosticMXBean.dumpThreads`.

use super::threads::held_monitors;
use crate::heap::Handle;
use crate::jdk::entry::{stack_locations, stack_trace};
use crate::jni::{Ref, exported};
use crate::model::known;
use crate::model::known::known_classes;
use crate::runtime::arrays;
use crate::threads::{Blocker, Result, Status, Thread, deadlocks};
use crate::{heap, threads};

known_classes! {
    SNAPSHOT = "jdk/internal/vm/ThreadSnapshot" {
        NAME = "name",
        STATUS = "threadStatus",
        CARRIER = "carrierThread",
        FRAMES = "stackTrace",
        LOCKS = "locks",
        BLOCKER_KIND = "blockerTypeOrdinal",
        BLOCKER = "blockerObject",
    }
    LOCK = "jdk/internal/vm/ThreadSnapshot$ThreadLock" {
        LOCK_DEPTH = "depth",
        LOCK_OBJECT = "obj",
    }
    VIRTUAL_THREAD = "java/lang/VirtualThread" {
        VIRTUAL_CARRIER = "carrierThread",
        THREAD_STATE = "threadState" "()Ljava/lang/Thread$State;",
    }
    ELEMENT = "java/lang/StackTraceElement" {
        CHOOSE_FORMATS = "of" "([Ljava/lang/StackTraceElement;)[Ljava/lang/StackTraceElement;",
    }
    ENUM = "java/lang/Enum" {
        ORDINAL = "ordinal",
    }
}

/// By the ordinals of `Thread.State`.
const STATUSES: [Status; 6] = [
    Status::New,
    Status::Runnable,
    Status::Blocked,
    Status::Waiting,
    Status::TimedWaiting,
    Status::Terminated,
];

/// The ordinals of `BlockerLockType`.
const PARKED_FOR: i32 = 0;
const WAITING_TO_LOCK: i32 = 1;
const WAITING_ON: i32 = 2;

/// Null if the thread has ended.
fn snapshot(thread: &mut Thread, object: Handle) -> Result<Option<Handle>> {
    let snapshot =
        SNAPSHOT.initialised(thread).and_then(|class| heap::new_instance(thread, class))?;
    let is_virtual = VIRTUAL_THREAD.is(object.get(thread).class());
    // Only the JDK knows why a virtual thread is unmounted, or that it has yet to run.
    let mut status = match is_virtual {
        true => THREAD_STATE
            .call(thread, &[object.into()])?
            .object()
            .map_or(Status::Runnable, |state| {
                STATUSES[state.get(thread).get::<i32>(&ORDINAL) as usize]
            }),
        false => Status::of(object.get(thread)),
    };
    let seen = threads::find(thread, object.get(thread)).and_then(|target| {
        threads::hold(thread, &target, |current, stopped| {
            let snapshot = snapshot.get(current);
            let object = object.get(current);
            if is_virtual {
                snapshot.set_ref(&CARRIER, object.get_ref(&VIRTUAL_CARRIER));
            }
            let (kind, blocker) = match stopped.blocker() {
                Some(Blocker::MonitorEnter) => (WAITING_TO_LOCK, stopped.awaited(current)),
                Some(Blocker::ObjectWait) => (WAITING_ON, stopped.awaited(current)),
                _ => (PARKED_FOR, object.get_ref(&deadlocks::PARK_BLOCKER)),
            };
            if kind == WAITING_TO_LOCK {
                status = Status::Blocked;
            }
            snapshot.set(&BLOCKER_KIND, kind);
            snapshot.set_ref(&BLOCKER, blocker);
            (stack_locations(current, stopped, usize::MAX), held_monitors(current, stopped))
        })
    });
    if status == Status::Terminated {
        return Ok(None);
    }
    let (mut frames, mut monitors) = seen.unwrap_or_default();
    // As in a stack trace, hidden frames are left out.
    for (_, depth) in monitors.iter_mut().filter(|(_, depth)| *depth > 0) {
        *depth = frames[..*depth as usize].iter().filter(|at| !at.body.is_hidden()).count() as i32;
    }
    frames.retain(|at| !at.body.is_hidden());
    let frames = stack_trace(thread, frames)?;
    CHOOSE_FORMATS.call(thread, &[frames.into()])?;
    let lock_class = LOCK.initialised(thread)?;
    let locks = arrays::collect_as(thread, lock_class, monitors, |thread, (monitor, depth)| {
        let lock = heap::new_instance(thread, lock_class)?;
        lock.get(thread).set(&LOCK_DEPTH, depth);
        lock.get(thread).set_ref(&LOCK_OBJECT, Some(monitor.get(thread)));
        Ok(lock)
    })?;
    let filled = snapshot.get(thread);
    filled.set_ref(&NAME, object.get(thread).get_ref(&known::THREAD_NAME));
    filled.set(&STATUS, status as i32);
    filled.set_ref(&FRAMES, Some(frames.get(thread)));
    filled.set_ref(&LOCKS, Some(locks.get(thread)));
    Ok(Some(snapshot))
}

exported! {
    fn JVM_CreateThreadSnapshot(thread: &mut Thread, object: Ref) -> Result<Option<Handle>> {
        let object = object.object(thread)?;
        snapshot(thread, object)
    }
}
