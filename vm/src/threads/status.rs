//! What `Thread.getState`, JVMTI and JDWP are told that a thread is doing.

use fathom_classfile::Constant;
use num_enum::FromPrimitive;

use super::{Blocker, Thread, fields, unmounting};
use crate::heap::Obj;
use crate::image::release;
use crate::model::Field;
use crate::model::known::known_classes;
use crate::platform::clock::Deadline;

known_classes! {
    VIRTUAL_THREAD = "java/lang/VirtualThread" {
        VIRTUAL_STATE = "state",
        VIRTUAL_CARRIER = "carrierThread",
    }
}

pub fn is_virtual(thread_object: Obj) -> bool {
    VIRTUAL_THREAD.is(thread_object.class())
}

/// The values of `Thread.threadStatus`, which are JVMTI's thread states.
#[derive(Clone, Copy, PartialEq, Eq, Debug, FromPrimitive)]
#[repr(i32)]
pub enum Status {
    /// Not started yet.
    #[num_enum(default)]
    New = 0,
    /// Running, or ready to run.
    Runnable = 0x5,
    /// In `Thread.sleep`.
    Sleeping = 0xE1,
    /// In `Object.wait`, with no timeout.
    Waiting = 0x191,
    /// In `Object.wait`, with a timeout.
    TimedWaiting = 0x1A1,
    /// Parked, with no timeout.
    Parked = 0x291,
    /// Parked, with a timeout.
    TimedParked = 0x2A1,
    /// Waiting to enter a monitor.
    Blocked = 0x401,
    /// The thread has ended.
    Terminated = 0x2,
    /// What tools are told of a carrier while a virtual thread is mounted on it. It is never stored.
    Carrying = 0x91,
}

impl Status {
    pub(crate) fn of(thread_object: Obj) -> Self {
        if is_virtual(thread_object) {
            return Self::of_virtual(thread_object);
        }
        fields::THREAD_STATUS.get::<i32>(thread_object).into()
    }

    /// The JDK keeps a virtual thread's state itself, in numbers that differ between releases.
    fn of_virtual(thread_object: Obj) -> Self {
        let Some(class) = VIRTUAL_THREAD.if_loaded() else { return Status::New };
        let state: i32 = thread_object.get(&VIRTUAL_STATE);
        let is_state = |field: &&Field| {
            field
                .info()
                .and_then(|(info, file)| file.pool.get(info.constant_value?))
                .is_some_and(|value| matches!(value, Constant::Integer(value) if *value == state))
        };
        match class.fields().iter().find(is_state).map(Field::name) {
            Some("NEW") => Status::New,
            Some("TERMINATED") => Status::Terminated,
            Some("PARKED" | "PINNED") => Status::Parked,
            Some("TIMED_PARKED" | "TIMED_PINNED") => Status::TimedParked,
            Some("BLOCKED") => Status::Blocked,
            Some("WAIT") => Status::Waiting,
            Some("TIMED_WAIT") => Status::TimedWaiting,
            // A virtual thread that waits while pinned records that in its carrier's status.
            Some("RUNNING") => {
                thread_object.get_ref(&VIRTUAL_CARRIER).map_or(Status::Runnable, Self::of)
            }
            _ => Status::Runnable,
        }
    }

    pub(crate) fn store(self, thread_object: Obj) {
        fields::THREAD_STATUS.set(thread_object, self as i32);
    }

    /// A thread in `Object.wait` has been notified, and from now on waits for the monitor.
    pub(super) fn note_notified(thread_object: Obj) {
        if !is_virtual(thread_object) {
            return Status::Blocked.store(thread_object);
        }
        if release::unmounts_at_monitors() {
            unmounting::end_wait(thread_object);
        }
        // A pinned virtual thread shows its carrier's status. One that is unmounting must not change that status.
        if let Some(carrier) = thread_object.get_ref(&VIRTUAL_CARRIER)
            && matches!(Self::of(carrier), Status::Waiting | Status::TimedWaiting)
        {
            Status::Blocked.store(carrier);
        }
    }

    pub(super) fn while_in(blocker: Blocker, deadline: Option<Deadline>) -> Self {
        match (blocker, deadline) {
            (Blocker::MonitorEnter, _) => Status::Blocked,
            (Blocker::ObjectWait, None) => Status::Waiting,
            (Blocker::ObjectWait, Some(_)) => Status::TimedWaiting,
            (Blocker::Park, None) => Status::Parked,
            (Blocker::Park, Some(_)) => Status::TimedParked,
            (Blocker::Sleep, _) => Status::Sleeping,
            (Blocker::ClassInitialisation | Blocker::Internal, _) => Status::Runnable,
        }
    }
}

impl Thread {
    pub(crate) fn set_status(&self, status: Status) {
        if let Some(object) = self.carrier_object() {
            status.store(object.get(self));
        }
    }
}
