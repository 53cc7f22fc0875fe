//! Long-lived references from outside the heap.
//!
//! Each is a [`Root`] with a fixed address. Roots that point at young objects are listed, so a young
//! collection does not pay for the others. Root memory is reused but never freed.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicIsize, AtomicU8, AtomicUsize};

use parking_lot::Mutex;

use super::{Handle, Obj, spaces};
use crate::threads::{Thread, World};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(u8)]
pub enum Strength {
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
}

#[repr(C)]
#[derive(Default)]
pub struct Root {
    object: AtomicUsize,
    strength: AtomicU8,
    listed_as_young: AtomicBool,
}

const CHUNK: usize = 1024;

struct Table {
    /// By address.
    chunks: Vec<&'static [Root]>,
    free: Vec<&'static Root>,
}

static TABLE: Mutex<Table> = Mutex::new(Table { chunks: Vec::new(), free: Vec::new() });
static YOUNG: Mutex<Vec<&'static Root>> = Mutex::new(Vec::new());
static PINS: AtomicIsize = AtomicIsize::new(0);
static IS_MEMORY_SHORT: AtomicBool = AtomicBool::new(false);

impl Root {
    pub fn new(strength: Strength, object: Option<Obj>) -> &'static Root {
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
        root.set(object);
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
        use Strength::*;
        [Free, Strong, Weak, ClassOwned, Pinnable, Kept][self.strength.load(Relaxed) as usize]
    }

    /// Whether the root keeps its object alive, whatever becomes of any class.
    pub(super) fn is_strong(&self) -> bool {
        match self.strength() {
            Strength::Strong => true,
            Strength::Pinnable => PINS.load(Relaxed) > 0 && !IS_MEMORY_SHORT.load(Relaxed),
            Strength::Kept => !IS_MEMORY_SHORT.load(Relaxed),
            Strength::Free | Strength::Weak | Strength::ClassOwned => false,
        }
    }

    /// Changes how many tools pin the pinnable roots. The token keeps a collection from seeing both.
    pub fn count_pins(_in_vm: &Thread, change: isize) {
        PINS.fetch_add(change, Relaxed);
    }

    /// Runs `collect` while pinned and kept roots are weak, and tells it whether there are any.
    pub(super) fn without_tools_pins<R>(_world: &World, collect: impl FnOnce(bool) -> R) -> R {
        let is_pin = |root: &Root| root.is_strong() && root.strength() != Strength::Strong;
        let has_pins = Root::all().any(is_pin);
        IS_MEMORY_SHORT.store(true, Relaxed);
        let result = collect(has_pins);
        IS_MEMORY_SHORT.store(false, Relaxed);
        result
    }

    #[inline(always)]
    pub fn slot(&self) -> *mut usize {
        self.object.as_ptr()
    }

    #[inline(always)]
    pub fn get<'t>(&self, _in_vm: &'t Thread) -> Option<Obj<'t>> {
        // SAFETY: the collector keeps the slot current, and the token keeps the collector away.
        unsafe { Obj::at(self.address()) }
    }

    #[inline(always)]
    pub fn address(&self) -> usize {
        self.object.load(Acquire)
    }

    /// A handle that is this very root, so that it needs no scope. Not for weak roots.
    pub fn handle(&self, _in_vm: &Thread) -> Option<Handle> {
        // SAFETY: this is a root slot, and the token shows that we are in the VM.
        unsafe { Handle::from_slot(self.slot()) }
    }

    pub fn set(&'static self, object: Option<Obj>) {
        self.set_address(Obj::address_of(object));
    }

    pub(super) fn set_address(&'static self, address: usize) {
        self.object.store(address, Release);
        if spaces::is_young(address) && !self.listed_as_young.swap(true, Relaxed) {
            YOUNG.lock().push(self);
        }
    }

    /// Empties the list of roots that may point at young objects. Setting one lists it again.
    pub(super) fn take_young() -> Vec<&'static Root> {
        let roots = std::mem::take(&mut *YOUNG.lock());
        roots.iter().for_each(|root| root.listed_as_young.store(false, Relaxed));
        roots
    }

    pub(crate) fn all() -> impl Iterator<Item = &'static Root> {
        TABLE.lock().chunks.clone().into_iter().flatten()
    }
}

/// Keeps an object alive until it is dropped. It may be sent to, and dropped on, any thread.
pub struct Global(&'static Root);

impl Global {
    pub fn new(thread: &Thread, object: Handle) -> Self {
        Self::of(object.get(thread))
    }

    pub(crate) fn of(object: Obj) -> Self {
        Self(Root::new(Strength::Strong, Some(object)))
    }

    /// A new handle in the thread's current scope.
    pub fn handle(&self, thread: &Thread) -> Handle {
        thread.handle(self.get(thread))
    }

    pub fn is(&self, thread: &Thread, object: Handle) -> bool {
        self.get(thread) == object.get(thread)
    }

    pub(crate) fn get<'t>(&self, thread: &'t Thread) -> Obj<'t> {
        self.0.get(thread).expect("a strong root is never cleared")
    }
}

impl Drop for Global {
    fn drop(&mut self) {
        self.0.free();
    }
}

/// Follows an object without keeping it alive.
pub struct Weak(&'static Root);

impl Weak {
    pub fn new(thread: &Thread, object: Handle) -> Self {
        Self::of(object.get(thread))
    }

    pub(crate) fn of(object: Obj) -> Self {
        Self(Root::new(Strength::Weak, Some(object)))
    }

    /// A new handle in the thread's current scope, unless the object has been collected.
    pub fn upgrade(&self, thread: &Thread) -> Option<Handle> {
        self.get(thread).map(|object| thread.handle(object))
    }

    pub fn is(&self, thread: &Thread, object: Handle) -> bool {
        self.get(thread) == Some(object.get(thread))
    }

    pub fn is_collected(&self) -> bool {
        self.0.address() == 0
    }

    pub(crate) fn get<'t>(&self, thread: &'t Thread) -> Option<Obj<'t>> {
        self.0.get(thread)
    }

    pub(crate) fn root(&self) -> &'static Root {
        self.0
    }
}

impl Drop for Weak {
    fn drop(&mut self) {
        self.0.free();
    }
}
