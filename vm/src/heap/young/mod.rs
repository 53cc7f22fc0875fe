//! The young collection: a breadth-first copy out of eden and the survivor space, on several cores if it is large.
//!
//! An object is copied to the spare survivor space at its first collection, and to the old space at
//! its second or when the spare is full. The work is proportional to roots, dirty cards and survivors.
//!
//! The dirty cards are scanned before anything is copied. So nothing walks the old space while it is allocated from.

mod cards;
mod copier;
mod plab;
mod tasks;

use std::ops::Range;
use std::thread;

pub(super) use self::copier::FORWARDED;
use self::copier::{Copier, Evacuation};
use super::references::{self, Clearing};
use super::spaces::Spaces;
use crate::config::config;
use crate::model::{Root, Strength};
use crate::platform::resources;
use crate::threads::{World, panics};

/// What one root counts for in the work that sizes eden, in bytes.
const ROOT_WORK: usize = 16;
/// In bytes. Less work is done before a helper has started.
const WORTH_HELPING: usize = 512 << 10;
const MOST_WORKERS: usize = 8;

/// `dirty` has the runs of cards that were dirty, and are now clean. Returns the work done, in bytes.
pub fn collect(
    spaces: &mut Spaces,
    world: &World,
    dirty: &[Range<usize>],
    clearing: Clearing,
) -> usize {
    let old_used = spaces.old_used();
    let survivors = spaces.survivors.range();
    let tasks = cards::scan(spaces, dirty);
    let evacuation = Evacuation::new(spaces, world.unmounted_with_young_roots(), clearing);
    let mut copier = Copier::first(&evacuation, tasks);

    world.running().into_iter().for_each(|thread| copier.scan_thread(thread));
    let (strong, weak): (Vec<&Root>, _) = Root::take_young()
        .into_iter()
        .partition(|root| root.is_strong() || root.strength() == Strength::ClassOwned);
    for root in strong {
        root.set_address(copier.relocate(root.address()));
    }
    if !copier.drain_own(WORTH_HELPING) {
        copier.drain_with_helpers();
    }
    let cleared = references::process(&mut copier);
    for root in weak {
        root.set_address(copier.new_address(root.address()).unwrap_or(0));
    }
    let roots = copier.finish(survivors);
    drop(evacuation);
    references::enqueue(world, cleared);

    let copied = spaces.spare.used() + spaces.old_used() - old_used;
    spaces.eden.clear();
    spaces.survivors.clear();
    std::mem::swap(&mut spaces.survivors, &mut spaces.spare);
    copied + roots * ROOT_WORK
}

/// How many threads share a large collection. A VM that counts ticks uses one, since it may be a fork or
/// keep births.
fn workers() -> usize {
    if config().counts_ticks { 1 } else { MOST_WORKERS.min(resources::processors() as usize) }
}

/// Runs `own` on this thread and `help` on each of the other workers, and gives what those return. Helpers that
/// cannot be started are done without.
fn with_helpers<R: Send>(
    workers: usize,
    own: impl FnOnce(),
    help: impl Fn() -> R + Sync,
) -> Vec<R> {
    let help = || {
        panics::become_collector();
        help()
    };
    thread::scope(|scope| {
        let start = |_| thread::Builder::new().name("collector".into()).spawn_scoped(scope, help);
        let helpers: Vec<_> = (1..workers).flat_map(start).collect();
        own();
        let join =
            |helper: thread::ScopedJoinHandle<R>| helper.join().expect("a panic there is fatal");
        helpers.into_iter().map(join).collect()
    })
}
