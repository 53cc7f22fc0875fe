//! Making live objects larger, for the fields that a redefinition adds.
//!
//! Each is copied to the top of the old space with zeros at its end, and all references are pointed at the copy. The
//! header goes with it, and so do its identity hash and its lock. The original becomes a dead array of the same size.

#![expect(unsafe_code, reason = "it reads and writes the heap's words")]

use super::allocate::write_filler;
use super::object::{compress, expand};
use super::spaces::Spaces;
use super::young::FORWARDED;
use super::{Obj, births};
use crate::model::field::Layouts;
use crate::model::{Root, Shape, layout};
use crate::threads::World;

/// The size that an object is to have.
fn planned_size(layouts: &Layouts, object: Obj) -> usize {
    let planned = match object.as_class() {
        Some(mirrored) => layouts.of(mirrored).map(|planned| planned.mirror_size()),
        None => layouts.of(object.class()).map(|planned| planned.instance_size()),
    };
    planned.unwrap_or_else(|| object.size())
}

/// Shows `visit` the objects from `address` up to `end`. It returns the size of each.
fn walk(mut address: usize, end: usize, mut visit: impl FnMut(Obj) -> usize) {
    while address < end {
        // SAFETY: the old space is a row of objects, and the world is stopped.
        address += visit(unsafe { Obj::at_nonzero(address) });
    }
}

/// The bytes that the copies will take. Like [`grow`], it needs a heap that a full collection has just left.
pub(super) fn room_needed(spaces: &Spaces, layouts: &Layouts) -> usize {
    let mut room = 0;
    walk(spaces.old.start, spaces.old.top, |object| {
        room += Some(planned_size(layouts, object)).filter(|&new| new > object.size()).unwrap_or(0);
        object.size()
    });
    room
}

/// The heap cannot be walked again until the classes have been given `layouts`.
pub(super) fn grow(spaces: &mut Spaces, world: &World, layouts: &Layouts) {
    assert_eq!(spaces.eden.used() + spaces.survivors.used(), 0);
    walk(spaces.old.start, spaces.old.top, |object| {
        let size = object.size();
        let planned = planned_size(layouts, object);
        if planned > size {
            forward(object, spaces.take_old(planned), planned);
        }
        size
    });
    walk(spaces.old.start, spaces.old.top, |object| {
        // SAFETY: each offset is that of a reference. No card is marked, as nothing is young.
        object.each_reference_offset(|offset| unsafe {
            if let Some(copy) = copy_of(expand(object.read(offset))) {
                object.write(offset, compress(copy));
            }
        });
        planned_size(layouts, object)
    });
    for thread in world.threads() {
        // SAFETY: a root slot holds null or an object, and the world is stopped.
        thread.each_root(&mut |slot| unsafe { slot.write(copy_of(*slot).unwrap_or(*slot)) });
    }
    for root in Root::all() {
        // SAFETY: the collection has left null or a live object in every root.
        unsafe { copy_of(root.address()) }.inspect(|&copy| root.set_address(copy));
    }
}

fn forward(object: Obj, copy: usize, copy_size: usize) {
    let address = object.address();
    let size = object.size();
    if let Some(mut births) = births::lock() {
        births.moved(address, copy);
        births.vacate(address);
    }
    // SAFETY: the copy's memory is fresh, and the original is garbage from here on.
    unsafe {
        std::ptr::copy_nonoverlapping(address as *const u8, copy as *mut u8, size);
        ((copy + size) as *mut u8).write_bytes(0, copy_size - size);
        if object.class().shape() == Shape::Mirror {
            Obj::at_nonzero(copy).write(layout::MIRROR_SIZE, copy_size as u32);
        }
        write_filler(address, size);
        object.write(layout::LOCK, FORWARDED);
        object.write(layout::HASH, compress(copy));
    }
}

/// # Safety
/// `address` is zero or an object's.
unsafe fn copy_of(address: usize) -> Option<usize> {
    // SAFETY: promised by the caller.
    unsafe {
        let object = Obj::at(address)?;
        (object.read::<u32>(layout::LOCK) == FORWARDED).then(|| expand(object.read(layout::HASH)))
    }
}
