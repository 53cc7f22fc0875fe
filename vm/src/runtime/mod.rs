//! What the VM does by running the JDK's Java code or making its objects: strings, exceptions, boxes,
//! reflection's objects, threads and continuations.

pub(crate) mod arrays;
pub(crate) mod backtrace;
pub(crate) mod block_copy;
pub(crate) mod boxing;
pub(crate) mod continuations;
pub(crate) mod direct_buffers;
pub(crate) mod elementary;
pub(crate) mod exceptions;
pub(crate) mod exit;
pub(crate) mod finalisation;
pub(crate) mod java_threads;
pub(crate) mod off_heap;
pub(crate) mod reflection;
pub(crate) mod strings;
pub(crate) mod tick_digest;
pub(crate) mod ticks;
pub(crate) mod unaligned;
pub(crate) mod upcalls;
