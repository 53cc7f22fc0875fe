//! The compiler's output as profilers need it. Machine code never moves, and its memory is never reused.

use std::ops::Range;

use parking_lot::Mutex;

use super::agents;
use crate::classes::Method;

#[derive(Clone)]
pub struct MachineCode {
    /// The outermost one. Others may be inlined into it.
    pub method: &'static Method,
    pub addresses: Range<usize>,
}

/// Kept for agents that attach later.
static INSTALLED: Mutex<Vec<MachineCode>> = Mutex::new(Vec::new());

/// Reaches no safepoint.
pub(crate) fn note_machine_code(method: &'static Method, addresses: Range<usize>) {
    let code = MachineCode { method, addresses };
    INSTALLED.lock().push(code.clone());
    agents::installed().inspect(|agents| agents.on_machine_code(code));
}

/// All that may still run, oldest first.
pub fn machine_code() -> Vec<MachineCode> {
    let mut installed = INSTALLED.lock();
    installed.retain(|code| !code.method.class().is_unloaded());
    installed.clone()
}
