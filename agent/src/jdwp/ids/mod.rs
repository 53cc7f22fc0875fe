//! One debugger's ids, and the conversion of values and locations to and from the wire.
//!
//! Every id from the wire is looked up and checked for its kind. Objects, classes, methods and fields
//! are numbered in separate ranges, as Eclipse keeps some of them in one cache. A known id of the wrong
//! kind gets the error of the kind that is wanted, and an unknown or stale one `INVALID_OBJECT`.

mod classes;
mod numbering;
mod objects;
mod values;

pub use classes::status;
pub use numbering::{field_id, method_id};
pub use objects::{Ids, SavedIds};
pub use values::{kind_of, tag_of};
