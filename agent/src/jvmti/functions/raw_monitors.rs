//! Raw monitors, which any thread may use at any time.
//!
//! An attached thread takes one only while it is in the VM, so a suspended thread never takes one.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::time::{Duration, Instant};

use fathom_vm::tool::JavaThread;
use fathom_vm::tool::native::{self, Awakening};
use parking_lot::{Condvar, Mutex, MutexGuard, RwLock};
use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::jvmti::c::{Out, Text, address};
use crate::jvmti::environment::Environment;
use crate::jvmti::error::{Error, Result, require};
use crate::metadata::ACCESS;

/// A `jrawMonitorID`. Never reused.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct MonitorId(usize);

#[derive(Default)]
struct Monitor {
    state: Mutex<State>,
    freed: Condvar,
    /// For waiters that are not attached.
    notified: Condvar,
}

#[derive(Default)]
struct State {
    owner: Option<Owner>,
    entries: usize,
    waiters: VecDeque<Arc<Waiter>>,
}

struct Waiter {
    is_notified: AtomicBool,
    thread: Option<Arc<JavaThread>>,
}

static MONITORS: RwLock<FxHashMap<MonitorId, Arc<Monitor>>> =
    RwLock::new(FxHashMap::with_hasher(FxBuildHasher));

/// An OS thread, attached or not, by the address of one of its thread-locals.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Owner(usize);

fn caller() -> Option<Owner> {
    // It has no destructor, so it can be used in C's own thread-local destructors.
    thread_local!(static MARK: u8 = const { 0 });
    Some(Owner(MARK.with(address)))
}

fn find(id: MonitorId) -> Result<Arc<Monitor>> {
    MONITORS.read().get(&id).cloned().ok_or(Error::INVALID_MONITOR)
}

impl Monitor {
    fn owned(&self) -> Result<MutexGuard<'_, State>> {
        Some(self.state.lock())
            .filter(|state| state.owner == caller())
            .ok_or(Error::NOT_MONITOR_OWNER)
    }

    fn try_take(&self, entries: usize) -> bool {
        let mut state = self.state.lock();
        let is_free = state.owner.is_none();
        if is_free {
            state.owner = caller();
            state.entries = entries;
        }
        is_free
    }

    fn wait_until_free(&self) {
        self.freed.wait_while(&mut self.state.lock(), |state| state.owner.is_some());
    }

    fn take(&self, entries: usize) {
        let in_vm = native::enter(ACCESS, |thread, _| {
            while !self.try_take(entries) {
                thread.blocking(|| self.wait_until_free());
            }
        });
        while in_vm.is_none() && !self.try_take(entries) {
            self.wait_until_free();
        }
    }

    /// Wakes everyone, since the first might be suspended.
    fn release(&self, state: &mut State) {
        state.owner = None;
        self.freed.notify_all();
    }

    fn notify(&self, most: usize) -> Result {
        let mut state = self.owned()?;
        let count = state.waiters.len().min(most);
        for waiter in state.waiters.drain(..count) {
            waiter.is_notified.store(true, SeqCst);
            waiter.thread.as_deref().inspect(|thread| native::wake(thread));
        }
        self.notified.notify_all();
        Ok(())
    }
}

pub fn create(_: &Environment, name: Text, out: Out<MonitorId>) -> Result {
    // Ids start high, so that a small number is never taken for one.
    static NEXT: AtomicUsize = AtomicUsize::new(1 << 32);
    name.read()?;
    let id = MonitorId(NEXT.fetch_add(1, SeqCst));
    out.set(id)?;
    MONITORS.write().insert(id, Arc::default());
    Ok(())
}

pub fn destroy(_: &Environment, id: MonitorId) -> Result {
    let monitor = find(id)?;
    let mut state = monitor.state.lock();
    require(state.owner.is_none() || state.owner == caller(), Error::NOT_MONITOR_OWNER)?;
    monitor.release(&mut state);
    MONITORS.write().remove(&id);
    Ok(())
}

pub fn enter(_: &Environment, id: MonitorId) -> Result {
    let monitor = find(id)?;
    if monitor.owned().map(|mut state| state.entries += 1).is_err() {
        monitor.take(1);
    }
    Ok(())
}

pub fn exit(_: &Environment, id: MonitorId) -> Result {
    let monitor = find(id)?;
    let mut state = monitor.owned()?;
    state.entries -= 1;
    if state.entries == 0 {
        monitor.release(&mut state);
    }
    Ok(())
}

pub fn wait(_: &Environment, id: MonitorId, millis: i64) -> Result {
    let monitor = find(id)?;
    let timeout =
        u64::try_from(millis).ok().filter(|&millis| millis > 0).map(Duration::from_millis);
    let deadline = timeout.and_then(|timeout| Instant::now().checked_add(timeout));
    let waiter = Arc::new(Waiter {
        is_notified: AtomicBool::new(false),
        thread: native::current_thread(ACCESS),
    });
    let entries = {
        let mut state = monitor.owned()?;
        state.waiters.push_back(waiter.clone());
        monitor.release(&mut state);
        state.entries
    };
    let is_notified = || waiter.is_notified.load(SeqCst);
    let awakening = native::enter(ACCESS, |thread, _| {
        native::wait_interruptibly(thread, deadline, is_notified)
    });
    let mut state = monitor.state.lock();
    match (awakening, deadline) {
        (Some(_), _) => {}
        (None, None) => monitor.notified.wait_while(&mut state, |_| !is_notified()),
        (None, Some(deadline)) => {
            _ = monitor.notified.wait_while_until(&mut state, |_| !is_notified(), deadline)
        }
    }
    state.waiters.retain(|other| !Arc::ptr_eq(other, &waiter));
    drop(state);
    monitor.take(entries);
    require(awakening != Some(Awakening::Interrupted), Error::INTERRUPT)
}

pub fn notify(_: &Environment, id: MonitorId) -> Result {
    find(id)?.notify(1)
}

pub fn notify_all(_: &Environment, id: MonitorId) -> Result {
    find(id)?.notify(usize::MAX)
}
