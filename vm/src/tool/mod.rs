//! The interface for debuggers, profilers and embedders: events, frames and control.
//!
//! A [`Tool`] declares each [`Interest`] under a key of its choosing, and its [`Hook`] is given the
//! hits on the thread that raised them, with no lock held. Probes go only where an interest calls for
//! them. To stop a thread, a hook suspends it; the thread then waits at that stop, where it runs the
//! jobs that are [`post`]ed to it. A job may [`invoke`] a method, and events inside that make further
//! stops, one level up.

mod condition;
mod control;
mod event;
mod frames;
mod gate;
pub mod inspect;
mod interest;
mod invoke;
pub mod native;
pub(crate) mod probes;
pub(crate) mod raise;
mod redefine;
mod registry;
pub(crate) mod shown;
mod step;
mod stop;
mod thread_dump;
mod thread_state;

pub use crate::platform::unwind::CodeAddress;
pub use crate::stack::mixed::MixedFrame;
pub use crate::stack::panics::contain_panic;
pub use condition::{Condition, Term};
pub use control::{
    class_by_id, classes, collect_garbage, halt, holding_all, interrupt_virtual, settle, spawn,
    spawn_for_java, threads, throw_in, unpark_virtual,
};
pub use event::{Event, Hit, Hook, MonitorChange, Notice};
pub use frames::{FrameView, StackView, with_stack, with_stacks};
pub use gate::Gate;
pub use interest::{ClassFilter, Interest, Key, Scope, StepDepth, StepSize, Tool};
pub use invoke::{Call, CallKind, Outcome, cancel_invoke, invoke};
pub use redefine::{redefine, retransform};
pub(crate) use stop::Mailbox;
pub use stop::{MAX_INVOKE_LEVELS, Stop, post};
pub(crate) use thread_dump::answer_dump_signal;
pub use thread_dump::{DumpDetail, intercept_dump_signal, thread_dump};
pub(crate) use thread_state::ThreadTools;

pub use crate::boot::processors;
pub use crate::classes::{
    Body, Class, ClassId, ClassState, Field, Loader, Method, RedefineError, Retained, Shape,
};
pub use crate::heap::{Global, Handle, Weak};
pub use crate::platform::exit::at_exit;
pub use crate::runtime::Value;
pub use crate::stack::{BreakReason, CompiledFrames, Location};
pub use crate::threads::lifecycle::Status;
pub use crate::threads::{Blocker, JavaThread, State, Thread, ThreadId};

/// Why a request of a tool was refused.
#[derive(Clone, Copy, PartialEq, Eq, Debug, thiserror::Error)]
pub enum Error {
    #[error("the thread has ended")]
    ThreadNotAlive,
    #[error("the thread is not at a stop where it can run a job")]
    NotStopped,
    #[error("the thread already has a job, or a forced return, waiting")]
    Busy,
    #[error("invokes nest at most {MAX_INVOKE_LEVELS} deep")]
    TooDeep,
    #[error("the thread is not inside an invoke")]
    NoInvoke,
    #[error("the thread is running native code")]
    InNativeCode,
    #[error("the frame is native, or was called by the VM or by native code")]
    OpaqueFrame,
    #[error("the thread has no frame at that depth")]
    NoMoreFrames,
    #[error("the frame has no value in that local")]
    InvalidSlot,
    #[error("the value is of another type")]
    TypeMismatch,
    #[error("no instruction of the method starts there")]
    InvalidLocation,
    #[error("the key is in use")]
    DuplicateKey,
    #[error("the tool is already stepping the thread")]
    DuplicateStep,
}

pub type Result<T> = std::result::Result<T, Error>;
