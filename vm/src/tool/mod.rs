//! The interface for debuggers, profilers and embedders: events, frames and control.
//!
//! A [`Tool`] declares each [`Interest`] under a key of its choosing, and its [`Hook`] is given the
//! hits on the thread that raised them, with no lock held. Probes go only where an interest calls for
//! them. To stop a thread, a hook suspends it; the thread then waits at that stop, where it runs the
//! jobs that are [`post`]ed to it. A job may [`invoke`] a method, and events inside that make further
//! stops, one level up.

mod control;
mod frames;
pub mod inspect;
mod invoke;
pub mod native;
mod redefine;

pub use control::{
    class_by_id, classes, collect_garbage, halt, holding_all, interrupt_virtual, settle, spawn,
    spawn_for_java, threads, throw_in, unpark_virtual,
};
pub use frames::{FrameView, StackView, with_stack, with_stacks};
pub use invoke::{Call, CallKind, Outcome, cancel_invoke, invoke};
pub use redefine::{redefine, retransform};

pub use crate::diagnostics::{DumpDetail, intercept_dump_signal, thread_dump};
pub use crate::heap::{Global, Handle, Value};
pub use crate::instrument::{
    ClassFilter, Condition, Error, Event, EventFilter as Gate, Hit, Hook, Interest, Key,
    MAX_INVOKE_LEVELS, Notice, Result, Scope, StepDepth, StepSize, Stop, Term, Tool, post,
};
pub use crate::jni::mixed_stack::MixedFrame;
pub use crate::loading::RedefineError;
pub use crate::model::{
    Body, Class, ClassId, ClassState, Field, Loader, Method, Retained, Shape, Weak,
};
pub use crate::platform::resources::processors;
pub use crate::platform::sys::at_exit;
pub use crate::platform::unwind::CodeAddress;
pub use crate::stack::{BreakReason, CompiledFrames, Location};
pub use crate::threads::panics::contain_panic;
pub use crate::threads::{Blocker, JavaThread, MonitorChange, State, Status, Thread, ThreadId};
