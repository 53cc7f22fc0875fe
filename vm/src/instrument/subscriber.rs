//! One tool's interests by key, and what adding or removing one does to the running program.

use std::collections::hash_map::Entry;
use std::iter::successors;
use std::sync::Arc;

use fathom_classfile::bytecode;
use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::registry::Watch;
use super::{
    Condition, Error, EventFilter, Interest, Key, Listener, Result, probes, registry, step,
};
use crate::model::{Class, Method};
use crate::threads::{Operation, Thread};
use crate::{compiled, threads};

/// The VM's side of a `tool::Tool`, which documents the methods.
#[derive(Clone)]
pub struct Subscriber(Arc<Shared>);

struct Shared {
    listener: Box<dyn Listener>,
    watches: Mutex<FxHashMap<Key, Arc<Watch>>>,
}

impl PartialEq for Subscriber {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Subscriber {
    pub fn new(listener: Box<dyn Listener>) -> Self {
        Self(Arc::new(Shared { listener, watches: Mutex::default() }))
    }

    pub fn listener(&self) -> &dyn Listener {
        &*self.0.listener
    }

    pub fn watch(
        &self,
        thread: &mut Thread,
        key: Key,
        interest: Interest,
        filter: EventFilter,
    ) -> Result<()> {
        if interest.class().is_some_and(Class::is_unloaded) {
            return Err(Error::ClassUnloaded);
        }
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

    pub fn add_condition(&self, thread: &mut Thread, key: Key, condition: Arc<Condition>) -> bool {
        let watch = self.0.watches.lock().get(&key).cloned();
        let Some(watch) = watch.filter(|watch| watch.interest.class().is_some()) else {
            return false;
        };
        let body = condition.body;
        watch.filter.conditions.write().push(condition);
        threads::stop_the_world(thread, Operation::Instrumentation, |world| {
            compiled::invalidate(&world.running(), [body])
        });
        true
    }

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

    pub fn is_watching(&self, key: Key) -> bool {
        self.0.watches.lock().contains_key(&key)
    }

    pub fn clear(&self, thread: &mut Thread) {
        let mut keys: Vec<Key> = self.0.watches.lock().keys().copied().collect();
        // Keys tend to rise, and the newest watches are the quickest to remove.
        keys.sort_unstable();
        keys.into_iter().rev().for_each(|key| self.unwatch(thread, key));
    }

    /// Moves or ends a breakpoint during a redefinition. The caller places the probes.
    pub(crate) fn move_breakpoint(&self, old: &Arc<Watch>, interest: Option<Interest>) {
        let mut watches = self.0.watches.lock();
        registry::remove(old);
        if let (Some(_), Some(interest)) = (watches.remove(&old.key), interest) {
            let new = Watch::new(self.clone(), old.key, interest, old.filter.clone());
            registry::add(watches.entry(old.key).or_insert(new));
        }
    }

    /// Undoes [`Self::move_breakpoint`], unless the tool has ended the moved breakpoint since.
    pub(crate) fn restore_breakpoint(&self, old: Arc<Watch>, was_ended: bool) {
        let mut watches = self.0.watches.lock();
        let moved = watches.remove(&old.key).inspect(registry::remove);
        if was_ended || moved.is_some() {
            registry::add(watches.entry(old.key).or_insert(old));
        }
    }

    pub(super) fn forget(&self, key: Key) {
        self.0.watches.lock().remove(&key);
    }
}

fn starts_instruction(method: &'static Method, bci: u16) -> bool {
    let Some(code) = method.body().code() else { return false };
    let after = |&start: &usize| bytecode::decode(code.bytecode, start).ok().map(|(_, next)| next);
    let mut starts = successors(Some(0), after).take_while(|&start| start < code.bytecode.len());
    starts.any(|start| start == bci.into())
}
