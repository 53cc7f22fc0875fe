//! Naming `Reference` objects in the log, by the order in which they were constructed.
//!
//! A recording follows each one weakly, and logs when it is cleared or dies. A replay holds it until then, since its
//! own collector would judge otherwise.

use std::sync::LazyLock;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use super::{Global, Handle, Obj, collect, references, spaces};
use crate::model::{Weak, known};
use crate::replay::{self, Event};
use crate::threads::Thread;

#[derive(Default)]
struct Tracked {
    constructed: u64,
    /// While recording. Only a full collection can change the old ones.
    young: Vec<(u64, Weak)>,
    old: Vec<(u64, Weak)>,
    /// The counts of young and of full collections at the last look.
    collections: [u64; 2],
    /// In a replay.
    held: FxHashMap<u64, Global>,
}

static TRACKED: LazyLock<Mutex<Tracked>> = LazyLock::new(Mutex::default);

/// Each list is sorted, and has the differences between its numbers.
#[derive(Serialize, Deserialize)]
struct Changes {
    cleared: Vec<u64>,
    dead: Vec<u64>,
}

fn differences(mut numbers: Vec<u64>) -> Vec<u64> {
    numbers.sort_unstable();
    numbers
        .into_iter()
        .scan(0, |last, number| Some(number - std::mem::replace(last, number)))
        .collect()
}

fn sums(differences: Vec<u64>) -> impl Iterator<Item = u64> {
    differences.into_iter().scan(0, |sum, difference| {
        *sum += difference;
        Some(*sum)
    })
}

/// Called as a reference is constructed.
pub fn track_reference(thread: &Thread, reference: Handle) {
    if !replay::is_logged(thread) {
        return;
    }
    let mut tracked = TRACKED.lock();
    tracked.constructed += 1;
    let number = tracked.constructed;
    if replay::is_replay() {
        tracked.held.insert(number, Global::new(thread, reference));
    } else {
        tracked.young.push((number, Weak::new(thread, reference)));
    }
}

/// Logs what collections have done since the last call, and enqueues the chain of cleared references.
pub(super) fn log_changes(thread: &Thread, first_cleared: Option<Obj>) {
    let chain =
        std::iter::successors(first_cleared, |each| each.get_ref(&known::REFERENCE_DISCOVERED));
    let mut unnamed: FxHashMap<_, _> = chain.map(|each| (each.address(), each)).collect();
    let mut cleared = Vec::new();
    let mut dead = Vec::new();
    let mut tracked = TRACKED.lock();
    for (number, weak) in tracked.take_affected() {
        match weak.get(thread) {
            None => dead.push(number),
            Some(reference) if unnamed.remove(&reference.address()).is_some() => {
                cleared.push((number, reference))
            }
            Some(reference) if spaces::is_young(reference.address()) => {
                tracked.young.push((number, weak))
            }
            Some(_) => tracked.old.push((number, weak)),
        }
    }
    drop(tracked);
    if !unnamed.is_empty() {
        replay::refuse("the clearing of a reference that no constructor has made");
    }
    cleared.sort_unstable_by_key(|&(number, _)| number);
    let (numbers, cleared): (Vec<_>, Vec<_>) = cleared.into_iter().unzip();
    replay::write(
        thread,
        Event::References,
        &Changes { cleared: differences(numbers), dead: differences(dead) },
    );
    for reference in cleared.into_iter().chain(unnamed.into_values()) {
        references::clear_and_enqueue(thread, reference);
    }
    references::announce();
}

impl Tracked {
    /// Removes those that the collections since the last call may have changed.
    fn take_affected(&mut self) -> Vec<(u64, Weak)> {
        let now = collect::usage().collections_by_generation();
        let [young, old] = std::mem::replace(&mut self.collections, now);
        let mut affected = Vec::new();
        if old != now[1] {
            affected.append(&mut self.old);
        }
        if young != now[0] {
            affected.append(&mut self.young);
        }
        affected
    }
}

pub(super) fn replay_changes(thread: &Thread) {
    let Changes { cleared, dead } = replay::read(thread, Event::References);
    let mut tracked = TRACKED.lock();
    for number in sums(cleared) {
        let Some(reference) = tracked.held.remove(&number) else {
            replay::diverge(thread, "a reference that was cleared has not been constructed");
        };
        references::clear_and_enqueue(thread, reference.get(thread));
    }
    sums(dead).for_each(|number| _ = tracked.held.remove(&number));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn sums_undo_differences() {
        assert_eq!(differences(vec![9, 3, 4]), [3, 1, 5]);
        assert!(sums(vec![3, 1, 5]).eq([3, 4, 9]));
    }
}
