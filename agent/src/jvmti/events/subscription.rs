//! The interests that follow from an environment's enabled events.

use fathom_vm::tool::{
    self, Field, Interest, Key, Method, Scope, StepDepth, StepSize, Thread, ThreadId,
};
use rustc_hash::FxHashMap;

use super::allocations;
use crate::jvmti::c::address;
use crate::jvmti::environment::Environment;
use crate::jvmti::event_kind::Kind;
use crate::jvmti::suspend_all;

/// What an interest is about. Equal subjects have equal keys, so the tool finds duplicates.
#[derive(Clone, Copy)]
pub enum Subject {
    Events(Kind, Option<ThreadId>),
    Breakpoint(&'static Method, u16),
    FieldAccess(&'static Field),
    FieldWrite(&'static Field),
    /// The height is that of the frame, counted from the bottom of the stack.
    FramePop {
        thread: ThreadId,
        height: usize,
    },
}

impl Subject {
    /// The highest bit that is set tells the variants apart. An address takes 47 bits, a height 26.
    pub fn key(self) -> Key {
        Key(match self {
            Self::Breakpoint(method, bci) => {
                1 << 63 | (address(method) as u64) << 16 | u64::from(bci)
            }
            Self::FieldAccess(field) => 1 << 62 | address(field) as u64,
            Self::FieldWrite(field) => 1 << 62 | address(field) as u64 | 1,
            Self::FramePop { thread, height } => 1 << 61 | thread.0 << 26 | height as u64,
            Self::Events(kind, thread) => thread.map_or(0, |id| id.0) << 8 | kind as u64,
        })
    }
}

impl Environment {
    /// Updates the tool's interests to match the enabled events and the phase.
    pub fn subscribe(&'static self, thread: &mut Thread) {
        // The lock is taken only in the VM, so a thread that is suspended meanwhile does not hold it.
        let mut subscribed = loop {
            match self.events.subscribed.try_lock() {
                Some(subscribed) => break subscribed,
                None => thread.blocking(|| drop(self.events.subscribed.lock())),
            }
        };
        let wanted = self.wanted_interests(thread);
        let surplus: Vec<_> = subscribed.extract_if(|key| !wanted.contains_key(key)).collect();
        for (key, interest) in wanted {
            // It is refused only for a thread that has ended.
            if !subscribed.contains(&key) && self.tool().watch(thread, key, interest).is_ok() {
                subscribed.insert(key);
            }
        }
        surplus.into_iter().for_each(|key| self.tool().unwatch(thread, key));
        allocations::subscribe(thread);
    }

    fn wanted_interests(&self, current: &Thread) -> FxHashMap<Key, Interest> {
        use Kind::*;
        let events = &self.events;
        let is_on = |kind| self.wants(kind);
        let mut wanted = FxHashMap::default();
        if self.is_disposed() {
            return wanted;
        }
        let mut want =
            |kind, thread, interest| wanted.insert(Subject::Events(kind, thread).key(), interest);
        // Dead objects' tags and dead threads' storage must be dropped, whatever is enabled.
        want(ThreadEnd, None, Interest::ThreadEnd);
        want(GarbageCollectionFinish, None, Interest::Collection);
        if suspend_all::is_by(self) {
            want(ThreadStart, None, Interest::ThreadStart);
        }
        let simple: [(&[Kind], Interest); 6] = [
            (&[ThreadStart, VirtualThreadStart, SingleStep], Interest::ThreadStart),
            (&[ClassLoad], Interest::ClassLoad),
            (&[ClassPrepare], Interest::ClassPrepare),
            (&[Exception], Interest::ExceptionThrow),
            (&[ExceptionCatch], Interest::ExceptionCatch),
            (
                &[MonitorWait, MonitorWaited, MonitorContendedEnter, MonitorContendedEntered],
                Interest::Monitor,
            ),
        ];
        for (kinds, interest) in simple {
            if kinds.iter().copied().any(is_on) {
                want(kinds[0], None, interest);
            }
        }
        for kind in [MethodEntry, MethodExit].into_iter().filter(|&kind| is_on(kind)) {
            let threads = match events.is_enabled_everywhere(kind) {
                true => vec![None],
                false => events.threads_with(kind).iter().map(|each| Some(each.id())).collect(),
            };
            let interest =
                if kind == MethodEntry { Interest::MethodEntry } else { Interest::MethodExit };
            for thread in threads {
                want(kind, thread, interest(Scope { thread, classes: None }));
            }
        }
        if is_on(SingleStep) {
            let threads = match events.is_enabled_everywhere(SingleStep) {
                true => tool::threads(current),
                false => events.threads_with(SingleStep),
            };
            let depth = StepDepth::Into;
            let size = StepSize::Instruction;
            for thread in threads {
                want(
                    SingleStep,
                    Some(thread.id()),
                    Interest::Step { thread, depth, size, classes: None },
                );
            }
        }
        wanted
    }
}
