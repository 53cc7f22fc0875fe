//! Critical regions, which never hold off a collection or a debugger.
//!
//! An old array is pinned if the heap allows. Any other is copied, and at the release only the elements
//! that C has changed are written back, whatever the mode. So C sees the same in both cases, and what
//! another thread or another region has written to the rest of the array is not lost. A young array that
//! is copied over and over, such as a stream's buffer, is aged by early collections until it can be pinned.

use std::cell::Cell;
use std::ffi::c_void;

use super::types::Out;
use super::{Ref, arrays, buffers, entry_points};
use crate::heap::{self, Cause, Global, Obj, Pin};
use crate::runtime::Result;
use crate::threads::Thread;

pub struct Region {
    /// What C was given.
    elements: *mut u8,
    backing: Backing,
}

enum Backing {
    Pinned { _pin: Pin },
    Copied { array: Global, original: Box<[u8]> },
}

impl Drop for Region {
    fn drop(&mut self) {
        if let Backing::Copied { .. } = self.backing {
            // SAFETY: the region owns its copy.
            unsafe { buffers::free(self.elements.cast()) };
        }
    }
}

/// The addresses of the young arrays that a thread has copied of late, each with the bytes that it has cost.
#[derive(Default)]
pub struct Copies([Cell<(usize, usize)>; 7]);

impl Copies {
    /// Copying this much takes about as long as a young collection.
    const WORTH_A_COLLECTION: usize = 8 << 20;

    fn is_one_too_many(&self, array: Obj) -> bool {
        let entry = &self.0[array.address() % self.0.len()];
        let (address, so_far) = entry.get();
        let cost = bytes_of(array).len() + if address == array.address() { so_far } else { 0 };
        let is_too_many = cost > Self::WORTH_A_COLLECTION;
        entry.set((array.address(), if is_too_many { 0 } else { cost }));
        is_too_many
    }
}

fn pin(thread: &mut Thread, array: heap::Handle) -> Option<Pin> {
    Pin::new(array.get(thread)).or_else(|| {
        if thread.context().native.critical_copies.is_one_too_many(array.get(thread)) {
            heap::collect_early(thread, Cause::CriticalArray);
        }
        Pin::new(array.get(thread))
    })
}

fn bytes_of(array: Obj<'_>) -> &[u8] {
    // SAFETY: these are the array's elements, which do not move while it is borrowed.
    unsafe {
        buffers::view(
            array.elements_address() as *const u8,
            array.length() * array.class().element_size(),
        )
    }
}

/// Stores the elements in which `changed` differs from `original`. Both are as long as the array.
fn write_changes(array: Obj, original: &[u8], changed: &[u8]) {
    match array.class().element_size() {
        1 => write_changed_elements::<1>(array, original, changed),
        2 => write_changed_elements::<2>(array, original, changed),
        4 => write_changed_elements::<4>(array, original, changed),
        _ => write_changed_elements::<8>(array, original, changed),
    }
}

fn write_changed_elements<const SIZE: usize>(array: Obj, original: &[u8], changed: &[u8]) {
    const STRETCH: usize = 512;
    let elements = array.elements_address() as *mut [u8; SIZE];
    let stretches = original.chunks(STRETCH).zip(changed.chunks(STRETCH)).enumerate();
    for (stretch, (original, changed)) in stretches.filter(|(_, (old, new))| old != new) {
        let pairs = original.as_chunks::<SIZE>().0.iter().zip(changed.as_chunks::<SIZE>().0);
        for (index, (_, &new)) in pairs.enumerate().filter(|(_, (old, new))| old != new) {
            // SAFETY: the array has as many elements of this size as its copies.
            unsafe { elements.byte_add(stretch * STRETCH).add(index).write(new) };
        }
    }
}

entry_points! {
    fn get(thread: &mut Thread, array: Ref, is_copy: Out<bool>) -> Result<*mut u8> {
        let array = arrays::primitive_array(thread, array)?;
        let region = match pin(thread, array) {
            Some(pin) => {
                let elements = array.get(thread).elements_address() as *mut u8;
                Region { elements, backing: Backing::Pinned { _pin: pin } }
            }
            None => {
                let original = Box::from(bytes_of(array.get(thread)));
                let elements = buffers::terminated_copy(thread, &original)?;
                Region {
                    elements,
                    backing: Backing::Copied { array: Global::new(thread, array), original },
                }
            }
        };
        let elements = region.elements;
        thread.context().native.critical_regions.borrow_mut().push(region);
        is_copy.set(false);
        Ok(elements)
    }

    fn release(thread: &mut Thread, array: Ref, elements: *mut c_void, _: i32) {
        let mut regions = thread.context().native.critical_regions.borrow_mut();
        // HotSpot ignores the pointer, so some libraries pass one that they have advanced.
        let is_of_array = |region: &Region| match &region.backing {
            Backing::Copied { array: copied, .. } => array.peek(thread) == Some(copied.get(thread)),
            Backing::Pinned { .. } => {
                array.peek(thread).map(Obj::elements_address) == Some(region.elements as usize)
            }
        };
        let by_pointer = regions.iter().rposition(|region| region.elements == elements.cast());
        let Some(index) = by_pointer.or_else(|| regions.iter().rposition(is_of_array)) else {
            return;
        };
        let region = regions.remove(index);
        if let Backing::Copied { array, original } = &region.backing {
            // SAFETY: the copy is as long as the original.
            write_changes(array.get(thread), original, unsafe {
                buffers::view(region.elements, original.len())
            });
        }
    }
}
