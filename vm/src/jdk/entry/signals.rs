//! `jdk.internal.misc.Signal`, and the thread that hands signals to it.

use crate::classes::known::known_classes;
use crate::jdk::daemon;
use crate::jni::Text;
use crate::platform::signals::{self, Disposition};
use crate::runtime::{Result, exceptions};
use crate::threads::Thread;
use crate::tool;

known_classes! {
    SIGNAL = "jdk/internal/misc/Signal" {
        DISPATCH = "dispatch" "(I)V",
    }
}

/// How `Signal.handle0` writes dispositions. Any other number is the address of a C function.
const REFUSED: usize = usize::MAX;
const DEFAULT: usize = 0;
const IGNORE: usize = 1;
const JAVA_HANDLER: usize = 2;

pub fn start_signal_dispatcher(thread: &mut Thread) -> Result<()> {
    daemon::start(thread, "Signal Dispatcher", dispatch)?;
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
