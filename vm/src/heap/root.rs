//! Long-lived references from outside the heap, and which of them keep their objects alive.
//!
//! Roots that point at young objects are listed, so a young collection does not pay for the others.

use std::sync::atomic::Ordering::{Relaxed, Release};
use std::sync::atomic::{AtomicBool, AtomicIsize};

use parking_lot::Mutex;

use super::{Handle, Obj, spaces};
use crate::model::{Root, Strength, Weak};
use crate::threads::{Thread, World};

static YOUNG: Mutex<Vec<&'static Root>> = Mutex::new(Vec::new());
static PINS: AtomicIsize = AtomicIsize::new(0);
static IS_MEMORY_SHORT: AtomicBool = AtomicBool::new(false);

impl Root {
    pub fn new(strength: Strength, object: Option<Obj>) -> &'static Root {
        let root = Root::empty(strength);
        root.set(object);
        root
    }

    /// Whether the root keeps its object alive, whatever becomes of any class.
    pub(super) fn is_strong(&self) -> bool {
        match self.strength() {
            Strength::Strong | Strength::Debugger => true,
            Strength::Pinnable => PINS.load(Relaxed) > 0 && !IS_MEMORY_SHORT.load(Relaxed),
            Strength::Kept => !IS_MEMORY_SHORT.load(Relaxed),
            Strength::Free | Strength::Weak | Strength::ClassOwned => false,
        }
    }

    /// Changes how many tools pin the pinnable roots. Taking the token ensures that no collection sees this change.
    pub fn count_pins(_in_vm: &Thread, change: isize) {
        PINS.fetch_add(change, Relaxed);
    }

    /// Runs `collect` with the roots that only tools keep strong treated as weak. Its argument says if there are any.
    pub(super) fn without_tools_pins<R>(_world: &World, collect: impl FnOnce(bool) -> R) -> R {
        let is_pin = |root: &Root| {
            root.is_strong() && matches!(root.strength(), Strength::Pinnable | Strength::Kept)
        };
        let has_pins = Root::all().any(is_pin);
        IS_MEMORY_SHORT.store(true, Relaxed);
        let result = collect(has_pins);
        IS_MEMORY_SHORT.store(false, Relaxed);
        result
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

    pub(crate) fn for_debugger(object: Obj) -> Self {
        Self(Root::new(Strength::Debugger, Some(object)))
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
