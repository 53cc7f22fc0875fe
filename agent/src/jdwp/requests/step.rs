//! The step modifier. The VM steps by the class file's lines; this extends a step to a source map's.

use std::sync::Arc;

use fathom_classfile::{SourceLine, SourceMap};
use fathom_protocol as wire;
use fathom_vm::tool::{
    self, ClassFilter, Interest, JavaThread, Location, StepDepth, StepSize, Thread,
};
use parking_lot::Mutex;

use crate::jdwp::strata::{DefaultStratum, source_map};

pub struct Step {
    thread: Arc<JavaThread>,
    size: wire::StepSize,
    depth: wire::StepDepth,
    /// Where the step began or last ended, if that was in a class with a source map.
    origin: Mutex<Option<Position>>,
}

#[derive(Clone, Copy)]
struct Position {
    /// It may be read only while a frame still runs its body.
    location: Location,
    frames: usize,
}

impl Position {
    fn if_mapped(thread: &mut Thread, target: &JavaThread) -> Option<Self> {
        let top = tool::with_stack(thread, target, |_, stack| {
            Ok(Self { location: stack.frame_at(0)?.location(), frames: stack.counter() })
        });
        top.ok().filter(|top| is_mapped(top.location))
    }
}

fn is_mapped(location: Location) -> bool {
    location.body.file().source_debug_extension.is_some()
}

impl Step {
    pub fn begin(
        thread: &mut Thread,
        target: Arc<JavaThread>,
        size: wire::StepSize,
        depth: wire::StepDepth,
    ) -> Self {
        let origin = Position::if_mapped(thread, &target);
        Self { thread: target, size, depth, origin: Mutex::new(origin) }
    }

    pub fn interest(&self, classes: ClassFilter) -> Interest {
        let depth = match self.depth {
            wire::StepDepth::Into => StepDepth::Into,
            wire::StepDepth::Over => StepDepth::Over,
            wire::StepDepth::Out => StepDepth::Out,
        };
        let size = match self.size {
            wire::StepSize::Min => StepSize::Instruction,
            wire::StepSize::Line => StepSize::Line,
        };
        Interest::Step { thread: self.thread.clone(), depth, size, classes }
    }

    /// False if the VM's step has ended within the same line of the user's source, and so goes on.
    pub fn ends_at(
        &self,
        stratum: &DefaultStratum,
        thread: &mut Thread,
        location: Location,
    ) -> bool {
        let is_by_map = self.size == wire::StepSize::Line && is_mapped(location);
        let here = is_by_map.then(|| Position::if_mapped(thread, &self.thread)).flatten();
        let mut origin = self.origin.lock();
        let goes_on = origin.zip(here).is_some_and(|(from, to)| {
            from.frames == to.frames
                && from.location.body == to.location.body
                && is_same_source_line(&stratum.get(), from.location, to.location)
        });
        if !goes_on {
            *origin = here;
        }
        !goes_on
    }
}

fn is_same_source_line(preferred: &str, from: Location, to: Location) -> bool {
    let Some(map) = source_map(to.method().class()) else { return false };
    let Some(stratum) = map.stratum(preferred) else { return false };
    let line = source_line(&map, stratum, to);
    line.is_some() && line == source_line(&map, stratum, from)
}

/// As debuggers show it: code that the stratum does not map belongs to the mapped line before it, or
/// else to the method's first.
fn source_line(map: &SourceMap, stratum: &str, location: Location) -> Option<SourceLine> {
    let mut entries: Vec<_> = location.body.code()?.lines().collect();
    entries.sort_by_key(|entry| entry.start);
    let (before, after) =
        entries.split_at(entries.partition_point(|entry| Some(entry.start) <= location.bci));
    before.iter().rev().chain(after).find_map(|entry| map.source_line(stratum, entry.line))
}
