//! Counts that only monitoring reads.

use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicU64};

use super::Blocker;
use crate::platform::clock;
use crate::platform::clock::CpuClock;

/// The monitoring counts of one thread.
#[derive(Default)]
pub struct Statistics {
    pub cpu_clock: OnceLock<CpuClock>,
    pub blocked: Waits,
    pub waited: Waits,
}

/// Whether waits are timed as well as counted.
pub static ARE_WAITS_TIMED: AtomicBool = AtomicBool::new(false);

/// A thread's waits of one sort.
#[derive(Default)]
pub struct Waits {
    count: AtomicU64,
    nanos: AtomicI64,
    /// When the present one began, by the monotonic clock. Zero if none is being timed.
    since: AtomicI64,
}

impl Waits {
    pub(super) fn begin(&self) {
        self.count.fetch_add(1, Relaxed);
        if ARE_WAITS_TIMED.load(Relaxed) {
            self.since.store(clock::monotonic_nanos(), Relaxed);
        }
    }

    pub(super) fn end(&self) {
        self.nanos.store(self.nanos(), Relaxed);
        self.since.store(0, Relaxed);
    }

    pub fn count(&self) -> u64 {
        self.count.load(Relaxed)
    }

    /// The total time waited, including the wait in progress.
    pub fn nanos(&self) -> i64 {
        let present = match self.since.load(Relaxed) {
            0 => 0,
            since => clock::monotonic_nanos() - since,
        };
        self.nanos.load(Relaxed) + present
    }

    pub fn reset_time(&self) {
        self.nanos.store(0, Relaxed);
        self.since.store(0, Relaxed);
    }
}

impl Statistics {
    pub(super) fn waits_in(&self, blocker: Blocker) -> Option<&Waits> {
        match blocker {
            Blocker::MonitorEnter => Some(&self.blocked),
            Blocker::ObjectWait | Blocker::Park | Blocker::Sleep => Some(&self.waited),
            Blocker::ClassInitialisation | Blocker::Internal => None,
        }
    }
}

/// Counts of the threads that programs can see.
pub struct Population {
    pub started: AtomicU64,
    live: AtomicU64,
    pub peak: AtomicU64,
}

pub static POPULATION: Population =
    Population { started: AtomicU64::new(0), live: AtomicU64::new(0), peak: AtomicU64::new(0) };

impl Population {
    pub(super) fn add(&self) {
        self.started.fetch_add(1, Relaxed);
        self.peak.fetch_max(self.live.fetch_add(1, Relaxed) + 1, Relaxed);
    }

    pub(super) fn remove(&self) {
        self.live.fetch_sub(1, Relaxed);
    }

    pub fn reset_peak(&self) {
        self.peak.store(self.live.load(Relaxed), Relaxed);
    }
}
