//! The heap's initial and maximum size, from the options and the available memory.

use crate::config::{Config, Tuning};
use crate::heap;
use crate::platform::memory;
use crate::platform::resources::available_memory;

fn share(bytes: u64, per_million: u32) -> usize {
    let share = u128::from(bytes) * u128::from(per_million) / 1_000_000;
    share as usize / memory::PAGE * memory::PAGE
}

/// By HotSpot's rule, under which a small machine gives a larger share.
fn default_heap(available: u64, tuning: &Tuning) -> usize {
    const SMALL_HEAP: usize = 126 << 20;
    match share(available, tuning.small_heap_per_million) {
        small @ ..SMALL_HEAP => small,
        _ => share(available, tuning.heap_per_million).max(SMALL_HEAP),
    }
}

pub(super) struct HeapSizes {
    pub initial: usize,
    pub max: usize,
}

pub(super) fn heap_sizes(config: &Config) -> HeapSizes {
    const LEAST_DEFAULT_HEAP: usize = 8 << 20;
    let tuning = &config.tuning;
    let by_default = || {
        default_heap(available_memory(tuning), tuning)
            .min(share(memory::address_space() as u64, tuning.heap_per_million))
            .clamp(LEAST_DEFAULT_HEAP, heap::MAX_HEAP)
            .max(config.initial_heap)
    };
    let max = config.max_heap.unwrap_or_else(by_default);
    let initial = match (config.initial_heap, tuning.initial_heap_per_million) {
        (0, Some(per_million)) => share(available_memory(tuning), per_million).min(max),
        (given, _) => given,
    };
    HeapSizes { initial, max }
}

impl Config {
    /// Fills in the heap sizes that depend on this machine, so that they are the same on any other.
    pub fn fix_heap_sizes(&mut self) {
        let HeapSizes { initial, max } = heap_sizes(self);
        self.initial_heap = initial;
        self.max_heap = Some(max);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_small_machine_gives_half_its_memory_and_a_large_one_a_quarter() {
        let heap = |mebibytes: u64| default_heap(mebibytes << 20, &Tuning::default()) >> 20;
        assert_eq!([100, 200, 400, 1024].map(heap), [50, 100, 126, 256]);
    }
}
