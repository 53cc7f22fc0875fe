//! The addresses of compiled methods, for profilers. Machine code never moves.

use std::ops::Range;

use parking_lot::Mutex;

use super::agents;
use crate::model::{Member, Method};

/// The machine code of one compilation.
#[derive(Clone)]
pub struct MachineCode {
    /// The `jmethodID` of the outermost method. Others may be inlined into it.
    pub method: usize,
    /// Where the code is.
    pub addresses: Range<usize>,
}

/// Kept for agents that attach later.
static INSTALLED: Mutex<Vec<MachineCode>> = Mutex::new(Vec::new());

/// Reaches no safepoint.
pub(crate) fn note_machine_code(method: &'static Method, addresses: Range<usize>) {
    let code = MachineCode { method: method.id(), addresses };
    INSTALLED.lock().push(code.clone());
    agents::installed().inspect(|agents| agents.on_machine_code(code));
}

/// Tells agents of the code whose first address `is_freed` accepts.
pub(crate) fn forget_machine_code(is_freed: impl Fn(usize) -> bool) {
    for code in INSTALLED.lock().extract_if(.., |code| is_freed(code.addresses.start)) {
        agents::installed().inspect(|agents| agents.on_machine_code_freed(code));
    }
}

/// All machine code that has not been freed, oldest first.
pub fn machine_code() -> Vec<MachineCode> {
    INSTALLED.lock().clone()
}
