//! Tells a thread that spins, waiting for another, from one that computes. Time may jump past the first.
//!
//! A thread spins if it keeps coming to one site with the same values in its frames, and writes nothing in between.

use std::hash::Hasher;

use rustc_hash::FxHasher;

use crate::code::SlotType;
use crate::threads::Thread;

const REPEATS: u32 = 8;
/// The most accesses in one turn of a spin loop.
const LONGEST_TURN: u32 = 64;
const MOST_FRAMES: usize = 32;

#[derive(Default)]
pub struct SpinDetector {
    site: Option<u64>,
    frames: u64,
    repeats: u32,
    since_site: u32,
}

impl SpinDetector {
    /// The thread is about to read at this site. True if it spins.
    pub fn note_read(&mut self, thread: &Thread, site: u64) -> bool {
        if self.site != Some(site) {
            self.since_site += 1;
            if self.site.is_none() || self.since_site > LONGEST_TURN {
                *self = Self { site: Some(site), ..Self::default() };
            }
            return false;
        }
        let frames = hash_of_frames(thread);
        self.repeats = if frames == self.frames { self.repeats + 1 } else { 0 };
        self.frames = frames;
        self.since_site = 0;
        self.repeats > 0 && self.repeats.is_multiple_of(REPEATS)
    }
}

fn hash_of_frames(thread: &Thread) -> u64 {
    let mut hasher = FxHasher::default();
    for frame in thread.frames().take(MOST_FRAMES) {
        for (index, kind) in frame.slot_types().iter().enumerate() {
            match kind {
                SlotType::Int | SlotType::Float => hasher.write_u32(frame.slot_bits(index) as u32),
                SlotType::Long | SlotType::Double | SlotType::Reference => {
                    hasher.write_u64(frame.slot_bits(index))
                }
                _ => {}
            }
        }
    }
    hasher.finish()
}
