//! A Java program from `tests/java`, and the ways to run it.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};

use fathom_debugger::{Launch, Spot};

use super::Recording;
use super::jvms::vm_words;
use super::{
    Debuggee, Ended, Running, SessionExt, TIMEOUT, compile, jdk_tool, listening_port, run, spawn,
    vm,
};

const TESTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests");

#[derive(Clone)]
pub struct Program {
    source: PathBuf,
    /// For every JVM.
    options: Vec<OsString>,
    /// For the VM under test alone.
    vm_options: Vec<OsString>,
    arguments: Vec<OsString>,
    is_replayable: bool,
}

impl Program {
    /// Compiles `tests/java/PATH.java`, whose main class is named after it and has no package.
    pub fn compile(path: &str) -> Self {
        Self::of_source(&Path::new(TESTS).join(format!("java/{path}.java")))
    }

    pub fn of_source(source: &Path) -> Self {
        let source = source.to_owned();
        let options = vec!["-cp".into(), compile::java(&source).into()];
        Self { source, options, vm_options: Vec::new(), arguments: Vec::new(), is_replayable: true }
    }

    /// Compiles `tests/native/NAME.c`, for `System.loadLibrary("NAME")`.
    pub fn native(self, name: &str) -> Self {
        let folder = compile::c(&Path::new(TESTS).join(format!("native/{name}.c")));
        self.option(format!("-Djava.library.path={}", folder.display()))
            .option("--enable-native-access=ALL-UNNAMED")
    }

    /// Adds an option that HotSpot gets too.
    pub fn option(mut self, option: impl Into<OsString>) -> Self {
        self.options.push(option.into());
        self
    }

    /// Adds an option for the VM under test alone.
    pub fn vm_option(mut self, option: impl Into<OsString>) -> Self {
        self.vm_options.push(option.into());
        self
    }

    pub fn arg(mut self, argument: impl Into<OsString>) -> Self {
        self.arguments.push(argument.into());
        self
    }

    /// For a program whose recording cannot be whole, such as one with a native JVMTI agent.
    pub fn not_replayable(self) -> Self {
        Self { is_replayable: false, ..self }
    }

    /// Records a run, which must end with this status.
    #[track_caller]
    pub fn record(&self, status: i32) -> Recording {
        let recording = self.recording();
        recording.ended().expect_status(status);
        recording
    }

    fn recording(&self) -> Recording {
        Recording::of(&[self.vm_options.clone(), self.java_arguments()].concat())
    }

    /// The folder of its class files.
    pub fn classes(&self) -> PathBuf {
        compile::java(&self.source)
    }

    /// The number of the line that ends with the comment `// MARK`.
    pub fn line(&self, mark: &str) -> i32 {
        let source = fs::read_to_string(&self.source).unwrap();
        let index = source.lines().position(|line| line.ends_with(&format!("// {mark}")));
        index.unwrap_or_else(|| panic!("no line is marked `{mark}`")) as i32 + 1
    }

    /// That line, as a breakpoint in the main class.
    pub fn spot(&self, mark: &str) -> Spot {
        Spot::line(compile::stem(&self.source), self.line(mark))
    }

    pub fn run(&self) -> Ended {
        let mut command = vm();
        command.args(&self.vm_options).args(self.java_arguments());
        run(command)
    }

    /// Asserts that it has HotSpot's output and status, also when it is recorded and replayed, and returns those.
    #[track_caller]
    pub fn run_like_hotspot(&self) -> Ended {
        let mut hotspot = jdk_tool("java");
        hotspot.args(self.java_arguments()).current_dir(env!("CARGO_TARGET_TMPDIR"));
        hotspot.stdin(std::process::Stdio::null());
        let expected = run(hotspot);
        self.run_expecting(&expected);
        if let Some(recorded) = self.replay_if_asked() {
            assert_eq!(recorded, expected);
        }
        expected
    }

    /// For a program that is not compared with HotSpot. Its recording may print other figures than this run.
    #[track_caller]
    pub fn run_and_replay(&self) -> Ended {
        let ended = self.run();
        if let Some(recorded) = self.replay_if_asked() {
            assert_eq!(recorded.status, ended.status, "{recorded:?}");
        }
        ended
    }

    /// Returns how the recorded run has ended. Does nothing without `FATHOM_TEST_REPLAY`, or if it is not replayable.
    #[track_caller]
    fn replay_if_asked(&self) -> Option<Ended> {
        if std::env::var_os("FATHOM_TEST_REPLAY").is_none() || !self.is_replayable {
            return None;
        }
        let recording = self.recording();
        recording.replay_in_each_tier();
        Some(recording.ended())
    }

    /// Runs it with `-XX:+VerifyDepth` and without, and asserts the output and status of both.
    #[track_caller]
    pub fn run_expecting(&self, expected: &Ended) {
        for flag in ["-XX:-VerifyDepth", "-XX:+VerifyDepth"] {
            let mut command = vm();
            command.args(["-XX:+IgnoreUnrecognizedVMOptions", flag]);
            command.args(&self.vm_options).args(self.java_arguments());
            let actual = run(command);
            assert_eq!(
                actual.output.stderr, expected.output.stderr,
                "{flag}: standard error differs"
            );
            assert_eq!(
                actual.output.stdout, expected.output.stdout,
                "{flag}: standard output differs"
            );
            assert_eq!(actual.status, expected.status, "{flag}: the status differs");
        }
    }

    /// Starts it, for a test that watches it run.
    pub async fn spawn(&self) -> Running {
        let mut command = vm();
        command.args(&self.vm_options).args(self.java_arguments());
        spawn(command).await
    }

    /// Starts it suspended and listening for a debugger, and returns the port.
    pub async fn listen(&self) -> (Running, String) {
        self.listen_with("suspend=y").await
    }

    /// Starts it with these options of the agent, and returns the port once it listens.
    pub async fn listen_with(&self, options: &str) -> (Running, String) {
        let mut command = vm();
        command.arg(format!(
            "-agentlib:jdwp=transport=dt_socket,server=y,address=127.0.0.1:0,{options}"
        ));
        command.args(&self.vm_options).args(self.java_arguments());
        let process = spawn(command).await;
        let port = listening_port(&process).await;
        (process, port)
    }

    /// Launches it under a debugger, stopped at the VM's start.
    pub async fn debug(&self) -> Debuggee {
        let launch = Launch::new(vm_words()).args(&self.vm_options).args(self.java_arguments());
        let launch = launch.current_dir(env!("CARGO_TARGET_TMPDIR")).timeout(TIMEOUT);
        Debuggee::launch(launch).await
    }

    /// Launches it under a debugger, and runs to a marked line. No breakpoint is left there.
    pub async fn debug_to(&self, mark: &str) -> Debuggee {
        let mut session = self.debug().await;
        let breakpoint = session.break_at(self.spot(mark)).await.unwrap();
        session.run_to_stop().await.unwrap();
        session.delete(breakpoint).await.unwrap();
        session.expect_line(self.line(mark)).await;
        session
    }

    pub fn java_arguments(&self) -> Vec<OsString> {
        [&self.options[..], &[compile::stem(&self.source).into()], &self.arguments].concat()
    }
}
