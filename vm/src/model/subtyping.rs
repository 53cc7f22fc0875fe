//! Subtype tests (JVMS 6.5, `checkcast`).
//!
//! A class has a display of its first superclasses, so most tests are one comparison. Compiled code finds
//! interfaces through a small hash table, and searches only where two of them collide.

use std::mem::offset_of;
use std::sync::atomic::Ordering;

use super::Class;

/// Superclasses up to this depth are found by one comparison.
pub(super) const DISPLAY: usize = 8;

pub(super) const INTERFACE_HASHES: usize = 32;

/// How compiled code tells whether a class is a subtype of a given one.
#[derive(Clone, Copy)]
pub enum TypeTest {
    /// The type has no proper subtypes, so the classes are compared directly.
    Same,
    /// A class is a subtype if it holds the type's header word at this offset.
    WordAt(usize),
    /// As above, but [`Class::CROWDED`] at that offset marks a hash collision, which needs a search.
    SharedWordAt(usize),
    Search,
}

pub(super) fn hash_interfaces(interfaces: &[&'static Class]) -> [u32; INTERFACE_HASHES] {
    let mut words = [0; INTERFACE_HASHES];
    for interface in interfaces {
        let word = &mut words[interface.id().0 as usize % INTERFACE_HASHES];
        *word = if *word == 0 { interface.header_word() } else { Class::CROWDED };
    }
    words
}

impl Class {
    pub(crate) const CROWDED: u32 = 1;
    pub(crate) const DISPLAY_LENGTH: usize = DISPLAY;

    pub(crate) fn type_test(&self) -> TypeTest {
        let word = |index: usize| index * size_of::<u32>();
        match usize::from(self.display_index) {
            _ if self.element_type().access().is_final() => TypeTest::Same,
            _ if self.is_interface() => TypeTest::SharedWordAt(
                offset_of!(Self, interfaces_by_hash)
                    + word(self.id().0 as usize % INTERFACE_HASHES),
            ),
            index @ ..DISPLAY => TypeTest::WordAt(offset_of!(Self, display) + word(index)),
            _ => TypeTest::Search,
        }
    }

    /// Whether a value of this type may be assigned to a variable of type `other`.
    #[inline(always)]
    pub fn is_subtype_of(&self, other: &Class) -> bool {
        match self.display.get(other.display_index as usize) {
            Some(ancestor) => ancestor.load(Ordering::Relaxed) == other.header_word(),
            None => self == other || self.is_distant_subtype_of(other),
        }
    }

    fn is_distant_subtype_of(&self, other: &Class) -> bool {
        match (self.component(), other.component()) {
            _ if other.is_interface() => self.all_interfaces().contains(&other),
            (Some(mine), Some(theirs)) => !mine.is_primitive() && mine.is_subtype_of(theirs),
            (_, Some(_)) => false,
            (_, None) => self
                .superclass()
                .is_some_and(|parent| parent.superclass_chain().any(|class| class == other)),
        }
    }
}
