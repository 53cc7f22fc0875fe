//! Suspending threads. JVMTI does not count, so all agents together add one to the VM's count.

use std::collections::BTreeSet;
use std::sync::Arc;

use fathom_vm::tool::inspect::{self, Category};
use fathom_vm::tool::{self, JavaThread, Thread, ThreadId};
use parking_lot::Mutex;

use crate::jvmti::c::{In, Out, Ref};
use crate::jvmti::capabilities::Capability;
use crate::jvmti::entry::Context;
use crate::jvmti::environment::Environment;
use crate::jvmti::error::{self, Error, Result, require};
use crate::jvmti::ids::named;

struct Suspended {
    threads: BTreeSet<ThreadId>,
    /// The environment, if any, that suspends virtual threads as they start.
    new_virtual_by: Option<&'static Environment>,
}

static SUSPENDED: Mutex<Suspended> =
    Mutex::new(Suspended { threads: BTreeSet::new(), new_virtual_by: None });

impl Suspended {
    fn covers_new_threads(&self, env: &Environment) -> bool {
        self.new_virtual_by.is_some_and(|suspender| std::ptr::eq(suspender, env))
    }

    fn add(&mut self, target: &JavaThread) -> Result {
        require(self.threads.insert(target.id()), Error::THREAD_SUSPENDED)
            .map(|()| target.suspend())
    }
}

pub fn is_suspended(target: &JavaThread) -> bool {
    SUSPENDED.lock().threads.contains(&target.id())
}

pub fn suspends_new_threads(env: &Environment) -> bool {
    SUSPENDED.lock().covers_new_threads(env)
}

pub fn on_thread_start(env: &Environment, thread: &mut Thread) {
    // One lock covers both steps, so that no resumption of all can come between them.
    let mut suspended = SUSPENDED.lock();
    if thread.is_virtual() && suspended.covers_new_threads(env) {
        // The call that has suspended all may have found it already.
        let _ = suspended.add(thread);
    }
    drop(suspended);
    thread.poll();
}

fn begin(target: &JavaThread) -> Result {
    SUSPENDED.lock().add(target)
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
    SUSPENDED.lock().new_virtual_by = suspender;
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
