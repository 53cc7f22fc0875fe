//! Where the boot loader's class files come from: the installed JDK, its run-time image, and the
//! folders and jars of a class path. Nothing here knows what is inside a class file.

#![forbid(unsafe_code)]

mod archive;
mod jdk;
mod jimage;
mod manifest;
pub(crate) mod release;

pub use archive::{Archive, ArchiveError};
pub(crate) use jdk::jdk;
pub use jdk::{Jdk, JdkError, REAL_JDK_LINK};
pub use jimage::{Image, ImageClass};
pub use manifest::Manifest;
