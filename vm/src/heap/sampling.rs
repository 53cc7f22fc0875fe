//! Allocation sampling, and allocation events for agents. While both are off they cost one load, in slow paths only.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};

use crate::threads::{Thread, World};

/// A kind of allocation that agents can ask to be told of.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Allocation {
    /// Chosen at random, about once in each [sampling interval](set_sampling_interval).
    Sampled,
    /// Made for the program with no bytecode or JNI call of its own: by reflection, `clone` or `Unsafe`.
    Direct,
}

static MEAN_INTERVAL: AtomicUsize = AtomicUsize::new(512 << 10);

static IS_WATCHED: [AtomicBool; 2] = [const { AtomicBool::new(false) }; _];

/// Sets the mean number of bytes between samples. It takes effect in each thread when its TLAB runs out.
pub fn set_sampling_interval(bytes: usize) {
    MEAN_INTERVAL.store(bytes, Relaxed);
}

pub(crate) fn are_sampled() -> bool {
    IS_WATCHED[Allocation::Sampled as usize].load(Relaxed)
}

pub(crate) fn are_direct_watched() -> bool {
    IS_WATCHED[Allocation::Direct as usize].load(Relaxed)
}

/// The bytes until the next sample. The distribution is exponential, so redrawing at any time adds no bias.
pub(crate) fn distance_to_sample(thread: &Thread) -> Option<usize> {
    let mean = are_sampled().then(|| MEAN_INTERVAL.load(Relaxed))?;
    let uniform = f64::from(thread.next_random()) / f64::from(1_u32 << 31);
    Some((-uniform.ln() * mean as f64) as usize)
}

impl Allocation {
    pub(crate) fn is_watched(self) -> bool {
        IS_WATCHED[self as usize].load(Relaxed)
    }

    pub(crate) fn set_watched(self, _stopped: &World, is_watched: bool) {
        IS_WATCHED[self as usize].store(is_watched, Relaxed);
    }
}
