//! Drives the JDK's `jdb` by what it prints.
//!
//! A prompt alone proves nothing, because jdb prints one both when it resumes the program and when
//! the program stops. So each command names the answer that it waits for, and then the prompt.

use std::io::{PipeWriter, Write};
use std::process::Command;

use super::{Running, TIMEOUT, jdk_tool, spawn};

const PROMPT: &str = "main[1] ";

pub struct Jdb {
    process: Running,
    keyboard: PipeWriter,
}

impl Jdb {
    /// Attaches to a VM that is suspended at its start.
    pub async fn attach(port: &str) -> Self {
        let mut command = jdk_tool("jdb");
        command.args(["-attach", &format!("127.0.0.1:{port}")]);
        Self::start(command).await
    }

    /// Like [`attach`](Self::attach), with the whole command given.
    pub async fn start(mut command: Command) -> Self {
        let (stdin, keyboard) = std::io::pipe().unwrap();
        // jdb's messages are translated, and it runs any `.jdbrc` in the home folder.
        let settings = format!("-Duser.language=en '-Duser.home={}'", env!("CARGO_TARGET_TMPDIR"));
        command.stdin(stdin).env("JAVA_TOOL_OPTIONS", settings);
        let jdb = Self { process: spawn(command).await, keyboard };
        jdb.expect("No frames on the current call stack").await;
        jdb
    }

    /// Types a command, waits for `answer` and a prompt, and returns all that was printed.
    pub async fn ask(&mut self, command: &str, answer: &str) -> String {
        self.process.take_output();
        writeln!(self.keyboard, "{command}").unwrap();
        self.expect(answer).await
    }

    /// Lets the program run to its end, and jdb with it.
    pub async fn finish(mut self) {
        writeln!(self.keyboard, "cont").unwrap();
        let run = self.process.ended().await.expect_status(0);
        assert!(run.stdout.contains("The application exited"), "{run:?}");
    }

    async fn expect(&self, answer: &str) -> String {
        let answered = self.process.wait_for_output(TIMEOUT, |output| {
            let text = output.stdout_text();
            text.split_once(answer)?.1.contains(PROMPT).then_some(text)
        });
        answered.await.unwrap_or_else(|error| {
            panic!("expected `{answer}`: {error}\n{}", self.process.output().stdout_text())
        })
    }
}
