//! Starts, restarts and ends the program.

use std::time::Duration;

use dapts::{
    BreakpointMode, BreakpointModeApplicability, Capabilities, CapabilitiesEvent,
    ExceptionBreakpointsFilter, InitializeRequestArguments, InitializeRequestArgumentsPathFormat,
    event,
};
use fathom_protocol::Moment;
use fathom_protocol::commands::virtual_machine;
use serde_json::Value;

use super::changed_classes::ChangedClasses;
use super::config::{Config, Target};
use super::state::{Adapter, Sequel};
use super::wanted::Group;
use crate::script::command::{Break, Command, Destination};
use crate::script::{Done, Failure, Options, Report, Runner, Script};

/// As after `SIGTERM`.
const TERMINATED: i32 = 143;
const OUTPUT_PERIOD: Duration = Duration::from_millis(100);

fn capabilities() -> Capabilities {
    let filter = |filter: &str, label: &str, default| ExceptionBreakpointsFilter {
        filter: filter.into(),
        label: label.into(),
        default: Some(default),
        description: None,
        supports_condition: Some(true),
        condition_description: Some("$exception instanceof IllegalStateException".into()),
    };
    let mode = |mode: &str, label: &str| BreakpointMode {
        mode: mode.into(),
        label: label.into(),
        description: None,
        applies_to: vec![BreakpointModeApplicability::Source],
    };
    let yes = Some(true);
    Capabilities {
        exception_breakpoint_filters: Some(vec![
            filter("caught", "Caught Exceptions", false),
            filter("uncaught", "Uncaught Exceptions", true),
        ]),
        breakpoint_modes: Some(vec![
            mode("default", "As configured"),
            mode("alone", "Stop only its thread"),
        ]),
        completion_trigger_characters: Some(vec![".".into()]),
        supports_cancel_request: yes,
        supports_clipboard_context: yes,
        supports_completions_request: yes,
        supports_conditional_breakpoints: yes,
        supports_configuration_done_request: yes,
        supports_data_breakpoints: yes,
        supports_delayed_stack_trace_loading: yes,
        supports_evaluate_for_hovers: yes,
        supports_exception_filter_options: yes,
        supports_exception_info_request: yes,
        supports_function_breakpoints: yes,
        supports_hit_conditional_breakpoints: yes,
        supports_log_points: yes,
        supports_restart_frame: yes,
        supports_restart_request: yes,
        supports_set_expression: yes,
        supports_set_variable: yes,
        supports_step_in_targets_request: yes,
        supports_stepping_granularity: yes,
        supports_terminate_request: yes,
        ..Capabilities::default()
    }
}

impl Adapter {
    pub fn initialize(&mut self, abilities: InitializeRequestArguments) -> Done<Capabilities> {
        if abilities.path_format == Some(InitializeRequestArgumentsPathFormat::Uri) {
            return Err(Failure::new("the `pathFormat` must be `path`"));
        }
        self.editor.abilities.replace(abilities);
        Ok(capabilities())
    }

    pub async fn start(&mut self, config: Config) -> Done {
        if self.runner.is_some() {
            return Err(Failure::new("this session has a program already"));
        }
        self.open(config).await?;
        self.is_configured = false;
        self.sequel = Some(Sequel::Configure);
        Ok(())
    }

    pub fn invite_configuration(&self) {
        // A launched program cannot outlive the adapter, so only an attached one leaves a choice.
        let is_attach = self.config.as_ref().is_some_and(Config::is_attach);
        if self.is_replay() || is_attach {
            let capabilities = Capabilities {
                supports_step_back: Some(self.is_replay()),
                support_terminate_debuggee: Some(is_attach),
                ..Capabilities::default()
            };
            self.editor.event::<event::Capabilities>(CapabilitiesEvent { capabilities });
        }
        self.editor.event::<event::Initialized>(None);
    }

    fn is_replay(&self) -> bool {
        self.runner.as_ref().is_some_and(|runner| runner.session.connection().is_replay())
    }

    async fn open(&mut self, config: Config) -> Done {
        let session = self.open_session(&config).await?;
        let watches =
            config.replaces_code && config.is_debugged && !session.connection().is_replay();
        self.changed_classes =
            if watches { ChangedClasses::of(&session).await? } else { ChangedClasses::default() };
        let editor = self.editor.clone();
        let reports = self.reports.clone();
        let reader = move |report| match report {
            Report::Output { stream, text } => editor.pass_on(stream, text),
            Report::Log { text } => editor.say(text),
            Report::Progress { percent } => editor.progress(percent),
            report => reports.borrow_mut().push_back(report),
        };
        let options = Options { source_path: config.source_paths.clone(), is_interactive: true };
        let mut runner = Runner::new(session, options, reader);
        runner.skipped = config.skipped.clone();
        runner.run(&Script::default()).await?;
        self.runner = Some(runner);
        self.config = Some(config);
        self.entry = None;
        self.known_threads = None;
        self.place_all().await;
        Ok(())
    }

    /// The editor has sent its breakpoints.
    pub async fn end_configuration(&mut self) -> Done {
        self.runner()?;
        if std::mem::replace(&mut self.is_configured, true) {
            return Err(Failure::new("the configuration is done already"));
        }
        self.set_going().await
    }

    async fn set_going(&mut self) -> Done {
        let config =
            self.config.as_ref().filter(|config| config.stops_on_entry && !config.is_attach());
        match config.map(|config| config.entry.clone()) {
            Some(Some(spot)) => {
                let added = self.runner()?.add_breakpoint(&Break::at(spot, "entry".into())).await?;
                self.entry = Some(added.number);
            }
            Some(None) => return self.runner()?.step_to_entry().await,
            None => {}
        }
        self.runner()?.resume().await
    }

    pub async fn restart(&mut self, keys: &Value) -> Done {
        let former = self.config.as_ref().ok_or_else(|| Failure::new("there is no program"))?;
        if former.is_attach() {
            return Err(Failure::new("an attached program cannot be restarted"));
        }
        let is_recording = matches!(former.target, Target::Recording(_));
        let config = if keys.is_object() { Config::of_launch(keys)? } else { former.clone() };
        self.leave_stop().await;
        if let Some(runner) = self.runner.as_mut().filter(|_| is_recording) {
            runner.command(&Command::Pause).await?;
            runner.command(&Command::Goto(Destination::Moment(Moment::START))).await?;
        } else {
            self.end_program(true).await;
            self.wanted.retain(|wanted| wanted.group != Group::Data);
            let opened = self.open(config).await;
            opened.inspect_err(|_| self.report_end())?;
        }
        self.is_configured = true;
        self.reports.take();
        self.editor.continued();
        self.set_going().await
    }

    fn report_end(&self) {
        self.reports.borrow_mut().push_back(Report::Exit { status: None });
    }

    /// A launched program gets to run its shutdown hooks.
    pub async fn terminate(&mut self) -> Done {
        if std::mem::take(&mut self.has_ended_recording) {
            return Ok(());
        }
        let live = self.runner.as_ref().filter(|_| !self.is_replay());
        let Some(process) = live.and_then(|runner| runner.session.process()) else {
            self.end_program(true).await;
            self.report_end();
            return Ok(());
        };
        process.terminate();
        self.leave_stop().await;
        for wanted in &mut self.wanted {
            wanted.number = Err("the program has been terminated".into());
        }
        let runner = self.runner()?;
        for state in runner.breakpoint_states() {
            // The VM may have gone already.
            let _ = runner.delete(state.number).await;
        }
        runner.resume().await
    }

    pub async fn disconnect(&mut self, kills: Option<bool>) {
        self.is_disconnected = true;
        let is_launch = self.config.as_ref().is_some_and(|config| !config.is_attach());
        let kills = kills.unwrap_or(is_launch) || is_launch && self.is_replay();
        self.end_program(kills).await;
    }

    async fn end_program(&mut self, kills: bool) {
        let Some(mut runner) = self.runner.take() else { return };
        runner.flush_output();
        let session = runner.session;
        if !kills {
            self.left_running = session.detach().await.ok().flatten();
        } else if session.process().is_none() {
            // The VM may end before it answers.
            let _ = session.connection().send(virtual_machine::Exit { status: TERMINATED }).await;
        }
    }

    /// A launched program cannot outlive the adapter.
    pub async fn outlast_program(&self) {
        let Some(process) = &self.left_running else { return };
        while process.wait(OUTPUT_PERIOD).await.is_err() {
            process.take_output();
        }
    }
}
