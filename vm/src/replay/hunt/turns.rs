//! Whose turn it is in a hunt, and how virtual time passes.
//!
//! Unless a thread is preempted, it runs until it blocks or its slice ends, and threads run in the order in which they became
//! runnable. When none is, the clock jumps to the next deadline. A thread keeps its turn while it calls C, unless it falls
//! asleep there. Only then, and while something `outside` may act, does real time matter: the clock runs at the real rate.

use std::cell::Cell;
use std::collections::{BTreeMap, VecDeque};
use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex, MutexGuard};

use super::outside;
use crate::platform::clock::{self, Deadline};
use crate::platform::sys;
use crate::threads::{JavaThread, ThreadId};

/// For how long threads that could run are held up in one run, all together. So a longer time-out never fires without cause.
pub const MOST_STARVATION: Duration = Duration::from_secs(2);
/// How far the clock moves when every thread that can run has spun once more.
const SPIN_ROUND: Duration = Duration::from_millis(50);
/// These are no more than the real things take, so that a loop which polls does not run out of time early.
const YIELD: Duration = Duration::from_micros(2);
const C_CALL: Duration = Duration::from_micros(1);
/// A longer call to the program's own C may have slept, though the watchdog has not seen that.
const SHORT_CALL: Duration = Duration::from_micros(100);
const WATCHDOG_PERIOD: Duration = Duration::from_millis(1);
/// After so many looks at a call to C the turn passes on, even if the call is busy.
const MOST_LOOKS: u32 = 1000;
/// A time-out that has fired so often with no effect on the program is one of the JDK's own timers.
const IDLE_TIME_OUTS: u32 = 50;

/// Why a thread that could run on lets others run.
#[derive(Clone, Copy)]
pub enum Pause {
    SliceEnd,
    /// It waits in a loop for another thread.
    Spin,
    /// The runnable thread that this number picks is next.
    Brief(u64),
    /// This thread is next, even if it is being held.
    For(u64),
    /// Until no other thread can run, but for no longer than this.
    Hold(Duration),
    /// For this long, even while the others sleep.
    Starve(Duration),
}

pub struct Wait {
    pub thread: Arc<JavaThread>,
    pub deadline: Option<Deadline>,
    /// Whether only the thing that is awaited can end it.
    pub is_for_good: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    GoOn,
    /// The thread has been given the turn only to report that.
    Deadlock,
}

/// A call to C that is under way.
struct Call {
    began: Instant,
    virtual_start: Duration,
    /// How often the watchdog has looked at it.
    looks: u32,
    was_asleep: bool,
}

impl Call {
    /// Moves the clock on. A call that may have slept has taken its real time.
    fn end(&self, has_turn: bool) {
        let elapsed = self.began.elapsed();
        let is_real = !has_turn || outside::has_library() && elapsed > SHORT_CALL;
        let end = self.virtual_start + if is_real { elapsed } else { C_CALL };
        clock::advance(end.saturating_sub(clock::program_time()));
    }
}

enum State {
    /// It has the turn, or is in the queue.
    Runnable,
    InC(Call),
    /// It waits for a signal, or for a tool to resume it.
    Outside,
    Blocked(Wait),
    Held {
        until: Deadline,
        starves: bool,
    },
    Spinning,
}

struct Entry {
    state: State,
    wakeup: Arc<Condvar>,
    os_thread: i32,
    has_yielded: bool,
    idle_time_outs: u32,
}

struct Turns {
    /// By the threads' numbers.
    entries: BTreeMap<u64, Entry>,
    queue: VecDeque<u64>,
    current: Option<u64>,
    starvation_left: Duration,
    /// Whether a thread has stopped for another reason than spinning, since the spinning ones last ran.
    has_worked: bool,
    verdict: Verdict,
    is_abolished: bool,
}

static TURNS: Mutex<Turns> = Mutex::new(Turns {
    entries: BTreeMap::new(),
    queue: VecDeque::new(),
    current: None,
    starvation_left: MOST_STARVATION,
    has_worked: false,
    verdict: Verdict::GoOn,
    is_abolished: false,
});
/// Whether the program's own code has run since time-outs were last counted.
static HAS_PROGRESSED: AtomicBool = AtomicBool::new(false);

thread_local! {
    /// The number of the platform thread that this OS thread is.
    static OWN: Cell<u64> = const { Cell::new(0) };
    static HAS_CALLED_C: Cell<bool> = const { Cell::new(false) };
}

impl Turns {
    fn entry(&mut self, number: u64) -> &mut Entry {
        self.entries.entry(number).or_insert_with(|| Entry {
            state: State::Outside,
            wakeup: Arc::default(),
            os_thread: 0,
            has_yielded: false,
            idle_time_outs: 0,
        })
    }

    fn enqueue(&mut self, number: u64) {
        match std::mem::replace(&mut self.entry(number).state, State::Runnable) {
            State::Runnable => return,
            State::Held { until, .. } => self.starvation_left += until.remaining(),
            _ => {}
        }
        self.queue.push_back(number);
    }

    /// Queues the threads in these states, oldest first. False if there were none.
    fn enqueue_where(&mut self, most: usize, is_meant: impl Fn(&State) -> bool) -> bool {
        let meant = self.entries.iter().filter(|(_, entry)| is_meant(&entry.state));
        let numbers: Vec<_> = meant.map(|(&number, _)| number).take(most).collect();
        numbers.iter().for_each(|&number| self.enqueue(number));
        !numbers.is_empty()
    }

    /// Queues the threads whose waits are over.
    fn refresh(&mut self) {
        let has_progressed = HAS_PROGRESSED.swap(false, Relaxed);
        for entry in self.entries.values_mut() {
            let is_late = matches!(&entry.state, State::Blocked(wait) if wait.deadline.is_some_and(Deadline::has_passed));
            entry.idle_time_outs =
                if has_progressed { 0 } else { entry.idle_time_outs + u32::from(is_late) };
        }
        self.enqueue_where(usize::MAX, |state| match state {
            State::Blocked(wait) => {
                wait.thread.is_woken() || wait.deadline.is_some_and(Deadline::has_passed)
            }
            State::Held { until, .. } => until.has_passed(),
            _ => false,
        });
    }

    fn any(&self, is_meant: impl Fn(&State) -> bool) -> bool {
        self.entries.values().any(|entry| is_meant(&entry.state))
    }

    /// Each deadline, and whether the program may be waiting for it.
    fn deadlines(&self) -> impl Iterator<Item = (Deadline, bool)> {
        // Some programs write "for ever" as the greatest number.
        const FOR_EVER: Duration = Duration::from_hours(100 * 365 * 24);
        let all = self.entries.values().filter_map(|entry| match &entry.state {
            State::Blocked(wait) => Some((wait.deadline?, entry.idle_time_outs < IDLE_TIME_OUTS)),
            State::Held { until, .. } => Some((*until, true)),
            _ => None,
        });
        all.filter(|(deadline, _)| deadline.remaining() < FOR_EVER)
    }

    /// Nobody has the turn. Gives it to the next thread, letting time pass if need be.
    fn pass_on(&mut self) {
        self.current = None;
        loop {
            self.refresh();
            if let Some(next) = self.queue.pop_front() {
                return self.give_to(next);
            }
            if self.enqueue_where(1, |state| matches!(state, State::Held { starves: false, .. })) {
                continue;
            }
            let is_time_real =
                self.any(|state| matches!(state, State::InC(_))) || outside::may_act();
            let next = self.deadlines().map(|(deadline, _)| deadline.remaining()).min();
            if self.enqueue_where(usize::MAX, |state| matches!(state, State::Spinning)) {
                if !std::mem::take(&mut self.has_worked) && !is_time_real {
                    clock::advance(next.map_or(SPIN_ROUND, |next| next.min(SPIN_ROUND)));
                }
            } else if is_time_real || self.is_abolished {
                return;
            } else if self.deadlines().any(|(_, matters)| matters) {
                clock::advance(next.unwrap_or_default());
            } else {
                return self.find_deadlock();
            }
        }
    }

    fn give_to(&mut self, number: u64) {
        self.current = Some(number);
        let entry = self.entry(number);
        entry.state = State::Runnable;
        entry.wakeup.notify_one();
    }

    /// Has a blocked thread report it.
    fn find_deadlock(&mut self) {
        let mut blocked =
            self.entries.iter().filter(|(_, entry)| matches!(entry.state, State::Blocked(_)));
        if let Some((&number, _)) = blocked.next() {
            self.verdict = Verdict::Deadlock;
            self.give_to(number);
        }
    }

    /// The calling thread goes to this state, and gives up the turn if it has it.
    fn stop(&mut self, state: State) {
        self.has_worked |= !matches!(state, State::Spinning);
        self.entry(OWN.get()).state = state;
        if self.current == Some(OWN.get()) {
            self.pass_on();
        }
    }

    /// The calling thread goes to the end of the queue, and the one at this index has the turn.
    fn go_behind(&mut self, index: usize) {
        self.queue.push_back(OWN.get());
        let next = self.queue.remove(index).expect("the index is within the queue");
        self.has_worked = true;
        self.give_to(next);
    }

    fn hold(&mut self, span: Duration, starves: bool) {
        let span = span.min(self.starvation_left);
        self.starvation_left -= span;
        self.stop(State::Held { until: Deadline::after(span), starves });
    }

    fn pause(&mut self, pause: Pause) {
        self.refresh();
        match pause {
            Pause::SliceEnd => {
                self.enqueue_where(usize::MAX, |state| matches!(state, State::Spinning));
                self.go_behind(0);
            }
            Pause::Spin => self.stop(State::Spinning),
            Pause::Brief(choice) => self.go_behind(choice as usize % self.queue.len().max(1)),
            Pause::For(number) => {
                if self
                    .entries
                    .get(&number)
                    .is_some_and(|entry| matches!(entry.state, State::Held { .. }))
                {
                    self.enqueue(number);
                }
                self.go_behind(
                    self.queue.iter().position(|&each| each == number).unwrap_or(self.queue.len()),
                );
            }
            Pause::Hold(span) => self.hold(span, false),
            Pause::Starve(span) => self.hold(span, true),
        }
    }

    /// The calling thread is back, if it has been in C.
    fn end_call(&mut self) {
        let has_turn = self.current == Some(OWN.get());
        if let State::InC(call) = &self.entry(OWN.get()).state {
            call.end(has_turn);
        }
    }

    /// Looks at the thread that has the turn, if it is in C.
    fn watch_c(&mut self, current: u64) {
        let entry = self.entry(current);
        let State::InC(Call { looks, was_asleep, .. }) = &mut entry.state else { return };
        *looks += 1;
        let is_asleep = *looks > 1 && sys::is_asleep(entry.os_thread);
        if std::mem::replace(was_asleep, is_asleep) && is_asleep || *looks > MOST_LOOKS {
            self.pass_on();
        }
    }
}

fn wait_for_turn(turns: &mut MutexGuard<Turns>) {
    let own = OWN.get();
    let wakeup = turns.entry(own).wakeup.clone();
    wakeup.wait_while(turns, |turns| turns.current != Some(own) && !turns.is_abolished);
}

pub fn start_watchdog() -> io::Result<()> {
    let watch = || {
        loop {
            let began = Instant::now();
            std::thread::sleep(WATCHDOG_PERIOD);
            let mut turns = TURNS.lock();
            if turns.is_abolished {
                return;
            }
            let is_in_c = |(&number, entry): (&u64, &Entry)| {
                matches!(entry.state, State::InC(_)) && turns.current != Some(number)
            };
            if turns.current.is_none() || turns.entries.iter().any(is_in_c) {
                clock::advance(began.elapsed());
            }
            match turns.current {
                Some(current) => turns.watch_c(current),
                None => turns.pass_on(),
            }
        }
    };
    std::thread::Builder::new().name("scheduler".into()).spawn(watch).map(drop)
}

pub fn abolish() {
    let mut turns = TURNS.lock();
    turns.is_abolished = true;
    turns.entries.values().for_each(|entry| _ = entry.wakeup.notify_one());
}

/// A thread has been made. It counts as runnable at once, however long its OS thread takes to start.
pub fn add(number: u64) {
    TURNS.lock().enqueue(number);
}

/// Takes the turn for an OS thread that has no number yet.
pub fn attach() {
    OWN.set(!(sys::os_thread_id() as u64));
    take();
}

/// The calling OS thread is the one with this number from now on. It keeps the turn if it has it.
pub fn join(number: u64) {
    let mut turns = TURNS.lock();
    let former = OWN.replace(number);
    turns.entry(number).os_thread = sys::os_thread_id();
    if former == !(sys::os_thread_id() as u64) {
        turns.entries.remove(&former);
        turns.queue.retain(|&each| each != number);
        turns.give_to(number);
    }
}

pub fn leave() {
    let mut turns = TURNS.lock();
    turns.entries.remove(&OWN.get());
    turns.has_worked = true;
    turns.pass_on();
}

/// True if the thread, which is back from C, still has the turn and wants to keep it.
pub fn try_take() -> bool {
    let mut turns = TURNS.lock();
    let has_turn = turns.current == Some(OWN.get());
    let keeps_turn = has_turn && !turns.entry(OWN.get()).has_yielded;
    if keeps_turn {
        turns.end_call();
        turns.entry(OWN.get()).state = State::Runnable;
    }
    keeps_turn
}

/// Call this, and all else that waits, in a safe state.
pub fn take() {
    let mut turns = TURNS.lock();
    turns.end_call();
    let has_yielded = std::mem::take(&mut turns.entry(OWN.get()).has_yielded);
    if turns.current == Some(OWN.get()) {
        turns.entry(OWN.get()).state = State::Runnable;
        if has_yielded {
            clock::advance(YIELD);
            turns.pause(Pause::SliceEnd);
        }
    } else {
        turns.enqueue(OWN.get());
        if turns.current.is_none() {
            turns.pass_on();
        }
    }
    wait_for_turn(&mut turns);
}

/// The thread is about to run C.
pub fn lend() {
    HAS_CALLED_C.set(true);
    let virtual_start = clock::program_time();
    let call = Call { began: Instant::now(), virtual_start, looks: 0, was_asleep: false };
    TURNS.lock().entry(OWN.get()).state = State::InC(call);
}

/// Whether the thread has called C, other than to yield, since this was last asked.
pub fn take_c_call() -> bool {
    HAS_CALLED_C.take()
}

/// The thread is about to wait for something that the schedule knows nothing of.
pub fn hand_over() {
    TURNS.lock().stop(State::Outside);
}

pub fn note_yield() {
    HAS_CALLED_C.set(false);
    TURNS.lock().entries.entry(OWN.get()).and_modify(|entry| entry.has_yielded = true);
}

/// The program's own code has run.
pub fn note_progress() {
    HAS_PROGRESSED.store(true, Relaxed);
}

pub fn pause(pause: Pause) {
    let mut turns = TURNS.lock();
    turns.pause(pause);
    wait_for_turn(&mut turns);
}

pub fn block(wait: Wait) -> Verdict {
    let mut turns = TURNS.lock();
    turns.stop(State::Blocked(wait));
    wait_for_turn(&mut turns);
    turns.verdict
}

/// Whether another thread could run.
pub fn is_wanted() -> bool {
    let mut turns = TURNS.lock();
    turns.refresh();
    !turns.queue.is_empty() || turns.any(|state| matches!(state, State::Spinning))
}

/// Whether the pause would let another thread run.
pub fn has_effect(pause: Pause) -> bool {
    let mut turns = TURNS.lock();
    turns.refresh();
    let is_held =
        |state: &State| matches!(state, State::Held { starves: false, .. } | State::Spinning);
    let ends_within = |span: Duration| {
        turns
            .deadlines()
            .any(|(deadline, _)| deadline.remaining() < span.min(turns.starvation_left))
    };
    !turns.queue.is_empty()
        || match pause {
            Pause::Hold(_) => turns.any(is_held),
            Pause::Starve(span) => turns.any(is_held) || ends_within(span),
            _ => false,
        }
}

/// Whether the thread is in a wait that only what it awaits can end.
pub fn is_blocked_for_good(thread: ThreadId) -> bool {
    let is_meant =
        |wait: &Wait| wait.thread.id() == thread && wait.is_for_good && !wait.thread.is_woken();
    TURNS.lock().any(|state| matches!(state, State::Blocked(wait) if is_meant(wait)))
}
