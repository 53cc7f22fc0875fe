//! The modifiers of an event request. They apply in the order in which they are listed.

use crate::{FieldId, Location, ObjectId, ReferenceTypeId, StepDepth, StepSize, Term, ThreadId};

variants! {
    /// A filter on the events that a request reports.
    Modifier "modifier" {
        /// Reports only the occurrence with this number, counting from one.
        1 Count { count: i32 }
        /// Reserved by the specification; it filters nothing.
        2 Conditional { expression: i32 }
        /// Events on this thread.
        3 ThreadOnly { thread: ThreadId }
        /// The class and its subtypes.
        4 ClassOnly { class: ReferenceTypeId }
        /// A dotted class name, which may begin or end with `*`.
        5 ClassMatch { pattern: String }
        /// Events outside the classes that match the pattern.
        6 ClassExclude { pattern: String }
        /// Events at this instruction.
        7 LocationOnly { location: Location }
        /// Throws of the class and its subclasses.
        /// A null class stands for every exception.
        8 ExceptionOnly { class: ReferenceTypeId, caught: bool, uncaught: bool }
        /// Uses of this field.
        9 FieldOnly { class: ReferenceTypeId, field: FieldId }
        /// Describes the step of a `SingleStep` request.
        10 Step { thread: ThreadId, size: StepSize, depth: StepDepth }
        /// Events whose `this` is the object.
        11 InstanceOnly { object: ObjectId }
        /// Classes whose source file matches the pattern.
        12 SourceNameMatch { pattern: String }
        /// Leaves out the starts and ends of virtual threads.
        13 PlatformThreadsOnly {}
        /// Fathom's own, for breakpoints and watchpoints: nothing is reported at this location while the
        /// condition is false. It applies before all other modifiers.
        250 Condition { location: Location, terms: Vec<Term> }
    }
}
