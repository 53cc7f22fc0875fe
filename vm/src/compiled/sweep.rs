//! The compiler's part in a full collection: its roots, and freeing the code that cannot run again.

use std::ops::Range;

use super::unit::{State, UNITS, USERS, Unit};
use super::{assumptions, queue, unit};
use crate::heap::unloading::{Dead, Trace};
use crate::threads::World;

fn all_units() -> Vec<&'static Unit> {
    UNITS.lock().iter().map(|unit| unit.lend()).collect()
}

pub fn add_roots(trace: &mut Trace) {
    for unit in all_units().into_iter().filter(|unit| unit.state() != State::Invalidated) {
        unit.constants.lock().iter().for_each(|&(keeper, root)| trace.add_dependant(keeper, root));
        if unit.state() == State::Compiling {
            trace.reach_body(unit.job.body);
        }
    }
}

/// Lets go of dead metadata, and frees the code that is out of use.
pub fn sweep(world: &World, dead: &Dead) {
    let threads = world.running();
    if dead.has_bodies() {
        queue::forget_dead();
        assumptions::forget_dead();
        let names_dead_class = |unit: &&Unit| {
            matches!(unit.state(), State::Installed | State::Retired)
                && unit.classes.lock().iter().any(|class| class.is_unloaded())
        };
        unit::invalidate_units(
            &threads,
            all_units().into_iter().filter(names_dead_class).collect(),
        );
    }

    let mut unused: Vec<_> = all_units().into_iter().filter_map(Candidate::of).collect();
    unused.sort_unstable_by_key(|candidate| candidate.addresses.start);
    if !unused.is_empty() {
        for thread in &threads {
            thread.context().stack.each_machine_word(|word| mark_running(&mut unused, word));
        }
    }
    unused.retain(|candidate| !candidate.is_running);
    unused.iter().for_each(|candidate| *candidate.unit.state.lock() = State::Invalidated);
    USERS.lock().retain(|_, units| {
        units.retain(|unit| unit.state() != State::Invalidated);
        !units.is_empty()
    });
    let is_unused = |start: usize| {
        unused.binary_search_by_key(&start, |candidate| candidate.addresses.start).is_ok()
    };
    crate::instrument::machine_code::forget_machine_code(is_unused);
    UNITS
        .lock()
        .retain(|unit| unit.addresses().is_none_or(|addresses| !is_unused(addresses.start)));
}

/// Code that nothing enters.
struct Candidate {
    unit: &'static Unit,
    addresses: Range<usize>,
    is_running: bool,
}

impl Candidate {
    fn of(unit: &'static Unit) -> Option<Self> {
        let addresses = unit.addresses().filter(|_| unit.state() != State::Installed)?;
        Some(Self { unit, addresses, is_running: false })
    }
}

/// A word that only looks like a return address keeps the code until a later collection.
fn mark_running(candidates: &mut [Candidate], word: usize) {
    let index = candidates.partition_point(|candidate| candidate.addresses.end < word);
    // A call may be the last instruction, so an address can belong to two.
    let touched = candidates[index..].iter_mut().take_while(|each| each.addresses.start <= word);
    touched.for_each(|candidate| candidate.is_running = true);
}
