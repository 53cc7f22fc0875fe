//! An invoke in a replay. It runs in a fork of the process, so that it changes nothing in the run, and its result is
//! copied back.

#![expect(unsafe_code, reason = "it forks the process")]

use std::io;
use std::time::Duration;

use super::transfer::{self, Boundary};
use crate::heap::{Handle, Value};
use crate::image::Image;
use crate::jni::libraries;
use crate::jni::recorded::native_methods;
use crate::loading::BootPath;
use crate::platform::child::{self, Child, Forked};
use crate::replay::fork;
use crate::runtime::exceptions;
use crate::threads::{self, Exception, Operation, Request, Result, Thread, Thrown};

const CANCEL_POLL_INTERVAL: Duration = Duration::from_millis(20);

/// Runs `call` in a fork. It may change `subjects`, its receiver and arguments, where those are scratch objects.
pub fn run(
    thread: &mut Thread,
    subjects: &[Handle],
    call: impl Fn(&mut Thread) -> Result<Value>,
) -> Result<Value> {
    loop {
        let (forked, boundary) = threads::stop_the_world(thread, Operation::Inspection, |world| {
            world.current().context().tlab.retire();
            let boundary = Boundary::here(world.current());
            (fork_process(), boundary)
        });
        let mut child = match forked {
            Ok(Some(child)) => child,
            Ok(None) => {
                let outcome = prepare(thread).and_then(|()| call(thread));
                let outcome = outcome
                    .map_err(|_| thread.take_exception().expect("a failure leaves its exception"));
                fork::answer(boundary.export(thread, outcome, subjects))
            }
            Err(error) => {
                return Err(refuse(thread, format!("the process cannot be forked: {error}")));
            }
        };
        let answer = wait(thread, &mut child)?;
        // The answer names objects by their addresses. The call has had no effect, so it can be made again.
        if boundary.is_current() {
            let answer =
                postcard::from_bytes(&answer).unwrap_or_else(|_| Err("it has crashed".to_owned()));
            return match answer.and_then(|graph| transfer::resolve(thread, graph)) {
                Ok(resolved) => resolved.import(thread),
                Err(reason) => Err(refuse(thread, reason)),
            };
        }
    }
}

/// Called at a safepoint. Gives `None` in the fork.
fn fork_process() -> io::Result<Option<Child>> {
    // SAFETY: at a safepoint, other threads hold only the locks of waiting, of the compiler and of tools. A fork wakes no
    // thread, compiles nothing, and runs no tool's code.
    Ok(match unsafe { child::fork() }? {
        Forked::Parent(child) => Some(child),
        Forked::Child(answer) => {
            fork::begin(answer);
            None
        }
    })
}

fn prepare(thread: &mut Thread) -> Result<()> {
    thread.control.withdraw(Request::SUSPEND);
    // The parent may free the machine code, which the two share.
    thread.control.request(Request::NO_MACHINE_CODE);
    thread.seed_identity_hashes(std::process::id());
    let Some(jdk) = fork::local_jdk() else { return Ok(()) };
    match (Image::open(jdk), libraries::load_libjava(jdk)) {
        (Ok(image), Ok(())) => {
            BootPath { patches: Vec::new(), image, appended: Default::default() }.install()
        }
        (Err(error), _) => fork::forbid(format_args!("cannot use the installed JDK: {error}")),
        (_, Err(error)) => fork::forbid(format_args!("cannot use the installed JDK: {error}")),
    }
    native_methods::rebind_in_fork(thread)
}

fn wait(thread: &mut Thread, child: &mut Child) -> Result<Vec<u8>> {
    loop {
        if let Some(answer) = thread.blocking(|| child.answer(CANCEL_POLL_INTERVAL)) {
            return Ok(answer);
        }
        if thread.take_cancellation() {
            return Err(refuse(thread, "it has been cancelled".to_owned()));
        }
    }
}

fn refuse(thread: &mut Thread, reason: String) -> Thrown {
    let message = format!("this call cannot be made in a replay: {reason}");
    exceptions::throw_without_java(thread, Exception::IllegalArgument, Some(&message))
}
