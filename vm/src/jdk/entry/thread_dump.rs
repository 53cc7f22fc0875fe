//! The stacks of all threads, as SIGQUIT prints them.

use crate::classes::known;
use crate::heap::Obj;
use crate::runtime::{self, strings};
use crate::threads::lifecycle::Status;
use crate::threads::{self, Blocker, Stopped, Thread};

pub(super) fn print(thread: &mut Thread) {
    let lines = threads::stop_the_world(thread, |world| {
        let stopped = world.threads().into_iter().filter(|each| !each.is_hidden());
        stopped.flat_map(|each| describe(world.current(), each)).collect::<Vec<_>>()
    });
    thread.blocking(|| {
        runtime::print_line(&format!("Full thread dump Fathom:\n\n{}", lines.join("\n")))
    });
}

fn describe(current: &Thread, stopped: Stopped) -> Vec<String> {
    let Some(object) = stopped.object() else { return Vec::new() };
    let name = object.get_ref(&known::THREAD_NAME).map(strings::to_rust).unwrap_or_default();
    let daemon = if object.get::<u8>(&known::THREAD_DAEMON) != 0 { " daemon" } else { "" };
    let mut lines = vec![
        format!("\"{name}\" #{}{daemon}", stopped.id().0),
        format!("   java.lang.Thread.State: {}", state_name(stopped.status())),
    ];
    let monitor = |verb: &str, object: Obj| {
        format!(
            "\t- {verb} <{:#010x}> (a {})",
            object.identity_hash(current),
            object.class().java_name()
        )
    };
    let verb = if stopped.blocker() == Some(Blocker::MonitorEnter) {
        "waiting to lock"
    } else {
        "waiting on"
    };
    let mut awaited = stopped.awaited(current);
    let locks = stopped.context().locks.borrow();
    for frame in stopped.frames() {
        let Some(location) = frame.location() else { continue };
        lines.push(format!("\tat {location}"));
        lines.extend(awaited.take().map(|object| monitor(verb, object)));
        let held = locks.iter().rev().filter(|record| record.frame == Some(frame.key()));
        lines.extend(held.map(|record| monitor("locked", record.object(current))));
    }
    lines.push(String::new());
    lines
}

fn state_name(status: Status) -> &'static str {
    match status {
        Status::New => "NEW",
        Status::Runnable => "RUNNABLE",
        Status::Sleeping => "TIMED_WAITING (sleeping)",
        Status::Waiting => "WAITING (on object monitor)",
        Status::TimedWaiting => "TIMED_WAITING (on object monitor)",
        Status::Parked => "WAITING (parking)",
        Status::TimedParked => "TIMED_WAITING (parking)",
        Status::Blocked => "BLOCKED (on object monitor)",
        Status::Terminated => "TERMINATED",
    }
}
