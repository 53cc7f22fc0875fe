//! The threads that the VM itself adds to the system thread group, where programs see them.

use std::sync::mpsc;

use crate::config::config;
use crate::heap::Global;
use crate::model::known;
use crate::model::known::KnownField;
use crate::runtime::java_threads;
use crate::threads::{Daemon, Result, Thread, fields, lifecycle};

static GROUP_PARENT: KnownField = KnownField::new(&known::THREAD_GROUP, "parent");

const PRIORITY: i32 = 9;

/// Starts a daemon that runs `serve`, and returns once it has its `java.lang.Thread`.
pub fn start(thread: &mut Thread, name: &'static str, serve: fn(&mut Thread) -> !) -> Result<()> {
    let main = java_threads::main_thread_group(thread).get(thread);
    let group = Global::of(main.get_ref(&GROUP_PARENT).unwrap_or(main));
    let (ready, readiness) = mpsc::channel();
    let spawned = lifecycle::spawn_os_thread(name, config().stack_size, move || {
        let Ok(mut thread) = lifecycle::attach() else { return };
        let created = thread.scope(|thread| {
            let group = group.handle(thread);
            java_threads::create_object(thread, group, Some(name), Daemon::Yes)?;
            let object = thread.object().expect("it was just created");
            fields::THREAD_PRIORITY.set(object.get(thread), PRIORITY);
            Result::Ok(())
        });
        if created.is_ok() && ready.send(()).is_ok() {
            serve(&mut thread);
        }
        lifecycle::detach(thread);
    });
    if spawned.is_err() || thread.blocking(|| readiness.recv()).is_err() {
        return Err(thread.throw_out_of_memory(&format!("unable to create the thread {name:?}")));
    }
    Ok(())
}
