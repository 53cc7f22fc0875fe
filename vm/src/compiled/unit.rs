//! A unit of compiled code: its machine code, what it depends on, and its invalidation.

use std::fmt;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};

use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::queue::Job;
use crate::heap::Obj;
use crate::model::metaspace::{Arena, Charge};
use crate::model::{Body, Class, Root, Strength};
use crate::platform::code_space::CodeBlock;
use crate::stack::{Flags, FrameRef};
use crate::threads::Stopped;

/// In bytes of bytecode. Interpreting a smaller method costs less than the transition to machine code.
const NOT_WORTH_CALLING: usize = 24;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum State {
    Compiling,
    /// Calls, or the loop, lead here.
    Installed,
    /// It is no longer entered, but may still be running.
    Retired,
    /// Any frames that it has will deoptimise when control returns to them. What it was made from
    /// may have been freed.
    Invalidated,
}

pub struct Unit {
    pub(crate) job: Job,
    pub(super) state: Mutex<State>,
    uncommon_traps: AtomicU32,
    /// The objects that the code has folded, each with the class that keeps it alive.
    pub(super) constants: Mutex<Vec<(&'static Class, &'static Root)>>,
    /// The classes that the code names, besides what those name in turn. It does not keep them loaded.
    pub(super) classes: Mutex<FxHashSet<&'static Class>>,
    pub(crate) sites: Arena,
    pub(super) code: OnceLock<(CodeBlock, Charge)>,
}

impl Drop for Unit {
    fn drop(&mut self) {
        self.constants.get_mut().drain(..).for_each(|(_, root)| root.free());
    }
}

/// Owns each unit until a full collection finds it discarded or retired, and not running.
#[expect(clippy::vec_box, reason = "machine code holds the address of its unit")]
pub(super) static UNITS: Mutex<Vec<Box<Unit>>> = Mutex::new(Vec::new());
/// The units that have each body in them.
pub(super) static USERS: Mutex<FxHashMap<&'static Body, Vec<&'static Unit>>> =
    Mutex::new(FxHashMap::with_hasher(FxBuildHasher));
static EPOCH: AtomicU64 = AtomicU64::new(0);

/// Changes whenever code that is being compiled may have gone out of date.
pub(crate) fn epoch() -> u64 {
    EPOCH.load(Relaxed)
}

impl Unit {
    pub(crate) fn new(job: Job) -> &'static Self {
        let unit = Box::new(Self {
            job,
            state: Mutex::new(State::Compiling),
            uncommon_traps: AtomicU32::new(0),
            constants: Mutex::default(),
            classes: Mutex::default(),
            sites: Arena::default(),
            code: OnceLock::new(),
        });
        UNITS.lock().push_mut(unit).lend()
    }

    pub(super) fn lend(&self) -> &'static Self {
        // SAFETY: the list keeps a unit until it can be neither entered nor returned to.
        unsafe { &*std::ptr::from_ref(self) }
    }

    pub(super) fn state(&self) -> State {
        *self.state.lock()
    }

    pub(super) fn addresses(&self) -> Option<Range<usize>> {
        self.code.get().map(|(block, _)| block.addresses())
    }

    /// Has the code invalidated if this class is unloaded.
    pub(crate) fn depend_on(&self, class: &'static Class) {
        self.classes.lock().insert(class);
    }

    /// A root for an object that `keeper` keeps alive.
    pub(crate) fn constant(&self, keeper: &'static Class, object: Option<Obj>) -> &'static Root {
        let root = Root::new(Strength::ClassOwned, object);
        self.constants.lock().push((keeper, root));
        self.depend_on(keeper);
        root
    }

    pub fn is_osr(&self) -> bool {
        self.job.entry.is_some()
    }

    pub(crate) fn install(&'static self, block: CodeBlock, bodies: Vec<&'static Body>) {
        let Job { body, entry } = self.job;
        let address = block.addresses().start;
        // Its sites take about as much as its code.
        let charge = Charge::new(2 * block.addresses().len() + size_of::<Self>());
        self.code.get_or_init(|| (block, charge));
        let mut users = USERS.lock();
        for used in bodies {
            self.depend_on(used.method().class());
            users.entry(used).or_default().push(self);
        }
        *self.state.lock() = State::Installed;
        match entry {
            Some(node) => _ = body.forms.profile.osr_entries.lock().insert(node, Some(address)),
            None => {
                let is_small =
                    body.code().is_some_and(|code| code.bytecode.len() < NOT_WORTH_CALLING)
                        && !body.has_calls_or_loops();
                body.method().entry.set_compiled(address, !is_small);
            }
        }
    }

    /// Lets the body ask for compilation again.
    pub(crate) fn withdraw_request(&self) {
        let profile = &self.job.body.forms.profile;
        match self.job.entry {
            Some(node) => _ = profile.osr_entries.lock().remove(&node),
            None => profile.is_requested.store(false, Relaxed),
        }
    }

    /// False if it was not being entered anyway.
    fn retire(&self) -> bool {
        let _installing = USERS.lock();
        let was_entered = self.state() == State::Installed;
        if was_entered {
            *self.state.lock() = State::Retired;
            if !self.is_osr() && !self.job.body.is_obsolete() {
                self.job.body.method().entry.clear_compiled();
            }
            self.withdraw_request();
        }
        was_entered
    }

    /// The code has come to a bytecode that had never run. If that keeps happening, it is compiled anew.
    pub fn count_uncommon_trap(&self) {
        let profile = &self.job.body.forms.profile;
        let tolerated = 4 << profile.recompilations.load(Relaxed).min(16);
        if self.uncommon_traps.fetch_add(1, Relaxed) >= tolerated && self.retire() {
            profile.recompilations.fetch_add(1, Relaxed);
            profile.hotness.store(0, Relaxed);
        }
    }
}

impl fmt::Display for Unit {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (body, method) = (self.job.body, self.job.body.method());
        write!(formatter, "{}.{}", method.class().java_name(), method.name())?;
        let bci = self.job.entry.zip(body.flow()).map(|(node, flow)| flow.node(node).bci);
        bci.map_or(Ok(()), |bci| write!(formatter, " (loop at {bci})"))
    }
}

/// Frees a unit that has not been installed. The reference must not be used again.
pub(crate) fn abandon(unit: &'static Unit) {
    let mut units = UNITS.lock();
    let index = units.iter().rposition(|other| std::ptr::eq(&**other, unit));
    units.swap_remove(index.expect("the unit is in the list"));
}

pub(super) fn compiled_bodies() -> Vec<&'static Body> {
    USERS.lock().keys().copied().collect()
}

/// Invalidates all code that has one of these bodies in it, running or not. `threads` is the stopped world.
pub fn invalidate(threads: &[Stopped], bodies: impl IntoIterator<Item = &'static Body>) {
    let mut units = Vec::new();
    for body in bodies {
        // A body that was refused while a tool watched it may be compiled now.
        body.forms.profile.is_requested.store(body.method().entry.compiled().is_some(), Relaxed);
        units.extend(USERS.lock().remove(body).unwrap_or_default());
    }
    invalidate_units(threads, units);
}

pub(super) fn invalidate_units(threads: &[Stopped], units: Vec<&'static Unit>) {
    EPOCH.fetch_add(1, Relaxed);
    let mut roots = FxHashSet::default();
    for unit in units.into_iter().filter(|unit| unit.state() != State::Invalidated) {
        unit.retire();
        *unit.state.lock() = State::Invalidated;
        roots.insert(unit.job.body);
    }
    if roots.is_empty() {
        return;
    }
    let is_affected = |frame: &FrameRef| {
        frame.has(Flags::COMPILED) && frame.body().is_some_and(|body| roots.contains(body))
    };
    for thread in threads {
        thread
            .frames()
            .filter(is_affected)
            .for_each(|frame| thread.context().stack.mark_for_deoptimisation(frame));
    }
}
