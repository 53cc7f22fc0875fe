//! Work for the very end of an OS thread, after the destructors of C code's own thread-specific data.

use std::cell::Cell;
use std::ffi::c_void;
use std::sync::LazyLock;

use super::sys::ThreadKey;

/// How many rounds of destructors to wait. There are at most four, and the work may be scheduled during the first.
const ROUNDS: usize = 3;

thread_local! {
    static WORK: Cell<Option<fn()>> = const { Cell::new(None) };
}

/// Its value is the number of rounds to go.
static KEY: LazyLock<Option<ThreadKey>> = LazyLock::new(|| ThreadKey::new(on_round));

fn wait_for(rounds: usize) {
    KEY.inspect(|key| key.set(rounds));
}

extern "C" fn on_round(rounds: *mut c_void) {
    match rounds.addr() - 1 {
        0 => WORK.take().into_iter().for_each(|work| work()),
        left => wait_for(left),
    }
}

/// Has the calling thread run `work` when it ends, in place of any that it was given before.
pub fn schedule(work: fn()) {
    WORK.set(Some(work));
    wait_for(ROUNDS);
}
