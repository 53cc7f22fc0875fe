//! What past collections did, for the management beans.

use std::collections::VecDeque;
use std::time::Instant;

use parking_lot::Mutex;

use super::Cause;
use crate::threads::{Blocker, Result, Thread, WaitList};

/// The notification thread loses the oldest collections if it falls this far behind.
const MOST_UNREAD: usize = 1024;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Collector {
    Young,
    Full,
}

#[derive(Clone, Copy)]
pub struct Collection {
    pub collector: Collector,
    /// Counts this collector's runs, from one.
    pub number: u64,
    pub cause: Cause,
    pub started: Instant,
    pub ended: Instant,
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

pub fn last(collector: Collector) -> Option<Collection> {
    HISTORY.lock().last[collector as usize]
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
    let has_unread = || HISTORY.lock().unread.as_ref().is_some_and(|unread| !unread.is_empty());
    loop {
        FOLLOWER.wait_until(thread, Blocker::Internal, has_unread)?;
        if let Some(oldest) = HISTORY.lock().unread.as_mut().and_then(VecDeque::pop_front) {
            return Ok(oldest);
        }
    }
}
