//! Ending the process. No thread runs Java code afterwards, since the C library is about to run the exit handlers.

use std::cell::Cell;
use std::fmt::Display;

use super::lifecycle::Phase;
use super::{Operation, State, Stopped, Thread, lifecycle, stop_the_world, upcalls};
use crate::platform::exit_hooks::ExitHooks;
use crate::platform::{crash, sys};
use crate::replay;

/// Ends the process at once. Tools are not told.
pub fn halt(thread: &mut Thread, status: i32) -> ! {
    halt_after(thread, status, || {})
}

/// Like [`halt`], once `work` has run with every other thread held.
pub fn halt_after(thread: &mut Thread, status: i32, work: impl FnOnce()) -> ! {
    hold_all_after(thread, work);
    replay::finish(thread, status);
    IS_HALTING.set(true);
    thread.set_state(State::Native);
    ExitHooks::installed().exit.inspect(|hook| hook(status));
    std::process::exit(status)
}

pub fn hold_all_for_good(thread: &mut Thread) {
    hold_all_after(thread, || {});
}

fn hold_all_after(thread: &mut Thread, work: impl FnOnce()) {
    stop_the_world(thread, Operation::Exit, |_| {
        work();
        lifecycle::reach(Phase::Ended);
    });
    crash::wait_if_dying();
}

thread_local! {
    static IS_HALTING: Cell<bool> = const { Cell::new(false) };
}

/// Once the VM has ended: whether the process needs the calling thread in order to end.
pub fn runs_exit_handlers() -> bool {
    IS_HALTING.get() || sys::is_first_thread()
}

/// Ends the process with a fatal report.
pub fn fatal(thread: &mut Thread, headline: impl Display) -> ! {
    fatal_in(Some(&thread.as_stopped()), headline)
}

/// Like [`fatal`], about a thread that is held, or about none.
pub fn fatal_in(thread: Option<&Stopped>, headline: impl Display) -> ! {
    (upcalls::get().die)(thread, &headline)
}
