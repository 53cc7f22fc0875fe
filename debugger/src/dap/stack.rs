//! Threads, their stacks, and the sources of those.

use std::path::Path;

use dapts::{
    SourceArguments, SourceResponse, StackFrame, StackFramePresentationHint, StackTraceArguments,
    StackTraceResponse, Thread, ThreadsResponse,
};
use fathom_protocol::commands::{thread_reference, virtual_machine};
use fathom_protocol::{FrameKind, Location, ThreadId};

use super::handles::FrameRef;
use super::state::Adapter;
use crate::script::{Done, Failure};
use crate::session::{is_jdk, simple_name};
use crate::sources::{Home, Source};

enum Row {
    Java(Location, FrameRef),
    /// With its symbol. It has the variables of the Java frame that has called it.
    C(String, FrameRef),
}

impl Row {
    fn is_native(&self) -> bool {
        match self {
            Self::Java(location, _) => location.index == Location::NATIVE_INDEX,
            Self::C(..) => true,
        }
    }
}

impl Adapter {
    pub async fn threads(&mut self) -> Done<ThreadsResponse> {
        let Some(runner) = &mut self.runner else { return Ok(ThreadsResponse::default()) };
        let session = &mut runner.session;
        let mut all = session.connection().send(virtual_machine::AllThreads {}).await?;
        if let Ok(stop) = session.stop().cloned() {
            if self.known_threads.is_none() && !stop.is_alone() {
                self.known_threads = Some(session.all_threads().await?.0);
            }
            for thread in [stop.thread].iter().chain(self.known_threads.iter().flatten()) {
                if !thread.is_null() && !all.contains(thread) {
                    all.push(*thread);
                }
            }
        }
        let mut threads = Vec::new();
        for thread in all {
            match session.thread_label(thread).await {
                Ok(name) => threads.push(Thread { id: thread.0, name }),
                Err(error) if error.means_vm_is_gone() => return Err(error.into()),
                // It has ended since it was listed.
                Err(_) => {}
            }
        }
        Ok(ThreadsResponse { threads })
    }

    pub async fn stack_trace(
        &mut self,
        arguments: StackTraceArguments,
    ) -> Done<StackTraceResponse> {
        let rows = self.rows(ThreadId(arguments.thread_id)).await?;
        let total_frames = Some(rows.len() as u64);
        let start = arguments.start_frame.unwrap_or(0) as usize;
        let levels = arguments
            .levels
            .filter(|&levels| levels > 0)
            .map_or(usize::MAX, |levels| levels as usize);
        let mut stack_frames = Vec::new();
        // A frame needs a caller to be restarted, and only a replay can unwind native code.
        let is_replay = self.runner()?.session.connection().is_replay();
        let unwindable = rows.iter().take_while(|row| is_replay || !row.is_native()).count();
        for (index, row) in rows.into_iter().enumerate().skip(start).take(levels) {
            stack_frames.push(self.stack_frame(row, index + 1 < unwindable).await?);
        }
        Ok(StackTraceResponse { stack_frames, total_frames })
    }

    async fn rows(&mut self, thread: ThreadId) -> Done<Vec<Row>> {
        // Looking at a running thread must not stop it.
        self.refuse_running_thread(thread)?;
        let session = &self.at_thread(thread.0).await?.session;
        let frames = session
            .connection()
            .send(thread_reference::Frames { thread, start: 0, length: -1 })
            .await?;
        let frame = |index| FrameRef { thread, index };
        let has_c = frames.iter().any(|frame| frame.location.index == Location::NATIVE_INDEX);
        if !has_c || !session.connection().is_fathom() {
            return Ok((0..)
                .zip(frames)
                .map(|(index, each)| Row::Java(each.location, frame(index)))
                .collect());
        }
        let mut index = 0;
        let mut rows = Vec::new();
        for mixed in session.mixed_stack().await? {
            match mixed.location {
                Some(location) => {
                    rows.push(Row::Java(location, frame(index)));
                    index += 1;
                }
                None if mixed.kind == FrameKind::C => rows.push(Row::C(mixed.text, frame(index))),
                None => {}
            }
        }
        Ok(rows)
    }

    async fn stack_frame(&mut self, row: Row, can_restart: bool) -> Done<StackFrame> {
        let (Row::Java(_, frame) | Row::C(_, frame)) = row;
        let mut shown = StackFrame {
            id: self.frames.add(frame).into(),
            name: String::new(),
            source: None,
            line: 0,
            column: 0,
            can_restart: Some(false),
            presentation_hint: Some(StackFramePresentationHint::Subtle),
            end_line: None,
            end_column: None,
            instruction_pointer_reference: None,
            module_id: None,
        };
        let location = match row {
            Row::Java(location, _) => location,
            Row::C(symbol, _) => return Ok(StackFrame { name: format!("C: {symbol}"), ..shown }),
        };
        let runner = self.runner()?;
        let place = runner.session.place(location).await?;
        let source = runner.sources.of(&mut runner.session, &place).await?;
        shown.name = format!("{}.{}", simple_name(&place.class), place.method);
        let Some(line) = place.line.and_then(|line| u32::try_from(line).ok()) else {
            return Ok(shown);
        };
        shown.source = source.map(|source| self.describe_source(source));
        shown.line = (line + self.editor.first_line()).saturating_sub(1);
        shown.column = self.editor.first_column();
        shown.can_restart = Some(can_restart);
        shown.presentation_hint.take_if(|_| !is_jdk(&place.class));
        Ok(shown)
    }

    fn describe_source(&mut self, source: Source) -> dapts::Source {
        let text = |path: &Path| Some(path.to_string_lossy().into_owned());
        let name = source.file.rsplit('/').next().map(str::to_owned);
        let named = dapts::Source { name, ..dapts::Source::default() };
        match &source.home {
            Home::File(path) => dapts::Source { path: text(path), ..named },
            Home::Archive { path, .. } => {
                let index = self
                    .sources
                    .iter()
                    .position(|known| *known == source)
                    .unwrap_or(self.sources.len());
                if index == self.sources.len() {
                    self.sources.push(source.clone());
                }
                dapts::Source {
                    source_reference: Some(index as u32 + 1),
                    origin: text(path),
                    ..named
                }
            }
            Home::Unknown => dapts::Source {
                origin: Some("its source was not found; add its folder to sourcePaths".into()),
                presentation_hint: Some(dapts::SourcePresentationHint::Deemphasize),
                ..named
            },
        }
    }

    pub fn source_numbered(&self, reference: u32) -> Done<Source> {
        let found = reference.checked_sub(1).and_then(|index| self.sources.get(index as usize));
        found
            .cloned()
            .ok_or_else(|| Failure::new("the source was not found; add its folder to sourcePaths"))
    }

    pub fn source(&mut self, arguments: &SourceArguments) -> Done<SourceResponse> {
        let inner = arguments.source.as_ref().and_then(|source| source.source_reference);
        let source = self.source_numbered(inner.unwrap_or(arguments.source_reference))?;
        Ok(SourceResponse { content: self.runner()?.sources.text(&source.home), mime_type: None })
    }
}
