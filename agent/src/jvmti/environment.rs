//! A `jvmtiEnv`, and the VM's phase. Environments are never freed, so a disposed one can be refused.

use std::sync::atomic::{AtomicBool, AtomicU8, AtomicU64, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, OnceLock};

use fathom_vm::tool::{ThreadId, Tool};
use parking_lot::{Mutex, RwLock};
use rustc_hash::FxHashMap;

use super::capabilities::Capability;
use super::error::{Error, Result, require};
use super::events::{Control, Relay};
use super::table::ADDRESSES;
use super::tags::Tags;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Phase {
    OnLoad = 1,
    Primordial = 2,
    Start = 6,
    Live = 4,
    Dead = 8,
}

/// How far the VM has come. The start phase begins earlier for environments that ask for that.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Progress {
    OnLoad,
    Primordial,
    EarlyStart,
    Start,
    Live,
    Dead,
}

static PROGRESS: AtomicU8 = AtomicU8::new(Progress::OnLoad as u8);
static ALL: RwLock<Vec<&'static Environment>> = RwLock::new(Vec::new());

impl Progress {
    pub fn now() -> Self {
        use Progress::*;
        [OnLoad, Primordial, EarlyStart, Start, Live, Dead][usize::from(PROGRESS.load(SeqCst))]
    }

    pub fn reach(self) {
        PROGRESS.store(self as u8, SeqCst);
    }
}

#[repr(C)]
pub struct Environment {
    /// What C sees. It must stay the first field.
    functions: &'static usize,
    is_disposed: AtomicBool,
    tool: OnceLock<Tool>,
    pub capabilities: AtomicU64,
    pub events: Control,
    pub tags: Mutex<Tags>,
    pub storage: AtomicUsize,
    pub thread_storage: Mutex<FxHashMap<ThreadId, usize>>,
    pub native_prefixes: Mutex<Vec<String>>,
}

impl Environment {
    pub fn create() -> &'static Self {
        let env: &'static Self = Box::leak(Box::new(Self {
            functions: &ADDRESSES[0],
            is_disposed: AtomicBool::new(false),
            tool: OnceLock::new(),
            capabilities: AtomicU64::new(0),
            events: Control::default(),
            tags: Mutex::default(),
            storage: AtomicUsize::new(0),
            thread_storage: Mutex::default(),
            native_prefixes: Mutex::default(),
        }));
        ALL.write().push(env);
        env
    }

    /// Oldest first.
    pub fn all() -> Vec<&'static Self> {
        ALL.read().clone()
    }

    pub fn tool(&'static self) -> &'static Tool {
        self.tool.get_or_init(|| crate::new_tool(Arc::new(Relay(self))))
    }

    pub fn dispose(&self) {
        self.is_disposed.store(true, SeqCst);
        ALL.write().retain(|other| !std::ptr::eq(*other, self));
    }

    pub fn is_disposed(&self) -> bool {
        self.is_disposed.load(SeqCst)
    }

    pub fn phase(&self) -> Phase {
        match Progress::now() {
            Progress::OnLoad => Phase::OnLoad,
            Progress::EarlyStart if self.has(Capability::GenerateEarlyVmstart) => Phase::Start,
            Progress::Primordial | Progress::EarlyStart => Phase::Primordial,
            Progress::Start => Phase::Start,
            Progress::Live => Phase::Live,
            Progress::Dead => Phase::Dead,
        }
    }

    pub fn has(&self, capability: Capability) -> bool {
        self.capabilities.load(SeqCst) & capability.bit() != 0
    }

    pub fn require(&self, capability: Capability) -> Result {
        require(self.has(capability), Error::MUST_POSSESS_CAPABILITY)
    }
}
