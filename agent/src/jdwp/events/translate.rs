//! The VM's events as JDWP's.

use fathom_protocol::{self as wire, EventKind, RequestId};
use fathom_vm::tool::{Event, MonitorChange, Thread};

use crate::jdwp::ids::{self, Ids};

/// Whether a request of this kind reports an event that its interest has hit.
pub fn is_of_kind(event: Event, kind: EventKind) -> bool {
    match event {
        // A method that an exception ends has no exit event.
        Event::MethodExit { value, .. } => value.is_some(),
        Event::Monitor { change, .. } => {
            kind == match change {
                MonitorChange::ContendedEnter => EventKind::MonitorContendedEnter,
                MonitorChange::ContendedEntered => EventKind::MonitorContendedEntered,
                MonitorChange::Wait { .. } => EventKind::MonitorWait,
                MonitorChange::Waited { .. } => EventKind::MonitorWaited,
            }
        }
        _ => true,
    }
}

/// An event on the calling thread, for a request of this kind, unless JDWP cannot express it.
pub fn translate(
    ids: &Ids,
    current: &Thread,
    request: RequestId,
    kind: EventKind,
    event: Event,
) -> Option<wire::Event> {
    use wire::Event::*;
    if let Event::VmDeath = event {
        return Some(VmDeath { request });
    }
    // JDWP has no id for a debugger's own thread.
    let thread = if current.is_hidden() {
        wire::ThreadId::NULL
    } else {
        ids.thread_id(current, current.object()?)
    };
    let at = |location| ids.wire_location(location);
    Some(match event {
        Event::VmStart => VmStart { request, thread },
        Event::ThreadStart => ThreadStart { request, thread },
        Event::ThreadEnd => ThreadDeath { request, thread },
        Event::Step(location) => SingleStep { request, thread, location: at(location) },
        Event::Breakpoint(location) => Breakpoint { request, thread, location: at(location) },
        Event::MethodEntry(location) => MethodEntry { request, thread, location: at(location) },
        Event::MethodExit { location, .. } if kind == EventKind::MethodExit => {
            MethodExit { request, thread, location: at(location) }
        }
        Event::MethodExit { location, value } => MethodExitWithReturnValue {
            request,
            thread,
            location: at(location),
            value: ids.wire_value(current, value?),
        },
        Event::ExceptionThrow { location, exception, catch } => Exception {
            request,
            thread,
            location: at(location),
            exception: ids.tagged(current, exception),
            catch_location: catch.map(at),
        },
        Event::FieldAccess { location, field, object } => FieldAccess {
            request,
            thread,
            location: at(location),
            class: ids.tagged_type(field.class()),
            field: ids::field_id(field),
            object: ids.tagged(current, object),
        },
        Event::FieldWrite { location, field, object, value } => FieldModification {
            request,
            thread,
            location: at(location),
            class: ids.tagged_type(field.class()),
            field: ids::field_id(field),
            object: ids.tagged(current, object),
            value: ids.wire_value(current, value),
        },
        Event::ClassPrepare(class) => ClassPrepare {
            request,
            thread,
            class: ids.tagged_type(class),
            signature: class.signature(),
            status: ids::status(class),
        },
        Event::Monitor { location, object, change } => {
            let location = at(location?);
            let object = ids.tagged(current, object);
            match change {
                MonitorChange::ContendedEnter => {
                    MonitorContendedEnter { request, thread, object, location }
                }
                MonitorChange::ContendedEntered => {
                    MonitorContendedEntered { request, thread, object, location }
                }
                MonitorChange::Wait { timeout } => {
                    let timeout_ms = timeout.as_millis().try_into().unwrap_or(i64::MAX);
                    MonitorWait { request, thread, object, location, timeout_ms }
                }
                MonitorChange::Waited { timed_out } => {
                    MonitorWaited { request, thread, object, location, timed_out }
                }
            }
        }
        _ => return None,
    })
}
