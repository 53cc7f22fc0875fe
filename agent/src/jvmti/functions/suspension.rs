//! Suspending threads. JVMTI does not count, so all agents, and `Thread.suspend`, share one suspension.

use std::collections::BTreeSet;
use std::sync::Arc;

use fathom_vm::tool::inspect::{self, Category};
use fathom_vm::tool::{self, JavaThread, Thread};
use parking_lot::Mutex;

use crate::jvmti::c::{In, Out, Ref};
use crate::jvmti::capabilities::Capability;
use crate::jvmti::entry::Context;
use crate::jvmti::environment::Environment;
use crate::jvmti::error::{self, Error, Result, require};
use crate::jvmti::ids::named;

/// The environment, if any, that suspends virtual threads as they start.
static NEW_VIRTUAL_BY: Mutex<Option<&'static Environment>> = Mutex::new(None);

fn is(suspender: Option<&Environment>, env: &Environment) -> bool {
    suspender.is_some_and(|suspender| std::ptr::eq(suspender, env))
}

/// Whoever has suspended it: an agent, the program or a debugger.
pub fn is_suspended(target: &JavaThread) -> bool {
    target.suspend_count() > 0
}

pub fn suspends_new_threads(env: &Environment) -> bool {
    is(*NEW_VIRTUAL_BY.lock(), env)
}

pub fn on_thread_start(env: &Environment, thread: &mut Thread) {
    // One lock covers both steps, so that no resumption of all can come between them.
    let suspender = NEW_VIRTUAL_BY.lock();
    if thread.is_virtual() && is(*suspender, env) {
        // The call that has suspended all may have found it already.
        thread.suspend_once();
    }
    drop(suspender);
    thread.poll();
}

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
    cx: &Context,
    count: i32,
    list: In<Ref>,
    results: Out<u32>,
    change: fn(&JavaThread) -> Result,
) -> Result<Vec<Arc<JavaThread>>> {
    let list = list.to_vec(count)?;
    results.check()?;
    let apply = |thread| {
        let target = cx.live_thread(named(thread)?)?;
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

/// Says who suspends virtual threads from now on, and gives those that run already but for `except`.
fn switch_virtual(
    cx: &mut Context,
    count: i32,
    except: In<Ref>,
    suspender: Option<&'static Environment>,
) -> Result<Vec<Arc<JavaThread>>> {
    cx.env.require(Capability::Suspend)?;
    let mut spared = BTreeSet::new();
    for each in if count == 0 { Vec::new() } else { except.to_vec(count)? } {
        let object = cx.of_category(each, Category::Thread)?;
        require(inspect::is_virtual_thread(cx.thread, object)?, Error::INVALID_THREAD)?;
        spared.extend(inspect::live_thread(cx.thread, object)?.map(|live| live.id()));
    }
    *NEW_VIRTUAL_BY.lock() = suspender;
    cx.env.subscribe(cx.thread);
    let mut all = tool::threads();
    all.retain(|each| each.is_virtual() && !spared.contains(&each.id()));
    Ok(all)
}

pub fn suspend_virtual(cx: &mut Context, count: i32, except: In<Ref>) -> Result {
    let mut targets = switch_virtual(cx, count, except, Some(cx.env))?;
    // A continuation with no object is no thread yet, and will come to `on_thread_start`.
    targets.retain(|each| inspect::thread_object(cx.thread, each).is_some() && begin(each).is_ok());
    settle(cx.thread, &targets);
    Ok(())
}

pub fn resume_virtual(cx: &mut Context, count: i32, except: In<Ref>) -> Result {
    // Those that are not suspended stay as they are.
    switch_virtual(cx, count, except, None)?.iter().for_each(|target| _ = end(target));
    Ok(())
}
