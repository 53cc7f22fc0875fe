//! Invalidating compiled code just before one of its assumptions fails.
//!
//! It happens with the world stopped: the code loses its entry point, and its frames are marked for
//! deoptimisation. Compilations in progress learn of it through the [`epoch`].

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::cache;
use super::method::{CompiledMethod, State};
use crate::instrument::raise::Topic;
use crate::model::{Body, Class, Field, dispatch};
use crate::stack::{Flags, FrameRef};
use crate::threads::{self, Operation, Stopped, Thread};

static EPOCH: AtomicU64 = AtomicU64::new(0);

/// The bodies whose code depends on who watches a topic.
static WATCHER_DEPENDENTS: Mutex<FxHashSet<(Topic, &'static Body)>> =
    Mutex::new(FxHashSet::with_hasher(FxBuildHasher));

/// Changes at every invalidation. Code is installed only if it has not changed during the compilation.
pub(crate) fn epoch() -> u64 {
    EPOCH.load(Relaxed)
}

/// Invalidates all code that depends on one of these bodies. `threads` is the stopped world.
pub fn invalidate(threads: &[Stopped], bodies: impl IntoIterator<Item = &'static Body>) {
    let mut dependents = Vec::new();
    for body in bodies {
        // Lets the body be requested again, unless it has code: a tool's probes may have been why it was refused.
        body.forms.profile.is_requested.store(body.method().entry.compiled().is_some(), Relaxed);
        dependents.extend(cache::take_dependents(body));
    }
    invalidate_methods(threads, dependents);
}

pub fn invalidate_all(threads: &[Stopped]) {
    invalidate(threads, cache::dependencies());
}

pub(super) fn invalidate_methods(threads: &[Stopped], methods: Vec<Arc<CompiledMethod>>) {
    EPOCH.fetch_add(1, Relaxed);
    let mut roots = FxHashSet::default();
    for compiled in methods.iter().filter(|compiled| compiled.state() != State::Invalidated) {
        cache::make_not_entrant(compiled);
        compiled.set_state(State::Invalidated);
        roots.insert(compiled.job.body);
    }
    if roots.is_empty() {
        return;
    }
    let is_affected = |frame: &FrameRef| {
        frame.has(Flags::COMPILED) && frame.body().is_some_and(|body| roots.contains(body))
    };
    for thread in threads {
        for frame in thread.frames().filter(is_affected) {
            thread.context().stack.mark_for_deoptimisation(frame);
        }
    }
}

/// Invalidates the calls that were devirtualised to a method that `class` overrides. It must be called
/// before the class can have instances.
pub fn invalidate_for_subclass(thread: &mut Thread, class: &'static Class) {
    let overridden = dispatch::overridden(class).map(|(inherited, _)| inherited);
    let relied_on: Vec<_> = overridden.filter(|method| method.has_no_override.refute()).collect();
    if !relied_on.is_empty() {
        threads::stop_the_world_when_resumed(thread, Operation::Deoptimisation, |world| {
            invalidate(&world.running(), relied_on.iter().map(|method| method.body()));
            relied_on.iter().for_each(|method| method.has_no_override.settle());
        });
    }
}

/// Prepares for a write to an initialised final field, which JNI, debuggers and class files before
/// Java 9 can make. That is rare, so all code is invalidated if any has folded the field.
#[inline]
pub fn invalidate_for_write(thread: &mut Thread, field: &Field) {
    if field.access().is_final() && field.is_never_rewritten.refute() {
        threads::stop_the_world_when_resumed(thread, Operation::Deoptimisation, |world| {
            invalidate_all(&world.running());
            field.is_never_rewritten.settle();
        });
    }
}

/// Makes a tool's write visible to loops that have hoisted the load: they reload after a safepoint.
pub fn publish_write(thread: &mut Thread) {
    threads::stop_the_world_when_resumed(thread, Operation::Deoptimisation, |_| ());
}

/// The compiler calls this before it looks at the watchers, so that it cannot miss a change.
pub(crate) fn depend_on_watchers(topic: Topic, root: &'static Body) {
    WATCHER_DEPENDENTS.lock().insert((topic, root));
}

/// Called when a watcher of `topic` has been added or removed.
pub fn invalidate_for_watchers(thread: &mut Thread, topic: Topic) {
    let is_about = |(about, _): &(Topic, &Body)| *about == topic;
    if WATCHER_DEPENDENTS.lock().iter().any(is_about) {
        threads::stop_the_world(thread, Operation::Deoptimisation, |world| {
            let dependents: Vec<_> = WATCHER_DEPENDENTS.lock().extract_if(is_about).collect();
            invalidate(&world.running(), dependents.into_iter().map(|(_, body)| body));
        });
    }
}

pub(super) fn forget_dead() {
    WATCHER_DEPENDENTS.lock().retain(|(_, body)| !body.is_dead());
}
