//! The threads that wait to enter a monitor, or to be notified.
//!
//! The lock word's `CONTENDED` bit changes only under the lock of the queues, so an owner that finds
//! it set finds the waiter too. Joining or leaving a queue takes logarithmic time.
//!
//! An exit that wakes a blocked thread usually clears the bit, so that later exits do not wake the rest to compete with it.
//! The woken thread sets the bit again when it enters or queues, or else passes its wake-up on.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};

use parking_lot::{Mutex, MutexGuard};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::{CONTENDED, OWNER_SHIFT, is_held_by, not_owner};
use crate::config::config;
use crate::heap::{Handle, Obj};
use crate::replay;
use crate::threads::{Blocker, JavaThread, Request, Result, Status, Thread};

const SHARDS: usize = 32;

/// How a thread waits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum WaitMode {
    /// It blocks its OS thread, and so can use a wake-up at once.
    Blocking,
    /// It leaves its carrier, and cannot use a wake-up until a carrier is free.
    Unmounting,
}

pub(super) struct Waiter {
    pub mode: WaitMode,
    thread: Arc<JavaThread>,
    /// The object's identity hash.
    key: u32,
    /// Its place in the queue that it joined last.
    ticket: AtomicU64,
    is_notified: AtomicBool,
}

/// By ticket, so oldest first.
#[derive(Default)]
struct Queue(BTreeMap<u64, Arc<Waiter>>);

impl Queue {
    fn push(&mut self, waiter: Arc<Waiter>) {
        static NEXT_TICKET: AtomicU64 = AtomicU64::new(1);
        let ticket = NEXT_TICKET.fetch_add(1, Ordering::Relaxed);
        waiter.ticket.store(ticket, Ordering::Relaxed);
        self.0.insert(ticket, waiter);
    }

    /// Removes the oldest waiter for this object. Those of others may share the queue.
    fn pop_for(&mut self, current: &Thread, object: Obj) -> Option<Arc<Waiter>> {
        let mut waiters = self.0.iter();
        let (&ticket, _) =
            waiters.find(|(_, each)| each.thread.awaited(current) == Some(object))?;
        self.0.remove(&ticket)
    }
}

/// The waiters of all objects that share one identity hash.
#[derive(Default)]
struct Queues {
    /// The entry queues, by [`WaitMode`]. An exit wakes one thread from each, because blocked waiters may occupy all
    /// the carriers that an unmounted one would need.
    entering: [Queue; 2],
    waiting: Queue,
}

impl Queues {
    fn push_entering(&mut self, waiter: Arc<Waiter>) {
        self.entering[waiter.mode as usize].push(waiter);
    }

    fn has_entering(&self, mode: WaitMode) -> bool {
        !self.entering[mode as usize].0.is_empty()
    }

    fn all(&mut self) -> impl Iterator<Item = &mut Queue> {
        self.entering.iter_mut().chain([&mut self.waiting])
    }
}

type Shard = FxHashMap<u32, Queues>;

static TABLE: [Mutex<Shard>; SHARDS] =
    [const { Mutex::new(Shard::with_hasher(FxBuildHasher)) }; SHARDS];

fn shard(key: u32) -> MutexGuard<'static, Shard> {
    TABLE[key as usize % SHARDS].lock()
}

/// Where ticks are counted, contention that no log repeats must not shift the hashes that the thread draws later.
fn key_of(thread: &Thread, object: Obj) -> u32 {
    if !config().counts_ticks || replay::is_logged(thread) {
        return object.identity_hash(thread);
    }
    object.identity_hash_from(|| thread.next_random())
}

impl Waiter {
    pub fn new(thread: &Thread, object: Obj, mode: WaitMode) -> Arc<Self> {
        Arc::new(Self {
            mode,
            thread: thread.shared(),
            key: key_of(thread, object),
            ticket: AtomicU64::new(0),
            is_notified: AtomicBool::new(false),
        })
    }

    pub fn is_notified(&self) -> bool {
        self.is_notified.load(Ordering::SeqCst)
    }

    /// From now on a wake-up may come to this thread, which has to use it or pass it on.
    pub fn expect_wakeup(&self) {
        self.thread.parker.queue.store(self.key, Ordering::SeqCst);
    }

    pub fn expect_no_wakeup(&self) {
        self.thread.parker.queue.store(0, Ordering::SeqCst);
    }

    /// Has the owner wake the thread when it leaves. False if there is no owner.
    pub fn queue_to_enter(self: &Arc<Self>, object: Obj) -> bool {
        let mut shard = shard(self.key);
        let mark_if_owned = |word: u32| (word >> OWNER_SHIFT != 0).then_some(word | CONTENDED);
        let word = object.lock_word();
        let is_owned =
            word.fetch_update(Ordering::Relaxed, Ordering::Relaxed, mark_if_owned).is_ok();
        if is_owned {
            shard.entry(self.key).or_default().push_entering(self.clone());
        }
        is_owned
    }

    /// For the thread that has just become the owner.
    pub fn mark_if_others_queue(&self, object: Obj) {
        let shard = shard(self.key);
        if shard.get(&self.key).is_some_and(|queues| queues.has_entering(WaitMode::Blocking)) {
            object.lock_word().fetch_or(CONTENDED, Ordering::Relaxed);
        }
    }

    pub fn queue_for_notification(self: &Arc<Self>) {
        shard(self.key).entry(self.key).or_default().waiting.push(self.clone());
    }

    pub fn leave_queues(&self) {
        let mut shard = shard(self.key);
        let Some(queues) = shard.get_mut(&self.key) else { return };
        let ticket = self.ticket.load(Ordering::Relaxed);
        queues.all().for_each(|queue| _ = queue.0.remove(&ticket));
        if queues.all().all(|queue| queue.0.is_empty()) {
            shard.remove(&self.key);
        }
    }
}

/// For a thread that was woken to take a monitor but cannot, as when it is suspended: wakes the other
/// waiters, so that the wake-up is not lost.
pub fn pass_on_wakeup(thread: &JavaThread) {
    let key = thread.parker.queue.load(Ordering::SeqCst);
    if key != 0
        && let Some(queues) = shard(key).get_mut(&key)
    {
        for queue in &mut queues.entering {
            std::mem::take(&mut queue.0).values().for_each(|waiter| waiter.thread.wake());
        }
    }
}

#[cold]
pub(super) fn release_contended(current: &Thread, object: Obj) {
    let key = object.assigned_hash();
    let mut shard = shard(key);
    for entering in shard.get_mut(&key).into_iter().flat_map(|queues| &mut queues.entering) {
        // A suspended thread cannot use its wake-up yet, so the next one gets one too.
        while let Some(next) = entering.pop_for(current, object) {
            next.thread.wake();
            if !next.thread.control.is_requested(Request::SUSPEND) || replay::is_replay() {
                break;
            }
        }
    }
    // A woken virtual thread may wait long for a carrier, so it cannot be relied on to set the bit. In a recording only
    // one thread runs at a time, so waking more costs nothing, and gives a hunt more orders to try.
    let is_still_contended = shard.get(&key).is_some_and(|queues| {
        queues.has_entering(WaitMode::Unmounting)
            || queues.has_entering(WaitMode::Blocking) && replay::is_logged(current)
    });
    object.lock_word().store(if is_still_contended { CONTENDED } else { 0 }, Ordering::Release);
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
    while let Some(waiter) = queues.waiting.pop_for(thread, object) {
        waiter.is_notified.store(true, Ordering::SeqCst);
        waiter.thread.set_blocker(Some(Blocker::MonitorEnter));
        if let Some(waiting) = waiter.thread.java_object(thread) {
            Status::note_notified(waiting);
        }
        queues.push_entering(waiter);
        object.lock_word().fetch_or(CONTENDED, Ordering::Relaxed);
        if whom == Notify::One {
            break;
        }
    }
    Ok(())
}
