//! Scoped references: slots that belong to one thread and that the collector updates.
//!
//! A slot is cleared when its scope ends, so using a handle too long finds null or some other live
//! object, never freed memory.

#![expect(unsafe_code, reason = "it reads and writes the heap's words")]

use std::cell::{Cell, RefCell, UnsafeCell};
use std::collections::BinaryHeap;
use std::ptr::NonNull;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::Obj;
use crate::model::{Class, Root};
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

/// A reference in a thread's own state, such as its pending exception.
///
/// `Stopped::each_root` must visit every one, so that the collector keeps it current.
#[derive(Default)]
#[repr(transparent)]
pub struct ThreadRoot(AtomicUsize);

impl Clone for ThreadRoot {
    fn clone(&self) -> Self {
        Self(self.address().into())
    }
}

impl ThreadRoot {
    #[inline(always)]
    pub fn new(object: Obj) -> Self {
        Self(object.address().into())
    }

    /// Zero for null.
    #[inline(always)]
    pub fn address(&self) -> usize {
        self.0.load(Relaxed)
    }

    pub fn slot(&self) -> *mut usize {
        self.0.as_ptr()
    }

    #[inline(always)]
    pub fn get<'t>(&self, _in_vm: &'t Thread) -> Option<Obj<'t>> {
        // SAFETY: the collector keeps the slot current, and cannot run while the token is borrowed.
        unsafe { Obj::at(self.address()) }
    }

    /// A handle that is this very slot, and so needs no scope.
    #[inline]
    pub fn handle(&self, _in_vm: &Thread) -> Option<Handle> {
        // SAFETY: the slot is a root, and the token shows that the caller is in the VM.
        unsafe { Handle::from_slot(self.slot()) }
    }

    #[inline(always)]
    pub fn set(&self, object: Option<Obj>) {
        self.0.store(Obj::address_of(object), Relaxed);
    }
}

impl Root {
    #[inline(always)]
    pub fn get<'t>(&self, _in_vm: &'t Thread) -> Option<Obj<'t>> {
        // SAFETY: the collector keeps the slot current, and the token keeps the collector away.
        unsafe { Obj::at(self.address()) }
    }

    /// A handle that is this very root, so that it needs no scope. Not for weak roots.
    pub fn handle(&self, _in_vm: &Thread) -> Option<Handle> {
        // SAFETY: this is a root slot, and the token shows that we are in the VM.
        unsafe { Handle::from_slot(self.slot()) }
    }
}

const FIRST_CHUNK: usize = 32;

/// A stack of slots with stable addresses. A slot below the top that holds null has been deleted.
#[derive(Default)]
pub struct HandleArea {
    /// Each is twice as long as the one before, so there are few to search.
    chunks: UnsafeCell<Vec<Box<[Cell<usize>]>>>,
    length: Cell<usize>,
    /// Slots below this belong to outer scopes.
    floor: Cell<usize>,
    /// The indices of deleted slots, for reuse. To stay cheap, closing a scope does not remove its entries, so each
    /// entry is validated before it is used.
    holes: RefCell<BinaryHeap<usize>>,
}

/// The state of the area when a scope was opened, which [`HandleArea::close`] restores.
#[derive(Clone, Copy)]
pub struct Scope {
    length: usize,
    floor: usize,
}

/// The number of the chunk that has a slot, and the slot's place in it.
#[inline(always)]
fn locate(index: usize) -> (usize, usize) {
    if index < FIRST_CHUNK {
        return (0, index);
    }
    let number = (index / FIRST_CHUNK + 1).ilog2() as usize;
    (number, index + FIRST_CHUNK - (FIRST_CHUNK << number))
}

impl HandleArea {
    fn chunks(&self) -> &[Box<[Cell<usize>]>] {
        // SAFETY: the list changes only in `grow`, which holds no such borrow meanwhile.
        unsafe { &*self.chunks.get() }
    }

    #[inline(always)]
    fn slot(&self, index: usize) -> &Cell<usize> {
        let (number, within) = locate(index);
        &self.chunks()[number][within]
    }

    #[cold]
    fn grow(&self) {
        let chunk = vec![Cell::new(0); FIRST_CHUNK << self.chunks().len()];
        // SAFETY: only the owner pushes, and no borrow of the list outlives a method here.
        unsafe { &mut *self.chunks.get() }.push(chunk.into());
    }

    #[inline(always)]
    fn fill(&self, index: usize, object: Obj) -> Handle {
        let slot = self.slot(index);
        slot.set(object.address());
        Handle(NonNull::from(slot).cast())
    }

    #[inline]
    pub fn push(&self, object: Obj) -> Handle {
        let index = self.length.get();
        if locate(index).0 == self.chunks().len() {
            self.grow();
        }
        self.length.set(index + 1);
        self.fill(index, object)
    }

    /// A handle for C code, which may delete them in any order. It takes a deleted slot if it can.
    #[inline]
    pub fn push_local(&self, object: Obj) -> Handle {
        let has_holes = !self.holes.borrow().is_empty();
        match has_holes.then(|| self.take_hole()).flatten() {
            Some(index) => self.fill(index, object),
            None => self.push(object),
        }
    }

    /// Takes a deleted slot of the current scope. In an outer scope's slot, a handle would outlive its own scope.
    fn take_hole(&self) -> Option<usize> {
        let mut holes = self.holes.borrow_mut();
        while let Some(&index) = holes.peek().filter(|&&index| index >= self.floor.get()) {
            holes.pop();
            if index < self.length.get() && self.slot(index).get() == 0 {
                return Some(index);
            }
        }
        None
    }

    /// Holds the object until the scope ends, with no new slot if one of the last few does.
    pub fn push_unless_recent(&self, object: Obj) {
        let mut recent = (self.floor.get()..self.length.get()).rev().take(8);
        if !recent.any(|index| self.slot(index).get() == object.address()) {
            self.push(object);
        }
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

    /// Gives the memory back, if no handle is in use.
    pub fn shrink(&self) {
        if self.length.get() == 0 {
            // SAFETY: only the owner calls this, and no borrow of the list outlives a method here.
            *unsafe { &mut *self.chunks.get() } = Vec::new();
        }
    }

    /// Drops one handle early. Anything that is not a slot of this area is left alone.
    pub fn delete(&self, slot: *mut usize) {
        let Some(index) = self.index_of(slot) else { return };
        let was_in_use = self.slot(index).replace(0) != 0;
        while self.length.get() > self.floor.get() && self.slot(self.length.get() - 1).get() == 0 {
            self.length.set(self.length.get() - 1);
        }
        if was_in_use && index < self.length.get() {
            self.holes.borrow_mut().push(index);
        }
    }

    /// Like [`HandleArea::delete`], but the first slots of a scope are not reused within that scope. That lets
    /// `-Xcheck:jni` detect the use of a deleted reference, while reusing later slots keeps memory bounded.
    pub fn retire(&self, slot: *mut usize) {
        const MOST_RETIRED: usize = 512;
        match self.index_of(slot).and_then(|index| index.checked_sub(self.floor.get())) {
            Some(within @ ..MOST_RETIRED) => self.slot(self.floor.get() + within).set(0),
            _ => self.delete(slot),
        }
    }

    /// Whether this is the slot of a handle that has not been deleted.
    pub fn is_in_use(&self, slot: *mut usize) -> bool {
        slot.is_aligned() && self.index_of(slot).is_some_and(|index| self.slot(index).get() != 0)
    }

    pub fn contains(&self, slot: *mut usize) -> bool {
        self.index_of(slot).is_some()
    }

    fn index_of(&self, slot: *mut usize) -> Option<usize> {
        let index = self.chunks().iter().find_map(|chunk| {
            let within = (slot as usize).checked_sub(chunk.as_ptr() as usize)? / size_of::<usize>();
            (within < chunk.len()).then_some(chunk.len() - FIRST_CHUNK + within)
        });
        index.filter(|&index| index < self.length.get())
    }

    pub fn each_slot(&self, visit: &mut dyn FnMut(*mut usize)) {
        let slots = self.chunks().iter().flatten().take(self.length.get());
        slots.for_each(|slot| visit(slot.as_ptr()));
    }
}
