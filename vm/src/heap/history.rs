//! What past collections did, and when the heap passed an alarm level, for the management beans.

use std::cell::Cell;
use std::collections::VecDeque;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::{Cause, Usage};
use crate::replay;
use crate::replay::Event;
use crate::threads::{Blocker, Result, Thread, WaitList};

/// The notification thread loses the oldest collections if it falls this far behind.
const MOST_UNREAD: usize = 1024;

#[derive(Clone, Copy, PartialEq, Eq, Debug, Serialize, Deserialize)]
pub enum Collector {
    Young,
    Full,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Collection {
    pub collector: Collector,
    /// Counts this collector's runs, from one.
    pub number: u64,
    pub cause: Cause,
    /// By the monotonic clock.
    pub started: Duration,
    pub ended: Duration,
    /// In bytes.
    pub used_before: usize,
    pub used_after: usize,
    pub committed: usize,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
pub enum Change {
    Collection(Collection),
    /// An allocation has taken the heap past the alarm level. The sizes are in bytes.
    Growth {
        used: usize,
        committed: usize,
    },
}

struct History {
    last: [Option<Collection>; 2],
    /// The changes that [`next`] has yet to return. `None` until [`follow`] is called.
    unread: Option<VecDeque<Change>>,
}

static HISTORY: Mutex<History> = Mutex::new(History { last: [None; 2], unread: None });
static ALARM: AtomicUsize = AtomicUsize::new(0);
static FOLLOWER: WaitList = WaitList::new();

pub(super) fn record(collection: Collection) {
    let mut history = HISTORY.lock();
    history.last[collection.collector as usize] = Some(collection);
    history.add(Change::Collection(collection));
}

impl History {
    fn add(&mut self, change: Change) {
        if let Some(unread) = &mut self.unread {
            if unread.len() == MOST_UNREAD {
                unread.pop_front();
            }
            unread.push_back(change);
        }
    }
}

/// Has the next allocation that finds this many bytes in use reported, once. Zero is off.
pub fn set_alarm(level: usize) {
    ALARM.store(level, Relaxed);
}

pub(super) fn check_alarm(usage: impl FnOnce() -> Usage) {
    let level = ALARM.load(Relaxed);
    if level == 0 {
        return;
    }
    let Usage { used, committed, .. } = usage();
    if used >= level && ALARM.compare_exchange(level, 0, Relaxed, Relaxed).is_ok() {
        HISTORY.lock().add(Change::Growth { used, committed });
        announce();
    }
}

pub(super) fn announce() {
    FOLLOWER.wake_all();
}

pub fn last(thread: &Thread, collector: Collector) -> Option<Collection> {
    replay::input(thread, Event::Statistics, || HISTORY.lock().last[collector as usize])
}

/// From now on, collections are kept for [`next`].
pub fn follow() {
    HISTORY.lock().unread.get_or_insert_default();
}

pub fn forget_unread() {
    HISTORY.lock().unread.iter_mut().for_each(VecDeque::clear);
}

/// Waits for the oldest change that has not been read.
pub fn next(thread: &mut Thread) -> Result<Change> {
    let oldest = Cell::new(None);
    let take = || HISTORY.lock().unread.as_mut()?.pop_front();
    FOLLOWER.wait_on(thread, Blocker::Internal, None, |thread| {
        oldest.set(replay::input(thread, Event::Statistics, take));
        oldest.get().is_some()
    })?;
    Ok(oldest.get().expect("the wait has found one"))
}

/// The cause of the latest collection. It is not logged, so a program must not see it.
pub fn last_cause() -> Option<Cause> {
    HISTORY.lock().last.iter().flatten().max_by_key(|last| last.started).map(|last| last.cause)
}
