//! Loading, linking, verification, initialisation, resolution and redefinition (JVMS chapter 5).
//!
//! Any of these may run Java code, and so reach a safepoint or throw. The results are `model`'s data.

#![forbid(unsafe_code)]

pub(crate) mod access;
mod boot_path;
mod constants;
mod constraints;
mod define;
pub(crate) mod dynamic;
mod initialise;
mod known;
mod load;
pub(crate) mod mirror;
pub(crate) mod read_ahead;
pub(crate) mod redefine;
pub(crate) mod resolve;
pub(crate) mod select;
mod verify;

pub(crate) use boot_path::BootPath;
pub(crate) use define::{ClassBytes, Hidden, Origin, define};
pub(crate) use initialise::{initialise, link};
pub(crate) use load::{array_of, bootstrap, class_of_descriptor, define_from_image, find, load};
pub use redefine::{Obstacle, RedefineError};
