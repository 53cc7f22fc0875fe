//! The memory and the number of processors that are available to the VM.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::control_group::ControlGroups;
use crate::config::{Tuning, config};
use crate::platform::sys;

fn groups(tuning: &Tuning) -> Option<&'static ControlGroups> {
    static GROUPS: LazyLock<ControlGroups> = LazyLock::new(ControlGroups::of_this_process);
    tuning.heeds_containers.then(|| &*GROUPS)
}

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
    let quota = || groups(&config().tuning).and_then(ControlGroups::processors);
    let find = || u64::from(sys::affinity_count()).min(quota().unwrap_or(u64::MAX));
    latest.get_or_insert_with(|| (Instant::now(), find() as u32)).1
}

/// In bytes: the machine's memory, or the container's if that is less.
pub fn available_memory(tuning: &Tuning) -> u64 {
    let limit = || groups(tuning).and_then(ControlGroups::memory);
    let find = || sys::installed_memory().min(limit().unwrap_or(u64::MAX));
    tuning.memory.unwrap_or_else(find)
}
