//! Deciding what is hot. Each call and backward jump has a countdown, and is sampled when that runs out.

use std::sync::atomic::Ordering::Relaxed;

use super::queue::{self, EntryKind, Job};
use crate::code::{Insn, NodeId, Op, Profile};
use crate::config::{Execution, config};
use crate::model::{Body, Class, Method};
use crate::runtime::upcalls;
use crate::threads::Thread;

const HOT_CALLS: u32 = 2500;
/// The first compilation also starts the compiler, which a short program is better off without.
const FIRST_HOT_CALLS: u32 = 40_000;
const HOT_RETURNS: u32 = 2500;
const HOT_ITERATIONS: u32 = 20_000;
/// This many loop iterations add as much to a method's hotness as one call.
const ITERATIONS_PER_CALL: u32 = 12;
/// A method whose frames keep being replaced at a loop is called again and again, so it is soon compiled whole.
const CALLS_PER_REPLACEMENT: u32 = HOT_CALLS / 8;
const LONGEST_CALL_INTERVAL: u32 = 64;
const LONGEST_LOOP_INTERVAL: u32 = 512;

/// Each recompilation after the first doubles the threshold, so code with many rare paths settles.
fn threshold(usual: u32, profile: &Profile) -> u32 {
    let first = if config().execution == Execution::Eager { 2 } else { usual };
    first << profile.recompilations.load(Relaxed).saturating_sub(1).min(12)
}

/// Sets the next countdown, and returns the number of runs that this sample stands for.
fn rearm(insn: &Insn, longest: u32) -> u32 {
    if config().execution == Execution::Interpreted {
        return insn.rearm(u32::MAX);
    }
    // The interval varies, so that it cannot fall in step with the program.
    let jitter = (insn.runs().wrapping_mul(0x9E37_79B9) >> 16) % (longest / 2);
    insn.rearm(insn.runs().min(longest / 2 + jitter) + 1)
}

pub fn sample_call(
    thread: &mut Thread,
    caller: &Body,
    insn: &Insn,
    callee: &'static Method,
    receiver: Option<&'static Class>,
) {
    let runs = rearm(insn, LONGEST_CALL_INTERVAL);
    if config().execution == Execution::Interpreted {
        return;
    }
    if insn.runs() > 2 || config().execution == Execution::Eager {
        let profile = &caller.forms.profile;
        if let Some(class) = receiver {
            profile.saw_receiver(insn.bci, class, runs);
        }
        if matches!(insn.real(), Op::InvokeBasic | Op::LinkDirect | Op::LinkVirtual) {
            profile.saw_target(insn.bci, callee, runs);
        }
    }
    count_calls(thread, callee, runs);
}

#[inline]
pub fn count_calls(thread: &mut Thread, method: &'static Method, calls: u32) {
    let can_be_compiled = |body: &&Body| body.flow().is_some() || method.is_bound();
    if let Some(body) = method.existing_body().filter(can_be_compiled) {
        // `calls` is the denominator of its call sites' frequencies. Compiled code does not count those sites, so this
        // count stops too.
        if method.entry.preferred().is_none() {
            Profile::add(&body.forms.profile.calls, calls);
        }
        add_hotness(thread, body, calls);
    }
}

fn add_hotness(thread: &mut Thread, body: &'static Body, amount: u32) {
    let profile = &body.forms.profile;
    let usual = if queue::has_been_used() { HOT_CALLS } else { FIRST_HOT_CALLS };
    if Profile::add(&profile.hotness, amount) >= threshold(usual, profile)
        && !profile.is_requested.load(Relaxed)
        && !profile.is_requested.swap(true, Relaxed)
    {
        (upcalls::get().compile)(thread, Job { body, entry: EntryKind::Method });
    }
}

/// Samples a backward jump, and returns its OSR entry point if it has one yet.
pub(super) fn sample_loop(
    thread: &mut Thread,
    body: &'static Body,
    node: NodeId,
    insn: &Insn,
) -> Option<usize> {
    let runs = rearm(insn, LONGEST_LOOP_INTERVAL);
    let profile = &body.forms.profile;
    add_hotness(thread, body, runs / ITERATIONS_PER_CALL);
    if insn.runs() < threshold(HOT_ITERATIONS, profile) {
        return None;
    }
    let entry = body.osr_entry(node);
    let Some(address) = entry.address() else {
        if entry.claim() {
            (upcalls::get().compile)(thread, Job { body, entry: EntryKind::Loop(node) });
        }
        return None;
    };
    // Once the method has code, only deoptimised frames come here, and they should leave at once. Until then,
    // replacing each frame at its first jump would fill the profile with first iterations alone.
    if body.method().entry.compiled().is_some() {
        insn.rearm(1);
    }
    add_hotness(thread, body, CALLS_PER_REPLACEMENT);
    Some(address)
}

/// Counts a return to the call at `node` of a thawed frame, and returns the entry point after it if there is one yet.
#[inline]
pub(super) fn sample_return(
    thread: &mut Thread,
    body: &'static Body,
    node: NodeId,
) -> Option<usize> {
    let entry = body.osr_entry(node);
    let address = entry.address();
    if address.is_none() {
        let profile = &body.forms.profile;
        // The queue is ordered by the body's hotness.
        Profile::add(&profile.hotness, 1);
        if entry.count_return() >= threshold(HOT_RETURNS, profile) && entry.claim() {
            (upcalls::get().compile)(thread, Job { body, entry: EntryKind::AfterCall(node) });
        }
    }
    address
}
