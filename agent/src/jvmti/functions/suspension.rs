//! Suspending threads. JVMTI does not count, so all agents together add one to the VM's count.

use std::collections::BTreeSet;
use std::sync::Arc;

use fathom_vm::tool::{self, JavaThread, Thread, ThreadId};
use parking_lot::Mutex;

use crate::jvmti::c::{In, Out, Ref};
use crate::jvmti::capabilities::Capability;
use crate::jvmti::entry::Context;
use crate::jvmti::error::{self, Error, Result, require};

struct Suspended {
    threads: BTreeSet<ThreadId>,
    /// Whether virtual threads are suspended as they start.
    includes_new_virtual: bool,
}

static SUSPENDED: Mutex<Suspended> =
    Mutex::new(Suspended { threads: BTreeSet::new(), includes_new_virtual: false });

pub fn is_suspended(target: &JavaThread) -> bool {
    SUSPENDED.lock().threads.contains(&target.id())
}

pub fn on_thread_start(thread: &Thread) {
    if thread.is_virtual() && SUSPENDED.lock().includes_new_virtual {
        // Another environment may have been first.
        let _ = begin(thread);
    }
}

fn begin(target: &JavaThread) -> Result {
    let mut suspended = SUSPENDED.lock();
    require(suspended.threads.insert(target.id()), Error::THREAD_SUSPENDED)
        .map(|()| target.suspend())
}

fn end(target: &JavaThread) -> Result {
    let mut suspended = SUSPENDED.lock();
    require(suspended.threads.remove(&target.id()), Error::THREAD_NOT_SUSPENDED)
        .map(|()| target.resume())
}

/// Waits until the others have stopped, and then stops the caller if it is one of them.
fn settle(thread: &mut Thread, targets: &[Arc<JavaThread>]) {
    targets.iter().for_each(|target| tool::settle(thread, target));
    if targets.iter().any(|target| target.id() == thread.id()) {
        thread.poll();
    }
}

pub fn suspend(cx: &mut Context, thread: Ref) -> Result {
    let target = cx.live_thread(thread)?;
    begin(&target).map(|()| settle(cx.thread, &[target]))
}

pub fn resume(cx: &mut Context, thread: Ref) -> Result {
    end(&*cx.live_thread(thread)?)
}

/// Gives the threads for which `change` has succeeded.
fn change_each(
    cx: &Context,
    count: i32,
    list: In<Ref>,
    results: Out<u32>,
    change: fn(&JavaThread) -> Result,
) -> Result<Vec<Arc<JavaThread>>> {
    let list = list.to_vec(count)?;
    results.check()?;
    let apply = |thread| {
        require(thread != Ref::NULL, Error::INVALID_THREAD)?;
        let target = cx.live_thread(thread)?;
        change(&target).map(|()| target)
    };
    let outcomes: Vec<_> = list.into_iter().map(apply).collect();
    // SAFETY: the agent passes room for a result for each thread.
    unsafe { results.fill(outcomes.iter().map(|outcome| error::code(outcome.clone().map(drop)))) }?;
    Ok(outcomes.into_iter().flatten().collect())
}

pub fn suspend_list(cx: &mut Context, count: i32, list: In<Ref>, results: Out<u32>) -> Result {
    change_each(cx, count, list, results, begin).map(|targets| settle(cx.thread, &targets))
}

pub fn resume_list(cx: &mut Context, count: i32, list: In<Ref>, results: Out<u32>) -> Result {
    change_each(cx, count, list, results, end).map(drop)
}

fn virtual_threads_except(cx: &Context, count: i32, list: In<Ref>) -> Result<Vec<Arc<JavaThread>>> {
    cx.env.require(Capability::Suspend)?;
    let mut all = tool::threads();
    all.retain(|each| each.is_virtual());
    for spared in if count == 0 { Vec::new() } else { list.to_vec(count)? } {
        match cx.live_thread(spared) {
            Ok(spared) if spared.is_virtual() => all.retain(|each| each.id() != spared.id()),
            Err(Error::THREAD_NOT_ALIVE) => {}
            _ => return Err(Error::INVALID_THREAD),
        }
    }
    Ok(all)
}

pub fn suspend_virtual(cx: &mut Context, count: i32, except: In<Ref>) -> Result {
    let mut targets = virtual_threads_except(cx, count, except)?;
    SUSPENDED.lock().includes_new_virtual = true;
    targets.retain(|target| begin(target).is_ok());
    settle(cx.thread, &targets);
    Ok(())
}

pub fn resume_virtual(cx: &mut Context, count: i32, except: In<Ref>) -> Result {
    let targets = virtual_threads_except(cx, count, except)?;
    SUSPENDED.lock().includes_new_virtual = false;
    // Those that are not suspended stay as they are.
    targets.iter().for_each(|target| _ = end(target));
    Ok(())
}
