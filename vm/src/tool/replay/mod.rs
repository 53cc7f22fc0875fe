//! What a tool needs to know of a recording or a replay.

pub(super) mod forked_call;
pub(super) mod logged_call;
mod names;
mod navigation;
pub(super) mod transfer;

use std::fmt::Display;
use std::time::Duration;

pub use self::names::ObjectName;
pub use self::navigation::*;
use super::callback::without_unwinding;
use super::{Handle, MetadataAccess, Thread};
use crate::image::Jdk;
pub use crate::replay::hunt::{Note, Place};
pub use crate::replay::moment::Moment;
pub use crate::replay::observer::Activity;
use crate::replay::{self, Mode, fork, observer};

/// Whether the run is being recorded.
pub fn is_recording() -> bool {
    replay::vm_mode() == Mode::Recording
}

/// Whether the run is a replay, which a tool must not change.
pub fn is_replaying() -> bool {
    replay::is_replay()
}

/// Ends the recording, if there is one, because a tool is about to do this.
pub fn stop_recording(what: impl Display) {
    replay::refuse(what);
}

/// The real time that the recorded run had taken by now, to within a time slice.
pub fn elapsed() -> Duration {
    replay::elapsed()
}

/// Has `observer` told what a hostile schedule does. Only the first call counts.
pub fn observe_schedule(observer: impl Fn(Note) + Send + Sync + 'static) {
    replay::hunt::observe(Box::new(move |note| without_unwinding(|| observer(note))));
}

/// Lets invokes in a replay use the classes and the native code of this JDK, which is of the recorded version.
pub fn offer_jdk(jdk: Jdk) {
    fork::offer_jdk(jdk);
}

/// Has `observer` told of each [`Activity`], on the thread that it is about. Only the first call counts.
pub fn observe(
    _: MetadataAccess,
    observer: impl Fn(Option<&Thread>, Activity) + Send + Sync + 'static,
) {
    observer::install(Box::new(move |thread, activity| {
        without_unwinding(|| observer(thread.map(Thread::rewrap), activity));
    }));
}

/// Whether a tool has made this object in a replay, so that the program cannot reach it and the tool may change it.
pub fn is_scratch(thread: &Thread, object: Handle) -> bool {
    transfer::is_scratch(thread.raw(), object.raw())
}
