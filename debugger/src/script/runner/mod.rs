//! Carries out commands. Each ends with at least one report, and before the next begins.

mod changing;
mod ending;
mod inspection;
mod output;
mod points;
mod running;
mod sources;
mod traces;

use std::path::PathBuf;
use std::pin::Pin;

use fathom_protocol::{ObjectId, Value};

use super::command::{Command, Repetition, Statement, Written};
use super::parser::BUILT_IN;
use super::report::Evaluated;
use super::{Report, Script, help};
use crate::expression::syntax::Kind;
use crate::expression::{Evaluation, Evaluator, Operand};
use crate::{Error, Session, Status};

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Folders with source files. The program's class path and some usual places follow them.
    pub source_path: Vec<PathBuf>,
    /// For a person: a wait has no time-out, and both output streams are shown as they come.
    pub is_interactive: bool,
}

/// Why a script stopped short.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
#[non_exhaustive]
pub struct Failure {
    pub line: Option<usize>,
    pub message: String,
    pub status: Status,
}

impl Failure {
    fn new(message: impl Into<String>) -> Self {
        Self { line: None, message: message.into(), status: Status::Failed }
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        let is_lost = matches!(error, Error::Malformed(_)) || error.means_vm_is_gone();
        let status = if is_lost { Status::Target } else { Status::Failed };
        Self { status, ..Self::new(error.to_string()) }
    }
}

type Done<T = ()> = Result<T, Failure>;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    Next,
    Quit,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum State {
    Stopped,
    /// As far as the reader has been told.
    Running,
    Ended,
    Detached,
}

/// A session under the script language.
pub struct Runner {
    session: Session,
    evaluator: Evaluator,
    options: Options,
    reader: Box<dyn FnMut(Report)>,
    state: State,
    frame: usize,
    skips_jdk: bool,
    points: points::Points,
    /// The `call`s in progress, outermost first.
    calls: Vec<changing::PendingCall>,
    output: output::Streams,
    /// What the way in which the VM ended counts as.
    ending: Status,
    /// How the program failed, unless the script expects that.
    crash: Option<&'static str>,
    /// The exception at whose throw the latest stop was.
    stopped_at_throw: Option<ObjectId>,
    sources: sources::Sources,
    has_resumed: bool,
    latest_halt: Option<Report>,
    /// A stop or an exit that was reported between commands, and that no command has dealt with.
    unclaimed_halt: Option<Report>,
}

impl Runner {
    pub fn new(
        mut session: Session,
        options: Options,
        reader: impl FnMut(Report) + 'static,
    ) -> Self {
        // The breakpoints may be a long time coming.
        session.hold_start();
        Self {
            state: if session.stop().is_ok() { State::Stopped } else { State::Running },
            session,
            evaluator: Evaluator::default(),
            options,
            reader: Box::new(reader),
            frame: 0,
            skips_jdk: true,
            points: points::Points::default(),
            calls: Vec::new(),
            output: output::Streams::default(),
            ending: Status::Held,
            crash: None,
            stopped_at_throw: None,
            sources: sources::Sources::default(),
            has_resumed: false,
            latest_halt: None,
            unclaimed_halt: None,
        }
    }

    /// Runs a script up to its first failure. The runner can be used again afterwards.
    pub async fn run(&mut self, script: &Script) -> Result<Flow, Failure> {
        self.session.take_interrupt();
        self.publish_counts().await?;
        match self.session.watch_main().await {
            // The first command that needs the VM says how it ended.
            Err(error) if error.means_vm_is_gone() => {}
            watched => watched?,
        }
        let result = self.block(&script.0).await;
        if result.is_err() {
            self.notice_end().await;
        }
        result
    }

    /// Whether [`idle`](Self::idle) has anything to attend to.
    pub fn is_running(&self) -> bool {
        self.state == State::Running
    }

    /// Attends to a running program for a moment, between commands.
    pub async fn idle(&mut self) -> Result<(), Failure> {
        self.latest_halt = None;
        let result = self.attend(&mut None).await;
        if result.is_err() {
            self.notice_end().await;
        }
        self.unclaimed_halt = self.latest_halt.take().or(self.unclaimed_halt.take());
        result
    }

    /// Words that a person may want to type at this stop.
    pub async fn completions(&mut self) -> Vec<String> {
        let mut words = BUILT_IN.map(String::from).to_vec();
        words.extend(self.evaluator.variable_names().cloned());
        if self.state == State::Stopped {
            let locals = self.session.locals(self.frame).await.unwrap_or_default();
            words.extend(locals.into_iter().map(|local| local.name));
            words.extend(self.evaluation().member_names().await.unwrap_or_default());
        }
        words
    }

    fn block<'a>(
        &'a mut self,
        statements: &'a [Statement],
    ) -> Pin<Box<dyn Future<Output = Done<Flow>> + 'a>> {
        Box::pin(async move {
            for Statement { line, command } in statements {
                let located =
                    |failure: Failure| Failure { line: failure.line.or(Some(*line)), ..failure };
                match command {
                    Command::Quit => {
                        self.report(Report::Ok { command: "quit" });
                        return Ok(Flow::Quit);
                    }
                    Command::Loop(repetition, body) => {
                        if self.repeat(repetition, body).await.map_err(located)? == Flow::Quit {
                            return Ok(Flow::Quit);
                        }
                    }
                    command => self.command(command).await.map_err(located)?,
                }
            }
            Ok(Flow::Next)
        })
    }

    async fn repeat(&mut self, repetition: &Repetition, body: &[Statement]) -> Done<Flow> {
        for round in 0.. {
            let goes_on = match repetition {
                Repetition::Times(times) => round < *times,
                Repetition::While(condition) => self.holds(condition).await?,
            };
            if !goes_on {
                break;
            }
            // A body that never waits must still let a signal be noticed.
            tokio::task::yield_now().await;
            if self.session.take_interrupt() {
                return Err(Failure::new("the loop was interrupted"));
            }
            if self.block(body).await? == Flow::Quit {
                return Ok(Flow::Quit);
            }
        }
        self.report(Report::Ok { command: "end" });
        Ok(Flow::Next)
    }

    async fn command(&mut self, command: &Command) -> Done {
        if self.claim_halt(command) {
            return Ok(());
        }
        self.release_objects().await;
        let report = match command {
            Command::Continue => return self.go_on().await,
            Command::Wait => return self.wait().await,
            Command::Pause => return self.pause().await,
            Command::Step(stride) => return self.step(*stride).await,
            Command::Call(expression) => return self.call(expression).await,
            Command::Depth => return self.depth().await,
            Command::Pop => return self.pop().await,
            Command::Return(value) => return self.force_return(value.as_ref()).await,
            Command::Detach => return self.detach().await,
            Command::Quit | Command::Loop(..) => unreachable!("a block runs these itself"),
            Command::Break(command) => self.add_breakpoint(command).await?,
            Command::Trace(pattern) => self.add_trace(pattern).await?,
            Command::Breaks => Report::Breakpoints { breakpoints: self.breakpoint_states() },
            Command::Delete(number) => self.delete(*number).await?,
            Command::Resume => self.resume().await.map(|()| Report::Ok { command: "resume" })?,
            Command::Filter(is_on) => {
                self.skips_jdk = *is_on;
                Report::Ok { command: "filter" }
            }
            Command::Print(expression) => {
                let value = self.evaluate(expression).await?;
                self.value(&expression.text, &value).await?
            }
            Command::Set(target, source) => {
                self.require_stop()?;
                let value = self.evaluation().assign(&target.tree, &source.tree).await?;
                self.value(&target.text, &value).await?
            }
            Command::Assert(expression) => self.assert(expression).await?,
            Command::Let(name, expression) => {
                let value = self.evaluate(expression).await?;
                self.evaluation().keep(name, value).await?;
                Report::Ok { command: "let" }
            }
            Command::Where { native } => self.stack(*native).await?,
            Command::Threads => self.threads().await?,
            Command::Thread(name) => self.choose_thread(name).await?,
            Command::Frame(index) => self.choose_frame(*index).await?,
            Command::Locals => self.locals().await?,
            Command::List => self.list().await?,
            Command::Redefine(path) => self.redefine(path).await?,
            Command::Help(command) => Report::Help { text: help::text(command.as_deref()) },
        };
        self.report(report);
        Ok(())
    }

    fn evaluation(&mut self) -> Evaluation<'_> {
        self.evaluator.at(&mut self.session, self.frame)
    }

    async fn release_objects(&mut self) {
        if self.calls.is_empty() {
            self.evaluator.release(&self.session).await;
        }
    }

    async fn evaluate(&mut self, expression: &Written) -> Done<Operand> {
        let value = self.evaluation().value_of(&expression.tree).await;
        value.map_err(|error| self.failure_in(expression, error))
    }

    async fn holds(&mut self, condition: &Written) -> Done<bool> {
        let value = self.evaluate(condition).await?;
        let truth = self.evaluation().boolean(&value).await;
        truth.map_err(|error| self.failure_in(condition, error))
    }

    fn failure_in(&self, expression: &Written, error: Error) -> Failure {
        let failure = match (self.require_stop(), &error) {
            (Err(failure), Error::NotStopped | Error::Disconnected) => failure,
            _ => error.into(),
        };
        Failure { message: format!("`{}`: {failure}", expression.text), ..failure }
    }

    async fn value(&mut self, expression: &str, value: &Operand) -> Done<Report> {
        Ok(Report::Value(Evaluated::new(expression, self.evaluation().show(value).await?)))
    }

    async fn assert(&mut self, assertion: &Written) -> Done<Report> {
        let sides = match &assertion.tree.kind {
            Kind::Binary(operator, left, right) if operator.is_comparison() => {
                let mut evaluation = self.evaluation();
                let compared = async {
                    let left = evaluation.value_of(left).await?;
                    let right = evaluation.value_of(right).await?;
                    let result = evaluation.apply(*operator, &left, &right).await?;
                    if result.value() == Some(Value::Boolean(true)) {
                        return Ok(None);
                    }
                    let are_alike = evaluation.are_equal_strings(&left, &right).await?;
                    let hint =
                        if are_alike { " (strings compare by identity; use equals)" } else { "" };
                    let (left, right) = (
                        evaluation.show_briefly(&left).await?,
                        evaluation.show_briefly(&right).await?,
                    );
                    Ok(Some(format!(
                        ": left is {}, right is {}{hint}",
                        left.display, right.display
                    )))
                };
                compared.await.map_err(|error| self.failure_in(assertion, error))?
            }
            _ => (!self.holds(assertion).await?).then(String::new),
        };
        match sides {
            Some(sides) => {
                Err(Failure::new(format!("assertion `{}` failed{sides}", assertion.text)))
            }
            None => Ok(Report::Ok { command: "assert" }),
        }
    }

    fn require_program(&self) -> Done {
        match self.state {
            State::Ended => Err(Failure::new("the program has ended")),
            State::Detached => Err(Failure::new("the debugger has detached")),
            State::Stopped | State::Running => Ok(()),
        }
    }

    fn require_stop(&self) -> Done {
        if self.state == State::Running {
            return Err(Failure::new("the program is running; use `wait` or `pause` first"));
        }
        self.require_program()
    }
}
