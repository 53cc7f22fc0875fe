//! Tools, and the interests that they declare.

use std::collections::hash_map::Entry;
use std::sync::Arc;

use fathom_classfile::bytecode;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::registry::Watch;
use super::{Condition, Error, EventFilter, Hook, Result, probes, registry, step};
use crate::model::{Class, Field, Method};
use crate::threads;
use crate::threads::{JavaThread, Thread, ThreadId};

/// A tool's own name for one of its interests.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct Key(pub u64);

/// `None` lets every class through. A filter always gives one class the same answer, and waits for nothing.
pub type ClassFilter = Option<Arc<dyn Fn(&'static Class) -> bool + Send + Sync>>;

pub(super) fn passes(filter: &ClassFilter, class: &'static Class) -> bool {
    filter.as_ref().is_none_or(|filter| filter(class))
}

#[derive(Clone, Default)]
pub struct Scope {
    pub thread: Option<ThreadId>,
    pub classes: ClassFilter,
}

impl Scope {
    pub(super) fn covers(&self, thread: ThreadId, class: &'static Class) -> bool {
        self.thread.is_none_or(|only| only == thread) && passes(&self.classes, class)
    }

    /// The thread, if the scope is all that one thread does. That is watched at its calls, not by probes.
    pub(super) fn whole_thread(&self) -> Option<ThreadId> {
        self.thread.filter(|_| self.classes.is_none())
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum StepDepth {
    Into,
    Over,
    Out,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum StepSize {
    Instruction,
    Line,
}

#[derive(Clone)]
pub enum Interest {
    Breakpoint {
        method: &'static Method,
        bci: u16,
    },
    /// Stops only in classes that pass the filter, and starts again from each place where it ends.
    Step {
        thread: Arc<JavaThread>,
        depth: StepDepth,
        size: StepSize,
        classes: ClassFilter,
    },
    MethodEntry(Scope),
    MethodExit(Scope),
    /// The end of the frame that is now at this depth, zero being the top. The interest ends with it.
    FramePop {
        thread: Arc<JavaThread>,
        depth: usize,
    },
    ExceptionThrow,
    ExceptionCatch,
    FieldAccess(&'static Field),
    FieldWrite(&'static Field),
    ClassLoad,
    ClassPrepare,
    ClassUnload,
    ThreadStart,
    ThreadEnd,
    Monitor,
    Collection,
    VmStart,
    VmDeath,
}

impl Interest {
    /// The field whose writes, or whose reads, this is an interest in.
    pub(super) fn field(&self, writes: bool) -> Option<&'static Field> {
        match (self, writes) {
            (Self::FieldAccess(field), false) | (Self::FieldWrite(field), true) => Some(field),
            _ => None,
        }
    }
}

/// One user of the interface. Several may be active at once.
#[derive(Clone)]
pub struct Tool(Arc<Shared>);

struct Shared {
    hook: Arc<dyn Hook>,
    watches: Mutex<FxHashMap<Key, Arc<Watch>>>,
}

impl PartialEq for Tool {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Tool {
    /// The hook may keep any class, method or field that it is shown. So from now on, the metadata of
    /// unloaded and redefined classes is not freed.
    pub fn new(hook: Arc<dyn Hook>) -> Self {
        crate::model::metaspace::keep_forever();
        // SAFETY: nothing will be freed.
        unsafe { Self::with_unloading(hook) }
    }

    /// Like [`Tool::new`], but metadata goes on being freed.
    ///
    /// # Safety
    /// Past a safepoint, the tool uses a class, its members or a body only while it holds a handle to
    /// the class's mirror, has called [`Body::keep`](crate::model::Body::keep), or in the ways that a
    /// [`Retained`](crate::model::Retained) allows.
    pub unsafe fn with_unloading(hook: Arc<dyn Hook>) -> Self {
        Self(Arc::new(Shared { hook, watches: Mutex::default() }))
    }

    pub(crate) fn hook(&self) -> &dyn Hook {
        &*self.0.hook
    }

    /// From the return on, every thread reports what the interest asks for.
    pub fn watch(&self, thread: &mut Thread, key: Key, interest: Interest) -> Result<()> {
        self.watch_through(thread, key, interest, EventFilter::default())
    }

    /// Like [`Tool::watch`], and what the event filter turns away costs next to nothing.
    pub fn watch_through(
        &self,
        thread: &mut Thread,
        key: Key,
        interest: Interest,
        filter: EventFilter,
    ) -> Result<()> {
        if let Interest::Breakpoint { method, bci } = interest
            && !starts_instruction(method, bci)
        {
            return Err(Error::InvalidLocation);
        }
        let watch = Watch::new(self.clone(), key, interest, Arc::new(filter));
        match self.0.watches.lock().entry(key) {
            Entry::Occupied(_) => return Err(Error::DuplicateKey),
            Entry::Vacant(place) => place.insert(watch.clone()),
        };
        let placed = match &watch.interest {
            Interest::Step { thread: target, .. } => {
                threads::hold(thread, target, |_, target| step::begin(target, &watch))
            }
            Interest::FramePop { thread: target, depth } => {
                threads::hold(thread, target, |_, target| {
                    target.context().tools().watch_pop(target, *depth, &watch)
                })
            }
            _ => {
                registry::add(&watch);
                probes::update(thread, &watch.interest);
                return Ok(());
            }
        };
        placed.unwrap_or(Err(Error::ThreadNotAlive)).inspect_err(|_| self.forget(key))
    }

    /// Adds to the event filter of a breakpoint or a watchpoint. False if the key stands for neither.
    pub fn add_condition(&self, thread: &mut Thread, key: Key, condition: Condition) -> bool {
        use Interest::{Breakpoint, FieldAccess, FieldWrite};
        let watch = self.0.watches.lock().get(&key).cloned();
        let has_probes = |watch: &Arc<Watch>| {
            matches!(watch.interest, Breakpoint { .. } | FieldAccess(_) | FieldWrite(_))
        };
        let Some(watch) = watch.filter(has_probes) else { return false };
        let body = condition.body;
        watch.filter.conditions.write().push(condition.into());
        threads::stop_the_world(thread, |world| {
            crate::compiled::invalidate(&world.running(), [body])
        });
        true
    }

    /// Ends an interest, and takes its probes away. A hit that is being delivered still arrives.
    pub fn unwatch(&self, thread: &mut Thread, key: Key) {
        let Some(watch) = self.0.watches.lock().remove(&key) else { return };
        match &watch.interest {
            Interest::Step { thread: target, .. } | Interest::FramePop { thread: target, .. } => {
                threads::hold(thread, target, |_, target| {
                    target.context().tools().forget(target, &watch)
                });
            }
            _ => {
                registry::remove(&watch);
                probes::update(thread, &watch.interest);
            }
        }
    }

    /// Whether the interest stands. A redefinition ends breakpoints, an unloading also watchpoints, and
    /// a frame its `FramePop`.
    pub fn is_watching(&self, key: Key) -> bool {
        self.0.watches.lock().contains_key(&key)
    }

    /// Ends every interest of this tool.
    pub fn clear(&self, thread: &mut Thread) {
        let mut keys: Vec<Key> = self.0.watches.lock().keys().copied().collect();
        // Keys tend to rise, and the newest watches are the quickest to remove.
        keys.sort_unstable();
        keys.into_iter().rev().for_each(|key| self.unwatch(thread, key));
    }

    /// Gives a breakpoint another place, or ends it, in a method that has no probes yet.
    pub(crate) fn move_breakpoint(&self, old: &Arc<Watch>, interest: Option<Interest>) {
        let mut watches = self.0.watches.lock();
        registry::remove(old);
        if let (Some(_), Some(interest)) = (watches.remove(&old.key), interest) {
            let new = Watch::new(self.clone(), old.key, interest, old.filter.clone());
            registry::add(watches.entry(old.key).or_insert(new));
        }
    }

    pub(super) fn forget(&self, key: Key) {
        self.0.watches.lock().remove(&key);
    }
}

fn starts_instruction(method: &'static Method, bci: u16) -> bool {
    let Some(code) = method.body().code() else { return false };
    let after = |&start: &usize| bytecode::decode(code.bytecode, start).ok().map(|(_, next)| next);
    let mut starts =
        std::iter::successors(Some(0), after).take_while(|&start| start < code.bytecode.len());
    starts.any(|start| start == bci.into())
}
