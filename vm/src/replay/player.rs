//! Following the log: whose turn it is, what comes next, and the end of a replay.
//!
//! The header of the next record is always read ahead, so that the running thread can be granted exactly the
//! ticks that lead up to it.

use std::collections::VecDeque;
use std::fmt::Display;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use parking_lot::{Condvar, Mutex, MutexGuard};
use rustc_hash::FxHashMap;
use serde::de::DeserializeOwned;

use super::event::{BlockHeader, Event, Header, Printed, Switch, ThreadNumber};
use super::observer::{self, Activity};
use super::shadow::Change;
use super::storage::{Ending, LogSource, Next};
use super::{Mode, Ticks, moment, output, prints_output, set_vm_mode, upcalls};
use crate::config::config;
use crate::heap::births;
use crate::stack::{FrameRef, describe};
use crate::threads::{Thread, lifecycle};

/// The exit status of a replay that cannot reach the end of the run.
const FAILED: i32 = 3;
const ENDS: &str = "fathom: the replay ends here, because";

struct Player {
    source: Box<dyn LogSource>,
    /// The source is read one block ahead, so that the run's end is known before it comes.
    ahead: Next,
    records: Vec<u8>,
    /// Where the payload of the next record starts.
    position: usize,
    /// Past the last record it is an [`Event::End`].
    next: Header,
    /// Known once the source has run out. An error says what is wrong with it.
    ending: Option<Result<Ending, String>>,
    changes: VecDeque<Change>,
    printed: VecDeque<Printed>,
}

static PLAYER: OnceLock<Mutex<Player>> = OnceLock::new();
static END_TIME: OnceLock<u64> = OnceLock::new();
static ELAPSED_MICROS: AtomicU64 = AtomicU64::new(0);
/// The number of the off-heap access at which the next logged change applies. Other accesses need not lock the player.
static NEXT_CHANGE: AtomicU64 = AtomicU64::new(u64::MAX);
static RECORDS_READ: AtomicU64 = AtomicU64::new(0);

struct Turns {
    running: ThreadNumber,
    waiting: FxHashMap<ThreadNumber, Arc<Condvar>>,
}

static TURNS: Mutex<Turns> = Mutex::new(Turns {
    running: ThreadNumber(0),
    waiting: FxHashMap::with_hasher(rustc_hash::FxBuildHasher),
});

fn player() -> MutexGuard<'static, Player> {
    PLAYER.get().expect("the VM is replaying").lock()
}

fn read_ahead(source: &mut dyn LogSource) -> Next {
    let next = source.next();
    if let Next::Block(block) = &next
        && let Ok(BlockHeader { end: Some(end), .. }) = postcard::from_bytes(block)
    {
        END_TIME.get_or_init(|| end);
    }
    next
}

/// The time at which the run ends, once that is near.
pub fn end_time() -> Option<u64> {
    END_TIME.get().copied()
}

pub(super) fn start(mut source: Box<dyn LogSource>) {
    let mut player = Player {
        ahead: read_ahead(&mut *source),
        source,
        records: Vec::new(),
        position: 0,
        next: Header { event: Event::End, ticks: 0 },
        ending: None,
        changes: VecDeque::new(),
        printed: VecDeque::new(),
    };
    player.read_header();
    PLAYER.get_or_init(|| Mutex::new(player));
    set_vm_mode(Mode::Replaying);
}

impl Player {
    fn decode<T: DeserializeOwned>(&mut self) -> T {
        let (value, rest) = postcard::take_from_bytes(&self.records[self.position..])
            .unwrap_or_else(|error| fail(format_args!("a record cannot be read: {error}")));
        self.position = self.records.len() - rest.len();
        value
    }

    fn read_header(&mut self) {
        while self.position == self.records.len() && self.ending.is_none() {
            match &mut self.ahead {
                Next::Block(block) => {
                    let block = std::mem::take(block);
                    self.ahead = read_ahead(&mut *self.source);
                    self.open(block);
                }
                Next::End(ending) => self.ending = Some(Ok(ending.clone())),
                Next::Broken(reason) => self.ending = Some(Err(reason.clone())),
            }
        }
        self.next = match self.ending {
            Some(_) => Header { event: Event::End, ticks: 0 },
            None => self.decode(),
        };
    }

    fn open(&mut self, block: Vec<u8>) {
        self.records = block;
        self.position = 0;
        let BlockHeader { length, printed, .. } = self.decode();
        self.printed.extend(printed);
        let start = self.position;
        let end = start.saturating_add(length).min(self.records.len());
        self.position = end;
        while self.position < self.records.len() {
            let change = self.decode();
            self.changes.push_back(change);
        }
        self.note_next_change();
        self.records.truncate(end);
        self.position = start;
    }

    fn note_next_change(&self) {
        NEXT_CHANGE.store(self.changes.front().map_or(u64::MAX, |change| change.access), Relaxed);
    }

    fn pop_change(&mut self) -> Option<Change> {
        let change = self.changes.pop_front();
        self.note_next_change();
        change
    }

    /// Prints what C code had printed when the log had this many records.
    fn print_up_to(&mut self, thread: &Thread, records: u64) {
        while let Some(printed) = self.printed.pop_front_if(|printed| printed.after <= records) {
            output::print(thread, printed.descriptor, &printed.bytes);
        }
    }

    /// Takes the next record's payload, and moves on.
    fn take<T: DeserializeOwned>(&mut self, thread: &Thread) -> T {
        self.print_up_to(thread, RECORDS_READ.load(Relaxed));
        births::note_record(thread, RECORDS_READ.fetch_add(1, Relaxed) + 1);
        moment::note_record(self.next.ticks);
        let payload = self.decode();
        self.read_header();
        payload
    }

    /// Has the thread's budget expire at the next record if that is a tick, and just past it otherwise.
    fn grant(&self, thread: &Thread) {
        let ticks = &thread.context().ticks;
        let last = self.next.ticks.saturating_sub((self.next.event == Event::Tick).into());
        let most = Ticks::QUANTUM.min(moment::ticks_before_alarm(thread));
        ticks.grant(last.saturating_sub(ticks.unaccounted()).min(most));
        thread.watch_accesses(self.next.event == Event::Preemption);
    }

    fn ending(&mut self, thread: &Thread) -> Result<Ending, String> {
        while self.ending.is_none() {
            self.position = self.records.len();
            self.read_header();
        }
        self.print_up_to(thread, u64::MAX);
        self.ending.clone().expect("the source has run out")
    }

    /// Ends the replay unless the next record is this event, at the tick where the thread is.
    fn expect(&mut self, thread: &Thread, event: Event) {
        let ticks = thread.context().ticks.unaccounted();
        if self.next.event != event || self.next.ticks != ticks {
            self.mismatch(thread, event);
        }
        thread.context().ticks.take_unaccounted();
    }

    #[cold]
    fn mismatch(&mut self, thread: &Thread, found: impl Display) -> ! {
        let Header { event, ticks } = self.next;
        let own = thread.context().ticks.unaccounted();
        if event == Event::Deadlock && own >= ticks {
            let report: String = self.decode();
            announce(report);
            end(self.ending(thread));
        }
        // Another thread may have ended the process at any moment since the last record.
        if event == Event::End && own >= ticks {
            end(self.ending(thread));
        }
        diverge(
            thread,
            format_args!(
                "the recording has {event} after {ticks} ticks, and the replay has {found} after {own}"
            ),
        )
    }
}

/// The payload of the next record, which must be this event.
pub fn read<T: DeserializeOwned>(thread: &Thread, event: Event) -> T {
    let mut player = player();
    player.expect(thread, event);
    let payload = player.take(thread);
    if config().inject_divergence.is_some_and(|record| record.get() == RECORDS_READ.load(Relaxed)) {
        thread.context().ticks.count();
    }
    player.grant(thread);
    payload
}

/// The start of the next record's payload, if that record is this event.
pub fn peek<T: DeserializeOwned>(event: Event) -> Option<T> {
    let mut player = player();
    let position = player.position;
    let start = (player.next.event == event).then(|| player.decode());
    player.position = position;
    start
}

/// The thread's budget has expired. True if the recorded thread stopped at this tick.
pub(super) fn read_tick(thread: &Thread) -> bool {
    let ticks = &thread.context().ticks;
    let mut player = player();
    let is_due = player.next.event == Event::Tick && ticks.unaccounted() == player.next.ticks;
    if is_due {
        ticks.take_unaccounted();
        ELAPSED_MICROS.fetch_add(player.take(thread), Relaxed);
    } else if ticks.unaccounted() > player.next.ticks {
        player.mismatch(thread, "a loop or a call");
    }
    player.grant(thread);
    is_due
}

/// The next logged change to off-heap memory, if it applies just before the access with this number.
#[inline(always)]
pub(super) fn take_change(access: u64) -> Option<Change> {
    if NEXT_CHANGE.load(Relaxed) == access { player().pop_change() } else { None }
}

/// Lets the thread run that the log names next. False if that is still this one.
pub(super) fn pass_turn(thread: &Thread) -> bool {
    let mut player = player();
    if player.next.event != Event::Switch {
        return false;
    }
    player.expect(thread, Event::Switch);
    let Switch { to, attaches, micros } = player.take(thread);
    drop(player);
    ELAPSED_MICROS.fetch_add(micros, Relaxed);
    observer::tell_pause(thread);
    if attaches && let Err(error) = (upcalls::get().attach_thread)() {
        fail(format_args!("a thread cannot be made: {error}"));
    }
    let mut turns = TURNS.lock();
    turns.running = to;
    turns.waiting.get(&to).inspect(|wakeup| _ = wakeup.notify_one());
    true
}

/// Like [`pass_turn`], for a thread that has ended.
pub(super) fn pass_turn_for_good(thread: &Thread) {
    TURNS.lock().waiting.remove(&thread.context().ticks.number.get());
    if !pass_turn(thread) {
        player().mismatch(thread, "the end of the thread");
    }
}

pub(super) fn wait_for_turn(thread: &mut Thread) {
    let own = thread.context().ticks.number.get();
    let wait = || {
        let mut turns = TURNS.lock();
        let wakeup = turns.waiting.entry(own).or_default().clone();
        wakeup.wait_while(&mut turns, |turns| turns.running != own);
    };
    thread.blocking(wait);
    observer::tell(Some(thread), || Activity::Resumes);
}

/// Whether the next record is this event, at the tick where the thread is, and has the payload that `here` gives.
pub(super) fn is_due<T: DeserializeOwned + PartialEq>(
    thread: &Thread,
    event: Event,
    here: impl FnOnce() -> T,
) -> bool {
    let is_on_time = player().next.ticks == thread.context().ticks.unaccounted();
    is_on_time && peek(event).is_some_and(|payload: T| payload == here())
}

/// The real time that the run had taken at the last switch or tick that was logged.
pub fn elapsed() -> Duration {
    Duration::from_micros(ELAPSED_MICROS.load(Relaxed))
}

/// The number of the platform thread whose turn it is.
pub fn running_thread() -> u64 {
    TURNS.lock().running.0
}

/// The program ends with this status, as the recorded one must have.
pub(super) fn finish(thread: &Thread, status: i32) {
    let mut player = player();
    player.expect(thread, Event::End);
    match player.ending(thread) {
        Ok(Ending::Exited(recorded)) if recorded != status => diverge(
            thread,
            format_args!("the recording ends with status {recorded}, and the replay with {status}"),
        ),
        ending => end(ending),
    }
}

fn end(ending: Result<Ending, String>) -> ! {
    let status = match ending {
        Ok(Ending::Exited(status)) => status,
        Ok(Ending::Crashed(status)) => {
            announce("fathom: the recorded run crashed here");
            status
        }
        Ok(Ending::Stopped(reason)) => {
            announce(format_args!(
                "{ENDS} the recording was stopped before the program ended: {reason}"
            ));
            FAILED
        }
        Err(reason) => {
            announce(format_args!("{ENDS} {reason}"));
            FAILED
        }
    };
    // However the run has ended, a debugger can stop here.
    lifecycle::finally(upcalls::get().announce_end, || exit(status))
}

fn announce(text: impl Display) {
    if prints_output() {
        crate::error_line!("{text}");
    }
}

/// Ends the replay at a difference from the recorded run.
#[cold]
pub fn diverge(thread: &Thread, difference: impl Display) -> ! {
    const MOST_FRAMES: usize = 12;
    let name = describe::thread_name(&thread.as_stopped());
    let places = thread.frames().filter_map(FrameRef::location).take(MOST_FRAMES);
    let places: String = places.map(|place| format!("\n\tat {place}")).collect();
    fail(format_args!("it has diverged in thread {name}: {difference}{places}"))
}

fn fail(reason: impl Display) -> ! {
    crate::error_line!("{ENDS} {reason}");
    exit(FAILED)
}

fn exit(status: i32) -> ! {
    observer::tell(None, || Activity::EndsRun);
    std::process::exit(status)
}
