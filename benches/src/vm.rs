//! The two VMs that are compared.

use std::path::PathBuf;
use std::process::Command;

use fathom_debugger::{Launch, Session};

use crate::process::{self, Finished, TIME_LIMIT};
use crate::{Programs, Result};

/// One value for each VM.
#[derive(Clone, Copy, Debug, Default)]
pub struct Pair<T> {
    pub fathom: T,
    pub other: T,
}

impl<T> Pair<T> {
    pub fn as_ref(&self) -> Pair<&T> {
        Pair { fathom: &self.fathom, other: &self.other }
    }

    pub fn map<U>(self, change: impl Fn(T) -> U) -> Pair<U> {
        Pair { fathom: change(self.fathom), other: change(self.other) }
    }
}

impl Pair<f64> {
    /// Below 1, Fathom takes less.
    pub fn ratio(self) -> f64 {
        self.fathom / self.other
    }
}

#[derive(Clone)]
pub struct Vm {
    pub name: String,
    /// The last line of `-version`, which describes the VM itself.
    pub version: String,
    program: PathBuf,
    options: Vec<String>,
}

impl Vm {
    pub fn fathom(program: PathBuf) -> Result<Self> {
        Ok(Self { name: "Fathom".into(), ..Self::other(program)? })
    }

    pub fn other(program: PathBuf) -> Result<Self> {
        let Finished { stdout, stderr, .. } = process::run(Command::new(&program).arg("-version"))?;
        let version = (stdout + &stderr).lines().last().unwrap_or_default().to_owned();
        let is_hotspot = version.contains("Server VM");
        let name = if is_hotspot { "HotSpot".into() } else { program.display().to_string() };
        Ok(Self { name, version, program, options: Vec::new() })
    }

    pub fn named(self, name: &str) -> Self {
        Self { name: name.into(), ..self }
    }

    pub fn with(mut self, option: String) -> Self {
        self.options.push(option);
        self
    }

    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.args(&self.options);
        command
    }

    pub fn run(&self, programs: &Programs, class: &str) -> Result<Finished> {
        process::run(self.command().arg("-cp").arg(programs.classes()).arg(class))
    }

    /// Starts a class under a debugger, stopped before it is loaded.
    pub async fn debug(
        &self,
        programs: &Programs,
        class: &str,
        stdin: impl Into<std::process::Stdio>,
    ) -> Result<Session> {
        let launch = Launch::new([&self.program]).timeout(TIME_LIMIT).stdin(stdin);
        let args = ["-cp".as_ref(), programs.classes().as_os_str(), class.as_ref()];
        Ok(Session::launch(launch.args(args)).await?)
    }
}
