//! Adds and deletes breakpoints of every kind, and decides at each event whether to stay stopped.

use std::collections::HashMap;

use fathom_protocol::commands::fathom;
use fathom_protocol::{Event, RequestId, Value};

use super::failure::{Done, Failure};
use super::point_table::{NEVER_TRUE, Point, Trigger};
use super::state::Runner;
use super::step_state::Cause;
use super::traces::Trace;
use crate::expression::Operand;
use crate::script::command::{Arrivals, Break, Piece, SourceExpr};
use crate::script::report::{BreakpointState, Report};
use crate::{Placement, Spot, Stop};

const CRASH: &str = "java.lang.InternalError: crashed with ";
const CONDITION_FAILED: &str = "its condition failed";
const NOT_LOADED: &str = "class not loaded yet";

impl Runner {
    pub(crate) async fn add_breakpoint(&mut self, command: &Break) -> Done<BreakpointState> {
        self.require_program()?;
        let mut command = Box::new(command.clone());
        // No thread of a replay can run on while another is stopped.
        command.scope.is_alone &= !self.session.connection().is_replay();
        let id = self.session.break_within(command.spot.clone(), command.scope).await?;
        Ok(self.add(command.text.clone(), Trigger::Spot(id, command)))
    }

    pub(super) async fn add_trace(&mut self, pattern: &str) -> Done<Report> {
        self.require_program()?;
        let trace = Trace::begin(&mut self.session, pattern).await?;
        Ok(Report::Breakpoint(self.add(format!("trace {pattern}"), Trigger::Trace(trace))))
    }

    fn add(&mut self, command: String, trigger: Trigger) -> BreakpointState {
        self.points.last_number += 1;
        let number = self.points.last_number;
        let point = Point {
            command,
            hits: 0,
            arrivals: HashMap::new(),
            miss: None,
            trigger: trigger.into(),
        };
        let state = self.state_of(number, &point);
        self.points.by_number.insert(number, point);
        state
    }

    pub(crate) async fn delete(&mut self, number: usize) -> Done<Report> {
        self.require_program()?;
        let missing =
            || Failure::new(format!("there is no breakpoint {number}; `breaks` lists them"));
        match &*self.points.by_number.remove(&number).ok_or_else(missing)?.trigger {
            Trigger::Spot(id, _) => self.session.delete(*id).await?,
            Trigger::Trace(trace) => trace.end(&mut self.session).await?,
        }
        Ok(Report::Ok { command: "delete" })
    }

    pub(crate) fn breakpoint_states(&self) -> Vec<BreakpointState> {
        self.points.by_number.iter().map(|(&number, point)| self.state_of(number, point)).collect()
    }

    pub(super) fn report_unhit(&mut self) {
        for mut state in self.breakpoint_states().into_iter().filter(|state| state.hits == 0) {
            let point = &self.points.by_number[&state.number];
            state.reason = Some(match (state.reason, &*point.trigger) {
                (Some(NOT_LOADED), _) => "class never loaded",
                (Some(reason), _) => reason,
                (None, Trigger::Spot(_, command))
                    if command.scope.count.is_some() || command.every.is_some() =>
                {
                    point.miss.unwrap_or("not reached that often")
                }
                (None, _) => point.miss.unwrap_or("never reached"),
            });
            self.report(Report::Unhit(state));
        }
    }

    fn state_of(&self, number: usize, point: &Point) -> BreakpointState {
        let reason = match &*point.trigger {
            Trigger::Trace(_) => None,
            Trigger::Spot(id, command) => match (self.session.placement(*id), &command.spot) {
                (Ok(Placement::Placed) | Err(_), _) => None,
                (Ok(Placement::Deferred), _) => Some(NOT_LOADED),
                (Ok(Placement::NoLineTable), _) => Some("no line table; compile with -g"),
                (_, Spot::Method { .. }) => Some("the class has no such method with bytecode"),
                (_, Spot::Write { .. }) => Some("the class declares no such field"),
                _ => Some("no code on that line"),
            },
        };
        let command = point.command.clone();
        let hits = point.hits;
        let suggestion = match (&*point.trigger, reason) {
            (Trigger::Spot(id, _), Some(_)) => self.session.near_miss(*id).map(String::from),
            _ => None,
        };
        BreakpointState { number, command, hits, placed: reason.is_none(), reason, suggestion }
    }

    pub(super) async fn publish_counts(&mut self) -> Done {
        for (name, count) in [("$entries", self.points.entries), ("$exits", self.points.exits)] {
            self.evaluation().keep(name, Operand::of(Value::Int(count))).await?;
        }
        Ok(())
    }

    /// The number of the point that has asked for an event.
    pub(crate) fn number_of(&self, event: &Event) -> Option<usize> {
        let breakpoint = self.session.breakpoint_of(event.request());
        let owner = self.points.by_number.iter().find(|(_, point)| match &*point.trigger {
            Trigger::Spot(id, _) => Some(*id) == breakpoint,
            Trigger::Trace(trace) => trace.owns(event.request()),
        });
        owner.map(|(&number, _)| number)
    }

    /// Traces, logs and tests conditions. Gives the first cause to stay stopped.
    pub(super) async fn handle_hits(&mut self, stop: &Stop) -> Done<Option<Cause>> {
        let mut cause = None;
        let mut traced = None;
        let mut scopes = Vec::new();
        for event in &stop.events {
            // A VM with `onthrow` or `onuncaught` greets the debugger with the throw, unasked. Fathom reports a crash alike.
            if let Event::Exception { request: RequestId::NULL, exception, .. } = *event {
                let exception = Value::Object(exception);
                self.evaluation().keep("$exception", Operand::of(exception)).await?;
                let detail = self.show_without_calls(exception).await?;
                self.has_crashed = detail.starts_with(CRASH);
                let reason = if self.has_crashed { "crash" } else { "exception" };
                cause = Some(Cause { reason, detail: Some(detail) });
                continue;
            }
            let Some(number) = self.number_of(event) else { continue };
            let is_hit = match &*self.points.by_number[&number].trigger.clone() {
                Trigger::Trace(trace) => {
                    let is_hit = stop.place.as_ref().is_some_and(|place| trace.covers(place));
                    // Traces may overlap, but an entry or an exit happens once.
                    if is_hit && traced.replace(event.kind()) != Some(event.kind()) {
                        self.trace(stop, event).await?;
                    }
                    is_hit
                }
                Trigger::Spot(_, command) => {
                    let reached = self.reach(number, command, event).await;
                    let is_hit = reached.map_err(|failure| Failure {
                        message: format!("in breakpoint {number}, `{}`: {failure}", command.text),
                        ..failure
                    })?;
                    if is_hit && command.message.is_none() {
                        scopes.push(command.scope);
                        if cause.is_none() {
                            cause = Some(self.cause(&command.spot, event).await?);
                        }
                    }
                    is_hit
                }
            };
            self.points.by_number.entry(number).and_modify(|point| point.hits += u64::from(is_hit));
        }
        // A breakpoint at the same place that was no hit has stopped all threads.
        if !scopes.is_empty() && scopes.iter().all(|scope| scope.is_alone) {
            self.session.resume_other_threads().await?;
        }
        Ok(cause)
    }

    /// Tests a point's condition and writes its message. True if that is a hit.
    async fn reach(&mut self, number: usize, command: &Break, event: &Event) -> Done<bool> {
        if let Some((wanted, thread)) = command.thread.as_ref().zip(event.thread())
            && self.session.thread_label(thread).await? != *wanted
        {
            self.points.missed(number, "only other threads came there");
            return Ok(false);
        }
        if let Event::Exception { exception, catch_location, .. } = event {
            if command.skips_jdk && !self.session.throw_concerns_program(*catch_location).await? {
                return Ok(false);
            }
            self.evaluation().keep("$exception", Operand::of(Value::Object(*exception))).await?;
        }
        if let Some(condition) = &command.condition {
            let holds = self.holds(condition).await;
            let holds = holds.inspect_err(|_| self.points.missed(number, CONDITION_FAILED))?;
            // The VM tests a condition before it counts.
            if command.scope.count.is_none() {
                self.delegate(condition, event).await?;
            }
            if !holds {
                self.points.missed(number, NEVER_TRUE);
                return Ok(false);
            }
        }
        let every = command.every.filter(|_| !self.points.is_going_back);
        if let Some((every, point)) = every.zip(self.points.by_number.get_mut(&number)) {
            // Each location has a request of its own.
            let request = matches!(every, Arrivals::OnlyAtEachLocation(_)).then(|| event.request());
            let arrivals = point.arrivals.entry(request).or_default();
            *arrivals += 1;
            if !every.includes(*arrivals) {
                return Ok(false);
            }
        }
        if let Some(message) = &command.message {
            let logged = self.log(message).await;
            logged.inspect_err(|_| self.points.missed(number, "its message failed"))?;
        }
        Ok(true)
    }

    /// Has Fathom evaluate the condition here from now on. Resolving its names needs this frame.
    async fn delegate(&mut self, condition: &SourceExpr, event: &Event) -> Done {
        let (request, Some(location)) = (event.request(), event.location()) else { return Ok(()) };
        let is_new = self.session.connection().is_fathom()
            && self.points.delegated.insert((request, location));
        // A write through reflection or JNI is made in a native frame, which has no ping.
        if !is_new || location.index < 0 || self.session.frame(0).await?.location != location {
            return Ok(());
        }
        if let Some(terms) = self.evaluation().terms(&condition.tree).await? {
            self.session
                .connection()
                .send(fathom::AddCondition { request, location, terms })
                .await?;
        }
        Ok(())
    }

    async fn cause(&mut self, spot: &Spot, event: &Event) -> Done<Cause> {
        let (reason, detail) = match (spot, event) {
            (Spot::Write { field, .. }, Event::FieldModification { value, .. }) => (
                "watch",
                Some(format!("{field} becomes {}", self.show_without_calls(*value).await?)),
            ),
            (_, Event::Exception { exception, .. }) => {
                ("exception", Some(self.show_without_calls(Value::Object(*exception)).await?))
            }
            _ => ("breakpoint", None),
        };
        Ok(Cause { reason, detail })
    }

    pub(super) async fn show_without_calls(&mut self, value: Value) -> Done<String> {
        Ok(self.evaluation().show_without_calls(&Operand::of(value)).await?.display)
    }

    async fn log(&mut self, message: &[Piece]) -> Done {
        let mut units = Vec::new();
        for piece in message {
            match piece {
                Piece::Text(more) => units.extend(more),
                Piece::Value(expression) => {
                    let value = self.evaluate(expression).await?;
                    units.extend(self.evaluation().show(&value).await?.text.encode_utf16());
                }
            }
        }
        self.report(Report::Log { text: String::from_utf16_lossy(&units) });
        Ok(())
    }

    async fn trace(&mut self, stop: &Stop, event: &Event) -> Done {
        let (kind, value) = match event {
            Event::MethodExitWithReturnValue { value, .. } => {
                self.points.exits += 1;
                ("exit", Some(self.show_without_calls(*value).await?))
            }
            _ => {
                self.points.entries += 1;
                ("entry", None)
            }
        };
        self.publish_counts().await?;
        let thread = self.session.thread_label(stop.thread).await?;
        let depth = self.frame_count().await?;
        let at = self.position(stop.place.clone()).await?;
        self.report(Report::Trace { kind, thread, at, depth, value });
        Ok(())
    }
}
