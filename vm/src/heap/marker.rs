//! Marking: finds what a set of objects leads to, for the full collection and for the concurrent one.
//!
//! It can stop after any amount of work, and go on later. It writes nothing in the heap, and reads each slot once, so
//! the program may run meanwhile.

#![expect(unsafe_code, reason = "it reads the heap's words")]

use std::ops::Range;

use fathom_classfile::Kind;

use super::live_words::LiveWords;
use super::object::{compress, expand};
use super::prefetch_queue::PrefetchQueue;
use super::references::{Clearing, Tracer};
use super::{Obj, references};
use crate::model::{Root, Shape, layout};

/// The most bytes of an array that are scanned at once.
const SLICE: usize = 4096;

/// The part of the heap that is marked. Objects outside it count as live.
pub trait Extent {
    /// False for null.
    fn covers(address: usize) -> bool;

    fn on_marked(&mut self, _object: Obj) {}

    /// The roots of the metadata that has been reached since the last call.
    fn reached_roots(&mut self) -> Vec<&'static Root> {
        Vec::new()
    }
}

pub struct Marker<E> {
    pub extent: E,
    pub live: LiveWords,
    /// The bytes of the marked objects.
    pub live_bytes: usize,
    /// The `Reference` objects whose referents were not traced through them. Each is cleared or kept when marking ends.
    pub discovered: Vec<usize>,
    /// How many slots have been read, which is the measure of work.
    pub work: usize,
    /// The mark stack, as 32-bit references. Like `slices`, it takes memory outside the heap's limit, so neither may
    /// grow with the length of an array.
    pending: Vec<u32>,
    /// The elements of arrays that have yet to be scanned.
    slices: Vec<Range<usize>>,
    /// Objects that have been found, and have yet to be marked.
    delayed: PrefetchQueue,
    clearing: Clearing,
}

impl<E: Extent> Marker<E> {
    pub fn new(extent: E, live: LiveWords, clearing: Clearing) -> Self {
        Self {
            extent,
            live,
            live_bytes: 0,
            discovered: Vec::new(),
            work: 0,
            pending: Vec::new(),
            slices: Vec::new(),
            delayed: PrefetchQueue::default(),
            clearing,
        }
    }

    /// Whether the object lies in the extent, and is not marked yet.
    #[inline(always)]
    pub fn is_unreached(&self, address: usize) -> bool {
        E::covers(address) && !self.live.is_marked(address)
    }

    /// `address` is null or an object's.
    #[inline]
    pub fn mark(&mut self, address: usize) {
        if self.is_unreached(address) {
            // SAFETY: a non-null reference is an object's address.
            let object = unsafe { Obj::at_nonzero(address) };
            let class = object.class();
            let size = object.size();
            self.live.mark(address, size);
            self.live_bytes += size;
            self.extent.on_marked(object);
            if class.shape() == Shape::Array(Kind::Reference)
                || !class.reference_offsets().is_empty()
            {
                self.pending.push(compress(address));
            }
        }
    }

    #[inline(always)]
    fn visit(&mut self, slot: usize) {
        self.work += 1;
        // SAFETY: the slot is a reference field or element. The program may be writing it.
        let address = expand(unsafe { super::Primitive::load(slot as *const u32) });
        if self.is_unreached(address)
            && let Some(due) = self.delayed.push(address, address)
        {
            self.mark(due);
        }
    }

    /// Marks what the object refers to, but for a weak referent. Of an array it reads only the part in `within`.
    #[inline]
    pub fn scan(&mut self, object: Obj, within: Range<usize>) {
        let referent = match object.class().shape() {
            Shape::Array(Kind::Reference) => {
                let slots = object.element_slots(within);
                return slots.step_by(layout::REFERENCE_SIZE).for_each(|slot| self.visit(slot));
            }
            Shape::Reference(kind) => references::weak_referent(object, kind, self.clearing),
            _ => None,
        };
        if referent.is_some() {
            self.discovered.push(object.address());
        }
        object.each_reference_offset(|offset| {
            if Some(offset) != referent {
                self.visit(object.address() + offset);
            }
        });
    }

    fn scan_slice(&mut self, slots: Range<usize>) {
        let end = slots.end.min(slots.start + SLICE);
        if end < slots.end {
            self.slices.push(end..slots.end);
        }
        (slots.start..end).step_by(layout::REFERENCE_SIZE).for_each(|slot| self.visit(slot));
    }

    /// Marks until all reachable objects are marked, or until `work` has reached `limit`. Returns true in the first case.
    pub fn drain_until(&mut self, limit: usize) -> bool {
        while self.work < limit {
            if let Some(reference) = self.pending.pop() {
                // SAFETY: only objects are pushed.
                let object = unsafe { Obj::at_nonzero(expand(reference)) };
                if object.class().shape() == Shape::Array(Kind::Reference) {
                    self.scan_slice(object.element_slots(0..usize::MAX));
                } else {
                    self.scan(object, 0..usize::MAX);
                }
            } else if let Some(slots) = self.slices.pop() {
                self.scan_slice(slots);
            } else if let Some(address) = self.delayed.pop() {
                self.mark(address);
            } else {
                let roots = self.extent.reached_roots();
                if roots.is_empty() {
                    return true;
                }
                roots.into_iter().for_each(|root| self.mark(root.address()));
            }
        }
        false
    }

    pub fn drain(&mut self) {
        self.drain_until(usize::MAX);
    }
}

impl<E: Extent> Tracer for Marker<E> {
    fn reached<'t>(&self, object: Obj<'t>) -> Option<Obj<'t>> {
        (!self.is_unreached(object.address())).then_some(object)
    }

    fn revive<'t>(&mut self, object: Obj<'t>) -> Obj<'t> {
        if self.is_unreached(object.address()) {
            self.mark(object.address());
            self.drain();
        }
        object
    }

    fn take_discovered<'t>(&mut self) -> Vec<Obj<'t>> {
        // SAFETY: only live objects are discovered, and the world is stopped.
        self.discovered.drain(..).map(|address| unsafe { Obj::at_nonzero(address) }).collect()
    }
}
