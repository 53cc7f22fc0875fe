//! The VM's phase, as the specification names it and as the VM has reached it.

use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::SeqCst;

use num_enum::TryFromPrimitive;

/// A `jvmtiPhase`.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Phase {
    OnLoad = 1,
    Primordial = 2,
    Start = 6,
    Live = 4,
    Dead = 8,
}

/// How far the VM has come. The start phase begins earlier for environments that ask for that.
#[derive(Clone, Copy, PartialEq, Eq, TryFromPrimitive)]
#[repr(u8)]
pub enum Progress {
    OnLoad,
    Primordial,
    EarlyStart,
    Start,
    Live,
    Dead,
}

static PROGRESS: AtomicU8 = AtomicU8::new(Progress::OnLoad as u8);

impl Progress {
    pub fn now() -> Self {
        Self::try_from(PROGRESS.load(SeqCst)).unwrap_or_else(|_| unreachable!("`reach` stored it"))
    }

    pub fn reach(self) {
        PROGRESS.store(self as u8, SeqCst);
    }
}
