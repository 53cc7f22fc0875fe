//! Events that arise where no agent may run: in a collection, where it could not wait for a lock, and in
//! the compiler. They are queued, and a hidden thread, started by the first of them, posts them.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::mem::ManuallyDrop;

use fathom_vm::tool::native::MachineCode;
use fathom_vm::tool::{self, Thread};
use parking_lot::{Condvar, Mutex};

use super::callbacks::Argument;
use crate::jvmti::c::Word;
use crate::jvmti::environment::Environment;
use crate::jvmti::event_kind::Kind;
use crate::jvmti::ids::MethodId;
use crate::metadata::ACCESS;

pub enum DeferredEvent {
    Compiled(MachineCode),
    CodeFreed(MachineCode),
    /// The tags of objects that have been collected.
    ObjectsFreed(Vec<i64>),
}

type Queued = (&'static Environment, DeferredEvent);

struct Queue {
    events: VecDeque<Queued>,
    sent: u64,
    delivered: u64,
    has_thread: bool,
}

static QUEUE: Mutex<Queue> =
    Mutex::new(Queue { events: VecDeque::new(), sent: 0, delivered: 0, has_thread: false });
static CHANGED: Condvar = Condvar::new();

thread_local! {
    static IS_EVENT_THREAD: Cell<bool> = const { Cell::new(false) };
    /// The events that this thread is going to deliver itself. It has no destructor, since C code
    /// may call the VM after those have run.
    static DIVERTED: RefCell<Option<ManuallyDrop<Vec<Queued>>>> = const { RefCell::new(None) };
}

impl DeferredEvent {
    pub fn deliver(self, thread: &mut Thread, env: &Environment) {
        match self {
            Self::Compiled(MachineCode { method, addresses }) => {
                // Keep the body until the callback has returned.
                let Ok(body) = MethodId(method).reading(Ok) else { return };
                thread.keep(body);
                // The map from addresses to bytecodes, which comes next, is empty.
                let words = [method, addresses.len(), addresses.start, 0, 0, 0];
                env.post(thread, Kind::CompiledMethodLoad, &words.map(Argument::Word));
            }
            Self::CodeFreed(MachineCode { method, addresses }) => {
                let words = [method, addresses.start];
                env.post(thread, Kind::CompiledMethodUnload, &words.map(Argument::Word));
            }
            Self::ObjectsFreed(tags) => {
                for tag in tags {
                    env.post(thread, Kind::ObjectFree, &[Argument::Word(tag as Word)]);
                }
            }
        }
    }
}

/// Queues the event. It does not block, and reaches no safepoint.
pub fn send(env: &'static Environment, event: DeferredEvent) {
    DIVERTED.with_borrow_mut(|diverted| match diverted {
        Some(diverted) => diverted.push((env, event)),
        None => {
            let mut queue = QUEUE.lock();
            // If the thread cannot start, the next event tries again.
            queue.has_thread =
                queue.has_thread || tool::spawn(ACCESS, "JVMTI Events", serve).is_ok();
            queue.events.push_back((env, event));
            queue.sent += 1;
            CHANGED.notify_all();
        }
    });
}

/// Runs an agent's own collection, and delivers its events before returning.
pub fn delivering_here(thread: &mut Thread, collect: impl FnOnce(&mut Thread)) {
    DIVERTED.set(Some(ManuallyDrop::default()));
    collect(thread);
    for (env, event) in ManuallyDrop::into_inner(DIVERTED.take().unwrap_or_default()) {
        event.deliver(thread, env);
    }
}

/// Waits until the events that have been sent so far have been delivered.
pub fn flush(thread: &mut Thread) {
    if IS_EVENT_THREAD.get() {
        return;
    }
    thread.blocking(|| {
        let mut queue = QUEUE.lock();
        let last = queue.sent;
        CHANGED.wait_while(&mut queue, |queue| queue.has_thread && queue.delivered < last);
    });
}

fn serve(thread: &mut Thread) {
    IS_EVENT_THREAD.set(true);
    loop {
        let (env, event) = thread.blocking(next_event);
        thread.scope(|thread| event.deliver(thread, env));
        QUEUE.lock().delivered += 1;
        CHANGED.notify_all();
    }
}

fn next_event() -> Queued {
    let mut queue = QUEUE.lock();
    loop {
        match queue.events.pop_front() {
            Some(event) => return event,
            None => CHANGED.wait(&mut queue),
        }
    }
}
