//! Where a replay is, and an alarm that stops it at a later time.
//!
//! *Time* counts the ticks of all threads and the records of the log, so it is the same in every replay of a run. While
//! the time is unchanged, one thread runs, and it never repeats a bytecode with the same stack. So the time and a hash of
//! the stack identify a moment.

use std::hash::Hasher;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use rustc_hash::FxHasher;
use serde::{Deserialize, Serialize};

use crate::stack::FrameRef;
use crate::threads::{Stopped, Thread};

/// The time of the last record.
static RECORDED: AtomicU64 = AtomicU64::new(0);
static ALARM: AtomicU64 = AtomicU64::new(u64::MAX);

/// A point in a recorded run.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Serialize, Deserialize)]
pub struct Moment {
    /// The ticks and the records that lie before it.
    pub time: u64,
    /// A hash of the running thread's frames, which tells the places of one time apart. It is never zero.
    pub path: u32,
}

impl Moment {
    /// The present, if it is this thread's turn.
    pub(crate) fn of(thread: Stopped) -> Self {
        Self { time: time(thread), path: path(thread) }
    }
}

pub fn time(thread: Stopped) -> u64 {
    RECORDED.load(Relaxed) + thread.context().ticks.unaccounted()
}

pub(super) fn path(thread: Stopped) -> u32 {
    let mut hasher = FxHasher::default();
    hasher.write_usize(thread.context().stack.counter());
    for location in thread.frames().filter_map(FrameRef::location) {
        let method = location.method();
        hasher.write_u32(method.class().id().0);
        hasher.write_usize(method.index());
        hasher.write_u16(location.bci.unwrap_or_default());
    }
    (hasher.finish() as u32).max(1)
}

/// A record has been read, so many ticks after the one before it.
pub(super) fn note_record(ticks: u64) {
    RECORDED.fetch_add(ticks + 1, Relaxed);
}

/// Has the first tick at or after this time expire its thread's budget. The caller is the running thread.
pub fn set_alarm(thread: &Thread, time: u64) {
    ALARM.store(time, Relaxed);
    thread.context().ticks.limit_grant(ticks_before_alarm(thread));
}

pub(super) fn ticks_before_alarm(thread: &Thread) -> u64 {
    ALARM.load(Relaxed).saturating_sub(time(thread.as_stopped()) + 1)
}

/// Whether the alarm is due. That turns it off.
pub fn take_alarm(thread: &Thread) -> bool {
    let is_due = time(thread.as_stopped()) >= ALARM.load(Relaxed);
    if is_due {
        ALARM.store(u64::MAX, Relaxed);
    }
    is_due
}
