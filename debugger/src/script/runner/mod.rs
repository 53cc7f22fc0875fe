//! Executes commands, one after another. Each produces at least one report.

mod changing;
mod ending;
mod expressions;
mod failure;
mod heap;
mod inspection;
mod output;
mod point_table;
mod points;
mod running;
mod sources;
mod state;
mod step_state;
mod steps;
mod traces;
mod travel;

use std::pin::Pin;

use super::command::{Command, Repetition, Statement};
use super::parser::BUILT_IN;
use super::{Report, Script, help};
use crate::Status;
use crate::session::library_classes;
pub(crate) use failure::Done;
pub use failure::Failure;
pub(crate) use output::{Release, Streams};
use state::State;
pub use state::{Options, Runner};

/// Whether more commands may follow a script.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flow {
    /// It has run to its end.
    Next,
    /// It has run `quit`.
    Quit,
}

impl Runner {
    /// Runs a script up to its first failure. The runner can be used again afterwards.
    pub async fn run(&mut self, script: &Script) -> Result<Flow, Failure> {
        self.session.take_interrupt();
        self.publish_counts().await?;
        match self.watch_ending().await {
            // The first command that needs the VM says how it ended.
            Err(error) if error.means_vm_is_gone() => {}
            watched => watched?,
        }
        let result = self.block(&script.0).await;
        if result.is_err() {
            self.notice_end().await;
        }
        // Whatever fails after a crash fails because of it.
        result.map_err(|failure| match failure.status {
            Status::Failed if self.has_crashed => Failure { status: Status::Target, ..failure },
            _ => failure,
        })
    }

    /// Handles a running program's events for a moment, between commands.
    pub async fn idle(&mut self) -> Result<(), Failure> {
        self.latest_halt = None;
        let result = self.poll_once().await;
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

    pub(crate) async fn command(&mut self, command: &Command) -> Done {
        if self.claim_halt(command) {
            return Ok(());
        }
        self.release_objects().await;
        let report = match command {
            Command::Continue => return self.go_on().await,
            Command::Wait => return self.wait().await,
            Command::Pause => return self.pause().await,
            Command::Step(step_kind) => return self.step(*step_kind).await,
            Command::ReverseContinue => return self.reverse_continue().await,
            Command::ReverseStep(step_kind) => return self.reverse_step(*step_kind).await,
            Command::LastWrite(variable) => return self.last_write(variable).await,
            Command::Born(object) => return self.born(object).await,
            Command::Goto(destination) => return self.go_to(destination).await,
            Command::Call(expression) => return self.call(expression).await,
            Command::Depth => return self.depth().await,
            Command::Pop => return self.pop().await,
            Command::Return(value) => return self.force_return(value.as_ref()).await,
            Command::Detach => return self.detach().await,
            Command::Quit | Command::Loop(..) => unreachable!("a block runs these itself"),
            Command::Break(command) => Report::Breakpoint(self.add_breakpoint(command).await?),
            Command::Trace(pattern) => self.add_trace(pattern).await?,
            Command::History(variable) => self.history(variable).await?,
            Command::Heap(most) => self.heap(*most).await?,
            Command::Instances(class, most) => self.instances(class, *most).await?,
            Command::Referrers(object, most) => self.referrers(object, *most).await?,
            Command::WhyAlive(text, expression) => {
                self.why_alive(text, expression.as_ref()).await?
            }
            Command::Dump(path) => self.dump(path).await?,
            Command::Mark(name) => self.mark(name).await?,
            Command::Breaks => Report::Breakpoints { breakpoints: self.breakpoint_states() },
            Command::Delete(number) => self.delete(*number).await?,
            Command::Resume => self.resume().await.map(|()| Report::Ok { command: "resume" })?,
            Command::Filter(is_on) => {
                self.skipped = if *is_on { library_classes() } else { Vec::new() };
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
            Command::Where { native, most } => self.stack(*native, *most).await?,
            Command::Up(count) => self.choose_frame(self.frame.saturating_add(*count)).await?,
            Command::Down(count) => self.choose_callee(*count).await?,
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
}
