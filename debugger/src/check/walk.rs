//! Makes one move at a time, and applies the rules to what the VM reports after it.

use fathom_protocol::commands::{fathom, stack_frame, thread_reference};
use fathom_protocol::{
    ErrorCode, FrameId, InvokeResult, Location, StackDepth, ThreadId, Value, to_bytes,
};

use super::code::{self, Scopes, Stack, is_program, is_stoppable, stoppable_caller};
use super::ledger::Ledger;
use super::moves::{Move, Probe, StepKind};
use super::pilot::{Arrival, Pilot};
use super::probes::{Call, Probes};
use super::replay::{Made, Trail, Witness};
use super::report::Stops;
use super::rules::{self, Finding, Rule, Violation, same_frames};
use super::start::Start;
use super::stretch::Stretches;
use crate::{Place, Process, Result, Session};

/// The locals of this many of the program's innermost frames are compared around an invoke.
const COMPARED_FRAMES: usize = 32;

pub(super) struct Walk<'a> {
    pub pilot: Pilot<'a>,
    probes: Probes,
    scopes: Scopes,
    pub stack: Stack,
    frame_ids: Vec<FrameId>,
    /// What the current move has shown so far.
    findings: Vec<Finding>,
    pub moves: usize,
    pub stretches: Stretches,
    /// Only Fathom tells how its frames run.
    pub stops: Option<Stops>,
    pub violations: Vec<Violation>,
    pub trail: Trail,
}

struct Local {
    /// Counted from the innermost, as scripts do.
    frame: usize,
    name: String,
    value: Value,
}

impl<'a> Walk<'a> {
    pub async fn begin(session: &'a mut Session, start: &Start) -> Result<Self> {
        let thread = start.reach(session).await?;
        let mut walk = Self {
            stretches: Stretches::default(),
            stops: session.connection().is_fathom().then(Stops::default),
            probes: Probes::find(session).await?,
            pilot: Pilot::new(session, thread).await?,
            scopes: Scopes::default(),
            stack: Stack::new(),
            frame_ids: Vec::new(),
            findings: Vec::new(),
            moves: 0,
            violations: Vec::new(),
            trail: Trail::default(),
        };
        walk.look().await?;
        walk.trail.begin(start, walk.stack.last());
        Ok(walk)
    }

    pub fn process(&self) -> Option<&Process> {
        self.pilot.session.process()
    }

    pub async fn make(&mut self, next: Move) -> Result<()> {
        let before = self.stack.clone();
        let made = match next {
            Move::Step(kind) => self.step(kind, None, &before).await,
            Move::RunTo { choice } => {
                let target = self.pick_line(choice).await?;
                self.step(StepKind::Out, target, &before).await
            }
            Move::Invoke { probe, argument, nesting } => {
                self.invoke(probe, argument, nesting, &before).await
            }
            Move::Stretch { count, choice } => self.stretch(count, choice, &before).await,
            Move::Yield => {
                self.pilot.invite_others().await?;
                self.step(StepKind::Into, None, &before).await
            }
        };
        self.moves += 1;
        let names = |stack: &[Place]| stack.iter().rev().map(Place::to_string).collect();
        for Finding { rule, message, witness } in self.findings.drain(..) {
            self.trail.end(&message, witness);
            let (before, after) = (names(&before), names(&self.stack));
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
        // A step out of a thread's last frame would end the walk there.
        let is_last = kind == StepKind::Out && stoppable_caller(before).is_none();
        let kind = if is_last { StepKind::Over } else { kind };
        match target {
            Some(target) => self.trail.push_run(kind, &self.pilot.session.place(target).await?),
            None => self.trail.push(Made::Step(kind)),
        }

        self.pilot.ledger = Ledger::new(traced(before));
        let arrival = self.pilot.step(kind, target).await?;
        self.arrive().await?;
        if arrival == Arrival::Invited {
            self.trail.hand_over(self.stack.last());
            return Ok(());
        }
        let ledger = &self.pilot.ledger;
        if let (Arrival::Call, Some(callee)) = (arrival, self.stack.last()) {
            self.trail.cut_short(kind, callee, ledger.tally(callee.location).entries);
        }
        let completed = arrival == Arrival::Step;
        self.findings.extend(rules::step(kind, completed, before, &self.stack, ledger));
        if let Some((fault, location)) = ledger.audit(&traced(&self.stack)) {
            let place = self.pilot.session.place(location).await?;
            self.findings.push(rules::exits(fault, &place, ledger));
        }
        Ok(())
    }

    /// A line of the current class, other than the place where the thread is.
    async fn pick_line(&mut self, choice: u16) -> Result<Option<Location>> {
        let Some(here) = self.stack.last() else { return Ok(None) };
        let mut lines = code::line_starts(self.pilot.session, here.location).await?;
        lines.retain(|(_, start)| *start != here.location);
        Ok(usize::from(choice).checked_rem(lines.len()).map(|index| lines[index].1))
    }

    async fn invoke(
        &mut self,
        probe: Probe,
        argument: i16,
        nesting: u8,
        before: &Stack,
    ) -> Result<()> {
        let nesting = if self.pilot.session.connection().is_fathom() { nesting } else { 0 };
        self.trail.push(Made::Invoke { probe, argument, nesting });
        let locals = self.locals().await?;

        let host = self.probes.host_call();
        let mut hosts = Vec::new();
        for _ in 0..nesting {
            let below = self.stack.clone();
            let breakpoint = self.pilot.break_at(host.method).await?;
            let mut reply = Box::pin(host.send(&self.pilot));
            let returned = self.pilot.await_invoke(&mut reply, Some(breakpoint)).await?;
            self.pilot.clear(breakpoint).await?;
            self.look().await?;
            if !self.stack.split_last().is_some_and(|(_, rest)| same_frames(rest, &below)) {
                let message = "an invoke did not stop one frame above the stack it began on";
                self.invoke_failed(message.into(), Witness::Moves);
            }
            if returned.is_none() {
                hosts.push((reply, below));
            }
        }

        let (call, below) = (self.probes.call(probe, argument), self.stack.clone());
        self.complete(&call, call.send(&self.pilot), &below).await?;
        while let Some((reply, below)) = hosts.pop() {
            self.pilot.resume().await?;
            self.complete(&host, reply, &below).await?;
        }
        if same_frames(&self.stack, before) {
            self.compare_locals(&locals).await?;
        }
        Ok(())
    }

    /// Waits for an invoke, which must give its value and leave the stack that was below it.
    async fn complete(
        &mut self,
        call: &Call,
        reply: impl Future<Output = Result<InvokeResult>>,
        below: &Stack,
    ) -> Result<()> {
        let result = self.pilot.await_invoke(reply, None).await?;
        let value = result.filter(|result| result.exception.is_null()).map(|result| result.value);
        if value != Some(Value::Int(call.expected)) {
            let method = self.pilot.session.place(call.method).await?.method;
            let outcome = value.map_or("threw".into(), |value| format!("returned {value:?}"));
            let message = format!("an invoke of {method} {outcome} in place of {}", call.expected);
            self.invoke_failed(message, Witness::Moves);
        }
        self.look().await?;
        if !same_frames(&self.stack, below) {
            let witness =
                Witness::Unchanged { frame: 0, expression: "$depth * 100000 + $line".into() };
            self.invoke_failed("an invoke changed the stack".into(), witness);
        }
        Ok(())
    }

    async fn compare_locals(&mut self, before: &[Local]) -> Result<()> {
        let after = self.locals().await?;
        // By their bytes, so that a NaN equals itself.
        let mut pairs = before.iter().zip(after);
        if let Some((old, new)) = pairs.find(|(a, b)| to_bytes(&a.value) != to_bytes(&b.value)) {
            let Local { frame, name, value } = new;
            let message = format!(
                "an invoke changed `{name}` in frame {frame} from {:?} to {value:?}",
                old.value
            );
            self.invoke_failed(message, Witness::Unchanged { frame, expression: name });
        }
        Ok(())
    }

    fn invoke_failed(&mut self, message: String, witness: Witness) {
        self.findings.push(Finding { rule: Rule::Invoke, message, witness });
    }

    async fn locals(&mut self) -> Result<Vec<Local>> {
        let (connection, thread) = (self.pilot.session.connection(), self.pilot.thread);
        let frames = self.stack.iter().zip(&self.frame_ids).rev().enumerate();
        let frames = frames.filter(|(_, (place, _))| is_stoppable(place)).take(COMPARED_FRAMES);
        let mut asked = Vec::new();
        for (index, (place, &frame)) in frames {
            let scope = self.scopes.at(connection, place.location).await?;
            let (names, slots): (Vec<_>, _) = scope.into_iter().unzip();
            if !names.is_empty() {
                let values = connection.send(stack_frame::GetValues { thread, frame, slots });
                asked.push((index, names, values));
            }
        }
        let mut locals = Vec::new();
        for (frame, names, values) in asked {
            let named = names.into_iter().zip(values.await?);
            locals.extend(named.map(|(name, value)| Local { frame, name, value }));
        }
        Ok(locals)
    }

    /// Looks at the place that a move has led to.
    pub async fn arrive(&mut self) -> Result<()> {
        self.count_stop(&[self.pilot.thread]).await?;
        self.look().await?;
        self.stretches.remember(self.stack.last());
        Ok(())
    }

    pub async fn count_stop(&mut self, threads: &[ThreadId]) -> Result<()> {
        let Some(stops) = &mut self.stops else { return Ok(()) };
        let (mut compiled, mut inlined) = (false, false);
        for &thread in threads {
            match self.pilot.session.connection().send(fathom::CompiledFrames { thread }).await {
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
        let connection = self.pilot.session.connection();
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
    async fn look(&mut self) -> Result<()> {
        let (connection, thread) = (self.pilot.session.connection(), self.pilot.thread);
        let count = connection.send(thread_reference::FrameCount { thread });
        let frames = connection.send(thread_reference::Frames { thread, start: 0, length: -1 });
        self.compare_counter(thread).await?;

        let (count, frames) = (count.await?, frames.await?);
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
            self.stack.push(self.pilot.session.place(frame.location).await?);
        }
        Ok(())
    }
}

/// The frames whose entries and exits are reported.
fn traced(stack: &[Place]) -> Vec<Location> {
    stack.iter().filter(|place| is_program(place)).map(|place| place.location).collect()
}
