//! The side of time travel that runs in a replay's VM: it takes checkpoints, and makes the passes that the front orders.
//!
//! All of that happens in hooks, on the thread whose turn it is. So no two threads ever want the navigator's lock, and it may
//! be held across safepoints.

mod backend;
mod checkpoints;
mod frames;
mod hits;
mod pass;
mod seeker;
mod steps;
mod stores;
mod writes;

use std::sync::{Arc, Weak};
use std::time::{Duration, Instant};

use fathom_protocol::SuspendPolicy;
use fathom_vm::Vm;
use fathom_vm::tool::replay::{self, Cue, Side};
use fathom_vm::tool::{Hit, Hook, Thread, Tool};
use parking_lot::Mutex;

use self::backend::Resumptions;
use self::checkpoints::Checkpoints;
use self::pass::Pass;
use super::error::Error;
use super::events;
use super::transport::Channel;
use super::travel::Up;
use crate::metadata::ACCESS;

/// The ticks between two looks at the clock.
const ALARM_PERIOD: u64 = 100_000;
const SHORTEST_ALARM_PERIOD: u64 = 2_000;
const PROGRESS_PERIOD: Duration = Duration::from_millis(100);

/// The JDWP server of a replay's VM, whose debugger is connected to the [`Front`](super::Front).
pub struct Backend(Arc<Channel>);

impl Backend {
    pub(super) fn new(front: Channel) -> Self {
        Self(front.into())
    }

    /// Starts the server, which holds the replay at its start. Call it before the program runs.
    pub fn start(self, vm: &mut Vm) -> Result<(), Error> {
        let Self(front) = self;
        let thread = vm.thread_with(ACCESS);
        front.send(&Up::Started(std::process::id()));
        let (session, resumptions) = backend::start(thread, &front).map_err(Error::Start)?;
        let navigator = Arc::new_cyclic(|own: &Weak<Mutex<Navigator>>| {
            let tool = Tool::with_access(ACCESS, Arc::new(Hooks(own.clone())));
            let checkpoints = Checkpoints::new(front.clone());
            Mutex::new(Navigator {
                front,
                tool,
                resumptions,
                checkpoints,
                pass: None,
                reported: Instant::now(),
                has_huge_pages: false,
            })
        });
        let cued = navigator.clone();
        replay::navigate(ACCESS, move |thread, cue| cued.lock().on_cue(thread, cue));
        let mut navigator = navigator.lock();
        if navigator.checkpoints.take(thread).map_err(Error::Start)? == Side::Resumed {
            navigator.begin_pass(thread, true);
        } else {
            events::report_start(&session, thread, SuspendPolicy::All);
        }
        navigator.set_alarm(thread);
        Ok(())
    }
}

struct Navigator {
    front: Arc<Channel>,
    tool: Tool,
    resumptions: Resumptions,
    checkpoints: Checkpoints,
    /// Absent while this process is the one that the debugger sees.
    pass: Option<Pass>,
    reported: Instant,
    /// Whether the pass has restored the heap's huge pages.
    has_huge_pages: bool,
}

impl Navigator {
    fn begin_pass(&mut self, thread: &mut Thread, is_at_start: bool) {
        self.front.send(&Up::Started(std::process::id()));
        self.has_huge_pages = false;
        let (session, order) = self.resumptions.next(thread);
        self.pass = Some(Pass::begin(thread, session, self.tool.clone(), order, is_at_start));
    }

    fn on_cue(&mut self, thread: &mut Thread, cue: Cue) {
        if let Cue::Alarm = cue {
            self.on_alarm(thread);
        }
        self.pass.take_if(|pass| pass.on_cue(thread, cue).is_break());
        if let Cue::Alarm = cue {
            self.set_alarm(thread);
        }
    }

    fn on_alarm(&mut self, thread: &mut Thread) {
        let now = replay::time(thread);
        let is_armed = self.pass.as_ref().is_some_and(|pass| pass.unarmed_until().is_none());
        if self.pass.is_some() && self.reported.elapsed() > PROGRESS_PERIOD {
            self.reported = Instant::now();
            self.front.send(&Up::Progress(now));
            // An armed pass takes no checkpoint, which would split the pages again.
            if is_armed && !self.has_huge_pages {
                self.has_huge_pages = replay::restore_huge_pages(thread);
            }
        }
        let is_due = !is_armed && self.checkpoints.is_due(now, self.heading_for());
        // Without it, going back only takes longer.
        if is_due && self.checkpoints.take(thread).is_ok_and(|side| side == Side::Resumed) {
            self.begin_pass(thread, false);
        }
    }

    /// Where the next move is likely to begin. Most failures are looked into from the end of their run.
    fn heading_for(&self) -> Option<u64> {
        self.pass.as_ref().map_or_else(replay::end_time, Pass::destination)
    }

    fn set_alarm(&self, thread: &Thread) {
        let now = replay::time(thread);
        let ahead = self.heading_for().and_then(|time| time.checked_sub(now));
        let period = ahead
            .map_or(ALARM_PERIOD, |ahead| (ahead / 2).clamp(SHORTEST_ALARM_PERIOD, ALARM_PERIOD));
        let periodic = now + period;
        replay::set_alarm(
            thread,
            self.pass.as_ref().map_or(periodic, |pass| pass.next_alarm().min(periodic)),
        );
    }
}

struct Hooks(Weak<Mutex<Navigator>>);

impl Hook for Hooks {
    fn keeps_breakpoints(&self) -> bool {
        true
    }

    fn on_hits(&self, thread: &mut Thread, hits: &[Hit]) {
        if let Some(navigator) = self.0.upgrade() {
            navigator.lock().pass.take_if(|pass| pass.on_hits(thread, hits).is_break());
        }
    }
}
