//! Launches, records or reaches the program. That may take any time, so the editor can give it up.

use dapts::{RunInTerminalRequestArguments, RunInTerminalRequestArgumentsKind, request};

use super::cancellation::Urgent;
use super::config::{Config, Console, Program, Target};
use super::state::{Adapter, RecordingWatcher};
use crate::script::{Done, Failure, Release, Report, Streams};
use crate::{DEFAULT_TIMEOUT, Listener, Session};

impl Adapter {
    pub async fn open_session(&mut self, config: &Config) -> Done<Session> {
        let cancellation = self.inbox.cancellation.clone();
        let reasons: &[_] = match config.target {
            Target::Record(_) => &[Urgent::Disconnect],
            _ => &[Urgent::Disconnect, Urgent::Terminate],
        };
        let mut session = tokio::select! {
            session = self.reach(config) => session?,
            () = cancellation.given_up(reasons) => return Err(Failure::new("cancelled")),
        };
        session.share_interrupt_flag(cancellation.interrupt_flag());
        Ok(session)
    }

    async fn reach(&mut self, config: &Config) -> Done<Session> {
        let has_terminal =
            self.editor.abilities.borrow().supports_run_in_terminal_request == Some(true);
        match &config.target {
            Target::Program(program) if config.console != Console::Internal && has_terminal => {
                self.launch_in_terminal(program, config.console).await
            }
            Target::Record(_) => {
                self.editor.say("Recording the program. Stop it to debug what has been recorded.");
                let session = self.open_by_host(&config.target).await?;
                self.editor.say("Replaying the recording.");
                self.has_ended_recording = self.inbox.cancellation.is_waiting(Urgent::Terminate);
                Ok(session)
            }
            target => self.open_by_host(target).await,
        }
    }

    async fn open_by_host(&self, target: &Target) -> Done<Session> {
        self.host.open(target.clone(), self.recording_watcher()).await.map_err(Failure::new)
    }

    /// Passes the program's output on, and ends the run when the editor asks for that.
    fn recording_watcher(&self) -> RecordingWatcher {
        let editor = self.editor.clone();
        let cancellation = self.inbox.cancellation.clone();
        let mut streams = Streams::default();
        let mut is_ending = false;
        Box::new(move |process| {
            streams.pass(process.take_output(), Release::Characters, |report| {
                if let Report::Output { stream, text } = report {
                    editor.pass_on(stream, text);
                }
            });
            let endings = [Urgent::Terminate, Urgent::Restart];
            let is_asked = endings.into_iter().any(|ending| cancellation.is_waiting(ending));
            if is_asked && !std::mem::replace(&mut is_ending, true) {
                process.terminate();
            }
        })
    }

    async fn launch_in_terminal(&mut self, program: &Program, console: Console) -> Done<Session> {
        let Program { vm, arguments, directory, environment } = program.clone();
        let text = |path: std::path::PathBuf| path.to_string_lossy().into_owned();
        let vm = vm.map_or_else(|| self.host.fathom().map(text), Ok);
        let vm = vm
            .map_err(|error| Failure::new(format!("cannot find the fathom executable: {error}")))?;
        let listener = Listener::bind("0").await?;
        self.editor.request::<request::RunInTerminal>(RunInTerminalRequestArguments {
            args: [vm, listener.agent_option()].into_iter().chain(arguments).collect(),
            args_can_be_interpreted_by_shell: None,
            cwd: directory.or(std::env::current_dir().ok()).map(text).unwrap_or_default(),
            env: Some(environment.into_iter().collect()),
            kind: Some(match console {
                Console::ExternalTerminal => RunInTerminalRequestArgumentsKind::External,
                _ => RunInTerminalRequestArgumentsKind::Integrated,
            }),
            title: Some("Fathom".into()),
        });
        let (connection, events) = tokio::select! {
            accepted = listener.accept(DEFAULT_TIMEOUT) => accepted?,
            reason = self.inbox.refusal() => {
                return Err(Failure::new(format!("the editor did not start the program: {reason}")));
            }
        };
        Ok(Session::new(connection, events).at_start().await?)
    }
}
