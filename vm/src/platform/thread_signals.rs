//! What an attached thread needs in order to take the VM's signals: a mask that lets them in, and a
//! stack for the handlers, since an overflowed one may be what crashed. A thread that detaches gets
//! back what it had.

use std::cell::Cell;
use std::ffi::c_int;
use std::mem::ManuallyDrop;
use std::ptr;

use super::memory::Reservation;
use super::{crash, interrupt, signals};

const STACK_SIZE: usize = 512 << 10;
/// A thread's own signal stack stays in use if it is at least this large.
const LEAST_STACK: usize = 32 << 10;

struct Changes {
    mask: libc::sigset_t,
    /// Ours, and the one that it has replaced.
    stacks: Option<(Reservation, libc::stack_t)>,
}

thread_local! {
    /// It has no destructor, since a thread may detach after those have run.
    static CHANGES: Cell<Option<ManuallyDrop<Changes>>> = const { Cell::new(None) };
}

fn needed() -> impl Iterator<Item = c_int> {
    crash::SIGNALS.into_iter().map(|(signal, _)| signal).chain([interrupt::signal()])
}

fn present_stack() -> libc::stack_t {
    let mut stack = libc::stack_t { ss_sp: ptr::null_mut(), ss_flags: 0, ss_size: 0 };
    // SAFETY: the call only fills in the structure.
    unsafe { libc::sigaltstack(ptr::null(), &mut stack) };
    stack
}

fn replace_small_stack() -> Option<(Reservation, libc::stack_t)> {
    let own = present_stack();
    if own.ss_flags & libc::SS_DISABLE == 0 && own.ss_size >= LEAST_STACK {
        return None;
    }
    let memory = Reservation::anywhere(STACK_SIZE).ok()?;
    let ours = libc::stack_t { ss_sp: memory.start() as *mut _, ss_flags: 0, ss_size: STACK_SIZE };
    // SAFETY: the memory stays until `restore` has taken it out of use.
    (unsafe { libc::sigaltstack(&ours, ptr::null_mut()) } == 0).then_some((memory, own))
}

pub fn prepare() {
    super::guard::prepare();
    let changes = Changes { mask: signals::unblock(needed()), stacks: replace_small_stack() };
    CHANGES.set(Some(ManuallyDrop::new(changes)));
}

pub fn restore() {
    let Some(changes) = CHANGES.take().map(ManuallyDrop::into_inner) else { return };
    // SAFETY: the mask was filled in by the system.
    signals::block(
        needed().filter(|&signal| unsafe { libc::sigismember(&changes.mask, signal) } == 1),
    );
    let Some((ours, own)) = changes.stacks else { return };
    // SAFETY: the thread's own stack is as good as when it attached.
    let is_in_use = present_stack().ss_sp as usize == ours.start()
        && unsafe { libc::sigaltstack(&own, ptr::null_mut()) } != 0;
    if is_in_use {
        // The thread is detaching inside a signal handler.
        std::mem::forget(ours);
    }
}
