//! The memory and the processors that the VM takes itself to have, and the heap that follows from them.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use crate::config::{Tuning, config};
use crate::heap;
use crate::platform::control_group::ControlGroups;
use crate::platform::{limits, memory};

static GROUPS: LazyLock<ControlGroups> = LazyLock::new(|| match config().tuning.heeds_containers {
    true => ControlGroups::of_this_process(),
    false => ControlGroups::default(),
});

/// A quota or an affinity may change while the program runs.
pub fn processors() -> u32 {
    // Finding the number reads files, and some programs ask all the time.
    const FRESH_FOR: Duration = Duration::from_millis(100);
    static LATEST: Mutex<Option<(Instant, u32)>> = Mutex::new(None);
    if let Some(given) = config().tuning.processors {
        return given.get();
    }
    let mut latest = LATEST.lock();
    latest.take_if(|(found_at, _)| found_at.elapsed() > FRESH_FOR);
    let find = || u64::from(limits::processors()).min(GROUPS.processors().unwrap_or(u64::MAX));
    latest.get_or_insert_with(|| (Instant::now(), find() as u32)).1
}

fn available_memory() -> u64 {
    let find = || limits::installed_memory().min(GROUPS.memory().unwrap_or(u64::MAX));
    config().tuning.memory.unwrap_or_else(find)
}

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

pub(super) fn heap_sizes() -> HeapSizes {
    const LEAST_DEFAULT_HEAP: usize = 8 << 20;
    let config = config();
    let tuning = &config.tuning;
    let by_default = || {
        default_heap(available_memory(), tuning)
            .min(share(memory::address_space() as u64, tuning.heap_per_million))
            .clamp(LEAST_DEFAULT_HEAP, heap::MAX_HEAP)
            .max(config.initial_heap)
    };
    let max = config.max_heap.unwrap_or_else(by_default);
    let initial = match (config.initial_heap, tuning.initial_heap_per_million) {
        (0, Some(per_million)) => share(available_memory(), per_million).min(max),
        (given, _) => given,
    };
    HeapSizes { initial, max }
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
