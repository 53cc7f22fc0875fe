//! The full collection: a mark-compact that slides all live objects to the start of the old space.
//!
//! The mark bitmap has a bit for every live word, so an object's new address follows from the number of bits before it.
//! That needs no forwarding pointers, and lets one pass both update references and move objects. Pinned arrays stay in
//! place, and other objects are packed around them. Unreachable classes are unloaded.

#![expect(unsafe_code, reason = "it reads and writes the heap's words")]

use super::live_words::{BITS, LiveWords, WORD};
use super::marker::{Extent, Marker};
use super::object::{compress, expand};
use super::pinned_ranges::PinnedRanges;
use super::references::{Clearing, Tracer};
use super::spaces::Spaces;
use super::{Obj, births, references, unloading};
use crate::model::{Loader, ReferenceKind, Root, Shape, Strength};
use crate::stack::depth;
use crate::threads::{World, upcalls};

/// A full collection judges all objects, and the classes and loaders that they lead to.
impl Extent for unloading::Trace {
    #[inline(always)]
    fn covers(address: usize) -> bool {
        address != 0
    }

    #[inline(always)]
    fn on_marked(&mut self, object: Obj) {
        self.reach(object.class());
        if let Some(mirrored) = object.as_class() {
            self.reach(mirrored);
        }
        if object.class().is_class_loader()
            && let Some(loader) = Loader::existing(object)
        {
            self.reach_loader(loader);
        }
    }

    fn reached_roots(&mut self) -> Vec<&'static Root> {
        self.advance()
    }
}

/// A point at which a pinned array changes the slide: the object at `from` goes to `to`, and later ones follow it.
struct Break {
    from: usize,
    to: usize,
}

/// Maps the address of a live object to its place after the slide.
struct Plan {
    live: LiveWords,
    /// The live words before each element of the bitmap.
    words_before: Vec<u32>,
    start: usize,
    breaks: Vec<Break>,
}

/// Places the objects as [`slide`] will.
fn find_breaks(live: &LiveWords, start: usize, pinned: &[usize]) -> Vec<Break> {
    let mut breaks = Vec::new();
    if pinned.is_empty() {
        return breaks;
    }
    let mut pinned_ranges = ranges_of(pinned);
    let mut top = start;
    let mut previous_end = start;
    live.each_object(|object, size| {
        let from = object.address();
        let mut to = from;
        if pinned.binary_search(&from).is_err() {
            to = pinned_ranges.place(top, size);
            top = to + size;
        }
        if to != previous_end {
            breaks.push(Break { from, to });
        }
        previous_end = to + size;
    });
    breaks
}

fn ranges_of(pinned: &[usize]) -> PinnedRanges {
    // SAFETY: a pin keeps its array alive and in its place.
    PinnedRanges::new(pinned.iter().map(|&pin| pin..pin + unsafe { Obj::at_nonzero(pin) }.size()))
}

impl Plan {
    fn new(live: LiveWords, start: usize, pinned: &[usize]) -> Self {
        let running_total = |total: &mut u32, bits: &u64| {
            Some(std::mem::replace(total, *total + bits.count_ones()))
        };
        let words_before = live.bits.iter().scan(0, running_total).collect();
        let breaks = find_breaks(&live, start, pinned);
        Self { live, words_before, start, breaks }
    }

    #[inline(always)]
    fn bytes_before(&self, address: usize) -> usize {
        let index = self.live.index(address);
        let within = self.live.bits[index / BITS] & ((1 << (index % BITS)) - 1);
        (self.words_before[index / BITS] + within.count_ones()) as usize * WORD
    }

    /// Null for null and for a dead object.
    #[inline]
    fn destination(&self, address: usize) -> usize {
        if address == 0 || !self.live.is_marked(address) {
            return 0;
        }
        match self.breaks[..self.breaks.partition_point(|at| at.from <= address)].last() {
            Some(at) => at.to + self.bytes_before(address) - self.bytes_before(at.from),
            None => self.start + self.bytes_before(address),
        }
    }
}

/// Marks what the roots lead to, without going through the referents of references.
fn mark(
    spaces: &Spaces,
    world: &World,
    pinned: &[usize],
    clearing: Clearing,
) -> Marker<unloading::Trace> {
    let live = LiveWords::new(spaces);
    let mut classes = unloading::Trace::begin();
    (upcalls::get().add_code_roots)(&mut classes);
    let mut marker = Marker::new(classes, live, clearing);
    for thread in world.threads() {
        // SAFETY: a root slot holds null or an object, and the world is stopped.
        thread.each_root(&mut |slot| marker.mark(unsafe { slot.read() }));
        thread
            .frames()
            .filter_map(|frame| frame.body())
            .for_each(|body| marker.extent.reach_body(body));
    }
    Root::all().filter(|root| root.is_strong()).for_each(|root| marker.mark(root.address()));
    pinned.iter().for_each(|&address| marker.mark(address));
    marker.drain();
    while marker.extent.reach_held_versions(|anchor| marker.live.is_marked(anchor)) {
        marker.drain();
    }
    marker
}

/// Which objects a query of the heap is shown.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// What a full collection would keep.
    Surviving,
    /// What the program can get at, also through soft, weak and phantom references.
    Program,
    /// Also the objects that only the weak roots of tools and C code refer to.
    Anyone,
}

/// Marks. Nothing is moved, cleared or unloaded.
pub fn find_reachable(spaces: &Spaces, world: &World, reach: Reach) -> LiveWords {
    let mut marker = mark(spaces, world, &[], Clearing::Weak);
    if reach == Reach::Anyone {
        let in_use = Root::all().filter(|root| root.strength() != Strength::Free);
        in_use.for_each(|root| marker.mark(root.address()));
        marker.drain();
    }
    while !marker.discovered.is_empty() {
        for reference in marker.take_discovered() {
            let is_final = reference.class().shape() == Shape::Reference(ReferenceKind::Final);
            if is_final || reach != Reach::Surviving {
                reference.each_referent(|referent| marker.mark(referent.address()));
            }
        }
        marker.drain();
    }
    marker.live
}

/// `pinned` is sorted.
pub fn collect(spaces: &mut Spaces, world: &World, pinned: &[usize], clearing: Clearing) {
    let mut marker = mark(spaces, world, pinned, clearing);
    let cleared = references::process(&mut marker);

    let plan = Plan::new(marker.live, spaces.old.start, pinned);
    for thread in world.threads() {
        // SAFETY: a root slot holds null or an object, and the world is stopped.
        thread.each_root(&mut |slot| unsafe { slot.write(plan.destination(slot.read())) });
    }
    Root::take_young();
    Root::all().for_each(|root| root.set_address(plan.destination(root.address())));
    slide(spaces, &plan, pinned);
    // SAFETY: a cleared reference is live, so it has slid to its destination.
    let moved = |reference: Obj| unsafe { Obj::at_nonzero(plan.destination(reference.address())) };
    references::enqueue(world, cleared.into_iter().map(moved));
    let dead = marker.extent.unload();
    (upcalls::get().sweep_code)(world, &dead);
    world.threads().iter().for_each(depth::forget_dead);
    dead.free();
}

fn slide(spaces: &mut Spaces, plan: &Plan, pinned: &[usize]) {
    spaces.take_dirty_runs();
    spaces.restart_old(ranges_of(pinned));
    let mut births = births::lock();
    births.iter_mut().for_each(|births| births.begin_full_collection());
    plan.live.each_object(|object, size| {
        let address = object.address();
        births.iter_mut().for_each(|births| births.moved(address, plan.destination(address)));
        if pinned.binary_search(&address).is_ok() {
            return;
        }
        // SAFETY: each offset is that of a reference. No card is marked, as nothing stays young.
        object.each_reference_offset(|offset| unsafe {
            object.write(offset, compress(plan.destination(expand(object.read(offset)))));
        });
        let destination = spaces.take_old(size);
        debug_assert!(destination == plan.destination(address) && destination <= address);
        if destination != address {
            // SAFETY: objects only move down, in address order, so nothing live is overwritten.
            unsafe { std::ptr::copy(address as *const u8, destination as *mut u8, size) };
        }
    });
    births.iter_mut().for_each(|births| births.end_collection(spaces.survivors.range()));
    spaces.eden.clear();
    spaces.survivors.clear();
}
