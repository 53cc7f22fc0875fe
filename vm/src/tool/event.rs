//! What tools are told, and the trait through which they receive it.

use std::sync::Arc;

use super::callback::Callback;
use super::thread::{Handle, Thread};
use super::value::Value;
use crate::instrument::{self, Key, Listener, Notice};
use crate::model::{Class, Field};
use crate::stack::Location;
use crate::threads::{self, MonitorChange};

/// Receives a tool's events. A panic in it ends the process with a fatal report.
pub trait Hook: Send + Sync {
    /// Runs on the thread that raised the hits, whose handles last until it returns.
    ///
    /// The hits of one instruction come together: method entry, step, breakpoint. Within a kind the
    /// newest interest comes first.
    fn on_hits(&self, thread: &mut Thread, hits: &[Hit]);

    /// Runs inside a collection, so it cannot touch the heap and must not block.
    fn on_notice(&self, _key: Key, _notice: Notice) {}

    /// Whether its breakpoints move to a class's new code. Otherwise a redefinition ends them.
    fn keeps_breakpoints(&self) -> bool {
        false
    }

    /// Whether it also gets `ClassPrepare` from hidden threads, which raise no other events.
    fn hears_hidden_preparation(&self) -> bool {
        false
    }
}

/// An event, and the interest that asked for it.
#[derive(Clone, Copy, Debug)]
pub struct Hit<'s> {
    /// The key that the interest was declared under.
    pub key: Key,
    /// What has happened.
    pub event: Event<'s>,
}

/// Something that has happened on the calling thread.
#[derive(Clone, Copy, Debug)]
pub enum Event<'s> {
    /// A step has ended, before the instruction here.
    Step(Location),
    /// The instruction at a breakpoint is about to run.
    Breakpoint(Location),
    /// A method is about to run its first instruction.
    MethodEntry(Location),
    /// A method is about to end.
    MethodExit {
        /// Its last instruction.
        location: Location,
        /// Its result, or `None` if it ends by an exception.
        value: Option<Value<'s>>,
    },
    /// The frame of a `FramePop` interest is about to end.
    FramePop {
        /// Its last instruction.
        location: Location,
        /// Whether it ends by an exception.
        by_exception: bool,
    },
    /// An exception has been thrown, and no frame has been unwound yet.
    ExceptionThrow {
        /// Where it was thrown.
        location: Location,
        /// The `Throwable`.
        exception: Handle<'s>,
        /// The handler that is going to catch it, if there is one.
        catch: Option<Location>,
    },
    /// An exception has been caught.
    ExceptionCatch {
        /// The start of the handler.
        location: Location,
        /// The `Throwable`.
        exception: Handle<'s>,
    },
    /// A field is about to be read.
    FieldAccess {
        /// The code that reads it.
        location: Location,
        /// The field.
        field: &'static Field,
        /// `None` for a static field.
        object: Option<Handle<'s>>,
    },
    /// A field is about to be written.
    FieldWrite {
        /// The code that writes it.
        location: Location,
        /// The field.
        field: &'static Field,
        /// `None` for a static field.
        object: Option<Handle<'s>>,
        /// The new value.
        value: Value<'s>,
    },
    /// A class has been defined.
    ClassLoad(&'static Class),
    /// A class has been linked. None of its code has run.
    ClassPrepare(&'static Class),
    /// The thread has started.
    ThreadStart,
    /// The thread is ending.
    ThreadEnd,
    /// The thread begins or ends a wait for a monitor, or in one.
    Monitor {
        /// The top frame, if there is one.
        location: Option<Location>,
        /// The monitor's object.
        object: Handle<'s>,
        /// What begins or ends.
        change: MonitorChange,
    },
    /// The main class is about to be loaded.
    VmStart,
    /// The VM is about to end.
    VmDeath,
}

impl<'s> Event<'s> {
    fn from_raw(thread: &Thread<'s>, raw: instrument::Event) -> Self {
        use instrument::Event as Raw;
        let handle = |raw| thread.wrap(raw);
        let value_of = |raw| Value::from_raw(thread, raw);
        match raw {
            Raw::Step(location) => Self::Step(location),
            Raw::Breakpoint(location) => Self::Breakpoint(location),
            Raw::MethodEntry(location) => Self::MethodEntry(location),
            Raw::MethodExit { location, value } => {
                Self::MethodExit { location, value: value.map(value_of) }
            }
            Raw::FramePop { location, by_exception } => Self::FramePop { location, by_exception },
            Raw::ExceptionThrow { location, exception, catch } => {
                Self::ExceptionThrow { location, exception: handle(exception), catch }
            }
            Raw::ExceptionCatch { location, exception } => {
                Self::ExceptionCatch { location, exception: handle(exception) }
            }
            Raw::FieldAccess { location, field, object } => {
                Self::FieldAccess { location, field, object: object.map(handle) }
            }
            Raw::FieldWrite { location, field, object, value } => Self::FieldWrite {
                location,
                field,
                object: object.map(handle),
                value: value_of(value),
            },
            Raw::ClassLoad(class) => Self::ClassLoad(class),
            Raw::ClassPrepare(class) => Self::ClassPrepare(class),
            Raw::ThreadStart => Self::ThreadStart,
            Raw::ThreadEnd => Self::ThreadEnd,
            Raw::Monitor { location, object, change } => {
                Self::Monitor { location, object: handle(object), change }
            }
            Raw::VmStart => Self::VmStart,
            Raw::VmDeath => Self::VmDeath,
        }
    }
}

impl Listener for Callback<Arc<dyn Hook>> {
    fn on_hits(&self, raw: &mut threads::Thread, hits: Vec<(Key, instrument::Event)>) {
        let thread = Thread::lend(raw);
        let wrap = |(key, event)| Hit { key, event: Event::from_raw(thread, event) };
        let hits: Vec<_> = hits.into_iter().map(wrap).collect();
        self.call(|hook| hook.on_hits(thread, &hits));
    }

    fn on_notice(&self, key: Key, notice: Notice) {
        self.call(|hook| hook.on_notice(key, notice));
    }

    fn keeps_breakpoints(&self) -> bool {
        self.call(|hook| hook.keeps_breakpoints())
    }

    fn hears_hidden_preparation(&self) -> bool {
        self.call(|hook| hook.hears_hidden_preparation())
    }
}
