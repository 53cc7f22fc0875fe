//! A hidden thread that sends the events which arise where no agent may run: in a collection, where
//! it could not wait for a lock, and in the compiler. It starts with the first of them.

use std::cell::{Cell, RefCell};
use std::collections::VecDeque;
use std::mem::ManuallyDrop;

use fathom_vm::tool::native::MachineCode;
use fathom_vm::tool::{self, Thread};
use parking_lot::{Condvar, Mutex};

use super::{Argument, Kind};
use crate::jvmti::c::Word;
use crate::jvmti::environment::Environment;
use crate::jvmti::ids::MethodId;

pub enum Letter {
    Compiled(MachineCode),
    CodeFreed(MachineCode),
    /// The tags of objects that have been collected.
    Freed(Vec<i64>),
}

type Addressed = (&'static Environment, Letter);

struct Queue {
    letters: VecDeque<Addressed>,
    sent: u64,
    delivered: u64,
    has_courier: bool,
}

static QUEUE: Mutex<Queue> =
    Mutex::new(Queue { letters: VecDeque::new(), sent: 0, delivered: 0, has_courier: false });
static CHANGED: Condvar = Condvar::new();

thread_local! {
    static IS_COURIER: Cell<bool> = const { Cell::new(false) };
    /// The letters that this thread is going to deliver itself. It has no destructor, since C code
    /// may call the VM after those have run.
    static KEPT: RefCell<Option<ManuallyDrop<Vec<Addressed>>>> = const { RefCell::new(None) };
}

impl Letter {
    pub fn deliver(self, thread: &mut Thread, env: &Environment) {
        match self {
            Self::Compiled(MachineCode { method, addresses }) => {
                // The body stays for the callback.
                let Ok(body) = MethodId(method).reading(Ok) else { return };
                body.keep(thread);
                // The map from addresses to bytecodes, which comes next, is empty.
                let words = [method, addresses.len(), addresses.start, 0, 0, 0];
                env.post(thread, Kind::CompiledMethodLoad, &words.map(Argument::Word));
            }
            Self::CodeFreed(MachineCode { method, addresses }) => {
                let words = [method, addresses.start];
                env.post(thread, Kind::CompiledMethodUnload, &words.map(Argument::Word));
            }
            Self::Freed(tags) => {
                for tag in tags {
                    env.post(thread, Kind::ObjectFree, &[Argument::Word(tag as Word)]);
                }
            }
        }
    }
}

/// Waits for nothing, and reaches no safepoint.
pub fn send(env: &'static Environment, letter: Letter) {
    KEPT.with_borrow_mut(|kept| match kept {
        Some(kept) => kept.push((env, letter)),
        None => {
            let mut queue = QUEUE.lock();
            // If the thread cannot start, the next letter tries again.
            queue.has_courier = queue.has_courier || tool::spawn("JVMTI Events", serve).is_ok();
            queue.letters.push_back((env, letter));
            queue.sent += 1;
            CHANGED.notify_all();
        }
    });
}

/// Runs an agent's own collection, and delivers its letters before returning.
pub fn delivering_here(thread: &mut Thread, collect: impl FnOnce(&mut Thread)) {
    KEPT.set(Some(ManuallyDrop::default()));
    collect(thread);
    for (env, letter) in ManuallyDrop::into_inner(KEPT.take().unwrap_or_default()) {
        letter.deliver(thread, env);
    }
}

/// Waits until the letters that have been sent so far have been delivered.
pub fn flush(thread: &mut Thread) {
    if IS_COURIER.get() {
        return;
    }
    thread.blocking(|| {
        let mut queue = QUEUE.lock();
        let last = queue.sent;
        CHANGED.wait_while(&mut queue, |queue| queue.has_courier && queue.delivered < last);
    });
}

fn serve(thread: &mut Thread) {
    IS_COURIER.set(true);
    loop {
        let (env, letter) = thread.blocking(next_letter);
        thread.scope(|thread| letter.deliver(thread, env));
        QUEUE.lock().delivered += 1;
        CHANGED.notify_all();
    }
}

fn next_letter() -> Addressed {
    let mut queue = QUEUE.lock();
    loop {
        match queue.letters.pop_front() {
            Some(letter) => return letter,
            None => CHANGED.wait(&mut queue),
        }
    }
}
