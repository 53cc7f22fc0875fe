//! `jdk.internal.misc.Signal`, and the thread that hands signals to it.

use std::sync::mpsc;

use crate::classes::known::{self, KnownField, known_classes};
use crate::config::config;
use crate::heap::Global;
use crate::jni::Text;
use crate::platform::signals::{self, Disposition};
use crate::release;
use crate::runtime::{Result, exceptions};
use crate::threads::{Thread, lifecycle};
use crate::tool;

known_classes! {
    SIGNAL = "jdk/internal/misc/Signal" {
        DISPATCH = "dispatch" "(I)V",
    }
}

static GROUP_PARENT: KnownField = KnownField::new(&known::THREAD_GROUP, "parent");

const NAME: &str = "Signal Dispatcher";
const PRIORITY: i32 = 9;

/// How `Signal.handle0` writes dispositions. Any other number is the address of a C function.
const REFUSED: usize = usize::MAX;
const DEFAULT: usize = 0;
const IGNORE: usize = 1;
const JAVA_HANDLER: usize = 2;

/// Starts the daemon in the system thread group, and returns once it has its `java.lang.Thread`.
pub fn start_signal_dispatcher(thread: &mut Thread) -> Result<()> {
    let main = crate::boot::main_thread_group(thread).get(thread);
    let group = Global::of(main.get_ref(&GROUP_PARENT).unwrap_or(main));
    let (ready, readiness) = mpsc::channel();
    let spawned = lifecycle::spawn_os_thread(NAME, config().stack_size, move || {
        let Ok(mut thread) = lifecycle::attach(false) else { return };
        let created = thread.scope(|thread| {
            let group = group.handle(thread);
            lifecycle::create_object(thread, group, Some(NAME), true)?;
            let object = thread.object().expect("it was just created");
            release::THREAD_PRIORITY.set(object.get(thread), PRIORITY);
            Result::Ok(())
        });
        if created.is_ok() && ready.send(()).is_ok() {
            dispatch(&mut thread);
        }
        lifecycle::detach(thread);
    });
    if spawned.is_err() || thread.blocking(|| readiness.recv()).is_err() {
        return Err(exceptions::out_of_memory(
            thread,
            "unable to create the thread that dispatches signals",
        ));
    }
    signals::set(signals::DUMP, Disposition::Queue);
    Ok(())
}

fn dispatch(thread: &mut Thread) -> ! {
    loop {
        let signal = thread.blocking(signals::next);
        thread.scope(|thread| {
            if signal == signals::DUMP {
                tool::answer_dump_signal(thread);
            } else if DISPATCH.call(thread, &[signal.into()]).is_err()
                && let Some(exception) = thread.take_exception()
            {
                let cause = exceptions::describe(exception.get(thread));
                eprintln!("fathom: signal {signal} could not be given to its handler: {cause}");
            }
        });
    }
}

#[unsafe(no_mangle)]
extern "C" fn JVM_FindSignal(name: Text) -> i32 {
    name.nullable()
        .and_then(|name| signals::number(name.strip_prefix("SIG").unwrap_or(&name)))
        .unwrap_or(-1)
}

/// Gives the previous disposition.
#[unsafe(no_mangle)]
extern "C" fn JVM_RegisterSignal(signal: i32, handler: usize) -> usize {
    let wanted = match handler {
        _ if signals::is_reserved(signal) => return REFUSED,
        _ if signals::is_ignored_shutdown(signal) => return IGNORE,
        DEFAULT => Disposition::Default,
        IGNORE => Disposition::Ignore,
        JAVA_HANDLER => Disposition::Queue,
        address => Disposition::Call(address),
    };
    match signals::set(signal, wanted) {
        None => REFUSED,
        Some(Disposition::Default) => DEFAULT,
        Some(Disposition::Ignore) => IGNORE,
        Some(Disposition::Queue) => JAVA_HANDLER,
        Some(Disposition::Call(address)) => address,
    }
}

#[unsafe(no_mangle)]
extern "C" fn JVM_RaiseSignal(signal: i32) -> bool {
    let is_wanted = !signals::is_ignored_shutdown(signal);
    if is_wanted {
        signals::raise(signal);
    }
    is_wanted
}
