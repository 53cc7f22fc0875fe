//! The vendor commands that move a replay. Here their ids are resolved, and the front makes the move and answers.

use fathom_protocol::commands::fathom::*;
use fathom_protocol::{self as wire, Arrival, ErrorCode, Goal, Reached, StepDepth, StepSize};
use fathom_vm::tool::replay::{self, Moment, ObjectName};
use fathom_vm::tool::{JavaThread, inspect};

use super::context::{Context, unsigned};
use super::handlers::Handlers;
use crate::jdwp::refusal::{Result, require};
use crate::jdwp::travel::{Cell, FrameQuery, FrameRule, Move, Plan, Query, Skipped, Snapshot};
use crate::jdwp::travel::{Local, StepQuery, Up, WriteQuery, Writing, to_wire};

pub(super) fn register(handlers: &mut Handlers) {
    handlers.add(present);
    handlers.add_deferred(travel);
    handlers.add_deferred(history);
    // In a replay, the front answers these itself.
    handlers.add(|_, _: TravelProgress| Err(ErrorCode::NOT_IMPLEMENTED.into()));
    handlers.add(|_, _: CancelTravel| Err(ErrorCode::NOT_IMPLEMENTED.into()));
    handlers.add(|_, _: ExitStatus| Err(ErrorCode::NOT_IMPLEMENTED.into()));
}

/// The thread whose turn it is must be suspended, or there would be no present to speak of.
fn stopped_at(cx: &mut Context) -> Result<(Option<wire::ThreadId>, Moment)> {
    require(cx.session.front.is_some(), ErrorCode::NOT_IMPLEMENTED)?;
    let (running, moment) = replay::present(cx.thread).ok_or(ErrorCode::THREAD_NOT_SUSPENDED)?;
    require(
        cx.session.suspensions.lock().count(cx.thread, &running) > 0,
        ErrorCode::THREAD_NOT_SUSPENDED,
    )?;
    Ok((cx.id_of_thread(&running), moment))
}

fn present(cx: &mut Context, _: Present) -> Result<Arrival> {
    let (thread, moment) = stopped_at(cx)?;
    Ok(Arrival {
        reached: Reached::Goal,
        thread: thread.unwrap_or_default(),
        moment: to_wire(moment),
        events: Vec::new(),
    })
}

fn travel(cx: &mut Context, command: Travel) -> Result<()> {
    let (_, present) = stopped_at(cx)?;
    let plan = match command.goal {
        Goal::Moment { moment } => Plan::GoTo(Moment { time: moment.time, path: moment.path }),
        Goal::Hit { requests } => {
            Plan::Search(Query::Hit(requests.iter().map(|id| id.0).collect()))
        }
        Goal::Write { variable, excluded } => Plan::Search(writes_to(cx, variable, excluded)?),
        Goal::Birth { object, excluded } => {
            let name = ObjectName::of(cx.thread, cx.object(object)?);
            let cell = Cell::Object(name.ok_or(ErrorCode::INVALID_OBJECT)?);
            Plan::Search(Query::Write(WriteQuery { cell, excluded, writing: Writing::None }))
        }
        Goal::Step { thread, size, depth, excluded } => {
            let target = cx.suspended(thread)?.thread;
            Plan::Search(step(cx, &target, size, depth, excluded)?)
        }
    };
    hand_to_front(cx, present, plan)
}

fn history(cx: &mut Context, command: History) -> Result<()> {
    let (_, present) = stopped_at(cx)?;
    let plan = Plan::List(writes_to(cx, command.variable, command.excluded)?);
    hand_to_front(cx, present, plan)
}

/// `PopFrames` in a replay: goes back in time to the call of the frame at this depth.
pub(super) fn back_to_call(cx: &mut Context, target: &JavaThread, frame: usize) -> Result<()> {
    let (_, present) = stopped_at(cx)?;
    let query = call_of(cx, target, frame, Vec::new())?;
    hand_to_front(cx, present, Plan::Search(query))
}

fn hand_to_front(cx: &mut Context, present: Moment, plan: Plan) -> Result<()> {
    let front = cx.session.front.as_ref().ok_or(ErrorCode::NOT_IMPLEMENTED)?;
    front.send(&Up::Move(Box::new(Move {
        present,
        plan,
        snapshot: Snapshot::of(cx.session, cx.thread),
    })));
    Ok(())
}

fn name_of_thread(cx: &Context, target: &JavaThread) -> Result<ObjectName> {
    let name = inspect::thread_object(cx.thread, target)
        .and_then(|object| ObjectName::of(cx.thread, object));
    Ok(name.ok_or(ErrorCode::INVALID_THREAD)?)
}

fn step(
    cx: &mut Context,
    target: &JavaThread,
    size: StepSize,
    depth: StepDepth,
    excluded: Vec<String>,
) -> Result<Query> {
    let thread = name_of_thread(cx, target)?;
    let by_lines = size == StepSize::Line;
    let frames = cx.with_stack(target, |_, stack| Ok(stack.counter()))?;
    Ok(match depth {
        StepDepth::Out => call_of(cx, target, 0, excluded)?,
        // The thread that shuts the VM down has no past of its own.
        _ if frames == 0 => Query::Step(StepQuery {
            thread: None,
            excluded,
            by_lines,
            vm_work_depth: 0,
            mid_line: None,
        }),
        StepDepth::Over => {
            let rule = if by_lines { FrameRule::Lines } else { FrameRule::Bytecodes };
            Query::Frames(FrameQuery { thread, excluded, depth: frames, rule })
        }
        StepDepth::Into => {
            let vm_work_depth = replay::vm_work_depth(cx.thread, target);
            Query::Step(StepQuery {
                thread: Some(thread),
                excluded,
                by_lines,
                vm_work_depth,
                mid_line: None,
            })
        }
    })
}

/// The call that has led to a frame, in the nearest caller that can be stopped in.
fn call_of(
    cx: &mut Context,
    target: &JavaThread,
    frame: usize,
    excluded: Vec<String>,
) -> Result<Query> {
    let skipped = Skipped::new(&excluded);
    let depth = cx.with_stack(target, |_, stack| {
        let mut callers = stack.frames().enumerate().skip(frame + 1);
        let found = callers.find(|(_, caller)| skipped.can_stop_at(caller.location()));
        Ok(stack.counter() - found.ok_or(ErrorCode::NO_MORE_FRAMES)?.0)
    })?;
    Ok(Query::Frames(FrameQuery {
        thread: name_of_thread(cx, target)?,
        excluded,
        depth,
        rule: FrameRule::Bytecodes,
    }))
}

fn writes_to(cx: &mut Context, variable: wire::Storage, excluded: Vec<String>) -> Result<Query> {
    let name_of =
        |cx: &Context, object| ObjectName::of(cx.thread, object).ok_or(ErrorCode::INVALID_OBJECT);
    let cell = match variable {
        wire::Storage::Local { thread, frame, slot } => {
            let (target, frame) = cx.frame(thread, frame)?;
            let (depth, bci) = cx.with_stack(&target, |_, stack| {
                let bci = stack.frame_at(frame)?.location().bci.ok_or(ErrorCode::OPAQUE_FRAME)?;
                Ok((stack.counter() - frame, bci))
            })?;
            let slot = slot.try_into().map_err(|_| ErrorCode::INVALID_SLOT)?;
            let rule = FrameRule::Stores(Local { slot, depth, bci });
            return Ok(Query::Frames(FrameQuery {
                thread: name_of_thread(cx, &target)?,
                excluded,
                depth,
                rule,
            }));
        }
        wire::Storage::Element { array, element } => {
            let array = cx.object(array)?;
            let index = unsigned(element, ErrorCode::INVALID_INDEX)?;
            require(index < inspect::array_length(cx.thread, array)?, ErrorCode::INVALID_INDEX)?;
            Cell::Element { array: name_of(cx, array)?, index }
        }
        wire::Storage::Field { class, field, object } => {
            let field = cx.ids.field(cx.thread, cx.class(class)?, field)?;
            let object = (!field.is_static()).then(|| cx.object(object)).transpose()?;
            inspect::field_value(cx.thread, object, field)?;
            let object = object.map(|object| name_of(cx, object)).transpose()?;
            Cell::Field { class: field.class().id().0, index: field.index(), object }
        }
    };
    Ok(Query::Write(WriteQuery { cell, excluded, writing: Writing::Last }))
}
