//! A speculative fact about a field or a method, which compiled code may rely on until it is refuted.

use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::SeqCst;

const REFUTED: u8 = 1;
const RELIED_ON: u8 = 2;

#[derive(Default)]
pub struct Assumption(AtomicU8);

impl Assumption {
    /// Records that compiled code depends on the assumption. False if it has already been refuted.
    pub fn rely(&self) -> bool {
        let rely = |state| (state & REFUTED == 0).then_some(state | RELIED_ON);
        self.0.fetch_update(SeqCst, SeqCst, rely).is_ok()
    }

    /// Marks the assumption as false. Returns true if dependent code must be invalidated first, and does so for every
    /// caller until [`Self::settle`].
    pub fn refute(&self) -> bool {
        self.0.load(SeqCst) != REFUTED && self.0.fetch_or(REFUTED, SeqCst) & RELIED_ON != 0
    }

    /// Records that all dependent code has been invalidated.
    pub fn settle(&self) {
        self.0.store(REFUTED, SeqCst);
    }
}
