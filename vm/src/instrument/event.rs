//! What tools are told, and the trait through which they hear it.

use super::Key;
use crate::heap::{Handle, Value};
use crate::model::{Class, Field};
use crate::stack::Location;
use crate::threads::{MonitorChange, Thread};

pub trait Hook: Send + Sync {
    /// Runs on the thread that raised the hits, whose handles last until it returns.
    ///
    /// The hits of one instruction come together: method entry, step, breakpoint. Within a kind the
    /// newest interest comes first.
    fn on_hits(&self, thread: &mut Thread, hits: &[Hit]);

    /// Runs inside a collection, where the heap cannot be touched and nothing may be waited for.
    fn on_notice(&self, _key: Key, _notice: Notice) {}

    /// Whether its breakpoints move to a class's new code. Otherwise a redefinition ends them.
    fn keeps_breakpoints(&self) -> bool {
        false
    }

    /// Whether it hears of the classes that a hidden thread prepares as it runs Java code.
    fn hears_hidden_preparation(&self) -> bool {
        false
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Hit {
    pub key: Key,
    pub event: Event,
}

#[derive(Clone, Copy, Debug)]
pub enum Event {
    Step(Location),
    Breakpoint(Location),
    MethodEntry(Location),
    /// A method that ends by an exception has no value.
    MethodExit {
        location: Location,
        value: Option<Value>,
    },
    FramePop {
        location: Location,
        by_exception: bool,
    },
    ExceptionThrow {
        location: Location,
        exception: Handle,
        catch: Option<Location>,
    },
    ExceptionCatch {
        location: Location,
        exception: Handle,
    },
    FieldAccess {
        location: Location,
        field: &'static Field,
        object: Option<Handle>,
    },
    /// Comes before the write.
    FieldWrite {
        location: Location,
        field: &'static Field,
        object: Option<Handle>,
        value: Value,
    },
    ClassLoad(&'static Class),
    ClassPrepare(&'static Class),
    ThreadStart,
    ThreadEnd,
    Monitor {
        location: Option<Location>,
        object: Handle,
        change: MonitorChange,
    },
    VmStart,
    VmDeath,
}

#[derive(Clone, Copy, Debug)]
pub enum Notice {
    /// This is the last chance to read more of the class than its id and whether it is unloaded.
    ClassUnloaded(&'static Class),
    /// A pause may hold several collections, and ends with one `Collected`.
    Collecting,
    Collected,
}
