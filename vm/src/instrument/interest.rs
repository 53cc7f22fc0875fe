//! What a tool can ask to be told of.

use std::sync::Arc;

use crate::model::{Class, Field, Method};
use crate::threads::{JavaThread, ThreadId};

/// A tool's own name for one of its interests.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
pub struct Key(pub u64);

/// Chooses classes; `None` accepts all. It must give a class the same answer each time, and not block.
pub type ClassFilter = Option<Arc<dyn Fn(&'static Class) -> bool + Send + Sync>>;

pub(super) fn passes(filter: &ClassFilter, class: &'static Class) -> bool {
    filter.as_ref().is_none_or(|filter| filter(class))
}

/// Where method entries or exits are reported. The default is everywhere.
#[derive(Clone, Default)]
pub struct Scope {
    /// Only on this thread.
    pub thread: Option<ThreadId>,
    /// Only in these classes.
    pub classes: ClassFilter,
}

impl Scope {
    pub(super) fn covers(&self, thread: ThreadId, class: &'static Class) -> bool {
        self.thread.is_none_or(|only| only == thread) && passes(&self.classes, class)
    }

    /// The thread, if the scope names nothing else. Such a scope needs no probes: the thread's calls
    /// take the slow path instead.
    pub(super) fn whole_thread(&self) -> Option<ThreadId> {
        self.thread.filter(|_| self.classes.is_none())
    }
}

/// The frames in which a step may end.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum StepDepth {
    /// Any, callees included.
    Into,
    /// The current frame or a caller.
    Over,
    /// A caller.
    Out,
}

/// How far a step goes.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum StepSize {
    /// One bytecode.
    Instruction,
    /// To another source line.
    Line,
}

/// A kind of event that a tool wants, and where.
#[derive(Clone)]
pub enum Interest {
    /// Each arrival at one bytecode.
    Breakpoint {
        /// A method that has bytecode.
        method: &'static Method,
        /// The index at which an instruction starts.
        bci: u16,
    },
    /// Steps of one thread. Each new step starts where the last one ended.
    Step {
        /// The thread to step.
        thread: Arc<JavaThread>,
        /// The frames in which a step may end.
        depth: StepDepth,
        /// How far each step goes.
        size: StepSize,
        /// The classes in which a step may end.
        classes: ClassFilter,
    },
    /// Calls of methods.
    MethodEntry(Scope),
    /// Ends of methods, by return or by exception.
    MethodExit(Scope),
    /// The end of one frame, with which the interest ends too.
    FramePop {
        /// The frame's thread.
        thread: Arc<JavaThread>,
        /// The frame's present depth, zero being the top.
        depth: usize,
    },
    /// Each throw.
    ExceptionThrow,
    /// Each entry into an exception handler.
    ExceptionCatch,
    /// Reads of the field.
    FieldAccess(&'static Field),
    /// Writes of the field.
    FieldWrite(&'static Field),
    /// Each class that is defined.
    ClassLoad,
    /// Each class that is linked, before any of its code runs.
    ClassPrepare,
    /// Each class that is unloaded, as a [`Notice`](super::Notice).
    ClassUnload,
    /// Each thread's start.
    ThreadStart,
    /// Each thread's end.
    ThreadEnd,
    /// Contention for monitors, and `Object.wait`.
    Monitor,
    /// The start and the end of collections, as [`Notice`](super::Notice)s.
    Collection,
    /// A crash in a native method, as the throw of an `InternalError` that nothing catches. The thread runs no jobs there,
    /// and the process ends once it is not suspended.
    NativeCrash,
    /// The moment before the main class is loaded.
    VmStart,
    /// The VM's end, after the shutdown hooks.
    VmDeath,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum FieldUse {
    Read,
    Write,
}

impl Interest {
    /// The field, if this is a watchpoint on such uses.
    pub(super) fn field(&self, usage: FieldUse) -> Option<&'static Field> {
        match (self, usage) {
            (Self::FieldAccess(field), FieldUse::Read)
            | (Self::FieldWrite(field), FieldUse::Write) => Some(field),
            _ => None,
        }
    }

    /// The class that a breakpoint or a watchpoint is in.
    pub(super) fn class(&self) -> Option<&'static Class> {
        match self {
            Self::Breakpoint { method, .. } => Some(method.class()),
            Self::FieldAccess(field) | Self::FieldWrite(field) => Some(field.class()),
            _ => None,
        }
    }
}
