//! The clocks behind `nanoTime`, `currentTimeMillis` and timed waits. The management beans' uptime and collection times
//! use `Instant` directly.

use std::time::Duration;

use super::sys;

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

/// What `System.nanoTime` gives.
pub fn monotonic_nanos() -> i64 {
    monotonic().as_nanos() as i64
}

pub fn epoch_millis() -> i64 {
    since_epoch().as_millis() as i64
}

/// The moment at which a wait ends, by the monotonic clock.
#[derive(Clone, Copy, Debug)]
pub struct Deadline(Duration);

impl Deadline {
    /// The moment that is `timeout` from now.
    pub fn after(timeout: Duration) -> Self {
        Self(monotonic().saturating_add(timeout))
    }

    /// Zero once it has passed.
    pub fn remaining(self) -> Duration {
        self.0.saturating_sub(monotonic())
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
