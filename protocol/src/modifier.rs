//! The modifiers of an event request. They apply in the order in which they are listed.

use crate::{
    DecodeError, FieldId, Location, ObjectId, Reader, ReferenceTypeId, StepDepth, StepSize,
    ThreadId, Wire,
};

macro_rules! modifiers {
    ($($(#[$meta:meta])* $kind:literal $name:ident { $($field:ident: $type:ty),* })*) => {
        /// A filter on the events that a request reports.
        #[derive(Clone, Debug, PartialEq, Eq)]
        pub enum Modifier {
            $($(#[$meta])* $name { $($field: $type),* },)*
        }

        impl Wire for Modifier {
            fn encode(&self, out: &mut Vec<u8>) {
                match self {
                    $(Self::$name { $($field),* } => {
                        out.push($kind);
                        $($field.encode(out);)*
                    })*
                }
            }

            fn decode(input: &mut Reader<'_>) -> Result<Self, DecodeError> {
                match input.read::<u8>()? {
                    $($kind => Ok(Self::$name { $($field: input.read()?),* }),)*
                    kind => Err(DecodeError::BadConstant { name: "modifier", value: kind.into() }),
                }
            }
        }
    };
}

modifiers! {
    /// Reports only the occurrence with this number, counting from one.
    1 Count { count: i32 }
    /// Reserved by the specification; it filters nothing.
    2 Conditional { expression: i32 }
    3 ThreadOnly { thread: ThreadId }
    /// The class and its subtypes.
    4 ClassOnly { class: ReferenceTypeId }
    /// A dotted class name, which may begin or end with `*`.
    5 ClassMatch { pattern: String }
    6 ClassExclude { pattern: String }
    7 LocationOnly { location: Location }
    /// A null class stands for every exception.
    8 ExceptionOnly { class: ReferenceTypeId, caught: bool, uncaught: bool }
    9 FieldOnly { class: ReferenceTypeId, field: FieldId }
    10 Step { thread: ThreadId, size: StepSize, depth: StepDepth }
    11 InstanceOnly { object: ObjectId }
    12 SourceNameMatch { pattern: String }
    13 PlatformThreadsOnly {}
    /// Fathom's own, for breakpoints: whether an `int` or `long` local lies in `low..=high` must be `is_inside`.
    250 LocalInRange { slot: i32, is_long: bool, low: i64, high: i64, is_inside: bool }
}
