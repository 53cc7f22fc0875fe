//! A session on a launched program. Like a [`Running`] process, it fails its test if it is dropped
//! before the program's end has been looked at.

use std::ops::{Deref, DerefMut};

use fathom_debugger::protocol::commands::virtual_machine;
use fathom_debugger::{Error, Launch, Session};

use super::process::{EndGuard, Ended, Run, Running};

/// No test program chooses this status, and no failure of a VM gives it.
const FORCED_STATUS: i32 = 42;

pub struct Debuggee {
    session: Session,
    guard: EndGuard,
}

impl Debuggee {
    pub(super) async fn launch(launch: Launch) -> Self {
        Self { session: Session::launch(launch).await.unwrap(), guard: EndGuard::default() }
    }

    /// Runs the program to its end, passing over every stop.
    pub async fn ended(&mut self) -> Ended {
        self.session.run_to_exit().await.unwrap();
        self.end_of_process().await
    }

    /// Runs the program to a successful end, and returns its standard output.
    pub async fn finish(&mut self) -> String {
        self.ended().await.expect_status(0).stdout
    }

    /// Ends the VM where it is, and asserts that it exits with the status that it was given.
    pub async fn exit(&self) -> Run {
        match self.connection().send(virtual_machine::Exit { status: FORCED_STATUS }).await {
            Ok(()) | Err(Error::Disconnected) => {}
            Err(error) => panic!("{error}"),
        }
        self.end_of_process().await.expect_status(FORCED_STATUS)
    }

    /// Sends the process `SIGKILL`.
    pub fn kill(self) {
        self.guard.disarm();
    }

    pub async fn detach(self) -> Running {
        Running { process: self.session.detach().await.unwrap().unwrap(), guard: self.guard }
    }

    async fn end_of_process(&self) -> Ended {
        self.guard.disarm();
        Ended::of(self.process().unwrap()).await
    }
}

impl Deref for Debuggee {
    type Target = Session;

    fn deref(&self) -> &Session {
        &self.session
    }
}

impl DerefMut for Debuggee {
    fn deref_mut(&mut self) -> &mut Session {
        &mut self.session
    }
}
