//! Java values whose references are tied to a handle scope.

use fathom_classfile::Kind;

use super::thread::{Handle, Thread};
use crate::heap;

macro_rules! values {
    ($($(#[$doc:meta])* $variant:ident($type:ty),)*) => {
        /// A Java value. An object in it lasts until the scope `'s` ends.
        #[derive(Clone, Copy, Debug)]
        pub enum Value<'s> {
            /// The result of a `void` method.
            Void,
            $($(#[$doc])* $variant($type),)*
            /// A reference, or null.
            Object(Option<Handle<'s>>),
        }

        impl<'s> Value<'s> {
            /// A handle in `raw` belongs to the thread's current scope or an outer one.
            pub(super) fn from_raw(thread: &Thread<'s>, raw: heap::Value) -> Self {
                match raw {
                    heap::Value::Void => Self::Void,
                    $(heap::Value::$variant(value) => Self::$variant(value),)*
                    heap::Value::Object(object) => Self::Object(object.map(|raw| thread.wrap(raw))),
                }
            }

            pub(super) fn raw(self) -> heap::Value {
                match self {
                    Self::Void => heap::Value::Void,
                    $(Self::$variant(value) => heap::Value::$variant(value),)*
                    Self::Object(object) => heap::Value::Object(object.map(Handle::raw)),
                }
            }
        }

        $(impl From<$type> for Value<'_> {
            fn from(value: $type) -> Self {
                Self::$variant(value)
            }
        })*
    };
}

values! {
    /// A `boolean`.
    Boolean(bool),
    /// A `byte`.
    Byte(i8),
    /// A `char`.
    Char(u16),
    /// A `short`.
    Short(i16),
    /// An `int`.
    Int(i32),
    /// A `long`.
    Long(i64),
    /// A `float`.
    Float(f32),
    /// A `double`.
    Double(f64),
}

impl<'s> Value<'s> {
    /// The null reference.
    pub const NULL: Self = Self::Object(None);

    /// Its type, where all references count as one.
    pub fn kind(self) -> Kind {
        self.raw().kind()
    }

    /// The object, unless this is null or a primitive.
    pub fn object(self) -> Option<Handle<'s>> {
        match self {
            Self::Object(object) => object,
            _ => None,
        }
    }
}

impl<'s> From<Option<Handle<'s>>> for Value<'s> {
    fn from(object: Option<Handle<'s>>) -> Self {
        Self::Object(object)
    }
}

impl<'s> From<Handle<'s>> for Value<'s> {
    fn from(object: Handle<'s>) -> Self {
        Self::Object(Some(object))
    }
}

impl From<()> for Value<'_> {
    fn from((): ()) -> Self {
        Self::Void
    }
}
