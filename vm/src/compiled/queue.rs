//! The compile queue: the methods and loops that wait for the compiler's thread.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::{Condvar, Mutex};

use crate::code::NodeId;
use crate::model::Body;

#[derive(Clone, Copy)]
pub struct Job {
    pub body: &'static Body,
    pub entry: EntryKind,
}

/// Where compiled code starts. All but the first are on-stack replacement: they take over an interpreted frame.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum EntryKind {
    Method,
    /// At this backward jump. The code gives the frame back to the interpreter before the method ends.
    Loop(NodeId),
    /// After this call, in a continuation's frame that has been thawed. The code ends the frame.
    AfterCall(NodeId),
}

impl Job {
    /// Lets the compilation be requested again.
    pub fn withdraw(self) {
        let profile = &self.body.forms.profile;
        match self.entry {
            EntryKind::Method => profile.is_requested.store(false, Relaxed),
            EntryKind::Loop(node) => _ = profile.osr_entries.lock().remove(&node),
            EntryKind::AfterCall(node) => self.body.entry_after(node).reset(),
        }
    }
}

static JOBS: Mutex<Vec<Job>> = Mutex::new(Vec::new());

static SUBMITTED: Condvar = Condvar::new();

static HAS_BEEN_USED: AtomicBool = AtomicBool::new(false);

#[inline]
pub(super) fn has_been_used() -> bool {
    HAS_BEEN_USED.load(Relaxed)
}

pub fn push(job: Job) {
    HAS_BEEN_USED.store(true, Relaxed);
    JOBS.lock().push(job);
    SUBMITTED.notify_one();
}

pub fn wait_for_job() {
    SUBMITTED.wait_while(&mut JOBS.lock(), |jobs| jobs.is_empty());
}

/// Hotness keeps growing while a job waits. Only the newest jobs are compared, to bound the search.
pub fn take_hottest() -> Option<Job> {
    const CANDIDATES: usize = 1024;
    let mut jobs = JOBS.lock();
    let hotness = |index: &usize| jobs[*index].body.forms.profile.hotness.load(Relaxed);
    let index = (jobs.len().saturating_sub(CANDIDATES)..jobs.len()).max_by_key(hotness)?;
    Some(jobs.swap_remove(index))
}

pub(super) fn forget_dead() {
    JOBS.lock().retain(|job| !job.body.is_dead());
}
