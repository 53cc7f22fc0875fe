//! Each thread's steps, frame pops and forced returns.
//!
//! As with the rest of its context, only the thread or its holder touches them. No borrow lasts across
//! a safepoint.

use std::cell::{Cell, RefCell};
use std::sync::Arc;

use super::registry::Watch;
use super::step::Step;
use super::{Error, Result, visible_frames};
use crate::heap::{Global, Handle, Value};
use crate::stack::{FrameKey, Relocation};
use crate::threads::mailbox::Place;
use crate::threads::{Attached, Context, Request, Stopped, Thread};

/// The result that a frame has been told to return.
pub(crate) struct ForcedResult {
    pub frame: FrameKey,
    value: Value,
    object: Option<Global>,
}

impl ForcedResult {
    pub fn new(thread: &Thread, frame: FrameKey, value: Value) -> Self {
        let object = value.object().map(|object: Handle| Global::new(thread, object));
        Self { frame, value: if object.is_some() { Value::NULL } else { value }, object }
    }

    pub fn into_value(self, thread: &Thread) -> Value {
        self.object.map_or(self.value, |object| object.handle(thread).into())
    }
}

/// Which interests are hit at the call that is repeated after a frame pop.
#[derive(Clone, Copy)]
pub(crate) enum RepeatedCall {
    /// Steps start from the call, and do not report it.
    ForBreakpoints,
    ForAll,
}

#[derive(Default)]
pub struct ThreadTools {
    /// The innermost stop. It is `None` while an invoke from that stop is running.
    pub(crate) place: Cell<Option<Place>>,
    /// The nesting depth of `raise::hidden_from_steps`.
    pub(crate) vm_work_depth: Cell<u32>,
    pub(super) steps: RefCell<Vec<Step>>,
    pub(super) pops: RefCell<Vec<(FrameKey, Arc<Watch>)>>,
    pub(crate) forced: RefCell<Vec<ForcedResult>>,
    pub(crate) repeated_call: Cell<Option<RepeatedCall>>,
    /// Set from the start of a repeated call to its probe, if steps are not to see that.
    pub(super) is_hiding_from_steps: Cell<bool>,
    /// Whether some tool wants every entry or exit on this thread.
    pub(super) are_calls_watched: Cell<bool>,
    pub(super) is_reporting_allocation: Cell<bool>,
    /// Whether a replay's trace covers the thread.
    pub(super) is_traced: Cell<bool>,
    /// Whether the trace covers the thread's next callee.
    pub(super) traces_calls: Cell<bool>,
    /// Whether this is the thread in `Trace::followed`.
    pub(crate) is_followed: Cell<bool>,
}

impl Context {
    pub fn tools(&self) -> &ThreadTools {
        self.instrumentation.get()
    }
}

impl Attached for ThreadTools {
    fn relocate(&self, relocation: Relocation) {
        self.pops.borrow_mut().iter_mut().for_each(|(key, _)| relocation.apply(key));
        self.forced.borrow_mut().iter_mut().for_each(|forced| relocation.apply(&mut forced.frame));
    }
}

impl ThreadTools {
    /// Sends the thread's calls down the slow path for just as long as something needs to see them.
    pub(crate) fn update_request(&self, thread: Stopped) {
        let level = thread.context().invoke_level.get();
        if self.are_calls_watched.get()
            || self.traces_calls.get()
            || self.steps.borrow().iter().any(|step| step.watches_calls(level))
        {
            thread.control.request(Request::WATCH_CALLS);
        } else {
            thread.control.withdraw(Request::WATCH_CALLS);
        }
    }

    pub(super) fn watch_pop(
        &self,
        thread: Stopped,
        depth: usize,
        watch: &Arc<Watch>,
    ) -> Result<()> {
        let (frame, _) = visible_frames::frames(thread).nth(depth).ok_or(Error::NoMoreFrames)?;
        thread.context().stack.watch(frame);
        self.pops.borrow_mut().push((frame.key(), watch.clone()));
        Ok(())
    }

    /// Removes and returns this frame's `FramePop` watches, and frees their keys in their tools.
    pub(super) fn take_pops(&self, frame: FrameKey) -> Vec<Arc<Watch>> {
        let mut pops = self.pops.borrow_mut();
        let ended = pops.extract_if(.., |(key, _)| *key == frame).map(|(_, watch)| watch);
        ended.inspect(|watch| watch.tool.forget(watch.key)).collect()
    }

    pub(super) fn forget(&self, thread: Stopped, watch: &Arc<Watch>) {
        self.steps.borrow_mut().retain(|step| !Arc::ptr_eq(&step.watch, watch));
        self.pops.borrow_mut().retain(|(_, other)| !Arc::ptr_eq(other, watch));
        self.update_request(thread);
    }
}
