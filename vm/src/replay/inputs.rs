//! Values that come from outside: logged while recording, and looked up in a replay.

use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Event, Mode, diverge, mode, player, recorder, scheduler};
use crate::platform::clock;
use crate::threads::Thread;

/// A value that the log can hold.
pub trait Logged: Serialize + DeserializeOwned {}

impl<T: Serialize + DeserializeOwned> Logged for T {}

/// What `read` gives, or in a replay what it gave. It must have no effect that Java code can see.
#[inline]
pub fn input<T: Logged>(thread: &Thread, event: Event, read: impl FnOnce() -> T) -> T {
    let mode = mode(thread);
    if mode == Mode::Replaying {
        return player::read(thread, event);
    }
    let value = read();
    if mode == Mode::Recording {
        recorder::write(thread, event, &value);
    }
    value
}

/// Like [`input`], for a `wait` that blocks. Other threads run meanwhile.
#[inline]
pub fn blocking_input<T: Logged>(
    thread: &mut Thread,
    event: Event,
    wait: impl FnOnce(&mut Thread) -> T,
) -> T {
    match mode(thread) {
        Mode::Live | Mode::Inspecting => wait(thread),
        Mode::Recording => {
            let value = scheduler::without_baton(thread, event, wait);
            recorder::write(thread, event, &value);
            value
        }
        Mode::Replaying => {
            scheduler::follow_switches(thread);
            player::read(thread, event)
        }
    }
}

/// Logs a value that a replay computes too, and ends the replay if it computes another. `what` names it.
pub fn check<T: Logged + PartialEq + Copy>(thread: &Thread, event: Event, value: T, what: &str) {
    if input(thread, event, || value) != value {
        diverge(thread, format_args!("at {event}, {what} is not as it was recorded"));
    }
}

/// A clock that programs read.
#[derive(Clone, Copy)]
pub enum Clock {
    MonotonicNanos,
    EpochMillis,
}

#[inline]
pub fn read_clock(thread: &Thread, which: Clock) -> i64 {
    /// The log has only the difference from the last reading.
    static LAST: [AtomicI64; 2] = [const { AtomicI64::new(0) }; _];
    let now = || match which {
        Clock::MonotonicNanos => clock::program_nanos(),
        Clock::EpochMillis => clock::program_millis(),
    };
    let last = &LAST[which as usize];
    match mode(thread) {
        Mode::Live => now(),
        // Time stands still at a stop.
        Mode::Inspecting => last.load(Relaxed),
        Mode::Recording | Mode::Replaying => {
            let step = input(thread, Event::Clock, || now() - last.load(Relaxed));
            last.fetch_add(step, Relaxed) + step
        }
    }
}
