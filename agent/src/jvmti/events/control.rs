//! Which events an environment has enabled, and the interests that follow from that.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::SeqCst};

use fathom_vm::tool::{
    self, Field, Interest, JavaThread, Key, Method, Scope, StepDepth, StepSize, Thread, ThreadId,
};
use parking_lot::{Mutex, RwLock};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{Kind, allocations};
use crate::jvmti::c::{Callback, address};
use crate::jvmti::environment::Environment;
use crate::jvmti::functions::suspension;

/// What an interest is about. Equal subjects have equal keys, so the tool finds duplicates.
#[derive(Clone, Copy)]
pub enum Subject {
    Events(Kind, Option<ThreadId>),
    Breakpoint(&'static Method, u16),
    Field {
        field: &'static Field,
        writes: bool,
    },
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
            Self::Field { field, writes } => 1 << 62 | address(field) as u64 | u64::from(writes),
            Self::FramePop { thread, height } => 1 << 61 | thread.0 << 26 | height as u64,
            Self::Events(kind, thread) => thread.map_or(0, |id| id.0) << 8 | kind as u64,
        })
    }
}

#[derive(Default)]
pub struct Control {
    pub callbacks: RwLock<Vec<Option<Callback>>>,
    /// Sets of [`Kind::bit`].
    everywhere: AtomicU64,
    by_thread: Mutex<FxHashMap<ThreadId, (Arc<JavaThread>, u64)>>,
    /// Its holder may stop the world, but never waits for a debugger.
    subscribed: Mutex<FxHashSet<Key>>,
    pub(super) is_collecting: AtomicBool,
}

impl Control {
    pub fn set(&self, kind: Kind, target: Option<Arc<JavaThread>>, is_enabled: bool) {
        let change = |set: u64| if is_enabled { set | kind.bit() } else { set & !kind.bit() };
        let mut by_thread = self.by_thread.lock();
        match target {
            None => self.everywhere.store(change(self.everywhere.load(SeqCst)), SeqCst),
            Some(target) => {
                let (_, set) = by_thread.entry(target.id()).or_insert((target, 0));
                *set = change(*set);
                by_thread.retain(|_, (_, set)| *set != 0);
            }
        }
    }

    pub fn is_enabled_everywhere(&self, kind: Kind) -> bool {
        self.everywhere.load(SeqCst) & kind.bit() != 0
    }

    pub fn is_enabled(&self, kind: Kind, thread: ThreadId) -> bool {
        self.is_enabled_everywhere(kind)
            || self.by_thread.lock().get(&thread).is_some_and(|(_, set)| set & kind.bit() != 0)
    }

    pub fn is_enabled_anywhere(&self, kind: Kind) -> bool {
        self.is_enabled_everywhere(kind) || !self.threads_with(kind).is_empty()
    }

    fn threads_with(&self, kind: Kind) -> Vec<Arc<JavaThread>> {
        let by_thread = self.by_thread.lock();
        by_thread
            .values()
            .filter(|(_, set)| set & kind.bit() != 0)
            .map(|(thread, _)| thread.clone())
            .collect()
    }

    /// Whether the thread had events of its own.
    pub(super) fn forget(&self, thread: ThreadId) -> bool {
        self.by_thread.lock().remove(&thread).is_some()
    }
}

impl Environment {
    /// Whether the event is due now on some thread.
    pub fn wants(&self, kind: Kind) -> bool {
        kind.is_sent_in(self.phase()) && self.events.is_enabled_anywhere(kind)
    }

    /// Brings the tool's interests in line with the enabled events and the phase.
    pub fn subscribe(&'static self, thread: &mut Thread) {
        // The lock is taken only in the VM, so a thread that is suspended meanwhile does not hold it.
        let mut subscribed = loop {
            match self.events.subscribed.try_lock() {
                Some(subscribed) => break subscribed,
                None => thread.blocking(|| drop(self.events.subscribed.lock())),
            }
        };
        let wanted = self.wanted_interests();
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

    fn wanted_interests(&self) -> FxHashMap<Key, Interest> {
        use Kind::*;
        let events = &self.events;
        let is_on = |kind| self.wants(kind);
        let mut wanted = FxHashMap::default();
        if self.is_disposed() {
            return wanted;
        }
        let mut want =
            |kind, thread, interest| wanted.insert(Subject::Events(kind, thread).key(), interest);
        // Tags and what is kept for threads have to be cleared away, whatever is enabled.
        want(ThreadEnd, None, Interest::ThreadEnd);
        want(GarbageCollectionFinish, None, Interest::Collection);
        if suspension::suspends_new_threads(self) {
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
                true => tool::threads(),
                false => events.threads_with(SingleStep),
            };
            let (depth, size) = (StepDepth::Into, StepSize::Instruction);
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
