//! A running program that the JDK's tools attach to. It prints its process id on a line when it is ready.

use std::fs;
use std::io::{Read, Write};
use std::net::Shutdown;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::Command;

use fathom_debugger::Output;

use super::{Ended, Program, Running, TIMEOUT, jdk_tool, run};

pub struct Target {
    pub process: Running,
    pub pid: String,
}

impl Target {
    pub async fn start(program: &Program) -> Self {
        let process = program.spawn().await;
        let line = |output: &Output| {
            let text = output.stdout_text();
            let whole_lines = text.rsplit_once('\n')?.0;
            whole_lines.lines().find(|line| line.parse::<u32>().is_ok()).map(str::to_owned)
        };
        let pid = process.wait_for_output(TIMEOUT, line).await.unwrap();
        Self { process, pid }
    }

    pub fn socket(&self) -> PathBuf {
        format!("/tmp/.java_pid{}", self.pid).into()
    }

    /// What one of the JDK's listings says after its process id.
    pub fn listed_by(&self, tool: &str, options: &str) -> Option<String> {
        let mut command = jdk_tool(tool);
        command.arg(options);
        let listing = run(command).expect_status(0).stdout;
        let own = |line: &str| Some(line.strip_prefix(&self.pid)?.strip_prefix(' ')?.to_owned());
        listing.lines().find_map(own)
    }

    pub fn has_performance_data(&self) -> bool {
        fs::read_dir("/tmp").unwrap().flatten().any(|folder| {
            folder.file_name().to_string_lossy().starts_with("hsperfdata_")
                && folder.path().join(&self.pid).exists()
        })
    }

    pub fn tool(&self, name: &str, before: &[&str], after: &[&str]) -> Ended {
        let mut command = jdk_tool(name);
        command.arg(format!("-J-Dsun.tools.attach.attachTimeout={}", TIMEOUT.as_millis()));
        command.args(before).arg(&self.pid).args(after);
        run(command)
    }

    pub fn jcmd(&self, line: &str) -> String {
        self.tool("jcmd", &[], &[line]).expect_status(0).stdout
    }

    pub fn send(&self, request: &[u8]) -> String {
        let mut stream = UnixStream::connect(self.socket()).unwrap();
        stream.set_read_timeout(Some(TIMEOUT)).unwrap();
        stream.write_all(request).unwrap();
        stream.shutdown(Shutdown::Write).unwrap();
        let mut answer = String::new();
        stream.read_to_string(&mut answer).unwrap();
        answer
    }

    pub fn signal(&self, name: &str) {
        let mut command = Command::new("sh");
        command.args(["-c", &format!("kill -{name} {}", self.pid)]);
        run(command).expect_status(0);
    }

    pub async fn dump_by_signal(&self) -> String {
        self.signal("QUIT");
        let whole = |output: &Output| {
            Some(output.stdout_text()).filter(|text| text.contains("Found 1 deadlock."))
        };
        self.process.wait_for_output(TIMEOUT, whole).await.unwrap()
    }

    /// Ends it in order, and returns all that it printed.
    pub async fn end(self) -> String {
        self.signal("TERM");
        let ended = self.process.ended().await.expect_status(143);
        assert!(!self.socket().exists() && !self.has_performance_data());
        ended.stdout
    }
}

#[track_caller]
pub fn expect_in_order(text: &str, parts: &[&str]) {
    parts.iter().fold(text, |rest, part| {
        rest.split_once(part).unwrap_or_else(|| panic!("{part:?} is missing from:\n{text}")).1
    });
}
