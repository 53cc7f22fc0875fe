//! The list of threads. A thread's index in it is its owner number, which names it in lock words.

use std::collections::BTreeMap;
use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use parking_lot::RwLock;

use super::thread::Role;
use super::{JavaThread, Request, Status, Thread, ThreadId};
use crate::heap::Obj;
use crate::model::known;
use crate::stack::Stack;

struct Registry {
    /// Slot zero stays empty: it stands for no owner.
    slots: Vec<Option<Arc<JavaThread>>>,
    free: Vec<u32>,
    /// Those with an OS thread of their own, which are few beside the continuations.
    platform: BTreeMap<ThreadId, Arc<JavaThread>>,
    /// While the world is stopped, new platform threads are born held.
    is_world_stopped: bool,
}

static REGISTRY: RwLock<Registry> = RwLock::new(Registry {
    slots: Vec::new(),
    free: Vec::new(),
    platform: BTreeMap::new(),
    is_world_stopped: false,
});
static NEXT_ID: AtomicU64 = AtomicU64::new(1);

/// Makes a thread, Blocked and with an empty stack.
pub fn register(stack_size: usize, role: Role) -> io::Result<Arc<JavaThread>> {
    register_as(role, Stack::new(stack_size)?)
}

pub(super) fn register_continuation() -> io::Result<Arc<JavaThread>> {
    register_as(Role::Continuation, Stack::default())
}

fn register_as(role: Role, stack: Stack) -> io::Result<Arc<JavaThread>> {
    let id = ThreadId(NEXT_ID.fetch_add(1, Ordering::Relaxed));
    let thread = Arc::new(JavaThread::new(id, stack, role));
    let mut registry = REGISTRY.write();
    let number = match registry.free.pop() {
        Some(number) => number,
        None => {
            let length = registry.slots.len().max(1);
            if length == 1 << OWNER_BITS {
                return Err(io::Error::other(format!("there are already {length} threads")));
            }
            registry.slots.resize(length + 1, None);
            length as u32
        }
    };
    thread.owner_number.store(number, Ordering::Relaxed);
    registry.slots[number as usize] = Some(thread.clone());
    if role != Role::Continuation {
        registry.platform.insert(id, thread.clone());
        if registry.is_world_stopped {
            thread.control.request(Request::HOLD);
        }
    }
    Ok(thread)
}

pub fn unregister(thread: &JavaThread) {
    let mut registry = REGISTRY.write();
    let number = thread.owner_number.swap(0, Ordering::Relaxed);
    registry.slots[number as usize] = None;
    registry.free.push(number);
    registry.platform.remove(&thread.id());
}

/// Every thread but the continuations, oldest first.
pub fn platform_threads() -> Vec<Arc<JavaThread>> {
    REGISTRY.read().platform.values().cloned().collect()
}

/// Every thread, hidden ones too, oldest first.
pub fn all() -> Vec<Arc<JavaThread>> {
    let mut threads: Vec<_> = REGISTRY.read().slots.iter().flatten().cloned().collect();
    threads.sort_unstable_by_key(|thread| thread.id());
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

pub(super) fn by_owner_number(number: u32) -> Option<Arc<JavaThread>> {
    REGISTRY.read().slots.get(number as usize)?.clone()
}

/// The value of `Thread.eetop` while the thread is alive: its id and its owner number. A stale one finds nothing.
pub fn eetop(thread: &JavaThread) -> i64 {
    (thread.id().0 << OWNER_BITS | u64::from(thread.owner_number())) as i64
}

const OWNER_BITS: u32 = 24;

/// The thread behind a `java.lang.Thread`, if it has been started and has not ended.
pub fn find(_in_vm: &Thread, object: Obj) -> Option<Arc<JavaThread>> {
    by_eetop(object.get(&known::THREAD_EETOP))
}

pub(super) fn by_eetop(wanted: i64) -> Option<Arc<JavaThread>> {
    by_owner_number(wanted as u32 & ((1 << OWNER_BITS) - 1))
        .filter(|thread| eetop(thread) == wanted)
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
    let mut registry = REGISTRY.write();
    registry.is_world_stopped = is_stopped;
    registry.platform.values().cloned().collect()
}

impl JavaThread {
    /// False once the thread has ended.
    pub fn is_alive(&self) -> bool {
        self.owner_number() != 0
    }
}
