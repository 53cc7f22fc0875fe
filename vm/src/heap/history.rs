//! What past collections did, for the management beans.

use std::cell::Cell;
use std::collections::VecDeque;
use std::time::Duration;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use super::Cause;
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

struct History {
    last: [Option<Collection>; 2],
    /// The collections that [`next`] has yet to return. `None` until [`follow`] is called.
    unread: Option<VecDeque<Collection>>,
}

static HISTORY: Mutex<History> = Mutex::new(History { last: [None; 2], unread: None });
static FOLLOWER: WaitList = WaitList::new();

pub(super) fn record(collection: Collection) {
    let mut history = HISTORY.lock();
    history.last[collection.collector as usize] = Some(collection);
    if let Some(unread) = &mut history.unread {
        if unread.len() == MOST_UNREAD {
            unread.pop_front();
        }
        unread.push_back(collection);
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

/// Waits for the oldest collection that has not been read.
pub fn next(thread: &mut Thread) -> Result<Collection> {
    let oldest = Cell::new(None);
    let take = || HISTORY.lock().unread.as_mut()?.pop_front();
    FOLLOWER.wait_on(thread, Blocker::Internal, None, |thread| {
        oldest.set(replay::input(thread, Event::Statistics, take));
        oldest.get().is_some()
    })?;
    Ok(oldest.get().expect("the wait has found one"))
}
