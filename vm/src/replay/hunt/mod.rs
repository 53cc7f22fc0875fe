//! The hostile schedule of a hunt: a recording in which threads are preempted where that is likeliest to show a race.
//!
//! Threads take `turns` in place of the baton, and time is virtual, so a run depends only on its seed and its input. Once the
//! program has started a thread, accesses to memory are *watched*: they are interpreted, and the `policy` may preempt the
//! thread before each. When no new code has run for a while, watching stops and compiled code runs again.
//!
//! The log has each preemption with its place, so a replay needs none of this but the watching.

mod access;
mod deadlock;
mod notes;
mod outside;
mod policy;
mod site;
mod spin;
mod turns;

use std::io;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

pub use self::access::{Access, Subject, Use};
pub use self::notes::{Note, Place, observe, tell};
pub use self::outside::note_library;
use self::policy::{Policy, with_policy};
use self::site::Site;
pub use self::site::is_of_program;
use self::turns::{Pause, Verdict, Wait};
pub(super) use self::turns::{attach, hand_over, join, leave, lend, take, try_take};
use super::{Event, Mode, blocking_input, mode, moment, player, recorder};
use crate::config::Schedule;
use crate::model::Body;
use crate::platform::clock::{self, Deadline};
use crate::stack::describe;
use crate::threads::Thread;

/// About what compiled code takes.
const TICK: Duration = Duration::from_nanos(5);

static IS_ACTIVE: AtomicBool = AtomicBool::new(false);
/// Set at a tick that is logged for a reason which depends on real time, and so must not change the schedule.
static KEEPS_TURN: AtomicBool = AtomicBool::new(false);

/// Whether the VM is recording under a hostile schedule.
#[inline]
pub fn is_active() -> bool {
    IS_ACTIVE.load(Relaxed)
}

/// Called before the first thread attaches.
pub(super) fn start(schedule: Schedule) -> io::Result<()> {
    let policy = Policy::new(schedule);
    clock::begin_virtual(policy.start_time());
    policy.install();
    IS_ACTIVE.store(true, Relaxed);
    turns::start_watchdog()
}

/// The recording has ended, and the program may run on by itself.
pub(super) fn abolish() {
    if IS_ACTIVE.swap(false, Relaxed) {
        clock::end_virtual();
        turns::abolish();
    }
}

/// The main class is about to be initialised. The threads that start from now on are the program's.
pub fn note_main() {
    if is_active() {
        with_policy(Policy::note_main);
        outside::note_main();
        tell(|| Note::Begun);
    }
}

/// A platform thread has been made, and will call [`join`].
pub fn note_thread(number: u64) {
    if is_active() {
        turns::add(number);
        with_policy(Policy::note_thread);
    }
}

/// The running thread has called `Thread.yield`, and gives way as it returns.
pub fn note_yield() {
    if is_active() {
        turns::note_yield();
    }
}

/// A bytecode runs for the first time. New code of the program's has accesses watched again.
#[inline]
pub fn note_resolution(thread: &Thread, body: &Body, bci: u16) {
    if !is_active() || mode(thread) != Mode::Recording {
        return;
    }
    if is_of_program(body) {
        with_policy(|policy| policy.note_first_run(body, bci));
        follow_policy(thread);
    } else if body.method().name() == "dispatchUncaughtException" {
        // Platform and virtual threads both end here, whatever handler the program has installed.
        tell(|| Note::Uncaught(describe::thread_name(&thread.as_stopped())));
    }
}

/// Has the thread watch accesses for as long as the policy wants that.
pub fn follow_policy(thread: &Thread) {
    if is_active() {
        thread.watch_accesses(with_policy(|policy| policy.is_watching()));
    }
}

/// A new thread has its first turn, and may be made to wait for another.
pub(super) fn at_start(thread: &mut Thread) {
    if let Some(pause) = with_policy(|policy| policy.at_start(thread)) {
        thread.blocking(|| turns::pause(pause));
    }
    follow_policy(thread);
}

/// The thread's budget has expired. True if its time slice is over.
pub(super) fn on_expiry(thread: &Thread) -> bool {
    let slice = with_policy(Policy::end_slice);
    thread.context().ticks.grant(slice.into());
    clock::advance(TICK * slice);
    follow_policy(thread);
    turns::is_wanted()
}

/// Has the next [`yield_now`] keep the turn.
pub(super) fn keep_turn() {
    KEEPS_TURN.store(true, Relaxed);
}

pub(super) fn yield_now(thread: &mut Thread) {
    if !KEEPS_TURN.swap(false, Relaxed) {
        thread.blocking(|| turns::pause(Pause::SliceEnd));
        follow_policy(thread);
    }
}

/// Returns once the thread has been woken or the deadline has passed. At a deadlock it ends the VM.
pub fn block(thread: &mut Thread, deadline: Option<Deadline>) {
    if !thread.is_woken() {
        let wait = Wait {
            thread: thread.shared(),
            deadline,
            is_for_good: deadline.is_none() && !deadlock::may_give_up(thread),
        };
        let is_in_cycle = wait.is_for_good && deadlock::closes_cycle(thread);
        if is_in_cycle || thread.blocking(|| turns::block(wait)) == Verdict::Deadlock {
            deadlock::report(thread);
        }
    }
    if let Some(pause) = with_policy(|policy| policy.at_wake(thread)) {
        thread.blocking(|| turns::pause(pause));
    }
    follow_policy(thread);
}

/// The thread, which watches accesses, is about to make the one that `describe` gives. True if other threads have run.
pub fn before_access(thread: &mut Thread, describe: impl Fn(&Thread) -> Option<Access>) -> bool {
    preempt(thread, false, describe)
}

/// The same for the monitor of a synchronised method, which has the moment of the method's first bytecode.
pub fn before_prologue(thread: &mut Thread, describe: impl Fn(&Thread) -> Option<Access>) -> bool {
    preempt(thread, true, describe)
}

fn preempt(
    thread: &mut Thread,
    is_prologue: bool,
    describe: impl Fn(&Thread) -> Option<Access>,
) -> bool {
    let place = |thread: &Thread| (moment::path(thread.as_stopped()), is_prologue);
    match mode(thread) {
        Mode::Replaying if player::is_due(thread, Event::Preemption, || place(thread)) => {
            player::read::<(u32, bool)>(thread, Event::Preemption);
            blocking_input(thread, Event::Yield, |_| ());
            true
        }
        Mode::Recording => {
            let Some((access, site)) =
                describe(thread).and_then(|access| Some((access, Site::of(thread)?)))
            else {
                return false;
            };
            let pause = with_policy(|policy| policy.before_access(thread, &access, &site));
            if let Some(pause) = pause {
                recorder::write(thread, Event::Preemption, &place(thread));
                blocking_input(thread, Event::Yield, |thread| {
                    thread.blocking(|| turns::pause(pause))
                });
            }
            with_policy(|policy| policy.note_access(thread, &access, &site));
            follow_policy(thread);
            pause.is_some()
        }
        _ => false,
    }
}
