//! The natives of `jdk.internal` besides `Unsafe`: counters, memory scopes and callers.

use fathom_classfile::Kind;

use super::{nothing, object};
use crate::heap::{Handle, Value};
use crate::interpreter::{Arguments, Builtin};
use crate::jdk::entry;
use crate::replay;
use crate::replay::Clock;
use crate::replay::Event;
use crate::replay::scheduler;
use crate::runtime::{continuations, direct_buffers};
use crate::stack::FrameRef;
use crate::threads;
use crate::threads::{Exception, Operation, Result, Thread, continuation};

const NANOS_PER_SECOND: i64 = 1_000_000_000;

pub fn find(owner: &str, name: &str) -> Option<Builtin> {
    Some(match (owner.strip_prefix("jdk/internal/")?, name) {
        (
            "perf/Perf" | "misc/ScopedMemoryAccess" | "vm/vector/VectorSupport",
            "registerNatives",
        ) => nothing,
        ("perf/Perf", "createLong") => create_long,
        ("perf/Perf", "createByteArray") => create_bytes,
        ("perf/Perf", "attach" | "attach0" | "detach") => refuse_shared_counters,
        ("perf/Perf", "highResCounter") => {
            |thread, _| Ok(replay::read_clock(thread, Clock::MonotonicNanos).into())
        }
        ("perf/Perf", "highResFrequency") => |_, _| Ok(NANOS_PER_SECOND.into()),
        ("misc/ScopedMemoryAccess", "closeScope0") => close_scope,
        // The vector API then falls back on plain Java.
        ("vm/vector/VectorSupport", "getMaxLaneCount") => |_, _| Ok(Value::Int(-1)),
        ("vm/vector/VectorSupport", "getCPUFeatures") => {
            |thread, _| crate::runtime::strings::new(thread, "").map(Value::from)
        }
        ("vm/Continuation", "enterSpecial") => run_continuation,
        ("vm/Continuation", "doYield") => |thread, _| {
            Ok(Value::Int(
                continuation::request_yield(thread).map_or_else(|why| why as i32, |()| 0),
            ))
        },
        ("vm/Continuation", "isPinned0") => {
            |thread, _| Ok(Value::Int(continuation::pinned(thread).map_or(0, |why| why as i32)))
        }
        ("vm/Continuation", "pin") => |thread, _| change_pins(thread, 1),
        ("vm/Continuation", "unpin") => |thread, _| change_pins(thread, -1),
        ("reflect/Reflection", "getCallerClass") => caller_class,
        _ => return None,
    })
}

fn run_continuation(thread: &mut Thread, arguments: &mut Arguments) -> Result<Value> {
    let continuation = object(thread, arguments)?;
    continuations::run(thread, continuation).map(Value::from)
}

fn change_pins(thread: &mut Thread, change: i32) -> Result<Value> {
    match continuation::change_pins(thread, change) {
        true => Ok(Value::Void),
        false => Err(thread.throw(Exception::IllegalState, "Not pinned")),
    }
}

fn caller_class(thread: &mut Thread, _: &mut Arguments) -> Result<Value> {
    Ok(entry::caller_class(thread).map(|class| thread.mirror(class)).into())
}

/// Passes over the `Perf`, and the counter's name, variability and unit: nothing publishes them.
fn skip_description(arguments: &mut Arguments) {
    (0..4).for_each(|_| arguments.skip());
}

fn create_long(thread: &mut Thread, arguments: &mut Arguments) -> Result<Value> {
    skip_description(arguments);
    counter(thread, arguments.long().to_ne_bytes().to_vec())
}

fn create_bytes(thread: &mut Thread, arguments: &mut Arguments) -> Result<Value> {
    skip_description(arguments);
    let mut bytes = object(thread, arguments)?.get(thread).elements::<u8>().to_vec();
    bytes.resize(arguments.int().max(0) as usize, 0);
    counter(thread, bytes)
}

/// A direct buffer over `bytes`, which last as long as the process.
fn counter(thread: &mut Thread, bytes: Vec<u8>) -> Result<Value> {
    let bytes = bytes.leak();
    let address = replay::input(thread, Event::Address, || bytes.as_mut_ptr() as usize);
    direct_buffers::new(thread, address, bytes.len() as i32).map(Value::from)
}

fn refuse_shared_counters(thread: &mut Thread, _: &mut Arguments) -> Result<Value> {
    Err(thread.throw(
        Exception::UnsupportedOperation,
        "Fathom does not read other processes' performance counters",
    ))
}

/// The scope already refuses new accesses. This waits until no thread is in the middle of one.
fn close_scope(thread: &mut Thread, arguments: &mut Arguments) -> Result<Value> {
    arguments.skip();
    let scope = object(thread, arguments)?;
    while threads::stop_the_world(thread, Operation::CloseScope, |world| {
        world
            .running()
            .iter()
            .flat_map(|other| other.frames())
            .any(|frame| is_accessing(world.current(), frame, scope))
    }) {
        scheduler::yield_now(thread);
        thread.blocking(std::thread::yield_now);
    }
    Ok(true.into())
}

fn is_accessing(thread: &Thread, frame: FrameRef, scope: Handle) -> bool {
    const SCOPED: &str = "Ljdk/internal/misc/ScopedMemoryAccess$Scoped;";
    let Some(method) = frame.body().map(|body| body.method()) else { return false };
    let mut arguments = (0..method.argument_slots())
        .filter_map(|slot| frame.local(thread, slot, Kind::Reference)?.object());
    method.has_jdk_annotation(SCOPED) && arguments.any(|argument| argument.is_same(thread, scope))
}
