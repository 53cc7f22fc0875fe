//! A `jvmtiEnv`. Environments are never freed, so that a disposed one can be refused.

use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, OnceLock};

use fathom_vm::tool::{Hook, ThreadId, Tool};
use parking_lot::{Mutex, RwLock};
use rustc_hash::FxHashMap;

use super::capabilities::Capability;
use super::enabled_events::EnabledEvents;
use super::error::{Error, Result, require};
use super::event_kind::Kind;
use super::phase::{Phase, Progress};
use super::tags::Tags;
use crate::metadata::ACCESS;

static ALL: RwLock<Vec<&'static Environment>> = RwLock::new(Vec::new());

#[repr(C)]
pub struct Environment {
    /// What C sees. It must stay the first field.
    functions: &'static usize,
    is_disposed: AtomicBool,
    tool: OnceLock<Tool>,
    pub capabilities: AtomicU64,
    pub events: EnabledEvents,
    pub tags: Mutex<Tags>,
    pub storage: AtomicUsize,
    pub thread_storage: Mutex<FxHashMap<ThreadId, usize>>,
    pub native_prefixes: Mutex<Vec<String>>,
}

impl Environment {
    /// `functions` is the first entry of the function table, and `hook` makes the environment's hook.
    pub fn create(
        functions: &'static usize,
        hook: fn(&'static Self) -> Arc<dyn Hook>,
    ) -> &'static Self {
        let env: &'static Self = Box::leak(Box::new(Self {
            functions,
            is_disposed: AtomicBool::new(false),
            tool: OnceLock::new(),
            capabilities: AtomicU64::new(0),
            events: EnabledEvents::default(),
            tags: Mutex::default(),
            storage: AtomicUsize::new(0),
            thread_storage: Mutex::default(),
            native_prefixes: Mutex::default(),
        }));
        env.tool.get_or_init(|| Tool::with_access(ACCESS, hook(env)));
        ALL.write().push(env);
        env
    }

    /// Oldest first.
    pub fn all() -> Vec<&'static Self> {
        ALL.read().clone()
    }

    pub fn tool(&self) -> &Tool {
        self.tool.get().expect("`create` has made it")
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

    /// Whether the event is enabled on some thread, and is sent in this phase.
    pub fn wants(&self, kind: Kind) -> bool {
        kind.is_sent_in(self.phase()) && self.events.is_enabled_anywhere(kind)
    }

    pub fn has(&self, capability: Capability) -> bool {
        self.capabilities.load(SeqCst) & capability.bit() != 0
    }

    pub fn require(&self, capability: Capability) -> Result {
        require(self.has(capability), Error::MUST_POSSESS_CAPABILITY)
    }
}
