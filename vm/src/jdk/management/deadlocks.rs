//! What a thread waits for, who holds that, and the cycles which this makes.

use rustc_hash::FxHashMap;

use crate::classes::known::{self, KnownField, known_classes};
use crate::heap::{Handle, Obj};
use crate::jni::entry_points;
use crate::runtime::{Result, arrays};
use crate::threads::{self, Blocker, JavaThread, Thread, monitor};

known_classes! {
    SYNCHRONISER = "java/util/concurrent/locks/AbstractOwnableSynchronizer" {
        SYNCHRONISER_OWNER = "exclusiveOwnerThread",
    }
}

static PARK_BLOCKER: KnownField = KnownField::new(&known::THREAD, "parkBlocker");

/// The `java.lang.Thread` that holds a lock of `java.util.concurrent`, if this is one that is held.
pub(super) fn synchroniser_owner(object: Obj<'_>) -> Option<Obj<'_>> {
    SYNCHRONISER.is_supertype_of(object.class()).then(|| object.get_ref(&SYNCHRONISER_OWNER))?
}

/// The object that a held thread waits for, with the `java.lang.Thread` that owns it.
pub(super) fn awaited<'t>(
    current: &'t Thread,
    target: &JavaThread,
) -> Option<(Obj<'t>, Option<Obj<'t>>)> {
    match target.blocker()? {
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

/// The threads that are in a cycle of waits for these reasons, or null if there are none.
fn in_cycles(thread: &mut Thread, reasons: &[Blocker]) -> Result<Option<Handle>> {
    let members: Vec<_> = threads::stop_the_world(thread, |world| {
        let (current, all) = (world.current(), world.threads());
        let waiting = all
            .iter()
            .filter(|each| each.blocker().is_some_and(|blocker| reasons.contains(&blocker)));
        let holder =
            |waiter: &JavaThread| Some(threads::find(current, awaited(current, waiter)?.1?)?.id());
        let waits_for: FxHashMap<_, _> =
            waiting.filter_map(|each| Some((each.id(), holder(each)?))).collect();
        let leads_back = |start| {
            let chain = std::iter::successors(waits_for.get(&start), |id| waits_for.get(id));
            chain.take(waits_for.len()).any(|&id| id == start)
        };
        let members = all.iter().filter(|each| leads_back(each.id()));
        members.filter_map(|each| current.handle_of(each.object())).collect()
    });
    let array =
        |members| arrays::collect(thread, &known::THREAD, members, |_, member: Handle| Ok(member));
    Some(members).filter(|members| !members.is_empty()).map(array).transpose()
}

entry_points! {
    fn on_monitors(thread: &mut Thread) -> Result<Option<Handle>> {
        in_cycles(thread, &[Blocker::MonitorEnter])
    }

    fn find(thread: &mut Thread, only_monitors: u8) -> Result<Option<Handle>> {
        match only_monitors {
            0 => in_cycles(thread, &[Blocker::MonitorEnter, Blocker::Park]),
            _ => in_cycles(thread, &[Blocker::MonitorEnter]),
        }
    }
}
