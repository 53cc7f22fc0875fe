//! Java code's accesses to memory outside the heap, while the VM records or replays. They go through the shadow.
//!
//! Java code vouches for the addresses. A replay never touches them.

#![expect(unsafe_code, reason = "Java code vouches for raw addresses")]

use std::cell::Cell;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::atomic::{AtomicU32, AtomicU64};

use crate::compiled::transitions::Caller;
use crate::platform::copy;
use crate::platform::guard::{self, Faults, guarded};
use crate::replay::shadow::{self, Fault};
use crate::replay::{self, Event, Mode};
use crate::threads::Thread;

thread_local! {
    /// Set while the interpreter repeats an access that has faulted in compiled code, to throw. The shadow numbers
    /// accesses, and must not see that one twice.
    static HAS_FAULTED: Cell<bool> = const { Cell::new(false) };
}

/// Takes an address, and where to put what is there, zero-extended to a word. It reaches no safepoint, and returns zero
/// for a fault.
pub type Load = unsafe extern "C" fn(Caller, usize, *mut u8) -> u64;
/// The same, for storing the low bytes of a word.
pub type Store = unsafe extern "C" fn(Caller, usize, u64) -> u64;

/// Each size has its own functions, in which every copy and comparison is one instruction.
pub fn for_compiled_code(size: u32) -> (Load, Store) {
    match size {
        1 => (load::<1>, store::<1>),
        2 => (load::<2>, store::<2>),
        4 => (load::<4>, store::<4>),
        8 => (load::<8>, store::<8>),
        _ => unreachable!("no primitive has {size} bytes"),
    }
}

/// # Safety
/// As for [`read`], and a word may be written at `out`.
unsafe extern "C" fn load<const SIZE: usize>(thread: Caller, address: usize, out: *mut u8) -> u64 {
    let mut bytes = [0; SIZE];
    // SAFETY: promised by the caller.
    let outcome = unsafe { read(&thread.token(), address, &mut bytes) };
    // SAFETY: promised by the caller.
    status_of(outcome.map(|()| unsafe { out.cast::<u64>().write_unaligned(word_of(&bytes)) }))
}

/// # Safety
/// As for [`write`].
unsafe extern "C" fn store<const SIZE: usize>(thread: Caller, address: usize, bits: u64) -> u64 {
    // SAFETY: promised by the caller.
    status_of(unsafe { write(&thread.token(), address, &bits.to_le_bytes()[..SIZE]) })
}

#[inline(always)]
fn word_of(bytes: &[u8]) -> u64 {
    let mut word = [0; size_of::<u64>()];
    word[..bytes.len()].copy_from_slice(bytes);
    u64::from_le_bytes(word)
}

#[inline(always)]
pub(super) fn status_of(outcome: Result<(), Fault>) -> u64 {
    if outcome.is_err() {
        HAS_FAULTED.set(replay::vm_mode() != Mode::Live);
    }
    outcome.is_ok().into()
}

/// # Safety
/// Unless the VM is replaying, the memory may be read.
#[inline(always)]
pub unsafe fn read(thread: &Thread, address: usize, out: &mut [u8]) -> Result<(), Fault> {
    if HAS_FAULTED.take() {
        return Err(Fault);
    }
    // SAFETY: promised by the caller, for the whole pages that the range touches.
    let load = |from: usize, to: &mut [u8]| unsafe { load_real(from, to) };
    if shadow::is_one_piece(address, out.len()) {
        return shadow::read(thread, address, out, load);
    }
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
#[inline(always)]
pub unsafe fn write(thread: &Thread, address: usize, bytes: &[u8]) -> Result<(), Fault> {
    if HAS_FAULTED.take() {
        return Err(Fault);
    }
    // SAFETY: promised by the caller.
    let store = |to: usize, from: &[u8]| unsafe { store_real(to, from) };
    if shadow::is_one_piece(address, bytes.len()) {
        return shadow::write(thread, address, bytes, || store(address, bytes));
    }
    shadow::pieces(address..address + bytes.len()).try_for_each(|piece| {
        let bytes = &bytes[piece.start - address..piece.end - address];
        shadow::write(thread, piece.start, bytes, || store(piece.start, bytes))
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
/// The memory may be read, or lies past the end of a mapped file.
#[inline(always)]
unsafe fn load_real(address: usize, out: &mut [u8]) -> Result<(), Fault> {
    if guard::has_accessor(out.len()) {
        // SAFETY: promised by the caller.
        let bits = unsafe { guard::access(address, out.len(), None) };
        if bits != guard::FAULTED {
            out.copy_from_slice(&bits.to_le_bytes()[..out.len()]);
            return Ok(());
        }
    }
    // SAFETY: promised by the caller.
    unsafe { copy_guarded(out.as_mut_ptr(), address as _, out.len()) }
}

/// # Safety
/// The memory may be written, or lies past the end of a mapped file.
#[inline(always)]
unsafe fn store_real(address: usize, bytes: &[u8]) -> Result<(), Fault> {
    if !guard::has_accessor(bytes.len()) {
        // SAFETY: promised by the caller.
        return unsafe { copy_guarded(address as _, bytes.as_ptr(), bytes.len()) };
    }
    // SAFETY: promised by the caller.
    let status = unsafe { guard::access(address, bytes.len(), Some(word_of(bytes))) };
    if status == guard::FAULTED { Err(Fault) } else { Ok(()) }
}

/// # Safety
/// As for [`copy::atomic`], except that either range may lie past the end of a mapped file.
unsafe fn copy_guarded(target: *mut u8, source: *const u8, size: usize) -> Result<(), Fault> {
    // SAFETY: promised by the caller, and a copy only moves bytes.
    unsafe { guarded(Faults::MissingPage, || _ = copy::atomic(target, source, size)) }.ok_or(Fault)
}
