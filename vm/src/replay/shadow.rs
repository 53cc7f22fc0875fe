//! Off-heap memory, which C, the kernel and other processes may change at any time.
//!
//! The *shadow* has what Java code has last written or read at each address, and is zero elsewhere. While
//! recording, a read compares the memory with the shadow, and logs the lines that differ. A replay has only the
//! shadow. A change is placed in the run by the number of the access that has found it, not by ticks.

use std::ops::Range;

use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use super::vm_mode;
use super::{Mode, mode, player, recorder};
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

struct Shadow {
    pages: FxHashMap<usize, Box<[u8; PAGE]>>,
    /// The sizes of the blocks that `Unsafe` has allocated, if they can cover a page.
    blocks: FxHashMap<usize, usize>,
    accesses: u64,
}

static SHADOW: Mutex<Shadow> = Mutex::new(Shadow {
    pages: FxHashMap::with_hasher(FxBuildHasher),
    blocks: FxHashMap::with_hasher(FxBuildHasher),
    accesses: 0,
});

impl Shadow {
    fn page(&mut self, address: usize) -> &mut [u8; PAGE] {
        self.pages.entry(address / PAGE).or_insert_with(|| Box::new([0; PAGE]))
    }

    fn begin_access(&mut self) -> u64 {
        self.accesses += 1;
        self.accesses
    }

    /// Makes the changes that the recorded access has found.
    fn replay_access(&mut self, address: usize) -> Result<(), Fault> {
        let access = self.begin_access();
        while let Some(change) = player::take_change(access) {
            let (offset, bytes) = change.contents.ok_or(Fault)?;
            self.page(address)[offset.into()..][..bytes.len()].copy_from_slice(&bytes);
        }
        Ok(())
    }
}

fn within_page(address: usize, length: usize) -> Range<usize> {
    address % PAGE..address % PAGE + length
}

fn log_fault(access: u64) -> Fault {
    recorder::write_memory(&Change { access, contents: None });
    Fault
}

/// Reads within one page. While recording, `load` copies from the real memory at an address.
pub fn read(
    thread: &Thread,
    address: usize,
    out: &mut [u8],
    load: impl Fn(usize, &mut [u8]) -> Result<(), Fault>,
) -> Result<(), Fault> {
    let wanted = within_page(address, out.len());
    let mut shadow = SHADOW.lock();
    match mode(thread) {
        Mode::Live => return load(address, out),
        Mode::Inspecting => {}
        Mode::Replaying => shadow.replay_access(address)?,
        Mode::Recording => {
            let access = shadow.begin_access();
            load(address, out).map_err(|Fault| log_fault(access))?;
            let page = shadow.page(address);
            if page[wanted.clone()] == *out {
                return Ok(());
            }
            let lines = wanted.start / LINE * LINE..wanted.end.next_multiple_of(LINE);
            let mut real = vec![0; lines.len()];
            load(address / LINE * LINE, &mut real).map_err(|Fault| log_fault(access))?;
            for run in differing_runs(&page[lines.clone()], &real) {
                let offset = lines.start + run.start;
                page[offset..][..run.len()].copy_from_slice(&real[run.clone()]);
                let contents = Some((offset as u16, ByteBuf::from(&real[run])));
                recorder::write_memory(&Change { access, contents });
            }
        }
    }
    out.copy_from_slice(&shadow.page(address)[wanted]);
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
pub fn write(
    thread: &Thread,
    address: usize,
    bytes: &[u8],
    store: impl FnOnce() -> Result<(), Fault>,
) -> Result<(), Fault> {
    let mut shadow = SHADOW.lock();
    match mode(thread) {
        Mode::Live => return store(),
        Mode::Inspecting => {}
        Mode::Replaying => shadow.replay_access(address)?,
        Mode::Recording => {
            let access = shadow.begin_access();
            store().map_err(|Fault| log_fault(access))?;
        }
    }
    // Every direct buffer is zeroed, and many are hardly used.
    if shadow.pages.contains_key(&(address / PAGE)) || bytes.iter().any(|&byte| byte != 0) {
        shadow.page(address)[within_page(address, bytes.len())].copy_from_slice(bytes);
    }
    Ok(())
}

/// Splits a range where pages end.
pub fn pieces(range: Range<usize>) -> impl DoubleEndedIterator<Item = Range<usize>> {
    let pages = range.start / PAGE..range.end.div_ceil(PAGE);
    let piece = move |page: usize| range.start.max(page * PAGE)..range.end.min((page + 1) * PAGE);
    pages.map(piece).filter(|piece| !piece.is_empty())
}

pub fn note_allocation(address: usize, size: usize) {
    if size >= PAGE && vm_mode() != Mode::Live {
        SHADOW.lock().blocks.insert(address, size);
    }
}

pub fn note_release(address: usize) {
    if vm_mode() == Mode::Live {
        return;
    }
    let size = SHADOW.lock().blocks.remove(&address);
    size.inspect(|size| forget(address..address + size));
}

/// Frees the shadow of the whole pages in a range that the program has given back.
pub fn forget(range: Range<usize>) {
    let pages = range.start.div_ceil(PAGE)..range.end / PAGE;
    let mut shadow = SHADOW.lock();
    if pages.len() < shadow.pages.len() {
        pages.for_each(|page| _ = shadow.pages.remove(&page));
    } else {
        shadow.pages.retain(|page, _| !pages.contains(page));
    }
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
