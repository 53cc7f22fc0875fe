//! An async-signal-safe list of fixed capacity: its memory is mapped up front, and it never calls `malloc`.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

use super::memory::Reservation;

pub struct FixedVec<T> {
    /// Without it, the list has no room at all.
    memory: Option<Reservation>,
    length: usize,
    items: PhantomData<T>,
}

impl<T: Copy> FixedVec<T> {
    pub fn with_capacity(capacity: usize) -> Self {
        let memory = Reservation::anywhere(capacity * size_of::<T>()).ok();
        Self { memory, length: 0, items: PhantomData }
    }

    /// False if the list is full.
    pub fn push(&mut self, item: T) -> bool {
        let bytes = self.memory.as_ref().map_or(0, |memory| memory.end() - memory.start());
        let has_room = self.length < bytes / size_of::<T>();
        if has_room {
            // SAFETY: the place lies in the mapping, whose start is aligned to a page.
            unsafe { self.first().add(self.length).write(item) };
            self.length += 1;
        }
        has_room
    }

    pub fn clear(&mut self) {
        self.length = 0;
    }

    fn first(&self) -> *mut T {
        self.memory.as_ref().map_or(NonNull::dangling().as_ptr(), |memory| memory.start() as *mut T)
    }
}

impl<T: Copy> Deref for FixedVec<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: that many items have been pushed.
        unsafe { std::slice::from_raw_parts(self.first(), self.length) }
    }
}

impl<T: Copy> DerefMut for FixedVec<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: that many items have been pushed, and the list owns them.
        unsafe { std::slice::from_raw_parts_mut(self.first(), self.length) }
    }
}
