//! Single stepping. Only the frame being stepped runs with probes, so its callees and other threads pay
//! nothing.
//!
//! A step identifies its starting frame by the depth counter. That frame is flagged, so the step learns
//! of its end, by return or by exception, and then stops at the next bytecode that the thread runs.

use std::iter::successors;
use std::sync::Arc;

use super::interest::passes;
use super::registry::Watch;
use super::{ClassFilter, Error, Interest, Result, StepDepth, StepSize, trace};
use crate::code::Form;
use crate::model::Body;
use crate::stack::{FrameRef, Location};
use crate::threads::{Stopped, Thread};

pub struct Step {
    pub watch: Arc<Watch>,
    depth: StepDepth,
    size: StepSize,
    classes: ClassFilter,
    /// The invoke level that it belongs to. It is inactive during deeper invokes.
    level: usize,
    /// How deeply the thread was nested in `hidden_from_steps` when the step began. The step does not stop at a deeper nesting.
    vm_work_depth: u32,
    /// `None` once the starting frame has ended.
    origin: Option<Origin>,
}

#[derive(Clone, Copy)]
struct Origin {
    depth: usize,
    line: Option<u16>,
}

fn innermost_call(mut frames: impl Iterator<Item = FrameRef>) -> Option<FrameRef> {
    frames.find(|frame| frame.code().is_some())
}

/// A step counts code before the first line entry as part of the first line. An obsolete body has no
/// lines that a tool could show, so a step through it ends at every instruction.
fn line_of(location: Location) -> Option<u16> {
    if location.body.is_obsolete() {
        return None;
    }
    location.line().or_else(|| {
        location.body.code()?.lines().min_by_key(|entry| entry.start).map(|entry| entry.line)
    })
}

impl Step {
    fn start_from_top(&mut self, thread: Stopped) {
        let context = thread.context();
        let top = innermost_call(thread.frames());
        self.vm_work_depth = context.tools().vm_work_depth.get();
        self.origin = Some(Origin {
            depth: context.stack.counter(),
            line: top.and_then(FrameRef::location).and_then(line_of),
        });
        if let Some(frame) = top {
            context.stack.watch(frame);
            if frame.body().is_some_and(|body| self.may_stop_in(body)) {
                frame.switch_to(Form::Stepping);
            }
        }
    }

    /// Whether the step needs to see each bytecode of a frame of this body.
    fn may_stop_in(&self, body: &Body) -> bool {
        body.code().is_some()
            && (self.origin.is_none()
                || self.depth != StepDepth::Out && passes(&self.classes, body.method().class()))
    }

    fn stops_in_callee(&self, body: &Body) -> bool {
        let has_lines = || {
            self.size == StepSize::Instruction || body.code().is_some_and(|code| code.has_lines())
        };
        self.may_stop_in(body)
            && (self.origin.is_none() || self.depth == StepDepth::Into && has_lines())
    }

    pub fn watches_calls(&self, level: usize) -> bool {
        self.level == level && (self.origin.is_none() || self.depth == StepDepth::Into)
    }

    fn is_active(&self, thread: &Thread) -> bool {
        let tools = thread.context().tools();
        self.level == thread.context().invoke_level.get()
            && tools.vm_work_depth.get() <= self.vm_work_depth
    }

    fn ends_at(&self, depth: usize, location: Location) -> bool {
        let Some(origin) = self.origin else { return true };
        if depth > origin.depth {
            return self.stops_in_callee(location.body);
        }
        self.depth != StepDepth::Out
            && (self.size == StepSize::Instruction
                || origin.line.is_none()
                || line_of(location) != origin.line)
    }
}

pub fn begin(thread: Stopped, watch: &Arc<Watch>) -> Result<()> {
    let Interest::Step { depth, size, classes, .. } = watch.interest.clone() else {
        unreachable!("the interest is a step")
    };
    let tools = thread.context().tools();
    let level = thread.context().invoke_level.get();
    if tools.steps.borrow().iter().any(|step| step.level == level && step.watch.tool == watch.tool)
    {
        return Err(Error::DuplicateStep);
    }
    let mut step =
        Step { watch: watch.clone(), depth, size, classes, level, vm_work_depth: 0, origin: None };
    step.start_from_top(thread);
    tools.steps.borrow_mut().push(step);
    tools.update_request(thread);
    Ok(())
}

pub fn stops_in_callee(thread: &Thread, body: &Body) -> bool {
    thread
        .context()
        .tools()
        .steps
        .borrow()
        .iter()
        .any(|step| step.is_active(thread) && step.stops_in_callee(body))
}

/// The steps that end at the top frame's instruction.
pub fn ending_here(thread: &Thread, location: Location) -> Vec<Arc<Watch>> {
    let frame = thread.top_frame();
    let tools = thread.context().tools();
    let mut steps = tools.steps.borrow_mut();
    let mut ended = Vec::new();
    let mut has_restarted = false;
    for step in steps.iter_mut().rev() {
        if step.is_active(thread) && step.ends_at(thread.context().stack.counter(), location) {
            step.start_from_top(thread.as_stopped());
            has_restarted = true;
            ended.extend(
                passes(&step.classes, location.method().class()).then(|| step.watch.clone()),
            );
        }
    }
    let is_traced = trace::covers(thread, location.body, thread.context().stack.counter());
    if !is_traced && !steps.iter().any(|step| step.may_stop_in(location.body)) {
        frame.switch_to(Form::Exact);
    }
    drop(steps);
    if has_restarted {
        tools.update_request(thread.as_stopped());
    }
    ended
}

/// `frame`, the top one, is ending: the steps that began in it continue in its caller.
pub fn leave(thread: Stopped, frame: FrameRef) {
    let tools = thread.context().tools();
    let depth = thread.context().stack.counter();
    let mut has_left = false;
    for step in tools
        .steps
        .borrow_mut()
        .iter_mut()
        .filter(|step| step.level == thread.context().invoke_level.get())
    {
        step.origin = step.origin.filter(|origin| origin.depth < depth);
        has_left |= step.origin.is_none();
    }
    if has_left {
        if let Some(caller) = innermost_call(successors(frame.caller(), |frame| frame.caller())) {
            thread.context().stack.watch(caller);
            if caller.body().is_some_and(|body| body.code().is_some()) {
                caller.switch_to(Form::Stepping);
            }
        }
        tools.update_request(thread);
    }
}

/// Starts the steps again from the top frame, after frames have been popped.
pub fn restart(thread: Stopped) {
    let tools = thread.context().tools();
    for step in tools
        .steps
        .borrow_mut()
        .iter_mut()
        .filter(|step| step.level == thread.context().invoke_level.get())
    {
        step.start_from_top(thread);
    }
    tools.update_request(thread);
}

/// An invoke has ended: the steps that began in it continue in the code that it interrupted.
pub fn invoke_ended(thread: &Thread) {
    let tools = thread.context().tools();
    let level = thread.context().invoke_level.get();
    for step in tools.steps.borrow_mut().iter_mut().filter(|step| step.level > level) {
        step.level = level;
        step.vm_work_depth = tools.vm_work_depth.get();
        step.origin = None;
    }
    tools.update_request(thread.as_stopped());
}
