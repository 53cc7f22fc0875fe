//! Java code's accesses to memory outside the heap, while the VM records or replays. They go through the shadow.
//!
//! Java code vouches for the addresses. A replay never touches them.

#![expect(unsafe_code, reason = "Java code vouches for raw addresses")]

use std::cell::Cell;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicU32, AtomicU64};

use crate::compiled::transitions::Caller;
use crate::platform::copy;
use crate::platform::guard::{Faults, guarded};
use crate::replay::shadow::{self, Fault};
use crate::replay::{self, Event, Mode};
use crate::threads::Thread;

thread_local! {
    /// Set while the interpreter repeats an access that has faulted in compiled code, to throw. The shadow numbers
    /// accesses, and must not see that one twice.
    static HAS_FAULTED: Cell<bool> = const { Cell::new(false) };
}

/// Loads `size` bytes, zero-extended to a word, into `out`. It reaches no safepoint, and returns zero for a fault.
///
/// # Safety
/// As for [`read`], and a word may be written at `out`.
pub unsafe extern "C" fn load_for_compiled_code(
    thread: Caller,
    address: usize,
    size: usize,
    out: *mut u8,
) -> u64 {
    let mut bytes = [0; size_of::<u64>()];
    // SAFETY: promised by the caller.
    let outcome = unsafe { read(&thread.token(), address, &mut bytes[..size]) };
    // SAFETY: promised by the caller.
    status_of(outcome.map(|()| unsafe { out.cast::<[u8; 8]>().write(bytes) }))
}

/// Stores the low `size` bytes of `bits`. It reaches no safepoint, and returns zero for a fault.
///
/// # Safety
/// As for [`write`].
pub unsafe extern "C" fn store_for_compiled_code(
    thread: Caller,
    address: usize,
    size: usize,
    bits: u64,
) -> u64 {
    // SAFETY: promised by the caller.
    status_of(unsafe { write(&thread.token(), address, &bits.to_le_bytes()[..size]) })
}

fn status_of(outcome: Result<(), Fault>) -> u64 {
    if outcome.is_err() {
        HAS_FAULTED.set(replay::vm_mode() != Mode::Live);
    }
    outcome.is_ok().into()
}

/// # Safety
/// Unless the VM is replaying, the memory may be read.
pub unsafe fn read(thread: &Thread, address: usize, out: &mut [u8]) -> Result<(), Fault> {
    if HAS_FAULTED.take() {
        return Err(Fault);
    }
    // SAFETY: promised by the caller, for the whole pages that the range touches.
    let load =
        |from: usize, to: &mut [u8]| unsafe { copy_guarded(to.as_mut_ptr(), from as _, to.len()) };
    shadow::pieces(address..address + out.len()).try_for_each(|piece| {
        shadow::read(
            thread,
            piece.start,
            &mut out[piece.start - address..piece.end - address],
            load,
        )
    })
}

/// # Safety
/// Unless the VM is replaying, the memory may be written.
pub unsafe fn write(thread: &Thread, address: usize, bytes: &[u8]) -> Result<(), Fault> {
    if HAS_FAULTED.take() {
        return Err(Fault);
    }
    shadow::pieces(address..address + bytes.len()).try_for_each(|piece| {
        let bytes = &bytes[piece.start - address..piece.end - address];
        // SAFETY: promised by the caller.
        let store = || unsafe { copy_guarded(piece.start as _, bytes.as_ptr(), bytes.len()) };
        shadow::write(thread, piece.start, bytes, store)
    })
}

/// Compares and exchanges four or eight bytes, and gives what was there.
///
/// # Safety
/// Unless the VM is replaying, the memory may be written, and is aligned.
pub unsafe fn exchange<const SIZE: usize>(
    thread: &Thread,
    address: usize,
    expected: u64,
    new: u64,
) -> Result<u64, Fault> {
    let expected = expected & u64::MAX >> (u64::BITS as usize - SIZE * 8);
    // SAFETY: promised by the caller.
    let exchange = || unsafe {
        match SIZE {
            4 => AtomicU32::from_ptr(address as _)
                .compare_exchange(expected as u32, new as u32, SeqCst, SeqCst)
                .is_ok(),
            _ => AtomicU64::from_ptr(address as _)
                .compare_exchange(expected, new, SeqCst, SeqCst)
                .is_ok(),
        }
    };
    let has_faulted = Cell::new(false);
    let store = || {
        // SAFETY: the exchange only moves bytes.
        let outcome = unsafe { guarded(Faults::MissingPage, exchange) };
        has_faulted.set(outcome.is_none());
        outcome.filter(|&done| done).map(drop).ok_or(Fault)
    };
    loop {
        let mut found = [0; size_of::<u64>()];
        // SAFETY: promised by the caller.
        unsafe { read(thread, address, &mut found[..SIZE]) }?;
        let found = u64::from_le_bytes(found);
        // The write fails if C has changed the memory since the read.
        if found != expected
            || shadow::write(thread, address, &new.to_le_bytes()[..SIZE], store).is_ok()
        {
            return Ok(found);
        }
        if replay::input(thread, Event::Result, || has_faulted.get()) {
            return Err(Fault);
        }
    }
}

/// # Safety
/// As for [`copy::atomic`], except that either range may lie past the end of a mapped file.
unsafe fn copy_guarded(target: *mut u8, source: *const u8, size: usize) -> Result<(), Fault> {
    // SAFETY: promised by the caller, and a copy only moves bytes.
    unsafe { guarded(Faults::MissingPage, || _ = copy::atomic(target, source, size)) }.ok_or(Fault)
}
