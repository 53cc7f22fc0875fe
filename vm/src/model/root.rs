//! The slots through which metadata, tools and C code refer to objects.
//!
//! A root has a fixed address, and the collector updates what it holds. Its memory is reused but never
//! freed. `heap::root` reads and writes the object.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicU8, AtomicUsize};

use num_enum::FromPrimitive;
use parking_lot::Mutex;

#[derive(Clone, Copy, PartialEq, Eq, Debug, FromPrimitive)]
#[repr(u8)]
pub enum Strength {
    #[num_enum(default)]
    Free,
    Strong,
    /// Cleared once the object is unreachable.
    Weak,
    /// Strong for as long as the class that holds it is loaded.
    ClassOwned,
    /// Weak, but strong while a tool pins all such roots at once.
    Pinnable,
    /// Strong, for a tool's convenience. Like a pinned one, it is cleared before memory runs out.
    Kept,
    /// Strong, because a debugger has disabled the object's collection or a replay must not decide it. The search for leaks leaves it out.
    Debugger,
}

#[repr(C)]
#[derive(Default)]
pub struct Root {
    pub(crate) object: AtomicUsize,
    strength: AtomicU8,
    /// Whether the heap has it on its list of roots that may point at young objects.
    pub(crate) listed_as_young: AtomicBool,
}

const CHUNK: usize = 1024;

struct Table {
    /// By address.
    chunks: Vec<&'static [Root]>,
    free: Vec<&'static Root>,
}

static TABLE: Mutex<Table> = Mutex::new(Table { chunks: Vec::new(), free: Vec::new() });

impl Root {
    /// A root that holds null.
    pub fn empty(strength: Strength) -> &'static Root {
        let mut table = TABLE.lock();
        let root = table.free.pop().unwrap_or_else(|| {
            let chunk: &'static [Root] = Vec::leak((0..CHUNK).map(|_| Root::default()).collect());
            let index = table.chunks.partition_point(|other| other.as_ptr() < chunk.as_ptr());
            table.chunks.insert(index, chunk);
            table.free.extend(chunk[1..].iter().rev());
            &chunk[0]
        });
        drop(table);
        root.strength.store(strength as u8, Relaxed);
        root.object.store(0, Release);
        root
    }

    /// The root with this address, if there is one in use.
    pub fn find(slot: *mut usize) -> Option<&'static Root> {
        let table = TABLE.lock();
        let after = table.chunks.partition_point(|chunk| chunk.as_ptr().addr() <= slot.addr());
        let chunk = table.chunks[after.checked_sub(1)?];
        let index = (slot.addr() - chunk.as_ptr().addr()) / size_of::<Root>();
        let root = chunk.get(index).filter(|root| root.slot() == slot);
        root.filter(|root| root.strength() != Strength::Free)
    }

    /// May be called in any state. The collector clears the object, as it may be updating it now.
    pub fn free(&'static self) {
        if self.strength.swap(Strength::Free as u8, Relaxed) != Strength::Free as u8 {
            TABLE.lock().free.push(self);
        }
    }

    pub fn strength(&self) -> Strength {
        self.strength.load(Relaxed).into()
    }

    #[inline(always)]
    pub fn slot(&self) -> *mut usize {
        self.object.as_ptr()
    }

    #[inline(always)]
    pub fn address(&self) -> usize {
        self.object.load(Acquire)
    }

    pub(crate) fn all() -> impl Iterator<Item = &'static Root> {
        TABLE.lock().chunks.clone().into_iter().flatten()
    }
}

/// Follows an object without keeping it alive.
pub struct Weak(pub(crate) &'static Root);

impl Drop for Weak {
    fn drop(&mut self) {
        self.0.free();
    }
}
