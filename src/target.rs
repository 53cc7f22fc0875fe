//! The TARGET of `fathom debug`, `check` and `dap`: from the command line to a [`Session`].
//!
//! The kernel kills a launched VM when this process ends, however it ends, so no signal needs a
//! handler for that.

use std::cell::OnceCell;
use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::process::{self, Command, Stdio};
use std::time::Duration;

use clap::{ArgGroup, Args, Parser};
use fathom_debugger::{Launch, Listener, Process, Session, Status, jdk_tool};

const TARGETS: [&str; 5] = ["java", "attach", "listen", "pid", "recording"];
const RUNNING: [&str; 3] = ["attach", "listen", "pid"];
const WATCH_PERIOD: Duration = Duration::from_millis(100);

#[derive(Args, Debug, Default)]
#[command(next_help_heading = "Target")]
#[command(group(ArgGroup::new("target").required(true).multiple(true).args(TARGETS)))]
#[command(group(ArgGroup::new("running").args(RUNNING).conflicts_with_all(["java", "recording"])))]
pub struct TargetArgs {
    /// Another JVM to launch, such as 'java -Xint' [default: Fathom]
    #[arg(long, value_name = "COMMAND", value_parser = vm_command)]
    #[arg(conflicts_with_all = ["attach", "listen", "pid", "recording", "record"])]
    pub vm: Option<VmCommand>,
    /// The launched program's standard input [default: empty]
    #[arg(long, value_name = "FILE", conflicts_with_all = ["attach", "listen", "pid", "recording"])]
    pub stdin: Option<PathBuf>,
    /// Attach to a VM that listens there
    #[arg(long, value_name = "[HOST:]PORT", value_parser = address)]
    pub attach: Option<String>,
    /// How long --attach keeps trying
    #[arg(long, value_name = "SECONDS", default_value = "5", value_parser = seconds)]
    pub wait: Duration,
    /// Wait for a VM that connects out
    #[arg(long, value_name = "[HOST:]PORT", value_parser = address)]
    pub listen: Option<String>,
    /// Start the debug server of a running VM, and attach to it
    #[arg(long, value_parser = clap::value_parser!(u32).range(1..))]
    pub pid: Option<u32>,
    /// Replay this recording, from its start
    #[arg(long, value_name = "FILE")]
    pub recording: Option<PathBuf>,
    /// Record the launched program to its end, and then replay that
    #[arg(long, requires = "java", conflicts_with = "recording")]
    pub record: bool,
    /// What --record has made. It has no name, so it is gone when this process ends.
    #[arg(skip)]
    pub recorded: OnceCell<File>,
    /// The launched program's working folder.
    #[arg(skip)]
    pub directory: Option<PathBuf>,
    /// The changes to its environment.
    #[arg(skip)]
    pub environment: Vec<(String, Option<String>)>,
    /// Launch a program with these arguments, as `java` takes them. With --recording, the replay's VM options
    #[arg(last = true, value_name = "JAVA-ARGUMENTS")]
    pub java: Vec<OsString>,
}

/// The words of a command that starts a JVM. There is at least one.
#[derive(Clone, Debug)]
pub struct VmCommand(pub Vec<String>);

#[derive(Debug, thiserror::Error)]
pub enum TargetError {
    #[error("cannot read {}: {source}", path.display())]
    Stdin { path: PathBuf, source: io::Error },
    #[error("cannot find the fathom executable: {0}")]
    OwnPath(io::Error),
    #[error("cannot make a folder for the recording: {0}")]
    Folder(io::Error),
    #[error("nothing was recorded: {0}")]
    NotRecorded(String),
    #[error("cannot inspect process {pid}: {source}")]
    NoProcess { pid: u32, source: io::Error },
    #[error("process {0} is not a Java virtual machine")]
    NotJava(u32),
    #[error("process {pid} did not start a debug server: {answer}")]
    NoServer { pid: u32, answer: String },
    #[error(transparent)]
    Debugger(#[from] fathom_debugger::Error),
}

impl TargetError {
    pub fn status(&self) -> Status {
        match self {
            Self::Stdin { .. } => Status::Usage,
            Self::OwnPath(_)
            | Self::Folder(_)
            | Self::NotRecorded(_)
            | Self::NoProcess { .. }
            | Self::NotJava(_)
            | Self::NoServer { .. } => Status::Target,
            Self::Debugger(error) => Status::of_opening(error),
        }
    }
}

impl TargetArgs {
    /// Launches or reaches the target. A launched program is stopped at its start, and each call
    /// launches another. `fathom_options` are for a launched VM, and only if it is Fathom.
    pub async fn open(
        &self,
        fathom_options: &[&str],
        timeout: Duration,
    ) -> Result<Session, TargetError> {
        let mut session = if let Some(address) = &self.attach {
            Session::attach(address, self.wait).await?
        } else if let Some(address) = &self.listen {
            let listener = Listener::bind(address).await?;
            eprintln!("Listening at {}", listener.address());
            let (connection, events) = listener.accept(timeout).await?;
            Session::new(connection, events)
        } else if let Some(pid) = self.pid {
            Session::attach(&start_server(pid, timeout).await?, self.wait).await?
        } else {
            // A short time-out is meant for the program, not for the start of its VM.
            let start_timeout = timeout.max(fathom_debugger::DEFAULT_TIMEOUT);
            Session::launch(self.launch(fathom_options).await?.timeout(start_timeout)).await?
        };
        session.set_timeout(timeout);
        Ok(session)
    }

    /// Whether [`TargetArgs::open`] starts the program anew.
    pub fn launches(&self) -> bool {
        !self.java.is_empty() || self.recording.is_some()
    }

    async fn launch(&self, fathom_options: &[&str]) -> Result<Launch, TargetError> {
        if let Some(path) = &self.recording {
            return Ok(replay(path)?.args(fathom_options).args(&self.java));
        }
        if self.record {
            return Ok(replay(&self.record_once(|_| ()).await?)?.args(fathom_options));
        }
        let vm: Vec<OsString> = match &self.vm {
            Some(VmCommand(words)) => words.iter().map(Into::into).collect(),
            None => vec![own_path()?],
        };
        let is_fathom = self.vm.is_none() || Path::new(&vm[0]).ends_with("fathom");
        let options = if is_fathom { fathom_options } else { &[] };
        let launch = Launch::new(vm).args(options).args(&self.java).stdin(self.input()?);
        let launch = launch.environment(self.environment.clone());
        Ok(self.directory.iter().fold(launch, Launch::current_dir))
    }

    fn input(&self) -> Result<Stdio, TargetError> {
        let Some(path) = self.stdin.clone() else { return Ok(Stdio::null()) };
        File::open(&path).map(Stdio::from).map_err(|source| TargetError::Stdin { path, source })
    }

    /// A path by which a child process reaches the recording. `watch` is shown the run from time to time, and at its end.
    pub async fn record_once(&self, watch: impl FnMut(&Process)) -> Result<PathBuf, TargetError> {
        let file = match self.recorded.get() {
            Some(file) => file,
            None => {
                let file = self.record(watch).await?;
                self.recorded.get_or_init(|| file)
            }
        };
        Ok(format!("/proc/{}/fd/{}", process::id(), file.as_raw_fd()).into())
    }

    /// What `watch` leaves of the run's output is dropped, since the replay prints it again.
    async fn record(&self, mut watch: impl FnMut(&Process)) -> Result<File, TargetError> {
        let folder = tempfile::tempdir().map_err(TargetError::Folder)?;
        let path = folder.path().join("run.fathom");
        let mut command = Command::new(own_path()?);
        command.args(["record", "-o"]).arg(&path).arg("--").args(&self.java).stdin(self.input()?);
        if let Some(directory) = &self.directory {
            command.current_dir(directory);
        }
        for (name, value) in &self.environment {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        let process = Process::spawn(command).await?;
        while process.wait(WATCH_PERIOD).await.is_err() {
            watch(&process);
        }
        let file = File::open(path)
            .map_err(|_| TargetError::NotRecorded(process.output().stderr_text().trim().into()))?;
        watch(&process);
        Ok(file)
    }
}

fn own_path() -> Result<OsString, TargetError> {
    std::env::current_exe().map(Into::into).map_err(TargetError::OwnPath)
}

/// The VM's options may follow.
fn replay(recording: &Path) -> Result<Launch, TargetError> {
    // So that a name which begins with a dash is not taken for an option.
    let recording = Path::new(".").join(recording);
    let launch = Launch::listening([own_path()?]).args(["replay", "--jdwp", "0"]);
    Ok(launch.args([recording]).args(["--"]))
}

/// Parses the arguments that follow a subcommand's name. Otherwise it prints the help or the
/// fault, and gives the status to end with.
pub fn parse<T: Parser>(subcommand: &str, arguments: &[OsString]) -> Result<T, Status> {
    let name = OsString::from(format!("fathom {subcommand}"));
    T::try_parse_from([&[name], arguments].concat()).map_err(|error| {
        // If the message cannot be printed, the status still reports the error.
        let _ = error.print();
        if error.use_stderr() { Status::Usage } else { Status::Held }
    })
}

pub fn seconds(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().ok().and_then(|number| Duration::try_from_secs_f64(number).ok());
    seconds.ok_or_else(|| "expected a number of seconds, such as 5 or 0.5".into())
}

fn vm_command(text: &str) -> Result<VmCommand, &'static str> {
    let words = shlex::split(text).ok_or("a quote is not closed")?;
    if words.is_empty() { Err("the command is empty") } else { Ok(VmCommand(words)) }
}

pub fn address(text: &str) -> Result<String, &'static str> {
    let port = text.rsplit_once(':').map_or(text, |(_, port)| port);
    port.parse::<u16>().map(|_| text.to_owned()).map_err(|_| "the port must be 0 to 65535")
}

/// `jcmd` sends `SIGQUIT` to attach, which would kill any program but a JVM.
fn require_jvm(pid: u32) -> Result<(), TargetError> {
    let maps = std::fs::read(format!("/proc/{pid}/maps"))
        .map_err(|source| TargetError::NoProcess { pid, source })?;
    let is_jvm = String::from_utf8_lossy(&maps).contains("/libjava.so");
    if is_jvm { Ok(()) } else { Err(TargetError::NotJava(pid)) }
}

/// Asks through the JDK's `jcmd`, and returns the server's address.
async fn start_server(pid: u32, timeout: Duration) -> Result<String, TargetError> {
    require_jvm(pid)?;
    let mut jcmd = Command::new(jdk_tool("jcmd"));
    jcmd.arg(pid.to_string()).arg("VM.start_java_debugging");
    let jcmd = Process::spawn(jcmd).await?;
    jcmd.wait(timeout).await?;
    let output = jcmd.output();
    let answer = output.stdout_text() + &output.stderr_text();
    let address = answer.lines().find_map(|line| line.strip_prefix("Address : "));
    let address = address.map(|address| address.trim().to_owned());
    address.ok_or_else(|| TargetError::NoServer { pid, answer: answer.trim().to_owned() })
}
