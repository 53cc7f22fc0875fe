//! The fatal report: what a thread was doing when the VM could not go on.
//!
//! It may be written in a signal handler, while any lock is held, so it allocates nothing and takes no
//! lock. A fault while one part is written loses only that part.

#![expect(unsafe_code, reason = "it reads stacks that may be damaged")]

use std::fmt::{Display, Write};
use std::time::Duration;
use std::{fmt, io};

use super::crash_stop;
use crate::config::config;
use crate::jni::mixed_stack;
use crate::jni::mixed_stack::Snapshot;
use crate::platform::crash::Handlers;
use crate::platform::guard::{Faults, guarded};
use crate::platform::report_file::{Report, STDERR};
use crate::platform::{crash, report_file};
use crate::replay;
use crate::stack::describe::{damage, in_native_method, name_of, thread_name};
use crate::threads::{State, Stopped, Thread, lifecycle, panics};

/// Writes the report and ends the process.
pub fn die(thread: Option<&Stopped>, headline: &dyn Display) -> ! {
    crash::die(&mut || compose(thread, headline))
}

/// Has a crash in native code, or in the VM itself, write a report.
pub fn install_crash_handler() -> io::Result<()> {
    report_file::reserve()?;
    crash::install(Handlers {
        on_crash,
        publish: || {
            Report.publish(config().error_file.as_deref());
            replay::flush_after_crash(crash::STATUS);
        },
    })?;
    panics::install_hook();
    Ok(())
}

fn on_crash(signal: &str, address: Option<usize>) {
    // SAFETY: the thread will never go back to whatever held its token.
    let thread = lifecycle::current().map(|thread| unsafe { Thread::from_raw(thread) });
    let thread = thread.as_ref().map(Thread::as_stopped);
    let headline = fmt::from_fn(|out| {
        write!(out, "crashed with {signal}")?;
        address.iter().try_for_each(|address| write!(out, " at address {address:#x}"))?;
        thread.iter().try_for_each(|thread| in_native_method(thread).fmt(out))
    });
    compose(thread.as_ref(), &headline);
    if thread.is_some_and(|thread| thread.state() == State::Native) {
        crash_stop::offer(&headline);
    }
}

/// Adds as much of `part` as can be read and fits.
fn add(part: fmt::Arguments) {
    // SAFETY: no part of a report holds anything while it is formatted.
    unsafe { guarded(Faults::All, || Report.write_fmt(part)) };
}

fn compose(thread: Option<&Stopped>, headline: &dyn Display) {
    /// The bytes that are reserved for the parts after the frames.
    const LAST_PARTS: usize = 64 << 10;
    add(format_args!("{headline}"));
    STDERR.print(format_args!("fathom: {}\n", str::from_utf8(Report.bytes()).unwrap_or_default()));
    add(format_args!("\n\nFathom {}, started with:", env!("CARGO_PKG_VERSION")));
    config().arguments.iter().for_each(|argument| add(format_args!(" {argument}")));
    match thread {
        Some(thread) => {
            let counter = thread.context().stack.counter();
            add(format_args!("\n\nThread {}", name_of(thread)));
            add(format_args!(": state {:?}, depth counter {counter}\n\n", thread.state()));
            add(format_args!("Frames, innermost first:\n"));
        }
        None => add(format_args!("\n\nThe thread is not attached. Its frames, innermost first:\n")),
    }
    let mut left_out = 0;
    mixed_stack::each_line(thread, |line| match Report.room() {
        ..LAST_PARTS => left_out += 1,
        _ => add(format_args!("  {line}\n")),
    });
    if left_out > 0 {
        add(format_args!("  There is no room for {left_out} more.\n"));
    }
    if let Some(thread) = thread {
        add(format_args!("{}", fmt::from_fn(|out| describe_history(thread, out))));
    }
}

fn describe_history(thread: &Stopped, out: &mut fmt::Formatter) -> fmt::Result {
    if let Some(damage) = damage(thread) {
        writeln!(out, "  The walk ends here: {damage}.")?;
    }
    writeln!(out, "\nLast crossings and events, oldest first:")?;
    for entry in thread.context().stack.history.oldest_first() {
        write!(out, "  depth {}: {}", entry.counter, entry.point.name())?;
        entry.body.iter().try_for_each(|body| write!(out, " in {body:?}"))?;
        writeln!(out)?;
    }
    Ok(())
}

/// Names a thread that is holding up a safepoint. It is still running, so it records its own stack.
pub fn late_for_safepoint(thread: &Stopped, waited: Duration) {
    let name = thread_name(thread);
    let state = thread.state();
    let millis = waited.as_millis();
    let frames = Snapshot::of_running(thread)
        .map_or_else(|| "  It does not answer a signal.\n".to_owned(), |stack| stack.listing());
    let caveat = match state {
        State::Java => "  The Java frames are those of its last call into the VM.\n",
        _ => "",
    };
    let stack = frames + caveat;
    crate::error_line!(
        "fathom: thread {name} has not reached a safepoint after {millis} ms; its state is {state:?}. Still waiting.\n{}",
        stack.trim_end()
    );
}
