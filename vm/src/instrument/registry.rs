//! All tools' interests, indexed by what they are about.
//!
//! Steps and frame pops are not here: each thread keeps its own, in `thread_state`.

use std::collections::hash_map::Entry;
use std::hash::BuildHasher;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use parking_lot::RwLock;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::interest::FieldUse;
use super::{EventFilter, Interest, Key, Subscriber};
use crate::model::{Class, Field, Method, Retained};

/// One interest of one tool.
pub struct Watch {
    pub tool: Subscriber,
    pub key: Key,
    pub interest: Interest,
    pub filter: Arc<EventFilter>,
    /// The event filter's exception class.
    _retained: Option<Retained>,
}

impl Watch {
    pub fn new(
        tool: Subscriber,
        key: Key,
        interest: Interest,
        filter: Arc<EventFilter>,
    ) -> Arc<Self> {
        Arc::new(Self {
            tool,
            key,
            interest,
            _retained: filter.exception.map(Retained::new),
            filter,
        })
    }
}

/// A kind of event whose watchers are counted, so that raising it costs one load while there are none.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Topic {
    Breakpoint,
    Field,
    MethodEntry,
    MethodExit,
    ExceptionThrow,
    ExceptionCatch,
    ClassLoad,
    ClassPrepare,
    ClassUnload,
    ThreadStart,
    ThreadEnd,
    Monitor,
    Collection,
    NativeCrash,
    VmStart,
    VmDeath,
}

static COUNTS: [AtomicU32; Topic::VmDeath as usize + 1] = [const { AtomicU32::new(0) }; _];

impl Topic {
    #[inline]
    pub fn is_watched(self) -> bool {
        COUNTS[self as usize].load(Ordering::Acquire) != 0
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Subject {
    Topic(Topic),
    /// The breakpoints at one bytecode index.
    Site(&'static Method, u16),
    /// The watchpoints on fields whose names have this hash. Unresolved bytecode has only the name, and
    /// the key cannot borrow that, since it is freed with its class.
    FieldName(u64),
}

impl Subject {
    pub fn field_named(name: &str) -> Self {
        Self::FieldName(FxBuildHasher.hash_one(name))
    }
}

type Watches = FxHashMap<Subject, Vec<Arc<Watch>>>;

static WATCHES: RwLock<Watches> = RwLock::new(Watches::with_hasher(FxBuildHasher));
/// Where each method has breakpoints. It changes only under the write lock of `WATCHES`.
static SITES: RwLock<FxHashMap<&'static Method, Vec<u16>>> =
    RwLock::new(FxHashMap::with_hasher(FxBuildHasher));

fn classify(interest: &Interest) -> (Topic, Subject, Option<&'static Field>) {
    let topic = match *interest {
        Interest::Breakpoint { method, bci } => {
            return (Topic::Breakpoint, Subject::Site(method, bci), None);
        }
        Interest::FieldAccess(field) | Interest::FieldWrite(field) => {
            return (Topic::Field, Subject::field_named(field.name()), Some(field));
        }
        Interest::MethodEntry(_) => Topic::MethodEntry,
        Interest::MethodExit(_) => Topic::MethodExit,
        Interest::ExceptionThrow => Topic::ExceptionThrow,
        Interest::ExceptionCatch => Topic::ExceptionCatch,
        Interest::ClassLoad => Topic::ClassLoad,
        Interest::ClassPrepare => Topic::ClassPrepare,
        Interest::ClassUnload => Topic::ClassUnload,
        Interest::ThreadStart => Topic::ThreadStart,
        Interest::ThreadEnd => Topic::ThreadEnd,
        Interest::Monitor => Topic::Monitor,
        Interest::Collection => Topic::Collection,
        Interest::NativeCrash => Topic::NativeCrash,
        Interest::VmStart => Topic::VmStart,
        Interest::VmDeath => Topic::VmDeath,
        Interest::Step { .. } | Interest::FramePop { .. } => {
            unreachable!("steps and frame pops are kept by their thread")
        }
    };
    (topic, Subject::Topic(topic), None)
}

pub fn add(watch: &Arc<Watch>) {
    let (topic, subject, field) = classify(&watch.interest);
    let mut watches = WATCHES.write();
    let list = watches.entry(subject).or_default();
    if let (Subject::Site(method, bci), true) = (subject, list.is_empty()) {
        SITES.write().entry(method).or_default().push(bci);
    }
    list.push(watch.clone());
    COUNTS[topic as usize].fetch_add(1, Ordering::SeqCst);
    field.inspect(|field| _ = field.watchers.fetch_add(1, Ordering::SeqCst));
}

pub fn remove(watch: &Arc<Watch>) {
    let (topic, subject, field) = classify(&watch.interest);
    let mut watches = WATCHES.write();
    let Some(list) = watches.get_mut(&subject) else { return };
    let Some(index) = list.iter().rposition(|other| Arc::ptr_eq(other, watch)) else { return };
    list.remove(index);
    if list.is_empty() {
        watches.remove(&subject);
        if let Subject::Site(method, bci) = subject {
            forget_site(method, bci);
        }
    }
    COUNTS[topic as usize].fetch_sub(1, Ordering::SeqCst);
    field.inspect(|field| _ = field.watchers.fetch_sub(1, Ordering::SeqCst));
}

/// Ends the breakpoints and watchpoints of a class that is being unloaded. Its probes go with it.
pub fn end_watches_in(class: &'static Class) {
    let mut ended = Vec::new();
    if Topic::Breakpoint.is_watched() {
        ended.extend(class.all_methods().iter().flat_map(breakpoints_in));
    }
    for field in class.all_fields().iter().filter(|field| field.watchers.load(Ordering::SeqCst) > 0)
    {
        ended.extend(find_for_field(field, FieldUse::Read));
        ended.extend(find_for_field(field, FieldUse::Write));
    }
    for watch in ended {
        remove(&watch);
        watch.tool.forget(watch.key);
    }
}

fn breakpoints_in(method: &'static Method) -> impl Iterator<Item = Arc<Watch>> {
    sites(method).into_iter().flat_map(move |bci| find(Subject::Site(method, bci), |_| true))
}

fn forget_site(method: &'static Method, bci: u16) {
    if let Entry::Occupied(mut sites) = SITES.write().entry(method) {
        sites.get_mut().retain(|&site| site != bci);
        if sites.get().is_empty() {
            sites.remove();
        }
    }
}

/// The bytecode indices in a method that have a breakpoint.
pub fn sites(method: &'static Method) -> Vec<u16> {
    SITES.read().get(method).cloned().unwrap_or_default()
}

/// The watches on a subject that `is_wanted` accepts, newest first.
pub fn find(subject: Subject, is_wanted: impl Fn(&Interest) -> bool) -> Vec<Arc<Watch>> {
    let watches = WATCHES.read();
    let all = watches.get(&subject).into_iter().flatten().rev();
    all.filter(|watch| is_wanted(&watch.interest)).cloned().collect()
}

pub fn any(subject: Subject, is_wanted: impl Fn(&Interest) -> bool) -> bool {
    WATCHES
        .read()
        .get(&subject)
        .is_some_and(|watches| watches.iter().any(|watch| is_wanted(&watch.interest)))
}

/// The watchpoints on such uses of a field.
pub fn find_for_field(field: &'static Field, usage: FieldUse) -> Vec<Arc<Watch>> {
    find(Subject::field_named(field.name()), |interest| interest.field(usage) == Some(field))
}
