//! Who holds a lock, and who waits for it.

use std::sync::Arc;

use crate::classes::known::{self, KnownField, known_classes};
use crate::heap::{Handle, Obj};
use crate::threads::{self, Blocker, JavaThread, Thread, monitor};

static THREAD_PARK_BLOCKER: KnownField = KnownField::new(&known::THREAD, "parkBlocker");

known_classes! {
    SYNCHRONIZER = "java/util/concurrent/locks/AbstractOwnableSynchronizer" {
        SYNCHRONIZER_OWNER = "exclusiveOwnerThread",
    }
}

pub struct MonitorUsage {
    pub owner: Option<Arc<JavaThread>>,
    pub entry_count: usize,
    /// The threads that want to enter the monitor or are in its `wait`, oldest first.
    pub waiters: Vec<Arc<JavaThread>>,
}

/// One consistent picture of an object's monitor.
pub fn monitor_usage(thread: &mut Thread, object: Handle) -> MonitorUsage {
    threads::stop_the_world(thread, |world| {
        let thread = world.current();
        let object = object.get(thread);
        let owner = monitor::owner(object);
        let entry_count = world
            .threads()
            .iter()
            .filter(|each| monitor::is_held_by(each, object))
            .map(|each| {
                let records = each.context().locks.borrow();
                records.iter().filter(|record| record.object(thread) == object).count()
            })
            .sum();
        let mut waiters = threads::all();
        waiters.retain(|each| !each.is_hidden() && contended(thread, each) == Some(object));
        MonitorUsage { owner, entry_count, waiters }
    })
}

/// The object whose monitor `target` wants to enter, or in whose `wait` it is.
pub fn contended_monitor(thread: &Thread, target: &JavaThread) -> Option<Handle> {
    thread.handle_of(contended(thread, target))
}

fn contended<'t>(thread: &'t Thread, target: &JavaThread) -> Option<Obj<'t>> {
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
            target.java_object(thread).and_then(|object| object.get_ref(&THREAD_PARK_BLOCKER))
        }
        _ => target.awaited(thread),
    };
    let owner = lock.and_then(|lock| match blocker {
        Blocker::MonitorEnter | Blocker::ObjectWait => monitor::owner(lock)?.java_object(thread),
        Blocker::Park if SYNCHRONIZER.is_supertype_of(lock.class()) => {
            lock.get_ref(&SYNCHRONIZER_OWNER)
        }
        Blocker::ClassInitialisation => {
            let id = lock.as_class()?.initialising_thread()?;
            threads::all().into_iter().find(|each| each.id() == id)?.java_object(thread)
        }
        _ => None,
    });
    Some(Wait { blocker, lock: thread.handle_of(lock), owner: thread.handle_of(owner) })
}
