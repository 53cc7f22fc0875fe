//! Child processes whose exit status no test can forget to check.
//!
//! The output of an [`Ended`] process can be had only by naming its status, and a [`Running`] one
//! fails its test if it is dropped before its end has been looked at.

use std::cell::Cell;
use std::ops::Deref;
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, ExitStatus};
use std::thread;
use std::time::Duration;

use fathom_debugger::Process;

use super::TIMEOUT;

/// The output of a process that has ended as expected.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Run {
    pub stdout: String,
    pub stderr: String,
}

#[must_use = "check the exit status with `expect_status`"]
#[derive(Debug, PartialEq, Eq)]
pub struct Ended {
    pub(super) status: ExitStatus,
    pub(super) output: Run,
}

impl Ended {
    pub(super) async fn of(process: &Process) -> Self {
        let status = process.wait(TIMEOUT).await;
        let output = process.output();
        let output = Run { stdout: output.stdout_text(), stderr: output.stderr_text() };
        Self { status: status.unwrap_or_else(|error| panic!("{error}\n{output:?}")), output }
    }

    #[track_caller]
    pub fn expect_status(self, status: i32) -> Run {
        let Run { stdout, stderr } = &self.output;
        assert_eq!(self.status.code(), Some(status), "{}\n{stdout}\n{stderr}", self.status);
        self.output
    }

    #[track_caller]
    pub fn expect_signal(self, signal: i32) -> Run {
        assert_eq!(self.status.signal(), Some(signal), "{self:?}");
        self.output
    }
}

/// Runs a command to its end. It may be called from a plain test or from an asynchronous one.
pub fn run(command: Command) -> Ended {
    let on_its_own_runtime = thread::spawn(|| {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        runtime.block_on(async { spawn(command).await.ended().await })
    });
    on_its_own_runtime.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}

/// Fails the test when it is dropped, unless the end of its process has been looked at.
#[derive(Default)]
pub(super) struct EndGuard {
    is_checked: Cell<bool>,
}

impl EndGuard {
    pub fn disarm(&self) {
        self.is_checked.set(true);
    }
}

impl Drop for EndGuard {
    fn drop(&mut self) {
        assert!(
            self.is_checked.get() || thread::panicking(),
            "the test never checked how a process ended"
        );
    }
}

pub struct Running {
    pub(super) process: Process,
    pub(super) guard: EndGuard,
}

/// Starts a command, for a test that watches it run.
pub async fn spawn(command: Command) -> Running {
    Running { process: Process::spawn(command).await.unwrap(), guard: EndGuard::default() }
}

impl Running {
    pub async fn ended(&self) -> Ended {
        self.guard.disarm();
        Ended::of(&self.process).await
    }

    /// For a program that never ends by itself: asserts that it is still running, and kills it.
    pub async fn kill(self) {
        self.guard.disarm();
        if let Ok(status) = self.process.wait(Duration::ZERO).await {
            panic!("it has ended with {status}\n{}", self.output().stderr_text());
        }
    }
}

impl Deref for Running {
    type Target = Process;

    fn deref(&self) -> &Process {
        &self.process
    }
}

#[tokio::test]
#[should_panic(expected = "never checked how a process ended")]
async fn a_test_that_ignores_the_end_of_a_process_fails() {
    spawn(Command::new("true")).await;
}

#[tokio::test]
#[should_panic(expected = "it has ended with exit status: 1")]
async fn a_test_that_kills_a_process_that_has_died_fails() {
    let process = spawn(Command::new("false")).await;
    process.wait(TIMEOUT).await.unwrap();
    process.kill().await;
}
