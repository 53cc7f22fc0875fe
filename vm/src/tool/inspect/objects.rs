//! Identity hashes, strings, and the references with which a debugger keeps the objects that it has seen.

use super::category::Category;
use super::error::{Error, Result};
use crate::heap::Obj;
use crate::model::{Root, Strength};
use crate::runtime::strings;
use crate::tool::thread::{Handle, Thread};
use crate::{heap, threads};

impl Category {
    /// Refuses an object of any other category.
    pub fn require(self, thread: &Thread, object: Handle) -> Result<()> {
        self.open(thread, object).map(drop)
    }

    pub(crate) fn open<'t>(self, thread: &'t Thread, object: Handle) -> Result<Obj<'t>> {
        let object = object.get(thread);
        if Self::of(object.class()) == self { Ok(object) } else { Err(Error::Expected(self)) }
    }
}

/// What `System.identityHashCode` gives. It never changes, though the object moves.
pub fn identity_hash(thread: &Thread, object: Handle) -> u32 {
    object.get(thread).identity_hash(thread.raw())
}

/// The text of a `java.lang.String`. Unpaired surrogates become U+FFFD.
pub fn string_text(thread: &Thread, string: Handle) -> Result<String> {
    Category::String.open(thread, string).map(strings::to_rust)
}

/// Makes a `java.lang.String`, which is not interned.
pub fn new_string<'s>(thread: &mut Thread<'s>, text: &str) -> Result<Handle<'s>> {
    allocating(thread, |thread| strings::new(thread, text))
}

/// Turns the exception of a failed allocation into an error.
pub(super) fn allocating<'s>(
    thread: &mut Thread<'s>,
    allocate: impl FnOnce(&mut threads::Thread) -> threads::Result<heap::Handle>,
) -> Result<Handle<'s>> {
    let made = thread
        .raw_mut()
        .setting_exception_aside(|raw| allocate(raw).map_err(|_| raw.take_exception()));
    made.map(|raw| thread.wrap(raw)).map_err(|_| Error::OutOfMemory)
}

/// A weak reference that is strong between [`Pinnable::pin_all`] and [`Pinnable::unpin_all`].
///
/// A debugger keeps every object that it has seen while the program is suspended. Pinning them
/// this way costs the same however many there are. The pins are dropped before the VM would
/// throw an `OutOfMemoryError`.
pub struct Pinnable(&'static Root);

impl Pinnable {
    /// A reference to the handle's object.
    pub fn new(thread: &Thread, object: Handle) -> Self {
        Self(Root::new(Strength::Pinnable, Some(object.get(thread))))
    }

    /// Makes every such reference strong. Calls nest.
    pub fn pin_all(in_vm: &Thread) {
        Root::count_pins(in_vm.raw(), 1);
    }

    /// Undoes one call of [`Pinnable::pin_all`].
    pub fn unpin_all(in_vm: &Thread) {
        Root::count_pins(in_vm.raw(), -1);
    }

    /// A new handle, unless the object has been collected.
    pub fn upgrade<'s>(&self, thread: &Thread<'s>) -> Option<Handle<'s>> {
        thread.handle_of(self.0.get(thread.raw()))
    }

    /// Whether it refers to the handle's object.
    pub fn is(&self, thread: &Thread, object: Handle) -> bool {
        self.0.get(thread.raw()) == Some(object.get(thread))
    }

    pub(super) fn address(&self, thread: &Thread) -> Option<usize> {
        self.0.get(thread.raw()).map(Obj::address)
    }

    /// Whether a collection has cleared it.
    pub fn is_collected(&self) -> bool {
        self.0.address() == 0
    }
}

impl Drop for Pinnable {
    fn drop(&mut self) {
        self.0.free();
    }
}

/// Keeps an object until it is dropped, or until the program would run out of memory.
pub struct Kept(&'static Root);

impl Kept {
    /// Keeps the handle's object.
    pub fn new(thread: &Thread, object: Handle) -> Self {
        Self(Root::new(Strength::Kept, Some(object.get(thread))))
    }
}

impl Drop for Kept {
    fn drop(&mut self) {
        self.0.free();
    }
}

/// An exception's class and message.
pub fn describe_exception(thread: &Thread, exception: Handle) -> Result<String> {
    Ok(crate::runtime::exceptions::describe(Category::Throwable.open(thread, exception)?))
}
