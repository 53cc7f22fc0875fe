//! A compiled method: the machine code for a method or an OSR entry, and the data that it refers to.

use std::fmt;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::AtomicU32;

use parking_lot::Mutex;
use rustc_hash::FxHashSet;

use super::queue::{EntryKind, Job};
use super::scope_map::{self, ScopeMap};
use crate::heap::Obj;
use crate::model::metaspace::{Arena, Charge};
use crate::model::{Class, Root, Strength};
use crate::platform::code_space::CodeBlock;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum State {
    Compiling,
    /// Calls, or the interpreted loop, enter the code.
    Installed,
    /// No longer entered, but still valid for the frames that are running it.
    NotEntrant,
    /// Its frames deoptimise when control returns to them. The metadata that it refers to may have
    /// been freed.
    Invalidated,
}

pub struct CompiledMethod {
    pub(crate) job: Job,
    state: Mutex<State>,
    pub(super) uncommon_traps: AtomicU32,
    pub(super) unexpected_exceptions: AtomicU32,
    /// The objects that the code has folded, each with the class that keeps it alive.
    pub(super) constants: Mutex<Vec<(&'static Class, &'static Root)>>,
    /// Unloading any of these invalidates the code. They are held weakly.
    pub(super) classes: Mutex<FxHashSet<&'static Class>>,
    /// Owns the sites that describe the code's frames.
    pub(crate) sites: Arena,
    code: OnceLock<(CodeBlock, Charge)>,
}

impl CompiledMethod {
    pub(super) fn new(job: Job) -> Self {
        Self {
            job,
            state: Mutex::new(State::Compiling),
            uncommon_traps: AtomicU32::new(0),
            unexpected_exceptions: AtomicU32::new(0),
            constants: Mutex::default(),
            classes: Mutex::default(),
            sites: Arena::default(),
            code: OnceLock::new(),
        }
    }

    /// Whether the interpreter ends the root frame, and not this code.
    pub fn is_for_loop(&self) -> bool {
        matches!(self.job.entry, EntryKind::Loop(_))
    }

    pub(super) fn state(&self) -> State {
        *self.state.lock()
    }

    pub(super) fn set_state(&self, state: State) {
        *self.state.lock() = state;
    }

    pub(super) fn set_code(&self, block: CodeBlock, scopes: ScopeMap) {
        scope_map::add(block.addresses(), scopes);
        // The sites take about as much memory as the code.
        let charge = Charge::new(2 * block.addresses().len() + size_of::<Self>());
        self.code.get_or_init(|| (block, charge));
    }

    /// `None` until the code is installed.
    pub(super) fn addresses(&self) -> Option<Range<usize>> {
        self.code.get().map(|(block, _)| block.addresses())
    }

    /// Has the code invalidated if `class` is unloaded.
    pub(crate) fn depend_on(&self, class: &'static Class) {
        self.classes.lock().insert(class);
    }

    /// A root for a folded object, which stays alive for as long as `keeper` is loaded.
    pub(crate) fn constant(&self, keeper: &'static Class, object: Option<Obj>) -> &'static Root {
        let root = Root::new(Strength::ClassOwned, object);
        self.constants.lock().push((keeper, root));
        self.depend_on(keeper);
        root
    }
}

impl Drop for CompiledMethod {
    fn drop(&mut self) {
        self.addresses().inspect(|code| scope_map::remove(code.start));
        self.constants.get_mut().drain(..).for_each(|(_, root)| root.free());
    }
}

impl fmt::Display for CompiledMethod {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Job { body, entry } = self.job;
        let method = body.method();
        write!(formatter, "{}.{}", method.class().java_name(), method.name())?;
        let bci = |node| body.flow().expect("a body that has run is analysed").node(node).bci;
        match entry {
            EntryKind::Method => Ok(()),
            EntryKind::Loop(node) => write!(formatter, " (loop at {})", bci(node)),
            EntryKind::AfterCall(node) => write!(formatter, " (after the call at {})", bci(node)),
        }
    }
}
