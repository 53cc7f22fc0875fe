//! Invalidating compiled code just before one of its assumptions becomes false.

use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashSet};

use super::{invalidate, unit};
use crate::instrument::raise::Topic;
use crate::model::{Body, Class, Field, dispatch};
use crate::threads;
use crate::threads::Thread;

/// Makes all compiled code right for instances of `class`, which has none until it is linked.
///
/// A call that was bound to a method for want of an override depends on that method's body.
pub fn invalidate_for_subclass(thread: &mut Thread, class: &'static Class) {
    let overridden = dispatch::overridden(class).map(|(inherited, _)| inherited);
    let relied_on: Vec<_> = overridden.filter(|method| method.has_no_override.refute()).collect();
    if !relied_on.is_empty() {
        threads::stop_the_world_when_resumed(thread, |world| {
            invalidate(&world.running(), relied_on.iter().map(|method| method.body()));
            relied_on.iter().for_each(|method| method.has_no_override.settle());
        });
    }
}

/// Allows a write that may come after the field's initialisation, as JNI, debuggers and class files
/// before Java 9 can make to a final field. It is too rare to keep track of the code that it concerns.
#[inline]
pub fn invalidate_for_write(thread: &mut Thread, field: &Field) {
    if field.access().is_final() && field.is_never_rewritten.refute() {
        threads::stop_the_world_when_resumed(thread, |world| {
            invalidate(&world.running(), unit::compiled_bodies());
            field.is_never_rewritten.settle();
        });
    }
}

/// Has running loops read memory again, after a tool has written to it.
pub fn publish_write(thread: &mut Thread) {
    threads::stop_the_world_when_resumed(thread, |_| ());
}

/// The bodies whose compiled code depends on which tools watch a topic.
static DEPENDENTS: Mutex<FxHashSet<(Topic, &'static Body)>> =
    Mutex::new(FxHashSet::with_hasher(FxBuildHasher));

/// Called before the compiler looks at the watchers, so that it cannot miss a change.
pub(crate) fn depend_on_watchers(topic: Topic, root: &'static Body) {
    DEPENDENTS.lock().insert((topic, root));
}

pub(super) fn forget_dead() {
    DEPENDENTS.lock().retain(|(_, body)| !body.is_dead());
}

/// A watcher of the topic has come or gone.
pub fn invalidate_for_watchers(thread: &mut Thread, topic: Topic) {
    let is_about = |(about, _): &(Topic, &Body)| *about == topic;
    if DEPENDENTS.lock().iter().any(is_about) {
        threads::stop_the_world(thread, |world| {
            let dependents: Vec<_> = DEPENDENTS.lock().extract_if(is_about).collect();
            invalidate(&world.running(), dependents.into_iter().map(|(_, body)| body));
        });
    }
}
