//! The compile queue: the methods and loops that wait for the compiler's thread.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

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
        match self.entry {
            EntryKind::Method => self.body.forms.profile.is_requested.store(false, Relaxed),
            EntryKind::Loop(node) | EntryKind::AfterCall(node) => self.body.osr_entry(node).reset(),
        }
    }
}

/// A job whose body has not been interpreted for this long is dropped. Mostly a caller has inlined it meanwhile.
const STALE_AFTER: Duration = Duration::from_millis(5);

struct Waiting {
    job: Job,
    /// The body's hotness, and when the compiler first saw that value.
    seen: Option<(u32, Instant)>,
}

impl Waiting {
    fn hotness(&self) -> u32 {
        self.job.body.forms.profile.hotness.load(Relaxed)
    }

    fn is_stale(&mut self, now: Instant) -> bool {
        let hotness = self.hotness();
        self.seen.take_if(|(seen, _)| *seen != hotness);
        now - self.seen.get_or_insert((hotness, now)).1 > STALE_AFTER
    }
}

static JOBS: Mutex<Vec<Waiting>> = Mutex::new(Vec::new());

static SUBMITTED: Condvar = Condvar::new();

static HAS_BEEN_USED: AtomicBool = AtomicBool::new(false);

#[inline]
pub(super) fn has_been_used() -> bool {
    HAS_BEEN_USED.load(Relaxed)
}

pub fn push(job: Job) {
    HAS_BEEN_USED.store(true, Relaxed);
    JOBS.lock().push(Waiting { job, seen: None });
    SUBMITTED.notify_one();
}

pub fn wait_for_job() {
    SUBMITTED.wait_while(&mut JOBS.lock(), |jobs| jobs.is_empty());
}

/// Hotness keeps growing while a job waits. Only the newest jobs are compared, to bound the search.
///
/// Stale jobs are withdrawn, so the next sample of their bodies requests them again.
pub fn take_hottest() -> Option<Job> {
    const CANDIDATES: usize = 1024;
    let now = Instant::now();
    let mut jobs = JOBS.lock();
    let first = jobs.len().saturating_sub(CANDIDATES);
    for stale in jobs.extract_if(first.., |waiting| waiting.is_stale(now)) {
        stale.job.withdraw();
    }
    let index = (first..jobs.len()).max_by_key(|&index| jobs[index].hotness())?;
    Some(jobs.swap_remove(index).job)
}

pub(super) fn forget_dead() {
    JOBS.lock().retain(|waiting| !waiting.job.body.is_dead());
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::code::Profile;
    use crate::testing;

    #[test]
    fn a_job_is_stale_once_its_body_has_not_run_for_a_while() {
        let body = testing::in_vm(|thread| {
            testing::method(thread, "java/util/BitSet", "flip", "(II)V").body()
        });
        let mut waiting = Waiting { job: Job { body, entry: EntryKind::Method }, seen: None };
        let start = Instant::now();
        let mut is_stale_at = |step: u32| waiting.is_stale(start + STALE_AFTER * step);
        assert_eq!([5, 6, 7].map(&mut is_stale_at), [false, false, true]);
        Profile::add(&body.forms.profile.hotness, 1);
        assert_eq!([8, 10].map(is_stale_at), [false, true]);
    }
}
