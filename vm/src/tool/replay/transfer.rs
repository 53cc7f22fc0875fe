//! Copying the result of a call from a fork of the replay to the replay itself.
//!
//! The program's objects are named by their addresses, and stay as they are. The objects that the call has made are
//! copied, and become *scratch* objects: the program cannot reach them, so later calls may change them too.

#![expect(unsafe_code, reason = "the fork names objects by their addresses")]

use std::ops::Range;

use fathom_classfile::Kind;
use parking_lot::Mutex;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::heap::{self, Handle, Obj, Value};
use crate::model::{self, Class, ClassId, Field, Shape, Weak, known};
use crate::runtime::exceptions;
use crate::threads::{Result, Thread};
use crate::{loading, replay};

static SCRATCH: Mutex<Vec<Weak>> = Mutex::new(Vec::new());

pub fn note_scratch(thread: &Thread, object: Handle) {
    if replay::is_replay() {
        SCRATCH.lock().push(Weak::new(thread, object));
    }
}

pub fn is_scratch(thread: &Thread, object: Handle) -> bool {
    SCRATCH.lock().iter().rev().any(|each| each.is(thread, object))
}

#[derive(Serialize, Deserialize)]
enum Slot {
    /// A primitive, with the letter of its kind.
    Bits(u8, u64),
    Null,
    Existing(usize),
    /// By its index in the graph.
    Copied(usize),
}

#[derive(Serialize, Deserialize)]
enum Origin {
    Scratch(usize),
    /// The id of a class, or for an array that of its element type, with the dimensions and the length.
    New {
        class: u32,
        dimensions: u8,
        length: usize,
    },
}

#[derive(Serialize, Deserialize)]
struct Copied {
    origin: Origin,
    hash: u32,
    /// The fields, or the elements if they are references.
    slots: Vec<Slot>,
    bytes: ByteBuf,
}

#[derive(Serialize, Deserialize)]
pub struct Graph {
    /// The value, or the exception.
    outcome: std::result::Result<Slot, Slot>,
    objects: Vec<Copied>,
}

/// What existed when the process was forked.
pub struct Boundary {
    free: [Range<usize>; 2],
    scratch: FxHashSet<usize>,
    classes: FxHashSet<ClassId>,
    collections: u64,
}

fn collections() -> u64 {
    let usage = heap::usage();
    usage.young_collections + usage.full_collections
}

fn instance_fields(class: &'static Class) -> impl Iterator<Item = &'static Field> {
    class.superclass_chain().flat_map(Class::fields).filter(|field| !field.is_static())
}

/// These hold addresses of metadata, which may exist only in the fork.
fn belongs_to_vm(class: &'static Class) -> bool {
    let is_known = [&known::CLASS, &known::LOADER, &known::MODULE, &known::THREAD]
        .iter()
        .any(|each| each.is_supertype_of(class));
    is_known
        || class.loader().is_boot()
            && ["java/lang/invoke", "jdk/internal/vm"].contains(&class.package())
}

impl Boundary {
    pub fn here(thread: &Thread) -> Self {
        let mut scratch = SCRATCH.lock();
        scratch.retain(|each| !each.is_collected());
        let usable =
            model::table::every_class().into_iter().filter(|class| class.mirror.address() != 0);
        Self {
            free: heap::free_ranges(),
            scratch: scratch.iter().map(|each| Obj::address_of(each.get(thread))).collect(),
            classes: usable.map(Class::id).collect(),
            collections: collections(),
        }
    }

    /// Whether objects are still where they were.
    pub fn is_current(&self) -> bool {
        self.collections == collections()
    }

    /// In the fork: describes the outcome, and the scratch objects that the call was given.
    pub fn export(
        &self,
        thread: &Thread,
        outcome: std::result::Result<Value, Handle>,
        subjects: &[Handle],
    ) -> std::result::Result<Graph, String> {
        let mut export =
            Export { boundary: self, thread, queue: Vec::new(), indices: FxHashMap::default() };
        let thrown = outcome.err().map(|exception| exceptions::describe(exception.get(thread)));
        let outcome = outcome
            .map(|value| export.slot(value))
            .map_err(|exception| export.slot(exception.into()));
        subjects.iter().for_each(|&subject| _ = export.slot(subject.into()));
        let mut objects = Vec::new();
        while let Some(&object) = export.queue.get(objects.len()) {
            objects.push(export.copy(object).map_err(|class| match &thrown {
                Some(thrown) => format!("it throws {thrown}"),
                None => format!(
                    "its result has a {}, which cannot be copied at this moment",
                    class.source_name()
                ),
            })?);
        }
        Ok(Graph { outcome, objects })
    }
}

struct Export<'t> {
    boundary: &'t Boundary,
    thread: &'t Thread,
    queue: Vec<Obj<'t>>,
    indices: FxHashMap<usize, usize>,
}

impl<'t> Export<'t> {
    fn is_new(&self, object: Obj) -> bool {
        self.boundary.free.iter().any(|range| range.contains(&object.address()))
    }

    fn slot(&mut self, value: Value) -> Slot {
        match value {
            Value::Object(object) => self.link(object.map(|object| object.get(self.thread))),
            _ => Slot::Bits(value.kind().letter() as u8, value.to_bits(self.thread)),
        }
    }

    fn link(&mut self, object: Option<Obj<'t>>) -> Slot {
        let Some(object) = object else { return Slot::Null };
        if !self.is_new(object) && !self.boundary.scratch.contains(&object.address()) {
            return Slot::Existing(object.address());
        }
        Slot::Copied(*self.indices.entry(object.address()).or_insert_with(|| {
            self.queue.push(object);
            self.queue.len() - 1
        }))
    }

    /// Fails with the object's class if the replay could not have such an object.
    fn copy(&mut self, object: Obj<'t>) -> std::result::Result<Copied, &'static Class> {
        let class = object.class();
        if belongs_to_vm(class) || !self.boundary.classes.contains(&class.element_type().id()) {
            return Err(class);
        }
        let origin = match self.is_new(object) {
            true => Origin::New {
                class: class.element_type().id().0,
                dimensions: class.dimensions() as u8,
                length: if class.is_array() { object.length() } else { 0 },
            },
            false => Origin::Scratch(object.address()),
        };
        let is_throwable = known::THROWABLE.is_supertype_of(class);
        if is_throwable {
            // It holds the addresses of methods.
            object.set_ref(&known::THROWABLE_BACKTRACE, None);
            object.set(&known::THROWABLE_DEPTH, 0_i32);
        }
        let slots = match class.shape() {
            Shape::Array(Kind::Reference) => {
                object.reference_elements().map(|each| self.link(each)).collect()
            }
            _ => instance_fields(class)
                .map(|field| self.slot(Value::of_field(self.thread, object, field)))
                .collect(),
        };
        let bytes = object.element_bytes().unwrap_or_default().to_vec().into();
        Ok(Copied { origin, hash: object.assigned_hash(), slots, bytes })
    }
}

/// A graph whose addresses have been given handles, so that objects may move again.
pub struct Resolved {
    graph: Graph,
    existing: FxHashMap<usize, Handle>,
}

/// No collection has run since the fork. Fails for an instance of a class that the run has yet to initialise.
pub fn resolve(thread: &Thread, graph: Graph) -> std::result::Result<Resolved, String> {
    let mut existing = FxHashMap::default();
    let mut hold = |address: usize| {
        // SAFETY: an object was there at the fork, and has not moved.
        existing
            .entry(address)
            .or_insert_with(|| thread.handle(unsafe { Obj::at_nonzero(address) }));
    };
    let (Ok(outcome) | Err(outcome)) = &graph.outcome;
    for slot in graph.objects.iter().flat_map(|object| &object.slots).chain([outcome]) {
        if let Slot::Existing(address) = *slot {
            hold(address);
        }
    }
    for object in &graph.objects {
        match object.origin {
            Origin::Scratch(address) => hold(address),
            Origin::New { class, dimensions, .. } => {
                let class = class_with(class);
                class.keep(thread);
                if dimensions == 0 && !class.is_initialised() {
                    return Err(format!(
                        "its result has a {}, which the run has yet to use",
                        class.source_name()
                    ));
                }
            }
        }
    }
    Ok(Resolved { graph, existing })
}

fn class_with(id: u32) -> &'static Class {
    model::table::loaded_class(ClassId(id)).expect("only a collection unloads classes")
}

impl Resolved {
    /// Makes the copies, and gives the value or throws the exception.
    pub fn import(self, thread: &mut Thread) -> Result<Value> {
        let mut copies = Vec::new();
        for object in &self.graph.objects {
            copies.push(match object.origin {
                Origin::Scratch(address) => self.existing[&address],
                Origin::New { class, dimensions, length } => {
                    allocate(thread, class_with(class), dimensions, length)?
                }
            });
        }
        let value = |slot: &Slot| match *slot {
            Slot::Bits(letter, bits) => {
                Value::primitive(Kind::of(&char::from(letter).to_string()), bits)
            }
            Slot::Null => Value::NULL,
            Slot::Existing(address) => self.existing[&address].into(),
            Slot::Copied(index) => copies[index].into(),
        };
        for (object, copy) in self.graph.objects.iter().zip(&copies) {
            let copy = copy.get(thread);
            copy.set_identity_hash(object.hash);
            copy.element_bytes().inspect(|bytes| bytes.write(0, &object.bytes));
            let values = object.slots.iter().map(value);
            if copy.class().is_array() {
                values
                    .enumerate()
                    .for_each(|(index, value)| value.store_in_element(thread, copy, index));
            } else {
                values
                    .zip(instance_fields(copy.class()))
                    .for_each(|(value, field)| value.store_in_field(thread, copy, field));
            }
        }
        let thrown =
            |slot| thread.throw_object(value(slot).object().expect("an exception is an object"));
        self.graph.outcome.as_ref().map(value).map_err(thrown)
    }
}

fn allocate(
    thread: &mut Thread,
    element: &'static Class,
    dimensions: u8,
    length: usize,
) -> Result<Handle> {
    let class = (0..dimensions).try_fold(element, |class, _| loading::array_of(thread, class))?;
    let object = match dimensions {
        0 => heap::new_instance(thread, class)?,
        _ => heap::new_array(thread, class, length)?,
    };
    note_scratch(thread, object);
    Ok(object)
}
