//! Which of the program's threads runs: the holder of the baton while recording, and the one that the log names
//! in a replay. In a hunt, its turns take the place of the baton.
//!
//! A thread that has paused writes a record as soon as it runs again. So in the log, a switch always lies
//! right before the record that ends the pause, and a replay knows at which pause to switch.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use super::event::{Event, ThreadNumber};
use super::recorder::{self, BATON};
use super::{Mode, Ticks, hunt, input, mode, player, vm_mode};
use crate::config::config;
use crate::platform::clock;
use crate::stack::FrameRef;
use crate::threads::lifecycle::{self, Phase};
use crate::threads::{Request, Thread};

/// How long a thread may run while another waits.
const TIME_SLICE: Duration = Duration::from_millis(2);
/// The same if the other is in the middle of a call to C, and so may need the baton many times for a moment each.
const SHORT_SLICE: Duration = Duration::from_micros(250);
/// How often a thread that runs alone logs its progress.
const HEARTBEAT: Duration = Duration::from_millis(50);
/// After a call to C that took longer, the next call of that function hands the baton over at once.
const SHORT_CALL: Duration = Duration::from_micros(50);

/// By a hash of the function's address.
static IS_SLOW: [AtomicBool; 1021] = [const { AtomicBool::new(false) }; _];
/// How many threads are waiting to come back from C.
static WAITING_IN_C: AtomicUsize = AtomicUsize::new(0);
static IS_STOP_REQUESTED: AtomicBool = AtomicBool::new(false);

/// Who has made a thread.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// Java code, or the VM on a thread that is part of the run.
    Run,
    /// C code, or the launcher. The thread has called [`before_attach`].
    Outside,
}

/// Takes the baton for a thread that is about to attach itself, so that the log has the order of all threads.
pub fn before_attach() {
    if hunt::is_active() {
        hunt::attach();
    } else if vm_mode() == Mode::Recording {
        BATON.take();
    }
}

/// Undoes [`before_attach`].
pub fn abandon_attach() {
    if vm_mode() == Mode::Recording {
        hand_over_for_good();
    }
}

fn hand_over_for_good() {
    if hunt::is_active() { hunt::leave() } else { BATON.hand_over() }
}

#[inline]
fn lend() {
    if hunt::is_active() { hunt::lend() } else { BATON.lend() }
}

fn hand_over() {
    if hunt::is_active() { hunt::hand_over() } else { BATON.hand_over() }
}

/// Makes a new thread part of the run, and waits until it may run.
pub fn join(thread: &mut Thread, origin: Origin) {
    let Some(number) = thread.number() else { return };
    let ticks = &thread.context().ticks;
    ticks.number.set(ThreadNumber(number));
    if hunt::is_active() {
        hunt::join(number);
    }
    match (vm_mode(), origin) {
        (Mode::Live | Mode::Inspecting, _) => return,
        (Mode::Recording, Origin::Run) => {
            take_baton(thread);
            if hunt::is_active() {
                hunt::at_start(thread);
            }
        }
        (Mode::Recording, Origin::Outside) => {
            ticks.is_logged.set(true);
            // The first thread needs no switch.
            if number != 0 {
                recorder::write_attach(thread);
            }
        }
        (Mode::Replaying, _) => {
            ticks.is_logged.set(true);
            thread.context().tlab.track_births(config().travels);
            player::wait_for_turn(thread);
        }
    }
    input(thread, Event::ThreadStart, || ());
}

/// The thread has ended.
pub fn leave(thread: &Thread) {
    match mode(thread) {
        Mode::Recording => {
            let_go(thread);
            hand_over_for_good();
        }
        Mode::Replaying if lifecycle::phase() != Phase::Ended => player::pass_turn_for_good(thread),
        _ => {}
    }
}

#[inline]
fn let_go(thread: &Thread) {
    recorder::count_ticks(thread);
    thread.context().ticks.is_logged.set(false);
}

/// While recording: waits for the baton. A suspended thread must not hold it, or nobody could resume the thread.
#[inline]
pub fn take_baton(thread: &mut Thread) {
    let try_take = || if hunt::is_active() { hunt::try_take() } else { BATON.try_take() };
    if thread.control.is_requested(Request::SUSPEND) || !try_take() {
        wait_for_baton(thread);
    }
    thread.context().ticks.is_logged.set(true);
}

#[cold]
fn wait_for_baton(thread: &mut Thread) {
    let is_in_java =
        thread.frames().next().and_then(FrameRef::body).is_some_and(|body| body.code().is_some());
    let is_in_c = usize::from(!is_in_java && thread.blocker().is_none());
    let shared = thread.shared();
    let take_unless_suspended = || {
        if hunt::is_active() {
            hunt::take()
        } else {
            BATON.take()
        }
        let is_suspended = shared.control.is_requested(Request::SUSPEND);
        if is_suspended {
            hand_over();
        }
        !is_suspended
    };
    WAITING_IN_C.fetch_add(is_in_c, Relaxed);
    while !thread.blocking(take_unless_suspended) {}
    WAITING_IN_C.fetch_sub(is_in_c, Relaxed);
    hunt::follow_policy(thread);
}

/// While recording: goes back to C after a call from there.
#[inline]
pub fn lend_baton(thread: &Thread) {
    let_go(thread);
    lend();
}

/// While recording: runs `work`, which blocks, while other threads run.
pub fn without_baton<R>(
    thread: &mut Thread,
    event: Event,
    work: impl FnOnce(&mut Thread) -> R,
) -> R {
    let_go(thread);
    match event {
        // A hunt passes the turn on inside these waits, and keeps it through short work.
        Event::Wake | Event::Yield if hunt::is_active() => {}
        Event::Symbol if hunt::is_active() => lend(),
        _ => hand_over(),
    }
    let result = work(thread);
    take_baton(thread);
    result
}

/// While recording: runs `call`, which calls the C function at this address, while other threads may run.
#[inline]
pub fn around_c<R>(thread: &mut Thread, function: usize, call: impl FnOnce(&mut Thread) -> R) -> R {
    let is_slow = &IS_SLOW[function % IS_SLOW.len()];
    let started = BATON.is_wanted().then(clock::monotonic);
    let_go(thread);
    if started.is_some() && is_slow.load(Relaxed) {
        BATON.hand_over()
    } else {
        lend()
    }
    let result = call(thread);
    if let Some(started) = started {
        is_slow.store(clock::monotonic() - started > SHORT_CALL, Relaxed);
    }
    take_baton(thread);
    result
}

/// In a replay: lets other threads run for as long as they did at this pause.
pub fn follow_switches(thread: &mut Thread) {
    if player::pass_turn(thread) {
        player::wait_for_turn(thread);
    }
}

/// While recording: has the thread stop at its next tick, for something that must happen at a logged moment.
pub fn request_stop(thread: &Thread) {
    IS_STOP_REQUESTED.store(true, Relaxed);
    thread.context().ticks.grant(0);
}

/// Grants a thread whose budget has expired a new one. True if the log has this tick, so that the thread may do
/// here what has to happen at the same moment in a run and in its replay.
pub fn on_expiry(thread: &Thread) -> bool {
    let mode = mode(thread);
    if mode == Mode::Replaying {
        return player::read_tick(thread);
    }
    if mode != Mode::Recording {
        thread.context().ticks.grant(Ticks::QUANTUM);
        return false;
    }
    let is_logged = if hunt::is_active() {
        let is_slice_over = hunt::on_expiry(thread);
        let has_other_reason = has_reason_to_stop(thread);
        if has_other_reason && !is_slice_over {
            hunt::keep_turn();
        }
        is_slice_over || has_other_reason
    } else {
        thread.context().ticks.grant_for(SHORT_SLICE, clock::monotonic());
        has_reason_to_stop(thread)
    };
    if is_logged {
        recorder::write_tick(thread);
    }
    is_logged
}

fn has_reason_to_stop(thread: &Thread) -> bool {
    let [running, silent] = recorder::ages();
    let slice = if WAITING_IN_C.load(Relaxed) > 0 { SHORT_SLICE } else { TIME_SLICE };
    IS_STOP_REQUESTED.swap(false, Relaxed)
        || thread.has_async_exception()
        || silent > HEARTBEAT
        || BATON.is_wanted() && running > slice
}

/// Lets the threads run that are waiting to.
pub fn yield_now(thread: &mut Thread) {
    super::blocking_input(thread, Event::Yield, |thread| {
        if hunt::is_active() {
            hunt::yield_now(thread);
        }
    });
}
