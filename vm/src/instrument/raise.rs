//! Where the rest of the VM tells tools what is happening. Each function is cheap while nobody listens.

use std::sync::Arc;

use fathom_classfile::Kind;

pub use super::registry::Topic;
use super::registry::{Subject, Watch};
use super::thread_state::RepeatedCall;
use super::{Event, Hit, Interest, Notice, probes, registry, step, stop, visible_frames};
use crate::code::Form;
use crate::heap::{Handle, Value};
use crate::loading;
use crate::model::{Class, Field};
use crate::stack::depth::Checkpoint;
use crate::stack::{Flags, FrameRef, Location, depth};
use crate::threads::{MonitorChange, Result, Stopped, Thread, monitor};

/// The hits of one moment.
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
                    && watch.tool.hook().hears_hidden_preparation()
            });
        }
        // Outside its life as a virtual thread, a continuation is no thread that a tool could name.
        if self.0.is_empty() || thread.is_virtual() && thread.object().is_none() {
            return;
        }
        depth::verify(&thread.as_stopped(), Checkpoint::Event);
        thread.scope(|thread| {
            // A hook may pop the frame, or redefine its class.
            here(thread).inspect(|location| location.body.keep(thread));
            stop::stop(thread, true, |thread| {
                while let Some(tool) = self.0.first().map(|(watch, _)| watch.tool.clone()) {
                    let of_tool = self.0.extract_if(.., |(watch, _)| watch.tool == tool);
                    let hits: Vec<_> =
                        of_tool.map(|(watch, event)| Hit { key: watch.key, event }).collect();
                    thread.scope(|thread| tool.hook().on_hits(thread, &hits));
                }
            });
        });
    }
}

#[inline]
fn watchers(topic: Topic, is_wanted: impl Fn(&Interest) -> bool) -> Vec<Arc<Watch>> {
    if topic.is_watched() { registry::find(Subject::Topic(topic), is_wanted) } else { Vec::new() }
}

fn tell(thread: &mut Thread, watches: Vec<Arc<Watch>>, event: Event) {
    let mut hits = Hits::default();
    hits.add(watches, event);
    hits.deliver(thread);
}

#[inline]
fn tell_all(thread: &mut Thread, topic: Topic, event: Event) {
    if topic.is_watched() {
        tell(thread, watchers(topic, |_| true), event);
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

/// A probe has fired, or a frame in a form that carries probes is about to run its first instruction.
pub fn at_instruction(thread: &mut Thread, is_entry: bool) -> Result<()> {
    let frame = thread.top_frame();
    let location = frame.location().expect("a break frame has no probes");
    let mut hits = Hits::default();
    if is_entry {
        hits.add(call_watchers(thread, Topic::MethodEntry, location), Event::MethodEntry(location));
        if !call_watchers(thread, Topic::MethodExit, location).is_empty() {
            frame.set(Flags::WATCHED);
        }
    }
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
    let has_stopped = !hits.0.is_empty();
    hits.deliver(thread);
    if location.bci.is_none() || thread.context().stack.is_redirected.get() {
        return Ok(());
    }
    if has_stopped {
        thread.check_interruption()?;
    }
    if Topic::Field.is_watched() { at_field_instruction(thread, location) } else { Ok(()) }
}

fn at_field_instruction(thread: &mut Thread, Location { body, .. }: Location) -> Result<()> {
    let frame = thread.top_frame();
    let instruction = body.flow().expect("the frame is a Java frame").instruction(frame.node());
    let Some((index, writes)) =
        probes::field_use(instruction).filter(|_| probes::is_watched_access(body, instruction))
    else {
        return Ok(());
    };
    let field = hidden_from_steps(thread, |thread| body.pool().field(thread, index))?;
    let value_slots = if writes { field.kind().slots() } else { 0 };
    let has_object = body.flow().is_some_and(|flow| flow.operand_count(frame.node()) > value_slots);
    if thread.context().stack.is_redirected.get() || has_object == field.is_static() {
        return Ok(());
    }
    if field.is_static() {
        // What the static initialiser does to the field comes first.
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
    let mut watches = registry::find_for_field(field, written.is_some());
    watches.retain(|watch| watch.filter.admits(thread, || object));
    let event = match written {
        Some(value) => Event::FieldWrite { location, field, object, value },
        None => Event::FieldAccess { location, field, object },
    };
    tell(thread, watches, event);
}

/// The top frame, which is flagged, is about to return this value or to pass an exception on.
pub fn frame_ending(thread: &mut Thread, value: Option<Value>) {
    let frame = thread.top_frame();
    let location = frame.location().expect("a break frame is never flagged");
    location.body.keep(thread);
    // As on HotSpot, a thread that stops at the end of a synchronised method keeps nobody out.
    if frame.has(Flags::HOLDS_LOCKS) {
        monitor::exit_all(thread, thread.as_stopped(), Some(frame.key()));
    }
    tell(
        thread,
        call_watchers(thread, Topic::MethodExit, location),
        Event::MethodExit { location, value },
    );
    // A hook may ask for the pop of this very frame, also while it is being told of another.
    while !thread.context().stack.is_redirected.get() {
        let watches = thread.context().tools().take_pops(frame.key());
        if watches.is_empty() {
            break;
        }
        tell(thread, watches, Event::FramePop { location, by_exception: value.is_none() });
    }
}

/// The top frame, which is flagged, is being popped now. No hook runs.
pub fn frame_ended(thread: Stopped, frame: FrameRef) {
    thread.context().tools().take_pops(frame.key());
    step::leave(thread, frame);
}

pub fn take_forced_result(thread: &Thread) -> Option<Value> {
    let (key, mut forced) =
        (thread.top_frame().key(), thread.context().tools().forced.borrow_mut());
    forced.pop_if(|forced| forced.frame == key).map(|forced| forced.into_value(thread))
}

/// Whether the call that is made again after a pop is to raise its events again.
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

/// Java code has found a request to stop.
pub fn at_poll(thread: &mut Thread) {
    stop::stop(thread, false, |_| {});
}

/// Runs work of the VM's own, such as loading a class, in which no step that is under way stops.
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

/// Whether a tool would hear of an exception of this class that is thrown and caught.
pub fn is_catch_watched(class: &Class) -> bool {
    Topic::ExceptionCatch.is_watched()
        || throw_watchers(class).iter().any(|watch| !watch.filter.ignores_caught)
}

pub fn exception_thrown(thread: &mut Thread, exception: Handle, catch: Option<Location>) {
    let Some(location) = here(thread) else { return };
    tell(
        thread,
        throw_watchers(exception.class(thread)),
        Event::ExceptionThrow { location, exception, catch },
    );
}

pub fn exception_caught(thread: &mut Thread, exception: Handle) {
    let Some(location) = here(thread) else { return };
    tell_all(thread, Topic::ExceptionCatch, Event::ExceptionCatch { location, exception });
}

pub fn monitor(thread: &mut Thread, object: Handle, change: MonitorChange) {
    if Topic::Monitor.is_watched() {
        tell_all(thread, Topic::Monitor, Event::Monitor { location: here(thread), object, change });
    }
}

pub fn class_loaded(thread: &mut Thread, class: &'static Class) {
    tell_all(thread, Topic::ClassLoad, Event::ClassLoad(class));
}

pub fn class_prepared(thread: &mut Thread, class: &'static Class) {
    tell_all(thread, Topic::ClassPrepare, Event::ClassPrepare(class));
}

pub fn thread_started(thread: &mut Thread) {
    tell_all(thread, Topic::ThreadStart, Event::ThreadStart);
}

pub fn thread_ending(thread: &mut Thread) {
    tell_all(thread, Topic::ThreadEnd, Event::ThreadEnd);
    // A step refers to its thread, and would keep it for ever.
    thread.context().tools().steps.borrow_mut().clear();
}

pub fn vm_started(thread: &mut Thread) {
    tell_all(thread, Topic::VmStart, Event::VmStart);
}

pub fn vm_ending(thread: &mut Thread) {
    tell_all(thread, Topic::VmDeath, Event::VmDeath);
}

fn notify(topic: Topic, notice: Notice) {
    watchers(topic, |_| true)
        .iter()
        .for_each(|watch| watch.tool.hook().on_notice(watch.key, notice));
}

pub fn class_unloaded(class: &'static Class) {
    notify(Topic::ClassUnload, Notice::ClassUnloaded(class));
    registry::end_watches_in(class);
    super::agents::installed().inspect(|agents| agents.on_unload(class));
}

pub fn body_dying(body: &'static crate::model::Body) {
    super::agents::installed().inspect(|agents| agents.on_body_dying(body));
}

pub fn collection_finished() {
    notify(Topic::Collection, Notice::Collected);
}

pub fn collection_starting() {
    notify(Topic::Collection, Notice::Collecting);
}
