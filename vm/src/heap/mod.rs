//! The Java heap: objects, the references that Rust code holds to them, and the collectors.
//!
//! Objects move. Rust code sees one either as an [`Obj`], which borrows the thread's in-VM token and
//! so cannot outlive a safepoint, or through a slot that the collector updates: a scoped [`Handle`],
//! or a [`Global`] or [`Weak`] for longer.
//!
//! Threads allocate from buffers in eden. A young collection copies what lives to a survivor space,
//! and from there to the old space, finding old-to-young references through a card table. A large old
//! space is marked concurrently and swept. A full collection slides everything to the start of the old space.

mod allocate;
pub(crate) mod births;
mod card_starts;
mod collect;
mod concurrent;
mod forks;
mod free_lists;
mod full;
mod growth;
mod handles;
pub(crate) mod history;
mod live_words;
mod marker;
mod metadata;
mod object;
mod obtain;
mod pin;
mod pinned_ranges;
mod policy;
mod prefetch_queue;
mod recorded;
mod references;
mod root;
pub(crate) mod sampling;
mod spaces;
pub(crate) mod strings;
mod sweep;
mod tlab;
mod tracked_references;
pub(crate) mod unloading;
mod usage;
mod value;
mod value_access;
mod young;

pub(crate) use allocate::{
    clone_in_buffer, clone_object, new_array, new_array_in_buffer, new_instance, new_mirror,
    new_multi_array, new_primitive_array, new_rows_in_buffer, refill_buffer, total_allocated,
};
pub(crate) use collect::{
    Cause, collect, collect_early, collect_for_metadata, compact, each_object, grow_objects,
    initialise, reset_peak, usage, with_live_objects,
};
pub(crate) use forks::{free_ranges, prepare_for_checkpoint, restore_huge_pages};
pub use full::Reach;
pub use handles::Handle;
pub(crate) use handles::{HandleArea, Scope, ThreadRoot};
pub(crate) use live_words::LiveObjects;
pub(crate) use metadata::{keep_version, module_objects};
pub(crate) use object::Obj;
pub(crate) use pin::Pin;
pub(crate) use recorded::at_logged_moment;
pub(crate) use references::{
    has_pending_references, take_pending_references, wait_for_pending_references,
};
pub use root::Global;
pub(crate) use spaces::{CARD, DIRTY, MAX_HEAP, card_bias, is_young};
pub(crate) use tlab::Tlab;
pub(crate) use tracked_references::track_reference;
pub use usage::{Occupancy, Usage};
pub use value::Value;

pub(crate) use crate::platform::shared_slice::{Primitive, SharedSlice};

#[cfg(test)]
pub(crate) mod tests;
