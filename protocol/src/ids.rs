//! Ids and code locations. Zero is the null id.
//!
//! Strings, arrays, class loaders, class objects and modules are plain [`ObjectId`]s. Only the VM
//! can tell whether an id from the wire is of the kind that a command needs.

use crate::{DecodeError, Reader, TypeTag, Wire};

/// The width in bytes of every id that this crate reads and writes.
pub const ID_BYTES: i32 = 8;

macro_rules! ids {
    ($($(#[$meta:meta])* $name:ident($repr:ty);)*) => {$(
        $(#[$meta])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub $repr);

        impl $name {
            /// The id of nothing.
            pub const NULL: Self = Self(0);

            /// Whether it is [`Self::NULL`].
            pub fn is_null(self) -> bool {
                self == Self::NULL
            }
        }

        impl Wire for $name {
            fn encode(&self, out: &mut Vec<u8>) {
                self.0.encode(out);
            }

            fn decode(input: &mut Reader<'_>) -> Result<Self, DecodeError> {
                input.read().map(Self)
            }
        }
    )*};
}

ids! {
    /// Any object in the heap.
    ObjectId(u64);
    /// The id of a `java.lang.Thread` object.
    ThreadId(u64);
    /// The id of a `java.lang.ThreadGroup` object.
    ThreadGroupId(u64);
    /// A class, an interface or an array type.
    ReferenceTypeId(u64);
    /// Unique within the declaring type. In a location, null means an obsolete method.
    MethodId(u64);
    /// Unique within the declaring type.
    FieldId(u64);
    /// Valid until its thread next runs.
    FrameId(u64);
    /// An event request. Null in an event that nobody asked for.
    RequestId(i32);
}

impl From<ThreadId> for ObjectId {
    fn from(thread: ThreadId) -> Self {
        Self(thread.0)
    }
}

impl From<ThreadGroupId> for ObjectId {
    fn from(group: ThreadGroupId) -> Self {
        Self(group.0)
    }
}

records! {
    /// A bytecode in a method.
    #[derive(Copy, Eq, Hash)]
    Location {
        type_tag: TypeTag,
        class: ReferenceTypeId,
        method: MethodId,
        /// The bytecode index, or [`Location::NATIVE_INDEX`].
        index: i64,
    }
}

impl Location {
    /// The index of a frame in a native method.
    pub const NATIVE_INDEX: i64 = -1;
}

/// "No location" has zero for its class, method and index. Its type tag means nothing: any is
/// accepted, and a valid one is written for clients that look at the tag first.
impl Wire for Option<Location> {
    fn encode(&self, out: &mut Vec<u8>) {
        let nowhere = Location {
            type_tag: TypeTag::Class,
            class: ReferenceTypeId::NULL,
            method: MethodId::NULL,
            index: 0,
        };
        self.unwrap_or(nowhere).encode(out);
    }

    fn decode(input: &mut Reader<'_>) -> Result<Self, DecodeError> {
        let type_tag: u8 = input.read()?;
        let class: ReferenceTypeId = input.read()?;
        let method = input.read()?;
        let index = input.read()?;
        if class.is_null() {
            return Ok(None);
        }
        Ok(Some(Location { type_tag: type_tag.try_into()?, class, method, index }))
    }
}
