//! The clocks that Java programs read.

fn read(clock: libc::clockid_t) -> libc::timespec {
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the call only fills in the structure.
    unsafe { libc::clock_gettime(clock, &mut time) };
    time
}

pub fn monotonic_nanos() -> i64 {
    let time = read(libc::CLOCK_MONOTONIC);
    time.tv_sec * 1_000_000_000 + time.tv_nsec
}

pub fn epoch_millis() -> i64 {
    let time = read(libc::CLOCK_REALTIME);
    time.tv_sec * 1000 + time.tv_nsec / 1_000_000
}

/// The processor time of one thread. Once the thread has ended it reads zero.
#[derive(Clone, Copy)]
pub struct CpuClock(libc::clockid_t);

impl CpuClock {
    pub fn of_this_thread() -> Self {
        let mut clock = 0;
        // SAFETY: the thread is alive, and the call only fills in the id.
        unsafe { libc::pthread_getcpuclockid(libc::pthread_self(), &mut clock) };
        Self(clock)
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
        let time = read(self.0);
        time.tv_sec * 1_000_000_000 + time.tv_nsec
    }
}
