//! A piece of machine code, what it was made from, and giving it up.

use std::fmt;
use std::sync::atomic::{AtomicU32, AtomicU64, AtomicUsize, Ordering::Relaxed};

use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::queue::Job;
use crate::classes::Body;
use crate::stack::{Flags, FrameRef};
use crate::threads::Stopped;

/// The interpreter runs a method this small itself, sooner than cross to machine code for it.
const NOT_WORTH_CROSSING: usize = 24;

pub struct Unit {
    job: Job,
    /// Zero unless calls, or the loop, lead here.
    address: AtomicUsize,
    surprises: AtomicU32,
}

/// The units that have each body in them. One that is no longer entered may still be running.
static USERS: Mutex<FxHashMap<&'static Body, Vec<&'static Unit>>> =
    Mutex::new(FxHashMap::with_hasher(FxBuildHasher));
static EPOCH: AtomicU64 = AtomicU64::new(0);

pub(super) fn epoch() -> u64 {
    EPOCH.load(Relaxed)
}

impl Unit {
    pub(super) fn new(job: Job) -> &'static Self {
        Box::leak(Box::new(Self {
            job,
            address: AtomicUsize::new(0),
            surprises: AtomicU32::new(0),
        }))
    }

    pub fn is_loop(&self) -> bool {
        self.job.entry.is_some()
    }

    pub(super) fn install(&'static self, address: usize, bodies: Vec<&'static Body>) {
        let Job { body, entry } = self.job;
        let mut users = USERS.lock();
        bodies.into_iter().for_each(|used| users.entry(used).or_default().push(self));
        self.address.store(address, Relaxed);
        match entry {
            Some(node) => _ = body.forms.profile.loop_entries.lock().insert(node, Some(address)),
            None => {
                let is_small =
                    body.code().is_some_and(|code| code.bytecode.len() < NOT_WORTH_CROSSING)
                        && !body.has_calls_or_loops();
                body.method().entry.set_compiled(address, !is_small);
            }
        }
    }

    /// Lets the body ask for compilation again.
    pub(super) fn withdraw_request(&self) {
        let profile = &self.job.body.forms.profile;
        match self.job.entry {
            Some(node) => _ = profile.loop_entries.lock().remove(&node),
            None => profile.is_requested.store(false, Relaxed),
        }
    }

    /// False if it was not being entered anyway.
    fn retire(&self) -> bool {
        let _installing = USERS.lock();
        let was_entered = self.address.swap(0, Relaxed) != 0;
        if was_entered {
            if !self.is_loop() && !self.job.body.is_obsolete() {
                self.job.body.method().entry.clear_compiled();
            }
            self.withdraw_request();
        }
        was_entered
    }

    /// The code has come to a bytecode that had never run. If that keeps happening, it is compiled anew.
    pub fn count_surprise(&self) {
        let profile = &self.job.body.forms.profile;
        let tolerated = 4 << profile.setbacks.load(Relaxed).min(16);
        if self.surprises.fetch_add(1, Relaxed) >= tolerated && self.retire() {
            profile.setbacks.fetch_add(1, Relaxed);
            profile.heat.store(0, Relaxed);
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

pub(super) fn compiled_bodies() -> Vec<&'static Body> {
    USERS.lock().keys().copied().collect()
}

/// Gives up all code that has one of these bodies in it, running or not. `threads` is the stopped world.
pub fn discard(threads: &[Stopped], bodies: impl IntoIterator<Item = &'static Body>) {
    EPOCH.fetch_add(1, Relaxed);
    let mut roots = FxHashSet::default();
    for body in bodies {
        // A body that was refused while a tool watched it may be compiled now.
        body.forms.profile.is_requested.store(body.method().entry.compiled().is_some(), Relaxed);
        let units = USERS.lock().remove(body).unwrap_or_default();
        for unit in units {
            unit.retire();
            roots.insert(unit.job.body);
        }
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
            .for_each(|frame| thread.context().stack.interpret(frame));
    }
}
