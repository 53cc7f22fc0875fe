//! `jdk.internal.misc.Signal`, and the thread that hands signals to it.

use std::collections::VecDeque;
use std::sync::atomic::{AtomicBool, Ordering};

use parking_lot::{Condvar, Mutex};

use crate::config::config;
use crate::jdk::{daemon, upcalls};
use crate::jni::entry_points;
use crate::jni::{Text, exported_as_is};
use crate::model::known::known_classes;
use crate::platform::signals;
use crate::platform::signals::{Disposition, Pending};
use crate::replay;
use crate::replay::Event;
use crate::runtime::{exceptions, java_threads};
use crate::threads::Env;
use crate::threads::{Result, Thread};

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

/// The signals that have been received, on their way to the dispatcher.
static RECEIVED: Mutex<VecDeque<Pending>> = Mutex::new(VecDeque::new());
static SOME_RECEIVED: Condvar = Condvar::new();

pub fn start_signal_dispatcher(thread: &mut Thread) -> Result<()> {
    if replay::is_replay() {
        return require_dispatcher(thread);
    }
    signals::set(signals::DUMP, Disposition::Queue);
    // A process that a JVM has started, as IDEs and build tools do, inherits this one blocked.
    // The dispatcher gets this thread's mask, and outlives it.
    signals::unblock([signals::DUMP]);
    require_dispatcher(thread)
}

/// Starts the dispatcher thread if needed. Under `-Xrs` there is none until the program handles a signal.
fn require_dispatcher(thread: &mut Thread) -> Result<()> {
    static IS_STARTED: AtomicBool = AtomicBool::new(false);
    if IS_STARTED.swap(true, Ordering::SeqCst) {
        return Ok(());
    }
    let started = daemon::start(thread, "Signal Dispatcher", dispatch).and_then(|()| {
        // A replay takes its signals from the log.
        if replay::is_replay() {
            return Ok(());
        }
        java_threads::spawn_hidden("signal-receiver", receive).map(drop).map_err(|error| {
            thread.throw_out_of_memory(&format!("unable to create a thread: {error}"))
        })
    });
    started.inspect_err(|_| IS_STARTED.store(false, Ordering::SeqCst))
}

/// Whether `-Xrs` leaves the signal to its default action.
fn is_left_alone(signal: i32) -> bool {
    config().reduce_signals && (signals::SHUTDOWN.contains(&signal) || signal == signals::DUMP)
}

/// A debugger can suspend the dispatcher, so dumps and attach requests are answered on a hidden thread.
fn receive(thread: &mut Thread) {
    loop {
        let signal = thread.blocking(signals::next);
        if signal.number() != signals::DUMP || thread.scope(upcalls::get().on_dump_signal) {
            RECEIVED.lock().push_back(signal);
            SOME_RECEIVED.notify_one();
        }
    }
}

fn next_received() -> Pending {
    let mut received = RECEIVED.lock();
    loop {
        match received.pop_front() {
            Some(signal) => return signal,
            None => SOME_RECEIVED.wait(&mut received),
        }
    }
}

fn dispatch(thread: &mut Thread) -> ! {
    loop {
        let mut pending = None;
        let signal = replay::blocking_input(thread, Event::Signal, |thread| {
            pending.insert(thread.blocking(next_received)).number()
        });
        // A hunt's clock must not jump before this thread has its turn.
        drop(pending);
        thread.scope(|thread| {
            if signal == signals::DUMP {
                crate::instrument::agents::installed()
                    .inspect(|agents| agents.on_dump_signal(thread));
            } else if DISPATCH.call(thread, &[signal.into()]).is_err()
                && let Some(exception) = thread.take_exception()
            {
                let cause = exceptions::describe(exception.get(thread));
                crate::error_line!(
                    "fathom: signal {signal} could not be given to its handler: {cause}"
                );
            }
        });
    }
}

entry_points! {
    fn start_dispatcher(thread: &mut Thread) -> bool {
        require_dispatcher(thread).is_ok()
    }
}

exported_as_is! {
    fn JVM_FindSignal(name: Text) -> i32 {
        name.nullable()
            .and_then(|name| signals::number(name.strip_prefix("SIG").unwrap_or(&name)))
            .unwrap_or(-1)
    }

    /// Gives the previous disposition.
    fn JVM_RegisterSignal(signal: i32, handler: usize) -> usize {
        let wanted = match handler {
            _ if signals::is_reserved(signal) || is_left_alone(signal) => return REFUSED,
            _ if signals::is_ignored_shutdown(signal) => return IGNORE,
            DEFAULT => Disposition::Default,
            IGNORE => Disposition::Ignore,
            // Only `-Xrs` starts the dispatcher here. Otherwise VM start-up does, because a thread that is made while
            // the JDK registers its own handlers would get the main thread's id.
            JAVA_HANDLER
                if config().reduce_signals
                    && Env::current().is_none_or(|env| start_dispatcher(env) == 0) =>
            {
                return REFUSED;
            }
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

    fn JVM_RaiseSignal(signal: i32) -> bool {
        let is_wanted = !signals::is_ignored_shutdown(signal) && !is_left_alone(signal);
        if is_wanted {
            signals::raise(signal);
        }
        is_wanted
    }
}
