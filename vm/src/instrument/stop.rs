//! Stops: where a suspended thread waits, and runs the jobs that are posted to it.

use super::{Error, Result};
use crate::replay;
use crate::stack::depth;
use crate::stack::depth::Occasion;
use crate::threads::mailbox::{Job, Place};
use crate::threads::{JavaThread, Request, Thread};

/// How deeply invokes may nest on one thread.
pub const MAX_INVOKE_LEVELS: usize = 64;

/// The stops at which a job may run.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Stop {
    /// Only where the thread has raised an event.
    AtEvent,
    /// Also where it has been suspended in Java code.
    AtEventOrPaused,
}

/// Leaves `job` for `target` to run at its present stop, once its suspend count is zero.
pub(crate) fn post(target: &JavaThread, at: Stop, job: Job) -> Result<()> {
    let mut contents = target.mailbox.0.lock();
    let place = contents
        .open_at
        .filter(|place| place.has_event || at == Stop::AtEventOrPaused)
        .ok_or(Error::NotStopped)?;
    if contents.job.is_some() {
        return Err(Error::Busy);
    }
    if place.level >= MAX_INVOKE_LEVELS {
        return Err(Error::TooDeep);
    }
    contents.job = Some(job);
    Ok(())
}

/// Records where the thread is stopped, or that it is not, and returns the previous record.
pub(crate) fn move_to(thread: &Thread, place: Option<Place>) -> Option<Place> {
    thread.mailbox.0.lock().open_at = place;
    thread.context().tools().place.replace(place)
}

/// Runs `announce`, which may suspend the thread, and then runs jobs until the thread is resumed.
pub(super) fn at_event(thread: &mut Thread, announce: impl FnOnce(&mut Thread)) {
    let level = thread.context().invoke_level.get();
    stop(thread, Place { has_event: true, level }, announce);
}

/// Runs jobs until the thread is resumed.
pub(super) fn at_poll(thread: &mut Thread) {
    let level = thread.context().invoke_level.get();
    stop(thread, Place { has_event: false, level }, |_| {});
}

fn stop(thread: &mut Thread, place: Place, announce: impl FnOnce(&mut Thread)) {
    replay::for_tool(thread, |thread| stop_for_tools(thread, place, announce));
}

fn stop_for_tools(thread: &mut Thread, place: Place, announce: impl FnOnce(&mut Thread)) {
    let outer = move_to(thread, Some(place));
    thread.with_stack_reserve(|thread| {
        thread.setting_exception_aside(|thread| {
            announce(thread);
            while let Some(job) = next_job(thread, outer) {
                thread.scope(job);
                move_to(thread, Some(place));
            }
        });
    });
    thread.context().tools().place.set(outer);
}

/// Waits until the thread is resumed, and takes its job. If there is none, the mailbox is reset to
/// `outer` under the same lock, so that no job is left behind.
fn next_job(thread: &mut Thread, outer: Option<Place>) -> Option<Job> {
    loop {
        if thread.control.is_requested(Request::SUSPEND) {
            depth::verify(&thread.as_stopped(), Occasion::Stop);
        }
        thread.poll();
        let mut contents = thread.mailbox.0.lock();
        if !thread.control.is_requested(Request::SUSPEND) {
            let job = contents.job.take();
            contents.open_at = outer.filter(|_| job.is_none());
            return job;
        }
    }
}
