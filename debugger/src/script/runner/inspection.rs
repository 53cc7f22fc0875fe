//! Commands that inspect the program: stacks, threads and locals.

use fathom_protocol::commands::{thread_reference, virtual_machine};
use fathom_protocol::{FrameKind, Location, MixedFrame, StackDepth, ThreadId};

use super::failure::{Done, Failure};
use super::state::Runner;
use crate::expression::{Operand, Type};
use crate::script::report::{Evaluated, Report, StackEntry, ThreadEntry};
use crate::session::{DumpedThread, ThreadDump};
use crate::spelling::nearest;
use crate::{Place, Status};

impl Runner {
    pub(super) async fn depth(&mut self) -> Done {
        self.require_stop()?;
        let StackDepth { counter, walk } = self.session.depth().await?;
        self.report(Report::Depth { counter, walk });
        if counter == walk {
            return Ok(());
        }
        let is_fathom = self.session.connection().is_fathom();
        let status = if is_fathom { Status::DepthMismatch } else { Status::Failed };
        Err(Failure { status, ..Failure::new("the counter and the walk differ") })
    }

    pub(super) async fn stack(&mut self, native: bool, most: usize) -> Done<Report> {
        self.require_stop()?;
        if !native {
            return Ok(Report::Stack {
                frames: self.frames_of(self.session.stop()?.thread, most).await?,
            });
        }
        let mut frames = Vec::new();
        for MixedFrame { kind, location, text, bytes } in
            self.session.mixed_stack().await?.into_iter().take(most)
        {
            let entry = match location {
                Some(location) => self.entry(location).await?,
                None => {
                    let kind = if kind == FrameKind::C { "c" } else { "break" };
                    StackEntry { kind, at: Default::default(), text: Some(text), bytes: None }
                }
            };
            frames.push(StackEntry { bytes: Some(bytes), ..entry });
        }
        Ok(Report::Stack { frames })
    }

    async fn frames_of(&mut self, thread: ThreadId, most: usize) -> Done<Vec<StackEntry>> {
        let all = thread_reference::Frames { thread, start: 0, length: -1 };
        let mut entries = Vec::new();
        for frame in self.session.connection().send(all).await?.into_iter().take(most) {
            entries.push(self.entry(frame.location).await?);
        }
        Ok(entries)
    }

    async fn entry(&mut self, location: Location) -> Done<StackEntry> {
        let kind = if location.index == Location::NATIVE_INDEX { "native" } else { "java" };
        let place = self.session.place(location).await?;
        let at = self.position(Some(place)).await?;
        Ok(StackEntry { kind, at, text: None, bytes: None })
    }

    pub(super) async fn threads(&mut self) -> Done<Report> {
        self.require_program()?;
        let ThreadDump { threads: dumped, deadlocks, is_partial } =
            self.session.thread_dump().await?;
        let name_of = |index: usize| dumped[index].name.clone();
        let entry = |thread: &DumpedThread| ThreadEntry {
            name: thread.name.clone(),
            is_virtual: thread.is_virtual,
            state: thread.state,
            lock: thread.lock.clone(),
            owner: thread.owner.map(name_of),
            frames: Vec::new(),
        };
        let mut threads: Vec<_> = dumped.iter().map(entry).collect();
        if !deadlocks.is_empty() {
            self.session.connection().send(virtual_machine::Suspend {}).await?;
            let stacks = async {
                for &index in deadlocks.iter().flatten() {
                    threads[index].frames = self.frames_of(dumped[index].id, usize::MAX).await?;
                }
                Done::Ok(())
            };
            let stacks = stacks.await;
            self.session.connection().send(virtual_machine::Resume {}).await?;
            stacks?;
        }
        let deadlocks = deadlocks.into_iter().map(|cycle| cycle.into_iter().map(name_of).collect());
        Ok(Report::Threads { threads, deadlocks: deadlocks.collect(), shortened: is_partial })
    }

    pub(super) async fn choose_thread(&mut self, wanted: &str) -> Done<Report> {
        self.require_stop()?;
        let platform = self.session.threads().await?;
        let thread = match platform.iter().find(|(_, name)| name == wanted) {
            Some(&(thread, _)) => thread,
            None => self.find_thread(wanted).await?,
        };
        let place = self.session.focus(thread).await?.place;
        self.show_frame(0, place).await
    }

    /// Looks among the virtual threads too.
    async fn find_thread(&mut self, wanted: &str) -> Done<ThreadId> {
        let all = self.session.thread_dump().await?.threads;
        all.iter().find(|thread| thread.name == wanted).map(|thread| thread.id).ok_or_else(|| {
            let near = nearest(wanted, all.iter().map(|thread| thread.name.as_str()));
            let hint =
                near.map_or("`threads` lists them".into(), |n| format!("did you mean `{n}`?"));
            Failure::new(format!("there is no thread `{wanted}`; {hint}"))
        })
    }

    pub(super) async fn choose_frame(&mut self, index: usize) -> Done<Report> {
        self.require_stop()?;
        let place = self.session.frame_place(index).await?;
        self.show_frame(index, Some(place)).await
    }

    pub(super) async fn choose_callee(&mut self, count: usize) -> Done<Report> {
        let index = self.frame.checked_sub(count);
        self.choose_frame(index.ok_or_else(|| Failure::new("frame 0 is the innermost"))?).await
    }

    async fn show_frame(&mut self, index: usize, place: Option<Place>) -> Done<Report> {
        self.frame = index;
        let thread = self.session.thread_label(self.session.stop()?.thread).await?;
        let source = self.excerpt(place.as_ref()).await?;
        Ok(Report::Frame { thread, index, at: self.position(place).await?, source })
    }

    pub(super) async fn locals(&mut self) -> Done<Report> {
        self.require_stop()?;
        let mut locals = Vec::new();
        for local in self.session.locals(self.frame).await? {
            let operand = Operand::new(Type::of_signature(&local.signature)?, local.value);
            locals
                .push(Evaluated::new(&local.name, self.evaluation().show_briefly(&operand).await?));
        }
        Ok(Report::Locals { locals })
    }
}
