//! The functions through which the VM raises events. Each is cheap while no tool is interested.

use std::sync::Arc;

use fathom_classfile::Kind;

use super::interest::FieldUse;
pub use super::registry::Topic;
use super::registry::{Subject, Watch};
use super::thread_state::RepeatedCall;
use super::trace::{self, Point};
use super::{
    Event, Interest, Notice, agents, element_watch, probes, registry, step, stop, visible_frames,
};
use crate::code::Form;
use crate::heap::{Handle, Value};
use crate::loading;
use crate::model::{Body, Class, Field};
use crate::replay::fork;
use crate::stack::depth::Occasion;
use crate::stack::{Flags, FrameRef, Location, depth};
use crate::threads::{MonitorChange, Result, Stopped, Thread, monitor};

/// The hits that are delivered together, such as a step and a breakpoint at one bytecode.
#[derive(Default)]
struct Hits(Vec<(Arc<Watch>, Event)>);

impl Hits {
    fn add(&mut self, watches: Vec<Arc<Watch>>, event: Event) {
        self.0.extend(watches.into_iter().map(|watch| (watch, event)));
    }

    fn deliver(mut self, thread: &mut Thread) {
        if thread.is_hidden() {
            self.0.retain(|(watch, event)| {
                matches!(event, Event::ClassPrepare(_))
                    && thread.object().is_some()
                    && watch.tool.listener().hears_hidden_preparation()
            });
        }
        // Before its `ThreadStart` and after its `ThreadEnd`, a virtual thread raises no events.
        if self.0.is_empty() || fork::is_fork() || thread.is_virtual() && thread.object().is_none()
        {
            return;
        }
        depth::verify(&thread.as_stopped(), Occasion::Event);
        thread.scope(|thread| {
            // A hook may pop the frame, or redefine its class.
            here(thread).inspect(|location| location.body.keep(thread));
            stop::at_event(thread, |thread| {
                while let Some(tool) = self.0.first().map(|(watch, _)| watch.tool.clone()) {
                    let of_tool = self.0.extract_if(.., |(watch, _)| watch.tool == tool);
                    let hits: Vec<_> = of_tool.map(|(watch, event)| (watch.key, event)).collect();
                    thread.scope(|thread| tool.listener().on_hits(thread, hits));
                }
            });
        });
    }
}

#[inline]
fn watchers(topic: Topic, is_wanted: impl Fn(&Interest) -> bool) -> Vec<Arc<Watch>> {
    if topic.is_watched() { registry::find(Subject::Topic(topic), is_wanted) } else { Vec::new() }
}

fn post(thread: &mut Thread, watches: Vec<Arc<Watch>>, event: Event) {
    let mut hits = Hits::default();
    hits.add(watches, event);
    hits.deliver(thread);
}

#[inline]
fn post_topic(thread: &mut Thread, topic: Topic, event: Event) {
    if topic.is_watched() {
        post(thread, watchers(topic, |_| true), event);
    }
}

fn here(thread: &Thread) -> Option<Location> {
    thread.frames().find_map(FrameRef::location)
}

fn call_watchers(thread: &Thread, topic: Topic, location: Location) -> Vec<Arc<Watch>> {
    watchers(topic, |interest| match interest {
        Interest::MethodEntry(scope) | Interest::MethodExit(scope) => {
            let method = location.method();
            scope.covers(thread.id(), method.class()) && !visible_frames::is_transition(method)
        }
        _ => false,
    })
}

/// A frame in a form that carries probes is about to run its first instruction.
pub fn at_entry(thread: &mut Thread) -> Result<()> {
    let frame = thread.top_frame();
    let location = frame.location().expect("a break frame has no probes");
    let mut hits = Hits::default();
    hits.add(call_watchers(thread, Topic::MethodEntry, location), Event::MethodEntry(location));
    if !call_watchers(thread, Topic::MethodExit, location).is_empty() {
        frame.set(Flags::WATCHED);
    }
    at_instruction(thread, hits, Point::Entry)
}

/// A probe has fired.
pub fn at_probe(thread: &mut Thread) -> Result<()> {
    at_instruction(thread, Hits::default(), Point::Bytecode)
}

/// Adds the top frame's steps and breakpoints to `hits`, delivers them, and then tests watchpoints.
fn at_instruction(thread: &mut Thread, mut hits: Hits, point: Point) -> Result<()> {
    let frame = thread.top_frame();
    let location = frame.location().expect("a break frame has no probes");
    if let Some(bci) = location.bci {
        let is_hidden = thread.context().tools().is_hiding_from_steps.take();
        if !is_hidden && frame.code().is_some_and(|code| code.form == Form::Stepping) {
            hits.add(step::ending_here(thread, location), Event::Step(location));
        }
        if Topic::Breakpoint.is_watched() && !location.body.is_obsolete() {
            let mut watches = registry::find(Subject::Site(location.method(), bci), |_| true);
            watches.retain(|watch| watch.filter.admits(thread, || frame.receiver(thread)));
            hits.add(watches, Event::Breakpoint(location));
        }
    }
    // The hits are collected first, so that a request set during the trace's callback does not fire at this bytecode.
    if trace::is_on() {
        trace::at_point(thread, point);
    }
    let has_stopped = !hits.0.is_empty();
    hits.deliver(thread);
    if location.bci.is_none() || thread.context().stack.is_redirected.get() {
        return Ok(());
    }
    if has_stopped {
        thread.check_async_exception()?;
    }
    if let Some(flow) = location.body.flow().filter(|_| element_watch::is_on()) {
        element_watch::at_instruction(thread, flow.instruction(thread.top_frame().node()));
    }
    if Topic::Field.is_watched() { at_field_instruction(thread, location) } else { Ok(()) }
}

fn at_field_instruction(thread: &mut Thread, Location { body, .. }: Location) -> Result<()> {
    let frame = thread.top_frame();
    let instruction = body.flow().expect("the frame is a Java frame").instruction(frame.node());
    let Some((index, usage)) =
        probes::field_use(instruction).filter(|_| probes::is_watched_access(body, instruction))
    else {
        return Ok(());
    };
    let field = hidden_from_steps(thread, |thread| body.pool().field(thread, index))?;
    let writes = usage == FieldUse::Write;
    let value_slots = if writes { field.kind().slots() } else { 0 };
    let has_object = body.flow().is_some_and(|flow| flow.operand_count(frame.node()) > value_slots);
    if thread.context().stack.is_redirected.get() || has_object == field.is_static() {
        return Ok(());
    }
    if field.is_static() {
        // The static initialiser's own uses of the field are reported first.
        hidden_from_steps(thread, |thread| loading::initialise(thread, field.class()))?;
        if thread.context().stack.is_redirected.get() {
            return Ok(());
        }
    }
    let operand = |from_top, kind| frame.operand_value(thread, from_top, kind);
    let object =
        has_object.then(|| operand(value_slots + 1, Kind::Reference)).and_then(Value::object);
    // A null object throws instead.
    if object.is_some() == has_object {
        let written = writes.then(|| operand(value_slots, field.kind()));
        field_used(thread, field, object, written);
    }
    Ok(())
}

pub fn any_field_watched() -> bool {
    Topic::Field.is_watched()
}

pub fn field_access(thread: &mut Thread, field: &'static Field, object: Option<Handle>) {
    field_used(thread, field, object, None);
}

pub fn field_write(
    thread: &mut Thread,
    field: &'static Field,
    object: Option<Handle>,
    value: Value,
) {
    field_used(thread, field, object, Some(value));
}

fn field_used(
    thread: &mut Thread,
    field: &'static Field,
    object: Option<Handle>,
    written: Option<Value>,
) {
    let Some(location) = here(thread) else { return };
    let usage = if written.is_some() { FieldUse::Write } else { FieldUse::Read };
    let mut watches = registry::find_for_field(field, usage);
    watches.retain(|watch| watch.filter.admits(thread, || object));
    let event = match written {
        Some(value) => Event::FieldWrite { location, field, object, value },
        None => Event::FieldAccess { location, field, object },
    };
    post(thread, watches, event);
}

/// The top frame, which has `Flags::WATCHED`, is about to return `value`, or to pass an exception on if that is `None`.
pub fn frame_ending(thread: &mut Thread, value: Option<Value>) {
    let frame = thread.top_frame();
    let location = frame.location().expect("a break frame is never flagged");
    location.body.keep(thread);
    // As on HotSpot, the monitors are released before the exit is reported.
    if frame.has(Flags::HOLDS_LOCKS) {
        monitor::exit_all(thread, thread.as_stopped(), Some(frame.key()));
    }
    post(
        thread,
        call_watchers(thread, Topic::MethodExit, location),
        Event::MethodExit { location, value },
    );
    // A hook may add another `FramePop` interest in this frame.
    while !thread.context().stack.is_redirected.get() {
        let watches = thread.context().tools().take_pops(frame.key());
        if watches.is_empty() {
            break;
        }
        post(thread, watches, Event::FramePop { location, by_exception: value.is_none() });
    }
}

/// The top frame, which has `Flags::WATCHED`, is being popped. Its steps move to its caller, and no hook runs.
pub fn frame_ended(thread: Stopped, frame: FrameRef) {
    thread.context().tools().take_pops(frame.key());
    step::leave(thread, frame);
}

pub fn take_forced_result(thread: &Thread) -> Option<Value> {
    let key = thread.top_frame().key();
    let mut forced = thread.context().tools().forced.borrow_mut();
    forced.pop_if(|forced| forced.frame == key).map(|forced| forced.into_value(thread))
}

/// After a frame pop: whether the probe at the repeated call is to fire again.
pub fn arrives_again(thread: &Thread) -> bool {
    let tools = thread.context().tools();
    match tools.repeated_call.take() {
        None => false,
        Some(RepeatedCall::ForAll) => true,
        Some(RepeatedCall::ForBreakpoints) => {
            let has_breakpoint = |location: Location| {
                let is_site = |bci| registry::sites(location.method()).contains(&bci);
                !location.body.is_obsolete() && location.bci.is_some_and(is_site)
            };
            let arrives =
                tools.forced.borrow().is_empty() && here(thread).is_some_and(has_breakpoint);
            tools.is_hiding_from_steps.set(arrives);
            arrives
        }
    }
}

/// Java code has polled, and found a request to hold or suspend.
pub fn at_poll(thread: &mut Thread) {
    stop::at_poll(thread);
}

/// Runs the VM's own work, such as loading a class, so that a step in progress does not stop in it.
#[inline]
pub fn hidden_from_steps<R>(thread: &mut Thread, work: impl FnOnce(&mut Thread) -> R) -> R {
    thread.context().tools().vm_work_depth.update(|vm_work_depth| vm_work_depth + 1);
    let result = work(thread);
    thread.context().tools().vm_work_depth.update(|vm_work_depth| vm_work_depth - 1);
    result
}

fn throw_watchers(class: &Class) -> Vec<Arc<Watch>> {
    let mut watches = watchers(Topic::ExceptionThrow, |_| true);
    watches.retain(|watch| watch.filter.admits_exception(class));
    watches
}

/// Whether it is worth finding the handler for an exception of this class.
pub fn is_throw_watched(class: &Class) -> bool {
    !throw_watchers(class).is_empty()
}

/// Whether a tool wants an event for an exception of this class that is thrown and caught.
pub fn is_catch_watched(class: &Class) -> bool {
    Topic::ExceptionCatch.is_watched()
        || throw_watchers(class).iter().any(|watch| !watch.filter.ignores_caught)
}

pub fn exception_thrown(thread: &mut Thread, exception: Handle, catch: Option<Location>) {
    let Some(location) = here(thread) else { return };
    let mut watches = throw_watchers(exception.class(thread));
    watches.retain(|watch| watch.filter.admits(thread, || thread.top_frame().receiver(thread)));
    post(thread, watches, Event::ExceptionThrow { location, exception, catch });
}

pub fn exception_caught(thread: &mut Thread, exception: Handle) {
    let Some(location) = here(thread) else { return };
    post_topic(thread, Topic::ExceptionCatch, Event::ExceptionCatch { location, exception });
}

pub fn monitor(thread: &mut Thread, object: Handle, change: MonitorChange) {
    if Topic::Monitor.is_watched() {
        post_topic(
            thread,
            Topic::Monitor,
            Event::Monitor { location: here(thread), object, change },
        );
    }
}

pub fn class_loaded(thread: &mut Thread, class: &'static Class) {
    post_topic(thread, Topic::ClassLoad, Event::ClassLoad(class));
}

pub fn class_prepared(thread: &mut Thread, class: &'static Class) {
    post_topic(thread, Topic::ClassPrepare, Event::ClassPrepare(class));
}

pub fn thread_started(thread: &mut Thread) {
    if trace::is_on() {
        trace::apply(thread.as_stopped());
    }
    post_topic(thread, Topic::ThreadStart, Event::ThreadStart);
}

pub fn thread_ending(thread: &mut Thread) {
    post_topic(thread, Topic::ThreadEnd, Event::ThreadEnd);
    // A step holds an `Arc` of its thread, which would be a cycle.
    thread.context().tools().steps.borrow_mut().clear();
}

/// Returns once no tool holds the thread. It makes no stop, since the thread can run no Java any more.
pub fn native_crashed(thread: &mut Thread, exception: Handle) {
    let Some(location) = here(thread) else { return };
    for watch in watchers(Topic::NativeCrash, |_| true) {
        let event = Event::ExceptionThrow { location, exception, catch: None };
        watch.tool.listener().on_hits(thread, vec![(watch.key, event)]);
    }
    thread.blocking(|| ());
}

pub fn vm_started(thread: &mut Thread) {
    post_topic(thread, Topic::VmStart, Event::VmStart);
}

pub fn vm_ending(thread: &mut Thread) {
    post_topic(thread, Topic::VmDeath, Event::VmDeath);
}

fn notify(topic: Topic, notice: Notice) {
    watchers(topic, |_| true)
        .iter()
        .for_each(|watch| watch.tool.listener().on_notice(watch.key, notice));
}

pub fn class_unloaded(class: &'static Class) {
    notify(Topic::ClassUnload, Notice::ClassUnloaded(class));
    registry::end_watches_in(class);
    agents::installed().inspect(|agents| agents.on_unload(class));
}

pub fn body_dying(body: &'static Body) {
    agents::installed().inspect(|agents| agents.on_body_unload(body));
}

pub fn collection_finished() {
    notify(Topic::Collection, Notice::Collected);
}

pub fn collection_starting() {
    notify(Topic::Collection, Notice::Collecting);
}
