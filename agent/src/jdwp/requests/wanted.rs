//! The thread or the instance that a request is about.

use fathom_protocol::ObjectId;
use fathom_vm::tool::replay::ObjectName;
use fathom_vm::tool::{Handle, Thread, Weak};

use crate::jdwp::ids::Ids;
use crate::jdwp::refusal::Result;

pub enum Wanted {
    Object(Weak),
    /// A replay has gone back to before the object was made.
    Named(ObjectName),
}

impl Wanted {
    /// `found` is what looking the id up has given.
    pub fn new(
        ids: &Ids,
        thread: &Thread,
        id: impl Into<ObjectId>,
        found: Result<Handle>,
    ) -> Result<Self> {
        match found {
            Ok(object) => Ok(Self::Object(Weak::new(thread, object))),
            Err(refusal) => ids.dormant_name(id).map(Self::Named).ok_or(refusal),
        }
    }

    pub fn is(&self, thread: &Thread, object: Handle) -> bool {
        match self {
            Self::Object(wanted) => wanted.is(thread, object),
            Self::Named(name) => ObjectName::of(thread, object) == Some(*name),
        }
    }

    pub fn upgrade<'s>(&self, thread: &Thread<'s>) -> Option<Handle<'s>> {
        match self {
            Self::Object(wanted) => wanted.upgrade(thread),
            Self::Named(_) => None,
        }
    }
}
