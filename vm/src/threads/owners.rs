//! Owner numbers, which name threads in lock words, and the table that finds a thread by its number.
//!
//! Carriers use the table at every mount, so each slot has a lock of its own and the table has none. The number zero
//! stands for no owner.

use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;

use super::JavaThread;
use crate::platform::copy;

pub(super) const OWNER_BITS: u32 = 24;
/// After this many young collections, all that an unmounted thread refers to is old.
const COLLECTIONS_TO_AGE: u8 = 2;

#[derive(Default)]
struct Slot {
    thread: Mutex<Option<Arc<JavaThread>>>,
    /// How many more young collections have to visit the thread. Unless that is zero, [`RECENT`] has the number.
    young_visits: AtomicU8,
}

/// By number, from one.
static SLOTS: boxcar::Vec<Slot> = boxcar::Vec::new();
static FREE: Mutex<Vec<u32>> = Mutex::new(Vec::new());
/// The numbers of the continuations that may refer to young objects. Some may have ended.
static RECENT: Mutex<Vec<u32>> = Mutex::new(Vec::new());

fn slot(number: u32) -> Option<&'static Slot> {
    SLOTS.get(number.checked_sub(1)? as usize)
}

/// A number that no thread has. Dropping it frees it.
pub(super) struct OwnerNumber(u32);

impl OwnerNumber {
    pub fn take() -> io::Result<Self> {
        let mut free = FREE.lock();
        match free.pop() {
            Some(number) => Ok(Self(number)),
            None if SLOTS.count() + 1 < 1 << OWNER_BITS => {
                Ok(Self(SLOTS.push(Slot::default()) as u32 + 1))
            }
            None => Err(io::Error::other(format!("there are already {} threads", SLOTS.count()))),
        }
    }

    pub fn assign(self, thread: &Arc<JavaThread>) {
        thread.owner_number.store(self.0, Relaxed);
        *self.slot().thread.lock() = Some(thread.clone());
        std::mem::forget(self);
    }

    /// Unlists a thread that has a number, which thereby ends.
    pub fn revoke(thread: &JavaThread) -> Self {
        let number = Self(thread.owner_number());
        thread.owner_number.store(0, Relaxed);
        number.slot().thread.lock().take();
        number
    }

    fn slot(&self) -> &'static Slot {
        slot(self.0).expect("a number that was handed out has a slot")
    }
}

impl Drop for OwnerNumber {
    fn drop(&mut self) {
        FREE.lock().push(self.0);
    }
}

pub(super) fn find(number: u32) -> Option<Arc<JavaThread>> {
    let thread = slot(number)?.thread.lock();
    // One that has been unmounted for long has left the cache, and each atomic operation would wait for one line.
    thread.as_deref().inspect(|&thread| copy::prefetch_value(thread));
    thread.clone()
}

/// Unless the world is stopped, a thread that starts or ends meanwhile may or may not be among them.
pub(super) fn threads() -> impl Iterator<Item = Arc<JavaThread>> {
    SLOTS.iter().filter_map(|(_, slot)| slot.thread.lock().clone())
}

/// Has the next young collections visit the thread, should it be an unmounted continuation then. The caller is in the VM.
pub(super) fn note_young_references(thread: &JavaThread) {
    let number = thread.owner_number();
    if let Some(slot) = slot(number).filter(|_| thread.is_virtual())
        && slot.young_visits.load(Relaxed) != COLLECTIONS_TO_AGE
        && slot.young_visits.swap(COLLECTIONS_TO_AGE, Relaxed) == 0
    {
        RECENT.lock().push(number);
    }
}

/// Counts a young collection, and gives the numbers of the threads that it has to visit, each once. The world is stopped.
pub(super) fn take_young_visits() -> Vec<u32> {
    let mut recent = RECENT.lock();
    // Threads with neighbouring numbers tend to be neighbours in memory.
    recent.sort_unstable();
    let visited = recent.clone();
    recent.retain(|&number| {
        slot(number).is_some_and(|slot| slot.young_visits.fetch_sub(1, Relaxed) > 1)
    });
    visited
}
