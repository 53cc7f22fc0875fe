//! Off-heap memory, which C, the kernel and other processes may change at any time.
//!
//! The *shadow* has what Java code has last written or read at each address, and is zero elsewhere. While
//! recording, a read compares the memory with the shadow, and logs the lines that differ. A replay has only the
//! shadow. A change is placed in the run by the number of the access that has found it, not by ticks.

mod pages;

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

pub use self::pages::forget;
use super::{Mode, mode, player, recorder, vm_mode};
use crate::threads::Thread;

/// An access lies within one page, so that it faults as a whole or not at all.
pub const PAGE: usize = 4096;
const LINE: usize = 64;

#[derive(Serialize, Deserialize)]
pub(super) struct Change {
    pub access: u64,
    /// An offset in the access's page, and what is there. `None` stands for a fault.
    contents: Option<(u16, ByteBuf)>,
}

/// The access has fallen past the end of a mapped file.
#[derive(Clone, Copy)]
pub struct Fault;

/// The sizes of the blocks that `Unsafe` has allocated, if they can cover a page.
static BLOCKS: Mutex<FxHashMap<usize, usize>> = Mutex::new(FxHashMap::with_hasher(FxBuildHasher));
/// Only the one thread whose turn it is counts, so that takes no atomic addition.
static ACCESSES: AtomicU64 = AtomicU64::new(0);

#[inline(always)]
fn begin_access() -> u64 {
    let access = ACCESSES.load(Relaxed) + 1;
    ACCESSES.store(access, Relaxed);
    access
}

/// Makes the changes that the recorded access has found.
#[inline(always)]
fn replay_access(address: usize) -> Result<(), Fault> {
    let access = begin_access();
    while let Some(change) = player::take_change(access) {
        let (offset, bytes) = change.contents.ok_or(Fault)?;
        pages::find_or_add(address).write(offset.into(), &bytes);
    }
    Ok(())
}

#[cold]
fn log_fault(access: u64) -> Fault {
    recorder::write_memory(&Change { access, contents: None });
    Fault
}

/// Reads within one page. While recording, `load` copies from the real memory at an address.
#[inline(always)]
pub fn read(
    thread: &Thread,
    address: usize,
    out: &mut [u8],
    load: impl Fn(usize, &mut [u8]) -> Result<(), Fault>,
) -> Result<(), Fault> {
    match mode(thread) {
        Mode::Live => return load(address, out),
        Mode::Inspecting => {}
        Mode::Replaying => replay_access(address)?,
        Mode::Recording => {
            let access = begin_access();
            load(address, out).map_err(|Fault| log_fault(access))?;
            if pages::find_or_add(address).holds(address % PAGE, out) {
                return Ok(());
            }
            log_changes(access, address..address + out.len(), load)?;
        }
    }
    pages::find_or_add(address).read(address % PAGE, out);
    Ok(())
}

/// Brings the lines that the range touches up to date.
#[inline(never)]
fn log_changes(
    access: u64,
    range: Range<usize>,
    load: impl Fn(usize, &mut [u8]) -> Result<(), Fault>,
) -> Result<(), Fault> {
    let lines = range.start / LINE * LINE..range.end.next_multiple_of(LINE);
    let mut real = vec![0; lines.len()];
    load(lines.start, &mut real).map_err(|Fault| log_fault(access))?;
    let page = pages::find_or_add(lines.start);
    let mut known = vec![0; lines.len()];
    page.read(lines.start % PAGE, &mut known);
    for run in differing_runs(&known, &real) {
        let offset = lines.start % PAGE + run.start;
        page.write(offset, &real[run.clone()]);
        let contents = Some((offset as u16, ByteBuf::from(&real[run])));
        recorder::write_memory(&Change { access, contents });
    }
    Ok(())
}

/// The runs of whole lines in which the two differ.
fn differing_runs(old: &[u8], new: &[u8]) -> Vec<Range<usize>> {
    let mut runs: Vec<Range<usize>> = Vec::new();
    let lines = old.chunks(LINE).zip(new.chunks(LINE)).enumerate();
    for start in lines.filter(|(_, (old, new))| old != new).map(|(index, _)| index * LINE) {
        match runs.last_mut() {
            Some(last) if last.end == start => last.end += LINE,
            _ => runs.push(start..start + LINE),
        }
    }
    runs
}

/// Writes within one page. While recording, `store` writes to the real memory.
#[inline(always)]
pub fn write(
    thread: &Thread,
    address: usize,
    bytes: &[u8],
    store: impl FnOnce() -> Result<(), Fault>,
) -> Result<(), Fault> {
    match mode(thread) {
        Mode::Live => return store(),
        Mode::Inspecting => {}
        Mode::Replaying => replay_access(address)?,
        Mode::Recording => {
            let access = begin_access();
            store().map_err(|Fault| log_fault(access))?;
        }
    }
    let page = match pages::find(address) {
        Some(page) => page,
        // Every direct buffer is zeroed, and many are hardly used.
        None if bytes.iter().all(|&byte| byte == 0) => return Ok(()),
        None => pages::find_or_add(address),
    };
    page.write(address % PAGE, bytes);
    Ok(())
}

/// Splits a range where pages end.
pub fn pieces(range: Range<usize>) -> impl DoubleEndedIterator<Item = Range<usize>> {
    let pages = range.start / PAGE..range.end.div_ceil(PAGE);
    let piece = move |page: usize| range.start.max(page * PAGE)..range.end.min((page + 1) * PAGE);
    pages.map(piece).filter(|piece| !piece.is_empty())
}

/// Whether [`pieces`] would give the range whole.
#[inline(always)]
pub fn is_one_piece(address: usize, length: usize) -> bool {
    (1..=PAGE - address % PAGE).contains(&length)
}

pub fn note_allocation(address: usize, size: usize) {
    if size >= PAGE && vm_mode() != Mode::Live {
        BLOCKS.lock().insert(address, size);
    }
}

pub fn note_release(address: usize) {
    if vm_mode() == Mode::Live {
        return;
    }
    let size = BLOCKS.lock().remove(&address);
    size.inspect(|size| forget(address..address + size));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pieces_cover_a_range_and_cross_no_page() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..1000 {
            let start = random.usize(..3 * PAGE);
            let range = start..start + random.usize(..3 * PAGE);
            assert!(pieces(range.clone()).flatten().eq(range.clone()));
            assert_eq!(is_one_piece(start, range.len()), pieces(range.clone()).count() == 1);
            assert!(pieces(range).all(|piece| piece.start / PAGE == (piece.end - 1) / PAGE));
        }
    }

    #[test]
    fn copying_the_differing_runs_makes_old_equal_to_new() {
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..200 {
            let mut old = [0; 8 * LINE];
            let mut new = old;
            let changed = random.usize(..6);
            (0..changed).for_each(|_| new[random.usize(..8 * LINE)] = 1);
            let runs = differing_runs(&old, &new);
            assert!(runs.iter().map(Range::len).sum::<usize>() <= changed * LINE);
            runs.into_iter().for_each(|run| old[run.clone()].copy_from_slice(&new[run]));
            assert_eq!(old, new);
        }
    }
}
