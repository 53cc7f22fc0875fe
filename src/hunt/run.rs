//! One run of a hunt, in a child process, and whether it has failed.

use std::ffi::OsString;
use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::{Command, ExitStatus, Stdio};
use std::time::Duration;
use std::{fmt, io};

use fathom_debugger::{Error, Output, Process, Status};
use fathom_vm::Schedule;
use fathom_vm::tool::replay::{Note, Place};
use serde::Serialize;
use tempfile::TempDir;

use crate::recorder::trial::{self, Folder};

/// The JDK's launcher of source files is a main class too, and tells of its failure only in words.
const COMPILATION_FAILED: &str = "error: compilation failed";

pub struct Program {
    pub fathom: PathBuf,
    pub arguments: Vec<OsString>,
    pub timeout: Duration,
}

#[derive(Debug, thiserror::Error)]
pub enum RunError {
    #[error("cannot prepare a run: {0}")]
    Prepare(#[from] io::Error),
    #[error(transparent)]
    Start(#[from] Error),
}

#[derive(Clone, PartialEq, Eq)]
pub enum Failure {
    NotStarted,
    DepthMismatch,
    Deadlock,
    /// With the thread's name.
    Uncaught(String),
    Status(ExitStatus),
    Timeout(Duration),
}

pub struct Run {
    pub schedule: Schedule,
    pub failure: Option<Failure>,
    pub output: Output,
    pub notes: Vec<Note>,
    folder: TempDir,
}

/// A preemption that a run has made.
#[derive(Serialize)]
pub struct Switch<'r> {
    #[serde(skip)]
    pub key: u64,
    pub held: &'r Place,
    /// The first access to the same memory that another thread made meanwhile.
    pub meanwhile: Option<&'r Place>,
}

impl Program {
    pub async fn run(&self, schedule: Schedule) -> Result<Run, RunError> {
        let temporary = tempfile::Builder::new()
            .prefix("fathom-hunt")
            .permissions(Permissions::from_mode(0o700))
            .tempdir()?;
        let folder = Folder(temporary.path().into());
        folder.prepare(&schedule)?;
        let mut command = Command::new(&self.fathom);
        command.arg(trial::ARGUMENT).arg(&folder.0).args(&self.arguments).stdin(Stdio::null());
        let process = Process::spawn(command).await?;
        let status = process.wait(self.timeout).await;
        if let Err(timeout) = &status {
            // This adds a thread dump to the output.
            process.explain(timeout).await;
        }
        let output = process.take_output();
        let notes = folder.read_notes();
        let failure = self.judge(status.ok(), &output, &notes);
        Ok(Run { schedule, failure, output, notes, folder: temporary })
    }

    fn judge(
        &self,
        status: Option<ExitStatus>,
        output: &Output,
        notes: &[Note],
    ) -> Option<Failure> {
        let noted = notes.iter().find_map(|note| match note {
            Note::Deadlock => Some(Failure::Deadlock),
            Note::Uncaught(thread) => Some(Failure::Uncaught(thread.clone())),
            _ => None,
        });
        let stderr = output.stderr_text();
        let has_begun =
            notes.contains(&Note::Begun) && !stderr.trim_end().ends_with(COMPILATION_FAILED);
        match status {
            None => noted.or(Some(Failure::Timeout(self.timeout))),
            Some(status) if status.success() => noted,
            Some(status) if Status::is_depth_mismatch(status, &stderr) => {
                Some(Failure::DepthMismatch)
            }
            Some(_) if !has_begun => Some(Failure::NotStarted),
            Some(status) => noted.or(Some(Failure::Status(status))),
        }
    }
}

impl Run {
    pub fn folder(&self) -> Folder {
        Folder(self.folder.path().into())
    }

    /// In the order in which they were made.
    pub fn switches(&self) -> Vec<Switch<'_>> {
        let mut switches: Vec<Switch> = Vec::new();
        for note in &self.notes {
            match note {
                Note::Preempted { key, place } => {
                    switches.push(Switch { key: *key, held: place, meanwhile: None })
                }
                Note::Overtaken { key, place } => {
                    if let Some(switch) = switches.iter_mut().rfind(|switch| switch.key == *key) {
                        switch.meanwhile = Some(place);
                    }
                }
                _ => {}
            }
        }
        switches
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::NotStarted => write!(out, "the program could not be started"),
            Self::DepthMismatch => write!(out, "the VM reported a depth mismatch"),
            Self::Deadlock => write!(out, "it ended in a deadlock"),
            Self::Uncaught(thread) => write!(out, "thread {thread} died of an exception"),
            Self::Status(status) => match status.signal() {
                Some(signal) => write!(out, "it was killed by signal {signal}"),
                None => write!(out, "it ended with status {}", status.code().unwrap_or_default()),
            },
            Self::Timeout(limit) => {
                write!(out, "it took more than {}", humantime::format_duration(*limit))
            }
        }
    }
}
