//! Critical regions, which never hold off a collection or a debugger.
//!
//! An old array is pinned if the heap allows. Any other is copied, and only the elements that C has
//! changed are written back, so what another thread has written to the rest is not lost. The regions
//! that a thread has open on one array share their memory, as they do when it is pinned. A young array
//! that is copied over and over, such as a stream's buffer, is aged by early collections until it can
//! be pinned.

use std::cell::{Cell, RefCell};
use std::ops::Range;
use std::rc::Rc;

use super::arguments::Out;
use super::arrays::{ABORT, COMMIT};
use super::buffers::{Loan, OwnedCopy};
use super::{Ref, arrays, entry_points};
use crate::heap;
use crate::heap::{Cause, Handle, Obj, Pin, SharedSlice};
use crate::jni::recorded;
use crate::model::Weak;
use crate::replay;
use crate::threads::{Attached, Result, Thread};

/// The critical regions of one thread.
#[derive(Default)]
pub struct Regions {
    open: RefCell<Vec<Region>>,
    /// The copies that were released with `JNI_COMMIT`, which C may go on using. No later region shares one.
    committed: RefCell<Vec<Region>>,
    copies: Copies,
}

struct Region {
    memory: Rc<Memory>,
    /// Whether `isCopy` has told C that this is a copy. Only then does the release mode matter. Other code is written
    /// for HotSpot, which never copies, and gets HotSpot's behaviour.
    is_known_copy: bool,
}

struct Memory {
    /// What C was given.
    elements: *mut u8,
    array: Weak,
    backing: Backing,
}

enum Backing {
    Pinned {
        _pin: Pin,
    },
    /// With the elements as they were when the copy and the array last agreed.
    Copied {
        copy: OwnedCopy,
        original: RefCell<Box<[u8]>>,
    },
}

impl Memory {
    fn new(thread: &mut Thread, array: Handle) -> Result<Self> {
        let (elements, backing) = match pin(thread, array) {
            Some(pin) => {
                (array.get(thread).elements_address() as *mut u8, Backing::Pinned { _pin: pin })
            }
            None => {
                let original = bytes_of(array.get(thread)).to_vec().into_boxed_slice();
                let copy = OwnedCopy::new(thread, &original, Loan::Critical, array.into())?;
                (copy.as_ptr(), Backing::Copied { copy, original: RefCell::new(original) })
            }
        };
        Ok(Self { elements, array: Weak::new(thread, array), backing })
    }

    fn is_copy(&self) -> bool {
        matches!(self.backing, Backing::Copied { .. })
    }

    /// Stores the elements that C has changed since the copy and the array last agreed.
    /// Gives the range of bytes that those lie in.
    fn write_back(&self, thread: &Thread) -> Range<usize> {
        let mut written = 0..0;
        let Backing::Copied { copy, original } = &self.backing else { return written };
        let Some(array) = self.array.get(thread) else { return written };
        let mut original = original.borrow_mut();
        let mut offset = 0;
        copy.bytes().in_pieces(|piece| {
            let before = &mut original[offset..offset + piece.len()];
            if before != piece {
                let changed = recorded::changed_range(before, piece);
                let start = if written.is_empty() { offset + changed.start } else { written.start };
                written = start..offset + changed.end;
                match array.class().element_size() {
                    1 => write_changed::<1>(array, offset, before, piece),
                    2 => write_changed::<2>(array, offset, before, piece),
                    4 => write_changed::<4>(array, offset, before, piece),
                    _ => write_changed::<8>(array, offset, before, piece),
                }
                before.copy_from_slice(piece);
            }
            offset += piece.len();
        });
        written
    }
}

impl Attached for Regions {}

impl Regions {
    pub fn of(thread: &Thread) -> &Self {
        thread.context().native.critical.get()
    }

    /// Whether C has been given this address for this array, and may still release it.
    pub fn has_lent(&self, thread: &Thread, array: Obj, elements: *mut u8) -> bool {
        let is_it = |region: &Region| {
            region.memory.elements == elements && region.memory.array.get(thread) == Some(array)
        };
        self.open.borrow().iter().chain(&*self.committed.borrow()).any(is_it)
    }

    /// Gives the range of the array's bytes that it has written.
    fn release(
        &self,
        thread: &Thread,
        array: Option<Obj>,
        elements: *mut u8,
        mode: i32,
    ) -> Range<usize> {
        let Some(region) = self.take(thread, array, elements) else { return 0..0 };
        let is_discarded = mode == ABORT && region.is_known_copy;
        let written = if is_discarded { 0..0 } else { region.memory.write_back(thread) };
        if region.memory.array.get(thread) != array && !written.is_empty() {
            replay::refuse("the release of a critical region with another array");
        }
        if mode == COMMIT && region.memory.is_copy() {
            self.keep_committed(region);
        }
        written
    }

    fn take(&self, thread: &Thread, array: Option<Obj>, elements: *mut u8) -> Option<Region> {
        let mut open = self.open.borrow_mut();
        let is_at = |region: &Region| region.memory.elements == elements;
        if let Some(index) = open.iter().rposition(is_at) {
            return Some(open.remove(index));
        }
        let mut committed = self.committed.borrow_mut();
        if let Some(index) = committed.iter().rposition(is_at) {
            return Some(committed.remove(index));
        }
        // HotSpot ignores the pointer, so some libraries pass one that they have advanced.
        let index = open.iter().rposition(|region| region.memory.array.get(thread) == array)?;
        Some(open.remove(index))
    }

    /// Keeps a copy that was released with `JNI_COMMIT`. HotSpot treats that mode as final, so code
    /// written for it may never release the copy again. The list is therefore bounded, and first drops
    /// those that C does not know are copies.
    fn keep_committed(&self, region: Region) {
        const MAX_UNKNOWN: usize = 8;
        const MAX_KEPT: usize = 256;
        let mut committed = self.committed.borrow_mut();
        let oldest_unknown = committed.iter().position(|region| !region.is_known_copy);
        match oldest_unknown {
            Some(oldest) if committed.len() >= MAX_UNKNOWN => drop(committed.remove(oldest)),
            _ if committed.len() >= MAX_KEPT => drop(committed.remove(0)),
            _ => {}
        }
        committed.push(region);
    }
}

/// The addresses of the young arrays that a thread has copied of late, each with the bytes that it has cost.
#[derive(Default)]
struct Copies([Cell<(usize, usize)>; 7]);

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

fn pin(thread: &mut Thread, array: Handle) -> Option<Pin> {
    // What C writes must reach the array at a logged moment.
    if replay::is_logged(thread) {
        return None;
    }
    Pin::new(array.get(thread)).or_else(|| {
        if Regions::of(thread).copies.is_one_too_many(array.get(thread)) {
            heap::collect_early(thread, Cause::CriticalArray);
        }
        Pin::new(array.get(thread))
    })
}

fn bytes_of(array: Obj<'_>) -> SharedSlice<'_, u8> {
    array.element_bytes().expect("a critical region is of a primitive array")
}

/// Stores the elements in which `after` differs from `before`. Both start at this byte of the array.
fn write_changed<const SIZE: usize>(array: Obj, offset: usize, before: &[u8], after: &[u8]) {
    let bytes = bytes_of(array);
    let pairs = before.as_chunks::<SIZE>().0.iter().zip(after.as_chunks::<SIZE>().0);
    for (index, (_, new)) in pairs.enumerate().filter(|(_, (old, new))| old != new) {
        bytes.write(offset + index * SIZE, new);
    }
}

entry_points! {
    fn get(thread: &mut Thread, array: Ref, is_copy: Out<bool>) -> Result<*mut u8> {
        let array = arrays::primitive_array(thread, array)?;
        if replay::lacks_c() {
            return Ok(std::ptr::null_mut());
        }
        let shared = {
            let open = Regions::of(thread).open.borrow();
            let same = open.iter().find(|region| region.memory.array.is(thread, array));
            same.map(|region| region.memory.clone())
        };
        let memory = match shared {
            Some(memory) => memory,
            None => Rc::new(Memory::new(thread, array)?),
        };
        let elements = memory.elements;
        is_copy.set(memory.is_copy());
        let region = Region { is_known_copy: memory.is_copy() && is_copy.is_wanted(), memory };
        Regions::of(thread).open.borrow_mut().push(region);
        Ok(elements)
    }

    fn release(thread: &mut Thread, array: Ref, elements: *mut u8, mode: i32) {
        let written = Regions::of(thread).release(thread, array.peek(thread), elements, mode);
        if let Some(array) = array.peek(thread).filter(|array| array.element_bytes().is_some()) {
            recorded::array_written(thread, array, written);
        }
    }
}
