//! When a process takes a checkpoint, and what it tells the front of its size.

use std::io;
use std::os::fd::AsFd;
use std::sync::Arc;
use std::time::{Duration, Instant};

use fathom_vm::tool::Thread;
use fathom_vm::tool::replay::{self, Side};

use crate::jdwp::transport::{Channel, socket_pair};
use crate::jdwp::travel::Up;

/// A run takes a checkpoint after this long, or after so many times what the last one took, whichever is longer.
const LEAST_INTERVAL: Duration = Duration::from_millis(100);
const INTERVAL_IN_COSTS: u32 = 25;
/// After a checkpoint, each page that is written has to be copied. That may take a fifth of the time, up to a point.
const COPY_TIME_PER_MIB: Duration = Duration::from_millis(1);
const INTERVAL_IN_COPY_TIMES: u32 = 5;
const LONGEST_FOR_COPIES: Duration = Duration::from_secs(5);

pub struct Checkpoints {
    front: Arc<Channel>,
    /// When the last was taken or resumed, by the real clock and by the replay's.
    last: Instant,
    last_time: u64,
    cost: Duration,
    /// The bytes of all pages that the process had faulted in by then.
    faulted: usize,
}

impl Checkpoints {
    pub fn new(front: Arc<Channel>) -> Self {
        Self { front, last: Instant::now(), last_time: 0, cost: Duration::ZERO, faulted: 0 }
    }

    /// They come closer together near the time that the process is heading for, since the next move will go near there.
    pub fn is_due(&self, now: u64, heading_for: Option<u64>) -> bool {
        let elapsed = self.last.elapsed();
        let is_near =
            heading_for.is_some_and(|time| time.saturating_sub(now) <= (now - self.last_time) / 4);
        is_near && elapsed > self.cost
            || elapsed > LEAST_INTERVAL.max(self.cost * INTERVAL_IN_COSTS)
                && elapsed > LONGEST_FOR_COPIES.min(self.copy_time() * INTERVAL_IN_COPY_TIMES)
    }

    fn copy_time(&self) -> Duration {
        COPY_TIME_PER_MIB * (replay::faulted().saturating_sub(self.faulted) >> 20) as u32
    }

    pub fn take(&mut self, thread: &mut Thread) -> io::Result<Side> {
        let began = Instant::now();
        let time = replay::time(thread);
        let footprint = replay::prepare_for_checkpoint(thread);
        let written = footprint.faulted.saturating_sub(self.faulted);
        let side = thread.blocking(|| {
            let (fronts, control) = socket_pair()?;
            let notice = Up::Checkpoint {
                time,
                young: footprint.young,
                written,
                resident: footprint.resident,
            };
            self.front.send_with(&notice, Some(fronts.as_fd()));
            drop(fronts);
            let (link, _sending) = self.front.hold();
            replay::checkpoint(link, control)
        });
        let is_resumed = matches!(side, Ok(Side::Resumed));
        if !is_resumed {
            self.cost = began.elapsed();
        }
        self.faulted = if is_resumed { 0 } else { footprint.faulted };
        self.last = Instant::now();
        self.last_time = time;
        side
    }
}
