//! The interface for debuggers, profilers and embedders: events, frames and control.
//!
//! A [`Tool`] declares each [`Interest`] under a key of its choosing, and its [`Hook`] is given the
//! hits on the thread that raised them, with no lock held. Probes go only where an interest calls for
//! them. To stop a thread, a hook suspends it; the thread then waits at that stop, where it runs the
//! jobs that are [`post`]ed to it. A job may [`invoke()`] a method, and events inside that make further
//! stops, one level up.
//!
#![doc = include_str!("soundness.md")]

mod callback;
mod control;
mod event;
mod frames;
pub mod inspect;
mod interest;
mod invoke;
pub mod monitoring;
pub mod native;
mod redefine;
mod references;
pub mod replay;
mod thread;
mod value;

pub use control::{
    class_by_id, classes, collect_garbage, halt, holding_all, interrupt_virtual, post, settle,
    spawn, spawn_for_java, thread_dump, threads, throw_in, unpark_virtual,
};
pub use event::{Event, Hit, Hook};
pub use frames::{FrameView, StackView, with_stack, with_stacks};
pub use interest::{Condition, Gate, Tool};
pub use invoke::{Call, CallKind, Outcome, cancel_invoke, invoke};
pub use redefine::{redefine, retransform};
pub use references::{Global, Weak};
pub use thread::{Handle, MetadataAccess, Thread};
pub use value::Value;

pub use crate::diagnostics::{DumpDetail, intercept_dump_signal};
pub use crate::instrument::{
    ClassFilter, Error, Interest, Key, MAX_INVOKE_LEVELS, Notice, Result, Scope, StepDepth,
    StepSize, Stop, Term,
};
pub use crate::jni::mixed_stack::MixedFrame;
pub use crate::loading::{Obstacle, RedefineError};
pub use crate::model::{
    Body, Class, ClassId, ClassState, Field, Loader, MemberList, Method, Retained, Shape,
};
pub use crate::platform::resources::processors;
pub use crate::platform::sys::on_exit;
pub use crate::platform::unwind::CodeAddress;
pub use crate::stack::{BreakReason, CompiledFrames, Location};
pub use crate::threads::panics::contain_panic;
pub use crate::threads::{Blocker, JavaThread, MonitorChange, State, Status, ThreadId};
