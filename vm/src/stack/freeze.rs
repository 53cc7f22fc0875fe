//! Moving the frames of a continuation on and off its carrier's stack.
//!
//! A mounted continuation has the room above its carrier's frames. To unmount, it first returns through
//! all its Rust and machine code, which leaves the frames as they are. Then it is *frozen*: its frames
//! are deoptimised and move to a block of about their size, where the collector and tools walk them as
//! usual. *Thawing* moves them to the next carrier, where they are resumed (`interpreter::continuation`).

#![expect(unsafe_code, reason = "frames are raw memory")]

use std::cell::Cell;
use std::mem::MaybeUninit;

use super::{Flags, FrameKey, FrameRef, Stack};
use crate::platform::copy;
use crate::platform::memory::Reservation;

/// The addresses that a stack's frames may take, and what backs them.
#[derive(Default)]
pub(super) struct Memory {
    start: Cell<usize>,
    end: Cell<usize>,
    #[expect(dead_code, reason = "the memory is reached by address, and is here to be dropped")]
    reservation: Option<Reservation>,
    /// Where a continuation's frames are frozen. It is kept while they are thawed, for the next time.
    block: Cell<Box<[MaybeUninit<u64>]>>,
}

/// In words. A block of up to this size is kept however little of it is needed.
const SMALL_BLOCK: usize = 256;

impl Memory {
    pub fn own(reservation: Reservation) -> Self {
        // Keep two spare words past the end: a call of compiled code reads two argument words even if it has no arguments.
        let end = reservation.end() - size_of::<[u64; 2]>();
        Self {
            start: reservation.start().into(),
            end: end.into(),
            reservation: Some(reservation),
            block: Cell::default(),
        }
    }

    /// The address of a block of at least `size` bytes. No frames are frozen.
    fn block_for(&self, size: usize) -> usize {
        let words = size / size_of::<u64>();
        let mut block = self.block.take();
        if !(words..=SMALL_BLOCK.max(2 * words)).contains(&block.len()) {
            block = Box::new_uninit_slice(words);
        }
        let start = block.as_mut_ptr() as usize;
        self.block.set(block);
        start
    }

    #[inline(always)]
    pub fn start(&self) -> usize {
        self.start.get()
    }

    #[inline(always)]
    pub fn end(&self) -> usize {
        self.end.get()
    }
}

/// The unused part of a carrier's two stacks.
pub struct Room {
    start: usize,
    end: usize,
    limit: usize,
    native_limit: usize,
    native_floor: usize,
}

/// How far a stack's frames have moved.
#[derive(Clone, Copy)]
pub struct Relocation(isize);

impl Relocation {
    pub fn apply(self, key: &mut FrameKey) {
        *key = key.moved_by(self.0);
    }
}

/// The frames need more room than the carrier has.
pub struct NoRoom;

impl Stack {
    pub fn is_unmounting(&self) -> bool {
        self.is_unmounting.get()
    }

    /// Has the interpreter and compiled code return to the carrier without touching a frame.
    pub fn begin_unmount(&self) {
        self.is_unmounting.set(true);
        self.is_redirected.set(true);
    }

    pub fn room_above(&self) -> Room {
        Room {
            start: self.used_end(),
            end: self.memory.end(),
            limit: self.limit.get(),
            native_limit: self.native_limit.get(),
            native_floor: self.native_floor.get(),
        }
    }

    /// Ends an unmount. No Rust or machine code is running any of the frames now.
    pub fn freeze(&self) -> Relocation {
        self.is_unmounting.set(false);
        self.is_redirected.set(false);
        self.marked.take();
        self.update_deopt_watermark();
        self.history.clear();
        let mut needed = 0;
        for frame in std::iter::successors(self.top(), |frame| frame.caller()) {
            needed = needed.max(frame.end() - self.memory.start());
            if frame.code().is_some() {
                frame.clear(Flags::OF_ACTIVATION);
                self.outermost_call.set((frame.header().addr() - self.memory.start()) as u32);
            }
        }
        self.room_needed.set(needed);
        let size = self.used_end() - self.memory.start();
        let start = self.memory.block_for(size);
        // SAFETY: the block is as large as the frames, and is kept until they have been thawed.
        unsafe { self.move_to(start..start + size) }
    }

    /// Starts to load the block, from which the frames are about to be thawed, or into which they may soon be frozen.
    pub fn prefetch_block(&self) {
        let block = self.memory.block.take();
        copy::prefetch_value(&block[..block.len().min(SMALL_BLOCK)]);
        self.memory.block.set(block);
    }

    /// An empty stack for another continuation, which takes over this one's block unless that is large.
    pub fn take_blank(&self) -> Self {
        let blank = Self::default();
        let block = self.memory.block.take();
        if block.len() <= SMALL_BLOCK {
            blank.memory.block.set(block);
        }
        blank
    }

    /// Takes the carrier's room, and moves the frames there if there are any yet.
    pub fn thaw(&self, room: Room) -> Result<Relocation, NoRoom> {
        if room.start + self.room_needed.get() > room.end {
            return Err(NoRoom);
        }
        self.limit.set(room.limit);
        self.native_limit.set(room.native_limit);
        self.native_floor.set(room.native_floor);
        // SAFETY: the room is unused and large enough, and the carrier waits until it is given back.
        Ok(unsafe { self.move_to(room.start..room.end) })
    }

    /// The frame above the outermost break frame of a stack that has been thawed.
    pub fn outermost_call(&self) -> FrameRef {
        let header = self.memory.start() + self.outermost_call.get() as usize;
        // SAFETY: freezing has found the frame there, and no tool can pop it.
        unsafe { FrameRef::at(header as *mut _) }
    }

    /// # Safety
    /// `target` is unused memory that lasts, with room for the frames. None is compiled.
    unsafe fn move_to(&self, target: std::ops::Range<usize>) -> Relocation {
        let distance = target.start.wrapping_sub(self.memory.start()) as isize;
        if !self.top.get().is_null() {
            // If a tool has popped frozen frames, the unused operands of the new top may lie outside.
            let size = self.used_end().min(self.memory.end()) - self.memory.start();
            self.top.set(self.top.get().wrapping_byte_offset(distance));
            // SAFETY: promised by the caller. Only the links depend on where frames lie.
            unsafe {
                (target.start as *mut u8).copy_from(self.memory.start() as *const u8, size);
                let mut next = Some(FrameRef::at(self.top.get()));
                while let Some(frame) = next {
                    next = frame.move_link(distance);
                }
            }
        }
        self.memory.start.set(target.start);
        self.memory.end.set(target.end);
        Relocation(distance)
    }
}
