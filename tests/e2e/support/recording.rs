//! A recorded run, and its replays.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use fathom_debugger::Launch;
use tempfile::TempDir;

use super::jvms::{vm, vm_words};
use super::process::{Ended, Run, run};
use super::{Debuggee, FATHOM, TIMEOUT};

pub struct Recording {
    /// What the run has printed.
    pub output: Run,
    status: ExitStatus,
    path: PathBuf,
    _folder: TempDir,
}

impl Recording {
    /// Records a run of the VM under test, which must not stop recording.
    pub(super) fn of(arguments: &[OsString]) -> Self {
        let folder = TempDir::new().unwrap();
        let path = folder.path().join("run.fathom");
        let mut command = vm();
        command.arg(format!("-XX:Record={}", path.display())).args(arguments);
        let Ended { status, output } = run(command);
        assert!(!output.stderr.contains("the recording stops"), "{}", output.stderr);
        Self { output, status, path, _folder: folder }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Replays it under a debugger, stopped at its start.
    pub async fn debug(&self, options: &[&str]) -> Debuggee {
        let launch = Launch::listening([FATHOM]).args(["replay", "--jdwp", "0"]).args([&self.path]);
        Debuggee::launch(launch.args(["--"]).args(options).timeout(TIMEOUT)).await
    }

    pub(super) fn ended(&self) -> Ended {
        Ended { status: self.status, output: self.output.clone() }
    }

    #[track_caller]
    pub fn replay_in_each_tier(&self) {
        self.replay(&[]);
        self.replay(&["-Xint"]);
        self.replay(&["-XX:+CompileEverything", "-XX:DeoptimiseEvery=1000"]);
    }

    /// Replays it with these options of the VM, and asserts the recorded output and status.
    #[track_caller]
    pub fn replay(&self, options: &[&str]) {
        let mut command = Command::new(&vm_words()[0]);
        command.env_clear().arg("replay").arg(&self.path).arg("--").args(options);
        let replayed = run(command);
        assert_eq!(replayed.output.stderr, self.output.stderr, "{options:?}");
        assert_eq!(replayed, self.ended(), "{options:?}");
    }
}
