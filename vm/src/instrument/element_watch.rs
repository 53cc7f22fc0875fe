//! A watchpoint on one element of an array, for a search through a replay.
//!
//! Stores of the element's kind carry probes. Native methods have too many ways to write an array, so the element is compared
//! with its last value whenever one returns or calls Java. Comparing misses a write that leaves the value unchanged.
//! `arraycopy` often makes such writes, so it reports the range that it has written.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use fathom_classfile::{Instruction, Kind};
use parking_lot::Mutex;

use super::EventFilter;
use super::trace::{self, Cue};
use crate::heap::{Global, Handle, Value};
use crate::model::Weak;
use crate::threads::Thread;

struct Watch {
    array: Global,
    index: usize,
    kind: Kind,
    /// Tests for the array, in compiled code.
    filter: Arc<EventFilter>,
    last_bits: u64,
    last_object: Option<Global>,
    /// Whether the running `arraycopy` has written the element.
    is_copied: bool,
}

static WATCH: Mutex<Option<Watch>> = Mutex::new(None);
static IS_ON: AtomicBool = AtomicBool::new(false);

impl Watch {
    fn value(&self, thread: &Thread) -> Value {
        Value::of_element(thread, self.array.get(thread), self.index)
    }

    fn remember(&mut self, thread: &Thread, value: Value) {
        self.last_bits = value.to_bits(thread);
        self.last_object = value.object().map(|object| Global::new(thread, object));
    }

    fn is_remembered(&self, thread: &Thread, value: Value) -> bool {
        match (value.object(), &self.last_object) {
            (Some(object), Some(last)) => last.is(thread, object),
            _ => value.to_bits(thread) == self.last_bits,
        }
    }

    /// False if storing the value throws.
    fn accepts(&self, thread: &Thread, value: Value) -> bool {
        let component = self.array.get(thread).class().component().expect("it is an array");
        value.object().is_none_or(|object| object.get(thread).is_instance_of(component))
    }

    fn may_be_written_by(&self, instruction: Instruction) -> bool {
        let kind = if self.kind == Kind::Boolean { Kind::Byte } else { self.kind };
        matches!(instruction, Instruction::ArrayStore(stored) if stored == kind)
    }
}

#[inline]
pub fn is_on() -> bool {
    IS_ON.load(Relaxed)
}

/// The index is within the array. The caller places the probes.
pub(super) fn begin(thread: &Thread, array: Handle, index: usize) {
    let filter = Arc::new(EventFilter {
        thread: None,
        instance: Some(Weak::new(thread, array)),
        exception: None,
        ignores_caught: false,
        conditions: Default::default(),
        skips: None,
    });
    let kind = array.class(thread).component().expect("it is an array").kind();
    let array = Global::new(thread, array);
    let mut watch =
        Watch { array, index, kind, filter, last_bits: 0, last_object: None, is_copied: false };
    watch.remember(thread, watch.value(thread));
    *WATCH.lock() = Some(watch);
    IS_ON.store(true, Relaxed);
}

/// The caller removes the probes before it drops the filter, which compiled code refers to.
pub(super) fn end() -> Option<Arc<EventFilter>> {
    IS_ON.store(false, Relaxed);
    WATCH.lock().take().map(|watch| watch.filter)
}

/// The filter and the index, if the instruction needs a probe.
pub(super) fn filter_for(instruction: Instruction) -> Option<(Arc<EventFilter>, usize)> {
    let watch = is_on().then(|| WATCH.lock())?;
    let watch = watch.as_ref().filter(|watch| watch.may_be_written_by(instruction))?;
    Some((watch.filter.clone(), watch.index))
}

/// The top frame is about to run this instruction.
pub(super) fn at_instruction(thread: &mut Thread, instruction: Instruction) {
    let stored =
        WATCH.lock().as_mut().filter(|watch| watch.may_be_written_by(instruction)).and_then(
            |watch| {
                let frame = thread.top_frame();
                let slots = watch.kind.slots();
                let is_watched = frame.operand_object(thread, slots + 2)
                    == Some(watch.array.get(thread))
                    && frame.operand_bits(slots + 1) as u32 as usize == watch.index;
                let value = is_watched.then(|| frame.operand_value(thread, slots, watch.kind))?;
                if !watch.accepts(thread, value) {
                    return None;
                }
                watch.remember(thread, value);
                Some(value)
            },
        );
    stored.into_iter().for_each(|value| trace::cue(thread, Cue::Store(value)));
}

/// `arraycopy` has written these elements.
#[cold]
pub fn note_copy(thread: &Thread, array: Handle, range: Range<usize>) {
    if let Some(watch) = WATCH.lock().as_mut() {
        watch.is_copied = watch.array.is(thread, array) && range.contains(&watch.index);
    }
}

/// The top frame is a native method's, which has run for a while.
#[cold]
pub fn after_native_code(thread: &mut Thread) {
    thread.scope(|thread| {
        let changed = WATCH.lock().as_mut().and_then(|watch| {
            let is_copied = std::mem::take(&mut watch.is_copied);
            let is_new = |&value: &Value| is_copied || !watch.is_remembered(thread, value);
            let value = Some(watch.value(thread)).filter(is_new)?;
            watch.remember(thread, value);
            Some(value)
        });
        changed.into_iter().for_each(|value| trace::cue(thread, Cue::NativeStore(value)));
    });
}
