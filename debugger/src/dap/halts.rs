//! Tells the editor of the runner's reports: where the program has stopped and why, and that it has ended.

use dapts::{ExitedEvent, StoppedEvent, StoppedEventReason, TerminatedEvent, event};

use super::state::Adapter;
use super::wanted::{Group, Wanted};
use crate::script::{Palette, Report, Runner};

impl Adapter {
    pub async fn announce(&mut self) {
        self.announce_stuck_call().await;
        self.announce_placements();
        for report in self.reports.take() {
            match report {
                Report::Stop { reason, detail, .. } => self.announce_stop(reason, detail).await,
                Report::Exit { status } => self.announce_exit(status).await,
                report @ Report::Ok { .. } => drop(report),
                report => self.editor.say(report.to_text(Palette::Plain).trim_end()),
            }
        }
        // An attached VM that is killed ends without a report.
        if self.runner.as_ref().is_some_and(Runner::has_ended) {
            self.announce_exit(None).await;
        }
    }

    async fn announce_stuck_call(&mut self) {
        let Some(runner) = &mut self.runner else { return };
        match runner.run_past_stuck_call().await {
            Ok(false) => {}
            Ok(true) => {
                self.editor.alert(
                    "A call could not be cancelled. The program runs, and that thread stops when the call returns.",
                );
                self.editor.continued();
                self.leave_stop().await;
            }
            Err(failure) => self.editor.alert(failure),
        }
    }

    async fn announce_stop(&mut self, cause: &str, detail: Option<String>) {
        let Some(runner) = &mut self.runner else { return };
        let Ok(stop) = runner.session.stop().cloned() else { return };
        let numbers: Vec<_> =
            stop.events.iter().filter_map(|event| runner.number_of(event)).collect();
        let is_entry = self.entry.is_some_and(|entry| numbers.contains(&entry));
        if let Some(entry) = self.entry.take_if(|_| is_entry) {
            runner
                .delete(entry)
                .await
                .map(drop)
                .unwrap_or_else(|failure| self.editor.alert(failure));
        }
        let is_hit = |wanted: &&Wanted| {
            let may_be_cause = match cause {
                "breakpoint" | "watch" | "exception" => !wanted.wish.is_log(),
                cause => cause == "error",
            };
            may_be_cause && wanted.number.as_ref().is_ok_and(|number| numbers.contains(number))
        };
        let hit: Vec<_> = self.wanted.iter().filter(is_hit).collect();
        let reason = match cause {
            "breakpoint" if is_entry => StoppedEventReason::Entry,
            "breakpoint" if hit.iter().all(|wanted| wanted.group == Group::Functions) => {
                StoppedEventReason::FunctionBreakpoint
            }
            "breakpoint" | "error" => StoppedEventReason::Breakpoint,
            "watch" | "write" | "allocation" => StoppedEventReason::DataBreakpoint,
            "exception" | "crash" => StoppedEventReason::Exception,
            "start" | "entry" => StoppedEventReason::Entry,
            "goto" => StoppedEventReason::Goto,
            "pause" | "end" => StoppedEventReason::Pause,
            _ => StoppedEventReason::Step,
        };
        self.outcome = match cause {
            "exception" | "crash" => Some((stop.thread, "$exception")),
            "step" if detail.as_deref().is_some_and(|it| it != "returned void") => {
                Some((stop.thread, "$return"))
            }
            _ => None,
        };
        self.editor.event::<event::Stopped>(StoppedEvent {
            reason,
            thread_id: Some(stop.thread.0).filter(|_| !stop.thread.is_null()),
            all_threads_stopped: Some(!stop.is_alone()),
            hit_breakpoint_ids: (!hit.is_empty())
                .then(|| hit.iter().map(|wanted| wanted.id).collect()),
            description: detail.clone().filter(|_| cause != "step"),
            text: detail,
            preserve_focus_hint: None,
        });
    }

    /// A replay is held at its end, from where it can still go back.
    async fn announce_exit(&mut self, status: Option<i32>) {
        if self.runner.as_ref().is_some_and(|runner| runner.session.stop().is_ok()) {
            let text =
                format!("The recording has ended with status {}", status.unwrap_or_default());
            self.editor.say(&text);
            return self.announce_stop("end", Some(text)).await;
        }
        self.runner = None;
        if let Some(status) = status {
            self.editor
                .event::<event::Exited>(ExitedEvent { exit_code: status.cast_unsigned().into() });
        }
        self.editor.event::<event::Terminated>(TerminatedEvent::default());
    }
}
