//! Tools, their interests, and the filters that the VM applies before it builds an event.

use std::sync::Arc;

use super::callback::Callback;
use super::event::Hook;
use super::references::Weak;
use super::thread::{MetadataAccess, Thread};
use crate::instrument::{self, EventFilter, Interest, Key, Result, Scope, Subscriber, Term};
use crate::model::{Class, Method};
use crate::threads::ThreadId;

/// One user of the interface. Several may be active at once, and a clone is the same tool.
#[derive(Clone, PartialEq)]
pub struct Tool(Subscriber);

impl Tool {
    /// A tool whose hook may keep any class, method or field: see [`MetadataAccess::keep_forever`].
    pub fn new(hook: Arc<dyn Hook>) -> Self {
        Self::with_access(MetadataAccess::keep_forever(), hook)
    }

    /// Like [`Tool::new`], for a caller that has chosen how long metadata lives.
    pub fn with_access(_: MetadataAccess, hook: Arc<dyn Hook>) -> Self {
        Self(Subscriber::new(Box::new(Callback::new(hook))))
    }

    /// Adds an interest. Once this has returned, every thread reports what it asks for.
    pub fn watch(&self, thread: &mut Thread, key: Key, interest: Interest) -> Result<()> {
        self.watch_through(thread, key, interest, Gate::default())
    }

    /// Like [`Tool::watch`], with an event filter. What that rejects costs next to nothing.
    pub fn watch_through(
        &self,
        thread: &mut Thread,
        key: Key,
        mut interest: Interest,
        gate: Gate,
    ) -> Result<()> {
        guard_class_filter(&mut interest);
        self.0.watch(thread.raw_mut(), key, interest, gate.into_filter())
    }

    /// Adds to the gate of a breakpoint or a watchpoint. False if the key stands for neither.
    pub fn add_condition(&self, thread: &mut Thread, key: Key, condition: Condition) -> bool {
        self.0.add_condition(thread.raw_mut(), key, condition.0)
    }

    /// Ends an interest, and removes its probes. A hit that is being delivered still arrives.
    pub fn unwatch(&self, thread: &mut Thread, key: Key) {
        self.0.unwatch(thread.raw_mut(), key);
    }

    /// Whether the interest is active. Breakpoints end when their class is redefined or unloaded,
    /// watchpoints when it is unloaded, and a `FramePop` with its frame.
    pub fn is_watching(&self, key: Key) -> bool {
        self.0.is_watching(key)
    }

    /// Ends every interest of this tool.
    pub fn clear(&self, thread: &mut Thread) {
        self.0.clear(thread.raw_mut());
    }
}

fn guard_class_filter(interest: &mut Interest) {
    if let Interest::Step { classes, .. }
    | Interest::MethodEntry(Scope { classes, .. })
    | Interest::MethodExit(Scope { classes, .. }) = interest
        && let Some(filter) = classes.take().map(Callback::new)
    {
        *classes = Some(Arc::new(move |class| filter.call(|accepts| accepts(class))));
    }
}

/// An event filter: what a breakpoint, a watchpoint or a throw must pass, in this order, to be a hit.
///
/// Compiled code tests it in line. The default passes everything.
#[derive(Default)]
pub struct Gate {
    /// The only thread that hits a breakpoint or a watchpoint.
    pub thread: Option<ThreadId>,
    /// The receiver at a breakpoint, or the object whose field is used. Static members pass.
    pub instance: Option<Weak>,
    /// A thrown exception must be an instance of this.
    pub exception: Option<&'static Class>,
    /// Whether compiled code may leave out the throws that it catches itself.
    pub ignores_caught: bool,
    /// Each applies only at its own bytecode. [`Tool::add_condition`] adds more.
    pub conditions: Vec<Condition>,
    /// How many occurrences of a breakpoint or a watchpoint to skip, of those that pass the rest.
    pub skips: u64,
}

impl Gate {
    fn into_filter(self) -> EventFilter {
        let conditions: Vec<_> = self.conditions.into_iter().map(|each| each.0).collect();
        let skips = i64::try_from(self.skips).unwrap_or(i64::MAX);
        EventFilter {
            thread: self.thread,
            instance: self.instance.map(|weak| weak.0),
            exception: self.exception,
            ignores_caught: self.ignores_caught,
            conditions: conditions.into(),
            skips: (skips > 0).then(|| skips.into()),
        }
    }
}

/// An expression that the VM evaluates at one bytecode. It rejects an occurrence only if it is known
/// to be false: where it would throw, the occurrence passes.
#[derive(Clone)]
pub struct Condition(Arc<instrument::Condition>);

impl Condition {
    /// Fails unless `term` is well typed and gives an `int`.
    pub fn new(thread: &Thread, method: &'static Method, bci: u16, term: Term) -> Result<Self> {
        let condition = instrument::Condition::new(thread.raw(), method, bci, term)?;
        Ok(Self(Arc::new(condition)))
    }
}
