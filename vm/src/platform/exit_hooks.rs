//! The functions through which a program that embeds the VM hears that the VM is ending the process.

use std::sync::OnceLock;

/// The options `exit` and `abort` of `JNI_CreateJavaVM`.
#[derive(Clone, Copy, Default)]
pub struct ExitHooks {
    /// Is given the status of `System.exit` or `Runtime.halt`, after the VM has ended.
    pub exit: Option<extern "C" fn(i32)>,
    /// Is called after a fatal report has been written.
    pub abort: Option<extern "C" fn()>,
}

static INSTALLED: OnceLock<ExitHooks> = OnceLock::new();

impl ExitHooks {
    /// Only the first call counts.
    pub fn install(self) {
        INSTALLED.get_or_init(|| self);
    }

    pub(crate) fn installed() -> Self {
        INSTALLED.get().copied().unwrap_or_default()
    }
}
