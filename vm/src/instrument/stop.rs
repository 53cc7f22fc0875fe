//! Stops: where a suspended thread waits, and runs the jobs that are posted to it.

use super::{Error, Result};
use crate::stack::depth;
use crate::stack::depth::Checkpoint;
use crate::threads::mailbox::{Job, Place};
use crate::threads::{JavaThread, Request, Thread};

pub const MAX_INVOKE_LEVELS: usize = 64;

/// The stops at which a job may run.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Stop {
    AtEvent,
    /// Also where Java code has merely been suspended.
    AtEventOrPaused,
}

/// Has `target` run `job` at its present stop, once its suspend count is zero.
///
/// The thread runs on afterwards, unless the job has suspended it again.
pub fn post(
    target: &JavaThread,
    at: Stop,
    job: impl FnOnce(&mut Thread) + Send + 'static,
) -> Result<()> {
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
    contents.job = Some(Box::new(job));
    Ok(())
}

/// Notes where the thread is stopped, or that it is not, and gives what was noted before.
pub(crate) fn move_to(thread: &Thread, place: Option<Place>) -> Option<Place> {
    thread.mailbox.0.lock().open_at = place;
    thread.context().tools().place.replace(place)
}

/// Runs `announce`, which may suspend the thread, and stays until the thread is free to go.
pub(super) fn stop(thread: &mut Thread, has_event: bool, announce: impl FnOnce(&mut Thread)) {
    let place = Place { has_event, level: thread.context().invoke_level.get() };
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

/// Waits out any suspension. With no job to run, the mailbox goes back to `outer` in the same breath.
fn next_job(thread: &mut Thread, outer: Option<Place>) -> Option<Job> {
    loop {
        if thread.control.is_requested(Request::SUSPEND) {
            depth::verify(&thread.as_stopped(), Checkpoint::Stop);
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
