//! The threads that the VM itself adds to the system thread group, where programs see them.

use std::sync::{Arc, OnceLock};

use crate::config::config;
use crate::heap::Global;
use crate::model::known;
use crate::model::known::KnownField;
use crate::replay;
use crate::runtime::java_threads;
use crate::threads::Blocker;
use crate::threads::{Daemon, Result, Thread, fields, lifecycle};
use crate::threads::{Role, WaitList};

static GROUP_PARENT: KnownField = KnownField::new(&known::THREAD_GROUP, "parent");

static STARTED: WaitList = WaitList::new();
const PRIORITY: i32 = 9;

/// Starts a daemon that runs `serve`, and returns once it has its `java.lang.Thread`.
pub fn start(thread: &mut Thread, name: &'static str, serve: fn(&mut Thread) -> !) -> Result<()> {
    let main = java_threads::main_thread_group(thread).get(thread);
    let group = Global::of(main.get_ref(&GROUP_PARENT).unwrap_or(main));
    let outcome = Arc::new(OnceLock::new());
    let own_outcome = outcome.clone();
    let run = move |mut thread: Thread| {
        let created = thread.scope(|thread| {
            let group = group.handle(thread);
            java_threads::create_object(thread, group, Some(name), Daemon::Yes)?;
            let object = thread.object().expect("it was just created");
            fields::THREAD_PRIORITY.set(object.get(thread), PRIORITY);
            Result::Ok(())
        });
        own_outcome.get_or_init(|| created.is_ok());
        STARTED.wake_all();
        if created.is_ok() {
            serve(&mut thread);
        }
        lifecycle::detach(thread);
    };
    let spawned = lifecycle::register(config().stack_size, Role::Platform).and_then(|child| {
        let adopted = child.clone();
        lifecycle::spawn_os_thread(name, config().stack_size, move || {
            run(lifecycle::adopt(adopted))
        })
        .inspect_err(|_| lifecycle::unregister(&child))
    });
    match spawned {
        Ok(_) => STARTED.wait_until(thread, Blocker::Internal, || outcome.get().is_some())?,
        Err(_) => replay::cannot_repeat(thread, "a failure to make a thread"),
    }
    if outcome.get() != Some(&true) {
        return Err(thread.throw_out_of_memory(&format!("unable to create the thread {name:?}")));
    }
    Ok(())
}
