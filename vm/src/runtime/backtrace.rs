//! The stack as a `Throwable` keeps it.
//!
//! `Throwable.backtrace` is an `Object[]`. Its first element is a `long[]` with a flag and then one
//! word for each frame. The others are the objects that keep those frames' bodies alive.

#![expect(unsafe_code, reason = "a backtrace holds the addresses of bodies")]

use fathom_classfile::Kind;

use crate::config::config;
use crate::heap::{Handle, Obj, SharedSlice};
use crate::model::{Body, known};
use crate::stack::{FrameRef, Location};
use crate::threads::{Result, Thread};
use crate::{heap, loading};

const BCI_BITS: u32 = u16::BITS;

/// Records the current stack in `throwable`, without the frames that are making it.
pub fn fill(thread: &mut Thread, throwable: Handle) -> Result<()> {
    let tuning = &config().tuning;
    if !tuning.has_traces {
        return Ok(());
    }
    let most = tuning.trace_depth.map_or(usize::MAX, |depth| depth.get() as usize);
    let class = throwable.class(thread);
    let is_own = |location: &Location, name: &str| {
        location.method().name() == name && class.is_subtype_of(location.method().class())
    };
    let all = thread.frames().filter_map(FrameRef::location);
    let mut rest = all
        .skip_while(|at| is_own(at, "fillInStackTrace"))
        .skip_while(|at| is_own(at, "<init>"))
        .peekable();
    let mut words = Vec::with_capacity(1 + thread.context().stack.counter().min(most));
    words.push(i64::from(rest.peek().is_some_and(|top| top.body.is_hidden())));
    let mut pools = Vec::new();
    let mut keep_alives = Vec::new();
    for Location { body, bci } in rest.filter(|location| !location.body.is_hidden()).take(most) {
        words.push((std::ptr::from_ref(body) as i64) << BCI_BITS | i64::from(bci.unwrap_or(0)));
        if let Some(keep_alive) = body.pool().keep_alive(thread)
            && !pools.iter().rev().take(8).any(|&kept| kept == body.pool())
        {
            pools.push(body.pool());
            keep_alives.push(thread.handle(keep_alive));
        }
    }
    let frames = heap::new_primitive_array(thread, Kind::Long, words.len())?;
    frames.get(thread).elements().write(0, &words);
    let objects =
        known::OBJECT.loaded(thread).and_then(|object| loading::array_of(thread, object))?;
    let backtrace = heap::new_array(thread, objects, 1 + keep_alives.len())?.get(thread);
    backtrace.set_element(0, Some(frames.get(thread)));
    for (index, keep_alive) in keep_alives.iter().enumerate() {
        backtrace.set_element(1 + index, Some(keep_alive.get(thread)));
    }
    throwable.get(thread).set_ref(&known::THROWABLE_BACKTRACE, Some(backtrace));
    throwable.get(thread).set(&known::THROWABLE_DEPTH, words.len() as i32 - 1);
    Ok(())
}

fn words(backtrace: Obj<'_>) -> SharedSlice<'_, i64> {
    backtrace.element(0).map(Obj::elements).unwrap_or_default()
}

/// The locations stay readable until the thread's scope ends.
pub fn decode(thread: &Thread, backtrace: Obj) -> Vec<Location> {
    thread.handle(backtrace);
    let location = |word: i64| {
        // SAFETY: only `fill` writes these words, and the backtrace keeps the bodies alive.
        let body = unsafe { &*((word >> BCI_BITS) as *const Body) };
        Location { body, bci: body.code().map(|_| word as u16) }
    };
    words(backtrace).iter().skip(1).map(location).collect()
}

/// Whether the frame that threw is missing from the trace.
pub fn top_is_hidden(_in_vm: &Thread, backtrace: Obj) -> bool {
    words(backtrace).get(0).is_some_and(|flag| flag != 0)
}
