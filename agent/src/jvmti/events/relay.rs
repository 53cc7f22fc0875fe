//! The VM's events as calls of an agent's callbacks.

use std::mem::discriminant;
use std::sync::atomic::Ordering::SeqCst;

use fathom_vm::tool::native::Member;
use fathom_vm::tool::{
    self, Class, Event, Field, Handle, Hit, Hook, Key, Location, MonitorChange, Notice, Thread,
    Value, inspect, native,
};

use super::courier::{self, Letter};
use super::{Kind, Subject};
use crate::jvmti::c::{Callback, Word, address};
use crate::jvmti::environment::Environment;
use crate::jvmti::functions::suspension;
use crate::jvmti::ids::{MethodId, position};

/// What a callback is passed after its environment.
#[derive(Clone, Copy)]
pub enum Argument {
    Jni,
    Thread,
    Word(Word),
    Value(Value),
    Class(&'static Class),
}

impl Argument {
    pub const NULL: Self = Self::Word(0);

    fn to_word(self, thread: &Thread, jni: Word) -> Word {
        let local = |object: Option<Handle>| {
            object.map_or(0, |object| native::local_reference(thread, object))
        };
        match self {
            Self::Jni => jni,
            Self::Thread => local(thread.object()),
            Self::Word(word) => word,
            Self::Value(Value::Object(object)) => local(object),
            Self::Value(primitive) => native::value_bits(thread, primitive) as Word,
            Self::Class(class) => local(inspect::mirror(thread, class).ok()),
        }
    }
}

impl From<Word> for Argument {
    fn from(word: Word) -> Self {
        Self::Word(word)
    }
}

fn value(value: impl Into<Value>) -> Argument {
    Argument::Value(value.into())
}

impl Environment {
    fn callback(&self, kind: Kind) -> Option<Callback> {
        let is_allowed = !self.is_disposed()
            && kind.is_sent_in(self.phase())
            && kind.capability().is_none_or(|needed| self.has(needed));
        self.events.callbacks.read().get(kind.slot()).copied().flatten().filter(|_| is_allowed)
    }

    /// Calls the agent if it has enabled the event here. It may call back into Java.
    pub fn post(&self, thread: &mut Thread, kind: Kind, arguments: &[Argument]) {
        let Some(callback) =
            self.callback(kind).filter(|_| self.events.is_enabled(kind, thread.id()))
        else {
            return;
        };
        native::with_local_references(thread, |thread| {
            let jni = native::jni_env(thread);
            let rest = arguments.iter().map(|argument| argument.to_word(thread, jni));
            let words: Vec<_> = [address(self)].into_iter().chain(rest).collect();
            native::in_c(thread, || callback.call(&words));
        });
    }

    /// Calls the agent from a collection, without leaving the VM.
    fn post_in_pause(&self, kind: Kind) {
        if let Some(callback) =
            self.callback(kind).filter(|_| self.events.is_enabled_everywhere(kind))
        {
            callback.call(&[address(self)]);
        }
    }
}

pub struct Relay(pub &'static Environment);

impl Hook for Relay {
    fn on_hits(&self, thread: &mut Thread, hits: &[Hit]) {
        let env = self.0;
        if let Some(Event::MethodEntry(at) | Event::Step(at)) = hits.first().map(|hit| hit.event) {
            return self.relay_arrival(thread, at, hits);
        }
        // However many interests ask for an event, JVMTI sends it once.
        for same in hits.chunk_by(|one, next| discriminant(&one.event) == discriminant(&next.event))
        {
            let Hit { key, event } = same[0];
            let steps_everywhere = env.events.is_enabled_everywhere(Kind::SingleStep);
            match event {
                Event::Breakpoint(_) if !env.tool().is_watching(key) => continue,
                Event::ThreadStart => {
                    suspension::on_thread_start(env, thread);
                    if steps_everywhere {
                        env.subscribe(thread);
                    }
                }
                _ => {}
            }
            self.relay(thread, event);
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
                    courier::send(env, Letter::Freed(freed));
                }
                env.post_in_pause(Kind::GarbageCollectionFinish);
            }
            Notice::Collecting | Notice::ClassUnloaded(_) => {}
        }
    }
}

impl Relay {
    /// The events of one instruction. A callback may set or clear the breakpoint that comes after it.
    /// As on HotSpot, a step that it enables ends at the next instruction.
    fn relay_arrival(&self, thread: &mut Thread, at: Location, hits: &[Hit]) {
        let env = self.0;
        let is_entry = matches!(hits[0].event, Event::MethodEntry(_));
        if is_entry {
            self.relay(thread, Event::MethodEntry(at));
        }
        let Some(bci) = at.bci else { return };
        let has_step = hits.iter().any(|hit| matches!(hit.event, Event::Step(_)));
        if has_step && !is_redirected(thread) {
            self.relay(thread, Event::Step(at));
        }
        let has_breakpoint = env.tool().is_watching(Subject::Breakpoint(at.method(), bci).key());
        if has_breakpoint && !at.body.is_obsolete() && !is_redirected(thread) {
            self.relay(thread, Event::Breakpoint(at));
        }
    }

    fn relay(&self, thread: &mut Thread, event: Event) {
        if let Some((kind, details)) = translate(event, thread.is_virtual()) {
            self.0.post(thread, kind, &[&[Argument::Jni, Argument::Thread], &details[..]].concat());
        }
    }
}

/// Whether a callback has sent the thread away from the instruction that it was about to run.
fn is_redirected(thread: &mut Thread) -> bool {
    let own = thread.shared();
    tool::with_stack(thread, &own, |_, stack| Ok(stack.is_redirected())) == Ok(true)
}

/// The kind, and the arguments after the thread.
fn translate(event: Event, is_virtual: bool) -> Option<(Kind, Vec<Argument>)> {
    let method = |at: Location| Argument::Word(MethodId::at(at).0);
    let place = |at: Location| vec![method(at), value(position(at))];
    let access = |at, field: &'static Field, object: Option<Handle>| {
        [place(at), vec![Argument::Class(field.class()), value(object), field.id().into()]].concat()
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
        Event::ThreadStart if is_virtual => (Kind::VirtualThreadStart, Vec::new()),
        Event::ThreadStart => (Kind::ThreadStart, Vec::new()),
        Event::ThreadEnd if is_virtual => (Kind::VirtualThreadEnd, Vec::new()),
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
