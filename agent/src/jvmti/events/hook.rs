//! An environment's hook: it translates the VM's events into JVMTI's.

use std::mem::discriminant;
use std::sync::atomic::Ordering::SeqCst;

use fathom_vm::tool::{
    self, Event, Field, Handle, Hit, Hook, Key, Location, MonitorChange, Notice, Thread, Value,
    native,
};

use super::callbacks::Argument;
use super::deferred::{self, DeferredEvent};
use super::subscription::Subject;
use crate::jvmti::c::Word;
use crate::jvmti::environment::Environment;
use crate::jvmti::event_kind::Kind;
use crate::jvmti::ids::{MethodId, position};
use crate::jvmti::suspend_all;

fn value<'s>(value: impl Into<Value<'s>>) -> Argument<'s> {
    Argument::Value(value.into())
}

pub struct EventHook(pub &'static Environment);

impl Hook for EventHook {
    fn on_hits(&self, thread: &mut Thread, hits: &[Hit]) {
        let env = self.0;
        if let Some(Event::MethodEntry(at) | Event::Step(at)) = hits.first().map(|hit| hit.event) {
            return self.post_at_instruction(thread, at, hits);
        }
        // However many interests ask for an event, JVMTI sends it once.
        for same in hits.chunk_by(|one, next| discriminant(&one.event) == discriminant(&next.event))
        {
            let Hit { key, event } = same[0];
            let steps_everywhere = env.events.is_enabled_everywhere(Kind::SingleStep);
            match event {
                Event::Breakpoint(_) if !env.tool().is_watching(key) => continue,
                Event::ThreadStart => {
                    suspend_all::on_thread_start(env, thread);
                    if steps_everywhere {
                        env.subscribe(thread);
                    }
                }
                _ => {}
            }
            self.post(thread, event);
            if let Event::ThreadEnd = event {
                env.thread_storage.lock().remove(&thread.id());
                if env.events.forget(thread.id()) || steps_everywhere {
                    env.subscribe(thread);
                }
            }
        }
    }

    fn on_notice(&self, _: Key, notice: Notice) {
        let env = self.0;
        match notice {
            Notice::Collecting if !env.events.is_collecting.swap(true, SeqCst) => {
                env.post_in_pause(Kind::GarbageCollectionStart)
            }
            Notice::Collected => {
                env.events.is_collecting.store(false, SeqCst);
                let freed = env.tags.lock().sweep();
                if !freed.is_empty() && env.wants(Kind::ObjectFree) {
                    deferred::send(env, DeferredEvent::ObjectsFreed(freed));
                }
                env.post_in_pause(Kind::GarbageCollectionFinish);
            }
            Notice::Collecting | Notice::ClassUnloaded(_) => {}
        }
    }
}

impl EventHook {
    /// The events of one instruction. A callback may set or clear the breakpoint that comes after it.
    /// As on HotSpot, a step that it enables ends at the next instruction.
    fn post_at_instruction(&self, thread: &mut Thread, at: Location, hits: &[Hit]) {
        let env = self.0;
        let is_entry = matches!(hits[0].event, Event::MethodEntry(_));
        if is_entry {
            self.post(thread, Event::MethodEntry(at));
        }
        let Some(bci) = at.bci else { return };
        let has_step = hits.iter().any(|hit| matches!(hit.event, Event::Step(_)));
        if has_step && !is_redirected(thread) {
            self.post(thread, Event::Step(at));
        }
        let has_breakpoint = env.tool().is_watching(Subject::Breakpoint(at.method(), bci).key());
        if has_breakpoint && !at.body.is_obsolete() && !is_redirected(thread) {
            self.post(thread, Event::Breakpoint(at));
        }
    }

    fn post(&self, thread: &mut Thread, event: Event) {
        if let Some((kind, details)) = translate(thread, event) {
            self.0.post(thread, kind, &[&[Argument::Jni, Argument::Thread], &details[..]].concat());
        }
    }
}

/// Whether a callback has popped the frame or forced a return, so that the instruction will not run.
fn is_redirected(thread: &mut Thread) -> bool {
    let own = thread.shared();
    tool::with_stack(thread, &own, |_, stack| Ok(stack.is_redirected())) == Ok(true)
}

/// The kind, and the arguments after the thread.
fn translate<'s>(thread: &Thread, event: Event<'s>) -> Option<(Kind, Vec<Argument<'s>>)> {
    let method = |at: Location| Argument::Word(MethodId::at(at).0);
    let place = |at: Location| vec![method(at), value(position(at))];
    let access = |at, field: &'static Field, object: Option<Handle<'s>>| {
        [
            place(at),
            vec![Argument::Class(field.class()), value(object), native::field_id(field).into()],
        ]
        .concat()
    };
    Some(match event {
        Event::Step(at) => (Kind::SingleStep, place(at)),
        Event::Breakpoint(at) => (Kind::Breakpoint, place(at)),
        Event::MethodEntry(at) => (Kind::MethodEntry, vec![method(at)]),
        Event::MethodExit { location, value: result } => (
            Kind::MethodExit,
            vec![method(location), value(result.is_none()), value(result.unwrap_or(Value::Void))],
        ),
        Event::FramePop { location, by_exception } => {
            (Kind::FramePop, vec![method(location), value(by_exception)])
        }
        Event::ExceptionThrow { location, exception, catch } => {
            let handler = catch.map_or(vec![Argument::NULL; 2], place);
            (Kind::Exception, [place(location), vec![value(exception)], handler].concat())
        }
        Event::ExceptionCatch { location, exception } => {
            (Kind::ExceptionCatch, [place(location), vec![value(exception)]].concat())
        }
        Event::FieldAccess { location, field, object } => {
            (Kind::FieldAccess, access(location, field, object))
        }
        Event::FieldWrite { location, field, object, value: new } => {
            let letter =
                if field.descriptor().len() == 1 { field.descriptor().as_bytes()[0] } else { b'L' };
            (
                Kind::FieldModification,
                [access(location, field, object), vec![Word::from(letter).into(), value(new)]]
                    .concat(),
            )
        }
        Event::ClassLoad(class) => (Kind::ClassLoad, vec![Argument::Class(class)]),
        Event::ClassPrepare(class) => (Kind::ClassPrepare, vec![Argument::Class(class)]),
        Event::ThreadStart if thread.is_virtual() => (Kind::VirtualThreadStart, Vec::new()),
        Event::ThreadStart => (Kind::ThreadStart, Vec::new()),
        Event::ThreadEnd if thread.is_virtual() => (Kind::VirtualThreadEnd, Vec::new()),
        Event::ThreadEnd => (Kind::ThreadEnd, Vec::new()),
        Event::Monitor { object, change, .. } => match change {
            MonitorChange::ContendedEnter => (Kind::MonitorContendedEnter, vec![value(object)]),
            MonitorChange::ContendedEntered => (Kind::MonitorContendedEntered, vec![value(object)]),
            MonitorChange::Wait { timeout } => {
                (Kind::MonitorWait, vec![value(object), (timeout.as_millis() as Word).into()])
            }
            MonitorChange::Waited { timed_out } => {
                (Kind::MonitorWaited, vec![value(object), value(timed_out)])
            }
        },
        Event::VmStart | Event::VmDeath => return None,
    })
}
