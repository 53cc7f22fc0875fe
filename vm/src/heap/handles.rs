//! Scoped references: slots that belong to one thread and that the collector updates.
//!
//! A slot is cleared when its scope ends, so using a handle too long finds null or some other live
//! object, never freed memory.

use std::cell::{Cell, UnsafeCell};
use std::ptr::NonNull;

use super::Obj;
use crate::classes::Class;
use crate::threads::Thread;

/// A reference that survives safepoints, until the [`Thread::scope`] that it was made in ends.
///
/// It is the address of a slot, and that address is also what JNI calls a `jobject`.
#[derive(Clone, Copy, Debug)]
#[repr(transparent)]
pub struct Handle(NonNull<usize>);

impl Handle {
    /// The handle for a root slot, unless the slot or the reference in it is null.
    ///
    /// # Safety
    /// `slot` is null or a slot that the collector updates, and the caller is in the VM.
    #[inline]
    pub(crate) unsafe fn from_slot(slot: *mut usize) -> Option<Self> {
        // SAFETY: promised by the caller.
        NonNull::new(slot).filter(|slot| unsafe { slot.read() } != 0).map(Self)
    }

    pub(crate) fn slot(self) -> *mut usize {
        self.0.as_ptr()
    }

    #[inline]
    pub(crate) fn get(self, _in_vm: &Thread) -> Obj<'_> {
        // SAFETY: the slot is a root, and the token keeps the collector away.
        unsafe { Obj::at(self.0.read()) }.expect("a handle was used after its scope had ended")
    }

    pub fn class(self, thread: &Thread) -> &'static Class {
        self.get(thread).class()
    }

    pub fn is_same(self, thread: &Thread, other: Handle) -> bool {
        self.get(thread) == other.get(thread)
    }
}

const CHUNK: usize = 32;

/// A stack of slots with stable addresses.
#[derive(Default)]
pub struct HandleArea {
    #[allow(clippy::vec_box, reason = "slots must not move when the list grows")]
    chunks: UnsafeCell<Vec<Box<[Cell<usize>; CHUNK]>>>,
    length: Cell<usize>,
    /// Slots below this belong to outer scopes.
    floor: Cell<usize>,
    /// The chunk in which a slot was last found.
    recent: Cell<usize>,
}

/// What [`HandleArea::close`] goes back to.
#[derive(Clone, Copy)]
pub struct Scope {
    length: usize,
    floor: usize,
}

impl HandleArea {
    fn chunks(&self) -> &[Box<[Cell<usize>; CHUNK]>] {
        // SAFETY: the list changes only in `push`, which holds no such borrow meanwhile.
        unsafe { &*self.chunks.get() }
    }

    fn slot(&self, index: usize) -> &Cell<usize> {
        &self.chunks()[index / CHUNK][index % CHUNK]
    }

    #[inline]
    pub fn push(&self, object: Obj) -> Handle {
        let index = self.length.get();
        if index == self.chunks().len() * CHUNK {
            // SAFETY: only the owner pushes, and no borrow of the list outlives a method here.
            unsafe { &mut *self.chunks.get() }.push(Box::new([const { Cell::new(0) }; CHUNK]));
        }
        self.length.set(index + 1);
        let slot = self.slot(index);
        slot.set(object.address());
        Handle(NonNull::from(slot).cast())
    }

    #[inline]
    pub fn open(&self) -> Scope {
        let length = self.length.get();
        Scope { length, floor: self.floor.replace(length) }
    }

    #[inline]
    pub fn close(&self, scope: Scope) {
        for index in scope.length..self.length.replace(scope.length) {
            self.slot(index).set(0);
        }
        self.floor.set(scope.floor);
    }

    /// Drops one handle early. Anything that is not a slot of this area is left alone.
    pub fn delete(&self, slot: *mut usize) {
        let Some(index) = self.index_of(slot) else { return };
        self.slot(index).set(0);
        while self.length.get() > self.floor.get() && self.slot(self.length.get() - 1).get() == 0 {
            self.length.set(self.length.get() - 1);
        }
    }

    pub fn contains(&self, slot: *mut usize) -> bool {
        self.index_of(slot).is_some()
    }

    fn index_of(&self, slot: *mut usize) -> Option<usize> {
        let used = &self.chunks()[..self.length.get().div_ceil(CHUNK)];
        // C code that has been given an array of a million references goes through it in order.
        let recent = self.recent.get();
        let mut numbers = (recent.saturating_sub(1)..recent + 2).chain((0..used.len()).rev());
        let index = numbers.find_map(|number| {
            let start = used.get(number)?.as_ptr() as usize;
            let within = (slot as usize).checked_sub(start)? / size_of::<usize>();
            (within < CHUNK).then_some(number * CHUNK + within)
        });
        index.inspect(|index| self.recent.set(index / CHUNK));
        index.filter(|&index| index < self.length.get())
    }

    pub fn each_slot(&self, visit: &mut dyn FnMut(*mut usize)) {
        for index in 0..self.length.get() {
            visit(self.slot(index).as_ptr());
        }
    }
}
