//! JVMTI agents in a recording and its replay.
//!
//! An agent and the JVMTI functions that it calls count as C code, so a replay has neither. What reaches the log is
//! the agent's JNI calls. Those may pass objects that JVMTI has given it, which the log therefore has to describe.

use std::cell::RefCell;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::Mutex;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use crate::heap::Global;
use crate::heap::{Handle, Obj};
use crate::jni::types::kind_of_letter;
use crate::model::{self, Class, ClassId};
use crate::replay::{self, Event, Mode, scheduler};
use crate::threads::{Attached, Thread};

/// An object that a replay can find by itself.
#[derive(Serialize, Deserialize, Clone)]
pub enum Description {
    /// One of those that the innermost callback is about, by its position.
    Subject(usize),
    CurrentThread,
    Mirror(ClassName),
    /// The result of the last Java method that JVMTI has called on this thread.
    LastResult,
}

#[derive(Serialize, Deserialize, Clone)]
pub enum ClassName {
    /// By the order of definition.
    Defined(usize),
    Primitive(u8),
    ArrayOf(Box<ClassName>),
}

#[derive(Default)]
struct Definitions {
    in_order: Vec<ClassId>,
    positions: FxHashMap<ClassId, usize>,
}

static DEFINITIONS: LazyLock<Mutex<Definitions>> = LazyLock::new(Mutex::default);
/// While recording: the slots of the local references that JVMTI has made.
static UNLOGGED_SLOTS: Mutex<FxHashSet<usize>> = Mutex::new(FxHashSet::with_hasher(FxBuildHasher));
static HAS_UNLOGGED_SLOTS: AtomicBool = AtomicBool::new(false);

#[derive(Default)]
struct Subjects {
    of_callback: RefCell<Vec<Option<Handle>>>,
    last_result: RefCell<Option<Global>>,
}

impl Attached for Subjects {}

fn subjects(thread: &Thread) -> &RefCell<Vec<Option<Handle>>> {
    &thread.context().native.subjects.get::<Subjects>().of_callback
}

fn last_result(thread: &Thread) -> &RefCell<Option<Global>> {
    &thread.context().native.subjects.get::<Subjects>().last_result
}

pub fn note_result(thread: &Thread, result: Option<Handle>) {
    last_result(thread).replace(result.map(|result| Global::new(thread, result)));
}

/// Runs `callback`, which passes an event about these objects to agents. A replay makes only their JNI calls, and
/// gives `None`.
pub fn around_callback<R>(
    thread: &mut Thread,
    about: &[Option<Handle>],
    callback: impl FnOnce(&mut Thread) -> R,
) -> Option<R> {
    let mode = replay::mode(thread);
    if !replay::is_logged(thread) {
        return (mode == Mode::Live).then(|| callback(thread));
    }
    let outer = subjects(thread).replace(about.to_vec());
    let result = match mode {
        Mode::Recording => Some(scheduler::around_c(thread, 0, callback)),
        _ => {
            thread.with_local_references(|thread| thread.setting_exception_aside(replay_callbacks));
            None
        }
    };
    subjects(thread).replace(outer);
    replay::input(thread, Event::ReturnFromC, || ());
    result
}

fn replay_callbacks(thread: &mut Thread) {
    super::replay_calls(thread);
    thread.take_exception();
}

pub fn note_definition(thread: &Thread, class: &Class) {
    if replay::is_logged(thread) {
        let Definitions { in_order, positions } = &mut *DEFINITIONS.lock();
        positions.insert(class.id(), in_order.len());
        in_order.push(class.id());
    } else {
        replay::refuse(format_args!("the loading of {} by a tool", class.java_name()));
    }
}

/// Notes who has filled a slot while the VM records: JVMTI, or a call that the log has.
pub(super) fn note_slot(thread: &Thread, slot: usize) {
    if !replay::is_logged(thread) {
        HAS_UNLOGGED_SLOTS.store(true, Relaxed);
        UNLOGGED_SLOTS.lock().insert(slot);
    } else if HAS_UNLOGGED_SLOTS.load(Relaxed) {
        UNLOGGED_SLOTS.lock().remove(&slot);
    }
}

pub(super) fn is_unlogged(slot: usize) -> bool {
    HAS_UNLOGGED_SLOTS.load(Relaxed) && UNLOGGED_SLOTS.lock().contains(&slot)
}

impl Description {
    /// Describes `object` so that a replay can find it. If that is impossible, the recording stops.
    pub fn of(thread: &Thread, object: Obj) -> Option<Self> {
        let is_it =
            |handle: &Option<Handle>| handle.is_some_and(|handle| handle.get(thread) == object);
        let subject = subjects(thread).borrow().iter().position(is_it);
        let description = subject
            .map(Self::Subject)
            .or_else(|| is_it(&thread.current_object()).then_some(Self::CurrentThread))
            .or_else(|| {
                (last_result(thread).borrow().as_ref()?.get(thread) == object)
                    .then_some(Self::LastResult)
            })
            .or_else(|| ClassName::of(object.as_class()?).map(Self::Mirror));
        if description.is_none() {
            replay::refuse(format_args!(
                "a call on a {} that JVMTI has found",
                object.class().java_name()
            ));
        }
        description
    }

    pub fn find(&self, thread: &Thread) -> Option<Handle> {
        let found = match self {
            Self::Subject(position) => subjects(thread).borrow()[*position],
            Self::CurrentThread => thread.current_object(),
            Self::LastResult => {
                last_result(thread).borrow().as_ref().map(|result| result.handle(thread))
            }
            Self::Mirror(name) => return Some(thread.mirror(name.find(thread))),
        };
        // The call may delete the reference.
        found.map(|handle| thread.handle(handle.get(thread)))
    }
}

impl ClassName {
    pub fn of(class: &Class) -> Option<Self> {
        match class.component() {
            Some(component) => Self::of(component).map(Box::new).map(Self::ArrayOf),
            None if class.is_primitive() => Some(Self::Primitive(class.kind().letter() as u8)),
            None => DEFINITIONS.lock().positions.get(&class.id()).copied().map(Self::Defined),
        }
    }

    pub fn find(&self, thread: &Thread) -> &'static Class {
        let found = match self {
            Self::Defined(position) => DEFINITIONS
                .lock()
                .in_order
                .get(*position)
                .and_then(|&id| model::table::loaded_class(id)),
            Self::Primitive(letter) => Some(model::primitive(kind_of_letter(*letter))),
            Self::ArrayOf(component) => component.find(thread).existing_array(),
        };
        found.unwrap_or_else(|| {
            replay::diverge(thread, "a class that an agent has found is not loaded")
        })
    }
}
