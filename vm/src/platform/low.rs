//! Boxes whose addresses fit in 31 bits, so that an object's header or a frame's can hold one.
//!
//! The memory is reused but never unmapped, so whatever [`is_allocation`] accepts can be read.

use std::marker::PhantomData;
use std::ops::{Deref, Range};
use std::ptr::NonNull;
use std::sync::atomic::{AtomicU32, AtomicUsize, Ordering};

use parking_lot::Mutex;

use super::memory::{self, Reservation};

const WINDOW: Range<usize> = 0x1000_0000..0x8000_0000;
const CHUNK: usize = 4 << 20;
/// What start-up takes of the first chunk. Those pages cost less in one call than in a fault each.
const SOON_USED: usize = 400 << 10;
const ALIGNMENT: usize = 16;
const LARGEST: usize = 1024;

struct Arena {
    chunks: Vec<Reservation>,
    unused: Range<usize>,
    /// The places that have been freed, by their size.
    freed: [Vec<u32>; LARGEST / ALIGNMENT + 1],
}

static ARENA: Mutex<Arena> =
    Mutex::new(Arena { chunks: Vec::new(), unused: 0..0, freed: [const { Vec::new() }; _] });

static START: AtomicUsize = AtomicUsize::new(usize::MAX);
static END: AtomicUsize = AtomicUsize::new(0);

impl Arena {
    fn take(&mut self, size: usize) -> Option<usize> {
        if let Some(place) = self.freed[size / ALIGNMENT].pop() {
            return Some(place as usize);
        }
        if self.unused.len() < size {
            let from = self.chunks.last().map_or(WINDOW.start, Reservation::end);
            let chunk = Reservation::within(from..WINDOW.end, CHUNK, CHUNK).ok()?;
            if self.chunks.is_empty() {
                memory::prefault(chunk.start()..chunk.start() + SOON_USED);
            }
            self.unused = chunk.start()..chunk.end();
            START.fetch_min(chunk.start(), Ordering::Relaxed);
            END.store(chunk.end(), Ordering::Release);
            self.chunks.push(chunk);
        }
        self.unused.start += size;
        Some(self.unused.start - size)
    }
}

/// Owns a `T` that lies below 2 GiB.
pub struct LowBox<T>(NonNull<T>);

// SAFETY: it owns the value, as a `Box` does.
unsafe impl<T: Send> Send for LowBox<T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for LowBox<T> {}

impl<T> LowBox<T> {
    const SIZE: usize = {
        assert!(size_of::<T>() <= LARGEST && align_of::<T>() <= ALIGNMENT);
        size_of::<T>().next_multiple_of(ALIGNMENT)
    };

    pub fn new(value: T) -> Self {
        let place = ARENA.lock().take(Self::SIZE).and_then(|place| NonNull::new(place as *mut T));
        let Some(place) = place else {
            std::alloc::handle_alloc_error(std::alloc::Layout::new::<T>());
        };
        // SAFETY: the place is aligned, unused and large enough.
        unsafe { place.write(value) };
        Self(place)
    }

    /// For metadata, whose box is dropped only once a collection has found no user left.
    pub fn lend(&self) -> &'static T {
        // SAFETY: the box owns the value, and outlives its users.
        unsafe { self.0.as_ref() }
    }
}

impl<T> Deref for LowBox<T> {
    type Target = T;

    #[inline(always)]
    fn deref(&self) -> &T {
        // SAFETY: the box owns the value.
        unsafe { self.0.as_ref() }
    }
}

impl<T> Drop for LowBox<T> {
    fn drop(&mut self) {
        // SAFETY: the box owns the value and its place.
        unsafe {
            self.0.drop_in_place();
            if cfg!(debug_assertions) {
                // A stale reference then fails at once.
                self.0.cast::<u8>().write_bytes(0xDD, Self::SIZE);
            }
        }
        ARENA.lock().freed[Self::SIZE / ALIGNMENT].push(self.0.addr().get() as u32);
    }
}

/// A table of references to the values of boxes, at four bytes each. Threads may race on it.
pub struct LowRefs<T>(Box<[AtomicU32]>, PhantomData<fn() -> T>);

impl<T: Sync> LowRefs<T> {
    /// All are `None`, and take no memory until they are written.
    pub fn new(length: usize) -> Self {
        // SAFETY: zero is a valid integer.
        Self(unsafe { Box::new_zeroed_slice(length).assume_init() }, PhantomData)
    }

    #[inline]
    pub fn get(&self, index: usize) -> Option<&'static T> {
        // SAFETY: the word is zero, or `set` has made it from such a reference.
        unsafe { (self.0[index].load(Ordering::Acquire) as usize as *const T).as_ref() }
    }

    pub fn set(&self, index: usize, value: Option<&'static T>) {
        let address = value.map_or(0, |value| std::ptr::from_ref(value) as usize);
        self.0[index].store(address.try_into().expect("the value is a box's"), Ordering::Release);
    }
}

/// Whether a box could have `size` bytes at `address`. If so, they can be read.
#[inline]
pub fn is_allocation(address: usize, size: usize) -> bool {
    address >= START.load(Ordering::Relaxed)
        && address + size <= END.load(Ordering::Acquire)
        && address.is_multiple_of(ALIGNMENT)
}
