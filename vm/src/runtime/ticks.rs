//! What a thread does when a tick expires its budget.

use super::tick_digest;
use crate::heap;
use crate::instrument::trace::{self, Cue};
use crate::replay::{self, Mode, moment, scheduler};
use crate::threads::{Result, Thread};

/// A safepoint, at which every tier leaves the thread's frames the same.
pub fn expire(thread: &mut Thread) -> Result<()> {
    let is_logged = scheduler::on_expiry(thread);
    tick_digest::add_expiry(thread);
    if is_logged {
        heap::at_logged_moment(thread);
        scheduler::yield_now(thread);
    }
    if replay::mode(thread) == Mode::Replaying && moment::take_alarm(thread) {
        trace::cue(thread, Cue::Alarm);
    }
    if !is_logged && replay::is_logged(thread) {
        return Ok(());
    }
    thread.check_async_exception()
}
