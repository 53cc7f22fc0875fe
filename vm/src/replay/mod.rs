//! Recording a run, and replaying it.
//!
//! Java code is run again, and all else is looked up in a log. One thread runs Java at a time, and the log has
//! the order. Time is counted in [ticks](Ticks), so a run and its replay may differ in tier, in collections
//! and in what a debugger does.
//!
//! The rest of the VM has one code path for both sides. It wraps whatever comes from outside in [`input`], or in
//! [`blocking_input`] if other threads may run meanwhile. Such a call must be reached at the same tick in every
//! tier. In a replay, `player` compares each event and its tick with the log, and stops at the first divergence.

mod baton;
mod event;
pub(crate) mod fork;
pub(crate) mod hunt;
mod inputs;
pub(crate) mod moment;
pub(crate) mod observer;
pub(crate) mod output;
mod player;
mod recorder;
pub(crate) mod scheduler;
pub(crate) mod shadow;
mod storage;
mod ticks;
pub(crate) mod upcalls;

use std::fmt::Display;
use std::sync::atomic::{AtomicBool, AtomicU8, Ordering};

use num_enum::FromPrimitive;

pub(crate) use self::event::Event;
pub(crate) use self::inputs::{Clock, Logged, blocking_input, check, input, read_clock};
pub(crate) use self::player::{diverge, elapsed, end_time, peek, read, running_thread};
pub(crate) use self::recorder::{flush_after_crash, write};
pub use self::storage::{Ending, LogSink, LogSource, Next, Session};
pub(crate) use self::ticks::Ticks;
use crate::config::Schedule;
use crate::threads::Thread;

/// What the VM, or one of its threads, does with the log.
#[derive(Clone, Copy, PartialEq, Eq, FromPrimitive)]
#[repr(u8)]
pub enum Mode {
    /// It takes its input from outside, and logs nothing.
    #[num_enum(default)]
    Live,
    Recording,
    Replaying,
    /// It works for a tool during a replay, so it has neither the outside nor the log.
    Inspecting,
}

static MODE: AtomicU8 = AtomicU8::new(Mode::Live as u8);

/// The mode of the VM. A recording that stops early goes back to [`Mode::Live`].
#[inline]
pub fn vm_mode() -> Mode {
    MODE.load(Ordering::Relaxed).into()
}

fn set_vm_mode(mode: Mode) {
    MODE.store(mode as u8, Ordering::SeqCst);
}

/// The mode of a thread. Hidden threads, and a thread that is running a tool's code, are not part of the run.
#[inline]
pub fn mode(thread: &Thread) -> Mode {
    match vm_mode() {
        Mode::Live => Mode::Live,
        mode if thread.context().ticks.is_logged.get() => mode,
        Mode::Recording => Mode::Live,
        _ => Mode::Inspecting,
    }
}

/// Whether the thread is writing the log or following it.
#[inline]
pub fn is_logged(thread: &Thread) -> bool {
    matches!(mode(thread), Mode::Recording | Mode::Replaying)
}

/// Whether the addresses that the thread gets from Java are those of another process.
#[inline]
pub fn is_replay() -> bool {
    vm_mode() == Mode::Replaying
}

static IS_QUIET: AtomicBool = AtomicBool::new(false);

/// Has a replay keep the run's output to itself, or print it again.
pub fn set_quiet(is_quiet: bool) {
    IS_QUIET.store(is_quiet, Ordering::Relaxed);
}

/// Whether this is a replay that prints the run's output.
pub fn prints_output() -> bool {
    is_replay() && !IS_QUIET.load(Ordering::Relaxed)
}

/// Called before the first thread attaches.
pub fn start(session: Session, schedule: Option<Schedule>) -> std::io::Result<()> {
    match session {
        Session::Record(sink) => {
            schedule.map_or(Ok(()), hunt::start)?;
            recorder::start(sink)
        }
        Session::Replay(source) => {
            player::start(source);
            Ok(())
        }
    }
}

/// The VM is about to end with this status, and all other threads are held for good.
pub fn finish(thread: &Thread, status: i32) {
    match mode(thread) {
        Mode::Replaying => player::finish(thread, status),
        Mode::Recording => {
            recorder::count_ticks(thread);
            recorder::finish(Ending::Exited(status));
        }
        Mode::Live | Mode::Inspecting => {}
    }
}

/// Ends the recording, if there is one, because the run does what a replay could not repeat. The program runs on.
#[cold]
pub fn refuse(what: impl Display) {
    if vm_mode() == Mode::Recording {
        recorder::finish(Ending::Stopped(format!("{what} cannot be recorded")));
    }
}

/// Runs a tool's code on one of the program's threads. In a replay, nothing that it does is part of the run.
pub fn for_tool<R>(thread: &mut Thread, work: impl FnOnce(&mut Thread) -> R) -> R {
    if !is_replay() {
        return work(thread);
    }
    let was_logged = thread.context().ticks.is_logged.replace(false);
    let was_tracking = thread.context().tlab.track_births(false);
    let result = work(thread);
    thread.context().tlab.track_births(was_tracking);
    thread.context().ticks.is_logged.set(was_logged);
    result
}

/// Whether calls from C come from the log, so that there is no C memory to copy to or from.
#[inline]
pub fn lacks_c() -> bool {
    is_replay() && !fork::is_fork()
}

/// The thread has run out of something whose supply differs between a run and its replay.
#[cold]
pub fn cannot_repeat(thread: &Thread, what: &str) {
    match mode(thread) {
        Mode::Recording => refuse(what),
        Mode::Replaying => {
            diverge(thread, format_args!("the replay has {what}, and the recording has not"))
        }
        Mode::Live | Mode::Inspecting => {}
    }
}
