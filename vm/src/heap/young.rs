//! The young collection: a breadth-first copy out of eden and the survivor space.
//!
//! An object is copied to the spare survivor space at its first collection, and to the old space at
//! its second or when the spare is full. The work is proportional to roots, dirty cards and survivors.

#![expect(unsafe_code, reason = "it reads and writes the heap's words")]

use std::ops::Range;

use fathom_classfile::Kind;
use parking_lot::MutexGuard;

use super::births::{self, Births};
use super::object::{compress, expand};
use super::prefetch_queue::PrefetchQueue;
use super::references::{Clearing, Tracer};
use super::spaces::Spaces;
use super::{Obj, references, spaces};
use crate::model::{Root, Shape, Strength, layout};
use crate::threads::World;

/// In the lock word of a copied object, whose hash word then holds the new reference.
pub(super) const FORWARDED: u32 = 1;
/// What one root counts for in the work that sizes eden, in bytes.
const ROOT_WORK: usize = 16;

struct Copier<'s> {
    spaces: &'s mut Spaces,
    /// The spare survivor space's whole extent, whose objects are already copies.
    copies: Range<usize>,
    scanned_young: usize,
    scanned_old: usize,
    /// The copies in free chunks of the old space that have yet to be scanned.
    scattered: Vec<usize>,
    /// Slots that refer to young objects, and have yet to be updated.
    delayed: PrefetchQueue,
    discovered: Vec<usize>,
    clearing: Clearing,
    births: Option<MutexGuard<'static, Births>>,
}

/// `dirty` has the runs of cards that were dirty, and are now clean. Returns the work done, in bytes.
pub fn collect(
    spaces: &mut Spaces,
    world: &World,
    dirty: &[Range<usize>],
    clearing: Clearing,
) -> usize {
    let old_used = spaces.old_used();
    let spare = spaces.spare.start;
    let old_top = spaces.old.top;
    let copies = spare..spaces.spare.limit;
    let mut copier = Copier {
        spaces,
        copies,
        scanned_young: spare,
        scanned_old: old_top,
        scattered: Vec::new(),
        delayed: PrefetchQueue::default(),
        discovered: Vec::new(),
        clearing,
        births: births::lock(),
    };

    let mut roots = 0;
    world.each_with_young_roots(|thread| {
        thread.each_root(&mut |slot| {
            roots += 1;
            // SAFETY: a root slot holds null or an object, and the world is stopped.
            unsafe { slot.write(copier.relocate(slot.read())) };
        });
    });
    let (strong, weak): (Vec<&Root>, _) = Root::take_young()
        .into_iter()
        .partition(|root| root.is_strong() || root.strength() == Strength::ClassOwned);
    for root in strong {
        root.set_address(copier.relocate(root.address()));
    }
    for run in dirty {
        copier.scan_dirty(run.clone());
    }
    copier.drain();
    let cleared = references::process(&mut copier);
    if let Some(mut births) = copier.births.take() {
        births.end_collection(copier.spaces.survivors.range());
    }
    for root in weak {
        root.set_address(copier.new_address(root.address()).unwrap_or(0));
    }
    drop(copier);
    references::enqueue(world, cleared);

    let copied = spaces.spare.used() + spaces.old_used() - old_used;
    spaces.eden.clear();
    spaces.survivors.clear();
    std::mem::swap(&mut spaces.survivors, &mut spaces.spare);
    copied + roots * ROOT_WORK
}

impl Copier<'_> {
    /// Where the object is now, unless it has yet to be copied.
    #[inline(always)]
    fn new_address(&self, address: usize) -> Option<usize> {
        if !spaces::is_young(address) || self.copies.contains(&address) {
            return Some(address);
        }
        // SAFETY: a young address that was stored as a reference is an object's.
        unsafe {
            let object = Obj::at_nonzero(address);
            (object.read::<u32>(layout::LOCK) == FORWARDED)
                .then(|| expand(object.read(layout::HASH)))
        }
    }

    #[inline(always)]
    fn relocate(&mut self, address: usize) -> usize {
        self.new_address(address).unwrap_or_else(|| self.copy(address))
    }

    #[inline]
    fn copy(&mut self, address: usize) -> usize {
        // SAFETY: the address is that of a young object that has not been copied.
        let object = unsafe { Obj::at_nonzero(address) };
        let size = object.size();
        let is_from_eden = address < self.spaces.eden.top;
        let in_spare = if is_from_eden { self.spaces.spare.take(size) } else { None };
        let copy = in_spare.unwrap_or_else(|| self.promote(size));
        if let Some(births) = &mut self.births {
            births.moved(address, copy);
        }
        // SAFETY: the copy's memory is fresh, and the original is garbage from here on.
        unsafe {
            std::ptr::copy_nonoverlapping(address as *const u8, copy as *mut u8, size);
            object.write(layout::LOCK, FORWARDED);
            object.write(layout::HASH, compress(copy));
        }
        copy
    }

    #[inline]
    fn promote(&mut self, size: usize) -> usize {
        let reused = self.spaces.take_free(size).inspect(|&copy| self.scattered.push(copy));
        reused.unwrap_or_else(|| self.spaces.take_old(size))
    }

    #[inline(always)]
    fn visit(&mut self, slot: usize) {
        // SAFETY: the slot is a reference field or element of a live or old object.
        let target = expand(unsafe { (slot as *const u32).read() });
        if spaces::is_young(target)
            && let Some(due) = self.delayed.push(slot, target)
        {
            self.update(due);
        }
    }

    /// A slot may be updated twice, if its object lies in two runs of dirty cards.
    #[inline]
    fn update(&mut self, slot: usize) {
        let place = slot as *mut u32;
        // SAFETY: `visit` has read the slot.
        let moved = self.relocate(expand(unsafe { place.read() }));
        // SAFETY: as above.
        unsafe { place.write(compress(moved)) };
        if spaces::is_young(moved) && !spaces::is_young(slot) {
            spaces::mark_card(slot);
        }
    }

    /// Scans a run of dirty cards. An old `Reference` is treated as strong here, since it may be dead itself.
    fn scan_dirty(&mut self, run: Range<usize>) {
        let mut address = self.spaces.card_starts.object_covering(run.start);
        while address < run.end {
            // SAFETY: the old space is a row of objects.
            let object = unsafe { Obj::at_nonzero(address) };
            if self.spaces.is_dead(address) {
                // Its fields may point to memory that has been reused.
            } else if object.class().shape() == Shape::Array(Kind::Reference) {
                for slot in object.element_slots(run.clone()).step_by(layout::REFERENCE_SIZE) {
                    self.visit(slot);
                }
            } else {
                object.each_reference_offset(|offset| self.visit(address + offset));
            }
            address += object.size();
        }
    }

    /// Scans a copy and returns its size.
    #[inline]
    fn scan(&mut self, address: usize) -> usize {
        // SAFETY: the address is that of a copy.
        let object = unsafe { Obj::at_nonzero(address) };
        let referent = match object.class().shape() {
            Shape::Reference(kind) => references::weak_referent(object, kind, self.clearing),
            _ => None,
        };
        if referent.is_some() {
            self.discovered.push(address);
        }
        object.each_reference_offset(|offset| {
            if Some(offset) != referent {
                self.visit(address + offset);
            }
        });
        object.size()
    }

    fn drain(&mut self) {
        loop {
            if self.scanned_young < self.spaces.spare.top {
                self.scanned_young += self.scan(self.scanned_young);
            } else if self.scanned_old < self.spaces.old.top {
                self.scanned_old += self.scan(self.scanned_old);
            } else if let Some(copy) = self.scattered.pop() {
                self.scan(copy);
            } else if let Some(slot) = self.delayed.pop() {
                self.update(slot);
            } else {
                return;
            }
        }
    }
}

impl Tracer for Copier<'_> {
    fn reached<'t>(&self, object: Obj<'t>) -> Option<Obj<'t>> {
        // SAFETY: an object's new address is an object's.
        self.new_address(object.address()).map(|address| unsafe { Obj::at_nonzero(address) })
    }

    fn revive<'t>(&mut self, object: Obj<'t>) -> Obj<'t> {
        let address = self.relocate(object.address());
        self.drain();
        // SAFETY: an object's new address is an object's.
        unsafe { Obj::at_nonzero(address) }
    }

    fn take_discovered<'t>(&mut self) -> Vec<Obj<'t>> {
        // SAFETY: only live objects are discovered, and the world is stopped.
        self.discovered.drain(..).map(|address| unsafe { Obj::at_nonzero(address) }).collect()
    }
}
