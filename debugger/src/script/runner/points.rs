//! Breakpoints, log points, watches, catches and traces, which share one series of numbers.

use std::collections::{BTreeMap, HashSet};
use std::rc::Rc;

use fathom_protocol::commands::fathom;
use fathom_protocol::{Event, EventKind, Location, Modifier, RequestId, Value};

use super::{Done, Failure, Runner};
use crate::expression::Operand;
use crate::script::command::{Piece, Written};
use crate::script::report::{BreakpointState, Report};
use crate::{Action, BreakpointId, Placement, Spot, Stop};

const NOT_LOADED: &str = "class not loaded yet";
const TRACED: [EventKind; 2] = [EventKind::MethodEntry, EventKind::MethodExitWithReturnValue];

#[derive(Default)]
pub(super) struct Points {
    by_number: BTreeMap<usize, Point>,
    last_number: usize,
    entries: i32,
    exits: i32,
    /// Where the VM has been offered a request's condition.
    delegated: HashSet<(RequestId, Location)>,
}

struct Point {
    command: String,
    hits: u64,
    /// Whether the program came there, whatever the condition said.
    was_reached: bool,
    trigger: Rc<Trigger>,
}

enum Trigger {
    Spot { id: BreakpointId, spot: Spot, condition: Option<Written>, message: Option<Vec<Piece>> },
    Trace { pattern: String, requests: Vec<RequestId> },
}

/// Why the program stays stopped.
pub(super) struct Cause {
    pub reason: &'static str,
    pub detail: Option<String>,
}

impl Runner {
    pub(super) async fn add_breakpoint(
        &mut self,
        command: &str,
        spot: &Spot,
        condition: &Option<Written>,
        message: &Option<Vec<Piece>>,
    ) -> Done<Report> {
        self.require_program()?;
        let id = self.session.break_at(spot.clone()).await?;
        let (spot, condition, message) = (spot.clone(), condition.clone(), message.clone());
        Ok(self.add(command.to_owned(), Trigger::Spot { id, spot, condition, message }))
    }

    pub(super) async fn add_trace(&mut self, pattern: &str) -> Done<Report> {
        self.require_program()?;
        // The VM narrows by class. In `a.b.*`, `b` may be a package or a class.
        let classes = match (pattern.rsplit_once('.'), pattern.ends_with('*')) {
            (Some((start, _)), true) => format!("{start}*"),
            (Some((class, _)), false) => class.to_owned(),
            (None, _) => pattern.to_owned(),
        };
        let mut requests = Vec::new();
        for kind in TRACED {
            let filter = vec![Modifier::ClassMatch { pattern: classes.clone() }];
            requests.push(self.session.request(kind, Action::Stop, filter).await?);
        }
        let trigger = Trigger::Trace { pattern: pattern.to_owned(), requests };
        Ok(self.add(format!("trace {pattern}"), trigger))
    }

    fn add(&mut self, command: String, trigger: Trigger) -> Report {
        self.points.last_number += 1;
        let number = self.points.last_number;
        let point = Point { command, hits: 0, was_reached: false, trigger: trigger.into() };
        let state = self.state_of(number, &point);
        self.points.by_number.insert(number, point);
        Report::Breakpoint(state)
    }

    pub(super) async fn delete(&mut self, number: usize) -> Done<Report> {
        self.require_program()?;
        let missing =
            || Failure::new(format!("there is no breakpoint {number}; `breaks` lists them"));
        match &*self.points.by_number.remove(&number).ok_or_else(missing)?.trigger {
            Trigger::Spot { id, .. } => self.session.delete(*id).await?,
            Trigger::Trace { requests, .. } => {
                for (kind, &request) in TRACED.into_iter().zip(requests) {
                    self.session.cancel(kind, request).await?;
                }
            }
        }
        Ok(Report::Ok { command: "delete" })
    }

    pub(super) fn breakpoint_states(&self) -> Vec<BreakpointState> {
        self.points.by_number.iter().map(|(&number, point)| self.state_of(number, point)).collect()
    }

    pub(super) fn report_unhit(&mut self) {
        for mut state in self.breakpoint_states().into_iter().filter(|state| state.hits == 0) {
            let was_reached = self.points.by_number[&state.number].was_reached;
            state.reason = Some(match state.reason {
                Some(NOT_LOADED) => "class never loaded",
                Some(reason) => reason,
                None if was_reached => "its condition was never true",
                None => "never reached",
            });
            self.report(Report::Unhit(state));
        }
    }

    fn state_of(&self, number: usize, point: &Point) -> BreakpointState {
        let reason = match &*point.trigger {
            Trigger::Trace { .. } => None,
            Trigger::Spot { id, spot, .. } => match (self.session.placement(*id), spot) {
                (Ok(Placement::Placed) | Err(_), _) => None,
                (Ok(Placement::Deferred), _) => Some(NOT_LOADED),
                (Ok(Placement::NoLineTable), _) => Some("no line table; compile with -g"),
                (_, Spot::Method { .. }) => Some("the class has no such method with bytecode"),
                (_, Spot::Write { .. }) => Some("the class declares no such field"),
                _ => Some("no code on that line"),
            },
        };
        let (command, hits) = (point.command.clone(), point.hits);
        BreakpointState { number, command, hits, placed: reason.is_none(), reason }
    }

    pub(super) async fn publish_counts(&mut self) -> Done {
        for (name, count) in [("$entries", self.points.entries), ("$exits", self.points.exits)] {
            self.evaluation().keep(name, Operand::of(Value::Int(count))).await?;
        }
        Ok(())
    }

    /// Traces, logs and tests conditions. Gives the first cause to stay stopped.
    pub(super) async fn judge(&mut self, stop: &Stop) -> Done<Option<Cause>> {
        let (mut cause, mut traced) = (None, None);
        for event in &stop.events {
            // A VM with `onthrow` or `onuncaught` greets the debugger with the throw, unasked.
            if let Event::Exception { request: RequestId::NULL, exception, .. } = *event {
                let exception = Value::Object(exception);
                self.evaluation().keep("$exception", Operand::of(exception)).await?;
                cause = Some(Cause {
                    reason: "exception",
                    detail: Some(self.glance(exception).await?),
                });
                continue;
            }
            let breakpoint = self.session.breakpoint_of(event.request());
            let owner = self.points.by_number.iter().find(|(_, point)| match &*point.trigger {
                Trigger::Spot { id, .. } => Some(*id) == breakpoint,
                Trigger::Trace { requests, .. } => requests.contains(&event.request()),
            });
            let Some((&number, point)) = owner else { continue };
            let is_hit = match &*point.trigger.clone() {
                Trigger::Trace { pattern, .. } => {
                    let is_hit = is_traced(pattern, stop);
                    // Traces may overlap, but an entry or an exit happens once.
                    if is_hit && traced.replace(event.kind()) != Some(event.kind()) {
                        self.trace(stop, event).await?;
                    }
                    is_hit
                }
                Trigger::Spot { spot, condition, message, .. } => {
                    self.points
                        .by_number
                        .entry(number)
                        .and_modify(|point| point.was_reached = true);
                    if let Event::Exception { exception, .. } = event {
                        let exception = Operand::of(Value::Object(*exception));
                        self.evaluation().keep("$exception", exception).await?;
                    }
                    let is_hit = match condition {
                        Some(condition) => self.holds(condition).await?,
                        None => true,
                    };
                    if let Some(condition) = condition {
                        self.delegate(condition, event).await?;
                    }
                    match message {
                        Some(message) if is_hit => self.log(message).await?,
                        None if is_hit && cause.is_none() => {
                            cause = Some(self.cause(spot, event).await?)
                        }
                        _ => {}
                    }
                    is_hit
                }
            };
            self.points.by_number.entry(number).and_modify(|point| point.hits += u64::from(is_hit));
        }
        Ok(cause)
    }

    /// Has Fathom test the condition here from now on. It takes a frame to find what the names mean.
    async fn delegate(&mut self, condition: &Written, event: &Event) -> Done {
        let (request, Some(location)) = (event.request(), event.location()) else { return Ok(()) };
        let is_new = self.session.connection().is_fathom()
            && self.points.delegated.insert((request, location));
        // A write through reflection or JNI is made in a native frame, which has no probe.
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
            (Spot::Write { field, .. }, Event::FieldModification { value, .. }) => {
                ("watch", Some(format!("{field} becomes {}", self.glance(*value).await?)))
            }
            (_, Event::Exception { exception, .. }) => {
                ("exception", Some(self.glance(Value::Object(*exception)).await?))
            }
            _ => ("breakpoint", None),
        };
        Ok(Cause { reason, detail })
    }

    pub(super) async fn glance(&mut self, value: Value) -> Done<String> {
        Ok(self.evaluation().glance(&Operand::of(value)).await?.display)
    }

    async fn log(&mut self, message: &[Piece]) -> Done {
        let mut evaluation = self.evaluation();
        let mut units = Vec::new();
        for piece in message {
            match piece {
                Piece::Text(more) => units.extend(more),
                Piece::Value(expression) => {
                    let value = evaluation.value_of(expression).await?;
                    units.extend(evaluation.show(&value).await?.text.encode_utf16());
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
                ("exit", Some(self.glance(*value).await?))
            }
            _ => {
                self.points.entries += 1;
                ("entry", None)
            }
        };
        self.publish_counts().await?;
        let (thread, depth) =
            (self.session.thread_name(stop.thread).await?, self.frame_count().await?);
        let at = stop.place.clone().map(Into::into).unwrap_or_default();
        self.report(Report::Trace { kind, thread, at, depth, value });
        Ok(())
    }
}

fn is_traced(pattern: &str, stop: &Stop) -> bool {
    let Some(place) = &stop.place else { return false };
    let name = format!("{}.{}", place.class, place.method);
    pattern.strip_suffix('*').map_or(name == pattern, |start| name.starts_with(start))
}
