//! The layout of an object, and Rust code's access to its memory. Compiled code's is in `compiler/lower/heap.rs`.
//!
//! References inside the heap are 32 bits: the address divided by eight. A store of one
//! marks its card. Java threads may race on any field or element, so all that
//! can change is read and written with relaxed atomics.

#![expect(unsafe_code, reason = "it reads and writes the heap's words")]

use std::marker::PhantomData;
use std::num::NonZeroUsize;
use std::ops::Range;
use std::sync::atomic::{AtomicI32, AtomicU32, Ordering, fence};

use fathom_classfile::Kind;

use super::spaces;
use crate::model::known::MetadataField;
use crate::model::{Class, FieldRef, Shape, layout};
use crate::platform::copy;
use crate::platform::shared_slice::{Primitive, SharedSlice};
use crate::threads::Thread;

#[inline(always)]
pub(super) fn compress(address: usize) -> u32 {
    (address / layout::ALIGNMENT) as u32
}

#[inline(always)]
pub(super) fn expand(reference: u32) -> usize {
    reference as usize * layout::ALIGNMENT
}

/// An object, valid until the thread whose token it borrows may next reach a safepoint.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(transparent)]
pub struct Obj<'t>(NonZeroUsize, PhantomData<&'t Thread>);

const _: () = assert!(size_of::<Option<Obj>>() == size_of::<usize>());

impl<'t> Obj<'t> {
    /// # Safety
    /// `address` is zero or an object's, and no collection runs while the result is in use.
    #[inline(always)]
    pub unsafe fn at(address: usize) -> Option<Self> {
        NonZeroUsize::new(address).map(|address| Self(address, PhantomData))
    }

    /// # Safety
    /// As for [`Obj::at`], and `address` is not zero.
    #[inline(always)]
    pub unsafe fn at_nonzero(address: usize) -> Self {
        // SAFETY: promised by the caller.
        Self(unsafe { NonZeroUsize::new_unchecked(address) }, PhantomData)
    }

    #[inline(always)]
    pub fn address(self) -> usize {
        self.0.get()
    }

    #[inline(always)]
    pub fn address_of(object: Option<Self>) -> usize {
        object.map_or(0, Self::address)
    }

    /// # Safety
    /// The object has a `T` at `offset`.
    #[inline(always)]
    pub unsafe fn read<T: Primitive>(self, offset: usize) -> T {
        // SAFETY: promised by the caller.
        unsafe { T::load((self.address() + offset) as *const T) }
    }

    /// # Safety
    /// The object has a primitive `T` at `offset`.
    #[inline(always)]
    pub unsafe fn write<T: Primitive>(self, offset: usize, value: T) {
        // SAFETY: promised by the caller.
        unsafe { value.store((self.address() + offset) as *mut T) }
    }

    /// # Safety
    /// The object has a reference at `offset`.
    #[inline(always)]
    pub unsafe fn read_ref(self, offset: usize) -> Option<Self> {
        // SAFETY: promised by the caller.
        unsafe { Self::at(expand(self.read(offset))) }
    }

    /// # Safety
    /// The object has a reference at `offset`.
    #[inline(always)]
    pub unsafe fn write_ref(self, offset: usize, value: Option<Obj>) {
        // Whoever finds the object here must also find what has been written into it.
        fence(Ordering::Release);
        // SAFETY: promised by the caller.
        unsafe { self.write(offset, compress(Obj::address_of(value))) };
        spaces::mark_card(self.address() + offset);
    }

    /// Returns the reference that was there before.
    ///
    /// # Safety
    /// The object has a reference at `offset`.
    pub unsafe fn compare_exchange_ref(
        self,
        offset: usize,
        expected: Option<Obj>,
        new: Option<Obj>,
    ) -> Option<Self> {
        let expected = compress(Obj::address_of(expected));
        let new = compress(Obj::address_of(new));
        // SAFETY: promised by the caller.
        let slot = unsafe { self.word(offset) };
        let (Ok(witness) | Err(witness)) =
            slot.compare_exchange(expected, new, Ordering::SeqCst, Ordering::SeqCst);
        spaces::mark_card(self.address() + offset);
        // SAFETY: it was read from a reference field.
        unsafe { Self::at(expand(witness)) }
    }

    #[inline(always)]
    unsafe fn word(self, offset: usize) -> &'t AtomicU32 {
        // SAFETY: the caller names an aligned word inside the object.
        unsafe { AtomicU32::from_ptr((self.address() + offset) as *mut u32) }
    }

    #[inline(always)]
    pub fn lock_word(self) -> &'t AtomicU32 {
        // SAFETY: every object has a header.
        unsafe { self.word(layout::LOCK) }
    }

    /// The identity hash if one has been given out, or zero.
    #[inline]
    pub fn assigned_hash(self) -> u32 {
        // SAFETY: every object has a header.
        unsafe { self.read(layout::HASH) }
    }

    #[inline]
    pub fn identity_hash(self, thread: &Thread) -> u32 {
        self.identity_hash_from(|| thread.next_identity_hash())
    }

    /// `draw` gives the hash if the object has none yet.
    #[inline]
    pub fn identity_hash_from(self, draw: impl FnOnce() -> u32) -> u32 {
        match self.assigned_hash() {
            0 => {
                let fresh = draw();
                // SAFETY: every object has a header.
                let word = unsafe { self.word(layout::HASH) };
                word.compare_exchange(0, fresh, Ordering::Relaxed, Ordering::Relaxed)
                    .map_or_else(|won| won, |_| fresh)
            }
            hash => hash,
        }
    }

    /// Gives a copy the identity hash of its original.
    pub fn set_identity_hash(self, hash: u32) {
        // SAFETY: every object has a header.
        unsafe { self.write(layout::HASH, hash) }
    }

    #[inline(always)]
    pub fn class(self) -> &'static Class {
        // SAFETY: the header holds the address of a class, which the object keeps alive.
        unsafe { &*(*((self.address() + layout::CLASS) as *const u32) as usize as *const Class) }
    }

    #[inline(always)]
    pub fn is_instance_of(self, class: &Class) -> bool {
        self.class().is_subtype_of(class)
    }

    /// The class that this object stands for, if it is a `java.lang.Class`.
    #[inline]
    pub fn as_class(self) -> Option<&'static Class> {
        // SAFETY: a mirror is given the address of its class when it is allocated.
        (self.class().shape() == Shape::Mirror).then(|| unsafe {
            &*(self.read::<u32>(layout::MIRRORED_CLASS) as usize as *const Class)
        })
    }

    #[inline]
    pub fn size(self) -> usize {
        let class = self.class();
        match class.shape() {
            Shape::Array(_) => class.array_size(self.length()),
            // SAFETY: a mirror is given its size when it is allocated.
            Shape::Mirror => unsafe { self.read::<u32>(layout::MIRROR_SIZE) as usize },
            _ => class.instance_size(),
        }
    }

    pub fn get<T: Primitive>(self, field: &impl FieldRef) -> T {
        // SAFETY: `primitive_offset` checks the class and the size.
        unsafe { self.read(self.primitive_offset::<T>(field)) }
    }

    /// A release store, because the VM publishes pointers to its own structures in fields.
    pub fn set<T: Primitive>(self, field: &impl FieldRef, value: T) {
        fence(Ordering::Release);
        // SAFETY: `primitive_offset` checks the class and the size.
        unsafe { self.write(self.primitive_offset::<T>(field), value) }
    }

    #[inline]
    pub fn metadata<T>(self, field: &MetadataField<T>) -> Option<&'static T> {
        // SAFETY: Java code cannot name the field, so only `set_metadata` writes it.
        unsafe { (self.get::<usize>(&field.field) as *const T).as_ref() }
    }

    pub fn set_metadata<T>(self, field: &MetadataField<T>, value: &'static T) {
        self.set(&field.field, std::ptr::from_ref(value) as usize);
    }

    /// An `int` field that Java code changes with atomic operations.
    pub fn atomic_int(self, field: &impl FieldRef) -> &'t AtomicI32 {
        let address = self.address() + self.primitive_offset::<i32>(field);
        // SAFETY: the field was checked, and the object does not move during `'t`.
        unsafe { AtomicI32::from_ptr(address as *mut i32) }
    }

    pub fn get_ref(self, field: &impl FieldRef) -> Option<Self> {
        // SAFETY: `reference_offset` checks the class and the kind.
        unsafe { self.read_ref(self.reference_offset(field)) }
    }

    pub fn set_ref(self, field: &impl FieldRef, value: Option<Obj>) {
        // SAFETY: `reference_offset` checks the class and the kind.
        unsafe { self.write_ref(self.reference_offset(field), value) }
    }

    #[inline]
    fn primitive_offset<T>(self, place: &impl FieldRef) -> usize {
        let field = place.field_in(self.class());
        assert!(
            field.is_in(self) && field.kind() != Kind::Reference && field.size() == size_of::<T>()
        );
        field.offset()
    }

    #[inline]
    fn reference_offset(self, place: &impl FieldRef) -> usize {
        let field = place.field_in(self.class());
        assert!(field.is_in(self) && field.kind() == Kind::Reference);
        field.offset()
    }

    /// The length of an array.
    #[inline(always)]
    pub fn length(self) -> usize {
        debug_assert!(self.class().is_array());
        // SAFETY: the smallest object is large enough to hold this word.
        unsafe { *((self.address() + layout::LENGTH) as *const u32) as usize }
    }

    pub fn elements_address(self) -> usize {
        self.address() + layout::ELEMENTS
    }

    /// The elements of a primitive array.
    #[inline]
    pub fn elements<T: Primitive>(self) -> SharedSlice<'t, T> {
        let class = self.class();
        assert!(matches!(class.shape(), Shape::Array(kind) if kind != Kind::Reference));
        assert_eq!(class.element_size(), size_of::<T>());
        // SAFETY: the element type was checked, and the array does not move during `'t`.
        unsafe { SharedSlice::new(self.elements_address() as *mut T, self.length()) }
    }

    /// The bytes of a primitive array's elements, or `None` for any other object.
    #[inline]
    pub fn element_bytes(self) -> Option<SharedSlice<'t, u8>> {
        let class = self.class();
        let is_primitive = matches!(class.shape(), Shape::Array(kind) if kind != Kind::Reference);
        let start = self.elements_address() as *mut u8;
        // SAFETY: these are the elements, and the array does not move during `'t`.
        is_primitive
            .then(|| unsafe { SharedSlice::new(start, self.length() * class.element_size()) })
    }

    /// All of the object, with its header. References are as the heap stores them: see [`Obj::address_in`].
    #[inline]
    pub fn bytes(self) -> ObjectBytes<'t> {
        // SAFETY: these bytes are the object's, which does not move during `'t`.
        ObjectBytes(unsafe { SharedSlice::new(self.address() as *mut u8, self.size()) })
    }

    /// The address that a stored reference stands for.
    pub fn address_in(reference: u32) -> usize {
        expand(reference)
    }

    pub fn element(self, index: usize) -> Option<Self> {
        // SAFETY: `element_offset` checks the kind and the index.
        unsafe { self.read_ref(self.element_offset(index)) }
    }

    /// The elements of an array of references.
    pub fn reference_elements(self) -> impl ExactSizeIterator<Item = Option<Self>> {
        (0..self.length()).map(move |index| self.element(index))
    }

    /// Stores into a reference array. The caller has made sure that the value's type fits.
    pub fn set_element(self, index: usize, value: Option<Obj>) {
        // SAFETY: `element_offset` checks the kind and the index.
        unsafe { self.write_ref(self.element_offset(index), value) }
    }

    fn element_offset(self, index: usize) -> usize {
        assert!(self.class().shape() == Shape::Array(Kind::Reference) && index < self.length());
        layout::ELEMENTS + index * layout::REFERENCE_SIZE
    }

    /// Copies between arrays of one kind, which may overlap. The caller has checked reference types.
    #[inline]
    pub fn copy_elements(self, from: usize, target: Obj, to: usize, count: usize) {
        let class = self.class();
        assert!(class.is_array() && class.shape() == target.class().shape());
        assert!(from + count <= self.length() && to + count <= target.length());
        let size = class.element_size();
        let destination = target.elements_address() + to * size;
        let source = self.elements_address() + from * size;
        // SAFETY: both ranges were checked.
        unsafe { copy::elements(size)(destination as *mut u8, source as *const u8, count * size) };
        if class.shape() == Shape::Array(Kind::Reference) {
            spaces::mark_cards(destination..destination + count * size);
        }
    }

    /// The addresses of a reference array's elements, as far as they lie in `within`.
    #[inline]
    pub fn element_slots(self, within: Range<usize>) -> Range<usize> {
        let start = self.elements_address();
        start.max(within.start)..within.end.min(start + self.length() * layout::REFERENCE_SIZE)
    }

    /// Calls `visit` with the offset of each reference field or element, a weak referent included.
    #[inline(always)]
    pub fn each_reference_offset(self, mut visit: impl FnMut(usize)) {
        let class = self.class();
        if class.shape() == Shape::Array(Kind::Reference) {
            for index in 0..self.length() {
                visit(layout::ELEMENTS + index * layout::REFERENCE_SIZE);
            }
            return;
        }
        for &offset in class.reference_offsets() {
            visit(offset as usize);
        }
        if let Some(mirrored) = self.as_class() {
            for &offset in mirrored.static_reference_offsets() {
                visit(offset as usize);
            }
        }
    }

    /// Calls `visit` with each object that this one refers to.
    pub fn each_referent(self, mut visit: impl FnMut(Self)) {
        self.each_reference(|_, referent| visit(referent));
    }

    /// Like [`Obj::each_referent`], with the offset of each reference.
    #[inline]
    pub fn each_reference(self, mut visit: impl FnMut(usize, Self)) {
        self.each_reference_offset(|offset| {
            // SAFETY: the offset is that of a reference.
            if let Some(referent) = unsafe { self.read_ref(offset) } {
                visit(offset, referent);
            }
        });
    }
}

/// An object's bytes, for reading only.
#[derive(Clone, Copy)]
pub struct ObjectBytes<'t>(SharedSlice<'t, u8>);

impl ObjectBytes<'_> {
    #[inline]
    pub fn read(self, offset: usize, bytes: &mut [u8]) {
        self.0.read(offset, bytes);
    }
}
