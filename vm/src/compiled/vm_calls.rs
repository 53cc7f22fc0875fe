//! The slow paths for which compiled code enters the VM. Each is a safepoint, so the caller has stored
//! its frames first.

use super::transitions::{Caller, TopHeader};
use crate::instrument::raise::hidden_from_steps;
use crate::interpreter::allocate::new_object;
use crate::model::{Class, layout};
use crate::{heap, interpreter};

pub extern "C" fn poll(thread: Caller, header: TopHeader, depth: usize) {
    thread.in_vm(header, depth, |thread| thread.scope(interpreter::poll).map(|_| 0));
}

/// A backward jump has expired the budget of ticks.
pub extern "C" fn expire(thread: Caller, header: TopHeader, depth: usize) {
    thread.in_vm(header, depth, |thread| thread.scope(interpreter::ticks::expire).map(|()| 0));
}

/// Runs the allocation bytecode that the top frame is at, and returns the object's address.
pub extern "C" fn allocate(
    thread: Caller,
    header: TopHeader,
    depth: usize,
    class: &'static Class,
) -> u64 {
    thread.in_vm(header, depth, |thread| {
        thread.scope(|thread| {
            new_object(thread, class).map(|object| object.get(thread).address() as u64)
        })
    })
}

/// Like [`allocate`] for an instance, or an array of one dimension. Mostly the TLAB only has to be zeroed further.
pub extern "C" fn allocate_object(
    thread: Caller,
    header: TopHeader,
    depth: usize,
    class: &'static Class,
    length: u32,
) -> u64 {
    let token = thread.token();
    let tlab = &token.context().tlab;
    let address = match class.is_array() {
        true => tlab.try_array(class, length as usize),
        false => tlab.try_instance(class, class.instance_size()),
    };
    address.map_or_else(|| allocate(thread, header, depth, class), |address| address as u64)
}

pub extern "C" fn refill_tlab(thread: Caller, header: TopHeader, depth: usize) {
    if thread.token().context().tlab.zero_ahead(layout::ALIGNMENT) {
        return;
    }
    thread.in_vm(header, depth, |thread| {
        thread.scope(|thread| hidden_from_steps(thread, heap::refill_buffer)).map(|()| 0)
    });
}
