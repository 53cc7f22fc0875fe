//! Reference processing: clears soft, weak, final and phantom references, and passes them to the JDK's reference
//! handler thread. Soft ones are cleared only when `collect` asks for it, as the last resort before memory runs out.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::recorded;
use super::{Handle, Obj};
use crate::model::known::known_classes;
use crate::model::{ReferenceKind, Root, Shape, Strength, known};
use crate::platform::clock::Deadline;
use crate::threads::{Blocker, Result, Thread, WaitList, World};

/// The head of the cleared references, which are chained through their `discovered` field.
static PENDING: LazyLock<&'static Root> = LazyLock::new(|| Root::new(Strength::Strong, None));
static HANDLER: WaitList = WaitList::new();
/// Whether the handler has taken references and has not come back for more.
static IS_HANDLER_BUSY: AtomicBool = AtomicBool::new(false);
/// Whether the heap may hold objects that only their finalisers keep alive.
static HAS_FINALISABLE: AtomicBool = AtomicBool::new(false);

known_classes! {
    VM = "jdk/internal/misc/VM" {
        QUEUED_FINALISERS = "finalRefCount",
    }
    FINALISER_THREAD = "java/lang/ref/Finalizer$FinalizerThread" {}
}

/// What reference processing needs from a collector.
pub(super) trait Tracer {
    /// Where the object is now, if it has been reached.
    fn reached<'t>(&self, object: Obj<'t>) -> Option<Obj<'t>>;
    /// Reaches the object and all that it leads to, and returns where it is now.
    fn revive<'t>(&mut self, object: Obj<'t>) -> Obj<'t>;
    /// The references whose referents the trace has passed over since the last call.
    fn take_discovered<'t>(&mut self) -> Vec<Obj<'t>>;
}

/// The offset of the referent, if this reference does not keep it alive.
#[inline]
pub(super) fn weak_referent(
    reference: Obj,
    kind: ReferenceKind,
    clearing: Clearing,
) -> Option<usize> {
    let is_weak = match kind {
        _ if clearing == Clearing::Nothing => false,
        ReferenceKind::Soft => clearing == Clearing::WeakAndSoft,
        ReferenceKind::Weak | ReferenceKind::Phantom => true,
        ReferenceKind::Final => reference.get_ref(&known::REFERENCE_NEXT).is_none(),
    };
    (is_weak && reference.get_ref(&known::REFERENCE_REFERENT).is_some())
        .then(|| known::REFERENCE_REFERENT.offset_in(reference.class()))
}

/// Decides the fate of each discovered reference, in the order that `java.lang.ref` specifies.
///
/// Returns those to hand to [`enqueue`] once the collection's addresses are settled.
pub(super) fn process<'t>(tracer: &mut impl Tracer) -> Vec<Obj<'t>> {
    let mut cleared = Vec::new();
    let mut phantoms = Vec::new();
    let mut discovered = tracer.take_discovered();
    while !discovered.is_empty() {
        let mut finalizable = Vec::new();
        for reference in discovered {
            match reference.class().shape() {
                Shape::Reference(ReferenceKind::Phantom) => phantoms.push(reference),
                Shape::Reference(ReferenceKind::Final) => finalizable.push(reference),
                _ => update_or_clear(tracer, reference, &mut cleared),
            }
        }
        // All are judged before any is revived, as one finalizable object may lead to another.
        let referent = |reference: Obj<'t>| reference.get_ref(&known::REFERENCE_REFERENT);
        for &reference in &finalizable {
            if surviving_referent(tracer, reference).is_none() {
                reference.set_ref(&known::REFERENCE_NEXT, Some(reference));
                HAS_FINALISABLE.store(true, Ordering::Relaxed);
                cleared.push(reference);
            }
        }
        for reference in finalizable {
            let revived = referent(reference).map(|referent| tracer.revive(referent));
            reference.set_ref(&known::REFERENCE_REFERENT, revived);
        }
        discovered = tracer.take_discovered();
    }
    for reference in phantoms {
        update_or_clear(tracer, reference, &mut cleared);
    }
    cleared
}

/// Where a discovered reference's referent is now, or `None` if the reference is to be cleared and enqueued.
///
/// This is the one place where the program can see what the collector has decided.
fn surviving_referent<'t>(tracer: &impl Tracer, reference: Obj<'t>) -> Option<Obj<'t>> {
    tracer.reached(reference.get_ref(&known::REFERENCE_REFERENT)?)
}

fn update_or_clear<'t>(tracer: &impl Tracer, reference: Obj<'t>, cleared: &mut Vec<Obj<'t>>) {
    let referent = surviving_referent(tracer, reference);
    reference.set_ref(&known::REFERENCE_REFERENT, referent);
    if referent.is_none() {
        cleared.push(reference);
    }
}

/// Adds the references to the pending list, and not yet to their `ReferenceQueue`s. Call this once the roots have been
/// updated, with the references at their final addresses.
pub(super) fn enqueue<'t>(world: &World, cleared: impl IntoIterator<Item = Obj<'t>>) {
    let list = if recorded::is_clearing(world.current()) { *recorded::UNLOGGED } else { *PENDING };
    cleared.into_iter().for_each(|reference| push(world.current(), list, reference));
}

fn push(thread: &Thread, list: &'static Root, reference: Obj) {
    reference.set_ref(&known::REFERENCE_DISCOVERED, list.get(thread));
    list.set(Some(reference));
}

/// Does to a reference what a collection has decided, and gives it to the JDK's handler.
pub(super) fn clear_and_enqueue(thread: &Thread, reference: Obj) {
    if reference.class().shape() == Shape::Reference(ReferenceKind::Final) {
        reference.set_ref(&known::REFERENCE_NEXT, Some(reference));
        HAS_FINALISABLE.store(true, Ordering::Relaxed);
    } else {
        reference.set_ref(&known::REFERENCE_REFERENT, None);
    }
    push(thread, *PENDING, reference);
}

/// Wakes the JDK's reference handler, which moves the pending references to their `ReferenceQueue`s.
pub(super) fn announce() {
    if has_pending_references() {
        HANDLER.wake_all();
    }
}

pub(super) fn is_finaliser(thread: &Thread) -> bool {
    thread.object().is_some_and(|object| FINALISER_THREAD.is(object.class(thread)))
}

/// Lets finalisers catch up with a program that has filled the heap faster than they empty it, and
/// says whether another collection could help.
///
/// A finaliser may be stuck, or may be the caller, so the wait also ends when the queue stops changing.
pub(super) fn await_finalisers(thread: &mut Thread) -> bool {
    const POLL_INTERVAL: Duration = Duration::from_millis(2);
    const LONGEST_STANDSTILL: Duration = Duration::from_millis(500);
    const LONGEST: Duration = Duration::from_secs(10);
    let Some(class) = VM.if_loaded().filter(|_| HAS_FINALISABLE.load(Ordering::Relaxed)) else {
        return false;
    };
    let end = Deadline::after(LONGEST);
    let mut standstill = Deadline::after(LONGEST_STANDSTILL);
    let mut seen = 0;
    // The count is also zero before the reference handler has queued anything, so wait until it falls to zero.
    while !thread.has_passed(standstill) && !thread.has_passed(end) {
        thread.block(Some(Deadline::after(POLL_INTERVAL)));
        let queued = class.mirror(thread).get::<i32>(&QUEUED_FINALISERS);
        if queued != seen {
            seen = queued;
            standstill = Deadline::after(LONGEST_STANDSTILL);
            if queued == 0 && !has_pending_references() && !IS_HANDLER_BUSY.load(Ordering::SeqCst) {
                break;
            }
        }
    }
    HAS_FINALISABLE.store(false, Ordering::Relaxed);
    // A wake-up may have been meant for a wait further out.
    thread.wake();
    true
}

pub fn has_pending_references() -> bool {
    PENDING.address() != 0
}

pub fn wait_for_pending_references(thread: &mut Thread) -> Result<()> {
    IS_HANDLER_BUSY.store(false, Ordering::SeqCst);
    HANDLER.wait_until(thread, Blocker::Internal, has_pending_references)
}

pub fn take_pending_references(thread: &Thread) -> Option<Handle> {
    let head = PENDING.get(thread).map(|head| thread.handle(head));
    IS_HANDLER_BUSY.store(true, Ordering::SeqCst);
    PENDING.set(None);
    head
}

/// Which references a collection clears, if nothing else holds their referents.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Clearing {
    Nothing,
    /// Weak, final and phantom references.
    Weak,
    WeakAndSoft,
}
