//! Suspending threads. JVMTI does not count, so all agents, and `Thread.suspend`, share one suspension.

use std::sync::Arc;

use fathom_vm::tool::inspect::{self, Category};
use fathom_vm::tool::{self, JavaThread, Thread, ThreadId};
use rustc_hash::FxHashSet;

use crate::jvmti::c::{Buffer, In, Length, Ref};
use crate::jvmti::capabilities::Capability;
use crate::jvmti::context::{Context, named};
use crate::jvmti::error::{self, Error, Result, require};
use crate::jvmti::suspend_all;

fn begin(target: &JavaThread) -> Result {
    require(target.suspend_once(), Error::THREAD_SUSPENDED)
}

fn end(target: &JavaThread) -> Result {
    require(target.resume_once(), Error::THREAD_NOT_SUSPENDED)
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
    end(&*cx.live_thread(named(thread)?)?)
}

/// Gives the threads for which `change` has succeeded.
fn change_each(
    cx: &mut Context,
    count: Length,
    list: In<Ref>,
    results: Buffer<u32>,
    change: fn(&JavaThread) -> Result,
) -> Result<Vec<Arc<JavaThread>>> {
    let list = list.to_vec(count)?;
    results.check()?;
    let apply = |thread| {
        let target = cx.live_thread(named(thread)?)?;
        change(&target).map(|()| target)
    };
    let outcomes: Vec<_> = list.into_iter().map(apply).collect();
    let codes = outcomes.iter().map(|outcome| error::code(outcome.clone().map(drop)));
    results.fill(count, codes.collect())?;
    Ok(outcomes.into_iter().flatten().collect())
}

pub fn suspend_list(
    cx: &mut Context,
    count: Length,
    list: In<Ref>,
    results: Buffer<u32>,
) -> Result {
    change_each(cx, count, list, results, begin).map(|targets| settle(cx.thread, &targets))
}

pub fn resume_list(cx: &mut Context, count: Length, list: In<Ref>, results: Buffer<u32>) -> Result {
    change_each(cx, count, list, results, end).map(drop)
}

/// The live threads in the `except_list` of the functions on all virtual threads.
fn excepted(cx: &mut Context, count: Length, except: In<Ref>) -> Result<FxHashSet<ThreadId>> {
    cx.env.require(Capability::Suspend)?;
    let mut ids = FxHashSet::default();
    for each in if count == Length::ZERO { Vec::new() } else { except.to_vec(count)? } {
        let object = cx.of_category(each, Category::Thread)?;
        require(inspect::is_virtual_thread(cx.thread, object)?, Error::INVALID_THREAD)?;
        match cx.live_thread(each) {
            Err(Error::THREAD_NOT_ALIVE) => {}
            live => _ = ids.insert(live?.id()),
        }
    }
    Ok(ids)
}

fn virtual_threads(thread: &Thread, excepted: &FxHashSet<ThreadId>) -> Vec<Arc<JavaThread>> {
    let mut all = tool::threads(thread);
    all.retain(|each| each.is_virtual() && !excepted.contains(&each.id()));
    all
}

pub fn suspend_virtual(cx: &mut Context, count: Length, except: In<Ref>) -> Result {
    let excepted = excepted(cx, count, except)?;
    suspend_all::begin(cx.env, excepted.clone());
    cx.env.subscribe(cx.thread);
    let mut targets = virtual_threads(cx.thread, &excepted);
    // One that has no object yet is suspended when it starts.
    targets.retain(|each| inspect::thread_object(cx.thread, each).is_some() && begin(each).is_ok());
    settle(cx.thread, &targets);
    Ok(())
}

pub fn resume_virtual(cx: &mut Context, count: Length, except: In<Ref>) -> Result {
    let excepted = excepted(cx, count, except)?;
    suspend_all::end();
    cx.env.subscribe(cx.thread);
    // Those that are not suspended stay as they are.
    virtual_threads(cx.thread, &excepted).iter().for_each(|target| _ = end(target));
    Ok(())
}
