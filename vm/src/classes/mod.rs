//! Classes: loading, linking, initialisation, resolution and modules.
//!
//! Metadata is referred to as `&'static`, and lives until a full collection unloads its class: see
//! [`liveness`]. Whoever holds such a reference across a safepoint must see to it that the class is
//! reachable, as a frame of it, an instance, or a handle to its mirror does.

pub(crate) mod access;
mod assumption;
mod class;
mod constraints;
mod define;
pub(crate) mod dispatch;
pub(crate) mod dynamic;
mod field;
mod initialise;
pub(crate) mod known;
pub(crate) mod liveness;
mod load;
mod loader;
mod member_id;
pub(crate) mod metaspace;
mod method;
pub(crate) mod mirror;
pub(crate) mod modules;
pub(crate) mod names;
pub(crate) mod pool;
mod redefine;
pub(crate) mod resolve;
mod table;
mod verify;

pub(crate) use class::TypeTest;
pub(crate) use class::method_text;
pub use class::{Class, ClassId, ClassState, ReferenceKind, Shape};
pub(crate) use define::{ClassBytes, Definition, Hidden, Origin, define};
pub use field::Field;
pub(crate) use field::Place;
pub(crate) use initialise::{initialise, link};
pub(crate) use load::{
    BootPath, array_of, bootstrap, class_of_descriptor, find, load, primitive, primitive_array,
};
pub use loader::Loader;
pub use member_id::{BadId, Member};
pub use method::{Body, Method};
pub use redefine::RedefineError;
pub(crate) use redefine::Redefinition;
pub use table::Retained;
pub(crate) use table::{all_classes, loaded_class};
