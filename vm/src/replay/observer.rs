//! Telling a timeline what the threads of a replay do.

use std::sync::OnceLock;

use crate::model::Method;
use crate::stack::FrameRef;
use crate::threads::{Blocker, Thread};

/// What a thread of a replay does, besides raising events.
pub enum Activity<'a> {
    /// It runs from now on.
    Resumes,
    /// Another thread runs from now on. This one is in a wait, or a native method, or else only out of its turn.
    Pauses(Option<Blocker>, Option<&'static Method>),
    /// It has written these bytes to the stream with this descriptor.
    Prints(i32, &'a [u8]),
    /// The replay ends.
    EndsRun,
}

type Observer = Box<dyn Fn(Option<&Thread>, Activity) + Send + Sync>;

static OBSERVER: OnceLock<Observer> = OnceLock::new();

/// Only the first call counts.
pub fn install(observer: Observer) {
    OBSERVER.get_or_init(|| observer);
}

#[inline]
pub fn tell<'a>(thread: Option<&Thread>, activity: impl FnOnce() -> Activity<'a>) {
    OBSERVER.get().inspect(|observer| observer(thread, activity()));
}

pub(super) fn tell_pause(thread: &Thread) {
    tell(Some(thread), || {
        let method = thread.frames().find_map(FrameRef::body).map(|body| body.method());
        Activity::Pauses(thread.blocker(), method.filter(|method| method.is_native()))
    });
}
