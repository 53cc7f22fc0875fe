//! The code cache: every compiled method, and the entry points that lead to it.
//!
//! Machine code holds the address of its [`CompiledMethod`], so the cache keeps each one until a full
//! collection finds that it can be neither entered nor returned to.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::method::{CompiledMethod, State};
use super::queue::{EntryKind, Job};
use super::scope_map::ScopeMap;
use crate::code::Flow;
use crate::model::Body;
use crate::platform::code_space::CodeBlock;

/// In bytes of bytecode. Interpreting a smaller leaf method is cheaper than entering machine code.
const SMALLEST_WORTH_CALLING: usize = 24;

static METHODS: Mutex<Vec<Arc<CompiledMethod>>> = Mutex::new(Vec::new());

/// For each body, the code that contains it or relies on it. The lock also serialises changes of
/// entry points.
static DEPENDENTS: Mutex<FxHashMap<&'static Body, Vec<Arc<CompiledMethod>>>> =
    Mutex::new(FxHashMap::with_hasher(FxBuildHasher));

/// Starts a compilation, which ends in [`install`] or [`abandon`].
pub fn register(job: Job) -> Arc<CompiledMethod> {
    let compiled = Arc::new(CompiledMethod::new(job));
    METHODS.lock().push(compiled.clone());
    compiled
}

pub fn abandon(compiled: &Arc<CompiledMethod>) {
    let mut methods = METHODS.lock();
    let index = methods.iter().rposition(|other| Arc::ptr_eq(other, compiled));
    methods.swap_remove(index.expect("the method was registered"));
}

/// Makes the code the entry point that its job names, until one of `dependencies` is invalidated.
pub fn install(
    compiled: &Arc<CompiledMethod>,
    code: CodeBlock,
    scopes: ScopeMap,
    dependencies: &[&'static Body],
) {
    let address = code.addresses().start;
    compiled.set_code(code, scopes);
    let mut dependents = DEPENDENTS.lock();
    for &dependency in dependencies {
        compiled.depend_on(dependency.method().class());
        dependents.entry(dependency).or_default().push(compiled.clone());
    }
    compiled.set_state(State::Installed);
    let Job { body, entry } = compiled.job;
    match entry {
        EntryKind::Method => body.method().entry.set_compiled(address, is_worth_calling(body)),
        EntryKind::Loop(node) | EntryKind::AfterCall(node) => body.osr_entry(node).install(address),
    }
}

fn is_worth_calling(body: &Body) -> bool {
    body.code().is_none_or(|code| code.bytecode.len() >= SMALLEST_WORTH_CALLING)
        || body.flow().is_some_and(Flow::has_calls_or_loops)
}

/// Removes the entry point. False if there was none.
pub(super) fn make_not_entrant(compiled: &CompiledMethod) -> bool {
    let _entry_points = DEPENDENTS.lock();
    if compiled.state() != State::Installed {
        return false;
    }
    compiled.set_state(State::NotEntrant);
    let body = compiled.job.body;
    if compiled.job.entry == EntryKind::Method && !body.is_obsolete() {
        body.method().entry.clear_compiled();
    }
    compiled.job.withdraw();
    true
}

/// Code that keeps taking uncommon traps is recompiled, with the profile that they have added to.
pub(super) fn count_uncommon_trap(compiled: &CompiledMethod) {
    let profile = &compiled.job.body.forms.profile;
    let tolerated = 4 << profile.recompilations.load(Relaxed).min(16);
    if compiled.uncommon_traps.fetch_add(1, Relaxed) >= tolerated && make_not_entrant(compiled) {
        profile.recompilations.fetch_add(1, Relaxed);
        profile.hotness.store(0, Relaxed);
    }
}

/// An exception has come out of a call that had never thrown. Only many of those are worth a recompilation.
pub(super) fn count_unexpected_exception(compiled: &CompiledMethod) {
    const EXCEPTIONS_PER_TRAP: u32 = 64;
    if (compiled.unexpected_exceptions.fetch_add(1, Relaxed) + 1)
        .is_multiple_of(EXCEPTIONS_PER_TRAP)
    {
        count_uncommon_trap(compiled);
    }
}

pub(super) fn all() -> Vec<Arc<CompiledMethod>> {
    METHODS.lock().clone()
}

/// The bodies that any code depends on.
pub(super) fn dependencies() -> Vec<&'static Body> {
    DEPENDENTS.lock().keys().copied().collect()
}

pub(super) fn take_dependents(body: &'static Body) -> Vec<Arc<CompiledMethod>> {
    DEPENDENTS.lock().remove(body).unwrap_or_default()
}

/// Lets go of the invalidated code whose start address `is_unused` accepts.
pub(super) fn remove(is_unused: impl Fn(usize) -> bool) {
    DEPENDENTS.lock().retain(|_, dependents| {
        dependents.retain(|compiled| compiled.state() != State::Invalidated);
        !dependents.is_empty()
    });
    METHODS
        .lock()
        .retain(|compiled| compiled.addresses().is_none_or(|code| !is_unused(code.start)));
}
