//! The clocks behind `nanoTime`, `currentTimeMillis` and timed waits. The management beans' uptime and collection times
//! use `Instant` directly.
//!
//! The *program's* clocks are the real ones, except in a hunt, where time is virtual.

use std::sync::OnceLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use super::sys;

/// How far a reading moves virtual time on, so that a loop which waits for the clock soon ends.
const READING: Duration = Duration::from_nanos(500);

/// In nanoseconds, or zero while time is real.
static VIRTUAL: AtomicU64 = AtomicU64::new(0);
/// What real time adds to the system's monotonic clock, so as to go on from where virtual time has ended.
static SKEW: AtomicU64 = AtomicU64::new(0);
/// The wall clock when the program's monotonic one was zero, if time has ever been virtual.
static EPOCH: OnceLock<Duration> = OnceLock::new();

/// From now on the program's time passes only through [`advance`].
pub fn begin_virtual(start: Duration) {
    EPOCH.get_or_init(|| since_epoch() - start);
    VIRTUAL.store(start.as_nanos() as u64, Relaxed);
}

pub fn end_virtual() {
    SKEW.store(VIRTUAL.load(Relaxed).wrapping_sub(monotonic().as_nanos() as u64), Relaxed);
    VIRTUAL.store(0, Relaxed);
}

/// It does nothing to real time.
pub fn advance(span: Duration) {
    // A time-out may be for ever, and the clock has to go on after it.
    const LATEST: u64 = i64::MAX as u64;
    let span = span.as_nanos().try_into().unwrap_or(LATEST);
    let later = |now: u64| (now != 0).then(|| now.saturating_add(span).min(LATEST));
    VIRTUAL.fetch_update(Relaxed, Relaxed, later).ok();
}

/// The program's monotonic clock.
#[inline]
pub fn program_time() -> Duration {
    Duration::from_nanos(match VIRTUAL.load(Relaxed) {
        0 => (monotonic().as_nanos() as u64).wrapping_add(SKEW.load(Relaxed)),
        now => now,
    })
}

/// What `System.nanoTime` gives.
#[inline]
pub fn program_nanos() -> i64 {
    advance(READING);
    program_time().as_nanos() as i64
}

/// The program's wall clock.
#[inline]
pub fn program_since_epoch() -> Duration {
    advance(READING);
    EPOCH.get().map_or_else(since_epoch, |&epoch| epoch + program_time())
}

/// What `System.currentTimeMillis` gives.
#[inline]
pub fn program_millis() -> i64 {
    program_since_epoch().as_millis() as i64
}

/// The time since the system's start. It never goes back.
#[inline]
pub fn monotonic() -> Duration {
    sys::clock_time(libc::CLOCK_MONOTONIC)
}

/// The time since 1970, by the wall clock.
#[inline]
pub fn since_epoch() -> Duration {
    sys::clock_time(libc::CLOCK_REALTIME)
}

/// The VM's start, by the monotonic clock and in milliseconds since the epoch. The first call fixes it.
pub fn vm_start() -> (Duration, i64) {
    static START: std::sync::OnceLock<(Duration, i64)> = std::sync::OnceLock::new();
    *START.get_or_init(|| (monotonic(), epoch_millis()))
}

/// The time since the VM's start.
pub fn uptime() -> Duration {
    monotonic().saturating_sub(vm_start().0)
}

/// [`monotonic`], in nanoseconds.
pub fn monotonic_nanos() -> i64 {
    monotonic().as_nanos() as i64
}

pub fn epoch_millis() -> i64 {
    since_epoch().as_millis() as i64
}

/// The moment at which a wait ends, by the program's monotonic clock.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub struct Deadline(Duration);

impl Deadline {
    /// The moment that is `timeout` from now.
    pub fn after(timeout: Duration) -> Self {
        Self(program_time().saturating_add(timeout))
    }

    /// Zero once it has passed.
    pub fn remaining(self) -> Duration {
        self.0.saturating_sub(program_time())
    }

    /// Whether the moment has come.
    pub fn has_passed(self) -> bool {
        self.remaining().is_zero()
    }
}

/// The processor time of one thread. Once the thread has ended it reads zero.
#[derive(Clone, Copy)]
pub struct CpuClock(libc::clockid_t);

impl CpuClock {
    pub fn of_this_thread() -> Self {
        Self(sys::thread_cpu_clock())
    }

    /// The same thread's time in user mode alone. Linux keeps a clock's kind in its lowest two bits.
    pub fn user_mode(self) -> Self {
        Self(self.0 & !3 | 1)
    }

    /// The kernel's id of the thread, whose complement is above the clock's lowest three bits.
    pub fn os_thread_id(self) -> i32 {
        !(self.0 >> 3)
    }

    pub fn nanos(self) -> i64 {
        sys::clock_time(self.0).as_nanos() as i64
    }
}
