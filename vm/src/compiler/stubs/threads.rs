//! Stubs for what a virtual thread asks whenever it mounts or unmounts.

use super::{Answer, Nullable, Reference};
use crate::compiled::transitions::Caller;
use crate::heap::{Handle, Obj};
use crate::threads::{Thread, continuation};

fn answer_with(thread: Caller, find: fn(&Thread) -> Option<Handle>) -> Answer<Reference> {
    thread.token().scope(|thread| {
        Answer::new(find(thread).map_or(Reference::NULL, |found| Reference::to(found.get(thread))))
    })
}

pub extern "C" fn carrier(thread: Caller) -> Answer<Reference> {
    answer_with(thread, Thread::carrier_object)
}

pub extern "C" fn scoped_value_cache(thread: Caller) -> Answer<Reference> {
    answer_with(thread, Thread::scoped_value_cache)
}

pub extern "C" fn set_current(thread: Caller, _: Obj, current: Nullable) -> Answer<()> {
    thread.token().set_current_object(current);
    Answer::new(())
}

pub extern "C" fn set_scoped_value_cache(thread: Caller, cache: Nullable) -> Answer<()> {
    thread.token().set_scoped_value_cache(cache);
    Answer::new(())
}

pub extern "C" fn pin(thread: Caller) -> Answer<()> {
    Answer::of(|| continuation::change_pins(&thread.token(), 1).then_some(()))
}

pub extern "C" fn unpin(thread: Caller) -> Answer<()> {
    Answer::of(|| continuation::change_pins(&thread.token(), -1).then_some(()))
}
