//! Allocation. Memory is zeroed before it is handed out, and has its header before the next safepoint.

#![expect(unsafe_code, reason = "it reads and writes the heap's words")]

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use fathom_classfile::Kind;

use super::collect::Placement;
use super::recorded;
use super::sampling::Allocation;
use super::{Handle, Obj, Tlab, references, sampling, spaces};
use crate::model;
use crate::model::{Class, layout};
use crate::platform::copy;
use crate::threads::Request;
use crate::threads::{Exception, Result, Thread, Thrown, upcalls};

/// Objects of at least this size are allocated directly in the old space.
const LARGE: usize = 256 << 10;
/// An object of at least this size that does not fit in the TLAB is allocated outside it, and the TLAB is kept.
const UNBUFFERED: usize = 8 << 10;
const MAX_ARRAY_LENGTH: usize = i32::MAX as usize - 2;

static HANDED_OUT: AtomicU64 = AtomicU64::new(0);

/// # Safety
/// `address` is heap memory of the right size that nothing else uses.
#[inline(always)]
pub(super) unsafe fn write_header<'t>(address: usize, class: &Class) -> Obj<'t> {
    // SAFETY: promised by the caller.
    unsafe {
        let object = Obj::at_nonzero(address);
        object.write(layout::CLASS, class.header_word());
        object
    }
}

/// # Safety
/// As for [`write_header`].
#[inline(always)]
pub(super) unsafe fn write_array_header<'t>(
    address: usize,
    class: &Class,
    length: usize,
) -> Obj<'t> {
    // SAFETY: promised by the caller.
    unsafe {
        let array = write_header(address, class);
        array.write(layout::LENGTH, length as u32);
        array
    }
}

/// Makes memory that no object uses look like one: an array of primitives.
///
/// # Safety
/// As for [`write_header`]. `size` is at least that of an empty array.
pub(super) unsafe fn write_filler<'t>(address: usize, size: usize) -> Obj<'t> {
    let length = (size - layout::ELEMENTS) / size_of::<i64>();
    // SAFETY: promised by the caller.
    unsafe { write_array_header(address, model::primitive_array(Kind::Long), length) }
}

/// `write_header` is given fresh memory of this size, and gives the object in it its header.
#[inline]
fn allocate(
    thread: &mut Thread,
    size: usize,
    write_header: impl FnOnce(&Thread, usize) -> Handle,
) -> Result<Handle> {
    let tlab = &thread.context().tlab;
    if let Some(address) = tlab.take(size) {
        return Ok(write_header(thread, address));
    }
    let is_sampled = sampling::distance_to_sample(thread)
        .is_some_and(|distance| tlab.meets_sample(size, distance));
    let address = allocate_past_end(thread, size)?;
    let object = write_header(thread, address);
    if is_sampled {
        (upcalls::get().on_allocation)(thread, Allocation::Sampled, object);
    }
    Ok(object)
}

fn allocate_past_end(thread: &mut Thread, size: usize) -> Result<usize> {
    let placement = match size {
        LARGE.. => Placement::Old,
        UNBUFFERED.. => Placement::Eden,
        _ => Placement::Buffer,
    };
    let tlab = &thread.context().tlab;
    tlab.remove_sample();
    let address = match tlab.take(size) {
        Some(address) => address,
        None => {
            let address = allocate_in(thread, size, placement)?;
            let tlab = &thread.context().tlab;
            tlab.assign_births();
            tlab.add_births(address..address + size);
            address
        }
    };
    if let Some(distance) = sampling::distance_to_sample(thread) {
        thread.context().tlab.place_sample(distance);
    }
    Ok(address)
}

fn obtain(thread: &mut Thread, size: usize, placement: Placement) -> Result<Range<usize>> {
    let memory = recorded::obtain(thread, size, placement).or_else(|| {
        references::await_finalisers(thread).then(|| recorded::obtain(thread, size, placement))?
    });
    let Some(memory) = memory else {
        thread.control.withdraw(Request::LOG_ALLOCATION);
        (upcalls::get().on_heap_exhausted)(thread, "Java heap space");
        return Err(refuse(thread, "Java heap space"));
    };
    HANDED_OUT.fetch_add(memory.len() as u64, Ordering::Relaxed);
    Ok(memory)
}

fn allocate_in(thread: &mut Thread, size: usize, placement: Placement) -> Result<usize> {
    let memory = obtain(thread, size, placement)?;
    // SAFETY: the range was just taken from a space, and no collection can start before we poll.
    unsafe { (memory.start as *mut u8).write_bytes(0, size) };
    let tlab = &thread.context().tlab;
    tlab.count(size);
    if placement == Placement::Buffer {
        tlab.reset(memory.start + size..memory.end);
    }
    Ok(memory.start)
}

/// Gives the thread a new TLAB with more than [`Tlab::SLACK`] bytes free.
pub fn refill_buffer(thread: &mut Thread) -> Result<()> {
    let least = Tlab::SLACK + layout::ALIGNMENT;
    let memory = obtain(thread, least, Placement::Buffer)?;
    let tlab = &thread.context().tlab;
    tlab.reset(memory);
    tlab.zero_ahead(layout::ALIGNMENT);
    Ok(())
}

#[cold]
fn refuse(thread: &mut Thread, reason: &str) -> Thrown {
    (upcalls::get().on_out_of_memory)(thread, reason);
    thread.throw_out_of_memory(reason)
}

/// The bytes that all threads have ever been given, with the free room in their buffers.
pub fn total_allocated() -> u64 {
    HANDED_OUT.load(Ordering::Relaxed)
}

/// A new instance on which no constructor has run. The caller has initialised the class.
pub fn new_instance(thread: &mut Thread, class: &'static Class) -> Result<Handle> {
    assert!(class.is_instantiable());
    loop {
        let size = class.instance_size();
        let object = allocate(thread, size, |thread, address| {
            // A redefinition may have added fields while the thread waited for the memory.
            let fits = class.instance_size() == size;
            // SAFETY: the memory is fresh.
            thread.handle(unsafe {
                if fits { write_header(address, class) } else { write_filler(address, size) }
            })
        })?;
        if object.class(thread) == class {
            return Ok(object);
        }
    }
}

pub fn new_array(
    thread: &mut Thread,
    array_class: &'static Class,
    length: usize,
) -> Result<Handle> {
    assert!(array_class.is_array());
    if length > MAX_ARRAY_LENGTH {
        return Err(refuse(thread, "Requested array size exceeds VM limit"));
    }
    allocate(thread, array_class.array_size(length), |thread, address| {
        // SAFETY: the memory is fresh.
        thread.handle(unsafe { write_array_header(address, array_class, length) })
    })
}

/// An array for an intrinsic stub, if the thread's buffer has room and no agent watches.
pub fn new_array_in_buffer<'t>(
    thread: &'t Thread,
    class: &Class,
    length: usize,
) -> Option<Obj<'t>> {
    let address = unwatched_buffer(thread)?.try_array(class, length)?;
    // SAFETY: the array is new, and no collection runs while the thread is borrowed.
    unsafe { Obj::at(address) }
}

/// Like [`new_array_in_buffer`], for a two-dimensional array.
pub fn new_rows_in_buffer(
    thread: &Thread,
    class: &Class,
    (rows, columns): (usize, usize),
) -> Option<usize> {
    let row_class = class.component()?;
    let spine_size = class.array_size(rows);
    let row_size = row_class.array_size(columns);
    let size = u32::try_from(rows.checked_mul(row_size)?).ok()? as usize + spine_size;
    let start = unwatched_buffer(thread)?.take(size)?;
    // SAFETY: the memory is fresh, and has room for the arrays one after another.
    let array =
        |offset, class, length| unsafe { write_array_header(start + offset, class, length) };
    let spine = array(0, class, rows);
    for row in 0..rows {
        spine.set_element(row, Some(array(spine_size + row * row_size, row_class, columns)));
    }
    Some(start)
}

fn unwatched_buffer(thread: &Thread) -> Option<&Tlab> {
    (!sampling::are_direct_watched()).then(|| &thread.context().tlab)
}

pub fn new_primitive_array(thread: &mut Thread, kind: Kind, length: usize) -> Result<Handle> {
    new_array(thread, model::primitive_array(kind), length)
}

/// Nested arrays, outermost length first. The class has at least that many dimensions.
pub fn new_multi_array(
    thread: &mut Thread,
    array_class: &'static Class,
    lengths: &[i32],
) -> Result<Handle> {
    if let Some(negative) = lengths.iter().find(|&&length| length < 0) {
        return Err(thread.throw(Exception::NegativeArraySize, negative));
    }
    let array = new_array(thread, array_class, lengths[0] as usize)?;
    if let (Some(component), [length, inner @ ..]) = (array_class.component(), lengths)
        && !inner.is_empty()
    {
        let row_size = size_of_rows(component, inner);
        for index in 0..*length as usize {
            recorded::between_rows(thread, index, row_size);
            thread.scope(|thread| {
                let element = new_multi_array(thread, component, inner)?;
                array.get(thread).set_element(index, Some(element.get(thread)));
                Ok(())
            })?;
        }
    }
    Ok(array)
}

/// The bytes that an array of these dimensions takes, with all its rows.
fn size_of_rows(class: &Class, lengths: &[i32]) -> usize {
    let [length, inner @ ..] = lengths else { return 0 };
    let row = class.component().map_or(0, |component| size_of_rows(component, inner));
    class.array_size(*length as usize).saturating_add(row.saturating_mul(*length as usize))
}

/// Allocates the `java.lang.Class` for `class` in the old space, with room for the static fields.
pub fn new_mirror(
    thread: &mut Thread,
    class_class: &'static Class,
    class: &'static Class,
) -> Result<Handle> {
    let size = class.mirror_size();
    let address = allocate_in(thread, size, Placement::Old)?;
    // SAFETY: the memory is fresh, and a mirror is at least as large as these offsets.
    unsafe {
        let mirror = write_header(address, class_class);
        mirror.write(layout::MIRRORED_CLASS, class.header_word());
        mirror.write(layout::MIRROR_SIZE, size as u32);
        Ok(thread.handle(mirror))
    }
}

/// Like [`clone_object`], if the buffer has room and no agent watches. The class has no finaliser.
pub fn clone_in_buffer<'t>(thread: &'t Thread, original: Obj) -> Option<Obj<'t>> {
    let size = original.size();
    let address = unwatched_buffer(thread)?.take(size)?;
    let [from, to] = [original.address(), address].map(|start| (start + layout::CLASS) as *mut u8);
    // SAFETY: the memory is fresh, and gets the class and all after it. Eden needs no card marks.
    unsafe {
        copy::atomic(to, from, size - layout::CLASS);
        Obj::at(address)
    }
}

/// A shallow copy, unlocked and with no identity hash yet. It is not registered for finalisation.
pub fn clone_object(thread: &mut Thread, original: Handle) -> Result<Handle> {
    let class = original.class(thread);
    let (copy, body) = if class.is_array() {
        let length = original.get(thread).length();
        (new_array(thread, class, length)?, layout::ELEMENTS)
    } else {
        (new_instance(thread, class)?, layout::FIELDS)
    };
    let from = original.get(thread);
    let to = copy.get(thread);
    let size = from.size() - body;
    let source = (from.address() + body) as *const u8;
    // SAFETY: the two objects have one class and one size.
    unsafe { copy::atomic((to.address() + body) as *mut u8, source, size) };
    spaces::mark_cards(to.address() + body..to.address() + body + size);
    Ok(copy)
}
