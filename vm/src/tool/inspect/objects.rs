//! What any object can be asked, strings, and references that a tool can pin all at once.

use super::{Error, Result};
use crate::heap::{Handle, Obj};
use crate::model::{Class, Root, Strength, known};
use crate::runtime::strings;
use crate::threads;
use crate::threads::Thread;

/// The kinds of object that tools treat specially.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Category {
    Array,
    String,
    Class,
    Loader,
    Module,
    Thread,
    ThreadGroup,
    Throwable,
    Other,
}

impl Category {
    /// The category of the instances of `class`.
    pub fn of(class: &Class) -> Self {
        if class.is_array() {
            return Self::Array;
        }
        let roots = [
            (&known::STRING, Self::String),
            (&known::CLASS, Self::Class),
            (&known::LOADER, Self::Loader),
            (&known::MODULE, Self::Module),
            (&known::THREAD, Self::Thread),
            (&known::THREAD_GROUP, Self::ThreadGroup),
            (&known::THROWABLE, Self::Throwable),
        ];
        let found = roots.into_iter().find(|(root, _)| root.is_supertype_of(class));
        found.map_or(Self::Other, |(_, category)| category)
    }

    /// Refuses an object of any other category.
    pub fn require(self, thread: &Thread, object: Handle) -> Result<()> {
        self.open(thread, object).map(drop)
    }

    pub(super) fn open(self, thread: &Thread, object: Handle) -> Result<Obj<'_>> {
        let object = object.get(thread);
        if Self::of(object.class()) == self { Ok(object) } else { Err(Error::Expected(self)) }
    }
}

/// What `System.identityHashCode` gives. It never changes, though the object moves.
pub fn identity_hash(thread: &Thread, object: Handle) -> u32 {
    object.get(thread).identity_hash(thread)
}

/// Unpaired surrogates become U+FFFD.
pub fn string_text(thread: &Thread, string: Handle) -> Result<String> {
    Category::String.open(thread, string).map(strings::to_rust)
}

pub fn new_string(thread: &mut Thread, text: &str) -> Result<Handle> {
    allocating(thread, |thread| strings::new(thread, text))
}

/// Turns the exception of a failed allocation into an error.
pub(super) fn allocating(
    thread: &mut Thread,
    allocate: impl FnOnce(&mut Thread) -> threads::Result<Handle>,
) -> Result<Handle> {
    thread.setting_exception_aside(|thread| {
        allocate(thread).map_err(|_| {
            thread.take_exception();
            Error::OutOfMemory
        })
    })
}

/// A weak reference that is strong between [`Pinnable::pin_all`] and [`Pinnable::unpin_all`].
///
/// A debugger keeps every object that it has seen while the program is suspended. Pinning them
/// this way costs the same however many there are. The pins give way before memory runs out.
pub struct Pinnable(&'static Root);

impl Pinnable {
    pub fn new(thread: &Thread, object: Handle) -> Self {
        Self(Root::new(Strength::Pinnable, Some(object.get(thread))))
    }

    /// Calls nest. The token shows that no collection is under way.
    pub fn pin_all(in_vm: &Thread) {
        Root::count_pins(in_vm, 1);
    }

    /// Undoes one call of [`Pinnable::pin_all`].
    pub fn unpin_all(in_vm: &Thread) {
        Root::count_pins(in_vm, -1);
    }

    /// A new handle, unless the object has been collected.
    pub fn upgrade(&self, thread: &Thread) -> Option<Handle> {
        thread.handle_of(self.0.get(thread))
    }

    pub fn is(&self, thread: &Thread, object: Handle) -> bool {
        self.0.get(thread) == Some(object.get(thread))
    }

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
    pub fn new(thread: &Thread, object: Handle) -> Self {
        Self(Root::new(Strength::Kept, Some(object.get(thread))))
    }
}

impl Drop for Kept {
    fn drop(&mut self) {
        self.0.free();
    }
}
