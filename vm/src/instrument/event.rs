//! Events as the VM raises them, and the trait that receives them. `tool::Event` documents each.

use super::Key;
use crate::heap::{Handle, Value};
use crate::model::{Class, Field};
use crate::stack::Location;
use crate::threads::{MonitorChange, Thread};

/// The VM's side of a `tool::Hook`.
pub trait Listener: Send + Sync {
    /// The events' handles belong to the thread's current scope or an outer one.
    fn on_hits(&self, thread: &mut Thread, hits: Vec<(Key, Event)>);
    fn on_notice(&self, key: Key, notice: Notice);
    fn keeps_breakpoints(&self) -> bool;
    fn hears_hidden_preparation(&self) -> bool;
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

/// An event inside a collection.
#[derive(Clone, Copy, Debug)]
pub enum Notice {
    /// The class is being unloaded. A tool that lets metadata be freed cannot read it afterwards.
    ClassUnloaded(&'static Class),
    /// A collection begins. One pause may hold several.
    Collecting,
    /// The pause's last collection has ended.
    Collected,
}
