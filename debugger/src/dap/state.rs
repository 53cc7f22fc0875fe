//! The state of an adapter. The other files of this folder add the requests.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::io;
use std::path::PathBuf;
use std::pin::Pin;
use std::rc::Rc;

use fathom_protocol::ThreadId;

use super::changed_classes::ChangedClasses;
use super::config::{Config, Target};
use super::editor::Editor;
use super::handles::{FrameRef, Handles, Parent};
use super::inbox::Inbox;
use super::wanted::Wanted;
use crate::script::command::Command;
use crate::script::{Done, Failure, Report, Runner};
use crate::session::CallSite;
use crate::sources::Source;
use crate::{Process, Session};

/// Is shown a program again and again while that is being recorded.
pub type RecordingWatcher = Box<dyn FnMut(&Process)>;

/// What an adapter needs of the executable that it runs in.
pub trait Host {
    /// Fathom's launcher.
    fn fathom(&self) -> io::Result<PathBuf>;

    /// Launches or reaches the target, or says why it cannot. A launched program is stopped at its start.
    /// Dropping the future ends what it has started.
    fn open(
        &self,
        target: Target,
        watcher: RecordingWatcher,
    ) -> Pin<Box<dyn Future<Output = Result<Session, String>>>>;
}

/// What is done once a request has had its response.
pub enum Sequel {
    /// The editor is to send its breakpoints.
    Configure,
    /// It may take long, and ends with a stop.
    Move(Box<Command>),
}

pub struct Adapter {
    pub inbox: Inbox,
    pub editor: Rc<Editor>,
    pub host: Box<dyn Host>,
    pub config: Option<Config>,
    pub runner: Option<Runner>,
    /// The runner's reports, other than output, that have yet to be dealt with.
    pub reports: Rc<RefCell<VecDeque<Report>>>,
    pub sequel: Option<Sequel>,
    pub wanted: Vec<Wanted>,
    pub last_breakpoint_id: u64,
    /// The number of the breakpoint for `stopOnEntry`.
    pub entry: Option<usize>,
    pub frames: Handles<FrameRef>,
    pub parents: Handles<Parent>,
    pub call_sites: Handles<CallSite>,
    /// Those in archives. An editor keeps their numbers.
    pub sources: Vec<Source>,
    /// The thread that has stopped, and the debugger's variable that tells why: `$return` or `$exception`.
    pub outcome: Option<(ThreadId, &'static str)>,
    /// With the virtual ones, which take a search of the heap to find. Steps do not repeat that.
    pub known_threads: Option<Vec<ThreadId>>,
    pub changed_classes: ChangedClasses,
    pub is_configured: bool,
    /// Whether the next `terminate` has done its work, by ending the run that was being recorded.
    pub has_ended_recording: bool,
    pub is_disconnected: bool,
    /// A launched program that the editor has left running.
    pub left_running: Option<Process>,
}

impl Adapter {
    pub fn new(inbox: Inbox, editor: Rc<Editor>, host: Box<dyn Host>) -> Self {
        Self {
            inbox,
            editor,
            host,
            config: None,
            runner: None,
            reports: Rc::default(),
            sequel: None,
            wanted: Vec::new(),
            last_breakpoint_id: 0,
            entry: None,
            frames: Handles::default(),
            parents: Handles::default(),
            call_sites: Handles::default(),
            sources: Vec::new(),
            outcome: None,
            known_threads: None,
            changed_classes: ChangedClasses::default(),
            is_configured: false,
            has_ended_recording: false,
            is_disconnected: false,
            left_running: None,
        }
    }

    pub fn is_running(&self) -> bool {
        self.runner.as_ref().is_some_and(Runner::is_running)
    }

    pub fn runner(&mut self) -> Done<&mut Runner> {
        self.runner.as_mut().ok_or_else(|| Failure::new("there is no program"))
    }

    /// Makes the runner's commands apply to a frame.
    pub async fn at(&mut self, frame: FrameRef) -> Done<&mut Runner> {
        let runner = self.runner()?;
        if runner.is_running() {
            return Err(Failure::new("the program is running"));
        }
        if runner.session.stop()?.thread != frame.thread {
            runner.session.focus(frame.thread).await?;
        }
        runner.frame = frame.index;
        Ok(runner)
    }

    /// At a stop of one thread alone, the others are running.
    pub fn refuse_running_thread(&mut self, thread: ThreadId) -> Done {
        match self.runner()?.session.stop() {
            Ok(stop) if stop.is_alone() && stop.thread != thread => {
                Err(Failure::new("that thread is running"))
            }
            _ => Ok(()),
        }
    }

    pub async fn at_thread(&mut self, thread: u64) -> Done<&mut Runner> {
        self.at(FrameRef { thread: ThreadId(thread), index: 0 }).await
    }

    /// With no id, the innermost frame of the stopped thread.
    pub fn frame(&mut self, id: Option<u64>) -> Done<FrameRef> {
        match id {
            Some(id) => self.frames.get(id),
            None => Ok(FrameRef { thread: self.runner()?.session.stop()?.thread, index: 0 }),
        }
    }

    /// The program is about to run or to move.
    pub async fn leave_stop(&mut self) {
        self.frames.clear();
        self.parents.clear();
        self.call_sites.clear();
        self.outcome = None;
        if let Some(runner) = &mut self.runner {
            runner.release_objects().await;
        }
    }
}
