//! Counts that only monitoring reads.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::Blocker;
use crate::platform::clock::CpuClock;

/// One thread's.
#[derive(Default)]
pub struct Statistics {
    pub cpu_clock: OnceLock<CpuClock>,
    pub times_blocked: AtomicU64,
    pub times_waited: AtomicU64,
}

impl Statistics {
    pub(super) fn count_wait(&self, blocker: Blocker) {
        let count = match blocker {
            Blocker::MonitorEnter => &self.times_blocked,
            Blocker::ObjectWait | Blocker::Park | Blocker::Sleep => &self.times_waited,
            Blocker::ClassInitialisation | Blocker::Internal => return,
        };
        count.fetch_add(1, Relaxed);
    }
}

/// Of the threads that programs can see.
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
