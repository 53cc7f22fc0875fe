//! Commands that look around: stacks, threads, locals and source code.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use fathom_protocol::commands::{thread_reference, virtual_machine};
use fathom_protocol::{FrameKind, Location, MixedFrame, StackDepth, ThreadId, ThreadStatus};

use super::{Done, Failure, Runner};
use crate::expression::{Operand, Type};
use crate::script::nearest;
use crate::script::report::{Evaluated, Report, SourceLine, StackEntry, ThreadEntry};
use crate::{Place, Status};

const USUAL_SOURCE_FOLDERS: [&str; 4] = [".", "src", "src/main/java", "src/test/java"];

/// How many lines are shown on each side of the current one.
const AROUND_STOP: i32 = 2;
const AROUND_LIST: i32 = 7;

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

    pub(super) async fn stack(&mut self, native: bool) -> Done<Report> {
        self.require_stop()?;
        if !native {
            return Ok(Report::Stack {
                frames: self.frames_of(self.session.stop()?.thread).await?,
            });
        }
        let mut frames = Vec::new();
        for MixedFrame { kind, location, text, bytes } in self.session.mixed_stack().await? {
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

    async fn frames_of(&mut self, thread: ThreadId) -> Done<Vec<StackEntry>> {
        let all = thread_reference::Frames { thread, start: 0, length: -1 };
        let mut entries = Vec::new();
        for frame in self.session.connection().send(all).await? {
            entries.push(self.entry(frame.location).await?);
        }
        Ok(entries)
    }

    async fn entry(&mut self, location: Location) -> Done<StackEntry> {
        let kind = if location.index == Location::NATIVE_INDEX { "native" } else { "java" };
        let at = self.session.place(location).await?.into();
        Ok(StackEntry { kind, at, text: None, bytes: None })
    }

    /// A running program is held still meanwhile.
    pub(super) async fn threads(&mut self) -> Done<Report> {
        self.require_program()?;
        if self.session.stop().is_ok() {
            return self.survey_threads().await;
        }
        self.session.connection().send(virtual_machine::Suspend {}).await?;
        let report = self.survey_threads().await;
        self.session.connection().send(virtual_machine::Resume {}).await?;
        report
    }

    async fn survey_threads(&mut self) -> Done<Report> {
        let all = self.session.threads().await?;
        let index_of = |wanted| all.iter().position(|(thread, _)| *thread == wanted);
        let (mut threads, mut waits_for) = (Vec::new(), HashMap::new());
        for (index, &(thread, ref name)) in all.iter().enumerate() {
            let status = self.session.connection().send(thread_reference::Status { thread });
            let state = match status.await?.status {
                ThreadStatus::NotStarted => "new",
                ThreadStatus::Zombie => "ended",
                ThreadStatus::Running => "runnable",
                ThreadStatus::Sleeping => "sleeping",
                ThreadStatus::Monitor => "blocked",
                ThreadStatus::Wait => "waiting",
            };
            let is_held_up = matches!(state, "blocked" | "waiting");
            let blocker = if is_held_up { self.session.blocker(thread).await? } else { None };
            let owner = blocker.as_ref().and_then(|blocker| index_of(blocker.owner?));
            waits_for.extend(owner.map(|owner| (index, owner)));
            let (lock, owner) = (blocker.map(|b| b.lock), owner.map(|owner| all[owner].1.clone()));
            threads.push(ThreadEntry {
                name: name.clone(),
                state,
                lock,
                owner,
                frames: Vec::new(),
            });
        }

        let mut deadlocks = Vec::new();
        for cycle in (0..all.len()).filter_map(|first| cycle_from(first, &waits_for)) {
            for &index in &cycle {
                threads[index].frames = self.frames_of(all[index].0).await?;
            }
            deadlocks.push(cycle.into_iter().map(|index| all[index].1.clone()).collect());
        }
        Ok(Report::Threads { threads, deadlocks })
    }

    pub(super) async fn choose_thread(&mut self, wanted: &str) -> Done<Report> {
        self.require_stop()?;
        let all = self.session.threads().await?;
        let Some(&(thread, _)) = all.iter().find(|(_, name)| name == wanted) else {
            let near = nearest(wanted, all.iter().map(|(_, name)| name.as_str()));
            let hint =
                near.map_or("`threads` lists them".into(), |n| format!("did you mean `{n}`?"));
            return Err(Failure::new(format!("there is no thread `{wanted}`; {hint}")));
        };
        let place = self.session.focus(thread).await?.place;
        self.show_frame(0, place).await
    }

    pub(super) async fn choose_frame(&mut self, index: usize) -> Done<Report> {
        self.require_stop()?;
        let place = self.session.frame_place(index).await?;
        self.show_frame(index, Some(place)).await
    }

    async fn show_frame(&mut self, index: usize, place: Option<Place>) -> Done<Report> {
        self.frame = index;
        let thread = self.session.thread_name(self.session.stop()?.thread).await?;
        let source = self.excerpt(place.as_ref()).await?;
        Ok(Report::Frame { thread, index, at: place.map(Into::into).unwrap_or_default(), source })
    }

    pub(super) async fn locals(&mut self) -> Done<Report> {
        self.require_stop()?;
        let mut locals = Vec::new();
        for local in self.session.locals(self.frame).await? {
            let operand = Operand::new(Type::of_signature(&local.signature)?, local.value);
            locals.push(Evaluated::new(&local.name, self.evaluation().show(&operand).await?));
        }
        Ok(Report::Locals { locals })
    }

    pub(super) async fn list(&mut self) -> Done<Report> {
        self.require_stop()?;
        let place = self.session.frame_place(self.frame).await?;
        match self.source(&place, AROUND_LIST).await? {
            lines if !lines.is_empty() => Ok(Report::Source { lines }),
            _ if place.line.is_none() => Err(Failure::new(format!("{place} has no line table"))),
            _ => Err(Failure::new(format!("cannot find the source of {place}; use --source-path"))),
        }
    }

    pub(super) async fn excerpt(&mut self, place: Option<&Place>) -> Done<Vec<SourceLine>> {
        let Some(place) = place else { return Ok(Vec::new()) };
        self.source(place, if self.options.is_interactive { AROUND_STOP } else { 0 }).await
    }

    async fn source(&mut self, place: &Place, around: i32) -> Done<Vec<SourceLine>> {
        let file = self.session.source_file(place.location.class).await?;
        // The name comes from a class file, and must not lead out of the folders.
        let (Some(current), Some(file)) = (place.line, file.filter(|file| !file.contains('/')))
        else {
            return Ok(Vec::new());
        };
        let in_package = Path::new(&place.class.replace('.', "/")).with_file_name(&file);
        let paths = self.session.connection().send(virtual_machine::ClassPaths {}).await?;
        let mut folders = self.options.source_path.clone();
        folders.extend(paths.class_path.iter().map(|entry| Path::new(&paths.base_dir).join(entry)));
        folders.extend(USUAL_SOURCE_FOLDERS.map(PathBuf::from));

        let mut candidates = folders.iter().flat_map(|at| [at.join(&in_package), at.join(&file)]);
        let bytes = candidates.find_map(|path| std::fs::read(path).ok()).unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        let near =
            (1..).zip(text.lines()).filter(|(line, _)| current.abs_diff(*line) <= around as u32);
        Ok(near
            .map(|(line, text)| SourceLine { line, text: text.into(), current: line == current })
            .collect())
    }
}

/// The threads that wait for each other in a ring, if `first` is the lowest of one.
fn cycle_from(first: usize, waits_for: &HashMap<usize, usize>) -> Option<Vec<usize>> {
    let mut cycle = vec![first];
    loop {
        match *waits_for.get(cycle.last()?)? {
            next if next == first => return Some(cycle),
            next if next < first || cycle.contains(&next) => return None,
            next => cycle.push(next),
        }
    }
}
