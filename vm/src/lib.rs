//! The core of the Fathom Java virtual machine.

pub mod image;
