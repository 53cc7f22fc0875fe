//! Concurrent marking of the old space, by incremental update.
//!
//! A thread of its own marks while the program runs. The card table tells it what the program has written since: each
//! young collection hands over the cards that it has cleaned, and the marked objects on them are scanned again. Once the
//! thread has run out of work, a *remark* follows a young collection. It marks from all roots and survivors, and if that
//! ends within a budget, whatever is old and unmarked is dead. If not, the thread goes on.
//!
//! No class is unloaded and no old object moves. A full collection abandons the marking.

#![expect(unsafe_code, reason = "it reads the heap's words")]

use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Once};

use parking_lot::{Condvar, Mutex, MutexGuard};

use super::card_starts::CardStarts;
use super::live_words::LiveWords;
use super::marker::{Extent, Marker};
use super::references::Clearing;
use super::spaces::{CARD, Spaces};
use super::{Obj, Reach, full, references, spaces};
use crate::model::{Root, Shape, Strength};
use crate::threads::{World, panics};

/// The work, in slots, for each hold of the lock. A collection waits for at most so much.
const STEP: usize = 4 << 10;
/// The work that the first pause may do. An old space with few references is then marked at once, with no thread.
pub const FIRST_BUDGET: usize = 256 << 10;
/// The work that a remark may do. It doubles with each that fails, so one of them succeeds.
const REMARK_BUDGET: usize = 4 << 20;
/// The most bytes of dirty cards that are scanned at once.
const DIRTY_SLICE: usize = 32 * CARD;

static MARKING: Mutex<Option<Marking>> = Mutex::new(None);
static HAS_WORK: Condvar = Condvar::new();
static IS_REMARK_DUE: AtomicBool = AtomicBool::new(false);

struct OldSpace;

impl Extent for OldSpace {
    #[inline(always)]
    fn covers(address: usize) -> bool {
        address != 0 && !spaces::is_young(address)
    }
}

struct Marking {
    marker: Marker<OldSpace>,
    card_starts: Arc<CardStarts>,
    /// The runs of cards that have been written since they were last scanned, in order and apart.
    dirty: Vec<Range<usize>>,
    budget: usize,
}

impl Marking {
    /// Does about this much work. True if none is left.
    fn advance(&mut self, work: usize) -> bool {
        let limit = self.marker.work.saturating_add(work);
        while self.marker.drain_until(limit) {
            if self.dirty.is_empty() {
                return true;
            }
            // Several at once, so that their cache misses overlap.
            let batch_end = limit.min(self.marker.work + STEP);
            while self.marker.work < batch_end
                && let Some(run) = self.dirty.pop()
            {
                let end = run.end.min(run.start + DIRTY_SLICE);
                self.dirty.extend(Some(end..run.end).filter(|rest| !rest.is_empty()));
                self.scan_marked(run.start..end);
            }
        }
        false
    }

    /// An unmarked object may be dead, or not yet initialised, so the bitmap is walked and not the memory.
    fn scan_marked(&mut self, run: Range<usize>) {
        self.marker.work += run.len().div_ceil(CARD);
        let covering = self.card_starts.object_covering(run.start);
        let live = &self.marker.live;
        let mut next = if live.is_marked(run.start) {
            Some(covering)
        } else {
            live.next_live(run.start, run.end)
        };
        while let Some(address) = next {
            // SAFETY: a marked object starts here.
            let object = unsafe { Obj::at_nonzero(address) };
            self.marker.scan(object, run.clone());
            next = self.marker.live.next_live(address + object.size(), run.end);
        }
    }

    fn add_dirty(&mut self, runs: Vec<Range<usize>>) {
        self.dirty.extend(runs);
        self.dirty.sort_by_key(|run| run.start);
        self.dirty.dedup_by(|next, run| {
            let overlaps = next.start <= run.end;
            if overlaps {
                run.end = run.end.max(next.end);
            }
            overlaps
        });
    }

    /// Marks from the roots and the survivors, within the budget. Eden must be empty. True if the marking is complete.
    fn remark(&mut self, spaces: &Spaces, world: &World) -> bool {
        let marker = &mut self.marker;
        for thread in world.threads() {
            // SAFETY: a root slot holds null or an object, and the world is stopped.
            thread.each_root(&mut |slot| marker.mark(unsafe { slot.read() }));
        }
        Root::all()
            .filter(|root| root.is_strong() || root.strength() == Strength::ClassOwned)
            .for_each(|root| marker.mark(root.address()));
        let mut address = spaces.survivors.start;
        while address < spaces.survivors.top {
            // SAFETY: the survivor space is a row of objects and fillers.
            let object = unsafe { Obj::at_nonzero(address) };
            marker.scan(object, 0..usize::MAX);
            address += object.size();
        }
        let is_complete = self.advance(self.budget);
        if !is_complete {
            self.budget = REMARK_BUDGET.max(self.budget.saturating_mul(2));
            // Young `Reference` objects will move, and the next remark finds them again.
            self.marker.discovered.retain(|&reference| !spaces::is_young(reference));
        }
        is_complete
    }

    /// Clears the weak references to unmarked objects, and starts the sweep that frees those objects. Returns the live bytes.
    fn finish(self, spaces: &mut Spaces, world: &World) -> usize {
        let mut marker = self.marker;
        // Rescanning a dirty card can discover a `Reference` twice, so drop duplicates. Also drop those that the program has
        // cleared since they were discovered.
        marker.discovered.sort_unstable();
        marker.discovered.dedup();
        marker.discovered.retain(|&address| {
            // SAFETY: only live objects are discovered.
            let reference = unsafe { Obj::at_nonzero(address) };
            matches!(reference.class().shape(), Shape::Reference(kind)
                if references::weak_referent(reference, kind, Clearing::Weak).is_some())
        });
        let cleared = references::process(&mut marker);
        references::enqueue(world, cleared);
        Root::all()
            .filter(|root| marker.is_unreached(root.address()))
            .for_each(|root| root.set(None));
        spaces.begin_sweeping(marker.live, marker.live_bytes);
        marker.live_bytes
    }
}

/// Keeps the marker off the heap, for as long as a collection changes it.
pub struct Paused(MutexGuard<'static, Option<Marking>>);

pub fn pause() -> Paused {
    Paused(MARKING.lock())
}

impl Paused {
    /// Takes the runs of cards that a young collection has cleaned.
    pub fn add_dirty(&mut self, runs: Vec<Range<usize>>) {
        if let Some(marking) = &mut *self.0 {
            marking.add_dirty(runs);
        }
    }

    /// Starts a marking. Its roots are scanned by a remark in this pause, which may do `budget` work.
    pub fn begin(&mut self, spaces: &Spaces, budget: usize) {
        *self.0 = Some(Marking {
            marker: Marker::new(OldSpace, LiveWords::of_old_space(spaces), Clearing::Weak),
            card_starts: spaces.card_starts.clone(),
            dirty: Vec::new(),
            budget,
        });
        self.demand_remark();
    }

    /// Makes a remark due although the marker has work left.
    pub fn demand_remark(&self) {
        IS_REMARK_DUE.store(self.0.is_some(), Relaxed);
    }

    /// Follows a young collection. Returns the old space's live bytes if that has ended the marking.
    pub fn remark_if_due(mut self, spaces: &mut Spaces, world: &World) -> Option<usize> {
        static START: Once = Once::new();
        let marking = self.0.as_mut()?;
        if IS_REMARK_DUE.swap(false, Relaxed) && marking.remark(spaces, world) {
            return self.0.take().map(|marking| marking.finish(spaces, world));
        }
        // If no thread can be started, those that allocate do all the marking.
        START.call_once(|| drop(std::thread::Builder::new().name("marker".into()).spawn(serve)));
        HAS_WORK.notify_one();
        None
    }

    pub fn abandon(mut self) {
        *self.0 = None;
        IS_REMARK_DUE.store(false, Relaxed);
    }
}

/// Whether the marker has run out of work, and waits for a young collection.
pub fn is_remark_due() -> bool {
    IS_REMARK_DUE.load(Relaxed)
}

/// False if there was nothing to do.
fn step(marking: &mut Option<Marking>) -> bool {
    let Some(marking) = marking.as_mut().filter(|_| !is_remark_due()) else { return false };
    IS_REMARK_DUE.store(marking.advance(STEP), Relaxed);
    true
}

fn serve() {
    panics::become_collector();
    let mut marking = MARKING.lock();
    loop {
        if step(&mut marking) {
            MutexGuard::bump(&mut marking);
        } else {
            HAS_WORK.wait(&mut marking);
        }
    }
}

/// Has a thread mark in proportion to the bytes that it wants, so that the program cannot outrun the marker.
pub fn assist(bytes: usize, mut poll: impl FnMut()) {
    const BYTES_PER_SLOT: usize = 8;
    for _ in 0..bytes.div_ceil(BYTES_PER_SLOT * STEP) {
        if !step(&mut MARKING.lock()) {
            return;
        }
        poll();
    }
}

/// Compares a concurrent marking that has just ended with one in a pause.
pub fn verify(spaces: &Spaces, world: &World) {
    full::find_reachable(spaces, world, Reach::Anyone).each_object(|object, _| {
        let is_missed = spaces.is_dead(object.address());
        assert!(!is_missed, "the marker has missed a {}", object.class().name());
    });
}
