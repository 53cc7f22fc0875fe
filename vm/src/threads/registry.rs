//! Registering threads, and finding them. Each is listed under its owner number (`owners`) from its start to its end.

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::RwLock;

use super::owners::{self, OWNER_BITS, OwnerNumber};
use super::recycling::{self, Spare};
use super::thread::Role;
use super::{JavaThread, Request, Status, Thread, ThreadId};
use crate::heap::Obj;
use crate::model::known;
use crate::stack::Stack;

/// The threads with an OS thread of their own, which are few beside the continuations.
struct Platform {
    threads: BTreeMap<ThreadId, Arc<JavaThread>>,
    /// While the world is stopped, new platform threads are born held.
    is_world_stopped: bool,
}

static PLATFORM: RwLock<Platform> =
    RwLock::new(Platform { threads: BTreeMap::new(), is_world_stopped: false });

fn next_id() -> ThreadId {
    static NEXT_ID: AtomicU64 = AtomicU64::new(1);
    ThreadId(NEXT_ID.fetch_add(1, Ordering::Relaxed))
}

/// Makes a platform or hidden thread, Blocked and with an empty stack.
pub fn register(stack_size: usize, role: Role) -> io::Result<Arc<JavaThread>> {
    let stack = Stack::new(stack_size)?;
    let number = OwnerNumber::take()?;
    let thread = Arc::new(JavaThread::new(next_id(), stack, role));
    let mut platform = PLATFORM.write();
    if platform.is_world_stopped {
        thread.control.request(Request::HOLD);
    }
    platform.threads.insert(thread.id(), thread.clone());
    number.assign(&thread);
    Ok(thread)
}

pub fn unregister(thread: &JavaThread) {
    let mut platform = PLATFORM.write();
    platform.threads.remove(&thread.id());
    drop(OwnerNumber::revoke(thread));
}

pub(super) fn register_continuation() -> io::Result<Arc<JavaThread>> {
    let (thread, number) = match recycling::take() {
        Some(spare) => spare.revive(next_id()),
        None => {
            let thread = JavaThread::new(next_id(), Stack::default(), Role::Continuation);
            (Arc::new(thread), OwnerNumber::take()?)
        }
    };
    number.assign(&thread);
    Ok(thread)
}

pub(super) fn unregister_continuation(thread: Arc<JavaThread>) {
    let number = OwnerNumber::revoke(&thread);
    if let Some(spare) = Spare::of(thread, number) {
        recycling::give(spare);
    }
}

/// Every thread but the continuations, oldest first.
pub fn platform_threads() -> Vec<Arc<JavaThread>> {
    PLATFORM.read().threads.values().cloned().collect()
}

/// Every thread, hidden ones too, oldest first.
pub fn all() -> Vec<Arc<JavaThread>> {
    let mut threads: Vec<_> = owners::threads().collect();
    threads.sort_by_cached_key(|thread| thread.id());
    threads
}

/// The `java.lang.Thread`s that programs and tools can see, oldest first.
pub fn visible_objects(thread: &Thread) -> Vec<Obj<'_>> {
    let objects = platform_threads()
        .into_iter()
        .filter(|each| !each.is_hidden())
        .filter_map(|each| each.java_object(thread));
    // Leave out an attaching thread whose `java.lang.Thread` is still being constructed.
    objects.filter(|&object| Status::of(object) != Status::New).collect()
}

/// The value of `Thread.eetop` while the thread is alive: its id and its owner number. A stale one finds nothing.
pub fn eetop(thread: &JavaThread) -> i64 {
    (thread.id().0 << OWNER_BITS | u64::from(thread.owner_number())) as i64
}

/// The thread behind a `java.lang.Thread`, if it has been started and has not ended.
pub fn find(_in_vm: &Thread, object: Obj) -> Option<Arc<JavaThread>> {
    by_eetop(object.get(&known::THREAD_EETOP))
}

pub(super) fn by_eetop(wanted: i64) -> Option<Arc<JavaThread>> {
    owners::find(wanted as u32 & ((1 << OWNER_BITS) - 1)).filter(|thread| eetop(thread) == wanted)
}

/// Makes new platform threads start out held, until [`end_pause`]. Returns the existing ones.
pub(super) fn begin_pause() -> Vec<Arc<JavaThread>> {
    set_world_stopped(true)
}

/// Returns the platform threads, with those that were born during the pause.
pub(super) fn end_pause() -> Vec<Arc<JavaThread>> {
    set_world_stopped(false)
}

fn set_world_stopped(is_stopped: bool) -> Vec<Arc<JavaThread>> {
    let mut platform = PLATFORM.write();
    platform.is_world_stopped = is_stopped;
    platform.threads.values().cloned().collect()
}

impl JavaThread {
    /// False once the thread has ended.
    pub fn is_alive(&self) -> bool {
        self.owner_number() != 0
    }
}
