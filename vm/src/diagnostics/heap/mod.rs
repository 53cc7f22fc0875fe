//! Questions about what fills the heap and why, and heap dumps.
//!
//! Each is answered in one pause, from a marking. Nothing is collected and no Java code runs, so a recording
//! stays valid, and a replay can be asked at any moment.

mod dominators;
pub(crate) mod dump_file;
pub(crate) mod edges;
mod graph;
pub(crate) mod histogram;
pub(crate) mod hprof;
pub(crate) mod paths;
mod retention;
pub(crate) mod roots;
