//! The events that a VM sends, in sets, with [`Composite`](crate::commands::event::Composite).

use crate::{
    ClassStatus, DecodeError, EventKind, FieldId, Location, Reader, RequestId, TaggedObject,
    TaggedType, ThreadId, Value, Wire,
};

macro_rules! events {
    ($($(#[$meta:meta])* $name:ident { $($field:ident: $type:ty),* $(,)? })*) => {
        /// Something that happened in the VM, with the request that asked to hear of it.
        #[derive(Clone, Debug, PartialEq)]
        pub enum Event {
            $($(#[$meta])* $name {
                /// The request that asked for it, or null.
                request: RequestId,
                $(#[doc = field_doc!($field)] $field: $type),*
            },)*
        }

        impl Event {
            /// The kind that its request asked for.
            pub fn kind(&self) -> EventKind {
                match self {
                    $(Self::$name { .. } => EventKind::$name,)*
                }
            }

            /// Null for the events that a VM sends unasked.
            pub fn request(&self) -> RequestId {
                match self {
                    $(Self::$name { request, .. } => *request,)*
                }
            }
        }

        impl Wire for Event {
            fn encode(&self, out: &mut Vec<u8>) {
                self.kind().encode(out);
                self.request().encode(out);
                match self {
                    $(Self::$name { $($field,)* .. } => {
                        $($field.encode(out);)*
                    })*
                }
            }

            fn decode(input: &mut Reader<'_>) -> Result<Self, DecodeError> {
                let kind = input.read()?;
                let request = input.read()?;
                match kind {
                    $(EventKind::$name => Ok(Self::$name { request, $($field: input.read()?),* }),)*
                    _ => Err(DecodeError::BadConstant { name: "EventKind", value: kind as i32 }),
                }
            }
        }
    };
}

events! {
    /// The VM has been initialised, and has not yet run the program.
    VmStart { thread: ThreadId }
    /// A step has ended.
    SingleStep { thread: ThreadId, location: Location }
    /// A breakpoint's instruction is about to run.
    Breakpoint { thread: ThreadId, location: Location }
    /// A method is about to run its first instruction.
    MethodEntry { thread: ThreadId, location: Location }
    /// A method is about to return normally.
    MethodExit { thread: ThreadId, location: Location }
    /// A method is about to return this value.
    MethodExitWithReturnValue { thread: ThreadId, location: Location, value: Value }
    /// A thread is about to block on a monitor that another holds.
    MonitorContendedEnter { thread: ThreadId, object: TaggedObject, location: Location }
    /// A thread has got the monitor that it blocked on.
    MonitorContendedEntered { thread: ThreadId, object: TaggedObject, location: Location }
    /// A thread is about to wait in `Object.wait`.
    MonitorWait { thread: ThreadId, object: TaggedObject, location: Location, timeout_ms: i64 }
    /// A thread's `Object.wait` has ended.
    MonitorWaited { thread: ThreadId, object: TaggedObject, location: Location, timed_out: bool }
    /// An exception has been thrown, and no frame has been unwound yet.
    Exception {
        thread: ThreadId,
        location: Location,
        exception: TaggedObject,
        catch_location: Option<Location>,
    }
    /// A new thread is about to run its first method.
    ThreadStart { thread: ThreadId }
    /// A thread is about to end.
    ThreadDeath { thread: ThreadId }
    /// A class has been prepared.
    /// The thread is null when one of the debug agent's own threads prepared the class.
    ClassPrepare { thread: ThreadId, class: TaggedType, signature: String, status: ClassStatus }
    /// A class has been unloaded.
    ClassUnload { signature: String }
    /// A watched field is about to be read.
    /// The object is null for a static field.
    FieldAccess {
        thread: ThreadId,
        location: Location,
        class: TaggedType,
        field: FieldId,
        object: TaggedObject,
    }
    /// A watched field is about to be written.
    /// Sent before `value` is stored.
    FieldModification {
        thread: ThreadId,
        location: Location,
        class: TaggedType,
        field: FieldId,
        object: TaggedObject,
        value: Value,
    }
    /// The VM is ending.
    VmDeath {}
}

impl Event {
    /// The thread that it happened on, if there is one.
    pub fn thread(&self) -> Option<ThreadId> {
        match self {
            Self::VmStart { thread, .. }
            | Self::ThreadStart { thread, .. }
            | Self::ThreadDeath { thread, .. }
            | Self::ClassPrepare { thread, .. } => (!thread.is_null()).then_some(*thread),
            _ => self.site().map(|(thread, _)| thread),
        }
    }

    /// The code that it happened in, if there is any.
    pub fn location(&self) -> Option<Location> {
        self.site().map(|(_, location)| location)
    }

    fn site(&self) -> Option<(ThreadId, Location)> {
        match self {
            Self::SingleStep { thread, location, .. }
            | Self::Breakpoint { thread, location, .. }
            | Self::MethodEntry { thread, location, .. }
            | Self::MethodExit { thread, location, .. }
            | Self::MethodExitWithReturnValue { thread, location, .. }
            | Self::MonitorContendedEnter { thread, location, .. }
            | Self::MonitorContendedEntered { thread, location, .. }
            | Self::MonitorWait { thread, location, .. }
            | Self::MonitorWaited { thread, location, .. }
            | Self::Exception { thread, location, .. }
            | Self::FieldAccess { thread, location, .. }
            | Self::FieldModification { thread, location, .. } => Some((*thread, *location)),
            _ => None,
        }
    }
}
