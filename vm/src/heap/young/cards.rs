//! Finds the old space's slots that may refer to young objects. It changes nothing.

#![expect(unsafe_code, reason = "it reads the heap's words")]

use std::mem;
use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use fathom_classfile::Kind;

use super::tasks::Task;
use super::{WORTH_HELPING, with_helpers, workers};
use crate::heap::Obj;
use crate::heap::object::expand;
use crate::heap::spaces::{self, CARD, Spaces};
use crate::model::Shape;

/// A long run of cards is cut into pieces of this many bytes.
const PIECE: usize = 8 * CARD;
const PIECES_PER_CLAIM: usize = 32;
const SLOTS_PER_TASK: usize = 256;

pub fn scan(spaces: &Spaces, dirty: &[Range<usize>]) -> Vec<Task> {
    let cut = |run: &Range<usize>| {
        let end = run.end;
        run.clone().step_by(PIECE).map(move |start| start..end.min(start + PIECE))
    };
    let pieces: Vec<_> = dirty.iter().flat_map(cut).collect();
    let claims = AtomicUsize::new(0);
    let work = || {
        let mut found = Found::default();
        while let Some(claimed) = pieces.chunks(PIECES_PER_CLAIM).nth(claims.fetch_add(1, Relaxed))
        {
            claimed.iter().for_each(|piece| found.scan(spaces, piece));
        }
        found.end_task();
        found.tasks
    };
    if dirty.iter().map(Range::len).sum::<usize>() < WORTH_HELPING {
        return work();
    }
    let mut tasks = Vec::new();
    let helped = with_helpers(workers(), || tasks = work(), work);
    tasks.extend(helped.into_iter().flatten());
    tasks
}

#[derive(Default)]
struct Found {
    tasks: Vec<Task>,
    /// Those that are in no task yet.
    slots: Vec<usize>,
}

impl Found {
    /// An old `Reference` is treated as strong here, since it may be dead itself. The fields of an object that lies
    /// in two pieces are found twice.
    fn scan(&mut self, spaces: &Spaces, piece: &Range<usize>) {
        let mut address = spaces.card_starts.object_covering(piece.start);
        while address < piece.end {
            // SAFETY: the old space is a row of objects.
            let object = unsafe { Obj::at_nonzero(address) };
            if spaces.is_dead(address) {
                // Its fields may point to memory that has been reused.
            } else if object.class().shape() == Shape::Array(Kind::Reference) {
                self.add_elements(object.element_slots(piece.clone()));
            } else {
                object.each_reference_offset(|offset| self.add_field(address + offset));
            }
            address += object.size();
        }
    }

    /// Listing the slots of a large array could take twice its memory.
    fn add_elements(&mut self, slots: Range<usize>) {
        if slots.len() >= 2 * CARD {
            self.tasks.push(Task::Elements(slots));
        } else {
            slots.step_by(size_of::<u32>()).for_each(|slot| self.add_field(slot));
        }
    }

    #[inline(always)]
    fn add_field(&mut self, slot: usize) {
        // SAFETY: the slot is a reference field or element of an old object.
        if spaces::is_young(expand(unsafe { (slot as *const u32).read() })) {
            self.slots.push(slot);
            if self.slots.len() == SLOTS_PER_TASK {
                self.end_task();
            }
        }
    }

    fn end_task(&mut self) {
        if !self.slots.is_empty() {
            self.tasks.push(Task::Slots(mem::take(&mut self.slots)));
        }
    }
}
