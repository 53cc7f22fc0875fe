//! The state of a [`Runner`], and its output. The other files of this folder add the commands.

use std::collections::{HashMap, VecDeque};
use std::path::PathBuf;

use fathom_protocol::{Moment, ObjectId};

use super::failure::{Done, Failure};
use super::output::{Release, Streams};
use super::point_table::Points;
use super::step_state::{Stepping, Waiting};
use crate::expression::{Evaluation, Evaluator, Progress};
use crate::script::command::SourceExpr;
use crate::script::report::Report;
use crate::session::library_classes;
use crate::sources::Sources;
use crate::{Session, Status};

/// How a [`Runner`] behaves.
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Folders and archives with source files. The program's class path and some usual places follow them.
    pub source_path: Vec<PathBuf>,
    /// For a person: a wait has no time-out, and both output streams are shown as they come.
    pub is_interactive: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum State {
    Stopped,
    /// It may have stopped already, but that has not been reported.
    Running,
    Ended,
    Detached,
}

/// Executes scripts on a session.
pub struct Runner {
    pub(crate) session: Session,
    pub(crate) evaluator: Evaluator,
    pub(super) options: Options,
    pub(super) reader: Box<dyn FnMut(Report)>,
    pub(super) state: State,
    pub(crate) frame: usize,
    /// The patterns of the classes that steps pass over.
    pub(crate) skipped: Vec<String>,
    pub(super) stepping: Option<Stepping>,
    /// Other threads' stops, which wait for the end of the step.
    pub(super) waiting: VecDeque<Waiting>,
    pub(super) points: Points,
    /// The `call`s in progress, outermost first.
    pub(super) calls: Vec<PendingCall>,
    pub(super) output: Streams,
    /// The exit status that the VM's end calls for.
    pub(super) ending: Status,
    /// How the program failed, unless the script expects that.
    pub(super) crash: Option<&'static str>,
    /// Whether the program has stopped at a crash in C.
    pub(super) has_crashed: bool,
    /// The exception at whose throw the latest stop was.
    pub(super) stopped_at_throw: Option<ObjectId>,
    pub(crate) sources: Sources,
    pub(super) marks: HashMap<String, Moment>,
    /// Whether a replay has been told to stop just before its end.
    pub(super) holds_end: bool,
    pub(super) has_resumed: bool,
    pub(super) latest_halt: Option<Report>,
    /// A stop or an exit that was reported between commands, and that no command has dealt with.
    pub(super) unclaimed_halt: Option<Report>,
}

/// A `call` whose expression waits for an invoke to return.
pub(super) struct PendingCall {
    pub expression: SourceExpr,
    pub frame: usize,
    /// The session's level inside the invoke.
    pub level: usize,
    pub progress: Progress,
    pub has_stopped: bool,
}

impl Runner {
    /// Takes over a session. Every report is passed to `reader`.
    pub fn new(
        mut session: Session,
        options: Options,
        reader: impl FnMut(Report) + 'static,
    ) -> Self {
        // An attached VM must not start before the script has set its breakpoints.
        session.hold_start();
        Self {
            state: if session.stop().is_ok() { State::Stopped } else { State::Running },
            session,
            evaluator: Evaluator::default(),
            sources: Sources::new(options.source_path.clone()),
            options,
            reader: Box::new(reader),
            frame: 0,
            skipped: library_classes(),
            stepping: None,
            waiting: VecDeque::new(),
            points: Points::default(),
            calls: Vec::new(),
            output: Streams::default(),
            ending: Status::Held,
            crash: None,
            has_crashed: false,
            stopped_at_throw: None,
            marks: HashMap::new(),
            holds_end: false,
            has_resumed: false,
            latest_halt: None,
            unclaimed_halt: None,
        }
    }

    /// Whether [`idle`](Self::idle) has any events to handle.
    pub fn is_running(&self) -> bool {
        self.state == State::Running
    }

    pub(crate) fn has_ended(&self) -> bool {
        self.state == State::Ended
    }

    pub(crate) fn evaluation(&mut self) -> Evaluation<'_> {
        self.evaluator.at(&mut self.session, self.frame)
    }

    pub(super) fn require_program(&self) -> Done {
        match self.state {
            State::Ended => Err(Failure::new("the program has ended")),
            State::Detached => Err(Failure::new("the debugger has detached")),
            State::Stopped | State::Running => Ok(()),
        }
    }

    pub(crate) fn require_stop(&self) -> Done {
        if self.state == State::Running {
            return Err(Failure::new("the program is running; use `wait` or `pause` first"));
        }
        self.require_program()
    }

    /// Passes a report on, after all the output that the program has written so far.
    pub(super) fn report(&mut self, report: Report) {
        self.flush_output();
        (self.reader)(report);
    }

    pub(crate) fn flush_output(&mut self) {
        self.pass_output(Release::Everything);
    }

    /// While the program runs, only whole lines are passed on.
    pub(super) fn pass_lines(&mut self) {
        let is_interactive = self.options.is_interactive;
        self.pass_output(if is_interactive { Release::AllLines } else { Release::StdoutLines });
    }

    /// Reports the lines of standard error that are held back for the next report, for when none is coming.
    pub fn pass_held_lines(&mut self) {
        self.pass_output(Release::AllLines);
    }

    /// For a reader that can go on in the middle of a line.
    pub(crate) fn pass_characters(&mut self) {
        self.pass_output(Release::Characters);
    }

    fn pass_output(&mut self, release: Release) {
        if let Some(process) = self.session.process() {
            self.output.pass(process.take_output(), release, &mut self.reader);
        }
    }
}
