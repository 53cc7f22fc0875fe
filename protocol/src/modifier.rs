//! The modifiers of an event request. They apply in the order in which they are listed.

use crate::{FieldId, Location, ObjectId, ReferenceTypeId, StepDepth, StepSize, Term, ThreadId};

variants! {
    /// A filter on the events that a request reports.
    Modifier "modifier" {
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
        /// Fathom's own, for breakpoints and watchpoints: nothing is reported at this location while the
        /// condition is false. It applies before all other modifiers.
        250 Condition { location: Location, terms: Vec<Term> }
    }
}
