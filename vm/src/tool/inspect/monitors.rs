//! Who holds a lock, and who waits for it.

use std::sync::Arc;

use crate::heap::Obj;
use crate::image::release;
use crate::threads;
use crate::threads::{Blocker, JavaThread, deadlocks, monitor};
use crate::tool::thread::{Handle, Thread};

/// The state of one monitor.
pub struct MonitorUsage {
    /// The thread that owns it.
    pub owner: Option<Arc<JavaThread>>,
    /// How many times the owner has entered it.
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
    thread.with_world(|thread, world| {
        let object = object.get(thread);
        let mut all = world.threads();
        all.retain(|each| {
            !each.is_hidden() && (!each.is_virtual() || release::has_old_monitor_usage())
        });
        let owner = all.iter().find(|each| monitor::is_held_by(each, object));
        let entry_count = owner.map_or(0, |owner| {
            let records = owner.context().locks.borrow();
            records.iter().filter(|record| record.object(thread.raw()) == object).count()
        });
        let waiters = all.iter().filter(|each| at_monitor(thread, each) == Some(object));
        let waiters =
            waiters.filter_map(|each| threads::find(thread.raw(), each.object()?)).collect();
        MonitorUsage { owner: owner.and_then(|_| monitor::owner(object)), entry_count, waiters }
    })
}

/// The object whose monitor `target` is waiting to enter. Before JDK 25, one in whose `wait` it is counts too.
pub fn contended_monitor<'s>(thread: &Thread<'s>, target: &JavaThread) -> Option<Handle<'s>> {
    let counts = release::has_old_monitor_usage() || target.blocker() != Some(Blocker::ObjectWait);
    thread.handle_of(at_monitor(thread, target).filter(|_| counts))
}

fn at_monitor<'t>(thread: &'t Thread, target: &JavaThread) -> Option<Obj<'t>> {
    let is_at_monitor =
        matches!(target.blocker(), Some(Blocker::MonitorEnter | Blocker::ObjectWait));
    target.awaited(thread.raw()).filter(|_| is_at_monitor)
}

/// What keeps a thread from running.
pub struct Wait<'s> {
    /// The kind of wait.
    pub blocker: Blocker,
    /// A monitor, a `java.util.concurrent` synchroniser, or the class that is being initialised.
    pub lock: Option<Handle<'s>>,
    /// The `java.lang.Thread` that holds the lock.
    pub owner: Option<Handle<'s>>,
}

/// What `target` is waiting for, if anything.
pub fn wait_of<'s>(thread: &Thread<'s>, target: &JavaThread) -> Option<Wait<'s>> {
    let blocker = target.blocker()?;
    let lock = match blocker {
        Blocker::Park => target
            .java_object(thread.raw())
            .and_then(|object| object.get_ref(&deadlocks::PARK_BLOCKER)),
        _ => target.awaited(thread.raw()),
    };
    let owner = lock.and_then(|lock| match blocker {
        Blocker::MonitorEnter | Blocker::ObjectWait => {
            monitor::owner(lock)?.java_object(thread.raw())
        }
        Blocker::Park => deadlocks::synchroniser_owner(lock),
        Blocker::ClassInitialisation => {
            let id = lock.as_class()?.initialising_thread()?;
            threads::all().into_iter().find(|each| each.id() == id)?.java_object(thread.raw())
        }
        _ => None,
    });
    Some(Wait { blocker, lock: thread.handle_of(lock), owner: thread.handle_of(owner) })
}
