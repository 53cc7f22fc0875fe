//! What a thread is about to do to memory that another may share.

use std::fmt;
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use crate::heap::Obj;
use crate::model::{Class, Field};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    Read,
    Write,
    /// Entering a monitor, or initialising a class. It orders threads, and changes nothing that they could wait for.
    Acquire,
}

#[derive(Clone, Copy)]
pub enum Subject {
    Field(&'static Field),
    Element(&'static Class, usize),
    Monitor(&'static Class),
    /// A static initialiser is about to use a class. Which one does not matter.
    Class,
}

pub struct Access {
    pub usage: Use,
    pub subject: Subject,
    /// A hash of the address. After a collection it may mean other memory, which can only misguide the policy.
    pub cell: u64,
}

impl Access {
    /// `holder` is the object that has the subject, unless that is static.
    pub fn new(usage: Use, subject: Subject, holder: Option<Obj>) -> Self {
        let part = match subject {
            Subject::Field(field) => std::ptr::from_ref(field).addr(),
            Subject::Element(_, index) => index,
            Subject::Monitor(_) | Subject::Class => usize::MAX,
        };
        Self { usage, subject, cell: FxBuildHasher.hash_one((Obj::address_of(holder), part)) }
    }

    /// Whether the order of two such accesses to one cell can matter.
    pub fn conflicts_with(&self, other: Use) -> bool {
        self.usage != Use::Read || other != Use::Read
    }
}

impl fmt::Display for Access {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let verb = if self.usage == Use::Read { "reads" } else { "writes" };
        match self.subject {
            Subject::Field(field) => {
                write!(out, "{verb} {}.{}", field.class().source_name(), field.name())
            }
            Subject::Element(class, index) => {
                write!(out, "{verb} element {index} of a {}", class.source_name())
            }
            Subject::Monitor(class) => write!(out, "locks a {}", class.source_name()),
            Subject::Class => write!(out, "goes on initialising its class"),
        }
    }
}
