//! Makes one move at a time, and applies the rules to what the VM reports after it.

use fathom_protocol::commands::{fathom, thread_reference, virtual_machine};
use fathom_protocol::{ErrorCode, FrameId, Location, StackDepth, ThreadId};

use super::code::{self, Scopes, Stack, is_program, stoppable_caller};
use super::driver::{Arrival, Driver};
use super::moves::{Move, StepKind};
use super::pure_calls::PureMethods;
use super::replay::{History, Recorded, Witness};
use super::report::Stops;
use super::rules::{self, Finding, Rule, Violation};
use super::shadow_stack::ShadowStack;
use super::start::Start;
use super::untraced::UntracedRuns;
use crate::{Error, Place, Process, Result, Session};

pub(super) struct Checker<'a> {
    pub driver: Driver<'a>,
    pub pure_methods: PureMethods,
    pub scopes: Scopes,
    pub stack: Stack,
    pub frame_ids: Vec<FrameId>,
    /// The rules that the current move has broken so far.
    pub findings: Vec<Finding>,
    pub moves: usize,
    pub untraced_runs: UntracedRuns,
    /// Only Fathom tells how its frames run.
    pub stops: Option<Stops>,
    pub violations: Vec<Violation>,
    pub history: History,
}

impl<'a> Checker<'a> {
    pub async fn begin(session: &'a mut Session, start: &Start) -> Result<Self> {
        let thread = start.reach(session).await?;
        let mut checker = Self {
            untraced_runs: UntracedRuns::default(),
            stops: session.connection().is_fathom().then(Stops::default),
            pure_methods: PureMethods::find(session).await?,
            driver: Driver::new(session, thread).await?,
            scopes: Scopes::default(),
            stack: Stack::new(),
            frame_ids: Vec::new(),
            findings: Vec::new(),
            moves: 0,
            violations: Vec::new(),
            history: History::default(),
        };
        checker.read_stack().await?;
        checker.history.begin(start, checker.stack.last());
        Ok(checker)
    }

    pub fn process(&self) -> Option<&Process> {
        self.driver.session.process()
    }

    pub async fn make(&mut self, next: Move) -> Result<()> {
        let before = self.stack.clone();
        let made = match next {
            Move::Step(kind) => self.step(kind, None, &before).await,
            Move::RunTo { choice } => {
                let target = self.pick_line(choice).await?;
                self.step(StepKind::Out, target, &before).await
            }
            Move::Invoke { pure_method, argument, nesting } => {
                self.invoke(pure_method, argument, nesting, &before).await
            }
            Move::RunUntraced { count, choice } => self.run_untraced(count, choice, &before).await,
            Move::RoundTrip(kind) => self.round_trip(kind, &before).await,
            Move::Yield => {
                self.driver.arm_other_threads().await?;
                self.step(StepKind::Into, None, &before).await
            }
        };
        self.moves += 1;
        let names = |stack: &[Place]| stack.iter().rev().map(Place::to_string).collect();
        for Finding { rule, message, witness } in self.findings.drain(..) {
            self.history.end(&message, witness);
            let before = names(&before);
            let after = names(&self.stack);
            self.violations.push(Violation { rule, at_move: self.moves, message, before, after });
        }
        made
    }

    pub async fn step(
        &mut self,
        kind: StepKind,
        target: Option<Location>,
        before: &Stack,
    ) -> Result<()> {
        // A step out of a thread's last frame would end the check there.
        let is_last = kind == StepKind::Out && stoppable_caller(before).is_none();
        let kind = if is_last { StepKind::Over } else { kind };
        match target {
            Some(target) => self.history.push_run(kind, &self.driver.session.place(target).await?),
            None => self.history.push(Recorded::Step(kind)),
        }

        self.driver.shadow = ShadowStack::new(traced(before));
        let arrival = self.driver.step(kind, target).await?;
        self.arrive().await?;
        if arrival == Arrival::HandedOver {
            self.history.hand_over(self.stack.last());
            return Ok(());
        }
        let shadow = &self.driver.shadow;
        if let (Arrival::Call, Some(callee)) = (arrival, self.stack.last()) {
            self.history.cut_short(kind, callee, shadow.counts(callee.location).entries);
        }
        let completed = arrival == Arrival::Step;
        self.findings.extend(rules::step(kind, completed, before, &self.stack, shadow));
        if let Some((fault, location)) = shadow.compare(&traced(&self.stack)) {
            let place = self.driver.session.place(location).await?;
            self.findings.push(rules::exits(fault, &place, shadow));
        }
        Ok(())
    }

    async fn run_untraced(&mut self, count: i32, choice: u16, before: &Stack) -> Result<()> {
        if self.untraced_runs.is_exhausted() {
            return self.step(StepKind::Into, None, before).await;
        }
        let lines = self.untraced_runs.recent_lines(self.driver.session, choice).await?;
        let first = match lines.first() {
            Some(&line) => Some(self.driver.session.place(line).await?),
            None => None,
        };
        // The VM may end inside the run, and the history must then lead there.
        self.history.push_untraced_run(first.as_ref(), count);
        self.untraced_runs.made += 1;

        if self.driver.run_untraced(&lines, count).await? {
            self.arrive().await?;
            self.history.end_untraced_run(self.stack.last(), count);
            return Ok(());
        }
        self.untraced_runs.timed_out();
        self.check_all_threads().await?;
        self.driver.follow_any().await?;
        self.arrive().await?;
        self.history.hand_over(self.stack.last());
        Ok(())
    }

    /// The program was paused wherever it was, so any thread may be the one in hot code.
    async fn check_all_threads(&mut self) -> Result<()> {
        let threads = self.driver.session.connection().send(virtual_machine::AllThreads {}).await?;
        for &thread in &threads {
            match self.compare_counter(thread).await {
                // The thread is on its way in or out.
                Err(error @ Error::Refused { .. }) if !error.means_vm_is_gone() => {}
                compared => compared?,
            }
        }
        self.count_stop(&threads).await
    }

    /// A line of the current class, other than the place where the thread is.
    async fn pick_line(&mut self, choice: u16) -> Result<Option<Location>> {
        let Some(here) = self.stack.last() else { return Ok(None) };
        let mut lines = code::line_starts(self.driver.session, here.location).await?;
        lines.retain(|(_, start)| *start != here.location);
        Ok(usize::from(choice).checked_rem(lines.len()).map(|index| lines[index].1))
    }

    /// Checks and records the stop that a move has led to.
    pub async fn arrive(&mut self) -> Result<()> {
        self.count_stop(&[self.driver.thread]).await?;
        self.read_stack().await?;
        self.untraced_runs.remember(self.stack.last());
        Ok(())
    }

    pub async fn count_stop(&mut self, threads: &[ThreadId]) -> Result<()> {
        let Some(stops) = &mut self.stops else { return Ok(()) };
        let mut compiled = false;
        let mut inlined = false;
        for &thread in threads {
            match self.driver.session.connection().send(fathom::CompiledFrames { thread }).await {
                Ok(frames) => {
                    compiled |= frames.compiled > 0;
                    inlined |= frames.inlined > 0;
                }
                // An older Fathom.
                Err(error) if error.code() == Some(ErrorCode::NOT_IMPLEMENTED) => {
                    self.stops = None;
                    return Ok(());
                }
                Err(error) if error.code() == Some(ErrorCode::INVALID_THREAD) => {}
                Err(error) => return Err(error),
            }
        }
        stops.all += 1;
        stops.compiled += usize::from(compiled);
        stops.inlined += usize::from(inlined);
        Ok(())
    }

    pub async fn compare_counter(&mut self, thread: ThreadId) -> Result<()> {
        let connection = self.driver.session.connection();
        if !connection.is_fathom() {
            return Ok(());
        }
        let StackDepth { counter, walk } = connection.send(fathom::Depth { thread }).await?;
        if counter != walk {
            let message = format!("the counter is {counter}, but the walk finds {walk}");
            self.findings.push(Finding { rule: Rule::Counter, message, witness: Witness::Depth });
        }
        Ok(())
    }

    /// Reads the stack, and compares every count of it that the VM keeps.
    pub async fn read_stack(&mut self) -> Result<()> {
        let connection = self.driver.session.connection();
        let thread = self.driver.thread;
        let count = connection.send(thread_reference::FrameCount { thread });
        let frames = connection.send(thread_reference::Frames { thread, start: 0, length: -1 });
        self.compare_counter(thread).await?;

        let count = count.await?;
        let frames = frames.await?;
        if usize::try_from(count) != Ok(frames.len()) {
            let message = format!("the frame count is {count}, but {} are listed", frames.len());
            self.findings.push(Finding {
                rule: Rule::FrameCount,
                message,
                witness: Witness::Depth,
            });
        }

        self.frame_ids = frames.iter().rev().map(|frame| frame.id).collect();
        let pairs = self.stack.iter().zip(frames.iter().rev());
        let unchanged = pairs.take_while(|(old, new)| old.location == new.location).count();
        self.stack.truncate(unchanged);
        for frame in frames.iter().rev().skip(unchanged) {
            self.stack.push(self.driver.session.place(frame.location).await?);
        }
        Ok(())
    }
}

/// The frames whose entries and exits are reported.
fn traced(stack: &[Place]) -> Vec<Location> {
    stack.iter().filter(|place| is_program(place)).map(|place| place.location).collect()
}
