//! Working memory that passes from one method's analysis or translation to the next.
//!
//! Start-up does thousands of those, and most are so small that allocating and freeing would be much of their cost.

use std::ops::{Deref, DerefMut};

use parking_lot::Mutex;

/// A larger buffer is freed, so that one huge method costs no memory for good.
const MOST_KEPT_BYTES: usize = 64 << 10;

/// Keeps one empty buffer. While a thread has that, others start with a new one.
pub struct Spare<T>(Mutex<Vec<T>>);

impl<T> Spare<T> {
    pub const fn new() -> Self {
        Self(Mutex::new(Vec::new()))
    }

    pub fn borrow(&self) -> Scratch<'_, T> {
        // A fork may have inherited the lock from a thread that it does not have.
        let items = self.0.try_lock().map(|mut kept| std::mem::take(&mut *kept));
        Scratch { items: items.unwrap_or_default(), spare: self }
    }
}

/// A vector that starts empty, and whose memory goes back to its [`Spare`].
pub struct Scratch<'s, T> {
    items: Vec<T>,
    spare: &'s Spare<T>,
}

impl<T> Scratch<'_, T> {
    /// Moves the items to memory of just their size.
    pub fn into_boxed(mut self) -> Box<[T]> {
        let mut exact = Vec::with_capacity(self.items.len());
        exact.append(&mut self.items);
        exact.into()
    }
}

impl<T> Deref for Scratch<'_, T> {
    type Target = Vec<T>;

    fn deref(&self) -> &Vec<T> {
        &self.items
    }
}

impl<T> DerefMut for Scratch<'_, T> {
    fn deref_mut(&mut self) -> &mut Vec<T> {
        &mut self.items
    }
}

impl<T> Drop for Scratch<'_, T> {
    fn drop(&mut self) {
        self.items.clear();
        if self.items.capacity() * size_of::<T>() <= MOST_KEPT_BYTES
            && let Some(mut kept) = self.spare.0.try_lock()
        {
            std::mem::swap(&mut *kept, &mut self.items);
        }
    }
}
