//! The JVMs that tests use, and running a command to its end.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::{env, thread};

use fathom_debugger::Process;

use super::TIMEOUT;

pub const FATHOM: &str = env!("CARGO_BIN_EXE_fathom");

/// The JDK that Fathom finds: `JAVA_HOME`, or else the one that `java` on `PATH` belongs to.
pub static JDK: LazyLock<PathBuf> = LazyLock::new(|| {
    let on_path = || {
        let path = env::var_os("PATH")?;
        let java = env::split_paths(&path).find_map(|dir| dir.join("java").canonicalize().ok())?;
        Some(java.parent()?.parent()?.to_owned())
    };
    let home = env::var_os("JAVA_HOME").filter(|home| !home.is_empty()).map(PathBuf::from);
    home.or_else(on_path).expect("the tests need a JDK, in JAVA_HOME or on PATH")
});

/// The first number of its version. A few tests are of what later JDKs no longer have.
pub static JDK_FEATURE: LazyLock<u32> =
    LazyLock::new(|| fathom_vm::image::Jdk::at(&JDK).unwrap().feature());

pub fn jdk_tool(name: &str) -> Command {
    Command::new(JDK.join(Path::new("bin").join(name)))
}

/// The words of the command for the VM under test: by default, Fathom with the flags that users have.
pub fn vm_words() -> Vec<String> {
    match env::var("FATHOM_TEST_VM") {
        Ok(command) => shlex::split(&command).expect("FATHOM_TEST_VM is not a command"),
        Err(_) => vec![FATHOM.into()],
    }
}

/// The VM under test. A fatal report is kept out of the source tree.
pub fn vm() -> Command {
    let words = vm_words();
    let mut command = Command::new(&words[0]);
    command.args(&words[1..]).current_dir(env!("CARGO_TARGET_TMPDIR")).stdin(Stdio::null());
    command
}

/// A command that has ended.
#[derive(Debug, PartialEq, Eq)]
pub struct Run {
    /// Absent if a signal killed it.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    pub async fn of(process: &Process) -> Self {
        let status = process.wait(TIMEOUT).await;
        let output = process.output();
        let (stdout, stderr) = (output.stdout_text(), output.stderr_text());
        let status = status.unwrap_or_else(|error| panic!("{error}\n{stdout}\n{stderr}"));
        Self { status: status.code(), stdout, stderr }
    }

    #[track_caller]
    pub fn expect_status(self, status: i32) -> Self {
        assert_eq!(self.status, Some(status), "\n{}\n{}", self.stdout, self.stderr);
        self
    }
}

/// Runs a command to its end. It may be called from a plain test or from an asynchronous one.
pub fn run(command: Command) -> Run {
    let on_its_own_runtime = thread::spawn(|| {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        runtime.block_on(async { Run::of(&Process::spawn(command).await.unwrap()).await })
    });
    on_its_own_runtime.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
}
