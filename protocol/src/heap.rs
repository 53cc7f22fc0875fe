//! The data of the vendor commands that look for leaks.

use crate::{ObjectId, ReferenceTypeId, TaggedObject};

records! {
    /// The live instances of exactly one class.
    ClassShare {
        /// As in source code, such as `byte[]`.
        name: String,
        /// How many there are.
        instances: u64,
        /// Their own size.
        bytes: u64,
        /// The size of all that can be reached only through them.
        retained: u64,
    }

    /// A chain of references from a root to an object.
    RootPath {
        /// The root comes first. There are none if only the debugger holds the object, or the classes have no instance.
        steps: Vec<PathStep>,
        /// False if it passes a soft, weak or phantom reference, because no other path exists.
        is_strong: bool,
    }

    /// One object on a path.
    PathStep {
        /// The field or element that leads here, or what makes it a root.
        via: String,
        /// The object's type. A class and a thread are named too.
        object: String,
        /// How many steps of a long path are left out before this one.
        skipped: i32,
    }

    /// The references to an object.
    References {
        /// As many as were asked for.
        first: Vec<Referrer>,
        /// How many there are.
        count: u64,
    }

    /// One reference to an object.
    Referrer {
        /// The object that has it.
        holder: TaggedObject,
        /// Its field or element.
        via: String,
    }
}

variants! {
    /// What a path from a root is to lead to.
    Subject "subject" {
        /// One object.
        1 Object { object: ObjectId }
        /// Of the instances of exactly these classes, one that stands for most of what they retain.
        2 Instance { classes: Vec<ReferenceTypeId> }
    }
}
