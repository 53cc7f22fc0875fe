//! Keeps the memory and the owner numbers of ended continuations for the next ones.
//!
//! One carrier often ends what another has started, and `malloc` makes such threads queue for an arena's lock. Here
//! each OS thread has spares of its own, and trades them with the others in batches. So there are never many more
//! spares than there have been continuations at one time, and each collection frees some.

use std::cell::RefCell;
use std::sync::Arc;

use parking_lot::Mutex;

use super::owners::OwnerNumber;
use super::{JavaThread, ThreadId};
use crate::platform::copy;

const BATCH: usize = 64;
/// Freeing this many takes about a millisecond.
const BATCHES_FREED_BY_A_COLLECTION: usize = 64;

/// A blank thread, to which there is no other reference.
pub(super) struct Spare {
    thread: Arc<JavaThread>,
    number: OwnerNumber,
}

thread_local! {
    static OWN: RefCell<Vec<Spare>> = const { RefCell::new(Vec::new()) };
}

static BATCHES: Mutex<Vec<Vec<Spare>>> = Mutex::new(Vec::new());

impl Spare {
    /// `None` if a tool still knows the thread, and must go on seeing it as ended.
    pub fn of(mut thread: Arc<JavaThread>, number: OwnerNumber) -> Option<Self> {
        Arc::get_mut(&mut thread)?.clear();
        Some(Self { thread, number })
    }

    pub fn revive(mut self, id: ThreadId) -> (Arc<JavaThread>, OwnerNumber) {
        Arc::get_mut(&mut self.thread).expect("a spare is not shared").set_id(id);
        (self.thread, self.number)
    }
}

pub(super) fn take() -> Option<Spare> {
    let take = |own: &RefCell<Vec<Spare>>| {
        let mut own = own.borrow_mut();
        if own.is_empty() {
            *own = BATCHES.lock().pop()?;
        }
        let spare = own.pop();
        own.last().inspect(|next| copy::prefetch_value(&*next.thread));
        spare
    };
    OWN.try_with(take).ok()?
}

pub(super) fn give(spare: Spare) {
    // An OS thread that is ending keeps none.
    let _ = OWN.try_with(|own| {
        let mut own = own.borrow_mut();
        own.push(spare);
        if own.len() == 2 * BATCH {
            let oldest = own.drain(..BATCH).collect();
            BATCHES.lock().push(oldest);
        }
    });
}

pub fn free_some() {
    let mut batches = BATCHES.lock();
    let count = batches.len().min(BATCHES_FREED_BY_A_COLLECTION);
    batches.drain(..count);
}

#[cfg(test)]
mod tests {
    use super::super::registry::{by_eetop, eetop, register_continuation, unregister_continuation};
    use super::*;
    use crate::testing::in_vm;

    #[test]
    fn a_thread_is_reused_under_a_new_id_unless_somebody_still_has_it() {
        in_vm(|_| {
            let first = register_continuation().unwrap();
            let (address, name) = (Arc::as_ptr(&first), eetop(&first));
            first.suspend();
            unregister_continuation(first);

            let second = register_continuation().unwrap();
            assert_eq!((Arc::as_ptr(&second), second.suspend_count()), (address, 0));
            assert!(by_eetop(name).is_none() && by_eetop(eetop(&second)).is_some());
            unregister_continuation(second.clone());

            let third = register_continuation().unwrap();
            assert!(third.is_alive() && !second.is_alive());
            unregister_continuation(third);
        });
    }
}
