//! `jmethodID` and `jfieldID`: the kind of member, its class's id, and its index in that class.
//!
//! A class's id is never reused, so an id that has outlived its class names nothing.

use fathom_classfile::Access;

use super::epoch::Lifetime;
use super::{Class, ClassId, Field, MemberList, Method};

/// C code may take an id for an aligned pointer.
const INDEX_SHIFT: u32 = 3;
const CLASS_SHIFT: u32 = INDEX_SHIFT + u16::BITS;
const KIND_SHIFT: u32 = CLASS_SHIFT + u32::BITS;

/// Why a word is not the id of a member.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum BadId {
    Null,
    Invalid,
    Unloaded,
}

/// A method or a field.
pub trait Member: Sized + 'static {
    /// The C type of its id.
    const ID_TYPE: &str;
    /// Tells the ids of methods from those of fields.
    const KIND: usize;

    fn owner(&self) -> &'static Class;
    fn position(&self) -> usize;
    /// By position, retired ones too.
    fn all_of(class: &Class) -> MemberList<'_, Self>;
    fn is(&self, name: &str, descriptor: &str) -> bool;
    fn lifetime(&self) -> &Lifetime;

    fn id(&self) -> usize {
        let class = self.owner().id().0 as usize;
        Self::KIND << KIND_SHIFT | class << CLASS_SHIFT | self.position() << INDEX_SHIFT
    }

    #[inline]
    fn by_id(id: usize) -> Result<&'static Self, BadId> {
        if id >> KIND_SHIFT != Self::KIND || id.trailing_zeros() < INDEX_SHIFT {
            return Err(if id == 0 { BadId::Null } else { BadId::Invalid });
        }
        let class = Class::by_id(ClassId((id >> CLASS_SHIFT) as u32)).ok_or(BadId::Unloaded)?;
        Self::all_of(class).get(usize::from((id >> INDEX_SHIFT) as u16)).ok_or(BadId::Invalid)
    }
}

impl BadId {
    /// As in "native code passed …".
    pub fn describe<M: Member>(self) -> String {
        match self {
            Self::Null => format!("a null {}", M::ID_TYPE),
            Self::Invalid => format!("an invalid {}", M::ID_TYPE),
            Self::Unloaded => format!("the {} of a class that has been unloaded", M::ID_TYPE),
        }
    }
}

impl Member for Method {
    const ID_TYPE: &str = "jmethodID";
    const KIND: usize = 1;

    fn owner(&self) -> &'static Class {
        self.class()
    }

    fn position(&self) -> usize {
        self.index()
    }

    #[inline]
    fn all_of(class: &Class) -> MemberList<'_, Self> {
        class.all_methods()
    }

    fn is(&self, name: &str, descriptor: &str) -> bool {
        Method::is(self, name, descriptor)
    }

    fn lifetime(&self) -> &Lifetime {
        &self.lifetime
    }
}

impl Member for Field {
    const ID_TYPE: &str = "jfieldID";
    const KIND: usize = 2;

    fn owner(&self) -> &'static Class {
        self.class()
    }

    fn position(&self) -> usize {
        self.index()
    }

    #[inline]
    fn all_of(class: &Class) -> MemberList<'_, Self> {
        class.all_fields()
    }

    fn is(&self, name: &str, descriptor: &str) -> bool {
        self.name() == name && self.descriptor() == descriptor
    }

    fn lifetime(&self) -> &Lifetime {
        &self.lifetime
    }
}

/// Whether a member belongs to its class or to each instance.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Staticness {
    Static,
    Instance,
}

impl Staticness {
    pub fn of(access: Access) -> Self {
        if access.is_static() { Self::Static } else { Self::Instance }
    }

    /// As in HotSpot's messages.
    pub fn word(self) -> &'static str {
        if self == Self::Static { "static" } else { "non-static" }
    }
}
