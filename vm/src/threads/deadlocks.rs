//! What a thread waits for, who holds that, and the cycles which this makes.

use rustc_hash::FxHashMap;

use super::{Blocker, JavaThread, Status, Stopped, Thread, monitor};
use crate::heap::Obj;
use crate::model::known;
use crate::model::known::{KnownField, known_classes};

known_classes! {
    SYNCHRONISER = "java/util/concurrent/locks/AbstractOwnableSynchronizer" {
        SYNCHRONISER_OWNER = "exclusiveOwnerThread",
    }
}

pub static PARK_BLOCKER: KnownField = KnownField::new(&known::THREAD, "parkBlocker");

/// The `java.lang.Thread` that holds a lock of `java.util.concurrent`, if this is one that is held.
pub fn synchroniser_owner(object: Obj<'_>) -> Option<Obj<'_>> {
    SYNCHRONISER.is_supertype_of(object.class()).then(|| object.get_ref(&SYNCHRONISER_OWNER))?
}

/// What a held thread waits for. A virtual thread that has unmounted to park has no `Blocker`, so its `Thread` object's
/// status is read instead.
fn reason(current: &Thread, target: &JavaThread) -> Option<Blocker> {
    let is_parked = |object| matches!(Status::of(object), Status::Parked | Status::TimedParked);
    target.blocker().or_else(|| {
        (target.is_virtual() && is_parked(target.java_object(current)?)).then_some(Blocker::Park)
    })
}

/// The object that a held thread waits for, with the `java.lang.Thread` that owns it.
pub fn awaited<'t>(current: &'t Thread, target: &JavaThread) -> Option<(Obj<'t>, Option<Obj<'t>>)> {
    match reason(current, target)? {
        Blocker::MonitorEnter | Blocker::ObjectWait => {
            let object = target.awaited(current)?;
            let owner = monitor::owner(object).filter(|owner| owner.id() != target.id());
            Some((object, owner.and_then(|owner| owner.java_object(current))))
        }
        Blocker::Park => {
            let object = target.java_object(current)?.get_ref(&PARK_BLOCKER)?;
            Some((object, synchroniser_owner(object)))
        }
        _ => None,
    }
}

/// The cycles of waits for these reasons. In each, a thread waits for the one after it.
pub fn cycles<'w>(
    current: &Thread,
    all: &[Stopped<'w>],
    reasons: &[Blocker],
) -> Vec<Vec<Stopped<'w>>> {
    let wait = |waiter: &Stopped<'w>| {
        reason(current, waiter).filter(|blocker| reasons.contains(blocker))?;
        let holder = super::find(current, awaited(current, waiter)?.1?)?;
        Some((waiter.id(), (*waiter, holder.id())))
    };
    let mut unvisited: FxHashMap<_, _> = all.iter().filter_map(wait).collect();
    let cycle_from = |start: &Stopped| {
        let mut chain = Vec::new();
        let mut next = start.id();
        while let Some((waiter, holder)) = unvisited.remove(&next) {
            chain.push(waiter);
            next = holder;
        }
        let entry = chain.iter().position(|waiter| waiter.id() == next)?;
        Some(chain.split_off(entry))
    };
    all.iter().filter_map(cycle_from).collect()
}
