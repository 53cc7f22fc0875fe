//! A child process that cannot outlive its owner, with its output captured.
//!
//! The kernel kills the child when the *thread* that spawned it ends, which covers every way in
//! which this process can die. So each child has a supervisor thread that lives as long as the child.

use std::fs::File;
use std::io::{self, Read};
use std::os::fd::AsFd;
use std::os::unix::process::CommandExt;
use std::pin::Pin;
use std::process::{Command, ExitStatus, Stdio};
use std::task::{Context, Poll};
use std::time::Duration;

use tokio::io::{AsyncRead, ReadBuf};
use tokio::process::Child;
use tokio::sync::{mpsc, oneshot, watch};

use crate::error::within;
use crate::{Error, Result};

/// How long the pipes are read after the exit. Only a grandchild can hold them open that long.
const PIPE_GRACE: Duration = Duration::from_secs(2);

/// The most that a pipe holds.
const PIPE_BYTES: u64 = 1 << 20;

const DUMP_HEADING: &[u8] = b"Full thread dump";
const DUMP_TIME: Duration = Duration::from_secs(3);

type Stream = fn(&mut Output) -> &mut Vec<u8>;

/// What a process has written.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Output {
    /// Its standard output.
    pub stdout: Vec<u8>,
    /// Its standard error.
    pub stderr: Vec<u8>,
}

impl Output {
    /// Standard output, with U+FFFD for what is not UTF-8.
    pub fn stdout_text(&self) -> String {
        String::from_utf8_lossy(&self.stdout).into_owned()
    }

    /// Standard error, with U+FFFD for what is not UTF-8.
    pub fn stderr_text(&self) -> String {
        String::from_utf8_lossy(&self.stderr).into_owned()
    }
}

#[derive(Debug, Default)]
struct Captured {
    output: Output,
    /// Set after the last output.
    status: Option<ExitStatus>,
    /// Second handles on the pipes. They do not block.
    pipes: Vec<(File, Stream)>,
}

/// A running or ended child. It is killed when this is dropped, or when this process dies.
#[derive(Debug)]
pub struct Process {
    captured: watch::Sender<Captured>,
    /// The signals to send. The supervisor kills the child when this is dropped.
    signals: mpsc::UnboundedSender<libc::c_int>,
}

impl Process {
    /// Starts the command in a process group of its own, so that a terminal's Ctrl-C reaches only
    /// the debugger. Its standard input is left as the command has it.
    pub async fn spawn(mut command: Command) -> Result<Self> {
        let program = command.get_program().to_string_lossy().into_owned();
        command.stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0);
        die_with_spawning_thread(&mut command);

        let captured = watch::Sender::new(Captured::default());
        let (signals, requests) = mpsc::unbounded_channel();
        match start_supervisor(command, captured.clone(), requests).await {
            Ok(()) => Ok(Self { captured, signals }),
            Err(source) => Err(Error::Spawn { program, source }),
        }
    }

    /// The output so far.
    pub fn output(&self) -> Output {
        self.captured.borrow().output.clone()
    }

    /// All that the process has written by now, which is then forgotten.
    pub fn take_output(&self) -> Output {
        let mut output = Output::default();
        self.captured.send_modify(|captured| {
            output = std::mem::take(&mut captured.output);
            for (pipe, stream) in &captured.pipes {
                // An empty pipe is an error here, and what was read before it is kept.
                let _ = pipe.take(PIPE_BYTES).read_to_end(stream(&mut output));
            }
        });
        output
    }

    /// Waits for a whole line of standard output that has `start` in it. The rest of that line is
    /// returned, and taken out of the output together with `start`.
    pub(crate) async fn take_line(&self, timeout: Duration, start: &str) -> Result<String> {
        let find = |Output { stdout, .. }: &Output| {
            let from = stdout.windows(start.len()).position(|window| window == start.as_bytes())?;
            Some(from..=from + stdout[from..].iter().position(|&byte| byte == b'\n')?)
        };
        let range = self.wait_for_output(timeout, find).await?;
        let mut line = Vec::new();
        self.captured.send_modify(|captured| line.extend(captured.output.stdout.drain(range)));
        Ok(String::from_utf8_lossy(&line[start.len()..]).trim().to_owned())
    }

    /// Waits until `find` finds something in the output. Fails if the process ends first.
    pub async fn wait_for_output<T>(
        &self,
        timeout: Duration,
        mut find: impl FnMut(&Output) -> Option<T>,
    ) -> Result<T> {
        let found = self.watch(|captured| match (find(&captured.output), captured.status) {
            (Some(found), _) => Some(Ok(found)),
            (None, None) => None,
            (None, status) => {
                Some(Err(Error::Exited { status, stderr: captured.output.stderr_text() }))
            }
        });
        within(timeout, "the program's output", found).await
    }

    /// Waits for the process to end. Its output is then complete.
    pub async fn wait(&self, timeout: Duration) -> Result<ExitStatus> {
        within(timeout, "the program to end", async { Ok(self.ended().await) }).await
    }

    /// For a time-out with no debugger attached: has the JVM write its threads and their locks to
    /// its output, and adds that to the error's message.
    pub async fn explain(&self, timeout: &Error) -> String {
        let written = || self.captured.borrow().output.stdout.len();
        let start = written();
        let _ = self.signals.send(libc::SIGQUIT);
        let has_dump = |output: &Output| {
            let mut windows = output.stdout[start..].windows(DUMP_HEADING.len());
            windows.any(|window| window == DUMP_HEADING).then_some(())
        };
        if self.wait_for_output(DUMP_TIME, has_dump).await.is_err() {
            return timeout.to_string();
        }
        // A dump has no last line that all JVMs share.
        let _ = self.wait(DUMP_TIME / 10).await;
        format!("{timeout}; its output has a dump of its threads and their locks")
    }

    /// Asks it to end, which lets a JVM run its shutdown hooks.
    pub(crate) fn terminate(&self) {
        let _ = self.signals.send(libc::SIGTERM);
    }

    pub(crate) async fn ended(&self) -> ExitStatus {
        self.watch(|captured| captured.status).await
    }

    async fn watch<T>(&self, mut find: impl FnMut(&Captured) -> Option<T>) -> T {
        let mut captured = self.captured.subscribe();
        loop {
            if let Some(found) = find(&captured.borrow_and_update()) {
                return found;
            }
            captured.changed().await.expect("`self` holds a sender");
        }
    }
}

#[allow(unsafe_code)]
fn die_with_spawning_thread(command: &mut Command) {
    let parent = std::process::id();
    let arm = move || {
        // SAFETY: this option takes a signal number and touches no memory.
        if unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL as libc::c_ulong) } != 0 {
            return Err(io::Error::last_os_error());
        }
        // No signal comes for a parent that died before the call above.
        if std::os::unix::process::parent_id() != parent {
            return Err(io::Error::from_raw_os_error(libc::ESRCH));
        }
        Ok(())
    };
    // SAFETY: between fork and exec, `arm` makes only system calls and does not allocate.
    unsafe { command.pre_exec(arm) };
}

async fn start_supervisor(
    command: Command,
    captured: watch::Sender<Captured>,
    requests: mpsc::UnboundedReceiver<libc::c_int>,
) -> io::Result<()> {
    let (started, has_started) = oneshot::channel();
    std::thread::Builder::new().name("child supervisor".into()).spawn(move || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
        let spawned = runtime.and_then(|runtime| {
            let child =
                runtime.block_on(async { tokio::process::Command::from(command).spawn() })?;
            Ok((runtime, child))
        });
        // If the caller has gone, `requests` says so as well.
        match spawned {
            Ok((runtime, child)) => {
                let _ = started.send(Ok(()));
                runtime.block_on(supervise(child, &captured, requests));
            }
            Err(error) => drop(started.send(Err(error))),
        }
    })?;
    has_started.await.map_err(io::Error::other)?
}

async fn supervise(
    mut child: Child,
    captured: &watch::Sender<Captured>,
    mut requests: mpsc::UnboundedReceiver<libc::c_int>,
) {
    let stdout = tokio::spawn(capture(child.stdout.take(), captured.clone(), |o| &mut o.stdout));
    let stderr = tokio::spawn(capture(child.stderr.take(), captured.clone(), |o| &mut o.stderr));
    let status = loop {
        tokio::select! {
            status = child.wait() => break status,
            request = requests.recv() => match request {
                Some(signal) => send(&child, Recipient::Child, signal),
                None => {
                    send(&child, Recipient::Group, libc::SIGKILL);
                    return drop(child.kill().await);
                }
            },
        }
    };
    let _ = tokio::time::timeout(PIPE_GRACE, async { tokio::join!(stdout, stderr) }).await;
    captured.send_modify(|captured| captured.status = status.ok());
}

enum Recipient {
    Child,
    /// The child, and the processes that it has started.
    Group,
}

#[allow(unsafe_code)]
fn send(child: &Child, recipient: Recipient, signal: libc::c_int) {
    if let Some(id) = child.id().map(u32::cast_signed) {
        let id = match recipient {
            Recipient::Child => id,
            Recipient::Group => -id,
        };
        // SAFETY: it touches no memory. The child has not been reaped, so the id is still its own.
        unsafe { libc::kill(id, signal) };
    }
}

async fn capture(
    pipe: Option<impl AsyncRead + AsFd + Unpin>,
    captured: watch::Sender<Captured>,
    stream: Stream,
) {
    let Some(mut pipe) = pipe else { return };
    let mut buffer = vec![0; 16 << 10];
    if let Ok(handle) = pipe.as_fd().try_clone_to_owned() {
        captured.send_modify(|captured| captured.pipes.push((handle.into(), stream)));
    }
    // Reading under the lock keeps the order when `take_output` reads the same pipe.
    let mut read = |context: &mut Context<'_>| {
        let mut buffer = ReadBuf::new(&mut buffer);
        let mut polled = Poll::Pending;
        captured.send_if_modified(|captured| {
            polled = Pin::new(&mut pipe).poll_read(context, &mut buffer);
            stream(&mut captured.output).extend(buffer.filled());
            polled.is_ready()
        });
        polled.map_ok(|()| buffer.filled().len())
    };
    while let Ok(1..) = std::future::poll_fn(&mut read).await {}
}
