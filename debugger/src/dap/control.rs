//! Requests that set the program going, forwards or backwards.

use dapts::{ContinueResponse, StepInTarget, StepInTargetsResponse, SteppingGranularity};
use fathom_protocol::ThreadId;

use super::state::{Adapter, Sequel};
use crate::script::command::{Command, StepKind};
use crate::script::{Done, Report};

fn step_kind(by_lines: StepKind, granularity: Option<SteppingGranularity>) -> StepKind {
    if granularity == Some(SteppingGranularity::Instruction) {
        StepKind::Bytecode
    } else {
        by_lines
    }
}

impl Adapter {
    pub async fn go_on(&mut self, thread: Option<u64>) -> Done<ContinueResponse> {
        if let Some(thread) = thread {
            self.refuse_running_thread(ThreadId(thread))?;
        }
        self.leave_stop().await;
        self.known_threads = None;
        let runner = self.runner()?;
        if runner.session.stop().is_ok_and(|stop| stop.is_at_end) {
            let status = runner.replay_status().await?;
            self.runner = None;
            self.reports.borrow_mut().push_back(Report::Exit { status: Some(status) });
        } else {
            runner.resume().await?;
        }
        Ok(ContinueResponse { all_threads_continued: Some(true) })
    }

    pub async fn pause(&mut self, thread: u64) -> Done {
        let runner = self.runner()?;
        runner.command(&Command::Pause).await?;
        let threads = runner.session.threads().await?;
        let is_paused = runner.session.stop()?.events.is_empty();
        if is_paused && threads.iter().any(|listed| listed.0 == ThreadId(thread)) {
            runner.session.focus(ThreadId(thread)).await?;
        }
        Ok(())
    }

    pub async fn step(
        &mut self,
        thread: u64,
        kind: StepKind,
        granularity: Option<SteppingGranularity>,
        target: Option<u64>,
    ) -> Done {
        let site = target.map(|target| self.call_sites.get(target)).transpose()?;
        self.at_thread(thread).await?.begin_step(step_kind(kind, granularity), site).await?;
        self.leave_stop().await;
        Ok(())
    }

    pub async fn step_in_targets(&mut self, frame: u64) -> Done<StepInTargetsResponse> {
        let frame = self.frames.get(frame)?;
        let session = &mut self.at(frame).await?.session;
        let sites = if frame.index == 0 { session.calls_ahead().await? } else { Vec::new() };
        let target = |site: crate::session::CallSite| StepInTarget {
            label: match site.method.as_str() {
                "<init>" => format!("new {}", site.class),
                method => format!("{}.{method}", site.class),
            },
            id: self.call_sites.add(site).into(),
            line: None,
            column: None,
            end_line: None,
            end_column: None,
        };
        Ok(StepInTargetsResponse { targets: sites.into_iter().map(target).collect() })
    }

    pub async fn step_back(
        &mut self,
        thread: u64,
        granularity: Option<SteppingGranularity>,
    ) -> Done {
        self.at_thread(thread).await?;
        self.go_back(Command::ReverseStep(step_kind(StepKind::Over, granularity)))
    }

    pub fn go_back(&mut self, command: Command) -> Done {
        let runner = self.runner()?;
        runner.session.require_replay()?;
        runner.require_stop()?;
        self.sequel = Some(Sequel::Move(command.into()));
        Ok(())
    }

    /// The frame is dropped, and its call is made again.
    pub async fn restart_frame(&mut self, frame: u64) -> Done {
        let frame = self.frames.get(frame)?;
        let runner = self.at(frame).await?;
        runner.command(&Command::Pop).await?;
        let site = runner.session.calls_ahead().await?.into_iter().next();
        runner.begin_step(StepKind::Into, site).await?;
        self.reports.take();
        self.leave_stop().await;
        Ok(())
    }

    /// The editor takes the program to be running, so a move that fails has to end with a stop too.
    pub async fn make_move(&mut self, command: &Command) {
        let Some(runner) = &mut self.runner else { return };
        if let Err(failure) = runner.command(command).await {
            self.editor.alert(failure);
            if runner.command(&Command::Pause).await.is_err() {
                runner.notice_end().await;
            }
        }
        self.leave_stop().await;
        self.known_threads = None;
    }
}
