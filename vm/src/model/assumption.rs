//! Something that holds of a member so far, and that compiled code may rely on until it is refuted.

use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::SeqCst;

const REFUTED: u8 = 1;
const RELIED_ON: u8 = 2;

#[derive(Default)]
pub struct Assumption(AtomicU8);

impl Assumption {
    /// False if it no longer holds.
    pub fn rely(&self) -> bool {
        let rely = |state| (state & REFUTED == 0).then_some(state | RELIED_ON);
        self.0.fetch_update(SeqCst, SeqCst, rely).is_ok()
    }

    /// True if code has to be given up first. That stays so, for every caller, until [`Self::settle`].
    pub fn refute(&self) -> bool {
        self.0.load(SeqCst) != REFUTED && self.0.fetch_or(REFUTED, SeqCst) & RELIED_ON != 0
    }

    /// No code relies on it any more.
    pub fn settle(&self) {
        self.0.store(REFUTED, SeqCst);
    }
}
