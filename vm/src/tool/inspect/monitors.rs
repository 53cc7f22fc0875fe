//! Who holds a lock, and who waits for it.

use std::sync::Arc;

use crate::heap::{Handle, Obj};
use crate::image::release;
use crate::threads;
use crate::threads::{Blocker, JavaThread, Thread, deadlocks, monitor};

pub struct MonitorUsage {
    pub owner: Option<Arc<JavaThread>>,
    pub entry_count: usize,
    /// The threads that want to enter the monitor or are in its `wait`, oldest first.
    pub waiters: Vec<Arc<JavaThread>>,
}

/// The thread that owns an object's monitor, which may be a virtual one.
pub fn monitor_owner(thread: &Thread, object: Handle) -> Option<Arc<JavaThread>> {
    monitor::owner(object.get(thread))
}

/// One consistent picture of an object's monitor. Where the JDK's specifications say so, virtual
/// threads are left out of it.
pub fn monitor_usage(thread: &mut Thread, object: Handle) -> MonitorUsage {
    threads::stop_the_world(thread, |world| {
        let thread = world.current();
        let object = object.get(thread);
        let mut all = world.threads();
        all.retain(|each| {
            !each.is_hidden() && (!each.is_virtual() || release::has_old_monitor_usage())
        });
        let owner = all.iter().find(|each| monitor::is_held_by(each, object));
        let entry_count = owner.map_or(0, |owner| {
            let records = owner.context().locks.borrow();
            records.iter().filter(|record| record.object(thread) == object).count()
        });
        let waiters = all.iter().filter(|each| at_monitor(thread, each) == Some(object));
        let waiters = waiters.filter_map(|each| threads::find(thread, each.object()?)).collect();
        MonitorUsage { owner: owner.and_then(|_| monitor::owner(object)), entry_count, waiters }
    })
}

/// The object whose monitor `target` wants to enter. Before JDK 25, also that in whose `wait` it is.
pub fn contended_monitor(thread: &Thread, target: &JavaThread) -> Option<Handle> {
    let counts = release::has_old_monitor_usage() || target.blocker() != Some(Blocker::ObjectWait);
    thread.handle_of(at_monitor(thread, target).filter(|_| counts))
}

fn at_monitor<'t>(thread: &'t Thread, target: &JavaThread) -> Option<Obj<'t>> {
    let is_at_monitor =
        matches!(target.blocker(), Some(Blocker::MonitorEnter | Blocker::ObjectWait));
    target.awaited(thread).filter(|_| is_at_monitor)
}

/// What keeps a thread from running.
pub struct Wait {
    pub blocker: Blocker,
    /// A monitor, a `java.util.concurrent` synchroniser, or the class that is being initialised.
    pub lock: Option<Handle>,
    /// The `java.lang.Thread` that holds the lock.
    pub owner: Option<Handle>,
}

pub fn wait_of(thread: &Thread, target: &JavaThread) -> Option<Wait> {
    let blocker = target.blocker()?;
    let lock = match blocker {
        Blocker::Park => {
            target.java_object(thread).and_then(|object| object.get_ref(&deadlocks::PARK_BLOCKER))
        }
        _ => target.awaited(thread),
    };
    let owner = lock.and_then(|lock| match blocker {
        Blocker::MonitorEnter | Blocker::ObjectWait => monitor::owner(lock)?.java_object(thread),
        Blocker::Park => deadlocks::synchroniser_owner(lock),
        Blocker::ClassInitialisation => {
            let id = lock.as_class()?.initialising_thread()?;
            threads::all().into_iter().find(|each| each.id() == id)?.java_object(thread)
        }
        _ => None,
    });
    Some(Wait { blocker, lock: thread.handle_of(lock), owner: thread.handle_of(owner) })
}
