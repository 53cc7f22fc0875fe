//! Compiled code's part in a full collection: its roots, and freeing the code that cannot run again.

use std::ops::Range;
use std::sync::Arc;

use super::method::{CompiledMethod, State};
use super::{cache, invalidation, queue};
use crate::heap::unloading::{Dead, Trace};
use crate::instrument::machine_code;
use crate::threads::{Stopped, World};

pub fn add_roots(trace: &mut Trace) {
    for compiled in cache::all().iter().filter(|each| each.state() != State::Invalidated) {
        for &(keeper, root) in compiled.constants.lock().iter() {
            trace.add_dependant(keeper, root);
        }
        if compiled.state() == State::Compiling {
            trace.reach_body(compiled.job.body);
        }
    }
}

/// Drops all references to dead metadata, and frees the code that is out of use.
pub fn sweep(world: &World, dead: &Dead) {
    let threads = world.running();
    if dead.has_bodies() {
        queue::forget_dead();
        invalidation::forget_dead();
        let stale = cache::all().into_iter().filter(|each| names_unloaded_class(each)).collect();
        invalidation::invalidate_methods(&threads, stale);
    }

    let unused = unused_code(&threads);
    unused.iter().for_each(|candidate| candidate.compiled.set_state(State::Invalidated));
    let is_unused = |start: usize| {
        unused.binary_search_by_key(&start, |candidate| candidate.addresses.start).is_ok()
    };
    machine_code::forget_machine_code(is_unused);
    cache::remove(is_unused);
}

fn names_unloaded_class(compiled: &CompiledMethod) -> bool {
    matches!(compiled.state(), State::Installed | State::NotEntrant)
        && compiled.classes.lock().iter().any(|class| class.is_unloaded())
}

/// Code that has no entry point.
struct Candidate {
    compiled: Arc<CompiledMethod>,
    addresses: Range<usize>,
    is_running: bool,
}

impl Candidate {
    fn of(compiled: Arc<CompiledMethod>) -> Option<Self> {
        let addresses = compiled.addresses().filter(|_| compiled.state() != State::Installed)?;
        Some(Self { compiled, addresses, is_running: false })
    }
}

/// The code that no entry point and no return address leads to, sorted by address.
fn unused_code(threads: &[Stopped]) -> Vec<Candidate> {
    let mut candidates: Vec<_> = cache::all().into_iter().filter_map(Candidate::of).collect();
    candidates.sort_unstable_by_key(|candidate| candidate.addresses.start);
    if !candidates.is_empty() {
        for thread in threads {
            thread.context().stack.each_machine_word(|word| mark_running(&mut candidates, word));
        }
    }
    candidates.retain(|candidate| !candidate.is_running);
    candidates
}

/// The scan is conservative: any word that looks like a return address keeps the code for now.
fn mark_running(candidates: &mut [Candidate], word: usize) {
    let index = candidates.partition_point(|candidate| candidate.addresses.end < word);
    // A call may be the last instruction, so an address can belong to two neighbours.
    let touched = candidates[index..].iter_mut().take_while(|each| each.addresses.start <= word);
    touched.for_each(|candidate| candidate.is_running = true);
}
