//! Runs an engine in a confined child process.
//!
//! The child leads a session of its own, so it has no terminal, and it cannot leave its process group. The kernel
//! kills that group when the parent ends, however it ends.

#![expect(unsafe_code, reason = "it forks, and prepares the child with system calls")]

use std::convert::Infallible;
use std::ffi::{CString, c_char, c_int};
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStringExt;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::ptr;

use rustix::io::{fcntl_dupfd_cloexec, retry_on_intr};
use rustix::process::{self, Pid, Resource, Rlimit, Signal, WaitOptions};

use super::invocation::FIRST_FREE_FD;
use super::relay::Relay;
use super::{Invocation, Sealed, readable, system_calls};

/// The exit status of a child that could not become the engine.
const NOT_STARTED: c_int = 3;
const F_SETSIG: c_int = 10;

/// Runs the engine to its end. If it cannot be confined it is not run, and the child says why.
pub fn run(engine: &Sealed, invocation: Invocation) -> io::Result<ExitStatus> {
    let parent = process::getpid();
    let (reader, writer) = io::pipe()?;
    let lifeline: [OwnedFd; 2] = [reader.into(), writer.into()];
    let relay = Relay::for_terminals()?;
    // SAFETY: an ignored SIGCHLD, which is inherited, would lose the status. The child takes no lock but the
    // C heap's, which `fork` leaves usable, and never returns.
    let child = unsafe {
        libc::signal(libc::SIGCHLD, libc::SIG_DFL);
        check(libc::fork())?
    };
    let Some(child) = Pid::from_raw(child) else {
        let Err(error) =
            relay.redirect().and_then(|()| become_engine(engine, &invocation, parent, &lifeline));
        let message = format!("fathom replay: the engine cannot be started: {error}\n");
        // SAFETY: the message is as long as the call is told, and `_exit` has no preconditions.
        unsafe {
            libc::write(libc::STDERR_FILENO, message.as_ptr().cast(), message.len());
            libc::_exit(NOT_STARTED)
        }
    };
    drop(invocation);
    let copier = relay.start()?;
    // Landlock's rule for this folder lapses if the kernel drops the folder from its cache.
    let _folder = File::open(format!("/proc/{}", child.as_raw_nonzero()));
    let ended = retry_on_intr(|| process::waitpid(Some(child), WaitOptions::empty()))?;
    let (_, status) = ended.expect("the call waits");
    // That ends whatever the engine has forked, and with it the output.
    drop(lifeline);
    if let Some(copier) = copier {
        // A terminal that has gone is no fault of the replay.
        let _ = copier.join();
    }
    Ok(ExitStatus::from_raw(status.as_raw()))
}

/// Has a pipe kill this process's group as soon as either end is closed. Once the engine runs, only the parent
/// has the ends. Unlike the signal for a parent's death, this reaches the processes which the engine forks.
fn kill_group_on_close(ends: &[OwnedFd; 2]) -> io::Result<()> {
    for end in ends {
        for (command, value) in [
            (libc::F_SETOWN, -process::getpid().as_raw_nonzero().get()),
            (F_SETSIG, libc::SIGKILL),
            (libc::F_SETFL, libc::O_ASYNC),
        ] {
            // SAFETY: these commands take a number, and touch no memory.
            check(unsafe { libc::fcntl(end.as_raw_fd(), command, value) })?;
        }
    }
    Ok(())
}

fn become_engine(
    engine: &Sealed,
    invocation: &Invocation,
    parent: Pid,
    lifeline: &[OwnedFd; 2],
) -> io::Result<Infallible> {
    process::setsid()?;
    kill_group_on_close(lifeline)?;
    process::set_parent_process_death_signal(Some(Signal::KILL))?;
    // No signal comes for a parent that died before the call above.
    if process::getppid() != Some(parent) {
        return Err(io::ErrorKind::BrokenPipe.into());
    }
    let engine = fcntl_dupfd_cloexec(&engine.0, FIRST_FREE_FD)?;
    arrange_descriptors(invocation)?;
    forbid_core_dumps()?;
    let words = invocation.words().into_iter().map(|word| CString::new(word.into_vec()));
    let words: Vec<CString> = words.collect::<Result<_, _>>()?;
    let arguments: Vec<_> = words.iter().map(|word| word.as_ptr()).chain([ptr::null()]).collect();
    let variable = invocation.variables().map(|text| CString::new(text.into_vec())).transpose()?;
    let environment: Vec<*const c_char> =
        variable.iter().map(|text| text.as_ptr()).chain([ptr::null()]).collect();
    let key = random_key()?;

    readable::restrict(invocation.jdk.as_deref())
        .map_err(|error| io::Error::other(format!("Landlock fails: {error}")))?;
    drop_capabilities()?;
    system_calls::restrict(key).map_err(|error| {
        io::Error::other(format!("a replay needs seccomp, which is not available: {error}"))
    })?;
    // SAFETY: both lists hold C strings and end with a null pointer.
    unsafe {
        libc::syscall(
            libc::SYS_execveat,
            engine.as_raw_fd(),
            c"".as_ptr(),
            arguments.as_ptr(),
            environment.as_ptr(),
            libc::AT_EMPTY_PATH,
            key,
        )
    };
    Err(io::Error::last_os_error())
}

/// Leaves the engine an empty input, standard output and error, and the invocation's descriptors.
fn arrange_descriptors(invocation: &Invocation) -> io::Result<()> {
    let empty = File::open("/dev/null")?;
    // They are first moved clear of the numbers that they are to have.
    let mut moved = Vec::new();
    for (source, number) in invocation.descriptors().chain([(empty.as_fd(), libc::STDIN_FILENO)]) {
        moved.push((fcntl_dupfd_cloexec(source, FIRST_FREE_FD)?, number));
    }
    drop(empty);
    for entry in fs::read_dir("/proc/self/fd")? {
        if let Ok(number @ 3..) = entry?.file_name().to_string_lossy().parse::<c_int>() {
            // SAFETY: the call touches no memory, and closes nothing yet.
            check(unsafe { libc::fcntl(number, libc::F_SETFD, libc::FD_CLOEXEC) })?;
        }
    }
    for (source, number) in moved {
        // SAFETY: the child never again uses what had this number.
        check(unsafe { libc::dup2(source.as_raw_fd(), number) })?;
    }
    Ok(())
}

/// A core dump would be a file. A limit of 1, unlike 0, also keeps it from being piped to a program.
fn forbid_core_dumps() -> io::Result<()> {
    let limit = Some(process::getrlimit(Resource::Core).maximum.map_or(1, |most| most.min(1)));
    Ok(process::setrlimit(Resource::Core, Rlimit { current: limit, maximum: limit })?)
}

/// Under `no_new_privs`, not even root gets them back by starting the engine.
fn drop_capabilities() -> io::Result<()> {
    const VERSION_3: u32 = 0x2008_0522;
    let mut header = [VERSION_3, 0];
    let sets = [0_u32; 6];
    // SAFETY: the two arrays have the layout of the call's header and of its two sets of three masks.
    check(unsafe { libc::syscall(libc::SYS_capset, &raw mut header, &raw const sets) } as c_int)?;
    Ok(())
}

/// It is drawn in the child, so that no memory holds it once the engine runs.
fn random_key() -> io::Result<u64> {
    let mut key = [0; size_of::<u64>()];
    File::open("/dev/urandom")?.read_exact(&mut key)?;
    Ok(u64::from_ne_bytes(key))
}

fn check(result: c_int) -> io::Result<c_int> {
    if result < 0 { Err(io::Error::last_os_error()) } else { Ok(result) }
}
