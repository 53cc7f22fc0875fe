//! Finding a cycle of waits as it closes, and reporting a deadlock.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use super::notes::{Note, tell};
use super::site::Site;
use super::turns;
use crate::heap::Obj;
use crate::replay::{Event, recorder};
use crate::stack::describe;
use crate::threads::{self, Blocker, JavaThread, Operation, Stopped, Thread, deadlocks};

const STATUS: i32 = 1;

/// Whether an interrupt would end the thread's wait for a lock.
pub fn may_give_up(thread: &Thread) -> bool {
    const FRAMES: usize = 8;
    let mut bodies = thread.frames().take(FRAMES).filter_map(|frame| frame.body());
    bodies.any(|body| body.method().name() == "lockInterruptibly")
}

/// Other synchronisers may be released by a thread that does not own them.
fn is_reentrant_lock(object: Obj) -> bool {
    object.class().name().starts_with("java/util/concurrent/locks/Reentrant")
}

/// The only thread that can end the target's wait.
fn holder(current: &Thread, target: &JavaThread) -> Option<Arc<JavaThread>> {
    let blocker = target.blocker()?;
    if blocker == Blocker::ClassInitialisation {
        let initialiser = target.awaited(current)?.as_class()?.initialiser.load(Ordering::SeqCst);
        return threads::all().into_iter().find(|each| each.id().0 == initialiser);
    }
    let (object, owner) = deadlocks::awaited(current, target)?;
    let is_lock =
        blocker == Blocker::MonitorEnter || blocker == Blocker::Park && is_reentrant_lock(object);
    threads::find(current, owner.filter(|_| is_lock)?)
}

/// Whether the thread, which is about to block, waits for itself. No cycle can have closed earlier.
pub fn closes_cycle(thread: &Thread) -> bool {
    const LONGEST: usize = 1000;
    let after = |waiter: &Arc<JavaThread>| {
        turns::is_blocked_for_good(waiter.id()).then(|| holder(thread, waiter))?
    };
    std::iter::successors(holder(thread, thread), after)
        .take(LONGEST)
        .any(|each| each.id() == thread.id())
}

/// Says who waits for what, logs that, and ends the VM. The thread has the turn.
pub fn report(thread: &mut Thread) -> ! {
    let lines = threads::stop_the_world(thread, Operation::ThreadDump, |world| {
        let all = world.threads();
        let waits = all.iter().filter(|each| !each.is_hidden()).filter_map(|&each| {
            let site = Site::within(each, usize::MAX);
            let is_daemon = each
                .object()
                .is_none_or(|object| threads::Daemon::of(object) == threads::Daemon::Yes);
            let action =
                wait_of(world.current(), each, &all).filter(|_| site.is_some() || !is_daemon)?;
            let place = site.map(|site| format!(", at {}", site.own)).unwrap_or_default();
            Some(format!("\n  {} {action}{place}", describe::name_of(&each)))
        });
        waits.collect::<String>()
    });
    let report = format!("fathom: deadlock: these threads can never go on{lines}");
    crate::error_line!("{report}");
    tell(|| Note::Deadlock);
    recorder::write(thread, Event::Deadlock, &report);
    threads::halt(thread, STATUS)
}

fn wait_of(current: &Thread, target: Stopped, all: &[Stopped]) -> Option<String> {
    let holder = holder(current, &target)
        .and_then(|holder| all.iter().find(|each| each.id() == holder.id()));
    let holder = holder.map_or("nobody".to_owned(), describe::thread_name);
    let awaited = deadlocks::awaited(current, &target).map(|(object, _)| object);
    let class = awaited.map(|object| object.class().source_name()).unwrap_or_default();
    let joined = awaited.and_then(|object| all.iter().find(|each| each.object() == Some(object)));
    Some(match (target.blocker(), joined) {
        (Some(Blocker::MonitorEnter), _) => {
            format!("waits for the monitor of a {class} that {holder} holds")
        }
        (Some(Blocker::ObjectWait), Some(joined)) => {
            format!("waits for {} to end", describe::name_of(joined))
        }
        (Some(Blocker::ObjectWait), None) => format!("waits to be notified on a {class}"),
        (Some(Blocker::ClassInitialisation), _) => {
            let class = target.awaited(current)?.as_class()?.source_name();
            format!("waits for {holder} to initialise {class}")
        }
        (Some(Blocker::Sleep), _) => "sleeps".to_owned(),
        (Some(Blocker::Park), _) if awaited.is_some_and(is_reentrant_lock) => {
            format!("waits for a {class} that {holder} holds")
        }
        (Some(Blocker::Park) | None, _) if awaited.is_some() => format!("is parked on a {class}"),
        (Some(Blocker::Park), _) => "is parked".to_owned(),
        (Some(Blocker::Internal) | None, _) => return None,
    })
}
