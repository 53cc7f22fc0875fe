//! One worker of a young collection, which copies objects and updates the references in the copies.
//!
//! The worker that forwards an object's header copies and scans it. The others only need its new address.

#![expect(unsafe_code, reason = "it reads and writes the heap's words")]

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};

use fathom_classfile::Kind;
use parking_lot::{Mutex, MutexGuard};

use super::plab::Plab;
use super::tasks::{Pool, Task};
use super::{ROOT_WORK, with_helpers};
use crate::heap::Obj;
use crate::heap::births::{self, Births};
use crate::heap::card_starts::CardStarts;
use crate::heap::object::{compress, expand};
use crate::heap::prefetch_queue::PrefetchQueue;
use crate::heap::references::{self, Clearing, Tracer};
use crate::heap::spaces::{self, Spaces};
use crate::model::{Shape, layout};
use crate::threads::{Stopped, Unmounted};

/// In the lock word of a copied object, whose hash word then holds the new reference.
pub const FORWARDED: u32 = 1;
/// About the bytes that one task scans.
const TASK_SIZE: usize = 4 << 10;

// The two words change together, as one.
const _: () = assert!(layout::LOCK == 0 && layout::HASH == 4 && cfg!(target_endian = "little"));

/// What the workers of one collection share.
pub struct Evacuation<'s> {
    spaces: Mutex<&'s mut Spaces>,
    unmounted: Unmounted<'s>,
    pool: Pool,
    clearing: Clearing,
}

impl<'s> Evacuation<'s> {
    pub fn new(spaces: &'s mut Spaces, unmounted: Unmounted<'s>, clearing: Clearing) -> Self {
        Self { spaces: Mutex::new(spaces), unmounted, pool: Pool::default(), clearing }
    }
}

/// Where copies go.
#[derive(Default)]
struct Destination {
    plab: Plab,
    /// The latest copies, which are in no task yet.
    unscanned: Range<usize>,
}

impl Destination {
    #[inline(always)]
    fn take_unscanned(&mut self) -> Option<Range<usize>> {
        let Range { start, end } = self.unscanned;
        self.unscanned.start = end;
        (start != end).then_some(start..end)
    }
}

/// What a worker has found.
#[derive(Default)]
struct Findings {
    roots: usize,
    discovered: Vec<usize>,
}

pub struct Copier<'e, 's> {
    shared: &'e Evacuation<'s>,
    is_alone: bool,
    /// Objects below this address go to the spare survivor space: those in eden, until that space is full.
    survivors_below: usize,
    /// The spare survivor space's whole extent, whose objects are already copies.
    copies: Range<usize>,
    card_starts: Arc<CardStarts>,
    young: Destination,
    old: Destination,
    tasks: VecDeque<Task>,
    /// Slots that refer to young objects, and have yet to be updated.
    delayed: PrefetchQueue,
    findings: Findings,
    /// Only a collection that has no helpers keeps births.
    births: Option<MutexGuard<'static, Births>>,
}

impl<'e, 's> Copier<'e, 's> {
    /// The worker of the thread that collects.
    pub fn first(shared: &'e Evacuation<'s>, tasks: Vec<Task>) -> Self {
        Self { is_alone: true, tasks: tasks.into(), births: births::lock(), ..Self::helper(shared) }
    }

    fn helper(shared: &'e Evacuation<'s>) -> Self {
        let spaces = shared.spaces.lock();
        Self {
            shared,
            is_alone: false,
            survivors_below: spaces.eden.top,
            copies: spaces.spare.start..spaces.spare.limit,
            card_starts: spaces.card_starts.clone(),
            young: Destination::default(),
            old: Destination::default(),
            tasks: VecDeque::new(),
            delayed: PrefetchQueue::default(),
            findings: Findings::default(),
            births: None,
        }
    }

    /// Where the object is now, unless it has yet to be copied.
    #[inline(always)]
    pub fn new_address(&self, address: usize) -> Option<usize> {
        if !spaces::is_young(address) || self.copies.contains(&address) {
            return Some(address);
        }
        forwardee(header_at(address).load(Relaxed))
    }

    #[inline(always)]
    pub fn relocate(&mut self, address: usize) -> usize {
        self.new_address(address).unwrap_or_else(|| self.copy(address))
    }

    #[inline]
    fn copy(&mut self, address: usize) -> usize {
        // SAFETY: the address is that of a young object, and forwarding it leaves its class and length.
        let size = unsafe { Obj::at_nonzero(address) }.size();
        let in_spare = if address < self.survivors_below { self.take_young(size) } else { None };
        let copy = in_spare.unwrap_or_else(|| self.take_old(size));
        let forwarded = self.forward(address, copy);
        let destination = if in_spare.is_some() { &mut self.young } else { &mut self.old };
        let header = match forwarded {
            Ok(header) => header,
            Err(others_copy) => {
                destination.plab.put_back(size);
                return others_copy;
            }
        };
        // SAFETY: the copy's memory is fresh, and nothing writes the rest of the original.
        unsafe {
            let [from, to] = [address, copy].map(|start| start as *mut u64);
            to.write(header);
            to.add(1).copy_from_nonoverlapping(from.add(1), size / size_of::<u64>() - 1);
        }
        let Range { start, end } = destination.unscanned;
        if end != copy || end - start >= TASK_SIZE {
            self.tasks.extend(destination.take_unscanned().map(Task::Objects));
            destination.unscanned.start = copy;
        }
        destination.unscanned.end = copy + size;
        if in_spare.is_none() {
            self.card_starts.note_object(copy..copy + size);
        }
        if let Some(births) = &mut self.births {
            births.moved(address, copy);
        }
        copy
    }

    /// Gives the header that the object had, or else the copy that another worker has made first.
    #[inline(always)]
    fn forward(&self, address: usize, copy: usize) -> Result<u64, usize> {
        let word = header_at(address);
        let forwarding = u64::from(compress(copy)) << u32::BITS | u64::from(FORWARDED);
        if self.is_alone {
            let header = word.load(Relaxed);
            word.store(forwarding, Relaxed);
            return Ok(header);
        }
        word.fetch_update(Relaxed, Relaxed, |header| {
            forwardee(header).is_none().then_some(forwarding)
        })
        .map_err(|header| forwardee(header).expect("nothing else stops the update"))
    }

    #[inline(always)]
    fn take_young(&mut self, size: usize) -> Option<usize> {
        self.young.plab.take(size).or_else(|| self.refill_young(size))
    }

    #[inline(always)]
    fn take_old(&mut self, size: usize) -> usize {
        self.old.plab.take(size).unwrap_or_else(|| self.refill_old(size))
    }

    #[cold]
    fn refill_young(&mut self, size: usize) -> Option<usize> {
        let mut spaces = self.shared.spaces.lock();
        match spaces.lend_spare(size) {
            Some(chunk) => self.young.plab.chunks.add(chunk),
            None if size <= TASK_SIZE => self.survivors_below = 0,
            None => {}
        }
        self.young.plab.take(size)
    }

    #[cold]
    fn refill_old(&mut self, size: usize) -> usize {
        self.shared.spaces.lock().lend_old(size, &mut self.old.plab.chunks);
        self.old.plab.take(size).expect("one of the chunks fits")
    }

    #[inline(always)]
    fn visit(&mut self, slot: usize) {
        let target = expand(slot_at(slot).load(Relaxed));
        if spaces::is_young(target)
            && let Some(due) = self.delayed.push(slot, target)
        {
            self.update(due);
        }
    }

    /// A slot on a dirty card may be updated twice, also by two workers, which then store the same.
    #[inline]
    fn update(&mut self, slot: usize) {
        let moved = self.relocate(expand(slot_at(slot).load(Relaxed)));
        slot_at(slot).store(compress(moved), Relaxed);
        if spaces::is_young(moved) && !spaces::is_young(slot) {
            spaces::mark_card(slot);
        }
    }

    pub fn scan_thread(&mut self, thread: Stopped) {
        thread.each_root(&mut |slot| {
            self.findings.roots += 1;
            // SAFETY: a root slot holds null or an object, and the world is stopped.
            unsafe { slot.write(self.relocate(slot.read())) };
        });
    }

    /// Scans a copy and returns its size.
    #[inline]
    fn scan(&mut self, address: usize) -> usize {
        // SAFETY: the address is that of a copy.
        let object = unsafe { Obj::at_nonzero(address) };
        let size = object.size();
        let referent = match object.class().shape() {
            Shape::Array(Kind::Reference) if size > 2 * TASK_SIZE => {
                let slots = object.element_slots(0..usize::MAX);
                let part = |start: usize| Task::Elements(start..slots.end.min(start + TASK_SIZE));
                self.tasks.extend(slots.clone().step_by(TASK_SIZE).map(part));
                return size;
            }
            Shape::Reference(kind) => references::weak_referent(object, kind, self.shared.clearing),
            _ => None,
        };
        if referent.is_some() {
            self.findings.discovered.push(address);
        }
        object.each_reference_offset(|offset| {
            if Some(offset) != referent {
                self.visit(address + offset);
            }
        });
        size
    }

    fn scan_row(&mut self, row: Range<usize>) -> usize {
        let mut address = row.start;
        while address < row.end {
            address += self.scan(address);
        }
        row.len()
    }

    /// Does a piece of work, and returns about its bytes. `None` if this worker has none left.
    #[inline(always)]
    fn step(&mut self) -> Option<usize> {
        if let Some(task) = self.tasks.pop_front() {
            if !self.is_alone {
                self.shared.pool.share(&mut self.tasks);
            }
            return Some(self.run(task));
        }
        if let Some(row) = self.young.take_unscanned().or_else(|| self.old.take_unscanned()) {
            return Some(self.scan_row(row));
        }
        if let Some(slot) = self.delayed.pop() {
            self.update(slot);
            return Some(0);
        }
        let roots = self.findings.roots;
        let has_visited = self.shared.unmounted.visit_some(|thread| self.scan_thread(thread));
        has_visited.then(|| (self.findings.roots - roots) * ROOT_WORK)
    }

    fn run(&mut self, task: Task) -> usize {
        match task {
            Task::Objects(row) => self.scan_row(row),
            Task::Elements(slots) => {
                slots.clone().step_by(layout::REFERENCE_SIZE).for_each(|slot| self.visit(slot));
                slots.len()
            }
            Task::Slots(slots) => {
                slots.iter().for_each(|&slot| self.visit(slot));
                slots.len() * ROOT_WORK
            }
        }
    }

    /// Works until about `budget` bytes are done. True if nothing is left.
    #[inline(never)]
    pub fn drain_own(&mut self, budget: usize) -> bool {
        let mut done = 0;
        while done < budget {
            let Some(work) = self.step() else { return true };
            done += work;
        }
        false
    }

    pub fn drain_with_helpers(&mut self) {
        let shared = self.shared;
        let help = || {
            let mut helper = Copier::helper(shared);
            shared.pool.join();
            helper.drain_with_others();
            helper.retire()
        };
        let workers = super::workers();
        self.is_alone = workers == 1;
        shared.pool.join();
        let helped = with_helpers(workers, || self.drain_with_others(), help);
        for Findings { roots, discovered } in helped {
            self.findings.roots += roots;
            self.findings.discovered.extend(discovered);
        }
        self.is_alone = true;
    }

    fn drain_with_others(&mut self) {
        loop {
            self.drain_own(usize::MAX);
            let Some(tasks) = self.shared.pool.wait_for_tasks() else { return };
            self.tasks = tasks;
        }
    }

    /// Gives back the memory that this worker has not used.
    fn retire(self) -> Findings {
        let mut spaces = self.shared.spaces.lock();
        self.young.plab.into_chunks().for_each(|chunk| spaces.return_spare(chunk));
        self.old.plab.into_chunks().for_each(|chunk| spaces.return_old(chunk));
        self.findings
    }

    /// Ends the collection, which has vacated these survivors. Returns how many roots the threads had.
    pub fn finish(mut self, vacated: Range<usize>) -> usize {
        if let Some(mut births) = self.births.take() {
            births.end_collection(vacated);
        }
        self.retire().roots
    }
}

/// The lock word and the hash word of a young object.
#[inline(always)]
fn header_at<'h>(address: usize) -> &'h AtomicU64 {
    // SAFETY: a young address that was stored as a reference is an object's, and so is aligned.
    unsafe { AtomicU64::from_ptr(address as *mut u64) }
}

#[inline(always)]
fn slot_at<'h>(address: usize) -> &'h AtomicU32 {
    // SAFETY: tasks and scans give only the reference fields and elements of live or old objects.
    unsafe { AtomicU32::from_ptr(address as *mut u32) }
}

#[inline(always)]
fn forwardee(header: u64) -> Option<usize> {
    (header as u32 == FORWARDED).then(|| expand((header >> u32::BITS) as u32))
}

impl Tracer for Copier<'_, '_> {
    fn reached<'t>(&self, object: Obj<'t>) -> Option<Obj<'t>> {
        // SAFETY: an object's new address is an object's.
        self.new_address(object.address()).map(|address| unsafe { Obj::at_nonzero(address) })
    }

    fn revive<'t>(&mut self, object: Obj<'t>) -> Obj<'t> {
        let address = self.relocate(object.address());
        self.drain_own(usize::MAX);
        // SAFETY: an object's new address is an object's.
        unsafe { Obj::at_nonzero(address) }
    }

    fn take_discovered<'t>(&mut self) -> Vec<Obj<'t>> {
        let discovered = self.findings.discovered.drain(..);
        // SAFETY: only live objects are discovered, and the world is stopped.
        discovered.map(|address| unsafe { Obj::at_nonzero(address) }).collect()
    }
}
