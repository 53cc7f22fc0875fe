//! Classes: loading, linking, initialisation, resolution and modules.
//!
//! Class metadata is never freed, so it is referred to as `&'static` and ids that tools hold stay
//! safe. An unloaded class gives up its mirror and everything else that it held in the heap.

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
mod method;
pub(crate) mod mirror;
pub(crate) mod modules;
pub(crate) mod names;
pub(crate) mod pool;
mod redefine;
pub(crate) mod resolve;
mod verify;

pub(crate) use class::TypeTest;
pub(crate) use class::method_text;
pub use class::{Class, ClassId, ClassState, ReferenceKind, Shape};
pub(crate) use define::{Definition, Hidden, Origin, define};
pub use field::Field;
pub(crate) use field::Place;
pub(crate) use initialise::{initialise, link};
pub(crate) use load::{
    BootPath, array_of, bootstrap, class_of_descriptor, find, load, primitive, primitive_array,
};
pub use loader::Loader;
pub(crate) use loader::all_classes;
pub use method::{Body, Method};
pub use redefine::RedefineError;
pub(crate) use redefine::Redefinition;
